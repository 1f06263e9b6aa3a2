"""The downloads of the Meta-paths page."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from dashboard.components.stability import MAX_SOURCES
from dashboard.components.tables import render_download_list
from dashboard.jobs.progress import JobSteps, report_fraction
from dashboard.panels.metapaths.search import N_RESULTS
from graphnmf import MultiWPathSim
from graphnmf.experiment.agreement import Query
from graphnmf.experiment.stability import Stability, stability_steps
from graphnmf.metapaths.similarity.fusion import SCORING_PHASE


def render_downloads(model: MultiWPathSim, new_only: bool, stability: Stability | None) -> None:
    """List the tables. If the page's `stability` is a sample, the full one is its own download."""
    is_complete = stability and model.schema_.count_nodes(model.source_type_) <= MAX_SOURCES
    top_lists = partial(_list_top_similar, model, new_only, stability if is_complete else None)
    tables: dict[str, Callable[[], Any]] = {f"top {N_RESULTS} per node": top_lists}
    if not is_complete:
        tables[f"top {N_RESULTS} with stability"] = partial(_list_with_stability, model, new_only)
    tables |= {
        "paths and weights": lambda: model.paths_,
        "loss history": model.history_.reset_index,
    }
    render_download_list(tables)


def _list_top_similar(
    model: MultiWPathSim, new_only: bool, stability: Stability | None
) -> JobSteps[pd.DataFrame]:
    steps = model.top_similar_steps(N_RESULTS, new_only=new_only)
    table = yield from report_fraction(steps, SCORING_PHASE)
    return stability.annotate(table) if stability else table


def _list_with_stability(model: MultiWPathSim, new_only: bool) -> JobSteps[pd.DataFrame]:
    stability = yield from stability_steps(model, query=Query(N_RESULTS, new_only=new_only))
    return (yield from _list_top_similar(model, new_only, stability))
