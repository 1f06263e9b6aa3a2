"""Fusion of per-path scores into one similarity, computed in blocks of sources.

Sources and targets are indices within their node types.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphnmf.fitting.batching import BLOCK_SIZE, map_block_batches
from graphnmf.fitting.model import Step, Steps, run_steps
from graphnmf.metapaths.similarity.measures import PathMeasure
from graphnmf.schema.matrix_chain import RowBlock
from graphnmf.schema.metapath import MetaPath
from graphnmf.schema.schema import Schema

SCORING_PHASE = "Scoring the pairs"
ALL_NODES = slice(None)
_N_TOP_MATCHES = 10


@dataclass(frozen=True, eq=False)
class Fusion:
    """The base class of fusions. `weights` holds the active paths and sums to 1.

    The score must be non-decreasing in each measure that has `norms`, so that lower bounds on the
    norms give upper bounds on the score.
    """

    schema: Schema
    weights: Mapping[MetaPath, float]
    measures: Mapping[MetaPath, Sequence[PathMeasure]]

    @property
    def endpoints(self) -> tuple[str, str]:
        return next(iter(self.weights)).endpoints

    @property
    def active_measures(self) -> list[PathMeasure]:
        return [measure for path in self.weights for measure in self.measures[path]]

    @property
    def cost(self) -> int:
        """The estimated cost of scoring one source."""
        return sum(measure.cost for measure in self.active_measures)

    @property
    def dense_block_size(self) -> int:
        return min(measure.dense_block_size for measure in self.active_measures)

    @property
    def approximation(self) -> Self:
        return self._map_measures(lambda measure: measure.approximation)

    def compute_scores(
        self, sources: np.ndarray, targets: np.ndarray | slice = ALL_NODES
    ) -> Steps[np.ndarray]:
        """Compute exact scores, sources by targets, propagating from the side with fewer nodes."""
        yield from self.refine_norms(sources, targets)
        target_indices = np.arange(self.schema.count_nodes(self.endpoints[1]))[targets]
        scores = np.empty((len(sources), len(target_indices)))
        if len(target_indices) < len(sources):
            yield from self._swap_endpoints()._fill_scores(scores.T, target_indices, sources)
        else:
            yield from self._fill_scores(scores, sources, targets)
        return scores

    def compute_contributions(self, source: int, targets: np.ndarray) -> np.ndarray:
        """Compute the contributions, targets by paths. Each row sums to the score."""
        sources = np.array([source])
        run_steps(self.refine_norms(sources, targets))
        return np.hstack([term[targets] for term in self._iter_path_scores(sources)])

    def estimate_path_contributions(self) -> Steps[dict[MetaPath, float]]:
        """Estimate each path's total contribution to the top matches of evenly spaced sources."""
        n_sources = self.schema.count_nodes(self.endpoints[0])
        sources = np.arange(0, n_sources, n_sources // BLOCK_SIZE + 1)
        approximate = self.approximation
        scores = yield from approximate.compute_scores(sources)
        if self.endpoints[0] == self.endpoints[1]:
            scores[np.arange(len(sources)), sources] = 0
        top_targets = np.argsort(-scores, axis=1)[:, :_N_TOP_MATCHES].T
        totals = {}
        for path, term in zip(self.weights, approximate._iter_path_scores(sources), strict=True):
            yield Step(SCORING_PHASE)
            totals[path] = float(np.take_along_axis(term, top_targets, axis=0).sum())
        return totals

    def refine_norms(self, sources: np.ndarray, targets: np.ndarray | slice) -> Steps[None]:
        """Compute the exact norms that the scores of `sources` and `targets` depend on."""
        for measure in self.active_measures:
            for norms, nodes in zip(measure.norms, (sources, targets), strict=False):
                yield from norms.refine_rows(nodes)

    def mark_exact_targets(self) -> np.ndarray:
        is_exact = np.ones(self.schema.count_nodes(self.endpoints[1]), dtype=bool)
        for measure in self.active_measures:
            for norms in measure.norms[1:]:
                is_exact &= norms.is_exact
        return is_exact

    def score_block(self, sources: np.ndarray) -> np.ndarray:
        """Return scores, targets by sources. They are upper bounds where a norm is inexact."""
        terms = self._iter_path_scores(sources)
        total = next(terms)
        for term in terms:
            total += term
        return total

    def _fill_scores(
        self, out: np.ndarray, sources: np.ndarray, targets: np.ndarray | slice
    ) -> Steps[None]:
        def fill_block(start: int, stop: int) -> None:
            out[start:stop] = self.score_block(sources[start:stop])[targets].T

        yield from map_block_batches(
            SCORING_PHASE, fill_block, len(sources), self.cost, self.dense_block_size
        )

    def _swap_endpoints(self) -> Self:
        """Return a copy with the roles of sources and targets exchanged."""
        return self._map_measures(lambda measure: measure.reversed)

    def _map_measures(self, transform: Callable[[PathMeasure], PathMeasure]) -> Self:
        measures = {path: [*map(transform, self.measures[path])] for path in self.weights}
        return replace(self, measures=measures)

    def _iter_path_scores(self, sources: np.ndarray) -> Iterator[np.ndarray]:
        """Yield each path's contribution, targets by sources."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class WeightedSum(Fusion):
    """The paper's linear fusion, Σ weight · score, with one measure per path."""

    @classmethod
    def from_measures(
        cls,
        schema: Schema,
        measures: Mapping[MetaPath, PathMeasure],
        weights: Mapping[MetaPath, float] | None = None,
    ) -> Self:
        """Build the fusion of `measures`. `weights` defaults to equal weights."""
        weights = weights or dict.fromkeys(measures, 1 / len(measures))
        return cls(schema, weights, {path: [measures[path]] for path in weights})

    def _iter_path_scores(self, sources: np.ndarray) -> Iterator[np.ndarray]:
        block = RowBlock(sources)
        for path, weight in self.weights.items():
            scores = self.measures[path][0].score_block(block)
            scores *= weight
            yield scores
