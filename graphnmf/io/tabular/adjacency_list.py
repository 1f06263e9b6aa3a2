"""Parser for adjacency lists, such as survey nominations: a node and its neighbours per row."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.formatting import format_list, quote_value
from graphnmf.io.column_roles import LINK_ROLES
from graphnmf.io.options import NONE
from graphnmf.io.parsing.column_names import UNNAMED_COLUMN, choose_columns, is_in, resolve_name
from graphnmf.io.parsing.numbers import MISSING_VALUES
from graphnmf.io.raw_graph import RawGraph
from graphnmf.network import argsort_ids
from graphnmf.network.read_context import ReadContext

LIST_SEPARATORS = ";|,"
# Placeholders for a missing neighbour, unless one is also a row id.
NULL_NEIGHBOURS = MISSING_VALUES | {"none", "-1"}
# The fraction of a neighbour column's values that must be known ids. It is low for names, as few
# of a survey's nominees may have responded.
MIN_KNOWN_NAME_FRACTION = 0.1
SAMPLE_ROWS = 1000


def parse_adjacency_list(table: pd.DataFrame, context: ReadContext) -> RawGraph:
    """Link each row's node to the ids in its neighbour columns; the rest are node attributes."""
    names = list(table.columns)
    source = resolve_name(context.resolve("source", names[0], names), names)
    others = [name for name in names if name != source]
    chosen = choose_columns(context, "partners", names[names.index(source) + 1 :], others)
    if not chosen:
        raise InputError(f"Choose the columns that hold the neighbours of {quote_value(source)}.")
    location = "the cells after it" if UNNAMED_COLUMN.fullmatch(chosen[-1]) else format_list(chosen)
    context.add_note(f"Read nodes from {quote_value(source)} and their neighbours from {location}.")
    row_ids = table[source]
    neighbours = _extract_neighbours(table[chosen], set(row_ids.tolist()), context)
    selected = filter(None, map(context.options.get, LINK_ROLES))
    links = [resolve_name(name, names) for name in selected if name != NONE]
    edges = table[links].take(neighbours.index)
    edges = edges.assign(source=row_ids.array[neighbours.index], target=neighbours.array)
    attributes = [name for name in others if name not in chosen and name not in links]
    attributes = choose_columns(context, "node_attributes", attributes, others)
    nodes = extract_source_nodes(table, source, attributes)
    unlisted = pd.Index(neighbours.unique())
    unlisted = unlisted[~is_in(unlisted, nodes.index)]
    nodes = nodes.reindex(nodes.index.append(unlisted[argsort_ids(unlisted)]))
    stem = "" if UNNAMED_COLUMN.fullmatch(chosen[0]) else chosen[0].rstrip("0123456789 _.")
    # Named columns hold nominations. A bare adjacency list may give each undirected link once.
    hints = {} if UNNAMED_COLUMN.fullmatch(chosen[0]) else {"directed": True}
    return RawGraph(edges, nodes, endpoint_names=(source, stem or chosen[0]), hints=hints)


def extract_source_nodes(table: pd.DataFrame, source: str, attributes: list[str]) -> pd.DataFrame:
    """Return the `attributes` of each id in the column `source`, from its first row."""
    ids = table[source]
    nodes = table[attributes].replace("", None).set_axis(pd.Index(ids.array))
    return nodes[((ids != "") & ~ids.duplicated()).array]


def detect_list_separator(cells: list[str], row_ids: set[str]) -> str:
    """Return the delimiter of the lists in `cells`, or `NONE`. Cells in `row_ids` are not lists."""
    for separator in LIST_SEPARATORS:
        lists = {cell for cell in cells if separator in cell} - row_ids
        items = [item.strip() for cell in lists for item in cell.split(separator)]
        is_known = sum(item in row_ids for item in items) > MIN_KNOWN_NAME_FRACTION * len(items)
        # A comma may also be part of a name, as in "Oak, J.".
        if is_known or (separator != "," and len(lists) > 1):
            return separator
    return NONE


def detect_null_codes(rows: list[tuple[str, ...]], row_ids: set[str]) -> set[str]:
    """Return the missing-neighbour codes: `NULL_NEIGHBOURS` and any padding, such as 0 or 99."""
    repeated = Counter(a for row in rows for a, b in pairwise(row) if a == b and a)
    last = Counter(row[-1] for row in rows)
    padding = {code for code, _ in repeated.most_common(1) if last[code] > 1}
    padding |= {"0"} if last["0"] > max(1, 0.1 * last.total()) else set()
    return ((NULL_NEIGHBOURS | padding) - row_ids) | {""}


def _extract_neighbours(table: pd.DataFrame, row_ids: set[str], context: ReadContext) -> pd.Series:
    """Return all neighbour ids in `table`, indexed by row position."""
    cells = pd.concat([column for _, column in table.items()], ignore_index=True)
    cells.index = np.tile(np.arange(len(table)), table.shape[1])
    cells = cells[cells != ""]
    guess = detect_list_separator(cells.head(SAMPLE_ROWS).tolist(), row_ids)
    separator = context.resolve("list_separator", guess)
    if separator not in (NONE, ""):
        cells = cells.str.split(separator, regex=False).explode().astype("str").str.strip()
    if not any(source.endswith(".0") for source in row_ids):
        # pandas writes an integer column with missing values as floats, such as 2.0.
        cells = cells.str.replace(r"^([0-9]+)\.0$", r"\1", regex=True)
    rows = list(table.head(SAMPLE_ROWS).itertuples(index=False, name=None))
    is_null = cells.isin(detect_null_codes(rows, row_ids))
    if codes := [code for code in cells[is_null].unique() if code]:
        context.add_note(f"Read {format_list(codes)} as a missing neighbour.")
    return cells[~is_null].sort_index(kind="stable")
