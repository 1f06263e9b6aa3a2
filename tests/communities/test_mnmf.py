import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import xlogy
from sklearn.metrics import adjusted_mutual_info_score, roc_auc_score

from graphnmf import MNMF, InputError, as_network, load_sample
from graphnmf.communities import embedding_scores, scores


def list_communities(model):
    members = model.memberships().groupby("community")["id"]
    return sorted("".join(sorted(map(str, ids))) for _, ids in members)


def has_monotonic_loss(model):
    return model.history_["loss"].is_monotonic_decreasing


@pytest.mark.parametrize("n_communities", [None, 2])
def test_two_triangles_are_separated(triangles, n_communities):
    model = MNMF(n_communities).fit(triangles)
    assert list_communities(model) == ["abc", "def"]
    assert model.modularity_ == pytest.approx(5 / 14)


@pytest.mark.parametrize("unit", [1, 1000])
def test_weights_determine_partition_of_square(unit):
    square = pd.DataFrame({"source": [*"abcd"], "target": [*"bcda"], "weight": [9, 1, 9, 1]})
    model = MNMF(2).fit(square.assign(weight=square["weight"] * unit))
    assert list_communities(model) == ["ab", "cd"]
    assert model.modularity_ == pytest.approx(0.4)


def test_stop_reason_distinguishes_max_iter_from_convergence(triangles):
    assert MNMF(max_iter=2).fit(triangles).stop_reason_ == "Stopped at the limit of 2 iterations."
    model = MNMF().fit(triangles)
    assert model.stop_reason_ == f"Converged after {len(model.history_)} iterations."


@pytest.mark.parametrize(
    "settings",
    [
        {"n_communities": 5},
        {"max_iter": 2, "resolution": 2},
        {"n_communities": 12, "alpha": 50, "eta": 1},
        {"n_communities": 9, "beta": 0.2},
    ],
)
def test_final_loss_matches_dense_objective(noisy, dense, settings):
    network = as_network(nx.disjoint_union(noisy.to_networkx(), nx.complete_graph(9)))
    model = MNMF(**settings).fit(network)
    A, S, _ = dense(network, model.eta)
    # Each component has its own mean weight and its own null model.
    d = np.zeros(len(A))
    for is_member in (network.components == label for label in (0, network.components[-1])):
        A[is_member] /= A[is_member][A[is_member] > 0].mean()
        d[is_member] = A[is_member].sum(axis=1) / np.sqrt(A[is_member].sum())
    B, H = A - model.resolution_ * np.outer(d, d), model.membership_
    U, M, C = model.embedding_, model.basis_, model.community_vectors_
    co_membership = H @ H.T
    np.fill_diagonal(co_membership, 1)
    temperatures = A.sum(axis=1) / np.maximum(network.degrees, 1)
    terms = {
        "proximity": np.square(S - M @ U.T).sum(),
        "consensus": model.alpha * (np.square(H - U @ C.T).sum() + np.sum(H * (1 - H))),
        "modularity": -model.beta_ * np.sum(B * co_membership),
        "entropy": 2 * temperatures @ xlogy(H, H).sum(axis=1),
    }
    expected = {"loss": sum(terms.values()), **terms}
    tolerance = 1e-6 * np.square(S).sum()
    assert model.history_.iloc[-1].to_dict() == pytest.approx(expected, abs=tolerance)
    assert model.error_ == pytest.approx(terms["proximity"] / np.square(S).sum(), abs=1e-5)
    assert min(U.min(), M.min(), C.min()) >= 0


@pytest.mark.parametrize("sample", ["karate", "les-miserables", "flights"])
def test_beta_increases_membership_confidence(sample):
    network = load_sample(sample)
    low_beta, high_beta = (
        MNMF(beta=beta).fit(network).membership_.max(axis=1) for beta in (0, 100)
    )
    assert np.mean(high_beta - low_beta) > 0.3
    assert high_beta.mean() > 0.97


@pytest.mark.parametrize("settings", [{"init": "random"}, {"n_starts": 3}, {"readout": "kmeans"}])
def test_steps_yield_monotonic_loss_and_final_labels(noisy, settings):
    model = MNMF(4, tol=0, **settings)
    steps = list(model.steps(noisy))
    assert [step.loss for step in steps if step.terms] == model.history_["loss"].tolist()
    assert has_monotonic_loss(model)
    assert steps[-1].state.dtype == np.int32
    np.testing.assert_array_equal(steps[-1].state, model.labels_)


