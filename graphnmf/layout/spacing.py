"""Removal of node overlaps, and normalization of a layout to the unit square."""

from collections.abc import Generator

import numpy as np

from graphnmf.fitting.parallel import inner_kernel, kernel
from graphnmf.layout.packing import compute_component_scales, pack_components

# Overlap removal matters only where single nodes are visible, so its total work is capped.
MAX_NODE_UPDATES, MAX_ITERATIONS = 200_000, 40
# Capping the comparisons per grid cell keeps the time linear when many nodes coincide.
MAX_CELL_COMPARISONS = 24
OVER_RELAXATION = 1.5
INITIAL_SCALE = 0.2
TOLERANCE = 0.02


def finalize_layout(points: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Pack the components delimited by `bounds`, reduce overlaps and centre them in [0, 1]²."""
    points, sizes = pack_components(points, bounds), np.diff(bounds)
    radii = np.repeat(compute_component_scales(sizes), sizes) / 2
    for _ in range(min(MAX_ITERATIONS, MAX_NODE_UPDATES // len(points))):
        _reduce_overlaps(points, radii)
    low, high = points.min(axis=0), points.max(axis=0)
    return np.clip(0.5 + (points - (low + high) / 2) / ((high - low).max() or 1), 0, 1)


def remove_overlaps(
    points: np.ndarray, radii: np.ndarray, max_iter: int
) -> Generator[None, None, np.ndarray]:
    """Return `points`, moved until discs of `radii` overlap by less than `TOLERANCE`.

    The discs grow gradually over `max_iter` iterations, so that a dense cluster expands without
    reordering its nodes.
    """
    points = np.array(points, dtype=float, order="C")
    for scale in np.geomspace(INITIAL_SCALE, 1 / INITIAL_SCALE**0.5, max_iter).clip(max=1):
        if _reduce_overlaps(points, scale * radii) < TOLERANCE and scale == 1:
            break
        yield
    return points


def _reduce_overlaps(points: np.ndarray, radii: np.ndarray) -> float:
    """Run one pass over a spatial hash grid, and return the maximum relative overlap.

    Nodes are inserted by ascending radius, so each needs to search only within its diameter.
    """
    side = int(2 * np.sqrt(len(points))) + 3
    grid = np.full((side, side), -1, dtype=np.int32), np.empty(len(points), dtype=np.int32)
    order = np.argsort(radii, kind="stable")
    return _insert_discs(points, radii, order, 2 * np.median(radii), *grid)


@kernel
def _insert_discs(
    points: np.ndarray,
    radii: np.ndarray,
    order: np.ndarray,
    cell_size: float,
    cell_heads: np.ndarray,
    next_in_cell: np.ndarray,
) -> float:
    side, max_overlap = len(cell_heads), 0.0
    for node in order:
        x, y = points[node, 0] / cell_size, points[node, 1] / cell_size
        window = 2 * radii[node] / cell_size
        for column in range(int(np.floor(x - window)), int(np.floor(x + window)) + 1):
            for row in range(int(np.floor(y - window)), int(np.floor(y + window)) + 1):
                other = cell_heads[column % side, row % side]
                for _ in range(MAX_CELL_COMPARISONS):
                    if other < 0:
                        break
                    max_overlap = max(max_overlap, _separate_pair(points, radii, node, other))
                    other = next_in_cell[other]
        column = int(np.floor(points[node, 0] / cell_size))
        row = int(np.floor(points[node, 1] / cell_size))
        next_in_cell[node] = cell_heads[column % side, row % side]
        cell_heads[column % side, row % side] = node
    return max_overlap


@inner_kernel
def _separate_pair(points: np.ndarray, radii: np.ndarray, node: int, other: int) -> float:
    """Separate two overlapping discs, moving the smaller further; return their relative overlap."""
    dx, dy = points[node, 0] - points[other, 0], points[node, 1] - points[other, 1]
    min_distance = radii[node] + radii[other]
    if dx * dx + dy * dy >= min_distance * min_distance:
        return 0.0
    if dx == dy == 0:
        dx, dy = 0.01 * min_distance * np.cos(node), 0.01 * min_distance * np.sin(node)
    distance = np.sqrt(dx * dx + dy * dy)
    push, fraction = OVER_RELAXATION * (min_distance / distance - 1), radii[other] / min_distance
    points[node, 0] += push * fraction * dx
    points[node, 1] += push * fraction * dy
    points[other, 0] -= push * (1 - fraction) * dx
    points[other, 1] -= push * (1 - fraction) * dy
    return 1 - distance / min_distance
