"""The statistical type of a node column: category, number, list or text."""

from typing import Literal

import numpy as np
import pandas as pd

ColumnType = Literal["category", "number", "list", "text"]

LIST_SEPARATOR = r"[;|]"
# Chinese and Japanese have no spaces, so their tokens are overlapping character bigrams.
_CJK = "\u3040-\u30ff\u4e00-\u9fff"
TOKEN_PATTERN = f"(?=([{_CJK}]{{2}}|(?<![^\\W{_CJK}])[^\\W{_CJK}]{{2,}}))"
MAX_INTEGER_CATEGORIES = 12
_MIN_LIST_FRACTION = 0.1
_MAX_LIST_ITEM_WORDS = 6
_SAMPLE_SIZE = 200


def classify_column(column: pd.Series) -> ColumnType | None:
    """Return the type of a node column, or None if it is empty or holds only unique identifiers.

    Integers that repeat are categories if they are consecutive codes from −1, 0 or 1, or if they
    have at most `MAX_INTEGER_CATEGORIES` values, like school grades, and are not counts, whose
    minimum and mode are 0 or 1.
    """
    if column.name in ("label", "type"):
        return "category" if column.count() else None
    if (numbers := parse_numbers(column)) is not None:
        values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
        if len(values) < 3:
            return "category" if len(values) else None
        are_codes = are_category_codes(values)
        are_few = len(values) <= MAX_INTEGER_CATEGORIES and (values % 1 == 0).all()
        are_counts = values[0] in (0, 1) and counts.argmax() == 0
        is_category = (are_codes or (are_few and not are_counts)) and 2 * len(
            values
        ) < column.count()
        return "category" if is_category else "number"
    cells = column.dropna().astype("str")
    # Sorting makes the sample independent of the row order.
    distinct = cells.drop_duplicates().sort_values()
    sample = distinct.iloc[:: len(distinct) // _SAMPLE_SIZE + 1]
    item_counts = sample.str.count(LIST_SEPARATOR) + 1
    has_short_items = sample.str.count(r"\S+").sum() <= _MAX_LIST_ITEM_WORDS * item_counts.sum()
    if (item_counts > 1).mean() > _MIN_LIST_FRACTION and has_short_items:
        return "list"
    if 2 * len(distinct) > len(cells) and sample.str.findall(TOKEN_PATTERN).map(len).mean() > 2.5:
        return "text"
    return "category" if len(distinct) < len(cells) else None


def are_category_codes(values: np.ndarray) -> bool:
    """Return whether the sorted, distinct `values` are consecutive integers from −1, 0 or 1."""
    return bool(values[0] in (-1, 0, 1) and (np.diff(values) == 1).all())


def parse_numbers(column: pd.Series) -> np.ndarray | None:
    """Return `column` as floats, with NaN for missing and infinite values; None if it has text."""
    if pd.api.types.is_datetime64_any_dtype(column):
        column = (column - column.min()).dt.total_seconds()
    if pd.api.types.is_numeric_dtype(column):
        numbers = column.to_numpy(float, na_value=np.nan)
    else:
        codes, cells = pd.factorize(column.astype("str"))
        try:
            numbers = np.append(pd.to_numeric(cells).to_numpy(float), np.nan)[codes]
        except ValueError:
            return None
    return np.where(np.isfinite(numbers), numbers, np.nan)


def encode_categories(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's category code, or −1 if it is missing, and the categories as text."""
    if not pd.api.types.is_numeric_dtype(column):
        codes, values = pd.factorize(column.astype("str").replace("", None))
        return codes, values.to_numpy(object)
    codes, values = pd.factorize(column)
    # Missing values turn an integer column into floats.
    return codes, np.array([str(value).removesuffix(".0") for value in values], dtype=object)
