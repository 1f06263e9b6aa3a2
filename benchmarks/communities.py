"""M-NMF: accuracy, the paper's protocols, speed and scale."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

import graphnmf as gn
from benchmarks import community_peers as peers
from benchmarks import community_robustness, community_selection
from benchmarks.community_selection import NETWORKS, SEEDS, load_labelled
from benchmarks.harness import load_dataset, run_isolated, time_call
from graphnmf.communities import embedding_scores, scores, spectral
from graphnmf.communities.factorization.proximity import Proximity
from graphnmf.communities.factorization.solvers import BlockDescent
from graphnmf.communities.modularity.graph import build_linked_graph
from graphnmf.fitting.blas import limit_blas_threads
from graphnmf.fitting.parallel import N_CORES, map_blocks

PAPER_GRID = (0.1, 0.5, 1, 5, 10)
# k-means and classification accuracy, as the paper reports them.
PAPER_ACCURACY = {
    "cornell": (0.4305, 0.4718),
    "texas": (0.6310, 0.7000),
    "polblogs": (0.8282, 0.9067),
}
EMBEDDING_NETWORKS = ("reed", "bowdoin", "email_eu_core", "cora", "lastfm", "facebook_pages")

Method = Callable[[gn.Network, int, int], np.ndarray]


def measure_accuracy() -> pd.DataFrame:
    """NMI against known classes, given the true k (mean of five seeds; karateclub: one)"""

    def create_method(**settings: str) -> Method:
        return lambda net, k, seed: gn.MNMF(k, random_state=seed).clone(**settings).fit(net).labels_

    methods: dict[str, Method] = {
        "MNMF": create_method(),
        "MNMF, random initialization": create_method(init="random"),
        "MNMF, published": create_method(formulation="published"),
        "spectral": spectral,
        "karateclub": peers.run_karateclub,
    }
    table = pd.DataFrame(index=pd.Index(methods, name="method"))
    for name in NETWORKS:
        network, k = load_labelled(name)
        for title, method in methods.items():
            seeds = SEEDS[:1] if title == "karateclub" else SEEDS
            results = [scores(network, method(network, k, seed))["nmi"] for seed in seeds]
            table.loc[title, name] = np.mean(results)
    return table.assign(mean=table.mean(axis=1)).reset_index()


def measure_embeddings() -> pd.DataFrame:
    """The embedding under the paper's two protocols (accuracy)"""
    rows = []
    for name in (*PAPER_ACCURACY, *EMBEDDING_NETWORKS):
        network, k = load_labelled(name, largest_component=name == "polblogs")
        score = partial(_score_embedding, network, k, 20 if name in PAPER_ACCURACY else 3)
        results = {"default": score()}
        if name in PAPER_ACCURACY:
            grid = [score(alpha=a, beta=b) for a, b in product(PAPER_GRID, repeat=2)]
            results["best of the α, β grid"] = np.max(grid, axis=0)
            results["paper"] = np.array(PAPER_ACCURACY[name])
        results["published formulation"] = score(formulation="published")
        for index, protocol in enumerate(("k-means", "classification")):
            values = {title: pair[index] for title, pair in results.items()}
            rows.append({"network": name, "protocol": protocol, **values})
    return pd.DataFrame(rows)


def measure_speed() -> pd.DataFrame:
    """M-NMF on lastfm, k = 18, m = 100 (error: ‖S − MUᵀ‖²/‖S‖²; ratio: time over MNMF's)"""
    network, k = load_labelled("lastfm")
    S = peers.build_proximity(network)

    def time_mnmf(model: gn.MNMF, repeats: int) -> tuple[float, float, float]:
        seconds, _ = time_call(partial(model.fit, network), repeats)
        error = peers.compute_relative_error(S, model.basis_, model.embedding_)
        return seconds, error, scores(network, model.labels_)["nmi"]

    def time_nmf(fit: Callable[[], peers.Factors]) -> tuple[float, float, float]:
        seconds, factors = time_call(fit, repeats=1)
        return seconds, peers.compute_relative_error(S, *factors), np.nan

    rows = {"MNMF, with initialization": time_mnmf(gn.MNMF(k), 3)}
    seconds, labels = time_call(partial(peers.run_karateclub, network, k, 0), repeats=1)
    rows["karateclub, 200 iterations"] = seconds, np.nan, scores(network, labels)["nmi"]
    for init in ("nndsvda", "random"):
        fit = peers.prepare_sklearn_nmf(S, init, target_error=0.36)
        rows[f"scikit-learn NMF on S, {init} initialization, to an error of 0.36"] = time_nmf(fit)
    published = gn.MNMF(k, formulation="published", max_iter=30)
    rows["MNMF, published, 30 iterations and k-means"] = time_mnmf(published, 1)
    rows["the same updates, dense"] = time_nmf(partial(peers.run_dense_updates, network, k, 30))
    table = pd.DataFrame(rows, ["seconds", "error", "nmi"]).T.rename_axis("method")
    return table.assign(ratio=table["seconds"] / table["seconds"].iloc[0])


