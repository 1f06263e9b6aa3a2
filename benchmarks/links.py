"""Link prediction: accuracy on the paper's networks, speed against other libraries, and scale."""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

import graphnmf as gn
from benchmarks.harness import DATA_DIRECTORY, load_coauthors, load_dataset, run_isolated, time_call
from graphnmf.evaluation.baselines import RANKING_MEASURES, iter_baseline_rows
from graphnmf.fitting.blas import limit_blas_threads
from graphnmf.links import METHODS, LinkPredictor, Split, assess, split_links
from graphnmf.links.published_results import PUBLISHED_MARGINS, compute_margins
from graphnmf.network.pairs import Pairs

PAPER_NETWORKS = ("celegans", "journals", "usair97", "usairport500", "forum", "bio_ce_gt")
OTHER_NETWORKS = ("lesmis", "netscience", "openflights", "cond_mat")
DIRECTED_NETWORKS = (
    "labelled/email_eu_core",
    "labelled/polblogs",
    "weighted/celegans",
    "attributed/cora",
)
_MAIN_METHODS = ("WRA", "WNMF-WRA", "Ensemble")

PUBLISHED_MODELS = {
    f"{name}, published": model.clone(formulation="published")
    for name, model in METHODS.items()
    if isinstance(model, gn.WNMF)
}


def measure_accuracy() -> pd.DataFrame:
    """The WNMF paper's comparison: precision by network, then means (five 90/10 splits)"""
    rows = {}
    for name in METHODS | PUBLISHED_MODELS:
        measures = pd.DataFrame({net: _compute_mean_measures(name, net) for net in PAPER_NETWORKS})
        rows[name] = pd.concat(
            [measures.loc["precision"], measures.mean(axis=1).add_prefix("mean ")]
        )
    return pd.DataFrame(rows).T.rename_axis("method").reset_index()


def measure_sparse_accuracy() -> pd.DataFrame:
    """Sparse networks, where a plain factorization can lose (five 90/10 splits)"""
    names = ("WRA", "NMF", "WNMF-WRA", "Ensemble")
    return pd.DataFrame(
        {"network": net, "method": name, **_compute_mean_measures(name, net)}
        for net in OTHER_NETWORKS
        for name in names
    )


def measure_against_paper() -> pd.DataFrame:
    """Precision margin of the best WNMF over the best baseline, in percentage points"""
    rows = []
    for net, paper in zip(PAPER_NETWORKS, PUBLISHED_MARGINS.itertuples(), strict=True):
        names = [name for name in METHODS | PUBLISHED_MODELS if name != "Ensemble"]
        precision = pd.Series(
            {name: _compute_mean_measures(name, net)["precision"] for name in names}
        )
        recommended = compute_margins(precision.drop(list(PUBLISHED_MODELS)))
        published = compute_margins(
            precision.drop([name.split(",")[0] for name in PUBLISHED_MODELS])
        )
        rows.append(
            {
                "network": net,
                "paper: best baseline": paper.best_baseline,
                "paper: margin": paper.lead,
                "here: best baseline": recommended["best_baseline"],
                "published: margin": published["lead"],
                "recommended: margin": recommended["lead"],
            }
        )
    return pd.DataFrame(rows)


def measure_target_relation() -> pd.DataFrame:
    """Hetionet, 20% of `treats` held out, all compound-disease pairs (five splits)"""
    network = load_dataset("typed/hetionet")
    models = {name: METHODS[name].clone(relation="treats") for name in ("L3", *_MAIN_METHODS)}
    return _evaluate_models(models, network, train_share=0.8)


def measure_splits() -> pd.DataFrame:
    """Random, group (`whole`) and temporal (`future`) splits (means of five runs)"""
    authors = load_coauthors()
    forum = gn.read_network(DATA_DIRECTORY / "formats" / "fb-forum.edges", directed=False)
    cases = [
        *(
            ("black-silicon co-authors", authors, split, 0.9)
            for split in ("future", "whole", "random")
        ),
        ("fb-forum", forum, "random", 0.9),
        *(("fb-forum", forum, "future", fraction) for fraction in (0.9, 0.8)),
    ]
    models = {name: METHODS[name] for name in _MAIN_METHODS[1:]}
    tables = {
        (name, split, fraction): _evaluate_models(
            models, network, split=split, train_share=fraction
        )
        for name, network, split, fraction in cases
    }
    runs = pd.concat(tables, names=["network", "split", "training fraction"])
    return runs.reset_index([0, 1, 2]).reset_index(drop=True)


