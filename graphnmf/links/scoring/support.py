"""What supports a predicted link: two-hop and three-hop paths, and similar attributes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphnmf.fitting.operators import multiply_sparse, to_csr32
from graphnmf.fitting.parallel import kernel
from graphnmf.links.graph import LinkGraph
from graphnmf.links.scoring.common_neighbours import CommonNeighbourSums
from graphnmf.network.pairs import Pairs

# Smaller inner products of embeddings are rounding errors.
_MIN_SIMILARITY = 1e-5


class SupportingPaths(NamedTuple):
    """The intermediate nodes of the best paths, a row per path. `total_count` counts all paths."""

    intermediates: np.ndarray
    scores: np.ndarray
    total_count: int


def find_supporting_paths(
    graph: LinkGraph, x: int, y: int, max_three_hop_paths: int
) -> SupportingPaths:
    """Return all two-hop paths from `x` to `y` or, if there are none, the best three-hop paths."""
    paths = find_two_hop_paths(graph, x, y)
    return paths if paths.total_count else find_three_hop_paths(graph, x, y, max_three_hop_paths)


def find_similar_neighbours(graph: LinkGraph, x: int, y: int) -> SupportingPaths:
    """Return the nodes with a target link to `y` whose attributes are similar to those of `x`."""
    assert graph.attributes
    nodes = _get_row(graph.target_graph, y)[0]
    cosines = graph.attributes.compute_cosines((np.full(len(nodes), x), nodes))
    is_similar = (cosines > 0) & (nodes != x)
    return _select_top_paths(nodes[is_similar, None], cosines[is_similar], None)


def mark_supported(graph: LinkGraph, pairs: Pairs) -> np.ndarray:
    """Mark the `pairs` within three hops, or in which one node resembles the other or a neighbour.

    Attributes whose weight is 0 count only for a node with no target link.
    """
    mask = _mark_near_pairs(graph, pairs)
    if not (attributes := graph.attributes):
        return mask
    target, embedding = graph.target_graph, attributes.encoding.embedding
    for nodes, others in (pairs, pairs[::-1]):
        rows = np.flatnonzero(~mask & ((target.degrees[nodes] == 0) | (attributes.weight > 0)))
        mask[rows] = attributes.compute_cosines((nodes[rows], others[rows])) > 0
        if len(rows := rows[~mask[rows]]):
            sums = multiply_sparse(to_csr32(target.pattern[others[rows]]), embedding)
            mask[rows] = np.einsum("ij,ij->i", embedding[nodes[rows]], sums) > _MIN_SIMILARITY
    return mask


def _mark_near_pairs(graph: LinkGraph, pairs: Pairs) -> np.ndarray:
    """Mark the `pairs` that a path of at most three links connects."""
    large, small = graph.orient_by_degree(pairs)
    order = np.argsort(large)
    mask = np.empty(len(order), dtype=bool)
    nodes = large[order].astype(np.int32), small[order].astype(np.int32)
    mask[order] = _mark_within_three_hops(graph.weights.indptr, graph.weights.indices, *nodes)
    return mask


def make_tie_breaker(graph: LinkGraph) -> Callable[[Pairs], np.ndarray]:
    """Return a function that computes tie-breaking keys: resource allocation, degree product."""
    terms = [(1 / graph.degrees[graph.weights.indices], 1)]
    allocation = CommonNeighbourSums.from_terms(graph, terms, exact=True)
    degrees = graph.degrees.astype(float)

    def compute_keys(pairs: Pairs) -> np.ndarray:
        log_allocation = np.log(allocation.compute_sums(pairs)[:, 0] + 1e-12).round(4)
        return np.column_stack([log_allocation, degrees[pairs[0]] * degrees[pairs[1]]])

    return compute_keys


def find_two_hop_paths(graph: LinkGraph, x: int, y: int) -> SupportingPaths:
    (x_nodes, x_weights), (y_nodes, y_weights) = _get_row(graph, x), _get_row(graph, y)
    nodes, in_x, in_y = np.intersect1d(x_nodes, y_nodes, assume_unique=True, return_indices=True)
    scores = (x_weights[in_x] + y_weights[in_y]) / graph.strengths[nodes]
    return _select_top_paths(nodes[:, None], scores, None)


def find_three_hop_paths(graph: LinkGraph, x: int, y: int, n: int | None) -> SupportingPaths:
    (x_nodes, x_weights), (y_nodes, y_weights) = _get_row(graph, x), _get_row(graph, y)
    # Scan the neighbourhood with the smaller total degree.
    scan_x = graph.degrees[x_nodes].sum() <= graph.degrees[y_nodes].sum()
    sides = (x_nodes, y_nodes) if scan_x else (y_nodes, x_nodes)
    *indices, entries = _find_links_between(graph.weights.indptr, graph.weights.indices, *sides)
    in_x, in_y = indices if scan_x else indices[::-1]
    first, second, strengths = x_nodes[in_x], y_nodes[in_y], graph.strengths
    probability = x_weights[in_x] / strengths[x] * (graph.weights.data[entries] / strengths[first])
    probability *= y_weights[in_y] / strengths[second]
    is_path = (first != y) & (second != x)
    return _select_top_paths(np.column_stack([first, second])[is_path], probability[is_path], n)


def _select_top_paths(nodes: np.ndarray, scores: np.ndarray, n: int | None) -> SupportingPaths:
    order = np.argsort(-scores, kind="stable")[:n]
    return SupportingPaths(nodes[order], scores[order], len(scores))


def _get_row(graph: LinkGraph, node: int) -> tuple[np.ndarray, np.ndarray]:
    entries = slice(*graph.weights.indptr[node : node + 2])
    return graph.weights.indices[entries], graph.weights.data[entries]


@kernel
def _find_links_between(
    indptr: np.ndarray, columns: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Return three rows: each link's index in `sources`, in `targets` and in the CSR data."""
    target_index = np.full(len(indptr), -1, np.int32)
    target_index[targets] = np.arange(len(targets))
    capacity = np.minimum(indptr[sources + 1] - indptr[sources], len(targets)).sum()
    links, count = np.empty((3, capacity), np.int64), 0
    for i, node in enumerate(sources):
        for entry in range(indptr[node], indptr[node + 1]):
            if target_index[columns[entry]] >= 0:
                links[:, count] = i, np.int64(target_index[columns[entry]]), np.int64(entry)
                count += 1
    return links[:, :count]


