"""The `Network` class, which all readers, models and writers share."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.caching import CachedPropertiesMixin, cached_property
from graphnmf.errors import InputError
from graphnmf.formatting import format_count, format_list
from graphnmf.html_repr import render_summary_html
from graphnmf.network import selection
from graphnmf.network.arcs import Arcs, list_arcs
from graphnmf.network.conversion import convert_to_networkx
from graphnmf.network.events import Events
from graphnmf.network.provenance import Provenance
from graphnmf.network.report import Report

if TYPE_CHECKING:
    import networkx

    from graphnmf.network.filtering import FilterStep


@dataclass(frozen=True, eq=False, repr=False)
class Network(CachedPropertiesMixin):
    """A network with positive weights and no self-loops. Treat it as immutable.

    Create one with `read_network`, `as_network` or `load_sample`. A link is an unordered pair of
    nodes. In a directed network it has one or two arcs, which `directed_edges` lists.

    Attributes
    ----------
    nodes : DataFrame
        Node attributes, indexed by id. The optional columns `name`, `type` and `label` hold the
        display name, the node type and the ground-truth class.
    source, target : ndarray of int, shape (n_edges,)
        The endpoints of each link as row indices of `nodes`, with `source < target`. Links are
        sorted by these indices.
    weight : ndarray of float, shape (n_edges,)
        The link weights.
    relation : Categorical or None
        The relation of each link. A pair of nodes has one link per relation.
    report : Report
        What was inferred, merged and dropped during reading and preprocessing.
    events : Events or None
        The timestamped rows or path instances that make up the links, if known.
    origin : Network or None
        For a projection, the heterogeneous network that it came from, with the same node ids.
    last_filter : FilterStep or None
        The last filter applied, which evaluation reapplies to the training data.
    provenance : Provenance
        Other input data that later stages need.
    arc_weight : ndarray of float, shape (n_edges, 2), or None
        The weight from `source` to `target` and the reverse, with 0 for an absent arc. Both are 0
        for an undirected link.

    Examples
    --------
    >>> import graphnmf as gn
    >>> network = gn.load_sample("karate")
    >>> network.n_nodes, network.n_edges, network.is_weighted
    (34, 78, True)
    >>> list(network.edges.columns)
    ['source', 'target', 'weight']
    """

    nodes: pd.DataFrame
    source: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    relation: pd.Categorical | None = None
    report: Report = field(default_factory=Report)
    events: Events | None = None
    origin: Network | None = None
    last_filter: FilterStep | None = None
    provenance: Provenance = field(default_factory=Provenance)
    arc_weight: np.ndarray | None = None

    def __repr__(self) -> str:
        return f"Network({self.n_nodes:,} nodes, {self.n_edges:,} edges)"

    def _repr_html_(self) -> str:
        traits = ["directed" if self.directed else "undirected"]
        traits += ["weighted" if self.is_weighted else "unweighted"]
        if self.time is not None:
            traits.append("dated")
        if self.types:
            traits.append(f"with the types {format_list(self.types, 8)}")
        if self.labels is not None:
            traits.append("with known classes")
        nodes, links = format_count(self.n_nodes, "node"), format_count(self.n_edges, "link")
        title = f"Network of {nodes} and {links}"
        return render_summary_html(title, [f"It is {', '.join(traits)}.", *self.report.notes[-5:]])

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return len(self.nodes)

    @property
    def n_edges(self) -> int:
        """The number of links."""
        return len(self.source)

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The edge list: `source` and `target` ids, `weight`, and any `relation` and `time`."""
        links = list_arcs((self.source, self.target), self.weight, None)
        return self._build_edge_table(links, self.time)

    @cached_property
    def is_directed_link(self) -> np.ndarray:
        """Whether each link is directed. One whose node types imply its direction is not."""
        if self.arc_weight is None:
            return np.zeros(self.n_edges, dtype=bool)
        return np.maximum(*self.arc_weight.T) > 0

    @cached_property
    def directed(self) -> bool:
        """Whether any link is directed."""
        return bool(self.is_directed_link.any())

    @cached_property
    def arcs(self) -> Arcs:
        """The rows of `directed_edges`, as arrays of node indices, weights and link indices."""
        return list_arcs((self.source, self.target), self.weight, self.arc_weight)

    @cached_property
    def directed_edges(self) -> pd.DataFrame:
        """Like `edges`, with one row for each direction. An undirected link has one row."""
        times = None
        if self.events and self.events.time is not None:
            by_arc = replace(self.events, link=self.event_arcs)
            times = by_arc.compute_first_times(len(self.arcs.links))
        return self._build_edge_table(self.arcs, times)

    @cached_property
    def event_arcs(self) -> np.ndarray:
        """For each of `events`, its index into `arcs`."""
        assert self.events is not None
        indices = np.zeros(2 * self.n_edges, dtype=np.int32)
        indices[self.arcs.slots] = np.arange(len(self.arcs.links))
        is_directed = self.is_directed_link[self.events.link]
        return indices[np.where(is_directed, self.events.arc, 2 * self.events.link)]

    @property
    def two_way_weights(self) -> np.ndarray:
        """Like `arc_weight`, but an undirected link has its weight in both directions."""
        weights = np.column_stack([self.weight, self.weight])
        if self.arc_weight is None:
            return weights
        return np.where(self.is_directed_link[:, None], self.arc_weight, weights)

    @cached_property
    def directed_adjacency(self) -> sparse.csr_array:
        """Like `adjacency`, with rows as sources. An undirected link runs both ways."""
        if self.arc_weight is None:
            return self.adjacency
        weights = self.two_way_weights
        pairs = np.r_[self.source, self.target], np.r_[self.target, self.source]
        matrix = sparse.csr_array((weights.T.ravel(), pairs), (self.n_nodes, self.n_nodes))
        matrix.eliminate_zeros()
        return matrix

    @property
    def reciprocity(self) -> float:
        """The fraction of directed arcs whose reverse exists too; 1 if there are none."""
        if self.arc_weight is None or not self.directed:
            return 1.0
        return float(2 - 2 * self.is_directed_link.sum() / np.count_nonzero(self.arc_weight))

    @cached_property
    def time(self) -> np.ndarray | None:
        """The earliest time of each link, in the unit of `Events.time`; None without times."""
        return self.events.compute_first_times(self.n_edges) if self.events else None

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """The symmetric weight matrix in node order, summed over relations."""
        shape = self.n_nodes, self.n_nodes
        upper = sparse.csr_array((self.weight, (self.source, self.target)), shape)
        return (upper + upper.T).tocsr()

    @cached_property
    def degrees(self) -> np.ndarray:
        """Each node's number of neighbours."""
        return np.diff(self.adjacency.indptr)

    @cached_property
    def components(self) -> np.ndarray:
        """Each node's connected component, numbered in order of first appearance."""
        # For a symmetric matrix, strong components are equivalent and avoid a transpose.
        _, labels = sparse.csgraph.connected_components(self.adjacency, connection="strong")
        return pd.factorize(labels)[0].astype(np.int32)

    @cached_property
    def is_weighted(self) -> bool:
        """Whether the link weights differ from each other."""
        return bool((self.weight != self.weight[:1]).any())

    @cached_property
    def names(self) -> np.ndarray:
        """Each node's display name: its `name`, or its id if it has none."""
        ids = self._text_ids.to_series(index=self.nodes.index)
        names = self.nodes["name"].astype("str").fillna(ids) if "name" in self.nodes else ids
        return names.to_numpy(dtype=object)

    @cached_property
    def types(self) -> list[str]:
        """The node types in alphabetical order; empty for an untyped network."""
        return sorted(self.nodes["type"].dropna().unique()) if "type" in self.nodes else []

    @property
    def labels(self) -> pd.Series | None:
        """Each node's ground-truth class, which may be missing; None if all are missing."""
        labels = self.nodes.get("label")
        return labels if labels is not None and labels.notna().any() else None

    @cached_property
    def fingerprint(self) -> str:
        """A SHA-256 digest of the content, used as the cache key. Equal for equal networks."""
        digest = hashlib.sha256(repr(list(self.nodes.columns)).encode())
        relations = [] if self.relation is None else [pd.Series(self.relation)]
        numbers = self.nodes.select_dtypes(["float64", "int64"], exclude="timedelta")
        others = self.nodes.drop(columns=numbers.columns).reset_index(drop=True)
        digest.update(repr(list(others.columns)).encode())
        tables = [others, self._text_ids, *relations]
        columns = [self.source, self.target, self.weight]
        columns += [column.to_numpy(float, na_value=np.nan) for _, column in numbers.items()]
        if self.directed:
            columns += [self.arcs.slots, self.arcs.weights, self.is_directed_link]
        if self.events:
            digest.update(repr((list(self.events.columns), self.events.is_date)).encode())
            columns += self.events.columns.values()
        if self.origin:
            digest.update(self.origin.fingerprint.encode())
        if self.last_filter:
            digest.update(f"{self.last_filter}{self.last_filter.unfiltered.fingerprint}".encode())
        # Links removed by a weight threshold affect results: predictions of them are flagged.
        for ids, *endpoints in self.provenance.below_cutoff:
            tables.append(ids)
            columns += endpoints
        for table in tables:
            digest.update(pd.util.hash_pandas_object(table.astype("str")).to_numpy())
        for column in columns:
            digest.update(np.ascontiguousarray(column).data)
        return digest.hexdigest()

    @cached_property
    def id_order(self) -> np.ndarray:
        """The node indices, sorted by id."""
        return argsort_ids(self._text_ids)

    @property
    def sorted_by_id(self) -> Network:
        """This network with its nodes sorted by id.

        Models are fitted on it, so that results do not depend on the row order of the input.
        """
        return self._reordered or self

    def positions(self, nodes: Iterable[Hashable]) -> np.ndarray:
        """Return the row indices of `nodes` in the node table.

        Parameters
        ----------
        nodes : iterable
            Node ids or unique node names. An id takes precedence over a name.

        Returns
        -------
        ndarray of int

        Raises
        ------
        InputError
            If a node does not exist or a name is ambiguous.

        Examples
        --------
        >>> import graphnmf as gn
        >>> gn.load_sample("karate").positions([1, 34]).tolist()
        [0, 33]
        """
        requested = as_index(nodes)
        indices = self.nodes.index.get_indexer(requested)
        if (missing := indices < 0).any():
            indices[missing] = self._text_ids.get_indexer(requested[missing].astype("str"))
        for index in np.flatnonzero(indices < 0):
            indices[index] = self._find_by_name(str(requested[index]))
        return indices

    def select_nodes(self, positions: np.ndarray) -> Network:
        """Return the subgraph induced by a set of nodes.

        Parameters
        ----------
        positions : ndarray of int or bool
            Node indices, whose order the result keeps, or a mask.

        Returns
        -------
        Network

        Examples
        --------
        >>> import graphnmf as gn
        >>> network = gn.load_sample("karate")
        >>> network.select_nodes(network.positions([1, 2, 3]))
        Network(3 nodes, 3 edges)
        """
        return selection.select_nodes(self, positions)

    def select_edges(self, rows: np.ndarray) -> Network:
        """Return the network with all nodes and a subset of the links.

        Parameters
        ----------
        rows : ndarray of int or bool
            Ascending row indices of `edges`, or a mask.

        Returns
        -------
        Network

        Examples
        --------
        >>> import graphnmf as gn
        >>> network = gn.load_sample("karate")
        >>> network.select_edges(network.weight >= 7)
        Network(34 nodes, 1 edges)
        """
        return replace(
            self,
            source=self.source[rows],
            target=self.target[rows],
            weight=self.weight[rows],
            relation=None if self.relation is None else self.relation[rows],
            events=self.events and self.events.select_links(rows, self.n_edges),
            arc_weight=None if self.arc_weight is None else self.arc_weight[rows],
        )

    def select_arcs(self, mask: np.ndarray) -> Network:
        """Return the network with all nodes and a subset of the arcs.

        Parameters
        ----------
        mask : ndarray of bool
            The rows of `directed_edges` to keep. A link that loses one of two arcs takes the
            weight of the other.

        Returns
        -------
        Network

        Examples
        --------
        >>> import graphnmf as gn
        >>> import networkx as nx
        >>> network = gn.as_network(nx.DiGraph(["ab", "ba", "bc"]))
        >>> network.select_arcs(network.directed_edges["source"].to_numpy() == "b").reciprocity
        0.0
        """
        return selection.select_arcs(self, mask)

    def select_events(self, mask: np.ndarray) -> Network:
        """Return the network formed by a subset of `events`, with weights scaled accordingly.

        Parameters
        ----------
        mask : ndarray of bool
            The events to keep. The network must have `events`.

        Returns
        -------
        Network

        Examples
        --------
        >>> import graphnmf as gn
        >>> network = gn.read_network(b"source,target,year\\na,b,2001\\nb,c,2002\\nc,d,2003")
        >>> network.select_events(network.events.time > 2001)
        Network(4 nodes, 2 edges)
        """
        return selection.select_events(self, mask)

    def to_networkx(self) -> networkx.Graph:
        """Convert to a networkx graph, with every node and link column as an attribute.

        Returns
        -------
        networkx.Graph
            A `DiGraph` if the network is directed, in which an undirected link runs both ways. A
            multigraph if any pair of nodes has several relations.

        Examples
        --------
        >>> import graphnmf as gn
        >>> gn.load_sample("karate").to_networkx().number_of_edges()
        78
        """
        return convert_to_networkx(self)

    def to_unweighted(self) -> Network:
        """Return a copy in which every link has weight 1.

        Returns
        -------
        Network

        Examples
        --------
        >>> import graphnmf as gn
        >>> gn.load_sample("karate").to_unweighted().is_weighted
        False
        """
        events = self.events and replace(self.events, weight=None)
        arc_weight = None if self.arc_weight is None else np.sign(self.arc_weight)
        return replace(self, weight=np.ones(self.n_edges), events=events, arc_weight=arc_weight)

    def to_undirected(self) -> Network:
        """Return the network without the directions of its links.

        Returns
        -------
        Network

        Examples
        --------
        >>> import graphnmf as gn
        >>> import networkx as nx
        >>> gn.as_network(nx.DiGraph(["ab", "bc"])).to_undirected().directed
        False
        """
        if self.arc_weight is None:
            return self
        events = self.events and replace(self.events, is_reversed=None)
        return replace(self, arc_weight=None, events=events)

    def with_note(self, note: str) -> Network:
        """Return a copy with `note` appended to its report."""
        return replace(self, report=replace(self.report, notes=[*self.report, note]))

    def with_provenance(self, **changes: Any) -> Network:
        """Return the same network with `changes` to the fields of its `provenance`."""
        return replace(self, provenance=replace(self.provenance, **changes))

    @cached_property
    def _text_ids(self) -> pd.Index:
        return self.nodes.index.astype("str")

    @cached_property
    def _reordered(self) -> Network | None:
        # Caching `self` would create a reference cycle, which delays freeing a large network.
        in_order = (np.diff(self.id_order) > 0).all()
        return None if in_order else self.select_nodes(self.id_order)

    def _build_edge_table(self, arcs: Arcs, times: np.ndarray | None) -> pd.DataFrame:
        ids = self.nodes.index
        edges = pd.DataFrame(
            {"source": ids[arcs.tails], "target": ids[arcs.heads], "weight": arcs.weights}
        )
        if self.relation is not None:
            edges["relation"] = self.relation[arcs.links]
        if self.events and times is not None:
            edges["time"] = pd.to_datetime(times, unit="s") if self.events.is_date else times
        return edges

    def _find_by_name(self, name: str) -> int:
        matches = np.flatnonzero(self.names == name)
        if len(matches) == 0:
            raise InputError(f"The network has no node “{name}”.")
        if len(matches) > 1:
            ids = ", ".join(self._text_ids[matches[:5]])
            raise InputError(f"{len(matches)} nodes are named “{name}”. Use an id instead: {ids}.")
        return int(matches[0])


def as_index(ids: Iterable[Hashable]) -> pd.Index:
    """Convert `ids` to a flat index. A tuple element is one id, and so is a scalar argument."""
    values = [ids] if np.isscalar(ids) else ids if hasattr(ids, "dtype") else list(ids)
    return pd.Index(values, name="id", tupleize_cols=False)


def argsort_ids(ids: pd.Index) -> np.ndarray:
    """Return the indices that sort `ids`: integers first, by value, then strings."""
    text = ids.astype("str")
    digits = np.where(text.str.isdecimal(), text.str.len(), np.iinfo(np.int32).max)
    alphabetical = text.argsort()
    return alphabetical[np.argsort(digits[alphabetical], kind="stable")]
