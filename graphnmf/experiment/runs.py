"""A single evaluation run, and parallel execution on threads or on a Dask cluster."""

import threading
import time
from collections.abc import Generator, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from graphnmf.communities import MNMF
from graphnmf.communities.modularity.graph import build_linked_graph
from graphnmf.communities.modularity.model_selection import Partition
from graphnmf.errors import InputError
from graphnmf.evaluation.protocol import Protocol
from graphnmf.evaluation.splits import tuned_by
from graphnmf.experiment.agreement import FitResult, Query, extract_result
from graphnmf.experiment.tasks import DL_GAIN, get_auto_values, get_task
from graphnmf.fitting.model import Model, StepDriver, Steps
from graphnmf.network import Network

CONNECT_TIMEOUT_SECONDS = 10
# Every run keeps its result, so a similarity model lists only a sample of its sources.
SWEEP_QUERY = Query(max_sources=250)


@dataclass
class RunResult:
    """A run's measures or `error` message, and its duration.

    `error_parameters` are the parameter names that the error message mentions. `fit` is the result
    on the whole network, and `auto_values` holds that fit's values of the "auto" parameters.
    """

    values: Mapping[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    error_parameters: tuple[str, ...] = ()
    fit: FitResult | None = None
    auto_values: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Run:
    """One fit and its evaluation. Runs with equal keys have equal results.

    With `fits_whole_network`, a task that is evaluated by holdout is also fitted on all links.
    """

    model: Model
    protocol: Protocol
    key: Hashable
    fits_whole_network: bool = False

    def steps(self, network: Network) -> Generator[None, None, RunResult]:
        """Yield at each point where the run can be paused or cancelled, and return its result."""
        result = RunResult()
        driver = StepDriver(self._fill_result(result, network))
        while not driver.is_finished:
            yield
            start = time.perf_counter()
            try:
                next(driver, None)
            except InputError as error:
                result.values, result.error_parameters = {"error": str(error)}, error.parameters
            result.seconds += time.perf_counter() - start
        return result

    def _fill_result(self, result: RunResult, network: Network) -> Steps[None]:
        """Fit and evaluate. The result on the whole network is kept even if the holdout fails."""
        self.protocol.check_params()
        task, model = get_task(self.model), self.model.clone()
        if self.fits_whole_network:
            yield from model.steps(tuned_by(network, self.protocol.split))
            yield from _record_fit(result, model)
            model = model.clone()
        result.values = yield from task.evaluate_model(model, network, self.protocol)
        if isinstance(model, MNMF):
            yield from _record_fit(result, model)
            result.values = {**result.values, DL_GAIN: _compute_dl_gain(model)}


def _record_fit(result: RunResult, model: Model) -> Steps[None]:
    result.fit = yield from extract_result(model, SWEEP_QUERY)
    result.auto_values = get_auto_values(model)


def _compute_dl_gain(model: MNMF) -> float:
    graph, positions = build_linked_graph(model.network_, cap_outliers=True)
    return Partition.from_labels(graph, graph.label_unassigned(model.labels_[positions]), 1).dl_gain


def execute_runs(
    runs: Sequence[Run], network: Network, n_jobs: int, scheduler: str | None
) -> Generator[tuple[Hashable, RunResult], None, None]:
    """Yield each run's key and result as it finishes. Closing the generator cancels the rest."""
    import joblib

    if n_jobs == 0:
        raise InputError("n_jobs must be a number of cores, or -1 for all cores, not 0.")
    if not runs:
        return
    # An event cannot be sent to a cluster, so runs that have started there are not cancelled.
    cancel_event = None if scheduler else threading.Event()
    jobs = (joblib.delayed(_execute_run)(run, network, cancel_event) for run in runs)
    with _open_backend(scheduler, network) as backend:
        # joblib's configuration is thread-local, and another thread may resume this generator.
        with joblib.parallel_config(**backend):
            parallel = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
            results = parallel(jobs)
        try:
            # `yield from` would close joblib's generator, which warns about unfinished tasks.
            for result in results:  # noqa: UP028
                yield result
        finally:
            if cancel_event:
                cancel_event.set()
            with suppress(InterruptedError):
                results.throw(InterruptedError())


def _execute_run(
    run: Run, network: Network, cancel_event: threading.Event | None
) -> tuple[Hashable, RunResult] | None:
    driver = StepDriver(run.steps(network))
    for _ in driver:
        if cancel_event and cancel_event.is_set():
            return None
    return run.key, driver.result


@contextmanager
def _open_backend(scheduler: str | None, network: Network) -> Iterator[dict[str, Any]]:
    """Yield joblib's configuration. Threads suffice locally, since the kernels release the GIL."""
    if not scheduler:
        yield {"backend": "threading"}
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('A cluster needs Dask: pip install "dask[distributed]".') from error
    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot connect to a Dask scheduler at {scheduler}.") from error
    with client:
        if not client.nthreads():
            raise InputError(f"The Dask cluster at {scheduler} has no workers.")
        yield {"backend": "dask", "client": client, "scatter": [network]}
