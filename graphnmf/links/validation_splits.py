"""Validation splits of a training network, for hyperparameter tuning and supervised training."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from graphnmf.evaluation.protocol import Protocol
from graphnmf.evaluation.splits import list_split_types, make_split
from graphnmf.links.attributes.similarity import NodeAttributes
from graphnmf.links.graph import LinkGraph
from graphnmf.network import Network
from graphnmf.network.pairs import Pairs, union_pairs
from graphnmf.network.relations import Relation, get_relation_mask

MIN_VALIDATION_EDGES = 10
# The fraction of pairs dropped between temporal splits. The splits overlap, because the most recent
# links are the most informative.
_ROLLBACK_FRACTION = 0.04


class ValidationSplit(NamedTuple):
    """A training graph and held-out pairs. A temporal split also has its `timed_network`."""

    train: LinkGraph
    test_pairs: Pairs
    timed_network: Network | None = None


def iter_validation_splits(
    network: Network,
    relation: Relation,
    graph: LinkGraph,
    folds: np.ndarray,
    rng: np.random.Generator,
) -> Iterator[ValidationSplit]:
    """Return an iterator over up to `len(folds)` validation splits.

    Use the first of temporal, group and random that holds out `MIN_VALIDATION_EDGES` edges in
    total. Each row of `folds` indexes the `graph.target_links` that a random split holds out.
    Each temporal split has an earlier cutoff than the previous one. The splits are directed if
    `graph` is.
    """
    fraction = np.clip(1 - folds.shape[1] / graph.n_target_links, Protocol.train_share, 0.99)
    network = network if graph.is_directed else network.to_undirected()
    for split_type in list_split_types(network)[:-1]:
        splits = islice(
            _iter_splits(network, relation, split_type, fraction, rng, graph.attributes), len(folds)
        )
        non_empty = (split for split in splits if len(split.test_pairs[0]))
        consumed = []
        for split in non_empty:
            consumed.append(split)
            if sum(len(item.test_pairs[0]) for item in consumed) >= MIN_VALIDATION_EDGES:
                return chain(consumed, non_empty)
    return (ValidationSplit(*graph.split_edges(fold)) for fold in folds)


def _iter_splits(
    network: Network,
    relation: Relation,
    split_type: str,
    train_share: float,
    rng: np.random.Generator,
    attributes: NodeAttributes | None,
) -> Iterator[ValidationSplit]:
    while True:
        rows = np.flatnonzero(get_relation_mask(network, relation))
        if len(union_pairs([(network.source[rows], network.target[rows])])[0]) < 2:
            return
        split = make_split(network, rows, train_share, rng, split_type)
        if split_type == "future" and len(split.train.arcs.links) == len(network.arcs.links):
            return
        train = LinkGraph.from_network(split.train, relation, network.directed).exclude_isolated()
        if attributes:
            train = replace(train, attributes=attributes.encode_network(split.train))
        test_pairs = train.union_pairs([split.hidden.arcs[:2]])
        yield ValidationSplit(train, test_pairs, split.train if split_type == "future" else None)
        if split_type == "future":
            network = make_split(network, rows, 1 - _ROLLBACK_FRACTION, rng, split_type).train
