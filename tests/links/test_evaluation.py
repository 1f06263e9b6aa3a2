from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import graphnmf as gn
from graphnmf.fitting.model import run_steps
from graphnmf.links import assess, evaluation, ranking_evaluation, split_links
from graphnmf.links.evaluation import combine_folds

pytestmark = pytest.mark.filterwarnings("error")


def get_pairs(network):
    return set(map(frozenset, network.edges[["source", "target"]].to_numpy()))


def test_reciprocal_rows_are_held_out_together(make_network):
    split = split_links(make_network("ab bc cd de ef fa ba cb dc ed fe af"), train_share=2 / 3)
    assert (split.hidden.n_edges, split.train.n_edges, split.train.n_nodes) == (2, 4, 6)
    assert not get_pairs(split.train) & get_pairs(split.hidden)


def test_all_relations_of_a_pair_are_held_out_together(triangles):
    relation = pd.Categorical(["p", "q"] * 7)
    doubled = replace(triangles.select_edges(np.arange(7).repeat(2)), relation=relation)
    split = split_links(doubled, train_share=0.6)
    assert (split.n_test_edges, split.hidden.n_edges) == (3, 6)
    assert not get_pairs(split.train) & get_pairs(split.hidden)


def test_split_depends_on_seed_but_not_node_order(clustered):
    held_out = get_pairs(split_links(clustered).hidden)
    assert get_pairs(split_links(clustered.select_nodes(np.arange(60)[::-1])).hidden) == held_out
    assert get_pairs(split_links(clustered, random_state=1).hidden) != held_out


@pytest.mark.parametrize("model", [gn.WNMF(), gn.WMIWRA(), gn.LinkEnsemble(n_folds=1)])
def test_held_out_weights_do_not_leak_into_training(model, clustered):
    held_out = split_links(clustered).mark_hits((clustered.source, clustered.target))
    altered = replace(clustered, weight=np.where(held_out, 1e9, clustered.weight))
    before, after = (model.clone().fit(split_links(net).train) for net in (clustered, altered))
    pd.testing.assert_frame_equal(before.top_links(100), after.top_links(100))


def test_ties_count_half_in_auc():
    graph = nx.random_regular_graph(6, 400, seed=0)
    assert gn.evaluate(gn.WCN(), graph)["auc"].mean() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("model", [gn.WNMF(), gn.WAA()])
def test_metrics_match_dense_reference(model, clustered):
    split = split_links(clustered.select_nodes(np.arange(60)[::-1]), 0.8)
    model = model.clone().fit(split.train)
    result = assess(model, split)
    candidates = np.triu(split.train.adjacency.toarray() == 0, 1)
    scores = model.score_matrix().to_numpy()[candidates]
    weights = split.hidden.adjacency.toarray()[candidates]
    edges = split.hidden.edges
    predicted = model.predict_weights(edges["source"], edges["target"])
    expected = {
        "precision": np.mean(weights[np.argsort(-scores)[: len(edges)]] > 0),
        "average_precision": average_precision_score(weights > 0, scores.round(10)),
        "auc": roc_auc_score(weights > 0, scores),
        "pcc": np.corrcoef(predicted, edges["weight"])[0, 1],
        "score_pcc": np.corrcoef(scores[weights > 0], weights[weights > 0])[0, 1],
    }
    assert {name: result.measures[name] for name in expected} == pytest.approx(expected)
    assert result.measures["pcc"] > 0.8
    assert not result.auc_is_sampled
    assert result.precision_curve.iloc[-1].tolist() == [len(edges), result.measures["precision"]]
    assert result.hidden["hit"].sum() + len(result.false_alarms) == len(result.hidden) == len(edges)
    assert result.roc.iloc[[0, -1]].to_numpy().tolist() == [[0, 0], [1, 1]]


def test_run_holdout_reports_precision_per_iteration_and_leaves_the_model_unfitted(clustered):
    model, split = gn.WNMF(), split_links(clustered)
    actual = [step.state() for step in evaluation.run_holdout(model, split) if step.terms]
    result = run_steps(evaluation.run_holdout(model, split))
    assert not model.is_fitted
    assert actual == [split.precision(s.state) for s in model.steps(split.train) if s.terms]
    assert result.row == assess(model, split).row


