"""Links as quadratic Bézier curves with arrowheads, as `static/map/curves.js` draws them."""

from typing import NamedTuple

import numpy as np
from matplotlib.path import Path

# Half the width of an arrowhead, as a fraction of its length.
ARROW_HALF_WIDTH = 0.42


class LinkPaths(NamedTuple):
    """The `lines` to stroke and the `arrowheads` to fill."""

    lines: Path
    arrowheads: Path


def build_link_paths(
    points: np.ndarray,
    radii: np.ndarray,
    arrow_counts: np.ndarray,
    arrow_length: float,
    curvature: float,
    min_offset: float = 0.0,
) -> LinkPaths:
    """Return the paths of links, between the borders of their nodes.

    `points` and `radii` have a pair of endpoints per link. A link's first arrowhead is at its
    end, and its second at its start. The control point's offset is `curvature` times the length,
    and up to `min_offset` for a short link.
    """
    deltas = points[:, 1] - points[:, 0]
    lengths = np.linalg.norm(deltas, axis=1).clip(min=1e-9)
    bends = np.sign(curvature) * np.maximum(abs(curvature), min_offset / lengths - 0.5)
    controls = points.mean(axis=1) + bends[:, None] * _rotate_vectors(deltas)

    def evaluate_blossom(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Return the point at `a` if `a == b`, else the control point of that section."""
        first, last = ((1 - a) * (1 - b))[:, None], (a * b)[:, None]
        return first * points[:, 0] + (1 - first - last) * controls + last * points[:, 1]

    speeds = lengths * np.sqrt(1 + 4 * bends**2)
    start = (radii[:, 0] / speeds).clip(max=1)
    end = (1 - radii[:, 1] / speeds).clip(min=start)
    step = np.minimum(arrow_length / speeds, (end - start) / (arrow_counts + 0.5))
    a, b = start + step * (arrow_counts > 1), end - step * (arrow_counts > 0)
    first, last = evaluate_blossom(a, a), evaluate_blossom(b, b)
    lines = np.stack([first, evaluate_blossom(a, b), last], axis=1)
    has_arrow = np.r_[arrow_counts > 0, arrow_counts > 1]
    bases = np.vstack([last, first])[has_arrow]
    tips = np.vstack([evaluate_blossom(end, end), evaluate_blossom(start, start)])[has_arrow]
    wings = ARROW_HALF_WIDTH * _rotate_vectors(tips - bases)
    triangles = np.stack([tips, bases + wings, bases - wings, tips], axis=1)
    return LinkPaths(
        _build_path(lines.round(1), [Path.MOVETO, Path.CURVE3, Path.CURVE3]),
        _build_path(triangles.round(2), [Path.MOVETO, Path.LINETO, Path.LINETO, Path.CLOSEPOLY]),
    )


def _rotate_vectors(vectors: np.ndarray) -> np.ndarray:
    return vectors[:, ::-1] * (1, -1)


def _build_path(shapes: np.ndarray, codes: list[np.uint8]) -> Path:
    return Path(shapes.reshape(-1, 2), np.tile(codes, len(shapes)))
