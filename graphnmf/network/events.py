"""The events that make up links: timestamped rows of a file, or the papers of a projection."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True, eq=False)
class Events:
    """Event i adds `weight[i]` to row `link[i]` of `edges`. Every link has at least one event.

    `time` is in Unix seconds if `is_date`, otherwise in the input's unit, such as years; it is
    NaN for an undated event. Events with the same `group` occur together, like the
    co-authorships of one paper. `weight` is None if a link's weight does not depend on its
    number of events. In a directed network, `is_reversed` is True for the events that run from
    a link's `target` to its `source`.
    """

    link: np.ndarray
    weight: np.ndarray | None = None
    time: np.ndarray | None = None
    group: np.ndarray | None = None
    is_date: bool = False
    is_reversed: np.ndarray | None = None

    @property
    def columns(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    @property
    def arc(self) -> np.ndarray:
        """Each event's index into the flattened `Network.arc_weight`."""
        return 2 * self.link + (0 if self.is_reversed is None else self.is_reversed)

    def reverse_links(self, mask: np.ndarray) -> Events:
        """Return the events after the endpoints of the links in `mask` have been swapped."""
        if self.is_reversed is None:
            return self
        return replace(self, is_reversed=self.is_reversed ^ mask[self.link])

    def select_rows(self, rows: np.ndarray) -> Events:
        return replace(self, **{name: column[rows] for name, column in self.columns.items()})

    def select_links(self, rows: np.ndarray, n_links: int) -> Events:
        """Return the events of the links `rows` (a mask or indices), with `link` renumbered."""
        selected = np.arange(n_links)[rows]
        new_indices = np.full(n_links, -1, dtype=np.int32)
        new_indices[selected] = np.arange(len(selected))
        link = new_indices[self.link]
        return replace(self, link=link).select_rows(link >= 0)

    def compute_first_times(self, n_links: int) -> np.ndarray | None:
        """Return the earliest time of each link, or NaN for a link with no dated event."""
        if self.time is None:
            return None
        first = np.full(n_links, np.nan)
        np.fmin.at(first, self.link, self.time)
        return first
