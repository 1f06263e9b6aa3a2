"""The table of predicted links, and their comparison with a pinned run."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard.components.existing_relations import build_existing_relations_config
from dashboard.components.sequence import render_rank_sequence
from dashboard.components.tables import render_table
from dashboard.escaping import escape_markdown
from dashboard.jobs.progress import JobSteps
from dashboard.panels.links.live_fit import N_LISTED
from dashboard.panels.links.selection import Selection, select_row
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf.links import LinkPredictor


def render_predictions(
    session: SessionState, selection: Selection, top_links: pd.DataFrame
) -> None:
    """Render the selected node's predictions, or else `top_links`."""
    table = top_links if selection.node_table is None else selection.node_table
    hint = "Select a row to see its supporting paths on the map."
    if selection.lists and selection.node is not None:
        hint = f"The predictions for {escape_markdown(session.network.names[selection.node])}."
    columns = _build_columns(table, session.network.is_weighted)
    render_table(
        table,
        "predicted-links",
        on_select_row=partial(select_row, session, table),
        hint=hint,
        column_config=columns,
        column_order=[name for name, config in columns.items() if config and name in table],
    )


def render_changes(pinned: LinkPredictor, current: LinkPredictor) -> None:
    if rankings := subscriptions.poll_result(_list_rankings, pinned, current, status="Ranking"):
        render_rank_sequence(["Pinned", "Current"], rankings, "pinned-run")


def _build_columns(table: pd.DataFrame, is_weighted: bool) -> dict[str, Any]:
    """Return the column options, which show names instead of ids. Downloads keep both."""
    number_column = partial(st.column_config.NumberColumn, format="%.3g")
    percent_column = partial(st.column_config.NumberColumn, format="percent")
    is_cold = "cold_start" in table and table["cold_start"].any()
    return {
        "rank": number_column(width=48, format="%d", help="Pairs that tie share a rank."),
        "source_name": "source",
        "target_name": "target",
        **build_existing_relations_config(table),
        "score": number_column(help="A higher score ranks a pair higher. It is not a probability."),
        "stability": percent_column(help="The fraction of runs with other seeds that list it too."),
        "hit_rate": percent_column(
            "held-out precision",
            help="The fraction of test pairs at this rank that were links: in the temporal test "
            "or, for a node without links, in the cold-start test.",
        ),
        "cold_start": "cold start" if is_cold else None,
        "new": st.column_config.CheckboxColumn(help="Unticked: in the file, below the threshold."),
        "file_weight": number_column("in the file", help="The link's weight in the file."),
        "weight": number_column("predicted weight") if is_weighted else None,
        "through": st.column_config.TextColumn("supported by", width=300),
    }


def _list_rankings(*models: LinkPredictor) -> JobSteps[list[list[str]]]:
    rankings = []
    for model in models:
        top = yield from model.prediction_steps(N_LISTED)
        separator = " → " if model.directed_ else " – "
        rows = top[["source_name", "target_name", "existing_relations"]].to_numpy()
        rankings.append(
            [f"{a}{separator}{b}" + (f" (already {r})" if r else "") for a, b, r in rows]
        )
    return rankings
