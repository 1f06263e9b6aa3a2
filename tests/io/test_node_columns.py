import pandas as pd
import pytest

import graphnmf as gn
from tests.io.reading import TRIANGLES_TEXT, encode_lines, get_edge_weights, read_text


def test_partial_labels_and_unlinked_node():
    network = read_text(TRIANGLES_TEXT, "id,label / a,X / b,X / e,Y / f,Y / z,X")
    assert list(network.nodes.index) == list("abefzcd")
    assert network.labels[network.degrees > 0].count() == 4
    assert "unknown to the links: “z”" in str(network.report)


def test_unique_label_column_is_name():
    network = read_text("a,b / b,c", "Id,Label,Zip,Age / a,Ann,007,3 / b,Bob,008,4 / c,Cy,009,")
    assert list(network.names) == ["Ann", "Bob", "Cy"]
    assert network.labels is None
    assert network.nodes.loc["a", ["Zip", "Age"]].tolist() == ["007", 3]


def test_role_options_override_inference():
    nodes = "id,label,city / a,X,Rome / b,X,Oslo"
    network = read_text("a,b", nodes, node_label="city")
    assert list(network.labels) == ["Rome", "Oslo"]
    assert list(network.nodes["label (file)"]) == ["X", "X"]
    assert read_text("a,b", nodes, node_label="none").labels is None


def test_headerless_node_table():
    assert list(read_text("0 1 / 1 2", "0 7 / 1 7 / 2 9").labels) == ["7", "7", "9"]


def test_id_column_is_inferred_from_edges():
    network = read_text("Ann,Bob", "id,name,class / 1,Bob,x / 2,Ann,y")
    assert list(network.nodes.index) == ["Bob", "Ann"]


def test_single_mode_table_names_that_mode():
    network = read_text("userId,movieId / 1,1 / 1,2", "movieId,title / 1,Up / 2,Heat")
    expected = {"movie:1": "Up", "movie:2": "Heat", "user:1": "user:1"}
    assert dict(zip(network.nodes.index, network.names, strict=True)) == expected


def test_node_table_joins_graph_file():
    pajek = '*Vertices 2 / 1 "Ann" / 2 "Bob" / *Edges / 1 2'
    for nodes in ("id,class / 2,y / 1,x", "name,class / Bob,y / Ann,x"):
        network = read_text(pajek, nodes)
        assert list(zip(network.names, network.labels, strict=True)) == [("Ann", "x"), ("Bob", "y")]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [("id,name / x,X", "none of the network's ids"), ("id,type / a,u / a,v", "different types")],
)
def test_mismatched_node_table_raises(nodes, message):
    with pytest.raises(gn.InputError, match=message):
        read_text("a,b", nodes)


@pytest.mark.parametrize(
    ("network", "nodes"),
    [
        ("Ann,Bo / Bo,Cy / Cy,Ann", "Name,Group / Ann,x / Bo,x / Cy,y"),
        ("Ann,Bo / Bo,Cy", "Ann,x / Bo,x / Cy,y"),
        ("0 1 / 1 2 / 0 2 / 2 3", "0 1 / 1 1 / 2 0 / 3 0"),
        ("Name,Boss / Ann,Bo / Bo,Cy", "Name,Group / Ann,x / Bo,x / Cy,y"),
        ("1\t2\t3 / 1\t5\t1", "id\tlabel\tcluster / 1\tAnn\t1 / 2\tBo\t1 / 5\tCy\t2"),
        ("*Vertices 3 / *Edges / 1 2 / 2 3", "*Vertices 3 / 5 / 5 / 6"),
    ],
)
def test_node_table_is_detected_by_content(network, nodes):
    expected = read_text(network, nodes)
    assert expected.labels.count() == expected.n_nodes
    for files in ([network, nodes], [nodes, network]):
        assert gn.read_network(list(map(encode_lines, files))).fingerprint == expected.fingerprint


@pytest.mark.parametrize(
    "chunks",
    [
        ("a,b / b,c", "c,d / d,a"),
        ("1 2 / 2 3 / 3 4", "4 1 / 1 3 / 2 4"),
        ("u,f / v,g", "u,g / v,h"),
    ],
)
def test_edge_list_chunks_are_not_node_tables(chunks):
    network = gn.read_network(list(map(encode_lines, chunks)))
    assert get_edge_weights(network) == get_edge_weights(read_text(" / ".join(chunks)))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "-20", "0"], [1, -20, 0]),
        (["0.5", "1e3", "NA"], [0.5, 1000.0, None]),
        (["1e20", "2", "3"], [1e20, 2.0, 3.0]),
        (["7", "007", "0"], ["7", "007", "0"]),
        (["+44", "33", "1"], ["+44", "33", "1"]),
        (["1234567890123456789", "1", "2"], ["1234567890123456789", "1", "2"]),
        (["inf", "1", "2"], ["inf", "1", "2"]),
        (["NA", "ZA", ""], ["NA", "ZA", None]),
    ],
)
def test_column_becomes_numeric_only_without_loss(cells, expected):
    rows = "".join(f"{node},{cell}\n" for node, cell in zip("abc", cells, strict=True))
    column = gn.read_network(b"a,b\nb,c", f"id,code\n{rows}".encode()).nodes["code"]
    assert repr([None if pd.isna(value) else value for value in column.tolist()]) == repr(expected)
