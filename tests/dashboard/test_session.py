import json

import numpy as np
import pandas as pd
import pytest

import graphnmf as gn
from dashboard.components.charts import _serialize_figure
from dashboard.error_messages import substitute_labels
from graphnmf.experiment.settings import Settings

TRIANGLES = "a,b\nb,c\na,c\nd,e\ne,f\nd,f\nc,d\n"


def test_upload_replaces_the_sample_and_survives_page_changes(app):
    page = app().upload_file("t.csv", TRIANGLES).open_page("communities")
    assert page.metrics["Communities"] == "2"
    assert page.metrics["Modularity"] == f"{5 / 14:.3f}"
    assert len(page.open_page("links").get_table("score")) == 8
    assert page.open_page("network").metrics["Nodes"] == "6"
    page.set_widget("selectbox", "Network", "karate").set_widget("selectbox", "Network", "upload")
    assert page.metrics["Nodes"] == "6"


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("communities", {"sample": "karate", "n_communities": "3", "random_state": "7"}),
        ("communities", {"sample": "generated-planted", "network.random_state": "2"}),
        ("communities", {"sample": "bibliography", "projection": "author-paper-author"}),
        ("links", {"sample": "flights", "min_weight": "30", "method": "LO", "train_share": "0.5"}),
        ("metapaths", {"sample": "bibliography", "node": "a3"}),
        ("metapaths", {"sample": "bibliography", "weighting": '{"APA": 1.0, "APVPA": 3.0}'}),
    ],
)
def test_query_parameters_round_trip(app, name, query):
    page = app(name, **query)
    assert not page.warning
    assert not page.errors
    page.query_params.clear()
    assert dict(page.run().query_params) == query


def test_invalid_query_parameter_warns_and_the_page_still_opens(app):
    page = app("communities", sample="karate", alpha="much")
    assert "α" in page.warning[0].value
    assert page.metrics["Modularity"] != "…"


def test_url_cannot_request_an_oversized_network(app):
    page = app("network", **{"sample": "generated-planted", "network.n_nodes": 10**7})
    assert "at most" in page.warning[0].value
    assert page.metrics["Nodes"] == "77"


def test_memory_error_while_reading_leaves_the_page_usable(app, monkeypatch):
    page = app()
    monkeypatch.setattr("dashboard.session.loading._read_network", lambda _: bytes(2**62))
    assert "memory" in page.upload_file("t.csv", TRIANGLES).errors[0]
    assert page.click_button("Dismiss").metrics["Nodes"] == "77"


def test_user_supplied_weights_are_stored_per_network(app):
    weights = {"APA": 1.0, "APVPA": 3.0}
    page = app("metapaths", sample="bibliography", weighting=json.dumps(weights))
    page.set_widget("selectbox", "Network", "generated-bibliography")
    assert page.session.task_settings["metapaths"].parameters == {}
    page.set_widget("selectbox", "Network", "bibliography")
    assert page.session.task_settings["metapaths"].parameters == {"weighting": weights}


@pytest.mark.parametrize(
    ("message", "parameters", "expected"),
    [
        ("Drop them (option bad_weights).", ["bad_weights"], "Drop them (“Invalid weights”)."),
        ("n_communities is 9, but", ["n_communities"], "“Communities (k)” is 9, but"),
        (
            "Bad. weight must be text, not 'min_degree' or 'weight'.",
            ["weight"],
            "Bad. “Weight column” must be text, not 'min_degree' or 'weight'.",
        ),
        ("Each weight must be above 0 in “min_weight” or my_column.", [], None),
        ("n_jobs must not be 0.", ["n_jobs"], None),
    ],
)
def test_only_the_parameters_of_an_error_are_replaced_by_labels(message, parameters, expected):
    assert substitute_labels(gn.InputError(message, parameters=parameters)) == (expected or message)


def test_input_error_names_the_control(app):
    warning = app("links", sample="karate", alpha=-1).warning[0]
    assert gn.WNMF.parameters()["alpha"].title in warning.value.replace("\\", "")


def test_small_number_is_not_formatted_as_zero(app):
    page = app().upload_file("t.csv", "a,b,0.0004\nb,c,0.9\n").open_tab("Table", "Links")
    columns = json.loads(page.dataframe[-1].proto.columns)
    assert columns["weight"]["type_config"]["format"] % 0.0004 == "0.0004"


def test_figure_is_serialized_as_strict_json():
    figure = {"x": np.array([1.5, np.nan]), "y": [np.int64(2), np.inf, pd.NA], "name": "NaN"}
    expected = {"x": [1.5, None], "y": [2, None, None], "name": "NaN"}
    assert json.loads(_serialize_figure(figure)) == expected


def test_settings_file_is_applied_to_the_upload(app):
    settings = Settings.of(gn.MNMF(3), filters={"min_degree": 2}).to_json()
    page = app().upload_file("t.csv", TRIANGLES + "f,g\n").open_page("communities")
    page.upload_file("settings.json", settings, "Load settings")
    assert page.metrics["Communities"] == "3"
    assert page.session.network.n_nodes == 6