def measure_direction() -> pd.DataFrame:
    """Precision over ordered pairs, and WNMF's CPU time over its undirected fit's (three splits)"""
    models = {
        "Reciprocity": gn.links.Reciprocity(),
        **{name: METHODS[name] for name in ("WRA", "L3")},
        "WNMF, undirected": gn.WNMF(directed=False),
        "WNMF": gn.WNMF(),
        "Ensemble": gn.LinkEnsemble(),
    }
    rows = []
    for directory in DIRECTED_NETWORKS:
        network, runs = load_dataset(directory, directed=None), []
        for seed in range(3):
            split = split_links(network, random_state=seed)
            for name, template in models.items():
                start, model = time.process_time(), template.clone(random_state=seed)
                model.fit(split.train)
                seconds = time.process_time() - start
                runs.append((name, assess(model, split).measures["precision"], seconds))
        results = pd.DataFrame(runs, columns=["method", "precision", "seconds"]).groupby(
            "method", sort=False
        )
        times = results["seconds"].min()
        rows.append(
            {
                "network": directory.split("/")[1],
                "reciprocity": network.reciprocity,
                **results["precision"].mean(),
                "time ratio": times["WNMF"] / times["WNMF, undirected"],
            }
        )
    return pd.DataFrame(rows)


def measure_against_als() -> pd.DataFrame:
    """A fit and every node's top 10, against `implicit`'s ALS (a tenth of the links held out)"""
    gn.WNMF().fit(_load_weighted("usair97")).top_links_per_node()
    rows = []
    for directory in ("weighted/openflights", "labelled/facebook_pages", "labelled/github"):
        split = split_links(load_dataset(directory))
        row: dict[str, Any] = {"network": directory.split("/")[1]}
        for name, recommend in {"ALS": _recommend_by_als, "WNMF": _recommend_by_wnmf}.items():
            row[f"{name} seconds"], pairs = time_call(partial(recommend, split.train), repeats=2)
            hits = np.bincount(pairs[0], split.mark_hits(pairs), split.train.n_nodes)
            degrees = split.hidden.degrees
            row[f"{name} recall@10"] = np.mean(hits[degrees > 0] / degrees[degrees > 0])
        row["speedup"] = row["ALS seconds"] / row["WNMF seconds"]
        rows.append(row | {"recall ratio": row["WNMF recall@10"] / row["ALS recall@10"]})
    return pd.DataFrame(rows)


def measure_hub_scaling() -> pd.DataFrame:
    """Seconds for WRA's `top_links` as a hub grows tenfold"""
    rows = []
    for shape, extra_links in {"a star": 0, "a star, and a random link per leaf": 1}.items():
        small, large = (
            time_call(gn.WRA().fit(_generate_hub(n, extra_links)).top_links)[0]
            for n in (5000, 50_000)
        )
        rows.append({"network": shape, "5,000 leaves": small, "50,000 leaves": large})
    table = pd.DataFrame(rows)
    return table.assign(growth=table["50,000 leaves"] / table["5,000 leaves"])


def measure_density_cost() -> pd.DataFrame:
    """CPU seconds of WNMF on a half-dense correlation network, and on sparse ones as large"""
    dense = _generate_correlation_network(2000)
    networks = [dense] + [
        gn.WeightedPartition(n, 10, round(2 * dense.n_edges / n)).generate()
        for n in (20_000, 100_000)
    ]
    _fit_and_rank(gn.WNMF(), _load_weighted("lesmis"))
    rows = []
    for network in networks:
        start = time.process_time()
        _fit_and_rank(gn.WNMF(), network)
        seconds = time.process_time() - start
        rows.append({"nodes": network.n_nodes, "links": network.n_edges, "CPU seconds": seconds})
    table = pd.DataFrame(rows)
    return table.assign(**{"dense over this": table["CPU seconds"][0] / table["CPU seconds"]})


def measure_ensemble_speed() -> pd.DataFrame:
    """Seconds for the ensemble's fit and `top_links` on each sample"""
    rows = []
    for name in gn.SAMPLES:
        seconds, _ = time_call(partial(_fit_and_rank, gn.LinkEnsemble(), gn.load_sample(name)))
        rows.append({"sample": name, "seconds": seconds})
    return pd.DataFrame(rows)


