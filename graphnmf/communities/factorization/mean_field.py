"""The mean-field update of the soft indicator H, one row at a time."""

from collections.abc import Iterator

import numpy as np
from scipy.special import xlogy

from graphnmf.communities.factorization.soft_membership import N_SLOTS, SoftIndicator
from graphnmf.communities.modularity.graph import WeightedGraph
from graphnmf.communities.modularity.significance import MIN_LINKS
from graphnmf.fitting.parallel import inner_kernel, kernel
from graphnmf.fitting.prefetch import prefetch

# The initial distance of H from uniform, which is a fixed point of the update.
INITIAL_CONFIDENCE = 0.3
# The fraction of the initial modularity that the labels may lose, unless the graph is tiny.
MAX_MODULARITY_LOSS = 0.03
_NODES_PER_STEP = 250_000
_PREFETCH_DISTANCE = 12
# The score of an empty entry. It is finite, so that multiplying it by 0 gives 0.
_EMPTY_SCORE = -1e300
# A row of H is updated as N_SLOTS + 2 entries: its slots, a candidate for a slot, and all others.
# An entry represents `size` communities; `affinity` is their mean U·Cᵀ, and `gain` their mean B·H.
_ENTRY = np.dtype(
    [("community", np.uint64)]
    + [(name, np.float64) for name in ("size", "affinity", "gain", "score", "old", "new")]
)


