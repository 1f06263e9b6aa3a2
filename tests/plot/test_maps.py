import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import graphnmf as gn
from graphnmf.fitting.model import run_steps
from graphnmf.plot.network_map.colouring import Colouring
from graphnmf.plot.network_map.curves import build_link_paths
from graphnmf.plot.network_map.labels import LabelPlacer
from graphnmf.plot.network_map.model import MAX_RELATIVE_AREA, NetworkMap
from graphnmf.plot.network_map.scene import Viewport, compute_node_weights, iter_scene_steps
from graphnmf.plot.network_map.style import MapStyle, make_overlay_links, make_path_overlay
from graphnmf.plot.network_map.views import MapView, apply_view, build_map, iter_view_steps

LARGE_VIEWPORT = Viewport(5000, 50_000)
SHAPES = {
    "one node": nx.empty_graph(1),
    "star": nx.star_graph(300),
    "clique": nx.complete_graph(80),
    "path": nx.path_graph(200),
    "components": nx.disjoint_union_all([nx.complete_graph(size % 9 + 1) for size in range(60)]),
    "extreme weights": nx.Graph([(n, n + 1, {"weight": 10.0 ** (50 * n)}) for n in range(-6, 7)]),
}


@pytest.mark.parametrize("node_size", [1, 2])
@pytest.mark.parametrize("shape", SHAPES)
def test_nodes_are_visible_within_bounds_and_do_not_overlap(shape, node_size):
    scene = run_steps(
        iter_scene_steps(gn.as_network(SHAPES[shape]), LARGE_VIEWPORT._replace(node_size=node_size))
    )
    points, radii = scene.points, scene.radii
    gaps = cdist(points, points) - radii - radii[:, None]
    assert gaps[~np.eye(len(points), dtype=bool)].min(initial=0) > -1e-6
    assert radii.min() > 1
    assert (
        np.abs(points - np.divide(scene.extent, 2)) + radii[:, None]
        <= np.divide(scene.extent, 2) + 1e-6
    ).all()


def test_radius_grows_with_degree_and_component_size():
    graph = nx.disjoint_union_all([nx.cycle_graph(100), nx.cycle_graph(4)])
    graph.add_edges_from((0, node) for node in range(2, 30))
    radii = run_steps(iter_scene_steps(gn.as_network(graph), LARGE_VIEWPORT)).radii
    assert radii[0] > 2 * radii[50] > 3 * radii[101]


def test_large_scene_yields_many_steps():
    network = gn.PlantedPartition(3000, 10).generate()
    assert sum(1 for _ in iter_scene_steps(network, Viewport(500, 600))) > 300


def test_community_view_includes_nodes_outside_backbone():
    network = gn.PlantedPartition(600, 3).generate()
    labels, small = np.arange(600) % 3, Viewport(250, 5000)
    map_style = MapStyle(Colouring.from_groups(labels, "abc"))
    full_map = build_map(
        run_steps(iter_view_steps(network, labels, MapView(), small)), map_style, MapView()
    )
    assert full_map.caption.startswith("A backbone of 250 of the 600 nodes")
    community_map = build_map(
        run_steps(iter_view_steps(network, labels, MapView(1), small)), map_style, MapView(1)
    )
    assert community_map.scene.is_complete
    assert list(community_map.scene.network.nodes.index) == list(network.nodes.index[1::3])
    assert [key.text for key in community_map.style.build_legend()] == ["1 · b (200 nodes)"]


def test_overview_scales_by_member_count_and_sums_weights():
    network = gn.as_network(nx.complete_bipartite_graph(8, 3))
    labels = np.array([0] * 8 + [1, 1, -1])
    scene = run_steps(iter_view_steps(network, labels, MapView(overview=True), LARGE_VIEWPORT))
    assert scene.network.weight.tolist() == [16]
    assert (scene.radii[0] / scene.radii[1]) ** 2 == pytest.approx(4)


def test_path_overlay_deduplicates_links_and_prioritizes_their_labels(triangles):
    map_style = MapStyle(
        Colouring.make_uniform(6), make_path_overlay([[5, 3, 2], [5, 3, 4]], "red"), {"why": "red"}
    )
    network_map = build_map(
        run_steps(iter_scene_steps(triangles, LARGE_VIEWPORT)), map_style, MapView()
    )
    assert [(link["from"], link["to"]) for link in map_style.links] == [(5, 3), (3, 2), (3, 4)]
    assert network_map.rank_label_candidates()[:4].tolist() == [5, 3, 2, 4]
    assert map_style.build_legend()[0][:3] == ("━", "red", "why")


@pytest.mark.parametrize("seed", range(5))
def test_labels_overlap_neither_labels_nor_other_groups(seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(8), 10)
    points = rng.uniform(60, 340, (8, 2))[groups] + rng.normal(0, 14, (80, 2))
    placer = LabelPlacer(points, np.full(80, 2.0), groups, (400, 400))
    group_labels = [
        (node, placer.place_group_label(node, [(70, 14)])[1], (35, 7)) for node in range(0, 80, 10)
    ]
    node_labels = [(node, placer.place_node_label(node, (24, 7)), (12, 3.5)) for node in range(80)]
    boxes = [
        (node, np.array(position[:2]), np.array(half_size))
        for node, position, half_size in group_labels + node_labels
        if position
    ]
    assert len(boxes) > 25
    for index, (node, centre, half_size) in enumerate(boxes):
        covered = (np.abs(points - centre) < half_size + 2 - 1e-9).all(axis=1)
        assert set(groups[covered]) <= {groups[node]}
        for _, other, other_half_size in boxes[:index]:
            assert (np.abs(centre - other) >= half_size + other_half_size - 1e-9).any()


