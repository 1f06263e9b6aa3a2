"""The factor matrices of an NMF link predictor."""

import pandas as pd
import streamlit as st

from dashboard.components.factor_matrices import render_factors
from dashboard.components.playback import Recording
from dashboard.components.tables import render_table
from dashboard.jobs.progress import JobSteps
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf.fitting.downsampling import FactorPanels
from graphnmf.links.nmf.factor_matrices import build_factor_frames
from graphnmf.links.nmf.model import BaseNMF
from graphnmf.plot.network_map.colouring import Colouring


def render_factorization(
    session: SessionState, recording: Recording, colouring: Colouring, model: BaseNMF
) -> None:
    summary = subscriptions.poll_result(_summarize_factors, model, status="Averaging the matrices")
    if summary is None:
        return
    factors, components = summary
    render_factors(session, factors, recording, colouring.styles)
    if components.empty:
        st.caption("The penalty α has shrunk every component to zero. Lower it to restore them.")
        return
    st.markdown("**Top nodes of each component**, in the column order of W and H")
    fraction = st.column_config.NumberColumn(format="percent", help="Fraction of the sum of W·Hᵀ.")
    columns = {"component": None, "share": fraction, "links": "links these", "to": "to these"}
    render_table(components, "components", height=280, column_config=columns)


def _summarize_factors(model: BaseNMF) -> JobSteps[tuple[FactorPanels, pd.DataFrame]]:
    return (yield from build_factor_frames(model)), model.components()
