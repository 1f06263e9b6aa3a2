"""A significance test of community structure against a degree-preserving null model."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.communities.modularity.graph import WeightedGraph, build_graph
from graphnmf.communities.modularity.local_moving import LocalMoving, Search, move_nodes
from graphnmf.communities.modularity.louvain import run_louvain
from graphnmf.communities.modularity.model_selection import Partition
from graphnmf.communities.modularity.resolution_scan import compute_resolution, find_partition
from graphnmf.fitting.operators import with_values
from graphnmf.fitting.parallel import inner_kernel, kernel

SIGNIFICANT, NOT_SIGNIFICANT, TOO_SMALL = "clear", "chance", "too small"

# With fewer links, there are too few distinct rewirings for a meaningful test.
MIN_LINKS = 30
# Random graphs yield many small groups, so a few large ones stand out more at a lower resolution.
_RESOLUTIONS = 1.0, compute_resolution(-1)
MIN_Z_SCORE = 3
# Sampling stops once z is this many standard errors from MIN_Z_SCORE.
_STOP_STANDARD_ERRORS, _MIN_REWIRINGS, _MAX_REWIRINGS = 2.5, 5, 30
# Rewirings of a large graph vary so little that a negligible excess would be significant. The
# excess must also reach this fraction of 1 − the null mean.
MIN_EXCESS = 0.02
# Their mean and variance also converge early, so sampling stops after this many rewired links.
_LINK_BUDGET = 100_000
# A fitted partition with no gain needs this fraction of the preferred level's modularity.
_MIN_MODULARITY_RATIO = 0.5
_TOO_SMALL_TEXT = "the network is too small for a null-model test."
_MAX_TREE_DEPTH = 20
_SWAPS_PER_LINK = 3
_SWAPS_PER_STEP = 1_000_000
_BUCKETS_PER_LINK = 16


class SignificanceResult(NamedTuple):
    verdict: str
    reason: str


def assess_gain(levels: list[Partition]) -> SignificanceResult | None:
    """Return a significant result if a level has a positive description-length gain."""
    if (dl_gain := max(level.dl_gain for level in levels)) <= 0:
        return None
    reason = f"The communities are significant: description-length gain {dl_gain:,.0f} nats."
    return SignificanceResult(SIGNIFICANT, reason)


def assess_projection(
    incidence: sparse.csr_array, rng: np.random.Generator
) -> Search[SignificanceResult]:
    """Test the bipartite graph `incidence`, of nodes × groups, that a projection was made from.

    Rewiring the projection would break up each group's clique, so that even random groups would be
    significant. Nodes and groups with one link are omitted, since they fit any partition.
    """
    incidence = incidence[np.diff(incidence.indptr) > 1]
    incidence = incidence[:, incidence.sum(axis=0) > 1]
    incidence = incidence[np.diff(incidence.indptr) > 0]
    if incidence.nnz < MIN_LINKS:
        reason = (
            f"With under {MIN_LINKS} links between recurring nodes and groups, {_TOO_SMALL_TEXT}"
        )
        return SignificanceResult(TOO_SMALL, reason)
    graph = build_graph(sparse.block_array([[None, incidence], [incidence.T, None]], format="csr"))
    base = yield from find_partition(graph, 1.0, rng)
    verdict, reason = yield from assess_significance(graph, [base], rng, is_bipartite=True)
    return SignificanceResult(
        verdict, f"{reason[:-1]}, in the bipartite network behind the projection."
    )


def assess_partition(
    result: SignificanceResult, partition: Partition, preferred: Partition
) -> SignificanceResult:
    """Return the network's `result`, unless `partition` misses the structure that it refers to."""
    is_weak = partition.modularity < _MIN_MODULARITY_RATIO * preferred.modularity
    if result.verdict != SIGNIFICANT or partition.dl_gain > 0 or not is_weak:
        return result
    reason = (
        f"This partition is not significant: its modularity is {partition.modularity:.3f}, "
        f"although the network has significant communities with {preferred.modularity:.3f}."
    )
    return SignificanceResult(NOT_SIGNIFICANT, reason)


