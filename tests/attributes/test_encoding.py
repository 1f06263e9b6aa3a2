import gc
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import graphnmf as gn
from graphnmf.attributes import (
    classify_column,
    describe_shared_attributes,
    encode_attributes,
    estimate_attribute_weight,
    list_attribute_columns,
)
from graphnmf.attributes.columns import load_column
from graphnmf.fitting.model import run_steps
from graphnmf.fitting.neighbours import find_nearest_neighbours

BIBLIOGRAPHY = b"""Authors,Title,Year,Source title,Author Keywords
Ash A.; Birch B.,Spectral graph partitioning,2001,J1,graphs; spectra
Birch B.; Cedar C.,Spectral graph drawing,2001,J1,graphs; drawing
Elm E.; Fir F.,Protein folding pathways,2001,J2,proteins; folding
Elm E.; Gum G.,Protein folding rates,2002,J2,proteins; rates
"""


def build_chain(**columns):
    nodes = pd.DataFrame(columns).rename_axis("id")
    source = np.arange(len(nodes) - 1, dtype=np.int32)
    return gn.Network(nodes, source, source + 1, np.ones(len(source)))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([7, 9, 11, 12] * 5, "category"),
        ([7, 9, 11, None] * 5, "category"),
        (list(range(30)) * 3, "category"),
        ([True, False], "category"),
        (["x", "y", None] * 3, "category"),
        ([1, 1, 1, 2, 2, 5] * 5, "number"),
        (list(range(20, 60)) * 3, "number"),
        (["1.5", "2.5", None, "4"], "number"),
        (pd.date_range("2020", periods=9), "number"),
        (["a; b", "b", "c|a"], "list"),
        (["graphs of the world", "kernels on large graphs"], "text"),
        (["复杂网络社区发现", "社区发现算法"], "text"),
        (["u1", "u2", "u3"], None),
        ([None, None], None),
    ],
)
def test_classify_column(values, expected):
    assert classify_column(pd.Series(values)) == expected


def test_class_column_is_rejected_under_any_name():
    network = build_chain(
        label=["a", "b", "a", "b", None, "b"],
        code=[1, 2, 1, 2, 1, 2],
        team=list("xxxyyy"),
        constant=[1] * 6,
    )
    assert list_attribute_columns(network) == ["team"]
    for name in ("label", "code", "team, code"):
        with pytest.raises(gn.InputError, match="known classes"):
            encode_attributes(network, name)
    with pytest.raises(gn.InputError, match=r"not a node column.*team"):
        encode_attributes(network, ["tema"])


def test_encoding_handles_each_type_and_missing_values():
    network = build_chain(
        team=["x", "x", "y", "y", None],
        age=[20.5, 21.5, 50, 60, np.nan],
        tags=["a;b", "a;c", "d;e", "d", None],
        bio=["I study sparse graphs", "Large graphs are fun", "Bread and rye", "Rye on rye", None],
    )
    for columns in ("team", "age", "tags", "bio", "team,age,tags,bio"):
        encoding = encode_attributes(network, columns)
        assert np.linalg.norm(encoding.embedding, axis=1) == pytest.approx([1, 1, 1, 1, 0])
        assert encoding.neighbours[[0, 3], 0].tolist() == [1, 2]
        assert not encoding.similarities[4].any()
    description = describe_shared_attributes(network, "team,tags,bio", 0, 1)
    assert sorted(description.split("; ")) == ["bio: graphs", "tags: a", "team: x"]
    assert describe_shared_attributes(network, "team,age,tags,bio", 0, 3) == ""


def test_ties_create_no_hubs_and_ignore_row_order():
    network = build_chain(team=np.arange(600) // 300)
    encoding = encode_attributes(network, "team")
    assert (encoding.neighbours // 300 == np.arange(600)[:, None] // 300).all()
    assert np.bincount(encoding.neighbours.ravel()).max() < 2 * encoding.neighbours.shape[1]
    assert np.abs(encoding.neighbours - np.arange(600)[:, None]).mean() > 90
    order = np.random.default_rng(0).permutation(600)
    shuffled = encode_attributes(network.select_nodes(order), "team")
    assert (order[shuffled.neighbours] == encoding.neighbours[order]).all()
    assert encode_attributes(network.select_edges(np.arange(9)), "team") is encoding


@pytest.mark.parametrize(("leaf_size", "min_recall"), [(2000, 0.999), (128, 0.9)])
def test_nearest_neighbours_match_brute_force(leaf_size, min_recall):
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((1200, 8), np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    expected = np.argsort(-rows @ rows.T, axis=1)[:, 1:6]
    actual = run_steps(find_nearest_neighbours(rows, 5, rng, 8, leaf_size))
    assert (actual[:, :, None] == expected[:, None]).any(axis=1).mean() >= min_recall


def test_weight_is_zero_only_for_useless_attributes():
    teams = np.arange(400) // 100
    network = build_chain(team=teams, noise=np.random.default_rng(0).permutation(teams))
    useful, useless = (
        estimate_attribute_weight(encode_attributes(network, name), network.source, network.target)
        for name in ("team", "noise")
    )
    assert useful == pytest.approx(0.75**2, abs=0.03)
    assert useless == 0


def test_weight_of_two_mode_network_uses_common_neighbours():
    network = build_chain(team=[*(np.arange(200) // 50), *[None] * 20])
    sources = np.arange(200)
    encoding = encode_attributes(network, "team")
    assert estimate_attribute_weight(encoding, sources, 200 + sources // 10) > 0.4


def test_projection_uses_only_the_papers_of_its_links():
    bibliography = gn.read_network(BIBLIOGRAPHY)
    authors = gn.project(bibliography, "co-authorship")
    for network in (bibliography, authors):
        assert list_attribute_columns(network)[:2] == ["keywords", "titles"]
    ash, birch, cedar = np.argsort(authors.names)[:3]
    assert describe_shared_attributes(authors, "keywords", ash, cedar) == "keywords: graphs"
    assert "partitioning" in describe_shared_attributes(authors, "titles", ash, birch)
    training = authors.select_edges((authors.source != ash) & (authors.target != ash))
    assert describe_shared_attributes(training, "titles", ash, birch) == ""
    assert load_column(authors, "papers")[0].tolist() == authors.nodes["papers"].tolist()
    assert load_column(training, "papers")[0][ash] == 0 < training.nodes["papers"].iloc[ash]
    assert "titles" not in list_attribute_columns(replace(authors, origin=None))


def test_encoding_is_shared_by_splits_and_freed_with_its_network():
    network = gn.read_network(b"a,b\nb,c\nc,d", nodes=b"id,ward\na,x\nb,y\nc,x\nd,y")
    first = weakref.ref(encode_attributes(network.select_nodes(np.arange(4)), "ward"))
    gc.collect()
    assert encode_attributes(network.select_edges(np.arange(1)), "ward") is first()
    del network
    gc.collect()
    assert first() is None
