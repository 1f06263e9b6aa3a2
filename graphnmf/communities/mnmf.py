"""Modularized non-negative matrix factorization (Wang, Cui, Wang, Pei, Zhu and Yang, 2017)."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.communities.attribute_graph import FitGraph, build_fit_graph
from graphnmf.communities.factorization.overlap import find_overlaps
from graphnmf.communities.incidence import build_incidence
from graphnmf.communities.modularity.graph import build_linked_graph
from graphnmf.communities.modularity.initialization import Initializer, SignificanceCache
from graphnmf.communities.modularity.local_moving import Search
from graphnmf.communities.modularity.model_selection import Partition
from graphnmf.communities.modularity.significance import assess_gain, assess_partition
from graphnmf.communities.parameters import MNMFParameters
from graphnmf.communities.resolution_tables import ResolutionScan
from graphnmf.communities.restart import INITIAL_FACTORS_PHASE, Restart
from graphnmf.communities.tables import CommunityTables
from graphnmf.evaluation.partition_matching import mark_moved_nodes
from graphnmf.fitting.model import Step, Steps
from graphnmf.fitting.partitions import (
    UNASSIGNED,
    expand_to_nodes,
    renumber_by_size,
    renumber_labels,
)
from graphnmf.network import Network
from graphnmf.network.outlying_weights import find_weight_cap
from graphnmf.parameters import document_parameters


@dataclass(frozen=True, kw_only=True)
class FactorStep(Step):
    """A step that exposes the current factors, whose rows are the nodes at `positions`."""

    restart: Restart
    positions: np.ndarray


@document_parameters
@dataclass(eq=False)
class MNMF(MNMFParameters, CommunityTables):
    """Community detection and node embedding by modularized non-negative matrix factorization.

    Minimizes, over M, U, C ≥ 0 and H::

        ‖S − M·Uᵀ‖² + α·E‖H − U·Cᵀ‖² − β·E tr(HᵀBH) + 2·Σ τ·H·ln H

    S is the proximity matrix, B the modularity matrix and τ a node's mean link weight. Each row of
    H is a distribution over the communities, and E is the expectation over one-hot rows drawn from
    them. The `state` of each step from `steps` is the current labels, or None if they are
    unchanged. With `attributes`, S and B include links between nodes of similar attributes.

    {parameters}

    Attributes
    ----------
    labels_ : ndarray of shape (n_nodes,)
        Communities numbered by decreasing size; -1 for an unassigned node.
    membership_ : ndarray of shape (n_nodes, n_communities_)
        The soft memberships H.
    strength_ : ndarray of shape (n_nodes,)
        Membership confidence: each node's entry of H for its assigned community.
    sureness_ : float
        Mean membership confidence of the assigned nodes.
    also_in_ : ndarray of shape (n_nodes,)
        Each node's strongest secondary (overlapping) community, or -1.
    embedding_, basis_ : ndarray of shape (n_nodes, n_components_)
        The node embedding U and the basis M.
    community_vectors_ : ndarray of shape (n_communities_, n_components_)
        The community representations C.
    indicator_labels_ : ndarray of shape (n_nodes,)
        The argmax of H, which differs from `labels_` when those come from k-means.
    unmoved_share_ : float
        The fraction of nodes whose label in H is still the initial one.
    stability_ : ndarray of shape (n_nodes,) or None
        The fraction of the other restarts that keep each node with its community, matched one to
        one as in `evaluate_stability`; None if `n_starts` is 1.
    scales_ : DataFrame
        The resolution scan. Its column `evidence` is the description-length gain.
    verdict_ : {"clear", "chance", "too small"}
        The result of the null-model test: significant, not significant, or too few links to test.
        A partition far weaker than the network's significant communities is not significant.
    verdict_reason_ : str
        The statistics behind `verdict_`, as a sentence.
    is_undivided : bool
        Whether automatic model selection found no significant partition.
    n_communities_, n_components_ : int
        The number of communities and the embedding dimension that were used.
    beta_, resolution_ : float
        The modularity weight β and the resolution γ in B that were used. Nearly separate parts of
        the network each have their own γ, and this is that of the largest significant one.
    attribute_weight_ : float
        The weight w of the attributes that was used; 0 if they had no effect.
    modularity_ : float
        The modularity of `labels_` at γ = 1. Like `verdict_`, it refers to the links alone.
    error_ : float
        The relative reconstruction error ‖S − M·Uᵀ‖² / ‖S‖².
    history_ : DataFrame
        The loss and its terms, with one row per iteration.
    stop_reason_ : str
        Whether the fit converged or reached `max_iter`, as a sentence.
    network_ : Network
        The network that was fitted.
    settings_ : MNMF
        An unfitted copy of the model with the parameters of the fit.

    Raises
    ------
    InputError
        From `fit`, if a parameter is invalid, the network has no links, or `n_communities`
        exceeds the number of nodes with links or attributes.

    Examples
    --------
    >>> import graphnmf as gn
    >>> model = gn.MNMF(n_communities=2, n_components=8).fit(gn.load_sample("karate"))
    >>> model.embedding_.shape
    (34, 8)
    >>> model.n_communities_, model.verdict_
    (2, 'clear')
    """

    def _iter_fit_steps(self, network: Network) -> Steps[None]:
        data = yield from build_fit_graph(network, self)
        graph, positions = data.graph, data.positions
        graph.check_count(self.n_communities or 1)
        incidence = build_incidence(network, positions[data.linked_rows])
        cache = SignificanceCache()
        create_restart = partial(Restart, self, graph, None if data.attribute_weight else incidence)
        best_index, restart_labels = 0, list[np.ndarray]()
        if self.n_starts > 1:
            best_index, restart_labels = yield from self._run_restarts(create_restart, cache)
        restart = create_restart(best_index)
        for step in restart.steps(cache):
            labels = step.state
            if labels is not None:
                labels = expand_to_nodes(labels, positions, network.n_nodes, UNASSIGNED)
            if step.terms or step.phase == INITIAL_FACTORS_PHASE:
                yield FactorStep(
                    step.phase, step.terms, labels, restart=restart, positions=positions
                )
            else:
                yield Step(step.phase, state=labels)
        self._store_results(restart, data, restart_labels)
        for _ in self._assess_communities(restart, data, incidence):
            yield Step("Testing the communities against the links")
        yield Step("Done", state=self.labels_)

    def _run_restarts(
        self, create_restart: Callable[[int], Restart], cache: SignificanceCache
    ) -> Generator[Step, None, tuple[int, list[np.ndarray]]]:
        """Return the index of the best restart, and the labels of the others.

        These runs report no loss or labels. The caller repeats the best, so that `history_` is a
        single curve.
        """
        restart_labels, scores = [], []
        for index in range(self.n_starts):
            phase = f"Running restart {index + 1} of {self.n_starts}"
            restart = create_restart(index)
            yield from (Step(phase) for _ in restart.steps(cache))
            labels = restart.graph.label_unassigned(restart.assignment.labels)
            if index == 0:
                part = restart.initializer.principal
            # All are scored under one null model, which unrelated parts do not distort.
            result = Partition.from_labels(part.graph, renumber_labels(labels[part.nodes]), 1.0)
            restart_labels.append(restart.assignment.labels)
            # Modularity is comparable only between partitions with the same number of communities.
            scores.append(result.modularity if self.n_communities else result.dl_gain)
        best_index = int(np.argmax(scores))
        del restart_labels[best_index]
        return best_index, restart_labels

    def _store_results(
        self, restart: Restart, data: FitGraph, restart_labels: list[np.ndarray]
    ) -> None:
        positions = data.positions

        def to_node_order(values: np.ndarray, fill: float = 0) -> np.ndarray:
            return expand_to_nodes(values, positions, self.network_.n_nodes, fill)

        solver, assignment = restart.solver, restart.assignment
        self.labels_ = to_node_order(assignment.labels, UNASSIGNED)
        self.strength_ = to_node_order(assignment.strength)
        self.sureness_ = float(self.strength_[self.labels_ != UNASSIGNED].mean())
        self.embedding_, self.basis_ = to_node_order(solver.U), to_node_order(solver.M)
        self.community_vectors_ = assignment.vectors
        indicator_labels = restart.indicator_labels
        self.indicator_labels_ = to_node_order(renumber_by_size(indicator_labels), UNASSIGNED)
        self.indicator_labels_[self.labels_ == UNASSIGNED] = UNASSIGNED
        self.unmoved_share_ = float(np.mean(indicator_labels == restart.initial_labels))
        agreements = [~mark_moved_nodes(assignment.labels, labels) for labels in restart_labels]
        self.stability_ = to_node_order(np.mean(agreements, axis=0)) if restart_labels else None
        self.n_communities_, self.n_components_ = assignment.vectors.shape
        self.beta_, self.resolution_ = solver.beta, restart.resolution
        self.attribute_weight_, self.error_ = data.attribute_weight, solver.error
        self.stop_reason_ = restart.stop_reason
        self._positions, self._memberships = positions, assignment.memberships
        self._indicator_columns, self._indicator = assignment.columns, assignment.indicator
        self._overlaps = find_overlaps(data.links, assignment.labels[data.linked_rows])
        self._linked_positions = positions[data.linked_rows]
        self._is_undivided, self._names = restart.initializer.is_undivided, {}

    def _assess_communities(
        self, restart: Restart, data: FitGraph, incidence: sparse.csr_array | None
    ) -> Search[None]:
        """Set the modularities and the verdict, from the real links only."""
        search, labels = restart.initializer, data.get_link_labels(restart.assignment.labels)
        result = Partition.from_labels(data.links, labels, 1.0)
        self.modularity_ = result.modularity
        if self.use_weights and find_weight_cap(self.network_.weight) < self.network_.weight.max():
            self.modularity_ = build_linked_graph(self.network_)[0].compute_modularity(labels)
        levels, preferred_index = search.levels, search.levels.index(search.preferred)
        significance = None
        if data.attribute_weight:
            modularities = (
                data.links.compute_modularity(x.labels[data.linked_rows]) for x in levels
            )
            levels = [replace(x, modularity=q) for x, q in zip(levels, modularities, strict=True)]
            # A nearest-neighbour graph has communities even if the attributes are random.
            significance = assess_gain([result]) if incidence is None else None
            if significance is None:
                search = Initializer(data.links, incidence, None, None, search.create_rng)
                yield from search.run_search(SignificanceCache())
        self._scan = ResolutionScan(levels, levels[preferred_index])
        self.verdict_, self.verdict_reason_ = significance or assess_partition(
            search.significance, result, search.preferred
        )
        if data.attribute_weight:
            self.verdict_reason_ += " This test uses the links only, not the attributes."

    def _build_summary(self) -> tuple[list[str], pd.DataFrame | None]:
        headline = (
            f"Communities: {self.n_communities_:,}, with a modularity of {self.modularity_:.3f}."
        )
        return [headline, self.verdict_reason_], self.summary()
