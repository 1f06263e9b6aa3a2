"""The local moving phase of Louvain and Leiden: single-node moves that increase modularity."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from graphnmf.communities.modularity.graph import WeightedGraph
from graphnmf.fitting.parallel import kernel

Result = TypeVar("Result")
# A generator that yields after each pass over the links: the labels to display, or None.
Search = Generator[np.ndarray | None, None, Result]


@dataclass(frozen=True)
class LocalMoving:
    """Move each node i to the community r, its current one or a neighbour's, that maximizes

        weight of links from i into r − resolution·dᵢ·Dᵣ/2e

    where Dᵣ is the total strength of r without i. With `keep_nonempty`, the last member of a
    community does not move.
    """

    resolution: float
    keep_nonempty: bool = False
    max_sweeps: int = 30

    def iter_sweeps(
        self, graph: WeightedGraph, labels: np.ndarray, rng: np.random.Generator
    ) -> Iterator[int]:
        """Update `labels` in place until no node moves, and yield each sweep's move count."""
        order = _draw_node_order(len(graph), rng)
        is_queued = np.ones(len(graph), dtype=np.bool_)
        volumes, sizes = np.bincount(labels, graph.strengths), np.bincount(labels)
        partition = labels.view(np.uint32), volumes, sizes, int(self.keep_nonempty)
        null_scale = float(self.resolution / graph.volume)
        link_weights = np.zeros(len(volumes), np.float32)
        for _ in range(self.max_sweeps):
            n_moves = _sweep_nodes(
                graph.links, graph.strengths, partition, null_scale, order, is_queued, link_weights
            )
            if not n_moves:
                return
            yield n_moves


def move_nodes(
    graph: WeightedGraph, labels: np.ndarray, moves: LocalMoving, rng: np.random.Generator
) -> Search[np.ndarray]:
    """Return a copy of `labels` after local moving."""
    labels = labels.astype(np.int32)
    for _ in moves.iter_sweeps(graph, labels, rng):
        yield None
    return labels


def _draw_node_order(n_nodes: int, rng: np.random.Generator) -> np.ndarray:
    """Return a random node order. Large graphs use short contiguous runs, for cache locality."""
    run_length = 1 + n_nodes // 1024
    if run_length == 1:
        return rng.permutation(n_nodes).astype(np.uint32)
    order = (
        rng.permutation(np.arange(0, n_nodes, run_length))[:, None] + np.arange(run_length)
    ).ravel()
    return order[order < n_nodes].astype(np.uint32)


@kernel
def _sweep_nodes(
    links: tuple,
    strengths: np.ndarray,
    partition: tuple,
    null_scale: float,
    order: np.ndarray,
    is_queued: np.ndarray,
    link_weights: np.ndarray,
) -> int:
    indptr, indices, weights = links
    labels, volumes, sizes, min_size = partition
    n_moves = 0
    for node in order:
        if not is_queued[node] or sizes[labels[node]] <= min_size:
            continue
        is_queued[node] = False
        current, strength = labels[node], strengths[node]
        # The current community gets a small bonus, so that rounding errors cause no move.
        link_weights[current] = 1e-6 * strength
        for p in range(indptr[node], indptr[node + 1]):
            link_weights[labels[indices[p]]] += weights[p]
        volumes[current] -= strength
        penalty = null_scale * strength
        best, best_gain, link_weights[current] = (
            current,
            link_weights[current] - penalty * volumes[current],
            0,
        )
        # A repeated community's weight has been reset to 0, so it cannot win.
        for p in range(indptr[node], indptr[node + 1]):
            label = labels[indices[p]]
            gain = link_weights[label] - penalty * volumes[label]
            best, best_gain = label if gain > best_gain else best, max(gain, best_gain)
            link_weights[label] = 0
        volumes[best] += strength
        if best != current:
            labels[node] = best
            sizes[current] -= 1
            sizes[best] += 1
            n_moves += 1
            for p in range(indptr[node], indptr[node + 1]):
                is_queued[indices[p]] |= labels[indices[p]] != best
    return n_moves
