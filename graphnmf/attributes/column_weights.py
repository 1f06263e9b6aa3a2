"""Weights for the attribute columns, so that useless ones do not mask the informative ones."""

import numpy as np
from scipy import sparse

from graphnmf.attributes.pairs import MIN_Z_SCORE, sample_links, shuffle_pairs

# More columns than this are the components of a feature vector, and count equally.
MAX_WEIGHTED_COLUMNS = 50
# A column that does not predict links keeps this fraction of the best column's effect size.
_MIN_RELATIVE_EFFECT = 0.02


def estimate_column_weights(
    blocks: list[sparse.csr_array], sources: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Return the weight of each column's inner product, given its features in `blocks`.

    This is Fisher's linear discriminant between linked and random pairs, with independent columns:
    the difference of the mean similarities over their variance.
    """
    effects, deviations = np.zeros(len(blocks)), np.ones(len(blocks))
    rng = np.random.default_rng(0)
    for index, block in enumerate(blocks):
        links = sample_links(np.diff(block.indptr) > 0, sources, targets, rng)
        if len(links[0]) == 0:
            continue
        linked, null = (
            (block[first] * block[second]).sum(axis=1)
            for first, second in (links, shuffle_pairs(*links, rng))
        )
        deviations[index] = np.sqrt((linked.var() + null.var()) / 2) or 1
        effect = (linked.mean() - null.mean()) / deviations[index]
        effects[index] = effect * (effect > MIN_Z_SCORE * np.sqrt(1 / len(linked) + 1 / len(null)))
    if not effects.any():
        return np.ones(len(blocks))
    return np.maximum(effects, _MIN_RELATIVE_EFFECT * effects.max()) / deviations
