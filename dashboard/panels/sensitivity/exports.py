"""A study's print figure, methods paragraph and Python script."""

from functools import partial

import pandas as pd
import streamlit as st

from dashboard.components.exports import render_methods_paragraph
from dashboard.components.frame import Panel, bind_panel
from dashboard.components.print_figure import render_figure_panel
from dashboard.jobs.progress import JobSteps
from dashboard.panels.sensitivity.execution import StudyStatus
from dashboard.session import subscriptions
from dashboard.session.python_source import MODEL, NETWORK, format_call, format_constructor
from dashboard.session.state import SessionState
from graphnmf.evaluation.splits import tuned_by
from graphnmf.experiment.stability import Stability, stability_steps
from graphnmf.fitting.model import Model
from graphnmf.sweeps import Sweep


def build_export_sections(status: StudyStatus, measure: str) -> dict[str, Panel]:
    sections: dict[str, Panel] = {"Print figure": partial(_render_figure, status, measure)}
    if status.study.is_overview:
        plan, table = status.study.plan, status.recommendations
        sections["Methods paragraph"] = bind_panel(table, _render_paragraph, plan)
    return sections


def build_script(session: SessionState, status: StudyStatus) -> list[str]:
    plan = status.study.plan
    protocol = session.task_settings[plan.task.name].build_protocol().get_changed_params()
    lines = [
        *session.get_spec(plan.task.name).to_python(),
        f"model = {format_constructor(plan.model)}",
    ]
    if status.study.is_overview:
        recommend = format_call(
            "gn.recommend_parameters", MODEL, NETWORK, seeds=plan.seeds, **protocol
        )
        return [*lines, f"result = {recommend}"]
    options = {"seeds": plan.seeds, "measure": plan.measure, **protocol}
    options |= {"compare_results": True} if plan.compares_results else {}
    sweep = format_call("gn.Sweep", MODEL, NETWORK, plan.grids[0], **options)
    return [*lines, f"plan = {sweep}", "list(plan.rows())", "result = plan.table()"]


def _render_figure(status: StudyStatus, measure: str) -> None:
    if len(status.table) == len(status.study.plan.runs):
        render_figure_panel("sweep", status.table, measure=measure)
    else:
        st.caption("The figure is available once all runs are done.")


def _render_paragraph(plan: Sweep, recommendations: pd.DataFrame) -> None:
    if result := subscriptions.poll_result(_fit_base_model, plan, status="Fitting"):
        model, stability = result
        render_methods_paragraph(model, stability=stability, recommendations=recommendations)


def _fit_base_model(plan: Sweep) -> JobSteps[tuple[Model, Stability]]:
    model = plan.model.clone()
    yield from model.steps(tuned_by(plan.network, plan.protocol.split))
    return model, (yield from stability_steps(model))
