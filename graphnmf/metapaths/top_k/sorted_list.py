"""Fixed-size sorted top-k lists, and their tie-breaking rule."""

import numpy as np

from graphnmf.evaluation.metrics import compute_competition_ranks
from graphnmf.fitting.parallel import kernel
from graphnmf.schema.matrix_chain import CsrArrays

# The relative difference below which scores are equal up to the order of summation.
TIE_TOLERANCE = 1e-11


def compute_ranks_and_ties(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the competition ranks (1, 2, 2, 4) and a tie mask for rows of descending `scores`."""
    is_first = np.ones((len(scores), scores.shape[1] + 1), dtype=bool)
    is_first[:, 1:-1] = scores[:, 1:] <= scores[:, :-1] * (1 - TIE_TOLERANCE)
    return compute_competition_ranks(is_first[:, :-1]), ~(is_first[:, :-1] & is_first[:, 1:])


@kernel
def is_ranked_above(score: float, tie_rank: int, other_score: float, other_tie_rank: int) -> bool:
    """Compare by score, and then by lower tie rank. A score of 0 never ranks above another."""
    if score <= other_score * (1 - TIE_TOLERANCE):
        return False
    return score > other_score * (1 + TIE_TOLERANCE) or tie_rank < other_tie_rank


@kernel
def insert_sorted(
    targets: np.ndarray, scores: np.ndarray, tie_ranks: np.ndarray, target: int, score: float
) -> None:
    """Insert `target` into the sorted list, dropping the last entry, which it must outrank."""
    index = len(scores) - 1
    while index and is_ranked_above(
        score, tie_ranks[target], scores[index - 1], tie_ranks[targets[index - 1]]
    ):
        scores[index], targets[index] = scores[index - 1], targets[index - 1]
        index -= 1
    scores[index], targets[index] = score, target


@kernel
def keep_top_k(
    block: np.ndarray, tie_ranks: np.ndarray, targets: np.ndarray, scores: np.ndarray
) -> None:
    """Fill one top-k list per column of `block`. Most entries fail the first comparison."""
    last = scores.shape[1] - 1
    for target in range(len(block)):
        for source in range(block.shape[1]):
            score, worst = block[target, source], scores[source, last]
            if score > worst * (1 - TIE_TOLERANCE) and is_ranked_above(
                score, tie_ranks[target], worst, tie_ranks[targets[source, last]]
            ):
                insert_sorted(targets[source], scores[source], tie_ranks, target, score)


@kernel
def keep_sparse_top_k(
    rows: CsrArrays, tie_ranks: np.ndarray, targets: np.ndarray, scores: np.ndarray
) -> None:
    """Fill one top-k list per row of the sparse matrix `rows`."""
    indptr, indices, values = rows
    for source in range(len(targets)):
        for entry in range(indptr[source], indptr[source + 1]):
            target, score = np.int64(indices[entry]), values[entry]
            last_tie_rank = tie_ranks[targets[source, -1]]
            if is_ranked_above(score, tie_ranks[target], scores[source, -1], last_tie_rank):
                insert_sorted(targets[source], scores[source], tie_ranks, target, score)