def measure_against_leiden() -> pd.DataFrame:
    """A default fit against igraph's Leiden and NetworKit's PLM (seconds; speedup over Leiden)"""
    planted = gn.PlantedPartition(200_000, 10, 10, noise=0.3, hubs=True)
    networks = {
        "lastfm": load_labelled("lastfm")[0],
        "github": load_labelled("github")[0],
        "planted, 200,000 nodes": planted.generate(),
        "the same in 2,000 groups": planted.clone(n_communities=2000).generate(),
    }
    rows = []
    for name, network in networks.items():
        repeats = 3 if network.n_nodes < 100_000 else 1
        leiden, labels = time_call(peers.prepare_igraph_leiden(network), repeats)
        plm, _ = time_call(peers.prepare_networkit_plm(network), repeats)
        modularity = scores(network, labels)["modularity"]
        first_seconds = min(_time_to_modularity(network, 0.97 * modularity) for _ in range(repeats))
        full_seconds, model = time_call(partial(gn.MNMF().fit, network), repeats)
        rows.append(
            {
                "network": name,
                "Leiden": leiden,
                "PLM": plm,
                "first labels": first_seconds,
                "full fit": full_seconds,
                "first labels, speedup": leiden / first_seconds,
                "full fit, speedup": leiden / full_seconds,
                "Leiden's modularity": modularity,
                "MNMF's": model.modularity_,
                "at resolution": model.resolution_,
            }
        )
    return pd.DataFrame(rows)


def _time_to_modularity(network: gn.Network, modularity: float) -> float:
    """Return the seconds spent fitting until the labels of a step reach `modularity`."""
    (graph, positions), steps, elapsed = build_linked_graph(network), gn.MNMF().steps(network), 0.0
    while True:
        seconds, step = time_call(partial(next, steps, None), 1)
        if step is None:
            return np.inf
        elapsed += seconds
        if step.state is not None and graph.compute_modularity(step.state[positions]) >= modularity:
            return elapsed


def measure_iteration_roofline() -> pd.DataFrame:
    """One iteration on M, U and C (m = 100) against the machine's roofline bound"""
    square, stream = np.ones((1024, 1024), np.float32), np.ones(2**26 * N_CORES, np.float32)
    seconds, _ = time_call(partial(map_blocks, lambda *_: square @ square, 4 * N_CORES, 1), 5)
    flop_rate = 4 * N_CORES * 2 * 1024**3 / seconds
    seconds, _ = time_call(
        partial(map_blocks, lambda a, b: stream[a:b].max(), len(stream), 2**24), 5
    )
    byte_rate = stream.nbytes / seconds
    rows = []
    for name in ("lastfm", "github"):
        network, k = load_labelled(name)
        graph, rng = build_linked_graph(network)[0], np.random.default_rng(0)
        solver = BlockDescent(Proximity(graph, 5), 100, 1, rng)
        with limit_blas_threads():
            list(solver.initialize_embedding())
            solver.initialize_communities(rng.integers(k, size=len(graph), dtype=np.int32), 1, 2)
            seconds, _ = time_call(partial(_run_iteration, solver), 10)
        # Four HALS sweeps and two symmetric Gram matrices; four sparse passes that each read a
        # row for both endpoints of every link and write a row for every node.
        flops = (4 * 2 + 2) * network.n_nodes * 100**2
        traffic = 4 * (2 * network.n_edges + network.n_nodes) * 100 * 4
        lower_bound = flops / flop_rate + traffic / byte_rate
        rows.append(
            {
                "network": name,
                "iteration, ms": 1e3 * seconds,
                "matrix multiply, GFLOP/s": flop_rate / 1e9,
                "arithmetic bound, ms": 1e3 * flops / flop_rate,
                "memory, GB/s": byte_rate / 1e9,
                "memory bound, ms": 1e3 * traffic / byte_rate,
                "iteration over their sum": seconds / lower_bound,
            }
        )
    return pd.DataFrame(rows)


def _run_iteration(solver: BlockDescent) -> None:
    list(solver.update_factors())
    solver.precompute_product()


def measure_scaling() -> pd.DataFrame:
    """A default M-NMF fit by network size (planted partitions with hubs, and github)"""
    rows = []
    for size in (500, 5_000, 50_000, "github", 1_000_000):
        values, gibibytes = run_isolated(_fit_once, size)
        rows.append({**values, "peak GiB": gibibytes})
    return pd.DataFrame(rows)


def _fit_once(size: int | str) -> dict[str, object]:
    gn.MNMF().fit(gn.load_sample("karate"))
    if isinstance(size, str):
        network = load_dataset(f"labelled/{size}")
    else:
        degree = 10 if size > 50_000 else 12
        network = gn.PlantedPartition(size, 10, degree, noise=0.3, hubs=True).generate()
    repeats = 1 if network.n_nodes > 50_000 else 3
    seconds, model = time_call(partial(gn.MNMF().fit, network), repeats)
    results = scores(network, model.labels_)
    return {
        "network": size if isinstance(size, str) else "planted",
        "nodes": network.n_nodes,
        "links": network.n_edges,
        "seconds": seconds,
        "iterations": len(model.history_),
        "modularity": results["modularity"],
        "nmi": results["nmi"],
    }


def _score_embedding(network: gn.Network, k: int, repeats: int, **settings: object) -> np.ndarray:
    model = gn.MNMF(k).clone(**settings).fit(network)
    return np.array(list(embedding_scores(model, repeats).values()))


TABLES: dict[str, Callable[[], pd.DataFrame]] = {
    "communities-accuracy": measure_accuracy,
    "communities-model-selection": community_selection.measure_model_selection,
    "communities-confidence": community_selection.measure_confidence,
    "communities-significance": community_selection.measure_significance,
    "communities-robustness": community_robustness.measure_robustness,
    "communities-attributes": community_selection.measure_attributes,
    "communities-embedding": measure_embeddings,
    "communities-speed": measure_speed,
    "communities-leiden": measure_against_leiden,
    "communities-roofline": measure_iteration_roofline,
    "communities-scale": measure_scaling,
}
