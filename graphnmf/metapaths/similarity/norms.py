"""Row norms of a matrix product, which normalize PathSim and HeteSim.

If computing all norms exceeds the budget, a randomized sketch gives a lower bound on each norm, and
so an upper bound on each score. A top-k search then computes exact norms only for candidates.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from operator import matmul

import numpy as np

from graphnmf.fitting.batching import SPARSE_COST, map_block_batches
from graphnmf.fitting.model import Step, Steps
from graphnmf.fitting.parallel import kernel
from graphnmf.schema.matrix_chain import CsrArrays, MatrixChain, RowBlock, get_csr_arrays

# The maximum number of multiplications for computing all norms exactly, instead of a sketch.
EXACT_NORM_BUDGET = 5e8
SKETCH_WIDTH = 64
PREPARING_PHASE = "Preparing the measures"
_ROUNDING_TOL = 1e-9


@dataclass(frozen=True, eq=False)
class Norms:
    """Row norms: `values` are exact where `is_exact`, and lower bounds elsewhere.

    `estimates` may be too high or too low.
    """

    values: np.ndarray
    is_exact: np.ndarray
    estimates: np.ndarray
    chain: MatrixChain | None = None
    power: int = 1

    @classmethod
    def from_exact(cls, values: np.ndarray) -> Norms:
        return cls(values, np.ones(len(values), dtype=bool), values)

    def refine_rows(self, rows: np.ndarray | slice) -> Steps[None]:
        """Make the `values` of `rows` exact, in place. Other threads may read them concurrently."""
        if self.chain is not None:
            indices = np.arange(len(self.values))[rows]
            inexact = np.unique(indices[~self.is_exact[indices]])
            squares = yield from _compute_squared_norms(self.chain, inexact)
            self.values[inexact] = squares ** (self.power / 2)
            self.is_exact[inexact] = True


def compute_row_norms(chain: MatrixChain, power: int = 1) -> Steps[Norms]:
    """Compute or bound the row norms of the non-negative product `chain`, raised to `power`."""
    n_rows = chain.shape[0]
    # The sketch is exact if the product passes through a small type, such as 20 venues.
    is_narrow = min(factor.shape[1] for factor in chain.matrices) <= SKETCH_WIDTH
    sketch_cost = 3 * SKETCH_WIDTH * chain.propagation_cost / SPARSE_COST
    budget = sketch_cost if is_narrow else EXACT_NORM_BUDGET
    if len(chain.matrices) == 1 or chain.cost <= budget:
        squares = yield from _compute_squared_norms(chain, np.arange(n_rows))
        return Norms.from_exact(squares ** (power / 2))
    leading, residual = yield from _estimate_squared_norms(chain)
    # The square of a sum of instance weights is at least the sum of their squares.
    square_sums = np.ones(chain.shape[1])
    for factor in chain.matrices[::-1]:
        square_sums = factor.power(2) @ square_sums
    estimates = np.maximum(leading + residual, square_sums) ** (power / 2)
    bounds = (np.maximum(leading, square_sums) * (1 - _ROUNDING_TOL)) ** (power / 2)
    # The sketch's rounding error scales with its largest rows, and can exceed the smallest.
    is_exact = is_narrow & (residual <= _ROUNDING_TOL**2 * leading)
    return Norms(np.where(is_exact, estimates, bounds), is_exact, estimates, chain, power)


def _compute_squared_norms(chain: MatrixChain, rows: np.ndarray) -> Steps[np.ndarray]:
    *head, last = chain.matrices
    if not head:
        return (last.power(2) @ np.ones(chain.shape[1]))[rows]

    def compute_sparse(start: int, stop: int) -> np.ndarray:
        left = reduce(matmul, head[1:], head[0][rows[start:stop]])
        return _sum_row_squares(get_csr_arrays(left), get_csr_arrays(last), chain.shape[1])

    def compute_dense(start: int, stop: int) -> np.ndarray:
        columns = RowBlock(rows[start:stop]).compute_sum([chain])
        return np.einsum("ij,ij->j", columns, columns)

    strategies = [
        (SPARSE_COST * chain.cost / chain.shape[0], compute_sparse, chain.rows_per_block),
        (chain.propagation_cost, compute_dense, chain.dense_block_size),
    ]
    cost, compute, block_size = min(strategies, key=lambda strategy: strategy[0])
    blocks = yield from map_block_batches(PREPARING_PHASE, compute, len(rows), cost, block_size)
    return np.concatenate([np.empty(0), *blocks])


def _estimate_squared_norms(chain: MatrixChain) -> Steps[tuple[np.ndarray, np.ndarray]]:
    """Return the squared row norms within M's leading subspace, and estimates of the residual.

    The first term is exact, and hubs make it dominant.
    """
    rng = np.random.default_rng(0)
    width = min(SKETCH_WIDTH, *(factor.shape[1] for factor in chain.matrices))
    sketch = yield from _propagate_columns(chain, rng.normal(size=(chain.shape[0], width)))
    yield Step(PREPARING_PHASE)
    basis, _ = np.linalg.qr(sketch)
    yield Step(PREPARING_PHASE)
    probes = rng.normal(size=(chain.shape[1], width)) / np.sqrt(width)
    probes -= basis @ (basis.T @ probes)
    leading = yield from _propagate_columns(chain.transposed, basis)
    residual = yield from _propagate_columns(chain.transposed, probes)
    return np.einsum("ij,ij->i", leading, leading), np.einsum("ij,ij->i", residual, residual)


def _propagate_columns(chain: MatrixChain, columns: np.ndarray) -> Steps[np.ndarray]:
    def propagate_block(start: int, stop: int) -> np.ndarray:
        return chain.propagate_block(columns[:, start:stop])

    cost = chain.propagation_cost
    blocks = yield from map_block_batches(PREPARING_PHASE, propagate_block, columns.shape[1], cost)
    return np.hstack(blocks)


@kernel
def _sum_row_squares(left: CsrArrays, right: CsrArrays, width: int) -> np.ndarray:
    """Return the squared row norms of `left @ right`, using a dense accumulator of `width`."""
    (starts, inner_indices, factors), (indptr, indices, data) = left, right
    norms, row_values = np.zeros(len(starts) - 1), np.zeros(width)
    for row in range(len(norms)):
        for left_entry in range(starts[row], starts[row + 1]):
            inner, factor = inner_indices[left_entry], factors[left_entry]
            for entry in range(indptr[inner], indptr[inner + 1]):
                row_values[indices[entry]] += factor * data[entry]
        total = 0.0
        for left_entry in range(starts[row], starts[row + 1]):
            inner = inner_indices[left_entry]
            for entry in range(indptr[inner], indptr[inner + 1]):
                total += row_values[indices[entry]] ** 2
                row_values[indices[entry]] = 0
        norms[row] = total
    return norms
