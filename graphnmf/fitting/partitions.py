"""Operations on partitions, stored as arrays with one integer label per node."""

import numpy as np
import pandas as pd

UNASSIGNED = -1


def make_singletons(n_nodes: int) -> np.ndarray:
    return np.arange(n_nodes, dtype=np.int32)


def renumber_labels(labels: np.ndarray) -> np.ndarray:
    """Renumber `labels` consecutively from 0, preserving their order."""
    return (np.bincount(labels).astype(bool).cumsum(dtype=np.int32) - 1).take(labels)


def renumber_by_size(labels: np.ndarray) -> np.ndarray:
    """Renumber `labels` by descending group size, breaking ties by first occurrence."""
    groups = pd.factorize(labels)[0]
    return np.argsort(-np.bincount(groups), kind="stable").argsort().astype(np.int32)[groups]


def split_to_count(labels: np.ndarray, n_groups: int, strengths: np.ndarray) -> np.ndarray:
    """Return at least `n_groups` groups, by making singletons of the nodes of lowest strength."""
    labels = renumber_labels(labels)
    n_present = labels.max() + 1
    if n_present < n_groups:
        by_strength = np.argsort(strengths, kind="stable")
        movable = by_strength[pd.Index(labels[by_strength]).duplicated(keep="last")]
        labels[movable[: n_groups - n_present]] = np.arange(n_present, n_groups)
    return labels


def expand_to_nodes(
    values: np.ndarray, indices: np.ndarray, n_nodes: int, fill: float
) -> np.ndarray:
    """Return an array of `n_nodes` rows with `values` at `indices` and `fill` elsewhere."""
    if len(indices) == n_nodes and (np.diff(indices) > 0).all():
        return values
    result = np.full((n_nodes, *values.shape[1:]), fill, dtype=values.dtype)
    result[indices] = values
    return result
