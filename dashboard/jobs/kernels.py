"""Small fits that together call every numba kernel, to compile or load it."""

import gc

import numpy as np

import graphnmf as gn
from dashboard.jobs.progress import JobSteps
from graphnmf.communities import spectral
from graphnmf.communities.factorization.proximity import Proximity
from graphnmf.communities.factorization.solvers import BlockDescent
from graphnmf.communities.modularity.graph import build_linked_graph
from graphnmf.fitting.model import run_steps
from graphnmf.layout import embedding_map, layout
from graphnmf.links.simple_baselines import baseline_steps


def load_layout_kernels() -> JobSteps[None]:
    layout(gn.load_sample("les-miserables").select_edges(np.arange(100)))
    yield None


def load_kernels() -> JobSteps[None]:
    """Call the kernels in the order in which a new user is likely to need them."""
    homogeneous, heterogeneous = gn.load_sample("les-miserables"), gn.load_sample("bibliography")
    communities, similarity = gn.MNMF(n_communities=3), gn.MultiWPathSim(weighting="learned")
    predictor, typed_predictor = gn.WNMF(), gn.WNMF(max_iter=2)
    _load_factorization_kernels(homogeneous)
    yield from communities.steps(homogeneous)
    yield from load_layout_kernels()
    gn.compute_node_metrics(communities)
    fits = [
        (gn.MNMF(), gn.load_sample("southern-women")),
        (predictor, homogeneous),
        (typed_predictor, heterogeneous),
        (similarity, heterogeneous),
        (gn.MNMF(formulation="published", max_iter=2), homogeneous),
        (gn.WNMF(formulation="published", max_iter=2), homogeneous),
    ]
    for model, network in fits:
        yield from model.steps(network)
    similarity.top_similar(1)
    # The index search is used only with this many source nodes.
    bibliography = gn.Bibliography(500, papers_per_author=1)
    indexed_similarity = gn.MultiWPathSim(walks_per_node=1)
    yield from indexed_similarity.steps(bibliography.generate())
    indexed_similarity.top_similar(1)
    embedding_map(communities.embedding_)
    spectral(homogeneous, 3)
    yield None
    predictor.top_links()
    typed_predictor.predictions(1)
    yield None
    predictor.top_links_per_node(1)
    yield from gn.WNMF(attributes="skills", max_iter=2).steps(gn.load_sample("advice"))
    yield from baseline_steps(gn.links.split_links(homogeneous))
    yield from gn.LinkEnsemble(n_folds=1).steps(homogeneous)
    # Exclude the loaded libraries from garbage collection, which pauses every user's session.
    gc.collect()
    gc.freeze()


def _load_factorization_kernels(network: gn.Network) -> None:
    """Run the second half of an M-NMF fit, while a waiting page compiles the first half."""
    graph, rng = build_linked_graph(network)[0], np.random.default_rng(0)
    solver = BlockDescent(Proximity(graph, eta=1.0), rank=2, alpha=1.0, rng=rng)
    list(solver.initialize_embedding())
    labels = rng.integers(2, size=len(graph), dtype=np.int32)
    solver.initialize_communities(labels, resolution=1.0, beta=1.0)
    run_steps(solver.run_iteration(tol=0.0))
