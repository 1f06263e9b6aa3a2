"""The Louvain method: local moving alternated with graph contraction."""

from collections.abc import Callable, Generator, Iterator
from typing import Any

import numpy as np

from graphnmf.communities.modularity.graph import WeightedGraph
from graphnmf.communities.modularity.local_moving import LocalMoving
from graphnmf.fitting.partitions import make_singletons, renumber_labels

ProgressMapper = Callable[[np.ndarray], Any]

# More sweeps before contraction gain little that the sweeps after it do not.
_SWEEPS_BEFORE_CONTRACTION = 3


def run_louvain(
    graph: WeightedGraph,
    resolution: float,
    rng: np.random.Generator,
    to_progress: ProgressMapper | None = None,
) -> Generator[Any, None, np.ndarray]:
    """Return labels without gaps. Yield `to_progress(labels)`, or None, after each sweep."""
    labels = make_singletons(len(graph))
    for labels in _iter_labels(graph, resolution, rng):
        yield to_progress(labels) if to_progress else None
    return renumber_labels(labels)


def _iter_labels(
    graph: WeightedGraph, resolution: float, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield the labels after each sweep of Louvain with multilevel refinement.

    A community's label is the index of the node that it formed around.
    """
    labels = make_singletons(len(graph))
    moves = LocalMoving(resolution, max_sweeps=_SWEEPS_BEFORE_CONTRACTION)
    for _ in moves.iter_sweeps(graph, labels, rng):
        yield labels
    roots = np.bincount(labels).nonzero()[0].astype(np.int32)
    if len(roots) < len(graph):
        groups = renumber_labels(labels)
        for merged in _iter_labels(graph.contract(groups), resolution, rng):
            labels = roots[merged].take(groups)
            yield labels
        for _ in LocalMoving(resolution).iter_sweeps(graph, labels, rng):
            yield labels
