from functools import reduce

import networkx as nx
import numpy as np
import pytest

import graphnmf as gn
from graphnmf.evaluation.protocol import Protocol
from graphnmf.fitting.model import run_steps
from graphnmf.metapaths import Schema
from graphnmf.metapaths.holdout import fit_holdout
from graphnmf.schema.metapath import iter_paths_between
from graphnmf.schema.notation import (
    build_letter_notation,
    build_word_notation,
    format_chain,
    parse_path,
)

N_PAPERS, N_AUTHORS = 60, 12
PAPERS = [f"p{index:02}" for index in range(N_PAPERS)]
_rng = np.random.default_rng(0)
# The first ten papers receive most citations, and some citations are mutual.
_DENSITIES = np.where(np.arange(N_PAPERS) < 10, 0.5, 0.03)
CITES = (_rng.random((N_PAPERS, N_PAPERS)) < _DENSITIES) * _rng.integers(1, 4, (N_PAPERS, N_PAPERS))
np.fill_diagonal(CITES, 0)
WRITES = np.eye(N_AUTHORS)[np.arange(N_PAPERS) % N_AUTHORS].T
YEARS = _rng.integers(2000, 2010, CITES.shape)


def build_network(has_inverse=False, has_times=False):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(PAPERS, type="paper")
    graph.add_nodes_from((f"a{index:02}" for index in range(N_AUTHORS)), type="author")
    for author, paper in np.argwhere(WRITES):
        graph.add_edge(f"a{author:02}", PAPERS[paper], relation="writes", weight=1)
    for tail, head in np.argwhere(CITES):
        data = {"weight": CITES[tail, head]} | ({"time": YEARS[tail, head]} if has_times else {})
        graph.add_edge(PAPERS[tail], PAPERS[head], relation="cites", **data)
        if has_inverse:
            graph.add_edge(PAPERS[head], PAPERS[tail], relation="cited by", **data)
    return gn.as_network(graph)


@pytest.fixture(scope="module")
def network():
    return build_network()


def test_directed_relation_is_enumerated_as_two_steps(network):
    table = gn.MultiWPathSim("author", max_length=3).fit(network).paths_
    assert table["meaning"].tolist() == [
        "author –writes– paper –writes– author",
        "author –writes– paper –cites→ paper –writes– author",
        "author –writes– paper ←cites– paper –writes– author",
    ]
    assert table["letters"].tolist() == ["APA", "AP[cites>]PA", "AP[<cites]PA"]


@pytest.mark.parametrize("has_names", [True, False])
def test_every_notation_round_trips(has_names):
    graph = nx.DiGraph(["ab", "bc", "ca", "ba"])
    nx.set_node_attributes(graph, "person", "type")
    schema = Schema(build_network(has_inverse=True) if has_names else gn.as_network(graph))
    name = list(schema.members)[-1]
    notations = build_word_notation(schema), build_letter_notation(schema)
    paths = list(iter_paths_between(schema, name, name, [1, 2]))
    assert any(path.is_directed for path in paths)
    for path in [*paths, *(path.undirected for path in paths)]:
        texts = [format_chain(schema, path), *(form.format_path(path) for form in notations)]
        assert [parse_path(schema, text) for text in texts] == [path] * 3


def test_pathsim_along_co_citation_matches_dense(network):
    model = gn.MultiWPathSim(paths=["P[<cites]P[cites>]P"]).fit(network)
    counts = CITES.T @ CITES
    expected = 2 * counts / np.maximum(np.add.outer(counts.diagonal(), counts.diagonal()), 1)
    np.testing.assert_allclose(model.similarity(PAPERS, PAPERS), expected)


