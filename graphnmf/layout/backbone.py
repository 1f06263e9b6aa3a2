"""Backbone extraction for networks that are too large or dense to draw in full."""

from collections.abc import Generator

import numpy as np
from scipy import sparse

from graphnmf.fitting.model import run_steps
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.network import Network

LINKS_PER_STEP = 500_000


def backbone(network: NetworkLike, max_nodes: int, max_edges: int) -> tuple[np.ndarray, np.ndarray]:
    """Select a representative subgraph to draw.

    The selected nodes have the largest subtrees in a spanning forest, so each region stays
    connected and keeps about its fraction of the nodes. The selected links are a spanning
    forest of those nodes, followed by each node's strongest links.

    Parameters
    ----------
    network : NetworkLike
        A `Network`, or any input of `as_network`.
    max_nodes : int
        The maximum number of nodes to select.
    max_edges : int
        The maximum number of links to select.

    Returns
    -------
    nodes : ndarray of int
        Ascending row indices into `network.nodes`.
    rows : ndarray of int
        Ascending row indices into `network.edges`.

    Examples
    --------
    >>> import graphnmf as gn
    >>> from graphnmf.layout import backbone
    >>> nodes, rows = backbone(gn.load_sample("karate"), max_nodes=10, max_edges=9)
    >>> len(nodes), len(rows)
    (10, 9)
    """
    nodes, rows = run_steps(iter_backbone_steps(as_network(network), max_nodes, max_edges))
    return nodes, np.sort(rows)


def iter_backbone_steps(
    network: Network, max_nodes: int, max_edges: int
) -> Generator[None, None, tuple[np.ndarray, np.ndarray]]:
    """Compute `backbone` in cancellable steps, with the links in descending priority."""
    selected = yield from _select_nodes(network.sorted_by_id, max_nodes)
    is_selected = np.zeros(network.n_nodes, dtype=bool)
    is_selected[network.id_order[selected]] = True
    rows = np.flatnonzero(is_selected[network.source] & is_selected[network.target])
    if len(rows) and max_edges:
        rows = rows[(yield from _rank_links(network.select_edges(rows)))]
    return np.flatnonzero(is_selected), rows[:max_edges]


def _select_nodes(network: Network, max_nodes: int) -> Generator[None, None, np.ndarray]:
    n = network.n_nodes
    if n <= max_nodes:
        return np.arange(n)
    # Prefer heavy links and links to hubs, so that trees are shallow with hubs near the root.
    degrees = network.degrees.astype(float)
    links = sparse.triu(network.adjacency, format="coo")
    costs = 1 / (links.data * degrees[links.row] * degrees[links.col])
    yield
    forest = yield from _compute_spanning_forest(costs, links.row, links.col, n)
    _, component = sparse.csgraph.connected_components(forest, directed=False)
    by_degree = np.argsort(-degrees, kind="stable")
    roots = by_degree[np.unique(component[by_degree], return_index=True)[1]]
    yield
    # A virtual node linked to every root lets one breadth-first search cover the forest.
    root_links = [roots, np.full_like(roots, n)]
    endpoints = np.column_stack([forest.nonzero(), root_links]).astype(np.int32)
    tree = sparse.csr_array((np.ones(endpoints.shape[1]), tuple(endpoints)), shape=(n + 1, n + 1))
    order, parent = sparse.csgraph.breadth_first_order(tree, n, directed=False)
    yield
    subtree_sizes, parents = [1] * (n + 1), parent.tolist()
    for node in order[:0:-1].tolist():
        subtree_sizes[parents[node]] += subtree_sizes[node]
    yield
    # A parent's subtree is larger than its child's, so the selection stays connected.
    return np.lexsort((-degrees, -np.array(subtree_sizes[:n])))[:max_nodes]


def _rank_links(network: Network) -> Generator[None, None, np.ndarray]:
    """Rank the link rows: a spanning forest first, then each node's strongest, and so on."""
    source, target, n_edges = network.source, network.target, network.n_edges
    rank_of_id = np.argsort(network.id_order)
    low, high = np.sort([rank_of_id[source], rank_of_id[target]], axis=0)
    # Among equal weights, prefer links between low-degree nodes, which show local structure.
    degree_product = network.degrees[source].astype(float) * network.degrees[target]
    by_weight = np.lexsort((high, low, degree_product, -network.weight))
    yield
    endpoints = np.column_stack([source[by_weight], target[by_weight]]).ravel()
    by_node = np.argsort(endpoints, kind="stable")
    local_rank = np.empty_like(by_node)
    nodes = endpoints[by_node]
    local_rank[by_node] = np.arange(len(nodes)) - np.searchsorted(nodes, nodes)
    yield
    order = by_weight[np.argsort(local_rank.reshape(-1, 2).min(axis=1), kind="stable")]
    yield
    # A pair with several relations is represented by its highest-ranked link.
    _, first_ranks = np.unique(low[order] * network.n_nodes + high[order], return_index=True)
    pairs = low[order[first_ranks]], high[order[first_ranks]]
    forest = yield from _compute_spanning_forest(first_ranks + 1.0, *pairs, network.n_nodes)
    is_outside_forest = np.ones(n_edges, dtype=bool)
    is_outside_forest[forest.data.astype(int) - 1] = False
    return order[np.argsort(is_outside_forest, kind="stable")]


def _compute_spanning_forest(
    costs: np.ndarray, low: np.ndarray, high: np.ndarray, n: int
) -> Generator[None, None, sparse.csr_array]:
    """Return the minimum spanning forest, adding the links in chunks.

    This is exact: a link outside the minimum forest of a subset is outside that of all links.
    """
    # Before version 1.17.1, scipy's graph routines take 32-bit indices only.
    low, high = low.astype(np.int32), high.astype(np.int32)
    forest = sparse.csr_array((n, n))
    for start in range(0, len(costs), LINKS_PER_STEP):
        chunk = slice(start, start + LINKS_PER_STEP)
        chunk_links = sparse.csr_array((costs[chunk], (low[chunk], high[chunk])), shape=(n, n))
        forest = sparse.csgraph.minimum_spanning_tree(forest + chunk_links)
        yield
    return forest
