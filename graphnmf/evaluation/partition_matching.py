"""Comparison of two partitions of the same nodes: matching by overlap, accuracy, NMI and ARI.

scikit-learn's equivalents are noticeably slower: see the table `measures` in the benchmarks.
"""

from collections.abc import Iterable

import numpy as np
from scipy import sparse


def build_contingency_matrix(first: np.ndarray, second: np.ndarray) -> sparse.csr_array:
    """Count the nodes common to each community of `first` and each community of `second`."""
    return sparse.csr_array((np.ones(len(first)), (first, second)))


def count_overlaps(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the labels and the common node count of each overlapping pair, largest count first.

    Nodes with a negative label in either partition are ignored.
    """
    is_assigned, width = (first >= 0) & (second >= 0), int(second.max(initial=0)) + 1
    keys = first[is_assigned] * np.int64(width) + second[is_assigned]
    pairs, counts = np.unique(keys, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return *np.divmod(pairs[order], width), counts[order]


def match_groups(groups: np.ndarray, previous: np.ndarray) -> dict[int, int]:
    """Match `groups` one-to-one to `previous` groups, greedily by descending overlap."""
    sources, targets, _ = count_overlaps(groups, previous)
    return match_greedily(zip(sources.tolist(), targets.tolist(), strict=True))


def match_greedily(pairs: Iterable[tuple[int, int]]) -> dict[int, int]:
    """Keep each of `pairs` unless an earlier kept pair has one of its two groups."""
    matched: dict[int, int] = {}
    used = set()
    for group, match in pairs:
        if group not in matched and match not in used:
            matched[group] = match
            used.add(match)
    return matched


def mark_moved_nodes(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Mark the nodes whose label in `after` is not the match of their label in `before`.

    A node that is unassigned (−1) in both partitions has not moved.
    """
    matches = match_groups(before, after)
    expected = np.full(before.max(initial=0) + 2, -2)
    expected[[*matches, -1]] = [*matches.values(), -1]
    return expected[before] != after


def compute_matched_accuracy(true_labels: np.ndarray, predicted_labels: np.ndarray) -> float:
    """Compute the accuracy under the best one-to-one matching of predicted to true labels."""
    from scipy.optimize import linear_sum_assignment

    counts = build_contingency_matrix(true_labels, predicted_labels).toarray()
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(true_labels))


def compute_nmi(first: np.ndarray, second: np.ndarray) -> float:
    """Compute mutual information divided by the mean entropy, or 1 if both entropies are 0."""
    counts = np.bincount(first), np.bincount(second), build_contingency_matrix(first, second).data
    h1, h2, joint = map(_compute_entropy, counts)
    return float(np.clip(2 - 2 * joint / (h1 + h2), 0, 1)) if h1 + h2 > 0 else 1.0


def compute_ari(first: np.ndarray, second: np.ndarray) -> float:
    """Compute the adjusted Rand index."""
    counts = np.bincount(first), np.bincount(second), build_contingency_matrix(first, second).data
    pairs1, pairs2, joint = (float(np.sum(sizes * (sizes - 1.0))) for sizes in counts)
    if pairs1 == pairs2 == joint:
        return 1.0
    expected = pairs1 * pairs2 / (len(first) * (len(first) - 1))
    return (joint - expected) / ((pairs1 + pairs2) / 2 - expected)


def compute_assigned_ari(first: np.ndarray, second: np.ndarray) -> float:
    """Compute the ARI of the nodes with a non-negative label in both; NaN for fewer than two."""
    is_assigned = (first >= 0) & (second >= 0)
    return compute_ari(first[is_assigned], second[is_assigned]) if is_assigned.sum() > 1 else np.nan


def _compute_entropy(counts: np.ndarray) -> float:
    probabilities = counts[counts > 0] / counts.sum()
    return float(-probabilities @ np.log(probabilities))
