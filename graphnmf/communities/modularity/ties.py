"""Random assignment of the nodes that are exactly tied between communities.

Local moving resolves a tie by the order of the adjacency list, which no seed changes.
"""

from collections.abc import Iterator

import numpy as np

from graphnmf.communities.modularity.graph import WeightedGraph

_RELATIVE_TOLERANCE = 1e-6


def draw_tied_moves(
    graph: WeightedGraph, labels: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[int, int]]:
    """Yield tied nodes, each with a neighbour in the community that it is drawn to move to.

    A node is tied if another community has the same link weight from it and the same volume as its
    own without it, so that the move keeps the modularity at every resolution. A move changes both
    volumes, so each community takes part in at most one.
    """
    internal_weights, internal_counts = graph.sum_internal_links(labels)
    volumes = np.bincount(labels, graph.strengths)
    tolerances = _RELATIVE_TOLERANCE * internal_weights
    (boundary,) = np.nonzero(2 * internal_weights <= graph.strengths + tolerances)
    links = graph.matrix[boundary].tocoo()
    nodes, remainders = boundary[links.row], volumes[labels] - graph.strengths
    has_equal_volume = np.abs(volumes[labels[links.col]] - remainders[nodes]) <= tolerances[nodes]
    is_changed = np.zeros(len(volumes), dtype=bool)
    for node in np.unique(nodes[has_equal_volume]).tolist():
        row, label = slice(*graph.indptr[node : node + 2]), labels[node]
        neighbours = graph.indices[row]
        # A neighbour with no other link into its community would be cut off from it.
        if (
            is_changed[label]
            or (internal_counts[neighbours[labels[neighbours] == label]] < 2).any()
        ):
            continue
        adjacent, first, codes = np.unique(
            labels[neighbours], return_index=True, return_inverse=True
        )
        weight_gaps = np.abs(np.bincount(codes, graph.weights[row]) - internal_weights[node])
        gaps = np.maximum(weight_gaps, np.abs(volumes[adjacent] - remainders[node]))
        targets = neighbours[first[(gaps <= tolerances[node]) & ~is_changed[adjacent]]]
        if (choice := rng.integers(len(targets) + 1)) < len(targets):
            is_changed[[label, labels[targets[choice]]]] = True
            yield node, targets[choice]
