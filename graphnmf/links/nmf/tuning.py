"""Selection of the hyperparameters of NMF and WNMF by short fits on a validation split."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphnmf.fitting.model import Step, Steps
from graphnmf.links.batching import RANKING_STEP, map_pairs
from graphnmf.links.graph import LinkGraph, to_canonical_csr
from graphnmf.links.nmf.downweighting import compute_boosts
from graphnmf.links.scoring.score_matrix import ScoreMatrix
from graphnmf.links.validation_splits import ValidationSplit
from graphnmf.network.pairs import Pairs

TUNING_STEP = Step("Tuning on a validation split")
EPSILON_GRID = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
RECIPROCATION_GRID = (0.0, 0.03, 0.1, 0.2, 0.4, 0.8, 2.0)
RHO_GRID = (0.0, 0.3)
# A link is fitted as about 1, and the top list of all pairs usually ends above this score.
DEFAULT_TAU = 0.2

# A value replaces the default only if it validates better by this factor.
_MIN_GAIN_RATIO = 1.03
_NEGATIVES_PER_LINK, _MAX_NEGATIVES = 20, 20_000
# Added to the weights before they are compared on a log scale, because they can be 0.
_LOG_OFFSETS = (1e-30, 0.01)
# A node's reciprocation rates are smoothed with this many arcs of the network's rate.
_PRIOR_ARC_COUNT = 2


class TargetOptions(NamedTuple):
    """The arguments of `build_target_matrix`. Each combination needs its own fit."""

    pool_relations: bool = False
    rho: float = 0.0


class TermWeights(NamedTuple):
    """The weights of the score's sparse terms: the similarity Ŝ and the reciprocation R."""

    epsilon: float
    reciprocation: float


class Hyperparameters(NamedTuple):
    target: TargetOptions
    weights: TermWeights
    tau: float = 0.0


def get_default_weights(graph: LinkGraph) -> TermWeights:
    """Return ε, which is larger when the factors have fewer links to learn from, and r."""
    epsilon = max(0.01, 0.6 / graph.n_links**0.5)
    if graph.arcs is None:
        return TermWeights(epsilon, 0.0)
    reciprocity = 2 - 2 * graph.target_graph.n_links / graph.n_target_links
    return TermWeights(epsilon, round(reciprocity / 2, 2))


def compute_reciprocation(graph: LinkGraph) -> sparse.csr_array:
    """Compute R, which is nonzero on the missing reverse x → y of each arc, with a mean of 1.

    It is proportional to the fraction of its incoming arcs that x returns, times the fraction of
    y's outgoing arcs that are returned.
    """
    if graph.arcs is None:
        return sparse.csr_array(graph.weights.shape)
    (tails, heads), n = graph.target_links.coords, graph.n_nodes
    is_mutual = graph.is_pair_in((heads, tails), (tails, heads))
    prior = _PRIOR_ARC_COUNT * (is_mutual.sum() + 1) / (len(is_mutual) + 2)
    n_mutual = np.bincount(tails, is_mutual, n) + prior
    returning, returned = (
        n_mutual / (np.bincount(nodes, minlength=n) + _PRIOR_ARC_COUNT) for nodes in (heads, tails)
    )
    sources, targets = heads[~is_mutual], tails[~is_mutual]
    values = returning[sources] * returned[targets]
    values *= len(values) / max(values.sum(), 1e-30)
    return to_canonical_csr(sparse.csr_array((values, (sources, targets)), (n, n)))


