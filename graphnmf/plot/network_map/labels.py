"""Greedy label placement for printed maps; `static/map/label_placer.js` does it on screen.

Labels never overlap each other, and cover nodes only where a map is too dense to avoid it.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree


class PlacementSettings(NamedTuple):
    """The constants of label placement. `_asdict()` is JSON-serializable.

    Distances and radii are fractions of the map's longer side, and costs are in the same unit.
    Text lengths are in characters.
    """

    # Candidate positions of a group label lie on a polar grid around the group's central node.
    n_rings: int = 20
    n_spokes: int = 24
    max_distance: float = 0.36
    # Occlusion is the fraction of its group that a label covers, where a node of another coloured
    # group counts `outsider_weight` times, plus `background_weight` times the fraction of all nodes
    # that are grey and covered.
    max_occlusion: float = 0.2
    occlusion_cost: float = 1.5
    outsider_weight: int = 6
    background_weight: int = 3
    # A group label covers no larger coloured node, since those are read individually.
    max_covered_radius: float = 0.003
    # With up to this many nodes in view, a node label covers none. With more, it may cover grey
    # ones, and the first labels may cover nodes below a fraction of their own node's radius.
    max_sparse_nodes: int = 150
    max_covering_labels: int = 20
    max_covered_ratio: float = 0.7
    max_node_label_length: int = 28
    max_group_label_length: int = 90
    # The line widths at which a group label may wrap, and the cost of each step down the list.
    wrap_widths: tuple[int, ...] = (28, 21, 16)
    wrap_cost: float = 0.025


PLACEMENT = PlacementSettings()

# A label needs no leader line within this many points of its group, or if its nearest nodes are
# members.
_ADJACENT_DISTANCE = 8
_N_NEAREST = 3
# A leader line reserves its space as a row of small boxes.
_N_LEADER_BOXES = 24
_LEADER_HALF_SIZE = np.array([0.5, 0.5])
# The positions of a node label in order of preference. The last is on the node.
_SIDES = np.array([[0, 1], [0, -1], [1, 0], [-1, 0], [1, 1], [-1, 1], [1, -1], [-1, -1], [0, 0]])


class LabelPosition(NamedTuple):
    """The centre of a label, and the `target` of its leader line if it needs one."""

    x: float
    y: float
    target: np.ndarray | None = None


class LabelPlacer:
    """Place label boxes one at a time among node discs, in the rectangle from 0 to `size`.

    Nodes of group −1 are the background, which labels may cover on a dense map.
    """

    def __init__(
        self, points: np.ndarray, radii: np.ndarray, groups: np.ndarray, size: tuple[float, float]
    ) -> None:
        self.points, self.radii, self.groups, self.size = points, radii, groups, np.array(size)
        self.is_sparse = len(points) <= PLACEMENT.max_sparse_nodes
        self.is_background = (groups < 0) & (not self.is_sparse)
        self.centres, self.half_sizes = np.empty((0, 2)), np.empty((0, 2))

    def place_group_label(
        self, node: int, sizes: list[tuple[float, float]]
    ) -> tuple[int, LabelPosition] | None:
        """Place a label on the group of `node` if it covers little, else in nearby free space.

        Return the index of the best of `sizes` and its position, or None if none fits.
        """
        is_member, span = self.groups == self.groups[node], self.size.max()
        is_large = (self.radii > PLACEMENT.max_covered_radius * span) & ~self.is_background
        weights = np.where(is_member, 1, PLACEMENT.outsider_weight) / is_member.sum()
        weights[self.is_background] = PLACEMENT.background_weight / len(weights)
        weights[is_large] = 1
        rings = PLACEMENT.max_distance * span * np.linspace(0, 1, PLACEMENT.n_rings) ** 1.5
        radius = np.repeat(rings, PLACEMENT.n_spokes)
        angle = 2 * np.pi * np.arange(len(radius)) / PLACEMENT.n_spokes
        grid = self.points[node] + radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
        candidates = []
        for index, half_size in enumerate(np.array(sizes) / 2):
            centres = grid.clip(half_size, self.size - half_size)
            centres = centres[self._is_free(centres, half_size)]
            occlusion = self._sum_covered(centres, half_size, weights)
            gaps = (np.abs(centres - self.points[node]) - half_size / 2).clip(min=0)
            cost = np.linalg.norm(gaps, axis=1) / span + PLACEMENT.occlusion_cost * occlusion
            cost += PLACEMENT.wrap_cost * index
            is_valid = occlusion <= PLACEMENT.max_occlusion
            candidates += [(cost[i], index, centres[i], half_size) for i in is_valid.nonzero()[0]]
        for _, index, centre, half_size in sorted(candidates, key=lambda candidate: candidate[0]):
            target = self._find_leader_target(centre, half_size, is_member)
            line = np.empty((0, 2))
            if target is not None:
                line = np.linspace(centre, target, _N_LEADER_BOXES)
            if self._is_free(line, _LEADER_HALF_SIZE).all():
                self.reserve_boxes(line, _LEADER_HALF_SIZE)
                self.reserve_boxes(centre, half_size)
                return index, LabelPosition(centre[0], centre[1], target)
        return None

    def place_node_label(
        self, node: int, size: tuple[float, float], max_covered_ratio: float = 0
    ) -> LabelPosition | None:
        """Place a label beside or on `node`, where it covers least.

        On a dense map it may cover nodes of less than `max_covered_ratio` times its radius.
        """
        half_size, radius = np.array(size) / 2, self.radii[node]
        directions = _SIDES / np.linalg.norm(_SIDES, axis=1, keepdims=True).clip(min=1)
        centres = self.points[node] + _SIDES * half_size + directions * radius
        can_cover = self.is_background | (self.radii < max_covered_ratio * radius)
        weights = np.where(can_cover & (not self.is_sparse), self.radii, np.inf)
        weights[node] = 0
        cost = self._sum_covered(centres, half_size, weights) + np.arange(len(centres)) / 100
        # A node that is taller than its label can carry it, and does so at once if it is as wide.
        cost[-1] += -1 if radius > half_size[0] else 1 if radius > 1.2 * half_size[1] else np.inf
        cost[~self._is_free(centres, half_size)] = np.inf
        if np.isinf(cost.min()):
            return None
        self.reserve_boxes(centres[cost.argmin()], half_size)
        return LabelPosition(*centres[cost.argmin()])

    def _find_leader_target(
        self, centre: np.ndarray, half_size: np.ndarray, is_member: np.ndarray
    ) -> np.ndarray | None:
        """Return a member's position, or None if the box is unambiguously at its group."""
        offsets = (np.abs(self.points - centre) - half_size).clip(min=0)
        gaps = np.linalg.norm(offsets, axis=1) - self.radii
        # Use the first octile of the distances, because the nearest member may be an outlier.
        members = np.flatnonzero(is_member)
        anchor = members[np.argsort(gaps[members], kind="stable")[len(members) // 8]]
        max_gap = max(_ADJACENT_DISTANCE, 5 * np.median(self.radii[members]))
        is_within = is_member[np.argsort(gaps)[:_N_NEAREST]].all() and gaps[anchor] < max_gap
        outsider_gap = gaps[~is_member].min(initial=np.inf).clip(min=0)
        is_adjacent = gaps[anchor] < min(_ADJACENT_DISTANCE, outsider_gap)
        return None if is_within or is_adjacent else self.points[anchor]

    def _sum_covered(
        self, centres: np.ndarray, half_size: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """Return the total of `weights` over the nodes that each box covers."""
        reach = half_size + self.radii.max()
        scaled = KDTree(centres / reach).sparse_distance_matrix(
            KDTree(self.points / reach), 1, p=np.inf, output_type="ndarray"
        )
        boxes, nodes = scaled["i"], scaled["j"]
        offsets = (np.abs(self.points[nodes] - centres[boxes]) - half_size).clip(min=0)
        is_covered = np.linalg.norm(offsets, axis=1) < self.radii[nodes]
        return np.bincount(boxes[is_covered], weights[nodes[is_covered]], len(centres)).astype(
            float
        )

    def _is_free(self, centres: np.ndarray, half_size: np.ndarray) -> np.ndarray:
        is_inside = ((centres >= half_size) & (centres <= self.size - half_size)).all(axis=1)
        overlaps = np.abs(centres[:, None] - self.centres) < half_size + self.half_sizes
        return is_inside & ~overlaps.all(axis=2).any(axis=1)

    def reserve_boxes(self, centres: np.ndarray, half_size: np.ndarray) -> None:
        """Keep later labels off the boxes of `half_size` at `centres`."""
        self.centres = np.vstack([self.centres, centres])
        self.half_sizes = np.vstack([self.half_sizes, np.broadcast_to(half_size, centres.shape)])
