"""Explanations of a search result: its details, its path instances, and the heat map."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.components.charts import Figure, build_heatmap, render_chart
from dashboard.components.meta_paths import render_chain
from dashboard.components.search import create_details_panel
from dashboard.components.tables import render_table
from dashboard.escaping import escape_markdown
from dashboard.panels.metapaths.search import SearchResult, format_marks, get_score_title
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf import MultiWPathSim
from graphnmf.metapaths import MetaPath

N_INSTANCES = 20
_NO_INSTANCES = "No instance of this path joins the two through other nodes."


class Explanation(NamedTuple):
    """The `instances` of one meta-path between the query and the result in row `row`."""

    row: int
    path: str
    meta_path: MetaPath
    instances: pd.DataFrame


def find_selected_row(session: SessionState, result: SearchResult) -> int | None:
    selected, nodes = session.node_state.result, result.node_indices
    return nodes.index(selected) if selected in nodes else None


def poll_explanation(session: SessionState, result: SearchResult, row: int) -> Explanation | None:
    query = result.model, result.node, result.similar["id"].iloc[row], session.node_state.path
    found = subscriptions.poll_result(_find_instances, *query, status="Searching")
    return found and Explanation(row, *found)


def render_details(session: SessionState, result: SearchResult, explanation: Explanation) -> None:
    model, row = result.model, result.similar.iloc[explanation.row]
    contribution = result.contributions.iloc[explanation.row].get(explanation.path, 0)
    facts = [
        f"Rank {row['rank']}{' (tied)' if row['tied'] else ''}",
        f"{get_score_title(model)} {row['score']:.3g}",
        "" if pd.isna(row.get("stability")) else f"stability {row['stability']:.0%}",
        format_marks(row["known"], row["existing_relations"]),
    ]
    text = f"{', '.join(filter(None, facts))}. This path gives {contribution / row['score']:.0%}:"
    with create_details_panel(session, row["name"]):
        st.caption(escape_markdown(text))
        instances = explanation.instances["names"]
        render_chain(model.schema_, explanation.meta_path, "path-instances", instances)
        if instances.empty:
            st.caption(_NO_INSTANCES)


def render_instances_table(session: SessionState, result: SearchResult) -> None:
    """Tabulate the instances between the query and the selected result, or else the first."""
    if result.similar.empty:
        st.caption("No kept path joins this node to another.")
        return
    row = find_selected_row(session, result) or 0
    if (explanation := poll_explanation(session, result, row)) is None:
        return
    path, instances = explanation.meta_path, explanation.instances
    pair = f"From {result.node_name} to {result.similar['name'].iloc[row]}."
    st.caption(escape_markdown(f"{pair} Select another result or meta-path above."))
    render_chain(result.model.schema_, path, "instances-path")
    if instances.empty:
        st.caption(_NO_INSTANCES)
        return
    columns = {
        f"{index}. {path.types[index]}": [names[index] for names in instances["names"]]
        for index in range(1, len(path))
    }
    render_table(pd.DataFrame(columns | {"strength": instances["strength"]}), "path-instances")


def render_similarity_heatmap(search_result: SearchResult) -> None:
    if search_result.similar.empty:
        st.caption("No kept path joins this node to another.")
        return
    query = search_result.model, search_result.node, tuple(search_result.similar["id"])
    if chart := subscriptions.poll_result(_build_score_heatmap, *query, status="Scoring pairs"):
        render_chart(chart, "similarity", 560)


def _find_instances(
    model: MultiWPathSim, source: Any, target: Any, selected_path: str | None
) -> tuple[str, MetaPath, pd.DataFrame]:
    """Search along `selected_path`, or else the largest contributor that has an instance."""
    meta_paths = dict(zip(model.paths_["path"], model.meta_paths_, strict=True))
    contributions = model.shares(source, [target]).iloc[0]
    ranked = contributions[contributions > 0].sort_values(ascending=False, kind="stable").index
    is_selected = selected_path in meta_paths
    for path in map(str, [selected_path] if is_selected else [*ranked, ranked[0]]):
        if len(instances := model.instances(source, target, meta_paths[path], N_INSTANCES)):
            break
    return path, meta_paths[path], instances


def _build_score_heatmap(model: MultiWPathSim, node: Any, matches: tuple[Any, ...]) -> Figure:
    """Return a heat map of `matches` against each other, or against the nearest source nodes."""
    network, targets = model.network_, list(matches)
    if model.source_type_ == model.target_type_:
        sources = targets = [node, *targets]
    else:
        is_source = network.nodes["type"].isin([model.source_type_]).to_numpy()
        proximity = network.adjacency[network.positions(targets)].sum(axis=0)
        proximity = proximity + 1e-3 * (network.adjacency @ proximity)
        order = np.argsort(-proximity * is_source - is_source, kind="stable")
        nearest = network.nodes.index[order[: min(len(matches), is_source.sum())]]
        sources = list(dict.fromkeys([node, *nearest]))
    rows, columns = (network.names[network.positions(ids)] for ids in (sources, targets))
    return build_heatmap(model.similarity(sources, targets)[::-1], list(rows[::-1]), list(columns))
