"""File upload, and the remedies of a failed read."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from dashboard.components.frame import open_page_tab
from dashboard.components.widgets import render_uploader
from dashboard.escaping import escape_markdown
from dashboard.panels.network.read_panel import format_links, render_read_panel, unpin_panel
from dashboard.session.network_spec import PASTED_FILE_NAME, UPLOAD, NetworkSpec, Upload
from dashboard.session.state import LoadFailure, SessionState
from graphnmf import ReadOptions
from graphnmf.formatting import format_count, quote_value
from graphnmf.io.column_roles import COLUMN_OPTIONS
from graphnmf.io.files.file_roles import describes_nodes
from graphnmf.io.multifile.options import CombinedReport

INPUT_SECTION = "Input file"
MAX_CANDIDATE_ROWS = 4
# The check for a node table runs in the server's process, so larger files skip it.
MAX_OFFERED_BYTES = 2**25
OFFER_KEY = "node-table-offer"
NODE_TABLE_OPTIONS = {name for name in ReadOptions.parameters() if name.startswith("node_")} - {
    *COLUMN_OPTIONS
}


def render_upload_controls(session: SessionState) -> None:
    render_uploader(
        "Upload your network",
        "network-file",
        partial(_handle_upload, session),
        accept_multiple_files=True,
        help="An edge table, a matrix, a graph file, or an export from STRING, Scopus, Web of "
        "Science or OpenAlex. Several files that you drop together make one network: tables, "
        "matrices with their lists of names, node tables, or exports.",
    )
    # A file whose error has remedies may still be loaded, so the node table is added to it.
    failure = session.failure
    spec = failure.spec if failure and failure.error.remedies else session.spec
    if spec.source.key == UPLOAD:
        set_nodes = partial(_set_node_table, session, spec)
        render_uploader(
            "Add a node table",
            "node-file",
            lambda files: set_nodes(files[0]),
            help="A row for each node: its id, and any of name, type and known class.",
        )
        if spec.source.nodes:
            label = f"Remove {escape_markdown(spec.source.nodes.name)}"
            remove_nodes = partial(set_nodes, None)
            st.button(label, icon=":material/close:", type="tertiary", on_click=remove_nodes)
    with st.expander("Or paste text"), st.form("paste", border=False):
        st.text_area("One link a line", key="pasted", placeholder="a, b\nb, c\nc, a")
        st.form_submit_button("Read", on_click=_handle_paste, args=(session,))


def render_node_table_offer(session: SessionState) -> None:
    """Ask whether an upload that describes the loaded nodes is their node table."""
    source_key, file = st.session_state.get(OFFER_KEY, (None, None))
    if source_key != session.spec.source.cache_key:
        st.session_state.pop(OFFER_KEY, None)
        return

    def answer_offer(action: Callable[[], None] | None) -> None:
        st.session_state.pop(OFFER_KEY, None)
        if action:
            action()

    title = quote_value(session.spec.source.title)
    message = f"{quote_value(file.name)} has a row for each node of {title}. Is it the node table?"
    st.info(escape_markdown(message), icon=":material/help:")
    add_nodes = partial(_set_node_table, session, session.spec, file)
    open_network = partial(session.request_files, [file])
    with st.container(horizontal=True):
        st.button(
            "Add it as the node table", type="primary", on_click=answer_offer, args=(add_nodes,)
        )
        st.button("Open it as a new network", on_click=answer_offer, args=(open_network,))
        st.button("Cancel", "cancel-offer", type="tertiary", on_click=answer_offer, args=(None,))


def render_load_failure(session: SessionState, failure: LoadFailure, key: str = "top") -> None:
    """Show a load error with its remedies, or an ambiguous input with its candidate parses."""
    spec, error = failure.spec, failure.error
    title = spec.source.title
    is_named = title in str(error) or isinstance(error.report, CombinedReport)
    message = escape_markdown(error if is_named else f"{title}: {error}")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if error.previews:
            st.info(message, icon=":material/help:")
        else:
            st.error(f"{message} The previous network is still loaded.", icon=":material/error:")
        dismiss = partial(setattr, session, "failure", None)
        st.button("Dismiss", key=f"{key}-dismiss", type="tertiary", on_click=dismiss)

    def render_remedy(label: str, **options: Any) -> None:
        on_click = partial(_apply_remedy, session, spec, error.remedies[label])
        st.button(escape_markdown(label), key=f"{key}-answer-{label}", on_click=on_click, **options)

    def render_candidates(labels: list[str]) -> None:
        for label in labels:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                render_remedy(label, wrap=True)
                st.caption(" · ".join(format_links(error.previews[label], 3)), wrap=False)

    # The column mapper below must stay in view on a small screen.
    labels = list(error.previews)
    n_visible = MAX_CANDIDATE_ROWS - (len(labels) > MAX_CANDIDATE_ROWS)
    if labels:
        with st.container(gap="xsmall"):
            render_candidates(labels[:n_visible])
            if remaining := labels[n_visible:]:
                with st.expander(format_count(len(remaining), "more answer")):
                    render_candidates(remaining)
    if error.remedies and not error.previews:
        with st.container(horizontal=True):
            for label in error.remedies:
                render_remedy(label)


def render_read_report(session: SessionState) -> None:
    """Show the read panel, and repeat its error, because the top of the page is out of view."""
    render_read_panel(session, is_pinned=False)
    if session.failure and session.failure.spec.source == session.spec.source:
        render_load_failure(session, session.failure, "read")


def _set_node_table(session: SessionState, spec: NetworkSpec, nodes: Upload | None) -> None:
    resets = {name: None for name in spec.settings.reading if name in NODE_TABLE_OPTIONS}
    session.request_network(spec.with_read_options(replace(spec.source, nodes=nodes), **resets))


def _apply_remedy(session: SessionState, spec: NetworkSpec, options: Mapping[str, Any]) -> None:
    session.request_network(spec.with_read_options(**options))
    open_page_tab("network", "Table", INPUT_SECTION)


def _handle_paste(session: SessionState) -> None:
    _handle_upload(session, [Upload(PASTED_FILE_NAME, st.session_state["pasted"].encode())])


def _handle_upload(session: SessionState, files: list[Upload]) -> None:
    st.session_state.pop(OFFER_KEY, None)
    unpin_panel()
    if len(files) == 1 and _is_node_table(session, files[0]):
        st.session_state[OFFER_KEY] = session.spec.source.cache_key, files[0]
    else:
        session.request_files(files)
    open_page_tab("network", "Table", INPUT_SECTION)


def _is_node_table(session: SessionState, file: Upload) -> bool:
    source = session.spec.source
    if source.key != UPLOAD or any(file.digest == other.digest for other in source.files):
        return False
    return len(file.data) <= MAX_OFFERED_BYTES and describes_nodes(file.open(), session.stages.raw)
