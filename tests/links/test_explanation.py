from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphnmf as gn
from graphnmf.links import assess, common_neighbours, routes, split_links


def test_common_neighbours_returns_wra_terms(make_network):
    actual = common_neighbours(make_network("ab ac bc bd cd de", [1, 2, 3, 5, 6, 7]), "a", "d")
    assert actual["id"].tolist() == actual["name"].tolist() == ["c", "b"]
    assert actual["evidence"].tolist() == pytest.approx([8 / 11, 6 / 9])


def test_distant_nodes_have_no_common_neighbours(triangles):
    assert common_neighbours(triangles, "a", "f").empty


def test_two_mode_common_neighbours_use_three_hop_paths(make_network):
    ratings = make_network("ax bx by cx cy az")
    types = ["user" if node in "abc" else "item" for node in ratings.nodes.index]
    actual = common_neighbours(replace(ratings, nodes=ratings.nodes.assign(type=types)), "a", "y")
    assert actual["id"].tolist() == ["x", "b", "c"]
    assert actual["evidence"].tolist() == pytest.approx([1 / 6, 1 / 12, 1 / 12])


def test_routes_fall_back_to_three_hop_paths(triangles):
    assert routes(triangles, "a", "d")["route"].tolist() == ["a → c → d"]
    three_hop = routes(triangles, "a", "f")
    assert three_hop["nodes"].tolist() == [("a", "c", "d", "f")]
    assert three_hop["evidence"].item() == pytest.approx(1 / 2 / 3 / 3)


def test_routes_include_relation_names():
    rows = [("a", "b", "eases"), ("a", "g", "binds"), ("g", "b", "causes")]
    network = pd.DataFrame(rows, columns=["source", "target", "relation"])
    assert routes(network, "a", "b")["route"].tolist() == ["a –eases– b", "a –binds– g –causes– b"]


@pytest.mark.parametrize("model", [gn.WNMF(), gn.NMF(), gn.LinkEnsemble(n_folds=1)])
def test_predictions_are_within_three_hops(model):
    graph = nx.disjoint_union(nx.karate_club_graph(), nx.path_graph(6))
    top = model.clone().fit(graph).predictions(10, node=34)
    assert 0 < len(top) <= 2
    assert set(top["through"]) <= {"35", "35 → 36"}


def test_ties_are_broken_by_resource_allocation_then_degree(make_network):
    # Every pair has one common neighbour. z has a lower degree than h, and a has one extra link.
    top = gn.WCN().fit(make_network("ha hb hc hd zx zy aq")).predictions(20)
    pairs = top["source"] + top["target"]
    assert dict(zip(pairs, top["rank"], strict=True)) == (
        {"hq": 1, "xy": 2}
        | dict.fromkeys(["ab", "ac", "ad"], 3)
        | dict.fromkeys(["bc", "bd", "cd"], 6)
    )


def test_tie_at_cutoff_is_broken_over_all_tied_pairs():
    graph = nx.star_graph(40)
    graph.add_edges_from([(100, 101), (101, 102)])
    assert gn.WCN().fit(graph).top_links(1)[["source", "target"]].values.tolist() == [[100, 102]]


def test_predictions_include_hit_rate_of_rank():
    network = gn.load_sample("les-miserables")
    split = split_links(network)
    holdout_model = gn.WRA().fit(split.train)
    top = holdout_model.top_links(30)
    hits = split.mark_hits((network.positions(top["source"]), network.positions(top["target"])))
    model, rates = gn.WRA().fit(network), assess(holdout_model, split).hit_rates
    table = model.predictions(300, hit_rates=rates)
    assert rates["hits"][:2].tolist() == [hits[:10].sum(), hits[10:].sum()]
    assert table["hit_rate"][[0, 15]].tolist() == rates["hit_rate"][:2].tolist()
    merged = model.predictions(10, "Cosette", rates).merge(table, on=["source", "target"])
    assert len(merged) > 0
    np.testing.assert_array_equal(merged["hit_rate_x"], merged["hit_rate_y"])


def test_small_test_set_has_no_hit_rates(triangles):
    split = split_links(triangles)
    assert assess(gn.WRA().fit(split.train), split).hit_rates.empty


def test_link_below_min_weight_reports_file_weight(make_network):
    network = gn.filter_network(make_network("ab bc ac cd", [5, 5, 0.4, 5]), min_weight=1)
    top = gn.WCN().fit(network).top_links().set_index(["source", "target"])
    assert top.loc[("a", "c"), ["new", "file_weight"]].tolist() == [False, 0.4]
    assert top.loc[("b", "d"), "new"]
    assert np.isnan(top.loc[("b", "d"), "file_weight"])


def test_directed_paths_show_the_direction_of_each_link():
    network = gn.read_network(b"source,target\na,b\nb,c\nc,b\nd,a\nd,c\nc,a", directed=True)
    assert set(routes(network, "a", "c")["route"]) == {"a ← c", "a → b ↔ c", "a ← d → c"}
    through = gn.WCN().fit(network).predictions(node="a").set_index("target")["through"]
    assert set(through["c"].split("; ")) == {"the reverse link", "→ b ↔", "← d →"}


def test_directed_routes_include_relation_names():
    rows = b"source,target,relation\na,b,asks\nb,a,pays\nc,b,asks"
    route = routes(gn.read_network(rows, directed=True), "a", "c")["route"].item()
    assert route == "a –asks→ ←pays– b ←asks– c"
