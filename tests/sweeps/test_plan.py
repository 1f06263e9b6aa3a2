import socket
import threading
from itertools import count, islice

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphnmf as gn
from graphnmf import communities
from graphnmf.experiment import runs
from graphnmf.experiment.runs import RunResult
from graphnmf.experiment.tasks import DL_GAIN
from graphnmf.fitting.model import Step
from graphnmf.sweeps import Sweep, rank_effects

GRID = {"n_communities": [2, 4], "eta": [0, 5]}


@pytest.fixture(scope="module")
def karate():
    return gn.load_sample("karate")


@pytest.fixture
def fits(monkeypatch):
    """Record each M-NMF model that is fitted."""
    models, steps = [], gn.MNMF.steps
    monkeypatch.setattr(gn.MNMF, "steps", lambda *args: models.append(args[0]) or steps(*args))
    return models


def test_each_row_matches_independent_fit(karate):
    base = gn.MNMF(init="random", random_state=7)
    table = gn.sweep(base, karate, GRID, seeds=2)
    measures = ["nmi", "ari", "modularity", "communities", "sureness", DL_GAIN, "agreement"]
    assert list(table) == [*GRID, "seed", *measures, "verdict"]
    assert len(table.drop_duplicates([*GRID, "seed"])) == len(table) == 8
    assert set(table["seed"]) == {7, 8}
    for row in table.itertuples():
        model = base.clone(n_communities=row.n_communities, eta=row.eta, random_state=row.seed)
        assert row.nmi == communities.scores(karate, model.fit(karate).labels_)["nmi"]
    assert not hasattr(base, "network_")


def test_community_tables_include_verdict(karate):
    noise = nx.gnm_random_graph(100, 400, seed=0)
    for network, verdict in ((karate, "clear"), (noise, "chance")):
        table = gn.sweep("communities", network, {"n_communities": [2, 3]}, seeds=2, n_jobs=1)
        assert {*table["verdict"], *gn.evaluate(gn.MNMF(), network, 1)["verdict"]} == {verdict}
        assert rank_effects(table, "communities")["effect"].tolist() == [1]
    assert "verdict" not in gn.compare(gn.MNMF(), karate, 1)


def test_link_rows_match_evaluate(karate):
    vary = {"method": ["WRA", "WNMF-WCN"], "train_share": [0.7]}
    table = gn.sweep(gn.WNMF(n_components=3), karate, vary, seeds=1).set_index("method")
    for name, model in {"WRA": gn.WRA(), "WNMF-WCN": gn.WNMF("wcn", n_components=3)}.items():
        expected = gn.evaluate(model, karate, 1, train_share=0.7).iloc[0]
        assert table.loc[name, expected.index].tolist() == expected.tolist()


def test_metapath_rows_match_evaluate():
    network = gn.Bibliography(50).generate()
    (row,) = gn.sweep("metapaths", network, {"delta": [0.9]}, seeds=1).to_dict("records")
    expected = gn.evaluate(gn.MultiWPathSim(delta=0.9), network, 1).iloc[0].to_dict()
    assert row == pytest.approx(row | {"delta": 0.9, "seed": 0} | expected, nan_ok=True)


def test_invalid_grid_point_does_not_stop_other_runs(karate):
    table = gn.sweep("communities", karate, {"n_communities": [99, -1, None]}, seeds=1)
    assert table["n_communities"].tolist() == [99, -1, "auto"]
    assert table["error"].notna().tolist() == table["nmi"].isna().tolist() == [True, True, False]
    assert "99 communities" in table["error"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "cliques"}, "must be one of communities, links"),
        ({"vary": {"alfa": [1]}}, "“alfa” cannot be varied"),
        ({"vary": {"alpha": []}}, "at least one value"),
        ({"vary": {"alpha": range(400), "beta": range(400)}}, "the limit is"),
        ({"vary": {"alpha": range(10**8)}}, "the limit is"),
        ({"vary": {"alpha": count()}}, "the limit is"),
        ({"seeds": 0}, "seeds must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"measure": "auc"}, "measures on this network are nmi"),
    ],
)
def test_invalid_arguments_are_rejected(karate, arguments, message):
    with pytest.raises(gn.InputError, match=message):
        gn.sweep(**{"model": "communities", "network": karate, "vary": GRID} | arguments)


