"""Meta-path instances: random sampling, and the top instances between two nodes."""

import numpy as np
import pandas as pd

from graphnmf.fitting.parallel import kernel
from graphnmf.schema.matrix_chain import CsrArrays, get_csr_arrays
from graphnmf.schema.metapath import MetaPath, count_suffix_instances
from graphnmf.schema.schema import Schema
from graphnmf.schema.transition_matrices import build_symmetric_transitions


def sample_instances(
    schema: Schema, path: MetaPath, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Sample `count` random walks along `path`, as rows of node indices in `schema.network`.

    `path` must have instances. The start node is uniform and links are chosen in proportion to
    their weight, both restricted to nodes from which the path can be completed, so no walk is
    discarded.
    """
    suffix_counts = count_suffix_instances(schema, path)
    current = rng.choice(np.flatnonzero(suffix_counts[0]), count).astype(np.uint32)
    walks = np.empty((count, len(path) + 1), dtype=np.int32)
    walks[:, 0] = schema.members[path.source][current]
    for position, hop in enumerate(path.hops, start=1):
        links = get_csr_arrays(schema.get_matrix(hop))
        _advance_walks(links, suffix_counts[position], rng.random(count), current)
        walks[:, position] = schema.members[hop.target][current]
    return walks


@kernel
def _advance_walks(
    links: CsrArrays, suffix_counts: np.ndarray, draws: np.ndarray, current: np.ndarray
) -> None:
    """Move each walk in `current` one hop, in place, by inverse transform sampling."""
    indptr, indices, weights = links
    cumulative = np.empty(len(weights))
    for row in range(len(indptr) - 1):
        total = 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            if suffix_counts[indices[entry]] > 0:
                total += weights[entry]
            cumulative[entry] = total
    for walk in range(len(current)):
        low, high = np.int64(indptr[current[walk]]), np.int64(indptr[current[walk] + 1]) - 1
        threshold = (1 - draws[walk]) * cumulative[high]
        while low < high:
            middle = (low + high) // 2
            if cumulative[middle] < threshold:
                low = middle + 1
            else:
                high = middle
        current[walk] = indices[low]


def find_top_instances(
    schema: Schema, path: MetaPath, endpoints: tuple[int, int], limit: int
) -> pd.DataFrame:
    """Return `ids`, `names` and `strength` of the top `limit` instances between `endpoints`.

    The strength is the geometric mean of the forward and backward walk probabilities, so an
    instance through a rare term ranks above one through a common term. An instance that revisits
    an endpoint is omitted, because it would explain the pair by itself.
    """
    source, target = endpoints
    transitions = schema.get_matrices(build_symmetric_transitions, path.hops)
    best_suffixes = [(np.arange(schema.count_nodes(path.target)) == target).astype(float)]
    for links, node_type in zip(transitions[:0:-1], path.types[-2:0:-1], strict=True):
        best = np.zeros(links.shape[0])
        rows = np.repeat(np.arange(len(best)), np.diff(links.indptr))
        np.maximum.at(best, rows, links.data * best_suffixes[-1][links.indices])
        for endpoint_type, endpoint in zip(path.endpoints, endpoints, strict=True):
            if endpoint_type == node_type:
                best[endpoint] = 0
        best_suffixes.append(best)
    # Beam search is exact here, because each node's best completion is known.
    walks, strength = np.array([[source]]), np.ones(1)
    for links, best_suffix in zip(transitions, best_suffixes[::-1], strict=True):
        steps = links[walks[:, -1]].tocoo()
        extended = strength[steps.row] * steps.data
        bounds = extended * best_suffix[steps.col]
        kept = np.argsort(-bounds, kind="stable")[: min(limit, np.count_nonzero(bounds))]
        walks = np.column_stack([walks[steps.row[kept]], steps.col[kept]])
        strength = extended[kept]
    columns = list(zip(path.types, walks.T, strict=True))
    ids = list(zip(*(schema.get_ids(*column) for column in columns), strict=True))
    names = list(zip(*(schema.get_names(*column) for column in columns), strict=True))
    return pd.DataFrame({"ids": ids, "names": names, "strength": strength})
