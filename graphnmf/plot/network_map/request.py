"""Validation and stepwise rendering of a request for a printed map."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from graphnmf.errors import InputError
from graphnmf.network import Network
from graphnmf.plot.network_map.model import NetworkMap
from graphnmf.plot.network_map.scene import MAX_NODES, Viewport
from graphnmf.plot.network_map.style import MapStyle
from graphnmf.plot.network_map.views import MapView, apply_view, iter_view_steps
from graphnmf.plot.options import (
    MAP_SIZE,
    MAX_LABELS,
    NODE_SIZE_RANGE,
    Size,
    check_range,
    check_size,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# More would not be legible on a page, and would make the file slow to open.
MAX_LINKS = 30_000
MAX_FULLY_LABELLED_NODES = 100
DEFAULT_LABEL_COUNT = 24


class MapRequest(NamedTuple):
    """A map to print. `positions` is the network's layout, if it has been computed already."""

    network: Network
    style: MapStyle
    view: MapView = MapView()
    positions: np.ndarray | None = None

    def iter_steps(
        self, size: Size = MAP_SIZE, labels: int | None = None, node_size: float = 1.0
    ) -> Generator[None, None, Figure]:
        """Render the map in cancellable steps. The parameters are those of `gn.plot.network`."""
        from graphnmf.plot.network_map.rendering import compute_map_area, draw_map

        size, groups = check_size(size), self.style.colouring.groups
        check_range("node_size (the node size)", node_size, *NODE_SIZE_RANGE)
        if labels is not None:
            check_range("labels (the number of labels)", labels, 0, MAX_LABELS)
        self.view.check_groups(groups)
        if self.network.n_nodes == 0:
            raise InputError("The network has no nodes, so there is nothing to draw.")
        map_style, note = apply_view(self.style, self.view)
        width, height = compute_map_area(map_style, size)
        viewport = Viewport(MAX_NODES, MAX_LINKS, width / height, node_size)
        group_labels = groups.labels if groups else np.empty(0)
        scene = yield from iter_view_steps(
            self.network, group_labels, self.view, viewport, self.positions
        )
        network_map = NetworkMap(scene, map_style, note, self.view.overview)
        n_labels = _choose_label_count(network_map, self.view) if labels is None else int(labels)
        return (yield from draw_map(network_map, size, n_labels))


def _choose_label_count(network_map: NetworkMap, view: MapView) -> int:
    """Label every node of a small network; in a large one, omit names that are only numbers.

    Custom sizes ask which nodes are largest, so those are labelled even by number.
    """
    names = network_map.scene.network.names[network_map.scene.visible_nodes]
    if view.overview:
        return 0
    if len(names) <= MAX_FULLY_LABELLED_NODES:
        return len(names)
    is_numbered = network_map.style.sizes is None and all(name.isdecimal() for name in names)
    return (
        len(network_map.priority_nodes)
        if is_numbered
        else max(DEFAULT_LABEL_COUNT, len(network_map.priority_nodes))
    )
