"""Selection of the edge columns of a `RawGraph`: endpoints, types, weight, relation and time."""

import re
from typing import Any

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.formatting import format_count, format_list, format_location, quote_value
from graphnmf.io.parsing import column_names
from graphnmf.io.parsing.column_names import choose_column, find_column, normalize_name
from graphnmf.io.parsing.missing_ids import blank_missing_ids
from graphnmf.io.parsing.numbers import MISSING_VALUES, is_mostly_numeric, parse_weights
from graphnmf.io.parsing.signs import check_unsigned, drop_negative_links
from graphnmf.io.parsing.timestamps import (
    check_no_times,
    choose_times,
    guess_time_column,
)
from graphnmf.io.raw_graph import RawGraph
from graphnmf.io.tabular import unused_columns
from graphnmf.io.tabular.bipartite_detection import infer_mode_types, is_two_mode
from graphnmf.io.tabular.endpoint_detection import rank_endpoint_pairs
from graphnmf.io.tabular.row_sample import ColumnPair, TableSample
from graphnmf.io.tabular.validation import check_extra_cells, check_one_type_per_id, check_quotes
from graphnmf.network.assembly import ENDPOINTS
from graphnmf.network.read_context import ReadContext
from graphnmf.network.report import DataChange

DIRECTIONS = ["directed", "undirected", "mutual", "mixed", ""]
MAX_OUTER_COLUMNS = 100
ROLE_NAME = re.compile(
    f"^({'|'.join([*column_names.WEIGHT_COLUMNS, *column_names.RELATION_COLUMNS])})$"
    "|(weight|score|type|sign|time|date|year)$"
)
DIRECTION_COLUMNS = ("type", "edgetype", "direction", "directed", "edgedirection")


def extract_edges(raw_graph: RawGraph, context: ReadContext) -> pd.DataFrame:
    """Return `source` and `target`, plus `weight`, `relation`, `time` and endpoint types if any."""
    table, is_table = raw_graph.edges, raw_graph.is_table
    table = table if raw_graph.form == "ties" else _drop_excess_columns(table, context)
    endpoints = _choose_endpoints(table, context) if is_table else ENDPOINTS
    table = blank_missing_ids(table, endpoints, context) if is_table else table
    table = _drop_incomplete_rows(table, endpoints, context)
    headers = endpoints if is_table else raw_graph.endpoint_names
    if raw_graph.form == "ties":
        ties = _convert_ties_to_edges(table, endpoints, context)
        ties = ties.assign(is_directed=True) if column_names.are_roles(endpoints) else ties
        return ties.assign(**_infer_endpoint_types(ties, ENDPOINTS, headers, context))

    options, columns = context.options, table.drop(columns=list(endpoints))
    sign = choose_column(context, "sign", None, columns)
    unsigned = columns.drop(columns=sign) if sign else columns
    # Only a table's weight column is inferred; other formats define its name.
    guess = _guess_weight(unsigned) if is_table else find_column(columns, raw_graph.weight_names)
    weight = choose_column(context, "weight", guess, columns)
    relation = choose_column(context, "relation", _guess_relation(columns, weight), columns)
    for name in [] if options.get("sign") else columns:
        if name != weight and (is_table or name == "sign"):
            check_unsigned(columns[name])
    is_named = weight and normalize_name(weight) in column_names.WEIGHT_COLUMNS
    if is_table and not (options.get("weight") or is_named or columns.empty):
        unused_columns.check_distances(columns, weight)
        unused_columns.check_ties(TableSample(table.drop(columns=sign or [])), endpoints, weight)
    if is_table and "separator" in context.hints:
        check_quotes(table, endpoints)
        check_extra_cells(table, [*endpoints, relation, sign], weight, context)

    edges: dict[str, Any] = {ENDPOINTS[i]: table[name].array for i, name in enumerate(endpoints)}
    if weight:
        raw_weights = table[weight]
        if not is_table and raw_weights.dtype == "str":
            raw_weights = raw_weights.fillna("1")  # The default weight in a graph file.
        edges["weight"], decimal = parse_weights(raw_weights, context)
        edges["typed_weight"], context = raw_weights.array, context.with_hints(decimal=decimal)
        column_names.report_column(context, "weights", weight, "weight")
    if relation:
        edges["relation"] = table[relation].astype("str").replace("", None).fillna("other").array
        column_names.report_column(context, "relations", relation, "relation")
    time = "time" if not is_table and "time" in columns else guess_time_column(columns, weight)
    if is_table and not time and not options.get("time"):
        check_no_times(columns[name] for name in columns if name not in (weight, relation))
    if (times := choose_times(columns, time, context)) is not None:
        edges["time"], unsigned = times.array, unsigned.drop(columns=times.name, errors="ignore")
    if not weight:
        unused = [name for name in unsigned if name != relation and is_mostly_numeric(table[name])]
        detail = f" The numbers in {format_list(unused)} are not used." if unused else ""
        context.add_note(f"The links have no weights.{detail}")
    if (is_directed := _read_directions(columns)) is not None:
        edges["is_directed"] = is_directed
    elif column_names.are_roles(endpoints):
        edges["is_directed"] = True
    edges |= _infer_endpoint_types(table, endpoints, headers, context)
    links = pd.DataFrame(edges, table.index, copy=False)
    return drop_negative_links(links, table[sign], context) if sign else links


