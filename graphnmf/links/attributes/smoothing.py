"""Attribute features averaged over each node and its neighbours."""

import numpy as np
from scipy import sparse

from graphnmf.fitting.model import Steps
from graphnmf.fitting.operators import to_csr32, with_values
from graphnmf.links.attributes.similarity import ATTRIBUTES_STEP
from graphnmf.links.graph import LinkGraph

# The smoothed features have at most this many entries, and are computed in such batches.
_MAX_SMOOTHED_ENTRIES, _ENTRIES_PER_BATCH = 20_000_000, 4_000_000


def build_propagation(graph: LinkGraph) -> sparse.csr_array:
    """Build the normalized adjacency matrix with self-loops, of the undirected target relation."""
    target = graph.target_graph
    scales = sparse.diags_array((target.degrees + 1.0) ** -0.5)
    return to_csr32(scales @ (target.pattern + sparse.eye_array(graph.n_nodes)) @ scales)


def smooth_features(
    propagation: sparse.csr_array, features: sparse.csr_array
) -> Steps[sparse.csr_array]:
    """Return `propagation·features` with rows of unit length, without the smallest entries."""
    n, blocks = propagation.shape[0], []
    # A row of unit length has at most 1/t² entries of at least t.
    threshold = min(n / _MAX_SMOOTHED_ENTRIES, 0.01) ** 0.5
    costs = np.cumsum(propagation.sign() @ np.diff(features.indptr))
    for rows in np.split(np.arange(n), 1 + np.flatnonzero(np.diff(costs // _ENTRIES_PER_BATCH))):
        yield ATTRIBUTES_STEP
        block = propagation[rows[0] : rows[-1] + 1] @ features
        norms = np.sqrt(with_values(block, block.data**2) @ np.ones(block.shape[1], np.float32))
        block.data /= norms.repeat(np.diff(block.indptr))
        block.data[block.data < threshold] = 0
        block.eliminate_zeros()
        blocks.append(to_csr32(block))
    return to_csr32(sparse.vstack(blocks)) if len(blocks) > 1 else blocks[0]
