"""Births, deaths, splits and merges of communities between two partitions of the same nodes."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphnmf.evaluation.partition_matching import count_overlaps, match_greedily
from graphnmf.formatting import format_list

# Two communities are related if they share this fraction of the smaller one.
MIN_OVERLAP = 0.3
# One continues the other only if they also share this fraction of the larger one.
MIN_CONTINUED_FRACTION = 0.1
_REVERSED_EVENTS = {"birth": "death", "death": "birth", "split": "merge", "merge": "split"}


class Transition(NamedTuple):
    """An event, with its communities in the earlier and the later partition, and its node count."""

    event: str
    sources: list[int]
    targets: list[int]
    size: int

    @property
    def is_contraction(self) -> bool:
        return self.event in ("merge", "death")

    @property
    def reversed(self) -> "Transition":
        return Transition(_REVERSED_EVENTS[self.event], self.targets, self.sources, self.size)

    def describe(self, source_names: Sequence[str], target_names: Sequence[str]) -> str:
        sources = format_list((source_names[label] for label in self.sources), 3)
        targets = format_list((target_names[label] for label in self.targets), 3)
        return {
            "birth": f"{targets} appears",
            "death": f"{sources} disappears",
            "split": f"{sources} splits into {targets}",
            "merge": f"{sources} merge into {targets}",
        }[self.event]


def count_members(labels: np.ndarray) -> np.ndarray:
    return np.bincount(labels[labels >= 0])


def mark_related(
    counts: np.ndarray, sizes: np.ndarray, other_sizes: np.ndarray | int
) -> np.ndarray:
    """Mark the pairs of communities, of `sizes` and `other_sizes`, that `counts` nodes relate."""
    smaller = np.minimum(sizes, other_sizes)
    # One common node does not relate two communities, unless it is a whole community.
    return counts >= np.maximum(MIN_OVERLAP * smaller, smaller.clip(max=2))


def find_related_communities(before: np.ndarray, after: np.ndarray) -> dict[tuple[int, int], int]:
    """Return the common node count of each pair of related communities, largest first."""
    sources, targets, counts = count_overlaps(before, after)
    is_related = mark_related(counts, count_members(before)[sources], count_members(after)[targets])
    pairs = zip(sources[is_related].tolist(), targets[is_related].tolist(), strict=True)
    return dict(zip(pairs, counts[is_related].tolist(), strict=True))


def find_transitions(before: np.ndarray, after: np.ndarray) -> list[Transition]:
    """Return the events between the partitions `before` and `after`, largest first.

    A community splits if it is the main source of several related communities, and a merge is the
    reverse. A community that is related to none of the other partition is born, or dies.
    """
    transitions = _find_splits_and_births(before, after)
    transitions += [transition.reversed for transition in _find_splits_and_births(after, before)]
    return sorted(transitions, key=lambda transition: -transition.size)


def assign_tracks(partitions: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Return the track of each community of each partition, numbered in order of appearance.

    A community continues the track of a related one in the previous partition, matched one to one.
    """
    tracks = [np.arange(len(count_members(partitions[0])))]
    track_count = len(tracks[0])
    for before, after in pairwise(partitions):
        sizes = count_members(before), count_members(after)
        candidates = (
            (source, target)
            for (source, target), count in find_related_communities(before, after).items()
            if count >= MIN_CONTINUED_FRACTION * max(sizes[0][source], sizes[1][target])
        )
        current = np.full_like(sizes[1], -1)
        for source, target in match_greedily(candidates).items():
            current[target] = tracks[-1][source]
        (new,) = np.nonzero(current < 0)
        current[new] = track_count + np.arange(len(new))
        track_count += len(new)
        tracks.append(current)
    return tracks


def _find_splits_and_births(before: np.ndarray, after: np.ndarray) -> list[Transition]:
    children, has_parent = defaultdict[int, dict[int, int]](dict), set()
    for (source, target), count in find_related_communities(before, after).items():
        if target not in has_parent:
            children[source][target] = count
            has_parent.add(target)
    splits = [
        Transition("split", [source], list(counts), sum(counts.values()))
        for source, counts in children.items()
        if len(counts) > 1
    ]
    sizes = enumerate(count_members(after).tolist())
    return splits + [
        Transition("birth", [], [target], size)
        for target, size in sizes
        if size and target not in has_parent
    ]
