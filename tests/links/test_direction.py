import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphnmf as gn
from graphnmf.fitting.model import run_steps
from graphnmf.links import METHODS, Reciprocity, assess, evaluate_baselines, split_links
from graphnmf.links.graph import LinkGraph
from graphnmf.links.scoring import score_matrix

N_NODES = 60


@pytest.fixture(scope="module")
def matrix():
    """Return weighted arcs from each of three groups to the next; some are returned."""
    rng, group = np.random.default_rng(0), np.arange(N_NODES) % 3
    linked = rng.random((N_NODES,) * 2) < np.where((group[:, None] + 1) % 3 == group, 0.5, 0.02)
    linked |= linked.T & (rng.random(linked.shape) < 0.15)
    np.fill_diagonal(linked, False)
    return linked * rng.lognormal(sigma=0.1, size=linked.shape) * (1 + 3 * group[:, None])


@pytest.fixture(scope="module")
def network(matrix):
    return gn.as_network(nx.from_numpy_array(matrix, create_using=nx.DiGraph))


def list_arcs(network):
    return set(network.directed_edges[["source", "target"]].itertuples(index=False, name=None))


def test_baselines_match_their_dense_directed_formulas(network, matrix):
    a, strengths = (matrix > 0) * 1.0, (matrix + matrix.T).sum(axis=0)
    normalized = a.T / np.sqrt(np.outer(a.sum(axis=0), a.sum(axis=1)))
    x = LinkGraph.from_network(network, directed=True).with_rank_weights().arcs.toarray()
    for model, expected in [
        (gn.WRA(), matrix / strengths @ a + a / strengths @ matrix),
        (gn.RWCN(), matrix @ matrix),
        (gn.L3(), a @ normalized @ a),
        (gn.LO(alpha=1.0), x @ np.linalg.inv(x.T @ x + np.eye(N_NODES)) @ x.T @ x),
        (Reciprocity(), matrix.T),
    ]:
        np.testing.assert_allclose(model.fit(network).score_matrix(), expected, atol=1e-9)


@pytest.mark.parametrize("name", ["WRA", "WMI-WRA", "L3", "NMF", "WNMF-WRA"])
@pytest.mark.parametrize("max_exhaustive_nodes", [0, 1000])
def test_top_links_are_the_best_ordered_pairs(
    network, matrix, name, max_exhaustive_nodes, monkeypatch
):
    monkeypatch.setattr(score_matrix, "_MAX_EXHAUSTIVE_NODES", max_exhaustive_nodes)
    model = METHODS[name].clone().fit(network)
    scores = np.where(matrix + np.eye(N_NODES) > 0, -np.inf, model.score_matrix())
    for table, candidates in [
        (model.top_links(30), scores),
        (model.top_links(3, node=7), scores[7]),
        (model.top_links(3, node=7, direction="in"), scores[:, 7]),
    ]:
        expected = np.sort(candidates, axis=None)[::-1][: len(table)]
        np.testing.assert_allclose(table["score"], expected, rtol=1e-5)
        np.testing.assert_allclose(scores[table["source"], table["target"]], expected, rtol=1e-5)
    assert len(model.top_links(10)) == 10


def test_loss_is_that_of_the_asymmetric_matrix(network):
    model = gn.WNMF(rho=0.3, gamma=1.0).fit(network)
    (w, h), (x, downweights, _) = model.factors_, model.problem_
    error = ((1 - downweights.toarray()) * (x.toarray() - w @ h.T) ** 2).sum()
    assert model.history_["error"].iloc[-1] == pytest.approx(error, rel=1e-4)
    assert model.history_["loss"].is_monotonic_decreasing


@pytest.mark.parametrize("name", ["rho", "reciprocation"])
def test_extreme_parameters_give_finite_distinct_scores(network, name):
    declared = gn.WNMF.parameters()[name]
    low, high = (gn.WNMF(**{name: value}).fit(network) for value in (declared.low, declared.high))
    assert getattr(high, f"{name}_") == declared.high
    assert 0.01 < np.abs(low.score_matrix() - high.score_matrix()).to_numpy().max() < np.inf


def test_existing_relations_omit_the_reverse_arc():
    rows = [("a", "b", "asks"), ("b", "a", "asks"), ("b", "c", "asks"), ("c", "b", "likes")]
    rows += [("a", "b", "likes"), ("b", "a", "likes")]
    network = gn.as_network(pd.DataFrame(rows, columns=["source", "target", "relation"]))
    table = Reciprocity(relation="asks").fit(network).top_links()
    assert table[["source", "target", "existing_relations"]].values.tolist() == [
        ["c", "b", "likes"]
    ]


