from itertools import pairwise, product

import numpy as np
import pytest

import graphnmf as gn
from graphnmf.metapaths import queries
from graphnmf.schema.notation import parse_path


@pytest.fixture(
    scope="module", params=[("author", "cbow"), ("paper", "cbow"), ("paper", "learned")]
)
def model(request, bibliography):
    target, weighting = request.param
    return gn.MultiWPathSim("author", target, weighting=weighting).fit(bibliography)


def test_most_similar_is_top_of_row_excluding_the_source(model, bibliography):
    row = model.similarity("a7").iloc[0].drop("a7", errors="ignore")
    top = model.most_similar(bibliography.nodes.loc["a7", "name"], 8)
    assert list(top) == ["id", "name", "score", "rank", "tied", "known", "existing_relations"]
    np.testing.assert_allclose(top["score"], row.nlargest(8))
    np.testing.assert_allclose(top["score"], row[top["id"]])
    assert top["name"].tolist() == bibliography.nodes.loc[top["id"], "name"].tolist()


def test_top_similar_covers_every_source(model):
    table = model.top_similar(4)
    scores = model.similarity(table["source"].unique())
    off_diagonal = scores.mask(
        np.equal.outer(scores.index.to_numpy(), scores.columns.to_numpy()), 0
    )
    assert len(scores) == model.schema_.count_nodes("author")
    ranks = table["score"].round(12).groupby(table["source"]).rank("min", ascending=False)
    assert table["rank"].tolist() == ranks.tolist()
    np.testing.assert_allclose(table["score"], -np.sort(-off_diagonal.to_numpy())[:, :4].ravel())


def test_contributions_sum_to_the_score(model):
    scores = model.similarity(["a7"]).iloc[0]
    contributions = model.shares("a7", scores.index)
    assert list(contributions) == model.paths_.query("kept")["path"].tolist()
    assert (contributions >= 0).all(axis=None)
    np.testing.assert_allclose(contributions.sum(axis=1), scores)


def test_unreachable_nodes_are_not_listed(small):
    model = gn.MultiWPathSim("author").fit(small)
    assert model.most_similar("a1", 10**9)["id"].tolist() == ["a2"]
    assert model.most_similar("a3").empty
    assert model.instances("a1", "a3", "APVPA").empty
    assert model.shares("a3", []).empty
    assert model.top_similar(0).empty
    assert model.top_similar(sources=[]).empty


@pytest.mark.parametrize("path", ["APPPA", "APAPA", "APPAP"])
def test_top_instances_match_brute_force_and_never_revisit_an_endpoint(tangled, dense, path):
    model = gn.MultiWPathSim("author", max_length=2).fit(tangled)
    matrices, counts = dense(tangled, parse_path(model.schema_, path))
    links = [
        (m / np.sqrt(np.outer(m.sum(axis=1), m.sum()).clip(1e-9))).stack().to_dict()
        for m in matrices
    ]
    source, target = counts.stack().idxmax()
    expected = {
        walk: np.prod([link[pair] for link, pair in zip(links, pairwise(walk), strict=True)])
        for walk in product([source], *(m.columns for m in matrices[:-1]), [target])
        if not {source, target} & {*walk[1:-1]}
    }
    actual = model.instances(source, target, path, limit=7)
    np.testing.assert_allclose(actual["strength"], sorted(expected.values(), reverse=True)[:7])
    np.testing.assert_allclose(actual["strength"], [expected[walk] for walk in actual["ids"]])
    n_instances = np.count_nonzero(list(expected.values()))
    assert len(model.instances(source, target, path, 10**6)) == n_instances


def test_invalid_queries_raise(small, monkeypatch):
    model = gn.MultiWPathSim("author").fit(small)
    with pytest.raises(gn.InputError, match="“p1” is not of type author"):
        model.most_similar("p1")
    with pytest.raises(gn.InputError, match="no node “a9”"):
        model.similarity(["a9"])
    with pytest.raises(gn.InputError, match="n must be"):
        model.most_similar("a1", -1)
    monkeypatch.setattr(queries, "MAX_CELLS", 5)
    with pytest.raises(gn.InputError, match="2 by 3 scores"):
        model.similarity(["a1", "a2"])


def test_pair_that_another_relation_links_is_marked_and_explained_by_other_nodes(typed):
    rows = ["a1 p1 1 reads", "a1 p2 1 writes", "a2 p2 1 writes", "a2 p1 1 writes"]
    network = typed(rows)
    model = gn.MultiWPathSim(relation="writes").fit(network)
    marks = model.most_similar("a1").set_index("id")[["known", "existing_relations"]]
    assert marks.loc[["p1", "p2"]].to_numpy().tolist() == [[False, "reads"], [True, ""]]
    assert model.top_pairs(new_only=True)["existing_relations"].tolist() == ["reads"]
    expected = ("a1", "p2", "a2", "p1")
    assert model.instances("a1", "p1", "APAP")["ids"].tolist() == [expected]
    assert gn.links.routes(network, "a1", "p1")["nodes"].tolist() == [("a1", "p1"), expected]


def test_top_pairs_of_undirected_relation_are_marked_unordered():
    model = gn.MultiWPathSim(paths=["APA"], weighting="equal").fit(gn.load_sample("bibliography"))
    assert model.top_pairs(1, ["a1"]).attrs["directed"] is False
