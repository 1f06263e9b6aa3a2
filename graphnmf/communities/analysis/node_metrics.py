"""Centralities of the nodes, and their roles within and between communities."""

from collections.abc import Generator

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.communities.analysis.betweenness import choose_source_count, iter_betweenness_steps
from graphnmf.communities.mnmf import MNMF
from graphnmf.errors import InputError
from graphnmf.fitting.model import run_steps
from graphnmf.network import Network
from graphnmf.network.enrichment import build_indicator_matrix

DAMPING = 0.85
PAGERANK_TOLERANCE = 1e-10


def compute_node_metrics(model: MNMF) -> pd.DataFrame:
    """Compute each node's centralities, and its role within and between communities.

    Betweenness and PageRank follow the direction of directed links. PageRank and participation
    use the link weights if the model does.

    Parameters
    ----------
    model : MNMF
        A fitted model.

    Returns
    -------
    DataFrame
        Indexed by node id, with `name`, `community` and these columns:

        - `degree`: the number of neighbours. A directed network adds `in_degree` and `out_degree`.
        - `betweenness`: the mean fraction of the shortest paths between two other nodes that pass
          through the node. Path length is the number of links. On a large network, it is estimated
          from a sample of source nodes.
        - `pagerank`: with a damping factor of 0.85.
        - `participation`: 1 − Σ (kₛ/k)², where kₛ of the node's link weight k goes to community s
          (Guimerà and Amaral, 2005). It is 0 if all links go to one community.
        - `within_degree`: the number of neighbours in the node's community, and `within_degree_z`,
          its z-score among the members.

    Raises
    ------
    InputError
        If `model` is not an `MNMF`.

    Examples
    --------
    >>> import graphnmf as gn
    >>> metrics = gn.compute_node_metrics(gn.MNMF().fit(gn.load_sample("les-miserables")))
    >>> metrics["betweenness"].idxmax(), round(float(metrics["betweenness"].max()), 2)
    ('Valjean', 0.57)
    """
    return run_steps(iter_node_metric_steps(model))


def iter_node_metric_steps(model: MNMF) -> Generator[None, None, pd.DataFrame]:
    """Compute `compute_node_metrics` in cancellable steps."""
    network, labels = check_community_model(model).network_, model.labels_
    if not model.settings_.use_weights:
        network = network.to_unweighted()
    columns = {"name": network.names, "community": labels, "degree": network.degrees}
    arcs = network.directed_adjacency
    if network.directed:
        columns["in_degree"] = np.bincount(arcs.indices, minlength=network.n_nodes)
        columns["out_degree"] = np.diff(arcs.indptr)
    columns["betweenness"] = yield from iter_betweenness_steps(
        network, choose_source_count(network)
    )
    columns["pagerank"] = yield from _iter_pagerank_steps(arcs)
    columns["participation"] = _compute_participation(network.adjacency, labels)
    yield
    columns["within_degree"] = _count_internal_neighbours(network, labels)
    columns["within_degree_z"] = _standardize_by_group(columns["within_degree"], labels)
    return pd.DataFrame(columns, index=network.nodes.index.rename("id"))


def attach_node_metrics(table: pd.DataFrame, metrics: pd.DataFrame | None) -> pd.DataFrame:
    """Add the columns of `metrics`, if any, to a `table` with an `id` column or an index of ids."""
    if metrics is None:
        return table
    return table.join(
        metrics.drop(columns=["name", "community"]), on="id" if "id" in table else None
    )


def describe_node_metrics(network: Network) -> str:
    """Return the sentence for a methods paragraph."""
    source_count, sampling = choose_source_count(network), ""
    if source_count < np.bincount(network.components).max():
        sampling = f", estimated from {source_count:,} random source nodes per component"
    return (
        f"Nodes were characterized by betweenness on unweighted shortest paths (Brandes, 2001"
        f"{sampling}), PageRank with damping {DAMPING}, and the participation coefficient and "
        "within-community degree (Guimerà and Amaral, 2005)."
    )


def check_community_model(model: MNMF) -> MNMF:
    if not isinstance(model, MNMF):
        raise InputError(f"model must be an MNMF, got {type(model).__name__}.")
    return model


def _iter_pagerank_steps(arcs: sparse.csr_array) -> Generator[None, None, np.ndarray]:
    """Run the power iteration. A node without outgoing links teleports uniformly."""
    n_nodes, transposed = arcs.shape[0], _normalize_rows(arcs).T
    ranks, change = np.full(n_nodes, 1 / n_nodes), np.inf
    while change > PAGERANK_TOLERANCE:
        updated = DAMPING * (transposed @ ranks)
        updated += (1 - updated.sum()) / n_nodes
        ranks, change = updated, np.abs(updated - ranks).sum()
        yield
    return ranks


def _compute_participation(adjacency: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    members = build_indicator_matrix(labels, labels.max() + 1)
    fractions = _normalize_rows(adjacency @ members.T)
    concentration = fractions.power(2).sum(axis=1)
    return np.where(np.diff(fractions.indptr) > 1, 1 - concentration, 0.0)


def _count_internal_neighbours(network: Network, labels: np.ndarray) -> np.ndarray:
    nodes, neighbours = network.adjacency.tocoo().coords
    is_internal = (labels[nodes] == labels[neighbours]) & (labels[nodes] >= 0)
    return np.bincount(nodes[is_internal], minlength=network.n_nodes)


def _standardize_by_group(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return z-scores within each group; 0 in a group whose `values` are all equal."""
    groups = pd.Series(values).groupby(labels)
    scores = (values - groups.transform("mean")) / groups.transform("std", ddof=0)
    return scores.fillna(0).to_numpy()


def _normalize_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    totals = np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    return sparse.csr_array((matrix.data / totals, matrix.indices, matrix.indptr), matrix.shape)
