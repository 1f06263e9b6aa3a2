import numpy as np
import pandas as pd
import pytest

import graphnmf as gn

MODELS = [gn.WNMF(), gn.LinkEnsemble(n_folds=1)]


@pytest.fixture(scope="module")
def drugs():
    """Return 80 drugs in 8 families that share side effects and targets. d0 has no target."""
    rng = np.random.default_rng(0)
    rows = [
        (f"d{drug}", f"{prefix}{drug % 8}-{index}", relation)
        for drug in range(80)
        for prefix, relation in (("p", "targets"), ("s", "causes"))
        for index in rng.choice(4, 3, replace=False)
        if drug or relation == "causes"
    ]
    edges = pd.DataFrame(rows, columns=["source", "target", "relation"])
    ids = pd.Series(pd.unique(edges[["source", "target"]].to_numpy().ravel()))
    types = ids.str[0].map({"d": "drug", "p": "protein", "s": "effect"})
    nodes = pd.DataFrame({"id": ids, "type": types})
    return gn.read_network(
        edges.to_csv(index=False).encode(), nodes=nodes.to_csv(index=False).encode()
    )


@pytest.mark.parametrize("model", MODELS)
def test_isolated_node_is_predicted_from_its_attributes(model, teams):
    fitted = model.clone(attributes="team").fit(teams)
    table = fitted.top_links(5, "new")
    assert teams.nodes["team"][table["target"]].tolist() == ["team 3"] * 5
    assert table["cold_start"].all()
    assert (fitted.is_cold_ == (teams.degrees == 0)).all()
    assert fitted.score_pairs("new", "n030") == fitted.score_pairs("n030", "new")
    listed = fitted.top_links_per_node(5, ["new", "n000"])
    assert listed["target"][:5].tolist() == table["target"].tolist()
    assert listed["cold_start"].tolist() == [True] * 5 + [False] * 5


def test_isolated_node_without_attributes_has_no_predictions(teams):
    table = gn.WNMF().fit(teams).top_links(5, "new")
    assert table.empty
    assert "cold_start" not in table


@pytest.mark.parametrize("model", MODELS)
def test_node_is_predicted_from_its_other_relations(model, drugs):
    model = model.clone(relation="targets")
    assert set(model.fit(drugs).top_links(4, "d0")["target"]) == {f"p0-{i}" for i in range(4)}
    assert gn.evaluate(model, drugs, 1, "node")["average_precision"].item() > 0.5


def test_attributes_leave_no_held_out_link_unscored(teams):
    plain, result = (
        gn.evaluate(gn.WNMF(attributes=columns), teams, 1, "node").iloc[0]
        for columns in (None, "team")
    )
    assert (plain["unscored"], result["unscored"]) == (plain["hidden"], 0)
    assert result["recall_at_10"] > 0.8 > 0.2 > plain["recall_at_10"]


def test_cold_rows_have_the_hit_rate_of_the_cold_start_test(teams):
    model = gn.WNMF(attributes="team").fit(teams)
    rates, accuracy = gn.links.hit_rates(model, teams, 1), model.assess_cold_start("new")
    assert accuracy.recall_at_10 > 0.8 > 0.3 > accuracy.degree_recall_at_10
    assert f"{accuracy.n_nodes} nodes" in accuracy.in_words
    own = model.predictions(10, "new", rates).set_index("target")["hit_rate"]
    assert own.tolist() == accuracy.hit_rates["hit_rate"][:3].repeat([1, 2, 7]).tolist()
    # A pair has the same rate in its other endpoint's list, and in the list of all pairs.
    partner = model.predictions(30, own.index[1], rates)
    assert partner.query("cold_start")["hit_rate"].tolist() == [own.iloc[1]]
    table = model.predictions(2000, hit_rates=rates)
    assert (
        table.query("source == 'new' or target == 'new'")["hit_rate"][:10].tolist() == own.tolist()
    )
    assert table.query("not cold_start")["hit_rate"].isin(rates["hit_rate"]).all()


@pytest.mark.parametrize("model", MODELS)
def test_directed_cold_node_has_a_list_for_each_direction(model):
    # In each of 10 teams, 6 juniors ask 2 seniors. The last junior has no link yet.
    rows = [(f"j{t}{i}", f"s{t}{k}") for t in range(10) for i in range(6) for k in range(2)][:-2]
    rows += [(f"s{t}0", f"s{t}1") for t in range(10)]
    ids = pd.Series(sorted({node for row in rows for node in row} | {"j95"}))
    nodes = pd.DataFrame({"id": ids, "team": "team " + ids.str[1], "role": ids.str[0]})
    edges = pd.DataFrame(rows, columns=["source", "target"]).to_csv(index=False).encode()
    network = gn.read_network(edges, nodes=nodes.to_csv(index=False).encode(), directed=True)
    fitted = model.clone(attributes="team,role").fit(network)
    assert set(fitted.top_links(2, "j95")["target"]) == {"s90", "s91"}
    assert fitted.score_pairs("j95", "s90") > 3 * fitted.score_pairs("s90", "j95")


def test_new_node_of_a_two_mode_edge_list_gets_the_type_of_its_nearest_node():
    edges = b"drug,protein\na,p\nb,p\nc,q\nd,q"
    network = gn.read_network(edges, nodes=b"id,family\na,x\nb,x\nc,y\nd,y\ne,x", two_mode=True)
    assert gn.WNMF(attributes="family").fit(network).top_links(node="e")["target"].tolist() == ["p"]


@pytest.mark.parametrize("model", MODELS)
def test_tiny_network_has_predictions_but_no_test(model):
    nodes = b"id,team\na,x\nb,x\nc,y\nd,y\ne,x"
    network = gn.read_network(b"source,target\na,b\nc,d", nodes=nodes)
    fitted = model.clone(attributes="team").fit(network)
    assert set(fitted.top_links(node="e")["target"]) == {"a", "b"}
    assert "too small" in fitted.assess_cold_start().in_words


@pytest.mark.parametrize(
    ("name", "model", "measure", "minimum"),
    [
        ("attributed/cora", gn.WNMF(attributes="words"), "recall_at_10", 0.35),
        ("typed/drug_targets", gn.WNMF(relation="targets"), "average_precision", 0.24),
    ],
)
def test_cold_start_accuracy_on_real_networks(name, model, measure, minimum, load_real_network):
    assert (
        gn.evaluate(model, load_real_network(name, directed=None), 2, "node")[measure].mean()
        > minimum
    )
