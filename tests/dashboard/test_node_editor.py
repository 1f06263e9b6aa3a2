from tests.io.reading import encode_lines, get_edge_weights
from tests.preprocessing.test_bibliometric_views import EXPORT


def select_rows(page, *rows):
    """Select `rows` through session state: AppTest can neither click rows nor keep a selection."""
    key = next(table.key for table in page.dataframe if table.key)
    page.session_state[key] = {"selection": {"rows": list(rows), "columns": [], "cells": []}}
    return page.run()


def test_welcome_panel_shows_until_network_is_chosen(app):
    page = app()
    assert [header.value for header in page.main.subheader] == ["Welcome to graphnmf"]
    assert not page.upload_file("ab.csv", "a,b\nb,c\n").main.subheader


def test_direction_is_stated_and_can_be_overridden(app):
    page = app().upload_file("asks.csv", "source,target\nAnn,Bo\nBo,Ann\nCy,Ann\n")
    assert page.metrics["Reciprocity"] == "0.67"
    page.set_widget("text_input", "Search nodes", "ann")
    neighbours = page.get_table("direction").values.tolist()
    assert sorted(neighbours) == [["Bo", "in"], ["Bo", "out"], ["Cy", "in"]]
    assert "Reciprocity" not in page.set_widget("toggle", "Directed", False).metrics


def test_bibliography_defaults_to_coauthorship_and_switches_views(app):
    page = app().upload_file("savedrecs.txt", encode_lines(EXPORT))
    assert page.find_widget("selectbox", "View").value == "co-authorship"
    assert page.metrics["Nodes"] == "4"
    page.session_state["projection-weights"] = True
    page.run().set_widget("toggle", "Fractional counting", True)
    assert get_edge_weights(page.session.network)["Ash, A-Box, B"] == 1.5
    page.set_widget("text_input", "From", "2002").set_widget("selectbox", "View", "countries")
    assert get_edge_weights(page.session.network) == {"Italy-Norway": 1}
    assert page.set_widget("selectbox", "View", "none").session.network.types


def test_node_merge_can_be_undone(app):
    page = app().upload_file("w.csv", "source,target\nAnn,Bo\nann.,Cy\nAnn,Di\n")
    page.open_tab("Table", "Nodes")
    page.set_widget("segmented_control", "Nodes to list", "Likely duplicates")
    select_rows(page.open_tab("Table", "Nodes"), 0).click_button("Merge")
    assert page.session.spec.settings.thesaurus == {"ann.": "Ann"}
    assert page.metrics["Nodes"] == "4"
    page.open_tab("Table", "Nodes").set_widget("segmented_control", "Nodes to list", "Your changes")
    assert (
        select_rows(page.open_tab("Table", "Nodes"), 0).click_button("Undo").metrics["Nodes"] == "5"
    )


def test_typed_threshold_applies_and_resets_when_weights_are_removed(app):
    page = app().upload_file("rep.csv", "gene,partner,weight\nA,B,10\nB,C,20\nC,A,30\nC,D,40\n")
    page.set_widget("number_input", "Type the minimum weight", 25.5)
    assert page.metrics["Links"] == "2 of 4"
    page.open_tab("Table", "Input file").set_widget("selectbox", "Role of column 3", "unused")
    assert page.metrics["Links"] == "4"
    assert page.session.spec.settings.filters == {}


def test_tables_show_names_and_small_weights_without_duplicate_columns(app):
    page = app().upload_file("w.csv", "source,target,weight\n1,2,0.0004\n2,3,5\n")
    page.upload_file("n.csv", "id,name,club\n1,Ann,x\n2,Bo,x\n3,Cy,y\n", "Add a node table")
    assert list(page.open_tab("Table", "Nodes").get_table("degree")) == [
        "id",
        "name",
        "degree",
        "label",
    ]
    links = page.open_tab("Table", "Links").get_table("source id")
    assert links.iloc[0].tolist() == ["Ann", "Bo", 0.0004, "1", "2"]
    assert "%.4g" in page.dataframe[0].proto.columns
