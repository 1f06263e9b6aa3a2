"""Local similarity indices: sums over the common neighbours z of two nodes.

In a directed graph, z ranges over the paths x → z → y. Their three-hop extension for two-mode
graphs ignores direction.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from graphnmf.fitting.model import Steps
from graphnmf.fitting.operators import with_values
from graphnmf.links.graph import LinkGraph
from graphnmf.links.scoring.score_matrix import ScoreMatrix

# The divisor of a common neighbour's term, as a function of its strength.
DIVISORS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "wra": lambda strength: strength,
    "waa": np.log1p,
    "wcn": np.ones_like,
}

_N_NEAREST_NEIGHBOURS = 50


def compute_neighbour_weights(graph: LinkGraph, index: str) -> np.ndarray:
    """Compute c_z, the weight of each node as a common neighbour under `index`."""
    return 1 / DIVISORS[index](np.where(graph.degrees > 0, graph.strengths, 1))


def build_sum_index(graph: LinkGraph, neighbour_weights: np.ndarray) -> ScoreMatrix:
    """Build `Σ_z (w_xz + w_zy)·c_z`, where c is `neighbour_weights`."""
    weights = graph.directed_weights
    pattern = with_values(weights, np.ones(weights.nnz))
    if np.ptp(weights.data) == 0:
        left = _scale_columns(weights, 2 * neighbour_weights)
        return ScoreMatrix.from_product(left, pattern, graph.is_directed)
    left = _scale_columns(weights, neighbour_weights)
    if not graph.is_directed:
        return ScoreMatrix.from_symmetrized_product(left, pattern)
    left = sparse.hstack([left, _scale_columns(pattern, neighbour_weights)], "csr")
    return ScoreMatrix.from_product(left, sparse.vstack([pattern, weights]), is_directed=True)


def build_similarity(graph: LinkGraph, index: str) -> Steps[ScoreMatrix]:
    """Build the WCN, WAA or WRA `index`, extended to three hops if `graph` is bipartite."""
    graph = graph.to_undirected() if graph.is_bipartite else graph
    scores = build_sum_index(graph, compute_neighbour_weights(graph, index))
    return extend_if_bipartite(graph, scores)


def build_product_index(graph: LinkGraph, neighbour_weights: np.ndarray) -> ScoreMatrix:
    """Build `Σ_z w_xz·w_zy·c_z`, where c is `neighbour_weights`."""
    weights = graph.directed_weights
    left = _scale_columns(weights, neighbour_weights)
    return ScoreMatrix.from_product(left, weights, graph.is_directed)


def extend_if_bipartite(graph: LinkGraph, two_hop_scores: ScoreMatrix) -> Steps[ScoreMatrix]:
    """Return `two_hop_scores`, or their three-hop extension if `graph` is bipartite.

    The extension sums the similarity of x to the neighbours of y, and of y to the neighbours of x,
    over each node's `_N_NEAREST_NEIGHBOURS` most similar nodes.
    """
    if not graph.is_bipartite:
        return two_hop_scores
    scores = limit_cost(graph, two_hop_scores)
    nearest = yield from scores.keep_top_k(with_all_candidates(graph), _N_NEAREST_NEIGHBOURS)
    return ScoreMatrix.from_symmetrized_product(nearest, graph.pattern)


def limit_cost(graph: LinkGraph, similarity: ScoreMatrix) -> ScoreMatrix:
    """Drop hubs from `similarity` until its cost is linear in the number of links."""
    return similarity.drop_hubs(max(100_000_000, 100 * graph.n_links))


def with_all_candidates(graph: LinkGraph) -> LinkGraph:
    """Return a graph on the same nodes in which every pair is a candidate."""
    no_links = sparse.csr_array(graph.weights.shape)
    return LinkGraph(no_links, graph.node_types, np.ones_like(graph.schema))


def _scale_columns(weights: sparse.csr_array, scales: np.ndarray) -> sparse.csr_array:
    scaled = with_values(weights, weights.data * scales[weights.indices])
    if scaled.data.all():
        return scaled
    # A search would expand the stored zeros of a hub, although they add nothing.
    scaled = scaled.copy()
    scaled.eliminate_zeros()
    return scaled
