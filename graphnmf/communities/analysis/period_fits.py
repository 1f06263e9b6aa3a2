"""Fits of a model in each period, for the true times and for shuffled ones."""

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.communities.analysis.confirmation import PeriodRuns
from graphnmf.communities.analysis.periods import Period
from graphnmf.communities.analysis.sequence import align_labels
from graphnmf.communities.mnmf import MNMF
from graphnmf.errors import InputError
from graphnmf.fitting.model import Step
from graphnmf.fitting.partitions import UNASSIGNED
from graphnmf.network import Network
from graphnmf.preprocessing.periods import filter_period, get_time_range

# The phase of the steps whose `state` is the completed fraction of the fits.
FITTING_PHASE = "Fitting the periods"


class PeriodFitter:
    """Fits clones of `model`, and reports their progress towards `fit_count` fits."""

    def __init__(self, model: MNMF, fit_count: int) -> None:
        self.model, self.fit_count, self.finished_count = model, fit_count, 0

    def fit_period(
        self, network: Network, period: Period, runs: Sequence[int]
    ) -> Generator[Step, None, tuple[MNMF, PeriodRuns]]:
        """Return the first fit of `period`, and all `runs`. Run i adds i to the model's seed."""
        subnetwork, partitions = _select_period(network, period), list[np.ndarray]()
        for run in reversed(runs):
            fit = self.model.clone().set_params(
                random_state=(self.model.random_state + run) % 2**32
            )
            progress = Step(FITTING_PHASE, state=self.finished_count / self.fit_count)
            try:
                yield from (progress for _ in fit.steps(subnetwork))
            except InputError as error:
                raise InputError(f"In the period {period}: {error}") from error
            self.finished_count += 1
            partitions.insert(0, align_labels(_get_significant_labels(fit), subnetwork, network))
        return fit, PeriodRuns(
            _count_events(subnetwork, network, self.model.use_weights), partitions
        )


def shuffle_times(network: Network, rng: np.random.Generator) -> Network:
    """Permute the times of the events. Simultaneous events of a group, like a paper, stay so."""
    events = network.events
    assert events is not None and events.time is not None
    (dated,) = np.nonzero(~np.isnan(events.time))
    groups = dated if events.group is None else events.group[dated]
    # Sort by id, so that the permutation does not depend on the order of the input rows.
    id_ranks, links = network.id_order.argsort(), events.link[dated]
    endpoints = id_ranks[network.source[links]], id_ranks[network.target[links]]
    order = np.lexsort((np.maximum(*endpoints), np.minimum(*endpoints), events.time[dated]))
    dated, groups, times = dated[order], groups[order], events.time.copy()
    units = pd.factorize(pd.factorize(times[dated])[0] * (int(groups.max()) + 1) + groups)[0]
    unit_times = np.empty(units.max() + 1)
    unit_times[units] = times[dated]
    times[dated] = rng.permutation(unit_times)[units]
    return replace(network, events=replace(events, time=times))


def _get_significant_labels(model: MNMF) -> np.ndarray:
    return np.full_like(model.labels_, UNASSIGNED) if model.is_undivided else model.labels_


def _select_period(network: Network, period: Period) -> Network:
    subnetwork = filter_period(network, *period)
    subnetwork = subnetwork.select_nodes(subnetwork.degrees > 0)
    # Communities of authors are named by the keywords of their papers in the same period.
    if network.origin is not None and get_time_range(network.origin):
        return replace(subnetwork, origin=filter_period(network.origin, *period))
    return subnetwork


def _count_events(network: Network, union: Network, use_weights: bool) -> sparse.csr_array:
    """Return the symmetric matrix of event counts of `network`, on the nodes of `union`.

    With `use_weights`, an event counts by its weight relative to the mean.
    """
    assert network.events is not None and union.events is not None
    links, weights = network.events.link, np.ones(len(network.events.link))
    if use_weights and network.events.weight is not None and union.events.weight is not None:
        weights = network.events.weight / union.events.weight.mean()
    indices = union.nodes.index.get_indexer(network.nodes.index)
    endpoints = indices[network.source[links]], indices[network.target[links]]
    counts = sparse.csr_array((weights, endpoints), (union.n_nodes, union.n_nodes))
    return (counts + counts.T).tocsr()
