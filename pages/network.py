"""The Network page: the network map, the read report and the filters."""

import numpy as np
import streamlit as st

from dashboard.components.frame import create_result_columns, render_page_tabs
from dashboard.components.heading import Metric, render_heading
from dashboard.components.map.appearance import select_colouring
from dashboard.components.map.view import (
    render_graph,
    render_graph_downloads,
    render_map_figure,
)
from dashboard.components.search import render_search_box
from dashboard.panels.network import details, filters
from dashboard.panels.network.node_editor import render_nodes
from dashboard.panels.network.read_panel import is_panel_pinned, render_read_panel
from dashboard.panels.network.tables import render_links
from dashboard.panels.network.upload import (
    INPUT_SECTION,
    render_node_table_offer,
    render_read_report,
    render_upload_controls,
)
from dashboard.shell import ensure_shell
from graphnmf.plot.network_map.colouring import get_default_colouring
from graphnmf.plot.network_map.style import MapStyle

session = ensure_shell()
network, unfiltered, source = session.network, session.stages.projected, session.spec.source
min_weight = session.spec.settings.filters.get("min_weight")
# Sorted once for the slider and the histogram. An active threshold always has its control.
weights = np.sort(unfiltered.arcs.weights) if unfiltered.is_weighted or min_weight else None

is_pinned = is_panel_pinned(session)
with st.container():
    render_node_table_offer(session)
    if is_pinned:
        with st.container(border=True, gap="xsmall"):
            render_read_panel(session, is_pinned=True)

with st.sidebar:
    render_upload_controls(session)
    filters.render_preprocessing_controls(session, weights)
    colouring = select_colouring(session, "Type or class") or get_default_colouring(network)
map_style = MapStyle(colouring)


direction = "directed" if network.directed else "undirected"


def format_filtered_count(count: int, total: int) -> str:
    return f"{count:,}" if count == total else f"{count:,} of {total:,}"


n_arcs = len(network.arcs.links) if network.directed else 0
links_help = f"Linked pairs of nodes, with {n_arcs:,} arcs between them." if n_arcs else None
metrics = [
    Metric("Nodes", format_filtered_count(network.n_nodes, unfiltered.n_nodes)),
    Metric("Links", format_filtered_count(network.n_edges, unfiltered.n_edges), links_help),
    Metric("Mean degree", f"{network.degrees.mean():.1f}"),
    Metric("Components", int(network.components.max()) + 1),
    Metric("Isolated", int((network.degrees == 0).sum())),
]
if network.directed:
    help = "The fraction of directed links whose reverse exists too."
    metrics.insert(2, Metric("Reciprocity", f"{network.reciprocity:.2f}", help))
render_heading("Network", f"{source.title}, {direction}", metrics)

result_column, detail_column = create_result_columns()
with result_column:
    render_graph(session, map_style, "network-graph")
with detail_column:
    render_search_box(session)
    if selected := session.node_state.selected:
        details.render_node_details(session, selected[-1])
    else:
        if not session.has_chosen_network:
            details.render_welcome()
        details.render_overview(session)

tables = {"Nodes": lambda: render_nodes(session), "Links": lambda: render_links(network)}
if source.is_from_file and not is_pinned:
    tables[INPUT_SECTION] = lambda: render_read_report(session)
render_page_tabs(
    "network",
    lambda: [*session.spec.to_python(), "result = network.directed_edges"],
    table=tables,
    export={
        "Downloads": lambda: render_graph_downloads(session, map_style, "network"),
        "Print figure": lambda: render_map_figure(session, map_style, "network"),
    },
)
