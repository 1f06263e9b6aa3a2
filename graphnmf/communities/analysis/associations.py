"""How each node column relates to the links (assortativity) and to the communities."""

from collections.abc import Generator

import numpy as np
import pandas as pd
from scipy import sparse, special

from graphnmf.communities.analysis.node_metrics import check_community_model
from graphnmf.communities.mnmf import MNMF
from graphnmf.evaluation.partition_matching import compute_nmi, count_overlaps
from graphnmf.fitting.model import run_steps
from graphnmf.fitting.partitions import renumber_labels
from graphnmf.network.column_types import (
    TOKEN_PATTERN,
    classify_column,
    encode_categories,
    parse_numbers,
)
from graphnmf.network.enrichment import encode_multivalued
from graphnmf.network.pairs import Pairs

ASSOCIATION_METHOD = (
    "Each node attribute was related to the links by its assortativity (Newman, 2003), and to the "
    "communities by bias-corrected Cramér's V (Bergsma, 2013) for categories and by the "
    "Kruskal–Wallis effect size for numbers."
)
_COLUMNS = ["attribute", "type", "assortativity", "association", "p_value", "nmi"]
_UNDEFINED = np.nan, np.nan
_BLOCK_ARCS = 50_000


def compute_attribute_associations(model: MNMF) -> pd.DataFrame:
    """Measure how strongly the links and the communities follow each node column.

    Parameters
    ----------
    model : MNMF
        A fitted model.

    Returns
    -------
    DataFrame
        One row per node column except `name` and a `label` that repeats another column, by
        decreasing association. Nodes without a value are ignored. A measure is NaN if it is
        undefined, as for a constant column.

        - `attribute`, and its `type`: "category", "number", "list" (cells such as "a; b"), "text"
          (treated as a list of words), "identifier" or "empty".
        - `assortativity`: Newman's coefficient over the unweighted links, from −1 to 1.
        - `association`: with the communities, from 0 (as expected by chance) to 1. It is
          bias-corrected Cramér's V for categories and list items, and the bias-corrected
          correlation ratio of the ranks for numbers.
        - `p_value`: of Pearson's χ² test, or of the Kruskal–Wallis test for numbers. It is not
          adjusted for the number of columns.
        - `nmi`: the normalized mutual information with the communities, for categories.

    Raises
    ------
    InputError
        If `model` is not an `MNMF`.

    Examples
    --------
    >>> import graphnmf as gn
    >>> table = gn.compute_attribute_associations(gn.MNMF(2).fit(gn.load_sample("karate")))
    >>> table.set_index("attribute")["assortativity"].round(2).to_dict()
    {'label': 0.72}
    """
    return run_steps(iter_association_steps(model))


def iter_association_steps(model: MNMF) -> Generator[None, None, pd.DataFrame]:
    """Compute `compute_attribute_associations` in cancellable steps."""
    network, rows = check_community_model(model).network_, []
    arcs = network.directed_adjacency.tocoo().coords
    columns = dict(network.nodes.drop(columns="name", errors="ignore").items())
    # The reader copies the class column to "label".
    if "label" in columns:
        classes = pd.factorize(columns["label"])[0]
        others = (pd.factorize(column)[0] for name, column in columns.items() if name != "label")
        if any(np.array_equal(classes, codes) for codes in others):
            del columns["label"]
    for attribute, column in columns.items():
        rows.append((attribute, *_measure_column(column, arcs, model.labels_)))
        yield
    table = pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[2:], float))
    return table.sort_values("association", ascending=False, kind="stable", ignore_index=True)


def _measure_column(
    column: pd.Series, arcs: Pairs, labels: np.ndarray
) -> tuple[str, float, float, float, float]:
    """Return a row of the table, without the attribute's name."""
    column_type = classify_column(column)
    if column_type is None:
        return "identifier" if column.count() else "empty", *_UNDEFINED, np.nan, np.nan
    if column_type == "number" and (values := parse_numbers(column)) is not None:
        is_known = ~np.isnan(values)
        tails, heads = _select_known_arcs(arcs, is_known)
        is_used = is_known & (labels >= 0)
        test = _test_ranks(labels[is_used], values[is_used])
        return column_type, _compute_correlation(values[tails], values[heads]), *test, np.nan
    if column_type == "text":
        column = column.astype("str").str.lower().str.findall(TOKEN_PATTERN).str.join(";")
    if column_type != "category":
        items, _ = encode_multivalued(column)
        nodes, codes = items.tocoo().coords
        test = _test_independence(labels[nodes], codes)
        return column_type, _compute_list_assortativity(items, arcs), *test, np.nan
    codes, cells = encode_categories(column)
    tails, heads = _select_known_arcs(arcs, codes >= 0)
    is_used = (codes >= 0) & (labels >= 0)
    association, p_value = _test_independence(labels, codes)
    nmi = np.nan if np.isnan(association) else compute_nmi(labels[is_used], codes[is_used])
    assortativity = _compute_category_assortativity(codes[tails], codes[heads], len(cells))
    return column_type, assortativity, association, p_value, nmi


