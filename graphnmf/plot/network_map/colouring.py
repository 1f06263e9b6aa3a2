"""Assignment of styles to nodes, by group or by column value, with a complete legend."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphnmf.formatting import format_count
from graphnmf.network import Network
from graphnmf.network.column_types import encode_categories
from graphnmf.network.naming import as_numeric_column
from graphnmf.plot.palette import (
    DIVERGING,
    N_GROUP_COLOURS,
    N_GROUP_STYLES,
    SCALE_STEPS,
    SEQUENTIAL,
    assign_styles,
)

# Categories use a second marker shape before any of them is drawn grey.
MAX_CATEGORIES = 2 * N_GROUP_COLOURS
# The fraction clipped at each end of a colour scale, so that outliers do not dominate it.
OUTLIER_FRACTION = 0.02


class ColourScale(NamedTuple):
    """A colour scale: its range of style indices, and the labels of its two limits."""

    title: str
    styles: range
    low: str
    high: str


class Groups(NamedTuple):
    """Each node's primary and secondary group (−1 for none), and each group's name.

    `node_weights` ranks the groups. Without it, all nodes weigh the same.
    """

    labels: np.ndarray
    names: Sequence[str]
    also_in: np.ndarray | None = None
    node_weights: np.ndarray | None = None

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels[self.labels >= 0], minlength=len(self.names))

    def rank_by_weight(self) -> np.ndarray:
        """Return the non-empty groups by descending total weight, and then size."""
        sizes = self.sizes
        weights = np.bincount(self.labels + 1, self.node_weights, len(sizes) + 1)[1:]
        ranked = np.lexsort((-sizes, -weights))
        return ranked[sizes[ranked] > 0]

    def format_title(self, group: int) -> str:
        return f"{group} · {self.names[group]}"


@dataclass(frozen=True)
class Colouring:
    """A style index for each node, and the legend text of each style.

    `saturation` is each node's colour saturation, from 0 to 1. If `groups` is set, the map labels
    the groups and can show each in isolation. `rings` holds the style of each node's secondary
    group, or −1. `caveat` is printed in the figure's caption.
    """

    styles: np.ndarray
    legend: dict[int, str]
    saturation: np.ndarray | None = None
    groups: Groups | None = None
    scale: ColourScale | None = None
    rings: np.ndarray | None = None
    caveat: str = ""

    @classmethod
    def make_uniform(cls, n_nodes: int) -> Colouring:
        return cls(np.ones(n_nodes, dtype=int), {})

    @classmethod
    def from_groups(
        cls,
        labels: np.ndarray,
        names: Sequence[str],
        reference: np.ndarray | None = None,
        saturation: np.ndarray | None = None,
        also_in: np.ndarray | None = None,
        node_weights: np.ndarray | None = None,
    ) -> Colouring:
        """Colour the heaviest groups, reusing the node styles in `reference` where possible."""
        styles = np.zeros_like(labels) if reference is None else reference
        groups = Groups(labels, list(names), also_in, node_weights)
        return cls(styles, {}, saturation, groups).highlight_groups()

    @classmethod
    def from_values(cls, values: pd.Series) -> Colouring:
        """Use a colour scale for numeric `values`, or else one style per frequent category."""
        if (numbers := as_numeric_column(values)) is not None:
            return cls._from_numbers(numbers.to_numpy(float), str(values.name))
        text = pd.Series(pd.Categorical.from_codes(*encode_categories(values))).astype("str")
        counts = text.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        n_shown = MAX_CATEGORIES if len(counts) <= MAX_CATEGORIES else N_GROUP_COLOURS
        categories = counts.index[:n_shown]
        legend = {
            categories.get_loc(value) + 1: value
            for value in sorted(categories, key=make_natural_sort_key)
        }
        grey_entries = []
        if len(counts) > len(categories):
            grey_entries.append(format_count(len(counts) - len(categories), "other value"))
        if text.isna().any():
            grey_entries.append("no value")
        if grey_entries:
            legend[0] = ", or ".join(grey_entries)
        return cls(categories.get_indexer(text) + 1, legend)

    @classmethod
    def _from_numbers(cls, numbers: np.ndarray, title: str) -> Colouring:
        finite = numbers[np.isfinite(numbers)]
        low, high = np.quantile(finite, [OUTLIER_FRACTION, 1 - OUTLIER_FRACTION], method="nearest")
        if low == high:
            low, high = finite.min(), finite.max()
        steps = SEQUENTIAL
        if low < 0 < high:
            steps, low, high = DIVERGING, min(low, -high), max(high, -low)
        fractions = ((numbers - low) / (high - low or 1)).clip(0, 1)
        styles = np.nan_to_num(steps.start + (fractions * (SCALE_STEPS - 1)).round()).astype(int)
        low_label = f"≤ {low:.4g}" if finite.min() < low else f"{low:.4g}"
        high_label = f"≥ {high:.4g}" if finite.max() > high else f"{high:.4g}"
        legend = {} if styles.all() else {0: "no value"}
        return cls(styles, legend, scale=ColourScale(title, steps, low_label, high_label))

    def highlight_groups(
        self, n_heaviest: int = N_GROUP_COLOURS, highlighted: Collection[int] = ()
    ) -> Colouring:
        """Return a copy with the `highlighted` and `n_heaviest` groups in colour, others grey."""
        assert self.groups is not None
        labels, sizes = self.groups.labels, self.groups.sizes
        heaviest = self.groups.rank_by_weight()[:n_heaviest]
        coloured = sorted(list(dict.fromkeys([*highlighted, *heaviest.tolist()]))[:N_GROUP_STYLES])
        coloured_labels = np.where(np.isin(labels, coloured), labels, -1)
        result = replace(self, styles=assign_styles(coloured_labels, self.styles, len(coloured)))
        group_styles = result.group_styles
        legend = {
            int(group_styles[g]): f"{self.groups.format_title(g)} ({sizes[g]:,})" for g in coloured
        }
        grey_text = _describe_grey_nodes(np.delete(sizes, coloured), int((labels < 0).sum()))
        also_in = self.groups.also_in
        rings = None if also_in is None else np.where(also_in < 0, -1, group_styles[also_in])
        return replace(result, legend=legend | ({0: grey_text} if grey_text else {}), rings=rings)

    @property
    def group_styles(self) -> np.ndarray:
        """The style of each group, followed by that of unassigned nodes."""
        assert self.groups is not None
        styles = np.zeros(len(self.groups.names) + 1, dtype=int)
        styles[self.groups.labels] = self.styles
        return styles

    @property
    def ring_styles(self) -> np.ndarray:
        return np.full(len(self.styles), -1) if self.rings is None else self.rings


def get_default_colouring(network: Network) -> Colouring:
    """Colour by node type if there are several, else by ground-truth class, else uniformly."""
    if len(network.types) > 1:
        return Colouring.from_values(network.nodes["type"])
    if network.labels is not None:
        return Colouring.from_values(network.labels)
    return Colouring.make_uniform(network.n_nodes)


def compute_saturation(confidence: np.ndarray, n_groups: int) -> np.ndarray:
    """Rescale membership `confidence` so that 1 / `n_groups` maps to 0, and 1 to 1."""
    if n_groups < 2:
        return np.ones(len(confidence))
    return ((confidence * n_groups - 1) / (n_groups - 1)).clip(0, 1)


def make_natural_sort_key(text: str) -> list[str | float]:
    """Return a key that sorts "group 2" before "Group 10", and −1 before 0.5."""
    tokens = re.split(r"((?:^-)?\d+(?:\.\d+)?)", text.casefold())
    return [float(token) if index % 2 else token for index, token in enumerate(tokens)]


def _describe_grey_nodes(sizes: np.ndarray, n_unassigned: int) -> str:
    """Return the legend text of the grey nodes, given the `sizes` of the uncoloured groups."""
    entries = []
    if count := np.count_nonzero(sizes):
        entries.append(f"{count:,} other communit{'y' if count == 1 else 'ies'} ({sizes.sum():,})")
    if n_unassigned:
        entries.append(f"unassigned ({n_unassigned:,})")
    return "; ".join(entries)
