"""Conversion of a network for programs whose graphs are either directed or undirected."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    import networkx

    from graphnmf.network.network import Network


def list_export_edges(network: Network) -> pd.DataFrame:
    """Return `directed_edges`. If any is directed, an undirected link gets a row each way.

    Most programs refuse a graph that mixes directed and undirected edges.
    """
    edges = network.directed_edges
    if not network.directed:
        return edges
    return append_reversed_rows(edges, ~network.is_directed_link[network.arcs.links])


def append_reversed_rows(edges: pd.DataFrame, mask: np.ndarray) -> pd.DataFrame:
    """Return `edges`, followed by its rows in `mask` with `source` and `target` swapped."""
    reverse = edges[mask].rename(columns={"source": "target", "target": "source"})
    return pd.concat([edges, reverse], ignore_index=True)


def convert_to_networkx(network: Network) -> networkx.Graph:
    import networkx

    is_multigraph = network.adjacency.nnz < 2 * network.n_edges
    graph = networkx.MultiGraph() if is_multigraph else networkx.Graph()
    graph, edges = graph.to_directed() if network.directed else graph, list_export_edges(network)
    links = edges.drop(columns=["source", "target"])
    graph.add_nodes_from(zip(network.nodes.index, _to_attribute_dicts(network.nodes), strict=True))
    endpoints = edges["source"], edges["target"]
    graph.add_edges_from(zip(*endpoints, _to_attribute_dicts(links), strict=True))
    return graph


def _to_attribute_dicts(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return one dict per row of `table`, without missing values."""
    rows: list[dict[str, Any]] = [{} for _ in range(len(table))]
    for name, column in table.items():
        present = np.flatnonzero(column.notna())
        for row, value in zip(present, column.dropna().tolist(), strict=True):
            rows[row][name] = value
    return rows
