"""Retrieval tasks: positive and candidate pairs for learning path weights or evaluating them."""

import math
from dataclasses import dataclass

import numpy as np

from graphnmf.errors import InputError
from graphnmf.evaluation.protocol import Protocol
from graphnmf.evaluation.splits import (
    Split,
    list_split_types,
    make_split,
    sample_test_mask,
    tuned_by,
)
from graphnmf.fitting.model import Step, Steps
from graphnmf.metapaths.target_relation import TargetRelation
from graphnmf.parameters import AUTO
from graphnmf.preprocessing.filters import Holdout, lookup_weights, remove_holdout
from graphnmf.schema.metapath import count_suffix_instances
from graphnmf.schema.schema import Schema

# Up to this many pairs, every source is ranked.
MAX_EXHAUSTIVE_PAIRS = 3_000_000
_SPLITTING_STEP = Step("Holding out links")


@dataclass(frozen=True)
class SourceBudget:
    """Limits on the number of sampled sources, and on the resulting source-target pairs."""

    n_sources: int = 300
    max_pairs: int = 10_000_000

    def sample_sources(
        self, sources: np.ndarray, n_targets: int, rng: np.random.Generator
    ) -> np.ndarray:
        count = min(self.n_sources, self.max_pairs // n_targets + 1)
        return np.sort(rng.permutation(sources)[:count])


_DEFAULT_BUDGET = SourceBudget()


@dataclass(frozen=True)
class RetrievalTask:
    """Retrieve `positives` among `candidates`. Both are masks, `sources` by all targets."""

    train: Schema
    sources: np.ndarray
    positives: np.ndarray
    candidates: np.ndarray
    split: str = "none"
    duplicate_relations: tuple[str, ...] = ()

    @property
    def is_trivial(self) -> bool:
        return not 0 < np.count_nonzero(self.positives) < np.count_nonzero(self.candidates)


def build_class_retrieval(
    schema: Schema, node_type: str, budget: SourceBudget, rng: np.random.Generator
) -> RetrievalTask | None:
    """Build the task whose positives are same-class pairs; return None if it is trivial."""
    classes = schema.get_class_codes(node_type)
    known = classes >= 0
    sources = budget.sample_sources(np.flatnonzero(known), len(classes), rng)
    candidates = known & (sources[:, None] != np.arange(len(classes)))
    positives = candidates & (classes[sources, None] == classes)
    retrieval = RetrievalTask(schema, sources, positives, candidates)
    return None if retrieval.is_trivial else retrieval


def build_link_retrieval(
    schema: Schema,
    target_relation: TargetRelation | None,
    protocol: Protocol,
    rng: np.random.Generator,
    budget: SourceBudget = _DEFAULT_BUDGET,
) -> Steps[RetrievalTask | None]:
    """Hold out links of `target_relation`; the positives are the pairs that this disconnects.

    The automatic split is the first of temporal, group and random that gives a non-trivial task.
    Return None if none does.
    """
    protocol.check_params()
    if target_relation is None or len(rows := schema.get_edge_rows(target_relation.hop)) < 2:
        return None
    has_groups = len(target_relation.path) > 1
    train_share, fold = protocol.train_share, protocol.fold
    for split_type in list_split_types(schema.network, protocol.split, has_groups, fold):
        yield _SPLITTING_STEP
        if split_type == "whole":
            split = _make_group_split(schema, target_relation, protocol, rng)
        else:
            source = target_relation.path.source
            if split_type == "node" and source not in target_relation.hop[:2]:
                break
            split = make_split(schema.network, rows, train_share, rng, split_type, fold, source)
        retrieval = yield from _build_split_retrieval(schema, target_relation, split, rng, budget)
        if not retrieval.is_trivial:
            return retrieval
    if protocol.split != AUTO:
        source, target = target_relation.path.endpoints
        raise InputError(
            f"The split “{protocol.split}” leaves no pair of {source} and {target} to test among "
            "the nodes of the training network. Choose another split."
        )
    return None


def can_rank_all_sources(schema: Schema, endpoint_types: tuple[str, str]) -> bool:
    """Return whether all sources are ranked, rather than a sample of those with a test edge."""
    return math.prod(map(schema.count_nodes, endpoint_types)) <= MAX_EXHAUSTIVE_PAIRS


def _make_group_split(
    schema: Schema, relation: TargetRelation, protocol: Protocol, rng: np.random.Generator
) -> Split:
    """Hold out all links of a sample of the path's first intermediate nodes, such as papers."""
    network, first_hop = schema.network, relation.path.hops[0]
    groups = schema.members[first_hop.target][np.unique(schema.get_matrix(first_hop).indices)]
    is_test = sample_test_mask(len(groups), protocol.train_share, rng, protocol.fold)
    test_ids = network.nodes.index[groups[is_test]]
    train = remove_holdout(network, Holdout(ids=test_ids))
    test = network.select_edges(lookup_weights(train, network) == 0)
    return Split(tuned_by(train, "whole"), test, "whole")


def _build_split_retrieval(
    schema: Schema,
    relation: TargetRelation,
    split: Split,
    rng: np.random.Generator,
    budget: SourceBudget,
) -> Steps[RetrievalTask]:
    yield _SPLITTING_STEP
    train, (source, target) = Schema(split.train), relation.path.endpoints
    yield _SPLITTING_STEP
    known_sources = split.known_mask[schema.members[source]]
    known_targets = split.known_mask[schema.members[target]]
    if split.test_nodes is not None:
        known_sources = known_sources & split.test_nodes[schema.members[source]]
    if can_rank_all_sources(schema, relation.path.endpoints):
        sources = np.flatnonzero(known_sources)
    else:
        train_counts = count_suffix_instances(train, relation.path)[0]
        full_counts = count_suffix_instances(schema, relation.path)[0]
        affected = np.flatnonzero(known_sources & (train_counts < full_counts))
        sources = budget.sample_sources(affected, schema.count_nodes(target), rng)
    yield _SPLITTING_STEP
    candidates = known_targets & ~_mark_linked_pairs(train, relation, sources)
    if relation.is_symmetric:
        # Each pair counts once.
        candidates[:, sources] &= sources[:, None] < sources
    elif source == target:
        candidates[np.arange(len(sources)), sources] = False
    yield _SPLITTING_STEP
    positives = candidates & _mark_linked_pairs(schema, relation, sources)
    return RetrievalTask(
        train, sources, positives, candidates, split.split_type, split.duplicate_relations
    )


def _mark_linked_pairs(schema: Schema, relation: TargetRelation, sources: np.ndarray) -> np.ndarray:
    return relation.build_chain(schema).compute_sparse_rows(sources).astype(bool).toarray()