class MeanField:
    """Minimize −2α·tr(HᵀUCᵀ) − β·E tr(HᵀBH) + 2·Σ τᵢ·H·ln H over H.

    With the other rows fixed, the optimum of row i is

        h ∝ exp((α·(U·Cᵀ)ᵢ + β·(Σⱼ Aᵢⱼ·Hⱼ − γ·dᵢ·Σⱼ dⱼ·Hⱼ/2e)) / τᵢ)      over j ≠ i

    The temperature τᵢ is the mean weight of i's links; without it, the rows of nodes with light
    links would stay near uniform. `agreement`, `modularity` and `entropies` track the three terms
    incrementally.
    """

    def __init__(
        self, graph: WeightedGraph, labels: np.ndarray, resolution: float | np.ndarray
    ) -> None:
        """`resolution` is one γ, or one per node; then B has √(γᵢ·γⱼ) in place of γ."""
        self.graph = graph
        self.null_strengths = d = graph.strengths * np.sqrt(resolution / graph.volume)
        self.H = H = SoftIndicator(graph, labels, INITIAL_CONFIDENCE)
        self.temperatures = graph.mean_weights
        self.sizes = np.bincount(labels)
        # The uniform remainder adds a constant to every community's volume, so it is omitted.
        self.volumes = np.bincount(labels, d * H.excess[:, 0]) * H.is_open
        peak, uniform = H.excess[:, 0].astype(float) + H.uniform, H.uniform.astype(float)
        self.entropies = xlogy(peak, peak) + (H.n_open - 1) * xlogy(uniform, uniform)
        self.modularity = self._compute_initial_modularity(labels)
        self.agreement = self.mean_change = 0.0
        score = self._score_labels(labels)
        is_tiny = len(graph.weights) < 2 * MIN_LINKS
        self._min_score = score - (1e-9 if is_tiny else MAX_MODULARITY_LOSS) * abs(score)

    @property
    def entropy(self) -> float:
        """Σ τᵢ·H·ln H."""
        return float(self.temperatures @ self.entropies)

    def iter_sweep(
        self,
        U: np.ndarray,
        C: np.ndarray,
        alpha: float,
        beta: float,
        step_size: float = 0.5,
        keep_labels: bool = False,
    ) -> Iterator[None]:
        """Move each row the fraction `step_size` towards its optimum, and set `mean_change`.

        With `keep_labels`, a row whose most probable community would change is not updated.
        """
        H, graph, total_change = self.H, self.graph, 0.0
        rows = H.slots, H.excess, H.uniform, self.entropies
        # The last member of a community does not leave it, so sizes of 1 keep all labels.
        communities = (
            self.volumes,
            np.ones_like(self.sizes) if keep_labels else self.sizes,
            H.n_open,
        )
        vectors = U, C, C[H.is_open].sum(axis=0)
        weights = alpha, beta, step_size
        nodes = self.null_strengths, self.temperatures
        free = np.flatnonzero(H.is_free).astype(np.uint32)
        for start in range(0, len(free), _NODES_PER_STEP):
            order = free[start : start + _NODES_PER_STEP]
            scratch = np.zeros(len(self.volumes)), np.zeros(N_SLOTS + 2, _ENTRY)
            changes = _sweep_rows(
                order, graph.links, nodes, rows, communities, vectors, weights, scratch
            )
            self.agreement += changes[0]
            self.modularity += 2 * changes[1]
            total_change += changes[2]
            yield None
        self.mean_change = total_change / max(len(free), 1)

    def iter_guarded_sweep(
        self, U: np.ndarray, C: np.ndarray, alpha: float, beta: float, step_size: float
    ) -> Iterator[None]:
        """Run `iter_sweep`, and repeat it with fixed labels if they lose too much modularity.

        Where H is nearly uniform, as on tiny graphs or with β near 0, its argmax is noise.
        """
        H = self.H
        arrays = H.slots, H.excess, H.uniform, self.entropies, self.volumes, self.sizes
        copies, terms = [array.copy() for array in arrays], (self.agreement, self.modularity)
        yield from self.iter_sweep(U, C, alpha, beta, step_size)
        if self._score_labels(H.labels) < self._min_score:
            for array, saved in zip(arrays, copies, strict=True):
                array[:] = saved
            self.agreement, self.modularity = terms
            yield from self.iter_sweep(U, C, alpha, beta, step_size, keep_labels=True)

    def _score_labels(self, labels: np.ndarray) -> float:
        """Return tr(HᵀBH) for the one-hot H of `labels`, over the open communities."""
        volumes = np.bincount(labels, self.null_strengths * self.H.is_free)
        return float(self.graph.sum_internal_links(labels)[0] @ self.H.is_free - volumes @ volumes)

    def _compute_initial_modularity(self, labels: np.ndarray) -> float:
        """Return E tr(HᵀBH) for the initial H. The diagonal of E[HHᵀ] is 1."""
        graph, H = self.graph, self.H
        d, confidence_sq = self.null_strengths, H.excess[:, 0].astype(float) ** 2
        # The label-independent probability that two free nodes are in the same community.
        base_probability = H.is_free * (1 - confidence_sq) / max(H.n_open, 1)
        observed = (
            confidence_sq @ graph.sum_internal_links(labels)[0] + base_probability @ graph.strengths
        )
        volumes = np.bincount(labels, d * H.excess[:, 0]) + H.is_open * (d @ H.uniform)
        expected = volumes @ volumes + d**2 @ (1 - confidence_sq - base_probability)
        return float(observed - expected)


