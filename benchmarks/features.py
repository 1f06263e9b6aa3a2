"""Each feature at two sizes on unseen topologies, and link prediction from node attributes."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import graphnmf as gn
from benchmarks.bibliographies import SYLLABLES
from benchmarks.harness import DATA_DIRECTORY, load_dataset, time_call
from graphnmf.samples import APP_DIRECTORY

Endpoints = tuple[np.ndarray, np.ndarray]
Jobs = dict[str, Callable[[], object]]

SIZES = (5_000, 50_000)


def _generate_hubs(rows: int, rng: np.random.Generator) -> Endpoints:
    """Return edges of which at least a seventh have node 0 as an endpoint."""
    return (rows // 3 * rng.random(rows) ** 5).astype(int), rng.integers(rows // 3, size=rows)


def _generate_dense(rows: int, rng: np.random.Generator) -> Endpoints:
    """Return the edges of a random graph of density 0.5."""
    sources, targets = np.triu_indices(int(2 * rows**0.5) + 1, 1)
    chosen = rng.permutation(len(sources))[:rows]
    return sources[chosen], targets[chosen]


def _generate_bipartite(rows: int, rng: np.random.Generator) -> Endpoints:
    """Return edges between many users and few items of skewed popularity."""
    items = (rows // 50 * rng.random(rows) ** 2).astype(int)
    return rows + rng.integers(rows // 5, size=rows), items


def _generate_components(rows: int, rng: np.random.Generator) -> Endpoints:
    """Return edges within disjoint groups of eight nodes."""
    first = 8 * rng.integers(rows // 12, size=rows)
    return first + rng.integers(8, size=rows), first + rng.integers(8, size=rows)


TOPOLOGIES = {
    "hubs": _generate_hubs,
    "dense": _generate_dense,
    "two-mode": _generate_bipartite,
    "components": _generate_components,
}


def generate_dated_edges(topology: str, row_count: int) -> pd.DataFrame:
    """Return an edge table with personal names as endpoints and dates over ten years."""
    rng = np.random.default_rng(0)
    endpoints = dict(zip(("source", "target"), TOPOLOGIES[topology](row_count, rng), strict=True))
    days = np.datetime64("2010-01-01") + rng.integers(3650, size=row_count)
    names = {column: map(_generate_name, nodes) for column, nodes in endpoints.items()}
    return pd.DataFrame(names).assign(date=days)


def measure_features() -> pd.DataFrame:
    """Seconds for each feature on 5,000 dated rows, and on 50,000."""
    seconds: dict[str, dict[str, str]] = {}
    with TemporaryDirectory() as directory:
        for job in _build_jobs(
            generate_dated_edges("hubs", 1_000), "hubs", Path(directory)
        ).values():
            job()  # Loads the kernels and the libraries.
        for topology in TOPOLOGIES:
            times: dict[str, list[float]] = {}
            for rows in SIZES:
                jobs = _build_jobs(generate_dated_edges(topology, rows), topology, Path(directory))
                for name, job in jobs.items():
                    times.setdefault(name, []).append(time_call(job, repeats=1)[0])
            seconds[topology] = {
                name: "{:.2f}, {:.2f}".format(*pair) for name, pair in times.items()
            }
    return pd.DataFrame(seconds).rename_axis("feature")


def _build_jobs(rows: pd.DataFrame, topology: str, directory: Path) -> Jobs:
    table, graph, project = (directory / name for name in ("a.csv", "a.gexf", "a.graphnmf"))
    rows.to_csv(table, index=False)
    reading = {"two_mode": topology == "two-mode"}
    network, records = gn.read_network(table, **reading), _to_ris(rows)
    gn.write_network(network, graph)
    communities, links = gn.MNMF(), gn.WNMF()

    def draw_figure(subject: object, figure_type: str) -> bytes:
        return gn.plot.figure_bytes(gn.plot.KINDS[figure_type](subject), "svg")

    def save_and_open() -> gn.Network:
        gn.Project.of(gn.Settings("links", reading=reading), table).save(project)
        return gn.Project.open(project).network()

    def run_command(line: str) -> object:
        command = [sys.executable, "-m", "graphnmf", *line.split(), str(project)]
        return subprocess.run(command, cwd=APP_DIRECTORY, check=True, capture_output=True)

    return {
        "reading a dated table": partial(gn.read_network, table, **reading),
        "reading GEXF": partial(gn.read_network, graph),
        "reading RIS, with disambiguation": partial(gn.read_network, records),
        "saving and opening a project": save_and_open,
        "communities, with resolution scan and significance": partial(communities.fit, network),
        "their map, as SVG": partial(draw_figure, communities, "network"),
        "their factors, as SVG": partial(draw_figure, communities, "factors"),
        "links: WNMF's predictions": lambda: links.fit(network).predictions(),
        "its factors, as SVG": partial(draw_figure, links, "factors"),
        "its temporal holdout": partial(gn.evaluate, links, network, 1, "future"),
        "`communities --figure`": partial(
            run_command, f"communities --figure {directory / 'a.pdf'}"
        ),
        "`links --evaluate --splits 1`": partial(run_command, "links --evaluate --splits 1"),
    }


def _generate_name(node: int) -> str:
    first, second, third = (
        SYLLABLES[node // len(SYLLABLES) ** k % len(SYLLABLES)] for k in range(3)
    )
    return f"{second}{third}, {first}n".title()


def _to_ris(rows: pd.DataFrame) -> bytes:
    """Write each edge as a paper by its endpoints; every third co-author has only an initial."""
    return "".join(
        f"TY  - JOUR\nTI  - Paper {i}\nPY  - {date.year}\nAU  - {first}\n"
        f"AU  - {second if i % 3 else second[: second.index(',') + 3]}\nER  - \n\n"
        for i, first, second, date in rows.itertuples()
    ).encode()


def measure_link_attributes() -> pd.DataFrame:
    """Directed link prediction on DirLinkBench's three fixed splits of cora_ml.

    Hits@k is the fraction of the positives that outscore the k-th best negative.
    """
    directory = DATA_DIRECTORY / "attributed" / "cora_ml"
    rows = []
    for _, split in pd.read_csv(directory / "splits.csv", dtype=str).groupby("split"):
        pairs = {role: table[["source", "target"]] for role, table in split.groupby("role")}
        edges = pairs["train"].to_csv(index=False).encode()
        network = gn.read_network(edges, nodes=directory / "nodes.csv", directed=True)
        for model_class, attributes in product((gn.WNMF, gn.LinkEnsemble), (None, "words")):
            seconds, model = time_call(partial(model_class(attributes=attributes).fit, network), 1)
            positives, negatives = (
                model.score_pairs(pairs[role]["source"], pairs[role]["target"])
                for role in ("positive", "negative")
            )
            labels = np.repeat([1, 0], [len(positives), len(negatives)])
            row = {"method": model_class.__name__, "attributes": attributes or "none"}
            measures = {"AUC": roc_auc_score(labels, np.r_[positives, negatives])}
            measures |= {
                f"Hits@{k}": np.mean(positives > np.sort(negatives)[-k]) for k in (20, 100)
            }
            rows.append(row | measures | {"seconds": seconds})
    return pd.DataFrame(rows).groupby(["method", "attributes"], sort=False).mean()


def measure_cold_start() -> pd.DataFrame:
    """Accuracy when a tenth of the nodes lose all target links: the mean of three splits."""
    cases: list[tuple[str, bool | None, dict[str, Any]]] = [
        ("attributed/cora", None, {"attributes": "words"}),
        ("attributed/cora", False, {"attributes": "words"}),
        ("attributed/addhealth", False, {"attributes": "gender,race,grade"}),
        ("typed/drug_targets", False, {"relation": "targets"}),
    ]
    measures, rows = ["average_precision", "recall_at_10"], {}
    for directory, directed, parameters in cases:
        network = load_dataset(directory, directed)
        name = Path(directory).name + (", directed" if network.directed else "")
        for model_class in (gn.WNMF, gn.LinkEnsemble):
            runs = gn.evaluate(model_class(**parameters), network, 3, "node").mean(
                numeric_only=True
            )
            rows[name, model_class.__name__] = runs[measures].tolist()
        rows[name, "preferential attachment"] = [runs[f"degree_{item}"] for item in measures]
    index = pd.MultiIndex.from_tuples(list(rows), names=["network", "method"])
    return pd.DataFrame(list(rows.values()), index, measures)


TABLES = {
    "features": measure_features,
    "links-attributes": measure_link_attributes,
    "links-cold-start": measure_cold_start,
}
