"""The downloads of a link predictor, and the script that reproduces its predictions."""

from functools import partial

import pandas as pd
import streamlit as st

from dashboard.components.map.view import render_graph_downloads
from dashboard.components.tables import render_download_list
from dashboard.panels.links.headline import HoldoutResults
from dashboard.panels.links.live_fit import N_DRAWN, N_LISTED
from dashboard.panels.links.selection import N_NODE_PREDICTIONS
from dashboard.session.python_source import MODEL, NETWORK, format_call, format_constructor
from dashboard.session.state import SessionState
from graphnmf import Settings
from graphnmf.links import LinkPredictor
from graphnmf.plot.network_map.style import MapStyle

N_DOWNLOADED = 1000


def render_downloads(
    session: SessionState,
    map_style: MapStyle,
    top_links: pd.DataFrame,
    hit_rates: pd.DataFrame | None,
    model: LinkPredictor,
) -> None:
    tables = {
        f"top {N_DOWNLOADED} links": partial(model.prediction_steps, N_DOWNLOADED, None, hit_rates),
        f"top {N_NODE_PREDICTIONS} per node": partial(
            model.top_links_per_node_steps, N_NODE_PREDICTIONS
        ),
        "loss history": model.history_.reset_index,
    }
    render_download_list(tables)
    st.caption(f"The network, with its top {N_DRAWN} predicted links marked:")
    render_graph_downloads(session, map_style, "links", predicted=top_links.head(N_DRAWN))


def build_script(
    session: SessionState, settings: Settings, holdout: HoldoutResults | None
) -> list[str]:
    model, protocol = settings.model(), settings.build_protocol()
    tuned = format_call("gn.links.tuned_by", NETWORK, protocol.split) if settings.split else NETWORK
    lines = [*session.spec.to_python(), f"model = {format_constructor(model)}.fit({tuned})"]
    options, rates = protocol.get_changed_params(), ""
    if holdout:
        evaluation = format_call("gn.evaluate", MODEL, NETWORK, n_splits=1, **options)
        lines.append(f"print({evaluation}.mean(numeric_only=True))")
    if holdout and holdout.forecast_rates is not None:
        lines.append(f"curve = {format_call('gn.links.hit_rates', MODEL, NETWORK, **options)}")
        rates = ", hit_rates=curve"
    return [
        *lines,
        f"stability = gn.evaluate_stability(model, {tuned})",
        f"result = stability.annotate(model.predictions({N_LISTED}{rates}))",
    ]
