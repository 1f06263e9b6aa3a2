"""The Nodes tab: search, merge, rename and exclude nodes."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.components.tables import render_table
from dashboard.components.widgets import render_uploader
from dashboard.escaping import escape_markdown
from dashboard.panels.network.tables import build_integer_formats, build_node_table
from dashboard.session import subscriptions
from dashboard.session.network_spec import Upload
from dashboard.session.state import SessionState
from graphnmf import InputError, Network
from graphnmf.preprocessing.duplicates import likely_duplicates
from graphnmf.preprocessing.thesaurus import get_merges, get_thesaurus_labels
from graphnmf.preprocessing.thesaurus_rules import (
    LABEL,
    REPLACEMENT,
    build_thesaurus_table,
    read_thesaurus,
    update_thesaurus,
)

ALL, DUPLICATES, MERGED, CHANGES = "All", "Likely duplicates", "Merged on import", "Your changes"
_THESAURUS_ERROR_KEY = "thesaurus-error"


def render_nodes(session: SessionState) -> None:
    views = {ALL: _render_all_nodes, DUPLICATES: _render_duplicates}
    if not _get_merged_variants(session.network).empty:
        views[MERGED] = _render_merged_variants
    views[CHANGES] = _render_thesaurus
    view = st.segmented_control(
        "Nodes to list",
        list(views),
        default=ALL,
        required=True,
        key="node-lists",
        label_visibility="collapsed",
    )
    views[view or ALL](session)


def _render_all_nodes(session: SessionState) -> None:
    network = session.network
    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    query = toolbar.text_input("Find", key="node-query", type="search", width=220).strip().lower()
    table = build_node_table(network)
    if query:
        texts = pd.Index(network.names, dtype="str") + "\n" + network.nodes.index.astype("str")
        table = table[texts.str.lower().str.contains(query, regex=False)]
    key = f"{network.fingerprint}-{query}"
    selected = _select_rows(table, "nodes", key, column_config=build_integer_formats(table))
    rows = selected.index.to_numpy()
    # The node of highest degree is the most likely to have the correct name.
    rows = rows[np.argsort(-network.degrees[rows], kind="stable")]
    origin = network.origin or network
    ids = network.nodes.index[rows]
    labels = get_thesaurus_labels(origin, origin.positions(ids)) if len(rows) else []
    name_key = f"new-name-{hash(tuple(labels))}"
    toolbar.text_input(
        "New name",
        key=name_key,
        placeholder=labels[0] if labels else "Select rows below first",
        disabled=not labels,
        width=220,
    )

    def merge_nodes() -> None:
        name = st.session_state[name_key].strip() or labels[0]
        _update_thesaurus(session, {label: name for label in labels if label != name})

    action = "Rename" if len(labels) == 1 else "Merge"
    has_mixed_types = bool(network.types) and network.nodes["type"].iloc[rows].nunique() > 1
    help = "Only nodes of one type can be merged." if has_mixed_types else None
    is_disabled = has_mixed_types or not labels
    toolbar.button(action, key="merge-nodes", on_click=merge_nodes, disabled=is_disabled, help=help)
    exclude_nodes = partial(_update_thesaurus, session, dict.fromkeys(labels, ""))
    toolbar.button("Exclude", on_click=exclude_nodes, disabled=not labels)


def _render_duplicates(session: SessionState) -> None:
    def merge_nodes(rows: pd.DataFrame) -> None:
        _update_thesaurus(session, dict(rows[[LABEL, REPLACEMENT]].to_numpy()))

    table = subscriptions.poll_result(likely_duplicates, session.network, status="Comparing names")
    if table is None:
        return
    # A rule that maps a label to itself records that the user has rejected the merge.
    rejected = [old for old, new in session.spec.settings.thesaurus.items() if old == new]
    table = table[~table[LABEL].isin(rejected)]
    if table.empty:
        st.markdown("No likely duplicates were found.")
        return
    hint = "Select the pairs that are the same node."
    _render_action_table(session, table, "likely-duplicates", hint, "Merge", merge_nodes)


def _render_merged_variants(session: SessionState) -> None:
    def separate_nodes(rows: pd.DataFrame) -> None:
        _update_thesaurus(session, {label: label for label in rows[LABEL]})

    table = _get_merged_variants(session.network)
    hint = "These name variants were merged into another. Select any that should stay separate."
    _render_action_table(session, table, "joined", hint, "Keep apart", separate_nodes)


def _get_merged_variants(network: Network) -> pd.DataFrame:
    """Return the name variants that were merged on import, for the node types in `network`."""
    merges, origin = get_merges(network), network.origin or network
    if merges.empty:
        return merges
    return merges[merges["type"].isin(origin.nodes["type"][network.nodes.index].unique())]


def _render_thesaurus(session: SessionState) -> None:
    thesaurus = session.spec.settings.thesaurus

    def remove_rules(rows: pd.DataFrame) -> None:
        undone = set(rows[LABEL])
        latest = session.latest_spec.settings.thesaurus
        remaining = {old: new for old, new in latest.items() if old not in undone}
        session.update_preprocessing(thesaurus=remaining)

    def import_rules(files: list[Upload]) -> None:
        try:
            _update_thesaurus(session, read_thesaurus(files[0].open()))
        except InputError as error:
            st.session_state[_THESAURUS_ERROR_KEY] = str(error)

    if thesaurus:
        hint = "They are saved with the settings. A blank replacement excludes the node."
        table = build_thesaurus_table(thesaurus)
        _render_action_table(session, table, "thesaurus", hint, "Undo", remove_rules)
    else:
        st.markdown(f"None yet. Merge, rename or exclude nodes under **{ALL}**.")
    if message := st.session_state.pop(_THESAURUS_ERROR_KEY, None):
        st.error(escape_markdown(message), icon=":material/error:")
    help = f"A table with the columns “{LABEL}” and “{REPLACEMENT}”, as in VOSviewer."
    render_uploader("Add a thesaurus", "thesaurus-file", import_rules, help=help, width=460)


def _render_action_table(
    session: SessionState,
    table: pd.DataFrame,
    name: str,
    hint: str,
    action: str,
    on_click: Callable[[pd.DataFrame], None],
) -> None:
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    rules_hash = hash(tuple(session.spec.settings.thesaurus.items()))
    rows = _select_rows(table, name, f"{session.network.fingerprint}-{rules_hash}")
    toolbar.button(action, key=f"act-{name}", on_click=on_click, args=(rows,), disabled=rows.empty)
    toolbar.markdown(hint)


def _select_rows(table: pd.DataFrame, name: str, version: str, **options: Any) -> pd.DataFrame:
    """Render `table` and return its selected rows.

    Streamlit stores a selection as row indices, so a different `version` resets it.
    """
    key = f"pick-{name}-{version}"
    render_table(table, name, key=key, on_select="rerun", selection_mode="multi-row", **options)
    return table.iloc[st.session_state[key]["selection"]["rows"]]


def _update_thesaurus(session: SessionState, changes: Mapping[str, str]) -> None:
    thesaurus = update_thesaurus(session.latest_spec.settings.thesaurus, changes)
    session.update_preprocessing(thesaurus=thesaurus)
