"""Cancellation latency of the dashboard's jobs: the duration of their longest step."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from streamlit.testing.v1 import AppTest

import graphnmf as gn
from benchmarks.browser_driver import ROOT
from dashboard.jobs import scheduler
from dashboard.jobs.dispatch import dispatch_job
from dashboard.session.network_spec import DATA_DIRECTORY_VARIABLE, get_samples
from graphnmf.fitting.model import StepDriver

# A job is stopped after this time, by which it has run each type of step.
JOB_TIMEOUT_SECONDS = 8
UNTYPED_PAGES = ["network", "communities", "links"]


def generate_hub(n_leaves: int = 200_000) -> gn.Network:
    """Return a star with as many random links among its leaves as it has leaves."""
    source, target = np.random.default_rng(0).integers(1, n_leaves + 1, (2, n_leaves))
    leaves = np.arange(1, n_leaves + 1)
    endpoints = {"source": np.r_[np.zeros_like(leaves), source], "target": np.r_[leaves, target]}
    return gn.as_network(pd.DataFrame(endpoints))


def generate_dense(n_nodes: int = 2_000) -> gn.Network:
    """Return a complete graph weighted by absolute correlations."""
    rng = np.random.default_rng(0)
    profiles = rng.normal(size=(8, 30))[np.arange(n_nodes) % 8]
    correlations = np.abs(np.corrcoef(profiles + rng.normal(size=profiles.shape)))
    source, target = np.triu_indices(n_nodes, 1)
    weight = correlations[source, target].round(4) + 1e-4
    return gn.as_network(pd.DataFrame({"source": source, "target": target, "weight": weight}))


NETWORKS: dict[str, tuple[Callable[[], gn.Network], list[str]]] = {
    "hub": (generate_hub, UNTYPED_PAGES),
    "dense": (generate_dense, UNTYPED_PAGES),
    "large": (gn.PlantedPartition(n_nodes=100_000).generate, UNTYPED_PAGES),
    "typed": (gn.Bibliography(n_authors=50_000).generate, ["metapaths"]),
}


def measure_longest_steps(
    name: str, clock: Callable[[], float] = time.perf_counter
) -> pd.DataFrame:
    """Open every tab of every page on one of the `NETWORKS`, and time every step of every job."""
    longest: dict[str, tuple[float, str]] = defaultdict(lambda: (0.0, ""))
    to_steps, (generate, pages) = scheduler.to_steps, NETWORKS[name]

    def time_steps(function: Any) -> Generator[Any, None, Any]:
        target = getattr(function, "func", function)
        job = (function.args[0] if target is dispatch_job else target).__name__.strip("_")
        driver, elapsed, phase = StepDriver(to_steps(function)), 0.0, ""
        while elapsed < JOB_TIMEOUT_SECONDS:
            start = clock()
            try:
                event = next(driver, None)
            finally:
                elapsed += (seconds := clock() - start)
                longest[job] = max(longest[job], (seconds, phase))
            if driver.is_finished:
                return driver.result
            phase = getattr(getattr(event, "partial_result", event), "phase", phase)
            yield event
        driver.steps.close()
        raise gn.InputError(f"Stopped after {JOB_TIMEOUT_SECONDS} seconds.")

    with (
        TemporaryDirectory() as directory,
        patch.dict(os.environ, {DATA_DIRECTORY_VARIABLE: directory}),
        patch("dashboard.session.subscriptions.WAIT_TIMEOUT_SECONDS", 600),
    ):
        _write_dataset(generate(), Path(directory) / name)
        get_samples.cache_clear()
        # Load the kernels first, so that loading is not timed.
        list(_time_all_tabs("bibliography", pages))
        with patch.object(scheduler, "to_steps", time_steps):
            slowest = max(_time_all_tabs(name, pages))
    get_samples.cache_clear()
    rows = [(job, *step) for job, step in longest.items()] + [("script run", *slowest)]
    table = pd.DataFrame(rows, columns=["job", "longest step, s", "phase"])
    return table.sort_values("longest step, s", ascending=False, ignore_index=True)


def _write_dataset(network: gn.Network, directory: Path) -> None:
    directory.mkdir()
    gn.write_table(network.edges, directory / "edges.csv")
    if len(network.nodes.columns):
        gn.write_table(network.nodes, directory / "nodes.csv")


def _time_all_tabs(sample: str, pages: list[str]) -> Iterator[tuple[float, str]]:
    """Yield the duration of a second script run of each tab, when all its jobs are finished."""
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=600)
    app.query_params["sample"] = sample
    for page in pages:
        app.switch_page(f"pages/{page}.py").run()
        if app.session_state["session"].spec.source.key != sample:
            raise RuntimeError(f"{sample} was not loaded.")
        for title in [tab.label for tab in app.tabs]:
            app.session_state[f"tabs-{page}"] = title
            controls = (c for c in app.run().segmented_control if c.label == f"Section of {title}")
            for section in next((control.options for control in controls), [title]):
                for _ in range(2):
                    app.session_state[f"tabs-{page}"] = title
                    app.session_state[f"section-{page}-{title}"] = section
                    start = time.perf_counter()
                    app.run()
                yield time.perf_counter() - start, f"{page}: {section}"


def _make_benchmark(name: str, description: str) -> Callable[[], pd.DataFrame]:
    def measure_steps() -> pd.DataFrame:
        return measure_longest_steps(name)

    measure_steps.__doc__ = f"The longest step of each of the dashboard's jobs, on {description}"
    return measure_steps


TABLES = {
    "steps-hub": _make_benchmark("hub", "a hub with 200,000 leaves and 200,000 random links"),
    "steps-dense": _make_benchmark("dense", "a complete correlation network of 2,000 nodes"),
    "steps-large": _make_benchmark("large", "a planted partition of 100,000 nodes"),
    "steps-typed": _make_benchmark("typed", "a bibliography of 50,000 authors"),
}
