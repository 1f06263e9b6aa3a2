"""Matrices without labels, whose row and column names are in lists of one name per line."""

import io
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import PurePath

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.errors import InputError
from graphnmf.formatting import format_count, format_list, quote_value
from graphnmf.io.ambiguity import AmbiguousInputError
from graphnmf.io.files.format_detection import detect_reader
from graphnmf.io.files.input_file import InputFile
from graphnmf.io.formats.matrix import to_coo_array
from graphnmf.io.node_columns import assign_node_types
from graphnmf.io.options import NONE, SEPARATORS
from graphnmf.io.parsing.column_names import ENTITY_NAMES, ID_COLUMNS, find_column, resolve_name
from graphnmf.io.parsing.grid import read_grid
from graphnmf.limits import check_size
from graphnmf.network import Network
from graphnmf.network.assembly import assemble_network
from graphnmf.network.read_context import ReadContext
from graphnmf.network.report import DataChange

AXIS_OPTIONS = {"row": "row_list", "column": "column_list"}
NUMERIC_TEXT = re.compile(rb"[-+.,;\deE\s]+")
_GENERIC_WORDS = re.compile(r"mat|mtx|matrix|adj|adjacency|(edge|link|node|list|name|id)s?|\d+")


def split_file_name(name: str) -> list[str]:
    """Return the words of `name` that may be node types: mat_drug_se.txt gives drug and se."""
    stem = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", PurePath(name).stem)
    return [
        word for word in re.findall(r"[^\W_]+", stem.lower()) if not _GENERIC_WORDS.fullmatch(word)
    ]


def normalize_type_name(name: str) -> str:
    """Return a comparison key under which "Side_effects" equals "side effect"."""
    return re.sub(r"[\W_]", "", name.casefold()).removesuffix("s")


def infer_list_type(key: str) -> str:
    """Return the node type that the file name `key` implies."""
    name = " ".join(split_file_name(key)) or PurePath(key).stem
    return name.removesuffix("s") if name.removesuffix("s") in ENTITY_NAMES else name


def infer_type_pair(name: str) -> tuple[str, ...]:
    """Return the two node types that the file name `name` consists of, or () for other names."""
    words = tuple(map(infer_list_type, split_file_name(name)))
    return words if len(words) == 2 and {*words} <= {*ENTITY_NAMES} else ()


def read_name_list(file: InputFile) -> pd.Index:
    """Return the lines of `file`, or its first column if it is a table, without any header."""
    is_text = file.frame is None and file.sheet is None
    lines = file.text.rstrip().split("\n") if is_text else []
    is_table = all("\t" in line for line in lines) or all(line.startswith('"') for line in lines)
    is_table |= file.name.lower().endswith(".csv") and all("," in line for line in lines)
    if is_table or file.context.options.get("separator"):
        grid = read_grid(file)[0]
        lines = grid.iloc[:, 0].tolist()
        if grid.shape[1] > 1:
            file.add_note("The names are in the first column; the others are not used.")
    names = [line.strip() for line in lines]
    if "" in names:
        raise InputError(f"Name {names.index('') + 1:,} of {file.display_name} is blank.")
    headers = [*ID_COLUMNS, *ENTITY_NAMES, *(f"{name}id" for name in ENTITY_NAMES)]
    is_stem = normalize_type_name(names[0]) == normalize_type_name(PurePath(file.name).stem)
    has_header = file.resolve_option("header", is_stem or bool(find_column(names[:1], headers)))
    return pd.Index(names[has_header:], dtype="str")


def load_numeric_text(file: InputFile) -> sparse.coo_array | None:
    """Return the matrix in a text file that has only numbers, or None for any other file."""
    if not NUMERIC_TEXT.fullmatch(file.data[:4096]) or detect_reader(file):
        return None
    first_line = file.data.partition(b"\n")[0]
    name = file.context.options.get("separator") or next(
        (c for c in ";," if c.encode() in first_line), " "
    )
    separator = SEPARATORS.get(name, name)
    check_size(
        cells=len(first_line.split(separator.encode().strip() or None)) * file.data.count(b"\n")
    )
    with suppress(ValueError, TypeError):
        return to_coo_array(
            np.loadtxt(io.BytesIO(file.data), delimiter=separator.strip() or None, ndmin=2)
        )
    return None