def _drop_excess_columns(table: pd.DataFrame, context: ReadContext) -> pd.DataFrame:
    """Keep the outer columns of a wide table, and those that a name or an option gives a role."""
    if table.shape[1] <= 2 * MAX_OUTER_COLUMNS:
        return table
    values = [*context.options.values(), *context.hints.values()]
    keys = {normalize_name(value) for value in values if isinstance(value, str)}
    is_kept = np.array(
        [key in keys or bool(ROLE_NAME.search(key)) for key in map(normalize_name, table)]
    )
    is_kept[:MAX_OUTER_COLUMNS] = is_kept[-MAX_OUTER_COLUMNS:] = True
    return table.loc[:, is_kept]


def _convert_ties_to_edges(
    table: pd.DataFrame, endpoints: ColumnPair, context: ReadContext
) -> pd.DataFrame:
    """Return a row for each pair and tie column, with the column name as its relation."""
    guess = unused_columns.find_value_columns(table.drop(columns=list(endpoints)), booleans=True)
    if not (ties := column_names.choose_columns(context, "value_columns", guess, table)):
        raise InputError("The table has no columns of ties, with numbers or with yes and no.")
    context.add_note(f"Each of the columns {format_list(ties)} is a relation.")
    pairs = table[list(endpoints)].set_axis(ENDPOINTS, axis=1)
    cells = {name: table[name].mask(table[name].isin(MISSING_VALUES), "0") for name in ties}
    return pd.concat(
        pairs.assign(weight=parse_weights(raw, context)[0], typed_weight=raw, relation=name)
        for name, raw in cells.items()
    )


def _choose_endpoints(table: pd.DataFrame, context: ReadContext) -> ColumnPair:
    names = list(table.columns)
    if len(names) < 2 or (len(names) == 2 and find_column(names, ["weight"])):
        raise InputError("An edge table needs two columns of ids, one for each endpoint.")
    guess = [context.hints.get(role, "") for role in ENDPOINTS]
    guess = guess if all(guess) else list(rank_endpoint_pairs(TableSample(table))[0])
    selected = [context.options.get(role) for role in ENDPOINTS]
    selected = [name and column_names.resolve_name(name, names) for name in selected]
    # Selecting the inferred target as the source, or the reverse, swaps the two.
    if selected[0] == guess[1] or selected[1] == guess[0]:
        guess.reverse()
    source, target = selected[0] or guess[0], selected[1] or guess[1]
    context.record("source", source, names)
    context.record("target", target, names)
    if source == target:
        raise InputError(f"The source and the target are both the column {quote_value(source)}.")
    if (source, target) != ENDPOINTS:
        context.add_note(f"Links run between {quote_value(source)} and {quote_value(target)}.")
    return source, target


def _drop_incomplete_rows(
    table: pd.DataFrame, endpoints: ColumnPair, context: ReadContext
) -> pd.DataFrame:
    for role, column in zip(ENDPOINTS, endpoints, strict=True):
        is_blank = _are_blank(table[column])
        if is_blank.any():
            if is_blank.mean() > 0.75:
                advice = " Check the separator." if "separator" in context.hints else ""
                raise InputError(f"Most rows lack a {role}, in {quote_value(column)}.{advice}")
            prefix = "at" if is_blank.sum() == 1 else "the first at"
            rows, location = format_count(is_blank.sum(), "row"), format_location(table, is_blank)
            context.add_note(
                DataChange(
                    f"Skipped {rows} lacking a {role}, {prefix} {location}.",
                    f"Skipped {rows} lacking a {role}.",
                )
            )
            table = table[~is_blank]
    return table


def _are_blank(cells: pd.Series) -> np.ndarray:
    if cells.dtype == "str":
        return ~np.asarray(cells.array > "", dtype=bool)
    if cells.dtype.kind != "O":
        return np.asarray(cells.array.isna())
    return np.asarray(cells.isna() | (cells == ""), dtype=bool)


