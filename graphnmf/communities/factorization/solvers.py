"""The base solver and the block coordinate descent solver for the M-NMF objective."""

from collections.abc import Generator, Iterator

import numpy as np

from graphnmf.communities.factorization.mean_field import MeanField
from graphnmf.communities.factorization.proximity import Proximity
from graphnmf.communities.factorization.soft_membership import SoftIndicator
from graphnmf.fitting.hals import update_hals
from graphnmf.fitting.model import Step
from graphnmf.fitting.operators import compute_gram, compute_inner_product
from graphnmf.fitting.parallel import kernel, run_ahead

FITTING_PHASE = "Fitting"
FITTING_STEP = Step(FITTING_PHASE)
# H has converged once the mean change of its rows is at most this multiple of `tol`.
_H_TOLERANCE_FACTOR = 5

# An iteration yields between passes over the graph, and returns the terms of the objective.
Iteration = Generator[Step, None, dict[str, float]]


class Solver:
    """Minimize ‖S − M·Uᵀ‖² + α‖H − U·Cᵀ‖² − β·tr(HᵀBH), one iteration at a time.

    It holds the factors, and the Gram matrices that both the updates and the loss use.
    """

    labels: np.ndarray
    UtU: np.ndarray
    MtM: np.ndarray
    error: float
    has_converged = False

    def __init__(self, S: Proximity, rank: int, alpha: float, rng: np.random.Generator) -> None:
        self.S, self.graph, self.alpha, self.rng = S, S.graph, float(alpha), rng
        buffers = (np.empty((len(self.graph), rank), dtype=np.float32) for _ in range(4))
        self.M, self.U, self._product, self._scratch = buffers

    def initialize_embedding(self) -> Iterator[None]:
        """Initialize M and U, which do not depend on the partition."""
        raise NotImplementedError

    def initialize_communities(
        self, labels: np.ndarray, resolution: float | np.ndarray, beta: float
    ) -> None:
        """Initialize C and H from `labels`."""
        self.beta = float(beta)
        self.C = np.zeros((labels.max() + 1, self.U.shape[1]), dtype=np.float32)

    def run_iteration(self, tol: float) -> Iteration:
        """Update every factor once."""
        raise NotImplementedError

    def get_indicator_columns(self, communities: np.ndarray) -> np.ndarray:
        """Return the columns `communities` of the row-normalized H."""
        raise NotImplementedError

    def compute_column_scales(self) -> np.ndarray:
        """Return scales for U's columns. Dividing M and C by them leaves the loss unchanged."""
        paired_squares = self.MtM.diagonal() + self.alpha * compute_gram(self.C).diagonal()
        squares = self.UtU.diagonal()
        is_used = (squares > 0) & (paired_squares > 0)
        scales = np.zeros(len(is_used), dtype=np.float32)
        targets = self._compute_column_weights() * paired_squares
        scales[is_used] = (targets[is_used] / squares[is_used]) ** 0.25
        return scales

    def finalize_factors(self) -> None:
        del self._product, self._scratch
        scales = self.compute_column_scales()
        self.U *= scales
        scales[scales == 0] = 1
        self.M /= scales
        self.C /= scales

    def fit_community_vectors(self, labels: np.ndarray) -> np.ndarray:
        """Return the C that best predicts `labels`, rather than H, from U."""
        C = np.zeros((labels.max() + 1, len(self.UtU)), dtype=np.float32)
        update_hals(
            C, self._sum_by_community(labels).astype(np.float32), compute_gram(self.U), n_sweeps=20
        )
        return C

    def _compute_column_weights(self) -> np.ndarray:
        """Return each column's target ratio of squared norms, U's to that of M and √α·C."""
        return np.ones(len(self.UtU))

    def _multiply_by_S(self, factor: np.ndarray) -> np.ndarray:
        return self.S.multiply(factor, self._product, self._scratch)

    def _sum_by_community(self, labels: np.ndarray) -> np.ndarray:
        """Return HᵀU for the one-hot H of `labels`, in float64 for communities of a million."""
        sums = np.zeros((labels.max() + 1, self.U.shape[1]))
        _add_rows_by_label(self.U, labels, sums)
        return sums

    def _compute_errors(self, SM: np.ndarray, HtU: np.ndarray, HH: float) -> dict[str, float]:
        """Return the two squared errors without forming an n×n or n×k matrix. `HH` is ‖H‖²."""
        C = self.C.astype(float)
        proximity = (
            self.S.squared_norm
            - 2 * compute_inner_product(self.U, SM)
            + np.vdot(self.MtM, self.UtU)
        )
        consensus = HH - 2 * np.vdot(C, HtU) + np.vdot(C @ self.UtU, C)
        self.error = max(proximity, 0.0) / self.S.squared_norm
        return {"proximity": max(proximity, 0.0), "consensus": self.alpha * max(consensus, 0.0)}


