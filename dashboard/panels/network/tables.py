"""Display tables of a network's nodes and links."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.components.tables import render_table
from graphnmf import Network
from graphnmf.io.files.dataframes import are_integers


def build_node_table(network: Network) -> pd.DataFrame:
    """Return the node attributes with each node's degree.

    A column that duplicates the id, name, type or label is omitted, such as the label's source
    column.
    """
    columns = {"id": network.nodes.index.to_series(), **network.nodes.to_dict("series")}
    table = pd.DataFrame(columns).reset_index(drop=True)
    roles = [role for role in ("id", "name", "type", "label") if role in table]
    duplicates = [
        name
        for index, role in enumerate(roles)
        for name in table.columns.difference(roles[: index + 1], sort=False)
        if name not in ("type", "label") and _are_equal(table[name], table[role])
    ]
    table = table.drop(columns=duplicates).rename(columns={"degree": "degree (file)"})
    table.insert(2 if "name" in table else 1, "degree", network.degrees)
    return _cast_integer_columns(table)


def render_links(network: Network) -> None:
    table, arcs = network.directed_edges, network.arcs
    if "name" in network.nodes and (network.names != network.nodes.index.to_numpy(object)).any():
        for endpoint, indices in {"source": arcs.tails, "target": arcs.heads}.items():
            names = network.names[indices]
            table = table.assign(**{endpoint: names, f"{endpoint} id": table[endpoint]})
    table = _cast_integer_columns(table)
    weight_format = "%.4g" if table["weight"].dtype == float else "%d"
    weight = st.column_config.NumberColumn(format=weight_format)
    render_table(table, "links", column_config=build_integer_formats(table) | {"weight": weight})


def list_neighbours(network: Network, node: int) -> pd.DataFrame:
    """Return a row for each arc at the node with index `node`, heaviest first."""
    tails, heads, weights, links = network.arcs
    rows = np.flatnonzero((tails == node) | (heads == node))
    rows = rows[np.argsort(-weights[rows], kind="stable")]
    table = pd.DataFrame({"neighbour": network.names[tails[rows] + heads[rows] - node]})
    if network.directed:
        sides = np.where(tails[rows] == node, "out", "in")
        table["direction"] = np.where(network.is_directed_link[links[rows]], sides, "")
    if network.relation is not None:
        table["relation"] = network.relation[links[rows]]
    return table.assign(weight=weights[rows].round(3)) if network.is_weighted else table


def build_integer_formats(table: pd.DataFrame) -> dict[str, Any]:
    """Return column formats without thousands separators, which would be wrong for years."""
    columns = table.select_dtypes("Int64")
    return {name: st.column_config.NumberColumn(format="%d") for name in columns}


def _cast_integer_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Cast to Int64 the columns, such as years, that are float only to allow missing values."""
    names = [name for name, column in table.select_dtypes("float").items() if are_integers(column)]
    return table.astype(dict.fromkeys(names, "Int64"))


def _are_equal(left: pd.Series, right: pd.Series) -> bool:
    # Comparing a prefix first avoids converting long columns that differ.
    if not left.head(50).astype("str").equals(right.head(50).astype("str")):
        return False
    return left.astype("str").equals(right.astype("str"))
