"""Ranked lists of candidates: filtering of unsupported pairs, and tie-breaking."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from graphnmf.caching import cached_property
from graphnmf.evaluation.metrics import compute_competition_ranks
from graphnmf.fitting.model import Steps, iter_single_threaded, run_steps
from graphnmf.links.batching import map_pairs
from graphnmf.links.graph import LinkGraph
from graphnmf.links.scoring.kernels import TIE_BITS
from graphnmf.links.scoring.score_matrix import Factors, Scorer, ShiftedScores
from graphnmf.links.scoring.support import make_tie_breaker, mark_supported
from graphnmf.network.pairs import Pairs

# The search fetches extra pairs, to cover ties and pairs that the filter removes.
_MIN_EXTRA_PAIRS, _MAX_EXTRA_PAIRS = 20, 20_000
_MIN_EXACT_RANKS, _MAX_SAMPLED_PAIRS = 1000, 200_000


class RankedPairs(NamedTuple):
    """Pairs of node indices, best first. Pairs that tie on every key have the same rank."""

    sources: np.ndarray
    targets: np.ndarray
    scores: np.ndarray
    ranks: np.ndarray

    def head(self, n: int) -> "RankedPairs":
        return RankedPairs(*(column[:n] for column in self))


@dataclass(frozen=True, eq=False)
class Ranking:
    """The scores of a fitted model or of one iteration, queried by node index.

    Attributes
    ----------
    scorer : Scorer
        The pair scores, with the nodes sorted by id.
    graph : LinkGraph
        The training graph, with the nodes sorted by id.
    id_order : ndarray of int
        The network's node indices, sorted by id.
    factors : tuple of two ndarray, or None
        During a factorization, the current W and H, with the nodes sorted by id. The solver updates
        them in place.

    Examples
    --------
    >>> import graphnmf as gn
    >>> import networkx as nx
    >>> model = gn.WCN().fit(nx.path_graph("abcd"))
    >>> model.ranking_.id_order.tolist()
    [0, 1, 2, 3]
    """

    scorer: Scorer
    graph: LinkGraph
    id_order: np.ndarray
    factors: Factors | None = None

    @cached_property
    def id_ranks(self) -> np.ndarray:
        """The index of each node when the nodes are sorted by id: the inverse of `id_order`."""
        return np.argsort(self.id_order)

    def top_pairs(
        self, n: int, node: int | None = None, direction: str = "out"
    ) -> tuple[np.ndarray, ...]:
        """Return the top candidates that have a score, and a short path or similar attributes.

        Parameters
        ----------
        n : int
            The maximum number of pairs.
        node : int, optional
            A node index. If given, only its candidates are ranked.
        direction : {"out", "in"}, default="out"
            Whether `node` is the source or the target of its pairs.

        Returns
        -------
        sources, targets, scores : ndarray
            The node indices and scores of the pairs, best first.

        Examples
        --------
        >>> import graphnmf as gn
        >>> import networkx as nx
        >>> model = gn.WCN().fit(nx.path_graph("abcd"))
        >>> [column.tolist() for column in model.ranking_.top_pairs(1, node=0)]
        [[0], [2], [2.0]]
        """
        return run_steps(self.rank_pairs(n, node, direction))[:3]

    def rank_pairs(
        self, n: int, node: int | None = None, direction: str = "out"
    ) -> Steps[RankedPairs]:
        """Run `top_pairs` as a cancellable generator, which also computes ranks.

        Parameters
        ----------
        n : int
            The maximum number of pairs.
        node : int, optional
            A node index. If given, only its candidates are ranked.
        direction : {"out", "in"}, default="out"
            Whether `node` is the source or the target of its pairs.

        Yields
        ------
        Step
            Progress events. The generator's return value is a `RankedPairs`.
        """
        return iter_single_threaded(self._rank_pairs(n, node, direction))

    def restrict_to(self, nodes: np.ndarray | None) -> "Ranking":
        """Return the ranking of only those candidates that have an endpoint in `nodes`.

        Parameters
        ----------
        nodes : ndarray of bool or None
            A mask over the network's nodes. None keeps all candidates.

        Returns
        -------
        Ranking
        """
        if nodes is None:
            return self
        return replace(self, graph=self.graph.restrict_to(nodes[self.id_order]))

    def estimate_ranks(self, scores: np.ndarray) -> Steps[np.ndarray]:
        """Compute the ranks that scores have among all candidates, by sampling beyond a top list.

        Parameters
        ----------
        scores : ndarray of float
            Scores of this ranking.

        Yields
        ------
        Step
            Progress events. The generator's return value is the array of 1-based ranks.
        """
        graph = self.graph
        top = yield from self.rank_pairs(max(_MIN_EXACT_RANKS, graph.n_target_links // 10))
        n_above = np.searchsorted(-top.scores, -scores)
        if (is_beyond := n_above == len(top.scores)).any():
            sample = graph.sample_candidates(_MAX_SAMPLED_PAIRS, np.random.default_rng(0))
            sampled = np.sort(-(yield from self._score_pairs(sample)))
            weight = graph.n_candidates / max(len(sampled), 1)
            estimates = (sampled.searchsorted(-scores[is_beyond]) + 0.5) * weight
            n_above[is_beyond] = np.maximum(estimates, len(top.scores))
        return 1 + n_above

    def _rank_pairs(self, n: int, node: int | None, direction: str) -> Steps[RankedPairs]:
        if node is None:
            best = yield from self._search_candidates(n)
        else:
            pairs = self.graph.list_node_candidates(self.id_ranks[node], direction == "in")
            best = yield from self._sort_pairs(pairs, (yield from self._score_pairs(pairs)), n)
        sources, targets = self.id_order[best.sources], self.id_order[best.targets]
        return best._replace(sources=sources, targets=targets)

    def _search_candidates(self, n: int) -> Steps[RankedPairs]:
        """Widen the search until no pair outside it can enter the top `n` or tie with the last."""
        n = min(n, self.graph.n_candidates)
        n_extra = _MIN_EXTRA_PAIRS + n // 4
        while True:
            pairs = yield from self.scorer.find_top_pairs(self.graph, n + n_extra)
            if not self.graph.is_directed:
                pairs = np.minimum(*pairs), np.maximum(*pairs)
            scores = yield from self._score_pairs(pairs)
            best = yield from self._sort_pairs(pairs, scores, n)
            if n == 0 or len(scores) < n + n_extra or n_extra >= max(_MAX_EXTRA_PAIRS, n):
                return best
            cutoff = self._round_scores(best.scores[-1]) if len(best.scores) == n else 0
            if (min_score := self._round_scores(scores.min())) < cutoff or min_score <= 0:
                return best
            n_extra = min(32 * n_extra, max(_MAX_EXTRA_PAIRS, n))

    def _score_pairs(self, pairs: Pairs) -> Steps[np.ndarray]:
        return map_pairs(self.scorer.score_pairs, self.graph, pairs)

    def _round_scores(self, scores: np.ndarray) -> np.ndarray:
        """Subtract the score of an unsupported pair, and round to `TIE_BITS` significant bits."""
        shift = self.scorer.shift if isinstance(self.scorer, ShiftedScores) else 0
        return round_to_levels(scores - shift)

    def _sort_pairs(self, pairs: Pairs, scores: np.ndarray, n: int) -> Steps[RankedPairs]:
        levels, (sources, targets) = self._round_scores(scores), np.array(pairs)
        kept = np.flatnonzero(levels > 0)
        is_supported = partial(mark_supported, self.graph)
        kept = kept[
            (yield from map_pairs(is_supported, self.graph, (sources[kept], targets[kept])))
        ]
        if len(kept) > n > 0:
            kept = kept[levels[kept] >= np.partition(levels[kept], -n)[-n]]
        keys = np.zeros((len(kept), 3))
        keys[:, 0] = levels[kept]
        _, level, counts = np.unique(keys[:, 0], return_inverse=True, return_counts=True)
        if (tied := counts[level] > 1).any():
            tied_pairs = sources[kept[tied]], targets[kept[tied]]
            compute_keys = make_tie_breaker(self.graph)
            keys[tied, 1:] = yield from map_pairs(compute_keys, self.graph, tied_pairs)
        # Sort by descending keys, then by source and target. lexsort's last key is the primary.
        order = np.lexsort((targets[kept], sources[kept], *-keys.T[::-1]))[:n]
        starts_rank = np.count_nonzero(np.diff(keys[order], axis=0, prepend=np.inf), axis=1) > 0
        top, ranks = kept[order], compute_competition_ranks(starts_rank)
        return RankedPairs(sources[top], targets[top], scores[top], ranks)


def round_to_levels(scores: np.ndarray) -> np.ndarray:
    """Round `scores` to `TIE_BITS` significant bits."""
    mantissas, exponents = np.frexp(scores)
    return np.ldexp(np.ldexp(mantissas, TIE_BITS).round(), exponents - TIE_BITS)