class BlockDescent(Solver):
    """Block coordinate descent, under which the loss never increases.

    The objective is the expectation over one-hot rows drawn from the soft H, minus their entropy.
    M, U and C are frozen once they converge, while the much cheaper updates of H continue.
    """

    @property
    def labels(self) -> np.ndarray:  # type: ignore[override]
        return self.H.labels

    def initialize_embedding(self) -> Iterator[None]:
        buffers = self._product, self._scratch
        columns = (yield from self.S.select_neighbourhoods(self.M, *buffers, self.rng)).tocoo()
        self.U.fill(0)
        self.U[columns.col, columns.row] = columns.data
        yield
        self.M.fill(0)
        self.UtU, self.MtM = compute_gram(self.U), np.zeros((self.M.shape[1],) * 2)
        yield
        yield from self.S.iter_multiply(self.U, *buffers)

    def initialize_communities(
        self, labels: np.ndarray, resolution: float | np.ndarray, beta: float
    ) -> None:
        super().initialize_communities(labels, resolution, beta)
        self.mean_field = MeanField(self.graph, labels, resolution)
        self.H: SoftIndicator = self.mean_field.H
        self._error_terms, self._factors_converged = {"proximity": np.inf, "consensus": 0.0}, False
        self._last_decrease = np.inf

    def run_iteration(self, tol: float) -> Iteration:
        mean_field = self.mean_field
        if not self._factors_converged:
            previous_error = sum(self._error_terms.values())
            yield from self.update_factors()
            self._check_convergence(previous_error - sum(self._error_terms.values()), tol)
        mean_field.agreement = 0.0
        # H takes half steps while U is still updated, and longer ones afterwards. A full step would
        # round the highest confidences to 1 and lose their order.
        step_size = 0.75 if self._factors_converged else 0.5
        sweep = mean_field.iter_guarded_sweep(self.U, self.C, self.alpha, self.beta, step_size)
        if not self._factors_converged:
            with run_ahead(sweep, self.graph.is_large):
                self.precompute_product()
        yield from (FITTING_STEP for _ in sweep)
        self._error_terms["consensus"] -= 2 * self.alpha * mean_field.agreement
        self.has_converged = (
            self._factors_converged and mean_field.mean_change <= _H_TOLERANCE_FACTOR * tol
        )
        return self._error_terms | {
            "modularity": -self.beta * mean_field.modularity,
            "entropy": 2 * mean_field.entropy,
        }

    def _check_convergence(self, decrease: float, tol: float) -> None:
        """Extrapolate the geometrically decaying `decrease`, to stop one iteration earlier."""
        decay = min(decrease / self._last_decrease, 1) if 0 < self._last_decrease < np.inf else 1
        # The floor stops a nearly exact fit from iterating on negligible errors.
        errors = max(sum(self._error_terms.values()), self.S.squared_norm / 100)
        self._last_decrease, self._factors_converged = decrease, decrease * decay <= tol * errors

    def get_indicator_columns(self, communities: np.ndarray) -> np.ndarray:
        selector = (np.arange(len(self.C))[:, None] == communities).astype(np.float32)
        columns = np.zeros((len(self.U), len(communities)), dtype=np.float32)
        return self.H.add_product(selector, columns, columns)

    def precompute_product(self) -> None:
        """Compute S·U for the next update of M. It does not use H, so it can overlap H's update."""
        self._multiply_by_S(self.U)

    def update_factors(self) -> Iterator[Step]:
        M, U, C = self.M, self.U, self.C
        update_hals(M, self._product, self.UtU, n_sweeps=2)
        yield FITTING_STEP
        self.MtM, SM = compute_gram(M), self._multiply_by_S(M)
        yield FITTING_STEP
        cross = self.H.add_product(self.alpha * C, SM, self._scratch)
        update_hals(U, cross, self.MtM + self.alpha * compute_gram(C), n_sweeps=2)
        yield FITTING_STEP
        self.UtU, HtU = compute_gram(U), self.H.multiply_transposed(U)
        update_hals(C, HtU.astype(np.float32), self.UtU, n_sweeps=5)
        self._error_terms = self._compute_errors(SM, HtU, len(U))

    def _compute_column_weights(self) -> np.ndarray:
        """Return the fraction of each column's sum of squares that the community means explain."""
        sums = self._sum_by_community(self.labels)
        explained = (1 / np.bincount(self.labels)) @ sums**2
        return explained / np.maximum(self.UtU.diagonal(), np.finfo(float).tiny)


@kernel
def _add_rows_by_label(rows: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            sums[labels[i], j] += rows[i, j]
