"""Non-negative least squares by hierarchical alternating least squares (HALS)."""

import numpy as np

from graphnmf.fitting.parallel import kernel, map_blocks

# Rows are independent, so each tile of rows is transposed and updated with one row per SIMD lane,
# within the L1 cache. A pass over a tile applies `_UNROLL` off-diagonal entries to two columns at
# once, which halves the memory reads.
_TILE_ROWS = 64
_UNROLL = 4
_MIN_CURVATURE = 1e-30


def update_hals(factor: np.ndarray, cross: np.ndarray, gram: np.ndarray, n_sweeps: int = 1) -> None:
    """Decrease `tr(F·gram·Fᵀ) − 2·tr(crossᵀ·F)` over F ≥ 0, updating F = `factor` in place.

    Arrays are float32 and C-ordered. Each sweep minimizes exactly over each column in turn. A
    column whose diagonal entry in `gram` is zero does not affect the objective and is
    unchanged.
    """
    rank = len(gram)
    coupling = np.zeros((rank + -rank % _UNROLL,) * 2, dtype=np.float32)
    coupling[:rank, :rank] = gram
    curvature = coupling.diagonal().copy()
    np.fill_diagonal(coupling, 0)

    def update_block(start: int, stop: int) -> None:
        _update_rows(factor[start:stop], cross[start:stop], coupling, curvature, n_sweeps)

    map_blocks(update_block, len(factor), 16 * _TILE_ROWS)


@kernel
def _update_rows(
    factor: np.ndarray,
    cross: np.ndarray,
    coupling: np.ndarray,
    curvature: np.ndarray,
    n_sweeps: int,
) -> None:
    rank, padded_rank = factor.shape[1], len(coupling)
    # Allocated here, because a row length that is known at compile time makes the loops faster.
    tile = np.zeros((padded_rank, _TILE_ROWS), dtype=np.float32)
    target = np.zeros((padded_rank, _TILE_ROWS), dtype=np.float32)
    residual = np.zeros(_TILE_ROWS, dtype=np.float32)
    next_residual = np.zeros(_TILE_ROWS, dtype=np.float32)
    for start in range(0, len(factor), _TILE_ROWS):
        rows, cross_rows = factor[start : start + _TILE_ROWS], cross[start : start + _TILE_ROWS]
        for i in range(len(rows)):
            for j in range(rank):
                tile[j, i] = rows[i, j]
                target[j, i] = cross_rows[i, j]
        for _ in range(n_sweeps):
            for j in range(0, rank, 2):
                for i in range(_TILE_ROWS):
                    residual[i], next_residual[i] = target[j, i], target[j + 1, i]
                for group in range(padded_rank // _UNROLL):
                    for i in range(_TILE_ROWS):
                        total, next_total = residual[i], next_residual[i]
                        for offset in range(_UNROLL):
                            column = _UNROLL * group + offset
                            total -= coupling[j, column] * tile[column, i]
                            next_total -= coupling[j + 1, column] * tile[column, i]
                        residual[i], next_residual[i] = total, next_total
                if curvature[j] >= _MIN_CURVATURE:
                    inverse, pair_coupling = np.float32(1) / curvature[j], coupling[j + 1, j]
                    for i in range(_TILE_ROWS):
                        updated = max(residual[i] * inverse, np.float32(0))
                        next_residual[i] -= pair_coupling * (updated - tile[j, i])
                        tile[j, i] = updated
                if curvature[j + 1] >= _MIN_CURVATURE:
                    inverse = np.float32(1) / curvature[j + 1]
                    for i in range(_TILE_ROWS):
                        tile[j + 1, i] = max(next_residual[i] * inverse, np.float32(0))
        for i in range(len(rows)):
            for j in range(rank):
                rows[i, j] = tile[j, i]
