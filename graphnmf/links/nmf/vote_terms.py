"""The terms of WNMF's score that come from node attributes and from cold-start votes."""

import numpy as np
from scipy import sparse

from graphnmf.fitting.model import Steps
from graphnmf.links.attributes.similarity import NodeAttributes
from graphnmf.links.cold_start.votes import fit_cold_start
from graphnmf.links.graph import LinkGraph
from graphnmf.links.scoring import local_indices
from graphnmf.links.scoring.score_matrix import ScoreMatrix

# The weights of a vote and of a squared cosine, relative to the attribute weight.
_VOTE_WEIGHT, _COSINE_WEIGHT = 1.5, 0.15
_PAIR_BUDGET, _MIN_PAIRS_PER_NODE = 200_000, 16
# The factors have seen no target link of a cold node, so they count for less than its votes.
_COLD_FACTOR_WEIGHT = 0.2


def add_vote_terms(
    graph: LinkGraph, local: sparse.csr_array, rng: np.random.Generator
) -> Steps[tuple[sparse.csr_array, np.ndarray | None]]:
    """Extend `local`, the sparse part of the score. Also return any row scales for the factors."""
    if graph.attributes and graph.attributes.weight:
        local = local + (yield from _compute_attribute_scores(graph, graph.attributes))
    if (cold_start := (yield from fit_cold_start(graph, rng))) is None:
        return local, None
    scales = np.where(cold_start.is_cold, _COLD_FACTOR_WEIGHT * cold_start.priors, 1)
    diagonal = sparse.diags_array(scales)
    return diagonal @ local @ diagonal + cold_start.matrix, scales.astype(np.float32)


def _compute_attribute_scores(
    graph: LinkGraph, attributes: NodeAttributes
) -> Steps[sparse.csr_array]:
    """Sum the squared cosine and the votes of both endpoints' nearest nodes, for the top pairs."""
    max_per_row, sides = max(_PAIR_BUDGET // graph.n_nodes, _MIN_PAIRS_PER_NODE), []
    voters = _VOTE_WEIGHT * attributes.vote_weights
    left = sparse.hstack([voters, _COSINE_WEIGHT * attributes.nearest.power(2)], "csr")
    for side in graph.orientations:
        right = sparse.vstack([side.target_matrix.sign(), sparse.eye_array(graph.n_nodes)], "csr")
        scores = local_indices.limit_cost(graph, ScoreMatrix.from_product(left, right))
        sides.append((yield from scores.select_row_top_k(side, max_per_row)))
    return attributes.weight * (sides[0] + sides[-1].T)
