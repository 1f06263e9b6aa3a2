"""The baselines: the WNMF paper's nine local similarity indices and linear optimization, and L3.

The local indices use the raw weights, as their textbook definitions do. On a directed
network, their common neighbours are the intermediate nodes of the paths x → z → y.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy.linalg
from scipy import sparse

from graphnmf.errors import InputError
from graphnmf.fitting.model import Step
from graphnmf.links.batching import COUNTING_STEP, RANKING_STEP
from graphnmf.links.graph import LinkGraph, to_canonical_csr
from graphnmf.links.nmf.downweighting import build_target_matrix
from graphnmf.links.predictor import FitSteps, LinkPredictor
from graphnmf.links.scoring import local_indices
from graphnmf.links.scoring.common_neighbours import compute_clustering, count_triangles
from graphnmf.links.scoring.score_matrix import ScoreMatrix, ShiftedScores
from graphnmf.links.scoring.three_hop import build_three_hop_scores
from graphnmf.parameters import document_parameters, parameter

LO_MAX_NODES = 5_000
_LO_COST_PER_STEP = 3 * 10**9
_MIN_SQUARABLE_WEIGHT = 1e-150


class LocalIndex(LinkPredictor):
    """A sum over the common neighbours of a pair. `index` is a key of `DIVISORS`."""

    index: ClassVar[str]

    def _fit_scores(self, graph: LinkGraph) -> FitSteps:
        yield COUNTING_STEP
        graph = graph.to_undirected() if graph.is_bipartite else graph
        weights = local_indices.compute_neighbour_weights(graph, self.index)
        scores = self._build_two_hop_scores(graph, weights)
        scores = yield from local_indices.extend_if_bipartite(graph, scores)
        return (yield from scores.precompute_if_dense())

    def _build_two_hop_scores(self, graph: LinkGraph, weights: np.ndarray) -> ScoreMatrix:
        return local_indices.build_sum_index(graph, weights)


class _ReliableRoutes(LocalIndex):
    def _build_two_hop_scores(self, graph: LinkGraph, weights: np.ndarray) -> ScoreMatrix:
        max_weight = graph.weights.data.max()
        if not _MIN_SQUARABLE_WEIGHT < max_weight < 1 / _MIN_SQUARABLE_WEIGHT:
            raise InputError(
                f"This method multiplies weights, and the square of {max_weight:.3g} is outside "
                "the floating-point range. Rescale the weights, or use WNMF, which ranks them."
            )
        return local_indices.build_product_index(graph, weights)


class _MutualInformation(LocalIndex):
    """A local index whose terms are weighted by the mutual information of their neighbour."""

    def _fit_scores(self, graph: LinkGraph) -> FitSteps:
        if graph.is_bipartite:
            raise InputError(
                "This method cannot rank a two-mode network: it needs triangles, so all pairs "
                "would tie. WNMF, the ensemble and the other local methods can."
            )
        yield COUNTING_STEP
        clustering = compute_clustering(graph, (yield from count_triangles(graph, exact=True)))
        density = graph.weights.nnz / (graph.n_nodes * (graph.n_nodes - 1))
        information = np.log2(np.where(clustering > 0, clustering / density, 1))
        weights = local_indices.compute_neighbour_weights(graph, self.index) * information
        scores = yield from local_indices.build_sum_index(graph, weights).precompute_if_dense()
        return ShiftedScores(scores, np.log2(density))


class WCN(LocalIndex):
    """Weighted common neighbours.

    The score of nodes x and y is::

        Σ_z (w_xz + w_zy)

    where z ranges over the common neighbours of x and y, and w is a link weight. See
    `LinkPredictor` for the methods and fitted attributes.

    Parameters
    ----------
    relation : str or pair of str, optional
        The relation, or pair of node types, to predict. By default, any link.
    directed : bool, optional
        Whether to rank ordered pairs. By default, if the predicted links are directed.
    random_state : int, default=0
        The seed of the weight model and of evaluation splits.

    Examples
    --------
    >>> import graphnmf as gn
    >>> import networkx as nx
    >>> model = gn.WCN().fit(nx.Graph([(0, 1, {"weight": 2}), (1, 2, {"weight": 3})]))
    >>> round(model.score_pairs(0, 2).item(), 2)
    5.0
    """

    index = "wcn"


class WAA(LocalIndex):
    """Weighted Adamic–Adar index.

    The score of nodes x and y is::

        Σ_z (w_xz + w_zy) / ln(1 + s_z)

    where z ranges over the common neighbours of x and y, and w is a link weight. s_z is the
    strength (weighted degree) of z. See `LinkPredictor` for the methods and fitted attributes.

    Parameters
    ----------
    relation : str or pair of str, optional
        The relation, or pair of node types, to predict. By default, any link.
    directed : bool, optional
        Whether to rank ordered pairs. By default, if the predicted links are directed.
    random_state : int, default=0
        The seed of the weight model and of evaluation splits.

    Examples
    --------
    >>> import graphnmf as gn
    >>> import networkx as nx
    >>> model = gn.WAA().fit(nx.Graph([(0, 1, {"weight": 2}), (1, 2, {"weight": 3})]))
    >>> round(model.score_pairs(0, 2).item(), 2)
    2.79
    """

    index = "waa"


class WRA(LocalIndex):
    """Weighted resource allocation index.

    The score of nodes x and y is::

        Σ_z (w_xz + w_zy) / s_z

    where z ranges over the common neighbours of x and y, and w is a link weight. s_z is the
    strength (weighted degree) of z. See `LinkPredictor` for the methods and fitted attributes.

    Parameters
    ----------
    relation : str or pair of str, optional
        The relation, or pair of node types, to predict. By default, any link.
    directed : bool, optional
        Whether to rank ordered pairs. By default, if the predicted links are directed.
    random_state : int, default=0
        The seed of the weight model and of evaluation splits.

    Examples
    --------
    >>> import graphnmf as gn
    >>> import networkx as nx
    >>> model = gn.WRA().fit(nx.Graph([(0, 1, {"weight": 2}), (1, 2, {"weight": 3})]))
    >>> round(model.score_pairs(0, 2).item(), 2)
    1.0
    """

    index = "wra"


class RWCN(_ReliableRoutes):
    """Reliable-route weighted common neighbours.

    The score of nodes x and y is::

        Σ_z w_xz·w_zy

    where z ranges over the common neighbours of x and y, and w is a link weight. See
    `LinkPredictor` for the methods and fitted attributes.

    Parameters
    ----------
    relation : str or pair of str, optional
        The relation, or pair of node types, to predict. By default, any link.
    directed : bool, optional
        Whether to rank ordered pairs. By default, if the predicted links are directed.
    random_state : int, default=0
        The seed of the weight model and of evaluation splits.

    Examples
    --------
    >>> import graphnmf as gn
    >>> import networkx as nx
    >>> model = gn.RWCN().fit(nx.Graph([(0, 1, {"weight": 2}), (1, 2, {"weight": 3})]))
    >>> round(model.score_pairs(0, 2).item(), 2)
    6.0
    """

    index = "wcn"


class RWAA(_ReliableRoutes):
    """Reliable-route weighted Adamic–Adar index.

    The score of nodes x and y is::

        Σ_z w_xz·w_zy / ln(1 + s_z)

    where z ranges over the common neighbours of x and y, and w is a link weight. s_z is the
    strength (weighted degree) of z. See `LinkPredictor` for the methods and fitted attributes.

    Parameters
    ----------
    relation : str or pair of str, optional
        The relation, or pair of node types, to predict. By default, any link.
    directed : bool, optional
        Whether to rank ordered pairs. By default, if the predicted links are directed.
    random_state : int, default=0
        The seed of the weight model and of evaluation splits.

    Examples
    --------
    >>> import graphnmf as gn
    >>> import networkx as nx
    >>> model = gn.RWAA().fit(nx.Graph([(0, 1, {"weight": 2}), (1, 2, {"weight": 3})]))
    >>> round(model.score_pairs(0, 2).item(), 2)
    3.35
    """

    index = "waa"


class RWRA(_ReliableRoutes):
    """Reliable-route weighted resource allocation index.

    The score of nodes x and y is::

        Σ_z w_xz·w_zy / s_z

    where z ranges over the common neighbours of x and y, and w is a link weight. s_z is the
    strength (weighted degree) of z. See `LinkPredictor` for the methods and fitted attributes.

    Parameters
    ----------
    relation : str or pair of str, optional
        The relation, or pair of node types, to predict. By default, any link.
    directed : bool, optional
        Whether to rank ordered pairs. By default, if the predicted links are directed.
    random_state : int, default=0
        The seed of the weight model and of evaluation splits.

    Examples
    --------
    >>> import graphnmf as gn
    >>> import networkx as nx
    >>> model = gn.RWRA().fit(nx.Graph([(0, 1, {"weight": 2}), (1, 2, {"weight": 3})]))
    >>> round(model.score_pairs(0, 2).item(), 2)
    1.2
    """

    index = "wra"


class WMIWCN(_MutualInformation):
    """Weighted common neighbours with mutual information.

    The score of nodes x and y is::

        Σ_z log₂(C_z/p)·(w_xz + w_zy) + log₂ p

    where z ranges over the common neighbours of x and y, and w is a link weight. C_z is the
    clustering coefficient of z (the term is 0 if C_z is), and p is the network density. `fit`
    raises `InputError` on a two-mode network. See `LinkPredictor` for the methods and fitted
    attributes.

    Parameters
    ----------
    relation : str or pair of str, optional
        The relation, or pair of node types, to predict. By default, any link.
    directed : bool, optional
        Whether to rank ordered pairs. By default, if the predicted links are directed.
    random_state : int, default=0
        The seed of the weight model and of evaluation splits.

    Examples
    --------
    >>> import graphnmf as gn
    >>> len(gn.WMIWCN().fit(gn.load_sample("karate")).top_links(3))
    3
    """

    index = "wcn"


class WMIWAA(_MutualInformation):
    """Weighted Adamic–Adar index with mutual information.

    The score of nodes x and y is::

        Σ_z log₂(C_z/p)·(w_xz + w_zy) / ln(1 + s_z) + log₂ p

    where z ranges over the common neighbours of x and y, and w is a link weight. s_z is the
    strength (weighted degree) of z. C_z is the clustering coefficient of z (the term is 0 if C_z
    is), and p is the network density. `fit` raises `InputError` on a two-mode network. See
    `LinkPredictor` for the methods and fitted attributes.

    Parameters
    ----------
    relation : str or pair of str, optional
        The relation, or pair of node types, to predict. By default, any link.
    directed : bool, optional
        Whether to rank ordered pairs. By default, if the predicted links are directed.
    random_state : int, default=0
        The seed of the weight model and of evaluation splits.

    Examples
    --------
    >>> import graphnmf as gn
    >>> len(gn.WMIWAA().fit(gn.load_sample("karate")).top_links(3))
    3
    """

    index = "waa"


class WMIWRA(_MutualInformation):
    """Weighted resource allocation index with mutual information.

    The score of nodes x and y is::

        Σ_z log₂(C_z/p)·(w_xz + w_zy) / s_z + log₂ p

    where z ranges over the common neighbours of x and y, and w is a link weight. s_z is the
    strength (weighted degree) of z. C_z is the clustering coefficient of z (the term is 0 if C_z
    is), and p is the network density. `fit` raises `InputError` on a two-mode network. See
    `LinkPredictor` for the methods and fitted attributes.

    Parameters
    ----------
    relation : str or pair of str, optional
        The relation, or pair of node types, to predict. By default, any link.
    directed : bool, optional
        Whether to rank ordered pairs. By default, if the predicted links are directed.
    random_state : int, default=0
        The seed of the weight model and of evaluation splits.

    Examples
    --------
    >>> import graphnmf as gn
    >>> len(gn.WMIWRA().fit(gn.load_sample("karate")).top_links(3))
    3
    """

    index = "wra"


class L3(LinkPredictor):
    """Degree-normalized count of three-hop paths.

    The score of nodes x and y is::

        Σ_uv a_xu·a_uv·a_vy / √(k_u·k_v)

    where a is 1 for a link of the target relation, and k is a node's degree in it. Weights and
    other relations are ignored. On a directed network the paths are x → u ← v → y, with u's
    in-degree and v's out-degree. See `LinkPredictor` for the methods and fitted attributes.

    Parameters
    ----------
    relation : str or pair of str, optional
        The relation, or pair of node types, to predict. By default, any link.
    directed : bool, optional
        Whether to rank ordered pairs. By default, if the predicted links are directed.
    random_state : int, default=0
        The seed of the weight model and of evaluation splits.

    References
    ----------
    Kovács et al., Network-based prediction of protein interactions, Nature Communications, 2019.

    Examples
    --------
    >>> import graphnmf as gn
    >>> import networkx as nx
    >>> round(gn.L3().fit(nx.path_graph("abcd")).score_pairs("a", "d").item(), 2)
    0.5
    """

    def _fit_scores(self, graph: LinkGraph) -> FitSteps:
        yield COUNTING_STEP
        return (yield from build_three_hop_scores(graph.target_graph))


class Reciprocity(LinkPredictor):
    """The baseline that predicts the reverse of each one-way link of a directed network.

    The score of x → y is the weight of y → x. `fit` raises `InputError` if the predicted links are
    undirected. See `LinkPredictor` for the methods and fitted attributes.

    Parameters
    ----------
    relation : str or pair of str, optional
        The relation, or pair of node types, to predict. By default, any link.
    directed : bool, optional
        Whether to rank ordered pairs. By default, if the predicted links are directed.
    random_state : int, default=0
        The seed of the weight model and of evaluation splits.

    Examples
    --------
    >>> import graphnmf as gn
    >>> import networkx as nx
    >>> model = gn.links.Reciprocity().fit(nx.DiGraph(["ab", "ba", "bc"]))
    >>> model.top_links()[["source", "target"]].values.tolist()
    [['c', 'b']]
    """

    def _fit_scores(self, graph: LinkGraph) -> FitSteps:
        if graph.arcs is None:
            raise InputError("The reciprocity baseline needs directed links.")
        yield RANKING_STEP
        return ScoreMatrix.from_matrix(graph.arcs.T, is_directed=True)


@document_parameters
@dataclass(eq=False)
class LO(LinkPredictor):
    """Link prediction by linear optimization.

    The score matrix is::

        X·(αXᵀX + I)⁻¹·αXᵀX

    where X holds the rank-transformed weights. The computation is dense, so `fit` raises
    `InputError` above 5,000 nodes. See `LinkPredictor` for the methods and fitted attributes.

    {parameters}

    Examples
    --------
    >>> import graphnmf as gn
    >>> gn.LO(alpha=0.01).fit(gn.load_sample("karate")).score_matrix().shape
    (34, 34)
    """

    alpha: float = parameter(
        0.02,
        "Fit weight",
        "Small values count three-step paths; large ones copy the known links.",
        (0.0001, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 1.0),
        symbol="α",
        low=1e-6,
        high=1e3,
    )

    def _fit_scores(self, graph: LinkGraph) -> FitSteps:
        if graph.n_nodes > LO_MAX_NODES:
            raise InputError(
                f"LO inverts a dense matrix, so it takes at most {LO_MAX_NODES:,} nodes; this "
                f"network has {graph.n_nodes:,}. WNMF and the local methods have no such limit."
            )
        step = Step("Solving the linear system")
        yield step
        # The formula equals X − X·(αXᵀX + I)⁻¹.
        scores = build_target_matrix(graph).toarray()
        system = np.empty_like(scores)
        blocks = np.array_split(np.arange(graph.n_nodes), 1 + graph.n_nodes**3 // _LO_COST_PER_STEP)
        for rows in blocks:
            system[rows] = self.alpha * (scores.T[rows] @ scores)
            yield step
        system[np.diag_indices_from(system)] += 1
        cholesky = scipy.linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
        solved = []
        for rows in blocks:
            yield step
            correction = scipy.linalg.cho_solve(cholesky, scores[rows].T, check_finite=False).T
            solved.append(to_canonical_csr(scores[rows] - correction))
        return ScoreMatrix.from_matrix(sparse.vstack(solved), graph.is_directed)
