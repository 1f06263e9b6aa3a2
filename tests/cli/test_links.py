from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graphnmf as gn
from graphnmf import links
from tests.cli.helpers import parse_stdout


def test_node_flag_lists_predictions_with_supporting_paths(run_cli):
    network = gn.load_sample("les-miserables")
    table = parse_stdout(
        run_cli("links les-miserables --method lo --alpha 0.1 --node Marius --top 3")
    )
    expected = gn.LO(alpha=0.1).fit(network).top_links(3, "Marius")
    assert table["target"].tolist() == expected["target"].tolist()
    best = links.common_neighbours(network, "Marius", table["target"][0])["name"][0]
    assert table["through"][0].startswith(best)


def test_link_below_min_weight_is_not_new(run_cli):
    Path("w.csv").write_text("source,target,weight\na,b,5\nb,c,5\nc,d,5\na,c,1\n")
    table = parse_stdout(run_cli("links w.csv --min-weight 2 --method WCN --top 2"))
    assert dict(zip(table["source"], table["new"], strict=True)) == {"a": False, "b": True}


@pytest.mark.parametrize("flag", ["--compare", ""])
def test_compare_ranks_every_method(run_cli, flag):
    run_cli(f"links karate {flag} --splits 2 --train-share 0.8 --comparison c.csv")
    table = pd.read_csv("c.csv", index_col="method")
    expected = gn.evaluate(gn.WRA(), gn.load_sample("karate"), 2, train_share=0.8)["auc"]
    assert set(table.index) == {*links.METHODS, "Degrees alone", "Chance"}
    assert table["average_precision"].is_monotonic_decreasing
    assert np.allclose(table.loc["WRA", ["auc", "auc_sd"]], [expected.mean(), expected.std()])


def test_evaluation_and_comparison_are_separate_files(run_cli):
    result = run_cli(
        "links les-miserables --method WRA --splits 1 --evaluation e.csv --comparison c.csv"
    )
    assert "hit_rate" in parse_stdout(result)
    (expected,) = pd.read_csv("e.csv")["auc"]
    assert pd.read_csv("c.csv", index_col="method").loc["WRA", "auc"] == expected


def test_evaluate_reports_folds_baselines_and_the_pooled_curve(run_cli):
    result = run_cli("links les-miserables --method L3 --evaluate --cv-folds 3 --methods m.txt")
    curve = links.hit_rates(gn.L3(), gn.load_sample("les-miserables"), cv_folds=3)
    assert parse_stdout(result)["hit_rate"][0] == pytest.approx(curve["hit_rate"][0])
    for text in ("Means over 3 runs", "A baseline wins", "The curve assumes"):
        assert text in result.stderr


def test_small_cold_start_test_prints_no_rates(run_cli):
    result = run_cli("links karate --method WRA --evaluate --split node --train-share 0.97")
    assert "too few to give a rate" in result.stderr
    assert "auc" not in result.stderr.lower()
    assert "hit_rate" not in parse_stdout(result)


def test_per_node_flag_lists_every_node(run_cli):
    table = parse_stdout(run_cli("links karate --method WRA --per-node 2"))
    expected = gn.WRA().fit(gn.load_sample("karate")).top_links_per_node(2)
    assert np.allclose(table[["rank", "score"]], expected[["rank", "score"]], rtol=1e-2)


def test_direction_flag_lists_incoming_links(run_cli):
    Path("d.csv").write_text("source,target\na,b\nb,a\nb,c\nd,b\n")
    table = parse_stdout(run_cli("links d.csv --method WCN --node c --direction in"))
    assert table[["source", "target"]].values.tolist() == [["a", "c"], ["d", "c"]]
