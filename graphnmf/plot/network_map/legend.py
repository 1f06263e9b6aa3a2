"""The footer of a printed map: legend, colour scale and caption."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from graphnmf.plot.canvas import MUTED_COLOUR, TEXT_COLOUR, measure_text_width
from graphnmf.plot.network_map.colouring import ColourScale
from graphnmf.plot.network_map.style import HOLLOW, LINK_GLYPHS, RING, SIZES, LegendEntry, MapStyle
from graphnmf.plot.options import sanitize_text
from graphnmf.plot.palette import STYLES

FONT_SIZE, LINE_HEIGHT = 7, 9.5
INDENT, GUTTER = 13, 8
BAR_WIDTH, BAR_HEIGHT = 110, 6
DASHES = {"solid": "solid", "dashed": (0, (3, 1.6)), "dotted": (0, (1, 1.2))}
_MARKERS = dict(zip(STYLES.glyph, STYLES.marker, strict=True))
_LINE_STYLES = {glyph: line_style for line_style, glyph in LINK_GLYPHS.items()}


class Footer:
    """A footer laid out for a given `width`. Lengths are in points, and y increases downwards."""

    def __init__(self, map_style: MapStyle, caption: str, width: float) -> None:
        entries, scale = map_style.build_legend(), map_style.colouring.scale
        self.entries = [
            entry._replace(text=sanitize_text(entry.text, int(width / 4))) for entry in entries
        ]
        self.scale = scale
        self.columns = self._arrange_columns(width)
        caption = sanitize_text(caption, 1000)
        per_line = int(
            0.95 * len(caption) * width / (measure_text_width(caption, FONT_SIZE - 0.5) or 1)
        )
        self.lines = textwrap.wrap(caption, max(per_line, 1))
        self.n_rows = len(self.columns[0][1]) if entries else 0
        self.height = LINE_HEIGHT * (self.n_rows + len(self.lines) + (1.5 if scale else 0)) + 3

    def draw(self, axes: Axes, left: float, top: float) -> None:
        y = top + LINE_HEIGHT / 2
        if self.scale:
            _draw_scale(axes, self.scale, left, y)
            y += 1.5 * LINE_HEIGHT
        for x, entries in self.columns:
            for row, entry in enumerate(entries):
                _draw_entry(axes, entry, left + x, y + row * LINE_HEIGHT)
        for row, line in enumerate(self.lines, start=self.n_rows):
            axes.text(
                left,
                y + row * LINE_HEIGHT + 3,
                line,
                size=FONT_SIZE - 0.5,
                color=MUTED_COLOUR,
                va="center",
            )

    def _arrange_columns(self, width: float) -> list[tuple[float, list[LegendEntry]]]:
        """Return each column's x offset and entries, using the minimum row count that fits."""
        entry_widths = [
            INDENT + measure_text_width(entry.text, FONT_SIZE) + GUTTER for entry in self.entries
        ]
        for n_rows in range(1, len(entry_widths) + 1):
            starts = range(0, len(entry_widths), n_rows)
            widths = [max(entry_widths[start : start + n_rows]) for start in starts]
            if sum(widths) - GUTTER <= width or len(widths) == 1:
                padding = np.clip((width - sum(widths)) / len(widths), 0, 2 * GUTTER)
                lefts = np.cumulative_sum(np.add(widths, padding), include_initial=True)
                return [
                    (x, self.entries[start : start + n_rows])
                    for x, start in zip(lefts, starts, strict=False)
                ]
        return []


def _draw_entry(axes: Axes, entry: LegendEntry, x: float, y: float) -> None:
    if entry.glyph in _LINE_STYLES:
        axes.plot(
            [x, x + 10], [y, y], color=entry.colour, lw=1.4, ls=DASHES[_LINE_STYLES[entry.glyph]]
        )
    elif entry.glyph == SIZES:
        axes.scatter([x + 1, x + 7], [y, y], [5, 40], entry.colour, lw=0)
    elif entry.glyph in (RING, HOLLOW):
        axes.plot(x + 5, y, "o", ms=5, mfc="none", mec=entry.colour, mew=1.2)
        if entry.glyph == RING:
            axes.plot(x + 5, y, "o", ms=2.5, color=entry.colour, mew=0)
    else:
        axes.plot(x + 5, y, _MARKERS[entry.glyph], ms=5.5, color=entry.colour, mew=0)
    axes.text(x + INDENT, y, entry.text, size=FONT_SIZE, color=TEXT_COLOUR, va="center_baseline")


def _draw_scale(axes: Axes, scale: ColourScale, x: float, y: float) -> None:
    prefix = f"{sanitize_text(scale.title, 40)}:   {scale.low}"
    axes.text(x, y, prefix, size=FONT_SIZE, color=TEXT_COLOUR, va="center_baseline")
    edges = (
        x
        + measure_text_width(prefix, FONT_SIZE)
        + 4
        + np.linspace(0, BAR_WIDTH, len(scale.styles) + 1)
    )
    top, bottom, right = y - BAR_HEIGHT / 2, y + BAR_HEIGHT / 2, edges[-1]
    # Each rectangle extends to the right edge, under the next one, to avoid antialiasing seams.
    rectangles = [
        [(start, top), (right, top), (right, bottom), (start, bottom)] for start in edges[:-1]
    ]
    axes.add_collection(PolyCollection(rectangles, fc=list(STYLES.colour[scale.styles]), lw=0))
    axes.text(right + 4, y, scale.high, size=FONT_SIZE, color=TEXT_COLOUR, va="center_baseline")
