"""Selection of a network's nodes, arcs and events, which keeps its directions consistent."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from graphnmf.network.events import Events

if TYPE_CHECKING:
    from graphnmf.network.network import Network


def select_nodes(network: Network, positions: np.ndarray) -> Network:
    selected = np.arange(network.n_nodes)[positions]
    new_indices = np.full(network.n_nodes, -1, dtype=np.int32)
    new_indices[selected] = np.arange(len(selected))
    endpoints = new_indices[network.source], new_indices[network.target]
    reindexed = reindex_links(network, network.nodes.iloc[selected], *endpoints)
    low, high = reindexed.source, reindexed.target
    kept = np.flatnonzero(low >= 0)
    kept = kept[np.argsort(low[kept] * np.int64(len(selected)) + high[kept], kind="stable")]
    return reindexed.select_edges(kept)


def select_arcs(network: Network, mask: np.ndarray) -> Network:
    if network.arc_weight is None:
        return network.select_edges(mask)
    arc_weight, weight = network.arc_weight.copy(), network.weight.copy()
    arc_weight.flat[network.arcs.slots[~mask]] = 0
    changed = network.arcs.links[~mask]
    weight[changed] = arc_weight[changed].sum(axis=1)
    events = network.events and _select_arc_events(network, network.events, mask)
    reduced = replace(network, weight=weight, arc_weight=arc_weight, events=events)
    return reduced.select_edges(weight > 0)


def select_events(network: Network, mask: np.ndarray) -> Network:
    assert network.events is not None
    events, selected = network.events, network.events.select_rows(mask)
    subtotal, total = (
        np.bincount(part.link, part.weight, network.n_edges) for part in (selected, events)
    )
    weight = network.weight if events.weight is None else network.weight * (subtotal / total)
    arc_weight = network.arc_weight
    if arc_weight is not None:
        kept, full = (
            np.bincount(part.arc, part.weight, arc_weight.size).reshape(-1, 2)
            for part in (selected, events)
        )
        # An undirected row of a directed input is one event for both arcs.
        link_fractions = np.repeat(subtotal / total, 2).reshape(-1, 2)
        fractions = np.divide(kept, full, out=link_fractions, where=full > 0)
        arc_weight = arc_weight * (fractions > 0 if events.weight is None else fractions)
        # Half the weight of a reciprocal link would reveal that its other arc was removed.
        is_one_way = np.count_nonzero(arc_weight, axis=1) == 1
        weight = np.where(is_one_way, arc_weight.sum(axis=1), weight)
    reduced = replace(network, weight=weight, events=selected, arc_weight=arc_weight)
    return reduced.select_edges(subtotal > 0)


def reindex_links(
    network: Network, nodes: pd.DataFrame, source: np.ndarray, target: np.ndarray
) -> Network:
    """Give `network` new `nodes` and endpoints, the lower index first. Links are not sorted."""
    arc_weight, events = network.arc_weight, network.events
    if arc_weight is not None:
        is_swapped = source > target
        arc_weight = np.where(is_swapped[:, None], arc_weight[:, ::-1], arc_weight)
        events = events and events.reverse_links(is_swapped)
    low, high = np.minimum(source, target), np.maximum(source, target)
    return replace(
        network, nodes=nodes, source=low, target=high, arc_weight=arc_weight, events=events
    )


def _select_arc_events(network: Network, events: Events, mask: np.ndarray) -> Events:
    """Return the events of the arcs in `mask`. A link whose other arc has none keeps them."""
    is_kept = mask[network.event_arcs]
    is_shared = (np.bincount(events.link, is_kept, network.n_edges) == 0)[events.link]
    assert events.is_reversed is not None
    return replace(events, is_reversed=events.is_reversed ^ is_shared).select_rows(
        is_kept | is_shared
    )
