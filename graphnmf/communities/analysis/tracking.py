"""Communities in consecutive periods, matched by overlap, with the events between them."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphnmf.communities.analysis.confirmation import (
    MIN_SUPPORT,
    NULL_STANDARD_DEVIATIONS,
    PeriodRuns,
    collect_evidence,
    compute_threshold,
    confirm_transition,
)
from graphnmf.communities.analysis.node_metrics import check_community_model
from graphnmf.communities.analysis.period_fits import PeriodFitter, shuffle_times
from graphnmf.communities.analysis.periods import Period, PeriodsLike, resolve_periods
from graphnmf.communities.analysis.sequence import ABSENT, PartitionSequence
from graphnmf.communities.analysis.transitions import (
    MIN_CONTINUED_FRACTION,
    MIN_OVERLAP,
    Transition,
    assign_tracks,
    find_transitions,
)
from graphnmf.communities.mnmf import MNMF
from graphnmf.errors import InputError
from graphnmf.evaluation.partition_matching import compute_assigned_ari
from graphnmf.fitting.model import Step, Steps, run_steps
from graphnmf.fitting.partitions import UNASSIGNED
from graphnmf.formatting import format_count
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.limits import check_count
from graphnmf.network import Network

# The default number of runs, up to and above `MAX_SMALL_EDGE_COUNT` links.
SMALL_RUN_COUNT, LARGE_RUN_COUNT, MAX_SMALL_EDGE_COUNT = 5, 3, 50_000
_CONFIRMING_STEP = Step("Confirming the events")
_EVENT_COLUMNS = [
    "period",
    "event",
    "description",
    "nodes",
    "support",
    "significant",
    "sources",
    "targets",
]


class _NullResults(NamedTuple):
    """The results of shuffled times: the ARIs, and each shuffle's highest G statistic by event."""

    agreements: list[float]
    max_statistics: dict[str, list[float]]


@dataclass(frozen=True, eq=False)
class PeriodComparison:
    """The result of `compare_periods`, which describes the fields."""

    periods: list[Period]
    sequence: PartitionSequence
    events: pd.DataFrame
    agreement: float
    shuffled_agreement: float
    n_runs: int
    n_unconfirmed: int

    def memberships(self) -> pd.DataFrame:
        """Return the table of `track_communities`."""
        sequence, tables = self.sequence, []
        for step, tracks in enumerate(assign_tracks(list(sequence.labels))):
            (nodes,) = np.nonzero(sequence.labels[step] != ABSENT)
            labels = sequence.labels[step, nodes]
            events = [sequence.events.get((step, label), "") for label in range(len(tracks))]
            columns = {
                "period": sequence.titles[step],
                "id": sequence.network.nodes.index[nodes],
                "community": np.append(tracks, UNASSIGNED)[labels],
                "name": sequence.network.names[nodes],
                "community_name": pd.array([*sequence.names[step], ""], "str").take(labels),
                "event": pd.array([*events, ""], "str").take(labels),
            }
            tables.append(pd.DataFrame(columns))
        return pd.concat(tables, ignore_index=True)

    def describe_events(self) -> str:
        """Return the number of events of each type, and the agreement between the periods."""
        is_significant = self.events["significant"]
        significant, possible = (
            ", ".join(format_count(n, str(event)) for event, n in events.value_counts().items())
            for events in (
                self.events["event"][is_significant],
                self.events["event"][~is_significant],
            )
        )
        text = f"Significant events: {significant or 'none'}."
        if possible:
            text += f" Possible ones (“?”), which the sample of links could explain: {possible}."
        if self.n_unconfirmed:
            count = format_count(self.n_unconfirmed, "other difference")
            text += f" Not named: {count}, too small or not confirmed by other seeds and the links."
        if n_undivided := np.count_nonzero(self.sequence.labels.max(axis=1) < 0):
            text += (
                f" In {format_count(n_undivided, 'period')}, no partition is significant. "
                "Use fewer periods, or set the resolution to force a partition."
            )
        if not np.isnan(self.agreement + self.shuffled_agreement):
            text += (
                f" Consecutive periods agree with an ARI of {self.agreement:.2f}; with shuffled "
                f"times, where nothing changes, it is {self.shuffled_agreement:.2f}."
            )
        return text

    def describe_method(self) -> str:
        """Return the sentences for a methods paragraph."""
        return (
            f"Communities were detected separately in {len(self.periods)} periods "
            f"({', '.join(self.sequence.titles)}), and matched between consecutive periods if they "
            f"shared at least {MIN_OVERLAP:.0%} of the smaller community and "
            f"{MIN_CONTINUED_FRACTION:.0%} of the larger. A birth, death, split or "
            f"merge is reported if it occurred in at least {MIN_SUPPORT:.0%} of the pairs of runs "
            f"({format_count(self.n_runs, 'seed')} per period). It is called significant if the G "
            "statistic of the change in its nodes' links exceeds the highest values in "
            f"{format_count(self.n_runs, 'permutation')} of the times (their mean plus "
            f"{NULL_STANDARD_DEVIATIONS} standard deviations)."
        )


