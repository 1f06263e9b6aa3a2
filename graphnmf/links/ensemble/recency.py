"""Recency features of nodes and links, the strongest predictors of future links."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphnmf.links.graph import build_symmetric
from graphnmf.network import Network

# The time constants of exponential decay, as fractions of the event history.
DECAY_SCALES = (0.005, 0.02, 0.1, 0.3)
_LINK_DECAY_SCALE = 0.1


class RecencyFeatures(NamedTuple):
    """Time-decayed features.

    `activity` has a row per node and a column per decay scale. `node_features` has all node
    columns, including those. `link_recency` has a value per entry of the adjacency matrix.
    """

    activity: np.ndarray
    node_features: np.ndarray
    link_recency: np.ndarray


def compute_recency(network: Network) -> RecencyFeatures:
    """Compute recency features from the event times of `network`."""
    events, n, age = network.events, network.n_nodes, _compute_ages(network)
    assert events is not None
    min_age, max_age = np.ones(network.n_edges), np.zeros(network.n_edges)
    np.minimum.at(min_age, events.link, age)
    np.maximum.at(max_age, events.link, age)
    pairs = network.source, network.target
    endpoints = np.concatenate(pairs)

    def sum_by_node(values: np.ndarray) -> np.ndarray:
        sums = np.bincount(endpoints, np.tile(values, 2), n)
        return sums / max(sums.sum(), 1e-30) * n

    decayed = (np.bincount(events.link, np.exp(-age / s), network.n_edges) for s in DECAY_SCALES)
    activity = np.column_stack([sum_by_node(values) for values in decayed])
    new_neighbours = [sum_by_node(np.exp(-max_age / scale)) for scale in DECAY_SCALES]
    idle_time, node_age = np.ones(n), np.zeros(n)
    np.minimum.at(idle_time, endpoints, np.tile(min_age, 2))
    np.maximum.at(node_age, endpoints, np.tile(max_age, 2))
    recency = build_symmetric(np.exp(-min_age / _LINK_DECAY_SCALE), pairs, n)
    nodes = np.column_stack([activity, *new_neighbours, idle_time, node_age]) + 1e-2
    return RecencyFeatures(activity, nodes, recency.data)


def compute_arc_recency(network: Network) -> sparse.csr_array:
    """Return the decayed age of each arc's latest event, with a row per tail."""
    tails, heads = network.arcs[:2]
    min_age = np.ones(len(tails))
    np.minimum.at(min_age, network.event_arcs, _compute_ages(network))
    shape = network.n_nodes, network.n_nodes
    return sparse.csr_array((np.exp(-min_age / _LINK_DECAY_SCALE), (tails, heads)), shape=shape)


def _compute_ages(network: Network) -> np.ndarray:
    """Return each event's age: the fraction of later events, which ignores the event rate."""
    assert network.events is not None and network.events.time is not None
    time = np.nan_to_num(network.events.time, nan=-np.inf)
    return 1 - np.sort(time).searchsorted(time, "right") / len(time)
