import json

import pandas as pd
import pytest

import graphnmf as gn
from graphnmf.experiment.tasks import TASKS

PAGES = ["network", "communities", "links", "metapaths", "sensitivity"]
DEGENERATE_NETWORKS = {
    "one edge": "a,b\n",
    "star": "".join(f"hub,leaf{n}\n" for n in range(8)),
    "complete": "".join(f"n{a},n{b}\n" for a in range(6) for b in range(a)),
    "isolated": "source,target\na,a\nb,b\n",
    "components": "".join(f"x{n},y{n}\n" for n in range(40)),
    "wide weights": "".join(f"n{n},n{(n * n + 1) % 13},1e{n - 6}\n" for n in range(13)),
    "two-mode": "userId,movieId,rating\n1,1,5\n1,2,3\n2,1,4\n",
}


@pytest.mark.parametrize("page_name", PAGES)
def test_page_shows_result_and_all_tabs_render(app, page_name):
    page = app(page_name)
    assert not page.pending_metrics
    assert json.loads(page.get_view("chart")["figure"])["data"][-1]["y"]
    assert not page.open_all_tabs().errors


@pytest.mark.parametrize("sample", gn.SAMPLES)
def test_sample_yields_communities_and_predictions(app, sample):
    page = app("communities", sample=sample)
    assert int(page.metrics["Communities"]) > 1
    assert float(page.metrics["Modularity"]) > 0.2
    assert page.open_page("links").get_table("score")["score"].head(10).min() > 0


@pytest.mark.parametrize(
    ("page_name", "tab", "column", "query"),
    [
        ("network", ("Table", "Links"), "target", {"sample": "les-miserables", "min_weight": 3}),
        ("communities", ("Table",), "cohesion", {"sample": "generated-planted", "eta": 1}),
        ("links", ("Table",), "score", {"sample": "karate", "method": "WNMF-WAA", "alpha": 1}),
        ("metapaths", ("Table",), "existing_relations", {"sample": "bird-strikes", "delta": 0.9}),
    ],
)
def test_generated_script_reproduces_result(app, page_name, tab, column, query):
    page = app(page_name, **query).wait_for_background_jobs().open_tab(*tab)
    actual, variables = page.get_table(column), {}
    page.open_tab("Export", "Python script")
    exec(page.code[0].value, variables)
    result = variables["result"]
    if page_name == "metapaths":
        actual = page.open_tab("Table", "Meta-paths").get_table("letters")
    pd.testing.assert_frame_equal(actual, result, check_dtype=False, check_index_type=False)


@pytest.mark.parametrize("name", DEGENERATE_NETWORKS)
def test_degenerate_network_gives_result_or_message_on_every_page(app, name):
    page = app().upload_file("degenerate.csv", DEGENERATE_NETWORKS[name])
    assert not page.errors
    for page_name in PAGES:
        page.open_page(page_name)
        assert not {"nan", "inf"} & set(page.metrics.values())
        assert not page.pending_metrics
        page.open_all_tabs()


@pytest.mark.parametrize(
    ("page_name", "sample"),
    [("communities", "karate"), ("links", "les-miserables"), ("metapaths", "southern-women")],
)
def test_sliders_accept_minimum_and_maximum(app, page_name, sample):
    page, rejected = app(page_name, sample=sample), []
    for label in [slider.label for slider in page.select_slider]:
        slider = page.find_widget("select_slider", label)
        for option in (slider.options[0], slider.options[-1], slider.value):
            page.set_widget("select_slider", label, option)
            parameters = TASKS[page_name].get_parameters().values()
            parameter = next(item for item in parameters if item.title == label)
            default = parameter.format(parameter.default)
            settings = page.session.get_settings(page_name).to_text()
            assert settings.get(parameter.name, default) == option
            if page.errors:
                rejected.append((label, option))
            else:
                assert not page.pending_metrics
                assert "–" not in page.metrics.values()
    assert rejected == ([("Communities (k)", "100")] if page_name == "communities" else [])


def test_url_of_the_first_screen_keeps_the_welcome(app):
    assert app(**app().query_params).subheader[0].value == "Welcome to graphnmf"
    assert not app(**app(sample="les-miserables").query_params).subheader
