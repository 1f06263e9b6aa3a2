"""Sampling of the labelled node pairs from which path weights are learned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphnmf.errors import InputError
from graphnmf.evaluation.protocol import Protocol
from graphnmf.fitting.batching import map_block_batches
from graphnmf.fitting.model import Step, Steps
from graphnmf.metapaths.similarity.fusion import WeightedSum
from graphnmf.metapaths.similarity.measures import PathMeasure, build_avgsim
from graphnmf.metapaths.supervised.retrieval import (
    RetrievalTask,
    SourceBudget,
    build_class_retrieval,
    build_link_retrieval,
)
from graphnmf.metapaths.target_relation import TargetRelation
from graphnmf.schema.matrix_chain import RowBlock
from graphnmf.schema.metapath import MetaPath
from graphnmf.schema.schema import Schema

LEARNING_PHASE = "Learning the weights"
_BUDGET = SourceBudget(n_sources=1000, max_pairs=30_000_000)
_MAX_POSITIVES = 2000
# One split of a small relation has too few positives to select paths, so splits are repeated.
_TARGET_POSITIVE_COUNT, _MAX_SPLITS, _MAX_TOTAL_PAIRS = 400, 8, 5_000_000
_NEGATIVES_PER_POSITIVE = 30
# The maximum weight ratio of negatives to positives. A higher one favours precision over AUC.
_MAX_IMBALANCE = 3000
_SAMPLING_COST = 30


class LearningError(InputError):
    """The network has too little signal to learn path weights from."""


@dataclass(frozen=True)
class Supervision:
    """The training signal: class labels if `use_classes` and any exist, otherwise links."""

    target_relation: TargetRelation | None
    use_classes: bool
    split: str
    seed: int


@dataclass(frozen=True)
class TrainingPairs:
    """Labelled pairs to score on the network `train`, with importance `weights`.

    `split` is "none" if the positives are same-class pairs.
    """

    train: Schema
    split: str
    sources: np.ndarray
    targets: np.ndarray
    is_positive: np.ndarray
    weights: np.ndarray

    def compute_scores(self, measures: Sequence[PathMeasure]) -> Steps[np.ndarray]:
        """Return pairs by `measures`, propagating from the side with fewer distinct nodes."""
        measures = [measure.approximation for measure in measures]
        by_source, by_target = (
            np.unique(side, return_inverse=True) for side in (self.sources, self.targets)
        )
        (nodes, inverse), opposite = by_source, self.targets
        if len(by_target[0]) < len(nodes):
            (nodes, inverse), opposite = by_target, self.sources
            measures = [measure.reversed for measure in measures]
        scores = np.empty((len(opposite), len(measures)))
        # Any lexicographic order makes the chains with a common prefix consecutive.
        keys = [[*map(id, measure.chains[0].factors)] for measure in measures]
        order = sorted(range(len(measures)), key=keys.__getitem__)

        def fill_block(start: int, stop: int) -> None:
            pairs = np.flatnonzero((start <= inverse) & (inverse < stop))
            block, cells = RowBlock(nodes[start:stop]), (opposite[pairs], inverse[pairs] - start)
            for column in order:
                scores[pairs, column] = measures[column].score_cells(block, cells)

        cost = sum(measure.cost for measure in measures)
        size = min(measure.dense_block_size for measure in measures)
        yield from map_block_batches(LEARNING_PHASE, fill_block, len(nodes), cost, size)
        return scores


def sample_training_pairs(
    schema: Schema, paths: Sequence[MetaPath], supervision: Supervision, max_pairs: int
) -> Steps[list[TrainingPairs]]:
    """Sample up to about `max_pairs` pairs, from one or more validation splits."""
    rng = np.random.default_rng(supervision.seed)
    tasks = yield from _build_retrieval_tasks(schema, paths[0].endpoints, supervision, rng)
    samples = []
    for task in tasks:
        positives = np.flatnonzero(task.positives)
        imbalance = min(np.count_nonzero(task.candidates) / len(positives) - 1, _MAX_IMBALANCE)
        positives = rng.choice(positives, min(len(positives), _MAX_POSITIVES), replace=False)
        count = len(positives) * min(imbalance, _NEGATIVES_PER_POSITIVE)
        count = min(count, max_pairs / len(tasks))
        negatives, weights = yield from _sample_hard_negatives(task, paths, count, rng)
        weights *= len(positives) * imbalance / max(weights.sum(), 1)
        weights = np.r_[np.ones(len(positives)), weights]
        rows, targets = cells = np.divmod(np.r_[positives, negatives], task.positives.shape[1])
        pairs = task.sources[rows], targets, task.positives[cells]
        samples.append(TrainingPairs(task.train, task.split, *pairs, weights))
    return samples


def _build_retrieval_tasks(
    schema: Schema, types: tuple[str, str], supervision: Supervision, rng: np.random.Generator
) -> Steps[list[RetrievalTask]]:
    yield Step(LEARNING_PHASE)
    if supervision.use_classes and (task := build_class_retrieval(schema, types[0], _BUDGET, rng)):
        return [task]
    tasks: list[RetrievalTask] = []
    protocol = Protocol(split=supervision.split)
    for _ in range(_MAX_SPLITS):
        try:
            task = yield from build_link_retrieval(
                schema, supervision.target_relation, protocol, rng, _BUDGET
            )
        except InputError:
            # A training network may be too small for the split type of its evaluation.
            protocol, task = Protocol(), None
        if task:
            tasks.append(task)
            n_positives = sum(np.count_nonzero(previous.positives) for previous in tasks)
            is_full = len(tasks) * task.positives.size > _MAX_TOTAL_PAIRS
            if task.split == "future" or is_full or n_positives >= _TARGET_POSITIVE_COUNT:
                break
    if not tasks:
        raise LearningError(
            "Learned weights need class labels, or links whose holdout disconnects some pairs of "
            f"{types[0]} and {types[1]}. This network has neither."
        )
    return tasks


def _sample_hard_negatives(
    task: RetrievalTask, paths: Sequence[MetaPath], count: float, rng: np.random.Generator
) -> Steps[tuple[np.ndarray, np.ndarray]]:
    """Sample about `count` negatives; return their flat indices and inverse probabilities.

    The few high-scoring negatives determine the top of a ranking, and a uniform sample would miss
    them. Half are therefore drawn in proportion to their AvgSim along the shortest paths.
    """
    shortest, min_length = {}, min(map(len, paths))
    for path in paths:
        if len(path) == min_length:
            shortest[path] = yield from build_avgsim(task.train, path)
    proposal = WeightedSum.from_measures(task.train, shortest)
    seed, n_targets = int(rng.integers(2**32)), task.positives.shape[1]

    def sample_block(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        cells = np.flatnonzero(task.candidates[start:stop] & ~task.positives[start:stop])
        scores = proposal.score_block(task.sources[start:stop]).T.ravel()[cells]
        mixture = (scores / (scores.sum() or 1) + 1 / max(len(cells), 1)) / 2
        probabilities = mixture * (count * (stop - start) / len(task.sources))
        drawn = np.random.default_rng([seed, start]).random(len(cells)) < probabilities
        return cells[drawn] + start * n_targets, 1 / np.minimum(probabilities[drawn], 1)

    cost = proposal.cost + _SAMPLING_COST * n_targets
    blocks = yield from map_block_batches(LEARNING_PHASE, sample_block, len(task.sources), cost)
    cells, weights = zip(*blocks, strict=True)
    return np.concatenate(cells), np.concatenate(weights)
