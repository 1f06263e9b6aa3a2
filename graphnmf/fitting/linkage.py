"""A numba compiler whose kernels return the same bits whether compiled or loaded from the cache.

numba copies each callee into its caller's LLVM module as a weak symbol, and optimizes the copy
again. Under fast-math flags, the copy can then round differently from the original. The JIT binds a
weak symbol to its first definition in the process: the original if the callee has been compiled or
loaded, and otherwise the copy. Internal linkage binds each call to the caller's own copy.

The only module that uses numba's non-public `JITCodeLibrary`.
"""

import gc
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# The prefix of compiled Python functions. numba's reference counting functions must keep their
# linkage, because its optimizer recognizes them by name.
_MANGLED_PREFIX = "_ZN"


class InternalLinkageCompiler(Compiler):
    """The default compiler, except that callees that are not inlined have internal linkage."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        _log_compilation()
        library = _InternalLinkageLibrary(self.state.targetctx.codegen(), function.__qualname__)
        library.enable_object_caching()
        self.state.library = library
        with _pause_garbage_collection():
            return super().compile_extra(function)


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Collections would take a tenth of the compile time. numba's lock serializes the callers."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@cache
def _log_compilation() -> None:
    logging.getLogger("graphnmf").warning(
        "Compiling graphnmf's kernels for this machine. This takes some seconds, on first use only."
    )


class _InternalLinkageLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        super()._optimize_final_module()
        for function in self.get_defined_functions():
            is_weak = function.linkage == Linkage.linkonce_odr
            if is_weak and function.name.startswith(_MANGLED_PREFIX):
                function.linkage = Linkage.internal
