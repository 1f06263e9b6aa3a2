"""An index of the targets for top-k search under a weighted sum, without scoring all of them.

Each path's product is split at an intermediate type, whose nodes become *terms*: a pair's count is
the dot product of the source's and the target's term vectors. A narrow term, such as a club, has a
posting list of its few targets. Broad terms, such as countries, cover nearly all targets, so the
targets are arranged by them in a k-d tree. A subtree is represented by a virtual target with the
maximum of each term and the minimum norm, whose score is an upper bound.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphnmf.fitting.model import Step, Steps
from graphnmf.metapaths.similarity.fusion import WeightedSum
from graphnmf.metapaths.similarity.measures import PathMeasure
from graphnmf.metapaths.top_k.search import LEAF_SIZE, PathArrays, TargetArrays, search_targets
from graphnmf.schema.matrix_chain import MatrixChain, get_csr_arrays
from graphnmf.schema.transition_matrices import divide_rows

MAX_ENTRIES = 20_000_000
_MAX_BROAD_TERMS = 64
# The approximate number of targets that a search scores, reading all the terms of each.
_EXPECTED_SCORED_TARGETS = 100
_INDEXING_STEP = Step("Indexing the nodes")


@dataclass(frozen=True, eq=False)
class TargetIndex:
    """`source_chains` map the sources to the terms. `source_norms` is sources by paths."""

    source_chains: list[MatrixChain]
    source_norms: np.ndarray
    paths: PathArrays
    targets: TargetArrays

    @property
    def rows_per_block(self) -> int:
        return min(head.rows_per_block for head in self.source_chains)

    def order_by_locality(self, sources: np.ndarray) -> np.ndarray:
        """Return an order of `sources` that groups common neighbours, for CPU cache locality."""
        first_hops = [head.matrices[0] for head in self.source_chains]
        first_hops.sort(key=lambda links: links.shape[1])
        return np.lexsort([np.r_[links.indices, 0][links.indptr[sources]] for links in first_hops])

    def search_top_k(
        self,
        sources: np.ndarray,
        excluded: sparse.csr_array,
        top_targets: np.ndarray,
        scores: np.ndarray,
    ) -> int:
        """Fill `top_targets` and `scores` for `sources`; return the number of entries read."""
        blocks = [head.compute_sparse_rows(sources) for head in self.source_chains]
        terms = sparse.hstack(blocks, format="csr")
        queries = get_csr_arrays(terms), self.source_norms[sources], get_csr_arrays(excluded)
        return terms.nnz + search_targets(queries, self.paths, self.targets, top_targets, scores)


def build_index(fusion: WeightedSum) -> Steps[TargetIndex | None]:
    """Build the index; return None if it exceeds `MAX_ENTRIES` or the scores are unbounded.

    All norms of `fusion` must be exact.
    """
    if any(measure.max_score > 1 for measure in fusion.active_measures):
        return None
    tie_ranks = fusion.schema.tie_break_ranks[fusion.endpoints[1]]
    heads, tails, path_blocks, n_entries = [], [], [], 0.0
    for path_index, measure in enumerate(fusion.active_measures):
        for chain in measure.chains:
            yield _INDEXING_STEP
            head, tail = _split_chain(_normalize_factors(chain, measure))
            n_entries += tail.cost
            if n_entries > MAX_ENTRIES:
                return None
            heads.append(head)
            tails.append(tail.compute_sparse_rows(slice(None)) / len(measure.chains))
            path_blocks.append(np.full(tail.shape[1], path_index))
    terms, term_paths = sparse.hstack(tails, format="csr"), np.concatenate(path_blocks)
    source_norms, norms = (
        np.column_stack([_get_norms(measure, axis) for measure in fusion.active_measures])
        for axis in (0, 1)
    )
    weights = np.array(list(fusion.weights.values()))

    yield _INDEXING_STEP
    counts = np.bincount(terms.indices, minlength=terms.shape[1])
    broad = np.argsort(-counts, kind="stable")[:_MAX_BROAD_TERMS]
    broad = np.sort(broad[counts[broad] > 4 * np.sqrt(len(tie_ranks))])
    narrow = terms.copy()
    narrow.data[np.isin(narrow.indices, broad)] = 0
    narrow.eliminate_zeros()
    path_indicator = sparse.eye_array(len(weights), format="csr")[term_paths]
    totals = (narrow @ path_indicator).toarray()
    min_norms = np.where(totals > 0, norms, norms.max(axis=0)).min(axis=0)
    paths = PathArrays(weights, term_paths, totals.max(axis=0), min_norms)

    # Each broad term's contribution to a target's score with an average source.
    values = terms[:, broad].toarray()
    column_sums = [head.propagate_block(np.ones((head.shape[0], 1)))[:, 0] for head in heads]
    divisors = (source_norms.mean(axis=0) + norms)[:, term_paths[broad]]
    term_weights = (np.concatenate(column_sums) * weights[term_paths])[broad]
    contributions = values * term_weights / np.where(divisors > 0, divisors, 1)
    order = yield from _order_tree_leaves(contributions, tie_ranks)
    subtrees = sparse.csr_array(_reduce_subtrees(np.maximum, values, order))
    subtrees = subtrees @ sparse.eye_array(terms.shape[1], format="csr")[broad]
    targets = TargetArrays(
        get_csr_arrays(sparse.vstack([terms, subtrees], format="csr")),
        np.vstack([norms, _reduce_subtrees(np.minimum, norms, order)]),
        np.r_[tie_ranks, _reduce_subtrees(np.minimum, tie_ranks, order)],
        get_csr_arrays(narrow.T.tocsr()),
        order,
    )
    return TargetIndex(heads, source_norms, paths, targets)


def _normalize_factors(chain: MatrixChain, measure: PathMeasure) -> list[sparse.csr_array]:
    """Return the factors and a trailing identity, so that the chain can be split at its end.

    For a cosine, the norms are divided into the first and last factors.
    """
    factors = [*chain.matrices, sparse.eye_array(chain.shape[1], format="csr")]
    if measure.is_cosine:
        for axis, norms in zip((0, -1), measure.norms, strict=True):
            factors[axis] = divide_rows(factors[axis], norms.values)
    return factors


def _get_norms(measure: PathMeasure, axis: int) -> np.ndarray:
    if measure.norms and not measure.is_cosine:
        return measure.norms[axis].values
    return np.ones(measure.chains[0].shape[axis])


def _split_chain(factors: list[sparse.csr_array]) -> tuple[MatrixChain, MatrixChain]:
    """Return the chains from the sources and from the targets to the cheapest split point."""
    transposed = [factor.T.tocsr() for factor in factors]
    splits = [
        (MatrixChain(factors[:index]), MatrixChain(transposed[index:][::-1]))
        for index in range(1, len(factors))
    ]
    costs = [
        head.cost / head.shape[0] + _EXPECTED_SCORED_TARGETS * (tail.cost / tail.shape[0])
        for head, tail in splits
    ]
    return splits[np.argmin(costs)]


def _order_tree_leaves(contributions: np.ndarray, tie_ranks: np.ndarray) -> Steps[np.ndarray]:
    """Order the targets as the leaves of a perfect k-d tree, repeating some as padding."""
    n_levels = max(len(tie_ranks) // LEAF_SIZE, 1).bit_length()
    padded = np.linspace(0, len(tie_ranks) - 1, LEAF_SIZE << n_levels).astype(int)
    order = np.argsort(tie_ranks)[padded]
    for level in range(n_levels if contributions.size else 0):
        yield _INDEXING_STEP
        subtrees = order.reshape(1 << level, -1)
        widest = np.ptp(contributions[subtrees], axis=1).argmax(axis=1)
        local_order = np.argsort(contributions[subtrees, widest[:, None]], axis=1, kind="stable")
        order = np.take_along_axis(subtrees, local_order, axis=1).ravel()
    return order


def _reduce_subtrees(
    reducer: Callable[..., np.ndarray], values: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """Reduce `values` over each subtree, in heap order: the children of b are 2b + 1 and 2b + 2."""
    levels = [values[order]]
    while len(levels[-1]) > 1:
        levels.append(reducer(levels[-1][::2], levels[-1][1::2]))
    return np.concatenate(levels[LEAF_SIZE.bit_length() - 1 :][::-1])
