import numpy as np
import pytest

import graphnmf as gn

PARAMETERS = [
    (generator, name) for generator in gn.GENERATORS.values() for name in generator.parameters()
]


def is_internal_link(network):
    labels = network.labels.to_numpy()
    return labels[network.source] == labels[network.target]


@pytest.mark.parametrize(("generator", "name"), PARAMETERS)
def test_parameter_extremes_give_valid_and_distinct_networks(generator, name):
    declared = generator.parameters()[name]
    assert declared.default in declared.choices
    networks = [generator(**{name: declared.choices[index]}).generate() for index in (0, -1)]
    assert networks[0].fingerprint != networks[1].fingerprint
    for network in networks:
        assert (network.source < network.target).all()
        assert (np.diff(network.source * np.int64(network.n_nodes) + network.target) > 0).all()
        assert (network.weight > 0).all()
        assert network.nodes.index.is_unique
        assert network.labels.notna().all()


@pytest.mark.parametrize("generator", gn.GENERATORS.values())
def test_same_seed_gives_same_network(generator):
    assert generator().generate().fingerprint == generator().generate().fingerprint


@pytest.mark.parametrize("noise", [0, 0.4, 1])
def test_noise_is_fraction_of_random_links(noise):
    network = gn.PlantedPartition(4000, 4, mean_degree=12, noise=noise).generate()
    assert network.n_edges == 24_000
    assert is_internal_link(network).mean() == pytest.approx(1 - noise * 3 / 4, abs=0.01)
    assert network.labels.value_counts().tolist() == [1000] * 4
    assert network.degrees.min() > 0


def test_hubs_increase_maximum_degree():
    uniform, skewed = (gn.PlantedPartition(5000, hubs=hubs).generate() for hubs in (False, True))
    assert uniform.n_edges == skewed.n_edges
    assert uniform.degrees.max() < 30 < 150 < skewed.degrees.max()


def test_communities_smaller_than_mean_degree_become_cliques():
    assert gn.PlantedPartition(8, 2, mean_degree=30, noise=0).generate().n_edges == 12


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_nodes": 10, "n_communities": 6}, "n_communities must be at most 5"),
        ({"n_nodes": 10**7, "mean_degree": 30}, "the limit is"),
        ({"noise": 2}, "from 0 to 1"),
    ],
)
def test_invalid_parameters_raise_input_error(params, message):
    with pytest.raises(gn.InputError, match=message):
        gn.PlantedPartition(**params).generate()


def test_contrast_is_ratio_of_internal_to_external_weights():
    network = gn.WeightedPartition(2000, contrast=5).generate()
    is_internal = is_internal_link(network)
    ratio = network.weight[is_internal].mean() / network.weight[~is_internal].mean()
    assert ratio == pytest.approx(5, rel=0.1)


def test_paper_has_one_venue_and_bounded_author_and_term_counts():
    network = gn.Bibliography().generate()
    types = network.nodes["type"].to_numpy()
    paper_rows = network.adjacency[types == "paper"]
    counts = {
        node_type: set(paper_rows[:, types == node_type].sum(axis=1)) for node_type in network.types
    }
    assert counts == {"author": {1, 2, 3, 4}, "paper": {0}, "term": {1, 2, 3}, "venue": {1}}
    assert network.nodes["name"].is_unique


def test_links_cross_research_areas_only_with_noise():
    assert is_internal_link(gn.Bibliography(53, n_areas=8, noise=0).generate()).all()
    assert is_internal_link(gn.Bibliography(noise=1).generate()).mean() < 0.5


def test_links_beyond_the_complete_graph_are_not_drawn():
    assert gn.PlantedPartition(4, 2, mean_degree=25_000_000).generate().n_edges <= 6
