"""The Sensitivity page: whether the result is robust to the seed and to each hyperparameter."""

from functools import partial
from typing import Any

import streamlit as st

from dashboard.components.frame import Panel, bind_panel, create_result_columns, render_page_tabs
from dashboard.components.heading import describe_network_size, render_heading
from dashboard.components.tables import render_table
from dashboard.components.widgets import bind_widget
from dashboard.escaping import escape_markdown
from dashboard.frontend import PAGES_DIRECTORY
from dashboard.panels.sensitivity import changes, conclusion, controls, execution, exports, results
from dashboard.session import subscriptions
from dashboard.session.state import PageUnavailableError
from dashboard.shell import ensure_shell
from graphnmf.evaluation.protocol import Protocol
from graphnmf.experiment.tasks import AGREEMENT, TASKS
from graphnmf.sweeps import PRESETS, Sweep
from graphnmf.sweeps.safe_ranges import find_safe_ranges

session = ensure_shell()
state = session.sweep
if page := state.redirect_page:
    state.redirect_page = None
    st.switch_page(PAGES_DIRECTORY / f"{page}.py")

task = state.task
with st.sidebar:
    has_values = controls.render_study_controls(session)

network = session.get_network(task)
if not has_values:
    execution.cancel_study()
    raise PageUnavailableError("Give the parameter at least one value, in the sidebar.")
settings = controls.resolve_study_settings(session, network)
planning = execution.submit_planning(state, settings, network)
subtitle = f"{TASKS[task].title} on {describe_network_size(network)}"


def open_point(plan: Sweep, points: list[dict[str, Any]]) -> None:
    protocol = {name: points[0][name] for name in Protocol.parameters() if name in points[0]}
    session.set_task_settings(settings.with_model(plan.model_at(points[0])).with_values(**protocol))
    state.redirect_page = task


def render_study(status: execution.StudyStatus) -> None:
    (plan, is_overview, *_), table = status.study, status.table
    ranges = find_safe_ranges(plan, table) if is_overview else {}
    names = [conclusion.select_parameter(session, plan, ranges)] if is_overview else plan.axes
    # On a network that is too small for a holdout, only the agreement has values.
    has_no_score = table[plan.measure].isna().all() and "error" in table and plan.compares_results
    measure = AGREEMENT if has_no_score else plan.measure
    formulation = getattr(plan.model, "formulation", None)
    is_preset = settings.study.get("study") in PRESETS
    suffix = f", in the {formulation} formulation" if is_preset and formulation else ""

    render_heading("Sensitivity", subtitle + suffix, conclusion.build_metrics(status))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.container().markdown(escape_markdown(conclusion.describe_conclusion(status, ranges)))
        execution.render_run_control(state, status)
        if status.recommendations is not None:
            conclusion.render_apply_button(session, plan, status.recommendations)

    chart_area = st.container(gap="xxsmall")
    if is_overview:
        with chart_area:
            left, chart_area = create_result_columns(0.5)
        with left:
            conclusion.render_safe_ranges(session, plan, ranges, names[0], 260)
    with chart_area:
        with st.container(horizontal=True, width="stretch" if is_overview else 360):
            if is_overview:
                bind_widget(
                    st.selectbox,
                    "Parameter to plot",
                    "sweep-parameter",
                    names[0],
                    partial(setattr, state, "parameter"),
                    options=plan.axes,
                    format_func=lambda name: plan.axis_parameters[name].title,
                    label_visibility="collapsed",
                )
            controls.render_measure_control(session, plan, measure)
        height = 215 if is_overview else 260 if len(names) == 1 else 430
        results.render_sweep_chart(plan, table, names, measure, height, partial(open_point, plan))
    results.render_failures(plan, table)
    axis = names[0] if len(names) == 1 else None
    with st.container(gap="xsmall"):
        if axis and plan.compares_results:
            changes.render_result_sequence(session, plan, axis)

    tables: dict[str, Panel] = {}
    if AGREEMENT in plan.measures:
        tables["Stability"] = partial(changes.render_stability_table, plan, axis)
    if is_overview:
        tables["Safe ranges"] = bind_panel(
            status.recommendations, conclusion.render_recommendations, plan
        )
    tables["All runs"] = partial(render_table, table, "sweep")
    render_page_tabs(
        "sensitivity",
        partial(exports.build_script, session, status),
        table=tables,
        evaluation=partial(results.render_effects, plan, table, measure) if is_overview else None,
        export=exports.build_export_sections(status, measure),
    )


if planning.result:
    render_study(execution.poll_study(state, planning.result))
else:
    render_heading("Sensitivity", subtitle)
    subscriptions.render_status(planning, "Fitting the current settings with other seeds")
