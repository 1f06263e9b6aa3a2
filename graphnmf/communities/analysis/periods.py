"""The periods of a network's time span, from a count or from their bounds."""

import re
from collections.abc import Iterable
from numbers import Integral
from typing import NamedTuple

import numpy as np

from graphnmf.errors import InputError
from graphnmf.formatting import format_count, quote_value
from graphnmf.network import Network
from graphnmf.preprocessing.periods import TimeBound, get_time_range

MAX_PERIODS = 50
# Dates are rounded to the coarsest unit that leaves this many distinct values per period.
_MIN_UNITS_PER_PERIOD = 4
# A hyphen separates two years, but not a year from its month.
_RANGE_SEPARATOR = re.compile(r"\.\.|–| to | - |(?<=\d{4})-(?=\d{4})")

PeriodsLike = int | str | Iterable[tuple[TimeBound, TimeBound]]


class Period(NamedTuple):
    """Inclusive bounds, as for `filter_period`. None is an open bound."""

    since: TimeBound
    until: TimeBound

    def __str__(self) -> str:
        since, until = ("" if t is None else str(t).removesuffix(".0") for t in self)
        if not (since and until):
            return f"from {since}" if since else f"until {until}" if until else "all times"
        separator = " to " if "-" in since + until else "–"
        return since if since == until else f"{since}{separator}{until}"


def resolve_periods(network: Network, periods: PeriodsLike) -> list[Period]:
    """Return the periods for a count, (since, until) pairs, or text such as "..2014, 2015.."."""
    if get_time_range(network) is None:
        raise InputError("The links have no times, so they cannot be divided into periods.")
    if isinstance(periods, str):
        periods = int(periods) if periods.strip().isdecimal() else _parse_periods(periods)
    if isinstance(periods, Integral):
        _check_period_count(int(periods))
        return _divide_evenly(network, int(periods))
    pairs = list(periods) if isinstance(periods, Iterable) else [periods]
    for pair in pairs:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            message = f"periods must be a count or (since, until) pairs, got {pair!r}."
            raise InputError(message, parameters=["periods"])
    result = list(dict.fromkeys(Period(*pair) for pair in np.array(pairs, dtype=object)))
    _check_period_count(len(result))
    return result


def _check_period_count(count: int) -> None:
    if not 2 <= count <= MAX_PERIODS:
        message = f"periods must give from 2 to {MAX_PERIODS} distinct periods, got {count}."
        raise InputError(message, parameters=["periods"])


def _parse_periods(text: str) -> list[tuple[TimeBound, TimeBound]]:
    """Parse comma-separated periods, each one time or two that are joined by ".." or a dash."""
    periods = []
    for item in filter(str.strip, text.split(",")):
        bounds = [bound.strip() or None for bound in _RANGE_SEPARATOR.split(item.strip())]
        if len(bounds) > 2:
            raise InputError(f"{quote_value(item)} is not a period such as 2015..2019.")
        periods.append((bounds[0], bounds[-1]))
    return periods


def _divide_evenly(network: Network, count: int) -> list[Period]:
    """Return `count` periods with about equally many events. A paper counts as one event."""
    events = network.events
    assert events is not None and events.time is not None
    times = events.time[~np.isnan(events.time)]
    if events.group is not None:
        times = times[np.unique(events.group[~np.isnan(events.time)], return_index=True)[1]]
    if len(np.unique(times)) < count:
        times = events.time[~np.isnan(events.time)]
    values, sizes = np.unique(
        _round_dates(times, count) if events.is_date else times, return_counts=True
    )
    if len(values) < count:
        available = format_count(len(values), "distinct time")
        raise InputError(
            f"periods is {count}, but the links have only {available}.", parameters=["periods"]
        )
    bounds = values.astype(str).tolist() if events.is_date else values.tolist()
    periods, start = [], 0
    for n_remaining in range(count, 0, -1):
        totals = sizes[start : len(values) - n_remaining + 1].cumsum()
        stop = start + 1 + int(np.abs(totals - sizes[start:].sum() / n_remaining).argmin())
        periods.append(Period(bounds[start], bounds[stop - 1]))
        start = stop
    return periods


def _round_dates(seconds: np.ndarray, count: int) -> np.ndarray:
    dates = np.floor(seconds).astype(np.int64).astype("datetime64[s]")
    distinct = np.unique(dates)
    required = min(_MIN_UNITS_PER_PERIOD * count, len(distinct))
    units = (f"datetime64[{unit}]" for unit in "YMDms")
    return dates.astype(next(u for u in units if len(np.unique(distinct.astype(u))) >= required))
