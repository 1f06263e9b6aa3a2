"""Selection of the initial partition and the resolution γ of an M-NMF fit."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from graphnmf.communities.modularity.apportionment import apportion_communities
from graphnmf.communities.modularity.decomposition import Decomposition, Part
from graphnmf.communities.modularity.fixed_count import find_fixed_count_partition
from graphnmf.communities.modularity.graph import WeightedGraph
from graphnmf.communities.modularity.leiden import attach_groups
from graphnmf.communities.modularity.local_moving import Search
from graphnmf.communities.modularity.model_selection import Partition, select_partition
from graphnmf.communities.modularity.resolution_scan import (
    MIN_EXPONENT,
    compute_resolution,
    find_partition,
    scan_resolutions,
)
from graphnmf.communities.modularity.significance import (
    NOT_SIGNIFICANT,
    SIGNIFICANT,
    TOO_SMALL,
    SignificanceResult,
    assess_gain,
    assess_projection,
    assess_significance,
)
from graphnmf.communities.modularity.ties import draw_tied_moves
from graphnmf.fitting.partitions import make_singletons, renumber_labels

# Test results by a part's first node and size, which restarts share.
SignificanceCache = dict[tuple[int, int], SignificanceResult]

# A part other than the largest is rewired only up to this size. Above it, its gain decides.
_MAX_REWIRED_LINKS = 5000
# A clique with a pendant node is below this fraction of the maximum modularity.
_MIN_UNTESTED_ASSORTATIVITY = 0.2
_UNDIVIDED_RESOLUTION = compute_resolution(MIN_EXPONENT - 1)


class Initializer:
    """Scan the resolutions and test the significance of each part, and choose `labels`.

    `levels`, `preferred` and `significance` do not depend on `n_communities` or `resolution`. They
    follow the `principal` part, the largest significant one, whose chosen partition is `partition`.
    Nodes with equal `blocks` share a null model, and `resolutions` holds each node's γ. `incidence`
    is the nodes × groups matrix that `graph` is a projection of, if any.
    """

    levels: list[Partition]
    preferred: Partition
    significance: SignificanceResult
    principal: Part
    partition: Partition
    labels: np.ndarray
    blocks: np.ndarray
    resolutions: np.ndarray

    def __init__(
        self,
        graph: WeightedGraph,
        incidence: sparse.csr_array | None,
        n_communities: int | None,
        resolution: float | None,
        create_rng: Callable[[], np.random.Generator],
    ) -> None:
        self.graph, self.incidence, self.create_rng = graph, incidence, create_rng
        self.n_communities, self.resolution = n_communities, resolution

    def run_search(self, cache: SignificanceCache) -> Search[None]:
        """Set the result attributes. Tests whose result is in `cache` are skipped."""
        yield make_singletons(len(self.graph))
        decomposition = Decomposition(self.graph, self.create_rng)
        yield from decomposition.run_search()
        self._parts, self._roots = decomposition.parts, decomposition.roots
        for part in self._parts:
            part.levels = yield from scan_resolutions(part.graph, part.base, part.rng)
            part.preferred = select_partition(part.levels)
            # The test has a separate generator, so that skipping it does not change the partition.
            key, rng = (int(part.nodes[0]), len(part.nodes)), part.rng.spawn(1)[0]
            part.significance = cache[key] = cache.get(key) or (
                yield from self._test_part(part, rng)
            )
            part.is_structureless = self._is_structureless(part)
        significant = (part for part in self._parts if part.significance.verdict == SIGNIFICANT)
        self.principal = next(significant, self._parts[0])
        self.significance = yield from self._test_graph()
        yield from self._combine_levels()
        yield from self._choose_labels()
        yield self.labels

    @property
    def is_undivided(self) -> bool:
        is_auto = self.n_communities is None and self.resolution is None
        return is_auto and self.significance.verdict == NOT_SIGNIFICANT

    def _test_part(self, part: Part, rng: np.random.Generator) -> Search[SignificanceResult]:
        if self.incidence is not None:
            groups = np.unique(self.incidence[part.nodes].indices)
            return (yield from assess_projection(self.incidence[:, groups], rng))
        if part is self._parts[0] or len(part.graph.weights) <= 2 * _MAX_REWIRED_LINKS:
            return (yield from assess_significance(part.graph, part.levels, rng))
        return assess_gain(part.levels) or SignificanceResult(NOT_SIGNIFICANT, "")

    def _test_graph(self) -> Search[SignificanceResult]:
        """Return the principal part's result if it is significant, else test the whole graph."""
        result = self.principal.significance
        if result.verdict == SIGNIFICANT or len(self.principal.nodes) == len(self.graph):
            return result
        if self.incidence is not None:
            return (yield from assess_projection(self.incidence, self.create_rng()))
        return (
            assess_gain([Partition.from_labels(self.graph, renumber_labels(self._roots), 1)])
            or result
        )

    def _is_structureless(self, part: Part) -> bool:
        """Follow the test or, for a part that is too small for it, the normalized modularity."""
        if part.significance.verdict != TOO_SMALL or len(part.nodes) == len(self.graph):
            return part.significance.verdict == NOT_SIGNIFICANT
        observed, expected = part.graph.compute_internal_fractions(part.preferred.labels)
        return observed - expected < _MIN_UNTESTED_ASSORTATIVITY * (1 - expected)

    def _is_divisible(self, part: Part) -> bool:
        return part is self.principal or part.significance.verdict == SIGNIFICANT

    def _get_auto_partition(self, part: Part) -> Partition:
        if (
            self._is_divisible(part)
            and not part.is_structureless
            and self.significance.verdict != NOT_SIGNIFICANT
        ):
            return part.preferred
        return Partition.from_labels(part.graph, part.graph.label_components(), 1.0)

    def _combine_levels(self) -> Search[None]:
        """Set `levels` to the principal part's, with each other part at its nearest resolution."""
        principal = self.principal
        levels, preferred = principal.levels, principal.preferred
        if len(principal.nodes) == len(self.graph):
            self.levels, self.preferred = levels, preferred
            return
        if principal.is_structureless and self.significance.verdict != NOT_SIGNIFICANT:
            components = principal.graph.label_components()
            preferred = Partition.from_labels(principal.graph, components, _UNDIVIDED_RESOLUTION)
            levels = [preferred, *(x for x in levels if x.n_communities > preferred.n_communities)]

        def select_level(part: Part, level: Partition) -> Partition:
            if part is principal:
                return level
            if level is preferred or not self._is_divisible(part):
                return self._get_auto_partition(part)
            return min(part.levels, key=lambda x: abs(np.log(x.resolution / level.resolution)))

        self.levels = []
        for level in levels:
            partitions = [select_level(part, level) for part in self._parts]
            labels = renumber_labels(self._combine_labels(partitions))
            gain = sum(p.dl_gain for p in partitions if p is level or p.n_communities > 1)
            scores = self.graph.compute_modularity(labels), gain
            self.levels.append(Partition(labels, level.resolution, int(labels.max()) + 1, *scores))
            yield None
        self.preferred = self.levels[levels.index(preferred)]

    def _combine_labels(self, partitions: Sequence[Partition]) -> np.ndarray:
        """Label each community by the index of a node in its part. Other nodes keep their root."""
        labels = self._roots.copy()
        for part, partition in zip(self._parts, partitions, strict=True):
            labels[part.nodes] = part.nodes[partition.labels]
        return labels

    def _choose_labels(self) -> Search[None]:
        partitions = []
        for part in self._parts:
            partitions.append((yield from self._choose_partition(part)))
        blocks, is_kept = self._roots.copy(), np.ones(len(self.graph), dtype=bool)
        for part in self._parts:
            blocks[part.nodes] = part.nodes[0]
        if self.n_communities is not None:
            is_kept = yield from self._fix_count(partitions, blocks, self.n_communities)
        self.partition = partitions[self._parts.index(self.principal)]
        resolutions = np.full(len(self.graph), self.partition.resolution)
        for part, partition in zip(self._parts, partitions, strict=True):
            resolutions[part.nodes] = partition.resolution
        labels = self._combine_labels(partitions)
        if not is_kept.all():
            # A part with no community joins a linked one. Without one, it is numbered last.
            groups = renumber_labels(labels)
            roots = np.flatnonzero(np.bincount(labels))
            labels = roots[attach_groups(self.graph.contract(groups), is_kept[roots])][groups]
        for node, neighbour in list(
            draw_tied_moves(self.graph, labels, self.create_rng().spawn(2)[1])
        ):
            labels[node] = labels[neighbour]
        self.blocks, self.resolutions = renumber_labels(blocks[labels]), resolutions[labels]
        self.labels = renumber_labels(labels + len(labels) * ~is_kept[labels])

    def _choose_partition(self, part: Part) -> Search[Partition]:
        """Return the partition of `part` before its number of communities is adjusted."""
        if self.resolution is not None and self._is_divisible(part):
            scanned = {level.resolution: level for level in part.levels}.get(self.resolution)
            return scanned or (yield from find_partition(part.graph, self.resolution, part.rng))
        if self.n_communities is not None and part is self.principal:
            return part.preferred
        return self._get_auto_partition(part)

    def _fix_count(
        self, partitions: list[Partition], blocks: np.ndarray, n_communities: int
    ) -> Search[np.ndarray]:
        """Adjust `partitions` in place, and return which labels of `_combine_labels` are kept."""
        sizes = np.bincount(blocks, minlength=len(blocks))
        # A separate pair is the weakest evidence of a community.
        auto_counts, max_counts = (sizes > 2).astype(int), sizes.clip(max=1)
        is_divisible = np.zeros(len(sizes), dtype=bool)
        for part, partition in zip(self._parts, partitions, strict=True):
            root = part.nodes[0]
            auto_counts[root], max_counts[root] = partition.n_communities, len(part.nodes)
            is_divisible[root] = self._is_divisible(part)
            if self.significance.verdict != NOT_SIGNIFICANT and part.is_structureless:
                auto_counts[root] = part.graph.label_components().max() + 1
        if max_counts.sum() < n_communities:
            max_counts = sizes
        degrees = np.maximum(self.graph.degrees, self.graph.strengths)
        n_links = np.bincount(blocks, degrees, len(blocks)) / 2
        counts = apportion_communities(
            n_communities, n_links, auto_counts, max_counts, is_divisible
        )
        is_kept = counts > 0
        for index, part in enumerate(self._parts):
            count, counts[part.nodes[0]] = int(counts[part.nodes[0]]), 0
            is_kept[part.nodes[:count]] = True
            if count not in (0, partitions[index].n_communities):
                levels = part.levels if self.resolution is None else [partitions[index]]
                partitions[index] = yield from find_fixed_count_partition(
                    part.graph, levels, count, part.rng
                )
        # The remaining counts are those of unsearched parts, which give up single nodes.
        others = np.flatnonzero((counts[blocks] > 1) & (blocks != make_singletons(len(blocks))))
        others = others[np.argsort(blocks[others], kind="stable")]
        ranks = np.arange(len(others)) - blocks[others].searchsorted(blocks[others])
        singletons = others[ranks < counts[blocks[others]] - 1]
        self._roots[singletons], is_kept[singletons] = singletons, True
        return is_kept
