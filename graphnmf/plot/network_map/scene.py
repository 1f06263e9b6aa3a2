"""The geometry of a map: node positions and radii, and the visible nodes and links."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from graphnmf.caching import cached_property
from graphnmf.layout.backbone import iter_backbone_steps
from graphnmf.layout.network import iter_layout_steps
from graphnmf.layout.packing import DEFAULT_ASPECT, compute_component_scales
from graphnmf.layout.spacing import remove_overlaps
from graphnmf.network import Network
from graphnmf.preprocessing.normalization import is_normalized

# Above this, a map shows a backbone of the network.
MAX_NODES = 25_000
WIDTH = 1000
MAX_STRETCH = 1.35
# The fractions of the map's area that nodes cover, and that they reserve including padding.
NODE_COVERAGE, PADDED_COVERAGE = 0.1, 0.24
MAX_RMS_RADIUS = 17
MIN_RELATIVE_RADIUS, MAX_RELATIVE_RADIUS = 0.4, 4.0
# The work budget of overlap removal.
MAX_NODE_UPDATES, MAX_ITERATIONS = 2_000_000, 400


class Viewport(NamedTuple):
    """The capacity and shape of a map. `aspect` is width divided by height."""

    max_nodes: int
    max_links: int
    aspect: float = DEFAULT_ASPECT
    node_size: float = 1.0


@dataclass(frozen=True, eq=False)
class Scene:
    """Non-overlapping nodes in a rectangle of size `extent`, with y increasing downwards.

    `points` and `radii` cover all nodes. `visible_nodes` and `visible_links` are the indices of
    those to draw, the links in descending priority. `positions` is the layout from which the scene
    was built.
    """

    network: Network
    positions: np.ndarray
    points: np.ndarray
    radii: np.ndarray
    visible_nodes: np.ndarray
    visible_links: np.ndarray
    extent: tuple[float, float]
    sized_by: str

    @property
    def is_complete(self) -> bool:
        return (len(self.visible_nodes), len(self.visible_links)) == (
            self.network.n_nodes,
            self.network.n_edges,
        )

    @property
    def backbone_note(self) -> str:
        if self.is_complete:
            return ""
        n_nodes, n_visible = self.network.n_nodes, len(self.visible_nodes)
        links = f"{len(self.visible_links):,} of the {self.network.n_edges:,} links"
        if self.network.n_edges == 0:
            return f"{n_visible:,} of the {n_nodes:,} nodes."
        if n_visible == n_nodes:
            return f"All nodes, and a backbone of {links}."
        return f"A backbone of {n_visible:,} of the {n_nodes:,} nodes and {links}."

    @cached_property
    def link_endpoints(self) -> np.ndarray:
        """The two nodes of each visible link. A one-way link runs from the first to the second."""
        rows = self.visible_links
        endpoints = np.column_stack([self.network.source[rows], self.network.target[rows]])
        is_reversed = self._has_arc[:, 1:] > self._has_arc[:, :1]
        return np.where(is_reversed, endpoints[:, ::-1], endpoints)

    @property
    def arrow_counts(self) -> np.ndarray:
        """Each visible link's arrowheads: 0 if it is undirected, 1 if one-way and 2 if mutual."""
        return self._has_arc.sum(axis=1)

    @property
    def _has_arc(self) -> np.ndarray:
        if self.network.arc_weight is None:
            return np.zeros((len(self.visible_links), 2), dtype=bool)
        return self.network.arc_weight[self.visible_links] > 0

    @property
    def link_widths(self) -> np.ndarray:
        """Line widths from 1 to 3, by weight rank so that outliers do not dominate."""
        ranks = pd.Series(self.network.weight[self.visible_links]).rank(method="min", pct=True) ** 4
        return 1 + (4 * ranks.to_numpy() * self.network.is_weighted).round() / 2


def compute_link_opacity(n_links: int) -> float:
    """Return an opacity that decreases as `n_links` grows."""
    return float(np.clip(0.55 * (300 / (n_links + 1)) ** 0.28, 0.1, 0.6))