@kernel
def _mark_within_three_hops(
    indptr: np.ndarray, columns: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    is_near = np.zeros(len(sources), np.bool_)
    marks = np.full(len(indptr), -1, np.int32)
    for pair in range(len(sources)):
        x, y = sources[pair], targets[pair]
        if pair == 0 or x != sources[pair - 1]:
            marks[x] = x
            for z in columns[indptr[x] : indptr[x + 1]]:
                marks[z] = x
        is_near[pair] = _has_marked_neighbour(indptr, columns, y, marks, x)
        for z in columns[indptr[y] : indptr[y + 1]]:
            if is_near[pair]:
                break
            is_near[pair] = _has_marked_neighbour(indptr, columns, z, marks, x)
    return is_near


@kernel
def _has_marked_neighbour(
    indptr: np.ndarray, columns: np.ndarray, z: int, marks: np.ndarray, x: int
) -> bool:
    """Return whether `z` is adjacent to `x` or a neighbour of `x`. Hubs use binary search."""
    row = columns[indptr[z] : indptr[z + 1]]
    if len(row) > 16 * (indptr[x + 1] - indptr[x] + 1):
        for neighbour in columns[indptr[x] : indptr[x + 1]]:
            if row[np.searchsorted(row[:-1], neighbour)] == neighbour:
                return True
        return marks[z] == x
    for neighbour in row:  # noqa: SIM110
        if marks[neighbour] == x:
            return True
    return False
