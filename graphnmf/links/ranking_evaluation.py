"""Ranking metrics on a test set, exact on small networks and estimated from samples on large ones.

Memory is bounded by the sample sizes, and never grows with the square of the node count.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.caching import cached_property
from graphnmf.evaluation.metrics import RankAccumulator, RankingMetrics, count_retrieved
from graphnmf.evaluation.splits import Split
from graphnmf.fitting.blas import limit_blas_threads
from graphnmf.fitting.model import Steps
from graphnmf.links.batching import RANKING_STEP, map_pairs
from graphnmf.links.graph import LinkGraph
from graphnmf.links.scoring.ranking import Ranking
from graphnmf.links.scoring.score_matrix import RowScorer, ScoreMatrix, Scorer, ShiftedScores
from graphnmf.network.pairs import Pairs

# Above this many candidates, the negatives outside the top list are sampled.
MAX_EXACT_CANDIDATES = 500_000
# The sample has this fraction of the candidates, within these bounds.
_SAMPLING_RATE, _SAMPLE_SIZE_BOUNDS = 0.001, (150_000, 500_000)
_MIN_LISTED, _MIN_LISTED_IF_SAMPLED = 300, 3000
# Recall then scores as many nodes' rows as these entries allow, and at least `_MIN_RECALL_NODES`.
# Whole rows of a matrix are far cheaper to score than separate pairs.
_MAX_MATRIX_ENTRIES, _MAX_PAIR_ENTRIES = 16_000_000, 500_000
_MIN_RECALL_NODES = 100
_MATRIX_ENTRIES_PER_STEP, _PAIR_ENTRIES_PER_STEP = 2**20, 2**16


class RankingResult(NamedTuple):
    """One ranking's metrics, top list and test scores, with the nodes in id order."""

    metrics: RankingMetrics
    accumulator: RankAccumulator
    roc: pd.DataFrame
    top_pairs: Pairs
    top_scores: np.ndarray
    is_hit: np.ndarray
    positive_scores: np.ndarray


