"""The tables of the communities and of the nodes. Selecting a row selects it on the map."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.components.search import find_hub
from dashboard.components.tables import render_table
from dashboard.panels.communities.live_fit import CommunityFit
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf import MNMF
from graphnmf.communities.analysis.node_metrics import iter_node_metric_steps


class NodeMetric(NamedTuple):
    """How a column of `compute_node_metrics` is displayed."""

    label: str
    format: str
    help: str

    @property
    def title(self) -> str:
        return self.label[0].upper() + self.label[1:]


NODE_METRICS = {
    "degree": NodeMetric("degree", "%d", "The number of neighbours."),
    "in_degree": NodeMetric("in-degree", "%d", "The number of incoming links."),
    "out_degree": NodeMetric("out-degree", "%d", "The number of outgoing links."),
    "betweenness": NodeMetric(
        "betweenness", "%.3g", "The fraction of all shortest paths that pass through the node."
    ),
    "pagerank": NodeMetric("PageRank", "%.3g", "The fraction of a random walk spent at the node."),
    "participation": NodeMetric(
        "participation",
        "%.2f",
        "0 if all links go to one community, and near 1 if they are spread over many.",
    ),
    "within_degree_z": NodeMetric(
        "within-degree z", "%.1f", "The z-score of the node's degree within its community."
    ),
}
MAX_UNSCROLLED_ROWS, TABLE_HEIGHT = 16, 525
COHESION_HELP = "The fraction of the members' link weight that lies inside the community."
STABILITY_HELP = "The fraction of runs with other seeds in which a node keeps its community."


def poll_node_metrics(model: MNMF) -> pd.DataFrame | None:
    return subscriptions.poll_result(iter_node_metric_steps, model, status="Computing centralities")


def render_communities(session: SessionState, fit: CommunityFit) -> None:
    def select_community(community: int) -> None:
        session.select_community(find_hub(session.network, fit.model.labels_, community))

    summary = fit.add_stability(fit.model.summary())
    text_widths = {"central members": 230, "about": 230}
    text_widths = text_widths if summary["about"].any() else {"central members": 460}
    render_table(
        summary,
        "communities",
        on_select_row=select_community,
        hint="Select a row to see or rename the community beside the map.",
        text_widths={"name": 160} | text_widths,
        column_config={
            "community": st.column_config.Column("#", width=40),
            "size": st.column_config.Column(width=55),
            "cohesion": _build_fraction_column(COHESION_HELP),
            "stability": _build_fraction_column(f"{STABILITY_HELP} This is the members' mean."),
        },
        column_order=["community", "name", "size", "cohesion", "stability", *text_widths],
        height="content" if len(summary) <= MAX_UNSCROLLED_ROWS else TABLE_HEIGHT,
    )


def render_nodes(session: SessionState, fit: CommunityFit) -> None:
    """Render the node table, sorted by the metric that sizes the map, or else by betweenness."""
    if (metrics := poll_node_metrics(fit.model)) is None:
        return
    names = {metric.title: name for name, metric in NODE_METRICS.items() if name in metrics}
    sort_column = names.get(session.node_state.size_by or "", "betweenness")
    order = np.argsort(-metrics[sort_column].to_numpy(), kind="stable")
    columns = {
        "name": st.column_config.Column(width=120 if session.network.directed else 200),
        "community": st.column_config.NumberColumn(help="-1 for an unassigned node."),
        **{
            name: st.column_config.NumberColumn(label, format=format, help=help)
            for name, (label, format, help) in NODE_METRICS.items()
        },
        "stability": _build_fraction_column(STABILITY_HELP),
    }
    render_table(
        fit.add_stability(metrics).reset_index().iloc[order],
        "node-metrics",
        on_select_row=lambda row: session.select_nodes([order[row]]),
        hint="Brokers between communities have both high betweenness and high participation.",
        column_config=columns,
        column_order=list(columns),
    )


def _build_fraction_column(help: str) -> Any:
    return st.column_config.ProgressColumn(
        width=100, min_value=0, max_value=1, format="%.2f", help=help
    )
