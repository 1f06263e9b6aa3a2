"""The safe range of each hyperparameter, and better values that fresh seeds confirm."""

from collections.abc import Callable, Generator
from operator import call
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from graphnmf.communities.modularity.model_selection import MIN_MODULARITY_RATIO
from graphnmf.communities.modularity.significance import NOT_SIGNIFICANT
from graphnmf.experiment.methods_paragraph import format_value
from graphnmf.experiment.tasks import AGREEMENT, DL_GAIN
from graphnmf.fitting.model import Model, run_steps
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.parameters import AUTO
from graphnmf.sweeps.one_at_a_time import OVERVIEW_SEEDS, overview_steps
from graphnmf.sweeps.plan import Sweep
from graphnmf.sweeps.safe_ranges import find_safe_ranges, mark_runs_by_value

CONFIRMATION_SEEDS, MAX_CANDIDATES = 8, 3
# The one-sided level of the confirmation, which is divided among the candidates.
SIGNIFICANCE_LEVEL = 0.025
# Smaller gains are not worth a change: relative to the current score, and absolute for NMI and ARI.
MIN_RELATIVE_GAIN, MIN_PARTITION_GAIN = 0.05, 0.02
# A predictor with a lower held-out AUC is indistinguishable from random ranking.
MIN_AUC = 0.6


def recommend_parameters(
    model: Model | str,
    network: NetworkLike,
    seeds: int = OVERVIEW_SEEDS,
    n_jobs: int = -1,
    train_share: float = 0.9,
    split: str = AUTO,
    cv_folds: int | None = None,
) -> pd.DataFrame:
    """Find each hyperparameter's safe range, and recommend a value only if fresh seeds confirm it.

    Each hyperparameter is varied alone, as in `graphnmf.sweeps.overview`. The score is held-out
    average precision; for communities, NMI with the known classes, or else the description-length
    gain. Up to three values with a better score are tested again, by a paired t-test on eight fresh
    seeds. The gains do not add up, so apply one recommendation at a time.

    Parameters
    ----------
    model : Model or str
        The model with the current settings, or a task name for its default model.
    network : NetworkLike
        The network, or anything that `as_network` accepts.
    seeds : int, default=5
        The number of runs per value, before the confirmation.
    n_jobs : int, default=-1
        The number of concurrent runs; -1 uses all cores.
    train_share, split, cv_folds
        The holdout protocol, as for `evaluate`.

    Returns
    -------
    DataFrame
        One row per `parameter`, the largest `gain` first, then the lowest `agreement`. `current`
        is its value, as fitted if it is on "auto". `recommended` equals it, and `gain` is 0,
        unless a better value was confirmed; `gain` is then the mean increase of `measure` on the
        fresh seeds. From `low` to `high` the result changes no more than it does between seeds;
        `safe_values` lists those values, also for a parameter that is not a number. `agreement` is
        the lowest mean agreement with the current result among the tested values.

    Raises
    ------
    InputError
        If the model has no hyperparameters, or cannot be fitted.

    Examples
    --------
    >>> import graphnmf as gn
    >>> table = gn.recommend_parameters(gn.MNMF(4, max_iter=2), gn.load_sample("karate"), seeds=2)
    >>> table.loc[0, ["parameter", "current", "recommended"]].tolist()
    ['n_communities', 4, 2]
    """
    protocol = {"train_share": train_share, "split": split, "cv_folds": cv_folds}
    plan = run_steps(overview_steps(model, as_network(network), seeds, None, call, **protocol))
    for _ in plan.rows(n_jobs):
        pass
    return run_steps(recommendation_steps(plan))


