"""Evaluation of communities and embeddings, by modularity and against ground-truth classes."""

from collections.abc import Generator
from functools import partial

import numpy as np
import pandas as pd

from graphnmf.communities.baselines import iter_louvain_steps, iter_spectral_steps
from graphnmf.communities.embedding_evaluation import compute_accuracies
from graphnmf.communities.mnmf import MNMF
from graphnmf.communities.modularity.graph import build_linked_graph
from graphnmf.errors import InputError
from graphnmf.evaluation import partition_matching
from graphnmf.evaluation.protocol import ComparisonSteps, EvaluationSteps, Protocol, evaluate_method
from graphnmf.fitting.model import Step, Steps, run_steps
from graphnmf.fitting.partitions import UNASSIGNED
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.network import Network

MAX_CLASSES = 500
EMBEDDING_MEASURES = ("kmeans_accuracy", "classification_accuracy")


def scores(network: NetworkLike, labels: np.ndarray, use_weights: bool = True) -> dict[str, float]:
    """Score a partition by modularity and, if the network has known classes, by NMI and ARI.

    NMI and ARI use the non-isolated nodes that have a class. Unassigned nodes count as one more
    group, so that leaving nodes unassigned gains nothing.

    Parameters
    ----------
    network : NetworkLike
        The network. Its node column `label` holds the ground-truth classes, if any.
    labels : array-like of int, shape (n_nodes,)
        The community of each node; -1 for an unassigned node.
    use_weights : bool, default=True
        Whether modularity uses the link weights.

    Returns
    -------
    dict
        `modularity` and `communities` (their number). With known classes, also `nmi`, `ari` and
        `labelled` (the number of nodes scored).

    Raises
    ------
    InputError
        If `labels` is not one integer per node, or the network has no links.

    Examples
    --------
    >>> import graphnmf as gn
    >>> karate = gn.load_sample("karate")
    >>> result = gn.communities.scores(karate, gn.MNMF(2).fit(karate).labels_)
    >>> result["communities"], result["labelled"], result["nmi"] > 0.8
    (2, 34, True)
    """
    network = as_network(network)
    labels = _validate_labels(network, labels)
    graph, positions = build_linked_graph(network, use_weights)
    linked_labels = labels[positions]
    groups = graph.label_unassigned(
        np.where(linked_labels == UNASSIGNED, UNASSIGNED, pd.factorize(linked_labels)[0])
    )
    result = {
        "modularity": graph.compute_modularity(groups),
        "communities": len(np.unique(linked_labels[linked_labels != UNASSIGNED])),
    }
    scored, true_labels = _encode_known_classes(network)
    if len(scored):
        predicted = pd.factorize(labels[scored])[0]
        result["nmi"] = partition_matching.compute_nmi(true_labels, predicted)
        result["ari"] = partition_matching.compute_ari(true_labels, predicted)
        result["labelled"] = len(scored)
    return result


def contingency(network: NetworkLike, labels: np.ndarray) -> pd.DataFrame:
    """Count the non-isolated nodes of each known class in each community.

    Parameters
    ----------
    network : NetworkLike
        The network. Its node column `label` holds the ground-truth classes.
    labels : array-like of int, shape (n_nodes,)
        The community of each node; -1 for an unassigned node.

    Returns
    -------
    DataFrame
        One row per community, including -1 if it occurs, and one column per class.

    Raises
    ------
    InputError
        If `labels` is not one integer per node, or no non-isolated node has a class.

    Examples
    --------
    >>> import graphnmf as gn
    >>> karate = gn.load_sample("karate")
    >>> gn.communities.contingency(karate, gn.MNMF(2).fit(karate).labels_).shape
    (2, 2)
    """
    network = as_network(network)
    labels = _validate_labels(network, labels)
    scored, _ = _encode_known_classes(network)
    if network.labels is None or not len(scored):
        raise InputError("No node with links has a known class to compare with.")
    classes = network.labels.to_numpy()[scored]
    return pd.crosstab(labels[scored], classes, rownames=["community"], colnames=["class"])


def embedding_scores(model: MNMF, repeats: int = 5) -> dict[str, float]:
    """Score the embedding against the known classes, by the paper's two protocols.

    Parameters
    ----------
    model : MNMF
        A fitted model whose network has known classes.
    repeats : int, default=5
        The number of seeds to average over. Above 10,000 nodes, each repeat uses a seeded
        sample of that size.

    Returns
    -------
    dict
        `kmeans_accuracy`: k-means with one cluster per class, under the best one-to-one matching.
        `classification_accuracy`: a linear SVM trained on 80% of the nodes, tested on the rest.

    Raises
    ------
    InputError
        Unless there are 2 to 500 classes, with at least three non-isolated nodes per class on
        average.

    Examples
    --------
    >>> import graphnmf as gn
    >>> model = gn.MNMF(2).fit(gn.load_sample("karate"))
    >>> gn.communities.embedding_scores(model, repeats=1)["kmeans_accuracy"] > 0.9
    True
    """
    return run_steps(iter_embedding_score_steps(model, repeats))


