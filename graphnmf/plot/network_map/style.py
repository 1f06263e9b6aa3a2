"""The style of a network map: node colours, overlay links and animation frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from graphnmf.plot.network_map.colouring import Colouring
from graphnmf.plot.palette import GREY, STYLES

OverlayLink = dict[str, Any]
LineStyle = Literal["dashed", "dotted", "solid"]

# The offset of a link's control point, as a fraction of its length: overlay and network links.
OVERLAY_CURVATURE, LINK_CURVATURE = 0.2, 0.1
LINK_GLYPHS = {"dashed": "╍", "dotted": "┈", "solid": "━"}
RING, HOLLOW, SIZES = "◎", "○", "•●"
# With more links than this in view, arrowheads overlap.
MAX_ARROW_LINKS = 2_500


class LegendEntry(NamedTuple):
    """A legend entry. The field names are keys of the dashboard's JSON payload."""

    glyph: str
    colour: str
    text: str
    group: int | None = None


@dataclass(frozen=True)
class MapStyle:
    """Node colours and overlay links, with the animation frames that precede them.

    `link_legend` maps legend text to overlay colour. Style and saturation frames cover the scene's
    visible nodes, and a frame of None repeats the previous one.

    Node areas follow `sizes`, which the legend calls `size_label`, or else node strength.
    `stability` is from 0 to 1 per node. `is_directed` says whether the dashed and dotted overlay
    links have a direction; None follows the network.
    """

    colouring: Colouring
    links: Sequence[OverlayLink] = ()
    link_legend: dict[str, str] = field(default_factory=dict)
    style_frames: Sequence[np.ndarray | None] = ()
    link_frames: Sequence[Sequence[OverlayLink] | None] = ()
    saturation_frames: Sequence[np.ndarray | None] = ()
    sizes: np.ndarray | None = None
    size_label: str = "value"
    stability: np.ndarray | None = None
    is_directed: bool | None = None

    def drop_frames(self) -> "MapStyle":
        return replace(self, style_frames=(), link_frames=(), saturation_frames=())

    def build_legend(self) -> list[LegendEntry]:
        """Return the legend entries of the overlay links, sizes, stability and node styles."""
        colouring = self.colouring
        line_styles = {link["colour"]: link["lineStyle"] for link in self.links}
        entries = [
            LegendEntry(LINK_GLYPHS[line_styles.get(colour, "dashed")], colour, text)
            for text, colour in self.link_legend.items()
        ]
        if self.sizes is not None and len(finite := self.sizes[np.isfinite(self.sizes)]):
            low, high = map(_format_size, (finite.min(), finite.max()))
            entries.append(LegendEntry(SIZES, GREY, f"{self.size_label}: {low} to {high}"))
        if self.stability is not None:
            entries.append(LegendEntry(HOLLOW, GREY, "hollow: low stability"))
        styles = colouring.group_styles[:-1].tolist() if colouring.groups else []
        group_by_style = {style: group for group, style in enumerate(styles) if style}
        entries += [
            LegendEntry(STYLES.glyph[style], STYLES.colour[style], text, group_by_style.get(style))
            for style, text in colouring.legend.items()
        ]
        if n_overlapping := np.count_nonzero(colouring.ring_styles >= 0):
            entries.append(LegendEntry(RING, GREY, f"also in another ({n_overlapping:,})"))
        return entries


def _format_size(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def make_overlay_links(
    sources: np.ndarray, targets: np.ndarray, colour: str, line_style: LineStyle = "dashed"
) -> list[OverlayLink]:
    """Return overlay links between the node indices in `sources` and `targets`.

    Solid links follow the curve of the network's links; the others curve the opposite way.
    """
    return [
        {"from": source, "to": target, "colour": colour, "lineStyle": line_style}
        for source, target in zip(sources.tolist(), targets.tolist(), strict=True)
    ]


def make_path_overlay(paths: Iterable[Sequence[int]], colour: str) -> list[OverlayLink]:
    """Return a solid overlay link for each distinct step of `paths`, which list node indices."""
    steps = dict.fromkeys(step for path in paths for step in pairwise(path))
    sources, targets = np.array(list(steps), dtype=int).reshape(-1, 2).T
    return make_overlay_links(sources, targets, colour, "solid")
