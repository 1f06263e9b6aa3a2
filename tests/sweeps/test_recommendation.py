import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import graphnmf as gn
from graphnmf.fitting.model import run_steps
from graphnmf.sweeps import recommendation


def run_recommendation(model, network, vary):
    plan = gn.Sweep(model, network, vary, seeds=2, compare_results=True)
    list(plan.rows(n_jobs=1))
    return plan, run_steps(recommendation.recommendation_steps(plan)).set_index("parameter")


@pytest.mark.parametrize("has_classes", [True, False])
def test_wrong_count_is_corrected_and_harmless_values_are_safe(has_classes):
    graph = nx.planted_partition_graph(3, 15, 0.7, 0.03, seed=0)
    for node in graph if has_classes else ():
        graph.nodes[node]["label"] = f"class {node // 15}"
    grids = [{"eta": [1, 5, 10]}, {"n_communities": [2, 3, 6]}]
    _, table = run_recommendation(gn.MNMF(2, max_iter=1), graph, grids)
    assert table.index.tolist() == ["n_communities", "eta"]
    assert table["recommended"].tolist() == [3, 5]
    assert table["gain"].gt(0).tolist() == [True, False]
    assert table.loc["eta", ["low", "high"]].tolist() == [1, 10]
    assert table.loc["n_communities", "high"] < 6
    assert set(table["measure"]) == {"nmi" if has_classes else "description_length_gain"}


def test_random_classes_do_not_recommend_more_communities():
    graph = nx.planted_partition_graph(3, 20, 0.6, 0.03, seed=0)
    for node, label in enumerate(np.random.default_rng(0).integers(8, size=60)):
        graph.nodes[node]["label"] = f"class {label}"
    plan, table = run_recommendation(gn.MNMF(2, max_iter=1), graph, {"n_communities": [2, 6]})
    assert plan.table().groupby("n_communities")["nmi"].mean().diff().iloc[-1] > 0.02
    assert table["recommended"].tolist() == [2]


def test_gain_that_fresh_seeds_do_not_repeat_is_not_recommended():
    network = gn.load_sample("les-miserables")
    plan = gn.Sweep(gn.WNMF(), network, {"gamma": [0.03, 0.031]}, 2, compare_results=True)
    list(plan.rows(n_jobs=1))
    for point, run in plan.runs:
        plan.finished[run.key].values["average_precision"] += point["gamma"] == 0.031
    n_runs = len(plan.finished)
    table = run_steps(recommendation.recommendation_steps(plan))
    assert len(plan.finished) == n_runs + 2 * recommendation.CONFIRMATION_SEEDS
    assert table[["recommended", "gain"]].to_numpy().tolist() == [[0.03, 0]]


def test_p_value_matches_scipy():
    differences = pd.Series(np.random.default_rng(0).normal(0.5, size=8))
    expected = stats.ttest_1samp(differences, 0, alternative="greater").pvalue
    assert recommendation._compute_p_value(differences) == pytest.approx(expected)
