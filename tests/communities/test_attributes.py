from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import graphnmf as gn
from graphnmf import MNMF
from graphnmf.communities import scores
from graphnmf.communities.factor_matrices import build_factor_heatmaps

TOPICS = ["graph kernel walk", "protein gene cell", "market price trade"]


@pytest.fixture(scope="module")
def network():
    """Three weak groups of 60 nodes with noisy attributes. Every 20th node has no links."""
    graph, rng = nx.planted_partition_graph(3, 60, 0.06, 0.015, seed=0), np.random.default_rng(0)
    graph.remove_edges_from(list(graph.edges(range(0, 180, 20))))
    for node, values in graph.nodes(data=True):
        group = values.pop("block")
        values["label"], values["noise"] = "abc"[group], rng.random()
        values["grade"] = 10 + (group if rng.random() < 0.85 else rng.integers(3))
        values["bio"] = f"{TOPICS[group]} number{node}"
    return gn.as_network(graph)


def test_attributes_improve_communities_and_assign_isolated_nodes(network):
    plain, model = MNMF(3).fit(network), MNMF(3, attributes="grade, bio").fit(network)
    assert plain.attribute_weight_ == 0 < model.attribute_weight_ < 1
    assert scores(network, model.labels_)["nmi"] > scores(network, plain.labels_)["nmi"] + 0.2
    assert (model.labels_[0:180:20].reshape(3, 3) == model.labels_[[1, 61, 121], None]).all()
    np.testing.assert_allclose(model.membership_.sum(axis=1), 1)
    assert (model.also_in_[network.degrees == 0] == -1).all()
    assert build_factor_heatmaps(model).panels


def test_statistics_refer_to_the_real_links(network):
    model = MNMF(attributes=["bio"], attribute_weight=2).fit(network)
    graph, table = network.to_networkx(), model.summary()
    communities = [set(network.nodes.index[model.labels_ == r]) for r in table["community"]]
    assert model.modularity_ == pytest.approx(nx.community.modularity(graph, communities))
    assert table["size"].tolist() == list(map(len, communities))
    cohesion = [1 - nx.cut_size(graph, nodes) / nx.volume(graph, nodes) for nodes in communities]
    assert table["cohesion"].tolist() == pytest.approx(cohesion)
    for row, modularity in enumerate(model.scales_["modularity"]):
        assert modularity == pytest.approx(scores(network, model.labels_at(row))["modularity"])


def test_attribute_groups_on_random_links_are_not_significant():
    graph = nx.gnm_random_graph(120, 400, seed=0)
    nx.set_node_attributes(graph, {node: "xyz"[node % 3] for node in graph}, "team")
    model = MNMF(attributes="team", attribute_weight=5).fit(graph)
    assert (model.n_communities_, model.verdict_) == (3, "chance")


def test_community_without_links_is_summarized():
    graph = nx.complete_graph(12)
    nx.set_node_attributes(graph, "x", "team")
    graph.add_nodes_from(range(12, 24), team="y")
    table = MNMF(2, attributes="team", attribute_weight=1).fit(graph).summary()
    assert table[["size", "cohesion"]].to_numpy().tolist() == [[12, 1], [12, 0]]


@pytest.mark.parametrize("params", [{"attributes": "noise"}, {"attributes": []}])
def test_useless_attributes_change_nothing(network, params):
    model = MNMF(**params).fit(network)
    assert model.attribute_weight_ == 0
    assert model.memberships().equals(MNMF().fit(network).memberships())


def test_weak_attribute_gets_no_weight(load_real_network):
    model = MNMF(attributes="gender,race").fit(load_real_network("attributed/addhealth"))
    assert model.attribute_weight_ == 0


def test_useless_columns_do_not_mask_a_useful_one(network):
    codes = np.random.default_rng(0).integers(20, size=(4, network.n_nodes))
    noisy = replace(network, nodes=network.nodes.assign(**dict(zip("pqrs", codes, strict=True))))
    alone, masked = (MNMF(3, attributes=names).fit(noisy) for names in ("grade", "grade,p,q,r,s"))
    assert masked.attribute_weight_ > 0.5 * alone.attribute_weight_ > 0


def test_confidence_is_not_inflated_by_light_attribute_links(network):
    plain, model = (
        MNMF(3).fit(network),
        MNMF(3, attributes="noise", attribute_weight=0.05).fit(network),
    )
    is_linked = network.degrees > 0
    assert model.strength_[is_linked].mean() < plain.sureness_ + 0.03


def test_result_ignores_row_order(network):
    order = np.random.default_rng(0).permutation(network.n_nodes)
    model = MNMF(attributes="grade")
    expected = model.fit(network).labels_[order]
    np.testing.assert_array_equal(model.fit(network.select_nodes(order)).labels_, expected)


def test_explanations_name_shared_attributes(network):
    unlabelled = replace(network, nodes=network.nodes.drop(columns="label"))
    model = MNMF(3, attributes="grade,bio").fit(unlabelled)
    about = model.summary()["about"][model.labels_[61]]
    assert "bio: cell, gene, protein" in about
    assert "grade: 11 (" in about
    assert "protein" in model.describe_shared_attributes(60)


def test_project_keeps_attributes(tmp_path):
    sample, model = gn.SAMPLES["advice"], MNMF(attributes=["skills", "office"], attribute_weight=2)
    gn.Project.of(gn.Settings.of(model), sample.path, sample.nodes_path).save(
        tmp_path / "p.graphnmf"
    )
    restored = gn.Project.open(tmp_path / "p.graphnmf").fit()
    assert restored.attribute_weight_ == 2
    assert restored.memberships().equals(model.fit(restored.network_).memberships())
    assert (restored.labels_ >= 0).all()


def test_cora_reaches_published_accuracy(load_real_network):
    cora = load_real_network("attributed/cora")
    assert scores(cora, MNMF(7, 16, attributes="words").fit(cora).labels_)["nmi"] > 0.56
