"""Effect sizes and significance tests of the parameters in a one-at-a-time sweep."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from graphnmf.experiment.tasks import AGREEMENT

SIGNIFICANCE_LEVEL = 0.05
# Smaller differences are floating-point rounding error.
ROUNDING_TOL = 1e-9

SIGNIFICANT, BELOW_SEED_NOISE = "real effect", "consistent, but smaller than seed noise"
NOT_SIGNIFICANT, NO_EFFECT, TOO_FEW_RUNS = "could be seed noise", "no effect", "too few runs"
COLUMNS = ["parameter", "effect", "noise", "best", "p_value", "verdict"]


class ColourScale(NamedTuple):
    """`is_noise` is whether the cells span less than two standard deviations over seeds."""

    low: float
    high: float
    is_noise: bool


def rank_effects(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Rank parameters by their effect on a measure, relative to the variation over seeds.

    Every value runs with the same seeds, so the test is a repeated-measures ANOVA. It has the
    Greenhouse–Geisser correction, and Holm's adjustment for the number of parameters.

    Parameters
    ----------
    table : DataFrame
        The table of an `overview` or of a sweep over one parameter. It may be incomplete.
    measure : str
        The column to analyze.

    Returns
    -------
    DataFrame
        One row per `parameter`, significant effects first. `effect` is the range of the means over
        its values, `noise` the standard deviation over seeds, and `best` the value with the highest
        mean. `p_value` is the adjusted p-value, and `verdict` states the test's result in words.

    Examples
    --------
    >>> import graphnmf as gn
    >>> table = gn.sweep("communities", gn.load_sample("karate"), {"n_communities": [2, 6]})
    >>> gn.sweeps.rank_effects(table, "nmi")[["parameter", "best"]]
           parameter best
    0  n_communities    2
    """
    table = select_independent_runs(table, measure)
    names = table["varied"] if "varied" in table else [table.columns[0]] * len(table)
    groups = table.groupby(pd.Index(names))
    rows = [_estimate_effect(str(name), runs, measure) for name, runs in groups]
    ranking = pd.DataFrame(rows, columns=COLUMNS)
    p_values = ranking["p_value"].dropna().sort_values()
    ranking["p_value"] = (p_values * np.arange(len(p_values), 0, -1)).cummax().clip(upper=1)
    is_significant = ranking["p_value"] < SIGNIFICANCE_LEVEL
    verdicts = np.where(ranking["effect"] < ranking["noise"], BELOW_SEED_NOISE, SIGNIFICANT)
    ranking["verdict"] = np.where(is_significant, verdicts, ranking["verdict"])
    order = np.lexsort((-ranking["effect"], ~is_significant))
    return ranking.iloc[order].reset_index(drop=True)


def select_independent_runs(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Return the runs to average. For `agreement`, those with another seed than the reference.

    A run with the reference's seed shares its initialization, so it understates the variation.
    """
    if measure != AGREEMENT or table.empty:
        return table
    is_other = table["seed"] != table.attrs.get("reference_seed", table["seed"].min())
    return table[is_other] if is_other.any() else table


def compute_colour_scale(runs: pd.DataFrame, names: list[str], measure: str) -> ColourScale:
    """Return the colour scale for the mean of `measure` at each combination of `names`.

    It spans at least four standard deviations over seeds, so that noise gets little contrast.
    """
    cells = runs[measure].astype(float).groupby([runs[name].astype(str) for name in names])
    means, noise = cells.mean(), np.nan_to_num(np.sqrt(cells.var().mean()))
    low, high = means.min(), means.max()
    padding = max(4 * noise - (high - low), 0) / 2
    return ColourScale(low - padding, high + padding, bool(high - low < 2 * noise + ROUNDING_TOL))


def _estimate_effect(name: str, runs: pd.DataFrame, measure: str) -> dict[str, object]:
    runs = runs.dropna(subset=measure)
    levels, values = pd.factorize(runs[name])
    scores = runs[measure].groupby([runs["seed"].to_numpy(), levels]).mean().unstack().dropna()
    if min(scores.shape) < 2:
        return {"parameter": name, "verdict": TOO_FEW_RUNS}
    means = scores.mean()
    row = {"parameter": name, "effect": np.ptp(means), "noise": np.sqrt(scores.var().mean())}
    if np.ptp(scores.to_numpy(), axis=1).max() < ROUNDING_TOL:
        return row | {"verdict": NO_EFFECT}
    best, p_value = str(values[means.idxmax()]), _compute_p_value(scores.to_numpy())
    return row | {"best": best, "p_value": p_value, "verdict": NOT_SIGNIFICANT}


def _compute_p_value(scores: np.ndarray) -> float:
    """Return the repeated-measures ANOVA p-value of `scores`, of shape (n_seeds, n_values).

    The Greenhouse–Geisser ε corrects the degrees of freedom for unequal variances.
    """
    n_seeds = len(scores)
    centered = scores - scores.mean(axis=1, keepdims=True)
    residual = centered - centered.mean(axis=0)
    scatter = residual.T @ residual
    error_sum = np.trace(scatter)
    if error_sum < ROUNDING_TOL**2:
        return 0.0
    f_statistic = n_seeds * (n_seeds - 1) * (centered.mean(axis=0) ** 2).sum() / error_sum
    dof = error_sum**2 / (scatter**2).sum()
    return float(special.fdtrc(dof, dof * (n_seeds - 1), f_statistic))
