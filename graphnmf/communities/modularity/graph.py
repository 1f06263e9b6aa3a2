"""The CSR graph that the community solvers work on, with modularity and contraction."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from graphnmf.caching import cached_property
from graphnmf.errors import InputError
from graphnmf.fitting.operators import to_csr32, with_values
from graphnmf.fitting.parallel import kernel
from graphnmf.fitting.partitions import UNASSIGNED, renumber_labels
from graphnmf.network import Network
from graphnmf.network.outlying_weights import find_weight_cap

# Smaller weights would underflow when squared in float32.
_MIN_WEIGHT = 1e-18
_LARGE_GRAPH_NODES = 2000


@dataclass(frozen=True, eq=False)
class WeightedGraph:
    """A symmetric weighted graph in CSR form.

    `strengths` holds the weighted degrees, including links that were contracted into a node.
    `link_counts` replaces the degrees in `mean_weights`, if it is set.
    """

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    strengths: np.ndarray
    link_counts: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.strengths)

    @property
    def links(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The CSR arrays for kernels. Unsigned indices let numba skip its negative-index check."""
        return self.indptr.view(np.uint32), self.indices.view(np.uint32), self.weights

    @property
    def is_large(self) -> bool:
        """Whether a pass over the graph is slow enough to justify a background thread."""
        return len(self) > _LARGE_GRAPH_NODES

    @cached_property
    def matrix(self) -> sparse.csr_array:
        return sparse.csr_array((self.weights, self.indices, self.indptr), (len(self), len(self)))

    @cached_property
    def volume(self) -> float:
        """The sum of all strengths: the paper's 2e."""
        return float(self.strengths.sum())

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.diff(self.indptr)

    @property
    def mean_weights(self) -> np.ndarray:
        """Each node's mean link weight."""
        return self.strengths / (self.degrees if self.link_counts is None else self.link_counts)

    @cached_property
    def is_weighted(self) -> bool:
        return bool((self.weights != self.weights[:1]).any())

    @cached_property
    def effective_link_count(self) -> float:
        """The number of unweighted links that would carry as much information.

        It is the total weight divided by the dispersion about the null model, ‖B‖²/2e, so it is
        small when a few weights dominate.
        """
        if not self.is_weighted:
            return len(self.weights) / 2
        d, sum_of_squares = (
            self.strengths,
            np.einsum("i,i", self.weights, self.weights, dtype=float),
        )
        squared_norm = (
            sum_of_squares - 2 * d @ (self.matrix @ d) / self.volume + (d @ d / self.volume) ** 2
        )
        return float(self.volume**2 / squared_norm / 2)

    def check_count(self, n_communities: int) -> None:
        if not 1 <= n_communities <= len(self):
            source = "" if self.link_counts is None else " or attributes"
            raise InputError(
                f"{len(self):,} nodes have links{source}, so there cannot be {n_communities:,} "
                f"communities. Set n_communities to a number from 1 to {len(self):,}.",
                parameters=["n_communities"],
            )

    def keep_internal_links(self, labels: np.ndarray) -> WeightedGraph:
        """Return the subgraph of within-community links, with the original `strengths`."""
        internal = self._allocate_links(len(self))
        _filter_internal_links(*self.links, labels, *internal)
        return _wrap_links(*internal, self.strengths)

    def select_nodes(self, nodes: np.ndarray) -> WeightedGraph:
        """Return the subgraph on the ascending `nodes`, with weights divided by their mean."""
        matrix = self.matrix[nodes][:, nodes]
        return build_graph(with_values(matrix, normalize_weights(matrix.data)))

    def separate_blocks(self, blocks: np.ndarray) -> WeightedGraph:
        """Return the graph without links between `blocks`, and with a mean weight of 1 in each."""
        matrix = self.keep_internal_links(blocks).matrix
        if self.is_weighted:
            link_blocks = blocks.repeat(np.diff(matrix.indptr))
            means = np.bincount(link_blocks, matrix.data) / np.bincount(link_blocks)
            matrix = with_values(matrix, np.maximum(matrix.data / means[link_blocks], _MIN_WEIGHT))
        return replace(build_graph(matrix), link_counts=self.link_counts)

    def contract(self, groups: np.ndarray) -> WeightedGraph:
        """Return the graph with one node per group. `groups` is numbered from 0 without gaps."""
        strengths = np.bincount(groups, self.strengths)
        indptr, indices, weights = self._allocate_links(len(strengths))
        stops, row_weights = np.empty_like(indptr), np.zeros(len(strengths), np.float32)
        _sort_links_by_group(*self.links, groups, indptr, stops, indices, weights)
        _merge_parallel_links(indptr, stops, indices, weights, row_weights)
        return _wrap_links(indptr, indices, weights, strengths)

    def label_components(self, labels: np.ndarray | None = None) -> np.ndarray:
        """Label the connected components, of each community if any, from 0 without gaps."""
        marks = np.zeros(len(self), np.int32) if labels is None else labels.astype(np.int32)
        _mark_components(*self.links[:2], marks, np.empty(len(self), np.uint32))
        return ~marks

    def label_unassigned(self, labels: np.ndarray) -> np.ndarray:
        """Return `labels` with a new label for each connected component of unassigned nodes."""
        is_unassigned = labels == UNASSIGNED
        if not is_unassigned.any():
            return labels
        return renumber_labels(
            np.where(is_unassigned, labels.max() + 1 + self.label_components(labels + 1), labels)
        )

    def sum_internal_links(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the total weight and the count of each node's within-community links."""
        sums, counts = np.empty(len(self)), np.empty(len(self), np.int32)
        _sum_internal_links(*self.links, labels.astype(np.int32, copy=False), sums, counts)
        return sums, counts

    def compute_internal_fractions(self, labels: np.ndarray) -> tuple[float, float]:
        """Return the within-community weight fraction: observed, and under the null model."""
        volumes = np.bincount(labels, self.strengths) / self.volume
        return float(self.sum_internal_links(labels)[0].sum() / self.volume), float(
            volumes @ volumes
        )

    def compute_modularity(self, labels: np.ndarray, resolution: float = 1.0) -> float:
        """Return tr(HᵀBH) / 2e for the one-hot H of `labels`."""
        observed, expected = self.compute_internal_fractions(labels)
        return observed - resolution * expected

    def compute_densities(self, labels: np.ndarray) -> tuple[float, float]:
        """Return ω_in and ω_out: the weight within and between communities over its expectation."""
        observed, expected = self.compute_internal_fractions(labels)
        smoothing = 2 / self.volume
        omega_in = (observed + smoothing) / (expected + smoothing)
        return omega_in, (1 - observed + smoothing) / (1 - expected + smoothing)

    def is_closed(self, labels: np.ndarray) -> np.ndarray:
        """Return a mask of the communities that have no outgoing link."""
        return np.bincount(labels, self.degrees - self.sum_internal_links(labels)[1]) == 0

    def _allocate_links(self, n_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return CSR arrays of `n_rows` empty rows, with capacity for this graph's links."""
        indices = np.empty(len(self.indices), np.uint32)
        return np.zeros(n_rows + 1, np.uint32), indices, np.empty_like(self.weights)


def _wrap_links(
    indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray, strengths: np.ndarray
) -> WeightedGraph:
    """Return the graph whose links a kernel has written to the arrays of `_allocate_links`."""
    used = slice(indptr[-1])
    return WeightedGraph(
        indptr.view(np.int32), indices[used].view(np.int32), weights[used], strengths
    )


def build_graph(matrix: sparse.csr_array) -> WeightedGraph:
    """Build a graph from a symmetric `matrix` that has no empty row."""
    matrix = to_csr32(matrix)
    strengths = np.add.reduceat(matrix.data, matrix.indptr[:-1], dtype=np.float64)
    return WeightedGraph(matrix.indptr, matrix.indices, matrix.data, strengths)


def build_linked_graph(
    network: Network, use_weights: bool = True, cap_outliers: bool = False
) -> tuple[WeightedGraph, np.ndarray]:
    """Return the graph of non-isolated nodes, sorted by id, and their positions in `network`.

    Weights are divided by their mean, so that results do not depend on their unit.
    """
    if network.n_edges == 0:
        raise InputError("The network has no links, so it has no communities.")
    ordered = network.sorted_by_id
    linked = np.flatnonzero(ordered.degrees)
    matrix = ordered.adjacency
    if len(linked) < network.n_nodes:
        matrix = matrix[linked][:, linked]
    weights = matrix.data if use_weights else np.ones(matrix.nnz, dtype=np.float32)
    if (
        use_weights
        and cap_outliers
        and (cap := find_weight_cap(network.weight)) < network.weight.max()
    ):
        weights = np.minimum(weights, cap)
    return build_graph(with_values(matrix, normalize_weights(weights))), network.id_order[linked]


def normalize_weights(weights: np.ndarray) -> np.ndarray:
    if weights.min() == (max_weight := weights.max()):
        return np.ones(len(weights), dtype=np.float32)
    relative = weights / np.float64(max_weight)
    return np.maximum(relative / relative.mean(), _MIN_WEIGHT)


@kernel
def _sum_internal_links(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    for node in range(len(labels)):
        total, count, label = 0.0, 0, labels[node]
        for p in range(indptr[node], indptr[node + 1]):
            is_internal = labels[indices[p]] == label
            total += weights[p] * is_internal
            count += is_internal
        sums[node], counts[node] = total, count


@kernel
def _mark_components(
    indptr: np.ndarray, indices: np.ndarray, marks: np.ndarray, queue: np.ndarray
) -> None:
    # marks[node] is the node's label until it is visited, and then −1 − its component index.
    component, head, tail = 0, 0, 0
    for root in range(len(marks)):
        label = marks[root]
        if label < 0:
            continue
        component -= 1
        marks[root], queue[tail] = component, root
        tail += 1
        while head < tail:
            node = queue[head]
            head += 1
            for p in range(indptr[node], indptr[node + 1]):
                if marks[indices[p]] == label:
                    marks[indices[p]], queue[tail] = component, indices[p]
                    tail += 1


@kernel
def _filter_internal_links(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    new_indptr: np.ndarray,
    targets: np.ndarray,
    new_weights: np.ndarray,
) -> None:
    count = 0
    for node in range(len(labels)):
        for p in range(indptr[node], indptr[node + 1]):
            targets[count], new_weights[count] = indices[p], weights[p]
            count += labels[indices[p]] == labels[node]
        new_indptr[node + 1] = count


@kernel
def _merge_parallel_links(
    indptr: np.ndarray,
    stops: np.ndarray,
    targets: np.ndarray,
    sums: np.ndarray,
    row_weights: np.ndarray,
) -> None:
    """Turn the output of `_sort_links_by_group` into a CSR matrix without duplicates, in place."""
    count, start = np.uint64(0), indptr[0]
    for group in range(len(row_weights)):
        # Three independent passes are faster than one with a loop-carried dependency.
        links = range(start, stops[group])
        for p in links:
            row_weights[targets[p]] += sums[p]
        for p in links:
            sums[p], row_weights[targets[p]] = row_weights[targets[p]], 0
        for p in links:
            target, weight = targets[p], sums[p]
            targets[count], sums[count] = target, weight
            count += np.uint64(weight != 0)
        start, indptr[group + 1] = indptr[group + 1], count


@kernel
def _sort_links_by_group(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    targets: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Counting-sort the links between groups. Group g's are at `starts[g]:stops[g]`."""
    for node in range(len(groups)):
        starts[groups[node] + 1] += indptr[node + 1] - indptr[node]
    for group in range(len(starts) - 1):
        starts[group + 1] += starts[group]
        stops[group] = starts[group]
    for node in range(len(groups) - 1, -1, -1):
        source = groups[node]
        index = np.uint64(stops[source])
        for p in range(indptr[node], indptr[node + 1]):
            target = groups[indices[p]]
            targets[index], sums[index] = target, weights[p]
            index += np.uint64(target != source)
        stops[source] = index
