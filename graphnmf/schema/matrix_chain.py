"""A lazy product of sparse matrices, evaluated in blocks of rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import matmul

import numpy as np
from scipy import sparse

from graphnmf.caching import cached_property
from graphnmf.fitting.batching import BLOCK_SIZE
from graphnmf.fitting.parallel import kernel

_BLOCK_PRODUCTS = 2e6
# Enough for a depth-first traversal of the paths. More would not stay in the CPU cache.
_MAX_CACHED_PREFIXES, _MAX_CACHED_BYTES = 12, 32 << 20
# Below this many nodes, the overhead of a call exceeds the work on a block of `BLOCK_SIZE` rows.
_SMALL_NODE_COUNT = 4096

CsrArrays = tuple[np.ndarray, np.ndarray, np.ndarray]
Coordinates = tuple[np.ndarray, np.ndarray]


class Factor:
    """A matrix that several chains share, with its transpose and small products cached."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.matrix = matrix
        # Products are keyed by the other factor's `_key`, which avoids reference cycles.
        self._key = object()
        self._products: dict[object, Factor | None] = {}

    @cached_property
    def arrays(self) -> CsrArrays:
        return get_csr_arrays(self.matrix)

    @cached_property
    def transposed(self) -> Factor:
        return Factor(self.matrix.T.tocsr())

    def merge_with(self, other: Factor) -> Factor | None:
        """Return the product if it is no larger than its factors, as for author-paper-venue."""
        if other._key not in self._products:
            left, right = self.matrix, other.matrix
            is_small = np.diff(right.indptr)[left.indices].sum() <= left.nnz + right.nnz
            self._products[other._key] = Factor(left @ right) if is_small else None
        return self._products[other._key]


