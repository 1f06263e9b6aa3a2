"""The recorded community fit, with its map animation and loss chart."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from dashboard.components.charts import Figure, Trace, build_subplots
from dashboard.components.playback import Recording, record_fit
from dashboard.jobs.progress import JobSteps
from dashboard.session.state import NodeState
from graphnmf import MNMF, Network
from graphnmf.communities import fit_scores
from graphnmf.communities.factorization.mean_field import INITIAL_CONFIDENCE
from graphnmf.communities.mnmf import FactorStep
from graphnmf.communities.modularity.graph import build_linked_graph
from graphnmf.communities.restart import INITIALIZATION_PHASE
from graphnmf.experiment.stability import Stability
from graphnmf.fitting.downsampling import is_frame_iteration
from graphnmf.fitting.model import Step
from graphnmf.fitting.partitions import UNASSIGNED, expand_to_nodes
from graphnmf.plot.network_map.colouring import Colouring, compute_saturation
from graphnmf.plot.network_map.model_styles import build_community_colouring
from graphnmf.plot.network_map.scene import Scene
from graphnmf.plot.network_map.style import MapStyle
from graphnmf.plot.palette import BLUE, assign_styles


class PartitionFrame(NamedTuple):
    """The partition at one step of a fit. `saturation` is None during initialization."""

    labels: np.ndarray
    saturation: np.ndarray | None
    modularity: float


class CommunityFit(NamedTuple):
    """A fitted model with its scores. `stability` is None until the background runs finish."""

    model: MNMF
    scores: dict[str, float]
    stability: Stability | None = None

    def add_stability(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return a `table` of nodes or communities with the column `stability`, if it is known."""
        return self.stability.annotate(table) if self.stability else table


def fit_communities(template: MNMF, network: Network) -> JobSteps[CommunityFit]:
    """Fit a clone of `template` on `network`, yielding a `PartitionFrame` per recorded step."""
    last_labels, iteration = np.empty(0), 0
    get_graph = cache(partial(build_linked_graph, network, template.use_weights))

    def select_step(step: Step) -> Step | None:
        nonlocal iteration
        if step.terms:
            iteration += 1
        if isinstance(step, FactorStep):
            return step if is_frame_iteration(iteration) else None
        return step if step.state is not None and step.phase == INITIALIZATION_PHASE else None

    def capture_frame(step: Step) -> PartitionFrame | None:
        nonlocal last_labels
        graph, positions = get_graph()
        saturation = None
        if isinstance(step, FactorStep):
            labels, confidence = step.restart.preview_labels()
            values = compute_saturation(confidence, step.restart.n_communities).astype(np.float16)
            # With attributes, the factors also have rows for the nodes without links.
            saturation = expand_to_nodes(values, step.positions, network.n_nodes, 1)
            last_labels = expand_to_nodes(labels, step.positions, network.n_nodes, UNASSIGNED)
        elif np.array_equal(step.state, last_labels):
            return None
        else:
            last_labels = step.state.copy()
        modularity = graph.compute_modularity(graph.label_unassigned(last_labels[positions]))
        return PartitionFrame(_drop_singletons(last_labels), saturation, modularity)

    model = yield from record_fit(template, network, capture_frame, select_step)
    model.summary()
    yield None
    return CommunityFit(model, fit_scores(model))


def build_map_style(
    recording: Recording,
    fit: CommunityFit | None,
    node_state: NodeState,
    scene: Scene | None,
    n_nodes: int,
) -> MapStyle:
    """Return the animated map style, with colours that are stable across fits and frames.

    The result's communities are matched to the previous fit's, and each frame's to the result's.
    """
    styles = node_state.community_styles
    if styles is None:
        styles = np.zeros(n_nodes, dtype=int)
    colouring = build_community_colouring(fit.model, styles) if fit else Colouring(styles, {})
    if colouring.styles.any():
        node_state.community_styles = colouring.styles
    if scene is None:
        return MapStyle(colouring)
    visible, reference = scene.visible_nodes, colouring.styles[scene.visible_nodes]
    initial, style_frames, saturations = np.full(len(visible), INITIAL_CONFIDENCE), [], []
    for partition in (frame.observation for frame in recording.frames):
        style_frames.append(partition and assign_styles(partition.labels[visible], reference))
        saturation = partition.saturation if partition else None
        saturations.append(partition and (initial if saturation is None else saturation[visible]))
    style_frames.append(reference if fit else None)
    saturations.append(None if colouring.saturation is None else colouring.saturation[visible])
    return MapStyle(colouring, style_frames=style_frames, saturation_frames=saturations)


def build_loss_chart(recording: Recording, pinned_traces: list[Trace]) -> Figure:
    losses = [recording.build_loss_trace("current run", BLUE), *pinned_traces]
    layout = {"showlegend": bool(pinned_traces), "margin": {"t": 30 if pinned_traces else 8}}
    return build_subplots({"training loss": losses}, "iteration", (), **layout)


def _drop_singletons(labels: np.ndarray) -> np.ndarray:
    """Return `labels` renumbered consecutively, with singleton communities unassigned."""
    is_group = np.bincount(labels + 1) > 1
    is_group[0] = False
    return np.where(is_group, is_group.cumsum(dtype=np.int32) - 1, UNASSIGNED)[labels + 1]