def measure_wnmf_speed() -> pd.DataFrame:
    """WNMF on openflights against the published updates in dense NumPy (K = 60, α = 3)"""
    split = split_links(_load_weighted("openflights"))
    dense_seconds, scores = time_call(partial(_fit_dense_wnmf, split.train), repeats=1)
    rows = [("dense NumPy, 60 iterations", dense_seconds, _compute_precision(scores, split))]
    fixed = gn.WNMF(n_components=60, alpha=3, tol=0)
    for name, model in {
        "published, 60 iterations": fixed.clone(formulation="published"),
        "recommended, 60 iterations, ε = 0.01": fixed.clone(epsilon=0.01),
        "recommended, default settings": gn.WNMF(),
    }.items():
        seconds, fitted = time_call(partial(model.fit, split.train))
        rows.append((name, seconds, assess(fitted, split).measures["precision"]))
    table = pd.DataFrame(rows, columns=["fit", "seconds", "precision"])
    return table.assign(speedup=dense_seconds / table["seconds"])


def measure_local_index_speed() -> pd.DataFrame:
    """RA and AA for all unlinked pairs of openflights, unweighted, against networkx"""
    network = _load_weighted("openflights").to_unweighted()
    graph = nx.from_scipy_sparse_array(network.adjacency)
    sources, targets = np.nonzero(np.triu(network.adjacency.toarray() == 0, 1))
    pairs = list(zip(sources.tolist(), targets.tolist(), strict=True))

    def compare_speed(name: str, model: LinkPredictor, peer: Callable) -> dict[str, object]:
        peer_seconds, expected = time_call(
            lambda: [score for *_, score in peer(graph, pairs)], repeats=1
        )
        seconds, matrix = time_call(lambda: model.fit(network).score_matrix())
        scores = matrix.to_numpy()[sources, targets]
        return {
            "index": name,
            "pairs": len(sources),
            "networkx seconds": peer_seconds,
            "graphnmf seconds": seconds,
            "speedup": peer_seconds / seconds,
            "correlation of scores": np.corrcoef(scores, expected)[0, 1],
        }

    return pd.DataFrame(
        [
            compare_speed("RA", gn.RWRA(), nx.resource_allocation_index),
            compare_speed("AA", gn.RWAA(), nx.adamic_adar_index),
        ]
    )


def measure_run_times() -> pd.DataFrame:
    """Seconds for a default fit with `top_links`, and for `assess` on the test set"""
    rows = []
    for net in ("usair97", "cond_mat"):
        split = split_links(_load_weighted(net))
        for name in ("WRA", "WNMF-WRA", "Ensemble"):
            model = METHODS[name].clone()
            fit_seconds, _ = time_call(partial(_fit_and_rank, model, split.train), repeats=2)
            assess_seconds, _ = time_call(partial(assess, model, split), repeats=2)
            rows.append(
                {"network": net, "method": name, "fit": fit_seconds, "assess": assess_seconds}
            )
    return pd.DataFrame(rows)


def measure_scaling() -> pd.DataFrame:
    """Default WNMF with `top_links` on generated networks with hubs"""
    sizes = (5000, 6), (50_000, 6), (1_000_000, 5)
    runs = [run_isolated(_fit_generated, *size) for size in sizes]
    table = pd.DataFrame(row | {"peak GiB": peak} for row, peak in runs)
    return table.assign(growth=table["seconds"] / table["seconds"][0])


@cache
def _load_weighted(name: str) -> gn.Network:
    return load_dataset(f"weighted/{name}")


@cache
def _compute_mean_measures(method: str, network: str) -> pd.Series:
    runs = gn.evaluate((METHODS | PUBLISHED_MODELS)[method], _load_weighted(network))
    return runs.reindex(
        columns=["average_precision", "precision", "auc", "pcc", "score_pcc"]
    ).mean()


def _evaluate_models(
    models: dict[str, LinkPredictor], network: gn.Network, **protocol: Any
) -> pd.DataFrame:
    rows = []
    for name, model in models.items():
        means = gn.evaluate(model, network, **protocol).mean(numeric_only=True).to_dict()
        rows.append({"method": name, **means})
    rows += iter_baseline_rows(rows[0] | {"split": ""})
    return pd.DataFrame(rows)[["method", "hidden", "unscored", "hits", *RANKING_MEASURES]]


