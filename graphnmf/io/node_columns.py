"""Reading of the node table, and selection of its id, name, type and class columns."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphnmf.errors import InputError
from graphnmf.formatting import format_count, format_list, quote_value
from graphnmf.io.files.dataframes import as_text, has_header
from graphnmf.io.files.input_file import InputFile
from graphnmf.io.parsing import column_names
from graphnmf.io.parsing.column_names import choose_column, find_column, is_in, normalize_name
from graphnmf.io.parsing.grid import read_grid
from graphnmf.io.parsing.numbers import MISSING_VALUES, is_mostly_numeric
from graphnmf.io.raw_graph import RawGraph
from graphnmf.io.tabular.table_parser import apply_header, describe_header
from graphnmf.network import argsort_ids
from graphnmf.network.assembly import ENDPOINTS
from graphnmf.network.read_context import ReadContext
from graphnmf.network.report import DataChange

ROLES = {"name": "node names", "type": "node types", "label": "known classes"}
PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?")
_MISSING_TEXTS = pa.array(sorted(MISSING_VALUES), pa.large_string())


def _read_table(file: InputFile, known_ids: pd.Index) -> pd.DataFrame:
    """Return the node table in `file`, indexed by the column that matches `known_ids`."""
    if file.frame is not None and _is_indexed_by_id(file.frame, known_ids):
        file = replace(file, frame=file.frame.rename_axis("id"))
    grid, _ = read_grid(file)
    if grid.iloc[0, 0].lower().startswith("*vertices"):
        # A Pajek partition lists the class of each vertex in order.
        return pd.DataFrame({"label": grid.iloc[1:, 0].array}).rename(lambda index: str(index + 1))
    first_row = grid.iloc[0]
    is_header = file.frame is not None and has_header(file.frame)
    is_header = is_header or bool(find_column(first_row, column_names.ID_COLUMNS))
    is_header = is_header or not is_in(first_row.head(2), known_ids).any()
    is_header = file.resolve_option("header", is_header)
    file.add_note(describe_header(is_header))
    table = apply_header(grid, is_header, file)
    names = table.columns[:50]
    overlap = {name: is_in(table[name].drop_duplicates(), known_ids).sum() for name in names}
    matching = [name for name in table if overlap.get(name)] or [table.columns[0]]
    named = find_column(matching, column_names.ID_COLUMNS) or matching[0]
    best = max(overlap, key=overlap.__getitem__)
    guess = named if 2 * overlap.get(named, 0) > overlap[best] else best
    id_column = choose_column(file.context, "node_id", guess, table) or guess
    if len(known_ids) and not is_in(table[id_column], known_ids).any():
        raise InputError(
            f"The node table has none of the network's ids, such as {format_list(known_ids, 3)}, "
            f"in its column {quote_value(id_column)}.",
            {"Ignore the node table": {"node_id": "none"}},
        )
    column_names.report_column(file.context, "node ids", id_column, "id")
    if (blank := table[id_column] == "").any():
        file.add_note(f"Skipped {format_count(blank.sum(), 'row')} with no id.")
        table = table[~blank]
    if table.columns.difference([id_column]).tolist() == ["column 2"] and "column 1" in table:
        table = table.rename(columns={"column 2": "label"})
    columns = {name: _mask_missing(cells) for name, cells in table.items() if name != id_column}
    return pd.DataFrame(columns, pd.Index(table[id_column]), copy=False)


def _mask_missing(cells: pd.Series) -> pd.api.extensions.ExtensionArray:
    """Return `cells` without blanks. NA is missing only among numbers; it may be Namibia."""
    texts = pa.array(cells.array)
    is_missing = pc.is_in(texts, _MISSING_TEXTS)
    if not pc.any(is_missing).as_py():
        return cells.array
    is_missing = is_missing if is_mostly_numeric(cells) else pc.equal(texts, "").fill_null(True)
    # `if_else` would be simpler, but in pyarrow 22 it corrupts the text of a sliced array.
    indices = pa.array(np.arange(len(cells)), mask=np.asarray(is_missing, bool))
    return pd.array(texts.take(indices), dtype=cells.dtype)


def _is_indexed_by_id(frame: pd.DataFrame, known_ids: pd.Index) -> bool:
    """Return whether the unnamed index of `frame` has more of `known_ids` than any column."""
    if any(frame.index.names) or frame.index.nlevels > 1 or "id" in frame:
        return False
    candidates = [frame.index.to_series(), *(cells for _, cells in frame.iloc[:, :50].items())]
    counts = [is_in(as_text(cells).drop_duplicates(), known_ids).sum() for cells in candidates]
    return counts[0] > max(counts[1:], default=0)


def add_node_table(raw_graph: RawGraph, edges: pd.DataFrame, file: InputFile) -> RawGraph:
    """Return `raw_graph` with the node table in `file` joined to its nodes, by id or by name."""
    existing = raw_graph.nodes
    if existing is None:
        ids = pd.Index(pd.concat([edges[role] for role in ENDPOINTS]).unique())
        return replace(raw_graph, nodes=_read_table(file, ids))
    name = find_column(existing, ["name", "label"])
    names = pd.Index(existing[name] if name else existing.index)
    table = _read_table(file, existing.index.append(names).dropna().unique())
    table = table[~table.index.duplicated()]
    keys = max(existing.index, names, key=lambda keys: is_in(keys, table.index).sum())
    # The node table's columns take precedence over the format's hints.
    overridden = {f"node_{role}" for role, column in _guess_roles(table).items() if column}
    hints = {option: value for option, value in raw_graph.hints.items() if option not in overridden}
    joined = existing.assign(**table.reindex(keys).set_axis(existing.index).combine_first(existing))
    nodes = pd.concat([joined, table[~is_in(table.index, keys)]])
    return replace(raw_graph, nodes=nodes, hints=hints)


def choose_roles(table: pd.DataFrame, context: ReadContext) -> pd.DataFrame:
    """Return `table` with the selected columns as `name`, `type` and `label`, and the rest kept."""
    if table.columns.empty:
        return table
    chosen = {
        role: column
        for role, guess in _guess_roles(table).items()
        if (column := choose_column(context, f"node_{role}", guess, table))
    }
    nodes: dict[str, Any] = {role: table[column].array for role, column in chosen.items()}
    if "type" in nodes:
        nodes["type"] = table[chosen["type"]].astype("str").array
    for role, column in chosen.items():
        column_names.report_column(context, ROLES[role], column, role)
    for column, cells in table.items():
        if column not in chosen.values() or normalize_name(column) not in ROLES:
            name = f"{column} (file)" if column in (*ROLES, "id") else column
            nodes[name] = _as_numbers(cells)
    return pd.DataFrame(nodes, index=table.index)


def assign_node_types(
    edges: pd.DataFrame, nodes: pd.DataFrame | None, context: ReadContext
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Move the endpoint types from `edges` to `nodes`. If types share ids, prefix every id."""
    if "source_type" not in edges:
        return edges, _deduplicate_nodes(nodes, context)
    types = pd.concat(_collect_types(edges[role], edges[f"{role}_type"]) for role in ENDPOINTS)
    if not types.index.is_unique:
        types = _collect_types(types.index.to_series(), types)
    if nodes is not None and "type" not in nodes:
        node_type = column_names.infer_entity_type(nodes.index.name or "")
        nodes = nodes.assign(type=node_type) if (types == node_type).any() else nodes
    if not types.index.is_unique:
        context.add_note("Different types share ids, so each id has its type as a prefix.")
        for role in ENDPOINTS:
            edges = edges.assign(**{role: _add_type_prefix(edges[f"{role}_type"], edges[role])})
        types.index = _add_type_prefix(types, types.index.to_series())
        types = types[~types.index.duplicated()]
        if nodes is not None and "type" in nodes:
            nodes = nodes.set_axis(_add_type_prefix(nodes["type"], nodes.index.to_series()))
        elif nodes is not None:
            raise InputError("Different types share ids, so the node table needs a type column.")
    return edges, _merge_node_types(_deduplicate_nodes(nodes, context), types)