def recommendation_steps(
    plan: Sweep, dispatch: Callable[..., Any] = call
) -> Generator[Any, None, pd.DataFrame]:
    """Return the table of `recommend_parameters` for a finished overview, as a generator."""
    table, measure = plan.table(), get_score_name(plan)
    candidates = _select_candidates(plan, table, measure)
    gains = {}
    for name, value in candidates.items():
        fresh = _plan_confirmation(plan, name, value)
        yield from (None for _ in fresh.steps(dispatch))
        runs = fresh.table()
        current, candidate = (runs[index::2].reset_index(drop=True) for index in (0, 1))
        differences = (candidate[measure] - current[measure]).dropna()
        is_significant = _compute_p_value(differences) < SIGNIFICANCE_LEVEL / len(candidates)
        if is_significant and _is_improvement(plan, current, candidate, measure):
            gains[name] = float(differences.mean())
    rows = [
        {
            "parameter": name,
            "current": safe.current,
            "recommended": candidates[name] if name in gains else safe.current,
            "low": safe.low,
            "high": safe.high,
            "gain": gains.get(name, 0.0),
            "measure": measure,
            AGREEMENT: safe.min_agreement,
            "safe_values": ", ".join(map(format_value, safe.values)),
        }
        for name, safe in find_safe_ranges(plan, table).items()
    ]
    types = dict.fromkeys(["low", "high", "gain", AGREEMENT], float)
    result = pd.DataFrame(rows, dtype=object).astype(types)
    return result.sort_values(["gain", AGREEMENT], ascending=[False, True], ignore_index=True)


def get_score_name(plan: Sweep) -> str:
    """Return the held-out or external score by which values are recommended."""
    return plan.measures[0] if plan.task.uses_holdout or "nmi" in plan.measures else DL_GAIN


def _select_candidates(plan: Sweep, table: pd.DataFrame, measure: str) -> dict[str, Any]:
    """Return the best improving value of each of the parameters with the largest gains."""
    candidates = []
    for name in plan.axes:
        runs = {value: table[mask] for value, mask in mark_runs_by_value(plan, table, name).items()}
        current = runs.pop(getattr(plan.model, name))
        scores = {
            value: other[measure].mean()
            for value, other in runs.items()
            if _is_improvement(plan, current, other, measure)
        }
        if scores:
            candidates.append((max(scores.values()), name, max(scores, key=scores.__getitem__)))
    candidates.sort(key=lambda candidate: -candidate[0])
    return {name: value for _, name, value in candidates[:MAX_CANDIDATES]}


def _is_improvement(plan: Sweep, current: pd.DataFrame, other: pd.DataFrame, measure: str) -> bool:
    """Return whether the runs `other` beat the runs `current` by a margin that is not chance.

    New seeds do not resample the network, so its own sampling error needs these margins.
    """
    if other[measure].count() < max(current[measure].count(), 1):
        return False
    before, after = (runs.filter(plan.measures).mean() for runs in (current, other))
    gain = after - before
    if plan.task.uses_holdout:
        margin = MIN_RELATIVE_GAIN
        if (current["split"] == "future").any():
            # All seeds share one temporal split, so the Poisson error of the hits remains.
            margin = max(margin, max(current["hits"].mean(), 1) ** -0.5)
        return bool(gain[measure] > margin * before[measure] and after["auc"] >= MIN_AUC)
    if (other["verdict"] == NOT_SIGNIFICANT).any():
        return False
    if measure == DL_GAIN:
        keeps_modularity = after["modularity"] >= MIN_MODULARITY_RATIO * before["modularity"]
        return bool(gain[measure] > MIN_RELATIVE_GAIN * abs(before[measure]) and keeps_modularity)
    # NMI rises with the number of communities by chance. ARI does not, and its standard deviation
    # under random classes is about √2/n.
    labels = plan.network.labels
    assert labels is not None
    min_ari_gain = max(MIN_PARTITION_GAIN, 5 / labels.count())
    return bool(gain["nmi"] > MIN_PARTITION_GAIN and gain["ari"] > min_ari_gain)


def _plan_confirmation(plan: Sweep, name: str, value: Any) -> Sweep:
    """Plan alternating runs of the current value and of `value`, on seeds that `plan` lacks."""
    seed = (plan.model.random_state + plan.seeds) % (2**32 - CONFIRMATION_SEEDS)
    options = plan.protocol.clone(in_depth=False).get_changed_params()
    return Sweep(
        plan.model.clone(random_state=seed),
        plan.network,
        {name: [getattr(plan.model, name), value]},
        CONFIRMATION_SEEDS,
        get_score_name(plan),
        plan.finished,
        **options,
    )


def _compute_p_value(differences: pd.Series) -> float:
    """Return the p-value of a one-sided t-test that the mean of `differences` is positive."""
    if len(differences) < 2:
        return 1.0
    t_statistic = differences.mean() / max(differences.sem(), np.finfo(float).eps)
    return float(special.stdtr(len(differences) - 1, -t_statistic))
