"""The ensemble's pair features from node attributes."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphnmf.fitting.model import Steps
from graphnmf.fitting.operators import compute_gram, multiply_sparse, to_csr32
from graphnmf.links.attributes.similarity import (
    ATTRIBUTES_STEP,
    NodeAttributes,
    compute_row_products,
)
from graphnmf.links.attributes.smoothing import build_propagation, smooth_features
from graphnmf.links.graph import LinkGraph, to_canonical_csr
from graphnmf.links.nmf.solvers import compute_row_dots
from graphnmf.links.scoring import local_indices
from graphnmf.links.scoring.score_matrix import ScoreMatrix
from graphnmf.network.pairs import Pairs

_SMOOTHING_STEPS = (1, 2, 4)
# Further attribute columns share one similarity feature.
_MAX_COLUMN_FEATURES = 16
# The ridge penalty of the bilinear model, relative to the mean variance of the embedding.
_RELATIVE_RIDGE = 1.0


@dataclass(frozen=True, eq=False)
class AttributeFeatures:
    """The similarities of two nodes' attributes, and of one node's to the other's neighbourhood.

    `smoothed` holds the sparse features averaged over each node and its neighbours. `symmetric`
    scores give one feature, and `asymmetric` scores one per direction.
    """

    graph: LinkGraph
    attributes: NodeAttributes
    column_codes: np.ndarray
    smoothed: sparse.csr_array
    candidate_scores: list[ScoreMatrix]
    symmetric: list[ScoreMatrix]
    asymmetric: list[ScoreMatrix]
    node_features: np.ndarray

    def transform(self, pairs: Pairs) -> np.ndarray:
        """Return one feature row per pair. An undirected pair is ordered by degree first."""
        return self.transform_ordered(
            pairs if self.graph.is_directed else self.graph.orient_by_degree(pairs)
        )

    def transform_ordered(self, pairs: Pairs) -> np.ndarray:
        features, directions = self.attributes.encoding.features, (pairs, pairs[::-1])
        n_groups = min(len(self.attributes.columns), _MAX_COLUMN_FEATURES)
        by_column = compute_row_products(features, features, pairs, self.column_codes)
        columns = [by_column.sum(axis=1)]
        if n_groups > 1:
            columns.append(np.pad(by_column, [(0, 0), (0, n_groups - by_column.shape[1])]))
        columns += [compute_row_products(features, self.smoothed, item) for item in directions]
        columns += [scores.score_pairs(pairs) for scores in self.symmetric]
        columns += [scores.score_pairs(item) for scores in self.asymmetric for item in directions]
        columns += [self.node_features[nodes] for nodes in pairs]
        return np.column_stack(columns).astype(np.float32)


def build_attribute_features(
    graph: LinkGraph, attributes: NodeAttributes
) -> Steps[AttributeFeatures]:
    encoding, target = attributes.encoding, graph.target_graph
    propagation = build_propagation(graph)
    smoothed = yield from smooth_features(propagation, encoding.features)
    embedding = current = np.ascontiguousarray(encoding.embedding)
    symmetric = [ScoreMatrix.from_factors((embedding, embedding), is_directed=True)]
    for step in range(1, _SMOOTHING_STEPS[-1] + 1):
        yield ATTRIBUTES_STEP
        current = multiply_sparse(propagation, current)
        if step in _SMOOTHING_STEPS:
            symmetric.append(ScoreMatrix.from_factors((_normalize_rows(current),) * 2, True))
    neighbour_means = _normalize_rows(multiply_sparse(to_csr32(target.pattern), embedding))
    yield ATTRIBUTES_STEP
    bilinear = _fit_bilinear_model(graph, embedding)
    asymmetric = [ScoreMatrix.from_factors((embedding, neighbour_means), is_directed=True)]
    (asymmetric if graph.is_directed else symmetric).append(bilinear)
    for side in graph.orientations:
        links = side.target_matrix.sign()
        asymmetric.append(ScoreMatrix.from_product(attributes.vote_weights, links, True))
    votes = ScoreMatrix.from_symmetrized_product(attributes.vote_weights, target.pattern)
    nearest = ScoreMatrix.from_matrix(attributes.nearest.maximum(attributes.nearest.T))
    # How crowded a node's attributes are, and how similar its neighbours are to it.
    nodes = [attributes.nearest.sum(axis=1), compute_row_dots(embedding, neighbour_means)]
    codes = np.searchsorted(sorted(attributes.columns), encoding.feature_columns.astype(str))
    return AttributeFeatures(
        graph,
        attributes,
        np.minimum(codes, _MAX_COLUMN_FEATURES - 1),
        smoothed,
        [nearest, local_indices.limit_cost(graph, votes)],
        symmetric,
        asymmetric,
        np.column_stack(nodes),
    )


def _fit_bilinear_model(graph: LinkGraph, embedding: np.ndarray) -> ScoreMatrix:
    """Regress the target links on `z_x·M·z_y`, where z is the centred embedding.

    Unlike a similarity, this learns which attribute values link to which others.
    """
    is_warm = graph.target_graph.degrees > 0
    centred = embedding - embedding[is_warm].mean(axis=0)
    gram = compute_gram(centred[is_warm])
    ridge = _RELATIVE_RIDGE * gram.diagonal().mean() + 1e-6
    inverse = np.linalg.inv(gram + ridge * np.eye(len(gram)))
    links = to_canonical_csr(graph.target_matrix.sign(), np.float32)
    mixing = inverse @ (centred.T @ multiply_sparse(links, centred)) @ inverse
    mixing *= is_warm.sum() ** 2 / links.nnz
    return ScoreMatrix.from_factors((centred @ mixing.astype(np.float32), centred), True)


def _normalize_rows(matrix: np.ndarray) -> np.ndarray:
    return matrix / np.sqrt(compute_row_dots(matrix, matrix) + np.float32(1e-20))[:, None]
