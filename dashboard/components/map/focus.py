"""The map's navigation state: the whole network, one community, or the overview."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from dashboard.components.map.payload import SerializedScene, serialize_scene
from dashboard.jobs.scheduler import Job
from dashboard.session import subscriptions
from graphnmf import Network
from graphnmf.plot.network_map.colouring import Groups
from graphnmf.plot.network_map.model import NetworkMap
from graphnmf.plot.network_map.scene import MAX_NODES, Scene, Viewport, iter_scene_steps
from graphnmf.plot.network_map.style import MapStyle
from graphnmf.plot.network_map.views import (
    MapView,
    build_map,
    iter_embedding_steps,
    iter_view_steps,
)
from graphnmf.plot.palette import N_GROUP_COLOURS, N_GROUP_STYLES

# The view thins the links further, by zoom. The aspect is that of the map's column.
VIEWPORT = Viewport(MAX_NODES, max_links=300_000, aspect=1.45)
MAX_CHOICES = 500


@dataclass
class Focus:
    """The navigation state. Communities are identified by a member, as refits renumber them."""

    fingerprint: str
    open_community_node: int | None = None
    is_overview: bool = False
    colours_all: bool = False
    highlighted_nodes: list[int] = field(default_factory=list)

    def get_view(self, groups: Groups | None) -> MapView:
        if groups is None:
            return MapView()
        node = self.open_community_node
        community = None if node is None or groups.labels[node] < 0 else int(groups.labels[node])
        labels = groups.labels[self.highlighted_nodes]
        max_coloured = N_GROUP_STYLES if self.colours_all else N_GROUP_COLOURS
        return MapView(
            community, self.is_overview, max_coloured, tuple(labels[labels >= 0].tolist())
        )

    def handle_action(self, action: dict[str, Any], groups: Groups, network: Network) -> None:
        """Apply an `action` that the graph view's toolbar, legend or labels emitted."""
        if "colourAll" in action:
            self.colours_all, self.highlighted_nodes = bool(action["colourAll"]), []
            return
        self.open_community_node, self.is_overview = None, action.get("view") == "overview"
        members = np.flatnonzero(groups.labels == action.get("open", -2))
        if len(members):
            hub = self.open_community_node = int(members[network.degrees[members].argmax()])
            self.highlighted_nodes = [hub, *self.highlighted_nodes][:N_GROUP_COLOURS]


class DisplayedMap(NamedTuple):
    """A displayed map. `node_indices` maps its nodes to the network's; an overview has None."""

    map: NetworkMap
    scene_json: bytes
    view: MapView
    node_indices: np.ndarray | None


@dataclass(frozen=True)
class _SubsceneKey:
    """The hashable job key of a community's or an overview's scene."""

    view: MapView
    labels: bytes
    full_scene: Scene = field(compare=False)


def get_focus(network: Network) -> Focus:
    focus: Focus | None = st.session_state.get("focus")
    if focus is None or focus.fingerprint != network.fingerprint:
        focus = st.session_state["focus"] = Focus(network.fingerprint)
    return focus


def submit_full_scene(network: Network) -> Job:
    return subscriptions.submit_job(_build_full_scene, network)


def resolve_map(network: Network, map_style: MapStyle) -> DisplayedMap | Job:
    """Return the map for the current focus, or the job that is still computing its scene."""
    groups, job = map_style.colouring.groups, submit_full_scene(network)
    view = get_focus(network).get_view(groups)
    nodes: np.ndarray | None = np.arange(network.n_nodes)
    if groups and job.result and not view.is_full_network:
        nodes = None if view.overview else np.flatnonzero(groups.labels == view.community)
        labels = groups.labels.astype(np.int32).tobytes()
        key = _SubsceneKey(MapView(view.community, view.overview), labels, job.result.scene)
        job = subscriptions.submit_job(_build_subscene, network, key)
    if job.result is None:
        return job
    scene, scene_json = job.result
    return DisplayedMap(build_map(scene, map_style, view), scene_json, view, nodes)


def resolve_embedding_map(
    network: Network, map_style: MapStyle, positions: np.ndarray
) -> DisplayedMap | Job:
    """Return the map of the nodes at `positions`, or the job that is still computing its scene."""
    job = subscriptions.submit_job(
        _build_embedding_scene, network, positions.astype(float).tobytes()
    )
    if job.result is None:
        return job
    network_map = NetworkMap(job.result.scene, map_style)
    return DisplayedMap(network_map, job.result.scene_json, MapView(), np.arange(network.n_nodes))


def build_navigation(displayed: DisplayedMap, groups: Groups | None) -> dict[str, Any] | None:
    """Return the toolbar's payload, or None if there are fewer than two communities."""
    if groups is None or np.count_nonzero(sizes := groups.sizes) < 2:
        return None
    view, heaviest = displayed.view, groups.rank_by_weight()[:MAX_CHOICES]
    name = "network" if view.is_full_network else "community"
    choices = [[g, f"{groups.format_title(g)} ({sizes[g]:,})"] for g in heaviest.tolist()]
    return {
        "view": "overview" if view.overview else name,
        "colourAll": view.max_coloured > N_GROUP_COLOURS if len(sizes) > N_GROUP_COLOURS else None,
        "choices": choices,
    }


def _build_full_scene(network: Network) -> Generator[None, None, SerializedScene]:
    return serialize_scene(iter_scene_steps(network, VIEWPORT))


def _build_embedding_scene(
    network: Network, positions: bytes
) -> Generator[None, None, SerializedScene]:
    points = np.frombuffer(positions).reshape(-1, 2)
    return serialize_scene(iter_embedding_steps(network, points, VIEWPORT))


def _build_subscene(network: Network, key: _SubsceneKey) -> Generator[None, None, SerializedScene]:
    labels = np.frombuffer(key.labels, np.int32)
    steps = iter_view_steps(network, labels, key.view, VIEWPORT, key.full_scene.positions)
    return serialize_scene(steps)
