"""A network map: a scene and its style, with the labels and caption derived from them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphnmf.caching import cached_property
from graphnmf.plot.network_map.colouring import Colouring
from graphnmf.plot.network_map.scene import Scene, compute_link_opacity
from graphnmf.plot.network_map.style import MapStyle, OverlayLink
from graphnmf.plot.palette import N_GROUP_COLOURS, STYLES

MAX_OVERLAY_LABELS = 24
# This many of each group's largest nodes are labelled before the remaining nodes.
LABELS_PER_GROUP = 3
# With more coloured groups than this, the smaller ones are labelled by number only.
MAX_NAMED_GROUPS = 18
# The caption explains saturation if a coloured node is below this value.
FULL_SATURATION = 0.9
# With custom sizes: the range of radii in units of the scene's median, a cap on its upper end in
# map units, and the maximum area of all nodes in units of the scene's.
MIN_RELATIVE_RADIUS, MAX_RELATIVE_RADIUS, MAX_RADIUS, MAX_RELATIVE_AREA = 0.4, 6, 32, 1.7


class GroupLabel(NamedTuple):
    """A group's label, to be placed near its member `node`.

    If `text` does not fit, `brief` is tried, and then the group's number. The field names are
    keys of the dashboard's JSON payload.
    """

    group: int
    text: str
    brief: str
    colour: str
    node: int


@dataclass(frozen=True)
class NetworkMap:
    """The input of both renderers, which only measure text, place labels and draw."""

    scene: Scene
    style: MapStyle
    note: str = ""
    is_overview: bool = False

    @property
    def colouring(self) -> Colouring:
        return self.style.colouring

    @cached_property
    def names(self) -> np.ndarray:
        groups = self.colouring.groups
        if groups and self.is_overview:
            return np.array(list(map(groups.format_title, range(len(groups.names)))), dtype=object)
        return self.scene.network.names

    @cached_property
    def radii(self) -> np.ndarray:
        """The scene's radii, or radii for the style's sizes, which may overlap."""
        sizes, visible = self.style.sizes, self.scene.visible_nodes
        if sizes is None:
            return self.scene.radii
        is_finite, default = np.isfinite(sizes), self.scene.radii[visible]
        values = np.where(is_finite, sizes - sizes[is_finite].min(initial=0), 0)
        roots = np.sqrt(values / (values.max() or 1))
        min_radius = MIN_RELATIVE_RADIUS * np.median(default)
        # By the triangle inequality, this bounds the root mean square radius, and so the area.
        max_rms = np.sqrt(MAX_RELATIVE_AREA) * _compute_rms(default)
        amplitude = (max_rms - min_radius) / (_compute_rms(roots[visible]) or 1)
        max_radius = max(default.max(), min(MAX_RELATIVE_RADIUS * np.median(default), MAX_RADIUS))
        return min_radius + roots * min(amplitude, max_radius - min_radius)

    def orient_overlay(self, links: Sequence[OverlayLink]) -> list[OverlayLink]:
        """Return `links` with their count of `arrows`, and oriented like the scene's links."""
        network, is_directed = self.scene.network, self.style.is_directed
        is_directed = network.directed if is_directed is None else is_directed
        oriented = []
        for link in links:
            pair, has_arrow = (link["from"], link["to"]), is_directed
            if link["lineStyle"] == "solid":
                arcs = network.directed_adjacency
                has_arrow = bool(arcs[pair]) != bool(arcs[pair[::-1]])
                pair = pair if arcs[pair] else pair[::-1]
            source, target = pair if has_arrow else sorted(pair)
            oriented.append(link | {"from": source, "to": target, "arrows": int(has_arrow)})
        return oriented

    @property
    def overlay_nodes(self) -> list[int]:
        """The endpoints of the overlay links, which are drawn even if outside the backbone."""
        endpoints = (link[key] for link in self.style.links for key in ("from", "to"))
        return list(dict.fromkeys(endpoints))

    @property
    def priority_nodes(self) -> list[int]:
        return self.overlay_nodes[:MAX_OVERLAY_LABELS]

    @property
    def groups(self) -> np.ndarray:
        """Each node's group, or 0 for all if the colouring has no groups."""
        groups = self.colouring.groups
        return groups.labels if groups else np.zeros(self.scene.network.n_nodes, dtype=int)

    @property
    def foreground(self) -> np.ndarray:
        """Each node's group, or −1 if it is in a grey group or outside the overlay."""
        is_background = (self.colouring.styles == 0) & (self.colouring.groups is not None)
        if self.overlay_nodes:
            is_background = ~np.isin(np.arange(len(is_background)), self.overlay_nodes)
        return np.where(is_background, -1, self.groups)

    def build_group_labels(self) -> list[GroupLabel]:
        """Return the labels of the coloured groups, heaviest first."""
        groups, visible = self.colouring.groups, self.scene.visible_nodes
        if groups is None:
            return []
        styles, ranked = self.colouring.group_styles, groups.rank_by_weight()
        labels, result = groups.labels[visible], []
        coloured = ranked[(styles[ranked] > 0) & np.isin(ranked, labels)].tolist()
        for rank, group in enumerate(coloured):
            members = visible[labels == group]
            points = self.scene.points[members]
            anchor = int(members[np.linalg.norm(points - np.median(points, 0), axis=1).argmin()])
            is_named = rank < N_GROUP_COLOURS or len(coloured) <= MAX_NAMED_GROUPS
            text = groups.format_title(group) if is_named else str(group)
            brief = re.sub(", .*", "…", text)
            result.append(GroupLabel(group, text, brief, STYLES.colour[styles[group]], anchor))
        return result

    def rank_label_candidates(self) -> np.ndarray:
        """Return nodes by label priority: overlay endpoints, each group's largest, the rest.

        With custom sizes, the largest nodes come first whatever their group.
        """
        by_id = self.scene.network.id_order
        visible = by_id[np.isin(by_id, self.scene.visible_nodes)]
        visible = visible[np.argsort(-self.radii[visible], kind="stable")]
        is_grey = self.colouring.styles[visible] == 0
        groups = self.groups[visible]
        by_group, ranks = np.argsort(groups, kind="stable"), np.empty(len(visible), dtype=int)
        ranks[by_group] = np.arange(len(visible)) - groups[by_group].searchsorted(groups[by_group])
        ranked = visible[np.lexsort((ranks.clip(max=LABELS_PER_GROUP), is_grey))]
        if self.style.sizes is not None:
            ranked = visible
        if self.is_overview:
            ranked = visible[is_grey]  # Coloured nodes already have group labels.
        return pd.unique(np.r_[self.priority_nodes, ranked].astype(int))

    @property
    def is_internal(self) -> np.ndarray:
        """A mask of the visible links that lie within a community."""
        source_groups, target_groups = self.groups[self.scene.link_endpoints.T]
        return (source_groups == target_groups) & (self.colouring.groups is not None)

    @property
    def link_styles(self) -> np.ndarray:
        """Each visible link's style: its community's, or grey between communities."""
        return np.where(self.is_internal, self.colouring.styles[self.scene.link_endpoints[:, 0]], 0)

    @property
    def link_opacities(self) -> list[float]:
        """The opacities of links between and within communities, which fall with their counts."""
        return [compute_link_opacity(count) for count in np.bincount(self.is_internal, minlength=2)]

    @property
    def encoding_note(self) -> str:
        """Sentences on node size and saturation, where the legend does not explain them."""
        sentences = [f"Node size: {self.scene.sized_by}."] if self.style.sizes is None else []
        saturation, is_coloured = self.colouring.saturation, self.colouring.styles > 0
        if saturation is not None and (saturation[is_coloured] < FULL_SATURATION).any():
            sentences.append("Paler: lower membership confidence.")
        return " ".join(sentences)

    @property
    def caption(self) -> str:
        return " ".join(filter(None, [self.note, self.scene.backbone_note, self.encoding_note]))


def _compute_rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))
