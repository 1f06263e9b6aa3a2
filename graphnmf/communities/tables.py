"""The result accessors of a fitted `MNMF`."""

from collections.abc import Hashable, Mapping
from copy import copy
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.attributes import NodeEncoding, iter_encoding_steps
from graphnmf.attributes.explanation import describe_shared_features
from graphnmf.caching import cached_property
from graphnmf.communities.factorization.label_assignment import Memberships
from graphnmf.communities.resolution_tables import ResolutionScan
from graphnmf.communities.summary import summarize_communities
from graphnmf.errors import InputError
from graphnmf.fitting.model import run_steps
from graphnmf.fitting.partitions import UNASSIGNED, expand_to_nodes
from graphnmf.formatting import quote_value
from graphnmf.limits import check_count
from graphnmf.network import Network

MAX_CELLS = 10**8


class CommunityTables:
    """Mixin that derives tables from the fitted attributes of `MNMF`."""

    settings_: Any
    network_: Network
    labels_: np.ndarray
    strength_: np.ndarray
    embedding_: np.ndarray
    community_vectors_: np.ndarray
    stability_: np.ndarray | None
    attribute_weight_: float
    _is_undivided: bool
    # The rows of `_memberships` and `_scan` are the fitted nodes, at `_positions`.
    _memberships: Memberships
    _scan: ResolutionScan
    _positions: np.ndarray
    # The rows of `_overlaps` are the non-isolated nodes, at `_linked_positions`.
    _overlaps: sparse.csr_array
    _linked_positions: np.ndarray
    _names: dict[int, str]

    @property
    def membership_(self) -> np.ndarray:
        """The soft membership matrix H, of shape (n_nodes, n_communities_), built on each access.

        Rows sum to 1, or to 0 for an unassigned node. Raises `InputError` above 10⁸ entries.
        """
        if len(self.embedding_) * len(self.community_vectors_) > MAX_CELLS:
            raise InputError(
                f"Soft memberships are limited to {MAX_CELLS:,} pairs of a node and a community. "
                "Lower n_communities, or keep only the largest component.",
                parameters=["n_communities"],
            )
        return self.get_membership_rows(np.arange(len(self.labels_)))

    def get_membership_rows(self, positions: np.ndarray) -> np.ndarray:
        """Return rows of `membership_`, without its size limit.

        Parameters
        ----------
        positions : ndarray of int
            Row positions in the node table.

        Returns
        -------
        ndarray of shape (len(positions), n_communities_)

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.MNMF(2).fit(gn.load_sample("karate"))
        >>> model.get_membership_rows(model.network_.id_order[:3]).shape
        (3, 2)
        """
        n_communities = len(self.community_vectors_)
        rows, is_assigned = (
            np.zeros((len(positions), n_communities)),
            self.labels_[positions] != UNASSIGNED,
        )
        linked = self._to_node_order(np.arange(len(self._positions)))[positions[is_assigned]]
        rows[is_assigned] = self._memberships.get_rows(linked, n_communities)
        return rows

    @property
    def is_undivided(self) -> bool:
        """Whether automatic model selection found no partition that beats the null model."""
        return self._is_undivided

    @property
    def also_in_(self) -> np.ndarray:
        """Each node's strongest secondary (overlapping) community; -1 if it has none."""
        has_overlap = np.diff(self._overlaps.indptr) > 0
        strongest = np.full(len(has_overlap), UNASSIGNED)
        strongest[has_overlap] = (
            self._overlaps[has_overlap].argmax(axis=1) if has_overlap.any() else []
        )
        return expand_to_nodes(strongest, self._linked_positions, len(self.labels_), UNASSIGNED)

    @property
    def scales_(self) -> pd.DataFrame:
        """The resolution scan, with one row per level, coarsest first.

        The columns are `resolution`, `communities`, `evidence` (the description-length gain in
        nats), `modularity` and `preferred` (the level that automatic selection chooses).
        """
        return self._scan.to_frame()

    def labels_at(self, row: int) -> np.ndarray:
        """Return the partition at one level of the resolution scan.

        Parameters
        ----------
        row : int
            A row position in `scales_`.

        Returns
        -------
        ndarray of shape (n_nodes,)
            The labels that initialize a fit at that resolution; -1 for an isolated node.

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.MNMF().fit(gn.load_sample("karate"))
        >>> len(set(model.labels_at(0))) == int(model.scales_["communities"][0])
        True
        """
        return self._to_node_order(self._scan.get_labels(row))

    def memberships(self) -> pd.DataFrame:
        """Return the community of each node as a table.

        Returns
        -------
        DataFrame
            One row per node: `id`, `name`, `community`, `strength` (the membership confidence),
            `also_in` (secondary communities, strongest first, as text such as "2; 5"),
            `community_name` and, if `n_starts` is above 1, `stability`.

        Examples
        --------
        >>> import graphnmf as gn
        >>> list(gn.MNMF(2).fit(gn.load_sample("karate")).memberships())
        ['id', 'name', 'community', 'strength', 'also_in', 'community_name']
        """
        table = self._build_node_table(np.arange(len(self.labels_))).assign(
            strength=self.strength_,
            also_in=self._format_overlaps(),
            community_name=self._get_community_names(self.labels_),
        )
        return table if self.stability_ is None else table.assign(stability=self.stability_)

    def build_node_columns(self) -> pd.DataFrame:
        """Return the node attributes to add to an exported graph file.

        Returns
        -------
        DataFrame
            `memberships()` without `name`, indexed by node id.

        Examples
        --------
        >>> import graphnmf as gn
        >>> list(gn.MNMF(2).fit(gn.load_sample("karate")).build_node_columns())
        ['community', 'strength', 'also_in', 'community_name']
        """
        return self.memberships().drop(columns=["id", "name"]).set_axis(self.network_.nodes.index)

    def renamed(self, names: Mapping[Any, Any], missing_ok: bool = False) -> Self:
        """Return a copy of the fitted model with user-supplied community names.

        Parameters
        ----------
        names : mapping
            The new name for each community, keyed by its number or by a member's id. An integer
            always means a community, so pass a numeric id as text. A value may be a pair of the
            name and the size of the community that it was given to. If several keys are in one
            community, the name with the nearest size is used. An empty name keeps the default.
        missing_ok : bool, default=False
            Whether to ignore keys that identify no community.

        Returns
        -------
        MNMF

        Raises
        ------
        InputError
            If a key identifies no community and `missing_ok` is false.

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.MNMF(2).fit(gn.load_sample("karate"))
        >>> model.renamed({0: "East", 1: "West"}).summary()["name"].tolist()
        ['East', 'West']
        """
        model = copy(self)
        model._names = dict(self._names)
        sizes, best_ratios = (
            np.bincount(self.labels_[self.labels_ != UNASSIGNED]),
            dict[int, float](),
        )
        for key, value in names.items():
            try:
                community = self._resolve_community(key)
            except InputError:
                if not missing_ok:
                    raise
                continue
            size = sizes[community]
            name, named_size = value if isinstance(value, tuple | list) else (value, size)
            ratio = min(size, named_size) / max(size, named_size)
            if ratio >= best_ratios.get(community, 0):
                best_ratios[community] = ratio
                model._names[community] = str(name) or self._default_summary["name"][community]
        return model

    def build_membership_table(self) -> pd.DataFrame:
        """Return `membership_` as a table.

        Returns
        -------
        DataFrame
            One row per node: its id, and `community_0`, `community_1`, and so on.

        Raises
        ------
        InputError
            If the table would have more than 10⁸ entries.

        Examples
        --------
        >>> import graphnmf as gn
        >>> gn.MNMF(2).fit(gn.load_sample("karate")).build_membership_table().shape
        (34, 3)
        """
        return _build_frame(self.membership_, self.network_.nodes.index, "community_")

    def build_embedding_table(self) -> pd.DataFrame:
        """Return `embedding_` as a table.

        Returns
        -------
        DataFrame
            One row per node: its id, and `dimension_0`, `dimension_1`, and so on.

        Examples
        --------
        >>> import graphnmf as gn
        >>> gn.MNMF(2, n_components=4).fit(gn.load_sample("karate")).build_embedding_table().shape
        (34, 5)
        """
        return _build_frame(self.embedding_, self.network_.nodes.index, "dimension_")

    def build_community_vector_table(self) -> pd.DataFrame:
        """Return `community_vectors_` as a table.

        Returns
        -------
        DataFrame
            One row per community: `community`, and `dimension_0`, `dimension_1`, and so on.

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.MNMF(2, n_components=4).fit(gn.load_sample("karate"))
        >>> model.build_community_vector_table().shape
        (2, 5)
        """
        numbers = pd.RangeIndex(len(self.community_vectors_), name="community")
        return _build_frame(self.community_vectors_, numbers, "dimension_")

    def summary(self) -> pd.DataFrame:
        """Return a table that describes each community.

        Returns
        -------
        DataFrame
            One row per community: `community`, `name`, `size`, `cohesion` (the fraction of its
            members' link weight that is internal), `central members` (those with the highest
            internal weight) and `about` (a short description).

        Examples
        --------
        >>> import graphnmf as gn
        >>> list(gn.MNMF(2).fit(gn.load_sample("karate")).summary())
        ['community', 'name', 'size', 'cohesion', 'central members', 'about']
        """
        if not self._names:
            return self._default_summary.copy(deep=False)
        numbers = self._default_summary["community"].to_numpy()
        return self._default_summary.assign(name=self._get_community_names(numbers))

    def neighbours(self, node: Hashable, n: int = 10) -> pd.DataFrame:
        """Return the nearest neighbours of a node in the embedding, by cosine similarity.

        Parameters
        ----------
        node : hashable
            The id of the query node.
        n : int, default=10
            The maximum number of rows. Nodes with zero similarity are omitted.

        Returns
        -------
        DataFrame
            `id`, `name`, `community`, `similarity` and `community_name`, most similar first.

        Raises
        ------
        InputError
            If `node` is not in the network, or `n` is not a non-negative integer.

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.MNMF().fit(gn.load_sample("les-miserables"))
        >>> len(model.neighbours("Marius", 3))
        3
        """
        check_count("n", n, minimum=0)
        (position,) = self.network_.positions([node])
        U, id_order = self.embedding_, self.network_.id_order
        norms = np.sqrt(np.einsum("ij,ij->i", U, U, dtype=float))
        products = np.einsum("ij,j->i", U, U[position], dtype=float)
        cosines = _divide_or_zero(products, norms * norms[position]).clip(max=1)
        cosines[position] = 0
        nearest = id_order[np.argsort(-cosines[id_order], kind="stable")[:n]]
        nearest = nearest[cosines[nearest] > 0]
        names = self._get_community_names(self.labels_[nearest])
        return self._build_node_table(nearest).assign(
            similarity=cosines[nearest], community_name=names
        )

    def describe_shared_attributes(self, node: Hashable) -> str:
        """Name the attribute values of a node that are typical of its community.

        Parameters
        ----------
        node : hashable
            The id of the node.

        Returns
        -------
        str
            Such as "grade: 11; similar age". Empty if the fit used no attributes.

        Raises
        ------
        InputError
            If `node` is not in the network.

        Examples
        --------
        >>> import graphnmf as gn
        >>> gn.MNMF(2).fit(gn.load_sample("karate")).describe_shared_attributes(1)
        ''
        """
        (position,) = self.network_.positions([node])
        (members,) = np.nonzero((self.labels_ == self.labels_[position]) & (self.labels_ >= 0))
        others = members[members != position]
        encoding = self._encoding
        return describe_shared_features(encoding, position, others) if encoding else ""

    @property
    def _encoding(self) -> NodeEncoding | None:
        """The cached encoding of the attributes that the fit used."""
        steps = iter_encoding_steps(self.network_, self.settings_.attributes, weigh_columns=True)
        return run_steps(steps) if self.attribute_weight_ else None

    @cached_property
    def _default_summary(self) -> pd.DataFrame:
        use_weights = self.settings_.use_weights
        table = summarize_communities(self.network_, self.labels_, use_weights, self._encoding)
        if self.is_undivided:
            table.loc[0, "name"] = "No better than chance"
        return table

    def _resolve_community(self, key: Any) -> int:
        n_communities, is_number = len(self.community_vectors_), isinstance(key, Integral)
        community = key if is_number else self.labels_[self.network_.positions([key])[0]]
        if community not in range(n_communities):
            raise InputError(
                f"{quote_value(key)} is neither a member of a community nor a number below "
                f"{n_communities}."
            )
        return int(community)

    def _get_community_names(self, labels: np.ndarray) -> pd.api.extensions.ExtensionArray:
        names = [*self._default_summary["name"], ""]
        for community, name in self._names.items():
            names[community] = name
        return pd.array(names, dtype="str").take(labels)

    def _format_overlaps(self) -> pd.api.extensions.ExtensionArray:
        entries = self._overlaps.tocoo()
        order = np.lexsort((entries.col, -entries.data, entries.row))
        texts = np.full(len(self.labels_), "", dtype=object)
        for node, community in zip(
            self._linked_positions[entries.row[order]].tolist(),
            entries.col[order].tolist(),
            strict=True,
        ):
            texts[node] += f"; {community}" if texts[node] else str(community)
        return pd.array(texts, dtype="str")

    def _to_node_order(self, labels: np.ndarray) -> np.ndarray:
        return expand_to_nodes(labels, self._positions, len(self.labels_), UNASSIGNED)

    def _build_node_table(self, positions: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "id": self.network_.nodes.index[positions],
                "name": self.network_.names[positions],
                "community": self.labels_[positions],
            }
        )


def _divide_or_zero(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator > 0)


def _build_frame(matrix: np.ndarray, rows: pd.Index, prefix: str) -> pd.DataFrame:
    return pd.DataFrame(matrix, index=rows).add_prefix(prefix).reset_index()
