"""Explanations of a predicted link: supporting paths, their direction, and shared attributes."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from graphnmf.attributes import (
    describe_shared_attributes,
    encode_attributes,
    resolve_attribute_columns,
)
from graphnmf.attributes.columns import ColumnNames
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.links.attributes.similarity import NodeAttributes
from graphnmf.links.graph import LinkGraph
from graphnmf.links.scoring.support import (
    find_similar_neighbours,
    find_supporting_paths,
    find_three_hop_paths,
    find_two_hop_paths,
)
from graphnmf.network import Network

DEFAULT_MAX_PATHS = 20
_MAX_SIMILAR_NODES = 3
# The symbol of a hop, by whether its link runs forwards and whether it runs backwards.
_ARROWS = {(True, False): "→", (False, True): "←", (True, True): "↔", (False, False): "–"}
_RELATION_ARROWS = {"→": "–{}→", "←": "←{}–", "↔": "←{}→", "–": "–{}–"}


def routes(
    network: NetworkLike,
    a: Hashable,
    b: Hashable,
    n: int = DEFAULT_MAX_PATHS,
    attributes: ColumnNames = None,
) -> pd.DataFrame:
    """List the paths that support a link between two nodes.

    These are all two-hop paths or, if there are none, the `n` highest-scoring three-hop paths. An
    existing link between the nodes is listed first. In a directed network, a path can follow links
    either way, and its arrows show their directions.

    Parameters
    ----------
    network : NetworkLike
        The network to search.
    a, b : hashable
        The ids or names of the two nodes.
    n : int, default=20
        The maximum number of three-hop paths.
    attributes : str or sequence of str, optional
        Node columns, as in a model. The last rows then name the values that `a` shares with `b`,
        and those that either shares with the other's most similar neighbours, marked by "≈".

    Returns
    -------
    DataFrame
        One row per path, best first. `route` is the path as text, with any relations, and `nodes`
        holds its ids. `evidence` is the WRA term of a two-hop path, the probability that a random
        walk from `a` follows a three-hop path, the cosine of the attributes in a row with "≈", or
        NaN for an existing link.

    Raises
    ------
    InputError
        If `a` or `b` is not a node of `network`, or one of `attributes` is not a node column.

    Examples
    --------
    >>> import graphnmf as gn
    >>> import networkx as nx
    >>> gn.links.routes(nx.path_graph("abcd"), "a", "d")["route"].tolist()
    ['a → b → c → d']
    """
    network = as_network(network).sorted_by_id
    x, y = network.positions([a, b])
    graph = LinkGraph.from_network(network)
    paths = find_supporting_paths(graph, x, y, n)
    direct = [[x, y]] if network.adjacency[x, y] else []
    walks = [*direct, *([x, *nodes, y] for nodes in paths.intermediates)]
    evidence = [*[np.nan] * len(direct), *paths.scores]
    format_hop = _make_hop_formatter(network, [x, y, *paths.intermediates[:, 1:].ravel()])
    labels = [network.names[x] + "".join(map(format_hop, pairwise(walk))) for walk in walks]
    if columns := resolve_attribute_columns(network, attributes):
        similarity = NodeAttributes(columns, encode_attributes(network, columns), 1)
        for walk, pair, cosine in _list_similar_walks(replace(graph, attributes=similarity), x, y):
            if shared := describe_shared_attributes(network, columns, *pair):
                hops = (
                    f" ≈ {network.names[hop[1]]}" if hop == pair else format_hop(hop)
                    for hop in pairwise(walk)
                )
                labels.append(f"{network.names[x]}{''.join(hops)} ({shared})")
                walks.append(walk)
                evidence.append(cosine)
    ids = network.nodes.index.to_numpy(object)
    nodes = [tuple(ids[walk]) for walk in walks]
    return pd.DataFrame({"route": labels, "evidence": np.array(evidence, float), "nodes": nodes})


def common_neighbours(network: NetworkLike, a: Hashable, b: Hashable) -> pd.DataFrame:
    """List the common neighbours of two nodes, by descending contribution to WRA.

    For nodes on opposite sides of a two-mode network, list the intermediate nodes of their
    three-hop paths instead.

    Parameters
    ----------
    network : NetworkLike
        The network to search.
    a, b : hashable
        The ids or names of the two nodes.

    Returns
    -------
    DataFrame
        The `id`, `name` and `evidence` of each node. `evidence` is its WRA term or, for three-hop
        paths, the probability that a random walk from `a` reaches `b` through it.

    Raises
    ------
    InputError
        If `a` or `b` is not a node of `network`.

    Examples
    --------
    >>> import graphnmf as gn
    >>> import networkx as nx
    >>> gn.links.common_neighbours(nx.path_graph("abcd"), "a", "c")["id"].tolist()
    ['b']
    """
    network = as_network(network).sorted_by_id
    graph = LinkGraph.from_network(network)
    x, y = network.positions([a, b])
    if graph.is_bipartite and graph.schema[graph.node_types[x], graph.node_types[y]]:
        paths = find_three_hop_paths(graph, x, y, None)
    else:
        paths = find_two_hop_paths(graph, x, y)
    node_scores = paths.scores.repeat(paths.intermediates.shape[1])
    evidence = np.bincount(paths.intermediates.ravel(), node_scores, graph.n_nodes)
    nodes = np.flatnonzero(evidence)
    nodes = nodes[np.argsort(-evidence[nodes], kind="stable")]
    ids, names = network.nodes.index[nodes], network.names[nodes]
    return pd.DataFrame({"id": ids, "name": names, "evidence": evidence[nodes]})


def summarize_support(network: Network, graph: LinkGraph, x: int, y: int) -> str:
    """Return the text of the `through` column. The nodes of `network` are in id order."""
    paths, parts = find_supporting_paths(graph, x, y, 2), []
    if graph.is_directed and graph.target_matrix[y, x]:
        parts.append("the reverse link")
    shown = paths.intermediates[: 3 if paths.intermediates.shape[1] == 1 else 2]
    if len(shown):
        labels = [_format_path(network, [x, *path, y], graph.is_directed) for path in shown]
        n_omitted = paths.total_count - len(shown)
        parts.append("; ".join(labels) + (f" +{n_omitted:,}" if n_omitted else ""))
    attributes = graph.attributes
    if attributes and (attributes.weight or not graph.target_graph.degrees[[x, y]].all()):
        if shared := describe_shared_attributes(network, attributes.columns, x, y):
            parts.append(f"shared {shared}")
        if not len(shown):
            parts += _describe_similar_neighbour(network, graph, x, y)
    fallback = (
        "a link of another type" if not attributes or graph.weights[x, y] else "similar attributes"
    )
    return "; ".join(parts) or fallback


def _format_path(network: Network, walk: list[int], is_directed: bool) -> str:
    """Name the intermediate nodes of `walk`, and if `is_directed` the direction of every hop."""
    names = network.names[walk[1:-1]]
    if not is_directed:
        return " → ".join(names)
    arcs = network.directed_adjacency
    arrows = [_ARROWS[bool(arcs[u, v]), bool(arcs[v, u])] for u, v in pairwise(walk)]
    return arrows[0] + "".join(
        f" {name} {arrow}" for name, arrow in zip(names, arrows[1:], strict=True)
    )


def _describe_similar_neighbour(network: Network, graph: LinkGraph, x: int, y: int) -> list[str]:
    """Name the neighbour of one endpoint that is the most similar to the other, if there is one."""
    assert graph.attributes
    walks = [item for item in _list_similar_walks(graph, x, y) if len(item[0]) == 3]
    if not walks:
        return []
    _, pair, _ = max(walks, key=lambda item: item[2])
    shared = describe_shared_attributes(network, graph.attributes.columns, *pair)
    return [" ≈ ".join(network.names[list(pair)]) + (f" ({shared})" if shared else "")]


def _list_similar_walks(
    graph: LinkGraph, x: int, y: int
) -> list[tuple[list[int], tuple[int, int], float]]:
    """List each walk from `x` to `y` with a hop between similar nodes, the hop, and its cosine."""
    assert graph.attributes
    cosine = graph.attributes.compute_cosines((np.array([x]), np.array([y])))[0]
    walks = [([x, y], (x, y), float(cosine))] if cosine > 0 else []
    for node, other in ((x, y), (y, x)):
        similar = find_similar_neighbours(graph, node, other)
        for (z,), score in zip(
            similar.intermediates[:_MAX_SIMILAR_NODES], similar.scores, strict=False
        ):
            walks.append(([x, z, y], (x, z) if node == x else (z, y), float(score)))
    return walks


def _make_hop_formatter(network: Network, nodes: list[int]) -> Callable[[tuple[int, int]], str]:
    """Return a function that formats a hop incident to `nodes` as its links and its target."""
    if network.relation is None and not network.directed:
        return lambda hop: f" → {network.names[hop[1]]}"
    rows: dict[tuple[int, int], list[int]] = {}
    for row in np.flatnonzero(np.isin(network.source, nodes) | np.isin(network.target, nodes)):
        rows.setdefault((network.source[row], network.target[row]), []).append(int(row))

    def format_hop(hop: tuple[int, int]) -> str:
        relations: dict[str, list[str]] = {}
        for row in rows[min(hop), max(hop)]:
            up, down = (0, 0) if network.arc_weight is None else network.arc_weight[row]
            forward, backward = (up, down) if hop[0] < hop[1] else (down, up)
            name = "" if network.relation is None else str(network.relation[row])
            relations.setdefault(_ARROWS[bool(forward), bool(backward)], []).append(name)
        labels = (
            arrow if network.relation is None else _RELATION_ARROWS[arrow].format(", ".join(names))
            for arrow, names in relations.items()
        )
        return f" {' '.join(labels)} {network.names[hop[1]]}"

    return format_hop
