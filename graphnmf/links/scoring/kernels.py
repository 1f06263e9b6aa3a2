"""Compiled kernels for the scores `(W·Hᵀ + H·Wᵀ)/2 + left·right`, with sparse left and right.

A heap is a min-heap stored as an array of scores and an array of keys. A key is an invertible
hash of the pair's index, so it both identifies the pair and breaks ties without bias.
"""

import numpy as np

from graphnmf.fitting.parallel import kernel

Arrays = tuple[np.ndarray, ...]

# Factors are single precision, so scores that agree to this many significant bits tie.
TIE_BITS = 20
LOOKUP_COST = 12  # A binary search costs about as much as this many steps of a walk.
# A row's buffer holds this multiple of `max_per_row`, and is reduced to the top k when full.
_BUFFER_FACTOR = 3
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
HASH_INVERSE = np.uint64(pow(_HASH_MULTIPLIER, -1, 2**64)).astype(np.int64)


@kernel
def score_pairs(
    left: Arrays,
    right: Arrays,
    factors: Arrays,
    is_directed: bool,
    sources: np.ndarray,
    targets: np.ndarray,
) -> np.ndarray:
    """Compute the scores of pairs in which equal `sources` are contiguous.

    If `is_directed`, the low-rank term is `W·Hᵀ`.
    """
    scores = np.zeros(len(sources))
    row = allocate_row(len(factors[0]))
    sums, owners, _ = row
    stop = 0
    while stop < len(sources):
        start, x = stop, np.int64(sources[stop])
        while stop < len(sources) and sources[stop] == x:
            stop += 1
        degree = left[0][x + 1] - left[0][x]
        if count_walks(left, right, x) < LOOKUP_COST * (stop - start) * degree:
            expand_row(left, right, x, row, x)
            for pair in range(start, stop):
                scores[pair] = sums[targets[pair]] if owners[targets[pair]] == x else 0
        else:
            for pair in range(start, stop):
                scores[pair] = lookup_entry(left, right, x, np.int64(targets[pair]))
    if factors[0].size:
        for pair in range(len(scores)):
            x, y = np.int64(sources[pair]), np.int64(targets[pair])
            if is_directed:
                scores[pair] += multiply_rows(factors, x, y)
            else:
                scores[pair] += score_low_rank(factors, x, y)
    return scores


@kernel
def select_row_top_k(
    left: Arrays, right: Arrays, constraints: Arrays, start: int, stop: int, max_per_row: int
) -> Arrays:
    """Return the top `max_per_row` candidates of rows `start:stop` of `left·right`, as CSR."""
    types, schema = constraints[2:]
    n = len(types)
    row = allocate_row(n)
    sums, _, touched = row
    excluded = np.full(n, -1, np.int32)
    indptr = np.zeros(stop - start + 1, np.int32)
    capacity = 0
    for x in range(start, stop):
        capacity += min(count_walks(left, right, x), max_per_row)
    columns, values = np.empty(capacity, np.int32), np.empty(capacity)
    buffer_size = _BUFFER_FACTOR * max_per_row + 1
    best = np.empty(buffer_size), np.empty(buffer_size, np.int64)
    nnz = 0
    for x in range(start, stop):
        mask_known_links(constraints, x, excluded)
        count, threshold = 0, (-np.inf, 0)
        for y in touched[: expand_row(left, right, x, row, x)]:
            entry = sums[y], (x * n + y) * _HASH_MULTIPLIER
            if entry > threshold and excluded[y] != x and schema[types[x], types[y]]:
                best[0][count], best[1][count] = entry
                count += 1
                if count == len(best[0]):
                    count, threshold = max_per_row, partition_top_k(best, count, max_per_row)
        if count > max_per_row:
            partition_top_k(best, count, max_per_row)
        for slot in range(min(count, max_per_row)):
            columns[nnz], values[nnz] = best[1][slot] * HASH_INVERSE - x * n, best[0][slot]
            nnz += 1
        indptr[x - start + 1] = nnz
    return values[:nnz].copy(), columns[:nnz].copy(), indptr


