"""Twins: nodes with the same links and the same row of scores, such as the leaves of a star."""

import numpy as np
import pandas as pd

from graphnmf.links.graph import LinkGraph
from graphnmf.links.scoring.score_matrix import RowScorer, ScoreMatrix, Scorer


def group_twins(
    graph: LinkGraph, scorer: Scorer, nodes: np.ndarray, min_size: int
) -> list[np.ndarray]:
    """Return the groups of at least `min_size` twins among `nodes`, each in ascending order."""
    if len(nodes) < min_size or graph.attributes or not isinstance(scorer, RowScorer):
        return []
    matrices = [graph.pattern, graph.directed_weights.sign(), graph.target_matrix.sign()]
    if isinstance(scorer, ScoreMatrix):
        if scorer.factors[0].size:
            return []
        matrices.append(scorer.left)
    # Two rows are equal if, and almost surely only if, their random projections are.
    rng, nodes = np.random.default_rng(0), np.sort(nodes)
    keys = [(matrix @ rng.standard_normal(matrix.shape[1]))[nodes] for matrix in matrices]
    labels = pd.Series(nodes).groupby([graph.node_types[nodes], *keys], sort=False).ngroup()
    is_grouped = np.bincount(labels)[labels] >= min_size
    return [group.to_numpy() for _, group in pd.Series(nodes)[is_grouped].groupby(labels)]
