"""Rendering of a network map with matplotlib. Lengths are in points, and y increases downwards."""

import textwrap
from collections.abc import Generator, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from graphnmf.errors import InputError
from graphnmf.plot.canvas import (
    POINTS_PER_MM,
    TEXT_COLOUR,
    PrintFigure,
    apply_fonts,
    create_figure,
    measure_text_width,
)
from graphnmf.plot.network_map.curves import build_link_paths
from graphnmf.plot.network_map.labels import PLACEMENT, LabelPlacer, LabelPosition
from graphnmf.plot.network_map.legend import DASHES, Footer
from graphnmf.plot.network_map.model import NetworkMap
from graphnmf.plot.network_map.style import (
    LINK_CURVATURE,
    MAX_ARROW_LINKS,
    OVERLAY_CURVATURE,
    MapStyle,
)
from graphnmf.plot.options import Size, sanitize_text
from graphnmf.plot.palette import GREY, PALE, STYLES

MARGIN = 5
MIN_HEIGHT = 60
FONT_SIZE = 6.5
# The larger font is used above this area per node.
SPARSE_FONT_SIZE, SPARSE_AREA = 7.5, 3500
GROUP_LABEL_PADDING = 5.5
LINE_SPACING = 1.1
# Thousands of paths are slow to write and to open, but links merged into one path do not darken
# where they cross.
MAX_PATHS = 600
SATURATION_LEVELS = 24
OUTLINE_WIDTH_RATIO = 1.25
ARROW_LENGTH, OVERLAY_ARROW_LENGTH = 3.5, 6
MIN_OVERLAY_OFFSET, MIN_OVERLAY_RADIUS = 20, 2
# The opacity of what an overlay does not touch.
DIMMED_OPACITY = 0.35
# The radius of the hole in a node of zero stability, as a fraction of the node's radius.
MAX_HOLE_RADIUS = 0.8
# Some labels do not fit, so more nodes are tried than labels were requested.
CANDIDATES_PER_LABEL = 4
_LABEL_STYLE: dict[str, Any] = {"color": TEXT_COLOUR, "ha": "center", "va": "center"}
_COLOURS = to_rgba_array(STYLES.colour.tolist())


def compute_map_area(
    map_style: MapStyle, size: Size, caption: str = "One line"
) -> tuple[float, float]:
    """Return the width and height left for the map in `size` by the legend and `caption`."""
    width, height = (side * POINTS_PER_MM - 2 * MARGIN for side in size)
    height -= Footer(map_style, caption, width).height + MARGIN
    if height < MIN_HEIGHT:
        raise InputError(f"The legend does not fit in a figure of size {size}. Make it larger.")
    return width, height


def draw_map(
    network_map: NetworkMap, size: Size, n_labels: int
) -> Generator[None, None, PrintFigure]:
    """Draw `network_map` in cancellable steps, with at most `n_labels` node labels."""
    figure, scene = create_figure(size), network_map.scene
    caption = f"{network_map.colouring.caveat} {network_map.caption}"
    area = np.array(compute_map_area(network_map.style, size, caption))
    axes = figure.add_axes((0, 0, 1, 1))
    width, height = (side * POINTS_PER_MM - MARGIN for side in size)
    axes.set(xlim=(-MARGIN, width), ylim=(height, -MARGIN))
    axes.set_axis_off()
    scale = (area / scene.extent).min()
    points = (scene.points - np.divide(scene.extent, 2)) * scale + area / 2
    nodes = np.union1d(scene.visible_nodes, np.array(network_map.overlay_nodes, dtype=int))
    radii, endpoints = network_map.radii * scale, network_map.overlay_nodes
    radii[endpoints] = radii[endpoints].clip(min=MIN_OVERLAY_RADIUS)
    _draw_links(axes, network_map, points, radii)
    yield
    _draw_nodes(axes, network_map, nodes, points[nodes], radii[nodes])
    placer = LabelPlacer(points[nodes], radii[nodes], network_map.foreground[nodes], tuple(area))
    _draw_overlay(axes, network_map, points, radii, placer)
    font_size = SPARSE_FONT_SIZE if area.prod() / len(nodes) > SPARSE_AREA else FONT_SIZE
    yield from _draw_group_labels(axes, network_map, placer, nodes, font_size + 0.5)
    yield from _draw_node_labels(axes, network_map, placer, nodes, font_size, n_labels)
    Footer(network_map.style, caption, area[0]).draw(axes, 0, area[1] + MARGIN)
    return apply_fonts(figure)


