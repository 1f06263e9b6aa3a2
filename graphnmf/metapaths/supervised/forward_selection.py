"""Forward selection of feature groups for a ridge-penalized logistic regression."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.special import expit

from graphnmf.fitting.model import Step, Steps
from graphnmf.fitting.parallel import map_blocks
from graphnmf.metapaths.supervised.training_pairs import LEARNING_PHASE

_RIDGE_PENALTY = 3
# A further group must reduce the loss by this fraction of the total reduction, and by this amount.
_MIN_RELATIVE_GAIN, _MIN_LOSS_DROP = 0.001, 2
_MAX_NEWTON_STEPS, _MAX_HALVINGS, _TOLERANCE = 30, 30, 1e-4
_MAX_NNLS_STEPS = 10_000


@dataclass(frozen=True)
class LogisticModel:
    """logit = intercept + base features · coefficients + Σ selected group · its coefficients."""

    intercept: float
    coefficients: np.ndarray
    group_coefficients: dict[int, np.ndarray]


@dataclass(frozen=True)
class _Fit:
    """A fitted regression. `coefficients` starts with the intercept and is ≥ `lower_bounds`."""

    features: np.ndarray
    coefficients: np.ndarray
    lower_bounds: np.ndarray
    loss: float
    hessian: np.ndarray


def select_groups(
    base_features: np.ndarray,
    groups: np.ndarray,
    outcomes: tuple[np.ndarray, np.ndarray],
    costs: np.ndarray,
    lower_bounds: np.ndarray,
    max_groups: int,
) -> Steps[LogisticModel]:
    """Greedily add up to `max_groups` groups, by score statistic divided by `costs`.

    `groups` is examples by groups by features. `outcomes` holds each example's binary label and
    sample weight. `lower_bounds`, each 0 or −∞, constrain the coefficients of a group. The ridge
    penalty applies to standardized features.
    """
    labels, weights = outcomes
    base_features, base_means, base_scales = _standardize_features(base_features)
    groups, means, scales = _standardize_features(groups)
    initial = np.zeros(1 + base_features.shape[1])
    initial[0] = np.log(weights[labels].sum() / (weights[~labels].sum() or 1))
    features = np.c_[np.ones(len(base_features)), base_features]
    fit = yield from _fit_logistic(features, initial, np.full(len(initial), -np.inf), outcomes)
    selected: list[int] = []
    base_loss = fit.loss
    while len(selected) < max_groups:
        yield Step(LEARNING_PHASE)
        priorities = _compute_score_statistics(fit, groups, outcomes) / costs
        priorities[selected] = 0
        best = int(priorities.argmax())
        if priorities[best] == 0:
            break
        initial = np.r_[fit.coefficients, np.zeros(groups.shape[2])]
        features = np.c_[fit.features, groups[:, best]]
        bounds = np.r_[fit.lower_bounds, lower_bounds]
        extended = yield from _fit_logistic(features, initial, bounds, outcomes)
        min_drop = max(_MIN_RELATIVE_GAIN * (base_loss - extended.loss), _MIN_LOSS_DROP)
        if selected and fit.loss - extended.loss <= min_drop:
            break
        fit, selected = extended, [*selected, best]

    n_base = 1 + base_features.shape[1]
    slopes = fit.coefficients[1:n_base] / base_scales
    group_slopes = fit.coefficients[n_base:].reshape(-1, groups.shape[2]) / scales[selected]
    intercept = fit.coefficients[0] - slopes @ base_means - np.sum(group_slopes * means[selected])
    return LogisticModel(intercept, slopes, dict(zip(selected, group_slopes, strict=True)))


def _standardize_features(features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    means = features.mean(axis=0)
    standardized = np.subtract(features, means, order="C")
    scales = np.sqrt(np.einsum("e...,e...->...", standardized, standardized) / len(features)) + 0.01
    standardized /= scales
    return standardized, means, scales


def _compute_weighted_product(
    left: np.ndarray, weights: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """Compute `leftᵀ·diag(weights)·right` in blocks of rows that fit in the CPU cache."""

    def multiply_block(start: int, stop: int) -> np.ndarray:
        if left is right:
            # NumPy computes only half of the product of an array with its own transpose.
            scaled = left[start:stop] * np.sqrt(weights[start:stop, None])
            return scaled.T @ scaled
        return (left[start:stop] * weights[start:stop, None]).T @ right[start:stop]

    return np.add.reduce(map_blocks(multiply_block, len(weights)))


def _compute_score_statistics(
    fit: _Fit, groups: np.ndarray, outcomes: tuple[np.ndarray, np.ndarray]
) -> np.ndarray:
    """Return each group's maximum Rao score statistic over its features with a positive effect."""
    labels, weights = outcomes
    flat, probabilities = groups.reshape(len(groups), -1), expit(fit.features @ fit.coefficients)
    curvature = weights * probabilities * (1 - probabilities)
    covariance = _compute_weighted_product(fit.features, curvature, flat)
    explained = np.sum(covariance * np.linalg.solve(fit.hessian, covariance), axis=0)
    variances = np.einsum("e,ef,ef->f", curvature, flat, flat) + _RIDGE_PENALTY - explained
    gradients = np.maximum((weights * (labels - probabilities)) @ flat, 0)
    return (gradients**2 / variances).reshape(groups.shape[1:]).max(axis=1)


