"""Degree-normalized counts of three-hop paths, computed one row at a time."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphnmf.fitting.batching import ENTRIES_PER_STEP
from graphnmf.fitting.model import Steps
from graphnmf.fitting.operators import with_values
from graphnmf.fitting.parallel import kernel, map_blocks
from graphnmf.links.batching import PAIRS_PER_BLOCK, RANKING_STEP
from graphnmf.links.graph import LinkGraph, unpack_csr
from graphnmf.links.scoring.kernels import (
    HASH_INVERSE,
    LOOKUP_COST,
    Arrays,
    allocate_row,
    count_walks,
    expand_row,
    lookup_entry,
    mask_known_links,
    push_heap,
)
from graphnmf.links.scoring.score_matrix import (
    ScoreMatrix,
    Scorer,
    pack_constraints,
    search_double_cover,
)
from graphnmf.network.pairs import Pairs

_MIN_SEARCH_BUDGET, _SEARCH_BUDGET_PER_LINK = 1_000_000_000, 500


def build_three_hop_scores(graph: LinkGraph) -> Steps[Scorer]:
    """Build `A·N·A`, where A is the binary adjacency matrix and `N = D^-½·A·D^-½`.

    In a directed graph the paths are x → u ← v → y, which are those of its double cover.
    """
    if graph.is_directed:
        return _CoverScores((yield from _build_symmetric_scores(graph.double_cover)), graph.n_nodes)
    return (yield from _build_symmetric_scores(graph))


def _build_symmetric_scores(graph: LinkGraph) -> Steps["ScoreMatrix | ThreeHopScores"]:
    pattern, scales = graph.pattern, np.maximum(graph.degrees, 1) ** -0.5
    normalized = with_values(pattern, scales.repeat(graph.degrees) * scales[pattern.indices])
    two_hop = ScoreMatrix.from_product(pattern, normalized)
    if (dense := (yield from two_hop.precompute_if_dense())) is two_hop:
        return ThreeHopScores(graph, normalized)
    return (yield from ScoreMatrix.from_product(dense.right, pattern).precompute_if_dense())


@dataclass(frozen=True, eq=False)
class ThreeHopScores:
    """The `Scorer` of `graph.pattern · normalized · graph.pattern`, which stores no product."""

    graph: LinkGraph
    normalized: sparse.csr_array

    @property
    def _csr_arrays(self) -> tuple[Arrays, Arrays]:
        return unpack_csr(self.graph.pattern), unpack_csr(self.normalized)

    def score_pairs(self, pairs: Pairs) -> np.ndarray:
        order = np.argsort(pairs[0], kind="stable")
        scores = np.empty(len(order))

        def score_block(start: int, stop: int) -> None:
            block = order[start:stop]
            sources, targets = (nodes[block].astype(np.int32) for nodes in pairs)
            scores[block] = _score_pairs(*self._csr_arrays, sources, targets)

        map_blocks(score_block, len(order), PAIRS_PER_BLOCK)
        return scores

    def score_rows(self, sources: np.ndarray) -> np.ndarray:
        """Return the rows `sources` as a dense array."""
        return _score_rows(*self._csr_arrays, sources.astype(np.int32))

    def find_top_pairs(self, graph: LinkGraph, n: int) -> Steps[Pairs]:
        """Return the top `n` candidates with a score, unordered.

        Rows are searched in order of descending degree. If the budget of path steps runs out, the
        pairs of two unsearched nodes are omitted.
        """
        size = np.clip(n, 1, max(graph.n_candidates, 1))
        heap = np.full(size, -np.inf), np.zeros(size, np.int64)
        order = np.argsort(-self.graph.degrees, kind="stable")
        index = order, np.argsort(order)
        budget, n_done = max(_MIN_SEARCH_BUDGET, _SEARCH_BUDGET_PER_LINK * graph.n_links), 0
        while n_done < graph.n_nodes and budget > 0:
            yield RANKING_STEP
            arrays = *self._csr_arrays, pack_constraints(graph), index, heap
            n_done, cost = _search_rows(*arrays, n_done, ENTRIES_PER_STEP)
            budget -= cost
        return np.divmod(heap[1][heap[0] > -np.inf][:n] * HASH_INVERSE, graph.n_nodes)


@dataclass(frozen=True, eq=False)
class _CoverScores:
    """The `Scorer` of a directed graph with `n_nodes`, from the `scores` of its double cover."""

    scores: ScoreMatrix | ThreeHopScores
    n_nodes: int

    def score_pairs(self, pairs: Pairs) -> np.ndarray:
        return self.scores.score_pairs((pairs[0], self.n_nodes + pairs[1]))

    def score_rows(self, sources: np.ndarray) -> np.ndarray:
        return self.scores.score_rows(sources)[:, self.n_nodes :]

    def find_top_pairs(self, graph: LinkGraph, n: int) -> Steps[Pairs]:
        return search_double_cover(self.scores, graph, n)


@kernel
def _score_pairs(
    pattern: Arrays, normalized: Arrays, sources: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Compute the scores of pairs in which equal `sources` are contiguous."""
    indptr, columns, _ = pattern
    scores, row = np.zeros(len(sources)), allocate_row(len(indptr) - 1)
    sums, owners, _ = row
    stop = 0
    while stop < len(sources):
        start, x, n_lookups = stop, np.int64(sources[stop]), 0
        while stop < len(sources) and sources[stop] == x:
            n_lookups += indptr[targets[stop] + 1] - indptr[targets[stop]]
            stop += 1
        lookup_cost = LOOKUP_COST * n_lookups * (indptr[x + 1] - indptr[x])
        is_expanded = count_walks(pattern, normalized, x) < lookup_cost
        if is_expanded:
            expand_row(pattern, normalized, x, row, x)
        for pair in range(start, stop):
            for v in columns[indptr[targets[pair]] : indptr[targets[pair] + 1]]:
                if not is_expanded:
                    scores[pair] += lookup_entry(pattern, normalized, x, np.int64(v))
                elif owners[v] == x:
                    scores[pair] += sums[v]
    return scores