@kernel
def _sweep_rows(
    order: np.ndarray,
    links: tuple,
    nodes: tuple,
    rows: tuple,
    communities: tuple,
    vectors: tuple,
    weights: tuple,
    scratch: tuple,
) -> tuple[float, float, float]:
    strengths, temperatures = nodes
    slots, excess, uniform, entropies = rows
    volumes, sizes, n_open = communities
    U, C, open_sum = vectors
    alpha, beta, step_size = weights
    supports, entries = scratch
    candidate, others = entries[N_SLOTS], entries[N_SLOTS + 1]
    total_volume = agreement = modularity = total_change = 0.0
    for index in range(len(volumes)):
        total_volume += volumes[index]
    for node in order:
        strength = penalty = strengths[node]
        _accumulate_support(links, node, slots, excess, supports)
        slot_support = 0.0
        for slot in range(N_SLOTS):
            entry, community = entries[slot], slots[node, slot]
            volumes[community] -= strength * excess[node, slot]
            total_volume -= strength * excess[node, slot]
            entry.community, entry.size = community, slot < n_open
            entry.old = np.float64(uniform[node]) + excess[node, slot]
            slot_support += supports[community]
            entry.gain, supports[community] = supports[community] - penalty * volumes[community], 0
        other_support = _find_candidate(entries, links, node, slots, supports, volumes, penalty)
        candidate.old = others.old = uniform[node]

        _compute_affinities(entries, U, node, C, open_sum)
        others.size, others.gain = n_open, slot_support + other_support - penalty * total_volume
        for index in range(N_SLOTS + 1):
            entry = entries[index]
            others.size -= entry.size
            others.affinity -= entry.size * entry.affinity
            others.gain -= entry.size * entry.gain
        others.affinity /= max(others.size, 1)
        others.gain /= max(others.size, 1)
        for index in range(N_SLOTS + 2):
            entry = entries[index]
            score = (alpha * entry.affinity + beta * entry.gain) / temperatures[node]
            entry.score = score if entry.size else _EMPTY_SCORE

        _promote_candidate(entries)
        entropy = _update_row(entries, entropies[node], step_size)
        current, best_slot = slots[node, 0], 0
        for slot in range(1, N_SLOTS):
            best_slot = slot if entries[slot].new > entries[best_slot].new else best_slot
        # The last member of a community does not leave it.
        if entropy <= 0 and (entries[best_slot].community == current or sizes[current] > 1):
            sizes[current] -= 1
            sizes[entries[best_slot].community] += 1
            entropies[node], uniform[node] = entropy, others.new
            for index in range(N_SLOTS + 2):
                entry = entries[index]
                change = entry.size * (entry.new - entry.old)
                agreement += change * entry.affinity
                modularity += change * entry.gain
                total_change += abs(change) / 2
            for slot in range(N_SLOTS):
                entry = entries[best_slot if slot == 0 else 0 if slot == best_slot else slot]
                slots[node, slot] = entry.community
                excess[node, slot] = entry.size * (entry.new - others.new)
        for slot in range(N_SLOTS):
            volumes[slots[node, slot]] += strength * excess[node, slot]
            total_volume += strength * excess[node, slot]
    return agreement, modularity, total_change


@inner_kernel
def _accumulate_support(
    links: tuple, node: int, slots: np.ndarray, excess: np.ndarray, supports: np.ndarray
) -> None:
    """Add each community's weighted membership among the neighbours of `node` to `supports`."""
    indptr, indices, weights = links
    for p in range(indptr[node], indptr[node + 1]):
        ahead = np.uint64(min(p + _PREFETCH_DISTANCE, len(indices) - 1))
        offset = N_SLOTS * np.int64(indices[ahead])
        prefetch(slots, offset)
        prefetch(excess, offset)
        neighbour, weight = indices[p], weights[p]
        for slot in range(N_SLOTS):
            supports[slots[neighbour, slot]] += weight * excess[neighbour, slot]


