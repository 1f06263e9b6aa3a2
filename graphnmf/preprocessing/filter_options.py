"""Filtering of a network by period, link weight, degree and connected component."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphnmf.formatting import format_count
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.network import Network
from graphnmf.network.filtering import apply_weight_threshold
from graphnmf.network.report import DataChange
from graphnmf.parameters import Configurable, parameter, text_parameter
from graphnmf.preprocessing.filters import LargestComponentFilter, MinDegreeFilter, NodeFilter
from graphnmf.preprocessing.periods import TimeBound, filter_period
from graphnmf.preprocessing.weight_threshold import is_below_threshold

PERIOD_OPTIONS = ("since", "until")


@dataclass(eq=False)
class Filters(Configurable):
    """The arguments of `filter_network`."""

    min_weight: float | None = parameter(
        None, "Minimum weight", "Links with a lower weight are removed.", [0.0]
    )
    min_degree: int = parameter(
        0, "Minimum degree", "Nodes with fewer neighbours than this are removed.", range(11)
    )
    largest_component: bool = parameter(
        False, "Largest component", "Keep only the largest connected component.", (False, True)
    )
    since: str | float | None = text_parameter(
        "From", "The first year, month or day whose links are kept.", extra_types=str | int | float
    )
    until: str | float | None = text_parameter(
        "Until", "The last year, month or day whose links are kept.", extra_types=str | int | float
    )


def split_period_filters(filters: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split `filters` into the period filters and the rest.

    The period is applied before a projection, which may discard link times; the rest after it.
    """
    period = {name: filters[name] for name in PERIOD_OPTIONS if name in filters}
    return period, {name: value for name, value in filters.items() if name not in PERIOD_OPTIONS}


def filter_network(
    network: NetworkLike,
    min_weight: float | None = None,
    min_degree: int = 0,
    largest_component: bool = False,
    since: TimeBound = None,
    until: TimeBound = None,
) -> Network:
    """Filter a network by period, weight, degree and component, in that order.

    Parameters
    ----------
    network : Network or network-like
        The network to filter. It is not modified.
    min_weight : float or None, default=None
        Remove the links with a lower weight. Each direction of a directed link is tested alone.
    min_degree : int, default=0
        Remove the nodes with fewer neighbours, in one pass (this is not a k-core).
    largest_component : bool, default=False
        Keep only the largest connected component.
    since, until : str or float or None, default=None
        The inclusive bounds of the period: a year, month or day such as "2015-03", or a number
        if the link times are numbers. Nodes that lose all their links are removed.

    Returns
    -------
    Network
        The filtered network. Its `report` lists what was removed.

    Raises
    ------
    InputError
        If a bound is invalid, the links have no times, or no link falls in the period.

    Examples
    --------
    >>> import graphnmf as gn
    >>> gn.filter_network(gn.load_sample("karate"), min_degree=2)
    Network(33 nodes, 77 edges)
    """
    network = filter_period(as_network(network), since, until)
    if min_weight:
        network = apply_weight_threshold(network, min_weight)
    if min_degree:
        reason = f"with fewer than {format_count(min_degree, 'neighbour')}"
        network = _apply_node_filter(MinDegreeFilter(network, min_degree), reason)
    if largest_component and network.n_nodes:
        reason = "outside the largest component"
        network = _apply_node_filter(LargestComponentFilter(network), reason)
    return network


def held_below_cutoff(
    network: NetworkLike, sources: Iterable[Hashable], targets: Iterable[Hashable]
) -> np.ndarray:
    """Test whether node pairs were links in the input that a weight threshold removed.

    Parameters
    ----------
    network : Network or network-like
        A network that was read or filtered with `min_weight`.
    sources, targets : iterable
        The endpoints of the pairs, as ids or unique names.

    Returns
    -------
    ndarray of bool
        One value per pair.

    Raises
    ------
    InputError
        If a node does not exist.

    Examples
    --------
    >>> import graphnmf as gn
    >>> network = gn.filter_network(gn.load_sample("karate"), min_weight=5)
    >>> gn.held_below_cutoff(network, [1, 1], [2, 34]).tolist()
    [True, False]
    """
    network = as_network(network)
    return is_below_threshold(network, (network.positions(sources), network.positions(targets)))


def _apply_node_filter(step: NodeFilter, reason: str) -> Network:
    network = step.apply_filter()
    if n_removed := step.unfiltered.n_nodes - network.n_nodes:
        return network.with_note(DataChange(f"Removed {format_count(n_removed, 'node')} {reason}."))
    return network
