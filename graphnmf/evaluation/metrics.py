"""Ranking metrics: hit counts, average precision, per-node recall, ROC curves and correlation.

Ties are unbiased: they count half in the AUC, and are ordered pseudo-randomly in a top list.
scikit-learn's equivalents are noticeably slower: see the table `measures` in the benchmarks.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from graphnmf.fitting.parallel import kernel

_MAX_CURVE_POINTS = 200
# Scores are rounded to this many units in the last place: a relative error of about 10⁻¹².
_ROUNDING_ULPS = 2**13
RECALL_CUTOFF = 10
# Rows of scores can be single precision, so scores within this relative tolerance tie.
_RECALL_TIE_RTOL = 1e-6
_STRIDE = 512


class RankingMetrics(NamedTuple):
    """The quality of one ranking. `hits` counts the positives in the top L, for L positives."""

    hits: int
    average_precision: float
    recall_at_10: float
    auc: float


class RankAccumulator:
    """The ranks of positive scores among negative scores, which can be added in chunks."""

    def __init__(self, positives: np.ndarray) -> None:
        self.levels, self.positive_counts = np.unique(-round_scores(positives), return_counts=True)
        # For each distinct positive score, descending: the counts of negatives > it and ≥ it.
        self.negative_counts = np.zeros((len(self.levels), 2))
        self.n_negatives = 0.0

    def add_negatives(self, negatives: np.ndarray, weight: float = 1) -> Self:
        """Add `negatives`. If they are a sample, `weight` is the inverse of its sampling rate."""
        negatives = np.sort(-round_scores(negatives))
        self.negative_counts[:, 0] += weight * negatives.searchsorted(self.levels, "left")
        self.negative_counts[:, 1] += weight * negatives.searchsorted(self.levels, "right")
        self.n_negatives += weight * len(negatives)
        return self

    def count_hits(self) -> int:
        """Count the positives among the L highest scores, where L is the number of positives."""
        above, not_below = self.negative_counts.round().astype(np.int64).T
        positives_above = self.positive_counts.cumsum() - self.positive_counts
        n_free = self.positive_counts.sum() - positives_above - above
        if (last := np.count_nonzero(n_free > 0) - 1) < 0:
            return 0
        n_tied = self.positive_counts[last] + not_below[last] - above[last]
        sample = np.random.default_rng(0).choice(n_tied, min(n_free[last], n_tied), replace=False)
        return int(positives_above[last] + np.count_nonzero(sample < self.positive_counts[last]))

    def compute_average_precision(self) -> float:
        """Compute the mean, over the positives, of the precision among scores at least as high."""
        cumulative = self.positive_counts.cumsum()
        precisions = cumulative / (cumulative + self.negative_counts[:, 1])
        return float(precisions @ self.positive_counts / cumulative[-1])

    def compute_expected_hits(self, lengths: np.ndarray) -> np.ndarray:
        """Compute the number of positives in top lists of `lengths`, with ties in random order."""
        hits = self._list_true_positives()
        return np.interp(lengths, np.r_[0, hits + self.negative_counts.ravel()], np.r_[0, hits])

    def _list_true_positives(self) -> np.ndarray:
        """Return the cumulative count of positives before and after each distinct score's ties."""
        cumulative = self.positive_counts.cumsum()
        return np.column_stack([cumulative - self.positive_counts, cumulative]).ravel()

    def compute_roc(self) -> tuple[float, pd.DataFrame]:
        """Return the AUC, in which ties count half, and the ROC curve."""
        columns = ["false_positive_rate", "true_positive_rate"]
        if self.n_negatives == 0:
            return np.nan, pd.DataFrame(columns=columns, dtype=float)
        fpr = np.r_[0, self.negative_counts.ravel() / self.n_negatives, 1]
        tpr = np.r_[0, self._list_true_positives() / self.positive_counts.sum(), 1]
        curve = np.c_[fpr, tpr][select_curve_indices(len(fpr))]
        return float(np.trapezoid(tpr, fpr)), pd.DataFrame(curve, columns=columns)


def compute_roc(positives: np.ndarray, negatives: np.ndarray) -> tuple[float, pd.DataFrame]:
    return RankAccumulator(positives).add_negatives(negatives).compute_roc()


def round_scores(scores: np.ndarray) -> np.ndarray:
    """Round `scores` so that sums of the same terms tie regardless of summation order."""
    bits = np.asarray(scores, float).view(np.int64)
    return ((bits + _ROUNDING_ULPS // 2) & -_ROUNDING_ULPS).view(float)


def compute_recall_per_source(
    scores: np.ndarray, positives: np.ndarray, candidates: np.ndarray
) -> np.ndarray:
    """Compute the fraction of each row's `positives` that are among its top 10 `candidates`.

    The arguments have a row per source and a column per target. The result is the expectation over
    the orders of tied scores, and NaN for a row without positives. A score ≤ 0 is never retrieved.
    """
    entries = np.divmod(np.flatnonzero(positives), positives.shape[1])
    counts = np.bincount(entries[0], minlength=len(scores))
    return count_retrieved(scores, entries, candidates) / np.where(counts > 0, counts, np.nan)


def count_retrieved(
    scores: np.ndarray, positives: tuple[np.ndarray, ...], candidates: np.ndarray
) -> np.ndarray:
    """Compute the numerators of `compute_recall_per_source`, from the positives' coordinates."""
    rows, columns = (indices.astype(np.int64) for indices in positives)
    arrays = np.ascontiguousarray(scores), np.ascontiguousarray(candidates)
    return np.bincount(rows, _compute_top_k_chances(*arrays, rows, columns), len(scores))


@kernel
def _compute_top_k_chances(
    scores: np.ndarray, candidates: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Compute the probability that each entry is in its row's top `RECALL_CUTOFF` candidates."""
    chances = np.zeros(len(rows))
    for index in range(len(rows)):
        row, score = rows[index], scores[rows[index], columns[index]]
        if not (score > 0 and candidates[row, columns[index]]):
            continue
        low, high = score * (1 - _RECALL_TIE_RTOL), score * (1 + _RECALL_TIE_RTOL)
        n_above = n_not_below = 0
        for start in range(0, scores.shape[1], _STRIDE):
            chunk, mask = (
                scores[row, start : start + _STRIDE],
                candidates[row, start : start + _STRIDE],
            )
            for offset in range(len(chunk)):
                n_above += (chunk[offset] > high) & mask[offset]
                n_not_below += (chunk[offset] >= low) & mask[offset]
            if n_above >= RECALL_CUTOFF:
                break
        if n_above < RECALL_CUTOFF:
            chances[index] = min((RECALL_CUTOFF - n_above) / (n_not_below - n_above), 1.0)
    return chances


def compute_competition_ranks(starts_rank: np.ndarray) -> np.ndarray:
    """Return ranks such as 1, 2, 2, 4 along the last axis of sorted items.

    `starts_rank` is False for each item that ties with its predecessor. The tolerance of a tie is
    the caller's, because it depends on the precision of the scores.
    """
    return np.maximum.accumulate(starts_rank * np.arange(1, starts_rank.shape[-1] + 1), axis=-1)


def select_curve_indices(length: int) -> np.ndarray:
    return np.linspace(0, length - 1, min(length, _MAX_CURVE_POINTS)).round().astype(int)


def compute_correlation(a: pd.Series, b: pd.Series) -> float:
    """Compute Pearson's correlation of `a` and `b`, or NaN if either is constant."""
    if any(np.ptp(values) <= 1e-9 * values.abs().max() for values in (a, b)):
        return np.nan
    return float(np.corrcoef(a / a.abs().max(), b / b.abs().max())[0, 1])
