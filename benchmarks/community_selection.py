"""M-NMF's model selection, membership confidence and significance test."""

from collections.abc import Callable
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_mutual_info_score, roc_auc_score

import graphnmf as gn
from benchmarks import community_peers as peers
from benchmarks.harness import load_dataset
from graphnmf.communities import louvain, scores

SEEDS = range(5)
NETWORKS = ("karate", "football", "polbooks", "polblogs", "email_eu_core", "cora", "lastfm")
# The name, the class column and the attribute columns.
ATTRIBUTED_NETWORKS = (
    ("cora", "label", ["words"]),
    ("cora_ml", "label", ["words"]),
    ("addhealth", "grade", ["gender", "race"]),
)


def measure_model_selection() -> pd.DataFrame:
    """AMI against known classes when each method selects k (mean of three seeds)"""
    methods: dict[str, Callable[[gn.Network, int], np.ndarray]] = {
        "MNMF": lambda net, seed: gn.MNMF(random_state=seed).fit(net).labels_,
        "MNMF, resolution 1": lambda net, seed: (
            gn.MNMF(resolution=1, random_state=seed).fit(net).labels_
        ),
        "Louvain": louvain,
        "Leiden": peers.run_leiden,
        "Infomap": peers.run_infomap,
    }

    def score_methods(network: gn.Network) -> dict[str, float]:
        has_class = network.nodes["label"].notna().to_numpy()
        classes = network.nodes["label"][has_class]
        means = {}
        for title, detect in methods.items():
            partitions = [detect(network, seed)[has_class] for seed in SEEDS[:3]]
            means[title] = np.mean([adjusted_mutual_info_score(classes, p) for p in partitions])
        return means

    rows = {name: score_methods(load_labelled(name)[0]) for name in NETWORKS}
    rows["mean of these seven"] = pd.DataFrame(rows).mean(axis=1).to_dict()
    rows |= {name: score_methods(load_labelled(name)[0]) for name in ("lfr", "reed", "bowdoin")}
    weighted = {
        "flights": gn.load_sample("flights"),
        "openflights": load_dataset("weighted/openflights"),
    }
    for name, network in weighted.items():
        rows[f"{name}, weighted"] = score_methods(network.select_nodes(network.degrees > 0))
    return pd.DataFrame(rows).T.reset_index(names="network")


def measure_confidence() -> pd.DataFrame:
    """AUC of membership confidence for a correct assignment, and its response to β"""
    networks = {name: load_labelled(name)[0] for name in ("polblogs", "email_eu_core", "lastfm")}
    networks |= {name: gn.load_sample(name) for name in ("karate", "les-miserables", "flights")}
    rows = []
    for name, network in networks.items():
        model = gn.MNMF().fit(network)
        soft, hard = (gn.MNMF(beta=beta).fit(network).membership_.max(1) for beta in (0, 100))
        row = {"network": name, "communities": model.n_communities_}
        if name in NETWORKS and name not in gn.SAMPLES:
            classes = network.nodes["label"]
            majority = classes.groupby(model.labels_).transform(lambda group: group.mode()[0])
            row["AUC"] = roc_auc_score(classes == majority, model.strength_)
        row["largest membership, change from β = 0 to 100"] = abs(hard - soft).mean()
        rows.append(row)
    return pd.DataFrame(rows)


def measure_significance() -> pd.DataFrame:
    """Significance test results (fractions; the random networks have 50 to 2,000 nodes)"""
    sizes = [
        (n, links, seed) for n in (50, 200, 2000) for links in (1, 2, 3, 5, 10) for seed in (0, 1)
    ]
    families = {
        "random": [nx.gnm_random_graph(n, n * links, seed) for n, links, seed in sizes],
        "preferential attachment": [nx.barabasi_albert_graph(*size) for size in sizes],
        "the samples": list(map(gn.load_sample, gn.SAMPLES)),
        "the seven labelled": [load_labelled(name)[0] for name in NETWORKS],
    }
    for noise in (0.5, 0.6, 0.7):
        planted = [gn.PlantedPartition(noise=noise, random_state=seed) for seed in range(10)]
        families[f"four planted groups, noise {noise}"] = [g.generate() for g in planted]
    rows = []
    for name, networks in families.items():
        verdicts = [gn.MNMF(n_components=2, max_iter=1).fit(net).verdict_ for net in networks]
        fractions = {
            verdict: verdicts.count(verdict) / len(verdicts) for verdict in ("clear", "chance")
        }
        rows.append({"networks": name, "count": len(networks), **fractions})
    return pd.DataFrame(rows)


def measure_attributes() -> pd.DataFrame:
    """Node attributes: NMI with the true k, and AMI with the automatic k (mean of five seeds)"""
    rows = []
    for name, class_column, columns in ATTRIBUTED_NETWORKS:
        network = load_dataset(f"attributed/{name}")
        nodes = network.nodes[columns].assign(label=network.nodes[class_column])
        shuffled = nodes.sample(frac=1, random_state=0).set_axis(nodes.index)
        variants = {
            "none": (nodes, None),
            ", ".join(columns): (nodes, columns),
            "shuffled": (shuffled.assign(label=nodes["label"]), columns),
        }
        for title, (table, attributes) in variants.items():
            result = _score_attributes(replace(network, nodes=table), attributes)
            rows.append({"network": name, "attributes": title, **result})
    return pd.DataFrame(rows)


def _score_attributes(network: gn.Network, attributes: list[str] | None) -> pd.Series:
    is_scored = (network.degrees > 0) & network.nodes["label"].notna().to_numpy()
    classes, results = network.nodes["label"][is_scored].factorize()[0], []
    for seed in SEEDS:
        auto = gn.MNMF(attributes=attributes, random_state=seed).fit(network)
        fixed = auto.clone(n_communities=int(classes.max()) + 1).fit(network)
        results.append(
            {
                "weight": auto.attribute_weight_,
                "nmi": scores(network, fixed.labels_)["nmi"],
                "ami": adjusted_mutual_info_score(classes, auto.labels_[is_scored]),
                "communities": auto.n_communities_,
            }
        )
    return pd.DataFrame(results).mean()


def load_labelled(name: str, largest_component: bool = False) -> tuple[gn.Network, int]:
    """Return the unweighted network without isolated nodes, and its number of classes."""
    network = load_dataset(f"labelled/{name}").to_unweighted()
    mask = network.degrees > 0
    if largest_component:
        _, components = connected_components(network.adjacency)
        mask = components == np.bincount(components).argmax()
    network = network.select_nodes(mask)
    return network, network.nodes["label"].nunique()
