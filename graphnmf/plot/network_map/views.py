"""The three views of a partitioned network: in full, one community, or one node per community."""

from collections.abc import Generator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.errors import InputError
from graphnmf.formatting import format_count
from graphnmf.layout.network import iter_layout_steps
from graphnmf.network import Network
from graphnmf.network.enrichment import build_indicator_matrix
from graphnmf.plot.network_map.colouring import Colouring, Groups
from graphnmf.plot.network_map.model import NetworkMap
from graphnmf.plot.network_map.scene import Scene, Viewport, iter_scene_steps
from graphnmf.plot.network_map.style import MapStyle
from graphnmf.plot.palette import N_GROUP_COLOURS

# The maximum ratio between node areas in the overview.
MAX_AREA_RATIO = 400


class MapView(NamedTuple):
    """A view. It colours the `highlighted`, the `max_coloured` heaviest and a lone community."""

    community: int | None = None
    overview: bool = False
    max_coloured: int = N_GROUP_COLOURS
    highlighted: tuple[int, ...] = ()

    @property
    def is_full_network(self) -> bool:
        return self.community is None and not self.overview

    def check_groups(self, groups: Groups | None) -> None:
        """Raise InputError if this view cannot be drawn with `groups`."""
        if groups is None and self != MapView():
            raise InputError("community, overview and groups need a fitted MNMF and no colour_by.")
        if self.overview and self.community is not None:
            raise InputError("Pass either community or overview=True, not both.")
        n_groups = len(groups.names) if groups else 0
        for group in (*self.highlighted, self.community):
            if group is not None and group not in range(n_groups):
                raise InputError(
                    f"There is no community {group!r}: the numbers range from 0 to {n_groups - 1}."
                )


def iter_view_steps(
    network: Network,
    labels: np.ndarray,
    view: MapView,
    viewport: Viewport,
    positions: np.ndarray | None = None,
) -> Generator[None, None, Scene]:
    """Build the scene of `view` in steps, reusing the full layout `positions` if passed."""
    if view.community is not None:
        return (
            yield from iter_scene_steps(network.select_nodes(labels == view.community), viewport)
        )
    if positions is None:
        positions = yield from iter_layout_steps(network)
    if not view.overview:
        return (yield from iter_scene_steps(network, viewport, positions))
    membership = build_indicator_matrix(labels, int(labels.max()) + 1)
    links = sparse.triu(membership @ network.adjacency @ membership.T, k=1, format="csr")
    links, sizes = links.sorted_indices().tocoo(), membership.sum(axis=1)
    yield
    nodes = pd.DataFrame(index=pd.RangeIndex(len(sizes), name="id"))
    centres = pd.DataFrame(positions).groupby(labels).median().reindex(nodes.index).fillna(0.5)
    quotient = Network(nodes, links.row, links.col, links.data)
    areas = (sizes / sizes.max()).clip(1 / MAX_AREA_RATIO)
    return (yield from iter_scene_steps(quotient, viewport, centres.to_numpy(), areas))


def iter_embedding_steps(
    network: Network, positions: np.ndarray, viewport: Viewport
) -> Generator[None, None, Scene]:
    """Build a scene without links, with the nodes at `positions` instead of their layout."""
    scene = yield from iter_scene_steps(network, viewport._replace(max_links=0), positions)
    return replace(scene, network=network.select_edges(scene.visible_links))


def apply_view(map_style: MapStyle, view: MapView) -> tuple[MapStyle, str]:
    """Return `map_style` restricted to the nodes of `view`, and a description of the view."""
    colouring, groups = map_style.colouring, map_style.colouring.groups
    if groups is None:
        return map_style, ""
    if view != MapView():
        isolated = () if view.community is None else (view.community,)
        colouring = colouring.highlight_groups(view.max_coloured, isolated + view.highlighted)
    if view.community is not None:
        colouring = _restrict_colouring(colouring, groups, view.community)
        is_member = groups.labels == view.community
        sizes, stability = (
            None if values is None else values[is_member]
            for values in (map_style.sizes, map_style.stability)
        )
        restricted = MapStyle(
            colouring, sizes=sizes, size_label=map_style.size_label, stability=stability
        )
        return restricted, "One community alone."
    if view.overview:
        singletons = Groups(np.arange(len(groups.names)), groups.names)
        note = "A node for each community; a link adds up those between the members of two."
        styles = colouring.group_styles[:-1]
        colouring = replace(
            colouring, styles=styles, saturation=None, groups=singletons, rings=None
        )
        return MapStyle(colouring), note
    return replace(map_style, colouring=colouring), ""


def build_map(scene: Scene, map_style: MapStyle, view: MapView) -> NetworkMap:
    return NetworkMap(scene, *apply_view(map_style, view), view.overview)


def _restrict_colouring(colouring: Colouring, groups: Groups, community: int) -> Colouring:
    """Return the colouring of `community`. Its legend includes the members' secondary groups."""
    is_member = groups.labels == community
    styles, rings = colouring.styles[is_member], colouring.ring_styles[is_member]
    legend = {
        int(styles[0]): f"{groups.format_title(community)} ({format_count(len(styles), 'node')})"
    }
    legend |= {style: text for style, text in colouring.legend.items() if style and style in rings}
    if 0 in rings:
        legend[0] = "another community"
    saturation = None if colouring.saturation is None else colouring.saturation[is_member]
    return Colouring(styles, legend, saturation, rings=rings, caveat=colouring.caveat)
