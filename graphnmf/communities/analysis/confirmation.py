"""Tests of whether an event between two periods is a change of the network.

Two fits also differ because of their seeds, their automatic resolutions and the sample of links in
each period. An event is reported if it recurs with other seeds and the links of its nodes changed
accordingly. It is significant if they changed more than for the events that shuffled times give.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from graphnmf.caching import cached_property
from graphnmf.communities.analysis.transitions import Transition, count_members, mark_related

MIN_SUPPORT = 0.6
MIN_EVENT_SIZE = 3
MIN_ODDS_RATIO = 1.5
# The G statistic at p = 0.001, which is the threshold if the shuffled times give a lower one.
MIN_G_STATISTIC = 10.83
NULL_STANDARD_DEVIATIONS = 3


class Evidence(NamedTuple):
    """The evidence for a birth, or for one `community` separating from the main part of a split.

    `support` is the fraction of pairs of runs, one of each period, in which it occurs, and
    `g_statistic` measures the change of the links. `size` counts its nodes.
    """

    community: int
    size: int
    support: float
    g_statistic: float


class PeriodRuns:
    """One period's link counts and its partitions for several seeds, on the union's nodes.

    The first partition is the one that is reported.
    """

    def __init__(self, counts: sparse.csr_array, partitions: list[np.ndarray]) -> None:
        self.counts, self.partitions = counts, partitions
        self.total, self.sizes = float(counts.sum()), list(map(count_members, partitions))

    @cached_property
    def members(self) -> list[np.ndarray]:
        labels = self.partitions[0]
        order = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
        return np.split(order, self.sizes[0].cumsum()[:-1])

    def iter_overlaps(self, nodes: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Yield, for each run, the communities with some of `nodes`, how many, and their sizes."""
        for labels, sizes in zip(self.partitions, self.sizes, strict=True):
            communities, counts = np.unique(labels[nodes[labels[nodes] >= 0]], return_counts=True)
            yield communities, counts, sizes[communities]

    def find_main_communities(self, nodes: np.ndarray) -> np.ndarray:
        """Return the community with the most of `nodes` in each run, or NaN if none has any."""
        overlaps = self.iter_overlaps(nodes)
        return np.array(
            [ids[counts.argmax()] if len(ids) else np.nan for ids, counts, _ in overlaps]
        )

    def count_links(self, first: np.ndarray, second: np.ndarray) -> float:
        """Count the links from the nodes `first` to `second`. A link among both counts twice."""
        rows = self.counts[first]
        return float(rows.data[np.isin(rows.indices, second)].sum())


def collect_evidence(
    transition: Transition, before: PeriodRuns, after: PeriodRuns
) -> list[Evidence]:
    """Return the evidence for `transition`. A merge or a death is assessed in reversed time."""
    if transition.is_contraction:
        return collect_evidence(transition.reversed, after, before)
    if transition.event == "birth":
        return [_assess_birth(transition.targets[0], before, after)]
    parent = before.members[transition.sources[0]]
    main, *parts = (np.intersect1d(parent, after.members[label]) for label in transition.targets)
    return [
        Evidence(label, len(part), *_assess_separation(main, part, before, after))
        for label, part in zip(transition.targets[1:], parts, strict=True)
    ]


def compute_threshold(null_maxima: list[float]) -> float:
    """Return the G statistic that a significant event exceeds, from each shuffle's highest one.

    A few shuffles rarely reach the tail of the distribution, so it is extrapolated.
    """
    spread = np.std(null_maxima, ddof=1) if len(null_maxima) > 1 else null_maxima[0]
    return float(max(np.mean(null_maxima) + NULL_STANDARD_DEVIATIONS * spread, MIN_G_STATISTIC))


def confirm_transition(
    transition: Transition, evidence: list[Evidence], threshold: float
) -> tuple[Transition, float] | None:
    """Return the part of `transition` whose G statistic exceeds `threshold`, and its support."""
    accepted = [
        e
        for e in evidence
        if e.size >= MIN_EVENT_SIZE and e.support >= MIN_SUPPORT and e.g_statistic > threshold
    ]
    if not accepted:
        return None
    rejected = {e.community: e.size for e in evidence if e not in accepted}
    forward = transition.reversed if transition.is_contraction else transition
    targets = [label for label in forward.targets if label not in rejected]
    forward = forward._replace(targets=targets, size=forward.size - sum(rejected.values()))
    support = min(e.support for e in accepted)
    return forward.reversed if transition.is_contraction else forward, support


def _assess_birth(community: int, before: PeriodRuns, after: PeriodRuns) -> Evidence:
    nodes = after.members[community]
    is_new = [
        not mark_related(n, sizes, len(nodes)).any() for _, n, sizes in before.iter_overlaps(nodes)
    ]
    # The condition is a Jaccard index of at least 0.5.
    recurs = [(3 * n >= sizes + len(nodes)).any() for _, n, sizes in after.iter_overlaps(nodes)]
    internal = np.array([runs.count_links(nodes, nodes) for runs in (after, before)])
    table = np.column_stack([internal, np.array([after.total, before.total]) - internal]) / 2
    support = float(np.mean(is_new) * np.mean(recurs))
    return Evidence(community, len(nodes), support, _compute_g_statistic(table))


def _assess_separation(
    first: np.ndarray, second: np.ndarray, before: PeriodRuns, after: PeriodRuns
) -> tuple[float, float]:
    """Return the support and the G statistic for the node sets `first` and `second` separating."""
    together, table = [], []
    for runs in (before, after):
        together.append(
            np.mean(runs.find_main_communities(first) == runs.find_main_communities(second))
        )
        within = runs.count_links(first, first) + runs.count_links(second, second)
        table.append([runs.count_links(first, second), within / 2])
    return float(together[0] * (1 - together[1])), _compute_g_statistic(np.array(table))


def _compute_g_statistic(table: np.ndarray) -> float:
    """Return the G statistic of a 2×2 `table`, or 0 if its odds ratio is under `MIN_ODDS_RATIO`."""
    (a, b), (c, d) = table = table.clip(min=0)
    if a * d <= MIN_ODDS_RATIO * b * c:
        return 0.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float(2 * special.rel_entr(table, expected).sum())
