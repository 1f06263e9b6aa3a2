"""Samples of linked and of random pairs of nodes, for testing whether attributes predict links."""

import math

import numpy as np

MAX_SAMPLED_PAIRS = 20_000
# The number of standard errors by which linked pairs must be more similar than random ones.
MIN_Z_SCORE = 3.0

Pairs = tuple[np.ndarray, np.ndarray]


def sample_links(
    has_values: np.ndarray, sources: np.ndarray, targets: np.ndarray, rng: np.random.Generator
) -> Pairs:
    """Sample the links between distinct nodes that both have values, each in a random direction.

    The lower endpoints alone would be a biased sample if the node order follows an attribute.
    """
    (rows,) = np.nonzero(has_values[sources] & has_values[targets] & (sources != targets))
    rows = rng.choice(rows, min(len(rows), MAX_SAMPLED_PAIRS), replace=False)
    is_swapped = rng.random(len(rows)) < 0.5
    first, second = sources[rows], targets[rows]
    return np.where(is_swapped, second, first), np.where(is_swapped, first, second)


def shuffle_pairs(first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> Pairs:
    """Return about `MAX_SAMPLED_PAIRS` random pairs of distinct nodes, with the same degrees."""
    n_repeats = math.ceil(MAX_SAMPLED_PAIRS / len(first))
    first, second = np.tile(first, n_repeats), rng.permutation(np.tile(second, n_repeats))
    return first[first != second], second[first != second]


def pair_by_common_neighbour(
    has_values: np.ndarray, sources: np.ndarray, targets: np.ndarray, rng: np.random.Generator
) -> Pairs:
    """Pair each node's neighbours that have values, consecutively in a random order."""
    centres, neighbours = np.concatenate([sources, targets]), np.concatenate([targets, sources])
    order = rng.permutation(np.flatnonzero(has_values[neighbours]))
    order = order[np.argsort(centres[order], kind="stable")]
    is_pair = np.diff(centres[order]) == 0
    return neighbours[order[:-1][is_pair]], neighbours[order[1:][is_pair]]
