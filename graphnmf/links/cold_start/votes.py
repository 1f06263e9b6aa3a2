"""Cold-start scores: the votes of a node's most similar nodes, by attributes or other relations.

A node is *cold* if it has no link of the target relation, and otherwise *warm*.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphnmf.fitting.model import Step, Steps
from graphnmf.fitting.operators import with_values
from graphnmf.links.attributes.similarity import (
    N_VOTERS,
    compute_row_products,
    compute_vote_weights,
)
from graphnmf.links.attributes.smoothing import build_propagation, smooth_features
from graphnmf.links.batching import map_pairs
from graphnmf.links.graph import LinkGraph, to_canonical_csr
from graphnmf.links.scoring import local_indices
from graphnmf.links.scoring.score_matrix import ScoreMatrix
from graphnmf.network.pairs import Pairs

COLD_START_STEP = Step("Scoring the nodes without links")

# The number of candidates kept per cold node: a share of the budget, within the bounds.
_PAIR_BUDGET, _SHORTLIST_BOUNDS = 200_000, (30, 200)
_MAX_VALIDATION_NODES, _VALIDATION_LENGTH = 1000, 50
# Every term keeps this coefficient, so that a network too small to fit them still has predictions.
_MIN_COEFFICIENT, _MIN_COSINE = 1e-3, 1e-3
_EXPONENT_GRID, _RECALL_LENGTH = (0.0, 1.0), 10


@dataclass(frozen=True, eq=False)
class Votes:
    """The terms that score a pair (x, y) whose node x is cold. Only cold nodes have rows.

    `similarities` holds each view's cosines to the nearest warm nodes. A matrix of `affinities` is
    itself a term. A matrix V of `voters` gives the term V·T, where T is the target relation.
    """

    similarities: list[sparse.csr_array]
    affinities: list[sparse.csr_array]
    voters: list[sparse.csr_array]

    @classmethod
    def from_graph(cls, graph: LinkGraph, is_cold: np.ndarray) -> Steps[Votes]:
        is_warm = graph.target_graph.degrees > 0
        similarities, affinities, voters = [], [], []
        for layer in graph.layers[1:]:
            similarities.append((yield from _find_similar_nodes(graph, layer, is_cold, is_warm)))
            affinities.append(scale_rows(layer.sign(), is_cold))
            voters.append(compute_vote_weights(affinities[-1]))
        affinities += [matrix.power(2) for matrix in similarities]
        if graph.attributes:
            nearest = yield from graph.attributes.find_nearest(np.flatnonzero(is_cold), is_warm)
            similarities.append(nearest)
            nearest = nearest.maximum(scale_rows(graph.attributes.nearest, is_cold))
            affinities.append(nearest.power(2))
        for matrix in similarities:
            voters += [compute_vote_weights(matrix, power) for power in (2, 6)]
            voters.append(matrix.power(4) / N_VOTERS)
        return cls(similarities, affinities, voters)

    def compute_terms(self, graph: LinkGraph, pairs: Pairs) -> np.ndarray:
        """Return a row per pair, with a column per affinity and then per voter matrix."""
        links = to_canonical_csr(graph.target_matrix.sign())
        terms = [ScoreMatrix.from_matrix(matrix) for matrix in self.affinities]
        terms += [ScoreMatrix.from_product(matrix, links) for matrix in self.voters]
        return np.column_stack([term.score_pairs(pairs) for term in terms])

    def select_top(self, graph: LinkGraph, max_per_row: int) -> Steps[sparse.csr_array]:
        """Return each cold node's top candidates by the sum of the terms."""
        left = sparse.hstack([sum(self.affinities), sum(self.voters)], "csr")
        identity = sparse.eye_array(graph.n_nodes, format="csr")
        right = sparse.vstack([identity, graph.target_matrix.sign()], "csr")
        scores = local_indices.limit_cost(graph, ScoreMatrix.from_product(left, right))
        return scores.select_row_top_k(graph, max_per_row)


@dataclass(frozen=True, eq=False)
class ColdStartScores:
    """The fitted votes of a graph's cold nodes.

    `matrix` holds the expected links of each cold node if it were a typical node, times its prior.
    `priors` is 1 for a warm node.
    """

    is_cold: np.ndarray
    priors: np.ndarray
    votes: Votes
    matrix: sparse.csr_array


