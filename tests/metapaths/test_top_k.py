import numpy as np
import pytest
from scipy import sparse

import graphnmf as gn
from graphnmf.fitting import batching
from graphnmf.fitting.model import run_steps
from graphnmf.metapaths.similarity import norms
from graphnmf.metapaths.top_k.index import build_index
from graphnmf.metapaths.top_k.ranking import TargetRanker
from graphnmf.schema.matrix_chain import MatrixChain

PERSON_TYPES = {"a": "person", "n": "nation", "c": "club"}


@pytest.fixture(scope="module")
def people(typed):
    def build_network(size, max_clubs, weighted=False):
        rng = np.random.default_rng(0)
        members = np.repeat(np.arange(size), rng.integers(0, max_clubs + 1, size))
        links = [f"a{i} n{rng.integers(3)}" for i in range(size)]
        links += dict.fromkeys(f"a{i} c{rng.integers(len(members) // 12)}" for i in members)
        weights = rng.uniform(1, 3, len(links)) if weighted else np.ones(len(links))
        return typed(map("{} {}".format, links, weights), PERSON_TYPES)

    return build_network


@pytest.fixture(scope="module")
def ratings(typed):
    rng = np.random.default_rng(0)
    probabilities = np.outer(rng.uniform(0.05, 1, 150), rng.uniform(0.05, 0.5, 120))
    rated = np.argwhere(rng.random(probabilities.shape) < probabilities)
    return typed(f"a{i} p{j} {rng.integers(1, 6)}" for i, j in rated)


@pytest.mark.parametrize(("inner_size", "tolerance"), [(20, 1e-9), (300, 0.1)])
def test_sketched_norms_are_accurate_lower_bounds(monkeypatch, inner_size, tolerance):
    monkeypatch.setattr(norms, "EXACT_NORM_BUDGET", 0)
    left = sparse.random_array((2000, inner_size), density=0.3, format="csr", rng=0)
    right = sparse.random_array((inner_size, 2000), density=0.3, format="csr", rng=1)
    exact = np.linalg.norm(left.toarray() @ right.toarray(), axis=1)
    sketched = run_steps(norms.compute_row_norms(MatrixChain([left, right])))
    np.testing.assert_allclose(sketched.estimates, exact, rtol=tolerance)
    assert (sketched.values <= exact * (1 + 1e-12)).all()
    run_steps(sketched.refine_rows(np.arange(50)))
    np.testing.assert_allclose(sketched.values[:50], exact[:50], rtol=1e-12)


@pytest.mark.parametrize("measure", ["pathsim", "hetesim"])
@pytest.mark.parametrize("paths", [["APAPA"], ["APAP", "APAPAP"]])
def test_sketched_norms_do_not_change_results(ratings, monkeypatch, measure, paths):
    model = gn.MultiWPathSim(paths=paths, measure=measure, weighting="equal", walks_per_node=1)
    exact = model.clone().fit(ratings)
    monkeypatch.setattr(norms, "EXACT_NORM_BUDGET", 0)
    monkeypatch.setattr(norms, "SKETCH_WIDTH", 16)
    model.fit(ratings)
    actual, expected = (fit.explain_scores("a3", 2) for fit in (model, exact))
    assert 0 < model.fusion_.mark_exact_targets().mean() < 1
    assert actual["target"].equals(expected["target"])
    np.testing.assert_allclose(*(table.select_dtypes(float) for table in (actual, expected)))
    np.testing.assert_allclose(model.similarity(["a5"]), exact.similarity(["a5"]))


@pytest.mark.parametrize("measure", ["pathsim", "hetesim", "avgsim"])
@pytest.mark.parametrize(
    ("target", "max_clubs", "weighted"),
    [("person", 1, False), ("person", 3, False), ("person", 3, True), ("club", 3, True)],
)
def test_index_search_matches_full_scan(people, measure, target, max_clubs, weighted):
    model = gn.MultiWPathSim("person", target, measure=measure, weighting="cbow", walks_per_node=1)
    fusion = model.fit(people(300, max_clubs, weighted)).fusion_
    sources = np.arange(300)
    run_steps(fusion.refine_norms(sources, slice(None)))
    index = run_steps(build_index(fusion))
    for excluded in None, model.target_relation_.build_chain(fusion.schema):
        ranker = TargetRanker(fusion, excluded)
        targets, scores = run_steps(ranker.search_index(index, sources, 8, 1))
        expected_targets, expected_scores = run_steps(ranker.scan_targets(sources, 8))
        np.testing.assert_allclose(scores, expected_scores, rtol=1e-10)
        np.testing.assert_array_equal(targets, expected_targets)


@pytest.mark.parametrize("target", ["person", "club"])
def test_sparse_scan_of_learned_weights_matches_full_scan(people, target):
    paths = ["PCP", "PCPCP"] if target == "person" else ["PCPC", "PCPCPC"]
    model = gn.MultiWPathSim(paths=paths, weighting="learned", walks_per_node=1)
    fusion, sources = model.fit(people(300, 3, weighted=True)).fusion_, np.arange(300)
    for excluded in None, model.target_relation_.build_chain(fusion.schema):
        ranker = TargetRanker(fusion, excluded)
        targets, scores = run_steps(ranker.scan_reachable(fusion, sources, 8))
        expected_targets, expected_scores = run_steps(ranker.scan_targets(sources, 8))
        np.testing.assert_allclose(scores, expected_scores, rtol=1e-10)
        np.testing.assert_array_equal(targets, expected_targets)


def test_index_cost_per_source_grows_sublinearly(people):
    def count_entries_read(size):
        fusion = gn.MultiWPathSim("person", walks_per_node=1).fit(people(size, 2)).fusion_
        run_steps(fusion.refine_norms(np.arange(size), slice(None)))
        index = run_steps(build_index(fusion))
        lists = np.zeros((200, 10), dtype=np.int64), np.zeros((200, 10))
        return index.search_top_k(np.arange(200), sparse.csr_array((200, size)), *lists)

    assert count_entries_read(6000) < 2 * count_entries_read(600)


def test_ties_have_equal_rank_and_are_ordered_by_degree(typed):
    network = typed([f"a{i} v1" for i in range(1, 6)] + ["a5 v2", "a4 t1", "a3 t1", "a4 t2"])
    model = gn.MultiWPathSim(paths=["AVA"]).fit(network)
    top = model.most_similar("a1")
    expected = [["a4", 1, True], ["a3", 1, True], ["a2", 1, True], ["a5", 4, False]]
    assert top[["id", "rank", "tied"]].to_numpy().tolist() == expected
    assert model.most_similar("a1", 1)["tied"].all()


def test_top_similar_step_count_scales_with_cost(bibliography, monkeypatch):
    model = gn.MultiWPathSim().fit(bibliography)
    expected, n_steps = model.top_similar(), len(list(model.top_similar_steps()))
    monkeypatch.setattr(batching, "COST_PER_STEP", 1)
    monkeypatch.setattr(batching, "N_CORES", 1)
    assert len(list(model.top_similar_steps())) > n_steps + 10
    assert model.top_similar().equals(expected)
