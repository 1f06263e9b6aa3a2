"""Gephi's dynamic cells: time sets such as <[2015, 2016]>, and values such as <[2015, 2]>."""

import re

import numpy as np
import pandas as pd

from graphnmf.formatting import quote_value
from graphnmf.io.parsing.column_names import find_column
from graphnmf.io.parsing.numbers import get_first_cells, parse_numbers
from graphnmf.network.read_context import ReadContext
from graphnmf.network.report import DataChange

DYNAMIC_CELL = re.compile(r"<[\[(].*[\])]>")
FIRST_ITEM = r"^<[\[(]\s*([^,\])]*).*"
LAST_ITEM = r"^.*,\s*([^,\])]*)[\])]>?\s*$"


def convert_dynamic_cells(table: pd.DataFrame, context: ReadContext) -> pd.DataFrame:
    """Replace each time set by its first time, and each dynamic weight by the sum of its values.

    If there is no time set, the first time of the weight is added as the column `timeset`.
    """
    time, weight = find_column(table, ["timeset", "timeinterval"]), find_column(table, ["weight"])
    if weight and _is_dynamic(table[weight]):
        cells = table[weight]
        if not time or not (table[time] != "").any():
            time = time or "timeset"
            table = table.assign(**{time: cells.where(cells.str.startswith("<"), "")})
        periods = cells.reset_index(drop=True).str.split(";").explode().astype("str")
        values = parse_numbers(periods.str.replace(LAST_ITEM, r"\1", regex=True), "point")
        sums = np.bincount(periods.index, values)
        table = table.assign(**{weight: cells.where(np.isnan(sums), sums.astype(str))})
        context.add_note(
            DataChange(
                f"Summed the periods of each dynamic weight in {quote_value(weight)}.",
                "Summed the periods of each dynamic weight.",
            )
        )
    if time and _is_dynamic(table[time]):
        first = table[time].str.replace(FIRST_ITEM, r"\1", regex=True)
        table = table.assign(**{time: first.replace(["<empty>", "-Infinity"], "")})
    return table


def _is_dynamic(cells: pd.Series) -> bool:
    head = get_first_cells(cells, 200) if cells.dtype == "str" else []
    return any(map(DYNAMIC_CELL.fullmatch, map(str, head)))
