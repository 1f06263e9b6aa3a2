"""The stability of a page's result, computed in the background, and its headline metric."""

from collections.abc import Hashable
from operator import call

from dashboard.components.heading import Metric
from dashboard.jobs.dispatch import dispatch_job, is_low_priority
from dashboard.jobs.progress import BackgroundWork, JobSteps
from dashboard.session import subscriptions
from graphnmf.experiment.agreement import Query
from graphnmf.experiment.stability import Stability, classify_agreement, stability_steps
from graphnmf.fitting.model import Model

# The agreement of a similarity model is estimated from at most this many sources.
MAX_SOURCES = 1000
# The agreement arrives after the other metrics, which would move if its width changed.
AGREEMENT_WIDTH = 152
_HELP = "How well refits with other seeds agree with this result; 1 means identical."


def poll_stability(model: Model | None, new_only: bool = False) -> Stability | None:
    """Return the stability of the fitted `model`, or None until it is ready.

    Pass None while the model is being fitted, which cancels the runs of the previous one.
    """
    return _poll_query("stability", model, Query(new_only=new_only, max_sources=MAX_SOURCES))


def poll_node_stability(
    model: Model, node: Hashable, n: int, new_only: bool = False, direction: str = "out"
) -> Stability | None:
    """Return the stability of the top `n` list of the node with id `node`, once it is ready."""
    return _poll_query(
        f"node-stability-{direction}", model, Query(n, node, new_only, direction=direction)
    )


def build_agreement_metric(stability: Stability | None) -> Metric:
    if stability is None:
        return Metric("Seed agreement", None, _HELP, AGREEMENT_WIDTH)
    return format_agreement_metric(stability.agreement, stability.describe())


def format_agreement_metric(agreement: float, details: str) -> Metric:
    value = f"{agreement:.2f}, {classify_agreement(agreement)}"
    return Metric("Seed agreement", value, f"{_HELP} {details}", AGREEMENT_WIDTH)


def _poll_query(slot: str, model: Model | None, query: Query) -> Stability | None:
    if model is None:
        subscriptions.cancel_job(slot)
        return None
    key = _compute_stability, subscriptions.get_cache_key(model), query
    work = BackgroundWork(_compute_stability, model, query)
    job, _ = subscriptions.get_subscriptions().subscribe(slot, key, work)
    subscriptions.watch_job(job)
    return job.result


def _compute_stability(model: Model, query: Query) -> JobSteps[Stability]:
    # In the server's process a run is preempted after any step; in a worker, after a time slice.
    dispatch = dispatch_job if is_low_priority([model]) else call
    return stability_steps(model, query=query, dispatch=dispatch)
