"""Held-out precision (hit rate) by rank in the per-source result lists, pooled over splits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from graphnmf.evaluation.baselines import MIN_EDGES_FOR_RATE
from graphnmf.evaluation.precision_curve import (
    RANK_BIN_EDGES,
    attach_hit_rates,
    count_hits_by_source_rank,
    pool_hit_rates,
)
from graphnmf.evaluation.protocol import DEFAULT_N_SPLITS, Protocol, list_runs
from graphnmf.fitting.model import Steps, run_steps
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.metapaths.holdout import Holdout, fit_holdout, reweight_like
from graphnmf.metapaths.model import MultiWPathSim
from graphnmf.metapaths.supervised.retrieval import SourceBudget
from graphnmf.metapaths.target_relation import TargetRelation
from graphnmf.network import Network
from graphnmf.parameters import AUTO
from graphnmf.schema.schema import Schema

_CALIBRATION_BUDGET = SourceBudget(n_sources=2000, max_pairs=100_000_000)


@dataclass(frozen=True, eq=False)
class Calibration:
    """A model fitted on a training split, and the `sources` whose lists are checked."""

    model: MultiWPathSim
    target_relation: TargetRelation
    full_schema: Schema
    sources: np.ndarray
    split: str

    @classmethod
    def from_holdout(cls, holdout: Holdout | None, full_schema: Schema) -> Self | None:
        """Return None if the test set has fewer than `MIN_EDGES_FOR_RATE` positives."""
        if holdout is None or np.count_nonzero(holdout.retrieval.positives) < MIN_EDGES_FOR_RATE:
            return None
        task, relation = holdout.retrieval, holdout.target_relation
        n_sources, n_targets = map(full_schema.count_nodes, relation.path.endpoints)
        # Except in a cold start, using only the sources with a test edge would inflate the rates.
        sources = task.sources if task.split == "node" else np.arange(n_sources)
        rng = np.random.default_rng(holdout.model.random_state)
        sources = _CALIBRATION_BUDGET.sample_sources(sources, n_targets, rng)
        return cls(holdout.model, relation, full_schema, sources, task.split)

    def count_hits(self, n: int, weighted: MultiWPathSim | None = None) -> Steps[pd.DataFrame]:
        """Count the results and the hits in the rank bins that cover ranks 1 to `n`.

        If a fitted model `weighted` is given, its weighting is applied first.
        """
        model = (yield from reweight_like(self.model, weighted)) if weighted else self.model
        schema, (source, target) = self.full_schema, self.target_relation.path.endpoints
        max_rank = int(RANK_BIN_EDGES.take(RANK_BIN_EDGES.searchsorted(n), mode="clip"))
        source_ids = schema.get_ids(source, self.sources)
        top = yield from model.top_similar_steps(max_rank, source_ids, new_only=True)
        pairs = schema.get_indices(top["source"], source), schema.get_indices(top["target"], target)
        is_hit = yield from self.target_relation.are_linked(schema, *pairs)
        return count_hits_by_source_rank(_rank_new_results(top), is_hit)


def fit_calibrations(
    model: MultiWPathSim, network: Network, protocol: Protocol, n_splits: int = DEFAULT_N_SPLITS
) -> Steps[list[Calibration]]:
    """Fit on the splits of `graphnmf.evaluate`, omitting those whose test set is too small."""
    schema, calibrations = model.build_schema(network), []
    for clone, run in list_runs(model, protocol, n_splits):
        holdout = yield from fit_holdout(clone, schema, run, run.make_rng(clone.random_state))
        if calibration := Calibration.from_holdout(holdout, schema):
            calibrations.append(calibration)
        if holdout and holdout.retrieval.split == "future":
            break  # All seeds have the same temporal split.
    return calibrations


def compute_hit_rates(
    calibrations: Sequence[Calibration], n: int, weighted: MultiWPathSim | None = None
) -> Steps[pd.DataFrame | None]:
    """Pool `Calibration.count_hits` over the splits; return None if there are none."""
    counts = []
    for calibration in calibrations:
        counts.append((yield from calibration.count_hits(n, weighted)))
    return pool_hit_rates(counts, calibrations[0].split) if counts else None


def hit_rates(
    model: MultiWPathSim,
    network: NetworkLike,
    n: int = 10,
    split: str = AUTO,
    train_share: float = 0.9,
    n_splits: int = DEFAULT_N_SPLITS,
    cv_folds: int | None = None,
) -> pd.DataFrame | None:
    """Estimate the held-out precision of new results at each rank.

    A copy of the model is fitted on each training split of `graphnmf.evaluate`, and lists the
    unlinked targets of each source. The hit rate of a rank bin is the fraction of its results that
    are test pairs, pooled over the splits. It is not the probability that a listed pair is linked.

    Parameters
    ----------
    model : MultiWPathSim
        The model to evaluate. It need not be fitted, and is not modified.
    network : network-like
        The full network.
    n : int, default=10
        The maximum rank to cover.
    split : {"auto", "future", "whole", "random", "node"}, default="auto"
        The split type: automatic, temporal, group, random or cold start.
    train_share : float, default=0.9
        The training fraction.
    n_splits : int, default=5
        The number of splits. A temporal split is the same for all seeds, and is run once.
    cv_folds : int, optional
        The k of k-fold cross-validation, which replaces `n_splits` and `train_share`.

    Returns
    -------
    DataFrame or None
        `from_rank`, `to_rank`, `pairs`, `hits`, `hit_rate` and its 95% interval, `low` to `high`,
        for the rank bins 1, 2–3, 4–10 and so on. None if no split has 20 test pairs.

    Raises
    ------
    InputError
        If a parameter is invalid, or the requested `split` leaves no test pair.

    Examples
    --------
    >>> import graphnmf as gn
    >>> model = gn.MultiWPathSim(max_length=2)
    >>> gn.metapaths.hit_rates(model, gn.load_sample("countries"))["to_rank"].tolist()
    [1, 3, 10]
    """
    protocol = Protocol(split, train_share, cv_folds)
    calibrations = run_steps(fit_calibrations(model, as_network(network), protocol, n_splits))
    return run_steps(compute_hit_rates(calibrations, n))


def with_hit_rates(results: pd.DataFrame, rates: pd.DataFrame | None) -> pd.DataFrame:
    """Return a copy of a result table with the held-out precision of each row's rank.

    Parameters
    ----------
    results : DataFrame
        A table from `most_similar`, `top_similar` or `explain_scores`.
    rates : DataFrame or None
        The result of `hit_rates`.

    Returns
    -------
    DataFrame
        `results` with the column `hit_rate` after `known`. Known pairs are skipped when counting
        ranks. The rate is NaN for them, and for ranks that no evaluated list reached.

    Examples
    --------
    >>> import graphnmf as gn
    >>> network = gn.load_sample("countries")
    >>> model = gn.MultiWPathSim(max_length=2).fit(network)
    >>> rates = gn.metapaths.hit_rates(model, network)
    >>> list(gn.metapaths.with_hit_rates(model.most_similar("Switzerland"), rates))[-3:]
    ['known', 'hit_rate', 'existing_relations']
    """
    ranks = np.where(results["known"], np.nan, _rank_new_results(results))
    return attach_hit_rates(results, rates, ranks, after="known", clip=False)


def _rank_new_results(results: pd.DataFrame) -> np.ndarray:
    """Return each result's 1-based rank among the unlinked results of its source."""
    is_new = ~results["known"]
    by_source = is_new.groupby(results["source"], sort=False) if "source" in results else is_new
    return by_source.cumsum().to_numpy()
