"""Loading or compiling the numba kernels in the background when the server starts.

numba compiles one kernel at a time in a process. So that no page waits behind kernels that it does
not need, a worker process fills the disk cache, and the server loads the kernels from there.
"""

import threading
from concurrent.futures import wait
from itertools import chain

from numba.core import event

from dashboard.jobs.dispatch import exclusive_pool
from dashboard.jobs.kernels import load_kernels, load_layout_kernels
from dashboard.jobs.process_pool import Worker
from dashboard.jobs.progress import JobSteps
from dashboard.jobs.scheduler import Job


class _CompileListener(event.Listener):
    """Start `worker` at the first compilation. A load from numba's cache emits no event."""

    worker: Worker | None = None

    def on_start(self, _: event.Event) -> None:
        if self.worker is None:
            self.worker = worker = Worker(load_kernels, is_low_priority=False)
            worker.initialization.add_done_callback(lambda _: worker.terminate())

    def on_end(self, _: event.Event) -> None:
        pass


def _warm_up(listener: _CompileListener) -> JobSteps[None]:
    """Begin with the layout, which every page needs, while the worker begins with the models."""
    with event.install_listener("numba:compile", listener):
        for step in chain(load_layout_kernels(), load_kernels()):
            if listener.worker:
                wait([listener.worker.initialization])
            exclusive_pool.start_spare_worker()
            yield step


_listener, _start_lock = _CompileListener(), threading.Lock()
_job = Job("warm-up", _warm_up(_listener), owner=None, is_cacheable=False, subscriber_count=1)


def start_warmup() -> None:
    """Start once, on a dedicated thread: under load the scheduler would delay it for minutes."""
    if _start_lock.acquire(blocking=False):
        threading.Thread(target=_run_job, name="graphnmf-warm-up", daemon=True).start()


def get_compilation_job() -> Job | None:
    """Return the warm-up job if it is still running and a kernel has had to be compiled."""
    return _job if _listener.worker and _job.is_running else None


def _run_job() -> None:
    while _job.is_running:
        _job.run_time_slice()
