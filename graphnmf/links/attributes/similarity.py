"""The similarity of nodes by their attributes: cosines, nearest neighbours and vote weights."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from graphnmf.attributes import (
    NodeEncoding,
    encode_attributes,
)
from graphnmf.caching import cached_property
from graphnmf.fitting.model import Step, Steps
from graphnmf.fitting.operators import with_values
from graphnmf.fitting.parallel import kernel, map_blocks
from graphnmf.links.graph import to_canonical_csr, unpack_csr
from graphnmf.network import Network
from graphnmf.network.pairs import Pairs

ATTRIBUTES_STEP = Step("Comparing the attributes")
N_VOTERS = 20

# `find_nearest` compares at most this many pairs, or each query with `_MIN_REFERENCES` nodes.
_SEARCH_BUDGET, _MIN_REFERENCES = 30_000_000, 1000
_PAIRS_PER_STEP = 4_000_000
# This many nodes are retrieved by the embedding, and reranked by the exact cosine.
_SHORTLIST_LENGTH = 60


@dataclass(frozen=True, eq=False)
class NodeAttributes:
    """The `encoding` of a model's attribute `columns`, with the nodes in id order."""

    columns: list[str]
    encoding: NodeEncoding
    weight: float

    @cached_property
    def nearest(self) -> sparse.csr_array:
        """The cosine similarity of each node to its nearest neighbours."""
        neighbours = self.encoding.neighbours
        return self._select_nearest(np.arange(len(neighbours)), neighbours)

    @cached_property
    def vote_weights(self) -> sparse.csr_array:
        return compute_vote_weights(self.nearest)

    def compute_cosines(self, pairs: Pairs) -> np.ndarray:
        return compute_row_products(self.encoding.features, self.encoding.features, pairs)[:, 0]

    def find_nearest(self, queries: np.ndarray, references: np.ndarray) -> Steps[sparse.csr_array]:
        """Return the cosines of the nodes `queries` to their nearest nodes in a mask, `references`.

        If there are too many pairs, the search covers a sample and the approximate neighbours.
        """
        embedding, (sample,) = self.encoding.embedding, np.nonzero(references)
        size = max(_SEARCH_BUDGET // len(queries), _MIN_REFERENCES)
        sample = np.random.default_rng(0).permutation(sample)[:size]
        vectors, length = embedding[sample].T, min(_SHORTLIST_LENGTH, len(sample))
        shortlists, n_blocks = [], 1 + len(queries) * len(sample) // _PAIRS_PER_STEP
        for block in np.array_split(queries, n_blocks):
            yield ATTRIBUTES_STEP
            order = np.argpartition(embedding[block] @ vectors, -length)
            shortlists.append(sample[order[:, -length:]])
        neighbours = self.encoding.neighbours[queries]
        neighbours = np.where(references[neighbours], neighbours, queries[:, None])
        return self._select_nearest(queries, np.hstack([np.vstack(shortlists), neighbours]))

    def encode_network(self, network: Network) -> NodeAttributes:
        """Return the attributes of a training split, which lack the text of held-out papers."""
        if set(self.columns) <= set(map(str, network.nodes)):
            return self
        return replace(self, encoding=encode_attributes(network, self.columns))

    def _select_nearest(self, nodes: np.ndarray, shortlists: np.ndarray) -> sparse.csr_array:
        """Keep the `N_VOTERS` most similar distinct nodes of each row of `shortlists`."""
        shortlists, n = np.sort(shortlists), len(self.encoding.embedding)
        sources = nodes.repeat(shortlists.shape[1])
        cosines = self.compute_cosines((sources, shortlists.ravel())).reshape(shortlists.shape)
        cosines[(np.diff(shortlists, prepend=-1) == 0) | (shortlists == nodes[:, None])] = 0
        best = np.argsort(-cosines, kind="stable")[:, :N_VOTERS]
        values, targets = (np.take_along_axis(a, best, 1).ravel() for a in (cosines, shortlists))
        nearest = sparse.csr_array((values, (nodes.repeat(best.shape[1]), targets)), shape=(n, n))
        nearest.eliminate_zeros()
        return to_canonical_csr(nearest)


def compute_vote_weights(similarities: sparse.csr_array, power: int = 2) -> sparse.csr_array:
    """Raise `similarities` to `power`, and scale each row to sum to 1."""
    values = similarities.data**power
    totals = with_values(similarities, values) @ np.ones(similarities.shape[1]) + 1e-30
    return with_values(similarities, values / totals.repeat(np.diff(similarities.indptr)))


def compute_row_products(
    left: sparse.csr_array, right: sparse.csr_array, pairs: Pairs, groups: np.ndarray | None = None
) -> np.ndarray:
    """Compute `left[x]·right[y]` for each pair (x, y), with a column per group of matrix columns.

    `groups` holds the group index of each matrix column. By default there is one group.
    """
    codes = np.zeros(left.shape[1], np.int32) if groups is None else groups.astype(np.int32)
    products = np.zeros((len(pairs[0]), codes.max(initial=0) + 1), np.float32)

    def multiply_block(start: int, stop: int) -> None:
        block = tuple(nodes[start:stop].astype(np.int32) for nodes in pairs)
        _add_row_products(unpack_csr(left), unpack_csr(right), block, codes, products[start:stop])

    map_blocks(multiply_block, len(products), 2**14)
    return products


@kernel
def _add_row_products(
    left: tuple[np.ndarray, ...],
    right: tuple[np.ndarray, ...],
    pairs: tuple[np.ndarray, ...],
    groups: np.ndarray,
    products: np.ndarray,
) -> None:
    sources, targets = pairs
    row = np.zeros(len(groups), np.float32)
    for pair in range(len(sources)):
        x, y = sources[pair], targets[pair]
        if pair == 0 or x != sources[pair - 1]:
            for entry in range(left[0][x], left[0][x + 1]):
                row[left[1][entry]] = left[2][entry]
        # Unsigned indices avoid numba's check for negative indices.
        for entry in range(np.uint32(right[0][y]), np.uint32(right[0][y + 1])):
            column = np.uint32(right[1][entry])
            if row[column] != 0:
                products[pair, groups[column]] += row[column] * right[2][entry]
        if pair + 1 < len(sources) and x != sources[pair + 1]:
            for entry in range(left[0][x], left[0][x + 1]):
                row[left[1][entry]] = 0
