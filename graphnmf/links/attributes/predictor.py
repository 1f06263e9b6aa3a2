"""The base class of the link predictors that take node attributes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphnmf.attributes import (
    NodeEncoding,
    declare_attribute_weight,
    declare_attributes,
    estimate_attribute_weight,
    iter_encoding_steps,
    resolve_attribute_columns,
)
from graphnmf.fitting.model import Steps
from graphnmf.links.attributes.similarity import NodeAttributes
from graphnmf.links.graph import LinkGraph
from graphnmf.links.predictor import LinkPredictor
from graphnmf.network import Network


@dataclass(eq=False, kw_only=True)
class AttributePredictor(LinkPredictor):
    """A link predictor whose graph has the node `attributes`, unless `attribute_weight` is 0.

    If only the automatic weight is 0, the attributes still serve the nodes that have no links.
    """

    attributes: str | Sequence[str] | None = declare_attributes()
    attribute_weight: float | None = declare_attribute_weight()

    def _build_graph(self, network: Network) -> Steps[LinkGraph]:
        graph = yield from super()._build_graph(network)
        columns, weight = resolve_attribute_columns(network, self.attributes), self.attribute_weight
        self.attribute_weight_ = 0.0
        if not columns or weight == 0:
            return graph
        encoding = yield from iter_encoding_steps(network, columns)
        self.attribute_weight_ = float(weight or _estimate_weight(graph.target_graph, encoding))
        attributes = NodeAttributes(columns, encoding, self.attribute_weight_)
        types = yield from _infer_missing_types(graph, network, attributes)
        return replace(graph, node_types=types, attributes=attributes)


def _infer_missing_types(
    graph: LinkGraph, network: Network, attributes: NodeAttributes
) -> Steps[np.ndarray]:
    """Return the node types, in which an isolated node without one has its nearest node's.

    If the types come from the columns of an edge list, a node that is only in the node table has
    none, and so would have no candidates.
    """
    types = graph.node_types.copy()
    if network.types:
        (nodes,) = np.nonzero(network.nodes["type"].isna().to_numpy() & (graph.degrees == 0))
        if len(nodes):
            nearest = (yield from attributes.find_nearest(nodes, graph.degrees > 0))[nodes]
            is_found = np.diff(nearest.indptr) > 0
            types[nodes[is_found]] = types[nearest.argmax(axis=1)[is_found]]
    return types


def _estimate_weight(graph: LinkGraph, encoding: NodeEncoding) -> float:
    """Estimate the weight from linked pairs or, if that gives 0, pairs with a common neighbour.

    Similar nodes can have similar links without linking to each other.
    """
    if weight := estimate_attribute_weight(encoding, *graph.links.coords):
        return weight
    centres = np.arange(graph.n_nodes).repeat(graph.degrees)
    order = np.argsort(centres + np.random.default_rng(0).random(len(centres)))
    neighbours, is_pair = graph.weights.indices[order], np.diff(centres) == 0
    return estimate_attribute_weight(encoding, neighbours[:-1][is_pair], neighbours[1:][is_pair])
