"""The ensemble's features of ordered pairs: reciprocation, directed paths and factorizations."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from graphnmf.fitting.model import Steps
from graphnmf.fitting.operators import with_values
from graphnmf.links.attributes.similarity import N_VOTERS, compute_vote_weights
from graphnmf.links.ensemble.recency import compute_arc_recency
from graphnmf.links.ensemble.structural_features import FEATURES_STEP, fit_nmf
from graphnmf.links.graph import LinkGraph, to_canonical_csr
from graphnmf.links.scoring import local_indices
from graphnmf.links.scoring.score_matrix import ScoreMatrix
from graphnmf.network import Network
from graphnmf.network.pairs import Pairs


@dataclass(frozen=True, eq=False)
class DirectionFeatures:
    """Each of `pair_scores` gives one feature, and each node feature one per endpoint."""

    candidate_scores: list[ScoreMatrix]
    pair_scores: list[ScoreMatrix]
    node_features: np.ndarray

    def transform(self, pairs: Pairs) -> np.ndarray:
        columns = [scores.score_pairs(pairs) for scores in self.pair_scores]
        columns += [self.node_features[nodes] for nodes in pairs]
        return np.column_stack(columns).astype(np.float32)


def build_direction_features(
    graph: LinkGraph, timed_network: Network | None, rng: np.random.Generator
) -> Steps[DirectionFeatures]:
    target = graph.target_graph
    x = target.with_rank_weights().target_matrix
    outgoing, incoming = (side.target_matrix.sign() for side in target.orientations)
    plain = yield from fit_nmf(target, x, rng)
    mixed = yield from fit_nmf(target, to_canonical_csr(x + x.T / 2), rng)

    out_degrees, in_degrees = np.diff(outgoing.indptr), np.diff(incoming.indptr)
    out_votes = yield from _compute_votes(target, outgoing)
    in_votes = yield from _compute_votes(target, incoming)
    two_hop = _build_paths(outgoing, out_degrees + in_degrees, outgoing)
    scores = [plain, mixed, out_votes, in_votes, two_hop]
    scores += [item.transposed for item in scores]
    scores += [_build_paths(outgoing, in_degrees, incoming)]
    scores += [_build_paths(incoming, out_degrees, outgoing)]
    # The reverse link: whether it exists, and the rank of its weight.
    ranks = with_values(x, 4 * x.data - 3)
    scores += [ScoreMatrix.from_matrix(matrix, True) for matrix in (incoming, ranks.T)]

    n_mutual = outgoing.multiply(incoming).sum(axis=1)
    reciprocity = n_mutual.sum() / outgoing.nnz
    rates = [(n_mutual + reciprocity) / (degrees + 1) for degrees in (out_degrees, in_degrees)]
    nodes = [out_degrees, in_degrees, *rates, in_degrees - n_mutual, out_degrees - n_mutual]
    if timed_network is not None:
        recency = compute_arc_recency(timed_network)
        scores.append(ScoreMatrix.from_matrix(recency.T, True))
        nodes += [recency.sum(axis=1), recency.sum(axis=0)]
    yield FEATURES_STEP
    # The reverse of a link is a candidate in proportion to how often its endpoints reciprocate.
    reverse = (
        sparse.diags_array(np.sqrt(rates[1])) @ incoming @ sparse.diags_array(np.sqrt(rates[0]))
    )
    reciprocation = replace(mixed, right=to_canonical_csr(reverse))
    return DirectionFeatures([plain, reciprocation], scores, np.column_stack(nodes))


def _build_paths(
    first: sparse.csr_array, degrees: np.ndarray, second: sparse.csr_array
) -> ScoreMatrix:
    """Count the paths of `first` then `second`, each divided by its intermediate node's degree."""
    return ScoreMatrix.from_product(with_values(first, 1 / degrees[first.indices]), second, True)


def _compute_votes(graph: LinkGraph, arcs: sparse.csr_array) -> Steps[ScoreMatrix]:
    """Approximate the three-hop paths `arcs·arcsᵀ·arcs` by the votes of the most similar rows."""
    degrees = np.diff(arcs.indptr)
    unit_rows = with_values(arcs, degrees.repeat(degrees) ** -0.5)
    cosines = local_indices.limit_cost(graph, ScoreMatrix.from_product(unit_rows, unit_rows.T))
    nearest = yield from cosines.select_row_top_k(
        local_indices.with_all_candidates(graph), N_VOTERS
    )
    return ScoreMatrix.from_product(compute_vote_weights(nearest), arcs, True)
