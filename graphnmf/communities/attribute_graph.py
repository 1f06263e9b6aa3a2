"""The graph that M-NMF fits: the links, plus weighted links between nodes of similar attributes."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from graphnmf.attributes import NodeEncoding, estimate_attribute_weight, iter_encoding_steps
from graphnmf.communities.modularity.graph import (
    WeightedGraph,
    build_graph,
    build_linked_graph,
    normalize_weights,
)
from graphnmf.communities.parameters import MNMFParameters
from graphnmf.fitting.model import Steps
from graphnmf.fitting.operators import with_values
from graphnmf.fitting.partitions import renumber_labels
from graphnmf.network import Network
from graphnmf.network.enrichment import build_indicator_matrix

# Model selection counts links whatever their weight, so a low w must also give few neighbours.
_NEIGHBOURS_PER_DEGREE = 15
# An AUC of 0.55. Weaker attributes only add noise to model selection.
_MIN_AUTO_WEIGHT = 0.01


@dataclass(frozen=True, eq=False)
class FitGraph:
    """`graph` holds the nodes at `positions`, and `links` the real links of its `linked_rows`.

    They are the same graph if `attribute_weight` is 0.
    """

    graph: WeightedGraph
    positions: np.ndarray
    links: WeightedGraph
    linked_rows: np.ndarray
    attribute_weight: float = 0.0

    def get_link_labels(self, labels: np.ndarray) -> np.ndarray:
        """Convert `labels` of `graph` to labels of `links`, without gaps or unassigned nodes."""
        return renumber_labels(self.links.label_unassigned(labels[self.linked_rows]))


def build_fit_graph(network: Network, settings: MNMFParameters) -> Steps[FitGraph]:
    """Add the attributes' nearest-neighbour graph, with w times the total weight of the links."""
    links, positions = build_linked_graph(network, settings.use_weights, cap_outliers=True)
    unchanged = FitGraph(links, positions, links, np.arange(len(links)))
    if not settings.attributes:
        return unchanged
    ordered = network.sorted_by_id
    encoding = yield from iter_encoding_steps(ordered, settings.attributes, weigh_columns=True)
    weight = settings.attribute_weight
    if weight is None:
        weight = estimate_attribute_weight(encoding, ordered.source, ordered.target)
        weight = weight if weight >= _MIN_AUTO_WEIGHT else 0.0
    # In a small network, all of the encoding's neighbours would span several communities.
    max_neighbours = math.sqrt(encoding.has_values.sum()) / 2
    n_neighbours = weight * links.degrees.mean() * _NEIGHBOURS_PER_DEGREE
    similar = _build_neighbour_matrix(encoding, math.ceil(min(n_neighbours, max_neighbours)))
    if similar.nnz == 0:
        return unchanged
    is_linked = ordered.degrees > 0
    nodes = np.flatnonzero(is_linked | (np.diff(similar.indptr) > 0))
    linked_rows = np.flatnonzero(is_linked[nodes])
    expansion = build_indicator_matrix(linked_rows, len(nodes))
    scale = weight * links.volume / similar.sum(dtype=float)
    matrix = (expansion @ links.matrix @ expansion.T + scale * similar[nodes][:, nodes]).tocsr()
    matrix.sort_indices()
    graph = build_graph(with_values(matrix, normalize_weights(matrix.data)))
    # Memberships keep the temperature of the real links, which the many light ones would lower.
    link_weights = np.ones(len(nodes))
    link_weights[linked_rows] = links.mean_weights
    graph = replace(graph, link_counts=matrix.sum(axis=1) / link_weights)
    return FitGraph(graph, network.id_order[nodes], links, linked_rows, float(weight))


def _build_neighbour_matrix(encoding: NodeEncoding, n_neighbours: int) -> sparse.csr_array:
    """Link two nodes by their similarity if either is among the other's nearest neighbours."""
    similarities = encoding.similarities[:, :n_neighbours]
    rows, ranks = np.nonzero(similarities)
    entries = similarities[rows, ranks].astype(float), (rows, encoding.neighbours[rows, ranks])
    directed = sparse.csr_array(entries, (len(similarities),) * 2)
    return directed.maximum(directed.T)
