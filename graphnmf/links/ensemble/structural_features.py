"""The ensemble's undirected pair features. Every feature matrix is sparse or low-rank."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from graphnmf.fitting.model import Step, Steps
from graphnmf.fitting.operators import with_values
from graphnmf.links.attributes.similarity import N_VOTERS, compute_vote_weights
from graphnmf.links.batching import run_jobs
from graphnmf.links.ensemble.recency import compute_recency
from graphnmf.links.graph import LinkGraph
from graphnmf.links.nmf import downweighting, solvers
from graphnmf.links.scoring import common_neighbours, local_indices
from graphnmf.links.scoring.score_matrix import Factors, ScoreMatrix
from graphnmf.links.weight_regression import WeightModel, fit_weights
from graphnmf.network import Network
from graphnmf.network.pairs import Pairs

FEATURES_STEP = Step("Computing pair features")
_NMF_ITERATIONS = 12


@dataclass(frozen=True, eq=False)
class StructuralFeatures:
    """The fitted feature extractors of one graph.

    `candidate_scores` are symmetric, and also generate the candidates. `neighbour_votes` are
    asymmetric, and give one feature per direction.
    """

    candidate_scores: list[ScoreMatrix]
    neighbour_votes: list[ScoreMatrix]
    neighbour_sums: common_neighbours.CommonNeighbourSums
    weight_model: WeightModel
    node_features: np.ndarray

    def transform(self, pairs: Pairs) -> np.ndarray:
        """Return one feature row per pair, independent of the order of its endpoints."""
        graph = self.neighbour_sums.graph
        large, small = graph.orient_by_degree(pairs)
        if graph.layers:
            swapped = graph.node_types[small] > graph.node_types[large]
            large, small = np.where(swapped, (small, large), (large, small))
        # Score from the sources in both directions, so that each source's row is expanded once.
        columns = [scores.score_pairs(pairs) for scores in self.candidate_scores]
        forward = np.array([votes.score_pairs(pairs) for votes in self.neighbour_votes])
        backward = np.array([votes.transposed.score_pairs(pairs) for votes in self.neighbour_votes])
        is_forward = small == pairs[0]
        from_small, from_large = np.where(is_forward, (forward, backward), (backward, forward))
        columns += [*from_small, self.weight_model.predict_weights(pairs), *from_large]
        blocks = [np.array(columns, np.float32).T, self.neighbour_sums.compute_sums(pairs)]
        blocks += [self.node_features.take(nodes, axis=0) for nodes in (small, large)]
        return np.hstack(blocks, dtype=np.float32)

    def add_features(self, scores: list[ScoreMatrix], columns: np.ndarray) -> Self:
        """Return a copy with additional candidate `scores` and node feature `columns`."""
        columns = np.column_stack([self.node_features, columns])
        return replace(self, candidate_scores=self.candidate_scores + scores, node_features=columns)


def build_structural_features(
    graph: LinkGraph, timed_network: Network | None, rng: np.random.Generator
) -> Steps[StructuralFeatures]:
    """Fit the features of `graph`, with recency features if its `timed_network` is not None."""
    features = yield from _build_base_features(graph, rng)
    if graph.layers:
        features = yield from _add_relation_features(features, graph, rng)
    if timed_network is not None:
        features = yield from _add_recency_features(features, graph, timed_network, rng)
    return features


def _add_relation_features(
    features: StructuralFeatures, graph: LinkGraph, rng: np.random.Generator
) -> Steps[StructuralFeatures]:
    """Add the features that relate each link type separately to the target relation."""
    target = graph.target_graph
    layers = [LinkGraph(layer, graph.node_types, graph.schema) for layer in graph.layers]
    target_scores = yield from fit_nmf(target, target.pattern, rng)
    scores, votes = [target_scores], []
    for layer in layers:
        votes += yield from _compute_neighbour_votes(layer, target)
        votes.append(ScoreMatrix.from_product(compute_vote_weights(layer.pattern), target.pattern))
    scores += [ScoreMatrix.from_matrix(layer.pattern) for layer in layers[1:]]
    features = features.add_features(scores, np.column_stack([layer.degrees for layer in layers]))
    return replace(features, neighbour_votes=features.neighbour_votes + votes)


def _add_recency_features(
    features: StructuralFeatures, graph: LinkGraph, network: Network, rng: np.random.Generator
) -> Steps[StructuralFeatures]:
    recency = compute_recency(network)
    weights = 0.1 + recency.link_recency
    x = with_values(graph.weights, weights / weights.mean())
    recent_scores = yield from fit_nmf(graph, x, rng)
    activity = ScoreMatrix.from_factors((recency.activity[:, 1:2], recency.activity[:, 2:3]))
    return features.add_features([recent_scores, activity], recency.node_features)


def _build_base_features(graph: LinkGraph, rng: np.random.Generator) -> Steps[StructuralFeatures]:
    degrees = np.maximum(graph.degrees, 1.0)
    damped = (degrees.repeat(graph.degrees) * degrees[graph.weights.indices]) ** -0.25
    coarse = fit_nmf(graph, downweighting.build_target_matrix(graph), rng)
    # This factorization takes as long as all other features together.
    fine = fit_nmf(graph, with_values(graph.weights, damped / damped.mean()), rng, 2)
    jobs: list[Steps[Any]] = [fine, _build_coarse_features(graph, coarse, rng)]
    fine_scores, features = yield from run_jobs(jobs, graph, FEATURES_STEP)
    features.candidate_scores.insert(1, fine_scores)
    return features


def _build_coarse_features(
    graph: LinkGraph, nmf_steps: Steps[ScoreMatrix], rng: np.random.Generator
) -> Steps[StructuralFeatures]:
    coarse = yield from nmf_steps
    ranked, scaled = graph.with_rank_weights(), graph.with_scaled_weights()
    degrees = np.maximum(graph.degrees, 1.0)
    row_degrees, column_degrees = degrees.repeat(graph.degrees), degrees[graph.weights.indices]
    unweighted = graph.with_weights(graph.pattern.data)
    allocation = local_indices.build_product_index(unweighted, 1 / degrees)
    allocation = yield from local_indices.extend_if_bipartite(graph, allocation)
    allocation = local_indices.limit_cost(graph, allocation)

    triangles = yield from common_neighbours.count_triangles(graph)
    clustering = common_neighbours.compute_clustering(graph, triangles)
    weights, ranks = scaled.weights.data, 4 * ranked.weights.data - 3
    flows = weights / scaled.strengths[graph.weights.indices]
    embeddedness, inverse = triangles / row_degrees / column_degrees, 1 / (1 + triangles)
    terms: list[tuple[common_neighbours.LinkValues, common_neighbours.LinkValues]]
    terms = [(1, 1), (clustering[graph.weights.indices], 1), (inverse, inverse)]
    terms += [(flows, 1), (1, flows), (flows, weights), (ranks / column_degrees, ranks)]
    terms += [(embeddedness, 1), (1, embeddedness)]
    nodes = [
        degrees,
        scaled.strengths,
        clustering,
        graph.sum_by_node(ranks) / degrees,
        np.exp(graph.sum_by_node(np.log(column_degrees)) / degrees),
        downweighting.compute_leverages(coarse.factors[0], downweighting.get_default_alpha(graph)),
    ]
    yield FEATURES_STEP
    sums = common_neighbours.CommonNeighbourSums.from_terms(graph, terms)
    weight_model = yield from fit_weights(scaled, rng)
    votes = yield from _compute_neighbour_votes(graph, graph)
    return StructuralFeatures(
        [coarse, allocation], votes, sums, weight_model, np.column_stack(nodes)
    )


def fit_nmf(
    graph: LinkGraph, x: sparse.csr_array, rng: np.random.Generator, rank_factor: int = 1
) -> Steps[ScoreMatrix]:
    """Return the steps of an NMF of `x`, which is symmetric unless `graph` is directed.

    The factors are initialized eagerly, so that the draws from `rng` do not depend on scheduling.
    """
    rank = rank_factor * downweighting.get_default_rank(graph)
    factors = solvers.initialize_factors(x, rank, rng)
    return _run_solver(
        x, factors, downweighting.get_default_alpha(graph) / rank_factor, graph.is_directed
    )


def _run_solver(
    x: sparse.csr_array, factors: Factors, alpha: float, is_directed: bool
) -> Steps[ScoreMatrix]:
    diagonal = sparse.eye_array(x.shape[0], format="csr")
    iterations = solvers.solve_by_imputation(x, diagonal, factors, alpha, not is_directed)
    for _ in solvers.limit_iterations(iterations, _NMF_ITERATIONS):
        yield FEATURES_STEP
    del iterations  # Frees the solver's workspace.
    return ScoreMatrix.from_factors(downweighting.adjust_for_leverage(factors, alpha), is_directed)


def _compute_neighbour_votes(graph: LinkGraph, target: LinkGraph) -> Steps[list[ScoreMatrix]]:
    """Score (x, y) by the weighted fraction of x's nearest neighbours that link to y.

    Nearest neighbours are by cosine similarity in `graph`, and links are those of `target`. The two
    results weight them by the 2nd and the 6th power of the cosine.
    """
    unit_rows = sparse.diags_array(np.maximum(graph.degrees, 1) ** -0.5) @ graph.pattern
    cosine = local_indices.limit_cost(graph, ScoreMatrix.from_product(unit_rows, unit_rows.T))
    all_pairs = local_indices.with_all_candidates(graph)
    nearest = yield from cosine.keep_top_k(all_pairs, N_VOTERS)
    yield FEATURES_STEP
    weights = (compute_vote_weights(nearest, power) for power in (2, 6))
    return [ScoreMatrix.from_product(matrix, target.pattern) for matrix in weights]
