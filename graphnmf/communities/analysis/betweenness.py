"""Betweenness centrality by Brandes's algorithm (2001), from sampled sources on large networks."""

from collections.abc import Generator

import numpy as np
import pandas as pd

from graphnmf.fitting.parallel import N_CORES, kernel, map_blocks
from graphnmf.network import Network

# The number of arcs that all searches together visit, and that one block of searches visits.
MAX_ARC_VISITS, BLOCK_ARC_VISITS = 200_000_000, 2_000_000
MIN_SOURCE_COUNT = 64


def choose_source_count(network: Network) -> int:
    """Return the number of source nodes per component. Smaller components are exact."""
    return max(MAX_ARC_VISITS // (2 * network.n_edges + network.n_nodes), MIN_SOURCE_COUNT)


def iter_betweenness_steps(
    network: Network, source_count: int
) -> Generator[None, None, np.ndarray]:
    """Return each node's betweenness, divided by the number of ordered pairs of other nodes.

    Paths follow the direction of the links and ignore their weights. In a component of more than
    `source_count` nodes, the result is an unbiased estimate from that many random sources.
    """
    n_nodes, links = network.n_nodes, network.directed_adjacency
    graph = links.indptr.astype(np.int64), links.indices.astype(np.int32)
    shuffled = np.random.default_rng(0).permutation(network.id_order)
    components = network.components[shuffled]
    is_source = pd.Series(components).groupby(components).cumcount().to_numpy() < source_count
    sources = shuffled[is_source].astype(np.int64)
    weights = (np.bincount(components) / source_count).clip(min=1)[components[is_source]]
    # A search visits only the component of its source.
    costs = np.bincount(network.components, network.degrees + 1)[components[is_source]]
    _, starts = np.unique(costs.cumsum() // max(BLOCK_ARC_VISITS, n_nodes), return_index=True)
    blocks = np.split(np.arange(len(sources)), starts[1:])
    totals = np.zeros(n_nodes)
    for start in range(0, len(blocks), N_CORES):
        batch = blocks[start : start + N_CORES]

        def search_block(index: int, _stop: int, batch: list[np.ndarray] = batch) -> np.ndarray:
            return _sum_dependencies(*graph, sources[batch[index]], weights[batch[index]])

        for dependencies in map_blocks(search_block, len(batch), 1):
            totals += dependencies
        yield
    return totals / max((n_nodes - 1) * (n_nodes - 2), 1)


@kernel
def _sum_dependencies(
    indptr: np.ndarray, indices: np.ndarray, sources: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return the weighted sum, over `sources`, of each source's dependency on each node."""
    n_nodes = len(indptr) - 1
    depths, queue = np.full(n_nodes, -1, np.int32), np.empty(n_nodes, np.int32)
    totals, path_counts = np.zeros(n_nodes), np.zeros(n_nodes)
    # Path counts grow exponentially with depth, so each level's are divided by their maximum.
    level_scales, dependency_per_path = np.ones(n_nodes), np.zeros(n_nodes)
    for index, source in enumerate(sources):
        queue[0], depths[source], path_counts[source] = source, 0, 1.0
        head, tail, depth = 0, 1, 0
        while head < tail:
            level = queue[head:tail]
            scale = path_counts[level].max()
            level_scales[depth], head, depth = scale, tail, depth + 1
            for node in level:
                path_counts[node] = max(path_counts[node] / scale, 1e-250)
                for neighbour in indices[indptr[node] : indptr[node + 1]]:
                    if depths[neighbour] < 0:
                        depths[neighbour], path_counts[neighbour] = depth, 0.0
                        queue[tail] = neighbour
                        tail += 1
                    if depths[neighbour] == depth:
                        path_counts[neighbour] += path_counts[node]
        for position in range(tail - 1, 0, -1):
            node, total = queue[position], 0.0
            depth = depths[node]
            for neighbour in indices[indptr[node] : indptr[node + 1]]:
                if depths[neighbour] == depth + 1:
                    total += float(dependency_per_path[neighbour])
            dependency = total * path_counts[node]
            totals[node] += weights[index] * dependency
            dependency_per_path[node] = (1 + dependency) / (path_counts[node] * level_scales[depth])
        for node in queue[:tail]:
            depths[node] = -1
    return totals