def select_hyperparameters(
    split: ValidationSplit,
    fits: Mapping[TargetOptions, Steps[ScoreMatrix]],
    terms: list[sparse.csr_array],
    grids: Sequence[Sequence[float]],
) -> Steps[Hyperparameters]:
    """Select one of `fits`, by default the first, and for each of `terms` a weight from its grid.

    Among the weights within `_MIN_GAIN_RATIO` of the best, those closest to the default win.
    """
    candidates = [TermWeights(*values) for values in product(*grids)]
    best_target, results = next(iter(fits)), np.full(len(candidates), -1.0)
    for target, fit in fits.items():
        values = yield from _collect_terms(split, (yield from fit), terms)
        scores = yield from _score_weights(values, candidates)
        if scores.max() > _MIN_GAIN_RATIO * results.max():
            best_target, best_values, results = target, values, scores
    default = get_default_weights(split.train)
    ratios = np.add(candidates, _LOG_OFFSETS) / np.add(default, _LOG_OFFSETS)
    distances = np.abs(np.log(ratios)).sum(axis=1)
    distances[results * _MIN_GAIN_RATIO < results.max()] = np.inf
    weights = candidates[distances.argmin()]
    return Hyperparameters(best_target, weights, _select_tau(best_values, weights))


class _TermValues(NamedTuple):
    """A row per pair, with its low-rank score and its value in each sparse term."""

    positives: np.ndarray
    hard_negatives: np.ndarray
    random_negatives: np.ndarray


def _collect_terms(
    split: ValidationSplit, fitted: ScoreMatrix, terms: list[sparse.csr_array]
) -> Steps[_TermValues]:
    graph, test_pairs, n_test = split.train, split.test_pairs, len(split.test_pairs[0])
    yield TUNING_STEP
    top_pairs = yield from fitted.find_top_pairs(graph, min(n_test, _MAX_NEGATIVES))
    yield RANKING_STEP
    entries = (term.tocoo() if graph.is_directed else sparse.triu(term) for term in terms)
    hard_pairs = graph.union_pairs([top_pairs, *(e.coords for e in entries)], [test_pairs])
    size = min(_NEGATIVES_PER_LINK * n_test, _MAX_NEGATIVES)
    random_pairs = graph.sample_candidates(size, np.random.default_rng(0), [test_pairs])
    scorers = [ScoreMatrix.from_matrix(term) if term.nnz else None for term in terms]

    def score_terms(pairs: Pairs) -> np.ndarray:
        zeros = np.zeros(len(pairs[0]))
        return np.column_stack([s.score_pairs(pairs) if s else zeros for s in (fitted, *scorers)])

    values = []
    for pairs in (test_pairs, hard_pairs, random_pairs):
        values.append((yield from map_pairs(score_terms, graph, pairs)))
    return _TermValues(*values)


def _score_weights(values: _TermValues, candidates: Sequence[TermWeights]) -> Steps[np.ndarray]:
    """Score each of `candidates` by its mean recall, over lists up to twice the test set's size."""
    n_test, columns, results = len(values.positives), values.hard_negatives.T.copy(), []
    for weights in candidates:
        yield RANKING_STEP
        coefficients = -np.r_[1, weights]
        positives, negatives = np.sort(values.positives @ coefficients), coefficients @ columns
        if len(negatives) > 2 * n_test:
            negatives = np.partition(negatives, 2 * n_test)[: 2 * n_test]
        ranks = np.arange(n_test) + np.sort(negatives).searchsorted(positives, "right")
        results.append(np.mean(np.maximum(1 - ranks / (2 * n_test), 0)))
    return np.array(results)


def _select_tau(values: _TermValues, weights: TermWeights) -> float:
    """Return `DEFAULT_TAU`, or 0 if the boost lowers the validation AUC."""

    def count_inversions(tau: float) -> int:
        def compute_scores(rows: np.ndarray) -> np.ndarray:
            scores = rows @ np.r_[1, weights]
            return scores + compute_boosts(scores, rows[:, 1], tau)

        positives, negatives = map(compute_scores, (values.positives, values.random_negatives))
        return int(np.sort(-negatives).searchsorted(-positives, "right").sum())

    return DEFAULT_TAU if count_inversions(DEFAULT_TAU) <= count_inversions(0) else 0.0
