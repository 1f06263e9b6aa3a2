"""Layouts, figures, sweeps, stability and the command line."""

import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

import graphnmf as gn
from benchmarks.harness import DATA_DIRECTORY, load_coauthors, load_dataset, time_call
from graphnmf.evaluation.metrics import compute_roc
from graphnmf.evaluation.partition_matching import compute_nmi
from graphnmf.layout import embedding_map, layout
from graphnmf.links.ranking_evaluation import MAX_EXACT_CANDIDATES
from graphnmf.samples import APP_DIRECTORY

Jobs = dict[str, Callable[[], object]]

N_NEIGHBOURS = 10
# On more nodes than this, networkx and t-SNE take minutes.
MAX_SLOW_PEER_NODES = 3000


def measure_layouts() -> pd.DataFrame:
    """Layout against Fruchterman-Reingold (quality: class purity of the 10 nearest nodes)"""
    rows = []
    for name in ("football", "polblogs", "cora", "lastfm", "github"):
        network = load_dataset(f"labelled/{name}")
        jobs: Jobs = {"graphnmf": partial(layout, network), **_prepare_peer_layouts(network)}
        rows += _compare_layouts(name, network, jobs)
    return pd.DataFrame(rows)


def measure_embedding_maps() -> pd.DataFrame:
    """2-D projection of an embedding, against scikit-learn's t-SNE (quality: as for the layout)"""
    from sklearn.manifold import TSNE
    from sklearn.preprocessing import normalize

    rows = []
    for name in ("cora", "github"):
        network = load_dataset(f"labelled/{name}")
        embedding = gn.MNMF().fit(network).embedding_
        jobs: Jobs = {"graphnmf": partial(embedding_map, embedding)}
        if network.n_nodes <= MAX_SLOW_PEER_NODES:
            jobs["t-SNE"] = partial(TSNE(random_state=0).fit_transform, normalize(embedding))
        rows += _compare_layouts(name, network, jobs)
    return pd.DataFrame(rows)


def measure_figures() -> pd.DataFrame:
    """Maps for print: seconds to read the file, fit and draw, and then to write each format"""
    string_file = DATA_DIRECTORY / "formats" / "example_string_interactions1.tsv"
    readers: dict[str, Callable[[], gn.Network]] = {
        "black silicon": load_coauthors,
        "STRING": partial(gn.read_network, string_file),
        "lastfm": partial(load_dataset, "labelled/lastfm"),
        "github": partial(load_dataset, "labelled/github"),
    }

    def time_figure(name: str) -> dict[str, object]:
        fitting, model = time_call(lambda: gn.MNMF().fit(readers[name]()), 2)
        drawing, figure = time_call(partial(gn.plot.network, model), 2)
        writers = {
            suffix: partial(gn.plot.figure_bytes, figure, suffix) for suffix in gn.plot.FORMATS
        }
        writing = {suffix.upper(): time_call(write, 1)[0] for suffix, write in writers.items()}
        sizes = {"network": name, "nodes": model.network_.n_nodes}
        steps = {"read and fit": fitting, "draw": drawing, **writing}
        return sizes | steps | {"all, as SVG": fitting + drawing + writing["SVG"]}

    return pd.DataFrame(map(time_figure, readers))


def measure_sweeps() -> pd.DataFrame:
    """Sweeps of M-NMF over α and β, with 3 seeds"""
    rows = []
    for name, values in {"football": (0.1, 0.5, 1, 5, 10), "lastfm": (1, 5)}.items():
        network, grid = load_dataset(f"labelled/{name}"), {"alpha": values, "beta": values}
        gn.MNMF().fit(network)
        for n_jobs in (1, -1):
            estimate = gn.Sweep("communities", network, grid).estimate()
            seconds, table = time_call(
                partial(gn.sweep, "communities", network, grid, 3, n_jobs), 1
            )
            row = {"network": name, "runs": len(table), "n_jobs": n_jobs}
            rows.append(row | {"seconds": seconds, "estimated beforehand": estimate})
    return pd.DataFrame(rows)


def measure_stability() -> pd.DataFrame:
    """Agreement between seeds, and the seconds for its runs and for the overview on one thread"""
    networks = {name: gn.load_sample(name) for name in gn.SAMPLES}
    networks["addhealth"], rows = load_dataset("attributed/addhealth"), []
    for name, network in networks.items():
        for model in gn.MNMF(), gn.WNMF(), *([gn.MultiWPathSim()] if network.types else []):
            seconds, result = time_call(
                partial(gn.evaluate_stability, model.fit(network), network), 1
            )
            row = {"network": name, "model": type(model).__name__, "runs": result.n_runs}
            rows.append(row | {"agreement": result.agreement, "seconds": seconds})
            if name == "addhealth":
                recommend = partial(gn.recommend_parameters, model, network, n_jobs=1)
                rows[-1]["overview"] = time_call(recommend, 1)[0]
    return pd.DataFrame(rows)


