"""Multithreaded products of sparse matrices and tall dense factors."""

import numpy as np
from scipy import sparse

from graphnmf.fitting.parallel import BLOCK_ROWS, inner_kernel, kernel, map_blocks
from graphnmf.fitting.prefetch import prefetch_row

_PREFETCH_DISTANCE = 8


def multiply_sparse(
    matrix: sparse.csr_array, dense: np.ndarray, out: np.ndarray | None = None, add: bool = False
) -> np.ndarray:
    """Return `matrix @ dense` as a C-ordered float32 array. `matrix` has int32 indices.

    If `out` is passed, the product overwrites it, or is added to it if `add` is true.
    """
    result = np.empty((matrix.shape[0], dense.shape[1]), dtype=np.float32) if out is None else out
    dense = np.ascontiguousarray(dense)

    def multiply_block(start: int, stop: int) -> None:
        indptr = matrix.indptr[start : stop + 1]
        _multiply_rows(indptr, matrix.indices, matrix.data, dense, result[start:stop], add)

    map_blocks(multiply_block, len(result))
    return result


def compute_gram(factor: np.ndarray) -> np.ndarray:
    """Return `factor.T @ factor`, accumulating the row blocks in float64."""

    def multiply_block(start: int, stop: int) -> np.ndarray:
        return factor[start:stop].T @ factor[start:stop]

    return np.add.reduce(map_blocks(multiply_block, len(factor)), dtype=np.float64)


def compute_inner_product(left: np.ndarray, right: np.ndarray) -> float:
    """Return the Frobenius inner product of two float32 matrices, accumulated in float64."""

    def sum_block(start: int, stop: int) -> float:
        return _compute_dot(left[start:stop].ravel(), right[start:stop].ravel())

    return sum(map_blocks(sum_block, len(left), 4 * BLOCK_ROWS))


def to_csr32(matrix: sparse.sparray) -> sparse.csr_array:
    """Return a CSR copy of `matrix` with float32 data and int32 indices."""
    csr = matrix.tocsr()
    indices, indptr = csr.indices.astype(np.int32), csr.indptr.astype(np.int32)
    return sparse.csr_array((csr.data.astype(np.float32), indices, indptr), shape=csr.shape)


@kernel
def _multiply_rows(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    dense: np.ndarray,
    out: np.ndarray,
    add: bool,
) -> None:
    width = out.shape[1]
    for i in range(len(out)):
        if not add:
            for j in range(width):
                out[i, j] = 0
        start, stop = int(np.int64(indptr[i])), int(np.int64(indptr[i + 1]))
        for p in range(start, stop, 4):
            a, b, c, d = gather_four_rows(indices, p, stop, dense)
            wa, wb, wc, wd = gather_four_weights(data, p, stop)
            for j in range(width):
                out[i, j] += (
                    wa * dense[a, j] + wb * dense[b, j] + wc * dense[c, j] + wd * dense[d, j]
                )


@inner_kernel
def gather_four_rows(indices: np.ndarray, p: int, stop: int, dense: np.ndarray) -> tuple:
    """Return `indices[p:p + 4]`, repeating the last entry before `stop`, and prefetch later rows.

    Processing four rows of `dense` at a time overlaps their cache misses and quarters the
    writes.
    """
    for offset in range(_PREFETCH_DISTANCE, _PREFETCH_DISTANCE + 4):
        prefetch_row(dense, indices[np.uint64(min(p + offset, len(indices) - 1))])
    q, r, s = _get_next_indices(p, stop)
    return indices[np.uint64(p)], indices[q], indices[r], indices[s]


@inner_kernel
def gather_four_weights(data: np.ndarray, p: int, stop: int) -> tuple:
    """Return `data[p:p + 4]`, with zeros from `stop` on to cancel the repeated rows."""
    q, r, s = _get_next_indices(p, stop)
    # Multiplying by a mask keeps the kernel branch-free.
    has_q, has_r, has_s = p + 1 < stop, p + 2 < stop, p + 3 < stop
    return data[np.uint64(p)], data[q] * has_q, data[r] * has_r, data[s] * has_s


@inner_kernel
def _get_next_indices(p: int, stop: int) -> tuple:
    last = stop - 1
    return np.uint64(min(p + 1, last)), np.uint64(min(p + 2, last)), np.uint64(min(p + 3, last))


@kernel
def _compute_dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for i in range(len(left)):
        total += np.float64(left[i]) * right[i]
    return total


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """Return a matrix with the sparsity pattern of `matrix` and the data `values`."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)
