"""The search results as a table, and the held-out precision by rank."""

import pandas as pd
import streamlit as st

from dashboard.components.existing_relations import build_existing_relations_config
from dashboard.components.precision_curve import render_precision_curve
from dashboard.components.tables import render_table
from dashboard.jobs.progress import JobSteps
from dashboard.panels.metapaths.search import N_RETRIEVED, STABILITY_HELP, SearchResult
from dashboard.panels.metapaths.weights import TASK
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf import MultiWPathSim, Network
from graphnmf.evaluation.protocol import Protocol
from graphnmf.metapaths.calibration import (
    Calibration,
    compute_hit_rates,
    fit_calibrations,
    with_hit_rates,
)
from graphnmf.metapaths.parameters import clone_unweighted

# Under the other splits, a rate in a row would be misread as the probability of that pair.
_SPLITS_WITH_ROW_RATES = ("future", "whole")
_HELP = (
    "The fraction of the new results at this rank that were test links in the holdout test. "
    "Known pairs have none."
)


def render_results(search_result: SearchResult) -> None:
    _render_rows(search_result.similar)


def render_precision_by_rank(session: SessionState, search_result: SearchResult) -> None:
    model, protocol = search_result.model, session.task_settings[TASK].build_protocol()
    options = protocol.split, protocol.train_share, protocol.cv_folds
    job = subscriptions.submit_job(_fit_splits, clone_unweighted(model), model.network_, *options)
    if calibrations := job.result:
        job = subscriptions.submit_job(compute_hit_rates, calibrations, N_RETRIEVED, model)
    if job.is_running or job.error:
        subscriptions.render_status(job, "Evaluating on the test sets")
    elif not calibrations:
        st.caption("There is no held-out precision: too few links can be held out.")
    else:
        split = calibrations[0].split
        render_precision_curve({"Multi-WPathSim": job.result}, split, "path-precision", 260)
        st.caption("Ranks count the new results in each node's list.")
        if split in _SPLITS_WITH_ROW_RATES:
            _render_rows(with_hit_rates(search_result.similar, job.result))


def _render_rows(table: pd.DataFrame) -> None:
    number_column = st.column_config.NumberColumn
    titles = {
        "hit_rate": number_column("held-out precision", format="percent", help=_HELP),
        "stability": number_column(format="percent", help=STABILITY_HELP),
        **build_existing_relations_config(table),
    }
    if table["id"].astype("str").eq(table["name"]).all():
        titles["id"] = None
    render_table(table, "most-similar", column_config=titles)


def _fit_splits(
    model: MultiWPathSim, network: Network, split: str, train_share: float, cv_folds: int | None
) -> JobSteps[tuple[Calibration, ...]]:
    protocol = Protocol(split, train_share, cv_folds)
    return tuple((yield from fit_calibrations(model, network, protocol)))
