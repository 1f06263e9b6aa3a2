"""Parsing of numbers with a decimal point or comma and optional thousands separators."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphnmf.formatting import format_location, quote_value
from graphnmf.io.ambiguity import AmbiguousInputError
from graphnmf.io.options import NONE, WEIGHT_TRANSFORMS
from graphnmf.network.read_context import ReadContext
from graphnmf.network.report import DataChange

MISSING_VALUES = {
    "",
    "NA",
    "N/A",
    "n/a",
    "na",
    "NaN",
    "nan",
    "#N/A",
    "NULL",
    "null",
    "None",
    "<NA>",
    "-",
    ".",
    r"\N",
}
BOOLEAN_VALUES = {"x": "1", "true": "1", "yes": "1", "✓": "1", "false": "0", "no": "0", "": "0"}
_SPACES = " '\u00a0\u202f"
_NUMBER_SEPARATORS = {"point": (".", "," + _SPACES), "comma": (",", "." + _SPACES)}
_NUMBER_FORMATS = {
    name: rf"[+-]?(?:(?:[1-9][0-9]{{0,2}}(?:[{groups}][0-9]{{3}})+|[0-9]+)(?:[{mark}][0-9]*)?"
    rf"|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    for name, (mark, groups) in _NUMBER_SEPARATORS.items()
}
_NUMBER = re.compile(f"(?:{'|'.join(_NUMBER_FORMATS.values())})")
# Arrow compiles a pattern in the time that Python takes to match this many cells.
MAX_PYTHON_CELLS = 1000
MIN_SIMILARITY = 1e-100


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number with either decimal mark."""
    return cell.isdecimal() or bool(_NUMBER.fullmatch(cell))


def are_numbers(cells: pd.Series) -> pd.Series:
    texts = cells.astype("str")
    if len(texts) > MAX_PYTHON_CELLS:
        return texts.str.fullmatch(_NUMBER.pattern)
    return pd.Series([is_number(str(cell)) for cell in texts.tolist()], cells.index, dtype=bool)


def are_nonempty(cells: pd.DataFrame) -> np.ndarray:
    """Return the mask of non-empty `cells`, ten times faster than pandas on a wide table."""
    columns = (pa.array(column.array) for _, column in cells.items())
    lengths = [pc.binary_length(column).to_numpy(zero_copy_only=False) > 0 for column in columns]
    return np.array(lengths, dtype=bool).reshape(cells.shape[::-1]).T


def are_text(cells: pd.Series) -> pd.Series:
    return ~are_numbers(cells) & ~cells.isin(MISSING_VALUES)


def get_first_cells(cells: pd.Series, n_cells: int) -> list[Any]:
    """Return the first `n_cells` values without constructing a Series."""
    return (cells.values if cells.dtype.kind in "iuf" else cells.array)[:n_cells].tolist()


