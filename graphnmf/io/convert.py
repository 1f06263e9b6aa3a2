"""Conversion of in-memory graphs, DataFrames and matrices to a `Network`."""

from contextlib import suppress
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, Union

import numpy as np
import pandas as pd
from scipy.sparse import sparray, spmatrix

from graphnmf.io.ambiguity import AmbiguousInputError
from graphnmf.io.files.dataframes import (
    as_labelled_matrix,
    convert_frame_to_grid,
    has_header,
    move_index_to_columns,
)
from graphnmf.io.formats.matrix import convert_square_matrix
from graphnmf.io.options import ReadOptions
from graphnmf.io.parsing.column_names import deduplicate_names, find_directed_endpoints
from graphnmf.io.raw_graph import RawGraph
from graphnmf.io.reader import build_network, parse_network
from graphnmf.io.tabular.adjacency_matrix import is_matrix
from graphnmf.io.tabular.table_parser import resolve_layout
from graphnmf.network import Network, as_index
from graphnmf.network.read_context import ReadContext

if TYPE_CHECKING:
    import networkx

# Anything that `as_network` converts.
NetworkLike: TypeAlias = Union[
    Network, str, PathLike, pd.DataFrame, np.ndarray, sparray, spmatrix, "networkx.Graph", "IGraph"
]


class IGraph(Protocol):
    """An `igraph.Graph`, typed structurally because igraph is not a dependency."""

    def get_edgelist(self) -> list[tuple[int, int]]: ...


LINK_ATTRIBUTES = ("weight", "relation", "time", "sign")
SAMPLE_ROWS = 200


def as_network(data: NetworkLike) -> Network:
    """Convert a graph, table, matrix or file to a `Network`.

    Models call this function on their input, so they accept the same types.

    Parameters
    ----------
    data : Network, networkx or igraph graph, DataFrame, square matrix or path
        A graph's edge attributes `weight`, `relation` and `time` and all its node attributes are
        kept, and so is its direction. A DataFrame is interpreted like the equivalent file. A
        matrix may be dense or sparse. A path is read with the default options of `read_network`.

    Returns
    -------
    Network
        `data` itself if it is a `Network`. The ids of a graph, an edge DataFrame or a labelled
        matrix are preserved. Those of an unlabelled matrix, or of an igraph graph without vertex
        names, are 0 to n - 1.

    Raises
    ------
    InputError
        If `data` is empty or ambiguous, is a non-square array, or has an invalid weight.

    Examples
    --------
    >>> import graphnmf as gn
    >>> import numpy as np
    >>> network = gn.as_network(np.array([[0, 2, 0], [2, 0, 3], [0, 3, 0]]))
    >>> network.n_nodes, network.weight.tolist()
    (3, [2.0, 3.0])
    """
    if isinstance(data, Network):
        return data
    if isinstance(data, str | PathLike):
        return parse_network(data)
    context = ReadContext(ReadOptions().get_params())
    if isinstance(data, pd.DataFrame):
        return _from_frame(data, context)
    if hasattr(data, "is_multigraph"):
        raw_graph = _convert_networkx(data)
    elif hasattr(data, "get_edgelist"):
        raw_graph = _convert_igraph(data)
    else:
        raw_graph = convert_square_matrix(data)
    return build_network(raw_graph, None, context)


def _from_frame(frame: pd.DataFrame, context: ReadContext) -> Network:
    """Read `frame` like its file, except that an edge list's ids are not converted to text."""
    if (matrix := as_labelled_matrix(frame)) is not None:
        return build_network(convert_square_matrix(matrix, as_index(matrix.index)), None, context)
    table = move_index_to_columns(frame)
    names = list(table.columns) if has_header(frame) else [""] * table.shape[1]
    table = table.set_axis(deduplicate_names(names), axis=1).rename_axis(None)
    has_pairs = len(table) > 0 and table.shape[1] > 1
    if has_pairs and (find_directed_endpoints(names) or not _is_matrix_candidate(frame)):
        # If the layout is ambiguous, `parse_network` raises the error with tested remedies.
        with suppress(AmbiguousInputError):
            form, hints = resolve_layout(table, has_header(frame), False, context)
            if form == "edges":
                return build_network(RawGraph(table, is_table=True, hints=hints), None, context)
    return parse_network(frame)


def _is_matrix_candidate(frame: pd.DataFrame) -> bool:
    return is_matrix(convert_frame_to_grid(frame.head(max(SAMPLE_ROWS, frame.shape[1] + 2))))


def _convert_networkx(graph: Any) -> RawGraph:
    # Without iter(), list() traverses the edges twice, the first time for their count.
    edges = list(iter(graph.edges(data=True)))
    source, target, edge_data = ([edge[index] for edge in edges] for index in range(3))
    endpoints = {"source": as_index(source), "target": as_index(target)}
    present = set().union(*edge_data)
    names = [name for name in LINK_ATTRIBUTES if name in present]
    attributes = {name: [data.get(name) for data in edge_data] for name in names}
    nodes = pd.DataFrame(list(graph.nodes.values()), index=as_index(graph))
    table, hints = _build_edge_table(endpoints, attributes), {"directed": graph.is_directed()}
    return RawGraph(table, nodes.rename(columns=str), hints=hints)


def _convert_igraph(graph: Any) -> RawGraph:
    """Convert an igraph graph, whose vertices are indices with their ids in an attribute."""
    columns = {name: graph.vs[name] for name in graph.vs.attributes()}
    ids = as_index(pd.RangeIndex(graph.vcount()))
    for name in ("_nx_name", "name"):
        if name in columns and (names := as_index(columns[name])).is_unique and not names.hasnans:
            ids = names
            del columns[name]
            break
    indices = pd.DataFrame(graph.get_edgelist(), columns=["source", "target"], dtype=int)
    endpoints = {endpoint: ids[indices[endpoint]] for endpoint in indices}
    attributes = {name: graph.es[name] for name in LINK_ATTRIBUTES if name in graph.es.attributes()}
    table, hints = _build_edge_table(endpoints, attributes), {"directed": graph.is_directed()}
    return RawGraph(table, pd.DataFrame(columns, index=ids), hints=hints)


def _build_edge_table(
    endpoints: dict[str, pd.Index], attributes: dict[str, list[Any]]
) -> pd.DataFrame:
    """Return the edge table without all-None `attributes`. A missing weight defaults to 1."""
    used = {name: cells for name, cells in attributes.items() if cells.count(None) < len(cells)}
    if "weight" in used:
        used["weight"] = [1.0 if weight is None else weight for weight in used["weight"]]
    return pd.DataFrame(endpoints | used)
