"""Enrichment tests: attribute values that are over-represented in a group of nodes."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

from graphnmf.network.column_types import LIST_SEPARATOR

# The family-wise error rate over all groups, columns and values (Bonferroni correction).
SIGNIFICANCE_LEVEL = 0.05


class EnrichedValue(NamedTuple):
    """A value that `n_items` of a group have: `fraction` of it, `background_fraction` outside."""

    value: str
    n_items: int
    fraction: float
    background_fraction: float
    g_statistic: float
    is_significant: bool


def build_indicator_matrix(rows: np.ndarray, n_rows: int) -> sparse.csr_array:
    """Return a one-hot matrix whose column j has a 1 in row `rows[j]`, or is empty for −1."""
    (columns,) = np.nonzero(rows >= 0)
    return sparse.csr_array((np.ones(len(columns)), (rows[columns], columns)), (n_rows, len(rows)))


def find_enriched_values(
    groups: sparse.csr_array,
    item_values: sparse.csr_array,
    values: np.ndarray,
    max_values: int,
    n_columns: int = 1,
) -> dict[int, list[EnrichedValue]]:
    """Return each group's top `max_values` values by the G² statistic (Dunning 1993).

    `groups` (groups × items) and `item_values` (items × values) are binary. Items without any
    value are treated as missing. G² alone favours rare values, so it is weighted by the square
    root of the count, and values with a count of 1 rank last. `n_columns` is the number of
    columns that are tested, for the Bonferroni correction.
    """
    is_known = np.diff(item_values.indptr) > 0
    counts = (groups @ item_values).tocoo()
    group, value, count = counts.row, counts.col, counts.data
    size, total, n = (groups @ is_known)[group], item_values.sum(axis=0)[value], is_known.sum()
    observed = [count, size - count, total - count, n - size - total + count]
    expected = [size * total, size * (n - total), (n - size) * total, (n - size) * (n - total)]
    g_statistic = 2 * special.rel_entr(observed, np.divide(expected, max(n, 1))).sum(axis=0)
    is_significant = special.chdtrc(1, g_statistic) * len(count) * n_columns < SIGNIFICANCE_LEVEL
    (ranked,) = np.nonzero(count * n > size * total)
    alphabetical = np.argsort(np.argsort(values))[value]
    keys = alphabetical, -(g_statistic * np.sqrt(count)).round(9), count < 2, group
    ranked = ranked[np.lexsort([key[ranked] for key in keys])]
    ranked = ranked[np.arange(len(ranked)) - group[ranked].searchsorted(group[ranked]) < max_values]
    background = (total - count) / np.maximum(n - size, 1)
    enriched: dict[int, list[EnrichedValue]] = {}
    columns = group, values[value], count.astype(int), count / size, background, g_statistic
    rows = zip(*(column[ranked].tolist() for column in (*columns, is_significant)), strict=True)
    for group_index, *fields in rows:
        enriched.setdefault(group_index, []).append(EnrichedValue(*fields))
    return enriched


def encode_multivalued(column: pd.Series) -> tuple[sparse.csr_array, np.ndarray]:
    """Return the binary rows × values matrix of a column of delimited lists, and the values."""
    codes, cells = pd.factorize(column.astype("str"))
    items = pd.Series(cells).str.split(LIST_SEPARATOR).explode().str.strip()
    items = items[items != ""]
    value_codes, values = pd.factorize(items)
    shape = len(cells), len(values)
    cell_values = sparse.csr_array((np.ones(len(value_codes)), (items.index, value_codes)), shape)
    row_values = build_indicator_matrix(codes, len(cells)).T @ cell_values
    return row_values.sign().tocsr(), values.to_numpy(object)


def compute_rank_shifts(
    groups: sparse.csr_array, numbers: np.ndarray, n_columns: int
) -> np.ndarray:
    """Return how far each group's mean percentile rank is from 0.5, or 0 if not significantly.

    `n_columns` is the number of columns that are tested, for the Bonferroni correction.
    """
    is_known = ~np.isnan(numbers)
    _, codes, ties = np.unique(numbers[is_known], return_inverse=True, return_counts=True)
    centred_ranks = np.zeros(len(numbers))
    centred_ranks[is_known] = ((ties.cumsum() - ties / 2) / len(codes) - 0.5)[codes]
    counts = groups @ is_known
    shifts = np.abs(groups @ centred_ranks) / np.maximum(counts, 1)
    p_values = 2 * special.ndtr(-shifts * np.sqrt(12 * counts))
    # A negligible shift is significant in a large group, so also require an effect size of 0.1.
    return shifts * (p_values * len(counts) * n_columns < SIGNIFICANCE_LEVEL) * (shifts > 0.1)
