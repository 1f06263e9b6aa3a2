import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial import Delaunay, KDTree
from scipy.spatial.distance import pdist

import graphnmf as gn
from graphnmf.io.convert import as_network
from graphnmf.layout import backbone, embedding_map, layout

EDGE_CASES = {
    "one node": nx.empty_graph(1),
    "one link": nx.path_graph(2),
    "no links": nx.empty_graph(30),
    "star": nx.star_graph(60),
    "complete": nx.complete_graph(30),
    "path": nx.path_graph(50),
    "components": nx.disjoint_union_all([nx.complete_graph(size) for size in range(1, 9)]),
    "weights": nx.Graph([(node, node + 1, {"weight": 10.0**node}) for node in range(-6, 7)]),
}


def compute_neighbour_purity(points, labels):
    labels = np.asarray(labels)
    return (labels[KDTree(points).query(points, 6)[1][:, 1:]] == labels[:, None]).mean()


def shuffle_nodes(network):
    return network.select_nodes(np.random.default_rng(1).permutation(network.n_nodes))


@pytest.mark.parametrize("name", [*EDGE_CASES, *gn.SAMPLES])
def test_layout_separates_nodes_within_unit_square(name):
    network = as_network(EDGE_CASES[name]) if name in EDGE_CASES else gn.load_sample(name)
    points = layout(network)
    assert points.shape == (network.n_nodes, 2)
    assert ((points >= 0) & (points <= 1)).all()
    assert pdist(points).min(initial=1) > 0.15 / np.sqrt(network.n_nodes)


def test_layout_separates_planted_communities():
    network = gn.PlantedPartition(1000, 8).generate()
    assert compute_neighbour_purity(layout(network), network.labels) > 0.9


def test_layout_unfolds_grid():
    grid = nx.grid_2d_graph(15, 15)
    assert np.corrcoef(pdist(layout(as_network(grid))), pdist(list(grid)))[0, 1] > 0.97


def test_isolated_nodes_do_not_shrink_largest_component():
    graph = nx.gnm_random_graph(400, 2000, seed=0)
    graph.add_nodes_from(range(400, 480))
    points = layout(as_network(graph))
    assert np.ptp(points[:400], axis=0).max() > 0.8
    assert (Delaunay(points[:400]).find_simplex(points[400:]) < 0).all()


def test_layout_depends_on_seed_but_not_node_order():
    network = gn.load_sample("les-miserables")
    shuffled = shuffle_nodes(network)
    indices = shuffled.positions(network.nodes.index)
    assert np.array_equal(layout(shuffled)[indices], layout(network))
    assert not np.allclose(layout(network, random_state=1), layout(network))


@pytest.mark.parametrize("n", [100, 3000])
def test_embedding_map_preserves_high_dimensional_clusters(n):
    labels = np.arange(n) % 10
    embedding = np.eye(30)[labels] + 0.4 * np.random.default_rng(0).random((n, 30))
    assert compute_neighbour_purity(embedding_map(embedding), labels) > 0.95


@pytest.mark.parametrize("shape", [(1, 3), (2, 1), (6, 2), (600, 4)])
@pytest.mark.parametrize("value", [0.0, 1.0])
def test_embedding_map_separates_duplicate_rows(shape, value):
    points = embedding_map(np.full(shape, value))
    assert ((points >= 0) & (points <= 1)).all()
    assert len(np.unique(points, axis=0)) == shape[0]


def test_backbone_keeps_network_within_limits(triangles):
    nodes, rows = backbone(triangles, 6, 7)
    assert (nodes.tolist(), rows.tolist()) == (list(range(6)), list(range(7)))


@pytest.mark.parametrize("generator", [gn.PlantedPartition, gn.WeightedPartition])
def test_backbone_is_connected_and_covers_every_community(generator):
    network = generator(3000, 10, hubs=True).generate()
    nodes, rows = backbone(network, 300, 400)
    assert (len(nodes), len(rows)) == (300, 400)
    subgraph = nx.from_pandas_edgelist(network.edges.iloc[rows])
    assert set(subgraph) == set(network.nodes.index[nodes])
    assert nx.is_connected(subgraph)
    assert network.labels.iloc[nodes].value_counts().reindex(network.labels.unique()).min() >= 15


def test_backbone_is_invariant_to_node_order():
    def get_backbone_links(network):
        rows = backbone(network, 100, 150)[1]
        return set(map(frozenset, network.edges.iloc[rows][["source", "target"]].to_numpy()))

    network = gn.PlantedPartition(500).generate()
    assert get_backbone_links(shuffle_nodes(network)) == get_backbone_links(network)


def test_backbone_spans_pairs_with_several_relations():
    source, target = np.array([[0, 0, 1, 1], [1, 1, 2, 2]], dtype=np.int32)
    nodes = pd.DataFrame(index=pd.Index(list("abc"), name="id"))
    network = gn.Network(nodes, source, target, np.array([9.0, 8, 1, 2]), pd.Categorical([*"xyxy"]))
    assert backbone(network, 3, 2)[1].tolist() == [0, 3]


def test_keyword_map_keeps_its_clusters_together(data_directory):
    records = gn.read_network(data_directory / "records" / "black-silicon-wos.txt")
    network = gn.project(records, "keywords")
    labels, points = gn.MNMF().fit(network).labels_, layout(network)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    assert (labels[distances.argsort(axis=1)[:, 1:7]] == labels[:, None]).mean() > 0.7