def test_undefined_metrics_are_nan(make_network):
    split = split_links(make_network("ab ac ad bc bd cd"))
    measures = pd.Series(assess(gn.WNMF().fit(split.train), split).measures)
    assert measures["precision"] == 1
    assert measures[["auc", "pcc", "score_pcc"]].isna().all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net: split_links(net.select_edges([0])), "at least 2 links"),
        (lambda net: split_links(net, train_share=90), "from 0.01 to 0.99"),
        (lambda net: gn.evaluate(gn.WRA(), net, n_splits=0), "1 or more"),
        (lambda net: gn.evaluate(gn.WRA(), net, cv_folds=1), "from 2 to 100"),
        (lambda net: gn.evaluate(gn.WRA(), net, cv_folds=8), "exceeds the 7 links"),
        (lambda net: split_links(net, cv_folds=2, fold_index=2), "fold_index must be"),
        (lambda net: assess(gn.WRA().fit(net), split_links(net)), "training network"),
    ],
)
def test_invalid_evaluation_raises(call, message, triangles):
    with pytest.raises(gn.InputError, match=message):
        call(triangles)


@pytest.mark.parametrize(
    ("model", "split_type"),
    [
        *(
            (model, "random")
            for model in (gn.WNMF(), gn.WCN(), gn.L3(), gn.LinkEnsemble(n_folds=1))
        ),
        (gn.LinkEnsemble(n_folds=1), "node"),
        (gn.WRA(), "node"),
    ],
)
def test_ranking_metrics_match_dense_reference_with_ties(model, split_type, clustered):
    network = clustered.to_unweighted().select_nodes(np.arange(60)[::-1])
    split = split_links(network, 0.8, split=split_type)
    model = model.clone().fit(split.train)
    row, scores = assess(model, split).row, model.score_matrix().to_numpy().round(10)
    nodes = split.test_nodes if split_type == "node" else split.hidden.degrees > 0
    candidates = (split.train.adjacency.toarray() == 0) & ~np.eye(60, dtype=bool)
    if split_type == "node":
        candidates &= nodes | nodes[:, None]
    positives, upper = split.hidden.adjacency.toarray() > 0, np.triu(candidates)
    degrees = np.outer(*[split.train.degrees + 1.0] * 2)
    for prefix, matrix in {"": scores, "degree_": degrees}.items():
        recalls = []
        for x in np.flatnonzero(nodes):
            rivals, own = matrix[x, candidates[x]], matrix[x, positives[x], None]
            chances = (10 - (rivals > own).sum(axis=1)) / (rivals == own).sum(axis=1)
            recalls.append(np.mean(chances.clip(0, 1) * (own[:, 0] > 0)))
        expected = {
            "average_precision": average_precision_score(positives[upper], matrix[upper]),
            "auc": roc_auc_score(positives[upper], matrix[upper]),
            "recall_at_10": np.mean(recalls),
        }
        actual = {name: row[prefix + name] for name in expected}
        # The ensemble is single precision, so its ties depend on how pairs are batched.
        assert actual == pytest.approx(
            expected, rel=1e-3 if type(model) is gn.LinkEnsemble else 1e-6
        )
    assert row["chance_precision"] == pytest.approx(positives[upper].mean())
    assert row["unscored"] == (row["hidden"] if split_type == "node" else 0)


