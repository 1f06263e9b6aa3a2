"""The view of a sequence: an alluvial diagram with small maps, or a bump chart of ranks."""

import json
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import joblib
import numpy as np
import streamlit as st

from dashboard.components.map.focus import submit_full_scene
from dashboard.components.print_figure import render_diagram_figure
from dashboard.components.widgets import render_lazy_expander
from dashboard.frontend import mount_view
from dashboard.jobs.progress import JobSteps
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf import Network
from graphnmf.communities.analysis.sequence import PartitionSequence, iter_sequence_steps
from graphnmf.plot.sequence.alluvial import iter_alluvial_steps
from graphnmf.plot.sequence.diagram import Diagram
from graphnmf.plot.sequence.ranks import layout_ranks

# Receives the index of the step whose title was clicked.
SelectHandler = Callable[[int], None] | None


class _SerializedDiagram(NamedTuple):
    diagram: Diagram
    payload: str


def render_partition_sequence(
    session: SessionState,
    titles: Sequence[str],
    networks: Network | Sequence[Network],
    partitions: Sequence[np.ndarray],
    key: str,
    on_select: SelectHandler = None,
    current: int | None = None,
    subtitles: Sequence[str] | None = None,
) -> None:
    """Render `partitions`, each in the node order of its network, with automatic names."""

    def build_sequence() -> JobSteps[PartitionSequence]:
        sequence = yield from iter_sequence_steps(titles, networks, partitions)
        return replace(sequence, current=current, subtitles=subtitles or ())

    fingerprints = [
        n.fingerprint for n in ([networks] if isinstance(networks, Network) else networks)
    ]
    digest = joblib.hash((list(titles), fingerprints, list(partitions), current, subtitles))
    job = subscriptions.submit_keyed_job(f"{key}-sequence", digest, build_sequence)
    subscriptions.render_status(job, "Matching the communities")
    if job.result:
        render_alluvial(session, job.result, key, on_select)


def render_alluvial(
    session: SessionState, sequence: PartitionSequence, key: str, on_select: SelectHandler = None
) -> None:
    """Render `sequence`, with the layout and the colours of the page's map where possible."""
    nodes = session.network.nodes.index.get_indexer(sequence.network.nodes.index)
    positions, styles = None, session.node_state.community_styles
    if styles is not None:
        styles = np.append(styles, 0)[nodes]
    if (nodes >= 0).all():
        scene_job = submit_full_scene(session.network)
        if scene_job.result is None:
            subscriptions.render_status(scene_job, "Laying out the network")
            return
        positions = scene_job.result.scene.positions[nodes]

    def build_diagram() -> JobSteps[_SerializedDiagram]:
        return _serialize_diagram((yield from iter_alluvial_steps(sequence, positions, styles)))

    content = vars(sequence) | {
        "network": sequence.network.fingerprint,
        "names": repr(sequence.names),
    }
    job = subscriptions.submit_keyed_job(
        key, joblib.hash((content, positions, styles)), build_diagram
    )
    subscriptions.render_status(job, "Drawing the diagram")
    if job.result:
        _render_diagram(job.result, key, on_select)


def render_rank_sequence(
    titles: Sequence[str],
    rankings: Sequence[Sequence[str]],
    key: str,
    on_select: SelectHandler = None,
    current: int | None = None,
) -> None:
    """Render how the top items move between `rankings`, each a list of names, best first."""
    if any(map(len, rankings)):
        diagram = layout_ranks(titles, rankings, current=current)
        _render_diagram(_serialize_diagram(diagram), key, on_select)
    else:
        st.caption("The rankings are empty, so there is nothing to compare.")


def _render_diagram(serialized: _SerializedDiagram, key: str, on_select: SelectHandler) -> None:
    def select_step(step: Any) -> None:
        if on_select and step in range(len(serialized.diagram.titles)):
            on_select(int(step))

    data = {"diagram": serialized.payload, "isSelectable": on_select is not None}
    mount_view("sequence", f"sequence-{key}", data, select_step)
    panel = partial(render_diagram_figure, key, serialized.diagram)
    render_lazy_expander("Print figure", f"print-{key}", panel)


def _serialize_diagram(diagram: Diagram) -> _SerializedDiagram:
    payload = diagram._asdict() | {
        "blocks": [
            block._asdict() | {"is_labelled": diagram.is_labelled(block)}
            for block in diagram.blocks
        ],
        "max_margin": diagram.max_margin,
        "ribbons": [ribbon._asdict() for ribbon in diagram.ribbons],
    }
    if maps := diagram.maps:
        points, blocks = _encode_int16(10_000 * maps.points), list(map(_encode_int16, maps.blocks))
        payload["maps"] = {"points": points, "blocks": blocks, "aspect": maps.aspect}
    return _SerializedDiagram(diagram, json.dumps(payload, separators=(",", ":")))


def _encode_int16(values: np.ndarray) -> str:
    return b64encode(values.astype("<i2").tobytes()).decode()
