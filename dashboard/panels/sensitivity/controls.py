"""Controls that configure a sensitivity study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from dashboard.components.widgets import bind_widget, render_parameter
from dashboard.error_messages import substitute_labels
from dashboard.escaping import escape_markdown
from dashboard.panels.sensitivity.results import get_measure_label
from dashboard.session.state import SessionState
from graphnmf import InputError, Network, Settings
from graphnmf.experiment.methods_paragraph import format_value
from graphnmf.experiment.study import GRID, ONE_AXIS, OVERVIEW, Study
from graphnmf.experiment.tasks import TASKS
from graphnmf.parameters import Parameter
from graphnmf.sweeps import PRESETS, Sweep
from graphnmf.sweeps.studies import (
    get_default_values,
    get_seed_count,
    list_study_types,
    resolve_axes,
)


def render_study_controls(session: SessionState) -> bool:
    """Render the study's controls, and return whether every parameter has at least one value."""
    task = session.sweep.task
    if not session.task_settings[task].study:
        _update_study(session, study=OVERVIEW)
    settings, parameters = session.task_settings[task], Study.parameters()
    study, study_types = Study(**settings.study), list_study_types(task)
    bind_widget(
        st.selectbox,
        "Task",
        "sweep-task",
        task,
        partial(setattr, session.sweep, "task"),
        options=list(TASKS),
        format_func=lambda name: TASKS[name].title,
    )
    bind_widget(
        st.selectbox,
        parameters["study"].label,
        "sweep-type",
        study.study,
        partial(_set_study_type, session),
        options=[study_type for study_type in study_types if study_type != GRID],
        format_func=lambda study_type: study_types.get(study_type, study_type),
    )
    axes = resolve_axes(settings)
    for index, name in enumerate(axes):
        _render_axis_controls(session, axes, name, index)

    def set_seeds(seeds: int) -> None:
        _update_study(session, seeds=seeds)

    render_parameter(
        parameters["seeds"],
        "sweep-seeds",
        study.seeds,
        set_seeds,
        fitted_value=get_seed_count(study),
    )
    if study.study in PRESETS and "formulation" in (declared := settings.model().parameters()):

        def set_formulation(value: str) -> None:
            session.update_parameters(task, formulation=value)

        formulation = settings.model().formulation
        render_parameter(declared["formulation"], "sweep-formulation", formulation, set_formulation)
    _render_base_settings(session, settings)
    return all(session.sweep.entered_values.get((task, name)) != [] for name in axes)


def resolve_study_settings(session: SessionState, network: Network) -> Settings:
    """Return the study's settings, after resetting a measure that `network` does not support."""
    settings = session.task_settings[session.sweep.task]
    score = settings.study.get("score")
    task = TASKS[settings.task]
    if score and not {*score.split(",")} & {*task.list_sweep_measures(settings.model(), network)}:
        _update_study(session, score=None)
    return session.task_settings[settings.task]


def render_measure_control(session: SessionState, plan: Sweep, measure: str) -> None:
    bind_widget(
        st.selectbox,
        "Measure",
        "sweep-measure",
        measure,
        lambda name: _update_study(session, score=name),
        options=plan.task.list_sweep_measures(plan.model, plan.network),
        format_func=lambda name: (label := get_measure_label(name))[0].upper() + label[1:],
        label_visibility="collapsed",
    )


def _render_base_settings(session: SessionState, settings: Settings) -> None:
    """Name the settings that the study starts from, which are those of the task's page."""
    parameters, title = settings.model().parameters(), TASKS[settings.task].title
    changed = [
        f"{parameters[name].title} = {format_value(value)}"
        for name, value in settings.parameters.items()
    ]
    text = f"The current settings are those of the {title} page: "
    st.caption(escape_markdown(f"{text}{'; '.join(changed) or 'the defaults'}."))
    if changed:
        reset = partial(session.set_task_settings, replace(settings, parameters={}))
        st.button("Reset to defaults", icon=":material/undo:", type="tertiary", on_click=reset)


def _set_study_type(session: SessionState, study_type: str) -> None:
    """Change the type of study. Without axes yet, it varies the parameter last shown."""
    settings, state = session.task_settings[session.sweep.task], session.sweep
    vary, axes = settings.study.get("vary", {}), TASKS[state.task].get_axes(settings.model())
    if not vary and state.parameter in axes:
        vary = {state.parameter: get_default_values(axes[state.parameter])}
    _update_study(session, study=study_type, score=None, vary=vary)


def _update_study(session: SessionState, **changes: Any) -> None:
    settings = session.task_settings[session.sweep.task]
    study = Study(**settings.study).clone(**changes).get_changed_params()
    session.set_task_settings(replace(settings, study=study or {"study": ONE_AXIS}))


def _render_axis_controls(
    session: SessionState, axes: Mapping[str, Sequence[Any]], name: str, index: int
) -> None:
    task, entered = session.sweep.task, session.sweep.entered_values
    values = [] if entered.get((task, name)) == [] else axes[name]
    model = session.task_settings[task].model()
    parameters = TASKS[task].get_parameters(model)

    def set_axis(new: str, values: Sequence[Any]) -> None:
        entered.setdefault((task, name), list(axes[name]))
        items = list(axes.items())
        _update_study(session, vary=dict([*items[:index], (new, values), *items[index + 1 :]]))

    def parse_values(texts: list[str]) -> None:
        try:
            parsed = set(map(parameters[name].parse, texts))
        except InputError as error:
            st.toast(escape_markdown(substitute_labels(error, parameters)), icon=":material/error:")
            return
        entered[task, name] = sorted(parsed, key=lambda value: (value is not None, value))
        if parsed:
            set_axis(name, entered[task, name])

    bind_widget(
        st.selectbox,
        "Second parameter" if index else "Parameter",
        f"sweep-axis-{task}-{index}",
        name,
        lambda new: set_axis(new, entered.get((task, new)) or get_default_values(parameters[new])),
        options=[axis for axis in TASKS[task].get_axes(model) if axis == name or axis not in axes],
        format_func=lambda option: parameters[option].title,
    )
    # Numbers have no preset options: Enter selects the first match, so "30" would shadow "3".
    is_number = parameters[name].value_type in (int, float)
    options: list[Any] = [None] if parameters[name].default is None else []
    options += values if is_number else [*parameters[name].choices, *values]
    bind_widget(
        st.multiselect,
        f"Values of {parameters[name].label.lower()}",
        f"sweep-values-{task}-{name}",
        list(map(Parameter.format, values)),
        parse_values,
        options=list(dict.fromkeys(map(Parameter.format, options))),
        accept_new_options=is_number,
        select_all=False,
        placeholder="Type a value, then Enter" if is_number else "Choose values",
        label_visibility="collapsed",
    )
