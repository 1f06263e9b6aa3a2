"""Data set loading, timing and memory measurement for the benchmarks."""

import multiprocessing
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import graphnmf as gn

Result = TypeVar("Result")

DATA_DIRECTORY = Path(
    os.environ.get("GRAPHNMF_TEST_DATA", Path(__file__).parents[2] / "shared" / "data")
)


def load_dataset(directory: str, directed: bool | None = False) -> gn.Network:
    """Read the network in a subdirectory of `DATA_DIRECTORY`. `directed=None` infers direction."""
    path = DATA_DIRECTORY / directory
    return gn.read_network(path / "edges.csv", nodes=path / "nodes.csv", directed=directed)


def load_coauthors() -> gn.Network:
    """Read the co-authorship network of the Web of Science records on black silicon."""
    records = gn.read_network(DATA_DIRECTORY / "records" / "black-silicon-wos.txt")
    return gn.project(records, "author-paper-author")


def time_call(function: Callable[[], Result], repeats: int = 3) -> tuple[float, Result]:
    """Return the minimum wall time of `repeats` calls, in seconds, and the last result."""
    min_seconds = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        min_seconds = min(min_seconds, time.perf_counter() - start)
    return min_seconds, result


def run_isolated(function: Callable[..., Result], *args: Any) -> tuple[Result, float]:
    """Call `function` in a new process; return its result and peak memory in GiB (Linux)."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        return executor.submit(_run_with_peak_memory, function, *args).result()


def _run_with_peak_memory(function: Callable[..., Result], *args: Any) -> tuple[Result, float]:
    result = function(*args)
    # getrusage would report the parent's peak, which a child process inherits.
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return result, int(kibibytes) / 2**20
