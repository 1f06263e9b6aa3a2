"""The answer of an overview: whether the result is robust, the safe ranges, and what to set."""

from collections.abc import Mapping
from functools import partial
from statistics import fmean
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.components.charts import build_category_axis, build_figure, render_chart
from dashboard.components.heading import Metric
from dashboard.components.stability import format_agreement_metric
from dashboard.components.tables import render_table
from dashboard.escaping import escape_html, escape_markdown
from dashboard.panels.sensitivity.execution import StudyStatus
from dashboard.session.state import SessionState
from graphnmf.experiment.methods_paragraph import (
    describe_recommendation,
    format_safe_range,
    format_value,
)
from graphnmf.sweeps import Sweep
from graphnmf.sweeps.safe_ranges import (
    SafeRange,
    describe_seed_noise,
    get_safe_threshold,
    list_sensitive_parameters,
    resolve_value,
)

SafeRanges = Mapping[str, SafeRange]

# Opaque, so that the dark text of a cell is legible in both themes.
_CURRENT_COLOUR, _SAFE_COLOUR = "#66AAD1", "#CCE3F0"
_UNSAFE_COLOUR, _PENDING_COLOUR = "#F2CC77", "#DDDDDD"
_MAX_NAMED_PARAMETERS = 3


def build_metrics(status: StudyStatus) -> list[Metric]:
    plan, metrics = status.study.plan, []
    if agreements := plan.seed_agreements:
        metrics.append(format_agreement_metric(fmean(agreements), describe_seed_noise(plan)))
    if status.study.is_overview and status.job:
        table, value = status.recommendations, None
        if table is not None:
            is_default = not plan.model.get_changed_params()
            keep = "Keep the defaults" if is_default else "Keep the settings"
            value = _format_assignment(plan, table.iloc[0]) if table["gain"].any() else keep
        help = "A value is recommended only if fresh seeds confirm that it scores better."
        metrics.append(Metric("Recommendation", value, help))
    return metrics


def describe_conclusion(status: StudyStatus, ranges: SafeRanges) -> str:
    plan = status.study.plan
    sentences = [describe_seed_noise(plan)]
    if ranges and plan.is_complete:
        names = list_sensitive_parameters(plan, ranges)
        titles = [plan.axis_parameters[name].title for name in names[:_MAX_NAMED_PARAMETERS]]
        others = f" and {len(names) - len(titles)} more" if len(titles) < len(names) else ""
        sentences.append(
            f"More influential than the seed: {', '.join(titles)}{others}."
            if names
            else "No parameter changes it more than the seed does."
        )
    if status.recommendations is not None:
        sentences.append(describe_recommendation(status.recommendations, plan.model))
    return " ".join(sentences).strip()


def render_apply_button(session: SessionState, plan: Sweep, table: pd.DataFrame) -> None:
    """Offer the best of the recommendations in `table`. The overview then runs from that value."""
    if (best := table.iloc[0])["gain"]:
        values = {best["parameter"]: best["recommended"]}
        apply = partial(session.update_parameters, plan.task.name, **values)
        st.button(f"Apply {_format_assignment(plan, best)}", type="primary", on_click=apply)


def select_parameter(session: SessionState, plan: Sweep, ranges: SafeRanges) -> str:
    """Return the parameter that the user chose, or else the most influential numeric one."""
    if session.sweep.parameter in plan.axes:
        return str(session.sweep.parameter)
    names = list_sensitive_parameters(plan, ranges) if plan.is_complete else []
    numeric = (name for name in names if plan.axis_parameters[name].value_type in (int, float))
    return next(numeric, plan.axes[0])


def render_safe_ranges(
    session: SessionState, plan: Sweep, ranges: SafeRanges, selected: str, height: int
) -> None:
    """Chart one row of cells per parameter, with the current values in one column."""
    threshold, cells = get_safe_threshold(plan), []
    for row, (name, safe) in enumerate(ranges.items()):
        offset = list(safe.agreements).index(getattr(plan.model, name))
        for column, (value, agreement) in enumerate(safe.agreements.items(), -offset):
            colour = _SAFE_COLOUR if agreement >= threshold else _UNSAFE_COLOUR
            colour = _PENDING_COLOUR if np.isnan(agreement) else colour
            text = escape_html(format_value(resolve_value(plan, name, value)))
            tooltip = "no result" if np.isnan(agreement) else f"agreement {agreement:.2f}"
            cells.append((name, row, column, text, tooltip, colour if column else _CURRENT_COLOUR))
    names, rows, columns, texts, tooltips, colours = zip(*cells, strict=True)
    # Bars serve as cells, because they shrink their text to fit.
    trace = {
        "type": "bar",
        "orientation": "h",
        "base": [column - 0.48 for column in columns],
        "x": [0.96] * len(cells),
        "y": rows,
        "width": 0.86,
        "text": texts,
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"color": "#111111"},
        "hovertext": tooltips,
        "hoverinfo": "text",
        "customdata": names,
        "marker": {"color": colours},
    }
    titles = {name: "<br>".join(wrap(plan.axis_parameters[name].title, 28)) for name in ranges}
    titles[selected] = f"<b>{titles[selected]}</b>"
    y_axis = build_category_axis(list(ranges)) | {"ticktext": list(titles.values())}
    axes: dict[str, Any] = {
        "xaxis": {"visible": False, "fixedrange": True},
        "yaxis": y_axis | {"autorange": "reversed", "fixedrange": True},
    }
    chart = build_figure([trace], barmode="overlay", margin={"t": 4, "b": 0}, **axes)

    def set_parameter(clicked: list[Any]) -> None:
        session.sweep.parameter = clicked[0]

    render_chart(chart, "safe-ranges", height, on_select=set_parameter)
    st.caption("Blue: the current value. Pale: within seed noise. Orange: changes the result more.")


def render_recommendations(plan: Sweep, table: pd.DataFrame) -> None:
    rows = [
        {
            "parameter": plan.axis_parameters[row["parameter"]].title,
            "current": format_value(row["current"]),
            "safe range": format_safe_range(row),
            "lowest agreement": row["agreement"],
            "recommended": format_value(row["recommended"]) if row["gain"] else "keep",
            "gain": row["gain"] or np.nan,
        }
        for row in table.to_dict("records")
    ]
    st.caption(escape_markdown(describe_recommendation(table, plan.model)))
    render_table(pd.DataFrame(rows), "recommendations", height="content")


def _format_assignment(plan: Sweep, row: pd.Series) -> str:
    parameter = plan.axis_parameters[row["parameter"]]
    return f"{parameter.symbol or parameter.label.lower()} = {format_value(row['recommended'])}"
