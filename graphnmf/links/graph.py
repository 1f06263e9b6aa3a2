"""The sparse graph that link predictors work on: its links and its candidate pairs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from graphnmf.caching import cached_property
from graphnmf.fitting.operators import with_values
from graphnmf.network import Network
from graphnmf.network.pairs import Pairs, is_pair_in, union_pairs
from graphnmf.network.relations import (
    Relation,
    encode_link_types,
    encode_node_types,
    find_duplicate_links,
    get_relation_mask,
)

if TYPE_CHECKING:
    from graphnmf.links.attributes.similarity import NodeAttributes

# The rarest link types are merged so that there are at most this many layers.
_MAX_LAYERS = 6
# Smaller weights, relative to the maximum, would underflow in single precision.
_MIN_RELATIVE_WEIGHT = 1e-20


@dataclass(frozen=True, eq=False)
class LinkGraph:
    """A symmetric weighted graph with a target relation.

    A *candidate* is a pair of distinct nodes that lacks a link of the target relation and could
    have one. `node_types` holds each node's type code, and `schema[a, b]` is True if the target
    relation links types a and b. `weights` holds all links. If only some belong to the target
    relation, `layers` holds those first and then each other link type; otherwise it is empty. The
    `n_duplicate_layers` after the first duplicate or invert the target relation.

    In a directed graph, `arcs` holds the target relation with a row per tail, and the candidates
    are ordered pairs. `weights` and `layers` still ignore direction.
    """

    weights: sparse.csr_array
    node_types: np.ndarray
    schema: np.ndarray
    layers: tuple[sparse.csr_array, ...] = ()
    n_duplicate_layers: int = 0
    arcs: sparse.csr_array | None = None
    attributes: NodeAttributes | None = None

    @classmethod
    def from_network(
        cls, network: Network, relation: Relation = None, directed: bool = False
    ) -> LinkGraph:
        types, names = encode_node_types(network)
        is_target = get_relation_mask(network, relation)
        schema = np.zeros((len(names), len(names)), dtype=bool)
        schema[types[network.source[is_target]], types[network.target[is_target]]] = True
        layers, n_duplicates = ((), 0) if is_target.all() else _build_layers(network, is_target)
        weights, arcs = to_canonical_csr(network.adjacency), None
        if directed:
            target = network.select_edges(is_target) if layers else network
            arcs = to_canonical_csr(target.directed_adjacency)
        return cls(weights, types, schema | schema.T, layers, n_duplicates, arcs)

    @property
    def is_directed(self) -> bool:
        return self.arcs is not None

    def to_undirected(self) -> LinkGraph:
        return replace(self, arcs=None) if self.is_directed else self

    @property
    def orientations(self) -> list[LinkGraph]:
        """This graph and, if it is directed, a copy with the arcs reversed."""
        return [self, self._reversed] if self.is_directed else [self]

    @cached_property
    def _reversed(self) -> LinkGraph:
        return replace(self, arcs=to_canonical_csr(self.target_matrix.T))

    @property
    def target_matrix(self) -> sparse.csr_array:
        """The weights of the target relation. Its entries are the pairs that are not candidates."""
        return self.target_graph.weights if self.arcs is None else self.arcs

    @cached_property
    def directed_weights(self) -> sparse.csr_array:
        """`weights`, with the target relation's links in their own direction only."""
        if self.arcs is None:
            return self.weights
        return to_canonical_csr(sum(self.layers[1:], self.arcs))

    @cached_property
    def target_links(self) -> sparse.coo_array:
        """Each arc or undirected link of the target relation once, in row-major order."""
        return self.target_graph.links if self.arcs is None else self.arcs.tocoo()

    @property
    def n_target_links(self) -> int:
        return self.target_graph.n_links if self.arcs is None else self.arcs.nnz

    @cached_property
    def double_cover(self) -> LinkGraph:
        """The undirected two-mode graph in which the arc x → y links x to `n_nodes + y`.

        Its candidates are those of this graph, and the pairs of a node with its own copy.
        """
        (tails, heads), n = self.target_links.coords, self.n_nodes
        weights = build_symmetric(self.target_links.data, (tails, n + heads), 2 * n)
        types = np.r_[self.node_types, self.node_types + len(self.schema)].astype(np.int32)
        return LinkGraph(weights, types, np.kron([[False, True], [True, False]], self.schema))

    @property
    def target_graph(self) -> LinkGraph:
        """The subgraph of the target relation, which has the same candidates."""
        return self._first_layer if self.layers else self

    @cached_property
    def _first_layer(self) -> LinkGraph:
        return LinkGraph(self.layers[0], self.node_types, self.schema, arcs=self.arcs)

    @property
    def n_nodes(self) -> int:
        return len(self.node_types)

    @property
    def n_links(self) -> int:
        return self.weights.nnz // 2

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.diff(self.weights.indptr)

    @cached_property
    def strengths(self) -> np.ndarray:
        return self.sum_by_node(self.weights.data)

    @cached_property
    def links(self) -> sparse.coo_array:
        """The upper triangle of `weights`, in row-major order."""
        return sparse.triu(self.weights, format="coo")

    @cached_property
    def pattern(self) -> sparse.csr_array:
        return with_values(self.weights, np.ones(self.weights.nnz))

    @cached_property
    def n_candidates(self) -> int:
        sizes = np.bincount(self.node_types, minlength=len(self.schema))
        ordered = sizes @ self.schema @ sizes - sizes @ self.schema.diagonal()
        known, types = self.target_matrix, self.node_types
        is_allowed = self.schema[types.repeat(np.diff(known.indptr)), types[known.indices]]
        return int(ordered - np.count_nonzero(is_allowed)) // (1 if self.is_directed else 2)

    @cached_property
    def is_bipartite(self) -> bool:
        """Whether the node types make it impossible for a candidate to have a common neighbour."""
        linked = self.schema.copy()
        for layer in self.layers[1:]:
            linked[self.node_types[layer.tocoo().row], self.node_types[layer.indices]] = True
        return not (self.schema & (linked @ linked)).any()

    def sum_by_node(self, values: np.ndarray) -> np.ndarray:
        """Return the row sums of `values`, which has one value per entry of `weights`."""
        return with_values(self.weights, values) @ np.ones(self.n_nodes)

    def symmetrize_values(self, values: np.ndarray) -> np.ndarray:
        """Expand `values` from one per entry of `links` to one per entry of `weights`."""
        numbers = np.arange(1, self.n_links + 1)
        upper = sparse.csr_array((numbers, self.links.coords), shape=self.weights.shape)
        return values[(upper + upper.T).data - 1]

    def orient_by_degree(self, pairs: Pairs) -> Pairs:
        """Return `pairs` with the higher-degree endpoint first."""
        low, high = np.minimum(*pairs), np.maximum(*pairs)
        large = np.where(self.degrees[low] > self.degrees[high], low, high)
        return large, low + high - large

    def with_weights(self, values: np.ndarray) -> LinkGraph:
        return replace(self, weights=with_values(self.weights, values))

    def with_scaled_weights(self) -> LinkGraph:
        """Return a copy with the weights divided by their maximum."""
        return self._transform_weights(_scale_weights)

    def with_rank_weights(self) -> LinkGraph:
        """Return a copy with weight ranks in (0.75, 1], so that outliers do not dominate a loss."""
        return self._transform_weights(_rank_weights)

    def _transform_weights(self, transform: Callable[[np.ndarray], np.ndarray]) -> LinkGraph:
        arcs = None if self.arcs is None else with_values(self.arcs, transform(self.arcs.data))
        weights = with_values(self.weights, transform(self.weights.data))
        return replace(self, weights=weights, arcs=arcs)

    def split_edges(self, test_rows: np.ndarray) -> tuple[LinkGraph, Pairs]:
        """Return the graph without `test_rows` of `target_links`, and the removed pairs.

        The duplicate layers lose the same fraction of each pair's links.
        """
        links, n = self.target_links, self.n_nodes
        kept = np.ones(links.nnz, dtype=bool)
        kept[test_rows] = False
        source, target = links.coords
        entries = sparse.csr_array((links.data[kept], (source[kept], target[kept])), (n, n))
        train = to_canonical_csr(entries + entries.T)
        if self.is_directed:  # In an unweighted network, a mutual pair has the weight 1, not 2.
            train = to_canonical_csr(train.minimum(self.target_graph.weights))
        test_pairs, others = (source[~kept], target[~kept]), list(self.layers[1:])
        for index, layer in enumerate(others[: self.n_duplicate_layers]):
            n_removed = build_symmetric(np.ones(len(test_pairs[0])), test_pairs, n)
            n_total = build_symmetric(np.ones(links.nnz), links.coords, n)
            fractions = n_removed.multiply(n_total.power(-1))
            others[index] = to_canonical_csr(layer - layer.multiply(fractions))
        weights, layers = to_canonical_csr(sum(others, train)), (train, *others) if others else ()
        arcs = to_canonical_csr(entries) if self.is_directed else None
        return replace(self, weights=weights, layers=layers, arcs=arcs), test_pairs

    def restrict_to(self, mask: np.ndarray) -> LinkGraph:
        """Return a copy in which every candidate has an endpoint in the node `mask`."""
        types = (self.node_types + len(self.schema) * mask).astype(np.int32)
        schema = np.kron([[False, True], [True, True]], self.schema)
        return replace(self, node_types=types, schema=schema)

    def mark_candidates(self, sources: np.ndarray) -> np.ndarray:
        """Return a mask with a row per source and a column per node."""
        types, rows = np.unique(self.node_types[sources], return_inverse=True)
        mask = self.schema[types].take(self.node_types, axis=1)[rows]
        mask[self.target_matrix[sources].tocoo().coords] = False
        mask[np.arange(len(sources)), sources] = False
        return mask

    def exclude_isolated(self) -> LinkGraph:
        """Return a copy in which no candidate includes an isolated node."""
        types = np.where(self.degrees > 0, self.node_types, len(self.schema)).astype(np.int32)
        return replace(self, node_types=types, schema=np.pad(self.schema, (0, 1)))

    def list_node_candidates(self, node: int, is_target: bool = False) -> Pairs:
        """Return the candidates whose source is `node`, or whose target it is if `is_target`."""
        graph = self.orientations[-1] if is_target else self
        others = np.flatnonzero(graph.mark_candidates(np.array([node]))[0])
        nodes = np.full(len(others), node)
        return (others, nodes) if is_target else (nodes, others)

    def union_pairs(self, pair_sets: Iterable[Pairs], exclude: Iterable[Pairs] = ()) -> Pairs:
        """Return the sorted union of `pair_sets` minus `exclude`; ordered if `is_directed`."""
        return union_pairs(pair_sets, exclude, self.is_directed)

    def is_pair_in(self, pairs: Pairs, others: Pairs) -> np.ndarray:
        """Mark the `pairs` that occur in `others`; in the same order if `is_directed`."""
        return is_pair_in(pairs, others, self.is_directed)

    def sample_candidates(
        self, limit: int, rng: np.random.Generator, exclude: Iterable[Pairs] = ()
    ) -> Pairs:
        """Return all candidates, or a uniform sample of about `limit` if there are more.

        The pairs in `exclude` are removed after sampling.
        """
        members = [np.flatnonzero(self.node_types == code) for code in range(len(self.schema))]
        rate = min(limit / max(self.n_candidates, 1), 1)
        samples = []
        is_distinct = np.not_equal if self.is_directed else np.less
        for a, b in np.argwhere(self.schema if self.is_directed else np.triu(self.schema)):
            size = len(members[a]) * len(members[b])
            cells = np.arange(size) if rate == 1 else rng.integers(size, size=round(rate * size))
            rows = cells // max(len(members[b]), 1)
            columns = cells - rows * len(members[b])
            unique = np.flatnonzero(is_distinct(rows, columns)) if a == b else slice(None)
            samples.append((members[a][rows[unique]], members[b][columns[unique]]))
        return self.union_pairs(samples, exclude=[self.target_links.coords, *exclude])


