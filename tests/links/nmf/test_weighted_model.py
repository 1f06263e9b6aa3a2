import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphnmf as gn
from graphnmf.fitting.model import format_stop_reason
from graphnmf.links import split_links
from graphnmf.links.graph import LinkGraph
from graphnmf.links.nmf import downweighting, solvers

pytestmark = pytest.mark.filterwarnings("error")


def compute_loss(x, omega, w, h, alpha):
    return np.sum(omega * (x - w @ h.T) ** 2) + alpha * (np.sum(w**2) + np.sum(h**2))


def compute_dense_wra(x):
    directed = x / x.sum(axis=0) @ (x > 0)
    return (directed + directed.T) * (1 - np.eye(len(x)))


def test_published_updates_match_dense_reference(clustered):
    model = gn.WNMF(formulation="published", n_components=5, alpha=0.01, max_iter=10).fit(clustered)
    x = clustered.adjacency.toarray() / clustered.weight.max()
    omega = compute_dense_wra(x)
    w, h = np.array(solvers.initialize_factors(x, 5, np.random.default_rng(0)), dtype=float)
    losses = []
    for _ in range(10):
        h *= (omega * x).T @ w / ((omega * (w @ h.T)).T @ w + 0.01 * h)
        w *= (omega * x) @ h / ((omega * (w @ h.T)) @ h + 0.01 * w)
        losses.append(compute_loss(x, omega, w, h, 0.01))
    np.testing.assert_allclose(model.history_["loss"], losses, rtol=1e-4)
    np.testing.assert_allclose(model.score_matrix().to_numpy(), (w @ h.T + h @ w.T) / 2, atol=1e-5)


def test_recommended_loss_matches_objective(clustered):
    model = gn.WNMF(gamma=1, max_iter=2).fit(clustered)
    weights = clustered.adjacency.toarray()
    similarity = compute_dense_wra(weights) * (weights == 0)
    similarity /= similarity[similarity > 0].mean()
    cutoff = np.sort(similarity, axis=None)[-2 * clustered.n_edges]
    similarity[similarity <= cutoff * (1 + 1e-9)] = 0
    omega = 1 / (1 + similarity) - np.eye(len(weights))
    x = LinkGraph.from_network(clustered).with_rank_weights().weights.toarray()
    assert model.stop_reason_ == format_stop_reason(2, converged=False)
    expected = compute_loss(x, omega, *model.factors_, model.alpha_)
    assert model.history_["loss"].iloc[-1] == pytest.approx(expected, rel=1e-5)


def test_weights_are_rank_transformed(make_network):
    ranked = LinkGraph.from_network(make_network("ab bc cd de", [1e6, 2, 1, 2])).with_rank_weights()
    np.testing.assert_allclose(ranked.links.data, 0.75 + 0.25 * np.array([7, 4, 1, 4]) / 7)


@pytest.mark.parametrize("model", [gn.WNMF(gamma=3), gn.WNMF(formulation="published"), gn.NMF()])
def test_loss_decreases_until_convergence(model, clustered):
    model = model.clone(max_iter=200).fit(clustered)
    losses = model.history_["loss"]
    assert (losses.diff().dropna() <= 1e-5 * losses[0]).all()
    assert model.stop_reason_ == format_stop_reason(len(losses), converged=True)
    assert min(factor.min() for factor in model.factors_) >= 0


def test_leverages_match_hat_matrix_diagonal():
    w = np.random.default_rng(0).random((30, 4), np.float32)
    hat = w @ np.linalg.inv(w.T @ w + 2 * np.eye(4)) @ w.T
    np.testing.assert_allclose(downweighting.compute_leverages(w, 2), hat.diagonal(), rtol=1e-3)


DIRECTION_PARAMETERS = {"directed", "rho", "reciprocation"}
DATA_PARAMETERS = {"relation", "attributes", "attribute_weight", *DIRECTION_PARAMETERS}


