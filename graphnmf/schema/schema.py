"""The schema of a heterogeneous network: its node types, and one matrix per relation."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.caching import cached_property
from graphnmf.errors import InputError
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.schema.matrix_chain import Factor, MatrixChain

MatrixBuilder = Callable[["Schema", "Hop"], sparse.csr_array]

UNNAMED_RELATION = "unnamed"
FORWARD, UNDIRECTED, BACKWARD = 1, 0, -1
_NO_ROWS = np.empty(0, dtype=np.intp)


class Hop(NamedTuple):
    """A relation traversed from the node type `source` to the node type `target`.

    A directed relation has a `FORWARD` hop (cites) and a `BACKWARD` hop (cited by).
    An `UNDIRECTED` hop follows every link both ways.
    """

    source: str
    target: str
    relation: str
    direction: int = UNDIRECTED

    @classmethod
    def from_types(cls, source: str, target: str) -> Hop:
        """Return the hop that pools all relations between two types."""
        return cls(source, target, "-".join(sorted((source, target))))

    @property
    def reversed(self) -> Hop:
        return Hop(self.target, self.source, self.relation, -self.direction)

    @property
    def undirected(self) -> Hop:
        return self._replace(direction=UNDIRECTED)


class Schema:
    """The node types of a heterogeneous network and the relations between them.

    An unnamed relation is named after its two types. The nodes of each type have local indices
    in id order, which index the matrices. Nodes without a type are ignored.

    Parameters
    ----------
    network : Network or network-like
        A network whose nodes have types.

    Attributes
    ----------
    network : Network
        The network, with its nodes sorted by id.
    types : DataFrame
        The columns `type` and `nodes` (the node count).
    relations : DataFrame
        The columns `source_type`, `target_type`, `relation`, `links` (the number of linked pairs)
        and `directed`.
    members : dict of str to ndarray
        The indices in `network` of the nodes of each type.

    Raises
    ------
    InputError
        If the network has no node types.

    Examples
    --------
    >>> import graphnmf as gn
    >>> from graphnmf.metapaths import Schema
    >>> Schema(gn.load_sample("southern-women")).types
        type  nodes
    0  event     14
    1  woman     18
    """

    def __init__(self, network: NetworkLike) -> None:
        self.network = as_network(network).sorted_by_id
        if not self.network.types:
            raise InputError(
                "Meta-paths need a network whose nodes have types, such as author and paper. "
                "Add a node table with a “type” column, or read the links as two-mode."
            )
        self._type_codes, names = pd.factorize(self.network.nodes["type"], sort=True)
        self.members = {
            str(name): np.flatnonzero(self._type_codes == code) for code, name in enumerate(names)
        }
        self._local_indices = np.zeros(self.network.n_nodes, dtype=np.int32)
        for members in self.members.values():
            self._local_indices[members] = np.arange(len(members))
        self._edge_rows = self._group_links()
        self._matrix_cache: dict[tuple[MatrixBuilder, Hop], Factor] = {}
        self.norm_cache: dict[tuple[tuple[Factor, ...], int], Any] = {}

    @cached_property
    def types(self) -> pd.DataFrame:
        sizes = [(name, len(members)) for name, members in self.members.items()]
        return pd.DataFrame(sizes, columns=["type", "nodes"])

    @cached_property
    def relations(self) -> pd.DataFrame:
        columns = ["source_type", "target_type", "relation", "links", "directed"]
        records = [
            (*hop[:3], len(rows), self.is_directed(hop)) for hop, rows in self._edge_rows.items()
        ]
        return pd.DataFrame(records, columns=columns)

    @cached_property
    def hops(self) -> dict[str, list[Hop]]:
        """The outgoing hops of each node type. A directed relation has two, the forward first."""
        hops = [variant for hop in self._undirected_hops for variant in self.split_directions(hop)]
        return {name: [hop for hop in hops if hop.source == name] for name in self.members}

    @cached_property
    def _undirected_hops(self) -> list[Hop]:
        return sorted({*self._edge_rows, *(hop.reversed for hop in self._edge_rows)})

    @cached_property
    def tie_break_ranks(self) -> dict[str, np.ndarray]:
        """Each node's rank by descending degree within its type, used to break ties."""
        degrees = self.network.degrees
        return {
            name: np.argsort(-degrees[members], kind="stable").argsort()
            for name, members in self.members.items()
        }

    def get_hops(self, source: str, target: str) -> list[Hop]:
        """Return one undirected hop for each relation between two types."""
        return [hop for hop in self._undirected_hops if hop[:2] == (source, target)]

    def is_directed(self, hop: Hop) -> bool:
        """Return whether all the links of `hop` have a direction."""
        if not self.network.directed:
            return False
        rows = self.get_edge_rows(hop)
        return len(rows) > 0 and bool(self.network.is_directed_link[rows].all())

    def split_directions(self, hop: Hop) -> list[Hop]:
        """Return the forward and backward hops of a directed relation, and otherwise `[hop]`."""
        directions = (FORWARD, BACKWARD) if self.is_directed(hop) else (UNDIRECTED,)
        return [hop._replace(direction=direction) for direction in directions]

    def get_default_hop(self, source: str, target: str) -> Hop:
        """Return the hop between two types for a meta-path that names no relation."""
        hops = self.get_hops(source, target)
        return hops[0] if len(hops) == 1 else Hop.from_types(source, target)

    def get_pooled_hop(self, hop: Hop) -> Hop:
        """Return the default hop between the types of `hop`, in its direction if it has one."""
        default = self.get_default_hop(hop.source, hop.target)
        return default._replace(direction=hop.direction) if self.is_directed(default) else default

    def get_subject_type(self, hop: Hop) -> str | None:
        """Return the relation's source type in the input, as "drug" in drug-treats-disease."""
        subject = self.network.provenance.subjects.get(hop.relation)
        return subject if subject in hop[:2] else None

    def count_nodes(self, node_type: str) -> int:
        return len(self.members[node_type])

    def check_type(self, node_type: str) -> None:
        if node_type not in self.members:
            known = ", ".join(self.members)
            raise InputError(f"The network has no node type “{node_type}”. It has {known}.")

    def get_indices(self, nodes: Any, node_type: str) -> np.ndarray:
        """Return the local indices of `nodes` (ids or names), which must be of `node_type`."""
        positions = self.network.positions(nodes)
        invalid = positions[~np.isin(positions, self.members[node_type])]
        if len(invalid):
            raise InputError(f"“{self.network.names[invalid[0]]}” is not of type {node_type}.")
        return self._local_indices[positions]

    def get_ids(self, node_type: str, indices: np.ndarray) -> pd.Index:
        return self.network.nodes.index[self.members[node_type][indices]]

    def get_names(self, node_type: str, indices: np.ndarray) -> np.ndarray:
        return self.network.names[self.members[node_type][indices]]

    def get_class_codes(self, node_type: str) -> np.ndarray:
        """Return the ground-truth class code of each node of `node_type`, or −1 if missing."""
        members, labels = self.members[node_type], self.network.labels
        return np.full(len(members), -1) if labels is None else labels.iloc[members].factorize()[0]

    def get_edge_rows(self, hop: Hop) -> np.ndarray:
        """Return the rows of `network.edges` that `hop` traverses."""
        hop = hop.undirected
        is_pooled = hop == Hop.from_types(hop.source, hop.target)
        hops = self.get_hops(hop.source, hop.target) if is_pooled else [hop]
        rows = [self._edge_rows.get(min(member, member.reversed), _NO_ROWS) for member in hops]
        return np.concatenate([_NO_ROWS, *rows])

    def get_matrix(self, hop: Hop) -> sparse.csr_array:
        """Return the weight matrix of `hop`, with shape (source nodes, target nodes)."""
        return self.get_derived(Schema._build_matrix, hop)

    def get_derived(self, builder: MatrixBuilder, hop: Hop) -> sparse.csr_array:
        """Return `builder(self, hop)`, cached. The matrix is shared and must not be modified."""
        return self._get_factor(builder, hop).matrix

    def get_matrices(self, builder: MatrixBuilder, hops: Iterable[Hop]) -> list[sparse.csr_array]:
        return [self.get_derived(builder, hop) for hop in hops]

    def get_factors(self, builder: MatrixBuilder, hops: Iterable[Hop]) -> list[Factor]:
        return [self._get_factor(builder, hop) for hop in hops]

    def build_chain(self, builder: MatrixBuilder, hops: Iterable[Hop]) -> MatrixChain:
        return MatrixChain(self.get_factors(builder, hops))

    def _get_factor(self, builder: MatrixBuilder, hop: Hop) -> Factor:
        if (builder, hop) not in self._matrix_cache:
            self._matrix_cache[builder, hop] = Factor(builder(self, hop))
        return self._matrix_cache[builder, hop]

    def _build_matrix(self, hop: Hop) -> sparse.csr_array:
        if hop.direction == BACKWARD or (hop.source > hop.target and not hop.direction):
            return self.get_matrix(hop.reversed).T.tocsr()
        rows = self.get_edge_rows(hop)
        first, second = self.network.source[rows], self.network.target[rows]
        in_order = self._type_codes[first] == list(self.members).index(hop.source)
        sources = self._local_indices[np.where(in_order, first, second)]
        targets = self._local_indices[np.where(in_order, second, first)]
        shape = self.count_nodes(hop.source), self.count_nodes(hop.target)
        if not hop.direction:
            weights = self.network.weight[rows]
            matrix = sparse.csr_array((weights, (sources, targets)), shape, float)
            return (matrix + matrix.T).tocsr() if hop.source == hop.target else matrix
        along, against = self.network.two_way_weights[rows].T
        weights = np.where(in_order, along, against)
        if hop.source == hop.target:
            weights = np.r_[along, against]
            sources, targets = np.r_[sources, targets], np.r_[targets, sources]
        matrix = sparse.csr_array((weights, (sources, targets)), shape, float)
        matrix.eliminate_zeros()
        return matrix

    def _group_links(self) -> dict[Hop, np.ndarray]:
        """Group the edge rows by relation, keyed by the hop with its types in sorted order."""
        network, types = self.network, ["", *self.members]
        first, second = self._type_codes[network.source] + 1, self._type_codes[network.target] + 1
        relation = network.relation
        names = [UNNAMED_RELATION, *map(str, [] if relation is None else relation.categories)]
        shape = len(types), len(types), len(names)
        keys = (np.minimum(first, second) * len(types) + np.maximum(first, second)) * len(names)
        if relation is not None:
            keys += relation.codes + 1
        groups = {}
        for key, rows in pd.Series(keys).groupby(keys).indices.items():
            low, high, name = np.unravel_index(key, shape)
            if low > 0:
                hop = Hop.from_types(types[low], types[high])
                hop = hop if relation is None else hop._replace(relation=names[name])
                groups[min(hop, hop.reversed)] = rows
        return dict(sorted(groups.items()))
