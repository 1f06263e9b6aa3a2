"""Neighbour-preserving projection of an embedding to two dimensions."""

from collections.abc import Generator

import numpy as np
from scipy import sparse

from graphnmf.fitting.model import run_steps
from graphnmf.fitting.neighbours import find_nearest_neighbours
from graphnmf.layout.distortion import compress_outliers
from graphnmf.layout.force_directed import project_pca, run_force_layout
from graphnmf.layout.spacing import finalize_layout

N_NEIGHBOURS = 10
FORCE_RANGE = 0.3
LEAF_SIZE = 512
N_TREES = 4


def embedding_map(embedding: np.ndarray, random_state: int = 0) -> np.ndarray:
    """Project an embedding to two dimensions, preserving cosine nearest neighbours.

    The result is a force-directed layout of an approximate nearest-neighbour graph. Long
    distances are not to scale.

    Parameters
    ----------
    embedding : ndarray of shape (n_nodes, n_dimensions)
        One vector per node, such as `MNMF.embedding_`.
    random_state : int, default=0
        The seed.

    Returns
    -------
    ndarray of shape (n_nodes, 2)
        Coordinates in [0, 1].

    Examples
    --------
    >>> import graphnmf as gn
    >>> from graphnmf.layout import embedding_map
    >>> embedding_map(gn.MNMF().fit(gn.load_sample("karate")).embedding_).shape
    (34, 2)
    """
    return run_steps(iter_embedding_map_steps(embedding, random_state))


def iter_embedding_map_steps(
    embedding: np.ndarray, random_state: int = 0
) -> Generator[None, None, np.ndarray]:
    """Compute `embedding_map` in cancellable steps."""
    n = len(embedding)
    if n < 2:
        return np.full((n, 2), 0.5)
    rng = np.random.default_rng(random_state)
    norms = np.linalg.norm(embedding, axis=1, keepdims=True)
    rows = (embedding / np.where(norms > 0, norms, 1)).astype(np.float32)
    links, bounds = (yield from _build_neighbour_graph(rows, rng)), np.array([0, n])
    points = yield from run_force_layout(links, project_pca(rows), bounds, FORCE_RANGE, rng)
    return finalize_layout(compress_outliers(points), bounds)


def _build_neighbour_graph(
    rows: np.ndarray, rng: np.random.Generator
) -> Generator[None, None, sparse.csr_array]:
    """Return the symmetrized approximate k-nearest-neighbour graph, by random projection trees."""
    n = len(rows)
    k = min(N_NEIGHBOURS, max(1, n // 5))
    nearest = yield from find_nearest_neighbours(rows, k, rng, N_TREES, LEAF_SIZE)
    weights = np.tile(1 / np.sqrt(np.arange(1, k + 1)), n)
    links = sparse.csr_array((weights, nearest.ravel(), np.arange(n + 1) * k), shape=(n, n))
    return links + links.T