@pytest.mark.parametrize("model", [gn.WRA(), gn.LinkEnsemble(n_folds=1)])
def test_sampled_metrics_are_flagged_and_close_to_exact(model, monkeypatch):
    split = split_links(nx.powerlaw_cluster_graph(600, 5, 0.8, seed=0))
    exact = assess(model.fit(split.train), split)
    monkeypatch.setattr(ranking_evaluation, "MAX_EXACT_CANDIDATES", 5000)
    monkeypatch.setattr(ranking_evaluation, "_SAMPLE_SIZE_BOUNDS", (5000, 5000))
    monkeypatch.setattr(ranking_evaluation, "_MAX_PAIR_ENTRIES", 600 * 200)
    sampled = assess(model, split)
    assert "auc_is_sampled" not in exact.row
    assert sampled.row["auc_is_sampled"]
    for name, tolerance in {"average_precision": 0.002, "auc": 0.01, "recall_at_10": 0.05}.items():
        assert sampled.measures[name] == pytest.approx(exact.measures[name], abs=tolerance)


def test_handful_of_test_links_has_no_auc_or_correlation(clustered):
    row = gn.evaluate(gn.WRA(), clustered, 1, train_share=0.99).iloc[0]
    assert row["hidden"] == 3
    assert row[["auc", "degree_auc", "pcc", "score_pcc"]].isna().all()


def test_folds_partition_the_links(clustered):
    folds = [split_links(clustered, random_state=2, cv_folds=3, fold_index=i) for i in range(3)]
    test_sets = [get_pairs(fold.hidden) for fold in folds]
    assert set().union(*test_sets) == get_pairs(clustered)
    assert sum(map(len, test_sets)) == clustered.n_edges
    model = gn.WRA(random_state=2)
    expected = [assess(model.fit(fold.train), fold).measures["auc"] for fold in folds]
    assert gn.evaluate(model, clustered, cv_folds=3)["auc"].tolist() == expected
    assert gn.sweep(model, clustered, {"method": ["WRA"]}, cv_folds=3)["auc"].tolist() == expected


def test_folds_of_a_dated_network_hold_out_groups():
    authors = gn.project(gn.load_sample("bibliography"), "author-paper-author")
    assert gn.evaluate(gn.WRA(), authors, cv_folds=2)["split"].tolist() == ["whole"] * 2
    with pytest.raises(gn.InputError, match="cannot be combined with cv_folds"):
        gn.evaluate(gn.WRA(), authors, split="future", cv_folds=2)


def test_temporal_split_counts_links_of_new_nodes_as_unscored():
    rows = [
        ("a", "b", 2001),
        ("b", "c", 2001),
        ("a", "c", 2002),
        ("c", "d", 2002),
        ("d", "e", 2002),
    ]
    network = gn.as_network(pd.DataFrame(rows, columns=["source", "target", "year"]))
    row = gn.evaluate(gn.WRA(), network, 1).iloc[0]
    assert row[["held_out", "unscored", "hidden"]].tolist() == [3, 2, 1]


def test_simple_baselines_equal_separate_fits(clustered):
    split = split_links(clustered)
    results = gn.links.evaluate_baselines(split)
    expected = {
        name: assess(gn.links.METHODS[name].clone().fit(split.train), split).row[
            "average_precision"
        ]
        for name in results.rows.keys() & gn.links.METHODS.keys()
    }
    assert len(expected) == 10
    assert {name: results.rows[name]["average_precision"] for name in expected} == expected
    assert results.strongest == max(expected, key=expected.get)


def test_precision_curve_on_real_networks(load_real_network):
    top = gn.links.hit_rates(gn.WNMF(), load_real_network("weighted/usair97")).iloc[0]
    assert top["low"] < top["hit_rate"] < 0.99
    network, model = load_real_network("typed/drug_targets"), gn.WNMF(relation="targets")
    curve = gn.links.hit_rates(model, network, 2).set_index("from_rank")
    assert curve.loc[301, "to_rank"] == 1000
    assert curve.loc[301, "hit_rate"] == pytest.approx(0.027, abs=0.01)


def test_combined_folds_have_total_counts_and_mean_measures(clustered):
    splits = [split_links(clustered, cv_folds=2, fold_index=index) for index in range(2)]
    folds = [assess(gn.WRA().fit(split.train), split) for split in splits]
    row = combine_folds(folds)
    assert row["hidden"] == clustered.n_edges
    assert row["auc"] == pytest.approx(np.mean([fold.measures["auc"] for fold in folds]))
