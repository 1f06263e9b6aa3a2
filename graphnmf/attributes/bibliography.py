"""The attributes that the nodes of a bibliography or its projection get from their papers."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.network import Network
from graphnmf.network.column_types import ColumnType
from graphnmf.network.enrichment import build_indicator_matrix
from graphnmf.network.keyword_topics import PAPER, find_topic_type, get_paper_topics

KEYWORDS, TITLES, PAPERS, CITATIONS = "keywords", "titles", "papers", "citations"


def list_paper_columns(network: Network) -> list[str]:
    origin = network.origin or network
    if PAPER not in origin.types:
        return []
    has_titles = "name" in origin.nodes and (
        origin.nodes["name"][origin.nodes["type"] == PAPER].notna().any()
    )
    available = {KEYWORDS: find_topic_type(origin) is not None, TITLES: has_titles}
    return [name for name, exists in available.items() if exists and name not in network.nodes]


def build_paper_column(network: Network, name: str) -> tuple[pd.Series, ColumnType]:
    """Return the keywords or titles of each node's papers. A paper has its own."""
    origin = network.origin or network
    is_paper = (origin.nodes["type"] == PAPER).to_numpy(bool)
    node_papers = _build_node_papers(network, is_paper)
    if name == KEYWORDS:
        paper_topics, topics = get_paper_topics(origin)
        return _join_values(node_papers @ paper_topics, topics), "list"
    titles = origin.nodes["name"][is_paper].astype("str").fillna("")
    return _join_values(node_papers, titles.to_numpy(object)), "text"


def is_count_column(network: Network, name: str) -> bool:
    """Return whether `project` computed the column `name`, from held-out papers too."""
    origin = network.origin
    if origin is None or name not in (PAPERS, CITATIONS) or PAPER not in origin.types:
        return False
    return name not in origin.nodes or origin.nodes[name].reindex(network.nodes.index).isna().all()


def build_count_column(network: Network, name: str) -> pd.Series:
    """Return a column of `is_count_column`, counted over the papers of the links of `network`."""
    assert network.origin is not None
    nodes = network.origin.nodes
    is_paper = (nodes["type"] == PAPER).to_numpy(bool)
    # A reference's citations are its papers.
    is_total = name == CITATIONS and not network.nodes[name].equals(network.nodes.get(PAPERS))
    values = (
        nodes[name][is_paper].fillna(0).to_numpy(float) if is_total else np.ones(is_paper.sum())
    )
    return pd.Series(_build_node_papers(network, is_paper) @ values)


def _build_node_papers(network: Network, is_paper: np.ndarray) -> sparse.csr_array:
    """Return the binary nodes × papers matrix, without the papers of held-out links."""
    origin = network.origin or network
    indices = origin.nodes.index.get_indexer(network.nodes.index)
    selection = build_indicator_matrix(indices, origin.n_nodes).T.tocsr()
    is_own = selection[:, is_paper]
    linked = (selection @ origin.adjacency[:, is_paper]).sign()
    linked = (sparse.diags_array(1 - is_own.sum(axis=1)) @ linked).tocsr()
    if network.origin is not None:
        linked = linked @ sparse.diags_array(_mark_observed_papers(network, linked, is_paper) * 1.0)
    node_papers = (is_own + linked).tocsr()
    node_papers.eliminate_zeros()
    return node_papers


def _mark_observed_papers(
    projection: Network, node_papers: sparse.csr_array, is_paper: np.ndarray
) -> np.ndarray:
    """Mark the papers whose links are all in `projection` and that are no later than its events.

    A training split keeps the complete `origin`, where a shared title would reveal a test link.
    """
    assert projection.origin is not None
    links = projection.adjacency
    for ids, source, target, *_ in projection.provenance.below_cutoff:
        selection = build_indicator_matrix(projection.nodes.index.get_indexer(ids), links.shape[0])
        removed = selection[:, source] @ selection[:, target].T
        links = links + removed + removed.T
    link_counts = (node_papers * (links.sign() @ node_papers)).sum(axis=0)
    sizes = node_papers.sum(axis=0)
    unlinked_counts = sizes
    if projection.types:
        by_type = build_indicator_matrix(projection.nodes["type"].factorize()[0], 2) @ node_papers
        unlinked_counts = by_type.power(2).sum(axis=0)
    is_observed = link_counts >= sizes**2 - unlinked_counts
    events, papers = projection.events, projection.origin.nodes[is_paper]
    if events and events.time is not None and not events.is_date and "year" in papers:
        years = pd.to_numeric(papers["year"], errors="coerce").to_numpy(float)
        is_observed &= ~(years > np.fmax.reduce(events.time, initial=-np.inf))
    return is_observed


def _join_values(node_values: sparse.csr_array, values: np.ndarray) -> pd.Series:
    items = values[node_values.indices]
    cells = [";".join(sorted(items[start:stop])) for start, stop in pairwise(node_values.indptr)]
    return pd.Series(cells, dtype="str")
