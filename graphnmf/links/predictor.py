"""The base class of link predictors: top lists, pair scores and weight predictions."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphnmf.caching import cached_property
from graphnmf.errors import InputError
from graphnmf.evaluation.precision_curve import attach_hit_rates
from graphnmf.evaluation.splits import resolve_directed
from graphnmf.fitting.model import Model, Steps, iter_single_threaded, run_steps
from graphnmf.fitting.parallel import map_blocks
from graphnmf.limits import check_count
from graphnmf.links.batching import RANKING_STEP, map_pairs
from graphnmf.links.cold_start.evaluation import (
    ColdStartAccuracy,
    compute_cold_hit_rates,
    run_cold_start_test,
)
from graphnmf.links.cold_start.votes import mark_cold_nodes
from graphnmf.links.explanation import summarize_support
from graphnmf.links.graph import LinkGraph
from graphnmf.links.scoring.per_node import rank_per_node
from graphnmf.links.scoring.ranking import RankedPairs, Ranking
from graphnmf.links.scoring.score_matrix import Scorer
from graphnmf.links.weight_regression import fit_weights
from graphnmf.network import Network
from graphnmf.network.pairs import Pairs
from graphnmf.network.relations import encode_node_types, find_subject_type, list_existing_relations
from graphnmf.parameters import document_parameters, parameter, text_parameter
from graphnmf.preprocessing.weight_threshold import get_removed_weights, has_removed_links

FitSteps = Steps[Scorer]
NodeIds = Iterable[Hashable]

DIRECTIONS = ("out", "in")
MATRIX_MAX_NODES = 10_000


@document_parameters
@dataclass(eq=False, kw_only=True)
class LinkPredictor(Model):
    """Base class of the models that score node pairs and predict link weights.

    A score ranks pairs; it is not a probability. All subclasses use the same weight regression.

    {parameters}

    Attributes
    ----------
    network_ : Network
        The training network.
    settings_ : LinkPredictor
        An unfitted copy with the parameters of the fit.
    history_ : DataFrame
        The loss and its terms per iteration. Empty for a non-iterative method.
    directed_ : bool
        Whether the model ranks ordered pairs: links from `source` to `target`.
    is_cold_ : ndarray of bool
        In node order, whether a node has no link to predict from, so that its predictions rest on
        attributes or other relations. False for all nodes of a type if none of them has either.
    stop_reason_ : str
        Why the fit stopped.
    ranking_ : Ranking
        The fitted scores, by node index.
    weight_model_ : object
        The regression model behind `predict_weights`.

    Examples
    --------
    >>> import graphnmf as gn
    >>> import networkx as nx
    >>> model = gn.WCN().fit(nx.path_graph("abcd"))
    >>> isinstance(model, gn.links.LinkPredictor)
    True
    """

    relation: str | tuple[str, str] | None = text_parameter(
        "Link to predict",
        "The type of link to predict and to test on: a relation, or two node types such as "
        "compound-disease. The other links are still used as input. On auto, any link.",
        extra_types=str | list | tuple,
    )
    directed: bool | None = parameter(
        None,
        "Directed",
        "Whether to predict each direction of a link separately. On auto, if the predicted links "
        "are directed.",
        (True, False),
        advanced=True,
    )

    def resolve_directed(self, network: Network) -> bool:
        """Return whether a fit on a network would rank ordered pairs.

        Parameters
        ----------
        network : Network
            The training network.

        Returns
        -------
        bool

        Raises
        ------
        InputError
            If `directed` is True and a link of the target relation is undirected.
        """
        return resolve_directed(network, self.relation, self.directed)

    def top_links(
        self, n: int = 20, node: Hashable | None = None, direction: str = "out"
    ) -> pd.DataFrame:
        """Return the highest-scoring missing links, best first.

        A pair is listed only if it outscores a pair with no supporting paths and its endpoints are
        within three hops or similar in attributes, so there can be fewer than `n` rows.

        Parameters
        ----------
        n : int, default=20
            The maximum number of rows.
        node : hashable, optional
            The id or name of a node. If given, only its candidates are ranked.
        direction : {"out", "in"}, default="out"
            Whether `node` is the `source` or the `target` of its pairs. In a directed model, "out"
            lists the nodes that it would link to, and "in" those that would link to it.

        Returns
        -------
        DataFrame
            `source`, `target`, `source_name`, `target_name`, `score` and the predicted `weight`. If
            a minimum weight removed links, `new` is False for those and `file_weight` is their
            weight. If the network has relations, `existing_relations` names those that already
            link the pair. If any node `is_cold_`, `cold_start` marks the pairs with such a node.

        Raises
        ------
        InputError
            If `n` is not a non-negative integer, or `node` or `direction` is unknown.

        Examples
        --------
        >>> import graphnmf as gn
        >>> import networkx as nx
        >>> model = gn.WCN().fit(nx.path_graph("abcd"))
        >>> model.top_links(node="a")[["target", "score"]].values.tolist()
        [['c', 2.0]]
        """
        return run_steps(self._build_top_table(n, node, direction))[0]

    def top_links_per_node(self, n: int = 10, nodes: NodeIds | None = None) -> pd.DataFrame:
        """Return each node's highest-scoring missing links, as `top_links` lists them for one node.

        Parameters
        ----------
        n : int, default=10
            The maximum number of rows per node.
        nodes : hashable or iterable of hashable, optional
            The ids or names of the source nodes. By default, all nodes.

        Returns
        -------
        DataFrame
            `source`, `target`, `source_name`, `target_name`, `rank` (from 1 for each source, equal
            for ties) and `score`, in the order of `nodes` and then by rank. If the network has
            relations, `existing_relations` names those that already link the pair. `cold_start` is
            as in `top_links`.

        Raises
        ------
        InputError
            If `n` is not a non-negative integer, or a node is unknown.

        Examples
        --------
        >>> import graphnmf as gn
        >>> import networkx as nx
        >>> model = gn.WCN().fit(nx.path_graph("abcd"))
        >>> model.top_links_per_node(1)["target"].tolist()
        ['c', 'd', 'a', 'b']
        """
        return run_steps(self.top_links_per_node_steps(n, nodes))

    def top_links_per_node_steps(
        self, n: int = 10, nodes: NodeIds | None = None
    ) -> Steps[pd.DataFrame]:
        """Run `top_links_per_node` as a cancellable generator.

        Parameters
        ----------
        n, nodes
            As in `top_links_per_node`.

        Yields
        ------
        Step
            Progress events. The generator's return value is the table of `top_links_per_node`.
        """
        check_count("n", n, minimum=0)
        network = self.network_
        indices = (
            np.arange(network.n_nodes) if nodes is None else pd.unique(network.positions(nodes))
        )
        top = yield from iter_single_threaded(rank_per_node(self.ranking_, indices, int(n)))
        return self._build_pair_table(top[:2], rank=top.ranks, score=top.scores)

    def predictions(
        self,
        n: int = 20,
        node: Hashable | None = None,
        hit_rates: pd.DataFrame | None = None,
        direction: str = "out",
    ) -> pd.DataFrame:
        """Return `top_links` with the rank and supporting paths of each pair.

        Parameters
        ----------
        n : int, default=20
            The maximum number of rows.
        node : hashable, optional
            The id or name of a node. If given, only its candidates are ranked.
        hit_rates : DataFrame, optional
            The precision curve from `graphnmf.links.hit_rates`.
        direction : {"out", "in"}, default="out"
            Whether `node` is the `source` or the `target` of its pairs.

        Returns
        -------
        DataFrame
            The columns of `top_links`, `rank` (equal for ties), `through` (the best paths, and any
            shared attributes) and `existing_relations` (empty text if nothing links the pair). With
            `hit_rates`, `hit_rate` is the curve's value at the pair's rank among all candidates. It
            is not the probability that the pair is linked. In a `cold_start` row, it is that of
            `assess_cold_start`, which this runs, at the pair's rank in the cold node's own list.

        Raises
        ------
        InputError
            If `n` is not a non-negative integer, or `node` or `direction` is unknown.

        Examples
        --------
        >>> import graphnmf as gn
        >>> import networkx as nx
        >>> model = gn.WCN().fit(nx.path_graph("abcd"))
        >>> model.predictions(node="a")["through"].tolist()
        ['b']
        """
        return run_steps(self.prediction_steps(n, node, hit_rates, direction))

    def prediction_steps(
        self,
        n: int = 20,
        node: Hashable | None = None,
        hit_rates: pd.DataFrame | None = None,
        direction: str = "out",
    ) -> Steps[pd.DataFrame]:
        """Run `predictions` as a cancellable generator.

        Parameters
        ----------
        n, node, hit_rates, direction
            As in `predictions`.

        Yields
        ------
        Step
            Progress events. The generator's return value is the table of `predictions`.
        """
        table, top = yield from self._build_top_table(n, node, direction)
        graph, network, through = self.ranking_.graph, self.network_.sorted_by_id, []
        pairs = self._to_id_order(top.sources, top.targets)
        for x, y in zip(*pairs, strict=True):
            through.append(summarize_support(network, graph, x, y))
            yield RANKING_STEP
        table = table.assign(rank=top.ranks, through=pd.Series(through, dtype="str"))
        if "existing_relations" not in table:
            table = table.assign(existing_relations="")
        ranks = top.ranks
        if node is not None and hit_rates is not None and not hit_rates.empty:
            ranks = yield from self.ranking_.estimate_ranks(top.scores)
        table = attach_hit_rates(table, hit_rates, ranks)
        if hit_rates is not None and "cold_start" in table and table["cold_start"].any():
            index = None if node is None else pairs[direction == "in"][0]
            rates = yield from compute_cold_hit_rates(self, pairs, index, direction)
            table["hit_rate"] = np.where(table["cold_start"], rates, table.get("hit_rate", np.nan))
        return table

    def assess_cold_start(
        self, node: Hashable | None = None, direction: str = "out"
    ) -> ColdStartAccuracy:
        """Measure the accuracy of the list of a node that has no link of the target relation.

        The model is refitted up to five times, each time without the target links of a tenth of
        the nodes. The result is cached.

        Parameters
        ----------
        node : hashable, optional
            The id or name of a node. The test holds out nodes of its type; by default, those of
            `split="node"`.
        direction : {"out", "in"}, default="out"
            Whether the held-out nodes are the `source` or the `target` of their lists.

        Returns
        -------
        ColdStartAccuracy

        Raises
        ------
        InputError
            If `node` or `direction` is unknown.

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.WNMF(attributes="skills").fit(gn.load_sample("advice"))
        >>> accuracy = model.assess_cold_start()
        >>> accuracy.recall_at_10 > 0
        True
        """
        return run_steps(self.cold_start_steps(node, direction))

    def cold_start_steps(
        self, node: Hashable | None = None, direction: str = "out"
    ) -> Steps[ColdStartAccuracy]:
        """Run `assess_cold_start` as a cancellable generator.

        Parameters
        ----------
        node, direction
            As in `assess_cold_start`.

        Yields
        ------
        Step
            Progress events. The generator's return value is the `ColdStartAccuracy`.
        """
        _check_direction(direction)
        network = self.network_
        node_type = find_subject_type(network, self.settings_.relation)
        if node is not None:
            index = self.ranking_.id_ranks[network.positions([node])[0]]
            code = self.ranking_.graph.node_types[index]
            node_type = encode_node_types(network)[1][code] if network.types else None
        key = node_type, direction if self.directed_ else "out"
        if key not in self._cold_start_results:
            self._cold_start_results[key] = yield from run_cold_start_test(self, *key)
        return self._cold_start_results[key]

    @cached_property
    def _cold_start_results(self) -> dict[tuple[str | None, str], ColdStartAccuracy]:
        return {}

    def score_pairs(self, sources: NodeIds, targets: NodeIds) -> np.ndarray:
        """Return the scores of node pairs.

        Parameters
        ----------
        sources, targets : hashable or iterable of hashable
            Node ids or names. A single node on either side is paired with every node on the other.

        Returns
        -------
        ndarray of float
            One score per pair.

        Raises
        ------
        InputError
            If a node is unknown, or the lengths differ and neither is 1.

        Examples
        --------
        >>> import graphnmf as gn
        >>> import networkx as nx
        >>> model = gn.WCN().fit(nx.path_graph("abcd"))
        >>> model.score_pairs("a", ["c", "d"]).tolist()
        [2.0, 0.0]
        """
        return self.ranking_.scorer.score_pairs(self._resolve_pairs(sources, targets))

    def score_matrix(self) -> pd.DataFrame:
        """Return the scores of all pairs, including existing links.

        Returns
        -------
        DataFrame
            A row per source and a column per target, by node id. Symmetric unless `directed_`.

        Raises
        ------
        InputError
            If the network has more than 10,000 nodes.

        Examples
        --------
        >>> import graphnmf as gn
        >>> import networkx as nx
        >>> model = gn.WCN().fit(nx.path_graph("abcd"))
        >>> float(model.score_matrix().loc["a", "c"])
        2.0
        """
        ids, ranks = self.network_.nodes.index, self.ranking_.id_ranks
        if len(ids) > MATRIX_MAX_NODES:
            raise InputError(
                f"A matrix of all scores is limited to {MATRIX_MAX_NODES:,} nodes; this network "
                f"has {len(ids):,}. Use top_links or score_pairs."
            )
        scores = np.empty((len(ids), len(ids)))

        def score_rows(start: int, stop: int) -> None:
            pairs = ranks[start:stop].repeat(len(ids)), np.tile(ranks, stop - start)
            scores[start:stop] = self.ranking_.scorer.score_pairs(pairs).reshape(-1, len(ids))

        map_blocks(score_rows, len(ids), 2**16 // len(ids))
        return pd.DataFrame(scores, index=ids, columns=ids, copy=False)

    def predict_weights(self, sources: NodeIds, targets: NodeIds) -> np.ndarray:
        """Predict the link weights of node pairs, within the range of the training weights.

        Parameters
        ----------
        sources, targets : hashable or iterable of hashable
            Node ids or names. A single node on either side is paired with every node on the other.

        Returns
        -------
        ndarray of float
            One weight per pair.

        Raises
        ------
        InputError
            If a node is unknown, or the lengths differ and neither is 1.

        Examples
        --------
        >>> import graphnmf as gn
        >>> import networkx as nx
        >>> model = gn.WCN().fit(nx.path_graph("abcd"))
        >>> model.predict_weights("a", "c").tolist()
        [1.0]
        """
        return self.weight_model_.predict_weights(self._resolve_pairs(sources, targets))

    def _fit_scores(self, graph: LinkGraph) -> FitSteps:
        raise NotImplementedError

    def _build_graph(self, network: Network) -> Steps[LinkGraph]:
        yield from ()
        return LinkGraph.from_network(network, self.relation, self.directed_)

    def _iter_fit_steps(self, network: Network) -> Steps[None]:
        self.directed_ = self.resolve_directed(network)
        graph = yield from self._build_graph(network.sorted_by_id)
        self.is_cold_ = mark_cold_nodes(graph)[np.argsort(network.id_order)]
        self.stop_reason_ = "Computed directly, with no iterations."
        scorer = yield from self._fit_scores(graph)
        self.weight_model_ = yield from fit_weights(graph.target_graph, self._make_rng())
        self.ranking_ = Ranking(scorer, graph, network.id_order)

    def _build_top_table(
        self, n: int, node: Hashable | None, direction: str
    ) -> Steps[tuple[pd.DataFrame, RankedPairs]]:
        check_count("n", n, minimum=0)
        _check_direction(direction)
        network, ranking = self.network_, self.ranking_
        index = None if node is None else network.positions([node])[0]
        top = yield from ranking.rank_pairs(int(n), index, direction)
        pairs, predict = (top.sources, top.targets), self.weight_model_.predict_weights
        weights = yield from map_pairs(predict, ranking.graph, self._to_id_order(*pairs))
        table = self._build_pair_table(pairs, score=top.scores, weight=weights)
        if has_removed_links(network):
            removed = get_removed_weights(network, pairs, self.relation, ordered=self.directed_)
            table = table.assign(new=np.isnan(removed), file_weight=removed)
        return table, top

    def _build_pair_table(self, pairs: Pairs, **columns: np.ndarray) -> pd.DataFrame:
        if self.is_cold_.any():
            columns["cold_start"] = self.is_cold_[pairs[0]] | self.is_cold_[pairs[1]]
        return build_pair_table(self.network_, pairs, self.directed_, **columns)

    def _build_summary(self) -> tuple[list[str], pd.DataFrame | None]:
        table = self.top_links(10).drop(columns=["source", "target"])
        return ["The likeliest missing links:"], table

    def _make_rng(self) -> np.random.Generator:
        return np.random.default_rng(self.random_state)

    def _resolve_pairs(self, sources: NodeIds, targets: NodeIds) -> Pairs:
        first, second = self.network_.positions(sources), self.network_.positions(targets)
        if len(first) != len(second) and 1 not in (len(first), len(second)):
            raise InputError(f"{len(first)} sources cannot be paired with {len(second)} targets.")
        return self._to_id_order(*np.broadcast_arrays(first, second))

    def _to_id_order(self, sources: np.ndarray, targets: np.ndarray) -> Pairs:
        return self.ranking_.id_ranks[sources], self.ranking_.id_ranks[targets]


def _check_direction(direction: str) -> None:
    if direction not in DIRECTIONS:
        raise InputError(f'direction must be "out" or "in", not {direction!r}.')


def build_pair_table(
    network: Network, pairs: Pairs, directed: bool, **columns: np.ndarray
) -> pd.DataFrame:
    """Return the ids and names of `pairs` of node indices, `columns`, and any other relations."""
    (sources, targets), ids = pairs, network.nodes.index
    names = {"source_name": network.names[sources], "target_name": network.names[targets]}
    table = pd.DataFrame({"source": ids[sources], "target": ids[targets], **names, **columns})
    table.attrs["directed"] = directed
    if network.relation is not None:
        relations = list_existing_relations(network, pairs, ordered=directed)
        table["existing_relations"] = pd.array(relations, dtype="str")
    return table
