"""A compiled search for the top candidates in each row of a `ScoreMatrix`."""

import math

import numpy as np

from graphnmf.fitting.parallel import kernel
from graphnmf.links.scoring.kernels import (
    LOOKUP_COST,
    TIE_BITS,
    Arrays,
    allocate_row,
    count_walks,
    expand_row,
    lookup_entry,
    mask_known_links,
    multiply_rows,
    partition_top_k,
    push_heap,
    score_low_rank,
)

# A score above this fraction of another one can round to the same `TIE_BITS` bits.
TIE_FACTOR = 1 - 2.0 ** (2 - TIE_BITS)
_BOUND_MARGIN = 1 + 1e-5  # Covers the rounding error of single-precision products.
_STRIDE = 16


@kernel
def search_rows(
    terms: tuple, constraints: Arrays, index: Arrays, paths: tuple, sources: np.ndarray, k: int
) -> Arrays:
    """Return the targets and scores of each source's top `k` candidates, padded with zeros.

    After the entries of the sparse term, a source probes the targets with the highest loadings on
    its components, until the remaining loadings bound all other scores below the k-th (Fagin's
    threshold algorithm). If that takes more than its `max_probes`, it scores the targets within
    three hops instead. Ties at the k-th score are broken as in `Ranking`.

    `terms` holds the fields of the `ScoreMatrix`, whose factors must be non-negative. `index` holds
    its `index_loadings`, `max_probes`, and the priorities of tied targets. `paths` holds the
    two sparse factors of the resource allocation index.
    """
    left, right, factors, is_directed = terms
    indptr, by_loading, loadings, max_probes, priorities = index
    (types, schema), n = constraints[2:], len(max_probes)
    targets, scores = np.zeros((len(sources), k), np.int32), np.zeros((len(sources), k))
    row, scratch, excluded = allocate_row(n), allocate_row(n), np.full(n, -1, np.int32)
    sums, owners, touched = row
    heap, found = (np.empty(k), np.zeros(k, np.int64)), np.empty(n, np.int32)
    cutoff, near_marks = heap[0], np.full(n, -1, np.int32)
    coefficients, bounds = np.empty(len(indptr) - 1), np.zeros(len(indptr))
    for slot, source in enumerate(sources):
        x, count, probes, depths = np.int64(source), 0, max_probes[source], indptr[:-1].copy()
        mask_known_links(constraints, x, excluded)
        cutoff[:] = 0
        _set_coefficients(factors, is_directed, x, coefficients)
        for c in range(len(depths)):
            bounds[c] = coefficients[c] * loadings[depths[c]] if depths[c] < indptr[c + 1] else 0
        nodes, is_sparse_term = touched[: expand_row(left, right, x, row, x)], True
        while True:
            for y in nodes:
                if (owners[y] == x) != is_sparse_term or excluded[y] == x:
                    continue
                if not schema[types[x], types[y]]:
                    continue
                score = sums[y] if is_sparse_term else 0.0
                if is_directed:
                    score += multiply_rows(factors, x, np.int64(y))
                else:
                    score += score_low_rank(factors, x, np.int64(y))
                owners[y], sums[y] = x, score
                if score > cutoff[0] * TIE_FACTOR:
                    push_heap(heap, score, np.int64(y))
                    found[count] = y
                    count += 1
            is_sparse_term = False
            if bounds.sum() <= cutoff[0] * TIE_FACTOR:
                break
            if probes < 0:
                nodes, bounds[:] = touched[: _list_near_nodes(paths[1], x, near_marks, touched)], 0
                continue
            c = int(bounds.argmax())
            nodes = by_loading[depths[c] : min(depths[c] + _STRIDE, indptr[c + 1])]
            depths[c] += _STRIDE
            probes -= _STRIDE
            bounds[c] = coefficients[c] * loadings[depths[c]] if depths[c] < indptr[c + 1] else 0
        best = _select_best(found[:count], sums, cutoff[0], k, (x, paths, scratch, priorities))
        for column, y in enumerate(best):
            targets[slot, column], scores[slot, column] = y, sums[y]
    return targets, scores


@kernel
def _set_coefficients(factors: Arrays, is_directed: bool, x: int, out: np.ndarray) -> None:
    """Write to `out` the multipliers of a target's halved loadings `[W, H]` in row `x`."""
    w, h = factors
    rank = w.shape[1]
    for c in range(rank):
        out[c] = 0 if is_directed else _BOUND_MARGIN * h[x, c]
        out[rank + c] = _BOUND_MARGIN * w[x, c] * (2 if is_directed else 1)


@kernel
def _list_near_nodes(adjacency: Arrays, x: int, marks: np.ndarray, queue: np.ndarray) -> int:
    """Write the nodes within three hops of `x` to `queue`, and return their number."""
    indptr, columns, _ = adjacency
    queue[0], marks[x], start, count = x, x, 0, 1
    for _hop in range(3):
        frontier, start = queue[start:count], count
        for z in frontier:
            for y in columns[indptr[z] : indptr[z + 1]]:
                if marks[y] != x:
                    marks[y], queue[count] = x, y
                    count += 1
    return count


@kernel
def _select_best(
    nodes: np.ndarray, scores: np.ndarray, cutoff: float, k: int, tie_breaker: tuple
) -> np.ndarray:
    """Return the top `k` of `nodes`, which it overwrites. `cutoff` is the k-th score."""
    x, (allocation, adjacency), row, priorities = tie_breaker
    count = 0
    for y in nodes:
        nodes[count] = y
        count += scores[y] > cutoff * TIE_FACTOR
    if count <= k:
        return nodes[:count]
    degree = adjacency[0][x + 1] - adjacency[0][x]
    is_expanded = count_walks(allocation, adjacency, x) < LOOKUP_COST * count * degree
    if is_expanded:
        expand_row(allocation, adjacency, x, row, x)
    levels, keys = np.empty(count), np.empty(count, np.int64)
    for slot, y in enumerate(nodes[:count]):
        mantissa, exponent = math.frexp(scores[y])
        levels[slot] = math.ldexp(np.rint(mantissa * 2.0**TIE_BITS), exponent)
        if is_expanded:
            value = row[0][y] if row[1][y] == x else 0.0
        else:
            value = lookup_entry(allocation, adjacency, x, np.int64(y))
        keys[slot] = np.int64(np.rint(1e4 * np.log(value + 1e-12))) << 32 | priorities[0, y]
    partition_top_k((levels, keys), count, k)
    for slot in range(k):
        nodes[slot] = priorities[1, keys[slot] & 0xFFFFFFFF]
    return nodes[:k]
