"""Recursive decomposition of a graph into the parts that are searched independently."""

from collections.abc import Callable

import numpy as np

from graphnmf.communities.modularity.graph import WeightedGraph
from graphnmf.communities.modularity.local_moving import Search
from graphnmf.communities.modularity.model_selection import Partition
from graphnmf.communities.modularity.resolution_scan import find_partition
from graphnmf.communities.modularity.separate_parts import (
    find_separate_parts,
    mark_cliques,
    mark_large_parts,
)
from graphnmf.communities.modularity.significance import SignificanceResult
from graphnmf.fitting.partitions import make_singletons, renumber_labels

# Each search has a fixed cost, so any further parts share one.
MAX_SEARCHES = 8
# Results vary most on small graphs, where a retry is also cheapest.
_MAX_RETRIES, _RETRY_LINK_BUDGET = 4, 40_000
# A part with this fraction of its parent's volume has nearly the same null model and partition.
_MIN_REUSE_FRACTION = 0.98


class Part:
    """The subgraph `graph` on `nodes`, with its own null model and random stream.

    `base` is its partition at resolution 1. `Initializer` sets the other attributes.
    """

    base: Partition
    levels: list[Partition]
    preferred: Partition
    significance: SignificanceResult
    is_structureless: bool

    def __init__(self, nodes: np.ndarray, graph: WeightedGraph, rng: np.random.Generator) -> None:
        self.nodes, self.graph, self.rng = nodes, graph, rng


class Decomposition:
    """Split `graph` into components and nearly separate parts, until none splits further.

    `parts` holds those that may have communities inside them, largest first. Any other, such as
    a clique or a small component, is one community. `roots` labels all of them by a member's index.

    Every part starts from the same state of `create_rng()`, so that its result does not depend on
    which other parts exist.
    """

    def __init__(self, graph: WeightedGraph, create_rng: Callable[[], np.random.Generator]) -> None:
        self.graph, self.create_rng = graph, create_rng
        self.parts: list[Part] = []
        self.roots = np.zeros(len(graph), dtype=np.int32)
        self._is_large, self._is_clique = np.zeros((2, len(graph)), dtype=bool)
        self._n_searches_left = MAX_SEARCHES

    def run_search(self) -> Search[None]:
        whole = Part(make_singletons(len(self.graph)), self.graph, self.create_rng())
        components = self.graph.label_components()
        yield from (
            self._split_part(whole, components) if components.any() else self._search_part(whole)
        )
        # Pool the large parts that got no search. If there are none at all, pool the small ones.
        is_pooled = self._is_large
        if not self.parts and not is_pooled.any():
            is_pooled = self._is_clique if self._is_clique.all() else ~self._is_clique
        if is_pooled.any():
            nodes = whole.nodes[is_pooled]
            graph = self.graph.keep_internal_links(self.roots).select_nodes(nodes)
            self.parts.append(Part(nodes, graph, self.create_rng()))
            yield from self._find_base(self.parts[-1])
        self.parts.sort(key=lambda part: -len(part.nodes))

    def _search_part(self, part: Part, labels: np.ndarray | None = None) -> Search[None]:
        """Split `part` or add it to `parts`. `labels` is its base partition, if that is known."""
        if labels is None:
            yield from self._find_base(part)
        else:
            part.base = Partition.from_labels(part.graph, renumber_labels(labels), 1.0)
        groups = yield from find_separate_parts(part.graph, part.base.labels, self.create_rng())
        if groups is None:
            self.parts.append(part)
        else:
            yield from self._split_part(part, groups, part.base.labels)

    def _split_part(
        self, part: Part, groups: np.ndarray, labels: np.ndarray | None = None
    ) -> Search[None]:
        graph, sizes = part.graph, np.bincount(groups)
        members = np.empty(len(sizes), dtype=np.int32)
        members[groups] = part.nodes
        self.roots[part.nodes] = members[groups]
        is_clique = mark_cliques(graph, groups)
        is_large = mark_large_parts(graph, groups) & ~is_clique
        self._is_clique[part.nodes] = is_clique[groups]
        self._is_large[part.nodes] = is_large[groups]
        large = np.flatnonzero(is_large)
        # The largest child continues the search of `part`, so it does not count as another one.
        selected = large[np.argsort(-sizes[large], kind="stable")][: 1 + self._n_searches_left]
        self._n_searches_left -= len(selected[1:])
        for group in selected:
            yield None
            nodes = np.flatnonzero(groups == group)
            child = Part(part.nodes[nodes], graph.select_nodes(nodes), self.create_rng())
            self._is_large[child.nodes] = False
            is_similar = graph.strengths[nodes].sum() >= _MIN_REUSE_FRACTION * graph.volume
            reused = labels[nodes] if labels is not None and is_similar else None
            yield from self._search_part(child, reused)

    def _find_base(self, part: Part) -> Search[None]:
        def expand_labels(labels: np.ndarray) -> np.ndarray:
            if len(part.nodes) == len(self.graph):
                return labels
            state = self.roots.copy()
            state[part.nodes] = part.nodes[labels]
            return state

        graph, rng = part.graph, part.rng
        part.base = yield from find_partition(graph, 1.0, rng, expand_labels)
        yield expand_labels(part.base.labels)
        for _ in range(min(_MAX_RETRIES, _RETRY_LINK_BUDGET // len(graph.weights))):
            retry = yield from find_partition(graph, 1.0, rng)
            part.base = max(part.base, retry, key=lambda partition: partition.modularity)