class _Shortlist(NamedTuple):
    """The cold nodes' candidates. Each entry of `matrix` has `terms` and a smoothed cosine."""

    matrix: sparse.csr_array
    terms: np.ndarray
    cosines: np.ndarray


class _VoteModel(NamedTuple):
    """A weighted sum of the terms, times the smoothed cosine to the power of `exponent`."""

    coefficients: np.ndarray | float = 1.0
    exponent: float = 0.0

    def score_entries(self, shortlist: _Shortlist) -> np.ndarray:
        scores, rows = (
            (shortlist.terms * self.coefficients).sum(axis=1),
            shortlist.matrix.tocoo().row,
        )
        products = scores * (shortlist.cosines + _MIN_COSINE) ** self.exponent
        # Each node keeps its expected number of links.
        return (
            products * np.bincount(rows, scores)[rows] / (np.bincount(rows, products)[rows] + 1e-30)
        )


def mark_cold_nodes(graph: LinkGraph) -> np.ndarray:
    """Mark the cold nodes, of those types in which one has attributes or another relation."""
    is_cold = (graph.target_graph.degrees == 0) & graph.schema[graph.node_types].any(axis=1)
    has_data = graph.degrees > 0
    if graph.attributes:
        has_data |= graph.attributes.encoding.has_values
    return is_cold & np.isin(graph.node_types, graph.node_types[is_cold & has_data])