def compute_node_weights(network: Network) -> tuple[np.ndarray, str]:
    """Return what sizes each node and ranks its group, in arbitrary units, and the measure's name.

    That is node strength, except under association strength, which is highest for rare nodes.
    """
    if is_normalized(network) and "papers" in network.nodes:
        return network.nodes["papers"].to_numpy(float, na_value=0), "number of papers"
    if is_normalized(network) or not network.is_weighted:
        return network.degrees.astype(float), "degree"
    # Dividing by the maximum weight avoids overflow.
    unit = np.full(network.n_nodes, 1 / network.weight.max(initial=1e-300))
    return network.adjacency @ unit, "weighted degree"


def iter_scene_steps(
    network: Network,
    viewport: Viewport,
    positions: np.ndarray | None = None,
    member_counts: np.ndarray | None = None,
) -> Generator[None, None, Scene]:
    """Build a scene in steps. Node areas follow `member_counts` if passed, else node weight."""
    if positions is None:
        positions = yield from iter_layout_steps(network)
    visible, rows = yield from iter_backbone_steps(network, viewport.max_nodes, viewport.max_links)
    if member_counts is None:
        weights, sized_by = compute_node_weights(network)
        sizes = _compute_relative_radii(network, weights)
    else:
        sizes, sized_by = np.sqrt(member_counts), "number of members"
    yield
    extent = np.array([WIDTH, WIDTH / viewport.aspect])
    unit = np.sqrt(extent.prod() / (np.pi * (sizes[visible] ** 2).sum()))
    rms_size = np.sqrt(np.mean(sizes[visible] ** 2))
    radii = sizes * min(unit * np.sqrt(NODE_COVERAGE), MAX_RMS_RADIUS / rms_size)
    radii *= viewport.node_size
    rms_radius = np.sqrt(np.mean(radii[visible] ** 2))
    padding = max(unit * np.sqrt(PADDED_COVERAGE) * rms_size - rms_radius, 0)
    padded_radii = 1.08 * radii + padding * np.sqrt(sizes / rms_size).clip(max=1)
    points = _stretch_positions(positions, visible, extent)
    # Process nodes by id, so that the map does not depend on the order of the input rows.
    by_id = network.id_order[np.isin(network.id_order, visible)]
    max_iter = min(MAX_NODE_UPDATES // len(visible), MAX_ITERATIONS)
    points[by_id] = yield from remove_overlaps(points[by_id], padded_radii[by_id], max_iter)
    radii[visible] = _shrink_overlapping(points[visible], radii[visible])
    margin = radii[visible, None]
    low, high = (points[visible] - margin).min(axis=0), (points[visible] + margin).max(axis=0)
    scale = min((extent / (high - low)).min(), 1)
    points = ((points - (low + high) / 2) * scale + extent / 2).clip(0, extent)
    size = tuple(extent.tolist())
    return Scene(network, positions, points, radii * scale, visible, rows, size, sized_by)


def _compute_relative_radii(network: Network, weights: np.ndarray) -> np.ndarray:
    """Return radii that grow with the nodes' `weights`, bounded so that each stays visible."""
    radii = MIN_RELATIVE_RADIUS + 0.6 * np.sqrt(weights / (weights.mean() or 1))
    scales = compute_component_scales(np.bincount(network.components))
    return (radii * scales[network.components]).clip(MIN_RELATIVE_RADIUS, MAX_RELATIVE_RADIUS)


def _stretch_positions(
    positions: np.ndarray, visible: np.ndarray, extent: np.ndarray
) -> np.ndarray:
    """Scale `positions` to `extent`, limiting the distortion so that a chain still looks long."""
    if extent[1] > extent[0]:
        positions = positions[:, ::-1]
    scales = extent / np.ptp(positions[visible], axis=0).clip(min=1e-9)
    return (positions - positions.mean(axis=0)) * scales.clip(max=MAX_STRETCH * scales.min())


def _shrink_overlapping(points: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Return `radii`, reduced wherever two discs still overlap."""
    neighbours = KDTree(points).query_ball_point(points, 2 * radii)
    first = np.repeat(np.arange(len(neighbours)), list(map(len, neighbours)))
    second = np.concatenate(neighbours)
    ratios = np.linalg.norm(points[first] - points[second], axis=1) / (radii[first] + radii[second])
    scales = np.ones(len(radii))
    for nodes in (first, second):
        np.minimum.at(scales, nodes, np.where(first == second, 1, ratios))
    return radii * scales
