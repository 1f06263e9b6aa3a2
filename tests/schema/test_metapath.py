from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphnmf as gn
from graphnmf.metapaths import Schema, default_types
from graphnmf.schema.metapath import MAX_PATHS, count_suffix_instances, iter_paths_between
from graphnmf.schema.notation import build_letter_notation, build_word_notation, parse_path


def test_schema_counts_nodes_and_links(small, tangled):
    schema = Schema(small)
    assert schema.types.to_numpy().tolist() == [["author", 3], ["paper", 3], ["venue", 1]]
    assert schema.relations.to_numpy().tolist() == [
        ["author", "paper", "author-paper", 4, False],
        ["paper", "venue", "paper-venue", 2, False],
    ]
    links = Schema(tangled).relations.set_index("relation")["links"]
    assert links.to_dict() == tangled.edges["relation"].value_counts().to_dict()


def test_untyped_nodes_are_ignored(typed):
    schema = Schema(typed(["a1 p1", "a2 p1", "a1 x1", "x1 x2"]))
    assert schema.relations["links"].tolist() == [2]


def test_untyped_network_raises(triangles):
    with pytest.raises(gn.InputError, match="whose nodes have types"):
        gn.MultiWPathSim().fit(triangles)


def test_path_enumeration_matches_brute_force(tangled):
    schema = Schema(tangled)
    hops = [hop for outgoing in schema.hops.values() for hop in outgoing]
    expected = {
        chain
        for length in (2, 3, 4)
        for chain in product(hops, repeat=length)
        if [hop.source for hop in chain] + ["venue"] == ["author"] + [hop.target for hop in chain]
    }
    actual = [path.hops for path in iter_paths_between(schema, "author", "venue", range(2, 5))]
    assert set(actual) == expected
    assert len(actual) == len(expected)


def test_path_count_is_capped_with_a_note(typed):
    network = typed(f"a{i} p{j} 1 r{k}" for i, j, k in product(range(2), range(2), range(30)))
    model = gn.MultiWPathSim("author", min_length=8, max_length=12).fit(network)
    assert len(model.paths_) == MAX_PATHS
    assert f"more than {MAX_PATHS} meta-paths" in model.notes_[0]


def test_instance_counts_ignore_weights(tangled, dense):
    schema = Schema(tangled)
    path = parse_path(schema, "author-[writes]-paper-paper-venue")
    matrices, _ = dense(tangled, path)
    expected = np.linalg.multi_dot([(matrix > 0).to_numpy(int) for matrix in matrices]).sum()
    assert count_suffix_instances(schema, path)[0].sum() == expected > 0


@pytest.mark.parametrize(
    "text",
    [
        "author-[writes]-paper-venue",
        " author - writes - paper - in - venue ",
        "A[writes]PV",
        "a[writes]pv",
        "Author-[Writes]-Paper-Venue",
        "author → writes → paper -> venue",
        ("author", "writes", "paper", "venue"),
        ["author", "writes", "paper", "in", "venue"],
    ],
)
def test_all_notations_parse_to_the_same_path(tangled, text):
    path = parse_path(Schema(tangled), text)
    assert (path.types, path.relations) == (("author", "paper", "venue"), ("writes", "in"))


@pytest.mark.parametrize("text", ["", "author", "author-venue", "AXA", "author-[in]-paper", 3])
def test_invalid_path_error_lists_types(tangled, text):
    with pytest.raises(gn.InputError, match="The types are author, paper, venue"):
        parse_path(Schema(tangled), text)


def test_type_names_may_share_an_initial_or_contain_a_hyphen(typed):
    names = {"g": "gene", "s": "gene-set", "e": "side-effect", "d": "drug", "i": "disease"}
    schema = Schema(typed(["g1 s1", "g1 d1", "d1 e1", "d1 i1"], names))
    path = parse_path(schema, "gene-set-gene-drug-side-effect-drug-disease")
    assert path.types == ("gene-set", "gene", "drug", "side-effect", "drug", "disease")
    assert build_letter_notation(schema).format_path(path) == "Gene-GeneDrSDrDi"


@settings(max_examples=60)
@given(st.lists(st.text("abA-", min_size=1, max_size=3), min_size=3, max_size=3, unique=True))
def test_word_notation_round_trips(typed, names):
    rows = ["x1 y1", "y1 z1", "x1 z1", "x1 x2"]
    schema = Schema(typed(rows, dict(zip("xyz", names, strict=True))))
    for path in iter_paths_between(schema, names[0], names[1], range(1, 4)):
        assert parse_path(schema, build_word_notation(schema).format_path(path)) == path
        assert parse_path(schema, path.types) == path


@pytest.mark.parametrize(
    ("sample", "expected"),
    [("bibliography", "author"), ("southern-women", "woman"), ("countries", "country")],
)
def test_default_types_of_samples(sample, expected):
    assert default_types(gn.load_sample(sample)) == (expected, expected)


@pytest.mark.parametrize("name", ["dblp", "acm"])
def test_real_bibliographies_default_to_authors(load_real_network, name):
    assert default_types(load_real_network(f"typed/{name}")) == ("author", "author")