@pytest.mark.parametrize("name", sorted(gn.WNMF.parameters().keys() - DATA_PARAMETERS))
@pytest.mark.parametrize("formulation", ["recommended", "published"])
def test_extreme_parameters_give_finite_distinct_scores(name, formulation, clustered, triangles):
    declared = gn.WNMF.parameters()[name]
    extremes = {declared.choices[0], declared.choices[-1]}
    if declared.value_type is float:
        extremes |= {declared.low, declared.high}
    template = gn.WNMF(formulation=formulation)
    outcomes = set()
    for value in extremes:
        for network in (triangles, clustered):
            scores = template.clone(**{name: value}).fit(network).top_links()["score"]
            assert np.isfinite(scores).all()
        outcomes.add(tuple(scores))
    assert (len(outcomes) == 1) == (
        formulation == "published" and name in ("gamma", "epsilon", "tau")
    )


def test_step_state_matches_fit_with_same_iteration_count(clustered):
    split = split_links(clustered.select_nodes(np.arange(60)[::-1]))
    states = (step.state for step in gn.WNMF().steps(split.train) if step.terms)
    for n_iter, state in zip((1, 2, 3), states, strict=False):
        top = gn.WNMF(max_iter=n_iter).fit(split.train).top_links(split.n_test_edges)
        sources, targets, scores = state.top_pairs(split.n_test_edges)
        np.testing.assert_array_equal(split.train.nodes.index[sources], top["source"])
        np.testing.assert_allclose(scores, top["score"])
        assert split.precision(state) == np.mean(split.hidden.adjacency[sources, targets] > 0)


def test_epsilon_is_large_on_small_cliques():
    assert gn.WNMF().fit(nx.relaxed_caveman_graph(300, 5, 0.05, seed=0)).epsilon_ >= 0.1


def test_top_links_span_bridge_between_triangles(triangles):
    top = gn.WNMF().fit(triangles).top_links(4)
    assert set(top["source"] + top["target"]) == {"ad", "bd", "ce", "cf"}
    assert (top["score"] > 0.01).all()


@pytest.mark.parametrize("name", gn.SAMPLES)
def test_every_sample_has_positive_scores(name):
    assert (gn.WNMF().fit(gn.load_sample(name)).top_links(20)["score"] > 0.01).all()


def test_published_formulation_rejects_too_many_pairs():
    with pytest.raises(gn.InputError, match="at most 25,000,000"):
        gn.WNMF(formulation="published").fit(nx.star_graph(6000))


def test_wnmf_outperforms_wra_on_airports(load_real_network):
    network = load_real_network("weighted/usair97")
    wnmf, wra = (gn.evaluate(m, network).mean(numeric_only=True) for m in (gn.WNMF(), gn.WRA()))
    assert wnmf["precision"] > wra["precision"] + 0.05
    assert wnmf["pcc"] > wra["score_pcc"] + 0.3


def test_boost_raises_only_the_scores_below_tau(clustered):
    plain, boosted = (
        gn.WNMF(epsilon=0.01, tau=tau).fit(clustered).score_matrix().to_numpy() for tau in (0, 0.2)
    )
    np.testing.assert_allclose(boosted, boosted.T, rtol=1e-6)
    assert (boosted > plain + 0.01).any()
    assert (plain <= boosted + 1e-9).all()
    assert (boosted <= np.maximum(plain, 0.2) + 1e-9).all()


def test_recall_matches_als_on_air_routes(load_real_network):
    runs = gn.evaluate(gn.WNMF(), load_real_network("weighted/openflights"), n_splits=1)
    assert runs["recall_at_10"][0] > 0.545


def test_only_the_strongest_of_many_components_are_factorized():
    clique = np.argwhere(np.triu(np.ones((8, 8)), 1))[1:]
    pairs = np.vstack([np.arange(8, 2208).reshape(-1, 2), clique])
    network = gn.as_network(pd.DataFrame(pairs, columns=["source", "target"]))
    model = gn.NMF(n_components=4, alpha=0.5).fit(network)
    w, h = model.factors_
    assert set(model.top_links(1).iloc[0][["source", "target"]]) == {0, 1}
    error = (
        (model.problem_.x.toarray()[np.ix_(*[model.ranking_.id_ranks] * 2)] - w @ h.T) ** 2
    ).sum()
    assert model.history_["error"].iloc[-1] == pytest.approx(error, rel=1e-4)
