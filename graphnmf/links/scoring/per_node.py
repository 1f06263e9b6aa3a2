"""The top candidates of many nodes at once, with the filter and tie-breaking of `Ranking`."""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy import sparse

from graphnmf.evaluation.metrics import compute_competition_ranks
from graphnmf.fitting.batching import map_batches
from graphnmf.fitting.model import Steps
from graphnmf.fitting.operators import with_values
from graphnmf.fitting.parallel import map_blocks
from graphnmf.links.batching import RANKING_STEP, map_pairs
from graphnmf.links.graph import LinkGraph, unpack_csr
from graphnmf.links.scoring.kernels import Arrays
from graphnmf.links.scoring.ranking import RankedPairs, Ranking, round_to_levels
from graphnmf.links.scoring.row_search import TIE_FACTOR, search_rows
from graphnmf.links.scoring.score_matrix import (
    RowScorer,
    ScoreMatrix,
    Scorer,
    ShiftedScores,
    index_loadings,
    pack_constraints,
)
from graphnmf.links.scoring.support import make_tie_breaker, mark_supported
from graphnmf.links.scoring.twins import group_twins

# The cost of filtering and sorting a pair, in visits of a sparse matrix entry.
_LISTING_COST = 100
# Whole rows are scored if the paths of three hops number this fraction of their entries.
_MIN_ROW_DENSITY = 0.05
_ROWS_PER_BLOCK = 256
_MIN_TWINS = 50


def rank_per_node(ranking: Ranking, nodes: np.ndarray, n: int) -> Steps[RankedPairs]:
    """Return the rows of `ranking.rank_pairs(n, node)` for each of the distinct `nodes`."""
    graph, scorer, shift = ranking.graph, ranking.scorer, 0.0
    if isinstance(scorer, ShiftedScores):
        shift, scorer = scorer.shift, scorer.scores
    factors = (
        scorer.factors if isinstance(scorer, ScoreMatrix) else (np.empty((0, 0), np.float32),) * 2
    )
    search = _PerNodeSearch(graph, scorer, (yield from index_loadings(factors)))
    sources, n = ranking.id_ranks[nodes], min(n, graph.n_nodes)
    parts, pending = yield from _rank_twins(search, sources, n)
    pairs = _concatenate_pairs([*parts, (yield from search.rank_rows(pending, n))])
    positions = np.zeros(graph.n_nodes, np.int64)
    positions[sources] = np.arange(len(sources))
    order = np.argsort(positions[pairs.sources], kind="stable")
    endpoints = ranking.id_order[pairs.sources[order]], ranking.id_order[pairs.targets[order]]
    return RankedPairs(*endpoints, pairs.scores[order] + shift, pairs.ranks[order])


def _rank_twins(
    search: _PerNodeSearch, sources: np.ndarray, n: int
) -> Steps[tuple[list[RankedPairs], np.ndarray]]:
    """Return the lists that twins share, and the `sources` that still need a search.

    The lists of twins differ only in that each omits its own source. If two of them are equal,
    they omit nothing, and hold for every twin that they do not contain.
    """
    groups = group_twins(search.graph, search.scorer, sources, _MIN_TWINS + n)
    if not groups:
        return [], sources
    # Ties favour low indices, so the last two twins are the least likely to be listed.
    pairs = yield from search.rank_rows(np.concatenate([group[-2:] for group in groups]), n)
    order = np.argsort(pairs.sources, kind="stable")
    parts, is_pending = [], np.ones(search.graph.n_nodes, bool)
    bounds = pairs.sources[order].searchsorted([group[-2:, None] + [0, 1] for group in groups])
    for group, (first, second) in zip(groups, bounds, strict=True):
        rows = order[slice(*first)]
        if np.array_equal(pairs.targets[rows], pairs.targets[order[slice(*second)]]):
            twins = group[~np.isin(group, pairs.targets[rows])]
            columns = (np.tile(column[rows], len(twins)) for column in pairs[1:])
            parts.append(RankedPairs(twins.repeat(len(rows)), *columns))
            is_pending[twins] = False
    return parts, sources[is_pending[sources]]


def _concatenate_pairs(parts: list[RankedPairs]) -> RankedPairs:
    return RankedPairs(*map(np.concatenate, zip(*parts, strict=True)))