def _scale_weights(weights: np.ndarray) -> np.ndarray:
    return np.maximum(weights / weights.max(), _MIN_RELATIVE_WEIGHT)


def _rank_weights(weights: np.ndarray) -> np.ndarray:
    # Rounding makes weights that differ only by floating-point error tie, in any unit.
    logs = (np.log(weights) - np.log(weights.max())).round(9)
    _, level, counts = np.unique(logs, return_inverse=True, return_counts=True)
    ranks = counts.cumsum() - counts / 2
    return 0.75 + 0.25 * ranks[level] / ranks[-1]


def _build_layers(
    network: Network, is_target: np.ndarray
) -> tuple[tuple[sparse.csr_array, ...], int]:
    """Return the target layer, its duplicates and then the others, and the duplicate count."""
    types, is_duplicate = encode_link_types(network), find_duplicate_links(network, is_target)
    order = np.lexsort((-np.bincount(types, ~is_target), np.bincount(types, is_duplicate) == 0))
    layer = np.where(is_target, 0, 1 + np.minimum(np.argsort(order)[types], _MAX_LAYERS - 2))
    masks = (layer == index for index in range(layer.max() + 1))
    weight, source, target = network.weight, network.source, network.target
    layers = (build_symmetric(weight[m], (source[m], target[m]), network.n_nodes) for m in masks)
    return tuple(layers), int(layer[is_duplicate].max(initial=0))


def build_symmetric(values: np.ndarray, pairs: Pairs, n_nodes: int) -> sparse.csr_array:
    upper = sparse.csr_array((values, pairs), shape=(n_nodes, n_nodes))
    return to_canonical_csr(upper + upper.T)


def to_canonical_csr(matrix: Any, dtype: type = np.float64) -> sparse.csr_array:
    """Convert `matrix` to the format that the kernels require: CSR with sorted int32 indices."""
    matrix = matrix if isinstance(matrix, sparse.csr_array) else sparse.csr_array(matrix)
    matrix = matrix if matrix.has_sorted_indices else matrix.sorted_indices()
    if matrix.dtype == dtype and matrix.indices.dtype == np.int32:
        return matrix
    indices, indptr = sparse.safely_cast_index_arrays(matrix)
    values = matrix.data.astype(dtype, copy=False)
    return sparse.csr_array((values, indices, indptr), shape=matrix.shape)


def unpack_csr(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the arrays of `matrix`, to pass to a kernel."""
    return matrix.indptr, matrix.indices, matrix.data
