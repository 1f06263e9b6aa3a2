"""Removal of the links that would reveal held-out ones: those of duplicate or inverse relations."""

from itertools import permutations

import numpy as np

from graphnmf.network import Network
from graphnmf.network.pairs import Pairs, is_pair_in
from graphnmf.network.relations import encode_link_types, find_duplicate_links
from graphnmf.preprocessing import filters


def remove_duplicates(
    train: Network, network: Network, is_target: np.ndarray, arcs: Pairs, is_test: np.ndarray
) -> tuple[Network, tuple[str, ...]]:
    """Remove from `train` the duplicates of the held-out `arcs` of the links `is_target`.

    The second result names the duplicate relations.
    """
    is_duplicate = find_duplicate_links(network, is_target)
    if network.relation is None or not is_duplicate.any():
        return train, ()
    tails, heads, _, links = train.arcs
    is_copy = (filters.lookup_weights(network.select_edges(is_duplicate), train) > 0)[links]
    test_arcs, train_arcs = ((arcs[0][mask], arcs[1][mask]) for mask in (is_test, ~is_test))
    is_leak = is_copy & is_pair_in((tails, heads), test_arcs)
    # If a pair keeps one direction, so does its copy: the same one, or in an inverse the other.
    is_partial = is_leak & is_pair_in((tails, heads), train_arcs)
    types = encode_link_types(train)[links]
    for code in np.unique(types[is_partial]):
        members = np.flatnonzero(is_copy & (types == code))
        orders = [(a[members], b[members]) for a, b in permutations((tails, heads))]
        aligned = max(orders, key=lambda order: is_pair_in(order, arcs, ordered=True).sum())
        is_test_copy = is_pair_in(aligned, test_arcs, ordered=True)
        is_test_copy &= train.is_directed_link[links[members]]
        is_leak[members] &= ~is_partial[members] | is_test_copy
    names = tuple(sorted(map(str, network.relation[is_duplicate].unique())))
    return train.select_arcs(~is_leak), names
