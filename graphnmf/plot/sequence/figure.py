"""The printed form of a sequence diagram."""

from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path

from graphnmf.plot.canvas import (
    MUTED_COLOUR,
    POINTS_PER_MM,
    TEXT_COLOUR,
    PrintFigure,
    apply_fonts,
    create_figure,
    measure_text_width,
)
from graphnmf.plot.options import Size, sanitize_text
from graphnmf.plot.sequence.diagram import Block, Diagram, Ribbon, SmallMaps

# In points.
LABEL_SIZE, MIN_LABEL_SIZE, LINE_HEIGHT, BLOCK_WIDTH, PADDING = 7, 5, 9, 6, 3
# A fraction of the figure's height.
MAX_MAP_HEIGHT = 0.26
RIBBON_OPACITY = 0.4


def draw_diagram(diagram: Diagram, size: Size) -> PrintFigure:
    """Draw from the top: titles, small maps, blocks with ribbons, and the caption."""
    figure, (width, height) = create_figure(size), np.multiply(size, POINTS_PER_MM)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    n_steps = len(diagram.titles)
    left, right = (_compute_margin(diagram, step, width) for step in (0, n_steps - 1))
    centres = np.linspace(left, width - right, n_steps)
    spacing = (width - left - right) / max(n_steps - 1, 1)
    cell_width = min(spacing, 2 * left, 2 * right) - PADDING
    top = _draw_titles(axes, diagram, centres, cell_width)
    if diagram.maps:
        map_width = min(cell_width - 2 * PADDING, MAX_MAP_HEIGHT * height * diagram.maps.aspect)
        top = _draw_maps(axes, diagram.maps, diagram.blocks, centres, top, map_width)
    caption = fill(diagram.caption, int(width / (0.52 * (LABEL_SIZE - 1))))
    axes.text(
        PADDING, height - PADDING, caption, size=LABEL_SIZE - 1, color=MUTED_COLOUR, va="bottom"
    )
    bottom = max(height - LINE_HEIGHT * (caption.count("\n") + 2.6), top + LINE_HEIGHT)
    for ribbon in diagram.ribbons:
        step = diagram.blocks[ribbon.source].step
        _draw_ribbon(axes, ribbon, centres[step], centres[step + 1], top, bottom)
    label_size = min(LABEL_SIZE, 0.85 * (bottom - top) / diagram.row_count)
    for block in diagram.blocks:
        x, (y0, y1) = centres[block.step], top + (bottom - top) * np.array(block.span)
        corner = x - BLOCK_WIDTH / 2, y0
        axes.add_artist(Rectangle(corner, BLOCK_WIDTH, y1 - y0, color=block.colour, lw=0.3))
        if diagram.is_labelled(block):
            is_outer = block.step in (0, n_steps - 1)
            room = {0: left, n_steps - 1: right}.get(block.step, spacing) - 2 * BLOCK_WIDTH + 1
            _draw_label(axes, block, x, (y0 + y1) / 2, room, label_size, is_outer)
    for x, text in zip(centres + spacing / 2, diagram.gap_labels, strict=False):
        text_size = _fit_font_size(text, spacing - PADDING, LABEL_SIZE - 1)
        axes.text(x, bottom + 2, text, size=text_size, color=MUTED_COLOUR, ha="center", va="top")
    return apply_fonts(figure)


def _compute_margin(diagram: Diagram, step: int, width: float) -> float:
    """Return the room for the labels of the first or the last `step`."""
    labels = (f"{block.name}  {block.value}" for block in diagram.blocks if block.step == step)
    required = max((measure_text_width(label, LABEL_SIZE) for label in labels), default=0)
    n_steps = len(diagram.titles)
    limits = width / (2 * n_steps + 2), width * diagram.max_margin
    return float(np.clip(required + 2 * BLOCK_WIDTH, *limits))


def _draw_titles(axes: Axes, diagram: Diagram, centres: np.ndarray, width: float) -> float:
    """Return the bottom of the titles and subtitles."""
    titles = [sanitize_text(title, 60) for title in diagram.titles]
    size = min(_fit_font_size(title, width, LABEL_SIZE + 1, "bold") for title in titles)
    for x, title in zip(centres, titles, strict=True):
        axes.text(
            x, PADDING, title, size=size, weight="bold", color=TEXT_COLOUR, ha="center", va="top"
        )
    top = PADDING + LINE_HEIGHT + 2
    for x, text in zip(centres, diagram.subtitles, strict=False):
        text_size = min(size, LABEL_SIZE - 1)
        axes.text(x, top, text, size=text_size, color=MUTED_COLOUR, ha="center", va="top")
    line_count = max((len(text.splitlines()) for text in diagram.subtitles), default=0)
    return top + (LINE_HEIGHT - 1) * line_count + PADDING


def _draw_maps(
    axes: Axes, maps: SmallMaps, blocks: list[Block], centres: np.ndarray, top: float, width: float
) -> float:
    """Return the bottom of the maps."""
    height, colours = width / maps.aspect, np.array([block.colour for block in blocks])
    area = np.clip(0.3 * width * height / len(maps.points), 0.4, 14)
    for centre, node_blocks in zip(centres, maps.blocks, strict=True):
        x, y = maps.points[node_blocks >= 0].T
        points = centre + (x - 0.5) * width, top + y * height
        axes.scatter(*points, area, colours[node_blocks[node_blocks >= 0]], lw=0)
    return top + height + 2 * PADDING


def _draw_ribbon(
    axes: Axes, ribbon: Ribbon, left: float, right: float, top: float, bottom: float
) -> None:
    a, b, c, d = top + (bottom - top) * np.array([*ribbon.source_span, *ribbon.target_span])
    middle = (left + right) / 2
    upper = [(left, a), (middle, a), (middle, c), (right, c)]
    lower = [(right, d), (middle, d), (middle, b), (left, b)]
    path = Path(upper + lower, [Path.MOVETO, *[Path.CURVE4] * 3, Path.LINETO, *[Path.CURVE4] * 3])
    axes.add_artist(PathPatch(path, facecolor=ribbon.colour, alpha=RIBBON_OPACITY, lw=0))


def _draw_label(
    axes: Axes, block: Block, x: float, y: float, width: float, size: float, is_outer: bool
) -> None:
    """Write the label beside its block. One wider than `width` is shrunk, and then shortened."""
    text = f"{block.name}  {block.value}".strip()
    size = min(size, max(_fit_font_size(text, width, size), MIN_LABEL_SIZE))
    length = len(block.name)
    while length > 4 and measure_text_width(text, size) > width + 0.5:
        length = int(0.9 * length)
        text = f"{sanitize_text(block.name, length)}  {block.value}".strip()
    # A halo would turn the text into outlines, which cannot be edited.
    box = None if is_outer else {"facecolor": "white", "alpha": 0.7, "lw": 0, "pad": 0.6}
    offset, alignment = (BLOCK_WIDTH, "left") if block.step else (-BLOCK_WIDTH, "right")
    axes.text(
        x + offset, y, text, size=size, color=TEXT_COLOUR, ha=alignment, va="center", bbox=box
    )


def _fit_font_size(text: str, width: float, max_size: float, weight: str = "normal") -> float:
    return max_size * min(width / (measure_text_width(text or " ", max_size, weight) or 1), 1)
