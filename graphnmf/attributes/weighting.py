"""The automatic attribute weight: how well attribute similarity predicts links."""

import numpy as np

from graphnmf.attributes.encoding import NodeEncoding
from graphnmf.attributes.pairs import (
    MIN_Z_SCORE,
    pair_by_common_neighbour,
    sample_links,
    shuffle_pairs,
)
from graphnmf.network.enrichment import build_indicator_matrix


def estimate_attribute_weight(
    encoding: NodeEncoding, sources: np.ndarray, targets: np.ndarray
) -> float:
    """Return (2·AUC − 1)², where AUC is how well attribute similarity separates links from others.

    The other pairs are the links with their targets shuffled, which preserves degrees. If linked
    nodes never have values in the same column, as in a two-mode network, pairs with a common
    neighbour replace the links.

    Parameters
    ----------
    encoding : NodeEncoding
        The result of `encode_attributes`.
    sources, targets : ndarray of int
        The endpoints of the training links, as rows of `encoding`.

    Returns
    -------
    float
        From 0 to 1. Exactly 0 unless the AUC is significantly above 0.5.

    Examples
    --------
    >>> import graphnmf as gn
    >>> from graphnmf.attributes import encode_attributes, estimate_attribute_weight
    >>> network = gn.load_sample("karate")
    >>> encoding = encode_attributes(network, [])
    >>> estimate_attribute_weight(encoding, network.source, network.target)
    0.0
    """
    rng, has_values = np.random.default_rng(0), encoding.has_values
    first, second = sample_links(has_values, sources, targets, rng)
    if _are_incomparable(encoding, first, second):
        pairs = pair_by_common_neighbour(has_values, sources, targets, rng)
        first, second = sample_links(has_values, *pairs, rng)
    if len(first) == 0:
        return 0.0
    null = np.sort(_compute_cosines(encoding, *shuffle_pairs(first, second, rng)))
    cosines = _compute_cosines(encoding, first, second)
    ranks = null.searchsorted(cosines, "left") + null.searchsorted(cosines, "right")
    auc = ranks.mean() / (2 * len(null))
    standard_error = np.sqrt((1 / len(cosines) + 1 / len(null)) / 12)
    return float((2 * auc - 1) ** 2) if auc - 0.5 > MIN_Z_SCORE * standard_error else 0.0


def _are_incomparable(encoding: NodeEncoding, first: np.ndarray, second: np.ndarray) -> bool:
    """Return whether no pair has values in the same column."""
    codes = np.unique(encoding.feature_columns, return_inverse=True)[1]
    by_column = build_indicator_matrix(codes, codes.max(initial=0) + 1).T
    first_columns, second_columns = (
        encoding.features[nodes[:200]] @ by_column for nodes in (first, second)
    )
    return (first_columns * second_columns).nnz == 0


def _compute_cosines(encoding: NodeEncoding, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    # Rounding keeps equal similarities tied despite floating-point error.
    return np.einsum("ij,ij->i", encoding.embedding[first], encoding.embedding[second]).round(5)
