"""The ensemble's classifier for nodes with no target link, trained on held-out nodes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import expit

from graphnmf.fitting.model import Steps
from graphnmf.links.attributes.similarity import compute_vote_weights
from graphnmf.links.batching import map_pairs
from graphnmf.links.cold_start.votes import (
    COLD_START_STEP,
    ColdStartScores,
    Votes,
    fit_cold_start,
    iter_node_folds,
    mark_links,
)
from graphnmf.links.ensemble.attribute_features import AttributeFeatures, build_attribute_features
from graphnmf.links.ensemble.classifier import Classifier, TrainingSet
from graphnmf.links.graph import LinkGraph
from graphnmf.links.scoring.score_matrix import ScoreMatrix
from graphnmf.network.pairs import Pairs

_N_FOLDS, _MAX_FOLDS, _TARGET_EXAMPLE_COUNT = 10, 6, 4000
_SHORTLIST_LENGTH, _NEGATIVES_PER_NODE = 30, 30
_TRAINING_ITERATIONS = 8
# Scales the priors, which count a second sample of links, to the level of the ordinary classifier.
_PRIOR_SCALE = 0.3
# This classifier's weight in a geometric mean with the ordinary one, which is more accurate for
# a node that is cold because it has few links, and not because it is new.
_EXPONENT = 0.7


@dataclass(frozen=True, eq=False)
class _Features:
    """The features of pairs (x, y) with a cold x. Side 0 is the link x → y, and side 1 is y → x."""

    graph: LinkGraph
    votes: Votes
    attributes: AttributeFeatures | None
    shortlists: list[sparse.csr_array]
    path_scores: list[ScoreMatrix]
    node_features: np.ndarray

    @classmethod
    def from_votes(cls, graph: LinkGraph, votes: Votes) -> Steps[_Features]:
        attributes = None
        if graph.attributes:
            attributes = yield from build_attribute_features(graph, graph.attributes)
        shortlists = []
        for side in graph.orientations:
            shortlists.append((yield from votes.select_top(side, _SHORTLIST_LENGTH)))
        # The votes, and the cold node's other links, are propagated by one more link.
        transitions, top = compute_vote_weights(graph.pattern), sum(shortlists)
        paths = [(top, transitions), (top, transitions.T), (graph.pattern, transitions)]
        nodes = [graph.node_types, *(np.diff(layer.indptr) for layer in graph.layers[1:])]
        nodes += [np.diff(side.target_matrix.indptr) for side in graph.orientations]
        nodes += [matrix.max(axis=1).toarray() for matrix in votes.similarities]
        scores = [ScoreMatrix.from_product(*path, is_directed=True) for path in paths]
        return cls(graph, votes, attributes, shortlists, scores, np.column_stack(nodes))

    def transform(self, pairs: Pairs, side: int) -> np.ndarray:
        sides = self.graph.orientations[:: -1 if side else 1]
        columns = [self.votes.compute_terms(graph, pairs) for graph in sides]
        columns += [scores.score_pairs(pairs) for scores in self.path_scores]
        columns += [np.diff(sides[0].target_matrix.indptr)[pairs[1]], np.full(len(pairs[0]), side)]
        # The features of y that describe a cold node are left out: few training pairs have them.
        n_degrees = self.node_features.shape[1] - len(self.votes.similarities)
        columns += [self.node_features[pairs[0]], self.node_features[pairs[1], :n_degrees]]
        if self.attributes:
            columns.append(self.attributes.transform_ordered(pairs))
        return np.column_stack(columns).astype(np.float32)


@dataclass(frozen=True, eq=False)
class ColdStartReranker:
    """Scores the pairs with a cold endpoint."""

    scores: ColdStartScores
    features: _Features
    classifier: Classifier

    @property
    def candidate_scores(self) -> ScoreMatrix:
        return ScoreMatrix.from_matrix(self.scores.matrix, self.features.graph.is_directed)

    def rescore_pairs(self, pairs: Pairs, scores: np.ndarray) -> np.ndarray:
        """Combine the ordinary `scores` of `pairs` with the best score from a cold endpoint."""
        result = np.zeros(len(pairs[0]))
        for index, (nodes, others) in enumerate((pairs, pairs[::-1])):
            if (rows := self.scores.is_cold[nodes]).any():
                side = index if self.features.graph.is_directed else 0
                features = self.features.transform((nodes[rows], others[rows]), side)
                probabilities = expit(self.classifier.compute_logits(features).astype(float))
                probabilities *= _PRIOR_SCALE * self.scores.priors[nodes[rows]]
                result[rows] = np.maximum(result[rows], probabilities)
        return np.where(result > 0, result**_EXPONENT * scores ** (1 - _EXPONENT), scores)


def fit_cold_start_reranker(
    graph: LinkGraph, rng: np.random.Generator
) -> Steps[ColdStartReranker | None]:
    """Train on folds of held-out nodes. None if no node is cold, or none can be held out."""
    if (scores := (yield from fit_cold_start(graph, rng))) is None:
        return None
    parts: list[TrainingSet] = []
    for index, (train, mask) in enumerate(iter_node_folds(graph, scores.is_cold, _N_FOLDS, rng)):
        parts += yield from _build_training_sets(graph, train, mask, rng)
        n_positives = sum(part.is_link.sum() for part in parts)
        if index + 1 == _MAX_FOLDS or n_positives >= _TARGET_EXAMPLE_COUNT:
            break
    if not parts:
        return None
    examples = TrainingSet(*map(np.concatenate, zip(*parts, strict=True)))
    classifier = Classifier(examples.features, rng)
    for _ in classifier.train(examples, rng, _TRAINING_ITERATIONS):
        yield COLD_START_STEP
    features = yield from _Features.from_votes(graph, scores.votes)
    return ColdStartReranker(scores, features, classifier)


def _build_training_sets(
    graph: LinkGraph, train: LinkGraph, mask: np.ndarray, rng: np.random.Generator
) -> Steps[list[TrainingSet]]:
    """Compute features for the links, shortlists and sampled negatives of the nodes in `mask`."""
    yield COLD_START_STEP
    votes = yield from Votes.from_graph(train, mask)
    features, parts = (yield from _Features.from_votes(train, votes)), []
    nodes, n, types = np.flatnonzero(mask), graph.n_nodes, graph.node_types
    eligible = np.flatnonzero(graph.schema[types[nodes]].any(axis=0)[types])
    rate = min(_NEGATIVES_PER_NODE / len(eligible), 1)
    for side, (full, shortlist) in enumerate(
        zip(graph.orientations, features.shortlists, strict=True)
    ):
        size = len(nodes) * len(eligible)
        rows, columns = np.divmod(rng.choice(size, round(rate * size), False), len(eligible))
        sampled = sparse.csr_array((np.ones(len(rows)), (nodes[rows], eligible[columns])), (n, n))
        links = sparse.diags_array(mask * 1.0) @ full.target_matrix.sign()
        sources, targets = (sampled + links + shortlist).tocoo().coords
        kept = graph.schema[types[sources], types[targets]] & (sources != targets)
        pairs = sources[kept], targets[kept]
        is_sampled = ScoreMatrix.from_matrix(shortlist).score_pairs(pairs) == 0
        transform = partial(features.transform, side=side)
        values = yield from map_pairs(transform, train, pairs, COLD_START_STEP)
        offsets = np.float32(-np.log(rate)) * is_sampled
        parts.append(TrainingSet(values, mark_links(full, pairs), offsets))
    return parts
