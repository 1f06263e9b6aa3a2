"""Similarity along a single meta-path. M is the product of the path's adjacency matrices."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from scipy import sparse

from graphnmf.caching import cached_property
from graphnmf.fitting.model import Step, Steps
from graphnmf.fitting.operators import with_values
from graphnmf.metapaths.similarity.norms import PREPARING_PHASE, Norms, compute_row_norms
from graphnmf.schema.matrix_chain import Coordinates, Factor, MatrixChain, RowBlock
from graphnmf.schema.metapath import MetaPath
from graphnmf.schema.schema import Hop, Schema
from graphnmf.schema.transition_matrices import (
    build_backward_transitions,
    build_forward_transitions,
    build_scaled_weights,
    normalize_columns,
    normalize_rows,
)

_POWER_ITERATIONS = 300
_CONVERGENCE_TOL, _ZERO_THRESHOLD = 1e-14, 1e-12


@dataclass(frozen=True, eq=False)
class PathMeasure:
    """The mean of the matrix products `chains`, normalized by the endpoints' `norms`.

    The divisor is the product of the two norms if `is_cosine`, and otherwise their mean. A score
    is an upper bound while either norm is inexact.
    """

    chains: tuple[MatrixChain, ...]
    norms: tuple[Norms, ...] = ()
    is_cosine: bool = False
    max_score: float = 1.0

    def score_block(self, block: RowBlock) -> np.ndarray:
        """Return the scores of the sources `block.rows`, dense, targets by sources."""
        return self._normalize_sums(block.compute_sum(self.chains), block.rows, np.s_[:, None])

    def score_cells(self, block: RowBlock, cells: Coordinates) -> np.ndarray:
        """Return `score_block(block)[cells]` without computing the other cells."""
        sums = reduce(add, (block.compute_entries(chain, cells) for chain in self.chains))
        return self._normalize_sums(sums, block.rows[cells[1]], cells[0])

    def score_sparse(self, sources: np.ndarray) -> sparse.csr_array:
        """Return the nonzero scores, sources by targets."""
        sums = reduce(add, (chain.compute_sparse_rows(sources) for chain in self.chains))
        entry_sources = np.repeat(sources, np.diff(sums.indptr))
        return with_values(sums, self._normalize_sums(sums.data, entry_sources, sums.indices))

    def _normalize_sums(self, sums: np.ndarray, sources: np.ndarray, targets: Any) -> np.ndarray:
        """Convert the sums of `chains` to scores, in place."""
        if len(self.chains) > 1:
            sums *= 1 / len(self.chains)
        if self.norms:
            x_norms, y_norms = self.norms[0].values[sources], self.norms[1].values[targets]
            divisors = x_norms * y_norms if self.is_cosine else x_norms / 2 + y_norms / 2
            divisors[divisors == 0] = np.inf
            sums /= divisors
        return np.minimum(sums, self.max_score, out=sums)

    @property
    def dense_block_size(self) -> int:
        return self.chains[0].dense_block_size

    @property
    def cost(self) -> int:
        """The estimated cost of scoring one source."""
        return sum(chain.propagation_cost + 4 * chain.shape[1] for chain in self.chains)

    @cached_property
    def reversed(self) -> PathMeasure:
        chains = tuple(chain.transposed for chain in self.chains)
        return replace(self, chains=chains, norms=self.norms[::-1])

    @cached_property
    def approximation(self) -> PathMeasure:
        """A copy that uses estimates for inexact norms, which suffices for aggregate metrics."""
        return replace(self, norms=tuple(Norms.from_exact(norms.estimates) for norms in self.norms))


def build_pathsim(schema: Schema, path: MetaPath) -> Steps[PathMeasure]:
    """Build PathSim: 2·M_xy / (M_xx + M_yy) on a half-path and its reverse (Sun et al. 2011).

    On any other path it is 2·M_xy / (‖row x of M‖ + ‖column y of M‖), which is also in [0, 1].
    """
    yield Step(PREPARING_PHASE)
    if path.is_round_trip:
        half = _build_count_chain(schema, path.hops[: len(path) // 2])
        diagonal = yield from _get_row_norms(schema, half, power=2)
        chain = MatrixChain(half.factors + half.transposed.factors)
        return PathMeasure((chain,), (diagonal, diagonal))
    counts = _build_count_chain(schema, path.hops)
    row_norms = yield from _get_row_norms(schema, counts)
    column_norms = yield from _get_row_norms(schema, _build_count_chain(schema, path.reversed.hops))
    return PathMeasure((counts,), (row_norms, column_norms))


def build_published_pathsim(schema: Schema, path: MetaPath) -> Steps[PathMeasure]:
    """Build PathSim, extended to other paths by 2·M_xy / (σ·(u_x² + v_y²)), which is unbounded.

    σ, u and v are M's leading singular triple. A pair for which both u and v vanish scores 0.

    The factor σ departs from the paper. Its equations 4 and 5 replace M_xx and M_yy by r(x)² and
    r(y)², where r is the principal eigenvector of M·Mᵀ, so r = u. They do not state the scale of r,
    and r has no entry for a target of another type, for which v is used. With unit vectors and no
    σ, a path's scores would be σ times larger; σ grows about exponentially with the path's length,
    so long paths would dominate the fusion. With σ, the score is invariant
    to the scale of M, and σ·u_x² is the rank-one approximation of M_xx on a half-path and its
    reverse. The ranking along a single path is the same either way.
    """
    if path.is_round_trip:
        return (yield from build_pathsim(schema, path))
    counts = _build_count_chain(schema, path.hops)
    u = np.ones((counts.shape[0], 1))
    for _ in range(_POWER_ITERATIONS):
        yield Step(PREPARING_PHASE)
        v, _ = _normalize_vector(counts.propagate_block(u))
        previous, (u, sigma) = u, _normalize_vector(counts.transposed.propagate_block(v))
        if np.abs(u - previous).max() < _CONVERGENCE_TOL:
            break
    u, v = (np.where(vector > _ZERO_THRESHOLD, vector, 0).ravel() for vector in (u, v))
    norms = Norms.from_exact(sigma * u**2), Norms.from_exact(sigma * v**2)
    return PathMeasure((counts,), norms, max_score=np.inf)


def build_hetesim(schema: Schema, path: MetaPath) -> Steps[PathMeasure]:
    """Build HeteSim: the cosine of the walk distributions at the midpoint (Shi et al. 2012).

    On a path of odd length, the walks from x and y meet on the middle edges, treated as nodes.
    """
    yield Step(PREPARING_PHASE)
    half, is_odd = divmod(len(path), 2)
    sides = [
        schema.get_factors(build_forward_transitions, side.hops[:half])
        for side in (path, path.reversed)
    ]
    chain = sides[0] + schema.get_factors(build_backward_transitions, path.hops[half + is_odd :])
    if is_odd:
        # Each middle edge has one endpoint per side, so the edge nodes are not materialized.
        middle = schema.get_matrix(path.hops[half]).sqrt()
        left, right = normalize_rows(middle), normalize_columns(middle)
        chain.insert(half, Factor(with_values(middle, left.data * right.data)))
        for side, transitions in zip(sides, (left, right.T), strict=True):
            row_norms = np.sqrt((transitions**2).sum(axis=1))
            side.append(Factor(sparse.diags_array(row_norms, format="csr")))
    source_norms = target_norms = yield from compute_row_norms(MatrixChain(sides[0]))
    if path != path.reversed:
        target_norms = yield from compute_row_norms(MatrixChain(sides[1]))
    return PathMeasure((MatrixChain(chain),), (source_norms, target_norms), is_cosine=True)


def build_avgsim(schema: Schema, path: MetaPath) -> Steps[PathMeasure]:
    """Build AvgSim: the mean of the walk probabilities from x to y and from y to x."""
    yield Step(PREPARING_PHASE)
    forward = schema.build_chain(build_forward_transitions, path.hops)
    backward = schema.build_chain(build_backward_transitions, path.hops)
    return PathMeasure((forward, backward))


MEASURES: dict[str, Callable[[Schema, MetaPath], Steps[PathMeasure]]] = {
    "pathsim": build_pathsim,
    "published pathsim": build_published_pathsim,
    "hetesim": build_hetesim,
    "avgsim": build_avgsim,
}


def _build_count_chain(schema: Schema, hops: Iterable[Hop]) -> MatrixChain:
    return schema.build_chain(build_scaled_weights, hops)


def _get_row_norms(schema: Schema, chain: MatrixChain, power: int = 1) -> Steps[Norms]:
    """Return `compute_row_norms`, cached: a path's column norms are its reverse's row norms."""
    if (key := (chain.factors, power)) not in schema.norm_cache:
        schema.norm_cache[key] = yield from compute_row_norms(chain, power)
    return schema.norm_cache[key]


def _normalize_vector(vector: np.ndarray) -> tuple[np.ndarray, float]:
    norm = float(np.linalg.norm(vector))
    return vector / (norm or 1), norm