@kernel
def partition_top_k(entries: Arrays, count: int, k: int) -> tuple[float, int]:
    """Move the top `k` of the first `count` entries to the front, and return the k-th.

    This is quickselect with a branchless partition, which avoids branch mispredictions.
    """
    scores, keys = entries
    low, high = 0, count - 1
    while low < high:
        middle = (low + high) // 2
        pivot, pivot_key = scores[middle], keys[middle]
        scores[middle], keys[middle] = scores[high], keys[high]
        front = np.uint64(low)
        for slot in range(np.uint64(low), np.uint64(high)):
            score, key = scores[slot], keys[slot]
            scores[slot], keys[slot] = scores[front], keys[front]
            scores[front], keys[front] = score, key
            front += np.uint64((score > pivot) | ((score == pivot) & (key > pivot_key)))
        scores[high], keys[high] = scores[front], keys[front]
        scores[front], keys[front] = pivot, pivot_key
        pivot_index = int(np.int64(front))
        if pivot_index == k - 1:
            break
        low, high = (pivot_index + 1, high) if pivot_index < k - 1 else (low, pivot_index - 1)
    return scores[k - 1], keys[k - 1]


@kernel
def allocate_row(n: int) -> Arrays:
    """Allocate a sparse accumulator: the sums, the row that last wrote each, and the columns."""
    return np.empty(n), np.full(n, -1, np.int32), np.empty(n + 1, np.int32)


@kernel
def count_walks(left: Arrays, right: Arrays, x: int) -> int:
    """Count the terms in row `x` of `left·right`."""
    count = 0
    for z in left[1][left[0][x] : left[0][x + 1]]:
        count += right[0][z + 1] - right[0][z]
    return count


@kernel
def expand_row(left: Arrays, right: Arrays, x: int, row: Arrays, owner: int) -> int:
    """Accumulate row `x` of `left·right` in `row`, tagged `owner`, and return its entry count."""
    sums, owners, touched = row
    indptr, columns, values = right
    count = 0
    for step in range(left[0][x], left[0][x + 1]):
        z, weight = left[1][step], left[2][step]
        # Unsigned indices avoid numba's check for negative indices.
        for entry in range(np.uint32(indptr[z]), np.uint32(indptr[z + 1])):
            y = np.uint32(columns[entry])
            if owners[y] != owner:
                owners[y], sums[y], touched[count] = owner, 0, y
                count += 1
            sums[y] += weight * values[entry]
    return count


@kernel
def lookup_entry(left: Arrays, right: Arrays, x: int, y: int) -> float:
    indptr, columns, values = right
    total = 0.0
    for step in range(left[0][x], left[0][x + 1]):
        z = left[1][step]
        low, high = indptr[z], indptr[z + 1]
        while low < high:
            middle = low + (high - low) // 2
            low, high = (middle + 1, high) if columns[middle] < y else (low, middle)
        if low < indptr[z + 1] and columns[low] == y:
            total += left[2][step] * values[low]
    return total


@kernel
def score_low_rank(factors: Arrays, x: int, y: int) -> float:
    w, h = factors
    forward = backward = np.float32(0)
    for k in range(w.shape[1]):
        forward += w[x, k] * h[y, k]
        backward += h[x, k] * w[y, k]
    return float(forward + backward) / 2


@kernel
def multiply_rows(factors: Arrays, x: int, y: int) -> float:
    """Compute the entry (x, y) of `W·Hᵀ`."""
    w, h = factors
    total = np.float32(0)
    for k in range(w.shape[1]):
        total += w[x, k] * h[y, k]
    return float(total)


@kernel
def mask_known_links(constraints: Arrays, x: int, mask: np.ndarray) -> None:
    mask[x] = x
    for y in constraints[1][constraints[0][x] : constraints[0][x + 1]]:
        mask[y] = x


@kernel
def push_heap(heap: Arrays, score: float, pair: int) -> None:
    scores, keys = heap
    entry = score, pair * _HASH_MULTIPLIER
    if entry <= (scores[0], keys[0]):
        return
    slot = 0
    while 2 * slot + 1 < len(scores):
        child = 2 * slot + 1
        sibling = min(child + 1, len(scores) - 1)
        if (scores[sibling], keys[sibling]) < (scores[child], keys[child]):
            child = sibling
        if entry <= (scores[child], keys[child]):
            break
        scores[slot], keys[slot] = scores[child], keys[child]
        slot = child
    scores[slot], keys[slot] = entry
