"""The sparse feature matrix of one column, by its type."""

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.network.column_types import (
    TOKEN_PATTERN,
    ColumnType,
    encode_categories,
    parse_numbers,
)
from graphnmf.network.enrichment import build_indicator_matrix, encode_multivalued

# A value that nearly all nodes have, such as the 0 of an indicator column, is not a feature.
MAX_VALUE_FREQUENCY = 0.9

# A nodes × features matrix, and the value that each feature stands for ("" for a number).
Features = tuple[sparse.csr_array, np.ndarray]


def build_features(column: pd.Series, column_type: ColumnType | None) -> Features:
    """Return non-negative features with rows of about unit length, empty for a missing value."""
    if column_type == "number":
        return _encode_numbers(column)
    if column_type in ("list", "text"):
        counts = encode_multivalued(column) if column_type == "list" else _count_words(column)
        matrix, values, idf = _select_shared_values(*counts)
        return normalize_rows(matrix @ sparse.diags_array(idf + 1)), values
    codes, values = encode_categories(column)
    matrix, values, idf = _select_shared_values(
        build_indicator_matrix(codes, len(values)).T, values
    )
    return (matrix @ sparse.diags_array(np.sqrt(idf))).tocsr(), values


def normalize_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    norms = np.sqrt(matrix.power(2).sum(axis=1))
    return (sparse.diags_array(1 / np.where(norms > 0, norms, 1)) @ matrix).tocsr()


def _encode_numbers(column: pd.Series) -> Features:
    """Encode quantiles p and q as unit vectors whose inner product is cos²(π/2·(p − q))."""
    numbers = pd.Series(parse_numbers(column))
    angles = np.pi / 2 * ((numbers.rank() - 0.5) / numbers.count()).to_numpy()
    cosines, sines = np.cos(angles), np.sin(angles)
    features = np.column_stack([cosines**2, np.sqrt(2) * cosines * sines, sines**2])
    return sparse.csr_array(np.nan_to_num(features), dtype=np.float32), np.full(3, "", object)


def _count_words(column: pd.Series) -> Features:
    """Return the sublinear term frequencies 1 + ln(count), without English stop words."""
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(token_pattern=TOKEN_PATTERN, stop_words="english")
    try:
        counts = sparse.csr_array(vectorizer.fit_transform(column.astype("str").fillna("")))
    except ValueError:  # The vocabulary is empty.
        return sparse.csr_array((len(column), 0)), np.empty(0, object)
    counts.data = 1 + np.log(counts.data)
    return counts, vectorizer.get_feature_names_out()


def _select_shared_values(
    matrix: sparse.sparray, values: np.ndarray
) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """Drop the unique and the ubiquitous values. Also return the inverse document frequencies."""
    csr = matrix.tocsr()
    counts = np.bincount(csr.indices, minlength=len(values))
    n_known = np.count_nonzero(np.diff(csr.indptr))
    is_kept = (counts > 1) & (counts <= MAX_VALUE_FREQUENCY * n_known)
    return csr[:, is_kept], values[is_kept], np.log(n_known / counts[is_kept])
