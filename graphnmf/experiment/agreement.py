"""The result of a fit in compact form, and the agreement between two results."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from graphnmf.communities import MNMF
from graphnmf.evaluation.partition_matching import compute_ari, mark_moved_nodes
from graphnmf.fitting.model import Model, Steps
from graphnmf.fitting.partitions import UNASSIGNED
from graphnmf.links import LinkPredictor
from graphnmf.metapaths import MultiWPathSim
from graphnmf.network import Network

TOP_LINKS, TOP_PER_NODE = 100, 10


class Query(NamedTuple):
    """The lists to extract from a link predictor or a similarity model.

    `n` is their length. With `node`, only that node's list is extracted, in `direction`. Otherwise
    a similarity model lists up to `max_sources` sources, evenly spaced in the order of their ids.
    """

    n: int | None = None
    node: Hashable | None = None
    new_only: bool = False
    max_sources: int | None = None
    direction: str = "out"


@dataclass(frozen=True, eq=False)
class Labelling:
    """The community of each node, or `UNASSIGNED`."""

    labels: np.ndarray

    def compute_agreement(self, other: Self) -> float:
        """Compute the adjusted Rand index over the nodes that either result assigns."""
        is_assigned = (self.labels != UNASSIGNED) | (other.labels != UNASSIGNED)
        return compute_ari(*(side.labels[is_assigned] + np.int32(1) for side in (self, other)))

    def mark_retained(self, other: Self) -> np.ndarray:
        """Return 1 for each node that `other` keeps in its community, and NaN if it has none.

        Communities are matched one to one, so a merge or a split moves the smaller part.
        """
        has_moved = mark_moved_nodes(self.labels.astype(int), other.labels.astype(int))
        return np.where(self.labels == UNASSIGNED, np.nan, ~has_moved)

    def to_table(self, network: Network) -> pd.DataFrame:
        columns = {"name": network.names, "community": self.labels.astype(int)}
        return pd.DataFrame(columns, index=network.nodes.index.rename("id"))


@dataclass(frozen=True, eq=False)
class TopList:
    """Pairs of node indices, best first: one list, or one per source if `is_per_source`.

    All fits orient an undirected pair in the same way, so pairs are compared as ordered.
    """

    sources: np.ndarray
    targets: np.ndarray
    ranks: np.ndarray
    is_per_source: bool

    @property
    def keys(self) -> np.ndarray:
        return self.sources.astype(np.int64) << 32 | self.targets

    def compute_agreement(self, other: Self) -> float:
        """Compute the mean over the lists of the common pairs divided by the longer length."""
        sources = np.concatenate([self.sources, other.sources])
        lists, ids = pd.factorize(sources if self.is_per_source else np.zeros_like(sources))
        first, second = np.split(lists, [len(self.sources)])
        lengths = np.maximum(*(np.bincount(side, minlength=len(ids)) for side in (first, second)))
        n_common = np.bincount(first, self.mark_retained(other), len(ids))
        return float(np.mean(n_common / lengths)) if len(ids) else 1.0

    def mark_retained(self, other: Self) -> np.ndarray:
        """Return whether `other` lists each pair."""
        return np.isin(self.keys, other.keys)

    def find_ranks(self, other: Self) -> np.ndarray:
        """Return the rank of each pair in `other`, or NaN if `other` does not list it."""
        return np.append(other.ranks, np.nan)[pd.Index(other.keys).get_indexer(pd.Index(self.keys))]

    def truncate(self, n: int) -> "TopList":
        """Return the first `n` pairs of each list."""
        if not self.is_per_source:
            return self.select_pairs(slice(n))
        return self.select_pairs(
            pd.Series(self.ranks).groupby(self.sources).cumcount().to_numpy() < n
        )

    def select_pairs(self, rows: np.ndarray | slice) -> "TopList":
        return TopList(self.sources[rows], self.targets[rows], self.ranks[rows], self.is_per_source)

    def to_table(self, network: Network) -> pd.DataFrame:
        ids, names = network.nodes.index, network.names
        return pd.DataFrame(
            {
                "source": ids[self.sources],
                "target": ids[self.targets],
                "source_name": names[self.sources],
                "target_name": names[self.targets],
                "rank": self.ranks,
            }
        )


FitResult = Labelling | TopList


def extract_result(model: Model, query: Query) -> Steps[FitResult]:
    """Return the labels or the top lists of the fitted `model`."""
    if isinstance(model, MNMF):
        # A sweep keeps the labels of every run, so they get the smallest signed type.
        return Labelling(model.labels_.astype(np.min_scalar_type(-model.n_communities_ - 1)))
    network, has_node = model.network_, query.node is not None
    if isinstance(model, LinkPredictor):
        index = network.positions([query.node])[0] if has_node else None
        length = query.n or (TOP_PER_NODE if has_node else TOP_LINKS)
        top = yield from model.ranking_.rank_pairs(length, index, query.direction)
        return TopList(top.sources, top.targets, top.ranks, is_per_source=False)
    assert isinstance(model, MultiWPathSim)
    nodes = [query.node] if has_node else _sample_sources(model, query.max_sources)
    table = yield from model.top_similar_steps(query.n or TOP_PER_NODE, nodes, query.new_only)
    sources, targets = (network.nodes.index.get_indexer(table[c]) for c in ("source", "target"))
    return TopList(sources, targets, table["rank"].to_numpy(), is_per_source=True)


def fit_result(model: Model, network: Network, query: Query) -> Steps[FitResult]:
    """Fit a clone of `model`, and return its result."""
    model = model.clone()
    yield from model.steps(network)
    return (yield from extract_result(model, query))


def _sample_sources(model: MultiWPathSim, max_sources: int | None) -> pd.Index | None:
    """Return the ids of at most `max_sources` sources, or None for all of them."""
    n_sources = model.schema_.count_nodes(model.source_type_)
    if max_sources is None or n_sources <= max_sources:
        return None
    indices = np.arange(max_sources) * n_sources // max_sources
    return model.schema_.get_ids(model.source_type_, indices)
