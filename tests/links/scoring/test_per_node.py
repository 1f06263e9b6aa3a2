import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphnmf as gn
from graphnmf.links import METHODS
from graphnmf.links.scoring import per_node

GRAPHS = {
    "hubs": nx.barabasi_albert_graph(70, 1, seed=0),
    "components": nx.disjoint_union(nx.grid_2d_graph(4, 30), nx.star_graph(8)),
    "directed": nx.DiGraph(nx.scale_free_graph(60, seed=0)),
}


def assert_matches_single_lists(model, n, nodes):
    table = model.top_links_per_node(n, nodes)
    expected = pd.concat([model.predictions(n, node) for node in nodes], ignore_index=True)
    assert len(expected) > 0
    pd.testing.assert_frame_equal(table, expected[table.columns], check_dtype=False, rtol=1e-5)


@pytest.mark.parametrize("method", ["WCN", "L3", "NMF", "WNMF-WRA", "Ensemble"])
@pytest.mark.parametrize("shape", GRAPHS)
def test_lists_match_those_of_single_nodes(shape, method):
    network = gn.as_network(GRAPHS[shape])
    model = gn.LinkEnsemble(n_folds=1) if method == "Ensemble" else METHODS[method].clone()
    assert_matches_single_lists(model.fit(network), 4, network.nodes.index[::-7])


@pytest.mark.parametrize("method", ["WMI-WRA", "LO"])
def test_lists_omit_negative_scores(clustered, method):
    assert_matches_single_lists(METHODS[method].clone().fit(clustered), 100, [0, 1])


def test_lists_respect_the_target_relation():
    model = gn.WNMF(relation="author-paper").fit(gn.load_sample("bibliography"))
    assert_matches_single_lists(model, 3, model.network_.nodes.index[::60])


def test_default_covers_all_nodes_and_repeated_nodes_count_once(clustered):
    model = gn.WRA().fit(clustered)
    assert model.top_links_per_node(2)["source"].tolist() == list(np.arange(60).repeat(2))
    assert model.top_links_per_node(1, [5, 3, 5])["source"].tolist() == [5, 3]
    assert model.top_links_per_node(0).empty
    assert model.top_links_per_node(nodes=[]).empty
    with pytest.raises(gn.InputError):
        model.top_links_per_node(-1)


@pytest.mark.parametrize("method", ["WRA", "WMI-WAA", "L3"])
@pytest.mark.parametrize("graph_type", [nx.Graph, nx.DiGraph])
def test_twins_share_one_search(monkeypatch, graph_type, method):
    graph = graph_type()
    graph.add_edges_from([(0, 1), (1, 2), (2, 0), (2, 3)], weight=1)
    graph.add_weighted_edges_from((leaf, 0, 1 + leaf % 2) for leaf in range(4, 200))
    graph.add_weighted_edges_from((0, leaf, 1) for leaf in range(200, 300))
    graph.add_weighted_edges_from((leaf, 1, 1) for leaf in range(300, 400))
    model = METHODS[method].clone().fit(graph)
    search_rows, searched = per_node.search_rows, []

    def record_search(*arguments):
        searched.extend(arguments[-2])
        return search_rows(*arguments)

    monkeypatch.setattr(per_node, "search_rows", record_search)
    table = model.top_links_per_node(3)
    assert 0 < len(set(searched)) < 40
    monkeypatch.setattr(per_node, "_MIN_TWINS", 1000)
    pd.testing.assert_frame_equal(table, model.top_links_per_node(3))


@pytest.mark.parametrize("directed", [False, True])
def test_tables_record_whether_pairs_are_ordered(directed):
    model = gn.WRA(directed=directed).fit(GRAPHS["directed"])
    for table in (model.top_links(), model.predictions(), model.top_links_per_node()):
        assert table.attrs["directed"] is directed
