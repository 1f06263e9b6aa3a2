from math import comb, factorial, log

import networkx as nx
import numpy as np
import pytest

import graphnmf as gn
from graphnmf.communities.modularity.graph import build_linked_graph
from graphnmf.communities.modularity.model_selection import Partition
from graphnmf.communities.modularity.significance import rewire_graph
from graphnmf.fitting.model import run_steps


def fit_verdict(network, **settings):
    return gn.MNMF(n_components=2, max_iter=1, **settings).fit(network).verdict_


def test_description_length_gain_matches_closed_form(triangles):
    gain = 6 * log(3 / 1.75) + log(1 / 3.5)
    cost = log(factorial(6) / 36) + log(comb(5, 1)) + log(7)
    partition = Partition.from_labels(
        build_linked_graph(triangles)[0], np.arange(6, dtype=np.int32) // 3, 1
    )
    assert partition.dl_gain == pytest.approx(gain - cost)


def test_auto_finds_many_small_groups_that_modularity_merges():
    network = gn.PlantedPartition(2400, 120, 12, noise=0.3).generate()
    assert gn.MNMF(resolution=1, n_components=4).fit(network).n_communities_ < 70
    model = gn.MNMF(n_components=4).fit(network)
    assert gn.communities.scores(network, model.labels_)["nmi"] > 0.98


def test_each_scan_level_is_reproduced_by_its_resolution(miserables):
    model = gn.MNMF().fit(miserables)
    scales = model.scales_
    assert 5 <= model.n_communities_ <= 7
    assert scales["resolution"][scales["preferred"]].item() == model.resolution_
    assert (scales[["resolution", "communities"]].diff()[1:] > 0).all(axis=None)
    for level, (resolution, count) in enumerate(scales[["resolution", "communities"]].to_numpy()):
        refit = gn.MNMF(resolution=resolution).fit(miserables)
        assert refit.n_communities_ == count == model.labels_at(level).max() + 1
        assert refit.scales_.equals(scales)


def test_communities_are_detected_from_weights_alone():
    groups = np.arange(60) // 10
    weights = np.random.default_rng(0).random((60, 60)) + (groups[:, None] == groups)
    model = gn.MNMF().fit(nx.Graph(np.triu(weights, 1)))
    assert model.verdict_ == "clear"
    np.testing.assert_array_equal(model.labels_, groups)


def test_rewiring_preserves_degrees_and_weights_but_few_links(miserables):
    graph, _ = build_linked_graph(miserables)
    rewired_graph = run_steps(rewire_graph(graph, np.random.default_rng(0)))
    np.testing.assert_array_equal(rewired_graph.degrees, graph.degrees)
    np.testing.assert_array_equal(np.sort(rewired_graph.weights), np.sort(graph.weights))
    assert not rewired_graph.matrix.diagonal().any()
    n_core_entries = 2 * nx.k_core(miserables.to_networkx(), 2).number_of_edges()
    n_moved_entries = graph.matrix.nnz - (rewired_graph.matrix * graph.matrix).nnz
    assert 0.7 * n_core_entries < n_moved_entries <= n_core_entries


def test_random_networks_are_not_significant():
    graphs = [
        nx.gnm_random_graph(120, 120 * mean_links, seed=mean_links) for mean_links in range(1, 11)
    ]
    graphs += [
        nx.barabasi_albert_graph(120, mean_links, seed=mean_links) for mean_links in range(1, 11)
    ]
    assert [fit_verdict(graph) for graph in graphs].count("chance") >= 19


@pytest.mark.parametrize("sample", gn.SAMPLES)
def test_samples_are_significant(sample):
    assert fit_verdict(gn.load_sample(sample)) == "clear"


def test_random_network_is_undivided_unless_count_or_resolution_is_set(triangles):
    noise = gn.PlantedPartition(noise=1).generate()
    assert not gn.MNMF().fit(noise).labels_.any()
    for model in (gn.MNMF(4).fit(noise), gn.MNMF(resolution=1).fit(noise)):
        assert model.verdict_ == "chance"
        assert model.n_communities_ >= 4
    small = gn.MNMF().fit(triangles)
    assert (small.verdict_, small.n_communities_) == ("too small", 2)


def test_largest_component_of_a_sparse_random_network_is_not_significant():
    graphs = [nx.gnm_random_graph(1000, 1000, seed=seed) for seed in range(4)]
    assert [fit_verdict(graph) for graph in graphs] == ["chance"] * 4
