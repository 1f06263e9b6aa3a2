"""The table of `graphnmf.compare`, updated as its runs finish."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import pandas as pd
import streamlit as st

from dashboard.components.tables import render_table
from dashboard.escaping import escape_markdown
from dashboard.jobs.progress import Progress
from dashboard.session import subscriptions
from graphnmf import Network, Settings
from graphnmf.evaluation.baselines import (
    DEGREE_BASELINE,
    MIN_EDGES_FOR_RATE,
    RANDOM_BASELINE,
    RANKING_MEASURES,
    SPLIT_DESCRIPTIONS,
)
from graphnmf.evaluation.protocol import DEFAULT_N_SPLITS
from graphnmf.experiment.evaluation import Comparison, describe_comparison
from graphnmf.experiment.tasks import MEASURE_TITLES

COLUMN_TITLES = {
    "average_precision": "avg. precision",
    "precision": "precision@L",
    "recall_at_10": "recall@10",
    "auc": "AUC",
    "nmi": "NMI",
    "ari": "ARI",
    "score_pcc": "PCC of score and weight",
    "auc_is_sampled": "sampled",
    "error": "note",
}
# All link methods share one model of the weights, so `pcc` does not distinguish them.
HIDDEN_COLUMNS = (
    "pcc",
    "pcc_sd",
    "communities_sd",
    "split",
    "hidden",
    "held_out",
    "unscored",
    "path",
)
# Streamlit measures the stored names, which are shorter than their titles.
METHOD_COLUMN_WIDTH = 170
METHOD_TITLES = {DEGREE_BASELINE: "Preferential attachment", RANDOM_BASELINE: "Random"}


def render_comparison(
    settings: Settings,
    network: Network,
    name: str,
    select_rows: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table,
) -> pd.DataFrame | None:
    """Render the rows of the comparison that `select_rows` keeps; return all once complete."""
    job = subscriptions.submit_job(_iter_comparison_tables, replace(settings, study={}), network)
    n_runs = settings.cv_folds or DEFAULT_N_SPLITS
    subscriptions.render_status(job, f"Evaluating every method {n_runs} times")
    if not job.partial_results:
        return None
    is_complete, table = not job.is_running, job.partial_results[-1]
    if is_complete:
        st.markdown(f"**{escape_markdown(describe_comparison(table))}**")
    columns = {
        column: st.column_config.NumberColumn(
            "±" if "_sd" in column else COLUMN_TITLES.get(column), format="%.3f"
        )
        for column in table.select_dtypes("float")
        if column.removesuffix("_sd") in MEASURE_TITLES and column != "communities"
    }
    columns["hits"] = columns["communities"] = st.column_config.NumberColumn(format="%.1f")
    columns["method"] = st.column_config.SelectboxColumn(
        width=METHOD_COLUMN_WIDTH,
        options=table["method"].tolist(),
        format_func=lambda name: METHOD_TITLES.get(str(name), str(name)),
    )
    omitted = dict.fromkeys(HIDDEN_COLUMNS)
    if not has_rates(table):
        rates = *RANKING_MEASURES, "score_pcc"
        omitted |= {rate + suffix: None for rate in rates for suffix in ("", "_sd")}
    config = COLUMN_TITLES | columns | omitted
    render_table(select_rows(table), name, height="content", column_config=config)
    st.caption(escape_markdown(_describe_protocol(settings, table)))
    return table if is_complete else None


def has_rates(table: pd.DataFrame) -> bool:
    """Return False if the test sets of a comparison are too small for anything but counts."""
    return not ("hidden" in table and table["hidden"].max() < MIN_EDGES_FOR_RATE)


def _iter_comparison_tables(settings: Settings, network: Network) -> Iterator[Progress]:
    protocol = settings.build_protocol().get_changed_params()
    comparison = Comparison(settings.model(), network, **protocol)
    steps = comparison.steps()
    return (Progress(partial_result=comparison.to_table() if row else None) for row in steps)


def _describe_protocol(settings: Settings, table: pd.DataFrame) -> str:
    model, splits = settings.model(), table.filter(["split", "hidden"]).dropna()
    declared, first_seed = model.parameters(), model.random_state
    changes = ", ".join(
        f"{declared[name].title} {declared[name].format(value)}"
        for name, value in settings.parameters.items()
        if name != "random_state"
    )
    test_description = ""
    if "hidden" in splits and len(splits):
        split, count = splits.iloc[0]
        test_description = f", each tested on {SPLIT_DESCRIPTIONS[split]} ({count:,.0f})"
    subject = f"{settings.method or 'The model'} has the sidebar's settings"
    runs = f"seeds {first_seed} to {first_seed + DEFAULT_N_SPLITS - 1}"
    runs = f"{settings.cv_folds} folds" if settings.cv_folds else runs
    sentences = [f"Mean ± standard deviation over {runs}{test_description}."]
    if "unscored" in table and (n_unscored := table["unscored"].max()) > 0:
        sentences.append(
            f"On average, {n_unscored:,.1f} of {table['held_out'].max():,.1f} held-out links "
            "could not be scored, because an endpoint has no training link."
        )
    if not has_rates(table):
        sentences.append("The test sets are too small for rates, so only the hits are shown.")
    return " ".join([*sentences, f"{subject}: {changes or 'the defaults'}."])