def track_communities(model: MNMF, network: NetworkLike, periods: PeriodsLike) -> pd.DataFrame:
    """Detect communities in each period, and number them consistently across the periods.

    Parameters
    ----------
    model : MNMF
        The model whose parameters are used. It is not modified.
    network : Network or network-like
        A network whose links have times, such as a projection of a bibliography.
    periods : int or iterable of (since, until) or str
        As for `compare_periods`, which also returns a table of the events.

    Returns
    -------
    DataFrame
        One row per period and node with links in it: `period`, `id`, `community`, `name`,
        `community_name` and `event`. A community that continues keeps its number. `event` is
        "birth", "split" or "merge" for a community that came about in that way, "death" in a
        community's last period, and otherwise empty. A question mark, as in "birth?", marks an
        event that is not significant.

    Raises
    ------
    InputError
        If the links have no times, or `periods` is invalid.

    Examples
    --------
    >>> import graphnmf as gn
    >>> table = gn.track_communities(gn.MNMF(), gn.load_sample("advice"), 2)
    >>> list(table)[:3], table["period"].nunique()
    (['period', 'id', 'community'], 2)
    """
    return compare_periods(model, network, periods).memberships()


def compare_periods(
    model: MNMF, network: NetworkLike, periods: PeriodsLike, n_runs: int | None = None
) -> PeriodComparison:
    """Detect communities in each period, and find their births, deaths, splits and merges.

    An event is reported only if it recurs with other seeds and the links of its nodes changed
    accordingly. It is significant if they changed more than for events that shuffled times give.

    Parameters
    ----------
    model : MNMF
        The model whose parameters are used. It is not modified.
    network : Network or network-like
        A network whose links have times, such as a projection of a bibliography.
    periods : int or iterable of (since, until) or str
        The number of periods, which then have about equally many events (papers, for a
        bibliography); their inclusive bounds, as in `filter_network`; or such bounds as text:
        "..2014, 2015..2019".
    n_runs : int, optional
        The number of seeds per period, and of shuffles: by default 5, or 3 above 50,000 links.
        The communities are those of the model's own seed.

    Returns
    -------
    PeriodComparison
        `memberships()` is the table of `track_communities`, and `sequence` the subject for
        `gn.plot.partitions`. `events` has one row per event: the later `period`, `event`,
        `description`, `nodes` (their count), `support` (the fraction of pairs of runs with the
        event), `significant`, and the community numbers `sources` and `targets`. `agreement` is
        the mean adjusted Rand index of consecutive periods, and `shuffled_agreement` the same with
        shuffled times.

    Raises
    ------
    InputError
        If the links have no times, or `periods` or `n_runs` is invalid.

    Examples
    --------
    >>> import graphnmf as gn
    >>> result = gn.compare_periods(gn.MNMF(), gn.load_sample("advice"), 2)
    >>> sorted(result.events.query("significant")["event"])
    ['merge', 'split']
    """
    return run_steps(iter_period_steps(model, as_network(network), periods, n_runs))


