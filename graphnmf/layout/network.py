"""Force-directed layout of a network, component by component."""

from collections.abc import Generator

import numpy as np
from scipy import sparse

from graphnmf.fitting.model import run_steps
from graphnmf.fitting.parallel import kernel
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.layout.distortion import compress_outliers, equalize_density
from graphnmf.layout.force_directed import project_pca, run_force_layout
from graphnmf.layout.spacing import finalize_layout
from graphnmf.network import Network
from graphnmf.preprocessing.normalization import is_normalized

N_PIVOTS = 20
MAX_SMALL_COMPONENT_SIZE = 20


def layout(network: NetworkLike, random_state: int = 0) -> np.ndarray:
    """Compute a force-directed layout of a network.

    Linked nodes lie close together, and small components are packed around the largest. The
    result does not depend on the order of the nodes. Long distances are not to scale.

    Parameters
    ----------
    network : NetworkLike
        A `Network`, or any input of `as_network`.
    random_state : int, default=0
        The seed.

    Returns
    -------
    ndarray of shape (n_nodes, 2)
        Coordinates in [0, 1], in the order of `network.nodes`.

    Examples
    --------
    >>> import graphnmf as gn
    >>> from graphnmf.layout import layout
    >>> layout(gn.load_sample("karate")).shape
    (34, 2)
    """
    return run_steps(iter_layout_steps(as_network(network), random_state))


def iter_layout_steps(network: Network, random_state: int = 0) -> Generator[None, None, np.ndarray]:
    """Compute `layout` in cancellable steps."""
    if network.n_nodes == 0:
        return np.empty((0, 2))
    rng = np.random.default_rng(random_state)
    ordered = network.sorted_by_id
    yield
    order, bounds = _sort_by_component(ordered.adjacency)
    yield
    links = ordered.adjacency[order][:, order]
    yield
    # Raw weights are compressed, so that light links still have an effect. Association strengths
    # are similarities already, and their map is read by its clusters rather than by its links.
    exponent, reach = (1, 100) if is_normalized(network) else (0.5, 400)
    links.data = ((links.data / links.data.max(initial=0)) ** exponent).clip(min=1e-4)
    # A long range shows a small network's links; a short one separates a large one's clusters.
    force_range = max(0.15, reach / bounds[1])
    initial = yield from _initialize_positions(links, bounds, rng)
    points = yield from run_force_layout(links, initial, bounds, force_range, rng)
    for component in _find_large_components(bounds):
        points[component] = yield from equalize_density(compress_outliers(points[component]))
    positions = np.empty_like(points)
    positions[network.id_order[order]] = finalize_layout(points, bounds)
    return positions


def _sort_by_component(links: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return the node order by descending component size, and the components' boundaries."""
    _, component = sparse.csgraph.connected_components(links, directed=False)
    sizes = np.bincount(component)
    order = np.lexsort((component, -sizes[component]))
    return order, np.cumulative_sum(np.sort(sizes)[::-1], include_initial=True)


def _find_large_components(bounds: np.ndarray) -> list[slice]:
    """Return the slices of the components large enough for initialization and distortion."""
    large = np.flatnonzero(np.diff(bounds) > MAX_SMALL_COMPONENT_SIZE)
    return [slice(bounds[index], bounds[index + 1]) for index in large]


def _initialize_positions(
    links: sparse.csr_array, bounds: np.ndarray, rng: np.random.Generator
) -> Generator[None, None, np.ndarray]:
    """Initialize positions by PCA of pivot distances, which keeps chains and meshes unfolded."""
    graph = links.indptr.astype(np.int64), links.indices.astype(np.int32)
    pivots = rng.integers(bounds[:-1], bounds[1:], size=(N_PIVOTS, len(bounds) - 1))
    hops, queue = np.full((bounds[-1], N_PIVOTS), -1.0, order="F"), np.empty(bounds[-1], np.int64)
    for column, sources in enumerate(pivots):
        _count_hops(*graph, sources, hops[:, column], queue)
        yield
    initial = rng.normal(size=(len(hops), 2))
    for component in _find_large_components(bounds):
        initial[component] = 2 * project_pca(hops[component])
        yield
    return initial


@kernel
def _count_hops(
    indptr: np.ndarray,
    indices: np.ndarray,
    sources: np.ndarray,
    hops: np.ndarray,
    queue: np.ndarray,
) -> None:
    """Replace the -1 in `hops` by the distances from `sources`, one node per component."""
    tail = 0
    for node in sources:
        hops[node], queue[tail] = 0, node
        tail += 1
    for head in range(len(queue)):
        node = queue[head]
        for neighbour in indices[indptr[node] : indptr[node + 1]]:
            if hops[neighbour] < 0:
                hops[neighbour], queue[tail] = hops[node] + 1, neighbour
                tail += 1
