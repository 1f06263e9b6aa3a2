"""Selection, stability, centralities and attributes on the Communities page."""

import io
import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphnmf as gn
from graphnmf.preprocessing.periods import get_time_range

SEARCH_LABEL = "Search nodes and communities"


def get_facts(page):
    (table,) = (text.value for text in page.markdown if text.value.startswith("| | |"))
    return dict(row[1:-1].replace("\\", "").split("|") for row in table.splitlines()[2:])


def test_search_opens_a_node_whose_community_can_be_renamed(app):
    page = app("communities", sample="les-miserables")
    page.set_widget("text_input", SEARCH_LABEL, " VALJEAN, ")
    assert page.subheader[0].value == "Valjean"
    assert get_facts(page)["Betweenness"] == "0.57 (rank 1)"

    next(button for button in page.button if "%" in button.label).click()
    assert not page.run().find_widget("text_input", SEARCH_LABEL).value
    page.set_widget("text_input", "Community name", "Fugitives").click_button("Close")
    assert not page.subheader
    page.set_widget("text_input", SEARCH_LABEL, "fugit")
    assert page.find_widget("text_input", "Community name").value == "Fugitives"
    assert "Valjean" in get_facts(page)["Central members"]


def test_unstable_result_is_reported_in_headline_tables_and_exports(app):
    query = {"network.noise": 0.9, "network.n_nodes": 100, "n_communities": 5}
    page = app("communities", sample="generated-planted", **query).wait_for_background_jobs()
    expected = gn.evaluate_stability(gn.MNMF(5), page.session.network)
    assert page.metrics["Seed agreement"] == f"{expected.agreement:.2f}, unstable"
    assert "Unstable" in page.warning[0].value
    means = expected.items.groupby("community")["stability"].mean()
    assert page.get_table("cohesion")["stability"].tolist() == pytest.approx(means.tolist())

    page.click_button("Show stability on the map")
    assert page.find_widget("selectbox", "Colour nodes by").value == "Stability"
    page.open_tab("Export").app_test.button("download-memberships.csv").click()
    (file,) = page.run().session_state["downloads"].values()
    actual = pd.read_csv(io.BytesIO(file.data))["stability"]
    np.testing.assert_allclose(actual, expected.items["stability"])
    assert f"{expected.agreement:.2f}" in page.open_tab("Export", "Methods paragraph").text[0].value


def test_node_table_is_sorted_by_the_metric_that_sizes_the_map(app):
    page = app("communities", sample="karate").open_tab("Table", "Nodes")
    edges = page.session.network.edges
    expected = nx.betweenness_centrality(nx.from_pandas_edgelist(edges))
    actual = page.get_table("betweenness").set_index("id")["betweenness"]
    assert actual.to_dict() == pytest.approx(expected)
    assert actual.is_monotonic_decreasing
    page.set_widget("selectbox", "Size nodes by", "Participation")
    assert page.get_table("participation")["participation"].is_monotonic_decreasing


def test_directed_sample_shows_its_attributes_and_the_period(app):
    page = app("communities", sample="advice").open_tab("Evaluation", "Attributes")
    assert any("treated as undirected" in caption.value for caption in page.caption)
    assert set(page.get_table("assortativity")["attribute"]) == set(page.session.network.nodes) - {
        "name"
    }
    fractions = json.loads(page.get_view("composition")["figure"])["data"][0]["z"]
    np.testing.assert_allclose(np.sum(fractions, axis=1), 1)

    since = get_time_range(page.session.network)[1]
    page.session.update_preprocessing(filters={"since": since})
    assert any(f"since {since}" in c.value.replace("\\", "") for c in page.run().caption)


def test_attributes_assign_the_nodes_without_links(app):
    page = app("communities", sample="advice").set_widget("text_input", SEARCH_LABEL, "E121")
    assert any("only node attributes can" in caption.value for caption in page.caption)
    assert "Attribute weight (w)" not in [slider.label for slider in page.select_slider]

    columns = page.find_widget("multiselect", "Node attributes").options
    page.set_widget("multiselect", "Node attributes", columns)
    assert page.find_widget("select_slider", "Attribute weight (w)").value == "auto"
    assert any("from attributes alone" in caption.value for caption in page.caption)
    assert page.get_table("cohesion")["size"].sum() == page.session.network.n_nodes
    assert page.set_widget("selectbox", "Network", "karate").metrics["Communities"] == "2"
