"""Parsing of time bounds, and restriction of a network to a period."""

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.formatting import format_count, quote_value
from graphnmf.network.network import Network
from graphnmf.network.relations import encode_link_types
from graphnmf.network.report import DataChange

# A year, month or day such as "2015-03", or a number in the unit of the network's times.
TimeBound = str | float | None

_MAX_YEAR = 9999


def get_time_range(network: Network) -> tuple[str, str] | None:
    """Return the earliest and latest time as bounds for `filter_period`, or None if undated."""
    events = network.events
    if events is None or events.time is None or np.isnan(events.time).all():
        return None
    first, last = np.nanmin(events.time), np.nanmax(events.time)
    return format_time(first, events.is_date), format_time(last, events.is_date)


def format_time(time: float, is_date: bool) -> str:
    return str(np.datetime64(int(time), "s").astype("datetime64[D]")) if is_date else f"{time:.12g}"


def filter_period(network: Network, since: TimeBound = None, until: TimeBound = None) -> Network:
    """Return the network formed by the events from `since` to `until`, both inclusive.

    Link types without any time are kept. Nodes that lose all their links are removed.
    """
    if since in (None, "") and until in (None, ""):
        return network
    events, span = network.events, get_time_range(network)
    if events is None or events.time is None or span is None:
        raise InputError("The links have no times, so they cannot be filtered by period.")
    start = _parse_interval(since, events.is_date)[0] if since not in (None, "") else -np.inf
    stop = _parse_interval(until, events.is_date)[1] if until not in (None, "") else np.inf
    in_period = (start <= events.time) & (events.time < stop)
    first, last = span[0] if start == -np.inf else since, span[1] if stop == np.inf else until
    period = f"from {first} to {last}"
    if not in_period.any():
        raise InputError(f"No link falls {period}. The times run from {span[0]} to {span[1]}.")
    link_types = encode_link_types(network)[events.link]
    is_undated = np.bincount(link_types, ~np.isnan(events.time)) == 0
    filtered = network.select_events(in_period | is_undated[link_types])
    is_orphaned = (filtered.degrees == 0) & (network.degrees > 0)
    links = format_count(network.n_edges - filtered.n_edges, "link")
    nodes = format_count(is_orphaned.sum(), "node")
    note = DataChange(f"Kept the period {period}, which removes {links} and {nodes}.")
    return filtered.select_nodes(~is_orphaned).with_note(note)


def _parse_interval(bound: TimeBound, is_date: bool) -> tuple[float, float]:
    """Return the half-open interval of times that `bound` covers."""
    number = float(pd.to_numeric(bound, errors="coerce"))
    if np.isfinite(number) and not (is_date and number <= _MAX_YEAR):
        return number, np.nextafter(number, np.inf)
    if not is_date:
        raise InputError(f"{quote_value(bound)} must be a number, as the links' times are numbers.")
    try:
        text = f"{number:04.0f}" if np.isfinite(number) else str(bound).strip()
        if not text[:4].isdecimal():
            raise ValueError(text)
        start = np.datetime64(text)
    except ValueError as error:
        raise InputError(
            f"{quote_value(bound)} is not a date. Use a format like 2015, 2015-03 or 2015-03-31."
        ) from error
    first, stop = np.array([start, start + 1]).astype("datetime64[ms]").astype(float) / 1000
    return first, stop
