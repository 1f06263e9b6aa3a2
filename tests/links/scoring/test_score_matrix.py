from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import graphnmf as gn
from graphnmf.fitting import batching
from graphnmf.fitting.model import run_steps
from graphnmf.links.graph import LinkGraph, to_canonical_csr
from graphnmf.links.scoring import common_neighbours, score_matrix
from graphnmf.links.scoring.common_neighbours import CommonNeighbourSums
from graphnmf.links.scoring.score_matrix import ScoreMatrix

N = 200


def make_random_case(seed, rank=0):
    """Return a typed graph, its candidate mask, a `ScoreMatrix` and its dense equivalent."""
    rng = np.random.default_rng(seed)
    types, schema = rng.integers(2, size=N, dtype=np.int32), np.array([[True, True], [True, False]])
    allowed = schema[types][:, types] & ~np.eye(N, dtype=bool)
    upper = np.triu(rng.random((N, N)) * (rng.random((N, N)) < 0.03) * allowed)
    graph = LinkGraph(to_canonical_csr(upper + upper.T), types, schema)
    left, right = (sparse.random_array((N, N), density=0.02, rng=rng) for _ in range(2))
    w, h = rng.random((2, N, rank), np.float32) ** 8
    dense = (left @ right).toarray() + w @ h.T / 2
    scores = ScoreMatrix.from_symmetrized_product(left, right).with_factors((w, h))
    return graph, allowed & (upper + upper.T == 0), scores, dense + dense.T


@pytest.mark.parametrize("limits", [(0, 0), (0, N), (N, N)], ids=["pruned", "mixed", "exhaustive"])
@settings(max_examples=30)
@given(st.integers(0, 1000), st.sampled_from([0, 1, 5, 20]), st.sampled_from([1, 30, 3000, N * N]))
def test_top_pairs_and_scores_match_dense_matrix(limits, seed, rank, n):
    graph, is_candidate, scores, dense = make_random_case(seed, rank)
    with patch.multiple(
        score_matrix, _MAX_EXHAUSTIVE_NODES=limits[0], _MAX_FALLBACK_NODES=limits[1]
    ):
        top = run_steps(scores.find_top_pairs(graph, n))
    assert is_candidate[top].all()
    expected = np.sort(dense[np.triu(is_candidate & (dense > 0))])[::-1][:n]
    np.testing.assert_allclose(np.sort(dense[top])[::-1], expected, rtol=1e-5)
    np.testing.assert_allclose(scores.score_pairs(top), dense[top], rtol=1e-5, atol=1e-30)


@pytest.mark.parametrize("model", [gn.WRA(), gn.WCN(), gn.RWAA(), gn.WMIWRA()])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_hub_pruning_preserves_top_scores(model, is_weighted):
    rng = np.random.default_rng(0)
    linked = rng.random((900, 900)) < 0.002
    linked[:3] = rng.random((3, 900)) < [[1], [0.7], [0.2]]
    weights = np.triu(linked * (rng.lognormal(size=linked.shape) if is_weighted else 1), 1)
    model = model.clone().fit(weights)
    expected = np.sort(model.score_matrix().to_numpy()[np.triu(weights == 0, 1)])[::-1]
    for n in (5, 3000):
        np.testing.assert_allclose(model.top_links(n)["score"], expected[:n], rtol=1e-5)


def test_hub_is_not_expanded_for_each_leaf():
    star = sparse.csr_array(([1.0] * 30_000, ([0] * 30_000, range(1, 30_001))), (30_001,) * 2)
    ranking = gn.WRA().fit(star).ranking_
    # Expanding all 9·10⁸ walks would take 30 steps.
    assert len(list(ranking.scorer.find_top_pairs(ranking.graph, 20))) == 1


def test_hub_with_zero_weight_is_not_expanded():
    star = sparse.csr_array(([1.0] * 30_000, ([0] * 30_000, range(1, 30_001))), (30_001,) * 2)
    assert gn.WMIWRA().fit(star).ranking_.scorer.scores.walk_counts.sum() == 0


