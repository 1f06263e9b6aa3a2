"""Downsampled views of the M-NMF matrices, with rows sorted by community."""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from graphnmf.communities.attribute_graph import build_fit_graph
from graphnmf.communities.factorization.proximity import normalize_adjacency
from graphnmf.communities.mnmf import MNMF, FactorStep
from graphnmf.fitting.clustering import normalize_rows
from graphnmf.fitting.downsampling import (
    MAX_REPLAY_LINKS,
    FactorPanels,
    NodeBlocks,
    Panel,
    compute_vmax,
    is_frame_iteration,
    normalize_factor_frames,
)
from graphnmf.fitting.model import run_steps
from graphnmf.fitting.partitions import expand_to_nodes

MAX_COMMUNITIES = 60
MAX_SCATTER_POINTS = 1000


class _Snapshot(NamedTuple):
    product: np.ndarray
    U: np.ndarray
    H: np.ndarray
    directions: np.ndarray


def build_factor_heatmaps(model: MNMF) -> FactorPanels:
    """Return panels of the fitted S, M·Uᵀ, their residual, U, H and a projection of U."""
    return run_steps(build_factor_frames(model, replay=False))


def build_factor_frames(model: MNMF, replay: bool = True) -> Generator[None, None, FactorPanels]:
    """Return the panels of `build_factor_heatmaps`; `replay` refits to add iteration frames."""
    network, labels, settings = model.network_, model.labels_, model.settings_
    members = np.flatnonzero(labels >= 0)
    order = members[np.lexsort((-network.degrees[members], labels[members]))]
    blocks = NodeBlocks(order, network.n_nodes, labels)
    scatter_nodes = order[:: math.ceil(len(order) / MAX_SCATTER_POINTS)]
    columns = model._indicator_columns[:MAX_COMMUNITIES]

    def take_snapshot(M: np.ndarray, U: np.ndarray, H: np.ndarray) -> _Snapshot:
        directions = normalize_rows(normalize_rows(U[scatter_nodes].T).T)
        return _Snapshot(blocks.aggregate_product(M, U), blocks.aggregate_rows(U), H, directions)

    snapshots: dict[int, _Snapshot] = {}
    if replay and network.n_edges <= MAX_REPLAY_LINKS:
        iteration = 0
        for step in settings.clone().steps(network):
            yield
            if step.terms:
                iteration += 1
            if isinstance(step, FactorStep) and is_frame_iteration(iteration):
                solver = step.restart.solver
                M, U, H = (
                    expand_to_nodes(factor, step.positions, network.n_nodes, 0)
                    for factor in (solver.M, solver.U, solver.get_indicator_columns(columns))
                )
                snapshots[iteration] = take_snapshot(M, U, blocks.aggregate_rows(H))
    H = _aggregate_indicator(model, blocks, len(columns))
    snapshots[len(model.history_) + 1] = take_snapshot(model.basis_, model.embedding_, H)
    yield
    panels = _build_panels(_compute_proximity(model, blocks), [*snapshots.values()], model.error_)
    return FactorPanels(blocks, panels, list(snapshots), scatter_nodes)


def format_relative_error(error: float) -> str:
    """Format `error` as a percentage, with two digits down to the noise level of float32."""
    return f"{round(100 * error, 3):.2g}%" if error < 0.1 else f"{error:.1%}"


def _aggregate_indicator(model: MNMF, blocks: NodeBlocks, n_columns: int) -> np.ndarray:
    """Return the block means of the solver's final H, which is not `membership_` after k-means."""
    if model._indicator is not None:
        H = model._indicator[:, :n_columns]
        return blocks.aggregate_rows(expand_to_nodes(H, model._positions, len(model.labels_), 0))
    H = np.zeros((blocks.mean.shape[0], n_columns))
    for block in range(len(H)):
        rows = blocks.order[block * blocks.size : (block + 1) * blocks.size]
        sample = model.get_membership_rows(rows[:: len(rows) // 200 + 1])
        H[block] = sample[:, :n_columns].mean(axis=0)
    return H


def _compute_proximity(model: MNMF, blocks: NodeBlocks) -> np.ndarray:
    data = run_steps(build_fit_graph(model.network_, model.settings_))
    graph, mean = data.graph, blocks.mean[:, data.positions]
    N = mean @ normalize_adjacency(graph)
    return (mean @ graph.matrix @ mean.T + model.settings_.eta * N @ N.T).toarray()


def _build_panels(S: np.ndarray, snapshots: list[_Snapshot], error: float) -> list[Panel]:
    products, U, H, directions = zip(*snapshots, strict=True)
    centre, vmax = directions[-1].mean(axis=0), compute_vmax(S)
    # Use float64: the tiny entries of an embedding make this very slow in float32.
    centred = (directions[-1] - centre).astype(float)
    axes = np.linalg.eigh(centred.T @ centred)[1].T[::-1].take([0, 1], 0, mode="clip")
    points = [(frame - centre) @ axes.T for frame in directions]
    caption = f"Residual: final error {format_relative_error(error)} of ‖S‖²"
    return [
        Panel("S", [S], "square", vmax, "Proximity: links + η × neighbourhood similarity"),
        Panel("M·Uᵀ", products, "square", vmax, "Rank-m reconstruction of S"),
        Panel("S − M·Uᵀ", [S - product for product in products], "difference", vmax, caption),
        Panel(
            "U",
            normalize_factor_frames(U),
            "factor",
            1,
            f"The embedding: m = {U[0].shape[1]} columns",
        ),
        Panel("H", H, "factor", 1, "Memberships: one column per community"),
        Panel("Map of U", points, "points", 1, "First two principal components"),
    ]
