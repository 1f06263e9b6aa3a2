"""A supervised link predictor, trained on links held out from its own training network."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from scipy.special import expit

from graphnmf.errors import InputError
from graphnmf.fitting.model import Step, Steps
from graphnmf.fitting.parallel import map_blocks
from graphnmf.links.attributes.predictor import AttributePredictor
from graphnmf.links.batching import PAIRS_PER_BLOCK, map_pairs, run_jobs
from graphnmf.links.ensemble.classifier import Classifier, TrainingSet
from graphnmf.links.ensemble.cold_start import ColdStartReranker, fit_cold_start_reranker
from graphnmf.links.ensemble.features import PairFeatures, build_features
from graphnmf.links.graph import LinkGraph
from graphnmf.links.predictor import FitSteps
from graphnmf.links.scoring.ranking import Ranking
from graphnmf.links.validation_splits import ValidationSplit, iter_validation_splits
from graphnmf.network.pairs import Pairs
from graphnmf.parameters import document_parameters, parameter

_FOLDS_STEP = Step("Building the training folds")
_TRAINING_ITERATIONS = 15
_TARGET_EXAMPLE_COUNT = 10_000
_MAX_FOLDS = 8
_CANDIDATES_PER_LINK = 3
_MIN_CANDIDATES = 2000
_NEGATIVES_PER_LINK = 5


@dataclass(frozen=True, eq=False)
class _Reranker:
    """A `Scorer` that reranks the candidates of `features` with `classifier`.

    `cold_start` rescores the pairs with an endpoint that has no target link.
    """

    features: PairFeatures
    classifier: Classifier
    cold_start: ColdStartReranker | None

    def score_pairs(self, pairs: Pairs) -> np.ndarray:
        scores = np.empty(len(pairs[0]))

        def score_block(start: int, stop: int) -> None:
            block = pairs[0][start:stop], pairs[1][start:stop]
            logits = self.classifier.compute_logits(self.features.transform(block))
            scores[start:stop] = expit(logits.astype(float))
            if self.cold_start:
                scores[start:stop] = self.cold_start.rescore_pairs(block, scores[start:stop])

        map_blocks(score_block, len(scores), PAIRS_PER_BLOCK)
        return scores

    def find_top_pairs(self, graph: LinkGraph, n: int) -> Steps[Pairs]:
        length = max(_CANDIDATES_PER_LINK * n, _MIN_CANDIDATES)
        sources, targets = yield from self.features.select_candidates(graph, length)
        if self.cold_start:
            cold_pairs = yield from self.cold_start.candidate_scores.find_top_pairs(graph, length)
            sources, targets = graph.union_pairs([(sources, targets), cold_pairs])
        scores = yield from map_pairs(self.score_pairs, graph, (sources, targets))
        best = np.argsort(-scores, kind="stable")[:n]
        return sources[best], targets[best]


@document_parameters
@dataclass(eq=False)
class LinkEnsemble(AttributePredictor):
    """Supervised link prediction from factorizations, paths, degrees and node attributes.

    The model holds out links of its training network, computes features for them and for non-links,
    and trains a neural network with one hidden layer to separate the two. It is usually the most
    accurate method, at up to 30 times the cost of `WNMF`. `fit` raises `InputError` if there are
    fewer than 2 links. See `LinkPredictor` for the methods and the other fitted attributes.

    {parameters}

    Attributes
    ----------
    attribute_weight_ : float
        The attribute weight used; 0 without `attributes`.
    history_ : DataFrame
        The classifier's training loss per iteration.

    Examples
    --------
    >>> import graphnmf as gn
    >>> len(gn.LinkEnsemble(n_folds=1).fit(gn.load_sample("karate")).top_links(3))
    3
    """

    n_folds: int | None = parameter(
        None,
        "Training folds",
        "How many times a tenth of the links is held out to provide training examples.",
        range(1, 11),
        low=1,
        high=10,
    )

    def _fit_scores(self, graph: LinkGraph) -> FitSteps:
        if graph.n_target_links < 2:
            raise InputError("The ensemble needs at least 2 links: 1 to hold out, 1 to train on.")
        rng, network = self._make_rng(), self.network_.sorted_by_id
        folds = self._sample_folds(graph.n_target_links, rng)
        yield _FOLDS_STEP
        splits = iter_validation_splits(network, self.relation, graph, folds, rng)
        first = next(splits)
        rngs = rng.spawn(len(folds))
        jobs: Iterator[Steps[Any]] = map(_build_training_set, chain([first], splits), rngs)
        jobs = chain(jobs, [fit_cold_start_reranker(graph, self._make_rng())])
        *training_sets, cold_start = yield from run_jobs(jobs, graph, _FOLDS_STEP)
        examples = TrainingSet(*map(np.concatenate, zip(*training_sets, strict=True)))
        del training_sets
        attributes = cold_start and cold_start.features.attributes
        features = yield from build_features(
            graph, first.timed_network and network, rng, attributes
        )
        scales = features.compute_input_scales(examples.features.shape[1])
        scorer = _Reranker(features, Classifier(examples.features, rng, scales), cold_start)
        ranking = Ranking(scorer, graph, self.network_.id_order)
        for terms in scorer.classifier.train(examples, rng, _TRAINING_ITERATIONS):
            yield Step("Training the classifier", terms, ranking)
        self.stop_reason_ = f"Trained for {_TRAINING_ITERATIONS} iterations."
        return scorer

    def _sample_folds(self, n_links: int, rng: np.random.Generator) -> np.ndarray:
        """Sample disjoint sets of link indices to hold out, one per row."""
        size = np.clip(n_links // 10, 1, _TARGET_EXAMPLE_COUNT)
        count = min(self.n_folds or min(-(-_TARGET_EXAMPLE_COUNT // size), _MAX_FOLDS), n_links)
        return rng.choice(n_links, (count, size), replace=False)


def _build_training_set(split: ValidationSplit, rng: np.random.Generator) -> Steps[TrainingSet]:
    """Compute features for the held-out links, the hard negatives and sampled negatives."""
    train, test, timed_network = split
    features = yield from build_features(train, timed_network, rng)
    top_pairs = yield from features.select_candidates(train, _CANDIDATES_PER_LINK * len(test[0]))
    n_sampled = _NEGATIVES_PER_LINK * len(test[0])
    pairs = train.union_pairs([test, top_pairs, train.sample_candidates(n_sampled, rng)])
    offset = np.float32(np.log(max(train.n_candidates / n_sampled, 1)))
    rows = yield from map_pairs(features.transform, train, pairs)
    return TrainingSet(
        rows, train.is_pair_in(pairs, test), offset * ~train.is_pair_in(pairs, top_pairs)
    )
