import numpy as np
import pytest

import graphnmf as gn
from graphnmf.metapaths.supervised.weight_learning import MAX_SELECTED_PATHS

DRUG_TYPES = {"c": "drug", "d": "disease", "g": "gene"}


@pytest.fixture(scope="module")
def drugs(typed):
    """A drug mostly treats the diseases of the gene that it binds, and eases others at random."""
    rng = np.random.default_rng(0)
    rows = [f"c{i} g{i % 12} 1 binds" for i in range(60)]
    rows += [f"d{j} g{j % 12} 1 involves" for j in range(48)]
    for i, j in np.ndindex(60, 48):
        if i % 12 == j % 12 and rng.random() < 0.6:
            rows.append(f"c{i} d{j} 1 treats")
        elif rng.random() < 0.03:
            rows.append(f"c{i} d{j} 1 eases")
    return typed(rows, DRUG_TYPES)


@pytest.fixture(scope="module")
def learned(drugs):
    return gn.MultiWPathSim("drug", "disease", weighting="learned", max_length=4).fit(drugs)


def to_pair_set(table):
    return set(zip(table["source"], table["target"], strict=True))


def test_default_relation_has_most_links_and_is_noted(learned):
    assert learned.relation_ == "treats"
    assert "“treats”, which has more links than “eases”" in learned.notes_[0]


@pytest.mark.parametrize(
    ("relation", "known"),
    [
        ("eases", ["eases"]),
        ("treats", ["treats"]),
        ("disease-drug", ["treats", "eases"]),
        (("drug", "disease"), ["treats", "eases"]),
    ],
)
def test_relation_determines_endpoint_types_and_known_pairs(drugs, relation, known):
    model = gn.MultiWPathSim(relation=relation, max_length=3).fit(drugs)
    assert {model.source_type_, model.target_type_} == {"drug", "disease"}
    results, new_results = model.top_similar(60), model.top_similar(60, new_only=True)
    links = to_pair_set(drugs.edges[drugs.edges["relation"].isin(known)])
    links |= {pair[::-1] for pair in links}
    assert to_pair_set(results[results["known"]]) == to_pair_set(results) & links != set()
    assert to_pair_set(new_results) == to_pair_set(results) - links
    assert not new_results["known"].any()


def test_co_authors_are_known_within_a_type(typed):
    network = typed(["a1 p1", "a2 p1", "a3 p2", "p1 v1", "p2 v1"])
    model = gn.MultiWPathSim("author", weighting="equal").fit(network)
    assert model.most_similar("a1").set_index("id")["known"].to_dict() == {"a2": True, "a3": False}
    assert model.most_similar("a1", new_only=True)["id"].tolist() == ["a3"]


def test_learning_selects_few_informative_paths(learned):
    kept = learned.paths_.query("kept")
    assert len(kept) <= MAX_SELECTED_PATHS < len(learned.paths_)
    assert "eases" not in kept.loc[kept["weight"].idxmax(), "path"]


def test_small_edit_of_learned_weights_changes_scores_slightly(learned, drugs):
    weights = learned.paths_.set_index("path")["weight"]
    edited = learned.reweighted(weighting=weights.round(2).to_dict())
    assert edited.weighting == "learned"
    np.testing.assert_allclose(edited.similarity(["c1"]), learned.similarity(["c1"]), atol=0.01)
    assert edited.clone().fit(drugs).similarity(["c1"]).equals(edited.similarity(["c1"]))
    assert edited.reweighted(weighting="learned").paths_.equals(learned.paths_)


def test_unselected_path_can_be_given_a_weight(learned):
    dropped = learned.paths_.query("not kept and instances > 0")["path"].iloc[0]
    edited = learned.reweighted(weighting={dropped: 1})
    assert (edited.explain_scores("c1")[dropped] > 0).any()


@pytest.mark.parametrize(
    ("path", "chain"),
    [
        ("drug-gene-disease", "drug –binds– gene –involves– disease"),
        ("disease-[treats]-drug-gene", "disease –treats– drug –binds– gene"),
        ("drug-disease-gene", "drug – disease –involves– gene"),
    ],
)
def test_paths_are_listed_in_chain_notation(drugs, path, chain):
    table = gn.MultiWPathSim(paths=[chain], walks_per_node=1).fit(drugs).paths_
    assert table[["path", "meaning"]].to_numpy().tolist() == [[path, chain]]
