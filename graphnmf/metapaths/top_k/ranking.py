"""Exact top-k targets per source, by a dense or sparse scan, or by an index with upper bounds."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphnmf.fitting.batching import COST_PER_STEP, SPARSE_COST, map_block_batches
from graphnmf.fitting.model import Steps
from graphnmf.metapaths.similarity.fusion import ALL_NODES, SCORING_PHASE, Fusion, WeightedSum
from graphnmf.metapaths.supervised.logistic_fusion import LogisticFusion
from graphnmf.metapaths.top_k.index import TargetIndex, build_index
from graphnmf.metapaths.top_k.sorted_list import keep_sparse_top_k, keep_top_k
from graphnmf.schema.matrix_chain import MatrixChain, get_csr_arrays

# Targets and scores, with one row per source. Unused entries have the score 0.
TopLists = tuple[np.ndarray, np.ndarray]

# With fewer sources, building an index costs more than it saves.
MIN_INDEXED_SOURCES = 500
_INDEX_BLOCK_SIZE = 1024
_SPARSE_BLOCK_COST = COST_PER_STEP / 4
_N_PILOT_SOURCES = 32
_SHORTLIST_GROWTH = 4


@dataclass(frozen=True, eq=False)
class TargetRanker:
    """Top-k search that omits the source itself and the pairs that the product `excluded` links."""

    fusion: Fusion
    excluded: MatrixChain | None = None

    def find_top_k(self, sources: np.ndarray, n: int) -> Steps[TopLists]:
        fusion, n_targets = self.fusion, len(self._tie_ranks)
        n = min(n, n_targets)
        exact_targets = ALL_NODES if len(sources) * n >= n_targets else sources[:0]
        yield from fusion.refine_norms(sources, exact_targets)
        may_prune = len(sources) >= MIN_INDEXED_SOURCES and fusion.mark_exact_targets().all()
        if may_prune and isinstance(fusion, WeightedSum):
            index = yield from build_index(fusion)
            if index and (cost := self._estimate_index_cost(index, sources, n)) < fusion.cost:
                return (yield from self.search_index(index, sources, n, cost))
        if may_prune and isinstance(fusion, LogisticFusion) and fusion.sparse_cost < fusion.cost:
            return (yield from self.scan_reachable(fusion, sources, n))
        return (yield from self.scan_targets(sources, n))

    def scan_reachable(
        self, fusion: LogisticFusion, sources: np.ndarray, n: int
    ) -> Steps[TopLists]:
        """Score only the targets that a path reaches. The norms of `fusion` must be exact."""
        targets, scores = _allocate_lists(len(sources), n)

        def fill_block(start: int, stop: int) -> None:
            rows = fusion.score_sparse(sources[start:stop])
            rows -= rows.multiply(self._build_exclusion_mask(sources[start:stop]) > 0)
            lists = targets[start:stop], scores[start:stop]
            keep_sparse_top_k(get_csr_arrays(rows), self._tie_ranks, *lists)

        size = 1 + int(_SPARSE_BLOCK_COST / fusion.sparse_cost)
        size = min(size, self.excluded.rows_per_block) if self.excluded else size
        cost = fusion.sparse_cost
        yield from map_block_batches(SCORING_PHASE, fill_block, len(sources), cost, size)
        return targets, scores

    def scan_targets(self, sources: np.ndarray, n: int) -> Steps[TopLists]:
        """Score all targets, refining norms until the top `n` of each source are exact.

        An inexact score is an upper bound, so a list that contains none is correct.
        """
        targets, scores = _allocate_lists(len(sources), n)
        pending, length = np.arange(len(sources)), n
        while len(pending):
            is_exact = self.fusion.mark_exact_targets()
            length = n if is_exact.all() else min(length * _SHORTLIST_GROWTH, len(is_exact))
            shortlist, bounds = yield from self._build_shortlists(sources[pending], length)
            targets[pending], scores[pending] = shortlist[:, :n], bounds[:, :n]
            is_bound = ~is_exact[shortlist] & (bounds > 0)
            is_pending = is_bound[:, :n].any(axis=1)
            pending = pending[is_pending]
            inexact_targets = shortlist[is_bound & is_pending[:, None]]
            yield from self.fusion.refine_norms(sources[:0], inexact_targets)
        return targets, scores

    def search_index(
        self, index: TargetIndex, sources: np.ndarray, n: int, cost: float
    ) -> Steps[TopLists]:
        targets, scores = _allocate_lists(len(sources), n)
        order = index.order_by_locality(sources)

        def fill_block(start: int, stop: int) -> None:
            rows, lists = order[start:stop], _allocate_lists(stop - start, n)
            index.search_top_k(sources[rows], self._build_exclusion_mask(sources[rows]), *lists)
            targets[rows], scores[rows] = lists

        size = min(_INDEX_BLOCK_SIZE, index.rows_per_block, (self.excluded or index).rows_per_block)
        # If the bounds prune little, a full block would exceed the cost of one step.
        size = min(size, 1 + int(COST_PER_STEP / (cost + 1)))
        yield from map_block_batches(SCORING_PHASE, fill_block, len(sources), cost, size)
        return targets, scores

    def _estimate_index_cost(self, index: TargetIndex, sources: np.ndarray, n: int) -> float:
        """Estimate the cost per source by a pilot search, as pruning depends on the network."""
        sample = sources[:: len(sources) // _N_PILOT_SOURCES]
        mask = self._build_exclusion_mask(sample)
        n_entries = index.search_top_k(sample, mask, *_allocate_lists(len(sample), n))
        return SPARSE_COST * n_entries / len(sample)

    def _build_shortlists(self, sources: np.ndarray, length: int) -> Steps[TopLists]:
        targets, scores = _allocate_lists(len(sources), length)

        def fill_block(start: int, stop: int) -> None:
            block = self.fusion.score_block(sources[start:stop])
            mask = self._build_exclusion_mask(sources[start:stop])
            block[mask.indices, np.repeat(np.arange(stop - start), np.diff(mask.indptr))] = 0
            keep_top_k(block, self._tie_ranks, targets[start:stop], scores[start:stop])

        cost, size = self.fusion.cost, self.fusion.dense_block_size
        yield from map_block_batches(SCORING_PHASE, fill_block, len(sources), cost, size)
        return targets, scores

    def _build_exclusion_mask(self, sources: np.ndarray) -> sparse.csr_array:
        (source, target), count = self.fusion.endpoints, len(sources)
        mask = sparse.csr_array((count, len(self._tie_ranks)))
        if source == target:
            mask = sparse.csr_array((np.ones(count), sources, np.arange(count + 1)), mask.shape)
        return mask if self.excluded is None else mask + self.excluded.compute_sparse_rows(sources)

    @property
    def _tie_ranks(self) -> np.ndarray:
        return self.fusion.schema.tie_break_ranks[self.fusion.endpoints[1]]


def _allocate_lists(count: int, n: int) -> TopLists:
    return np.zeros((count, n), dtype=np.int64), np.zeros((count, n))
