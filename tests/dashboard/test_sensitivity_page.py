import gc
import json
from itertools import islice

import numpy as np
import pandas as pd
import pytest

import graphnmf as gn
from dashboard.panels.sensitivity.results import _build_sweep_heatmap
from graphnmf.sweeps.effects import ColourScale

TWO_TRIANGLES = "a,b\nb,c\na,c\nd,e\ne,f\nd,f\nc,d\n"


def get_runs(page):
    return page.open_tab("Table", "All runs").get_table("seed")


def open_upload_sweep(app):
    page = app().upload_file("t.csv", TWO_TRIANGLES)
    page.session.set_task_settings(gn.Settings("communities", study={"vary": {"eta": [0, 5]}}))
    return page.open_page("sensitivity")


def test_sessions_with_equal_networks_all_receive_finished_sweep(app):
    for _ in range(2):
        page = app("sensitivity", **{"sample": "generated-planted", "vary.eta": "0,5"})
        assert len(get_runs(page)) == 6
        del page
        gc.collect()
    pages = [open_upload_sweep(app) for _ in range(2)]
    assert [len(get_runs(page)) for page in pages] == [6, 6]


def test_study_uses_configured_training_fraction(app):
    query = {"sample": "karate", "task": "links", "seeds": 1, "vary.alpha": 1}
    auc = get_runs(app("sensitivity", train_share=0.5, **query))["auc"].item()
    expected = gn.evaluate(gn.WNMF(alpha=1), gn.load_sample("karate"), 1, train_share=0.5)
    assert auc == expected["auc"].item()


@pytest.mark.parametrize("study", ["two", "alpha-beta"])
def test_grid_studies_complete(app, study):
    query = {"vary.eta": "0,5", "vary.beta": "1,2", "max_iter": 1}
    page = app("sensitivity", sample="karate", study=study, seeds=1, **query)
    (cells,) = json.loads(page.get_view("sweep")["figure"])["data"]
    assert np.isfinite(cells["z"]).all()
    names_formulation = any("recommended formulation" in text.value for text in page.caption)
    assert names_formulation == (study == "alpha-beta")


def test_overview_recommends_a_value_that_one_click_applies(app):
    query = {"sample": "karate", "n_communities": 4, "max_iter": 1}
    page = app("sensitivity", study="overview", seeds=2, **query)
    assert page.metrics["Recommendation"] == "k = 2"
    page.open_all_tabs().click_button("Apply k = 2")
    assert page.session.task_settings["communities"].parameters["n_communities"] == 2
    assert page.metrics["Recommendation"] == "Keep the settings"


def test_page_opens_on_the_overview_and_lists_recurring_predictions(app):
    page = app("sensitivity", sample="karate", task="links", method="LO")
    assert page.find_widget("selectbox", "Study").value == "overview"
    assert page.metrics["Seed agreement"] == "1.00, stable"
    assert len(page.get_table("stability")) == 20
    assert page.set_widget("selectbox", "Study", "one").multiselect


@pytest.mark.parametrize(
    "query",
    [{"vary.eta": "0,5", "max_iter": 1}, {"task": "links", "vary.alpha": 1, "train_share": 0.5}],
)
def test_generated_script_reproduces_the_runs(app, query):
    page, variables = app("sensitivity", sample="karate", seeds=1, **query), {}
    actual = get_runs(page)
    exec(page.open_tab("Export", "Python script").code[0].value, variables)
    pd.testing.assert_frame_equal(actual, variables["result"], check_dtype=False)


def test_query_parameters_configure_sweep(app):
    query = {"task": "links", "method": "Ensemble", "vary.n_folds": "1,2", "seeds": 1}
    page = app("sensitivity", sample="karate", **query)
    assert page.find_widget("multiselect", "Values of training folds").value == ["1", "2"]
    assert not page.warning


def test_cached_runs_persist_across_network_changes(app, monkeypatch):
    page = open_upload_sweep(app)
    monkeypatch.setattr("dashboard.panels.sensitivity.execution.MAX_AUTOSTART_SECONDS", 0)
    for network in ("karate", "southern-women", "les-miserables", "flights", "upload"):
        page.set_widget("selectbox", "Network", network)
    gc.collect()
    assert len(get_runs(page)) == 6


def test_axis_values_persist_across_selections_and_can_be_cleared(app):
    page = app("sensitivity", **{"sample": "karate", "vary.eta": "0,5", "seeds": 1})
    values_label = page.multiselect[0].label
    for label, other in (("Parameter", "alpha"), ("Task", "links")):
        original = page.find_widget("selectbox", label).value
        page.set_widget("selectbox", label, other).set_widget("selectbox", label, original)
        assert page.multiselect[0].value == ["0", "5"]
    assert page.set_widget("multiselect", values_label, []).multiselect[0].value == []
    assert "at least one value" in page.info[0].value
    assert list(get_runs(page.set_widget("multiselect", values_label, ["3"]))["eta"]) == [3]


def test_heatmap_marks_cells_with_missing_seeds():
    plan = gn.Sweep(gn.MNMF(2), gn.load_sample("karate"), {"eta": [0, 5], "beta": [1, 2]}, seeds=2)
    list(islice(filter(None, plan.steps()), 5))
    scale = ColourScale(0, 1, is_noise=False)
    (cells,) = _build_sweep_heatmap(plan, plan.table(), ["eta", "beta"], "nmi", 2, scale)["data"]
    assert cells["text"] == [["", "*"], ["*", "*"]]


def test_sweep_figure_downloads_as_svg(app):
    page = app("sensitivity", **{"sample": "karate", "vary.eta": "0,5", "seeds": 1})
    assert b"<svg" in page.open_tab("Export", "Print figure").download_file("SVG")
