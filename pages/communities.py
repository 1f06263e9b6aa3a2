"""The Communities page: an animated M-NMF fit beside its training loss."""

from functools import partial

import streamlit as st

from dashboard.components.charts import render_chart, render_player
from dashboard.components.frame import bind_panel, create_result_columns, render_page_tabs
from dashboard.components.heading import describe_network_size, render_heading
from dashboard.components.map.view import get_scene, render_graph, render_map_figure
from dashboard.components.pinned_run import FittedRun, build_pinned_traces, render_pin_button
from dashboard.components.playback import Recording
from dashboard.components.search import render_search_box
from dashboard.components.sidebar import render_model_controls
from dashboard.components.stability import poll_stability
from dashboard.escaping import escape_markdown
from dashboard.panels.communities import (
    attributes,
    changes,
    details,
    evaluation,
    export,
    headline,
    live_fit,
    method,
    resolution_scan,
    tables,
)
from dashboard.panels.communities.map_controls import select_map_style
from dashboard.panels.network.projection import render_projection_if_relevant
from dashboard.session import subscriptions
from dashboard.shell import ensure_shell
from graphnmf.communities.modularity.significance import NOT_SIGNIFICANT
from graphnmf.experiment.tasks import list_unused_parameters

TASK = "communities"
FIRST_CONTROLS = ("resolution", "n_communities")

session = ensure_shell()
network, model = session.get_network(TASK), session.task_settings[TASK].model()
recording = Recording(subscriptions.submit_job(live_fit.fit_communities, model, network))
fit: live_fit.CommunityFit | None = recording.result
stability = poll_stability(fit.model if fit else None)
if fit:
    renamed = fit.model.renamed(session.spec.settings.names, missing_ok=True)
    fit = fit._replace(model=renamed, stability=stability)
fitted = fit.model if fit else None

with st.sidebar:
    render_projection_if_relevant(session)
    unused = list_unused_parameters(model, network, model.get_params())
    render_model_controls(session, TASK, unused, fitted=fitted, first=FIRST_CONTROLS)

metrics = headline.build_metrics(fit, network)
ready_metrics = [metric for metric in metrics if metric.value is not None]
run = FittedRun(fitted, session.spec, ready_metrics) if fit else None
subtitle = f"M-NMF on {describe_network_size(network)}"
render_heading("Communities", subtitle, metrics, recording.job.error)

scene = get_scene(session)
fit_style = live_fit.build_map_style(recording, fit, session.node_state, scene, network.n_nodes)
colouring = fit_style.colouring
result_column, detail_column = create_result_columns()
with detail_column:
    render_search_box(session, "Search nodes and communities", groups=colouring.groups)
    with st.container(gap=None):
        map_style = select_map_style(session, fit, fit_style)
    with st.container():
        if fitted and fitted.verdict_ == NOT_SIGNIFICANT:
            resolution_scan.render_significance_notice(session, fitted)
    if fit and details.has_selection(session):
        details.render_details(session, fit)
    else:
        chart = live_fit.build_loss_chart(recording, build_pinned_traces(session, TASK, model))
        render_chart(chart, "loss", 220, recording.animation)
    render_pin_button(session, TASK, run)
    if fit:
        change = changes.describe_refit(session.node_state, recording.job.key, fit.model)
        st.caption(escape_markdown(f"{change} {headline.describe_fit(fit.model)}"))
        if not details.has_selection(session):
            headline.render_instability_notice(session, fit)
    elif recording.running:
        subscriptions.render_status(recording.job, recording.phase)
with result_column:
    render_graph(session, map_style, "community-graph", recording.animation)
    render_player(recording.animation, recording.get_captions())

evaluations = {}
if attributes.has_node_columns(network):
    evaluations["Attributes"] = bind_panel(fitted, attributes.render_associations)
if network.labels is not None:
    evaluations["Known classes"] = bind_panel(fit, evaluation.render_class_agreement)
evaluations["Baselines"] = bind_panel(fitted, evaluation.render_baselines, session, colouring)
render_page_tabs(
    TASK,
    partial(export.build_script, session, model),
    table={
        "Communities": bind_panel(fit, tables.render_communities, session),
        "Nodes": bind_panel(fit, tables.render_nodes, session),
    },
    evaluation=evaluations,
    compare=changes.build_comparisons(session, run),
    method={
        "Factors": bind_panel(fitted, method.render_matrices, session, recording, colouring),
        "Embedding": bind_panel(fitted, method.render_embedding, session, map_style),
        "Loss terms": bind_panel(fitted, method.render_loss_terms, recording),
    },
    export={
        "Downloads": bind_panel(fit, export.render_downloads, session, map_style),
        "Print figure": bind_panel(fitted, render_map_figure, session, map_style, TASK),
        "Methods paragraph": bind_panel(fit, export.render_methods),
    },
)
