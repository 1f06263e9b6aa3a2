import re
import subprocess
import sys
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphnmf as gn
from graphnmf.fitting.model import run_steps
from graphnmf.plot.network_map.colouring import Colouring
from graphnmf.plot.network_map.request import MapRequest
from graphnmf.plot.network_map.style import MapStyle


def get_node_outlines(figure):
    """Return the outline polygon of each node."""
    (nodes,) = (
        collection for collection in figure.axes[0].collections if collection.get_gid() == "nodes"
    )
    return [outline for path in nodes.get_paths() for outline in path.to_polygons()]


@pytest.fixture(scope="module")
def model():
    return gn.MNMF().fit(gn.load_sample("les-miserables"))


def extract_svg_texts(figure):
    root = ElementTree.fromstring(gn.plot.figure_bytes(figure, "svg"))
    return ["".join(text.itertext()) for text in root.iter("{http://www.w3.org/2000/svg}text")]


def test_map_has_editable_text_and_legend_uses_renamed_communities(model, tmp_path):
    figure = gn.plot.network(model.renamed({"Myriel": "The bishop's household"}), size=(160, 120))
    figure.savefig(tmp_path / "map.svg")
    assert ">Valjean</text>" in (tmp_path / "map.svg").read_text("utf-8")
    legend = [re.fullmatch(r"\d+ · (.*) \((\d+)\)", text) for text in extract_svg_texts(figure)]
    sizes = {entry[1]: int(entry[2]) for entry in legend if entry}
    assert "The bishop's household" in sizes
    assert sum(sizes.values()) == 77
    gn.plot.save(figure, tmp_path / "map.pdf")
    pdf = (tmp_path / "map.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    width, height = map(float, re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", pdf).groups())
    assert (width, height) == pytest.approx((160 / 25.4 * 72, 120 / 25.4 * 72))


def test_labels_and_node_size_take_effect(model):
    names = set(model.network_.names)
    figures = [gn.plot.network(model, labels=n, node_size=s) for n, s in [(0, 0.5), (7, 1)]]
    assert [len(names & set(extract_svg_texts(figure))) for figure in figures] == [0, 7]
    small, default = (
        sum(np.ptp(outline, axis=0).prod() for outline in get_node_outlines(figure))
        for figure in figures
    )
    assert default / small == pytest.approx(4, rel=0.25)


def test_special_characters_are_rendered_literally():
    names = ["$x^$", "</text><b>", "bell\x07", "a\\b"]
    graph = nx.relabel_nodes(nx.path_graph(4), dict(enumerate(names)))
    assert {"$x^$", "</text><b>", "bell", "a\\b"} <= set(extract_svg_texts(gn.plot.network(graph)))


def test_caption_reports_backbone(model, monkeypatch):
    monkeypatch.setattr("graphnmf.plot.network_map.request.MAX_NODES", 30)
    assert "A backbone of 30 of the 77 nodes" in " ".join(extract_svg_texts(gn.plot.network(model)))


def test_random_graph_is_grey_with_caveat():
    noise = gn.MNMF().fit(nx.gnm_random_graph(150, 900, seed=0))
    texts = extract_svg_texts(gn.plot.network(noise))
    assert "no communities" in texts
    assert noise.verdict_reason_[:30] in " ".join(texts)


def test_community_overview_and_groups_options(model):
    members = set(model.network_.names[model.labels_ == 2])
    assert (
        set(extract_svg_texts(gn.plot.network(model, community=2))) & set(model.network_.names)
        == members
    )
    outlines = get_node_outlines(gn.plot.of(model, "overview"))
    assert len(outlines) == model.n_communities_
    texts = extract_svg_texts(gn.plot.network(model, groups=[1], labels=0))
    assert {text[:3] for text in texts if " · " in text} == {"1 ·"}


def test_legend_explains_predicted_links_and_colour_scale():
    graph = nx.karate_club_graph()
    nx.set_node_attributes(graph, {node: 1990 + node % 5 * 3 for node in graph}, "year")
    texts = extract_svg_texts(gn.plot.network(gn.WRA().fit(graph), colour_by="year"))
    assert {"predicted link", "year:   1990", "2002"} <= set(texts)


def test_loss_axis_starts_at_iteration_one(model):
    iterations, losses = gn.plot.loss(model).axes[0].lines[0].get_data()
    assert (iterations[0], list(losses)) == (1, list(model.history_["loss"]))
    assert len(gn.plot.loss(model, terms=True).axes) == model.history_.shape[1]


