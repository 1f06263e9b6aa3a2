import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import graphnmf as gn
from dashboard.components import tables
from dashboard.session.persistence.snapshot import Snapshot
from graphnmf.experiment.project import Project
from graphnmf.io import serialize_table

CALLS = "from,to,calls,minutes\n" + "".join(
    f"{a},{b},1,{w}\n" for a, b, w in ["ab5", "bc5", "ac5", "de5", "ef5", "df5", "cd2", "fg1"]
)
BY_MINUTES = gn.Settings.of(gn.MNMF(3), reading={"weight": "minutes"}, filters={"min_weight": 2.0})
PROJECT_PATH = Path(__file__).parents[1] / "experiment" / "project-v1.graphnmf"
FIXTURES = Path(__file__).parents[1] / "fixtures"


def load_file(page, settings):
    data = settings if isinstance(settings, bytes) else settings.to_json()
    return page.upload_file("settings.json", data, "Load settings")


def is_weighted_by_minutes(page):
    return page.session.network.weight.sum() == 32 and page.session.network.n_edges == 7


def test_settings_restore_a_generated_network(app):
    query = {"sample": "generated-planted", "network.random_state": "2", "n_communities": "3"}
    first = app("communities", **query)
    second = load_file(app("communities"), first.download_file("Save settings"))
    assert second.metrics == first.metrics
    assert dict(second.query_params) == query
    assert not second.warning


@pytest.mark.parametrize("source", [{}, {"files": ["calls.csv"]}])
def test_settings_and_data_file_load_in_either_order(app, source):
    settings = replace(BY_MINUTES, source=source)
    assert is_weighted_by_minutes(load_file(app().upload_file("calls.csv", CALLS), settings))
    page = load_file(app(), settings)
    assert "not applied yet" in page.session.notice
    assert not page.toast
    assert page.metrics["Links"] == "254"
    assert is_weighted_by_minutes(page.upload_file("calls.csv", CALLS))
    assert not page.warning
    assert page.open_page("communities").metrics["Communities"] == "3"


def test_settings_correct_a_rejected_upload(app):
    page = app().upload_file("signed.csv", "a,b,1\nb,c,-1\nc,d,2\n")
    assert page.errors
    load_file(page, gn.Settings("links", reading={"bad_weights": "drop"}))
    assert (page.errors, page.metrics["Links"]) == ([], "2")


def test_settings_merge_filters_only_if_saved_for_another_task(app):
    page = load_file(app().upload_file("calls.csv", CALLS).open_page("communities"), BY_MINUTES)
    assert is_weighted_by_minutes(load_file(page, gn.Settings("links", "WRA")))
    assert "Minimum weight" in page.session.notice
    assert page.session.task_settings["links"].method == "WRA"
    assert load_file(page, gn.Settings("communities")).session.network.n_edges == 8


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"reading": {"weight": "hours"}}, "Could not apply"),
        ({"reading": {"weight": "none"}}, "nothing for “Minimum weight”"),
        ({"names": {"nobody": "Ghosts"}}, "“Ghosts”"),
        ({"source": {"files": ["other.csv"]}}, "saved on “other.csv”"),
        ({"source": {"sample": "elsewhere.csv"}}, "no sample “elsewhere.csv”"),
        ({"source": {"sample": "generated-planted", "options": {"n_nodes": 10**7}}}, "at most"),
    ],
)
def test_import_reports_settings_that_it_could_not_apply(app, changes, expected):
    page = load_file(app().upload_file("calls.csv", CALLS), replace(BY_MINUTES, **changes))
    assert expected in page.session.notice
    assert page.warning
    assert not page.toast


@pytest.mark.parametrize(
    ("name", "label"), [("network", "Upload your network"), ("links", "Open project")]
)
def test_project_opens_on_any_page_and_matches_the_api(app, name, label):
    project = Project.open(PROJECT_PATH)
    page = (
        app(name).upload_file("calls.graphnmf", PROJECT_PATH.read_bytes(), label).open_page("links")
    )
    assert page.session.network.fingerprint == project.network().fingerprint
    actual = page.get_table("score")
    pd.testing.assert_series_equal(actual["score"], project.fit("links").top_links(100)["score"])
    saved = Project.open(page.download_file("Save project"))
    assert (saved.files, saved.nodes) == (project.files, project.nodes)
    assert saved.settings_for("communities") == project.settings


def test_sample_project_embeds_its_data_and_opens_as_the_sample(app):
    saved = app("communities", sample="karate", n_communities=2).download_file("Save project")
    assert Project.open(saved).network().n_nodes == 34
    page = app("communities").upload_file("club.graphnmf", saved, "Open project")
    assert dict(page.query_params) == {"sample": "karate", "n_communities": "2"}


def test_script_reproduces_pasted_text_and_projects(app, monkeypatch):
    monkeypatch.chdir(PROJECT_PATH.parent)
    pasted = app().set_widget("text_area", "One link a line", "Åsa, b\nb, c").click_button("Read")
    for page in (pasted, app().upload_file(PROJECT_PATH.name, PROJECT_PATH.read_bytes())):
        exec(page.open_tab("Export", "Python script").code[0].value, variables := {})
        pd.testing.assert_frame_equal(variables["result"], page.session.network.edges)


def test_upload_url_shows_no_sample_and_keeps_its_settings(app):
    page = app("communities", sample="upload", n_communities=3)
    assert not page.metric
    assert page.query_params["sample"] == "upload"
    assert page.upload_file("calls.csv", CALLS).metrics["Communities"] == "3"
    assert "calls" not in json.dumps(dict(page.query_params))


def test_download_returns_the_table_or_reports_the_error(app, monkeypatch):
    page = app(sample="karate").open_tab("Table", "Links")
    assert gn.read_network(page.download_file("Excel")).n_edges == 78
    table = pd.DataFrame({"row": range(2**20)})
    monkeypatch.setattr(tables, "_serialize_table", lambda _, fmt: serialize_table(table, fmt))
    assert "write it as CSV" in page.run().click_button("Excel").toast[0].value
    assert not page.session_state["downloads"]


def test_clear_dialog_stays_open_until_confirmed(app):
    page = app().upload_file("calls.csv", CALLS).click_button("Clear my work").run()
    assert page.session.upload_spec
    assert not page.click_button("Clear it").session.upload_spec
    assert "Clear it" not in [button.label for button in page.button]


def test_version_1_snapshot_keeps_cbow_weights():
    snapshot = Snapshot.from_json((FIXTURES / "snapshot-v1.json").read_text())
    (settings,) = (item for item in snapshot.task_settings if item.task == "metapaths")
    assert settings.parameters == {"relation": "speaks", "weighting": "cbow"}
    assert Snapshot.from_json(snapshot.to_json()).task_settings == snapshot.task_settings
