"""The distribution of a node column's values within each community."""

from collections.abc import Hashable
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.communities.mnmf import MNMF
from graphnmf.network.column_types import classify_column, encode_categories, parse_numbers
from graphnmf.network.enrichment import build_indicator_matrix, encode_multivalued

N_QUANTILE_BINS = 5


def compute_composition(model: MNMF, column: Hashable, max_values: int) -> pd.DataFrame:
    """Return the fraction of each community's members with each frequent value of `column`.

    Numbers are binned by quantiles. Members without a value are ignored, and a community that has
    only such members is omitted.
    """
    indicator, values = _encode_values(model.network_.nodes[column])
    members = build_indicator_matrix(model.labels_, model.n_communities_)
    totals = members @ indicator.sum(axis=1).clip(max=1)
    frequent = np.argsort(-indicator.sum(axis=0), kind="stable")[:max_values]
    counts = pd.DataFrame((members @ indicator[:, frequent]).toarray(), columns=values[frequent])
    return counts[totals > 0].div(totals[totals > 0], axis=0)


def _encode_values(column: pd.Series) -> tuple[sparse.csr_array, np.ndarray]:
    """Return the binary nodes × values matrix of `column`, and the values as text."""
    column_type = classify_column(column)
    if column_type == "list":
        return encode_multivalued(column)
    if column_type == "number" and (numbers := parse_numbers(column)) is not None:
        bins, edges = pd.qcut(numbers, N_QUANTILE_BINS, retbins=True, duplicates="drop")
        column = pd.Series([f"{a:.4g} to {b:.4g}" for a, b in pairwise(edges)]).reindex(bins.codes)
    codes, values = encode_categories(column)
    return build_indicator_matrix(codes, len(values)).T.tocsr(), values