@inner_kernel
def _find_candidate(
    entries: np.ndarray,
    links: tuple,
    node: int,
    slots: np.ndarray,
    supports: np.ndarray,
    volumes: np.ndarray,
    penalty: float,
) -> float:
    """Make the supported community of highest gain the candidate, and return the total support.

    `supports` is reset while it is read, so that a repeated community counts once.
    """
    indptr, indices, _ = links
    first, n_slots = indptr[node], N_SLOTS * int(np.int64(indptr[node + 1] - indptr[node]))
    best, max_gain, total_support = slots[node, 0], _EMPTY_SCORE, 0.0
    # Iterate over the neighbours' slots or over all communities, whichever are fewer.
    for index in range(np.uint64(min(n_slots, len(supports)))):
        community = np.uint32(index)
        if n_slots < len(supports):
            neighbour = indices[first + index // np.uint64(N_SLOTS)]
            community = slots[neighbour, index % np.uint64(N_SLOTS)]
        support, supports[community] = supports[community], 0
        # Communities without support are masked arithmetically, to keep the loop branch-free.
        gain = support - penalty * volumes[community] + (support <= 0) * 2 * _EMPTY_SCORE
        best, max_gain = community if gain > max_gain else best, max(gain, max_gain)
        total_support += support
    candidate = entries[N_SLOTS]
    candidate.community, candidate.size = best, max_gain > _EMPTY_SCORE
    candidate.gain = max_gain if candidate.size else 0
    return total_support


@inner_kernel
def _compute_affinities(
    entries: np.ndarray, U: np.ndarray, node: int, C: np.ndarray, open_sum: np.ndarray
) -> None:
    """Set all affinities in one pass over U[node]. The last entry sums over all communities."""
    a, b, c, d = entries[0], entries[1], entries[2], entries[3]
    candidate, others = entries[N_SLOTS], entries[N_SLOTS + 1]
    dot_a = dot_b = dot_c = dot_d = dot_candidate = dot_all = np.float32(0)
    for j in range(U.shape[1]):
        dot_a += U[node, j] * C[a.community, j]
        dot_b += U[node, j] * C[b.community, j]
        dot_c += U[node, j] * C[c.community, j]
        dot_d += U[node, j] * C[d.community, j]
        dot_candidate += U[node, j] * C[candidate.community, j]
        dot_all += U[node, j] * open_sum[j]
    a.affinity, b.affinity, c.affinity, d.affinity = dot_a, dot_b, dot_c, dot_d
    candidate.affinity, others.affinity = dot_candidate, dot_all


@inner_kernel
def _promote_candidate(entries: np.ndarray) -> None:
    """Swap the candidate with the lowest-scoring slot if it scores higher."""
    worst_slot = 0
    for slot in range(1, N_SLOTS):
        worst_slot = slot if entries[slot].score < entries[worst_slot].score else worst_slot
    worst, candidate = entries[worst_slot], entries[N_SLOTS]
    if candidate.size and candidate.score > worst.score:
        worst.community = candidate.community
        worst.affinity, candidate.affinity = candidate.affinity, worst.affinity
        worst.gain, candidate.gain = candidate.gain, worst.gain
        worst.score, candidate.score = candidate.score, worst.score
        worst.old, candidate.old = candidate.old, worst.old


@inner_kernel
def _update_row(entries: np.ndarray, old_entropy: float, step_size: float) -> float:
    """Set the entries' new probabilities. Return their Σ h·ln h, or 1 if the loss would increase.

    The candidate is pooled with all other communities, and their mean score is optimal for the
    pool.
    """
    candidate, others = entries[N_SLOTS], entries[N_SLOTS + 1]
    pooled = candidate.size + others.size
    pooled_score = (candidate.size * candidate.score + others.size * others.score) / max(pooled, 1)
    pooled_old = (candidate.size * candidate.old + others.size * others.old) / max(pooled, 1)
    max_score = pooled_score if pooled else _EMPTY_SCORE
    for slot in range(N_SLOTS):
        max_score = max(max_score, entries[slot].score)
    # The loss is convex in a row, so only pooling can make a step fail. Then try a full step.
    for step in (step_size, 1.0):
        others.new = _compute_exp(pooled_score - max_score) if pooled else 0
        total = pooled * others.new
        for slot in range(N_SLOTS):
            entries[slot].new = _compute_exp(entries[slot].score - max_score)
            total += entries[slot].new
        others.new = candidate.new = step * others.new / total + (1 - step) * pooled_old
        entropy, improvement = pooled * _compute_x_log_x(others.new), 0.0
        for slot in range(N_SLOTS):
            entry = entries[slot]
            entry.new = entry.size * (step * entry.new / total + (1 - step) * entry.old)
            entropy += _compute_x_log_x(entry.new)
        for index in range(N_SLOTS + 2):
            entry = entries[index]
            improvement += entry.size * (entry.new - entry.old) * (entry.score - max_score)
        if improvement >= entropy - old_entropy:
            return min(entropy, 0)
    return 1


@inner_kernel
def _compute_exp(exponent: float) -> float:
    """Clamp `exponent` from below, because subnormal floats are very slow."""
    return float(np.exp(np.float32(max(exponent, -60))))


@inner_kernel
def _compute_x_log_x(probability: float) -> float:
    return probability * np.log(np.float32(max(probability, 1e-30)))
