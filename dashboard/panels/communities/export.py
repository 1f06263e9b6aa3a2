"""The downloads of a community fit, its methods paragraph, and the script that reproduces it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard.components.exports import render_methods_paragraph
from dashboard.components.map.view import get_scene, render_graph_downloads
from dashboard.components.tables import render_download, render_download_list
from dashboard.panels.communities.attributes import has_node_columns
from dashboard.panels.communities.live_fit import CommunityFit
from dashboard.panels.communities.tables import poll_node_metrics
from dashboard.session.python_source import format_constructor
from dashboard.session.state import SessionState
from graphnmf import MNMF
from graphnmf.communities.analysis.associations import ASSOCIATION_METHOD
from graphnmf.communities.analysis.node_metrics import attach_node_metrics, describe_node_metrics
from graphnmf.experiment import community_exports
from graphnmf.plot.network_map.style import MapStyle


def render_downloads(session: SessionState, map_style: MapStyle, fit: CommunityFit) -> None:
    model, scene = fit.model, get_scene(session)
    metrics = poll_node_metrics(model)
    columns = attach_node_metrics(
        fit.add_stability(model.build_node_columns().rename_axis("id")), metrics
    )
    tables = {
        "memberships": lambda: attach_node_metrics(fit.add_stability(model.memberships()), metrics),
        "soft memberships": model.build_membership_table,
        "embedding": model.build_embedding_table,
        "community vectors": model.build_community_vector_table,
        "loss history": model.history_.reset_index,
    }
    render_download_list(tables)
    # VOSviewer gets the layout that is on screen.
    positions = scene.positions if scene else None
    serialize_map = partial(
        community_exports.serialize_vosviewer_map, positions=positions, scores=columns
    )
    files: dict[str, tuple[Callable[[MNMF], bytes], str]] = {
        "GMT, for enrichment tools": (community_exports.serialize_gmt, "communities.gmt"),
        "Member lists": (community_exports.serialize_member_lists, "members.zip"),
        "VOSviewer map": (serialize_map, "map.txt"),
        "VOSviewer network": (community_exports.serialize_vosviewer_network, "network.txt"),
    }
    with st.container(horizontal=True):
        for label, (serialize, file_name) in files.items():
            render_download(label, partial(serialize, model), file_name)
    render_graph_downloads(session, map_style, "communities", node_columns=columns)
    if fit.stability is None:
        st.caption("The files will include stability once the seed agreement has been computed.")


def render_methods(fit: CommunityFit) -> None:
    analyses = [describe_node_metrics(fit.model.network_)]
    if has_node_columns(fit.model.network_):
        analyses.append(ASSOCIATION_METHOD)
    render_methods_paragraph(fit.model, stability=fit.stability, analyses=analyses)


def build_script(session: SessionState, model: MNMF) -> list[str]:
    statement = f"model = {format_constructor(model)}.fit(network)"
    if names := session.spec.settings.names:
        statement += f".renamed({dict(names)!r}, missing_ok=True)"
    return [
        *session.spec.to_python(),
        statement,
        "stability = gn.evaluate_stability(model, network)",
        "result = stability.annotate(model.summary())",
    ]