def _draw_links(axes: Axes, network_map: NetworkMap, points: np.ndarray, radii: np.ndarray) -> None:
    """Draw links within a group in its colour, above the grey links between groups."""
    scene, endpoints = network_map.scene, network_map.scene.link_endpoints
    arrow_counts = scene.arrow_counts * (len(endpoints) <= MAX_ARROW_LINKS)
    base_width = float(np.clip(np.median(radii[scene.visible_nodes]) / 9, 0.2, 0.8))
    opacities = np.multiply(
        network_map.link_opacities, DIMMED_OPACITY if network_map.style.links else 1
    )
    styles = pd.DataFrame({"internal": network_map.is_internal, "style": network_map.link_styles})
    paths, colours, widths = [], [], []
    for key, rows in _group_into_batches(styles.assign(width=scene.link_widths)):
        (is_internal, style, width, _), pairs = key, endpoints[rows]
        geometry = points[pairs], radii[pairs], arrow_counts[rows]
        paths.append(build_link_paths(*geometry, ARROW_LENGTH + base_width * width, LINK_CURVATURE))
        colours.append((STYLES.colour[style] if style else GREY, opacities[int(is_internal)]))
        widths.append(base_width * width)
    if paths:
        lines, arrowheads = zip(*paths, strict=True)
        _add_paths(axes, lines, gid="links", zorder=1, fc="none", ec=colours, lw=widths)
        if arrow_counts.any():
            _add_paths(axes, arrowheads, gid="arrows", zorder=1, fc=colours, lw=0)


def _draw_overlay(
    axes: Axes, network_map: NetworkMap, points: np.ndarray, radii: np.ndarray, placer: LabelPlacer
) -> None:
    """Draw the overlay links, and reserve their arrowheads in `placer`."""
    for link in network_map.orient_overlay(network_map.style.links):
        pair, colour, line_style = [[link["from"], link["to"]]], link["colour"], link["lineStyle"]
        shape = (-OVERLAY_CURVATURE, MIN_OVERLAY_OFFSET)
        line, arrowhead = build_link_paths(
            points[pair],
            radii[pair],
            np.array([link["arrows"]]),
            OVERLAY_ARROW_LENGTH,
            *((LINK_CURVATURE, 0) if line_style == "solid" else shape),
        )
        _add_paths(axes, [line], zorder=3, fc="none", ec=colour, ls=[DASHES[line_style]], lw=1.4)
        if link["arrows"]:
            _add_paths(axes, [arrowhead], gid="overlay-arrow", zorder=3, fc=colour, lw=0)
            placer.reserve_boxes(np.asarray(arrowhead.vertices), np.ones(2))


def _add_paths(axes: Axes, paths: Sequence[Path], **properties: Any) -> None:
    axes.add_collection(PathCollection(paths, clip_on=False, **properties), autolim=False)