def build_full_map(network, map_style):
    return NetworkMap(run_steps(iter_scene_steps(network, LARGE_VIEWPORT)), map_style)


@pytest.fixture(scope="module")
def directed():
    return gn.as_network(nx.DiGraph([(1, 0), (1, 2), (2, 1), (2, 3)]))


def test_links_are_oriented_and_count_their_arrowheads(directed):
    scene = build_full_map(directed, MapStyle(Colouring.make_uniform(4))).scene
    pairs = map(tuple, directed.nodes.index.to_numpy()[scene.link_endpoints].tolist())
    assert dict(zip(pairs, scene.arrow_counts, strict=True)) == {(1, 0): 1, (1, 2): 2, (2, 3): 1}


@pytest.mark.parametrize(("is_directed", "predicted"), [(None, (3, 0, 1)), (False, (0, 3, 0))])
def test_overlay_arrows_follow_the_prediction_and_the_network(directed, is_directed, predicted):
    path = directed.positions([3, 2, 1]).tolist()
    links = [*make_overlay_links(np.array([3]), np.array([0]), "red")]
    links += make_path_overlay([path], "pink")
    map_style = MapStyle(Colouring.make_uniform(4), links, is_directed=is_directed)
    oriented = build_full_map(directed, map_style).orient_overlay(links)
    actual = [(link["from"], link["to"], link["arrows"]) for link in oriented]
    assert actual == [predicted, (path[1], path[0], 1), (*sorted(path[1:]), 0)]


def test_arrowheads_touch_the_borders_of_their_nodes():
    points, radii = np.array([[[0.0, 0], [100, 0]]]), np.array([[5, 10]])
    arrowheads = build_link_paths(points, radii, np.array([2]), 4, 0.1).arrowheads
    tips = arrowheads.vertices[::4]
    assert np.linalg.norm(tips - points[0, ::-1], axis=1) == pytest.approx([10, 5], rel=0.02)


@pytest.mark.parametrize("sizes", [[0, 1, 4, 9, np.nan, 100], [-3, -2, 0, 1, np.inf, 2]])
def test_custom_sizes_order_the_radii_and_the_labels(triangles, sizes):
    map_style = MapStyle(Colouring.make_uniform(6), sizes=np.array(sizes), size_label="score")
    network_map = build_full_map(triangles, map_style)
    radii = network_map.radii
    assert (np.diff(radii[[0, 1, 2, 3, 5]]) > 0).all()
    assert radii[4] == radii[0] > 0
    assert (radii**2).sum() <= MAX_RELATIVE_AREA * (network_map.scene.radii**2).sum()
    assert network_map.rank_label_candidates()[:3].tolist() == [5, 3, 2]
    assert map_style.build_legend()[0].text == f"score: {sizes[0]} to {sizes[-1]}"


def test_community_view_keeps_the_sizes_and_stability_of_its_members():
    colouring, values = Colouring.from_groups(np.arange(6) % 2, "ab"), np.arange(6) / 5
    map_style, _ = apply_view(MapStyle(colouring, sizes=values, stability=values), MapView(1))
    assert map_style.sizes.tolist() == map_style.stability.tolist() == [0.2, 0.6, 1]


def test_association_strength_does_not_size_the_nodes():
    network = gn.project(
        gn.load_sample("bibliography"), "co-authorship", normalization="association strength"
    )
    for labels, view in [(np.empty(0), MapView()), (np.arange(network.n_nodes) % 2, MapView(1))]:
        scene = run_steps(iter_view_steps(network, labels, view, LARGE_VIEWPORT))
        assert scene.sized_by == "number of papers"
        assert (
            compute_node_weights(scene.network)[0].tolist()
            == scene.network.nodes["papers"].tolist()
        )


def test_links_start_with_a_spanning_tree():
    network = gn.as_network(nx.gnm_random_graph(60, 600, seed=0))
    endpoints = run_steps(iter_scene_steps(network, LARGE_VIEWPORT)).link_endpoints
    assert len(endpoints) == 600
    assert nx.is_tree(nx.Graph(endpoints[:59].tolist()))


def test_group_label_covers_grey_nodes_but_no_members_on_a_dense_map():
    points = np.mgrid[5:400:10, 5:400:10].reshape(2, -1).T.astype(float)
    is_member = np.linalg.norm(points - 200, axis=1) < 50
    placer = LabelPlacer(points, np.full(1600, 3.0), is_member - 1, (400, 400))
    _, position = placer.place_group_label(20 * 40 + 20, [(70, 14)])
    offsets = np.abs(points[is_member] - position[:2])
    assert not (offsets < (35, 7)).all(axis=1).any()
    assert np.linalg.norm(offsets, axis=1).min() < 25
