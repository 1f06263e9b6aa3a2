import json

import numpy as np
import pytest

import graphnmf as gn
from graphnmf.sweeps import PRESETS, effects, overview, plan_study, rank_effects

TASK_SAMPLES = {"communities": "karate", "links": "karate", "metapaths": "southern-women"}


@pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
def test_preset_plans_valid_runs_with_its_measure(preset):
    plan = preset.plan(preset.task, gn.load_sample(TASK_SAMPLES[preset.task]), seeds=1)
    assert len({run.key for _, run in plan.runs}) == np.prod([len(v) for v in preset.vary.values()])
    for _, run in plan.runs:
        run.model.check_params()
    assert plan.measure == preset.measure
    assert preset.measure in next(filter(None, plan.steps()))


def test_preset_adapts_to_network_and_method(triangles):
    plan = PRESETS["rounds"].plan(gn.WRA(), triangles)
    assert (plan.measure, type(plan.model), plan.model.tol) == ("average_precision", gn.WNMF, 0)
    with pytest.raises(gn.InputError, match="for the task links"):
        PRESETS["rounds"].plan("communities", triangles)


def test_overview_finds_effect_of_n_communities():
    plan = overview(gn.MNMF(max_iter=5), gn.load_sample("karate"), seeds=3)
    assert {"n_communities", "alpha", "beta", "eta", "resolution"} < set(plan.axes)
    assert not {"random_state", "max_iter", "attribute_weight"} & set(plan.axes)
    list(plan.rows(n_jobs=1))
    ranking = rank_effects(plan.table(), plan.measure)
    row = ranking.set_index("parameter").loc["n_communities"]
    assert row[["best", "verdict"]].tolist() == ["auto", effects.SIGNIFICANT]


def test_overview_values_surround_the_fitted_ones():
    network = gn.PlantedPartition(n_nodes=300, n_communities=12, noise=0.1).generate()
    network.nodes["row"] = np.arange(300)
    plan = overview(gn.MNMF(alpha=0.1, max_iter=1, attributes="row"), network)
    assert plan.get_values("n_communities") == [8, 10, None, 14, 16]
    assert plan.get_values("alpha") == [0.1, 0.25, 0.5]
    assert None in plan.get_values("attribute_weight")


@pytest.mark.parametrize(
    ("study", "sample", "expected"),
    [
        ({"seeds": 2}, "karate", "nmi"),
        ({"seeds": 2}, "les-miserables", "modularity"),
        ({"study": "alpha-beta"}, "karate", "sureness"),
    ],
)
def test_stored_study_keeps_its_measure(study, sample, expected):
    content = json.dumps({"version": 3, "task": "communities", "study": study})
    assert plan_study(gn.Settings.from_json(content), gn.load_sample(sample)).measure == expected


def test_unfinished_overview_can_be_ranked(triangles):
    table = overview("links", triangles).table()
    assert set(rank_effects(table, "precision")["verdict"]) == {effects.TOO_FEW_RUNS}
    assert rank_effects(table.head(0), "agreement").empty


def test_overview_rejects_model_without_parameters(triangles):
    with pytest.raises(gn.InputError, match="no parameters"):
        overview(gn.WRA(), triangles)
