"""Default sizes of figures, and validation of their options."""

from math import ceil
from numbers import Real
from typing import Any

import pandas as pd

from graphnmf.errors import InputError

Size = tuple[float, float]

# In millimetres. A journal page is about 180 mm wide.
MAP_SIZE: Size = (180, 160)
CHART_SIZE: Size = (120, 80)
FACTORS_SIZE: Size = (180, 70)
SEQUENCE_SIZE: Size = (180, 130)
SIDE_RANGE = (50, 600)
NODE_SIZE_RANGE = (0.2, 2.0)
MAX_LABELS = 500


def compute_sweep_size(table: pd.DataFrame) -> Size:
    """Return the default figure size: full page width and three panels per row from 3 grids on."""
    n_grids = table["varied"].nunique() if "varied" in table else 1
    return CHART_SIZE if n_grids < 3 else (180, 15 + 40 * ceil(n_grids / 3))


def check_size(size: Any) -> Size:
    """Return `size` as a tuple, or raise InputError if it is not a valid width and height."""
    sides = tuple(size) if isinstance(size, tuple | list) else ()
    if len(sides) != 2 or not all(_is_within(side, *SIDE_RANGE) for side in sides):
        raise InputError(
            f"size must be a width and a height in millimetres, each from {SIDE_RANGE[0]} to "
            f"{SIDE_RANGE[1]}, such as {MAP_SIZE}; got {size!r}."
        )
    return sides


def check_range(name: str, value: Any, low: float, high: float) -> None:
    if not _is_within(value, low, high):
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {value!r}.")


def sanitize_text(text: object, max_length: int = 200) -> str:
    """Return `text` on one truncated line, without control characters, which are invalid in SVG."""
    line = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    return line if len(line) <= max_length else f"{line[: max_length - 1]}…"


def _is_within(value: Any, low: float, high: float) -> bool:
    return isinstance(value, Real) and low <= float(value) <= high