def assess_significance(
    graph: WeightedGraph,
    levels: list[Partition],
    rng: np.random.Generator,
    is_bipartite: bool = False,
) -> Search[SignificanceResult]:
    """Test for a positive description-length gain, then for modularity above the null model's."""
    if result := assess_gain(levels):
        return result
    if len(graph.weights) < 2 * MIN_LINKS:
        reason = f"With under {MIN_LINKS} links, {_TOO_SMALL_TEXT}"
        return SignificanceResult(TOO_SMALL, reason)
    # Either the topology or the weights may hold the structure, and each can mask the other.
    test_graphs = [build_graph(graph.matrix > 0), graph] if graph.is_weighted else [graph]
    failures = []
    for test_graph in test_graphs:
        observed = yield from _maximize_modularities(test_graph, rng)
        null_samples = yield from _sample_null_modularities(test_graph, observed, rng, is_bipartite)
        means, stds = null_samples.mean(axis=0), null_samples.std(axis=0, ddof=1)
        for resolution, value, mean, std in zip(_RESOLUTIONS, observed, means, stds, strict=True):
            variant = f" at resolution {resolution}" if resolution != 1 else ""
            if test_graph.is_weighted:
                variant += " with ranked weights"
            comparison = (
                f"the best modularity{variant} is {value:.3f}, against {mean:.3f} ± {std:.3f} "
                "with the links rewired at random"
            )
            if value - mean > max(MIN_Z_SCORE * std, MIN_EXCESS * (1 - mean)):
                return SignificanceResult(
                    SIGNIFICANT, f"The communities are significant: {comparison}."
                )
            failures.append(comparison)
    reason = f"No partition is better than chance: {failures[0]}."
    return SignificanceResult(NOT_SIGNIFICANT, reason)


def _maximize_modularities(graph: WeightedGraph, rng: np.random.Generator) -> Search[list[float]]:
    """Return the best modularity found at each of `_RESOLUTIONS`.

    The lower resolution merges the communities of the first: a separate search could end with a
    single community.
    """
    graph, low_resolution = _rank_weights(graph) if graph.is_weighted else graph, _RESOLUTIONS[1]
    base = yield from find_partition(graph, 1.0, rng)
    groups = yield from run_louvain(graph.contract(base.labels), low_resolution, rng)
    moves = LocalMoving(low_resolution, max_sweeps=2)
    merged = yield from move_nodes(graph, groups[base.labels], moves, rng)
    return [base.modularity, graph.compute_modularity(merged, low_resolution)]


def _rank_weights(graph: WeightedGraph) -> WeightedGraph:
    """Replace each weight by its percentile rank relative to its endpoints' mean weights.

    Otherwise the heavy links of hubs would form spurious communities once shuffled.
    """
    mean_weights = graph.strengths / graph.degrees
    relative = graph.weights / (mean_weights.repeat(graph.degrees) * mean_weights[graph.indices])
    ranks = pd.Series(relative.astype(np.float32)).rank(pct=True).to_numpy()
    return build_graph(with_values(graph.matrix, ranks))