def test_avgsim_and_instances_follow_the_arcs(network):
    path = "paper –cites→ paper –cites→ paper"
    model = gn.MultiWPathSim(paths=[path], measure="avgsim").fit(network)
    forward, backward = (m / np.maximum(m.sum(1, keepdims=True), 1) for m in (CITES, CITES.T))
    expected = (forward @ forward + (backward @ backward).T) / 2
    np.testing.assert_allclose(model.similarity(PAPERS, PAPERS), expected)
    actual = {ids[1] for ids in model.instances("p20", "p01", path, N_PAPERS)["ids"]}
    assert actual == {PAPERS[index] for index in np.flatnonzero(CITES[20] * CITES[:, 1])} != set()


@pytest.mark.parametrize(
    "parameters",
    [
        {"paths": ["APPA", "author->paper->paper->author", "author-paper-[cites]-paper-author"]},
        {"source_type": "author", "max_length": 3, "weighting": {"APPA": 2, "APA": 1}},
        {"source_type": "author", "max_length": 3, "formulation": "published"},
    ],
)
def test_stored_paths_and_published_formulation_ignore_direction(network, parameters):
    directed, undirected = (
        gn.MultiWPathSim(**parameters).fit(variant).similarity(["a00", "a01"])
        for variant in (network, network.to_undirected())
    )
    np.testing.assert_allclose(directed, undirected)


def test_known_pairs_are_ordered(network):
    model = gn.MultiWPathSim(relation="cites", max_length=2, weighting="equal").fit(network)
    pairs = model.top_pairs(N_PAPERS)
    tails, heads = (pairs[name].map(PAPERS.index) for name in ("source", "target"))
    assert pairs["known"].tolist() == (CITES[tails, heads] > 0).tolist()
    assert (tails > heads).sum() == (tails < heads).sum()


@pytest.mark.parametrize("split", ["random", "future", "node"])
def test_holdout_ranks_ordered_pairs_without_leaks(split):
    network, protocol = build_network(has_inverse=True, has_times=True), Protocol(split)
    model = gn.MultiWPathSim(relation="cites", max_length=2, weighting="equal")
    holdout = run_steps(fit_holdout(model, Schema(network), protocol, protocol.make_rng(0)))
    task = holdout.retrieval
    train, inverse = (
        task.train.get_matrix(parse_path(task.train, path).hops[0]).toarray()[task.sources] > 0
        for path in ("P[cites>]P", "P[<cited by]P")
    )
    is_cited = CITES[task.sources] > 0
    np.testing.assert_array_equal(task.positives, is_cited & ~train)
    np.testing.assert_array_equal(
        task.candidates, ~train & ~np.eye(N_PAPERS, dtype=bool)[task.sources]
    )
    assert task.positives.any()
    assert not (inverse & task.positives).any()


def test_learned_weights_distinguish_the_directions(network):
    model = gn.MultiWPathSim(relation="cites", max_length=3).fit(network)
    scores = model.similarity(PAPERS, PAPERS).to_numpy()
    assert model.weighting_ == "learned"
    assert scores[10:, :10].mean() > 1.2 * scores[:10, 10:].mean()
    edited = model.reweighted(weighting={"PPP": 1}).paths_
    assert edited.loc[edited["kept"], "weight"].tolist() == [0.25] * 4


def test_projection_along_a_directed_path_is_directed(network):
    citations = gn.project(network, "author-paper-[cites>]-paper-author")
    expected = reduce(np.matmul, [WRITES, CITES, WRITES.T]) * (1 - np.eye(N_AUTHORS))
    np.testing.assert_allclose(citations.directed_adjacency.toarray(), expected)
    assert not gn.project(network, "APPA").directed
    assert not gn.project(network, "P[<cites]P[cites>]P").directed


def test_projected_events_have_the_direction_and_time_of_their_arcs():
    projected = gn.project(build_network(has_times=True), "P[cites>]P[cites>]P")
    early = CITES * (YEARS < 2005)
    actual = projected.select_events(projected.events.time < 2005).directed_adjacency
    np.testing.assert_allclose(actual.toarray(), early @ early * (1 - np.eye(N_PAPERS)))
