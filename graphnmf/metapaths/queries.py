"""The query methods of a fitted `MultiWPathSim`. Nodes are specified by id or by unique name."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.fitting.model import Step, Steps, iter_single_threaded, run_steps
from graphnmf.limits import check_count
from graphnmf.metapaths.path_instances import find_top_instances
from graphnmf.metapaths.similarity.fusion import Fusion
from graphnmf.metapaths.target_relation import TargetRelation
from graphnmf.metapaths.top_k.ranking import TargetRanker
from graphnmf.metapaths.top_k.sorted_list import compute_ranks_and_ties
from graphnmf.network import Network
from graphnmf.network.pairs import encode_pairs
from graphnmf.network.relations import list_existing_relations
from graphnmf.schema.notation import MetaPathLike, build_word_notation, parse_path

MAX_CELLS = 200_000_000

NodeIds = Iterable[Hashable]


class QueryMixin:
    network_: Network
    fusion_: Fusion
    target_relation_: TargetRelation | None

    def similarity(self, sources: NodeIds, targets: NodeIds | None = None) -> pd.DataFrame:
        """Compute the similarity of each source to each target.

        Parameters
        ----------
        sources : iterable of node ids or names
            Nodes of the source type.
        targets : iterable of node ids or names, optional
            Nodes of the target type; by default all of them.

        Returns
        -------
        DataFrame of shape (n_sources, n_targets)
            The scores, labelled by node id.

        Raises
        ------
        InputError
            If a node is unknown or of another type, or the table would exceed 200 million scores.

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.MultiWPathSim(paths=["APA"]).fit(gn.load_sample("bibliography"))
        >>> model.similarity(["a1"], ["a1"]).round(6).to_numpy()
        array([[1.]])
        """
        schema, (source_type, target_type) = self.fusion_.schema, self.fusion_.endpoints
        rows = self._resolve_indices(sources, source_type)
        columns = self._resolve_indices(targets, target_type)
        _check_size(len(rows), len(columns))
        return pd.DataFrame(
            run_steps(self.fusion_.compute_scores(rows, columns)),
            index=schema.get_ids(source_type, rows),
            columns=schema.get_ids(target_type, columns),
            copy=False,
        )

    def most_similar(self, node: Hashable, n: int = 10, new_only: bool = False) -> pd.DataFrame:
        """Return the targets that are most similar to one node.

        Parameters
        ----------
        node : node id or name
            A node of the source type.
        n : int, default=10
            The maximum number of results. The node itself and targets that score 0 are omitted.
        new_only : bool, default=False
            Whether to omit the targets that the target relation already links to `node`.

        Returns
        -------
        DataFrame
            `id`, `name`, `score`, `rank`, `tied`, `known` and `existing_relations`, as in
            `top_similar`.

        Raises
        ------
        InputError
            If `node` is unknown or of another type, or `n` is negative.

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.MultiWPathSim("author").fit(gn.load_sample("bibliography"))
        >>> model.most_similar("a1", 3)["rank"].tolist()
        [1, 2, 3]
        """
        return to_single_source_table(self.top_similar(n, [node], new_only))

    def explain_scores(self, node: Hashable, n: int = 10, new_only: bool = False) -> pd.DataFrame:
        """Return one node's top results with each kept path's contribution to the score.

        Parameters
        ----------
        node, n, new_only
            As in `most_similar`.

        Returns
        -------
        DataFrame
            The columns of `top_similar`, followed by those of `shares`.

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.MultiWPathSim(paths=["APA"]).fit(gn.load_sample("bibliography"))
        >>> list(model.explain_scores("a1"))[-2:]
        ['existing_relations', 'author-paper-author']
        """
        table = self.top_similar(n, [node], new_only)
        return table.join(self.shares(node, table["target"]), on="target")

    def top_pairs(
        self, n: int = 10, sources: NodeIds | None = None, new_only: bool = False
    ) -> pd.DataFrame:
        """Return the results of `top_similar` with each pair once.

        Pairs are unordered, unless the target relation is directed.

        Parameters
        ----------
        n, sources, new_only
            As in `top_similar`.

        Returns
        -------
        DataFrame
            `source`, `target`, `score`, `known` and `existing_relations`.

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.MultiWPathSim("author").fit(gn.load_sample("bibliography"))
        >>> model.top_pairs(3, ["a1"]).shape
        (3, 5)
        """
        columns = ["source", "target", "score", "known", "existing_relations"]
        table = self.top_similar(n, sources, new_only)[columns]
        if self.target_relation_ and self.target_relation_.path.is_directed:
            return table
        sources, targets = (self.network_.positions(table[name]) for name in ("source", "target"))
        table = table[~pd.Index(encode_pairs((sources, targets))).duplicated()]
        table.attrs["directed"] = False
        return table

    def top_similar(
        self, n: int = 10, sources: NodeIds | None = None, new_only: bool = False
    ) -> pd.DataFrame:
        """Return the top targets of many sources, without materializing all pairs.

        Parameters
        ----------
        n : int, default=10
            The maximum number of results per source.
        sources : iterable of node ids or names, optional
            Nodes of the source type; by default all of them.
        new_only : bool, default=False
            Whether to omit the pairs that the target relation already links.

        Returns
        -------
        DataFrame
            `source`, `source_name`, `rank`, `target`, `target_name`, `score`, `tied`, `known` and
            `existing_relations`. Equal scores have the same rank and are ordered by decreasing
            degree. `tied` is also true for a tie with a target beyond the first `n`. `known` marks
            the pairs that the target relation already links, and `existing_relations` names the
            other relations that link the pair directly.

        Raises
        ------
        InputError
            If a node is unknown or of another type, `n` is negative, or the table would exceed 200
            million scores.

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.MultiWPathSim("author").fit(gn.load_sample("bibliography"))
        >>> model.top_similar(2, ["a1", "a2"])["source"].tolist()
        ['a1', 'a1', 'a2', 'a2']
        """
        return run_steps(self.top_similar_steps(n, sources, new_only))

    def top_similar_steps(
        self, n: int = 10, sources: NodeIds | None = None, new_only: bool = False
    ) -> Steps[pd.DataFrame]:
        """Run `top_similar` as a generator. Stop iterating to cancel.

        Parameters
        ----------
        n, sources, new_only
            As in `top_similar`.

        Returns
        -------
        generator of Step
            Yields progress steps. Its return value is the table of `top_similar`.

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.MultiWPathSim("author").fit(gn.load_sample("bibliography"))
        >>> "Scoring the pairs" in [step.phase for step in model.top_similar_steps(3)]
        True
        """
        check_count("n", n, minimum=0)
        schema, (source_type, target_type) = self.fusion_.schema, self.fusion_.endpoints
        indices, relation = self._resolve_indices(sources, source_type), self.target_relation_
        n = min(n, schema.count_nodes(target_type))
        _check_size(len(indices), n)
        excluded = relation.build_chain(schema) if relation and new_only else None
        ranker = TargetRanker(self.fusion_, excluded)
        # One extra result shows whether the last one ties with an omitted target.
        targets, scores = yield from iter_single_threaded(ranker.find_top_k(indices, n + 1))
        yield Step("Listing the results")
        ranks, tied = compute_ranks_and_ties(scores)
        cells = np.nonzero(scores[:, :n])
        sources, targets = indices[cells[0]], targets[cells]
        known = np.zeros(len(sources), dtype=bool)
        if relation and not new_only:
            known = yield from relation.are_linked(schema, sources, targets)
        pairs = schema.members[source_type][sources], schema.members[target_type][targets]
        direct = relation.hop.relation if relation and len(relation.path) == 1 else None
        return pd.DataFrame(
            {
                "source": schema.get_ids(source_type, sources),
                "source_name": schema.get_names(source_type, sources),
                "rank": ranks[cells],
                "target": schema.get_ids(target_type, targets),
                "target_name": schema.get_names(target_type, targets),
                "score": scores[cells],
                "tied": tied[cells],
                "known": known,
                "existing_relations": list_existing_relations(schema.network, pairs, direct),
            }
        )

    def shares(self, node: Hashable, targets: NodeIds) -> pd.DataFrame:
        """Compute each kept path's contribution to the scores of one node.

        Parameters
        ----------
        node : node id or name
            A node of the source type.
        targets : iterable of node ids or names
            Nodes of the target type.

        Returns
        -------
        DataFrame of shape (n_targets, n_kept_paths)
            The contributions. Each row sums to the similarity of `node` and that target.

        Raises
        ------
        InputError
            If a node is unknown or of another type.

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.MultiWPathSim(paths=["APA", "APVPA"], weighting="equal")
        >>> model.fit(gn.load_sample("bibliography")).shares("a1", ["a1"]).round(6).to_numpy()
        array([[0.5, 0.5]])
        """
        schema, (source_type, target_type) = self.fusion_.schema, self.fusion_.endpoints
        (source,) = self._resolve_indices([node], source_type)
        rows = self._resolve_indices(targets, target_type)
        path_names = map(build_word_notation(schema).format_path, self.fusion_.weights)
        return pd.DataFrame(
            self.fusion_.compute_contributions(source, rows),
            index=schema.get_ids(target_type, rows),
            columns=pd.Index(path_names, name="path"),
        )

    def instances(
        self, source: Hashable, target: Hashable, path: MetaPathLike, limit: int = 10
    ) -> pd.DataFrame:
        """Return the strongest instances of a meta-path between two nodes.

        Only instances through other nodes are listed: none revisits `source` or `target`.

        Parameters
        ----------
        source, target : node id or name
            The endpoints.
        path : str, tuple or MetaPath
            The meta-path. It need not be one of the model's.
        limit : int, default=10
            The maximum number of instances.

        Returns
        -------
        DataFrame
            `ids` and `names` (tuples of the nodes along an instance) and `strength` (the geometric
            mean of its forward and backward walk probabilities), by decreasing strength.

        Raises
        ------
        InputError
            If `path` is invalid, a node is unknown or of another type, or `limit` is negative.

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.MultiWPathSim("author").fit(gn.load_sample("bibliography"))
        >>> model.instances("a1", "a1", "APA", limit=1)["ids"][0][::2]
        ('a1', 'a1')
        """
        check_count("limit", limit, minimum=0)
        schema = self.fusion_.schema
        path = parse_path(schema, path)
        (source_index,) = self._resolve_indices([source], path.source)
        (target_index,) = self._resolve_indices([target], path.target)
        return find_top_instances(schema, path, (source_index, target_index), limit)

    def _resolve_indices(self, nodes: NodeIds | None, node_type: str) -> np.ndarray:
        """Return the indices of `nodes` within `node_type`; for None, all in network order."""
        schema = self.fusion_.schema
        if nodes is None:
            return np.argsort(self.network_.id_order[schema.members[node_type]])
        return schema.get_indices(nodes, node_type)


def to_single_source_table(top: pd.DataFrame) -> pd.DataFrame:
    """Convert a `top_similar` table to the columns of `most_similar`."""
    renamed = top.rename(columns={"target": "id", "target_name": "name"})
    return renamed[["id", "name", "score", "rank", "tied", "known", "existing_relations"]]


def _check_size(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"A table of {n_rows:,} by {n_columns:,} scores exceeds the limit of {MAX_CELLS:,}. "
            "Request fewer nodes, or only the top results of each with top_similar."
        )