def test_communities_form_from_singletons(miserables):
    counts = [len(set(step.state)) for step in MNMF().steps(miserables) if step.state is not None]
    assert counts[0] == miserables.n_nodes
    assert len(set(counts)) > 3


@pytest.mark.parametrize("settings", [{}, {"init": "random"}, {"readout": "kmeans"}])
@pytest.mark.parametrize("n_communities", [1, 2, 5, 13, 40, 77])
def test_n_communities_is_exact_and_labels_are_sorted_by_size(miserables, settings, n_communities):
    model = MNMF(n_communities, **settings).fit(miserables)
    sizes = np.bincount(model.labels_)
    assert len(sizes) == model.n_communities_ == n_communities
    assert sizes.min() > 0
    assert (np.diff(sizes) <= 0).all()
    assert model.embedding_.shape[1] >= n_communities


def test_isolated_nodes_are_unassigned(noisy):
    model = MNMF().fit(noisy)
    np.testing.assert_array_equal(model.labels_ == -1, noisy.degrees == 0)
    assert not model.embedding_[noisy.degrees == 0].any()


NON_DEFAULT_VALUES = {
    "n_communities": 3,
    "n_components": 8,
    "alpha": 100,
    "beta": 0.1,
    "eta": 0,
    "formulation": "published",
    "init": "random",
    "n_starts": 10,
    "readout": "kmeans",
    "max_iter": 2,
    "tol": 0.1,
    "use_weights": False,
    "random_state": 1,
    "resolution": 2,
}


# test_attributes.py covers the attribute parameters.
@pytest.mark.parametrize("name", [name for name in MNMF.parameters() if "attribute" not in name])
def test_each_parameter_changes_the_fit(noisy, name):
    default, changed = MNMF().fit(noisy), MNMF(**{name: NON_DEFAULT_VALUES[name]}).fit(noisy)
    assert not default.memberships().equals(changed.memberships())


def test_restarts_keep_highest_modularity(noisy):
    gains = []
    # For a single seed, the first restart may be the best.
    for seed in range(4):
        model = MNMF(4, init="random", random_state=seed)
        actual = [model.clone(n_starts=n).fit(noisy).modularity_ for n in (1, 3, 10)]
        assert actual == sorted(actual)
        gains.append(actual[-1] - actual[0])
    assert max(gains) > 0


@pytest.mark.parametrize("formulation", ["recommended", "published"])
def test_fit_is_invariant_to_node_order_and_weight_scale(noisy, formulation):
    order = np.random.default_rng(0).permutation(noisy.n_nodes)
    other = replace(noisy, weight=noisy.weight * 3.7e-9).select_nodes(order)
    default, changed = (MNMF(4, formulation=formulation).fit(net) for net in (noisy, other))
    np.testing.assert_array_equal(changed.labels_, default.labels_[order])
    np.testing.assert_array_equal(changed.embedding_, default.embedding_[order])


def test_stability_is_lower_for_ambiguous_nodes(noisy):
    assert MNMF().fit(noisy).stability_ is None
    stability = MNMF(n_starts=5).fit(noisy).stability_[noisy.degrees > 0]
    assert 0 <= stability.min() < stability.max() <= 1
    assert (MNMF(n_starts=5).fit(nx.ring_of_cliques(4, 6)).stability_ == 1).all()


@pytest.mark.parametrize("size", [5, 8, 12])
def test_node_tied_between_two_cliques_joins_either(size):
    graph = nx.disjoint_union(nx.complete_graph(size), nx.complete_graph(size))
    graph.add_edges_from([(2 * size, 0), (2 * size, size)])
    network = as_network(graph)
    fits = [MNMF(random_state=seed).fit(network).labels_ for seed in range(30)]
    assert {labels.max() for labels in fits} == {1}
    assert 0.25 < np.mean([labels[-1] == labels[0] for labels in fits]) < 0.75
    stability = MNMF(n_starts=30).fit(network).stability_
    assert (stability[:-1] == 1).all()
    assert 0.25 < stability[-1] < 0.75


