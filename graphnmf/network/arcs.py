"""The directed view of a network's links."""

from typing import NamedTuple

import numpy as np

from graphnmf.network.pairs import Pairs


class Arcs(NamedTuple):
    """Arc i runs from node `tails[i]` to node `heads[i]`, and belongs to link `links[i]`."""

    tails: np.ndarray
    heads: np.ndarray
    weights: np.ndarray
    links: np.ndarray

    @property
    def slots(self) -> np.ndarray:
        """Each arc's index into the flattened `Network.arc_weight`."""
        return 2 * self.links + (self.tails > self.heads)


def list_arcs(endpoints: Pairs, weight: np.ndarray, arc_weight: np.ndarray | None) -> Arcs:
    """Return the arcs in link order. An undirected link is one arc, from its first endpoint."""
    if arc_weight is None:
        return Arcs(*endpoints, weight, np.arange(len(weight)))
    weights = arc_weight.copy()
    is_undirected = ~arc_weight.any(axis=1)
    weights[is_undirected, 0] = weight[is_undirected]
    links, is_reversed = np.nonzero(weights)
    nodes = np.array(endpoints)
    tails, heads = nodes[is_reversed, links], nodes[1 - is_reversed, links]
    return Arcs(tails, heads, weights[links, is_reversed], links)