class _PerNodeSearch:
    """The arrays that the searches of all rows of `scorer` share."""

    def __init__(self, graph: LinkGraph, scorer: Scorer, loading_index: Arrays) -> None:
        self.loading_index = loading_index
        self.graph, self.scorer, n = graph, scorer, graph.n_nodes
        pattern, degrees = graph.pattern, graph.degrees
        allocation = with_values(pattern, 1 / degrees[pattern.indices])
        self.paths = unpack_csr(allocation), unpack_csr(pattern)
        self.compute_tie_keys = make_tie_breaker(graph)
        # A node's index among all nodes by degree and then by reverse id order, and the inverse.
        order = np.lexsort((-np.arange(n), degrees))
        self.priorities = np.array([np.argsort(order), order])
        self.walk_counts = pattern @ (pattern @ (degrees + 1.0) + 1)
        # Without a limit on the hops, a search can end only by its bounds.
        self.max_probes = (
            np.full(n, 2**62) if graph.attributes else self.walk_counts.astype(np.int64)
        )
        # An upper bound on the number of each source's targets that can pass the filter.
        self.max_targets = np.minimum(self.max_probes, n)

    def rank_rows(self, sources: np.ndarray, n: int) -> Steps[RankedPairs]:
        """Return the top `n` supported pairs of each of `sources`, whose order is not kept."""
        parts = [RankedPairs(sources[:0], sources[:0], np.empty(0), sources[:0])]
        pending, k = sources, n
        # The search ignores the filter, so it is repeated with a larger k where pairs were dropped.
        while n and len(pending):
            costs = self.estimate_costs(pending, k)
            batches = yield from map_batches(pending.__getitem__, costs, RANKING_STEP)
            unfinished = []
            for batch in batches:
                yield RANKING_STEP
                targets, scores = yield from self.find_top_targets(batch, k)
                part, is_finished = yield from self.sort_rows(batch, targets, scores, n)
                parts.append(part)
                unfinished.append(batch[~is_finished])
            pending, k = np.concatenate(unfinished), min(8 * k, self.graph.n_nodes)
        return _concatenate_pairs(parts)

    def estimate_costs(self, sources: np.ndarray, k: int) -> np.ndarray:
        max_targets = self.max_targets[sources]
        if isinstance(self.scorer, ScoreMatrix):
            return _LISTING_COST * k + max_targets // 8
        if isinstance(self.scorer, RowScorer):
            n_entries = np.minimum(max_targets / _MIN_ROW_DENSITY, self.graph.n_nodes)
            return _LISTING_COST * k + 10 * n_entries + self.walk_counts[sources]
        return _LISTING_COST * k + 10 * max_targets

    def find_top_targets(self, sources: np.ndarray, k: int) -> Steps[tuple[np.ndarray, np.ndarray]]:
        matrix = self.scorer
        if not isinstance(matrix, ScoreMatrix):
            matrix = yield from self._materialize_rows(sources, k)
        terms = (
            unpack_csr(matrix.left),
            unpack_csr(matrix.right),
            matrix.factors,
            matrix.is_directed,
        )
        index = *self.loading_index, self.max_probes, self.priorities
        arrays = terms, pack_constraints(self.graph), index, self.paths

        def search_block(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
            return search_rows(*arrays, sources[start:stop], k)

        blocks = map_blocks(search_block, len(sources), max(_ROWS_PER_BLOCK, len(sources) // 8))
        targets, scores = map(np.vstack, zip(*blocks, strict=True))
        return targets, scores

    def sort_rows(
        self, sources: np.ndarray, targets: np.ndarray, scores: np.ndarray, n: int
    ) -> Steps[tuple[RankedPairs, np.ndarray]]:
        """Return the top `n` supported pairs of each finished row, and the mask of those rows."""
        is_exhausted, is_kept = scores[:, -1] == 0, scores > 0
        pairs = sources[is_kept.nonzero()[0]], targets[is_kept]
        is_kept[is_kept] = yield from map_pairs(
            partial(mark_supported, self.graph), self.graph, pairs
        )
        is_finished = is_exhausted | (is_kept.sum(axis=1) >= n)
        levels = np.where(is_kept & is_finished[:, None], round_to_levels(scores), 0)
        order = np.argsort(-levels, axis=1)
        levels, targets, scores = (
            np.take_along_axis(a, order, 1) for a in (levels, targets, scores)
        )

        starts_rank = np.diff(levels, prepend=0) != 0
        is_tied = (levels > 0) & ~(starts_rank & (np.diff(levels, append=0) != 0))
        if len(rows := np.flatnonzero(is_tied.any(axis=1))):
            is_tied = is_tied[rows]
            pairs = sources[rows][is_tied.nonzero()[0]], targets[rows][is_tied]
            keys = np.zeros((2, *is_tied.shape))
            keys[:, is_tied] = (yield from map_pairs(self.compute_tie_keys, self.graph, pairs)).T
            order = np.lexsort((targets[rows], *-keys[::-1], -levels[rows]))
            for column in (targets, scores):
                column[rows] = np.take_along_axis(column[rows], order, 1)
            starts_rank[rows, 1:] |= np.diff(np.take_along_axis(keys, order[None], 2)).any(axis=0)
        listed = (levels[:, :n] > 0).nonzero()
        ranks = compute_competition_ranks(starts_rank)
        return RankedPairs(
            sources[listed[0]], targets[listed], scores[listed], ranks[listed]
        ), is_finished

    def _materialize_rows(self, sources: np.ndarray, k: int) -> Steps[ScoreMatrix]:
        """Return a matrix with the scores of at least the top `k` candidates of `sources`."""
        graph, n = self.graph, self.graph.n_nodes
        is_dense = self.max_targets[sources].mean() >= _MIN_ROW_DENSITY * n
        if is_dense and isinstance(self.scorer, RowScorer):
            block = self.scorer.score_rows(sources)
            block *= graph.mark_candidates(sources)
            cutoffs = np.partition(block, -k)[:, -k, None].clip(0) * TIE_FACTOR
            rows, targets = np.divmod(np.flatnonzero(block > cutoffs), n)
            pairs, scores = (sources[rows], targets), block[rows, targets]
        else:
            if graph.attributes:
                rows, targets = graph.mark_candidates(sources).nonzero()
            else:
                near = graph.pattern[sources]
                for _ in range(2):
                    near = near + near @ graph.pattern
                rows, targets = near.tocoo().coords
                is_allowed = graph.schema[
                    graph.node_types[sources[rows]], graph.node_types[targets]
                ]
                rows, targets = rows[is_allowed], targets[is_allowed]
            pairs = sources[rows], targets
            scores = yield from map_pairs(self.scorer.score_pairs, graph, pairs)
        return ScoreMatrix.from_matrix(sparse.csr_array((scores, pairs), (n, n)))