def _select_known_arcs(arcs: Pairs, is_known: np.ndarray) -> Pairs:
    if is_known.all():
        return arcs
    is_selected = is_known[arcs[0]] & is_known[arcs[1]]
    return arcs[0][is_selected], arcs[1][is_selected]


def _compute_correlation(first: np.ndarray, second: np.ndarray) -> float:
    if not len(first) or not np.ptp(first) or not np.ptp(second):
        return np.nan
    return float(np.corrcoef(first / np.ptp(first), second / np.ptp(second))[0, 1])


def _compute_category_assortativity(tails: np.ndarray, heads: np.ndarray, n_values: int) -> float:
    if not len(tails):
        return np.nan
    tail_counts, head_counts = (np.bincount(codes, minlength=n_values) for codes in (tails, heads))
    expected = tail_counts @ head_counts / len(tails) ** 2
    return float((np.mean(tails == heads) - expected) / (1 - expected)) if expected < 1 else np.nan


def _compute_list_assortativity(items: sparse.csr_array, arcs: Pairs) -> float:
    """Return Newman's coefficient with the cosine similarity of two lists in place of equality."""
    counts = np.diff(items.indptr)
    tails, heads = _select_known_arcs(arcs, counts > 0)
    if not len(tails):
        return np.nan
    vectors = (sparse.diags_array(counts.clip(min=1) ** -0.5) @ items).tocsr()
    blocks = (slice(start, start + _BLOCK_ARCS) for start in range(0, len(tails), _BLOCK_ARCS))
    observed = sum((vectors[tails[b]] * vectors[heads[b]]).sum() for b in blocks) / len(tails)
    means = [np.bincount(nodes, minlength=len(counts)) @ vectors for nodes in (tails, heads)]
    expected = means[0] @ means[1] / len(tails) ** 2
    return np.nan if np.isclose(expected, 1) else float((observed - expected) / (1 - expected))


def _test_independence(labels: np.ndarray, codes: np.ndarray) -> tuple[float, float]:
    """Return bias-corrected Cramér's V, and the p-value of Pearson's χ².

    Small communities and rare values make the table sparse, where the usual χ² distribution gives
    too many small p-values. This one is scaled to the exact mean and variance under permutation
    (Haldane, 1940).
    """
    rows, columns, counts = count_overlaps(labels, codes)
    if (n := float(counts.sum())) < 4:
        return _UNDEFINED
    rows, columns = renumber_labels(rows), renumber_labels(columns)
    row_sums, column_sums = np.bincount(rows, counts), np.bincount(columns, counts)
    r, c = len(row_sums), len(column_sums)
    if min(r, c) < 2 or max(r, c) == n:
        return _UNDEFINED
    statistic = n * (np.sum(counts**2 / (row_sums[rows] * column_sums[columns])) - 1)
    mean = (r - 1) * (c - 1) * n / (n - 1)
    nu, mu = ((k - 1) * (n - k) / (n - 1) for k in (r, c))
    sigma, tau = ((n * np.sum(1 / s) - len(s) ** 2) / (n - 2) for s in (row_sums, column_sums))
    variance = 2 * n / (n - 3) * (nu - sigma) * (mu - tau) + n**2 / (n - 1) * sigma * tau
    if variance < 1e-9:  # Every permutation gives the same statistic.
        return 0.0, 1.0
    p_value = special.chdtrc(2 * mean**2 / variance, max(statistic, 0) * 2 * mean / variance)
    return float(np.sqrt(np.clip((statistic - mean) / n / min(nu, mu), 0, 1))), float(p_value)


def _test_ranks(labels: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """Return the bias-corrected correlation ratio of the ranks, and the Kruskal–Wallis p-value."""
    groups, ranks = renumber_labels(labels), pd.Series(values).rank().to_numpy()
    sizes, n = np.bincount(groups), len(values)
    if not 1 < len(sizes) < n or not np.ptp(ranks):
        return _UNDEFINED
    centred, k = ranks - ranks.mean(), len(sizes)
    statistic = (n - 1) * np.sum(np.bincount(groups, centred) ** 2 / sizes) / (centred @ centred)
    effect = np.sqrt(np.clip((statistic - k + 1) / (n - k), 0, 1))
    return float(effect), float(special.chdtrc(k - 1, statistic))