def _recommend_by_wnmf(network: gn.Network) -> Pairs:
    table = gn.WNMF().fit(network).top_links_per_node(10)
    return network.positions(table["source"]), network.positions(table["target"])


def _recommend_by_als(network: gn.Network) -> Pairs:
    from implicit.als import AlternatingLeastSquares

    links, nodes = (
        sparse.csr_matrix(network.adjacency > 0, dtype=np.float32),
        np.arange(network.n_nodes),
    )
    # implicit has its own threads, and asks for single-threaded BLAS.
    with limit_blas_threads():
        model = AlternatingLeastSquares(
            64, regularization=3, alpha=20, iterations=15, random_state=0
        )
        model.fit(links, show_progress=False)
        targets, _ = model.recommend(nodes, links + sparse.eye(len(nodes), format="csr"), N=10)
    return nodes.repeat(10), targets.ravel()


def _generate_hub(n_leaves: int, links_per_leaf: int) -> gn.Network:
    spokes = np.column_stack([np.zeros(n_leaves, int), np.arange(1, n_leaves + 1)])
    extra_links = np.random.default_rng(0).integers(1, n_leaves + 1, (links_per_leaf * n_leaves, 2))
    return gn.as_network(
        pd.DataFrame(np.vstack([spokes, extra_links]), columns=["source", "target"])
    )


def _generate_correlation_network(n_nodes: int) -> gn.Network:
    rng = np.random.default_rng(0)
    series = rng.normal(size=(n_nodes, 8)) @ rng.normal(size=(8, 60))
    weights = np.abs(np.corrcoef(series + 2 * rng.normal(size=series.shape)))
    return gn.as_network(np.triu(weights * (weights > np.median(weights)), 1))


def _fit_and_rank(model: LinkPredictor, network: gn.Network) -> pd.DataFrame:
    return model.fit(network).top_links()


def _fit_generated(n_nodes: int, links_per_node: int) -> dict[str, float]:
    model = gn.WNMF()
    _fit_and_rank(model, gn.load_sample("karate"))
    network = gn.WeightedPartition(n_nodes, 10, 2 * links_per_node, hubs=True).generate()
    seconds, _ = time_call(partial(_fit_and_rank, model, network), 3 if n_nodes < 10**5 else 1)
    size = {"nodes": n_nodes, "links": network.n_edges}
    return size | {"iterations": len(model.history_), "seconds": seconds}


def _fit_dense_wnmf(
    network: gn.Network, rank: int = 60, alpha: float = 3, n_iterations: int = 60
) -> np.ndarray:
    x = network.adjacency.toarray() / network.weight.max()
    omega = x / np.maximum(x.sum(axis=0), 1e-30) @ (x > 0)
    omega = omega + omega.T
    np.fill_diagonal(omega, 0)
    target = omega * x
    w, h = np.random.default_rng(0).random((2, len(x), rank)) * 2 * np.sqrt(x.mean() / rank)
    for _ in range(n_iterations):
        h *= target.T @ w / ((omega * (w @ h.T)).T @ w + alpha * h + 1e-30)
        w *= target @ h / ((omega * (w @ h.T)) @ h + alpha * w + 1e-30)
    return (w @ h.T + h @ w.T) / 2


def _compute_precision(scores: np.ndarray, split: Split) -> float:
    sources, targets = np.nonzero(np.triu(split.train.adjacency.toarray() == 0, 1))
    top = np.argsort(-scores[sources, targets])[: split.n_test_edges]
    return float(split.mark_hits((sources[top], targets[top])).mean())


TABLES: dict[str, Callable[[], pd.DataFrame]] = {
    "links-accuracy": measure_accuracy,
    "links-sparse": measure_sparse_accuracy,
    "links-paper": measure_against_paper,
    "links-relation": measure_target_relation,
    "links-splits": measure_splits,
    "links-directed": measure_direction,
    "links-als": measure_against_als,
    "links-hubs": measure_hub_scaling,
    "links-dense": measure_density_cost,
    "links-ensemble-speed": measure_ensemble_speed,
    "links-wnmf-speed": measure_wnmf_speed,
    "links-local-speed": measure_local_index_speed,
    "links-times": measure_run_times,
    "links-scale": measure_scaling,
}
