"""The loss of a ranking on training links and on held-out links, on a common scale."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphnmf.evaluation.splits import Split
from graphnmf.links.graph import LinkGraph
from graphnmf.links.scoring.ranking import Ranking
from graphnmf.network.pairs import Pairs

# Each of the three means is estimated from at most this many pairs.
_SAMPLE_SIZE = 2000


class Losses(NamedTuple):
    training: float
    held_out: float


def make_loss_function(split: Split) -> Callable[[Ranking], Losses]:
    """Return a function that computes the losses of any iteration of a fit on `split.train`.

    The loss is the class-balanced Brier score: half of the mean of `(1 − score)²` over links plus
    the mean of `score²` over non-links, with scores clipped to [0, 1]. It is 0.5 for a constant
    score of 0. The two losses differ only in their links, and every call uses the same pairs.
    """
    train = LinkGraph.from_network(split.train.sorted_by_id, split.relation, split.directed)
    test = LinkGraph.from_network(split.hidden.sorted_by_id, directed=split.directed)
    rng = np.random.default_rng(0)

    def sample_links(graph: LinkGraph) -> Pairs:
        rows = rng.permutation(graph.n_target_links)[:_SAMPLE_SIZE]
        return graph.target_links.row[rows], graph.target_links.col[rows]

    links = sample_links(train), sample_links(test)
    non_links = train.sample_candidates(_SAMPLE_SIZE, rng, [test.target_links.coords])

    def compute_losses(ranking: Ranking) -> Losses:
        def compute_error(pairs: Pairs, label: int) -> float:
            errors = ranking.scorer.score_pairs(pairs).clip(0, 1) - label
            return float(errors @ errors) / max(len(errors), 1)

        negative_error = compute_error(non_links, 0)
        return Losses(*((compute_error(pairs, 1) + negative_error) / 2 for pairs in links))

    return compute_losses
