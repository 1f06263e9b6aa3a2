"""Similarity search for one node, and its results as bars divided among the meta-paths."""

from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.components.existing_relations import format_existing_relations
from dashboard.components.search import render_search_box
from dashboard.components.sequence import render_rank_sequence
from dashboard.components.stability import poll_node_stability
from dashboard.components.widgets import bind_widget
from dashboard.escaping import escape_markdown
from dashboard.frontend import mount_view
from dashboard.jobs.progress import JobSteps
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf import SAMPLES, MultiWPathSim
from graphnmf.experiment.stability import Stability
from graphnmf.metapaths.queries import to_single_source_table
from graphnmf.plot.palette import GREY
from graphnmf.schema.notation import format_chain

TASK = "metapaths"
N_RESULTS = 10
N_RETRIEVED = 20
STABILITY_HELP = f"The fraction of refits with other seeds that list it in the top {N_RESULTS}."
_RANK_HELP = "Equal scores share a rank (=), and are ordered by descending degree."


class SearchResult(NamedTuple):
    """The nodes most similar to `node`.

    `contributions` has one row per row of `similar`, and one column per kept path.
    """

    model: MultiWPathSim
    node: Any
    new_only: bool
    similar: pd.DataFrame
    contributions: pd.DataFrame

    @property
    def node_name(self) -> str:
        network = self.model.network_
        return network.names[network.positions([self.node])[0]]

    @property
    def node_indices(self) -> list[int]:
        return self.model.network_.positions(self.similar["id"]).tolist()


def render_query_box(session: SessionState, model: MultiWPathSim) -> None:
    render_search_box(
        session,
        f"Search {escape_markdown(model.source_type_)} nodes",
        network=model.network_,
        candidates=_list_sources(model),
        on_select=session.set_query_nodes,
    )


def poll_search(session: SessionState, model: MultiWPathSim) -> SearchResult | None:
    """Search for the user's node or, by default, the sample's example or the largest hub."""
    network, state = model.network_, session.node_state
    sample = SAMPLES.get(session.spec.source.key)
    example = np.flatnonzero(network.nodes.index == (sample and sample.example_node)).tolist()
    sources = _list_sources(model)
    choices = (node for node in [*state.query_nodes[:1], *example] if node in sources)
    query = model, next(choices, _find_hub(model)), state.new_only
    return subscriptions.poll_result(search_similar, *query, status="Searching")


def search_similar(model: MultiWPathSim, node_index: int, new_only: bool) -> JobSteps[SearchResult]:
    node = model.network_.nodes.index[node_index]
    top = yield from model.top_similar_steps(N_RETRIEVED, [node], new_only)
    similar = to_single_source_table(top)
    return SearchResult(model, node, new_only, similar, model.shares(node, similar["id"]))


def add_stability(result: SearchResult, stability: Stability | None) -> SearchResult:
    """Add the column `stability` once it is known. The page's `stability` may omit the node."""
    if stability and len(result.similar) and not stability.items["source"].eq(result.node).any():
        stability = poll_node_stability(result.model, result.node, N_RESULTS, result.new_only)
    if stability is None:
        return result
    return result._replace(similar=stability.annotate(result.similar, source=result.node))


def render_results(session: SessionState, result: SearchResult, legend: pd.DataFrame) -> None:
    """Render the top results. Clicking one, or a segment of its bar, selects it."""
    model, state = result.model, session.node_state
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(escape_markdown(_format_title(result)), anchor=False)
        _render_new_only_toggle(session, model)
    if result.similar.empty:
        _render_remedies(session, result)
        return

    def select_result(event: dict[str, Any]) -> None:
        state.result, state.path = event["node"], event["path"]

    paths = legend[["path", "meaning", "colour"]].to_numpy().tolist()
    records = zip(
        result.node_indices, result.similar.head(N_RESULTS).to_dict("records"), strict=False
    )
    rows = [
        {
            "node": node,
            "rank": f"={row['rank']}" if row["tied"] else str(row["rank"]),
            "name": row["name"],
            "mark": format_marks(row["known"], row["existing_relations"]),
            "score": row["score"],
            "stability": None if pd.isna(row.get("stability")) else row["stability"],
            "segments": _build_segments(result.contributions.iloc[index].to_dict(), paths),
        }
        for index, (node, row) in enumerate(records)
    ]
    titles = {
        "name": model.target_type_,
        "score": get_score_title(model),
        "rankHelp": _RANK_HELP,
        "stabilityHelp": STABILITY_HELP,
    }
    data = {"rows": rows, "selected": state.result, "titles": titles}
    mount_view("metapaths/results", "most-similar", data, select_result)