def test_folds_partition_the_arcs(network):
    splits = [split_links(network, cv_folds=3, fold_index=index) for index in range(3)]
    assert sum(split.n_test_edges for split in splits) == len(list_arcs(network))
    for split in splits:
        train, test = list_arcs(split.train), list_arcs(split.hidden)
        assert train == list_arcs(network) - test
        assert any((target, source) in train for source, target in test)


def test_temporal_split_holds_out_a_late_reply():
    rows = [("a", "b", 1), ("b", "c", 1), ("c", "a", 1), ("a", "b", 2), ("b", "a", 2)]
    network = gn.as_network(pd.DataFrame(rows, columns=["source", "target", "time"]))
    split = split_links(network)
    assert (split.split_type, list_arcs(split.hidden)) == ("future", {("b", "a")})
    assert list_arcs(split.train) == {("a", "b"), ("b", "c"), ("c", "a")}


def test_inverse_relation_loses_exactly_the_inverse_arcs(network):
    arcs = network.directed_edges[["source", "target"]]
    inverse = arcs.rename(columns={"source": "target", "target": "source"})
    rows = pd.concat([arcs.assign(relation="asks"), inverse.assign(relation="asked_by")])
    train = split_links(gn.as_network(rows), relation="asks").train.directed_edges
    asks, asked_by = (train[train["relation"] == name] for name in ("asks", "asked_by"))
    assert len(asks) < len(arcs)
    assert set(zip(asks["source"], asks["target"], strict=True)) == set(
        zip(asked_by["target"], asked_by["source"], strict=True)
    )


@pytest.mark.parametrize("split_type", ["random", "node"])
@pytest.mark.parametrize("directed", [None, False])
def test_metrics_match_scikit_learn_on_ordered_pairs(network, split_type, directed):
    from sklearn.metrics import average_precision_score, roc_auc_score

    split = split_links(network, split=split_type)
    model = gn.WRA(directed=directed).fit(split.train)
    is_candidate = split.train.directed_adjacency.toarray() + np.eye(N_NODES) == 0
    if split_type == "node":
        is_candidate &= split.test_nodes[:, None] | split.test_nodes
    labels = split.hidden.directed_adjacency.toarray()[is_candidate] > 0
    scores = model.score_matrix().to_numpy()[is_candidate].round(10)
    row = assess(model, split).row
    assert row["auc"] == pytest.approx(roc_auc_score(labels, scores))
    assert row["average_precision"] == pytest.approx(average_precision_score(labels, scores))
    assert row["chance_precision"] == pytest.approx(labels.mean())


def test_direction_improves_ranking_and_weights(network):
    split = split_links(network)
    directed, undirected = (
        assess(gn.WNMF(directed=value).fit(split.train), split).measures for value in (None, False)
    )
    assert directed["average_precision"] > 1.5 * undirected["average_precision"]
    assert directed["pcc"] > 0.8 > 0.7 > undirected["pcc"]
    assert {"Reciprocity", "Undirected WRA"} <= set(evaluate_baselines(split).rows)


@pytest.mark.parametrize("model", [gn.WNMF(directed=False), gn.WNMF(formulation="published")])
def test_undirected_models_ignore_direction(network, model):
    results = (gn.evaluate(model, net, n_splits=1) for net in (network, network.to_undirected()))
    pd.testing.assert_frame_equal(*results)


def test_symmetric_scores_list_both_directions(network):
    graph = LinkGraph.from_network(network, directed=True)
    scorer = gn.WNMF(directed=False).fit(network).ranking_.scorer
    expected = np.sort(scorer.score_pairs(graph.sample_candidates(10**4, None)))[-20:]
    top = run_steps(scorer.find_top_pairs(graph, 20))
    np.testing.assert_allclose(np.sort(scorer.score_pairs(top)), expected, rtol=1e-5)


def test_invalid_direction_is_rejected(network, clustered):
    with pytest.raises(gn.InputError, match="needs directed links"):
        gn.WRA(directed=True).fit(clustered)
    with pytest.raises(gn.InputError, match="is undirected"):
        gn.WNMF(formulation="published", directed=True).fit(network)
    with pytest.raises(gn.InputError, match="direction must be"):
        gn.WRA().fit(network).top_links(node=0, direction="both")


@pytest.mark.parametrize(("name", "expected"), [("email_eu_core", 0.38), ("polblogs", 0.2)])
def test_precision_on_real_directed_networks(load_real_network, name, expected):
    network = load_real_network(f"labelled/{name}", directed=None)
    assert gn.evaluate(gn.WNMF(), network, n_splits=1)["precision"][0] > expected
