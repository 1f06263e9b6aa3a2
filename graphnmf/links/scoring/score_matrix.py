"""Implicit score matrices, which score any node pair without storing all pairs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import Protocol, runtime_checkable

import numpy as np
from scipy import sparse

from graphnmf.caching import cached_property
from graphnmf.fitting.batching import ENTRIES_PER_STEP, map_batches
from graphnmf.fitting.model import Steps
from graphnmf.fitting.operators import with_values
from graphnmf.fitting.parallel import map_blocks
from graphnmf.links.batching import COUNTING_STEP, PAIRS_PER_BLOCK, RANKING_STEP
from graphnmf.links.graph import LinkGraph, to_canonical_csr, unpack_csr
from graphnmf.links.scoring import kernels, top_k
from graphnmf.network.pairs import Pairs

Factors = tuple[np.ndarray, np.ndarray]

# Just under 1/2, so that the bounds prune pairs that tie within float32 precision.
_BOUND_FACTOR = 0.499999
_MAX_PROBES = 200_000
_SORT_COST_PER_VALUE = 20
# The speedup of a dense product over a sparse one, and the maximum size for using it.
_DENSE_SPEEDUP, _MAX_DENSE_NODES = 30, 4000
_MAX_EXHAUSTIVE_NODES = 1000  # Up to this size, exhaustive search is faster than pruning.
# Up to this size, it replaces a pruned search that has already cost as much.
_MAX_FALLBACK_NODES, _PAIRS_PER_PROBE = 5000, 1000


class Scorer(Protocol):
    def score_pairs(self, pairs: Pairs) -> np.ndarray:
        """Return the score of each of `pairs`."""

    def find_top_pairs(self, graph: LinkGraph, n: int) -> Steps[Pairs]:
        """Return the top `n` candidates, unordered. Those that score ≤ 0 can be omitted."""


@runtime_checkable
class RowScorer(Protocol):
    """A `Scorer` for which whole rows are much cheaper than separate pairs.

    Unless it is a `ScoreMatrix`, sources with the same neighbours must have the same row.
    """

    def score_rows(self, sources: np.ndarray) -> np.ndarray:
        """Return the rows `sources` as a dense array, in which an unsupported pair scores 0."""


@dataclass(frozen=True, eq=False)
class ScoreMatrix:
    """A sparse product plus low-rank terms.

    It is the symmetric matrix `left·right + (W·Hᵀ + H·Wᵀ)/2`, or `left·right + W·Hᵀ` if
    `is_directed`.
    """

    left: sparse.csr_array
    right: sparse.csr_array
    factors: Factors
    is_directed: bool = False

    @classmethod
    def from_product(
        cls, left: sparse.sparray, right: sparse.sparray, is_directed: bool = False
    ) -> ScoreMatrix:
        empty = np.empty((left.shape[0], 0), np.float32)
        return cls(to_canonical_csr(left), to_canonical_csr(right), (empty, empty), is_directed)

    @classmethod
    def from_symmetrized_product(cls, left: sparse.sparray, right: sparse.sparray) -> ScoreMatrix:
        """Build `left·right` plus its transpose."""
        stacked_left = sparse.hstack([to_canonical_csr(left), to_canonical_csr(right.T)], "csr")
        stacked_right = sparse.vstack([to_canonical_csr(right), to_canonical_csr(left.T)])
        return cls.from_product(stacked_left, stacked_right)

    @classmethod
    def from_matrix(
        cls, matrix: sparse.sparray | np.ndarray, is_directed: bool = False
    ) -> ScoreMatrix:
        return cls.from_product(
            sparse.eye_array(matrix.shape[0], format="csr"), matrix, is_directed
        )

    @classmethod
    def from_factors(cls, factors: Factors, is_directed: bool = False) -> ScoreMatrix:
        zeros = sparse.csr_array((len(factors[0]),) * 2)
        return cls.from_matrix(zeros, is_directed).with_factors(factors)

    def with_factors(self, factors: Factors) -> ScoreMatrix:
        w, h = factors
        if self.factors[0].size:
            w, h = np.hstack([self.factors[0], w]), np.hstack([self.factors[1], h])
        w, h = np.ascontiguousarray(w, np.float32), np.ascontiguousarray(h, np.float32)
        return replace(self, factors=(w, h))

    @cached_property
    def transposed(self) -> ScoreMatrix:
        left, right = to_canonical_csr(self.right.T), to_canonical_csr(self.left.T)
        factors = self.factors[::-1] if self.is_directed else self.factors
        return ScoreMatrix(left, right, factors, self.is_directed)

    def to_directed(self) -> ScoreMatrix:
        """Return the same scores, with the low-rank term as a single product."""
        if self.is_directed:
            return self
        w, h = self.factors
        return replace(self, factors=(np.hstack([w, h]) / 2, np.hstack([h, w])), is_directed=True)

    def _to_double_cover(self) -> ScoreMatrix:
        """Return the symmetric matrix `[[0, S], [Sᵀ, 0]]`, where S is this one."""
        (w, h), transposed = self.to_directed().factors, self.transposed
        left = sparse.block_diag([self.left, transposed.left], "csr")
        right = sparse.block_array([[None, self.right], [transposed.right, None]], format="csr")
        senders, receivers = np.zeros((2, 2 * len(w), w.shape[1]), np.float32)
        senders[: len(w)], receivers[len(w) :] = 2**0.5 * w, 2**0.5 * h
        return ScoreMatrix.from_product(left, right).with_factors((senders, receivers))

    @property
    def _csr_arrays(self) -> tuple[kernels.Arrays, kernels.Arrays]:
        return unpack_csr(self.left), unpack_csr(self.right)

    @property
    def walk_counts(self) -> np.ndarray:
        """The number of terms of `left·right` that pass through each intermediate index."""
        arrivals = np.bincount(self.left.indices, minlength=self.left.shape[1])
        return arrivals * np.diff(self.right.indptr)

    def score_pairs(self, pairs: Pairs) -> np.ndarray:
        order = np.argsort(pairs[0], kind="stable")
        scores, terms = np.empty(len(order)), (*self._csr_arrays, self.factors, self.is_directed)

        def score_block(start: int, stop: int) -> None:
            block = order[start:stop]
            sources, targets = (nodes[block].astype(np.int32) for nodes in pairs)
            scores[block] = kernels.score_pairs(*terms, sources, targets)

        map_blocks(score_block, len(order), PAIRS_PER_BLOCK)
        return scores

    def score_rows(self, sources: np.ndarray) -> np.ndarray:
        """Return the rows `sources` as a dense array."""
        return self._add_low_rank(self.left[sources] @ self.right, sources, slice(None))

    def score_nonzero_columns(self, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray | slice]:
        """Return `score_rows` and its columns, which omit the all-zero ones if most are."""
        terms, is_nonzero = self.left[sources] @ self.right, self._has_loadings.copy()
        is_nonzero[terms.indices] = True
        if is_nonzero.mean() > 0.5:
            return self._add_low_rank(terms, sources, slice(None)), slice(None)
        columns = np.flatnonzero(is_nonzero)
        return self._add_low_rank(terms[:, columns], sources, columns), columns

    @cached_property
    def _has_loadings(self) -> np.ndarray:
        return np.logical_or(self.factors[0].any(axis=1), self.factors[1].any(axis=1))

    def _add_low_rank(
        self, terms: sparse.csr_array, sources: np.ndarray, columns: np.ndarray | slice
    ) -> np.ndarray:
        w, h = self.factors
        if not w.size:
            return terms.toarray()
        if self.is_directed:
            rows = w[sources].dot(h[columns].T)
        else:
            rows = (w[sources] / 2).dot(h[columns].T)
            rows += (h[sources] / 2).dot(w[columns].T)
        rows[terms.tocoo().coords] += terms.data
        return rows

    def find_top_pairs(self, graph: LinkGraph, n: int) -> Steps[Pairs]:
        """Return the top `n` candidates with a score, unordered. Factors must be non-negative."""
        if graph.is_directed:
            return (yield from search_double_cover(self._to_double_cover(), graph, n))
        size, n_nodes = np.clip(n, 1, max(graph.n_candidates, 1)), graph.n_nodes
        scores, keys = np.full(size, -np.inf), np.zeros(size, np.int64)
        terms = *self._csr_arrays, self.factors, pack_constraints(graph)
        has_factors = self.factors[0].size > 0
        is_exhaustive = has_factors and n_nodes <= _MAX_EXHAUSTIVE_NODES
        if not is_exhaustive:
            has_fallback = has_factors and n_nodes <= _MAX_FALLBACK_NODES
            probes = n_nodes + (n_nodes**2 // _PAIRS_PER_PROBE if has_fallback else _MAX_PROBES)
            index = *(yield from _build_search_index(self.factors)), _compute_row_maxima(self.right)
            progress = np.array([0, probes, ENTRIES_PER_STEP])
            while progress[0] < n_nodes and not is_exhaustive:
                yield RANKING_STEP
                top_k.search_with_bounds(*terms, index, (scores, keys, progress))
                is_exhaustive = has_fallback and progress[1] < 0
        if is_exhaustive:
            scores[:], keys[:] = -np.inf, 0
            top_k.search_all_pairs(*terms, (scores, keys))
        return np.divmod(keys[scores > -np.inf][:n] * kernels.HASH_INVERSE, n_nodes)

    def keep_top_k(self, graph: LinkGraph, max_per_row: int) -> Steps[sparse.csr_array]:
        """Return the entries of `left·right` in either endpoint's top `max_per_row` candidates.

        In a directed `graph`, only the source's top candidates count.
        """
        columns = yield from self._select_transposed_top_k(graph, max_per_row)
        return to_canonical_csr(columns.T if graph.is_directed else columns.maximum(columns.T))

    def select_row_top_k(self, graph: LinkGraph, max_per_row: int) -> Steps[sparse.csr_array]:
        """Return the top `max_per_row` candidates of each row of `left·right`."""
        return to_canonical_csr((yield from self._select_transposed_top_k(graph, max_per_row)).T)

    def _select_transposed_top_k(
        self, graph: LinkGraph, max_per_row: int
    ) -> Steps[sparse.csr_array]:
        n, k = graph.n_nodes, min(max_per_row, graph.n_nodes)
        terms = *self._csr_arrays, pack_constraints(graph)

        def select_block(offset: int, start: int, stop: int) -> sparse.csr_array:
            rows = kernels.select_row_top_k(*terms, offset + start, offset + stop, k)
            return sparse.csr_array(rows, shape=(stop - start, n))

        def select_batch(rows: slice) -> list[sparse.csr_array]:
            length = rows.stop - rows.start
            return map_blocks(partial(select_block, rows.start), length, max(512, length // 8))

        yield COUNTING_STEP
        lengths = np.diff(self.right.indptr)[self.left.indices].astype(float)
        walks = with_values(self.left, lengths) @ np.ones(self.left.shape[1])
        blocks = list(chain(*(yield from map_batches(select_batch, walks, COUNTING_STEP))))
        yield COUNTING_STEP
        # Transposing sorts the indices, in linear time.
        columns = (sparse.vstack(blocks) if len(blocks) > 1 else blocks[0]).T.tocsr()
        del blocks
        yield COUNTING_STEP
        return columns

    def precompute_if_dense(self) -> Steps[ScoreMatrix]:
        """Return the same scores, materialized if a dense product is faster than a sparse one."""
        n, n_intermediates = self.left.shape
        dense_cost = n * n * n_intermediates / _DENSE_SPEEDUP
        if n > _MAX_DENSE_NODES or self.walk_counts.sum() < max(dense_cost, ENTRIES_PER_STEP):
            return self
        right = self.right.toarray()

        def multiply_rows(rows: slice) -> sparse.csr_array:
            return to_canonical_csr(self.left[rows].toarray() @ right)

        costs = np.full(n, n * n_intermediates / _DENSE_SPEEDUP)
        blocks = yield from map_batches(multiply_rows, costs, COUNTING_STEP)
        return ScoreMatrix.from_matrix(sparse.vstack(blocks), self.is_directed).with_factors(
            self.factors
        )

    def drop_hubs(self, max_walks: int) -> ScoreMatrix:
        """Drop the least informative intermediates, the hubs, down to `max_walks` terms."""
        if (walks := self.walk_counts).sum() <= max_walks:
            return self
        ascending = np.argsort(walks, kind="stable")
        kept = np.sort(ascending[walks[ascending].cumsum() <= max_walks])
        left, right = to_canonical_csr(self.left[:, kept]), to_canonical_csr(self.right[kept])
        return replace(self, left=left, right=right)


@dataclass(frozen=True, eq=False)
class LazyScores:
    """A `Scorer` that calls `build` on first use."""

    build: Callable[[], ScoreMatrix]

    @cached_property
    def scores(self) -> ScoreMatrix:
        return self.build()

    def score_pairs(self, pairs: Pairs) -> np.ndarray:
        return self.scores.score_pairs(pairs)

    def find_top_pairs(self, graph: LinkGraph, n: int) -> Steps[Pairs]:
        return self.scores.find_top_pairs(graph, n)


@dataclass(frozen=True, eq=False)
class ShiftedScores:
    """A `Scorer` that adds `shift`, which is then the score of a pair with no supporting paths."""

    scores: ScoreMatrix
    shift: float

    def score_pairs(self, pairs: Pairs) -> np.ndarray:
        return self.scores.score_pairs(pairs) + self.shift

    def find_top_pairs(self, graph: LinkGraph, n: int) -> Steps[Pairs]:
        return self.scores.find_top_pairs(graph, n)


def search_double_cover(scorer: Scorer, graph: LinkGraph, n: int) -> Steps[Pairs]:
    """Return the top `n` candidates of a directed `graph`, by a `scorer` of its double cover."""
    cover = graph.double_cover
    loops = sparse.eye_array(cover.n_nodes, k=graph.n_nodes)
    cover = replace(cover, weights=to_canonical_csr(cover.weights + loops + loops.T))
    pairs = yield from scorer.find_top_pairs(cover, n)
    return np.minimum(*pairs), np.maximum(*pairs) - graph.n_nodes


def index_loadings(factors: Factors) -> Steps[kernels.Arrays]:
    """Return the halved loadings of `[W, H]` in CSC form, each component's in descending order."""
    starts, nodes, loadings = top_k.group_by_component(factors)
    loadings *= _BOUND_FACTOR

    def sort_components(components: slice) -> None:
        for start, stop in pairwise(starts[components.start : components.stop + 1]):
            order = start + np.argsort(-loadings[start:stop])
            nodes[start:stop], loadings[start:stop] = nodes[order], loadings[order]

    yield from map_batches(sort_components, _SORT_COST_PER_VALUE * np.diff(starts), RANKING_STEP)
    return starts, nodes, loadings


def _build_search_index(factors: Factors) -> Steps[kernels.Arrays]:
    """Return `index_loadings`, and all nodes by descending norm."""
    by_component = yield from index_loadings(factors)
    squares = [np.einsum("ij,ij->i", factor, factor) for factor in factors]
    norms = np.sqrt(np.add(*squares, dtype=float) * _BOUND_FACTOR)
    shuffled = np.random.default_rng(0).permutation(len(norms)).astype(np.int32)
    by_norm = shuffled[np.argsort(-norms[shuffled], kind="stable")]
    return *by_component, by_norm, np.argsort(by_norm).astype(np.int32), norms


def _compute_row_maxima(matrix: sparse.csr_array) -> np.ndarray:
    """Compute each row's maximum absolute value. The result for an empty row is arbitrary."""
    return np.maximum.reduceat(np.r_[np.abs(matrix.data), 0], matrix.indptr[:-1])


def pack_constraints(graph: LinkGraph) -> tuple[np.ndarray, ...]:
    known = graph.target_matrix
    return known.indptr, known.indices, graph.node_types, graph.schema
