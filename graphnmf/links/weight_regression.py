"""Prediction of link weights, trained on the existing links only.

The cube roots of the weights are fitted in three stages, each on the previous residuals: ridge
regression on common-neighbour features, a bias per node, and a low-rank factorization. Terms can
be negative, so that the prediction for a pair with little data shrinks to a typical weight.

A directed graph is fitted as its double cover, so a node has separate terms as source and as
target. The weight of the reverse arc is then a feature too.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphnmf.fitting.model import Step, Steps
from graphnmf.fitting.operators import multiply_sparse, with_values
from graphnmf.links.batching import map_pairs
from graphnmf.links.graph import LinkGraph, to_canonical_csr
from graphnmf.links.nmf.solvers import compute_masked_product, compute_row_dots
from graphnmf.links.scoring.common_neighbours import CommonNeighbourSums
from graphnmf.links.scoring.score_matrix import Factors, ScoreMatrix
from graphnmf.network.pairs import Pairs

_STEP = Step("Learning the weights")
_RANK = 16
_ALPHA = 3.0
_N_ITER = 8


@dataclass(frozen=True)
class ConstantWeightModel:
    weight: float

    def predict_weights(self, pairs: Pairs) -> np.ndarray:
        return np.full(len(pairs[0]), self.weight)


@dataclass(frozen=True, eq=False)
class _WeightFeatures:
    neighbour_sums: CommonNeighbourSums
    reverse_roots: ScoreMatrix | None

    def transform(self, pairs: Pairs) -> np.ndarray:
        features = _compute_features(self.neighbour_sums, pairs)
        if self.reverse_roots is None:
            return features
        reverse = self.reverse_roots.score_pairs(pairs)
        return np.column_stack([features, reverse, reverse > 0])


@dataclass(frozen=True, eq=False)
class RegressionWeightModel:
    features: _WeightFeatures
    coefficients: np.ndarray
    biases: np.ndarray
    low_rank: ScoreMatrix
    bounds: tuple[float, float]

    def predict_weights(self, pairs: Pairs) -> np.ndarray:
        roots = self.features.transform(pairs) @ self.coefficients
        if self.features.reverse_roots is not None:
            pairs = pairs[0], len(self.biases) // 2 + pairs[1]
        roots = roots + self.low_rank.score_pairs(pairs)
        roots += self.biases[pairs[0]] + self.biases[pairs[1]]
        return np.maximum(roots.clip(0, 1) ** 3 * self.bounds[1], self.bounds[0])


WeightModel = ConstantWeightModel | RegressionWeightModel


def fit_weights(graph: LinkGraph, rng: np.random.Generator) -> Steps[WeightModel]:
    cover = graph.double_cover if graph.is_directed else graph
    bounds = cover.weights.data.min(), cover.weights.data.max()
    roots = cover.with_weights(np.cbrt(cover.with_scaled_weights().weights.data))
    values = roots.weights.data
    if (std := values.std()) < 1e-9:
        return ConstantWeightModel(bounds[1])
    yield _STEP
    extractor = _build_features(graph.with_scaled_weights())
    yield _STEP
    pairs = graph.target_links.coords if graph.is_directed else roots.links.coords
    features = yield from map_pairs(extractor.transform, graph, pairs, _STEP)
    coefficients, intercept = _fit_ridge(features, roots.links.data)
    fitted = features @ coefficients + intercept
    del features  # Frees the largest array of this function.
    yield _STEP
    residuals = values - cover.symmetrize_values(fitted)
    yield _STEP
    biases = _fit_biases(cover, residuals)
    residuals -= biases.repeat(cover.degrees) + biases[cover.weights.indices]
    w, h = yield from _factorize_residuals(with_values(cover.weights, residuals / std), rng)
    low_rank = ScoreMatrix.from_factors((std * w, h))
    return RegressionWeightModel(extractor, coefficients, biases + intercept / 2, low_rank, bounds)


def _build_features(graph: LinkGraph) -> _WeightFeatures:
    roots = np.cbrt(graph.weights.data)
    ratio = roots / roots.mean()
    decay = 1 / (1 + graph.degrees[graph.weights.indices])
    scaled = decay * ratio
    terms = (1, 1), (ratio, ratio), (decay, 1), (scaled, ratio), (scaled, 1), (decay, ratio)
    reverse = None if graph.arcs is None else ScoreMatrix.from_matrix(graph.arcs.T.power(1 / 3))
    return _WeightFeatures(CommonNeighbourSums.from_terms(graph, terms), reverse)


def _compute_features(neighbour_sums: CommonNeighbourSums, pairs: Pairs) -> np.ndarray:
    """Compute the count and weight of each pair's two-hop paths, without its direct link."""
    sums, log_degrees = neighbour_sums.compute_sums(pairs), np.log1p(neighbour_sums.graph.degrees)
    mean_weight = (sums[:, 4] + sums[:, 5] + 0.2) / (sums[:, 2] + 0.1)
    degree_sum = log_degrees[pairs[0]] + log_degrees[pairs[1]]
    return np.column_stack([np.log1p(sums[:, :2]), np.sqrt(sums[:, 2:4]), mean_weight, degree_sum])


def _fit_ridge(features: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the coefficients and the intercept of a ridge regression."""
    centred = features - features.mean(axis=0)
    gram = centred.T @ centred
    ridge = np.diag(_ALPHA * (gram.diagonal() / len(values) + 1e-3))
    coefficients = np.linalg.solve(gram + ridge, centred.T @ values)
    return coefficients, values.mean() - features.mean(axis=0) @ coefficients


def _fit_biases(graph: LinkGraph, values: np.ndarray) -> np.ndarray:
    totals, biases = graph.sum_by_node(values), np.zeros(graph.n_nodes)
    for _ in range(10):
        biases += ((totals - graph.pattern @ biases) / (graph.degrees + _ALPHA) - biases) / 2
    return biases


def _factorize_residuals(target: sparse.csr_array, rng: np.random.Generator) -> Steps[Factors]:
    """Factorize `target` by alternating gradient descent, with an exact line search per row."""
    target = to_canonical_csr(target, np.float32)
    mask = with_values(target, np.ones_like(target.data))
    w, h = 0.3 * rng.standard_normal((2, target.shape[0], _RANK), np.float32)
    for _ in range(_N_ITER):
        for factor, fixed in ((w, h), (h, w)):
            grad = compute_masked_product(mask, factor, fixed)[0] - multiply_sparse(target, fixed)
            grad += _ALPHA * factor
            yield _STEP
            hessian_product = compute_masked_product(mask, grad, fixed)[0] + _ALPHA * grad
            curvature = compute_row_dots(grad, hessian_product)
            factor -= grad * (compute_row_dots(grad, grad) / (curvature + 1e-20))[:, None]
            yield _STEP
    return w, h
