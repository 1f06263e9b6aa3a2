"""Conversion of in-memory matrices, and readers for MatrixMarket and scipy .npz files."""

import io
import math
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from graphnmf.errors import InputError
from graphnmf.formatting import format_location
from graphnmf.io.files.input_file import InputFile
from graphnmf.io.parsing.column_names import is_in
from graphnmf.io.parsing.delimited import split_cells
from graphnmf.io.raw_graph import RawGraph, wrap_parse_errors
from graphnmf.limits import check_size
from graphnmf.network.read_context import Hints, ReadContext


def convert_square_matrix(matrix: Any, ids: pd.Index | None = None) -> RawGraph:
    """Convert an adjacency `matrix` to a raw graph. `ids` defaults to 0, ..., n - 1."""
    entries = to_coo_array(matrix)
    n_rows, n_columns = entries.shape
    if n_rows != n_columns:
        raise InputError(f"An adjacency matrix must be square, not {n_rows:,} by {n_columns:,}.")
    ids = pd.RangeIndex(n_rows) if ids is None else ids
    edges = {"source": ids[entries.row], "target": ids[entries.col], "weight": entries.data}
    table = pd.DataFrame(edges).set_axis(ids[entries.row])
    return RawGraph(table, pd.DataFrame(index=ids), hints=_infer_direction(*entries.coords))


def _infer_direction(rows: np.ndarray, columns: np.ndarray) -> Hints:
    """A matrix with entries in both triangles is directed, unless it proves to be symmetric."""
    return {"directed": True} if (rows < columns).any() and (rows > columns).any() else {}


def convert_labelled_entries(
    edges: pd.DataFrame, rows: pd.Index, columns: pd.Index, context: ReadContext
) -> RawGraph:
    """Convert `edges`, whose endpoints index `rows` and `columns`, to a one- or two-mode graph."""
    overlap = is_in(rows, columns).sum()
    is_square = len(rows) == len(columns)
    two_mode = context.resolve("two_mode", 2 * overlap <= max(len(rows), len(columns)))
    if not two_mode and is_square and not overlap:
        columns = rows
    indices = edges["source"].to_numpy(), edges["target"].to_numpy()
    edges = edges.assign(source=rows[indices[0]], target=columns[indices[1]])
    shape = f"a matrix of {len(rows):,} rows and {len(columns):,} columns"
    if not two_mode:
        context.add_note(f"Read {shape}, as a one-mode network.")
        ids = rows.append(columns).unique()
        hints = _infer_direction(indices[0], ids.get_indexer(columns)[indices[1]])
        return RawGraph(edges, pd.DataFrame(index=ids), hints=hints)
    context.add_note(f"Read {shape}, as a two-mode network.")
    types = ["row"] * len(rows) + ["column"] * len(columns)
    nodes = pd.DataFrame({"type": types}, index=rows.append(columns))
    return RawGraph(edges.assign(source_type="row", target_type="column"), nodes)


def convert_numbered_entries(
    edges: pd.DataFrame, shape: tuple[int, ...], index_base: int, context: ReadContext
) -> RawGraph:
    """Convert the `edges` of an unlabelled matrix, numbering its nodes from `index_base`."""
    check_size(nodes=max(shape) if shape[0] == shape[1] else sum(shape))
    context = context.with_hints(two_mode=shape[0] != shape[1])
    rows, columns = (pd.RangeIndex(index_base, index_base + size).astype("str") for size in shape)
    return convert_labelled_entries(edges, rows, columns, context)


