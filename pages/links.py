"""The Link prediction page: the top predicted links, and their holdout evaluation."""

from functools import partial
from typing import Any

import streamlit as st

from dashboard.components.charts import render_chart, render_player
from dashboard.components.exports import render_methods_paragraph
from dashboard.components.frame import bind_panel, create_result_columns, render_page_tabs
from dashboard.components.heading import describe_network_size, render_heading
from dashboard.components.map.view import render_graph, render_map_figure
from dashboard.components.pinned_run import (
    FittedRun,
    build_pinned_traces,
    render_compare_tab,
    render_pin_button,
)
from dashboard.components.playback import Recording
from dashboard.components.search import render_search_box
from dashboard.components.sidebar import render_model_controls
from dashboard.components.stability import build_agreement_metric, poll_stability
from dashboard.components.widgets import render_parameter
from dashboard.escaping import escape_markdown
from dashboard.panels.links import (
    details,
    evaluation,
    export,
    headline,
    live_fit,
    predictions,
    target_controls,
)
from dashboard.panels.links.factor_matrices import render_factorization
from dashboard.panels.links.selection import Selection, resolve_selection
from dashboard.panels.network.projection import render_projection_if_relevant
from dashboard.session import subscriptions
from dashboard.shell import ensure_shell
from graphnmf.evaluation.precision_curve import attach_hit_rates
from graphnmf.experiment.tasks import METHOD, list_unused_parameters
from graphnmf.links.nmf.model import BaseNMF
from graphnmf.plot.network_map.colouring import get_default_colouring

TASK = "links"

session = ensure_shell()
network, settings = session.get_network(TASK), session.task_settings[TASK]
model, method, protocol = settings.model(), str(settings.method), settings.build_protocol()

evaluation.cancel_outdated_curve(model, network, protocol)
split_arguments = headline.build_split_arguments(model, network, protocol)
split_job = subscriptions.submit_job(headline.make_splits, *split_arguments)
calls: list[tuple[Any, ...]] = [(live_fit.fit_links, model, network, protocol.split)]
if splits := split_job.result:
    calls.append((headline.evaluate_model, model, *splits))
    calls.append((headline.evaluate_baselines, *splits))
fit_job, *evaluation_jobs = subscriptions.submit_jobs(*calls)
# Without a split, the status or error of its job is that of both evaluations.
holdout_job, baseline_job = evaluation_jobs or [split_job, split_job]
recording, holdout_fit = Recording(fit_job), Recording(holdout_job)
fit: live_fit.LinkFit | None = recording.result
fitted, holdout = fit.model if fit else None, None
if splits and holdout_fit.result and baseline_job.result:
    holdout = headline.HoldoutResults(method, holdout_fit.result, baseline_job.result)
holdout_error = holdout_job.error or baseline_job.error
is_evaluating = not holdout and not holdout_error
stability = poll_stability(None if is_evaluating else fitted)

with st.sidebar:
    render_projection_if_relevant(session)
    target_suffix = target_controls.select_relation(session, network, model)
    render_parameter(
        METHOD, "method", method, lambda name: session.update_parameters(TASK, method=name)
    )
    unused = {"similarity", *list_unused_parameters(model, network, model.get_params())}
    # A direction that this network lacks is an error, so its control must stay.
    unused -= {"directed"} if model.directed else set()
    render_split = partial(target_controls.render_split_control, session, network)
    render_model_controls(session, TASK, unused, render_split, fitted=fitted)

hit_rates = holdout.forecast_rates if holdout else None
colouring = get_default_colouring(network)
map_style = live_fit.build_map_style(recording, fit, colouring)
selection, top_links = Selection(), None
if fit:
    top_links = attach_hit_rates(fit.top_links, hit_rates, fit.top_links["rank"].to_numpy())
    top_links = stability.annotate(top_links) if stability else top_links
    selection = resolve_selection(session, fit.model, top_links, hit_rates)
selection_style = selection.build_map_style(fitted, colouring) if fitted else None

metrics = headline.build_metrics(holdout, has_failed=holdout_error is not None)
run = FittedRun(fitted, session.spec, metrics) if fit and not is_evaluating else None
subtitle = f"{method} on {describe_network_size(network)}{target_suffix}"
metrics = [*metrics, build_agreement_metric(stability)]
references = headline.build_references(holdout)
render_heading("Link prediction", subtitle, metrics, recording.job.error, references)

result_column, detail_column = create_result_columns()
with result_column:
    animation = None if selection_style else recording.animation
    render_graph(session, selection_style or map_style, "link-graph", animation)
    render_player(recording.animation, recording.get_captions())
with detail_column:
    render_search_box(session)
    if fitted and (selection.node is not None or selection.row is not None):
        details.render_selection(session, fitted, selection)
    else:
        with st.container():
            if recording.running or recording.loss_frame_indices:
                chart = live_fit.build_loss_chart(recording, holdout_fit)
                render_chart(chart, "loss", 180, recording.animation)
        if fitted and top_links is not None:
            details.render_top_predictions(session, fitted, top_links)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if fitted and not is_evaluating:
            st.caption(escape_markdown(live_fit.describe_fit(fitted)))
        elif not recording.job.error:
            pending = holdout_fit if fit else recording
            subscriptions.render_status(
                pending.job if pending.running else baseline_job, pending.phase
            )
        render_pin_button(session, TASK, run)
summary = headline.describe_holdout(holdout) if holdout else holdout_error
st.caption(escape_markdown("" if recording.job.error else summary or "Evaluating…"))

method_sections = {}
if isinstance(model, BaseNMF):
    method_sections["Factors"] = bind_panel(
        fitted, render_factorization, session, recording, colouring
    )
if recording.loss_frame_indices:
    pinned_traces = build_pinned_traces(session, TASK, model)
    method_sections["Loss terms"] = partial(live_fit.render_loss_terms, recording, pinned_traces)
render_page_tabs(
    TASK,
    partial(export.build_script, session, settings, holdout),
    table=bind_panel(top_links, predictions.render_predictions, session, selection),
    evaluation={
        "Test set": bind_panel(
            holdout, evaluation.render_holdout, session, model, network, protocol
        ),
        "Baselines": partial(evaluation.render_leaderboard, session),
    },
    compare=partial(render_compare_tab, session, TASK, run, predictions.render_changes),
    method=method_sections,
    export={
        "Downloads": bind_panel(
            fitted, export.render_downloads, session, map_style, top_links, hit_rates
        ),
        "Print figure": bind_panel(
            fitted, render_map_figure, session, selection_style or map_style, TASK
        ),
        "Methods paragraph": bind_panel(
            fitted, partial(render_methods_paragraph, stability=stability)
        ),
    },
)
