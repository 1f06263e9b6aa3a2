"""Solvers for `min Σ Ωᵢⱼ·(X − W·Hᵀ)ᵢⱼ² + α(‖W‖² + ‖H‖²)` over W, H ≥ 0.

A solver updates the factors in place, and yields the loss terms after each iteration. On a large
network it also yields empty dicts within an iteration, as cancellation points.
"""

from collections.abc import Generator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphnmf.fitting.hals import update_hals
from graphnmf.fitting.operators import compute_gram, compute_inner_product, multiply_sparse
from graphnmf.fitting.parallel import kernel, map_blocks
from graphnmf.links.graph import to_canonical_csr, unpack_csr
from graphnmf.links.scoring.score_matrix import Factors

LossTerms = dict[str, float]
Iterations = Generator[LossTerms, None, None]

# An iteration with more multiplications is divided into several steps.
_MAX_STEP_MULTIPLICATIONS = 10**8
_BLOCKS_PER_COMPONENT, _MIN_NODES_FOR_SELECTION = 4, 2000


def solve_by_imputation(
    x: sparse.csr_array,
    downweights: sparse.csr_array,
    factors: Factors,
    alpha: float,
    is_symmetric: bool = True,
) -> Iterations:
    """Minimize the loss with `Ω = 1 − downweights` by majorization.

    Impute `Y = X + downweights∘W·Hᵀ`, whose unweighted loss is an upper bound on the weighted loss,
    and apply one HALS sweep to each factor. `is_symmetric` saves transposing X and Ω.
    """
    squares = float(x.data @ x.data)
    nodes = _select_strong_blocks(x, factors[0].shape[1])
    if nodes is None:
        return _iterate_imputation((x, downweights), squares, factors, alpha, is_symmetric)
    x, downweights = x[nodes][:, nodes], downweights[nodes][:, nodes]
    w, h = factors[0][nodes], factors[1][nodes]
    factors[0][:] = factors[1][:] = 0

    def iterate_on_blocks() -> Iterations:
        for terms in _iterate_imputation((x, downweights), squares, (w, h), alpha, is_symmetric):
            factors[0][nodes], factors[1][nodes] = w, h
            yield terms

    return iterate_on_blocks()


