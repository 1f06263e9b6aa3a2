"""One restart of an M-NMF fit: initialization, iterations and label assignment."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

from graphnmf.communities.factorization.label_assignment import (
    Assignment,
    assign_from_embedding,
    assign_from_indicator,
)
from graphnmf.communities.factorization.multiplicative_updates import MultiplicativeUpdates
from graphnmf.communities.factorization.proximity import Proximity
from graphnmf.communities.factorization.solvers import FITTING_PHASE, BlockDescent, Solver
from graphnmf.communities.modularity.graph import WeightedGraph
from graphnmf.communities.modularity.initialization import Initializer, SignificanceCache
from graphnmf.communities.parameters import MAX_DIMENSIONS, MNMFParameters
from graphnmf.fitting.clustering import check_cluster_count
from graphnmf.fitting.model import Step, format_stop_reason
from graphnmf.fitting.parallel import run_ahead
from graphnmf.fitting.partitions import UNASSIGNED, make_singletons

INITIALIZATION_PHASE, INITIAL_FACTORS_PHASE = "Finding the initial partition", "Initial factors"
_SELECTION_STEP = Step("Selecting the number of communities")
# β = ln(ω_in/ω_out) suits a planted partition. Real links are less independent, so it is damped.
_BETA_DAMPING = 0.75
_PUBLISHED_BETA = 5.0
_DEFAULT_RANK = 100


class Restart:
    """A fit from one random stream. `steps` sets `solver`, `assignment` and `stop_reason`."""

    solver: Solver
    assignment: Assignment

    def __init__(
        self,
        settings: MNMFParameters,
        graph: WeightedGraph,
        incidence: sparse.csr_array | None,
        index: int,
    ) -> None:
        self.settings, self.graph = settings, graph
        self.is_published = settings.formulation == "published"
        self.uses_kmeans = self.is_published or settings.readout == "kmeans"
        self.has_random_init = self.is_published or settings.init == "random"
        self.rng = np.random.default_rng([settings.random_state, index])
        resolution = None if self.is_published else settings.resolution
        create_rng = partial(_create_search_rng, settings.random_state, index)
        self.initializer = Initializer(
            graph, incidence, settings.n_communities, resolution, create_rng
        )

    def steps(self, cache: SignificanceCache) -> Iterator[Step]:
        preparing = self._initialize_solver()
        # Random labels are drawn between the search and the factors, which must then be serial.
        with run_ahead(preparing, self.graph.is_large and not self.has_random_init):
            for state in self.initializer.run_search(cache):
                yield (
                    _SELECTION_STEP
                    if self.has_random_init
                    else Step(INITIALIZATION_PHASE, state=state)
                )
        labels = self.initializer.labels
        self.n_communities = self.settings.n_communities or int(labels.max()) + 1
        if self.uses_kmeans:
            check_cluster_count(len(self.graph), self.n_communities)
        if self.has_random_init:
            labels = self.rng.permutation(make_singletons(len(self.graph)) % self.n_communities)
        yield from (Step("Initializing the factors") for _ in preparing)
        self._initialize_communities(labels)
        yield Step(INITIAL_FACTORS_PHASE, state=self._get_current_labels())
        yield from self._iter_updates()
        self.solver.finalize_factors()
        self.indicator_labels = self.solver.labels
        if isinstance(self.solver, BlockDescent) and not self.uses_kmeans:
            self.assignment = assign_from_indicator(self.solver, self.n_communities)
        else:
            yield Step("Clustering the embedding")
            self.assignment = assign_from_embedding(
                self.solver, self.n_communities, self._kmeans_seed
            )

    def preview_labels(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the labels and membership confidences that the current iteration would give."""
        if isinstance(self.solver, BlockDescent) and not self.uses_kmeans:
            return self._get_current_labels(), self.solver.H.get_entries(self.solver.labels)
        preview = assign_from_embedding(
            self.solver, self.n_communities, self._kmeans_seed, is_final=False
        )
        return preview.labels, preview.strength

    def _get_current_labels(self) -> np.ndarray:
        labels = self.solver.labels
        return np.where(labels < self.n_communities, labels, UNASSIGNED)

    def _initialize_solver(self) -> Iterator[None]:
        """Build the solver. This needs no partition, so it can run during the search for one."""
        yield
        proximity = Proximity(self.graph, self.settings.eta)
        yield
        solver_class = MultiplicativeUpdates if self.is_published else BlockDescent
        self.solver = solver_class(proximity, self._choose_rank(), self.settings.alpha, self.rng)
        yield from self.solver.initialize_embedding()

    def _choose_rank(self) -> int:
        """Choose the embedding dimension. Only k-means needs one per community beyond the default.

        For a large graph it does not depend on the search, which may still be running.
        """
        settings, rank = self.settings, _DEFAULT_RANK
        if not self.graph.is_large:
            rank = min(rank, max(len(self.graph) // 3, self.n_communities))
        if self.uses_kmeans:
            rank = min(max(rank, settings.n_communities or 1), MAX_DIMENSIONS)
        return settings.n_components or rank

    def _initialize_communities(self, labels: np.ndarray) -> None:
        settings, initializer = self.settings, self.initializer
        partition, blocks = initializer.partition, initializer.blocks
        omega_in, omega_out = (
            initializer.principal.graph.compute_densities(partition.labels)
            if partition.n_communities > 1
            else self.graph.compute_densities(initializer.labels)
        )
        auto_beta = _BETA_DAMPING * abs(np.log(omega_in / omega_out))
        beta = _PUBLISHED_BETA if self.is_published else auto_beta
        self.resolution = 1.0 if self.is_published else settings.resolution or partition.resolution
        resolution: float | np.ndarray = self.resolution
        if blocks.any() and not self.has_random_init:
            # Scaling γ by the inverse of a block's volume fraction gives it its own null model.
            self.solver.graph = graph = self.graph.separate_blocks(blocks)
            volumes = np.bincount(blocks, graph.strengths)
            resolution = initializer.resolutions * graph.volume / volumes[blocks]
        self.solver.initialize_communities(
            labels, resolution, beta if settings.beta is None else settings.beta
        )
        self.initial_labels = self.solver.labels
        self._kmeans_seed = int(self.rng.integers(2**32))

    def _iter_updates(self) -> Iterator[Step]:
        loss, n_iterations, solver = np.inf, 0, self.solver
        for _ in range(self.settings.max_iter):
            terms = yield from solver.run_iteration(self.settings.tol)
            # Only rounding error can increase a descent's loss, so that iteration is skipped.
            if sum(terms.values()) <= loss or self.is_published:
                loss, n_iterations = sum(terms.values()), n_iterations + 1
                yield Step(FITTING_PHASE, terms, self._get_current_labels())
            if solver.has_converged:
                break
        converged = solver.has_converged or n_iterations < self.settings.max_iter
        self.stop_reason = format_stop_reason(n_iterations, converged)


def _create_search_rng(random_state: int, index: int) -> np.random.Generator:
    return np.random.default_rng([random_state, index]).spawn(1)[0]
