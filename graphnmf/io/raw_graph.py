"""`RawGraph`, the output of every format parser, and helpers that build it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphnmf.errors import InputError
from graphnmf.formatting import format_count
from graphnmf.network import as_index
from graphnmf.network.provenance import BibliographyData
from graphnmf.network.read_context import Hints, ReadContext
from graphnmf.network.report import DataChange

Attributes = dict[str, Any]

# The edge column with which a parser declares each row "directed" or "undirected".
DIRECTION_COLUMN = "edge direction"
PREDICTION_COLUMNS = ["predicted_score", "predicted_weight", "new"]


@dataclass
class RawGraph:
    """The unmerged edge and node rows of an input, with all of its columns.

    The index of `edges` is each row's location in the input, and the index name is the unit, such
    as "line". `nodes` is indexed by id.

    If `is_table` is true, the column roles have yet to be inferred. Otherwise the endpoints are
    `source` and `target`, and the weight is the first of `weight_names` that is present.
    `endpoint_names` are the endpoint headers of a table before it was reshaped.

    `hints` are the option values that the format implies; the user's options override them. `form`
    is the table layout, or None for other formats.
    """

    edges: pd.DataFrame
    nodes: pd.DataFrame | None = None
    is_table: bool = False
    weight_names: tuple[str, ...] = ("weight", "weights")
    endpoint_names: tuple[str, str] | None = None
    hints: Hints = field(default_factory=dict)
    form: str | None = None
    bibliography: BibliographyData | None = None


def build_raw_graph(
    nodes: list[Attributes], edges: list[Attributes], context: ReadContext
) -> RawGraph:
    """Return the `RawGraph` of a graph file from the text attributes of `nodes` and `edges`."""
    edge_table = _build_text_table(edges, "source", "target")
    edge_table.index = pd.RangeIndex(1, len(edge_table) + 1, name="link")
    if (
        "predicted" in edge_table
        and (predicted := edge_table.pop("predicted").str.lower() == "true").any()
    ):
        context.add_note(
            DataChange(f"Skipped {format_count(predicted.sum(), 'link')} marked as predicted.")
        )
        edge_table = edge_table[~predicted].drop(columns=PREDICTION_COLUMNS, errors="ignore")
    if not nodes:
        return RawGraph(edge_table)
    table = _build_text_table(nodes, "id").dropna(subset="id")
    return RawGraph(edge_table, table.set_axis(as_index(table.pop("id"))))


def declare_direction(is_directed: bool) -> dict[str, Any]:
    """Return the hints of a format that declares this. If not, a-b and b-a are parallel edges."""
    return {"directed": True} if is_directed else {"directed": False, "merge": "sum"}


def build_line_table(rows: Sequence[tuple[Any, ...]], *names: str) -> pd.DataFrame:
    """Return a text table with columns `names`. The first item of each row is its line number."""
    columns = {name: to_text_column([row[i] for row in rows]) for i, name in enumerate(names, 1)}
    lines = pd.Index(np.array([row[0] for row in rows], int), name="line")
    return pd.DataFrame(columns, lines, copy=False)


def to_text_column(cells: Sequence[str | None]) -> pd.api.extensions.ExtensionArray:
    """Return `cells` as a string array, built by Arrow because pandas inspects every cell."""
    return pd.array(pa.array(cells, pa.large_string()), dtype="str")


@contextmanager
def wrap_parse_errors(format_name: str) -> Iterator[None]:
    """Convert any exception from a third-party parser of `format_name` to an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        line = getattr(error, "lineno", None) or getattr(error, "position", [None])[0]
        location = f" at line {line}" if line else ""
        cause = f"It is corrupt or cut short{location}, or is in another format."
        if isinstance(error, UnicodeError):
            cause = "Some of its characters are in another encoding."
        elif type(error) is LookupError:
            cause = "There is no such encoding."
        raise InputError(f"This file cannot be read as {format_name}. {cause}") from error


def _build_text_table(rows: list[Attributes], *required: str) -> pd.DataFrame:
    names = dict.fromkeys(chain(required, chain.from_iterable(rows)))
    columns = {name: to_text_column([row.get(name) for row in rows]) for name in names}
    for name in required:
        columns[name] = pd.array(pc.utf8_trim_whitespace(pa.array(columns[name])), dtype="str")
    return pd.DataFrame(columns, copy=False)