def get_score_title(model: MultiWPathSim) -> str:
    return "score" if model.predicts_link_ else "similarity"


def format_marks(is_known: bool, existing_relations: str) -> str:
    marks = "known" if is_known else "", format_existing_relations(existing_relations)
    return ", ".join(filter(None, marks))


def render_rank_changes(pinned: MultiWPathSim, result: SearchResult) -> None:
    """Show how the query's results move between the pinned run and the current one."""
    types = [(model.source_type_, model.target_type_) for model in (pinned, result.model)]
    if types[0] != types[1] or result.node not in pinned.network_.nodes.index:
        return
    query = pinned, int(pinned.network_.positions([result.node])[0]), result.new_only
    if previous := subscriptions.poll_result(search_similar, *query, status="Searching"):
        st.markdown(f"**{escape_markdown(_format_title(result))}**")
        rankings = [run.similar["name"].tolist() for run in (previous, result)]
        render_rank_sequence(["Pinned", "Current"], rankings, "pinned-ranks")


def _format_title(result: SearchResult) -> str:
    if result.model.predicts_link_:
        return f"Predicted links from {result.node_name} to {result.model.target_type_} nodes"
    return f"Most similar to {result.node_name}"


def _render_new_only_toggle(session: SessionState, model: MultiWPathSim) -> None:
    if relation := model.target_relation_:
        chain = format_chain(model.schema_, relation.path)
        bind_widget(
            st.toggle,
            "Exclude known links",
            "new-only",
            session.node_state.new_only,
            partial(setattr, session.node_state, "new_only"),
            help=escape_markdown(f"A pair is known if {chain} joins it."),
        )


def _render_remedies(session: SessionState, result: SearchResult) -> None:
    """Explain an empty result, and offer each change that could give one."""
    model, state = result.model, session.node_state
    other = f"a {model.target_type_} node{' that it is not linked to' if result.new_only else ''}"
    st.info(escape_markdown(f"No kept meta-path joins {result.node_name} to {other}."))
    update = partial(session.update_parameters, TASK)
    remedies: dict[str, Callable[[], None]] = {}
    if result.new_only:
        remedies["Include known links"] = partial(setattr, state, "new_only", False)
    if not model.paths_["kept"].all():
        remedies["Keep all paths"] = partial(update, weighting="equal", learned_weights=None)
    longer = model.max_length + 2
    if model.paths is not None:
        types = {"source_type": model.source_type_, "target_type": model.target_type_}
        remedies["Enumerate the paths"] = partial(update, paths=None, **types)
    elif longer in model.parameters()["max_length"].choices:
        remedies["Allow longer paths"] = partial(update, max_length=longer)
    if model.network_.nodes.index[hub := _find_hub(model)] != result.node:
        remedies["Show the best-connected node"] = partial(session.set_query_nodes, [hub])
    with st.container(horizontal=True):
        for label, apply_remedy in remedies.items():
            st.button(label, on_click=apply_remedy)
    st.caption("You can also search for another node, or choose other types in the sidebar.")


def _build_segments(
    contributions: dict[Any, float], legend: list[list[str]]
) -> list[dict[str, Any]]:
    """Return one bar's segments. The grey paths share one, which selects the largest of them."""
    segments: list[dict[str, Any]] = [
        {"path": path, "label": label, "colour": colour, "value": contributions[path]}
        for path, label, colour in legend
        if contributions.get(path, 0) > 0
    ]
    grey = [segment for segment in segments if segment["colour"] == GREY]
    if len(grey) < 2:
        return segments
    largest = max(grey, key=itemgetter("value"))
    total = sum(segment["value"] for segment in grey)
    return [*segments[: -len(grey)], largest | {"label": "other paths", "value": total}]


def _list_sources(model: MultiWPathSim) -> np.ndarray:
    return np.flatnonzero(model.network_.nodes["type"].isin([model.source_type_]))


def _find_hub(model: MultiWPathSim) -> int:
    sources = _list_sources(model)
    return int(sources[model.network_.degrees[sources].argmax()])
