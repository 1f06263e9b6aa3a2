"""Link prediction by weighted non-negative matrix factorization (Chen, Liu and Li, 2022)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from graphnmf.errors import InputError
from graphnmf.fitting.model import Steps, declare_formulation
from graphnmf.links.attributes.predictor import AttributePredictor
from graphnmf.links.batching import COUNTING_STEP
from graphnmf.links.graph import LinkGraph
from graphnmf.links.nmf import downweighting, solvers, tuning
from graphnmf.links.nmf.model import BaseNMF, Problem
from graphnmf.links.nmf.vote_terms import add_vote_terms
from graphnmf.links.predictor import FitSteps
from graphnmf.links.scoring import local_indices
from graphnmf.links.scoring.score_matrix import Factors, ScoreMatrix
from graphnmf.network import Network
from graphnmf.parameters import document_parameters, parameter

PUBLISHED_MAX_PAIRS = 25_000_000
_PUBLISHED_RANK, _PUBLISHED_ALPHA, _PUBLISHED_TOL = 60, 3.0, 1e-6


@document_parameters
@dataclass(eq=False)
class WNMF(AttributePredictor, BaseNMF):
    """Link prediction by weighted non-negative matrix factorization.

    The model minimizes::

        Σ Ωᵢⱼ·(X − W·Hᵀ)ᵢⱼ² + α(‖W‖² + ‖H‖²)    over W, H ≥ 0

    where X holds the link weights and Ω is derived from a local similarity index. In `steps`, the
    `state` of a step with a loss is a `Ranking`. With the published formulation, `fit` raises
    `InputError` if over 25 million pairs can have a common neighbour. See `LinkPredictor` for the
    methods and the other fitted attributes.

    {parameters}

    Attributes
    ----------
    factors_ : tuple of two ndarray of shape (n_nodes, n_components_)
        W and H, in node order.
    n_components_ : int
        The rank used.
    alpha_ : float
        The regularization strength used.
    epsilon_ : float
        The weight of the similarity in the score; 0 for the published formulation.
    tau_ : float
        The score towards which the similarity moves lower ones. The published formulation has none.
    rho_, reciprocation_ : float
        The ρ and r used. Only a directed fit sets them.
    attribute_weight_ : float
        The attribute weight used; 0 without `attributes`.
    history_ : DataFrame
        The training loss and its `error` and `penalty` terms per iteration.

    References
    ----------
    Chen, Liu and Li, Journal of Xihua University, 2022.

    Examples
    --------
    >>> import graphnmf as gn
    >>> model = gn.WNMF(n_components=4).fit(gn.load_sample("karate"))
    >>> model.factors_[0].shape, len(model.top_links(3))
    ((34, 4), 3)
    """

    similarity: str = parameter(
        "wra",
        "Similarity",
        "The local index that defines Ω: resource allocation, Adamic–Adar or common neighbours.",
        tuple(local_indices.DIVISORS),
    )
    gamma: float = parameter(
        0.03,
        "Similarity down-weighting",
        "How much less a missing link between similar nodes counts in the loss (recommended only).",
        (0.0, 0.01, 0.03, 0.1, 0.25, 0.5, 1.0, 3.0),
        symbol="γ",
        high=1e6,
        advanced=True,
    )
    epsilon: float | None = parameter(
        None,
        "Similarity weight",
        "How much the similarity itself adds to the score (recommended only).",
        (0.0, *tuning.EPSILON_GRID),
        symbol="ε",
        high=1e6,
        advanced=True,
    )
    formulation: str = declare_formulation(
        "The paper weights each pair's error by its similarity; the recommended model "
        "down-weights the missing links between similar nodes."
    )
    tau: float | None = parameter(
        None,
        "Low-score boost",
        "The similarity moves lower scores towards this one, which improves the lists of nodes "
        "with few links. On auto it is tuned with ε, and 0 if ε is set (recommended only).",
        (0.0, 0.05, 0.1, tuning.DEFAULT_TAU, 0.3, 0.5),
        symbol="τ",
        high=1,
        advanced=True,
    )

    @property
    def unused_parameters(self) -> tuple[str, ...]:
        """The names of the parameters that have no effect, given `formulation`."""
        return ("gamma", "epsilon", "tau") if self.formulation == "published" else ()

    def resolve_directed(self, network: Network) -> bool:
        """Return whether a fit on a network would rank ordered pairs.

        Parameters
        ----------
        network : Network
            The training network.

        Returns
        -------
        bool
            Always False for the published formulation.

        Raises
        ------
        InputError
            If `directed` is True, and the formulation or a link to predict is undirected.
        """
        if self.formulation != "published":
            return super().resolve_directed(network)
        if self.directed:
            message = 'formulation="published" is undirected, so it excludes directed=True.'
            raise InputError(message, parameters=["directed"])
        return False

    def _fit_scores(self, graph: LinkGraph) -> FitSteps:
        if self.formulation == "published":
            return self._fit_published(graph.with_scaled_weights())
        return super()._fit_scores(graph)

    def _list_choices(self, graph: LinkGraph) -> tuple[Sequence[float], Sequence[bool]]:
        epsilons = tuning.EPSILON_GRID if self.epsilon is None else (self.epsilon,)
        return epsilons, (False, True) if graph.layers else (False,)

    def _resolve_tau(self, tuned: float) -> float:
        if self.tau is not None:
            return self.tau
        return tuned if self.epsilon is None else 0.0

    def _compute_similarity(self, graph: LinkGraph) -> Steps[sparse.csr_array]:
        return downweighting.compute_relative_similarity(graph, self.similarity)

    def _compute_downweights(
        self, graph: LinkGraph, similarity: sparse.csr_array
    ) -> sparse.csr_array:
        return downweighting.compute_downweights(graph, similarity, self.gamma)

    def _adjust_factors(self, factors: Factors) -> Factors:
        return downweighting.adjust_for_leverage(factors, self.alpha_)

    def _add_vote_terms(
        self, graph: LinkGraph, local: sparse.csr_array
    ) -> Steps[tuple[sparse.csr_array, np.ndarray | None]]:
        return add_vote_terms(graph, local, self._make_rng())

    def _fit_published(self, graph: LinkGraph) -> FitSteps:
        if graph.attributes:
            message = 'formulation="published" uses only the links, so it excludes attributes.'
            raise InputError(message, parameters=["attributes"])
        yield COUNTING_STEP
        similarity = yield from local_indices.build_similarity(graph, self.similarity)
        n_pairs = min(similarity.walk_counts.sum(), graph.n_nodes**2)
        if n_pairs > PUBLISHED_MAX_PAIRS:
            raise InputError(
                f"The published formulation weights every pair with a common neighbour, and takes "
                f"at most {PUBLISHED_MAX_PAIRS:,} of them; this network has up to {n_pairs:,}. "
                "The recommended formulation has no such limit."
            )
        all_pairs = local_indices.with_all_candidates(graph)
        omega = yield from similarity.keep_top_k(all_pairs, graph.n_nodes)
        rank = self.n_components or _PUBLISHED_RANK
        factors = solvers.initialize_factors(graph.weights, rank, self._make_rng())
        self.alpha_, self.epsilon_ = _PUBLISHED_ALPHA if self.alpha is None else self.alpha, 0.0
        self.problem_ = Problem(graph.weights, omega, is_complement=False)
        solver = solvers.solve_multiplicative(graph.weights, omega, factors, self.alpha_)
        get_scores = partial(ScoreMatrix.from_factors, factors)
        return (yield from self._run_solver(graph, solver, factors, get_scores))

    def _is_converged(self, losses: list[float]) -> bool:
        if self.formulation == "published" and self.tol is None:
            return abs(losses[-2] - losses[-1]) < _PUBLISHED_TOL
        return super()._is_converged(losses)