def _group_into_batches(styles: pd.DataFrame) -> list[tuple[Any, np.ndarray]]:
    """Group identical rows of `styles` into batches that can share a path.

    Return (key, row indices) pairs, where a key is the row's values followed by the batch
    number.
    """
    n_styles = max(len(styles.drop_duplicates()), 1)
    numbered = styles.assign(batch=np.arange(len(styles)) % max(MAX_PATHS // n_styles, 1))
    return sorted(numbered.groupby(list(numbered)).indices.items())


def _draw_nodes(
    axes: Axes, network_map: NetworkMap, nodes: np.ndarray, points: np.ndarray, radii: np.ndarray
) -> None:
    colouring = network_map.colouring
    styles, rings = colouring.styles[nodes], colouring.ring_styles[nodes]
    saturation = (
        np.ones(len(nodes)) if colouring.saturation is None else colouring.saturation[nodes]
    )
    # Quantize outline widths and saturations, so that many nodes can share a path.
    widths = np.where(rings >= 0, 0.33 * radii, (0.12 * radii).clip(max=0.4))
    widths = OUTLINE_WIDTH_RATIO ** np.round(np.log(widths) / np.log(OUTLINE_WIDTH_RATIO))
    saturation = np.round(saturation * SATURATION_LEVELS) / SATURATION_LEVELS
    is_dimmed = ~np.isin(nodes, network_map.overlay_nodes or nodes)
    columns = {"style": styles, "ring": rings, "saturation": saturation, "outline": widths}
    batches = _group_into_batches(pd.DataFrame(columns).assign(is_dimmed=is_dimmed))
    # Small nodes are drawn last, since custom sizes can overlap.
    batches.sort(key=lambda batch: -radii[batch[1][0]])
    sizes, markers = 2 * radii - widths, STYLES.marker.tolist()
    paths = [_build_markers(markers[key[0]], points[rows], sizes[rows]) for key, rows in batches]
    first_rows = [rows[0] for _, rows in batches]
    saturation, rings = saturation[first_rows, None], rings[first_rows]
    colours = _COLOURS[styles[first_rows]]
    fills = (saturation * colours + (1 - saturation) * to_rgba_array(PALE)).clip(0, 1)
    # An outline that is not a ring is a darker shade of the fill, which keeps pale nodes visible.
    outlines = np.where(rings[:, None] >= 0, _COLOURS[rings], fills * (0.75, 0.75, 0.75, 1))
    opacities = np.where(is_dimmed[first_rows, None], DIMMED_OPACITY, 1)
    fills, outlines = 1 - opacities * (1 - fills), 1 - opacities * (1 - outlines)
    _add_paths(axes, paths, gid="nodes", zorder=2, fc=fills, ec=outlines, lw=widths[first_rows])
    if (stability := network_map.style.stability) is not None:
        hole_sizes = 2 * MAX_HOLE_RADIUS * radii * np.sqrt(1 - stability[nodes].clip(0, 1))
        hollow = [(key[0], rows[hole_sizes[rows] > 0]) for key, rows in batches]
        holes = [_build_markers(markers[s], points[rows], hole_sizes[rows]) for s, rows in hollow]
        _add_paths(axes, holes, gid="holes", zorder=2, fc="white", lw=0)


def _build_markers(marker: str, centres: np.ndarray, sizes: np.ndarray) -> Path:
    shape: Any = _get_marker_path(marker)
    vertices = centres[:, None] + sizes[:, None, None] * shape.vertices
    return Path(vertices.reshape(-1, 2).round(2), np.tile(shape.codes, len(centres)))


@cache
def _get_marker_path(marker: str) -> Path:
    """Return the marker's path. Squares and diamonds are shrunk to fit inside the node's disc."""
    style, scale = MarkerStyle(marker), 0.6**0.5 if marker in "sD" else 1
    return style.get_path().transformed(style.get_transform() + Affine2D().scale(scale, -scale))


def _draw_group_labels(
    axes: Axes, network_map: NetworkMap, placer: LabelPlacer, nodes: np.ndarray, font_size: float
) -> Iterator[None]:
    for label in network_map.build_group_labels():
        yield
        anchor = int(nodes.searchsorted(label.node))
        for variant in dict.fromkeys([label.text, label.brief, str(label.group)]):
            name = sanitize_text(variant, PLACEMENT.max_group_label_length)
            texts = list(dict.fromkeys(textwrap.fill(name, n) for n in PLACEMENT.wrap_widths))
            sizes = [_measure_group_label(text, font_size) for text in texts]
            if placed := placer.place_group_label(anchor, sizes):
                index, position = placed
                _draw_group_label(axes, texts[index], font_size, label.colour, position)
                break


def _measure_group_label(text: str, font_size: float) -> tuple[float, float]:
    height = LINE_SPACING * font_size * len(text.splitlines())
    width = measure_text_width(text, font_size, "bold")
    return width + GROUP_LABEL_PADDING, height + GROUP_LABEL_PADDING


def _draw_group_label(
    axes: Axes, text: str, font_size: float, colour: str, position: LabelPosition
) -> None:
    box = {"boxstyle": "round,pad=0.24", "fc": "#FFFFFFF0", "ec": colour, "lw": 1}
    font: dict[str, Any] = {"size": font_size, "weight": "bold", "linespacing": LINE_SPACING}
    axes.text(position.x, position.y, text, bbox=box, zorder=6, **font, **_LABEL_STYLE)
    if position.target is not None:
        line = np.array([position[:2], position.target]).T
        axes.plot(*line, color=TEXT_COLOUR, lw=0.5, zorder=4, marker="o", ms=1.5, markevery=[1])


def _draw_node_labels(
    axes: Axes,
    network_map: NetworkMap,
    placer: LabelPlacer,
    nodes: np.ndarray,
    font_size: float,
    n_labels: int,
) -> Iterator[None]:
    box = {"boxstyle": "round,pad=0.08", "fc": "#FFFFFFC8", "lw": 0}
    candidates = network_map.rank_label_candidates()[: CANDIDATES_PER_LABEL * n_labels]
    for rank, node in enumerate(candidates.tolist()):
        yield
        text = sanitize_text(network_map.names[node], PLACEMENT.max_node_label_length)
        size = measure_text_width(text, font_size) + 2, font_size + 1
        ratio = PLACEMENT.max_covered_ratio if rank < PLACEMENT.max_covering_labels else 0
        if position := placer.place_node_label(int(nodes.searchsorted(node)), size, ratio):
            x, y, _ = position
            axes.text(x, y, text, size=font_size, bbox=box, zorder=5, **_LABEL_STYLE)
            n_labels -= 1
            if n_labels == 0:
                break