def iter_embedding_score_steps(
    model: MNMF, repeats: int = 5
) -> Generator[Step, None, dict[str, float]]:
    """Compute `embedding_scores` in steps. Stop iterating to cancel."""
    scored, true_labels = _encode_known_classes(model.network_)
    n_classes = len(np.unique(true_labels))
    if not 2 <= n_classes <= min(len(scored) / 3, MAX_CLASSES):
        raise InputError(
            f"Scoring the embedding needs 2 to {MAX_CLASSES} known classes, with at least three "
            f"linked nodes per class on average. Found {n_classes:,} among {len(scored):,} nodes."
        )
    accuracy = yield from compute_accuracies(model.embedding_, scored, true_labels, repeats)
    return dict(zip(EMBEDDING_MEASURES, accuracy.tolist(), strict=True))


def fit_scores(model: MNMF) -> dict[str, float]:
    """Score the communities of a fitted model, with the `use_weights` of its fit.

    Parameters
    ----------
    model : MNMF
        A fitted model.

    Returns
    -------
    dict
        The result of `scores`, and `sureness`, the mean membership confidence.

    Examples
    --------
    >>> import graphnmf as gn
    >>> list(gn.communities.fit_scores(gn.MNMF(2).fit(gn.load_sample("karate"))))
    ['modularity', 'communities', 'nmi', 'ari', 'labelled', 'sureness']
    """
    result = scores(model.network_, model.labels_, model.settings_.use_weights)
    return result | {"communities": model.n_communities_, "sureness": model.sureness_}


def create_baselines(model: MNMF) -> dict[str, Steps[np.ndarray]]:
    """Return step generators for the baselines, with the weights, seed and count of `model`."""
    settings = model.settings_
    network = model.network_ if settings.use_weights else model.network_.to_unweighted()
    return {
        "Louvain": iter_louvain_steps(network, settings.random_state),
        "Spectral": iter_spectral_steps(network, model.n_communities_, settings.random_state),
    }


def list_measures(model: MNMF, network: Network) -> list[str]:
    if network.labels is None or network.labels[network.degrees > 0].nunique() < 2:
        return ["modularity", "communities", "sureness"]
    return ["nmi", "ari", "modularity", "communities", "sureness", *EMBEDDING_MEASURES]


def evaluate_model(model: MNMF, network: Network, protocol: Protocol) -> EvaluationSteps:
    """Fit `model` and score its communities. Both use all links: there is no holdout."""
    yield from model.steps(network)
    accuracy = (yield from iter_embedding_score_steps(model)) if protocol.in_depth else {}
    return {"split": "none", **fit_scores(model), **accuracy, "verdict": model.verdict_}


def compare_methods(model: MNMF, network: Network, protocol: Protocol) -> ComparisonSteps:
    def evaluate_baseline(baseline: Steps[np.ndarray]) -> EvaluationSteps:
        labels = yield from baseline
        return {"split": "none", **scores(network, labels, model.use_weights)}

    result = yield from evaluate_model(model, network, protocol)
    del result["sureness"], result["verdict"]  # The baselines have neither.
    yield {"method": "M-NMF", **result}
    for name, baseline in create_baselines(model).items():
        yield from evaluate_method(name, partial(evaluate_baseline, baseline))


def _validate_labels(network: Network, labels: np.ndarray) -> np.ndarray:
    labels = np.asarray(labels)
    if labels.shape != (network.n_nodes,) or labels.dtype.kind not in "iu":
        raise InputError(
            f"labels must hold one integer for each of the {network.n_nodes:,} nodes, "
            f"not {labels.dtype} values of shape {labels.shape}."
        )
    return labels.astype(np.int64)


def _encode_known_classes(network: Network) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions, sorted by id, and the class codes of labelled non-isolated nodes."""
    if network.labels is None:
        return np.empty(0, dtype=int), np.empty(0, dtype=int)
    is_scored = network.labels.notna().to_numpy() & (network.degrees > 0)
    scored = network.id_order[is_scored[network.id_order]]
    return scored, pd.factorize(network.labels.iloc[scored])[0]
