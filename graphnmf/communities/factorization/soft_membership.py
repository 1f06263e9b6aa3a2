"""A sparse soft community indicator H, whose size is independent of the community count."""

import numpy as np

from graphnmf.communities.modularity.graph import WeightedGraph
from graphnmf.fitting.parallel import BLOCK_ROWS, kernel, map_blocks

N_SLOTS = 4


class SoftIndicator:
    """Each row is a distribution: a few most probable communities, and a uniform remainder.

    Row i is `uniform[i]` on every open community, plus `excess[i]` on the communities in
    `slots[i]`, of which the most probable is first. A community with no outgoing link is closed:
    its members have probability 1 and all other nodes 0. Slots beyond the number of open
    communities are empty.
    """

    def __init__(self, graph: WeightedGraph, labels: np.ndarray, confidence: float) -> None:
        """Initialize H to `confidence` × one-hot `labels` + (1 − `confidence`) × uniform."""
        self.is_open = ~graph.is_closed(labels)
        self.n_open, self.is_free = int(self.is_open.sum()), self.is_open[labels]
        successors = (np.cumsum(self.is_open) - 1)[:, None] + np.arange(N_SLOTS)
        slots = np.broadcast_to(np.arange(len(self.is_open))[:, None], successors.shape).copy()
        slots[self.is_open] = np.flatnonzero(self.is_open).take(
            successors[self.is_open], mode="wrap"
        )
        self.slots = slots.astype(np.uint32)[labels]
        self.excess = np.zeros(self.slots.shape, dtype=np.float32)
        self.excess[:, 0] = np.where(self.is_free, confidence, 1)
        self.uniform = (self.is_free * (1 - confidence) / max(self.n_open, 1)).astype(np.float32)

    @property
    def labels(self) -> np.ndarray:
        return self.slots[:, 0].astype(np.int32)

    def renumber_communities(self, new_labels: np.ndarray) -> None:
        """Relabel community r as `new_labels[r]`."""
        self.slots = new_labels.astype(np.uint32)[self.slots]
        self.is_open = self.is_open[new_labels.argsort()]

    def get_entries(self, labels: np.ndarray) -> np.ndarray:
        """Return H[i, labels[i]] for each node i."""
        excess = np.einsum("ij,ij->i", self.excess, self.slots == labels[:, None], dtype=float)
        return ((excess + self.uniform * self.is_open[labels]) / self._sum_rows()).clip(0, 1)

    def get_rows(self, nodes: np.ndarray, n_communities: int) -> np.ndarray:
        """Return dense rows of H for `nodes`, which must be in the first `n_communities`."""
        rows = np.outer(self.uniform[nodes].astype(float), self.is_open[:n_communities])
        np.add.at(rows, (np.arange(len(rows))[:, None], self.slots[nodes]), self.excess[nodes])
        return rows.clip(min=0) / self._sum_rows(nodes)[:, None]

    def add_product(self, C: np.ndarray, addend: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Write `addend` + H·C to `out`."""
        open_sum = C[self.is_open].sum(axis=0)

        def multiply_block(start: int, stop: int) -> None:
            rows = slice(start, stop)
            H = self.slots[rows], self.excess[rows], self.uniform[rows]
            _add_product(H, C, open_sum, addend[rows], out[rows])

        map_blocks(multiply_block, len(out))
        return out

    def multiply_transposed(self, U: np.ndarray) -> np.ndarray:
        """Return HᵀU in float64, since a community may have a million members."""
        n_communities = len(self.is_open)

        def multiply_block(start: int, stop: int) -> np.ndarray:
            rows = slice(start, stop)
            H = self.slots[rows], self.excess[rows], self.uniform[rows]
            sums = np.zeros((n_communities + 1, U.shape[1]))
            _add_transposed_product(H, U[rows], sums)
            return sums

        rows = max(len(U) // 4 + 1, BLOCK_ROWS, 8 * n_communities)
        sums = np.add.reduce(map_blocks(multiply_block, len(U), rows))
        return sums[:-1] + np.outer(self.is_open, sums[-1])

    def _sum_rows(self, nodes: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the row sums of H, which are 1 up to float32 rounding."""
        excess = self.excess[nodes].sum(axis=1, dtype=float)
        return excess + self.n_open * self.uniform[nodes].astype(float)


@kernel
def _add_product(
    H: tuple, C: np.ndarray, open_sum: np.ndarray, addend: np.ndarray, out: np.ndarray
) -> None:
    slots, excess, uniform = H
    for i in range(len(out)):
        probability = uniform[i]
        for j in range(out.shape[1]):
            out[i, j] = addend[i, j] + probability * open_sum[j]
        for slot in range(slots.shape[1]):
            community, probability = slots[i, slot], excess[i, slot]
            for j in range(out.shape[1]):
                out[i, j] += probability * C[community, j]


@kernel
def _add_transposed_product(H: tuple, U: np.ndarray, sums: np.ndarray) -> None:
    """`sums` has one row per community for `excess`, and a last row for `uniform`."""
    slots, excess, uniform = H
    for i in range(len(U)):
        for slot in range(slots.shape[1] + 1):
            is_slot = slot < slots.shape[1]
            row = np.int64(slots[i, slot]) if is_slot else len(sums) - 1
            probability = excess[i, slot] if is_slot else uniform[i]
            for j in range(U.shape[1]):
                sums[row, j] += probability * U[i, j]
