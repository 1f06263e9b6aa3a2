"""Node filters, and reapplying the filters of a network to its training data."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from graphnmf.network.filtering import (
    FilterStep,
    Holdout,
    MinWeightFilter,
    lookup_weights,
    match_nodes,
    record_filter,
)
from graphnmf.network.network import Network
from graphnmf.network.pairs import is_pair_in
from graphnmf.preprocessing.normalization import copy_weights, is_normalized


class NodeFilter(FilterStep):
    def compute_mask(self) -> np.ndarray:
        """Return a mask of the nodes of `unfiltered` that pass the filter."""
        raise NotImplementedError

    def apply_filter(self) -> Network:
        mask = self.compute_mask()
        filtered = self.unfiltered if mask.all() else self.unfiltered.select_nodes(mask)
        return record_filter(filtered, self)

    def compute_mask_for(self, network: Network) -> np.ndarray:
        return np.r_[self.compute_mask(), True][match_nodes(self.unfiltered, network)]

    def filter_edges(self, network: Network) -> Network:
        network = network.select_edges(lookup_weights(self.unfiltered, network) != 0)
        mask = self.compute_mask_for(network)
        return network.select_edges(mask[network.source] & mask[network.target])


@dataclass(frozen=True, eq=False)
class MinDegreeFilter(NodeFilter):
    """Keep the nodes of degree `min_degree` or more.

    If the types are set, only nodes of `node_type` are tested, on neighbours of `neighbour_type`.
    """

    min_degree: int
    node_type: str | None = None
    neighbour_type: str | None = None

    def compute_degrees(self) -> np.ndarray:
        if self.neighbour_type is None:
            return self.unfiltered.degrees
        is_counted = self.unfiltered.nodes["type"].isin([self.neighbour_type]).to_numpy(int)
        return (self.unfiltered.adjacency > 0) @ is_counted

    def compute_mask(self) -> np.ndarray:
        mask = self.compute_degrees() >= self.min_degree
        if self.node_type is None:
            return mask
        return mask | ~self.unfiltered.nodes["type"].isin([self.node_type]).to_numpy()


class LargestComponentFilter(NodeFilter):
    def compute_mask(self) -> np.ndarray:
        """Select the largest component. Ties go to the lowest id, regardless of row order."""
        component = self.unfiltered.components
        by_id = component[self.unfiltered.id_order]
        return component == by_id[np.bincount(component)[by_id].argmax()]

    def compute_mask_for(self, network: Network) -> np.ndarray:
        """Select the largest component of `network`, even if `unfiltered` has a larger one."""
        return LargestComponentFilter(network).compute_mask()


@dataclass(frozen=True, eq=False)
class ProjectionStep(FilterStep):
    """A projection of a filtered network. Event group g passes through `intermediate_ids[g]`."""

    intermediate_ids: pd.Index = field(repr=False)

    def propagate_holdout(self, holdout: Holdout) -> Holdout:
        if holdout.groups is None:
            return holdout
        return Holdout(ids=self.intermediate_ids[holdout.groups])

    def filter_edges(self, network: Network) -> Network:
        if (events := network.events) is None:
            return network
        links = self.unfiltered.source, self.unfiltered.target
        indices = match_nodes(self.unfiltered, network)
        via = self.unfiltered.nodes.index.get_indexer(self.intermediate_ids)[events.group]
        endpoints = (indices[nodes[events.link]] for nodes in (network.source, network.target))
        first, second = (
            (np.minimum(nodes, via) < 0) | is_pair_in((nodes, via), links) for nodes in endpoints
        )
        return network.select_events(first & second)


def remove_holdout(network: Network, holdout: Holdout) -> Network:
    """Return all nodes, and the links that filtering the input without `holdout` would yield."""
    training, events = network, network.events
    if events and events.time is not None and holdout.since < np.inf:
        training = network.select_events(~(events.time >= holdout.since))
    elif events and events.group is not None and holdout.groups is not None:
        training = network.select_events(~np.isin(events.group, holdout.groups))
    elif holdout.ids is not None:
        mask = network.nodes.index.isin(holdout.ids)
        training = network.select_edges(~(mask[network.source] | mask[network.target]))
    if (step := network.last_filter) is None:
        return training
    unfiltered = remove_holdout(step.unfiltered, step.propagate_holdout(holdout))
    step = replace(step, unfiltered=unfiltered)
    training = copy_weights(unfiltered, training) if is_normalized(unfiltered) else training
    return replace(step.filter_edges(training), last_filter=step)


def compute_entry_times(network: Network) -> np.ndarray | None:
    """Return `Network.time` or, under a weight threshold, the time at which links reached it."""
    events, step = network.events, network.last_filter
    while isinstance(step, NodeFilter):
        step = step.unfiltered.last_filter
    if not isinstance(step, MinWeightFilter) or not events or events.time is None:
        return network.time
    if events.weight is not None:
        order = np.argsort(np.nan_to_num(events.time, nan=-np.inf), kind="stable")
        events, arcs = events.select_rows(order), network.event_arcs[order]
        cumulative = pd.Series(events.weight).groupby(arcs).cumsum().to_numpy()
        scale = network.arcs.weights[arcs] / np.bincount(arcs, events.weight)[arcs]
        events = events.select_rows(step.accept_weights(cumulative * scale))
    return events.compute_first_times(network.n_edges)
