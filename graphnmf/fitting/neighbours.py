"""Approximate nearest neighbours by inner product, with a forest of random projection trees."""

from collections.abc import Generator

import numpy as np

from graphnmf.fitting.blas import limit_blas_threads
from graphnmf.fitting.parallel import map_blocks

_ROWS_PER_STEP = 16_384
_BLOCK_ROWS = 512


def find_nearest_neighbours(
    rows: np.ndarray, k: int, rng: np.random.Generator, n_trees: int, leaf_size: int
) -> Generator[None, None, np.ndarray]:
    """Return the indices of each row's `k` nearest other rows, nearest first.

    The search is exact for up to `leaf_size` rows, and takes O(n·log n) time beyond that. `k` must
    be less than the number of rows and than half of `leaf_size`.
    """
    n = len(rows)
    candidates, products = [], []
    for _ in range(n_trees if n > leaf_size else 1):
        leaves = yield from _split_into_leaves(rows, np.arange(n), rng, leaf_size)
        indices, values = yield from _search_leaves(rows, leaves, k)
        candidates.append(indices)
        products.append(values)
    indices, values = np.hstack(candidates), np.hstack(products)
    by_index = indices.argsort(axis=1)
    indices = np.take_along_axis(indices, by_index, axis=1)
    values = np.take_along_axis(values, by_index, axis=1)
    values[np.diff(indices, prepend=-1) == 0] = -np.inf
    yield
    return np.take_along_axis(indices, np.argsort(-values, axis=1)[:, :k], axis=1)


def _split_into_leaves(
    rows: np.ndarray, members: np.ndarray, rng: np.random.Generator, leaf_size: int
) -> Generator[None, None, list[np.ndarray]]:
    """Bisect `members` recursively along the line through two random members."""
    if len(members) <= leaf_size:
        return [members]
    first, second = rng.choice(members, 2)
    with limit_blas_threads():
        projection = rows[members] @ (rows[first] - rows[second])
    yield
    low, high = np.array_split(members[np.argsort(projection)], 2)
    leaves = yield from _split_into_leaves(rows, low, rng, leaf_size)
    return leaves + (yield from _split_into_leaves(rows, high, rng, leaf_size))


def _search_leaves(
    rows: np.ndarray, leaves: list[np.ndarray], k: int
) -> Generator[None, None, tuple[np.ndarray, np.ndarray]]:
    """Return each row's `k` nearest rows within its leaf, and their inner products."""
    indices, values = np.empty((len(rows), k), np.int32), np.empty((len(rows), k), rows.dtype)
    blocks = [(leaf, start) for leaf in leaves for start in range(0, len(leaf), _BLOCK_ROWS)]

    def search_block(index: int, _: int) -> None:
        leaf, start = batch[index]
        queries = leaf[start : start + _BLOCK_ROWS]
        products = rows[queries] @ rows[leaf].T
        np.fill_diagonal(products[:, start:], -np.inf)
        nearest = np.argpartition(products, -k, axis=1)[:, -k:]
        indices[queries], values[queries] = leaf[nearest], np.take_along_axis(products, nearest, 1)

    batch_size = _ROWS_PER_STEP // _BLOCK_ROWS
    for first in range(0, len(blocks), batch_size):
        batch = blocks[first : first + batch_size]
        map_blocks(search_block, len(batch), 1)
        yield
    return indices, values