def _select_strong_blocks(x: sparse.csr_array, rank: int) -> np.ndarray | None:
    """Return the nodes of the connected components worth factorizing, or None for all nodes.

    A factorization reconstructs at most `rank` blocks of a block-diagonal matrix, those with the
    largest singular values. A block's root-mean-square row sum estimates its largest one.
    """
    n_kept = _BLOCKS_PER_COMPONENT * rank
    if x.shape[0] < _MIN_NODES_FOR_SELECTION:
        return None
    n_blocks, labels = connected_components(x, directed=False)
    if n_blocks <= n_kept:
        return None
    sizes = np.bincount(labels)
    strengths = np.bincount(labels, x.sum(axis=1) ** 2) / sizes
    is_kept = np.zeros(n_blocks, dtype=bool)
    for key in (strengths, sizes):  # A large, sparse block can have a dense part.
        is_kept[np.argsort(-key, kind="stable")[: n_kept // 2]] = True
    nodes = np.flatnonzero(is_kept[labels])
    return nodes if 2 * len(nodes) < len(labels) else None


def _iterate_imputation(
    matrices: tuple[sparse.csr_array, sparse.csr_array],
    squares: float,
    factors: Factors,
    alpha: float,
    is_symmetric: bool,
) -> Iterations:
    """Run `solve_by_imputation` on X and 1 − Ω. `squares` is the loss of zero factors."""
    w, h = factors
    by_row = by_column = [to_canonical_csr(matrix, np.float32) for matrix in matrices]
    if not is_symmetric:
        by_column = [to_canonical_csr(matrix.T, np.float32) for matrix in by_row]
    ridge = alpha * np.eye(w.shape[1])

    def multiply_imputed(other: np.ndarray, factor: np.ndarray) -> tuple[np.ndarray, float]:
        x, downweights = by_row if factor is w else by_column
        product, masked_sum = compute_masked_product(downweights, factor, other)
        return multiply_sparse(x, other, out=product, add=True), masked_sum

    pauses = _list_pauses(by_row[0], w)
    yield from pauses
    cross, gram_w = multiply_imputed(w, h)[0], compute_gram(w)
    while True:
        yield from pauses
        update_hals(h, cross, gram_w + ridge)
        gram_h = compute_gram(h)
        yield from pauses
        update_hals(w, multiply_imputed(h, w)[0], gram_h + ridge)
        yield from pauses
        (cross, masked_sum), gram_w = multiply_imputed(w, h), compute_gram(w)
        # ⟨cross, H⟩ is ⟨X, W·Hᵀ⟩ plus the down-weighted squares, which the loss subtracts only
        # once.
        error = squares - 2 * compute_inner_product(cross, h) + np.sum(gram_w * gram_h) + masked_sum
        yield _build_loss_terms(error, alpha * np.trace(gram_w + gram_h))


def solve_multiplicative(
    x: sparse.csr_array, omega: sparse.csr_array, factors: Factors, alpha: float
) -> Iterations:
    """Apply the paper's updates: `H ← H ∘ (Ω∘X)ᵀW / ((Ω∘W·Hᵀ)ᵀW + αH)`, and likewise for W.

    X and Ω must be symmetric.
    """
    w, h = factors
    target = omega.multiply(x)
    squares = float(target.multiply(x).sum())
    target, omega = to_canonical_csr(target, np.float32), to_canonical_csr(omega, np.float32)

    def update_factor(factor: np.ndarray, numerator: np.ndarray, fitted: np.ndarray) -> None:
        factor *= numerator / (fitted + alpha * factor + 1e-30)
        factor[factor < 1e-15] = 0  # Arithmetic on subnormal numbers is many times as slow.

    numerator, fitted = multiply_sparse(target, w), compute_masked_product(omega, h, w)[0]
    pauses = _list_pauses(omega, w)
    while True:
        yield from pauses
        update_factor(h, numerator, fitted)
        update_factor(w, multiply_sparse(target, h), compute_masked_product(omega, w, h)[0])
        yield from pauses
        numerator = multiply_sparse(target, w)
        fitted, fitted_squares = compute_masked_product(omega, h, w)
        error = squares - 2 * compute_inner_product(numerator, h) + fitted_squares
        penalty = alpha * (compute_inner_product(w, w) + compute_inner_product(h, h))
        yield _build_loss_terms(error, penalty)


def limit_iterations(iterations: Iterations, max_iter: int) -> Iterations:
    for terms in iterations:
        yield terms
        max_iter -= bool(terms)
        if max_iter == 0:
            return


def _list_pauses(matrix: sparse.csr_array, factor: np.ndarray) -> list[LossTerms]:
    """Return one empty dict if an iteration needs cancellation points, and otherwise none."""
    cost = (matrix.nnz + factor.size) * factor.shape[1]
    return [{}] if cost > _MAX_STEP_MULTIPLICATIONS else []


def initialize_factors(x: sparse.csr_array, rank: int, rng: np.random.Generator) -> Factors:
    """Draw uniform factors whose product has the mean of `x`. `rank` is capped at its size."""
    n = x.shape[0]
    rank = min(rank, n)
    w, h = rng.random((2, n, rank), np.float32) * np.float32(2 * np.sqrt(x.sum() / rank) / n)
    return w, h


def compute_row_dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)


def _build_loss_terms(error: float, penalty: float) -> LossTerms:
    return {"error": max(float(error), 0.0), "penalty": float(penalty)}


def compute_masked_product(
    mask: sparse.csr_array, w: np.ndarray, h: np.ndarray
) -> tuple[np.ndarray, float]:
    """Compute `(mask∘W·Hᵀ)·H` and `Σ mask∘(W·Hᵀ)²` in one pass over the entries of `mask`."""
    product = np.zeros_like(w)

    def add_rows(start: int, stop: int) -> float:
        return _add_masked_rows(unpack_csr(mask), w, h, product, start, stop)

    return product, sum(map_blocks(add_rows, len(w), 512))


@kernel
def _add_masked_rows(
    mask: tuple[np.ndarray, ...],
    w: np.ndarray,
    h: np.ndarray,
    product: np.ndarray,
    start: int,
    stop: int,
) -> float:
    indptr, columns, values = mask
    squares = 0.0
    for i in range(start, stop):
        # Processing four entries at a time overlaps their cache misses. Past the end of the row,
        # the last entry is repeated with a value of zero.
        last = indptr[i + 1] - 1
        for p in range(indptr[i], last + 1, 4):
            q, r, s = min(p + 1, last), min(p + 2, last), min(p + 3, last)
            a, b, c, d = columns[p], columns[q], columns[r], columns[s]
            fit_a = fit_b = fit_c = fit_d = np.float32(0)
            for k in range(w.shape[1]):
                fit_a += w[i, k] * h[a, k]
                fit_b += w[i, k] * h[b, k]
                fit_c += w[i, k] * h[c, k]
                fit_d += w[i, k] * h[d, k]
            ma, mb = fit_a * values[p], fit_b * values[q] * (q > p)
            mc, md = fit_c * values[r] * (r > q), fit_d * values[s] * (s > r)
            squares += ma * fit_a + mb * fit_b + mc * fit_c + md * fit_d
            for k in range(w.shape[1]):
                product[i, k] += ma * h[a, k] + mb * h[b, k] + mc * h[c, k] + md * h[d, k]
    return squares
