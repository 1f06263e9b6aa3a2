from functools import reduce

import numpy as np
import pytest

import graphnmf as gn
from graphnmf.fitting.model import run_steps
from graphnmf.metapaths.similarity.measures import MEASURES
from graphnmf.schema.matrix_chain import RowBlock
from graphnmf.schema.notation import parse_path
from graphnmf.schema.schema import Schema

PATHS = [
    "author-paper",
    "paper-paper",
    "author-[writes]-paper-[writes]-author",
    "author-[writes]-paper-[reads]-author",
    "author-[writes]-paper-paper-[writes]-author",
    "author-paper-venue-paper-author",
    "venue-paper-paper-author-paper-paper",
]


def compute_scores(network, path, **params):
    model = gn.MultiWPathSim(paths=[path], walks_per_node=1, **params).fit(network)
    types = network.nodes["type"]
    return model.similarity(types.index[types == model.source_type_]), model.meta_paths_[0]


def divide_or_zero(numerator, denominator):
    return np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=denominator > 0)


def compute_walk(matrices, size):
    return reduce(
        np.matmul, (divide_or_zero(m, m.sum(1, keepdims=True)) for m in matrices), np.eye(size)
    )


def compute_pathsim(matrices, path):
    m = reduce(np.matmul, matrices)
    if path.is_round_trip:
        return divide_or_zero(2 * m, np.add.outer(m.diagonal(), m.diagonal()))
    return divide_or_zero(2 * m, np.add.outer(np.linalg.norm(m, axis=1), np.linalg.norm(m, axis=0)))


def compute_hetesim(matrices, _):
    half = len(matrices) // 2
    if len(matrices) % 2:
        middle = matrices[half]
        rows, columns = np.nonzero(middle)
        roots = np.sqrt(middle[rows, columns])
        to_edges = np.eye(middle.shape[0])[:, rows] * roots
        from_edges = (np.eye(middle.shape[1])[:, columns] * roots).T
        matrices = [*matrices[:half], to_edges, from_edges, *matrices[half + 1 :]]
        half += 1
    left = compute_walk(matrices[:half], len(matrices[0]))
    right = compute_walk([m.T for m in matrices[half:][::-1]], matrices[-1].shape[1])
    return divide_or_zero(
        left @ right.T, np.outer(*(np.linalg.norm(m, axis=1) for m in (left, right)))
    )


def compute_avgsim(matrices, _):
    backward = compute_walk([m.T for m in matrices[::-1]], matrices[-1].shape[1])
    return (compute_walk(matrices, len(matrices[0])) + backward.T) / 2


@pytest.mark.parametrize("path_spec", PATHS)
@pytest.mark.parametrize(
    ("measure", "reference"),
    [("pathsim", compute_pathsim), ("hetesim", compute_hetesim), ("avgsim", compute_avgsim)],
)
def test_measures_match_dense_reference(tangled, dense, path_spec, measure, reference):
    actual, path = compute_scores(tangled, path_spec, measure=measure)
    matrices = [matrix.to_numpy() for matrix in dense(tangled, path)[0]]
    np.testing.assert_allclose(actual, reference(matrices, path), atol=1e-12)


def test_published_extension_uses_leading_singular_triple(tangled, dense):
    actual, path = compute_scores(tangled, "author-paper-venue", formulation="published")
    m = dense(tangled, path)[1].to_numpy()
    u, sigma, v = np.linalg.svd(m)
    np.testing.assert_allclose(actual, 2 * m / sigma[0] / np.add.outer(u[:, 0] ** 2, v[0] ** 2))


def test_published_extension_is_zero_outside_main_component(small):
    actual, _ = compute_scores(small, "APAP", formulation="published")
    assert actual.loc["a3", "p3"] == 0 < actual.loc["a1", "p1"]


def test_pathsim_matches_sun_et_al(typed):
    papers = {"Mike": "2 1 0 0", "Jim": "50 20 0 0", "Mary": "2 0 1 0", "Bob": "2 1 0 0"}
    rows = [
        f"a{name} v{venue} {count}"
        for name, counts in (papers | {"Ann": "0 0 1 1"}).items()
        for venue, count in enumerate(counts.split())
    ]
    actual, _ = compute_scores(typed(rows), "AVA")
    np.testing.assert_allclose(actual.loc["aMike"], [1, 0.0826, 0.8, 1, 0], atol=5e-5)


def test_hetesim_matches_shi_et_al(typed):
    network = typed(["a1 p1", "a1 p2", "a2 p2", "a2 p3", "a2 p4", "a3 p4"])
    odd = [[0.71, 0.5, 0, 0], [0, 0.41, 0.58, 0.41], [0, 0, 0, 0.71]]
    even = [[1, 0.41, 0], [0.41, 1, 0.58], [0, 0.58, 1]]
    np.testing.assert_allclose(compute_scores(network, "AP", measure="hetesim")[0], odd, atol=5e-3)
    np.testing.assert_allclose(
        compute_scores(network, "APA", measure="hetesim")[0], even, atol=5e-3
    )


def test_dead_end_scores_zero(small):
    assert compute_scores(small, "APA")[0].loc["a1", "a2"] == pytest.approx(2 / 3)
    by_venue, _ = compute_scores(small, "APVPA")
    assert by_venue.loc["a1", "a2"] == pytest.approx(0.8)
    assert by_venue.loc["a3"].tolist() == [0, 0, 0]


def test_pathsim_top_three_for_christos_faloutsos(load_real_network):
    model = gn.MultiWPathSim(paths=["APCPA"], walks_per_node=1).fit(load_real_network("typed/dblp"))
    top = model.most_similar("Christos Faloutsos", 3)
    assert top["name"].tolist() == ["Jiawei Han", "Rakesh Agrawal", "Hans-Peter Kriegel"]
    np.testing.assert_allclose(top["score"], [0.906, 0.901, 0.839], atol=5e-4)


@pytest.mark.parametrize("path_spec", PATHS)
@pytest.mark.parametrize("name", MEASURES)
def test_score_cells_matches_full_block(tangled, name, path_spec):
    schema = Schema(tangled)
    measure = run_steps(MEASURES[name](schema, parse_path(schema, path_spec)))
    sources = RowBlock(np.array([1, 0]))
    block = measure.score_block(sources)
    cells = np.nonzero(np.ones_like(block))
    np.testing.assert_allclose(measure.score_cells(sources, cells), block[cells], atol=1e-12)
