"""Overlapping membership. It differs from uncertainty: a node may clearly be in two groups."""

import numpy as np
from scipy import sparse

from graphnmf.communities.modularity.graph import WeightedGraph
from graphnmf.fitting.parallel import kernel

MIN_LINKS = 2
MIN_RELATIVE_WEIGHT = 0.5


def find_overlaps(graph: WeightedGraph, labels: np.ndarray) -> sparse.csr_array:
    """Return a nodes × communities matrix of secondary memberships.

    An entry is the node's link weight into another community over the mean internal weight of that
    community's members. It is stored if the node has `MIN_LINKS` such links, the ratio reaches
    `MIN_RELATIVE_WEIGHT`, and the weight reaches its null-model expectation.
    """
    groups = labels + 1
    sizes = np.bincount(groups).clip(min=1)
    means = np.bincount(groups, graph.sum_internal_links(groups)[0]) / sizes
    means[0] = np.inf
    volumes = np.bincount(groups, graph.strengths) / graph.volume
    indptr, capacity = np.zeros(len(graph) + 1, np.int32), len(graph.indices) // MIN_LINKS
    targets, weights = np.empty(capacity, np.int32), np.empty(capacity)
    scratch = (
        np.zeros(len(sizes)),
        np.zeros(len(sizes), np.int32),
        np.empty(len(sizes) + 1, np.int32),
    )
    _collect_overlaps(
        graph.links, graph.strengths, groups, means, volumes, scratch, (indptr, targets, weights)
    )
    targets, weights = targets[: indptr[-1]], weights[: indptr[-1]]
    relative = weights / np.maximum(means[targets], weights / 1e9)
    return sparse.csr_array((relative, targets - 1, indptr), (len(graph), len(sizes) - 1))


@kernel
def _collect_overlaps(
    links: tuple,
    strengths: np.ndarray,
    groups: np.ndarray,
    means: np.ndarray,
    volumes: np.ndarray,
    scratch: tuple,
    out: tuple,
) -> None:
    indptr, indices, weights = links
    totals, counts, adjacent = scratch
    new_indptr, targets, sums = out
    n_found = 0
    for node in range(len(groups)):
        n_adjacent = 0
        for p in range(indptr[node], indptr[node + 1]):
            group = groups[indices[p]]
            adjacent[n_adjacent] = group
            n_adjacent += counts[group] == 0
            counts[group] += 1
            totals[group] += weights[p]
        for index in range(n_adjacent):
            group = adjacent[index]
            threshold = max(MIN_RELATIVE_WEIGHT * means[group], strengths[node] * volumes[group])
            if counts[group] >= MIN_LINKS and totals[group] >= threshold and group != groups[node]:
                targets[n_found], sums[n_found] = group, totals[group]
                n_found += 1
            totals[group], counts[group] = 0, 0
        new_indptr[node + 1] = n_found