def test_seeds_error_names_its_parameter(karate):
    with pytest.raises(gn.InputError) as error:
        Sweep("communities", karate, GRID, seeds=0)
    assert error.value.parameters == ("seeds",)


def test_expensive_measures_are_computed_on_request(karate):
    table = gn.sweep("communities", karate, {"eta": 5}, seeds=1, measure="kmeans_accuracy")
    expected = communities.embedding_scores(gn.MNMF().fit(karate))
    assert table[list(expected)].to_dict("records") == [expected]


def test_cache_is_reused_only_for_same_network(karate, triangles, fits):
    finished = {}
    list(Sweep("communities", karate, {"eta": [0, 5]}, 1, finished=finished).rows())
    grid = {"eta": np.array([0.0, 5, 9]), "init": "modularity"}
    wider = Sweep("communities", karate, grid, 2, None, finished)
    assert len(wider.table()) == 2
    assert len(list(wider.rows())) == len(fits) == 6
    assert Sweep("communities", triangles, {"eta": [0, 5]}, finished=finished).table().empty


def test_duplicate_runs_across_grids_execute_once(karate, fits):
    table = gn.sweep(gn.MNMF(eta=5, beta=1), karate, [{"eta": [0, 5]}, {"beta": [1, 2]}], seeds=1)
    expected = [["eta", 0, 1], ["eta", 5, 1], ["beta", 5, 1], ["beta", 5, 2]]
    assert table[["varied", "eta", "beta"]].to_numpy().tolist() == expected
    assert len(fits) == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_cancelled_sweep_keeps_rows_and_resumes(karate, n_jobs):
    plan = Sweep("communities", karate, GRID)
    rows = plan.rows(n_jobs)
    assert len(list(islice(rows, 3))) == 3
    rows.close()
    assert len(plan.table()) == 3
    assert sum(row is not None for row in plan.steps()) == 12
    pd.testing.assert_frame_equal(plan.table(), gn.sweep("communities", karate, GRID))


def test_closing_rows_cancels_running_fit(karate):
    started, ended = threading.Event(), threading.Event()

    class EndlessMNMF(gn.MNMF):
        def _iter_fit_steps(self, network):
            if self.eta:
                assert self.eta == 5 or started.wait(10)
                yield from super()._iter_fit_steps(network)
                return
            try:
                while True:
                    started.set()
                    yield Step("Running")
            finally:
                ended.set()

    rows = Sweep(EndlessMNMF(), karate, {"eta": [0, 9]}, seeds=1).rows(n_jobs=2)
    assert next(rows)["eta"] == 9
    rows.close()
    assert ended.wait(10)


def test_estimate_caches_pilot_runs(karate, fits):
    plan = Sweep("communities", karate, GRID)
    assert plan.estimate() > 0
    assert len(fits) == 4
    for seconds, (key, result) in zip([60, 1, 2, 3], plan.finished.items(), strict=True):
        plan.finished[key] = RunResult(result.values, seconds)
    assert plan.estimate() == 9 * 2
    list(plan.rows())
    assert (plan.estimate(), len(fits)) == (0, 13)


def test_model_at_restores_row_settings(karate):
    plan = Sweep(gn.MNMF(3, beta=7), karate, {"n_communities": [2, "auto"]})
    row = pd.Series({"n_communities": 2.0, "seed": 1.0, "nmi": 0.5})
    plan.model_at(row).check_params()
    expected = {"n_communities": 2, "beta": 7, "random_state": 1}
    assert plan.model_at(row).get_changed_params() == expected
    assert plan.model_at({"n_communities": "auto"}).get_changed_params() == {"beta": 7}


def test_dask_cluster_gives_same_table(karate):
    distributed = pytest.importorskip("distributed")
    vary = {"n_communities": [2, 4, 99], "init": ["random"]}
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        table = gn.sweep("communities", karate, vary, scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= len(table)
    pd.testing.assert_frame_equal(table, gn.sweep("communities", karate, vary))


def test_unreachable_scheduler_is_reported(karate, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(runs, "CONNECT_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(gn.InputError, match="Cannot connect to a Dask scheduler"):
            gn.sweep("communities", karate, GRID, scheduler=address)