def iter_period_steps(
    model: MNMF, network: Network, periods: PeriodsLike, n_runs: int | None = None
) -> Steps[PeriodComparison]:
    """Compute `compare_periods` in cancellable steps."""
    check_community_model(model).check_params()
    if n_runs is None:
        n_runs = SMALL_RUN_COUNT if network.n_edges <= MAX_SMALL_EDGE_COUNT else LARGE_RUN_COUNT
    check_count("n_runs", n_runs)
    resolved, runs, names, subtitles = resolve_periods(network, periods), [], [], []
    fitter = PeriodFitter(model, 2 * n_runs * len(resolved))
    for period in resolved:
        fit, period_runs = yield from fitter.fit_period(network, period, range(n_runs))
        runs.append(period_runs)
        names.append(fit.summary()["name"].tolist())
        count = "undivided" if fit.is_undivided else f"k = {fit.n_communities_:,}"
        subtitles.append(f"{format_count(fit.network_.n_nodes, 'node')}\n{count}")
    labels = np.array([period_runs.partitions[0] for period_runs in runs])
    sequence = PartitionSequence(network, list(map(str, resolved)), labels, names, subtitles)
    null = yield from _fit_shuffled(fitter, network, resolved, n_runs)
    return (yield from _find_events(resolved, sequence, runs, null))


def _fit_shuffled(
    fitter: PeriodFitter, network: Network, periods: list[Period], n_runs: int
) -> Steps[_NullResults]:
    null = _NullResults([], defaultdict(lambda: [0.0] * n_runs))
    rng = np.random.default_rng(fitter.model.random_state)
    for run in range(n_runs):
        shuffled, runs = shuffle_times(network, rng), []
        for period in periods:
            # A shuffle can leave a short period with too few nodes for `n_communities`.
            with suppress(InputError):
                runs.append((yield from fitter.fit_period(shuffled, period, [run]))[1])
        for before, after in pairwise(runs):
            null.agreements.append(compute_assigned_ari(before.partitions[0], after.partitions[0]))
            for candidate in _find_candidates(before, after):
                yield _CONFIRMING_STEP
                statistics = [e.g_statistic for e in collect_evidence(candidate, before, after)]
                for event in (candidate.event, candidate.reversed.event):
                    maxima = null.max_statistics[event]
                    maxima[run] = max(maxima[run], *statistics)
    return null


def _find_events(
    periods: list[Period], sequence: PartitionSequence, runs: list[PeriodRuns], null: _NullResults
) -> Steps[PeriodComparison]:
    tracks, rows, n_unconfirmed = assign_tracks(list(sequence.labels)), [], 0
    events = defaultdict[tuple[int, int], list[str]](list)
    for step, (before, after) in enumerate(pairwise(runs)):
        for candidate in _find_candidates(before, after):
            yield _CONFIRMING_STEP
            evidence = collect_evidence(candidate, before, after)
            threshold = compute_threshold(null.max_statistics[candidate.event])
            significant = confirm_transition(candidate, evidence, threshold)
            if not (confirmed := significant or confirm_transition(candidate, evidence, 0)):
                n_unconfirmed += 1
                continue
            transition, support = confirmed
            event, sources, targets, size = transition
            for key in [(step + 1, target) for target in targets] or [(step, sources[0])]:
                events[key].append(event if significant else f"{event}?")
            description = transition.describe(*sequence.names[step : step + 2])
            numbers = map(_join_numbers, (tracks[step][sources], tracks[step + 1][targets]))
            period, is_significant = sequence.titles[step + 1], bool(significant)
            rows.append((period, event, description, size, support, is_significant, *numbers))
    agreements = [compute_assigned_ari(*pair) for pair in pairwise(sequence.labels)]
    return PeriodComparison(
        periods,
        replace(sequence, events={key: ", ".join(names) for key, names in events.items()}),
        pd.DataFrame(rows, columns=_EVENT_COLUMNS).astype({"significant": bool}),
        float(pd.Series(agreements).mean()),
        float(pd.Series(null.agreements, dtype=float).mean()),
        len(runs[0].partitions),
        n_unconfirmed,
    )


def _find_candidates(before: PeriodRuns, after: PeriodRuns) -> list[Transition]:
    """Return the transitions. A period without communities may only have too few links for any."""
    partitions = before.partitions[0], after.partitions[0]
    return find_transitions(*partitions) if all(labels.max() >= 0 for labels in partitions) else []


def _join_numbers(numbers: np.ndarray) -> str:
    return "; ".join(map(str, numbers))
