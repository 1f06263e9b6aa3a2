import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphnmf import MNMF, InputError
from graphnmf.communities import louvain, scores, spectral
from graphnmf.io.convert import as_network

pytestmark = pytest.mark.filterwarnings("error")


def add_log_spaced_weights(graph, orders):
    weights = np.logspace(-orders / 2, orders / 2, graph.number_of_edges())
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    return graph


GRAPHS = {
    "one link": nx.path_graph(2),
    "star": nx.star_graph(30),
    "complete": nx.complete_graph(20),
    "bipartite": nx.complete_bipartite_graph(5, 9),
    "pairs and isolated nodes": nx.disjoint_union_all([nx.path_graph(2), nx.empty_graph(1)] * 20),
    "twelve orders of magnitude": add_log_spaced_weights(nx.karate_club_graph(), 12),
    "four hundred orders of magnitude": add_log_spaced_weights(nx.path_graph(12), 400),
}


def assert_valid_fit(model):
    is_assigned = model.labels_ >= 0
    for values in (model.embedding_, model.basis_, model.community_vectors_, model.history_):
        assert np.isfinite(values).all(axis=None)
    assert set(model.labels_[is_assigned]) == set(
        range(model.n_communities or model.n_communities_)
    )
    np.testing.assert_allclose(model.membership_.sum(axis=1), is_assigned)
    assert (
        is_assigned[model.network_.source].tolist() == is_assigned[model.network_.target].tolist()
    )
    assert np.isfinite(model.scales_.astype(float)).all(axis=None)
    assert model.memberships()["strength"].between(0, 1).all()
    assert model.summary()["cohesion"].between(0, 1).all()
    assert model.neighbours(0)["similarity"].between(0, 1).all()
    assert model.formulation == "published" or model.history_["loss"].is_monotonic_decreasing


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize("formulation", ["recommended", "published"])
@pytest.mark.parametrize("n_communities", [None, 1, 2, "all"])
def test_degenerate_networks_give_valid_results(name, formulation, n_communities):
    network = as_network(GRAPHS[name])
    n_communities = (
        int(np.count_nonzero(network.degrees)) if n_communities == "all" else n_communities
    )
    assert_valid_fit(MNMF(n_communities, formulation=formulation).fit(network))


@st.composite
def draw_extreme_model(draw):
    params = {"max_iter": draw(st.sampled_from([1, 30])), "n_starts": draw(st.integers(1, 2))}
    for name, declared in MNMF.parameters().items():
        values = [declared.default, *declared.choices[:1], *declared.choices[-1:]]
        if declared.value_type is float:
            values += [declared.low, declared.high]
        params.setdefault(name, draw(st.sampled_from(values)))
    return MNMF(**params)


@settings(max_examples=60)
@given(draw_extreme_model(), st.sampled_from(list(GRAPHS)))
def test_extreme_parameters_give_valid_results_or_input_error(model, name):
    if (model.n_communities or 0) > len(GRAPHS[name]):
        with pytest.raises(InputError, match="cannot be"):
            model.fit(GRAPHS[name])
    else:
        assert_valid_fit(model.fit(GRAPHS[name]))


@pytest.mark.parametrize("name", GRAPHS)
def test_baselines_handle_degenerate_networks(name):
    network = as_network(GRAPHS[name])
    assert scores(network, louvain(network))["modularity"] > -1e-6
    assert scores(network, spectral(network, 2))["communities"] == 2