def _guess_weight(columns: pd.DataFrame) -> str | None:
    """Return the column with a weight name, the only numeric one, or a headerless table's third."""
    if columns.shape[1] > 5:
        # In a wide database export such as BioGRID, an often missing score is not the weight.
        is_filled = columns.head(100_000).isin(MISSING_VALUES).mean() < 0.1
        columns = columns.loc[:, is_filled | (columns.columns.map(normalize_name) == "weight")]
    named = find_column(columns, column_names.WEIGHT_COLUMNS)
    if named and (normalize_name(named) == "weight" or is_mostly_numeric(columns[named])):
        return None if _are_blank(columns[named]).all() else named
    numeric = unused_columns.find_value_columns(columns)
    for suffix in ("weight", "score"):
        # With two scores, such as home and away, neither is the link's weight.
        if len(scores := [name for name in numeric if normalize_name(name).endswith(suffix)]) == 1:
            return scores[0]
    if numeric and all(map(column_names.UNNAMED_COLUMN.fullmatch, columns)):
        # A column before the endpoints holds row numbers or times.
        numeric = [name for name in numeric if name != "column 1"]
        return numeric[0] if "column 3" in numeric or len(numeric) == 1 else None
    # A mostly blank column is an annotation.
    is_dense = len(numeric) == 1 and _are_blank(columns[numeric[0]]).mean() < 0.5
    return numeric[0] if is_dense else None


def _guess_relation(columns: pd.DataFrame, weight: str | None) -> str | None:
    """Return the column with a relation name, or the middle column of headerless triples.

    A column of `DIRECTIONS`, such as Gephi's Type, is excluded.
    """
    names = [name for name in columns if normalize_name(name) in column_names.RELATION_COLUMNS]
    candidates = [name for name in names if name != weight and not _are_directions(columns[name])]
    is_triple = "column 2" in columns and {"column 1", "column 3"}.isdisjoint(columns)
    middle = "column 2" if is_triple else None
    return find_column(candidates, column_names.RELATION_COLUMNS) or middle


def _read_directions(columns: pd.DataFrame) -> np.ndarray | None:
    """Return whether each row is declared directed, as by Gephi's Type; None if none declares."""
    for name in columns:
        if (key := normalize_name(name)) in DIRECTION_COLUMNS:
            cells = columns[name].astype("str").fillna("").str.lower()
            if key == "directed" and cells.isin(["true", "false"]).all():
                return (cells == "true").to_numpy()
            if _are_directions(cells) and (cells != "").any():
                # A blank cell follows the directed rows, if there are any.
                is_default = cells.isin(["", "mixed"]) & (cells == "directed").any()
                return ((cells == "directed") | is_default).to_numpy()
    return None


def _are_directions(cells: pd.Series) -> bool:
    return cells.head(1000).dropna().astype("str").str.lower().isin(DIRECTIONS).all()


def _infer_endpoint_types(
    table: pd.DataFrame, endpoints: ColumnPair, headers: ColumnPair | None, context: ReadContext
) -> dict[str, Any]:
    """Return `source_type` and `target_type`, from type columns or a two-mode table's `headers`."""
    guesses = {}
    for number, role, column in zip("12", ENDPOINTS, endpoints, strict=True):
        entity = column_names.infer_entity_type(column)
        keys = [f"{role}type", f"{entity}type", f"{role}kind", f"type{number}"]
        guesses[f"{role}_type"] = find_column(table, keys)
    guesses = guesses if all(guesses.values()) else dict.fromkeys(guesses)
    types: dict[str, Any] = {}
    for option, guess in guesses.items():
        if name := choose_column(context, option, guess, table):
            types[option] = table[name].astype("str").replace("", None).array
            column_names.report_column(context, f"{option.replace('_', ' ')}s", name, option)
    # Our own column names declare the types; other names may hold roles, such as bride or witness.
    is_declared = any(context.options.get(key) or key in table for key in guesses)
    if types and not is_declared:
        check_one_type_per_id(table, endpoints, guesses)
    if types:
        return {f"{role}_type": role for role in ENDPOINTS} | types
    is_unset = context.options.get("two_mode") is None and "two_mode" not in context.hints
    is_bipartite = is_unset and headers and is_two_mode(table, endpoints, headers)
    if context.resolve("two_mode", bool(is_bipartite)):
        return infer_mode_types(headers or ENDPOINTS, context)
    are_ids = headers and all(normalize_name(name).endswith("id") for name in headers)
    if headers and are_ids and not column_names.find_paired_endpoints(headers):
        context.add_note(f"Read {format_list(headers)} as the same kind of node.")
    return {}