def _collect_types(ids: pd.Series, types: pd.Series) -> pd.Series:
    """Return the unique (id, type) pairs as a Series of types indexed by id."""
    if len(unique_types := types.unique()) == 1 and not pd.isna(unique_types[0]):
        unique = pd.Index(ids.unique(), name="id")
        return pd.Series(unique_types.take(np.zeros(len(unique), int)), unique, name="type")
    rows = pd.DataFrame({"id": ids.array, "type": types.array})
    return rows.dropna().drop_duplicates().set_index("id")["type"]


def _guess_roles(table: pd.DataFrame) -> dict[str, str | None]:
    """Return the inferred column of each role. A nearly unique `label` is a name, as in Gephi."""
    name, label = find_column(table, column_names.NAME_COLUMNS), find_column(table, ["label"])
    classes = list(table.columns)
    if label and table[label].astype("str").nunique() > 0.8 * table[label].count():
        classes.remove(label)
        name = name or label
    return {
        "name": name,
        "type": find_column(table, column_names.TYPE_COLUMNS),
        "label": find_column(classes, column_names.CLASS_COLUMNS),
    }


def _as_numbers(cells: pd.Series) -> Any:
    """Return `cells` as numbers if the conversion is lossless; "007" stays text."""
    if cells.dtype != "str":
        return cells.array
    texts = pa.array(cells.array)
    try:
        numbers = np.array(texts.cast(pa.float64()))
    except pa.ArrowInvalid:
        return cells.array
    # Matching every cell would take most of the time, so only those that may lose digits are.
    is_padded = np.asarray(pc.less(texts, "1").fill_null(False)) & (numbers >= 1)
    suspects = texts.filter(is_padded | ~(np.abs(numbers) < 1e15))
    if not all(PLAIN_NUMBER.fullmatch(text) for text in suspects.drop_null().to_pylist()):
        return cells.array
    if (numbers.round() == numbers).all():
        with suppress(pa.ArrowInvalid):
            return np.array(texts.cast(pa.int64()))
    return numbers