@dataclass(frozen=True, eq=False)
class RankingTest:
    """The pairs on which every ranking of one split is evaluated, with the nodes in id order.

    `train` has the split's candidates, and `test` its test set. `negatives` holds all other
    candidates, or a uniform sample. `recall_nodes` holds the nodes that recall averages, shuffled.
    """

    split: Split
    train: LinkGraph
    test: LinkGraph
    negatives: Pairs
    recall_nodes: np.ndarray

    @classmethod
    def from_split(cls, split: Split, graph: LinkGraph) -> Self:
        """Build the test of rankings that are fitted on `graph`, the graph of `split.train`."""
        test = LinkGraph.from_network(split.hidden.sorted_by_id, directed=split.directed)
        is_evaluated, rng = np.diff(test.target_matrix.indptr) > 0, np.random.default_rng(0)
        if split.directed and not graph.is_directed:
            graph = LinkGraph.from_network(split.train.sorted_by_id, split.relation, directed=True)
        if split.test_nodes is not None:
            is_held_out = split.test_nodes[split.train.id_order]
            graph, is_evaluated = graph.restrict_to(is_held_out), is_evaluated & is_held_out
        if (size := graph.n_candidates) > MAX_EXACT_CANDIDATES:
            size = int(np.clip(_SAMPLING_RATE * size, *_SAMPLE_SIZE_BOUNDS))
        negatives = graph.sample_candidates(size, rng, [test.target_links.coords])
        return cls(split, graph, test, negatives, rng.permutation(np.flatnonzero(is_evaluated)))

    @cached_property
    def is_sampled(self) -> bool:
        return self.train.n_candidates > MAX_EXACT_CANDIDATES

    @property
    def _list_length(self) -> int:
        n_test = self.test.n_target_links
        return (
            max(2 * n_test, _MIN_LISTED_IF_SAMPLED) if self.is_sampled else max(n_test, _MIN_LISTED)
        )

    def evaluate_ranking(self, ranking: Ranking) -> Steps[RankingResult]:
        """Evaluate a fitted model's `ranking`, whose top list is that of `top_links`."""
        top = yield from replace(ranking, graph=self.train).rank_pairs(self._list_length)
        pairs = ranking.id_ranks[top.sources], ranking.id_ranks[top.targets]
        return (yield from self._evaluate_scores(ranking.scorer, pairs, top.scores))

    def evaluate_degree_baseline(self) -> Steps[RankingResult]:
        """Evaluate preferential attachment: `(k_x + 1)·(k_y + 1)` in the target relation.

        In a directed graph, these are the out-degree of x and the in-degree of y.
        """
        yield RANKING_STEP
        known = self.train.target_matrix
        in_degrees = np.bincount(known.indices, minlength=self.train.n_nodes)
        scorer = _DegreeProducts(np.diff(known.indptr) + 1.0, in_degrees + 1.0)
        sources, targets = yield from scorer.find_top_pairs(self.train, self._list_length)
        scores = scorer.score_pairs((sources, targets))
        order = np.lexsort((np.random.default_rng(0).random(len(scores)), -scores))
        top = sources[order], targets[order]
        return (yield from self._evaluate_scores(scorer, top, scores[order]))

    def _evaluate_scores(
        self, scorer: Scorer, top: Pairs, top_scores: np.ndarray
    ) -> Steps[RankingResult]:
        positives, n_test = self.test.target_links.coords, self.test.n_target_links
        is_hit = self.train.is_pair_in(top, positives)
        positive_scores = yield from self._score_pairs(scorer, positives)
        negative_scores = yield from self._score_pairs(scorer, self.negatives)
        yield RANKING_STEP
        accumulator = RankAccumulator(positive_scores)
        if self.is_sampled:
            # A uniform sample misses the few top negatives, which determine average precision, so
            # the top list is a stratum of its own.
            listed, unlisted = (
                top_scores[~is_hit],
                negative_scores[~self.train.is_pair_in(self.negatives, top)],
            )
            weight = (self.train.n_candidates - n_test - len(listed)) / max(len(unlisted), 1)
            accumulator.add_negatives(listed).add_negatives(unlisted, weight)
        else:
            accumulator.add_negatives(negative_scores)
        recall = yield from self._compute_recall(scorer, (positive_scores, negative_scores))
        auc, roc = accumulator.compute_roc()
        hits, average_precision = (
            int(is_hit[:n_test].sum()),
            accumulator.compute_average_precision(),
        )
        metrics = RankingMetrics(hits, average_precision, recall, auc)
        return RankingResult(metrics, accumulator, roc, top, top_scores, is_hit, positive_scores)

    def _score_pairs(self, scorer: Scorer, pairs: Pairs) -> Steps[np.ndarray]:
        if isinstance(scorer, _DegreeProducts):
            return scorer.score_pairs(pairs)
        return (yield from map_pairs(scorer.score_pairs, self.train, pairs))

    def _compute_recall(self, scorer: Scorer, scores: tuple[np.ndarray, ...]) -> Steps[float]:
        """Compute the mean recall@10. `scores` are those of the test set and of `negatives`."""
        n_nodes = self.train.n_nodes
        max_entries, step_entries = _MAX_MATRIX_ENTRIES, _MATRIX_ENTRIES_PER_STEP
        scorer = scorer.scores if isinstance(scorer, ShiftedScores) else scorer
        score_rows: Callable[[np.ndarray], np.ndarray]
        if isinstance(scorer, RowScorer):
            score_rows = scorer.score_rows
        elif self.is_sampled:
            score_rows = partial(self._score_candidate_rows, scorer)
            max_entries, step_entries = _MAX_PAIR_ENTRIES, _PAIR_ENTRIES_PER_STEP
        else:
            sources, targets = np.hstack([self.test.target_links.coords, self.negatives])
            matrix = sparse.csr_array((np.concatenate(scores), (sources, targets)), (n_nodes,) * 2)
            matrix = matrix if self.train.is_directed else matrix + matrix.T
            score_rows = ScoreMatrix.from_matrix(matrix).score_rows
        nodes = self.recall_nodes
        if self.is_sampled:
            nodes = nodes[: max(max_entries // n_nodes, _MIN_RECALL_NODES)]

        def compute_block(sources: np.ndarray) -> np.ndarray:
            if isinstance(scorer, ScoreMatrix):
                rows, columns = scorer.score_nonzero_columns(sources)
            else:
                rows, columns = score_rows(sources), slice(None)
            positives = self.test.target_matrix[sources]
            candidates = self.train.mark_candidates(sources)[:, columns]
            retrieved = count_retrieved(rows, positives[:, columns].tocoo().coords, candidates)
            return retrieved / np.diff(positives.indptr)

        blocks, size = [], max(step_entries // n_nodes, 1)
        for start in range(0, len(nodes), size):
            yield RANKING_STEP
            with limit_blas_threads():
                blocks.append(compute_block(nodes[start : start + size]))
        return float(np.concatenate(blocks).mean()) if blocks else np.nan

    def _score_candidate_rows(self, scorer: Scorer, sources: np.ndarray) -> np.ndarray:
        rows, targets = np.nonzero(self.train.mark_candidates(sources))
        scores = np.zeros((len(sources), self.train.n_nodes))
        scores[rows, targets] = scorer.score_pairs((sources[rows], targets))
        return scores


@dataclass(frozen=True, eq=False)
class _DegreeProducts:
    out_degrees: np.ndarray
    in_degrees: np.ndarray

    def score_pairs(self, pairs: Pairs) -> np.ndarray:
        return self.out_degrees[pairs[0]] * self.in_degrees[pairs[1]]

    def score_rows(self, sources: np.ndarray) -> np.ndarray:
        """Return the rows `sources`, each divided by its source's degree."""
        return np.tile(self.in_degrees.astype(np.float32), (len(sources), 1))

    def find_top_pairs(self, graph: LinkGraph, n: int) -> Steps[Pairs]:
        factors = self.out_degrees[:, None], self.in_degrees[:, None]
        return ScoreMatrix.from_factors(factors, graph.is_directed).find_top_pairs(graph, n)
