"""The proximity matrix S that M-NMF factorizes, as a linear operator."""

from collections.abc import Generator, Iterator

import numpy as np
from scipy import linalg, sparse

from graphnmf.communities.modularity.graph import WeightedGraph
from graphnmf.fitting.model import run_steps
from graphnmf.fitting.operators import (
    gather_four_rows,
    gather_four_weights,
    multiply_sparse,
    with_values,
)
from graphnmf.fitting.parallel import kernel, map_blocks

# Above MAX_WALKS two-step walks, ‖S‖² is estimated from a sample of rows. Up to ten times as many
# walks are allowed in order to reach _TARGET_SAMPLE_ROWS.
MAX_WALKS, _TARGET_SAMPLE_ROWS = 3e7, 4000
# Another batch of candidate neighbourhoods is tried if the last selected one adds less than this
# fraction of the next candidate's squared norm.
_MIN_RESIDUAL, _MAX_BATCHES = 0.01, 6


class Proximity:
    """S = A + η·N·Nᵀ, where N is A with unit-norm rows. S is nearly dense and is never formed."""

    def __init__(self, graph: WeightedGraph, eta: float) -> None:
        self.graph, self.eta = graph, eta
        degrees = np.diff(graph.indptr)
        norms = _compute_row_norms(graph)
        self._left = self._scale_weights(eta / np.repeat(norms, degrees))
        self._right = self._scale_weights(1 / norms[graph.indices])
        self.squared_norm = self._compute_squared_norm(np.square(degrees, dtype=float).sum())

    def multiply(self, factor: np.ndarray, out: np.ndarray, scratch: np.ndarray) -> np.ndarray:
        """Write S·`factor` to `out`, overwriting `scratch`."""
        run_steps(self.iter_multiply(factor, out, scratch))
        return out

    def iter_multiply(
        self, factor: np.ndarray, out: np.ndarray, scratch: np.ndarray
    ) -> Generator[None, None, None]:
        """Compute `multiply` in steps, yielding after each pass over the links."""
        indptr, indices, weights = self.graph.links

        def multiply_block(start: int, stop: int) -> None:
            links = indptr[start : stop + 1], indices, weights, self._right.data
            _multiply_twice(*links, factor, out[start:stop], scratch[start:stop])

        map_blocks(multiply_block, len(out))
        yield
        multiply_sparse(self._left, scratch, out, add=True)
        yield

    def select_neighbourhoods(
        self,
        probes: np.ndarray,
        projected: np.ndarray,
        scratch: np.ndarray,
        rng: np.random.Generator,
    ) -> Generator[None, None, sparse.csr_array]:
        """Return, as rows, the columns of N that S amplifies most and in distinct directions.

        N·Nᵀ is the sum of the columns' outer products, so they are already close to a
        factorization. Pivoted QR selects them from two random sketches of Nᵀ·S. Their number is the
        column count of `probes`, `projected` and `scratch`, which are all overwritten.
        """
        rank, batch_size = projected.shape[1], 10 * projected.shape[1]

        def project_probes() -> Iterator[None]:
            rng.random(dtype=np.float32, out=probes)
            np.subtract(probes, 0.5, out=probes)
            yield
            yield from self.iter_multiply(probes, projected, scratch)

        yield from project_probes()
        sketch = multiply_sparse(self._right, projected, scratch)
        squares = np.add.reduceat(self._right.data.astype(float) ** 2, self.graph.indptr[:-1])
        amplification = np.einsum("ij,ij->i", sketch, sketch) / squares
        order = np.argsort(-amplification, kind="stable")[: (_MAX_BATCHES + 1) * batch_size]
        first_sketches, selected = sketch[order], np.empty(0, dtype=int)
        scales = (squares[order, None] ** -0.5).astype(np.float32)
        yield
        yield from project_probes()
        for stop in range(batch_size, _MAX_BATCHES * batch_size + 1, batch_size):
            rows = np.concatenate([selected, np.arange(stop - batch_size, min(stop, len(order)))])
            second_sketches = multiply_sparse(self._right[order[rows]], projected)
            sketches = np.hstack([first_sketches[rows], second_sketches]) * scales[rows]
            R, pivots = linalg.qr(sketches.T, mode="r", pivoting=True)
            selected = rows[pivots[:rank]]
            # A batch of near duplicates, such as a large clique, spans too few directions.
            if (
                stop >= len(order)
                or R[rank - 1, rank - 1] ** 2 >= _MIN_RESIDUAL * amplification[order[stop]]
            ):
                break
        selected = np.resize(selected, rank)
        return self._right[order[selected]] * scales[selected]

    def _scale_weights(self, factors: np.ndarray) -> sparse.csr_array:
        return with_values(self.graph.matrix, (self.graph.weights * factors).astype(np.float32))

    def _compute_squared_norm(self, n_walks: float) -> float:
        n_nodes = len(self.graph)
        rows = np.arange(n_nodes)
        stride = int(np.ceil(n_walks / MAX_WALKS))
        stride = min(stride, max(n_nodes // _TARGET_SAMPLE_ROWS, stride // 10), n_nodes)
        if stride > 1:
            # Rows with similar walk counts have similar norms, so stratify the sample by walk
            # count.
            by_walks = np.argsort(self.graph.matrix @ self.graph.degrees, kind="stable")
            rows = np.sort(by_walks[stride // 2 :: stride])

        def sum_block(start: int, stop: int) -> float:
            factors = self._left.data, self._right.data
            scratch = np.zeros(n_nodes), np.empty(len(self.graph.indices) + n_nodes, np.uint32)
            return _sum_squared_entries(*self.graph.links, *factors, rows[start:stop], *scratch)

        blocks = map_blocks(sum_block, len(rows), max(256, len(rows) // 16))
        return sum(blocks) * n_nodes / len(rows)


def normalize_adjacency(graph: WeightedGraph) -> sparse.csr_array:
    """Return N, the adjacency matrix with unit-norm rows."""
    return with_values(
        graph.matrix, graph.weights / _compute_row_norms(graph).repeat(graph.degrees)
    )


def _compute_row_norms(graph: WeightedGraph) -> np.ndarray:
    return np.sqrt(np.add.reduceat(graph.weights.astype(float) ** 2, graph.indptr[:-1]))


@kernel
def _multiply_twice(
    indptr: np.ndarray,
    indices: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    dense: np.ndarray,
    first_out: np.ndarray,
    second_out: np.ndarray,
) -> None:
    """Multiply `dense` by two matrices of one sparsity pattern, sharing the costly row fetches."""
    width = first_out.shape[1]
    for i in range(len(first_out)):
        for j in range(width):
            first_out[i, j] = second_out[i, j] = 0
        start, stop = int(np.int64(indptr[i])), int(np.int64(indptr[i + 1]))
        for p in range(start, stop, 4):
            a, b, c, d = gather_four_rows(indices, p, stop, dense)
            fa, fb, fc, fd = gather_four_weights(first, p, stop)
            ga, gb, gc, gd = gather_four_weights(second, p, stop)
            for j in range(width):
                w, x, y, z = dense[a, j], dense[b, j], dense[c, j], dense[d, j]
                first_out[i, j] += fa * w + fb * x + fc * y + fd * z
                second_out[i, j] += ga * w + gb * x + gc * y + gd * z


@kernel
def _sum_squared_entries(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    rows: np.ndarray,
    entries: np.ndarray,
    touched: np.ndarray,
) -> float:
    """Return the contribution to ‖S‖² of the lower triangle in `rows`, and of its transpose."""
    one, total = np.uint64(1), 0.0
    for i in rows:
        count, diagonal = np.uint64(0), 0.0
        for p in range(indptr[i], indptr[i + 1]):
            intermediate, step = indices[p], np.float64(left[p])
            if intermediate < i:
                entries[intermediate] += weights[p]
                touched[count], count = intermediate, count + one
            # Adjacency lists are sorted and the intermediate node's contains i, so the loop
            # terminates.
            q = np.uint64(indptr[intermediate])
            while step > 0 and indices[q] < i:
                target = indices[q]
                entries[target] += step * right[q]
                touched[count], count, q = target, count + one, q + one
            diagonal += step * right[q]
        total += diagonal**2
        # A repeated entry has been reset to 0, so it counts once.
        for index in range(count):
            j = touched[index]
            total += 2 * entries[j] ** 2
            entries[j] = 0
    return total
