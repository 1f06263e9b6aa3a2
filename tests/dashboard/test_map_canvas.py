"""The map's JavaScript, on the standalone page, where `view` is made a global."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import graphnmf as gn
from benchmarks.browser_driver import create_page
from dashboard.components.map.focus import VIEWPORT
from dashboard.components.map.payload import build_standalone_html, serialize_scene
from graphnmf.fitting.model import run_steps
from graphnmf.plot.network_map.colouring import Colouring
from graphnmf.plot.network_map.model import NetworkMap
from graphnmf.plot.network_map.model_styles import build_map_style
from graphnmf.plot.network_map.scene import iter_scene_steps
from graphnmf.plot.network_map.style import MapStyle, make_overlay_links


@pytest.fixture(scope="module")
def open_map(browser):
    page, errors = create_page(browser, offline=True), []
    page.on("pageerror", lambda error: errors.append(error.message))
    page.set_viewport_size({"width": 710, "height": 600})
    page.set_default_timeout(15_000)

    def open_map(network, map_style, positions=None, is_overview=False):
        scene, scene_json = run_steps(
            serialize_scene(iter_scene_steps(network, VIEWPORT, positions))
        )
        network_map = NetworkMap(scene, map_style, is_overview=is_overview)
        html = build_standalone_html(network_map, scene_json, "Map").decode()
        page.goto("about:blank")
        page.set_content(html.replace("const view =", "window.view ="))
        page.wait_for_function("() => window.view?.renderer?.visibleNodes.length")
        return page

    yield open_map
    page.context.close()
    assert errors == []


def evaluate_drawn(page, expression):
    return page.evaluate(f"() => (view.draw(), {expression})")


def test_labels_cover_neither_nodes_nor_each_other(open_map):
    page = open_map(*build_map_style(gn.MNMF().fit(gn.load_sample("les-miserables"))))
    labels = evaluate_drawn(page, "view.renderer.labelLayer.visibleLabels")
    nodes = page.evaluate("() => view.renderer.nodes")
    assert {"Valjean", "Marius", "0 · Valjean, Marius"} <= {" ".join(b["lines"]) for b in labels}
    for a, b in combinations(labels, 2):
        assert abs(a["x"] - b["x"]) >= a["w"] + b["w"] or abs(a["y"] - b["y"]) >= a["h"] + b["h"]
    for box in labels:
        for node in nodes:
            gaps = np.subtract(
                np.abs([node["x"] - box["x"], node["y"] - box["y"]]), [box["w"], box["h"]]
            )
            is_own_label = box["lines"] == [node["name"]]
            assert is_own_label or np.linalg.norm(gaps.clip(min=0)) >= node["radius"]
    label = next(box for box in labels if box.get("group") == 2)
    page.locator("canvas").click(position={"x": label["x"], "y": label["y"]})
    groups = evaluate_drawn(page, "view.renderer.nodes.filter(n => !n.isDimmed).map(n => n.group)")
    assert set(groups) == {2}


def test_keyboard_selects_a_predicted_link_and_a_node_with_its_directions(open_map):
    arcs = [("<b>", "a"), ("<b>", "b"), ("b", "<b>"), ("c", "<b>"), ("d", "<b>")]
    network = gn.as_network(nx.DiGraph(arcs))
    overlay = make_overlay_links(network.positions(["<b>"]), network.positions(["c"]), "red")
    page = open_map(network, MapStyle(Colouring.make_uniform(5), overlay))
    page.locator("canvas").focus()
    page.keyboard.type("n\n")
    assert evaluate_drawn(page, "view.status.textContent") == "<b> → c"
    assert page.evaluate("() => view.renderer.selection.link") == [0, network.positions(["c"])[0]]
    page.keyboard.type("n\n")
    status = evaluate_drawn(page, "view.status.textContent")
    assert status == "<b> · ━▶2 out-links · ◀━3 in-links"
    page.keyboard.press("Escape")
    assert page.evaluate("() => view.renderer.selection.nodes") == []


def test_large_map_draws_every_node_and_zoom_reveals_thinned_links(open_map):
    network = gn.as_network(nx.gnm_random_graph(4000, 12_000, seed=0))
    positions = np.random.default_rng(0).random((4000, 2))
    page = open_map(network, MapStyle(Colouring.make_uniform(4000)), positions)
    count_painted = """view.renderer.nodes.filter(({ x, y }) => {
        const [red, , blue] = view.canvas.getContext("2d").getImageData(x, y, 1, 1).data;
        return blue > red + 50;
    }).length"""
    assert evaluate_drawn(page, count_painted) == 4000
    assert page.evaluate("() => view.renderer.linkLayer.isThinned")
    page.locator("canvas").focus()
    page.keyboard.type("++++")
    page.wait_for_function("() => !view.renderer.linkLayer.isThinned")
    before = evaluate_drawn(page, "view.renderer.nodes[0].x")
    page.keyboard.press("ArrowLeft")
    assert evaluate_drawn(page, "view.renderer.nodes[0].x") == pytest.approx(before + 60)


def test_overview_labels_each_community_once(open_map, triangles):
    map_style = MapStyle(Colouring.from_groups(np.arange(6), "abcdef"))
    page = open_map(triangles, map_style, is_overview=True)
    assert evaluate_drawn(page, "view.renderer.labelLayer.visibleLabels.length") == 6