@kernel
def _score_rows(pattern: Arrays, normalized: Arrays, sources: np.ndarray) -> np.ndarray:
    indptr, columns, _ = pattern
    scores, row = np.zeros((len(sources), len(indptr) - 1)), allocate_row(len(indptr) - 1)
    sums, _, touched = row
    for index in range(len(sources)):
        for v in touched[: expand_row(pattern, normalized, np.int64(sources[index]), row, index)]:
            for y in columns[indptr[v] : indptr[v + 1]]:
                scores[index, y] += sums[v]
    return scores


@kernel
def _search_rows(
    pattern: Arrays,
    normalized: Arrays,
    constraints: Arrays,
    index: Arrays,
    heap: Arrays,
    n_done: int,
    max_cost: int,
) -> tuple[int, int]:
    """Push candidates to `heap` from their endpoint of higher degree; return progress and cost.

    `index` holds the nodes by descending degree, and the inverse of that permutation.
    """
    (order, ranks), (types, schema) = index, constraints[2:]
    n, cost = len(types), 0
    two_hop, three_hop, excluded = allocate_row(n), allocate_row(n), np.full(n, -1, np.int32)
    while n_done < n and cost < max_cost:
        x = np.int64(order[n_done])
        n_done += 1
        # `normalized` has spectral norm 1, so no score exceeds √(k_x·k_y) ≤ k_x.
        if pattern[0][x + 1] - pattern[0][x] < heap[0][0]:
            return n, cost
        if not schema[types[x]].any():
            continue
        cost += count_walks(pattern, normalized, x) + 1
        nodes = two_hop[2][: expand_row(pattern, normalized, x, two_hop, x)]
        left = np.array([0, len(nodes)], np.int32), nodes, two_hop[0][nodes]
        if left[2].sum() < heap[0][0]:
            continue
        cost += count_walks(left, pattern, 0)
        mask_known_links(constraints, x, excluded)
        for y in three_hop[2][: expand_row(left, pattern, 0, three_hop, x)]:
            if three_hop[0][y] < heap[0][0] or ranks[y] < ranks[x]:
                continue
            if excluded[y] != x and schema[types[x], types[y]]:
                push_heap(heap, three_hop[0][y], x * n + y)
    return n_done, cost
