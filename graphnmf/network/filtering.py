"""Filters recorded on a network, so that evaluation can reapply them to the training data.

A filter computed on all links leaks the held-out ones: if nodes were kept for having degree 3,
a node with training degree 2 must have a test link.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from graphnmf.formatting import format_count
from graphnmf.network.network import Network
from graphnmf.network.pairs import Pairs
from graphnmf.network.provenance import RemovedLinks
from graphnmf.network.report import DataChange

# Relative tolerance: a sum of fractions can fall below a threshold through rounding error.
_WEIGHT_RTOL = 1e-12


@dataclass(frozen=True, eq=False)
class Holdout:
    """The held-out data: events from time `since`, events of `groups`, or links of nodes `ids`."""

    since: float = np.inf
    groups: np.ndarray | None = None
    ids: pd.Index | None = None


@dataclass(frozen=True, eq=False)
class FilterStep:
    """A transformation of `unfiltered` into a smaller network. Nodes are matched by id."""

    unfiltered: Network = field(repr=False)

    def filter_edges(self, network: Network) -> Network:
        """Return `network` with only the links that pass this filter, evaluated on `unfiltered`."""
        raise NotImplementedError

    def propagate_holdout(self, holdout: Holdout) -> Holdout:
        return holdout


@dataclass(frozen=True, eq=False)
class MinWeightFilter(FilterStep):
    min_weight: float

    def accept_weights(self, weights: np.ndarray) -> np.ndarray:
        return ~(weights < self.min_weight * (1 - _WEIGHT_RTOL))

    def filter_edges(self, network: Network) -> Network:
        return network.select_arcs(self.accept_weights(_lookup_arcs(self.unfiltered, network)))


def apply_weight_threshold(network: Network, min_weight: float) -> Network:
    """Remove the undirected links and the arcs with a weight below `min_weight`. Nodes are kept."""
    step = MinWeightFilter(network, min_weight)
    network, is_kept = record_filter(network, step), step.accept_weights(network.arcs.weights)
    if is_kept.all():
        return network
    tails, heads, weights, links = (column[~is_kept] for column in network.arcs)
    relations = np.asarray([] if network.relation is None else network.relation[links], str)
    direction = np.sign(heads - tails) * network.is_directed_link[links]
    endpoints = network.source[links], network.target[links]
    removed = RemovedLinks(network.nodes.index, *endpoints, weights, relations, direction)
    count = format_count(len(links), "arc" if direction.any() else "link")
    note = DataChange(f"Removed {count} with a weight below {min_weight:g}.")
    removals = (*network.provenance.below_cutoff, removed)
    return network.select_arcs(is_kept).with_note(note).with_provenance(below_cutoff=removals)


def record_filter(network: Network, step: FilterStep) -> Network:
    """Set `last_filter` if `network` has events or types; no other evaluation reapplies it."""
    return replace(network, last_filter=step) if network.events or network.types else network


def lookup_weights(reference: Network, network: Network) -> np.ndarray:
    """Return each link's weight in `reference`: 0 if absent, NaN if an endpoint is absent."""
    return _lookup_links(reference, network, reference.weight)


def _lookup_arcs(reference: Network, network: Network) -> np.ndarray:
    """Like `lookup_weights`, for each arc. An undirected link gets its larger direction."""
    if not reference.directed:
        return lookup_weights(reference, network)[network.arcs.links]
    indices, (tails, heads, _, links) = match_nodes(reference, network), network.arcs
    forward, backward = (
        _lookup_links(reference, network, side)[links] for side in reference.two_way_weights.T
    )
    aligned = np.where(indices[tails] < indices[heads], forward, backward)
    return np.where(network.is_directed_link[links], aligned, np.maximum(forward, backward))


def _lookup_links(reference: Network, network: Network, values: np.ndarray) -> np.ndarray:
    """Reindex `values`, one per link of `reference`, to the links of `network`."""
    indices = match_nodes(reference, network)
    endpoints = indices[network.source], indices[network.target]
    keys = _encode_links(reference, (reference.source, reference.target), reference.n_nodes)
    rows = pd.Index(keys).get_indexer(_encode_links(network, endpoints, reference.n_nodes))
    return np.where(np.minimum(*endpoints) < 0, np.nan, np.r_[values, 0][rows])


def _encode_links(network: Network, endpoints: Pairs, n_nodes: int) -> np.ndarray:
    """Encode the endpoints and the relation of each link as one integer."""
    keys = np.minimum(*endpoints).astype(np.int64) * n_nodes + np.maximum(*endpoints)
    if network.relation is None:
        return keys
    return keys * (len(network.relation.categories) + 1) + network.relation.codes


def match_nodes(other: Network, network: Network) -> np.ndarray:
    """Return the index in `other` of each node, or −1. Filters keep unmatched (renamed) nodes."""
    return other.nodes.index.get_indexer(network.nodes.index)
