import networkx as nx
import numpy as np
import pytest

from graphnmf import MNMF, as_network, load_sample
from graphnmf.communities.modularity.graph import build_linked_graph
from graphnmf.communities.modularity.leiden import connect_communities
from graphnmf.communities.modularity.local_moving import LocalMoving
from graphnmf.fitting.partitions import renumber_by_size, split_to_count


@pytest.fixture
def graph(miserables):
    return build_linked_graph(miserables)[0]


@pytest.fixture
def labels(graph):
    return np.arange(len(graph), dtype=np.int32) % 5


@pytest.mark.parametrize("resolution", [0.5, 1, 2])
def test_modularity_matches_networkx(graph, labels, resolution):
    communities = [np.flatnonzero(labels == label) for label in range(5)]
    expected = nx.community.modularity(nx.Graph(graph.matrix), communities, resolution=resolution)
    assert graph.compute_modularity(labels, resolution) == pytest.approx(expected, abs=1e-6)


def test_contraction_sums_the_links_between_groups(graph, labels):
    H = np.eye(5)[labels]
    sums = H.T @ graph.matrix @ H
    contracted = graph.contract(labels)
    np.testing.assert_allclose(contracted.matrix.toarray(), sums * (1 - np.eye(5)), rtol=1e-5)
    np.testing.assert_allclose(contracted.strengths, sums.sum(axis=0))


def test_local_moving_reaches_local_optimum(graph, labels):
    rng = np.random.default_rng(0)
    before = graph.compute_modularity(labels, 1.5)
    while sum(LocalMoving(1.5, keep_nonempty=True).iter_sweeps(graph, labels, rng)):
        after = graph.compute_modularity(labels, 1.5)
        assert before < after
        before = after
    assert np.bincount(labels).min() > 1
    for node, neighbour in zip(*graph.matrix.nonzero(), strict=True):
        moved = labels.copy()
        moved[node] = labels[neighbour]
        assert graph.compute_modularity(moved, 1.5) <= before + 1e-6


def test_disconnected_components_join_a_neighbour_or_get_new_labels():
    graph, _ = build_linked_graph(as_network(nx.disjoint_union(nx.path_graph(8), nx.path_graph(2))))
    labels = np.array([0, 0, 0, 1, 1, 1, 0, 1, 0, 1], dtype=np.int32)
    assert connect_communities(graph, labels).tolist() == [0, 0, 0, 1, 1, 1, 1, 1, 2, 2]


def test_partition_helpers():
    labels = np.array([7, 2, 2, 4, 4, 4, 0], dtype=np.int32)
    assert renumber_by_size(labels).tolist() == [2, 1, 1, 0, 0, 0, 3]
    assert split_to_count(labels, 6, np.arange(7)).tolist() == [3, 4, 1, 5, 2, 2, 0]


def test_karate_club_reaches_optimal_modularity():
    model = MNMF(use_weights=False, resolution=1, beta=100).fit(load_sample("karate"))
    assert model.n_communities_ == 4
    assert model.modularity_ == pytest.approx(0.4198, abs=1e-4)


def test_fixed_count_overcomes_resolution_limit():
    ring = nx.ring_of_cliques(40, 4)
    assert MNMF(resolution=1).fit(ring).n_communities_ < 40
    model = MNMF(40).fit(ring)
    np.testing.assert_array_equal(model.labels_, np.arange(160) // 4)
    assert model.resolution_ > 1


@pytest.mark.parametrize("seed", range(12))
def test_auto_communities_are_connected_and_fixed_count_keeps_modularity(seed):
    graph = nx.gnm_random_graph(30, 36, seed=seed)
    weights = np.random.default_rng(seed).lognormal(0, 2, 36)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    auto_model = MNMF(resolution=1).fit(graph)
    for community in range(auto_model.n_communities_):
        assert nx.is_connected(graph.subgraph(np.flatnonzero(auto_model.labels_ == community)))
    assert MNMF(auto_model.n_communities_).fit(graph).modularity_ >= 0.85 * auto_model.modularity_


def test_heavy_link_forms_community_with_auto_or_fixed_count():
    graph = nx.Graph(sorted(nx.barbell_graph(6, 1).edges))
    graph.edges[5, 6]["weight"] = 15  # Heavy, but not an outlier that is capped.
    for n_communities in (None, 3):
        assert MNMF(n_communities).fit(graph).labels_.tolist() == [1] * 5 + [2] * 2 + [0] * 6
