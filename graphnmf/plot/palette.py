"""Node colours and shapes, and the matching that keeps a group's style stable between fits.

A style is a row index of `STYLES`: 0 is grey, the next rows cycle through the colours once per
shape, and the last are the steps of the sequential and diverging colour scales.
"""

from itertools import count

import numpy as np
import pandas as pd

from graphnmf.evaluation.partition_matching import match_groups

# Okabe and Ito's palette, which stays distinct under every common colour-vision deficiency.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"]
BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, YELLOW = COLOURS
GREY = "#9AA0A6"
# The colour of unassigned nodes, and of nodes at zero saturation.
PALE = "#C4C8CD"
# Twelve colours cannot be distinct for every reader, so groups are also labelled on the map.
GROUP_COLOURS = [*COLOURS, "#6A4FC1", "#A32A5B", "#8A9A2B", "#8FDCC2", "#8C5A32"]

# Each shape's name on the canvas and in matplotlib, and its legend glyph.
_SHAPES = [
    ("dot", "o", "●"),
    ("square", "s", "■"),
    ("triangle", "^", "▲"),
    ("diamond", "D", "◆"),
    ("triangleDown", "v", "▼"),
]
N_GROUP_STYLES = len(_SHAPES) * len(GROUP_COLOURS)
N_GROUP_COLOURS = len(GROUP_COLOURS)
SCALE_STEPS = 33


def interpolate_colours(colours: list[str], fractions: np.ndarray) -> list[str]:
    """Return the colours at `fractions` of the piecewise linear gradient through `colours`."""
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
    channels = [np.interp(fractions, np.linspace(0, 1, len(stops)), column) for column in stops.T]
    return [f"#{bytes(row).hex()}" for row in np.column_stack(channels).round().astype(np.uint8)]


_STEPS = np.linspace(0, 1, SCALE_STEPS)
# Viridis without its darkest colours, which vanish on a dark theme; and blue to white to red.
_SEQUENTIAL = interpolate_colours(
    ["#46327E", "#365C8D", "#277F8E", "#1FA187", "#4AC16D", "#A0DA39", "#FDE725"], _STEPS
)
_DIVERGING = interpolate_colours(["#2166AC", "#67A9CF", "#F3F0EC", "#EF8A62", "#B2182B"], _STEPS)
STYLES = pd.DataFrame(
    [(PALE, *_SHAPES[0])]
    + [(colour, *shape) for shape in _SHAPES for colour in GROUP_COLOURS]
    + [(colour, *_SHAPES[0]) for colour in _SEQUENTIAL + _DIVERGING],
    columns=["colour", "shape", "marker", "glyph"],
)
SEQUENTIAL = range(N_GROUP_STYLES + 1, N_GROUP_STYLES + 1 + SCALE_STEPS)
DIVERGING = range(SEQUENTIAL.stop, SEQUENTIAL.stop + SCALE_STEPS)


def get_series_style(index: int) -> tuple[str, str]:
    """Return the colour and dash pattern of series `index`. Yellow is too faint for lines."""
    colours = COLOURS[:-1]
    cycle, offset = divmod(index, len(colours))
    return colours[offset], ("solid", "dash", "dot", "dashdot")[cycle % 4]


def assign_styles(
    groups: np.ndarray, reference: np.ndarray, max_coloured: int = N_GROUP_COLOURS
) -> np.ndarray:
    """Return each node's style, keeping groups close to the node styles in `reference`.

    Matched groups inherit their style. The largest remaining groups take unused styles until
    `max_coloured` groups have one. Other groups, and label −1, are grey.
    """
    group_styles = match_groups(groups, np.where(reference > 0, reference, -1))
    used = set(group_styles.values())
    unused = (style for style in count(1) if style not in used)
    sizes = np.bincount(groups[groups >= 0])
    for group in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist():
        if len(group_styles) >= min(max_coloured, N_GROUP_STYLES):
            break
        if group not in group_styles:
            group_styles[group] = next(unused)
    styles = np.zeros(len(sizes) + 1, dtype=int)
    styles[list(group_styles)] = list(group_styles.values())
    return styles[groups]
