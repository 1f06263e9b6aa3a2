"""Detection and parsing of link times: years, dates, Unix times or other numeric times."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.formatting import format_count, quote_value
from graphnmf.io.ambiguity import AmbiguousInputError
from graphnmf.io.options import NONE
from graphnmf.io.parsing.column_names import UNNAMED_COLUMN, choose_column, normalize_name
from graphnmf.io.parsing.dates import is_date, parse_dates
from graphnmf.io.parsing.numbers import (
    MISSING_VALUES,
    is_mostly_numeric,
    parse_numbers,
    sample_nonmissing,
)
from graphnmf.network.read_context import ReadContext
from graphnmf.network.report import DataChange

TIME_NAME = re.compile(
    r"(unix|start|first|publication|pub|created?|sent)?(time(stamp)?|date(time)?|year)"
    r"|t|ts|when|day|wave|start|createdat|timeset|timeinterval"
)
PERIOD_NAME = re.compile(r"(date|year|month|week|period|season)$")
YEAR_RANGE, YYYYMMDD_RANGE = (1900, 2100), (19000101, 21001231)
# Unix times from 1990 to 2040, by their unit.
UNIX_TIME_RANGES = {"s": (6.3e8, 2.2e9), "ms": (6.3e11, 2.2e12)}
# Spreadsheet serial dates count days from this epoch. The range covers 1954 to 2064.
SPREADSHEET_EPOCH, SERIAL_DATE_RANGE = "1899-12-30", (20_000, 60_000)
PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]*)?")
SAMPLE_SIZE = 1000
# Either suffices: only one relation of a large table may have times.
MIN_FILLED_FRACTION, MIN_FILLED_COUNT = 0.2, 20


def choose_times(table: pd.DataFrame, guess: str | None, context: ReadContext) -> pd.Series | None:
    """Resolve the `time` option, and return that column as numbers or datetimes, or None."""
    column = choose_column(context, "time", guess, table) if table.shape[1] else None
    if column is None:
        return None
    times = _parse_times(table[column], context)
    if times is None or times.isna().all():
        if context.options.get("time"):
            raise InputError(f"The column {quote_value(column)} holds no years, dates or times.")
        context.record("time", NONE)
        return None
    context.add_note(f"The links' times are in the column {quote_value(column)}.")
    if n_missing := times.isna().sum():
        context.add_note(DataChange(f"Found no readable time in {format_count(n_missing, 'row')}."))
    return times.rename(column)


def guess_time_column(table: pd.DataFrame, weight: str | None) -> str | None:
    """Return a column of dates, years or Unix times, preferring one that matches `TIME_NAME`."""
    names = [name for name in table if name != weight]
    dated = [name for name in names if are_times(table[name])]
    named = [name for name in names if TIME_NAME.fullmatch(normalize_name(name))]
    ranked = [name for name in named if name in dated]
    ranked += [name for name in dated if UNNAMED_COLUMN.fullmatch(name) or _are_dates(table[name])]
    ranked += [name for name in named if is_mostly_numeric(table[name])]
    return next((name for name in ranked if _is_filled(table[name])), None)


def _is_filled(cells: pd.Series) -> bool:
    """Return whether `cells` has enough values to order the links; fewer are annotations."""
    n_filled = (cells.notna() & ~cells.isin(MISSING_VALUES)).sum()
    return bool(n_filled >= min(MIN_FILLED_FRACTION * len(cells), MIN_FILLED_COUNT))


def check_no_times(columns: Iterable[pd.Series]) -> None:
    """Raise `AmbiguousInputError` if one of the unused `columns` may hold the links' times."""
    for cells in filter(_is_filled, filter(is_mostly_numeric, columns)):
        if PERIOD_NAME.search(normalize_name(name := str(cells.name))) or are_times(cells):
            raise AmbiguousInputError(
                f"Does {quote_value(name)} hold the links' times?",
                {f"{quote_value(name)} is the time": {"time": name}, "No times": {"time": NONE}},
                {"time": NONE},
            )


def are_times(cells: pd.Series) -> bool:
    if not is_mostly_numeric(cells):
        return _are_dates(cells)
    numbers = [float(cell) for cell in sample_nonmissing(cells) if PLAIN_NUMBER.fullmatch(cell)]
    ranges = [YEAR_RANGE, YYYYMMDD_RANGE, *UNIX_TIME_RANGES.values()]
    return any(low <= min(numbers) <= max(numbers) <= high for low, high in ranges if numbers)


def _are_dates(cells: pd.Series) -> bool:
    sample = sample_nonmissing(cells)
    return sum(map(is_date, sample)) > 0.8 * len(sample)


def _parse_times(cells: pd.Series, context: ReadContext) -> pd.Series | None:
    if pd.api.types.is_datetime64_any_dtype(cells):
        return cells
    if is_mostly_numeric(cells):
        # Without the `decimal` option, times use the decimal mark of the weights.
        if decimal := context.options.get("decimal"):
            context.record("decimal", decimal)
        decimal = decimal or context.hints.get("decimal", "point")
        numbers, name = pd.Series(parse_numbers(cells, decimal), cells.index), str(cells.name)
        if "date" in normalize_name(name) and numbers.dropna().between(*SERIAL_DATE_RANGE).all():
            context.add_note(f"Read the numbers in {quote_value(name)} as spreadsheet dates.")
            return pd.to_datetime(numbers, unit="D", origin=SPREADSHEET_EPOCH).dt.round("s")
        return _convert_numeric_dates(numbers)
    return parse_dates(cells.astype("str").fillna(""), context)


def _convert_numeric_dates(numbers: pd.Series) -> pd.Series:
    """Convert Unix times and values such as 20200131 to datetimes; return other `numbers` as is."""
    numbers = numbers.where(np.isfinite(numbers))
    sample = numbers.head(SAMPLE_SIZE).dropna()
    if len(sample) and sample.between(*YYYYMMDD_RANGE).all():
        days = _parse_yyyymmdd(numbers)
        return days if days.count() == numbers.count() else numbers
    for unit, (first, last) in UNIX_TIME_RANGES.items():
        if len(sample) and sample.between(first, last).all():
            valid = numbers.where(numbers.between(1, 2 * last))
            return pd.to_datetime(valid.round().astype("Int64"), unit=unit)
    return numbers


def _parse_yyyymmdd(numbers: pd.Series) -> pd.Series:
    codes, unique = pd.factorize(numbers)
    texts = pd.Series([f"{number:08.0f}" for number in unique], dtype="str")
    days = pd.to_datetime(texts, format="%Y%m%d", errors="coerce")
    return pd.Series(days.array.take(codes, allow_fill=True), numbers.index)