def sample_nonmissing(cells: pd.Series) -> list[str]:
    """Return up to 100 evenly spaced non-missing values from the first 1,000 `cells`."""
    head = [cell for cell in map(str, get_first_cells(cells, 1000)) if cell not in MISSING_VALUES]
    return head[:: len(head) // 100 + 1]


def is_mostly_numeric(cells: pd.Series) -> bool:
    sample = sample_nonmissing(cells)
    return 0 < len(sample) <= 2 * sum(map(is_number, sample))


def is_numeric_or_boolean(cells: pd.Series) -> bool:
    values = {cell.lower() for cell in sample_nonmissing(cells)}
    return is_mostly_numeric(cells) or (bool(values) and values <= BOOLEAN_VALUES.keys())


def is_consecutive(cells: pd.Series) -> bool:
    """Return whether `cells` are consecutive integers from 0 or 1."""
    head = cells.head(1000).astype("str").tolist()
    return any(head == [str(first + i) for i in range(len(head))] for first in (0, 1))


def has_row_numbers(table: pd.DataFrame) -> bool:
    """Return whether the first column numbers the rows, and is not the source of a short path."""
    is_conclusive = len(table) >= 20 or not is_mostly_numeric(table.iloc[:, 1])
    return is_conclusive and is_consecutive(table.iloc[:, 0])


def parse_weights(cells: pd.Series, context: ReadContext) -> tuple[np.ndarray, str]:
    """Return the weights, with yes and no as 1 and 0, and the name of their decimal mark."""
    if pd.api.types.is_numeric_dtype(cells):
        return _transform_weights(parse_numbers(cells, "point"), context), "point"
    if cells.dtype == "str" and not is_mostly_numeric(cells):
        lowered = cells.str.lower()
        cells = lowered.replace(BOOLEAN_VALUES) if lowered.isin(BOOLEAN_VALUES).all() else cells
    cells = cells.astype("str")
    decimal = context.options.get("decimal") or _detect_decimal_mark(cells, context)
    context.record("decimal", decimal)
    if decimal == "comma":
        context.add_note("Read the numbers with a decimal comma.")
    return _transform_weights(parse_numbers(cells, decimal), context), decimal


def _transform_weights(weights: np.ndarray, context: ReadContext) -> np.ndarray:
    """Apply the option `weight_transform`. Negative and missing `weights` are not changed."""
    transform = context.resolve("weight_transform", NONE)
    if transform == NONE:
        return weights
    context.add_note(
        DataChange(f"Converted the distances to weights. {WEIGHT_TRANSFORMS[transform]} is used.")
    )
    is_valid = np.isfinite(weights) & (weights >= 0)
    positive = weights[is_valid & (weights > 0)]
    positive = positive if len(positive) else np.ones(1)
    with np.errstate(over="ignore"):
        if transform == "reciprocal":
            # A distance of 0 counts as the smallest positive one.
            similarities = 1 / np.maximum(weights, positive.min())
        else:
            similarities = np.exp(-np.square(weights / np.median(positive)))
    # A weight that underflows to 0 would remove its link.
    return np.where(is_valid, np.maximum(similarities, MIN_SIMILARITY), weights)


def parse_numbers(cells: pd.Series, decimal: str) -> np.ndarray:
    """Return `cells` as floats under the `decimal` mark, with NaN for unparseable values."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(float, na_value=np.nan)
    cells = cells.astype("str")
    mark, groups = _NUMBER_SEPARATORS[decimal]
    if decimal == "point":
        try:
            return _to_floats(cells)
        except pa.ArrowInvalid:
            pass
    cells = cells.where(cells.str.fullmatch(_NUMBER_FORMATS[decimal]))
    return _to_floats(cells.str.replace(f"[{groups}]", "", regex=True).str.replace(mark, "."))


def _detect_decimal_mark(cells: pd.Series, context: ReadContext) -> str:
    """Return the mark under which more `cells` parse. Only values such as 1,234 fit both."""
    separator = context.hints.get("separator")
    has_comma = cells.str.contains(",", regex=False)
    if separator != "semicolon" and not has_comma.any():
        return "point"
    marked = cells[has_comma | cells.str.contains(".", regex=False)]
    point, comma = (marked.str.fullmatch(pattern) for pattern in _NUMBER_FORMATS.values())
    if point.sum() != comma.sum() or not (point & comma).any():
        return "comma" if comma.sum() > point.sum() else "point"
    if separator == "comma":
        context.add_note("Read the commas in numbers as thousands separators.")
        return "point"
    if separator == "semicolon" and has_comma.any():
        return "comma"
    value = quote_value(marked[point & comma].iloc[0])
    raise AmbiguousInputError(
        f"{value} ({format_location(marked, point & comma)}) may have decimals or thousands. "
        "Is the decimal mark a point or a comma?",
        {f"The decimal mark is a {name}": {"decimal": name} for name in _NUMBER_SEPARATORS},
    )


def _to_floats(cells: pd.Series) -> np.ndarray:
    return np.array(pa.array(cells).cast(pa.float64()))
