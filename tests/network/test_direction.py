import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphnmf as gn

GRAPHML = (
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph edgedefault="{}">'
    '<node id="a"/><node id="b"/><node id="c"/>'
    '<edge source="b" target="a"/><edge source="b" target="c" {}/></graph></graphml>'
)
PAJEK = '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n{}\n2 1\n{}2 3\n'


def list_arcs(network):
    return " ".join(sorted(network.names[network.arcs.tails] + network.names[network.arcs.heads]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("source,target\nb,a\nb,c", None),
        ("source,target\na,b\nb,a\nb,c\nc,b", None),
        ("source,target,weight\na,b,1\nb,a,2\nb,c,1\nc,b,5", None),
        ("source,target\na,b\nb,a\nc,b", "ab ba cb"),
        ("citing,cited\nb,a\nb,c", "ba bc"),
        ("Alter ID,Ego ID\na,b\nc,b", "ba bc"),
        ("from,to\nb,a\nb,c", None),
        ("Source,Target,Type\nb,a,Directed\nb,c,Directed", "ba bc"),
        ("Source;Target;TYPE\nb;a;directed\nb;c;undirected", "ba bc cb"),
        ("Source,Target,Type\na,b,Undirected\nb,a,Undirected\nb,c,Undirected", None),
        (",a,b,c\na,0,0,0\nb,1,0,1\nc,0,0,0", "ba bc"),
        (",c,b,a\na,0,0,0\nb,1,0,1\nc,0,0,0", "ba bc"),
        (",a,b,c\na,0,1,1\nb,0,0,1\nc,0,0,0", None),
        (",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0", None),
        ("name,friend1,friend2\na,b,c\nb,c,\nc,d,\nd,a,b", "ab ac bc cd da db"),
        ("digraph { b -> a; b -> c }", "ba bc"),
        ("digraph { b -> a; a -> b }", None),
        ("graph { b -- a; a -- b; b -- c }", None),
        (GRAPHML.format("directed", ""), "ba bc"),
        (GRAPHML.format("undirected", ""), None),
        (GRAPHML.format("directed", 'directed="false"'), "ba bc cb"),
        (GRAPHML.format("undirected", 'directed="true"'), "ab ba bc"),
        (PAJEK.format("*Arcs", ""), "ba bc"),
        (PAJEK.format("*Arcs\n*Edges", ""), None),
        (PAJEK.format("*Arcs", "*Edges\n"), "ba bc cb"),
        ('{"directed": true, "links": [{"source": "b", "target": "a"}]}', "ba"),
    ],
)
def test_direction_is_inferred_and_stated(text, expected):
    network = gn.read_network(text.encode())
    assert (list_arcs(network) if network.directed else None) == expected
    assert network.report.options["directed"] == network.directed
    assert ("are directed" if expected else "are undirected") in str(network.report)


def test_option_overrides_inference_and_leaves_the_undirected_links():
    once, mixed = b"source,target\nb,a\nb,c", b"source,target,weight\na,b,1\nb,a,2\nc,b,4"
    assert list_arcs(gn.read_network(once, directed=True)) == "ba bc"
    directed, undirected = gn.read_network(mixed), gn.read_network(mixed, directed=False)
    assert not undirected.directed
    assert directed.edges.equals(undirected.edges)
    assert directed.directed_edges["weight"].tolist() == [1, 2, 4]
    assert directed.fingerprint != undirected.fingerprint == directed.to_undirected().fingerprint


@pytest.fixture
def typed():
    rows = ["p,q,cites", "q,p,cites", "r,p,cites", "q,r,similar", "x,p,wrote", "x,r,wrote"]
    nodes = b"id,type\np,paper\nq,paper\nx,author\nr,paper"
    return gn.read_network("\n".join(["source,target,relation", *rows]).encode(), nodes)


def test_each_relation_has_its_own_direction(typed):
    assert set(typed.relation[typed.is_directed_link]) == {"cites"}
    assert typed.reciprocity == pytest.approx(2 / 3)
    assert typed.directed_adjacency.nnz == 9


def test_declared_relation_within_a_type_is_directed_between_types_too():
    graph = nx.DiGraph(["ab", "ac", "bd"])
    nx.set_node_attributes(graph, {"a": "factor", "b": "factor", "c": "gene", "d": "gene"}, "type")
    assert set(gn.as_network(graph).to_networkx().edges) == set(graph.edges)
    graph.remove_edge("a", "b")
    assert not gn.as_network(graph).directed


def test_types_that_are_not_roles_do_not_remove_direction():
    nodes = b"id,type\na,staff\nb,staff\nc,student\nd,student"
    network = gn.read_network(b"source,target\na,b\nc,a\na,c\nd,b\nd,c", nodes)
    assert network.is_directed_link.all()
    assert list_arcs(network) == "ab ac ca db dc"


@pytest.fixture
def digraph():
    graph = nx.gnp_random_graph(25, 0.2, seed=0, directed=True)
    rng = np.random.default_rng(0)
    for _, _, data in graph.edges(data=True):
        data.update(weight=float(rng.integers(1, 9)), time=int(rng.integers(2000, 2010)))
    return nx.relabel_nodes(graph, dict(enumerate(map(str, rng.permutation(25)))))


def get_weights(graph):
    graph = graph.to_networkx() if isinstance(graph, gn.Network) else graph
    assert graph.is_directed()
    return {(tail, head): weight for tail, head, weight in graph.edges(data="weight")}