@pytest.mark.parametrize("method", [gn.MNMF, gn.WNMF])
def test_factor_figure_shows_matrix_and_factors(method):
    figure = gn.plot.factors(method().fit(gn.load_sample("karate")))
    shapes = [axes.images[0].get_array().shape for axes in figure.axes if axes.get_title()]
    assert shapes[0] == (34, 34)
    assert {rows for rows, _ in shapes} == {34}
    assert [axes.get_title() for axes in figure.axes if axes.get_title()][-1] == "H"
    assert any("A row is a node" in text for text in extract_svg_texts(figure))


def test_path_weight_bars_are_sorted_by_weight():
    fitted = gn.MultiWPathSim().fit(gn.load_sample("southern-women"))
    bars = [bar.get_width() for bar in gn.plot.of(fitted).axes[0].patches]
    assert bars == sorted(fitted.paths_["weight"], reverse=True)


def test_sweep_plots_sorted_means_and_marks_incomplete_cells():
    runs = pd.DataFrame(
        {"alpha": [10, 2, 10, 2], "seed": [0, 0, 1, 1], "nmi": [0.1, 0.5, 0.3, 0.7]}
    )
    axes = gn.plot.sweep(runs).axes[0]
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["2", "10"]
    assert np.allclose(axes.lines[0].get_ydata(), [0.6, 0.2])
    runs.insert(1, "beta", 1)
    assert {"0.5*", "0.2"} <= set(extract_svg_texts(gn.plot.sweep(runs[:3])))


def test_sweep_height_grows_with_panel_count():
    names = list("abcdefghijkl")
    rows = [{"varied": name} | dict.fromkeys(names, x) for name in names for x in (1, 2)]
    runs = pd.DataFrame(rows).assign(seed=0, nmi=0.5)
    assert gn.plot.sweep(runs).get_figheight() * 25.4 == pytest.approx(175)
    with pytest.raises(gn.InputError, match="12 panels need a height of 180 mm"):
        gn.plot.sweep(runs, size=(120, 80))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": (7, 5)}, "millimetres"),
        ({"labels": -1}, "number of labels"),
        ({"node_size": float("nan")}, "node size"),
        ({"groups": "some"}, "communities in colour"),
        ({"community": 99}, "no community 99"),
        ({"colour_by": "year"}, "no column “year”"),
        ({"kind": "weights"}, "network, overview, loss, factors"),
        ({"kind": "loss", "labels": 3}, "no labels"),
    ],
)
def test_invalid_option_raises_input_error(model, options, message):
    with pytest.raises(gn.InputError, match=message):
        gn.plot.of(model, **options)


def test_unfitted_model_and_unknown_format_raise(model, tmp_path):
    with pytest.raises(gn.NotFittedError):
        gn.plot.network(gn.MNMF())
    with pytest.raises(gn.InputError, match="svg, pdf, png"):
        gn.plot.save(gn.plot.loss(model), tmp_path / "loss.doc")
    assert not list(tmp_path.iterdir())


def test_model_styles_does_not_import_matplotlib():
    script = (
        "import sys, graphnmf.plot.network_map.model_styles; assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_large_map_batches_all_nodes_into_few_paths():
    network = gn.PlantedPartition(n_nodes=3000).generate()
    figure = gn.plot.network(gn.MNMF().fit(network))
    assert len(get_node_outlines(figure)) == 3000
    assert sum(len(collection.get_paths()) for collection in figure.axes[0].collections) < 1500


def count_shapes(figure, gid):
    collections = [item for item in figure.axes[0].collections if item.get_gid() == gid]
    paths = [path for item in collections for path in item.get_paths() if len(path.vertices)]
    return sum(len(path.to_polygons()) for path in paths)


def test_directed_map_has_an_arrowhead_per_arc_and_predicted_link():
    graph = nx.gnp_random_graph(20, 0.2, seed=0, directed=True)
    figure = gn.plot.network(gn.WNMF().fit(graph), links=4, labels=0)
    assert count_shapes(figure, "arrows") == graph.number_of_edges()
    assert count_shapes(figure, "overlay-arrow") == 4
    figure = gn.plot.network(gn.WNMF(directed=False).fit(graph), links=4, labels=0)
    assert count_shapes(figure, "overlay-arrow") == 0


def test_unstable_nodes_are_hollow_and_in_the_legend(triangles):
    map_style = MapStyle(Colouring.make_uniform(6), stability=np.array([1, 1, 0.5, 0, 1, 1]))
    figure = run_steps(MapRequest(triangles, map_style).iter_steps())
    assert count_shapes(figure, "holes") == 2
    assert "hollow: low stability" in extract_svg_texts(figure)
