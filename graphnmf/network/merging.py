"""Merging of nodes, together with their links and events."""

from dataclasses import replace

import numpy as np
import pandas as pd

from graphnmf.network.events import Events
from graphnmf.network.network import Network
from graphnmf.network.pairs import encode_pairs
from graphnmf.network.provenance import RemovedLinks
from graphnmf.network.selection import reindex_links


def merge_nodes(network: Network, representatives: np.ndarray) -> Network:
    """Merge node i into node `representatives[i]`, or drop it if that is −1.

    A representative must represent itself. Weights are summed, but an unweighted network stays
    unweighted. Links inside a merged node are dropped.
    """
    is_root = representatives == np.arange(network.n_nodes)
    new_indices = np.r_[np.cumsum(is_root) - 1, -1].astype(np.int32)[representatives]
    endpoints = new_indices[network.source], new_indices[network.target]
    kept = (np.minimum(*endpoints) >= 0) & (endpoints[0] != endpoints[1])
    nodes = _merge_node_attributes(network.nodes, representatives, is_root)
    reindexed = reindex_links(network, nodes, *endpoints)
    merged = coalesce_edges(reindexed.select_edges(kept))
    removals = (
        _map_removed_links(removed, network.nodes.index, new_indices, nodes)
        for removed in network.provenance.below_cutoff
    )
    if step := network.last_filter:
        unfiltered = _propagate_merges(step.unfiltered, network.nodes.index, representatives)
        step = replace(step, unfiltered=unfiltered)
    return replace(merged, last_filter=step).with_provenance(below_cutoff=tuple(removals))


def coalesce_edges(network: Network) -> Network:
    """Sort the links of `network` and merge the duplicates, restoring its invariants."""
    pairs = encode_pairs((network.source, network.target))
    codes = np.zeros(len(pairs), np.int8) if network.relation is None else network.relation.codes
    order = np.lexsort((codes, pairs))
    is_first = (np.diff(pairs[order], prepend=-1) != 0) | (np.diff(codes[order], prepend=-1) != 0)
    link = np.empty(len(pairs), np.int32)
    link[order] = np.cumsum(is_first) - 1
    first = order[is_first]
    weight, events = network.weight[first], network.events
    is_summed = (network.weight != 1).any() or (events and events.weight is not None)
    if is_summed:
        weight = np.bincount(link, network.weight, len(first))
    if (arc_weight := network.arc_weight) is not None:
        arc_weight = np.column_stack([np.bincount(link, side, len(first)) for side in arc_weight.T])
        arc_weight = arc_weight if is_summed else np.sign(arc_weight)
    return replace(
        network,
        source=network.source[first],
        target=network.target[first],
        weight=weight,
        arc_weight=arc_weight,
        relation=None if network.relation is None else network.relation[first],
        events=events and _map_events(events, network.weight, link),
    )


def _propagate_merges(other: Network, ids: pd.Index, targets: np.ndarray) -> Network:
    """Apply to `other` the merges `targets` of the nodes `ids`, where it has both nodes."""
    indices = np.r_[other.nodes.index.get_indexer(ids), -1]
    representatives = np.arange(other.n_nodes)
    is_shared = (indices[:-1] >= 0) & (indices[targets] >= 0)
    representatives[indices[:-1][is_shared]] = indices[targets][is_shared]
    return merge_nodes(other, representatives)


def _map_events(events: Events, weight: np.ndarray, link: np.ndarray) -> Events:
    if events.weight is None:
        return replace(events, link=link[events.link])
    # A link listed in both directions weighs less than the sum of its events, so rescale them.
    scale = weight / np.bincount(events.link, events.weight, len(weight))
    return replace(events, link=link[events.link], weight=events.weight * scale[events.link])


def _merge_node_attributes(
    nodes: pd.DataFrame, targets: np.ndarray, is_root: np.ndarray
) -> pd.DataFrame:
    """Return the representatives' rows, with missing values filled from their merged nodes."""
    is_merged = (targets >= 0) & ~is_root
    donors = nodes[is_merged].drop(columns="name", errors="ignore").groupby(targets[is_merged])
    return nodes.reset_index(drop=True).fillna(donors.first()).set_axis(nodes.index)[is_root]


def _map_removed_links(
    removed: RemovedLinks, ids: pd.Index, new_indices: np.ndarray, nodes: pd.DataFrame
) -> RemovedLinks:
    indices = np.r_[new_indices, -1][ids.get_indexer(removed.ids)]
    source, target = indices[removed.source], indices[removed.target]
    low, high = np.sort([source, target], axis=0)
    rows = np.lexsort((high, low))
    rows = rows[(low[rows] >= 0) & (low[rows] != high[rows])]
    relation = removed.relation[rows] if len(removed.relation) else removed.relation
    weight, direction = removed.weight[rows], (removed.direction * np.sign(target - source))[rows]
    return RemovedLinks(nodes.index, low[rows], high[rows], weight, relation, direction)