class MatrixChain:
    """The matrix M = F₁·F₂·…, stored as its factors."""

    def __init__(self, factors: Iterable[sparse.csr_array | Factor]) -> None:
        merged: list[Factor] = []
        for item in factors:
            factor = item if isinstance(item, Factor) else Factor(item)
            while merged and (product := merged[-1].merge_with(factor)):
                merged.pop()
                factor = product
            merged.append(factor)
        self.factors = tuple(merged)
        self.matrices = [factor.matrix for factor in merged]
        self.shape = self.matrices[0].shape[0], self.matrices[-1].shape[1]

    @cached_property
    def transposed(self) -> MatrixChain:
        return MatrixChain(factor.transposed for factor in self.factors[::-1])

    def propagate_block(self, block: np.ndarray) -> np.ndarray:
        """Return Mᵀ·`block`."""
        return reduce(_multiply_factor, self.factors, block)

    def compute_sparse_rows(self, rows: np.ndarray | slice) -> sparse.csr_array:
        return reduce(matmul, self.matrices[1:], self.matrices[0][rows])

    @cached_property
    def cost(self) -> float:
        """An upper bound on the number of multiplications needed to compute M."""
        total, counts = 0.0, np.ones(self.shape[0])
        for matrix in self.matrices:
            degrees = np.diff(matrix.indptr)
            total += counts @ degrees
            incoming = np.bincount(matrix.indices, np.repeat(counts, degrees), matrix.shape[1])
            counts = np.minimum(incoming, self.shape[0])
        return total

    @cached_property
    def propagation_cost(self) -> int:
        """The multiplications and zeroed entries per column of `propagate_block`."""
        return sum(matrix.nnz + matrix.shape[1] for matrix in self.matrices)

    @property
    def rows_per_block(self) -> int:
        """The number of rows per `compute_sparse_rows` call that keeps memory use bounded."""
        return int(self.shape[0] * _BLOCK_PRODUCTS / max(self.cost, _BLOCK_PRODUCTS)) + 1

    @cached_property
    def dense_block_size(self) -> int:
        """The number of rows per `RowBlock`."""
        n_nodes = max(max(matrix.shape) for matrix in self.matrices)
        return BLOCK_SIZE * min(max(_SMALL_NODE_COUNT // n_nodes, 1), BLOCK_SIZE)


class RowBlock:
    """Dense `rows` of sums of chains. Chains that start with the same factors share that work.

    Results are transposed, columns by `rows`, so that the kernels' inner loops are contiguous.
    """

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = np.asarray(rows, np.intp)
        self._prefixes: dict[tuple[Factor, ...], np.ndarray] = {}

    def compute_sum(self, chains: Sequence[MatrixChain]) -> np.ndarray:
        """Return the rows of the sum of `chains`, as a new array."""
        total = np.zeros((chains[0].shape[1], len(self.rows)))
        for chain in chains:
            self._add_product(chain.factors, total)
        return total

    def compute_entries(self, chain: MatrixChain, coordinates: Coordinates) -> np.ndarray:
        """Return `compute_sum([chain])[coordinates]`, computing only those entries."""
        if len(chain.factors) == 1:
            return self._get_prefix(chain.factors)[coordinates]
        block = self._get_prefix(chain.factors[:-1])
        return _gather_products(chain.factors[-1].transposed.arrays, block, *coordinates)

    def _add_product(self, factors: tuple[Factor, ...], out: np.ndarray) -> None:
        if len(factors) == 1:
            _copy_rows(factors[0].arrays, self.rows, out)
        else:
            _scatter_products(factors[-1].arrays, self._get_prefix(factors[:-1]), out)

    def _get_prefix(self, factors: tuple[Factor, ...]) -> np.ndarray:
        """Return the rows of the product of `factors`, from a least-recently-used cache."""
        if (block := self._prefixes.pop(factors, None)) is None:
            block = np.zeros((factors[-1].matrix.shape[1], len(self.rows)))
            self._add_product(factors, block)
            capacity = min(_MAX_CACHED_PREFIXES, _MAX_CACHED_BYTES // (block.nbytes + 1))
            while len(self._prefixes) > capacity:
                del self._prefixes[next(iter(self._prefixes))]
        self._prefixes[factors] = block
        return block


def get_csr_arrays(matrix: sparse.csr_array) -> CsrArrays:
    """Return `indptr`, `indices` and `data` in the dtypes that the kernels are compiled for."""
    indptr = matrix.indptr.astype(np.int32, copy=False)
    indices = matrix.indices.astype(np.int32, copy=False)
    return indptr.view(np.uint32), indices.view(np.uint32), matrix.data


def _multiply_factor(block: np.ndarray, factor: Factor) -> np.ndarray:
    product = np.zeros((factor.matrix.shape[1], block.shape[1]))
    _scatter_products(factor.arrays, np.ascontiguousarray(block), product)
    return product


@kernel
def _copy_rows(matrix: CsrArrays, rows: np.ndarray, out: np.ndarray) -> None:
    indptr, indices, data = matrix
    for column, row in enumerate(rows):
        for entry in range(indptr[row], indptr[row + 1]):
            out[indices[entry], column] += data[entry]


@kernel
def _gather_products(
    matrix: CsrArrays, block: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Return the entries of `matrix`·`block` at (`rows`, `columns`)."""
    indptr, indices, data = matrix
    out = np.zeros(len(rows))
    for index, row in enumerate(rows):
        for entry in range(indptr[row], indptr[row + 1]):
            out[index] += data[entry] * block[indices[entry], columns[index]]
    return out


@kernel
def _scatter_products(matrix: CsrArrays, block: np.ndarray, out: np.ndarray) -> None:
    """Add `matrix`ᵀ·`block` to `out`. Flat, unsigned indices make the inner loops cheaper."""
    indptr, indices, data = matrix
    width, values, sums = np.uint64(block.shape[1]), block.ravel(), out.ravel()
    for row in range(len(block)):
        start, n_nonzero = np.uint64(row) * width, 0
        for column in range(width):
            n_nonzero += values[start + column] != 0
        if n_nonzero:
            for entry in range(indptr[row], indptr[row + 1]):
                target, weight = np.uint64(indices[entry]) * width, data[entry]
                for column in range(width):
                    sums[target + column] += weight * values[start + column]
