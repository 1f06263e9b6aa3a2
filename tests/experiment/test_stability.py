import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import graphnmf as gn
from graphnmf.experiment.agreement import Labelling, Query, TopList, extract_result
from graphnmf.experiment.stability import choose_run_count
from graphnmf.fitting.model import run_steps


def to_pairs(table):
    return list(zip(table["source"], table["target"], strict=True))


def test_partition_agreement_is_ari_without_isolated_nodes():
    first, second = np.random.default_rng(0).integers(0, 3, (2, 40))
    results = (Labelling(np.r_[labels, [-1] * 40]) for labels in (first, second))
    assert Labelling.compute_agreement(*results) == pytest.approx(
        adjusted_rand_score(first, second)
    )


def test_merge_and_split_move_the_smaller_part():
    split, merged = Labelling(np.array([1, 1, 1, 0, 0, -1])), Labelling(np.r_[[0] * 5, -1])
    for first, second in (split, merged), (merged, split):
        np.testing.assert_array_equal(first.mark_retained(second), [1, 1, 1, 0, 0, np.nan])


def test_list_overlap_is_relative_to_the_longer_list():
    first = TopList(np.array([0, 0, 1]), np.array([5, 6, 5]), np.arange(3), is_per_source=True)
    second = TopList(np.array([0, 1, 2]), np.array([6, 5, 5]), np.arange(3), is_per_source=True)
    assert first.compute_agreement(second) == pytest.approx((1 / 2 + 1 + 0) / 3)
    empty = first.select_pairs(slice(0))
    assert (empty.compute_agreement(empty), empty.compute_agreement(first)) == (1, 0)


def test_node_tied_between_two_cliques_is_unstable():
    graph = nx.disjoint_union(nx.complete_graph(8), nx.complete_graph(8))
    graph.add_edges_from([(16, 0), (16, 8)])
    result = gn.evaluate_stability(gn.MNMF(2, max_iter=2), graph, n_runs=20)
    *members, tied = result.items["stability"]
    assert min(members) == 1
    assert 0.25 <= tied <= 0.75


def test_link_stability_matches_refits_with_the_next_seeds():
    network, model = gn.load_sample("les-miserables"), gn.WNMF(random_state=4)
    fits = (model.clone(random_state=seed).fit(network) for seed in range(4, 8))
    listed, *others = (to_pairs(fit.top_links(100)) for fit in fits)
    expected = [np.mean([pair in other for other in others]) for pair in listed]
    result = gn.evaluate_stability(model, network, n_runs=3)
    assert to_pairs(result.items) == listed
    assert result.items["stability"].tolist() == pytest.approx(expected)
    assert result.agreement == pytest.approx(np.mean(expected))
    assert result.agreement < 1
    assert not model.is_fitted


def test_similarity_stability_annotates_the_list_of_one_node():
    network = gn.load_sample("countries")
    model = gn.MultiWPathSim().fit(network)
    other = model.clone(random_state=1).fit(network).most_similar("CHE")
    table = model.most_similar("CHE")
    for node in None, "CHE":
        result = gn.evaluate_stability(model, network, n_runs=1, node=node)
        annotated = result.annotate(table, source="CHE")
        assert annotated["stability"].tolist() == table["id"].isin(other["id"]).tolist()
    sample = run_steps(extract_result(model, Query(max_sources=7)))
    assert len(set(sample.sources)) == 7


def test_community_gets_the_mean_stability_of_its_members():
    network = gn.PlantedPartition(n_nodes=200, noise=0.55).generate()
    model = gn.MNMF(4, max_iter=2).fit(network)
    result = gn.evaluate_stability(model, network, n_runs=2)
    means = result.annotate(model.memberships()[::-1]).groupby("community")["stability"].mean()
    assert result.annotate(model.summary())["stability"].tolist() == pytest.approx(list(means))
    assert means.nunique() > 1
    assert "In 2 runs" in result.describe()


def test_large_networks_get_fewer_runs():
    def build_chain(n_edges):
        return gn.Network(
            pd.DataFrame(index=range(n_edges + 1)),
            np.arange(n_edges),
            np.arange(n_edges) + 1,
            np.ones(n_edges),
        )

    sizes = 1000, 100_000, 400_000
    assert [choose_run_count(gn.MNMF(), build_chain(size)) for size in sizes] == [10, 5, 3]


def test_run_count_must_be_positive():
    with pytest.raises(gn.InputError, match="n_runs"):
        gn.evaluate_stability(gn.MNMF(), gn.load_sample("karate"), n_runs=0)
