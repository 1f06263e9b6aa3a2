"""Lookups of the links that a weight threshold removed."""

import numpy as np

from graphnmf.network.network import Network
from graphnmf.network.pairs import Pairs


def has_removed_links(network: Network) -> bool:
    """Return whether a weight threshold removed any link of the input."""
    return bool(network.provenance.below_cutoff)


def is_below_threshold(network: Network, pairs: Pairs) -> np.ndarray:
    """Return a mask of the `pairs` whose link a weight threshold removed."""
    return ~np.isnan(get_removed_weights(network, pairs, ordered=network.directed))


def get_removed_weights(
    network: Network, pairs: Pairs, relation: object = None, ordered: bool = False
) -> np.ndarray:
    """Return the weight that a threshold removed from each of `pairs`, or NaN.

    If `relation` is a relation name, only links of that relation are counted. If `ordered`, the
    arcs from a pair's second node to its first are not.
    """
    names = [] if network.relation is None else network.relation.categories.astype(str)
    is_named = isinstance(relation, str) and relation in names
    weights = np.zeros(len(pairs[0]))
    for removed in network.provenance.below_cutoff:
        endpoints = [removed.ids.get_indexer(network.nodes.index[nodes]) for nodes in pairs]
        low, high = np.sort(endpoints, axis=0)
        # Links are sorted by their endpoints, so `keys` is sorted.
        keys = removed.source * np.int64(len(removed.ids)) + removed.target
        queries = low * len(removed.ids) + high
        first, last = (keys.searchsorted(queries, side) for side in ("left", "right"))
        for offset in range((last - first).max(initial=0)):
            rows = np.minimum(first + offset, len(keys) - 1)
            is_match = first + offset < last
            if ordered:
                is_match &= removed.direction[rows] * (endpoints[1] - endpoints[0]) >= 0
            if is_named:
                is_match &= removed.relation[rows] == relation
            weights += removed.weight[rows] * is_match
    return np.where(weights > 0, weights, np.nan)