def _fit_logistic(
    features: np.ndarray,
    initial: np.ndarray,
    lower_bounds: np.ndarray,
    outcomes: tuple[np.ndarray, np.ndarray],
) -> Steps[_Fit]:
    """Fit by Newton's method, minimizing a quadratic model within the bounds in each iteration."""
    labels, weights = outcomes
    penalties = np.r_[1e-6, np.full(len(initial) - 1, _RIDGE_PENALTY)]

    def compute_loss(coefficients: np.ndarray) -> float:
        logits = features @ coefficients
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        log_loss = weights @ (softplus - labels * logits)
        return log_loss + penalties @ coefficients**2 / 2

    current, loss = initial, compute_loss(initial)
    for _ in range(_MAX_NEWTON_STEPS):
        yield Step(LEARNING_PHASE)
        probabilities = expit(features @ current)
        gradient = (weights * (probabilities - labels)) @ features + penalties * current
        curvature = weights * probabilities * (1 - probabilities)
        hessian = _compute_weighted_product(features, curvature, features) + np.diag(penalties)
        proposed = _minimize_quadratic(hessian, hessian @ current - gradient, lower_bounds == 0)
        for _ in range(_MAX_HALVINGS):
            if (new_loss := compute_loss(proposed)) <= loss:
                break
            proposed = (proposed + current) / 2
        current, loss, loss_drop = proposed, new_loss, loss - new_loss
        if loss_drop <= _TOLERANCE * loss:
            break
    return _Fit(features, current, lower_bounds, loss, hessian)


def _minimize_quadratic(
    hessian: np.ndarray, linear: np.ndarray, is_nonnegative: np.ndarray
) -> np.ndarray:
    """Minimize xᵀ·`hessian`·x / 2 − `linear`·x, subject to x ≥ 0 where `is_nonnegative`.

    With the constrained variables last, the Cholesky factor's last block involves only them.
    """
    from scipy.optimize import nnls

    order, n_free = np.argsort(is_nonnegative, kind="stable"), np.count_nonzero(~is_nonnegative)
    upper = cholesky(hessian[np.ix_(order, order)])
    rhs = solve_triangular(upper, linear[order], trans="T")
    free, bounded = slice(n_free), slice(n_free, None)
    solution = np.zeros(len(order))
    if n_free < len(order):
        solution[bounded], _ = nnls(upper[bounded, bounded], rhs[bounded], maxiter=_MAX_NNLS_STEPS)
    solution[free] = solve_triangular(upper[free, free], rhs[free] - upper[free] @ solution)
    return solution[np.argsort(order)]
