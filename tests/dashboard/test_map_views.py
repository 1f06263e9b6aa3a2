"""Community names, the graph view's payload and the print panel on the Communities page."""

import json

import numpy as np
import pytest

import graphnmf as gn
from dashboard.components.map.focus import VIEWPORT, DisplayedMap, Focus
from dashboard.components.map.payload import Selection, build_payload
from dashboard.components.map.selection import apply_selection, get_selection
from dashboard.internals import serve_bytes
from graphnmf.fitting.model import run_steps
from graphnmf.plot.network_map.colouring import Colouring, Groups
from graphnmf.plot.network_map.model import NetworkMap
from graphnmf.plot.network_map.scene import iter_scene_steps
from graphnmf.plot.network_map.style import MapStyle
from graphnmf.plot.network_map.views import MapView


@pytest.fixture
def served_scenes(monkeypatch):
    scenes = []

    def record_scene(data, token):
        scenes.append(data)
        return serve_bytes(data, token)

    monkeypatch.setattr("dashboard.components.map.view.serve_bytes", record_scene)
    return scenes


def get_legend(page):
    return [key["text"] for key in page.get_view("graph")["legend"]]


def test_custom_name_appears_in_legend_table_and_figure_until_cleared(app):
    page = app("communities", sample="les-miserables")
    default_entry = get_legend(page)[0]
    page.session.select_community(int(np.argmin(gn.MNMF().fit(page.session.network).labels_)))
    page.run().set_widget("text_input", "Community name", "The <chase>")
    assert get_legend(page)[0].startswith("0 · The <chase> (")
    assert page.get_table("about")["name"][0] == "The <chase>"
    assert b"0 \xc2\xb7 The &lt;chase&gt;" in page.open_tab("Export", "Print figure").download_file(
        "SVG"
    )
    page.open_tab("Table").set_widget("text_input", "Community name", "")
    assert get_legend(page)[0] == default_entry


def test_downloaded_figure_equals_the_api_figure(app):
    page = app("communities", sample="karate").open_tab("Export", "Print figure")
    page.set_widget("number_input", "Width (mm)", 120).set_widget(
        "number_input", "Max node labels", 5
    )
    expected = gn.plot.network(gn.MNMF().fit(gn.load_sample("karate")), size=(120, 160), labels=5)
    assert page.download_file("PNG") == gn.plot.figure_bytes(expected, "png")


def test_open_community_shows_exactly_its_members(app, served_scenes):
    page = app("communities", sample="les-miserables")
    model = gn.MNMF().fit(network := page.session.network)
    (myriel,) = network.positions(["Myriel"])
    page.session_state["focus"].open_community_node = myriel
    page.run()
    actual = json.loads(served_scenes[-1])["nodes"]["name"]
    assert actual == network.names[model.labels_ == model.labels_[myriel]].tolist()


def test_standalone_page_holds_the_scene(app):
    html = (
        app("communities", sample="les-miserables")
        .open_tab("Export")
        .download_file("Interactive page")
    )
    assert b'"Gavroche"' in html


def test_focus_tracks_a_renumbered_community(triangles):
    focus, labels = Focus(""), np.array([0, 0, 0, 1, 1, 1])
    focus.handle_action({"open": 1}, Groups(labels, "ab"), triangles)
    assert focus.get_view(Groups(1 - labels, "ba")) == MapView(0, highlighted=(0,))
    focus.handle_action({"open": 7}, Groups(labels, "ab"), triangles)
    assert focus.get_view(Groups(labels, "ab")) == MapView(highlighted=(1,))


def test_refit_reuses_the_scene_url_and_sends_no_geometry(app):
    page = app("communities", sample="flights")
    before = page.get_view("graph")
    page.session.update_parameters("communities", n_communities=3)
    after = page.run().get_view("graph")
    assert after["sceneUrl"] == before["sceneUrl"]
    assert after["styles"][-1] != before["styles"][-1]
    assert "Honolulu" not in json.dumps(after | {"legend": 0, "groupLabels": 0, "navigation": 0})


def test_selection_in_a_community_view_refers_to_the_whole_network(app):
    session = app("network", sample="karate").session
    map_style = MapStyle(Colouring.from_groups(np.array([0, 1, 1]), "ab"))
    displayed = DisplayedMap(NetworkMap(None, map_style), b"", MapView(), np.array([4, 7, 9]))
    for selection in (Selection([1, 2]), Selection(link=[2, 0])):
        apply_selection(session, displayed, selection)
        assert get_selection(session.node_state, displayed) == selection
    assert session.node_state.selected_link == (9, 4)
    apply_selection(session, displayed, Selection([1, 50]))
    assert session.node_state.selected == [7]


def test_large_map_keeps_the_first_and_last_frame(triangles, monkeypatch):
    monkeypatch.setattr("dashboard.components.map.payload.MAX_FRAME_VALUES", 18)
    frames = [np.full(6, style) for style in range(9, 0, -1)]
    scene = run_steps(iter_scene_steps(triangles, VIEWPORT))
    network_map = NetworkMap(scene, MapStyle(Colouring.make_uniform(6), style_frames=frames))
    styles = build_payload(network_map, Selection())["styles"]
    assert styles == ["999999", None, None, None, "555555", None, None, None, "111111"]
