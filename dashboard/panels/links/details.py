"""The lists beside the map: the top predictions, a node's predictions, or a link's evidence."""

from functools import partial

import pandas as pd
import streamlit as st

from dashboard.components.existing_relations import format_existing_relations
from dashboard.components.search import create_details_panel, render_facts
from dashboard.escaping import escape_markdown
from dashboard.jobs.progress import JobSteps
from dashboard.panels.links.selection import Selection, select_row
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf.experiment.stability import STABLE_FRACTION
from graphnmf.formatting import format_count
from graphnmf.links import LinkPredictor

N_TOP_SHOWN = 10
MAX_LISTED_PATHS = 6
_NODE_LIST_TITLES = {"out": "Would link to", "in": "Would be linked from"}


def render_top_predictions(session: SessionState, model: LinkPredictor, top: pd.DataFrame) -> None:
    labels = top["source_name"] + _get_separator(model) + top["target_name"]
    empty = "This method predicts no link that has a supporting path."
    _render_list(session, "Top predicted links", top.head(N_TOP_SHOWN), labels, empty)


def render_selection(session: SessionState, model: LinkPredictor, selection: Selection) -> None:
    if selection.row is not None:
        _render_link(session, model, selection)
    elif selection.node is not None:
        _render_node(session, model, selection.node, selection)


def _render_node(
    session: SessionState, model: LinkPredictor, node: int, selection: Selection
) -> None:
    with create_details_panel(session, session.network.names[node]):
        if selection.pending:
            subscriptions.render_status(selection.pending, "Ranking candidates")
        if model.is_cold_[node]:
            node_id = session.network.nodes.index[node]
            text = subscriptions.poll_result(_test_cold_start, model, node_id, status="Testing")
            st.caption(escape_markdown(f"It has no links to predict from. {text or ''}"))
        empty = "No candidate has a supporting path."
        if not session.network.degrees[node] and not model.get_params().get("attributes", True):
            empty = "It has no links. Choose node attributes in the sidebar to predict from."
        for direction, table in (selection.lists or {}).items():
            title = _NODE_LIST_TITLES[direction] if model.directed_ else "Predicted neighbours"
            names = table["target_name" if direction == "out" else "source_name"]
            shown = table.head(N_TOP_SHOWN // (1 + model.directed_))
            _render_list(session, title, shown, names, empty)


def _test_cold_start(model: LinkPredictor, node: object) -> JobSteps[str]:
    return (yield from model.cold_start_steps(node)).in_words


def _render_link(session: SessionState, model: LinkPredictor, selection: Selection) -> None:
    assert selection.row is not None
    row, network = selection.row.iloc[0], session.network
    scope = "" if selection.node is None else f" for {network.names[selection.node]}"
    facts = {"Rank": f"{row['rank']}{scope}", "Score": f"{row['score']:.3g}"}
    facts["Predicted weight"] = f"{row['weight']:.3g}" if network.is_weighted else ""
    facts["Linked"] = format_existing_relations(row["existing_relations"])
    if pd.notna(stability := row.get("stability")):
        facts["Stability"] = f"listed in {stability:.0%} of the runs"
    if pd.notna(rate := row.get("hit_rate")):
        facts["Held-out precision"] = f"{rate:.1%} at this rank"
    if not row.get("new", True):
        facts["Not new"] = f"in the file, with a weight of {row['file_weight']:g}"
    title = f"{row['source_name']}{_get_separator(model)}{row['target_name']}"
    with create_details_panel(session, title):
        render_facts(facts)
        if selection.pending:
            subscriptions.render_status(selection.pending, "Finding paths")
        elif selection.paths is not None and len(paths := selection.paths["route"]):
            shown = f", the best {MAX_LISTED_PATHS}" if len(paths) > MAX_LISTED_PATHS else ""
            st.caption(f"{format_count(len(paths), 'supporting path')}{shown}")
            lines = (f"- {escape_markdown(path)}" for path in paths.head(MAX_LISTED_PATHS))
            st.container(key="supporting-paths").markdown("\n".join(lines))


def _render_list(
    session: SessionState, title: str, table: pd.DataFrame, labels: pd.Series, empty: str
) -> None:
    """Render the rows of `table` as links that select them, with what qualifies each."""
    with st.container(gap=None, key=f"ranked-list-{title}"):
        st.caption(title)
        if table.empty:
            st.caption(empty)
        for index, row in enumerate(table.to_dict("records")):
            marks = [format_existing_relations(row["existing_relations"])]
            marks.append("cold start" if row.get("cold_start") else "")
            marks.append("" if row.get("new", True) else "not new")
            marks.append("unstable" if row.get("stability", 1) < STABLE_FRACTION else "")
            suffix = "".join(f" :gray[· {escape_markdown(mark)}]" for mark in marks if mark)
            st.button(
                f":gray[{row['rank']}] {escape_markdown(labels.iloc[index])}{suffix}",
                f"ranked-{title}-{index}",
                type="tertiary",
                on_click=partial(select_row, session, table, index),
            )


def _get_separator(model: LinkPredictor) -> str:
    return " → " if model.directed_ else " – "