def fit_cold_start(graph: LinkGraph, rng: np.random.Generator) -> Steps[ColdStartScores | None]:
    """Weight the votes on held-out nodes, and score the cold nodes. None if there are none."""
    if not (is_cold := mark_cold_nodes(graph)).any():
        return None
    yield COLD_START_STEP
    models = yield from _fit_vote_models(graph, is_cold, rng)
    votes, priors = (yield from Votes.from_graph(graph, is_cold)), _estimate_priors(graph, is_cold)
    length, sides = int(np.clip(_PAIR_BUDGET // is_cold.sum(), *_SHORTLIST_BOUNDS)), []
    for side, model in zip(graph.orientations, models, strict=False):
        shortlist = yield from _build_shortlist(side, votes, length)
        sides.append(
            scale_rows(with_values(shortlist.matrix, model.score_entries(shortlist)), priors)
        )
    return ColdStartScores(is_cold, priors, votes, to_canonical_csr(sides[0].maximum(sides[-1].T)))


def iter_node_folds(
    graph: LinkGraph, is_cold: np.ndarray, n_folds: int, rng: np.random.Generator
) -> Iterator[tuple[LinkGraph, np.ndarray]]:
    """Yield `graph` without the target links of some warm nodes, and the mask of those nodes.

    The nodes have the types of `is_cold`, and each of the disjoint folds has up to 1 in `n_folds`.
    """
    types, (sources, targets) = graph.node_types, graph.target_links.coords
    eligible = np.flatnonzero((graph.target_graph.degrees > 0) & np.isin(types, types[is_cold]))
    for fold in np.array_split(rng.permutation(eligible), min(n_folds, len(eligible))):
        mask = np.isin(np.arange(graph.n_nodes), fold[:_MAX_VALIDATION_NODES])
        if not (is_test := mask[sources] | mask[targets]).all():
            yield graph.split_edges(np.flatnonzero(is_test))[0], mask


def mark_links(graph: LinkGraph, pairs: Pairs) -> np.ndarray:
    """Mark the `pairs` that have a link of the target relation."""
    return ScoreMatrix.from_matrix(graph.target_matrix).score_pairs(pairs) > 0


def scale_rows(matrix: sparse.csr_array, scales: np.ndarray) -> sparse.csr_array:
    return to_canonical_csr(sparse.diags_array(scales.astype(float)) @ matrix)


def _find_similar_nodes(
    graph: LinkGraph, layer: sparse.csr_array, is_cold: np.ndarray, is_warm: np.ndarray
) -> Steps[sparse.csr_array]:
    """Return each cold node's nearest warm nodes, by the cosine of their links in `layer`."""
    scales, pattern = np.maximum(np.diff(layer.indptr), 1) ** -0.5, layer.sign()
    cold_rows, warm_rows = (scale_rows(pattern, scales * mask) for mask in (is_cold, is_warm))
    cosines = local_indices.limit_cost(graph, ScoreMatrix.from_product(cold_rows, warm_rows.T))
    same_type = LinkGraph(
        sparse.csr_array(layer.shape), graph.node_types, np.eye(len(graph.schema), dtype=bool)
    )
    return cosines.select_row_top_k(same_type, N_VOTERS)


def _build_shortlist(graph: LinkGraph, votes: Votes, length: int) -> Steps[_Shortlist]:
    """Select each cold node's top `length` candidates, and compute their terms.

    Attributes add the cosine of the cold node to the candidate, and to its smoothed features.
    """
    shortlist = yield from votes.select_top(graph, length)
    pairs = sources, targets = shortlist.tocoo().coords
    terms = yield from map_pairs(partial(votes.compute_terms, graph), graph, pairs, COLD_START_STEP)
    if not graph.attributes or not shortlist.nnz:
        return _Shortlist(shortlist, terms, np.ones(len(terms)))
    features, (nodes, rows) = (
        graph.attributes.encoding.features,
        np.unique(targets, return_inverse=True),
    )
    smoothed = yield from smooth_features(build_propagation(graph)[nodes], features)
    cosines = compute_row_products(features, smoothed, (sources, rows))[:, 0]
    degrees = np.diff(graph.orientations[-1].target_matrix.indptr)[targets]
    columns = [graph.attributes.compute_cosines(pairs) ** 2, cosines**2, cosines**4]
    columns.append(cosines**3 * np.sqrt(degrees + 1))
    return _Shortlist(shortlist, np.column_stack([terms, *columns]), cosines)


def _fit_vote_models(
    graph: LinkGraph, is_cold: np.ndarray, rng: np.random.Generator
) -> Steps[list[_VoteModel]]:
    """Fit a model for each orientation, on a held-out fifth of the nodes.

    The coefficients minimize the squared error, and the exponent maximizes the recall per node.
    """
    from scipy.optimize import nnls

    if (fold := next(iter_node_folds(graph, is_cold, 5, rng), None)) is None:
        return [_VoteModel()] * 2
    (train, mask), models = fold, []
    votes = yield from Votes.from_graph(train, mask)
    for full, side in zip(graph.orientations, train.orientations, strict=True):
        shortlist = yield from _build_shortlist(side, votes, _VALIDATION_LENGTH)
        pairs, n_terms = shortlist.matrix.tocoo().coords, shortlist.terms.shape[1]
        is_link = mark_links(full, pairs)
        # The added rows are a ridge penalty.
        design = np.vstack([shortlist.terms, 0.5 * np.eye(n_terms)])
        coefficients = np.maximum(
            nnls(design, np.r_[is_link, np.zeros(n_terms)])[0], _MIN_COEFFICIENT
        )
        gains = is_link / np.maximum(np.diff(full.target_matrix.indptr), 1)[pairs[0]]
        is_top = np.arange(len(gains)) - shortlist.matrix.indptr[pairs[0]] < _RECALL_LENGTH
        options = [_VoteModel(coefficients, exponent) for exponent in _EXPONENT_GRID]
        orders = (np.lexsort((-model.score_entries(shortlist), pairs[0])) for model in options)
        models.append(options[np.argmax([gains[order] @ is_top for order in orders])])
    return models


def _estimate_priors(graph: LinkGraph, is_cold: np.ndarray) -> np.ndarray:
    """Estimate the links that a cold node would have in a second sample, relative to a warm one.

    By Good–Turing, the cold nodes of a type would get as many links as it has nodes of degree 1.
    Most compounds treat no disease, and their pairs must not displace the others from a top list.
    """
    degrees, types = graph.target_graph.degrees, graph.node_types
    mean_degrees = np.bincount(types, degrees) / np.maximum(np.bincount(types, degrees > 0), 1)
    expected = np.maximum(np.bincount(types, is_cold) * mean_degrees, 1)
    priors = np.minimum((np.bincount(types, degrees == 1) + 1) / expected, 1)
    return np.where(is_cold, priors[types], 1)
