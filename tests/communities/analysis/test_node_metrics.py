import networkx as nx
import numpy as np
import pytest

import graphnmf as gn
from graphnmf.communities.analysis.betweenness import iter_betweenness_steps
from graphnmf.fitting.model import run_steps


def assert_matches(column, expected):
    assert column.to_dict() == pytest.approx(dict(expected), abs=1e-8)


def test_metrics_match_networkx_and_definitions():
    network = gn.load_sample("les-miserables")
    graph, metrics = network.to_networkx(), gn.compute_node_metrics(gn.MNMF().fit(network))
    assert_matches(metrics["degree"], graph.degree)
    assert_matches(metrics["betweenness"], nx.betweenness_centrality(graph))
    assert_matches(metrics["pagerank"], nx.pagerank(graph, tol=1e-13, max_iter=500))
    weights, members = network.adjacency.toarray(), np.eye(20)[metrics["community"]]
    fractions = weights @ members / weights.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(metrics["participation"], 1 - (fractions**2).sum(axis=1), atol=1e-12)
    within = (((weights > 0) @ members) * members).sum(axis=1)
    np.testing.assert_array_equal(metrics["within_degree"], within)
    is_first = metrics["community"] == 0
    expected = (within[is_first] - within[is_first].mean()) / within[is_first].std()
    np.testing.assert_allclose(metrics["within_degree_z"][is_first], expected)


def test_metrics_follow_direction_with_isolated_nodes_and_sinks():
    graph = nx.gnp_random_graph(60, 0.04, seed=1, directed=True)
    graph.add_node(60)
    metrics = gn.compute_node_metrics(gn.MNMF(3).fit(graph)).rename(index=int)
    assert_matches(metrics["in_degree"], graph.in_degree)
    assert_matches(metrics["out_degree"], graph.out_degree)
    assert_matches(metrics["betweenness"], nx.betweenness_centrality(graph))
    assert_matches(metrics["pagerank"], nx.pagerank(graph, tol=1e-13, max_iter=500))
    assert metrics.notna().all(axis=None)


def test_sampled_betweenness_is_close_and_exact_in_small_components():
    network = gn.as_network(
        nx.disjoint_union(nx.barabasi_albert_graph(600, 2, 0), nx.path_graph(9))
    )
    exact, sampled = (run_steps(iter_betweenness_steps(network, count)) for count in (609, 100))
    is_small = network.components != network.components[0]
    np.testing.assert_allclose(sampled[is_small], exact[is_small])
    assert 0.97 < np.corrcoef(exact, sampled)[0, 1] < 0.99999
    assert sampled.sum() == pytest.approx(exact.sum(), rel=0.05)


def test_betweenness_survives_path_counts_that_overflow_float64():
    layers = np.arange(2200).reshape(-1, 2)
    edges = [(a, b) for index in range(1099) for a in layers[index] for b in layers[index + 1]]
    betweenness = run_steps(iter_betweenness_steps(gn.as_network(nx.Graph(edges)), 2200))
    assert betweenness.max() == pytest.approx(0.25, abs=0.001)


def test_other_models_are_rejected():
    with pytest.raises(gn.InputError, match="must be an MNMF, got WNMF"):
        gn.compute_node_metrics(gn.WNMF())
