"""The accuracy of a cold node's own list, measured on nodes whose target links are held out."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.evaluation import baselines
from graphnmf.evaluation.precision_curve import (
    count_hits_by_source_rank,
    lookup_hit_rates,
    pool_hit_rates,
)
from graphnmf.evaluation.protocol import Protocol, clone_with_seeds, make_split_rng
from graphnmf.evaluation.splits import Split, make_split
from graphnmf.fitting.model import Step, Steps
from graphnmf.formatting import format_count
from graphnmf.links.scoring.ranking import Ranking
from graphnmf.network.pairs import Pairs
from graphnmf.network.relations import get_relation_mask

if TYPE_CHECKING:
    from graphnmf.links.predictor import LinkPredictor

_TEST_STEP = Step("Testing on held-out nodes")
_LIST_LENGTH, _MAX_SPLITS = 30, 5
# The test scores about this many pairs, for a number of nodes within the bounds.
_PAIR_BUDGET, _NODE_COUNT_BOUNDS = 3_000_000, (30, 150)
_MIN_NODE_COUNT = 10
_RECALL_LENGTH = 10


@dataclass(frozen=True, eq=False)
class ColdStartAccuracy:
    """The results of the cold-start test, as returned by `LinkPredictor.assess_cold_start`.

    Attributes
    ----------
    n_nodes : int
        The number of held-out nodes that were evaluated. It is 0 if the network is too small.
    recall_at_10 : float
        The mean fraction of a held-out node's links that are among its top 10 predictions.
    degree_recall_at_10 : float
        The same for preferential attachment, which lists the nodes of highest degree.
    hit_rates : DataFrame
        The columns of `graphnmf.links.hit_rates`, for ranks 1, 2–3, 4–10 and 11–30 of one node's
        list. Empty if there are fewer than 10 held-out nodes or 20 held-out links.

    Examples
    --------
    >>> import graphnmf as gn
    >>> model = gn.WNMF(attributes="skills").fit(gn.load_sample("advice"))
    >>> model.assess_cold_start().hit_rates["to_rank"].tolist()
    [1, 3, 10, 30]
    """

    n_nodes: int
    recall_at_10: float
    degree_recall_at_10: float
    hit_rates: pd.DataFrame

    @property
    def in_words(self) -> str:
        """A summary of the results and the baseline in plain sentences."""
        if self.hit_rates.empty:
            return "The network is too small for a cold-start test."
        return (
            f"Cold-start test: with the links of {format_count(self.n_nodes, 'node')} "
            f"held out, a node's top 10 contained {self.recall_at_10:.0%} of its links "
            f"(preferential attachment: {self.degree_recall_at_10:.0%})."
        )


def run_cold_start_test(
    model: LinkPredictor, node_type: str | None, direction: str
) -> Steps[ColdStartAccuracy]:
    """Refit `model` on node splits of its network, until enough nodes have been evaluated."""
    network = (model.network_ if model.directed_ else model.network_.to_undirected()).sorted_by_id
    rows = np.flatnonzero(get_relation_mask(network, model.settings_.relation))
    max_nodes = int(np.clip(_PAIR_BUDGET // network.n_nodes, *_NODE_COUNT_BOUNDS))
    tables, results = [], []
    for clone in clone_with_seeds(model.settings_, _MAX_SPLITS):
        rng = make_split_rng(clone.random_state)
        try:
            split = make_split(network, rows, Protocol.train_share, rng, "node", None, node_type)
            yield from (_TEST_STEP for _ in clone.steps(split.train))
        except InputError:  # Too few links remain.
            continue
        assert split.test_nodes is not None
        nodes = rng.permutation(np.flatnonzero(split.test_nodes))[:max_nodes]
        lists = yield from _evaluate_lists(clone.ranking_, split, nodes, direction)
        ranks = np.concatenate([np.arange(1, len(item.is_hit) + 1) for item in lists])
        tables.append(
            count_hits_by_source_rank(ranks, np.concatenate([item.is_hit for item in lists]))
        )
        results += lists
        if 3 * len(results) >= 2 * max_nodes:
            break
    if not (linked := [item for item in results if item.n_links]):
        return ColdStartAccuracy(0, np.nan, np.nan, pd.DataFrame())
    recall = np.mean([item.is_hit[:_RECALL_LENGTH].sum() / item.n_links for item in linked])
    degree_recall = np.mean([item.n_degree_hits / item.n_links for item in linked])
    curve, n_links = pool_hit_rates(tables, "node"), sum(item.n_links for item in linked)
    if len(results) < _MIN_NODE_COUNT or n_links < baselines.MIN_EDGES_FOR_RATE:
        curve = curve.head(0)
    return ColdStartAccuracy(len(results), float(recall), float(degree_recall), curve)


def compute_cold_hit_rates(
    model: LinkPredictor, pairs: Pairs, node: int | None, direction: str
) -> Steps[np.ndarray]:
    """Return the cold-start hit rate of each pair of a top list, or NaN if no endpoint is cold.

    It is the rate at the pair's rank in the cold node's own list. `node` and `direction` are those
    of the top list, and all nodes are in id order.
    """
    ranking, is_cold = model.ranking_, model.is_cold_[model.ranking_.id_order]
    rates, counts = np.full(len(pairs[0]), np.nan), Counter[tuple[int, str]]()
    sides = [(0, "out"), (1, "in")][:: -1 if direction == "in" else 1]
    for row in np.flatnonzero(is_cold[pairs[0]] | is_cold[pairs[1]]):
        keys = [(pairs[i][row], side if model.directed_ else "out") for i, side in sides]
        counts.update(keys)
        cold_node, cold_side = key = next(key for key in keys if is_cold[key[0]])
        # A list of all pairs, or of the cold node's, has all its better pairs in earlier rows.
        rank = counts[key]
        if node not in (None, cold_node):
            own = yield from ranking.rank_pairs(
                _LIST_LENGTH, ranking.id_order[cold_node], cold_side
            )
            is_listed = (own.targets if cold_side == "out" else own.sources) == ranking.id_order[
                node
            ]
            rank = 1 + np.r_[is_listed, True].argmax()
        node_id = model.network_.nodes.index[ranking.id_order[cold_node]]
        curve = (yield from model.cold_start_steps(node_id, cold_side)).hit_rates
        if not curve.empty and rank <= curve["to_rank"].iloc[-1]:
            rates[row] = lookup_hit_rates(curve, np.array([rank]))[0]
    return rates


class _ListResult(NamedTuple):
    """One held-out node's list, its number of test links, and the baseline's hits in the top 10."""

    is_hit: np.ndarray
    n_links: int
    n_degree_hits: int


def _evaluate_lists(
    ranking: Ranking, split: Split, nodes: np.ndarray, direction: str
) -> Steps[list[_ListResult]]:
    is_incoming = direction == "in"
    links = split.hidden.directed_adjacency
    links = links.T.tocsr() if is_incoming else links
    degrees = np.diff(ranking.graph.orientations[0 if is_incoming else -1].target_matrix.indptr)
    by_degree, results = np.argsort(-degrees, kind="stable"), []
    for node in nodes:
        yield _TEST_STEP
        top = yield from ranking.rank_pairs(_LIST_LENGTH, node, direction)
        expected = links.indices[links.indptr[node] : links.indptr[node + 1]]
        is_hit = np.isin(top.sources if is_incoming else top.targets, expected)
        hubs = by_degree[ranking.graph.mark_candidates(np.array([node]))[0][by_degree]]
        n_degree_hits = np.isin(hubs[:_RECALL_LENGTH], expected).sum()
        results.append(_ListResult(is_hit, len(expected), n_degree_hits))
    return results
