"""Set operations on pairs of node indices, which are unordered unless `ordered` is True."""

from collections.abc import Iterable

import numpy as np

Pairs = tuple[np.ndarray, np.ndarray]


def encode_pairs(pairs: Pairs, ordered: bool = False) -> np.ndarray:
    """Encode each pair as one int64 key."""
    first, second = pairs if ordered else (np.minimum(*pairs), np.maximum(*pairs))
    return np.asarray(first, np.int64) << 32 | second


def union_pairs(
    pair_sets: Iterable[Pairs], exclude: Iterable[Pairs] = (), ordered: bool = False
) -> Pairs:
    """Return the sorted union of `pair_sets` minus `exclude`, which is assumed to be small.

    For millions of pairs, sorting is much faster than `np.unique`.
    """
    codes = np.concatenate([encode_pairs(pairs, ordered) for pairs in pair_sets])
    codes.sort()
    kept = np.ones(len(codes), dtype=bool)
    kept[1:] = codes[1:] != codes[:-1]
    for pairs in exclude if len(codes) else ():
        excluded = encode_pairs(pairs, ordered)
        indices = codes[:-1].searchsorted(excluded)
        kept[indices[codes[indices] == excluded]] = False
    codes = codes[kept]
    return codes >> 32, codes & 0xFFFFFFFF


def is_pair_in(pairs: Pairs, others: Pairs, ordered: bool = False) -> np.ndarray:
    """Return a mask of the `pairs` that occur in `others`."""
    codes = encode_pairs(pairs, ordered)
    other_codes = np.sort(np.r_[-1, encode_pairs(others, ordered)])
    return other_codes[other_codes.searchsorted(codes, "right") - 1] == codes
