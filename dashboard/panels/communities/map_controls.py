"""The controls that make the map show stability, a node column or a centrality."""

from dataclasses import replace

import streamlit as st

from dashboard.components.map.appearance import select_colouring, select_sizing
from dashboard.panels.communities.live_fit import CommunityFit
from dashboard.panels.communities.tables import NODE_METRICS, poll_node_metrics
from dashboard.session.state import SessionState
from graphnmf.plot.network_map.style import MapStyle

STABILITY_COLOURING = "Stability"


def select_map_style(session: SessionState, fit: CommunityFit | None, style: MapStyle) -> MapStyle:
    """Render the controls, and return the fit's `style` with the chosen colours and sizes."""
    network = session.network
    omitted = {"within_degree_z"} | (set() if network.directed else {"in_degree", "out_degree"})
    columns = {metric.title: name for name, metric in NODE_METRICS.items() if name not in omitted}
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        column_colouring = select_colouring(session, "Community", STABILITY_COLOURING)
        title = select_sizing(session, ["Default", *columns])
    if column_colouring:
        style = MapStyle(column_colouring)
    if fit and fit.stability and session.node_state.colour_by == STABILITY_COLOURING:
        style = replace(style, stability=fit.stability.items["stability"].to_numpy())
    if fit and title and (metrics := poll_node_metrics(fit.model)) is not None:
        label = NODE_METRICS[columns[title]].label
        style = replace(style, sizes=metrics[columns[title]].to_numpy(float), size_label=label)
    return style