def measure_false_recommendations() -> pd.DataFrame:
    """Recommendations on 20 random graphs, half with random classes (the right answer is "keep")"""
    import networkx as nx

    graphs = [nx.gnm_random_graph(60, 120 + 12 * seed, seed) for seed in range(20)]
    for seed, graph in enumerate(graphs[::2]):
        classes = np.random.default_rng(seed).choice(list("abcd"), len(graph))
        nx.set_node_attributes(graph, dict(enumerate(classes.tolist())), "label")
    rows = []
    for model in gn.MNMF(), gn.WNMF():
        tables = (gn.recommend_parameters(model, graph, n_jobs=1) for graph in graphs)
        n_kept = sum(not table["gain"].any() for table in tables)
        rows.append({"model": type(model).__name__, "graphs": len(graphs), "keep": n_kept})
    return pd.DataFrame(rows)


def measure_command_line() -> pd.DataFrame:
    """The command line, from start to exit"""
    lines = ("--help", "communities karate", "links karate", "metapaths southern-women")
    with tempfile.TemporaryDirectory() as bytecode:
        # Cache bytecode, as an installed package does. Each command's first run fills it.
        cached = {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
        options = {"cwd": APP_DIRECTORY, "env": os.environ | cached, "capture_output": True}

        def time_command(line: str) -> float:
            command = [sys.executable, "-m", "graphnmf", *line.split()]
            return time_call(partial(subprocess.run, command, check=True, **options))[0]

        return pd.DataFrame({"command": f"graphnmf {x}", "seconds": time_command(x)} for x in lines)


def _compare_layouts(name: str, network: gn.Network, jobs: Jobs) -> list[dict[str, object]]:
    repeats = 3 if network.n_nodes < 1000 else 1
    jobs["graphnmf"]()
    runs = {tool: time_call(job, repeats) for tool, job in jobs.items()}
    return [
        {
            "network": name,
            "tool": tool,
            "seconds": seconds,
            "quality": _compute_neighbour_purity(np.asarray(points), network),
            "ratio": seconds / runs["graphnmf"][0],
        }
        for tool, (seconds, points) in runs.items()
    ]


def measure_metric_speed() -> pd.DataFrame:
    """graphnmf's metrics against scikit-learn's, in milliseconds"""
    from sklearn import metrics

    rng = np.random.default_rng(0)
    scores, is_positive = rng.random(MAX_EXACT_CANDIDATES), rng.random(MAX_EXACT_CANDIDATES) < 0.005
    labels = rng.integers(20, size=(2, 10_000))

    def prepare_python(statement: str) -> Callable[[], object]:
        return partial(subprocess.run, [sys.executable, "-c", statement], check=True)

    cases: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "starting Python and importing": (
            prepare_python("import graphnmf"),
            prepare_python("import graphnmf, sklearn.metrics"),
        ),
        f"AUC on {MAX_EXACT_CANDIDATES:,} pairs": (
            lambda: compute_roc(scores[is_positive], scores[~is_positive]),
            lambda: metrics.roc_auc_score(is_positive, scores),
        ),
        "NMI on 10,000 nodes": (
            lambda: compute_nmi(*labels),
            lambda: metrics.normalized_mutual_info_score(*labels),
        ),
    }
    rows = [(job, *(1000 * time_call(f)[0] for f in pair)) for job, pair in cases.items()]
    return pd.DataFrame(rows, columns=["job", "graphnmf", "with scikit-learn"])


def _prepare_peer_layouts(network: gn.Network) -> Jobs:
    import igraph
    import networkx as nx

    random.seed(0)
    graph = igraph.Graph(network.n_nodes, np.column_stack([network.source, network.target]))
    jobs = {"igraph": lambda: graph.layout_fruchterman_reingold().coords}
    if network.n_nodes <= MAX_SLOW_PEER_NODES:
        nx_graph = nx.from_scipy_sparse_array(network.adjacency)
        jobs["networkx"] = lambda: list(nx.spring_layout(nx_graph, seed=0).values())
    return jobs


def _compute_neighbour_purity(points: np.ndarray, network: gn.Network) -> float:
    is_linked = network.degrees > 0
    labels, points = pd.factorize(network.nodes["label"])[0][is_linked], points[is_linked]
    nearest = KDTree(points).query(points, N_NEIGHBOURS + 1)[1][:, 1:]
    return float((labels[nearest] == labels[:, None]).mean())


TABLES = {
    "layout": measure_layouts,
    "embedding-map": measure_embedding_maps,
    "figures": measure_figures,
    "sweeps": measure_sweeps,
    "stability": measure_stability,
    "false-recommendations": measure_false_recommendations,
    "metrics": measure_metric_speed,
    "command-line": measure_command_line,
}