def test_matrix_and_reciprocity_agree_with_networkx(digraph):
    network = gn.as_network(digraph)
    np.testing.assert_array_equal(network.directed_adjacency.toarray(), nx.to_numpy_array(digraph))
    assert network.reciprocity == pytest.approx(nx.reciprocity(digraph))
    assert nx.to_dict_of_dicts(network.to_networkx()) == nx.to_dict_of_dicts(digraph)


def test_selections_keep_direction(digraph):
    network = gn.as_network(digraph).sorted_by_id
    assert get_weights(network) == get_weights(digraph)
    subset = network.select_nodes(np.arange(20)[::-1])
    assert get_weights(subset) == get_weights(digraph.subgraph(subset.nodes.index))
    early = digraph.edge_subgraph((a, b) for a, b, t in digraph.edges(data="time") if t < 2005)
    assert get_weights(network.select_events(network.events.time < 2005)) == get_weights(early)
    kept = network.select_arcs(network.directed_edges["time"].to_numpy() < 2005)
    assert get_weights(kept) == get_weights(early)
    # Nothing of a removed arc remains in the undirected view either.
    assert kept.events.time.max() < 2005
    is_one_way = kept.arc_weight.min(axis=1) == 0
    np.testing.assert_array_equal(kept.weight[is_one_way], kept.arc_weight[is_one_way].sum(axis=1))


def test_training_weights_do_not_reveal_a_later_reverse_arc():
    rows = "a,b,1,2001\nb,c,1,2001\nc,a,1,2001\nb,a,1,2005"
    split = gn.links.split_links(gn.read_network(f"source,target,weight,year\n{rows}".encode()))
    assert (split.split_type, list_arcs(split.hidden)) == ("future", "ba")
    assert split.train.weight.tolist() == [1, 1, 1]


def test_minimum_weight_tests_each_arc():
    rows = "a,b,1\nb,a,5\nb,c,2\nc,b,3\nc,d,4"
    network = gn.read_network(f"source,target,weight\n{rows}".encode(), min_weight=4)
    assert get_weights(network) == {("b", "a"): 5, ("c", "d"): 4}
    assert network.weight.tolist() == [5, 4]
    assert gn.held_below_cutoff(network, list("abc"), list("bab")).tolist() == [True, False, True]
    # Merging a into d swaps the order of the endpoints.
    merged = gn.tidy(network, {"a": "d"})
    assert gn.held_below_cutoff(merged, list("db"), list("bd")).tolist() == [True, False]


def test_arc_that_reaches_the_minimum_weight_later_is_a_test_arc():
    rows = "a,b,2,2001\nb,c,2,2001\nc,a,2,2001\nb,a,1,2001\nb,a,1,2005\nc,b,2,2005"
    network = gn.read_network(f"source,target,weight,year\n{rows}\nc,d,2,2005".encode())
    split = gn.links.split_links(gn.filter_network(network, min_weight=2))
    assert (list_arcs(split.train), list_arcs(split.hidden)) == ("ab bc ca", "ba cb")


@pytest.mark.parametrize(("directed", "expected"), [(True, {"ac"}), (False, {"ac", "ca"})])
def test_unordered_predictions_are_exported_both_ways(directed, expected):
    predicted = pd.DataFrame({"source": ["a"], "target": ["c"], "score": [1.0]})
    predicted.attrs["directed"] = directed
    text = gn.io.serialize_graph(nx.DiGraph(["ab", "bc"]), "graphml", predicted=predicted)
    edges = nx.parse_graphml(text).edges(data="predicted")
    assert {source + target for source, target, is_predicted in edges if is_predicted} == expected


def test_merged_nodes_keep_direction():
    network = gn.read_network(b"source,target,weight\na,b,1\nb,c,2\nc,d,4", directed=True)
    assert get_weights(gn.tidy(network, {"c": "a"})) == {
        ("a", "b"): 1,
        ("b", "a"): 2,
        ("a", "d"): 4,
    }


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "csv", "xlsx"])
def test_exports_keep_direction(typed, tmp_path, suffix):
    path = tmp_path / f"network.{suffix}"
    for network in (typed, gn.as_network(nx.DiGraph(["ba", "bc"]))):
        gn.write_network(network, path)
        restored = gn.read_network(path)
        assert get_weights(restored) == get_weights(network)
        assert restored.is_directed_link.sum() == network.is_directed_link.sum()


def test_files_of_several_relations_keep_their_directions(tmp_path):
    (tmp_path / "advice.csv").write_text("asker,adviser,year\nc,a,2001\na,c,2003\nc,b,2002")
    (tmp_path / "friends.csv").write_text("source,target\nd,b\nb,c")
    options = {"advice.csv": {"two_mode": False}}
    network = gn.read_network(sorted(tmp_path.iterdir(), reverse=True), file_options=options)
    advice = network.directed_edges.query("relation == 'advice'")
    times = pd.Series(advice["time"].array, advice["source"] + advice["target"]).to_dict()
    assert times == {"ca": 2001, "ac": 2003, "cb": 2002}
    assert set(network.relation[network.is_directed_link]) == {"advice"}


@pytest.mark.parametrize(
    ("name", "reciprocity"),
    [
        ("labelled/email_eu_core", 0.71),
        ("labelled/polblogs", 0.24),
        ("attributed/cora", 0.06),
        ("attributed/krackhardt", 0.47),
        ("attributed/addhealth", 1),
        ("weighted/usairport500", 1),
    ],
)
def test_real_networks_have_their_published_reciprocity(load_real_network, name, reciprocity):
    assert load_real_network(name, None).reciprocity == pytest.approx(reciprocity, abs=0.005)