def test_step_size_does_not_change_result(clustered, monkeypatch):
    expected = gn.WNMF().fit(clustered).top_links()
    for module in (batching, score_matrix):
        monkeypatch.setattr(module, "ENTRIES_PER_STEP", 2000)
    monkeypatch.setattr(score_matrix, "_MAX_EXHAUSTIVE_NODES", 0)
    model = gn.WNMF().fit(clustered)
    assert len(list(model.ranking_.rank_pairs(20))) > 10
    pd.testing.assert_frame_equal(model.top_links(), expected)


def test_triangle_counts_of_dense_network_are_sampled(monkeypatch):
    linked = np.triu(np.random.default_rng(0).random((400, 400)) < 0.5, 1)
    graph = LinkGraph.from_network(gn.as_network(linked * 1.0))
    monkeypatch.setattr(common_neighbours, "_MIN_LOOKUP_BUDGET", 0)
    exact = run_steps(common_neighbours.count_triangles(graph, exact=True))
    estimate = run_steps(common_neighbours.count_triangles(graph))
    a = graph.pattern.toarray()
    np.testing.assert_array_equal(exact, (a @ a)[a > 0])
    assert not np.array_equal(estimate, exact)
    assert estimate.mean() == pytest.approx(exact.mean(), rel=0.15)


@pytest.mark.parametrize("k", [1, 5, 20])
def test_keep_top_k_keeps_union_of_both_endpoints(k):
    graph, is_candidate, scores, dense = make_random_case(0)
    dense = dense * is_candidate
    is_top = dense >= np.sort(dense)[:, [-k]]
    actual = run_steps(scores.keep_top_k(graph, k)).toarray()
    np.testing.assert_allclose(actual, dense * (is_top | is_top.T))


def test_drop_hubs_removes_highest_degree_first(make_network):
    links = LinkGraph.from_network(make_network("ab ac ad ae ef")).weights
    scores = ScoreMatrix.from_product(links, links).drop_hubs(10)
    assert scores.score_pairs((np.array([1, 0]), np.array([2, 5]))).tolist() == [0, 1]


def test_common_neighbour_sums_match_matrix_products():
    graph = make_random_case(0)[0]
    a = graph.weights.toarray()
    large, small = pairs = graph.orient_by_degree(np.triu_indices(N, 1))
    terms = [(graph.weights.data, 1), (2, graph.weights.data)]
    sums = CommonNeighbourSums.from_terms(graph, terms).compute_sums((small, large))
    np.testing.assert_allclose(sums[:, 0], (a @ (a > 0))[pairs], rtol=1e-5)
    np.testing.assert_allclose(sums[:, 1], 2 * ((a > 0) @ a)[pairs], rtol=1e-5)


def test_candidates_are_enumerated_or_sampled_uniformly():
    graph, is_candidate, *_ = make_random_case(0)
    rng, all_pairs = np.random.default_rng(0), np.nonzero(np.triu(is_candidate))
    assert graph.n_candidates == len(all_pairs[0])
    np.testing.assert_array_equal(graph.sample_candidates(graph.n_candidates, rng), all_pairs)

    excluded, remaining = np.split(np.array(all_pairs), [100], axis=1)
    actual = graph.sample_candidates(N * N, rng, exclude=[tuple(excluded[::-1])])
    np.testing.assert_array_equal(actual, remaining)

    def compute_mixed_fraction(pairs):
        return np.mean(graph.node_types[pairs[0]] != graph.node_types[pairs[1]])

    sample = graph.sample_candidates(2000, rng)
    assert is_candidate[sample].all()
    assert len(sample[0]) == pytest.approx(2000, rel=0.1)
    expected = compute_mixed_fraction(all_pairs)
    assert compute_mixed_fraction(sample) == pytest.approx(expected, abs=0.03)
