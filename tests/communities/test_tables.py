import networkx as nx
import numpy as np
import pytest

from graphnmf import MNMF, InputError
from graphnmf.communities import fit_scores, tables


@pytest.mark.parametrize("readout", ["indicator", "kmeans"])
def test_soft_membership_follows_the_labels(noisy, readout):
    model = MNMF(4, readout=readout).fit(noisy)
    linked, soft = noisy.degrees > 0, model.membership_
    np.testing.assert_allclose(soft.sum(axis=1), linked)
    assert np.mean(soft.argmax(axis=1) == model.labels_) > 0.9
    expected = soft[np.arange(noisy.n_nodes), model.labels_]
    np.testing.assert_allclose(model.memberships()["strength"], expected)


def test_small_components_have_one_hot_memberships():
    graph = nx.disjoint_union_all([nx.barbell_graph(6, 1), *[nx.complete_graph(3)] * 30])
    model = MNMF(n_components=4).fit(graph)
    assert (model.memberships()["strength"][13:] == 1).all()
    np.testing.assert_array_equal(model.membership_[13:], np.eye(32)[model.labels_[13:]])
    assert not model.membership_[:13, 2:].any()
    assert model.summary()["about"].tolist() == [""] * 2 + ["a separate component"] * 30


def test_soft_membership_raises_above_max_cells(triangles, monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 11)
    with pytest.raises(InputError, match="limited to 11 pairs"):
        _ = MNMF().fit(triangles).membership_


def test_memberships_preserve_node_order(triangles):
    table = MNMF(n_starts=2).fit(triangles.select_nodes(np.arange(6)[::-1])).memberships()
    assert list(table) == [
        "id",
        "name",
        "community",
        "strength",
        "also_in",
        "community_name",
        "stability",
    ]
    assert table["id"].tolist() == list(triangles.nodes.index[::-1])
    assert table.set_index("id")["community"][[*"abcdef"]].tolist() == [0, 0, 0, 1, 1, 1]


def test_summary_describes_each_community(triangles, miserables):
    assert MNMF().fit(triangles).summary().to_dict("list") == {
        "community": [0, 1],
        "name": ["a, b", "d, e"],
        "about": ["", ""],
        "size": [3, 3],
        "cohesion": pytest.approx([6 / 7, 6 / 7]),
        "central members": ["a; b; c", "d; e; f"],
    }
    top_members = MNMF().fit(miserables).summary()["central members"].str.split("; ").str[0]
    assert {"Valjean", "Myriel"} <= set(top_members)


def test_neighbours_are_the_nearest_by_cosine(miserables):
    model = MNMF().fit(miserables)
    unit = model.embedding_ / np.linalg.norm(model.embedding_, axis=1, keepdims=True)
    cosines = unit @ unit[miserables.positions(["Marius"])[0]]
    table = model.neighbours("Marius", 4)
    np.testing.assert_allclose(table["similarity"], np.sort(cosines)[-2:-6:-1], rtol=1e-5)
    np.testing.assert_allclose(
        table["similarity"], cosines[miserables.positions(table["id"])], 1e-5
    )


def test_isolated_node_has_no_neighbours(noisy):
    assert MNMF().fit(noisy).neighbours(500).empty


def test_renamed_updates_every_table_of_the_copy_only(miserables):
    model = MNMF().fit(miserables)
    community = model.labels_[miserables.positions(["Myriel"])[0]]
    renamed = model.renamed({"Myriel": "Digne"}).renamed({0: "The largest"})
    assert renamed.summary()["name"][[community, 0]].tolist() == ["Digne", "The largest"]
    assert (renamed.memberships()["community_name"] == "Digne").tolist() == list(
        model.labels_ == community
    )
    assert renamed.neighbours("Napoleon", 1)["community_name"].item() == "Digne"
    assert "Digne" not in set(model.summary()["name"])
    with pytest.raises(InputError, match="nor a number below"):
        model.renamed({99: "None such"})


def test_set_params_does_not_change_fitted_results(miserables):
    default = MNMF().fit(miserables)
    changed = MNMF().fit(miserables).set_params(use_weights=False, eta=0, n_communities=2)
    assert changed.summary().equals(default.summary())
    assert fit_scores(changed) == fit_scores(default)


def test_also_in_detects_planted_overlaps():
    rng = np.random.default_rng(0)
    planted = np.eye(5, dtype=bool)[np.arange(200) // 40]
    overlapping = np.arange(0, 200, 10)
    planted[overlapping, (overlapping // 40 + 1) % 5] = True
    linked = np.triu(rng.random((200, 200)) < np.where(planted @ planted.T, 0.35, 0.01), 1)
    model = MNMF().fit(nx.Graph(linked + linked.T))
    assert model.n_communities_ == 5
    detected = np.flatnonzero(model.also_in_ >= 0)
    assert len(detected) >= 18
    assert set(detected) <= set(overlapping)
    planted_groups = model.labels_[1::40].argsort()
    assert planted[detected, planted_groups[model.also_in_[detected]]].all()
    assert model.memberships()["also_in"].tolist() == [
        str(label) if label >= 0 else "" for label in model.also_in_.tolist()
    ]


def test_name_of_nearest_size_wins_in_a_merged_community(triangles):
    model = MNMF(1).fit(triangles)
    names = {"a": ("Large", 5), "f": ("Small", 1)}
    assert model.renamed(names).summary()["name"].tolist() == ["Large"]
    assert model.renamed(names | {"b": ("", 6)}).summary().equals(model.summary())
