"""Pinning of a run, and its comparison with later runs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from dashboard.components.charts import Trace, build_subplots, render_chart
from dashboard.components.frame import select_section
from dashboard.components.heading import Metric, format_metric
from dashboard.components.playback import build_iteration_trace
from dashboard.components.tables import render_table
from dashboard.jobs.dispatch import get_exclusive_runner
from dashboard.jobs.scheduler import Job
from dashboard.session import subscriptions
from dashboard.session.network_spec import NetworkSpec, PinnedRun
from dashboard.session.state import SessionState
from graphnmf import Network, Settings
from graphnmf.links.methods import get_method_name
from graphnmf.parameters import Parameter
from graphnmf.plot.palette import BLUE, PINK
from graphnmf.preprocessing.filter_options import Filters

PINNED_RUN_SECTION = "Pinned run"


class FittedRun(NamedTuple):
    """A fitted model with its network spec and headline metrics."""

    model: Any
    spec: NetworkSpec
    metrics: Sequence[Metric]


def render_pin_button(session: SessionState, task: str, run: FittedRun | None) -> None:
    pins = session.node_state.pinned_runs
    if task in pins:
        unpin: Callable[[], Any] = partial(pins.pop, task, None)
        st.button("Unpin", icon=":material/keep_off:", size="small", on_click=unpin)
        return

    def pin_run() -> None:
        if run:
            pins[task] = _build_pinned_run(run)
            select_section(task, "Compare", PINNED_RUN_SECTION)

    st.button(
        "Pin run",
        icon=":material/keep:",
        size="small",
        help="Keep this run, then change a setting and open the tab “Compare”.",
        disabled=run is None,
        on_click=pin_run,
    )


def build_pinned_traces(session: SessionState, task: str, model: Any) -> list[Trace]:
    """Return the pinned run's loss trace if it has the same objective as `model`."""
    pinned = _get_pinned_run(session, task)
    if (
        pinned is None
        or pinned.model is None
        or _get_objective(pinned.model) != _get_objective(model)
    ):
        return []
    return [_build_loss_trace("pinned run", pinned.model, PINK)]


def render_compare_tab(
    session: SessionState,
    task: str,
    current: FittedRun | None,
    render_changes: Callable[[Any, Any], None],
) -> None:
    """Compare the runs. `render_changes` receives the pinned and the current model."""
    pinned = _get_pinned_run(session, task)
    if pinned is None:
        st.caption("Click “Pin run” beside the result, then change a setting.")
    elif pinned.model is None:
        subscriptions.render_status(_submit_refit(session, pinned), "Fitting the pinned run")
    elif current is not None:
        before, after = (run.model.network_.nodes.index for run in (pinned, current))
        shared_count = int(after.isin(before).sum())
        if not shared_count == len(before) == len(after):
            st.caption(
                f"The pinned run has {len(before):,} nodes and the current one "
                f"{len(after):,}, with {shared_count:,} in common."
            )
        if shared_count:
            render_changes(pinned.model, current.model)
        left, right = st.columns(2, gap="medium")
        with left:
            render_table(_build_diff_table(pinned, _build_pinned_run(current)), "comparison")
        with right:
            panels = {
                "pinned": [_build_loss_trace("loss", pinned.model, PINK)],
                "current": [_build_loss_trace("loss", current.model, BLUE)],
            }
            render_chart(build_subplots(panels, "iteration", showlegend=False), "both-losses", 280)


def _build_pinned_run(run: FittedRun) -> PinnedRun:
    settings = Settings.of(run.model).with_network_settings(run.spec.settings)
    metrics = {metric.label: format_metric(metric.value) for metric in run.metrics}
    return PinnedRun(NetworkSpec(run.spec.source, settings), metrics, run.model)


def _get_pinned_run(session: SessionState, task: str) -> PinnedRun | None:
    """Return the pinned run. After a reload, its `model` is None until it is fitted again."""
    pins = session.node_state.pinned_runs
    if task in pins and pins[task].model is None:
        pins[task] = replace(pins[task], model=_submit_refit(session, pins[task]).result)
    return pins.get(task)


def _submit_refit(session: SessionState, run: PinnedRun) -> Job:
    # A restored spec has only the digests of its files.
    source, settings = (
        replace(session.spec.source, options=run.spec.source.options),
        run.spec.settings,
    )
    runner = get_exclusive_runner(*source.uploads)
    work = partial(runner, _fit_model, source.build_reader(settings.reading), settings)
    key = source.cache_key, settings.to_json()
    return subscriptions.submit_keyed_job(f"pinned-{settings.task}", key, work)


def _fit_model(reader: Callable[[], Network], settings: Settings) -> Any:
    return settings.model().fit(settings.prepare_network(reader()))


def _build_diff_table(pinned: PinnedRun, current: PinnedRun) -> pd.DataFrame:
    """Return the settings that differ between the runs, followed by all headline metrics."""
    runs = {"pinned": pinned, "current": current}
    settings = pd.DataFrame({name: _format_settings(run) for name, run in runs.items()})
    metrics = {name: run.metrics for name, run in runs.items()}
    changed = settings[settings["pinned"] != settings["current"]]
    return pd.concat([changed, pd.DataFrame(metrics)]).reset_index(names="")


def _format_settings(run: PinnedRun) -> dict[str, str]:
    model, source = run.model, run.spec.source
    values = {"method": get_method_name(model) or ""}
    for settings in filter(None, (source.generator, Filters(**run.spec.settings.filters), model)):
        declared, prefix = settings.parameters(), "" if settings is model else "Network: "
        for name, value in settings.get_params().items():
            values[prefix + declared[name].title] = Parameter.format(value)
    return values


def _build_loss_trace(name: str, model: Any, colour: str) -> Trace:
    return build_iteration_trace(name, model.history_["loss"], colour)


def _get_objective(model: Any) -> tuple[type, str | None]:
    return type(model), getattr(model, "formulation", None)
