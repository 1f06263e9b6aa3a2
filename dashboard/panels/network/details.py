"""The panels beside the network map: the introduction, an overview, or the selected node."""

import pandas as pd
import streamlit as st

import graphnmf as gn
from dashboard.components.charts import render_chart
from dashboard.components.meta_paths import render_schema
from dashboard.components.search import create_details_panel
from dashboard.escaping import escape_markdown
from dashboard.frontend import PAGES_DIRECTORY
from dashboard.panels.network.filters import build_degree_histogram
from dashboard.panels.network.read_panel import is_panel_pinned, pin_panel
from dashboard.panels.network.tables import list_neighbours
from dashboard.session.state import SessionState
from graphnmf.formatting import format_count
from graphnmf.metapaths import Schema

NEXT_STEPS = {
    "communities": "Find its communities",
    "links": "Predict its missing links",
    "metapaths": "Find its similar nodes",
}
MAX_VISIBLE_NOTES = 3
MAX_ATTRIBUTES = 8
MAX_VALUE_LENGTH = 120


def render_welcome() -> None:
    with st.container(border=True, gap="xxsmall", key="welcome"):
        st.subheader("Welcome to graphnmf", anchor=False)
        st.markdown("Upload your own network in the sidebar, or start with this sample.")
        for page, label in NEXT_STEPS.items():
            st.page_link(PAGES_DIRECTORY / f"{page}.py", label=f":primary[**{label} →**]")


def render_overview(session: SessionState) -> None:
    """Describe a sample, or list what was assumed of a file, above one chart."""
    network, source = session.network, session.spec.source
    if source.key in gn.SAMPLES and source.sample:
        st.markdown(escape_markdown(source.sample.description))
        st.caption(escape_markdown(source.sample.credit))
    else:
        # A projection has a separate report, so the notes from reading the file are added to it.
        _render_notes(list(dict.fromkeys([*session.stages.in_period.report, *network.report])))
    if source.is_from_file and not is_panel_pinned(session):
        label, icon = "Change how it is read", ":material/table:"
        st.button(label, icon=icon, type="tertiary", on_click=pin_panel, args=(session,))
    if len(network.types) > 1:
        render_schema(Schema(network), "schema")
    elif network.n_edges:
        render_chart(build_degree_histogram(network), "degrees", 170)


def render_node_details(session: SessionState, node: int) -> None:
    """Show the attributes and the neighbours of the node with index `node`."""
    network = session.network
    values = network.nodes.iloc[node].drop("name", errors="ignore").dropna()
    with create_details_panel(session, network.names[node]):
        lines = [
            f"**{escape_markdown(name)}:** {escape_markdown(_format_value(value))}"
            for name, value in values.head(MAX_ATTRIBUTES).items()
        ]
        if (n_omitted := len(values) - MAX_ATTRIBUTES) > 0:
            lines.append(f"{format_count(n_omitted, 'more column')} in the table below")
        degree = f"**degree:** {network.degrees[node]:,}"
        if network.directed:
            arcs = network.directed_adjacency
            degree += f" ({arcs[:, [node]].nnz:,} in, {arcs[[node]].nnz:,} out)"
        st.markdown("  \n".join([degree, *lines]))
        if len(neighbours := list_neighbours(network, node)):
            st.dataframe(neighbours, hide_index=True, row_height=28, height=_fit_height(neighbours))


def _fit_height(table: pd.DataFrame) -> int:
    return min(38 + 28 * len(table), 290)


def _format_value(value: object) -> str:
    text = f"{value:.10g}" if isinstance(value, float) else str(value)
    return text if len(text) <= MAX_VALUE_LENGTH else f"{text[:MAX_VALUE_LENGTH]}…"


def _render_notes(notes: list[str]) -> None:
    """List `notes` in reverse order, because the last ones report merged and dropped data."""
    items = [f"- {escape_markdown(note)}" for note in reversed(notes)]
    st.markdown("\n".join(items[:MAX_VISIBLE_NOTES]) or "Nothing had to be assumed.")
    if remaining := items[MAX_VISIBLE_NOTES:]:
        with st.expander(format_count(len(remaining), "more note")):
            st.markdown("\n".join(remaining))
