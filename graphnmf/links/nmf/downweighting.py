"""The recommended WNMF: similarity down-weighting of zeros, score corrections, and defaults."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from graphnmf.fitting.batching import map_batches
from graphnmf.fitting.model import Steps
from graphnmf.fitting.operators import compute_gram, with_values
from graphnmf.fitting.parallel import map_blocks
from graphnmf.links.batching import RANKING_STEP
from graphnmf.links.graph import LinkGraph, to_canonical_csr
from graphnmf.links.nmf.solvers import compute_row_dots
from graphnmf.links.scoring import local_indices
from graphnmf.links.scoring.score_matrix import Factors, ScoreMatrix

_SIMILAR_PAIR_BUDGET = 200_000
_MIN_PAIRS_PER_NODE = 16
_MAX_DOWNWEIGHTED_PAIRS = 100_000
_OTHER_RELATION_WEIGHT = 0.3
_HALF_BOOST_SIMILARITY = 2
_COST_PER_BOOST = 300.0


def get_default_rank(graph: LinkGraph) -> int:
    """Return the mean degree rounded up to whole cache lines, from 64 (paper: 60) to 192."""
    return 16 * int(np.clip(np.ceil(_compute_mean_degree(graph) / 16), 4, 12))


def get_default_alpha(graph: LinkGraph) -> float:
    """Return α. It removes components weaker than itself, and noise components grow as √degree."""
    return min(3.0, 0.65 * _compute_mean_degree(graph) ** 0.5)


def build_target_matrix(
    graph: LinkGraph, pool_relations: bool = False, rho: float = 0.0
) -> sparse.csr_array:
    """Build X: the rank-transformed weights, reduced for links outside the target relation.

    Such a link on a candidate pair would be fitted as a target link, so it is scaled by how often
    its type coincides with the target relation: 0 if no drug both treats and palliates a disease.
    With `pool_relations`, all link types count equally. In a directed graph, the missing reverse of
    an arc has `rho` times its value.
    """
    ranked = graph.with_rank_weights()
    if ranked.arcs is None:
        return _scale_relations(graph, ranked.weights, pool_relations)
    x = ranked.arcs.maximum(rho * ranked.arcs.T)
    if graph.layers:
        others = _scale_relations(graph, ranked.weights, pool_relations)
        x = x + (others - others.multiply(graph.target_graph.pattern))
    return to_canonical_csr(x)


def _scale_relations(
    graph: LinkGraph, x: sparse.csr_array, pool_relations: bool
) -> sparse.csr_array:
    if pool_relations or not graph.layers:
        return x
    types = graph.node_types
    target = multipliers = graph.target_graph.pattern
    for layer in graph.layers[1:]:
        is_candidate = graph.schema[types[layer.tocoo().row], types[layer.indices]]
        overlap = target.multiply(layer).count_nonzero() / max(is_candidate.sum(), 1)
        values = np.where(is_candidate, overlap, _OTHER_RELATION_WEIGHT)
        multipliers = multipliers.maximum(with_values(layer, values))
    return to_canonical_csr(x.multiply(multipliers))


def compute_relative_similarity(graph: LinkGraph, index: str) -> Steps[sparse.csr_array]:
    """Compute Ŝ: the similarity of each node's top candidates, divided by its mean."""
    graph = graph.with_scaled_weights()
    similarity = yield from local_indices.build_similarity(graph, index)
    max_per_row = max(_SIMILAR_PAIR_BUDGET // graph.n_nodes, _MIN_PAIRS_PER_NODE)
    similarity = local_indices.limit_cost(graph, similarity)
    kept = yield from similarity.keep_top_k(graph, max_per_row)
    return with_values(kept, kept.data / kept.data.mean()) if kept.nnz else kept


def compute_downweights(
    graph: LinkGraph, similarity: sparse.csr_array, gamma: float
) -> sparse.csr_array:
    """Compute 1 − Ω: `1 − 1/(1 + γ·Ŝ)` on the most similar candidates, and 1 on the diagonal."""
    downweights = 1 - 1 / (1 + gamma * similarity.data)
    if (n_excess := len(downweights) - 2 * min(graph.n_links, _MAX_DOWNWEIGHTED_PAIRS)) > 0:
        downweights[downweights <= np.partition(downweights, n_excess)[n_excess]] = 0
    return with_values(similarity, downweights) + sparse.eye_array(graph.n_nodes, format="csr")


def compute_leverages(factor: np.ndarray, alpha: float) -> np.ndarray:
    """Compute each node's leverage, the diagonal of the ridge hat matrix, clipped to [0, 0.9]."""
    # In a graph of many components most rows are zero, and so is their leverage.
    is_nonzero = factor.any(axis=1)
    if 0 < is_nonzero.mean() < 0.5:
        leverages = np.zeros(len(factor), factor.dtype)
        leverages[is_nonzero] = compute_leverages(factor[is_nonzero], alpha)
        return leverages
    gram = compute_gram(factor)
    ridge = alpha + 1e-4 * gram.diagonal().mean() + 1e-9
    inverse = np.linalg.inv(gram + ridge * np.eye(len(gram))).astype(np.float32)

    def compute_rows(start: int, stop: int) -> np.ndarray:
        return compute_row_dots(factor[start:stop] @ inverse, factor[start:stop])

    return np.concatenate(map_blocks(compute_rows, len(factor))).clip(0, 0.9)


def adjust_for_leverage(factors: Factors, alpha: float) -> Factors:
    """Rescale `factors` to undo the downward bias from fitting a missing link as a zero."""
    w, h = (factor / np.sqrt(1 - compute_leverages(factor, alpha))[:, None] for factor in factors)
    return w, h


def compute_boosts(scores: np.ndarray, similarities: np.ndarray, tau: float) -> np.ndarray:
    """Compute the amounts that move `scores` below `tau` towards it, the more for a larger Ŝ."""
    return np.maximum(tau - scores, 0) * similarities / (similarities + _HALF_BOOST_SIMILARITY)


def boost_low_scores(
    scores: ScoreMatrix, similarity: sparse.csr_array, tau: float
) -> Steps[ScoreMatrix]:
    """Add `compute_boosts` to `scores`, whose `left` is the identity.

    Regularization shrinks the factors of low-degree nodes, so their own lists need more weight on
    the similarity than the top list of all pairs does. Scores above `tau` do not change.

    `similarity` is overwritten in batches of rows, since a copy would set the fit's peak memory.
    """

    def boost_rows(rows: slice) -> None:
        block = similarity[rows].tocoo()
        values = scores.score_pairs((rows.start + block.row, block.col))
        entries = slice(*similarity.indptr[[rows.start, rows.stop]])
        similarity.data[entries] = compute_boosts(values, block.data, tau)

    yield from map_batches(boost_rows, _COST_PER_BOOST * np.diff(similarity.indptr), RANKING_STEP)
    if not np.may_share_memory(similarity.indices, scores.right.indices):
        return replace(scores, right=to_canonical_csr(scores.right + similarity))
    similarity.data += scores.right.data
    return replace(scores, right=similarity)


def _compute_mean_degree(graph: LinkGraph) -> float:
    return float(graph.degrees[graph.degrees > 0].mean())
