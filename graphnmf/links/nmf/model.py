"""Plain NMF, and the parameters and solver loop that it shares with WNMF."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.fitting.model import Step, Steps, format_stop_reason
from graphnmf.fitting.operators import with_values
from graphnmf.formatting import format_short_list
from graphnmf.links.batching import COUNTING_STEP
from graphnmf.links.graph import LinkGraph
from graphnmf.links.nmf import downweighting, solvers, tuning
from graphnmf.links.predictor import FitSteps, LinkPredictor
from graphnmf.links.scoring.ranking import Ranking
from graphnmf.links.scoring.score_matrix import Factors, LazyScores, ScoreMatrix
from graphnmf.links.validation_splits import MIN_VALIDATION_EDGES, iter_validation_splits
from graphnmf.parameters import document_parameters, parameter

_DEFAULT_TOL = 3e-3
_TUNING_ITERATIONS = 6
# A component is inactive if its entries sum to less than this fraction of the maximum of X.
_MIN_COMPONENT_MASS = 0.01
# A node belongs to a component if its loading exceeds this fraction of the maximum loading.
_MIN_RELATIVE_LOADING = 0.25


class Problem(NamedTuple):
    """The matrices of the objective, with nodes sorted by id: X, and Ω or its complement 1 − Ω."""

    x: sparse.csr_array
    omega: sparse.csr_array
    is_complement: bool


@dataclass(eq=False, kw_only=True)
class BaseNMF(LinkPredictor):
    """Base class of the link predictors that factorize the adjacency matrix."""

    if TYPE_CHECKING:
        problem_: Problem = field(init=False)

    n_components: int | None = parameter(
        None,
        "Rank",
        "The number of components: how many link patterns the model can learn.",
        (2, 5, *range(10, 101, 10), 150, 200),
        symbol="K",
        low=1,
        high=1000,
    )
    alpha: float | None = parameter(
        None,
        "Regularization",
        "Larger values keep only the strongest patterns, which guards against overfitting.",
        (0.0, 0.03, 0.3, 1.0, 3.0, 10.0, 30.0),
        symbol="α",
        high=1e6,
    )
    max_iter: int = parameter(
        60,
        "Max iterations",
        "The fit stops after this many iterations at the latest.",
        (1, 2, 5, *range(10, 101, 10), 200),
        low=1,
        advanced=True,
    )
    tol: float | None = parameter(
        None,
        "Tolerance",
        "The fit stops once an iteration adds less than this fraction to the total loss decrease.",
        (0.0, 1e-4, 1e-3, 1e-2, 0.1),
        high=1,
        advanced=True,
    )
    rho: float | None = parameter(
        None,
        "Reverse link weight",
        "How much a link also counts in the opposite direction (directed networks only).",
        (0.0, 0.1, 0.3, 0.5, 1.0),
        symbol="ρ",
        high=1,
        advanced=True,
    )
    reciprocation: float | None = parameter(
        None,
        "Reciprocation",
        "How much a link adds to the score of its reverse (directed networks only).",
        tuning.RECIPROCATION_GRID,
        symbol="r",
        high=1e6,
        advanced=True,
    )

    def compute_component_fractions(self) -> np.ndarray:
        """Compute each component's fraction of the sum of W·Hᵀ.

        Returns
        -------
        ndarray of shape (n_components_,)
            The fractions; 0 for a component that regularization has removed.
        """
        w, h = self.factors_
        sums = w.sum(axis=0, dtype=float) * h.sum(axis=0, dtype=float)
        is_active = sums > _MIN_COMPONENT_MASS * self.problem_.x.data.max()
        return np.where(is_active, sums / max(sums.sum(), 1e-30), 0)

    def components(self) -> pd.DataFrame:
        """List the active components and their highest-loading nodes, largest component first.

        Returns
        -------
        DataFrame
            `component` (the column of W and H), `share` (its fraction of the sum of W·Hᵀ), `links`
            (its top nodes in W) and `to` (its top nodes in H).

        Examples
        --------
        >>> import graphnmf as gn
        >>> list(gn.NMF(n_components=2).fit(gn.load_sample("karate")).components())
        ['component', 'share', 'links', 'to']
        """
        fractions, names = self.compute_component_fractions(), self.network_.names

        def format_members(loadings: np.ndarray) -> str:
            members = np.flatnonzero(loadings > _MIN_RELATIVE_LOADING * loadings.max())
            order = np.argsort(-loadings[members], kind="stable")
            return format_short_list(names[members[order]], 5)

        active = np.argsort(-fractions, kind="stable")[: np.count_nonzero(fractions)]
        w, h = self.factors_
        rows = [(k, fractions[k], format_members(w[:, k]), format_members(h[:, k])) for k in active]
        return pd.DataFrame(rows, columns=["component", "share", "links", "to"])

    def _fit_scores(self, graph: LinkGraph) -> FitSteps:
        self.alpha_ = (
            downweighting.get_default_alpha(graph) if self.alpha is None else float(self.alpha)
        )
        target, weights, tau = yield from self._tune_hyperparameters(graph)
        self.epsilon_, self.tau_ = weights.epsilon, self._resolve_tau(tau)
        if graph.is_directed:
            self.rho_, self.reciprocation_ = target.rho, weights.reciprocation
        yield COUNTING_STEP
        terms = yield from self._compute_terms(graph)
        factors, solver = yield from self._prepare_solver(graph, terms[0], target)
        local = with_values(terms[0], weights.epsilon * terms[0].data)  # Shares the indices.
        if terms[1].nnz or not weights.epsilon:
            local = local + weights.reciprocation * terms[1]
        similarity = terms[0] if self.tau_ else None
        del terms
        local, row_scales = yield from self._add_vote_terms(graph, local)
        local_scores = ScoreMatrix.from_matrix(local, graph.is_directed)

        def get_scores() -> ScoreMatrix:
            w, h = self._adjust_factors(factors)
            if row_scales is not None:
                w, h = w * row_scales[:, None], h * row_scales[:, None]
            return local_scores.with_factors((w, h))

        scores = yield from self._run_solver(graph, solver, factors, get_scores)
        if similarity is None:
            return scores
        if row_scales is not None:  # Votes rank the pairs of cold-start nodes.
            is_unscaled = sparse.diags_array(row_scales == 1, dtype=float)
            similarity = is_unscaled @ similarity @ is_unscaled
        return (yield from downweighting.boost_low_scores(scores, similarity, self.tau_))

    def _resolve_tau(self, tuned: float) -> float:
        return 0.0

    def _list_choices(self, graph: LinkGraph) -> tuple[Sequence[float], Sequence[bool]]:
        """Return the values of ε and of `pool_relations` that tuning chooses from."""
        return (0.0,), (False,)

    def _compute_similarity(self, graph: LinkGraph) -> Steps[sparse.csr_array]:
        """Compute Ŝ, which plain NMF lacks."""
        yield from ()
        return sparse.csr_array(graph.weights.shape)

    def _compute_downweights(
        self, graph: LinkGraph, similarity: sparse.csr_array
    ) -> sparse.csr_array:
        """Compute 1 − Ω."""
        return sparse.csr_array(graph.weights.shape)

    def _adjust_factors(self, factors: Factors) -> Factors:
        """Return the factors of the score, given those of the solver."""
        return factors

    def _add_vote_terms(
        self, graph: LinkGraph, local: sparse.csr_array
    ) -> Steps[tuple[sparse.csr_array, np.ndarray | None]]:
        """Return the sparse part of the score, and any scales for the rows of the factors."""
        yield from ()
        return local, None

    def _compute_terms(self, graph: LinkGraph) -> Steps[list[sparse.csr_array]]:
        return [(yield from self._compute_similarity(graph)), tuning.compute_reciprocation(graph)]

    def _prepare_solver(
        self, graph: LinkGraph, similarity: sparse.csr_array, target: tuning.TargetOptions
    ) -> Steps[tuple[Factors, solvers.Iterations]]:
        """Return the initial factors, and the solver that updates them in place."""
        yield COUNTING_STEP
        downweights = self._compute_downweights(graph, similarity)
        yield COUNTING_STEP
        x = downweighting.build_target_matrix(graph, *target)
        if target.rho:  # Only zeros of X can be down-weighted.
            downweights = downweights - downweights.multiply(x > 0)
        self.problem_ = Problem(x, downweights, is_complement=True)
        rank = self.n_components or downweighting.get_default_rank(graph)
        factors = solvers.initialize_factors(x, rank, self._make_rng())
        is_symmetric = not graph.is_directed
        return factors, solvers.solve_by_imputation(
            x, downweights, factors, self.alpha_, is_symmetric
        )

    def _tune_hyperparameters(self, graph: LinkGraph) -> Steps[tuning.Hyperparameters]:
        """Select the values that are on auto, by short fits with a tenth of the links held out."""
        rho, reciprocation = (self.rho, self.reciprocation) if graph.is_directed else (0.0, 0.0)
        epsilons, poolings = self._list_choices(graph)
        rhos = tuning.RHO_GRID if rho is None else (rho,)
        grids = epsilons, tuning.RECIPROCATION_GRID if reciprocation is None else (reciprocation,)
        targets = [tuning.TargetOptions(*options) for options in product(poolings, rhos)]
        n_test = graph.n_target_links // 10
        if max(map(len, (targets, *grids))) == 1 or n_test < MIN_VALIDATION_EDGES:
            defaults = zip(grids, tuning.get_default_weights(graph), strict=True)
            values = (grid[0] if len(grid) == 1 else default for grid, default in defaults)
            return tuning.Hyperparameters(targets[0], tuning.TermWeights(*values))
        yield tuning.TUNING_STEP
        rng, network = self._make_rng(), self.network_.sorted_by_id
        fold = rng.choice(graph.n_target_links, (1, n_test), replace=False)
        graph = replace(graph, attributes=None)  # A split would encode them again.
        split = next(iter_validation_splits(network, self.relation, graph, fold, rng))
        yield tuning.TUNING_STEP
        terms = yield from self._compute_terms(split.train)
        fits = {target: self._fit_briefly(split.train, terms[0], target) for target in targets}
        return (yield from tuning.select_hyperparameters(split, fits, terms, grids))

    def _fit_briefly(
        self, graph: LinkGraph, similarity: sparse.csr_array, target: tuning.TargetOptions
    ) -> Steps[ScoreMatrix]:
        factors, solver = yield from self._prepare_solver(graph, similarity, target)
        for _ in solvers.limit_iterations(solver, _TUNING_ITERATIONS):
            yield tuning.TUNING_STEP
        return ScoreMatrix.from_factors(self._adjust_factors(factors), graph.is_directed)

    def _is_converged(self, losses: list[float]) -> bool:
        # Relative to the total decrease: on a large network most of the loss is irreducible, so
        # every decrease is small relative to the loss itself.
        tol = _DEFAULT_TOL if self.tol is None else self.tol
        return tol > 0 and losses[-2] - losses[-1] <= tol * (losses[0] - losses[-1])

    def _run_solver(
        self,
        graph: LinkGraph,
        iterations: solvers.Iterations,
        factors: Factors,
        get_scores: Callable[[], ScoreMatrix],
    ) -> Steps[ScoreMatrix]:
        """Run `iterations` to convergence or `max_iter`. `get_scores` reads the current factors."""
        losses = []
        self.stop_reason_ = format_stop_reason(self.max_iter, converged=False)
        for terms in solvers.limit_iterations(iterations, self.max_iter):
            if not terms:
                yield Step("Factorizing")
                continue
            ranking = Ranking(LazyScores(get_scores), graph, self.network_.id_order, factors)
            yield Step("Factorizing", terms, ranking)
            losses.append(sum(terms.values()))
            if len(losses) > 1 and self._is_converged(losses):
                self.stop_reason_ = format_stop_reason(len(losses), converged=True)
                break
        iterations.close()  # Frees the solver's workspace, which is as large as the factors.
        yield Step("Factorizing")
        self.factors_ = tuple(factor[ranking.id_ranks] for factor in factors)
        self.n_components_ = factors[0].shape[1]
        return get_scores()


@document_parameters
@dataclass(eq=False)
class NMF(BaseNMF):
    """Link prediction by unweighted non-negative matrix factorization.

    The model minimizes::

        ‖X − W·Hᵀ‖² + α(‖W‖² + ‖H‖²)    over W, H ≥ 0

    where X holds the rank-transformed weights. The score matrix is `(W·Hᵀ + H·Wᵀ)/2`, or on a
    directed network `W·Hᵀ` plus a reciprocation term. See `LinkPredictor`
    for the methods and the other fitted attributes.

    {parameters}

    Attributes
    ----------
    factors_ : tuple of two ndarray of shape (n_nodes, n_components_)
        W and H, in node order.
    n_components_ : int
        The rank used.
    alpha_ : float
        The regularization strength used.
    rho_, reciprocation_ : float
        The ρ and r used. Only a directed fit sets them.
    history_ : DataFrame
        The training loss and its `error` and `penalty` terms per iteration.

    Examples
    --------
    >>> import graphnmf as gn
    >>> model = gn.NMF(n_components=4).fit(gn.load_sample("karate"))
    >>> model.factors_[0].shape, len(model.top_links(3))
    ((34, 4), 3)
    """
