"""The geometry of a sequence: columns of blocks, joined by ribbons.

Vertical coordinates run from 0 at the top to 1. The field names are keys of the dashboard's JSON
payload.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# Above this many steps, there is no room for names between the first and the last column.
MAX_FULLY_LABELLED_STEPS = 7

Span = tuple[float, float]


class Block(NamedTuple):
    """A community or a ranked item at one step. Blocks of one `track` continue each other.

    Its label is `name`, which may be shortened or empty, followed by `value`.
    """

    step: int
    track: int
    span: Span
    colour: str
    name: str
    value: str
    tooltip: str


class Ribbon(NamedTuple):
    """What the block at index `source` shares with the block at index `target` of the next step."""

    source: int
    target: int
    source_span: Span
    target_span: Span
    colour: str
    tooltip: str


class SmallMaps(NamedTuple):
    """The same nodes at every step: `points` in the unit square, and their block index or −1."""

    points: np.ndarray
    blocks: np.ndarray
    aspect: float


class Diagram(NamedTuple):
    """A laid-out sequence. Labels do not overlap if the height fits `row_count` lines of text.

    `gap_labels` stand between consecutive steps, and `caption` explains the encoding.
    """

    titles: Sequence[str]
    subtitles: Sequence[str]
    blocks: list[Block]
    ribbons: list[Ribbon]
    gap_labels: list[str]
    row_count: int
    caption: str
    current: int | None = None
    maps: SmallMaps | None = None

    @property
    def max_margin(self) -> float:
        """The fraction of the width that the first or the last labels may take."""
        return float(np.clip(2 / len(self.titles), 0.17 if self.maps else 0.26, 0.34))

    def is_labelled(self, block: Block) -> bool:
        is_outer = block.step in (0, len(self.titles) - 1)
        return bool(block.name) and (is_outer or len(self.titles) <= MAX_FULLY_LABELLED_STEPS)
