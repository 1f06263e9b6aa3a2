from pathlib import Path

import pandas as pd
import pytest

import graphnmf as gn


@pytest.mark.parametrize(
    "command",
    [
        "communities karate --max-iter 1",
        "links karate --node 1 --top 3",
        "metapaths southern-women --top 2",
    ],
)
def test_stability_reaches_the_table_and_the_paragraph(run_cli, command):
    result = run_cli(f"{command} --stability --out r.csv --methods m.txt")
    assert pd.read_csv("r.csv")["stability"].between(0, 1).all()
    assert result.stderr.count("In 10 runs with other seeds") == 1
    assert "In 10 runs with other seeds" in Path("m.txt").read_text("utf-8")


def test_stability_reaches_the_graph_and_the_summary(run_cli):
    run_cli("communities karate --max-iter 1 --stability --out r.graphml --summary s.csv")
    assert gn.read_network("r.graphml").nodes["stability"].notna().all()
    assert pd.read_csv("s.csv")["stability"].notna().all()


def test_recommendations_are_logged_written_and_described(run_cli):
    result = run_cli("links karate --method LO --recommendations r.csv --methods m.txt")
    assert pd.read_csv("r.csv")["parameter"].tolist() == ["alpha"]
    assert "safe_values" in result.stderr
    assert "no more than between seeds" in Path("m.txt").read_text("utf-8")


def test_comparison_logs_no_rates_of_a_small_test_set(run_cli):
    stderr = run_cli("links karate --compare --splits 1").stderr
    assert "only the hits are shown" in stderr
    assert "average_precision" not in stderr
