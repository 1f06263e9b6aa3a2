"""The selected node or predicted link, with the tables and the map style that show it."""

from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

import pandas as pd
import streamlit as st

from dashboard.components.stability import poll_node_stability
from dashboard.jobs.progress import JobSteps
from dashboard.jobs.scheduler import Job
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf.links import LinkPredictor, routes
from graphnmf.plot.network_map.colouring import Colouring
from graphnmf.plot.network_map.predictions import add_prediction_overlay
from graphnmf.plot.network_map.style import MapStyle, make_path_overlay
from graphnmf.plot.palette import PINK

N_NODE_PREDICTIONS = 10
MAX_HIGHLIGHTED_PATHS = 40
_LISTED_NODE_KEY = "links-listed-node"


class Selection(NamedTuple):
    """`lists` holds the predictions of `node` by direction, and `row` the selected prediction.

    A link that was selected from a node's list keeps that `node`. `pending` is an unfinished job.
    """

    node: int | None = None
    lists: dict[str, pd.DataFrame] | None = None
    row: pd.DataFrame | None = None
    paths: pd.DataFrame | None = None
    pending: Job | None = None

    @property
    def node_table(self) -> pd.DataFrame | None:
        return pd.concat(self.lists.values(), ignore_index=True) if self.lists else None

    def build_map_style(self, model: LinkPredictor, colouring: Colouring) -> MapStyle | None:
        """Return the selected link with its supporting paths, or else the node's predictions."""
        network, table = model.network_, self.node_table if self.row is None else self.row
        if table is None:
            return None
        style = add_prediction_overlay(network, table, colouring, model.directed_)
        if self.paths is None or self.paths.empty:
            return style
        paths = self.paths["nodes"][:MAX_HIGHLIGHTED_PATHS]
        overlay = make_path_overlay([network.positions(ids).tolist() for ids in paths], PINK)
        is_truncated = len(paths) < len(self.paths)
        label = f"top {len(paths)} supporting paths" if is_truncated else "supporting paths"
        legend = style.link_legend | {label: PINK}
        return MapStyle(colouring, [*overlay, *style.links], legend, is_directed=model.directed_)


def resolve_selection(
    session: SessionState,
    model: LinkPredictor,
    top_links: pd.DataFrame,
    hit_rates: pd.DataFrame | None,
) -> Selection:
    """Look up the session's selection. A link that is no longer listed counts as unselected."""
    state, link = session.node_state, session.node_state.selected_link
    node = state.selected[-1] if state.selected else st.session_state.get(_LISTED_NODE_KEY)
    node = node if state.selected or (link and node in link) else None
    st.session_state[_LISTED_NODE_KEY] = node
    selection = Selection() if node is None else _list_for_node(model, node, hit_rates)
    if link is None or selection.pending:
        return selection
    table = top_links if selection.node_table is None else selection.node_table
    source, target = model.network_.nodes.index[list(link)]
    row = table[(table["source"] == source) & (table["target"] == target)]
    if row.empty:
        return selection
    attributes = model.get_params().get("attributes")
    key = model.network_.fingerprint, source, target, repr(attributes)
    find_paths = partial(routes, model.network_, source, target, attributes=attributes)
    job = subscriptions.submit_keyed_job("supporting-paths", key, find_paths)
    return selection._replace(row=row, paths=job.result, pending=job if job.is_running else None)


def select_row(session: SessionState, table: pd.DataFrame, index: int) -> None:
    pair = table[["source", "target"]].iloc[index]
    session.select_link(*session.network.positions(pair.tolist()).tolist())


def _list_for_node(model: LinkPredictor, node: int, hit_rates: pd.DataFrame | None) -> Selection:
    node_id = model.network_.nodes.index[node]
    key = subscriptions.get_cache_key(model), node, hit_rates is None or hit_rates.to_json()
    work = partial(_predict_for_node, model, node_id, hit_rates)
    job = subscriptions.submit_keyed_job("node-predictions", key, work)
    if job.result is None:
        return Selection(node, pending=job)
    lists = dict(job.result)
    for direction, table in lists.items():
        stability = poll_node_stability(model, node_id, N_NODE_PREDICTIONS, direction=direction)
        lists[direction] = stability.annotate(table) if stability else table
    return Selection(node, lists)


def _predict_for_node(
    model: LinkPredictor, node: Hashable, hit_rates: pd.DataFrame | None
) -> JobSteps[dict[str, pd.DataFrame]]:
    lists = {}
    for direction in ("out", "in") if model.directed_ else ("out",):
        steps = model.prediction_steps(N_NODE_PREDICTIONS, node, hit_rates, direction)
        lists[direction] = yield from steps
    return lists
