from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import graphnmf as gn
from graphnmf.fitting.model import run_steps
from graphnmf.fitting.operators import to_csr32
from graphnmf.links.attributes.similarity import N_VOTERS, compute_row_products
from graphnmf.links.validation_splits import iter_validation_splits

MODELS = [gn.WNMF(), gn.LinkEnsemble(n_folds=2)]


def test_row_products_match_dense_products():
    rng = np.random.default_rng(0)
    left, right = rng.random((2, 20, 9)) * (rng.random((2, 20, 9)) < 0.4)
    sources, targets, groups = rng.integers(4, size=50), rng.integers(20, size=50), np.arange(9) % 3
    matrices = (to_csr32(sparse.csr_array(matrix)) for matrix in (left, right))
    expected = (left[sources] * right[targets]) @ np.eye(3)[groups]
    actual = compute_row_products(*matrices, (sources, targets), groups)
    np.testing.assert_allclose(actual, expected, rtol=1e-5)


def test_nearest_references_have_the_highest_cosines():
    attributes = (
        gn.WNMF(attributes="skills,tenure").fit(gn.load_sample("advice")).ranking_.graph.attributes
    )
    features = attributes.encoding.features.toarray()
    queries, references = np.arange(5), np.arange(len(features)) >= 40
    nearest = run_steps(attributes.find_nearest(queries, references)).toarray()
    expected = np.sort(features[queries] @ features.T * references)[:, -N_VOTERS:]
    np.testing.assert_allclose(np.sort(nearest[queries])[:, -N_VOTERS:], expected, atol=1e-5)


@pytest.mark.parametrize("model", MODELS)
def test_useful_attributes_raise_auc_and_useless_ones_change_nothing(model, teams):
    split = gn.links.split_links(teams, train_share=0.5)
    plain, useful, useless = (
        model.clone(attributes=columns).fit(split.train) for columns in (None, ["team"], ["noise"])
    )
    assert useful.attribute_weight_ > 0.5
    assert plain.attribute_weight_ == useless.attribute_weight_ == 0
    gain = [gn.links.assess(fit, split).measures["auc"] for fit in (plain, useful)]
    assert gain[1] > gain[0] + 0.1
    warm = split.train.nodes.index[split.train.degrees > 0]
    scores = (fit.score_pairs(warm[0], warm) for fit in (plain, useless))
    np.testing.assert_allclose(*scores, rtol=1e-5)


@pytest.mark.parametrize("model", MODELS)
def test_weight_changes_scores_and_zero_disables_attributes(model, teams):
    plain = model.clone().fit(teams).top_links()
    zero, low, high = (
        model.clone(attributes="team", attribute_weight=weight).fit(teams).top_links()
        for weight in (0, 0.05, 2)
    )
    pd.testing.assert_frame_equal(zero, plain)
    assert not np.allclose(low["score"], high["score"], rtol=0.01)


@pytest.mark.parametrize("model", MODELS)
def test_similar_nodes_in_different_components_are_listed_and_explained(model, teams):
    ids = teams.nodes.index
    is_apart = ids.isin(["n030", "n031"])
    network = teams.select_edges(~(is_apart[teams.source] | is_apart[teams.target]))
    edges = pd.concat(
        [network.edges, pd.DataFrame({"source": ["n030"], "target": ["n031"], "weight": 1})]
    )
    network = gn.read_network(
        edges.to_csv(index=False).encode(), nodes=teams.nodes.to_csv().encode()
    )
    assert model.clone().fit(network).top_links(node="n030").empty
    table = model.clone(attributes="team").fit(network).predictions(3, "n030")
    assert network.nodes["team"][table["target"]].tolist() == ["team 3"] * 3
    assert table["through"].str.startswith("shared team: team 3").all()


def test_attributes_of_unlike_partners_are_not_useless():
    rng = np.random.default_rng(0)
    edges = pd.DataFrame(
        {"source": rng.integers(50, size=300), "target": rng.integers(50, 100, 300)}
    )
    network = gn.as_network(edges)
    sides = np.where(network.nodes.index.astype(int) < 50, "left", "right")
    network = replace(network, nodes=network.nodes.assign(side=sides))
    assert gn.WNMF(attributes="side").fit(network).attribute_weight_ > 0


def test_routes_name_shared_attributes_and_similar_neighbours(teams):
    table = gn.links.routes(teams, "new", "n030", attributes="team")
    assert table["route"][0] == "new ≈ n030 (team: team 3)"
    _, similar, _ = table["nodes"][1]
    assert table["route"][1] == f"new ≈ {similar} → n030 (team: team 3)"
    assert gn.links.routes(teams, "new", "n030").empty


def test_published_formulation_refuses_attributes(teams):
    with pytest.raises(gn.InputError, match="excludes attributes"):
        gn.WNMF(formulation="published", attributes="team").fit(teams)


def test_validation_splits_do_not_see_keywords_of_held_out_papers():
    authors = gn.project(gn.load_sample("bibliography"), "author-paper-author").sorted_by_id
    graph = gn.WNMF(attributes="keywords", max_iter=1).fit(authors).ranking_.graph
    folds, rng = np.arange(graph.n_links // 10)[None], np.random.default_rng(0)
    train = next(iter_validation_splits(authors, None, graph, folds, rng)).train
    assert train.attributes.encoding.features.nnz < graph.attributes.encoding.features.nnz


def test_per_node_lists_match_those_of_single_nodes(teams):
    model, nodes = gn.LinkEnsemble(n_folds=1, attributes="team").fit(teams), ["new", "n000"]
    expected = pd.concat([model.top_links(3, node) for node in nodes])
    assert model.top_links_per_node(3, nodes)["target"].tolist() == expected["target"].tolist()
