"""Association strength, which keeps frequent nodes from dominating a co-occurrence network."""

from dataclasses import replace

import numpy as np

from graphnmf.network.filtering import FilterStep, lookup_weights, record_filter
from graphnmf.network.network import Network


class AssociationStep(FilterStep):
    """The normalization of the counts in `unfiltered`. Held-out counts must not enter it."""

    def filter_edges(self, network: Network) -> Network:
        network = network.select_edges(lookup_weights(self.unfiltered, network) != 0)
        return copy_weights(normalize_by_association(self.unfiltered), network)


def normalize_by_association(network: Network) -> Network:
    """Divide each weight by its expected value sᵢ·sⱼ / 2m, for node strengths s that sum to 2m."""
    strengths = network.adjacency.sum(axis=1)
    factors = strengths.sum() / strengths[network.source] / strengths[network.target]
    return record_filter(_scale_weights(network, factors), AssociationStep(network))


def is_normalized(network: Network) -> bool:
    step = network.last_filter
    return step is not None and (
        isinstance(step, AssociationStep) or is_normalized(step.unfiltered)
    )


def copy_weights(reference: Network, network: Network) -> Network:
    """Give the links of a weighted `network` their weights in `reference`, where it has them."""
    if not network.is_weighted:
        return network
    weights = lookup_weights(reference, network)
    return _scale_weights(network, np.where(weights > 0, weights / network.weight, 1))


def _scale_weights(network: Network, factors: np.ndarray) -> Network:
    arc_weight = None if network.arc_weight is None else network.arc_weight * factors[:, None]
    return replace(network, weight=network.weight * factors, arc_weight=arc_weight)
