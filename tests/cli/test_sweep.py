import signal
from itertools import islice
from pathlib import Path

import pandas as pd
import pytest

import graphnmf as gn


def test_table_matches_api(run_cli):
    result = run_cli(
        "sweep communities karate --vary n_communities=2,4 --vary eta=0,5 --init random --seeds 2 "
        "--out s.csv"
    )
    vary = {"n_communities": [2, 4], "eta": [0, 5]}
    expected = gn.sweep(gn.MNMF(init="random"), gn.load_sample("karate"), vary, seeds=2)
    pd.testing.assert_frame_equal(pd.read_csv("s.csv"), expected, check_dtype=False)
    assert "8 runs, about" in result.stderr


def test_preset_runs_its_grid(run_cli):
    run_cli("sweep links karate --preset alpha --seeds 1 --out s.csv")
    assert pd.read_csv("s.csv")["alpha"].tolist() == [0, 0.03, 0.3, 3, 30]


def test_overview_logs_effect_ranking(run_cli):
    result = run_cli("sweep links karate --method LO --overview --judge-by auc --out s.csv")
    assert "Effects on auc" in result.stderr
    assert result.stderr.splitlines()[-1].split()[0] == "alpha"
    assert pd.read_csv("s.csv")["seed"].nunique() == 5


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_stop_signal_keeps_finished_rows(run_cli, monkeypatch, name):
    number = getattr(signal, name, signal.SIGINT)
    # The tests may themselves run under nohup.
    monkeypatch.setattr(signal, "getsignal", lambda _: signal.SIG_DFL)
    rows = gn.Sweep.rows

    def iter_rows_then_signal(*arguments):
        yield from islice(rows(*arguments), 6)
        signal.raise_signal(number)

    monkeypatch.setattr(gn.Sweep, "rows", iter_rows_then_signal)
    result = run_cli("sweep communities karate --vary eta=0,1,2,5 --out s.csv", 128 + number)
    assert "Kept 6 of 12 runs" in result.stderr
    assert pd.read_csv("s.csv")["nmi"].count() == 6


def test_study_is_read_from_settings_file(run_cli):
    study = {"vary": {"eta": [0, 5]}, "seeds": 2}
    Path("s.json").write_bytes(gn.Settings("communities", study=study).to_json())
    run_cli("sweep communities karate --settings s.json --out s.csv")
    assert pd.read_csv("s.csv")["eta"].tolist() == [0, 5, 0, 5]


def test_partial_failure_exits_successfully(run_cli):
    assert "3 runs failed" in run_cli("sweep communities karate --vary n_communities=2,99").stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "exactly one of"),
        ("--vary eta=1 --overview", "exactly one of"),
        ("--vary eta", "NAME=VALUE"),
        ("--vary eta=1,x", "eta must be a number"),
        ("--vary zeta=1", "cannot be varied"),
        ("--vary eta=1 --vary eta=2", "eta twice"),
        ("--vary n_communities=99", "99 communities"),
        ("--vary eta=1 --out s.gexf", "must end in .csv or .xlsx"),
    ],
)
def test_invalid_flags_are_reported(run_cli, flags, message):
    assert message in run_cli(f"sweep communities karate {flags}", 1).stderr


def test_stability_flag_lists_the_top_pairs(run_cli):
    run_cli("sweep links karate --vary alpha=0.3,3 --seeds 1 --stability --top 5 --out s.csv")
    table = pd.read_csv("s.csv")
    assert len(table) == 5
    assert ((table["worst_rank"] <= 5) == (table["stability"] == 1)).all()