def _sample_null_modularities(
    graph: WeightedGraph, observed: list[float], rng: np.random.Generator, is_bipartite: bool
) -> Search[np.ndarray]:
    """Return the modularities of rewired graphs, one row per rewiring."""
    null_samples = []
    max_samples = np.clip(2 * _LINK_BUDGET // len(graph.weights), 2, _MAX_REWIRINGS)
    for n_samples in range(1, max_samples + 1):
        shuffled = yield from rewire_graph(graph, rng, is_bipartite)
        null_samples.append((yield from _maximize_modularities(shuffled, rng)))
        if n_samples >= _MIN_REWIRINGS:
            excess = observed - np.mean(null_samples, axis=0)
            z = max(excess / (np.std(null_samples, axis=0, ddof=1) + 1e-9))
            if abs(z - MIN_Z_SCORE) > _STOP_STANDARD_ERRORS * np.sqrt((1 + z**2 / 2) / n_samples):
                break
    return np.array(null_samples)


def rewire_graph(
    graph: WeightedGraph, rng: np.random.Generator, is_bipartite: bool = False
) -> Search[WeightedGraph]:
    """Return a random graph with the same degrees and with permuted weights.

    Only the 2-core is rewired. Swapping the links of trees would detach them and add cycles to the
    rest, so that every forest, and the largest component of a sparse graph, would be significant.
    If `is_bipartite`, the nodes of one side precede the others, and links stay between the sides.
    """
    rows = np.repeat(np.arange(len(graph)), graph.degrees)
    upper = rows < graph.indices
    endpoints = np.column_stack([rows[upper], graph.indices[upper]])
    n_components = graph.label_components().max() + 1
    if len(endpoints) > len(graph) - n_components:
        core_links = _find_core_links(endpoints, len(graph))
        core = endpoints[core_links]
        yield from _shuffle_links(core, rng, is_bipartite)
        endpoints[core_links] = core
    weights = rng.permutation(graph.weights[upper])
    both_ways = np.vstack([endpoints, endpoints[:, ::-1]]).T
    return build_graph(sparse.csr_array((np.tile(weights, 2), both_ways), graph.matrix.shape))


def _find_core_links(endpoints: np.ndarray, n_nodes: int) -> np.ndarray:
    """Return the rows of `endpoints` left after repeatedly removing the nodes of degree 1."""
    rows = np.arange(len(endpoints))
    for _ in range(_MAX_TREE_DEPTH):
        is_inner = np.bincount(endpoints.ravel(), minlength=n_nodes) > 1
        if (is_kept := is_inner[endpoints].all(axis=1)).all():
            break
        rows, endpoints = rows[is_kept], endpoints[is_kept]
    return rows


def _shuffle_links(
    endpoints: np.ndarray, rng: np.random.Generator, is_bipartite: bool
) -> Search[None]:
    # A counting hash table of the links. A collision may reject a valid swap, which is harmless,
    # but a duplicate link is never accepted.
    buckets = np.zeros(_BUCKETS_PER_LINK * len(endpoints) + 1, dtype=np.uint8)
    _insert_links(endpoints, buckets)
    for start in range(0, _SWAPS_PER_LINK * len(endpoints), _SWAPS_PER_STEP):
        n_swaps = min(_SWAPS_PER_STEP, _SWAPS_PER_LINK * len(endpoints) - start)
        draws = rng.integers(endpoints.size, size=(n_swaps, 2))
        # Odd indices are the second endpoints, which are all on one side of a bipartite graph.
        _swap_endpoints(endpoints.reshape(-1), buckets, draws | is_bipartite)
        yield None


@inner_kernel
def _hash_link(u: int, v: int, buckets: np.ndarray) -> int:
    pair = np.uint64(min(u, v) << 32 | max(u, v))
    mixed = (pair ^ pair >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
    return int((mixed >> np.uint64(20)) % np.uint64(len(buckets)))


@kernel
def _insert_links(endpoints: np.ndarray, buckets: np.ndarray) -> None:
    for link in range(len(endpoints)):
        buckets[_hash_link(endpoints[link, 0], endpoints[link, 1], buckets)] += 1


@kernel
def _swap_endpoints(endpoints: np.ndarray, buckets: np.ndarray, draws: np.ndarray) -> None:
    """Replace links a–b and c–d by a–d and c–b, unless that creates a self-loop or a duplicate."""
    for draw in range(len(draws)):
        i, j = draws[draw, 0], draws[draw, 1]
        a, b, c, d = endpoints[i ^ 1], endpoints[i], endpoints[j ^ 1], endpoints[j]
        first, second = _hash_link(a, d, buckets), _hash_link(c, b, buckets)
        if a != d and c != b and not buckets[first] and not buckets[second]:
            buckets[_hash_link(a, b, buckets)] -= 1
            buckets[_hash_link(c, d, buckets)] -= 1
            buckets[first] += 1
            buckets[second] += 1
            endpoints[i], endpoints[j] = d, b
