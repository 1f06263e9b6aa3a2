"""The sections of the Method tab: the factors, the embedding and the loss terms."""

from collections.abc import Generator

import numpy as np
import streamlit as st

from dashboard.components.charts import (
    Figure,
    build_figure,
    build_line,
    build_subplots,
    render_chart,
    render_player,
)
from dashboard.components.factor_matrices import render_factors
from dashboard.components.map.view import render_graph
from dashboard.components.playback import Recording
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf import MNMF
from graphnmf.communities.factor_matrices import build_factor_frames
from graphnmf.communities.restart import INITIALIZATION_PHASE
from graphnmf.layout.embedding import iter_embedding_map_steps
from graphnmf.plot.network_map.colouring import Colouring
from graphnmf.plot.network_map.style import MapStyle
from graphnmf.plot.palette import GREEN, get_series_style


def render_matrices(
    session: SessionState, recording: Recording, colouring: Colouring, model: MNMF
) -> None:
    if factors := subscriptions.poll_result(build_factor_frames, model, status="Sorting the rows"):
        render_factors(session, factors, recording, colouring.styles)
        size = factors.blocks.size
        rows = f"the mean of {size:,} nodes" if size > 1 else "a node"
        st.caption(
            f"A row is {rows}, in community order; click one to select it. In the residual, blue "
            "is an underestimate and orange an overestimate. A higher η fills the blocks of S, a "
            "lower m blurs M·Uᵀ, a lower β softens H, and a higher α aligns H with U."
        )


def render_embedding(session: SessionState, map_style: MapStyle, model: MNMF) -> None:
    st.caption(
        "Left: nodes with similar vectors lie together. Click one, or drag around several with "
        "Shift held, to mark them in the network on the right."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        points = subscriptions.poll_result(_project_embedding, model, status="Projecting the nodes")
        if points is not None:
            render_graph(session, map_style.drop_frames(), "embedding-map", positions=points)
    with right:
        render_graph(session, map_style.drop_frames(), "embedding-graph")


def render_loss_terms(recording: Recording, model: MNMF) -> None:
    """Chart the two stages of the fit: the Leiden search, if there was one, and the loss terms."""
    render_player(recording.animation, recording.get_captions(), "terms-player")
    search_chart = _build_search_chart(recording, model)
    *left, right = st.columns([2, 3] if search_chart else 1, gap="medium")
    if search_chart:
        with left[0]:
            st.markdown("**Initialization**: the partitions that the search visits")
            render_chart(search_chart, "search", 400, recording.animation)
            st.caption(
                "The last point is the result. It can lie below the peak, because this is the "
                "modularity at γ = 1, and the result may have another resolution or a given k."
            )
    with right:
        st.markdown("**Factorization**: the terms of the training loss")
        render_chart(_build_terms_chart(recording), "loss-terms", 400, recording.animation)


def _build_search_chart(recording: Recording, model: MNMF) -> Figure | None:
    """Chart the modularity of each partition of the search, and finally that of the result."""
    values = {
        index: frame.observation.modularity
        for index, frame in enumerate(recording.frames)
        if frame.observation and frame.phase == INITIALIZATION_PHASE
    }
    if not values:
        return None
    values[len(recording.frames)] = model.modularity_
    line = build_line("modularity", range(len(values)), values.values(), GREEN, frames=list(values))
    return build_figure([line], "Leiden step", "modularity", showlegend=False)


def _build_terms_chart(recording: Recording) -> Figure:
    """Chart each loss term in a subplot. The legend names them, as axis titles would not fit."""
    panels = {
        term: [recording.build_loss_trace(term, get_series_style(index)[0], term)]
        for index, term in enumerate(recording.terms)
    }
    chart = build_subplots(panels or {"loss": []}, "iteration", showlegend=True)
    for name, axis in chart["layout"].items():
        if name.startswith("yaxis"):
            axis |= {"title": {"text": ""}, "nticks": 3}
    return chart


def _project_embedding(model: MNMF) -> Generator[None, None, np.ndarray]:
    return iter_embedding_map_steps(model.embedding_)
