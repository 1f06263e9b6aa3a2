"""The learned fusion: a logistic model on smooth response curves of each path's scores.

    logit(x, y) = Σ_paths weight · Σ_measures curve(score) + bias(x) + bias(y)

The bias is a function of a node's degrees. It captures, for example, that a prolific author is more
likely to have written a paper.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from graphnmf.fitting.batching import SPARSE_COST
from graphnmf.fitting.operators import with_values
from graphnmf.fitting.parallel import kernel
from graphnmf.metapaths.similarity.fusion import Fusion
from graphnmf.metapaths.similarity.measures import PathMeasure
from graphnmf.schema.matrix_chain import RowBlock
from graphnmf.schema.metapath import MetaPath

# Flattens the sigmoid, so that the top scores do not all round to 1.000.
_TEMPERATURE = 4
# An entry of a sparse product is also normalized, and merged with those of the other paths.
_SPARSE_ENTRY_COST = 4 * SPARSE_COST

# One measure's midpoints and weighted heights. Tuples have a fixed length, so the kernel unrolls.
_Curve = tuple[tuple[float, ...], tuple[float, ...]]


class ResponseCurves(NamedTuple):
    """Σ height · score / (score + midpoint): sigmoids of the log score, one row per measure."""

    midpoints: np.ndarray
    heights: np.ndarray


@dataclass(frozen=True, eq=False)
class LogisticFusion(Fusion):
    """Scores are in [0, 1] and increase with the logit. A pair that no path joins scores 0.

    Every path has curves, normalized to the same mean effect on the training pairs. A weight is
    therefore the path's fraction of the total contribution, and any weight can be edited.
    """

    curves: Mapping[MetaPath, ResponseCurves]
    source_bias: np.ndarray
    target_bias: np.ndarray
    note: str

    def compute_contributions(self, source: int, targets: np.ndarray) -> np.ndarray:
        """Divide each score among the paths in proportion to their positive logit terms."""
        terms = _clip_negative_contributions(super().compute_contributions(source, targets))
        totals = terms.sum(axis=1, keepdims=True)
        scores = self.score_block(np.array([source]))[targets]
        return terms / np.where(totals > 0, totals, 1) * scores

    @property
    def sparse_cost(self) -> float:
        """The estimated cost of scoring one source with `score_sparse`."""
        n_products = sum(chain.cost for measure in self.active_measures for chain in measure.chains)
        return _SPARSE_ENTRY_COST * n_products / len(self.source_bias)

    def score_block(self, sources: np.ndarray) -> np.ndarray:
        logits = self._sum_paths(RowBlock(sources), self.weights)
        return _convert_logits(logits, self.source_bias[sources], self.target_bias[:, None])

    def score_sparse(self, sources: np.ndarray) -> sparse.csr_array:
        """Return the nonzero scores, sources by targets."""
        logits = sparse.csr_array((len(sources), len(self.target_bias)))
        for measure, curve in self._iter_curves(self.weights):
            scores = measure.score_sparse(sources)
            terms = np.zeros(scores.nnz)
            _add_curve(scores.data, *curve, terms)
            logits += with_values(scores, terms)
        source_bias = np.repeat(self.source_bias[sources], np.diff(logits.indptr))
        target_bias = self.target_bias[logits.indices]
        return with_values(logits, _convert_logits(logits.data, source_bias, target_bias))

    def _swap_endpoints(self) -> Self:
        swapped = super()._swap_endpoints()
        return replace(swapped, source_bias=self.target_bias, target_bias=self.source_bias)

    def _iter_path_scores(self, sources: np.ndarray) -> Iterator[np.ndarray]:
        block = RowBlock(sources)
        return (self._sum_paths(block, [path]) for path in self.weights)

    def _sum_paths(self, block: RowBlock, paths: Iterable[MetaPath]) -> np.ndarray:
        """Return the sum of the logit terms of `paths`, targets by sources."""
        total = np.zeros((len(self.target_bias), len(block.rows)))
        for measure, curve in self._iter_curves(paths):
            _add_curve(measure.score_block(block).ravel(), *curve, total.ravel())
        return total

    def _iter_curves(self, paths: Iterable[MetaPath]) -> Iterator[tuple[PathMeasure, _Curve]]:
        for path in paths:
            curves = self.curves[path]
            for measure, midpoints, heights in zip(self.measures[path], *curves, strict=True):
                yield measure, (tuple(midpoints), tuple(self.weights[path] * heights))


def _convert_logits(
    path_logits: np.ndarray, source_bias: np.ndarray, target_bias: np.ndarray
) -> np.ndarray:
    """Return the scores. NumPy's vectorized `exp` is several times faster than `expit`."""
    odds = path_logits + source_bias
    odds += target_bias
    odds *= -1 / _TEMPERATURE
    with np.errstate(over="ignore"):
        np.exp(odds, out=odds)
    odds += 1
    return np.divide(path_logits != 0, odds, out=odds)


def _clip_negative_contributions(path_logits: np.ndarray) -> np.ndarray:
    """Replace negative terms by tiny positive ones, which still show that a path joins the pair."""
    return np.abs(path_logits) * np.where(path_logits > 0, 1, 1e-9)


@kernel
def _add_curve(
    scores: np.ndarray, midpoints: tuple[float, ...], heights: tuple[float, ...], out: np.ndarray
) -> None:
    """Add a response curve of `scores` to `out`. A common denominator needs only one division."""
    for entry in range(len(scores)):
        score, numerator, denominator = scores[entry], 0.0, 1.0
        for index in range(len(midpoints)):
            numerator = numerator * (score + midpoints[index]) + heights[index] * denominator
            denominator *= score + midpoints[index]
        out[entry] += score * numerator / denominator