def read_matrix_entries(
    file: InputFile, read_file: Callable[[InputFile], Network]
) -> sparse.coo_array:
    """Return the cells of the matrix in `file`, in any format. Its own labels are discarded."""
    options = file.context.options
    has_margins = any(map(options.get, ("header", "row_names", "skip_rows")))
    if not has_margins and (entries := load_numeric_text(file)) is not None:
        return entries
    fixed = {"form": "matrix", "two_mode": True, "min_weight": None}
    fixed |= {name: bool(options.get(name)) for name in ("header", "row_names")}
    context = replace(file.context, options={**options, **fixed})
    network = read_file(replace(file, context=context))
    context.report.notes.clear()
    context.report.roles = {}
    if network.types != ["column", "row"]:
        raise InputError(f"{file.display_name} is not a matrix, so it cannot take name lists.")
    n_rows = int((network.nodes["type"] == "row").sum())
    coordinates = network.source, network.target - n_rows
    return sparse.coo_array((network.weight, coordinates), (n_rows, network.n_nodes - n_rows))


def choose_name_lists(
    key: str, shape: tuple[int, ...], lists: Mapping[str, pd.Index], context: ReadContext
) -> list[str | None]:
    """Return the keys of the `lists` for the rows and the columns of the matrix in file `key`.

    A list must have the length of its axis. Among several, the matrix's file name decides.
    """
    stem = " ".join(map(normalize_type_name, split_file_name(key)))
    candidates = []
    for (axis, option), size in zip(AXIS_OPTIONS.items(), shape, strict=True):
        matches = [name for name in lists if len(lists[name]) == size]
        if chosen := context.options.get(option):
            matches = [] if chosen == NONE else [resolve_name(chosen, list(lists), "name list")]
        if matches and len(lists[matches[0]]) != size:
            raise InputError(
                f"{quote_value(matches[0])} has {format_count(len(lists[matches[0]]), 'name')}, "
                f"but the matrix has {format_count(size, axis)}."
            )
        mentions = sorted(
            (found.start(), name)
            for name in matches
            if (words := " ".join(map(normalize_type_name, split_file_name(name))))
            for found in re.finditer(rf"\b{re.escape(words)}\b", stem)
        )
        candidates.append(
            [mentions[0 if axis == "row" else -1][1]] if mentions else matches or [NONE]
        )
        context.record(option, candidates[-1][0], [*lists, NONE])
    # Different lists first: two lists of one length usually name the two axes.
    pairs = sorted(product(*candidates), key=lambda pair: pair[0] == pair[1])
    if len(pairs) > 1:
        raise AmbiguousInputError(
            "Several lists have the length of the matrix's rows or columns. Which is correct?",
            {
                f"Rows from {quote_value(row)}, columns from {quote_value(column)}": dict(
                    zip(AXIS_OPTIONS.values(), (row, column), strict=True)
                )
                for row, column in pairs
            },
        )
    return [None if name == NONE else name for name in pairs[0]]


def build_named_matrix(
    entries: sparse.coo_array,
    labels: list[pd.Index | None],
    is_one_mode: bool,
    context: ReadContext,
) -> Network:
    """Build the network of `entries`. An axis whose `labels` are None is numbered from 1."""
    rows, columns = (
        pd.RangeIndex(1, size + 1).astype("str") if names is None else names
        for names, size in zip(labels, entries.shape, strict=True)
    )
    context.add_note(f"Read a matrix of {len(rows):,} rows and {len(columns):,} columns.")
    edges = pd.DataFrame(
        {"source": rows[entries.row], "target": columns[entries.col], "weight": entries.data}
    )
    edges.index = pd.Index(entries.row + 1, name="row")
    repeated = rows[rows.duplicated()].union(columns[columns.duplicated()])
    if len(repeated):
        context.add_note(
            DataChange(
                f"Merged the rows or columns with a repeated name: {format_list(repeated)}.",
                "Merged the rows or columns with a repeated name.",
            )
        )
        # An invalid weight sorts first, so that it is reported.
        order = np.lexsort((-entries.data, entries.data >= 0))
        keys = (
            pd.factorize(rows)[0][entries.row] * len(columns)
            + pd.factorize(columns)[0][entries.col]
        )
        edges = edges.iloc[order[np.unique(keys[order], return_index=True)[1]]]
    rows, columns = rows.unique(), columns.unique()
    if is_one_mode:
        return assemble_network(edges, pd.DataFrame(index=rows.append(columns).unique()), context)
    types = ["row"] * len(rows) + ["column"] * len(columns)
    nodes = pd.DataFrame({"type": types}, index=rows.append(columns))
    edges = edges.assign(source_type="row", target_type="column")
    return assemble_network(*assign_node_types(edges, nodes, context), context)
