"""The network map on a page, and its exports."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from dashboard.components.charts import Animation
from dashboard.components.map.focus import (
    DisplayedMap,
    build_navigation,
    get_focus,
    resolve_embedding_map,
    resolve_map,
    submit_full_scene,
)
from dashboard.components.map.payload import (
    Selection,
    SerializedScene,
    build_payload,
    build_standalone_html,
)
from dashboard.components.map.selection import apply_selection, get_selection
from dashboard.components.print_figure import render_figure_panel
from dashboard.components.tables import render_download
from dashboard.frontend import mount_view
from dashboard.internals import serve_bytes
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf.fitting.model import Model
from graphnmf.io import serialize_graph
from graphnmf.plot.network_map.request import MapRequest
from graphnmf.plot.network_map.scene import Scene
from graphnmf.plot.network_map.style import MapStyle

PLACEHOLDER_HEIGHT = 544


def get_scene(session: SessionState) -> Scene | None:
    serialized: SerializedScene | None = submit_full_scene(session.network).result
    return serialized.scene if serialized else None


def render_graph(
    session: SessionState,
    map_style: MapStyle,
    key: str,
    animation: Animation | None = None,
    positions: np.ndarray | None = None,
) -> None:
    """Render the map, which shows and sets the session's selection and fits the window.

    With `positions`, such as those of an embedding, the map has no links and no other views.
    """
    network, groups = session.network, map_style.colouring.groups
    if positions is None:
        displayed = resolve_map(network, map_style)
    else:
        displayed = resolve_embedding_map(network, map_style, positions)
    if not isinstance(displayed, DisplayedMap):
        with st.container(height=PLACEHOLDER_HEIGHT, border=False, vertical_alignment="center"):
            subscriptions.render_status(displayed, "Laying out the network")
        return

    def handle_action(action: dict[str, Any]) -> None:
        if "selection" in action:
            apply_selection(session, displayed, Selection(**action["selection"]))
        elif groups:
            get_focus(network).handle_action(action, groups, network)

    data = build_payload(displayed.map, get_selection(session.node_state, displayed))
    data["sceneUrl"] = serve_bytes(displayed.scene_json, key)
    data["navigation"] = build_navigation(displayed, groups) if positions is None else None
    data["animation"] = animation and asdict(animation)
    mount_view("graph", key, data, handle_action)


def render_graph_downloads(
    session: SessionState, map_style: MapStyle, name: str, **export_options: Any
) -> None:
    """Render the network's downloads. `export_options` are passed to `serialize_graph`."""
    scene, displayed = get_scene(session), resolve_map(session.network, map_style)
    if scene is None or not isinstance(displayed, DisplayedMap):
        return
    title = session.spec.source.title
    serialize = partial(serialize_graph, scene.network, positions=scene.positions, **export_options)
    build_html = partial(build_standalone_html, displayed.map, displayed.scene_json, title)
    with st.container(horizontal=True):
        render_download("GEXF, for Gephi", partial(serialize, "gexf"), f"{name}.gexf")
        render_download("GraphML, for Cytoscape", partial(serialize, "graphml"), f"{name}.graphml")
        render_download("Interactive page", build_html, f"{name}.html")


def render_map_figure(
    session: SessionState, map_style: MapStyle, name: str, model: Model | None = None
) -> None:
    """Render the print figures of the map, in its current view, and of `model`."""
    if scene := get_scene(session):
        view = get_focus(session.network).get_view(map_style.colouring.groups)
        request = MapRequest(scene.network, map_style, view, scene.positions)
        render_figure_panel(name, model, request)
