"""Compilation of numba kernels, and a deterministic parallel map over blocks."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

from graphnmf.fitting.blas import limit_blas_threads
from graphnmf.fitting.linkage import InternalLinkageCompiler

Result = TypeVar("Result")

# Kernels are serial and release the GIL. numba's `parallel=True` can abort the process when two
# threads use it at once, as two dashboard sessions would. The fast-math flags allow vectorized sums
# but preserve infinities.
_COMPILER_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "pipeline_class": InternalLinkageCompiler,
}

N_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Large enough to amortize dispatch to another thread, and small enough to fit in its cache.
BLOCK_ROWS = 2048

# Callers of cancellable work set this predicate. It is polled before each block, so that a long
# step can be interrupted.
cancellation_check: ContextVar[Callable[[], bool]] = ContextVar(
    "cancellation", default=lambda: False
)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first call, with a disk cache if a cache directory is writable.

    Prefer to pass output and scratch arrays as arguments: numba compiles `np.empty` and `np.zeros`
    once more for each dtype and dimension.
    """
    try:
        return numba.njit(cache=True, **_COMPILER_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_COMPILER_OPTIONS)(function)


def inner_kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` only as a part of the kernels that call it, which is much faster.

    It has no Python wrapper and no reference counting, so it cannot allocate or return an array.
    """
    return register_jitable(_nrt=False, **_COMPILER_OPTIONS)(function)


@cache
def _get_thread_pool(pid: int) -> ThreadPoolExecutor:
    """Return the thread pool of process `pid`; a forked child inherits no threads."""
    return ThreadPoolExecutor(max(N_CORES - 1, 1), thread_name_prefix="graphnmf-blocks")


def map_blocks(
    function: Callable[[int, int], Result], n_items: int, block_size: int = BLOCK_ROWS
) -> list[Result]:
    """Return `function(start, stop)` for each block of `range(n_items)`, in order.

    The calling thread processes blocks itself and idle pool threads join in, so concurrent fits
    never wait for each other. Block boundaries, and therefore results, do not depend on the
    number of cores. Raises InterruptedError if the work is cancelled.
    """
    starts = range(0, n_items, block_size)
    pending = iter(starts)
    results: dict[int, Result] = {}
    is_cancelled = cancellation_check.get()

    def process_blocks() -> None:
        for start in pending:
            if is_cancelled():
                raise InterruptedError
            results[start] = function(start, min(start + block_size, n_items))

    with limit_blas_threads(), _OptionalTask(process_blocks, min(N_CORES, len(starts)) - 1):
        try:
            process_blocks()
        finally:
            deque(pending, maxlen=0)  # After an error, pool threads must start no new block.
    return [results[start] for start in starts]


@contextmanager
def run_ahead(steps: Iterator[Any], enabled: bool) -> Iterator[None]:
    """Advance `steps` on an idle pool thread during the `with` block, if `enabled` is true.

    The caller consumes the remaining steps afterwards. The block and the steps must not access
    data that the other modifies.
    """
    stop_event = threading.Event()

    def advance_steps() -> None:
        with limit_blas_threads():
            for _ in steps:
                if stop_event.is_set():
                    return

    with _OptionalTask(partial(copy_context().run, advance_steps), int(enabled and N_CORES > 1)):
        try:
            yield
        finally:
            stop_event.set()


class _OptionalTask:
    """A task submitted to `n_threads` pool threads. On exit, wait for those that started it."""

    def __init__(self, function: Callable[[], None], n_threads: int) -> None:
        self._function: Callable[[], None] | None = function
        self._futures: list[Future[None]] = [
            _get_thread_pool(os.getpid()).submit(self._run_function) for _ in range(n_threads)
        ]

    def _run_function(self) -> None:
        if function := self._function:
            function()

    def __enter__(self) -> None:
        pass

    def __exit__(self, exc_type: type | None, *_: object) -> None:
        # A cancelled future stays queued while the pool is busy, so release the task's arrays.
        self._function = None
        for future in self._futures:
            if not future.cancel() and exc_type is None:
                future.result()
