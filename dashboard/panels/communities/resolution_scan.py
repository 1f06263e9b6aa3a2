"""The levels of the resolution scan, of which a click selects one."""

from functools import partial

import streamlit as st

from dashboard.components.sequence import render_alluvial
from dashboard.escaping import escape_markdown
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf import MNMF
from graphnmf.communities.analysis.resolution_levels import (
    explain_preferred_level,
    iter_scan_sequence_steps,
)
from graphnmf.communities.modularity.significance import NOT_SIGNIFICANT


def render_resolution_scan(session: SessionState, model: MNMF) -> None:
    st.markdown(escape_markdown(f"{explain_preferred_level(model)} Click a map to use its level."))
    if levels := subscriptions.poll_result(iter_scan_sequence_steps, model, status="Naming levels"):
        render_alluvial(session, levels, "resolution-scan", partial(_apply_level, session, model))
        st.caption(
            "k is the number of communities, γ the resolution, Q the modularity at γ = 1, and "
            "gain the description-length gain over a network without communities, in nats. "
            "These are the scores of the Leiden search, before the factorization moves any node."
        )


def render_significance_notice(session: SessionState, model: MNMF) -> None:
    """Explain that the partition is not significant against the null model."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.info(escape_markdown(model.verdict_reason_), icon=":material/casino:")
        if model.is_undivided:
            best = int(model.scales_["modularity"].argmax())
            st.button(
                "Show the best partition anyway", on_click=_apply_level, args=(session, model, best)
            )


def _apply_level(session: SessionState, model: MNMF, level: int) -> None:
    scales = model.scales_
    if level not in scales.index:
        return
    count, resolution = int(scales["communities"][level]), float(scales["resolution"][level])
    if scales["preferred"][level] and model.verdict_ != NOT_SIGNIFICANT:
        session.update_parameters("communities", n_communities=None, resolution=None)
    elif model.settings_.formulation == "published":
        session.update_parameters("communities", n_communities=count)
    else:
        session.update_parameters("communities", n_communities=None, resolution=resolution)
