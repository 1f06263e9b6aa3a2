"""The values of each parameter that change the result no more than another seed does."""

from collections.abc import Mapping
from itertools import takewhile
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphnmf.experiment.runs import SWEEP_QUERY
from graphnmf.experiment.stability import classify_agreement, describe_agreement
from graphnmf.experiment.tasks import AGREEMENT
from graphnmf.formatting import format_count
from graphnmf.parameters import AUTO
from graphnmf.sweeps.effects import select_independent_runs
from graphnmf.sweeps.plan import Sweep

# A value is safe if its mean agreement is at most this far below the band of seed noise.
SAFE_MARGIN = 0.02


class SafeRange(NamedTuple):
    """The safe `values` of a parameter, and the mean `agreements` of all tested values, in order.

    Values on "auto" are resolved in `current` and `values`, and None in `agreements`. For a number,
    `values` is the interval around `current`.
    """

    current: Any
    values: list[Any]
    agreements: dict[Any, float]

    @property
    def low(self) -> float:
        return min(self._list_numbers(), default=np.nan)

    @property
    def high(self) -> float:
        return max(self._list_numbers(), default=np.nan)

    @property
    def min_agreement(self) -> float:
        return float(np.fmin.reduce(list(self.agreements.values())))

    def _list_numbers(self) -> list[float]:
        return [value for value in self.values if not isinstance(value, str | bool)]


def find_safe_ranges(plan: Sweep, table: pd.DataFrame) -> dict[str, SafeRange]:
    """Return the safe range of each parameter of an overview, from the runs in `table`."""
    table, ranges = select_independent_runs(table, AGREEMENT), {}
    threshold, agreements = get_safe_threshold(plan), table[AGREEMENT].to_numpy(float)
    for name in plan.axes:
        masks = mark_runs_by_value(plan, table, name)
        scores = {value: agreements[mask & ~np.isnan(agreements)] for value, mask in masks.items()}
        means = {value: fmean(runs) if len(runs) else np.nan for value, runs in scores.items()}
        values, current = list(means), resolve_value(plan, name, getattr(plan.model, name))
        index = values.index(getattr(plan.model, name))
        is_safe = {value: mean >= threshold for value, mean in means.items()}.__getitem__
        select: Any = takewhile if plan.axis_parameters[name].value_type in (int, float) else filter
        lower, higher = select(is_safe, values[:index][::-1]), select(is_safe, values[index + 1 :])
        ranges[name] = SafeRange(current, [*reversed(list(lower)), current, *higher], means)
    return ranges


def get_safe_threshold(plan: Sweep) -> float:
    """Return the lowest mean agreement that counts as within the seed noise."""
    return min(plan.seed_agreements, default=1) - SAFE_MARGIN


def mark_runs_by_value(plan: Sweep, table: pd.DataFrame, name: str) -> dict[Any, np.ndarray]:
    """Return a row mask of `table` for each value of the singly varied parameter `name`."""
    is_varied = table["varied"].to_numpy(object) == name if "varied" in table else True
    cells, values = table[name].to_numpy(object, na_value=None), plan.get_values(name)
    return {value: is_varied & (cells == (AUTO if value is None else value)) for value in values}


def resolve_value(plan: Sweep, name: str, value: Any) -> Any:
    """Return `value`, or for None the value that the base model's fit selected, if it is known."""
    auto_values = plan.reference.auto_values if plan.reference else {}
    return auto_values.get(name, AUTO) if value is None else value


def describe_seed_noise(plan: Sweep) -> str:
    """Return a sentence on how stable the base model's result is, or "" if that is unknown."""
    if not (values := plan.seed_agreements):
        return ""
    level, measure = classify_agreement(fmean(values)), describe_agreement(plan.model, SWEEP_QUERY)
    bounds = " to ".join(dict.fromkeys(f"{bound:.2f}" for bound in (min(values), max(values))))
    seeds = format_count(len(values), "other seed")
    return f"The result is {level}: with {seeds}, the {measure} is {bounds}."


def list_sensitive_parameters(plan: Sweep, ranges: Mapping[str, SafeRange]) -> list[str]:
    """Return the parameters with a value outside the seed noise, the largest change first."""
    names = (name for name in ranges if ranges[name].min_agreement < get_safe_threshold(plan))
    return sorted(names, key=lambda name: ranges[name].min_agreement)