def test_many_communities_raise_the_dimension_only_for_kmeans():
    chain = as_network(nx.path_graph(400))
    assert MNMF(120).fit(chain).n_components_ == 100
    assert MNMF(120, readout="kmeans", max_iter=2).fit(chain).n_components_ == 120


def test_published_indicator_stays_at_random_initialization():
    cliques = nx.ring_of_cliques(3, 100)
    model = MNMF(3, 6, formulation="published").fit(cliques)
    assert len(model.history_) == 200
    assert model.unmoved_share_ > 0.8
    assert scores(model.network_, model.indicator_labels_)["modularity"] < 0.05
    assert model.modularity_ > 0.6


def test_small_components_each_become_a_community():
    triangles = nx.disjoint_union_all([nx.complete_graph(3)] * 400)
    np.testing.assert_array_equal(MNMF().fit(triangles).labels_, np.arange(1200) // 3)


def test_fixed_count_leaves_small_components_unassigned():
    graph = nx.disjoint_union_all([nx.ring_of_cliques(3, 8), *[nx.complete_graph(3)] * 20])
    model = MNMF(3).fit(graph)
    assert model.labels_.tolist() == [0] * 8 + [1] * 8 + [2] * 8 + [-1] * 60
    assert not model.membership_[24:].any()
    assert model.modularity_ == pytest.approx(MNMF().fit(graph).modularity_)
    assert np.bincount(MNMF(4).fit(graph).labels_ + 1).tolist() == [57, 8, 8, 8, 3]


def test_infeasible_community_count_raises_input_error(triangles):
    with pytest.raises(InputError, match="6 nodes have links, so there cannot be 7"):
        MNMF(7).fit(triangles)
    with pytest.raises(InputError, match="at most 500 communities among 8,000 nodes, not 4,000"):
        MNMF(formulation="published").fit(nx.Graph((i, i + 4000) for i in range(4000)))


def test_concurrent_fits_agree_and_pickle():
    graph = nx.barabasi_albert_graph(2500, 3, seed=0)
    with ThreadPoolExecutor(3) as executor:
        first, *others = executor.map(lambda _: MNMF(n_components=8).fit(graph), range(3))
    for other in pickle.loads(pickle.dumps(others)):
        np.testing.assert_array_equal(other.embedding_, first.embedding_)
        pd.testing.assert_frame_equal(other.memberships(), first.memberships())


def test_a_default_fit_does_not_import_scikit_learn():
    script = """
import sys, graphnmf as gn
model = gn.MNMF(2).fit(gn.load_sample("karate"))
gn.communities.scores(model.network_, model.labels_)
sys.exit("sklearn" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_political_blogs_split_by_leaning(load_real_network):
    network = load_real_network("labelled/polblogs")
    model = MNMF(2).fit(network)
    assert scores(network, model.labels_)["nmi"] >= 0.70
    assert np.count_nonzero(model.labels_ == -1) == 266 + 2  # Isolated nodes, and one pair.
    assert has_monotonic_loss(model)
    accuracy = embedding_scores(model)
    assert accuracy["kmeans_accuracy"] >= 0.8282
    assert accuracy["classification_accuracy"] >= 0.9067


def test_mean_accuracy_on_seven_real_networks(load_real_network):
    actual = []
    for name in ["karate", "football", "polbooks", "polblogs", "email_eu_core", "cora", "lastfm"]:
        network = load_real_network(f"labelled/{name}").to_unweighted()
        model = MNMF(network.labels.nunique()).fit(network)
        actual.append(scores(network, model.labels_)["nmi"])
    assert np.mean(actual) >= 0.69


def test_model_selection_and_confidence_on_real_networks(load_real_network):
    ami_scores, auc_scores = [], []
    for name in ["karate", "football", "polbooks", "polblogs", "email_eu_core", "cora", "lastfm"]:
        network = load_real_network(f"labelled/{name}").to_unweighted()
        network = network.select_nodes(network.degrees > 0)
        model = MNMF().fit(network)
        ami_scores.append(adjusted_mutual_info_score(network.labels, model.labels_))
        majority_class = network.labels.groupby(model.labels_).transform(
            lambda classes: classes.mode()[0]
        )
        if name in ("polblogs", "email_eu_core", "lastfm"):
            auc_scores.append(roc_auc_score(network.labels == majority_class, model.strength_))
    assert np.mean(ami_scores) >= 0.635
    assert np.mean(auc_scores) >= 0.72