def read_matrix_market(file: InputFile) -> RawGraph:
    """Read MatrixMarket, including Network Repository's dialect with the sizes in a comment."""
    banner = file.head.lstrip().partition("\n")[0].lower()
    comments = re.findall(r"(?m)^%.*\n|^[ \t]*\n", re.split(r"(?m)^[ \t]*[^%\s]", file.head)[0])
    grid = split_cells(file, " ", len(comments)).reindex(columns=range(3), fill_value="")
    grid = grid[(grid[0] != "") & ~grid[0].str.startswith("%")]
    sizes = comments[-1].strip("% \n").split() if comments else []
    is_in_comment = sizes[2:] == [str(len(grid))] and all(map(str.isdecimal, sizes))
    if len(grid) and not is_in_comment:
        sizes, grid = [size for size in grid.iloc[0] if size], grid.iloc[1:]
    if "complex" in banner or len(sizes) < 2 or not re.fullmatch(r"[0-9 ]{3,50}", " ".join(sizes)):
        raise InputError("A MatrixMarket file needs real entries under a line with its sizes.")
    if "skew" in banner:
        raise InputError(
            "This MatrixMarket file is skew-symmetric: each entry implies a negative one across "
            "the diagonal, and weights cannot be negative."
        )
    shape = int(sizes[0]), int(sizes[1])
    check_size(nodes=max(shape))
    is_array = "array" in banner
    edges = _parse_array(grid, shape, banner) if is_array else _parse_coordinates(grid, shape)
    if sizes[2:] and int(sizes[2]) > len(grid):
        raise InputError(f"The file declares {sizes[2]} entries, but ends after {len(grid):,}.")
    return convert_numbered_entries(edges, shape, 1, file.context)


def read_npz(file: InputFile) -> RawGraph:
    with wrap_parse_errors("a matrix from scipy.sparse.save_npz"):
        matrix = sparse.load_npz(io.BytesIO(file.data))
    return convert_stored_matrix(matrix, 0, file.context)


def to_coo_array(matrix: Any) -> sparse.coo_array:
    try:
        if hasattr(matrix, "check_format"):
            matrix = matrix.copy()
            matrix.check_format()
        entries = sparse.coo_array(matrix if sparse.issparse(matrix) else np.asarray(matrix, float))
        n_rows, n_columns = entries.shape
    except (TypeError, ValueError) as error:
        raise InputError(
            "Pass a Network, a networkx or igraph graph, a DataFrame or a square matrix of numbers."
        ) from error
    if entries.dtype.kind == "c":
        raise InputError("The entries of a matrix must be real numbers.")
    check_size(nodes=max(n_rows, n_columns), links=entries.nnz)
    is_valid = ~np.isnan(entries.data)
    if is_valid.all():
        return entries
    coords = [indices[is_valid] for indices in entries.coords]
    return sparse.coo_array((entries.data[is_valid], coords), entries.shape)


def convert_stored_matrix(matrix: Any, index_base: int, context: ReadContext) -> RawGraph:
    entries = to_coo_array(matrix)
    edges = pd.DataFrame({"source": entries.row, "target": entries.col, "weight": entries.data})
    edges = edges.set_axis(entries.row + index_base)
    return convert_numbered_entries(edges, entries.shape, index_base, context)


def _parse_coordinates(grid: pd.DataFrame, shape: tuple[int, int]) -> pd.DataFrame:
    edges = {}
    for axis, endpoint in enumerate(("source", "target")):
        cells = pa.array(grid[axis])
        is_integer = pc.and_(pc.ascii_is_decimal(cells), pc.less(pc.binary_length(cells), 10))
        edges[endpoint] = np.array(pc.if_else(is_integer, cells, "0").cast(pa.int64())) - 1
        if (outside := (edges[endpoint] < 0) | (edges[endpoint] >= shape[axis])).any():
            location = format_location(grid, outside)
            raise InputError(f"The entry at {location} lies outside the declared shape {shape}.")
    weights = {"weight": grid[2].array} if (grid[2].array != "").any() else {}
    return pd.DataFrame(edges | weights, grid.index, copy=False)


def _parse_array(grid: pd.DataFrame, shape: tuple[int, int], banner: str) -> pd.DataFrame:
    """Parse column-major entries. A symmetric matrix stores only its lower triangle."""
    is_symmetric = "symmetric" in banner and shape[0] == shape[1]
    n_expected = shape[0] * (shape[0] + 1) // 2 if is_symmetric else math.prod(shape)
    if len(grid) != n_expected:
        raise InputError(f"The declared sizes need {n_expected:,} entries, got {len(grid):,}.")
    column, row = (
        np.triu_indices(shape[0]) if is_symmetric else np.divmod(np.arange(n_expected), shape[0])
    )
    return pd.DataFrame({"source": row, "target": column, "weight": grid[0]})