def _deduplicate_nodes(nodes: pd.DataFrame | None, context: ReadContext) -> pd.DataFrame | None:
    if nodes is None or not (repeats := nodes.index.duplicated()).any():
        return nodes
    if "type" in nodes and (nodes["type"].groupby(level=0).nunique() > 1).any():
        raise InputError(
            "The node table gives one id to nodes of different types, so the edge table needs "
            "the columns source_type and target_type."
        )
    context.add_note(
        DataChange(
            f"Kept the first row of repeated ids: {format_list(nodes.index[repeats])}.",
            "Kept the first row of each repeated node id.",
        )
    )
    return nodes[~repeats]


def _add_type_prefix(types: pd.Series, ids: pd.Series) -> pd.api.extensions.ExtensionArray:
    prefixes = (types.astype("str") + ":").fillna("")
    return prefixes.array + ids.astype("str").array


def _merge_node_types(nodes: pd.DataFrame | None, types: pd.Series) -> pd.DataFrame:
    """Append the linked nodes that `nodes` lacks. A type in `nodes` overrides that in `types`."""
    linked = types.iloc[argsort_ids(types.index)].to_frame()
    if nodes is None:
        return linked
    ids = nodes.index.append(linked.index.difference(nodes.index, sort=False))
    nodes, types = nodes.reindex(ids), types.reindex(ids)
    return nodes.assign(type=nodes["type"].fillna(types) if "type" in nodes else types)
