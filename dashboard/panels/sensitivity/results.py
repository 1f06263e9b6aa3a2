"""Charts of a sweep: curves, a heat map or a ranking of effects. Points carry their settings."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from dashboard.components.charts import (
    Figure,
    Trace,
    build_category_axis,
    build_figure,
    build_heatmap,
    build_line,
    render_chart,
)
from dashboard.components.comparison import METHOD_TITLES
from dashboard.components.tables import render_table
from dashboard.error_messages import substitute_labels
from dashboard.escaping import escape_markdown
from graphnmf import InputError
from graphnmf.evaluation.baselines import (
    DEGREE_BASELINE,
    RANDOM_BASELINE,
    SPLIT_DESCRIPTIONS,
)
from graphnmf.experiment.methods_paragraph import format_value
from graphnmf.experiment.tasks import AGREEMENT, MEASURE_TITLES
from graphnmf.formatting import format_count
from graphnmf.parameters import AUTO, Parameter
from graphnmf.plot.palette import BLUE, GREEN, GREY, get_series_style
from graphnmf.sweeps import Sweep, rank_effects
from graphnmf.sweeps.effects import (
    ROUNDING_TOL,
    SIGNIFICANT,
    ColourScale,
    compute_colour_scale,
    select_independent_runs,
)
from graphnmf.sweeps.safe_ranges import resolve_value

# Axis titles where the measure's title is too long, or must keep its capitals.
_SHORT_TITLES = {
    AGREEMENT: "agreement",
    "nmi": "NMI",
    "ari": "ARI",
    "kmeans_accuracy": "k-means accuracy",
    "classification_accuracy": "classification accuracy",
    "sureness": "membership confidence",
    "precision": "precision@L",
    "auc": "held-out AUC",
    "pcc": "PCC of the weights",
    "score_pcc": "PCC of the scores",
}

SelectCallback = Callable[[list[dict[str, Any]]], None]


def render_sweep_chart(
    plan: Sweep,
    table: pd.DataFrame,
    names: list[str],
    measure: str,
    height: int,
    on_select: SelectCallback,
) -> None:
    """Chart `measure` against the parameters `names`, with a caption."""
    names = sorted(names, key=lambda name: name == "method")
    if len(names) not in (1, 2):
        st.caption("Only one or two parameters can be drawn. The tab “Table” has the results.")
        return
    table = table[table["varied"] == ", ".join(names)] if "varied" in table else table
    runs, notes = select_independent_runs(table, measure), _describe_split(table, measure)
    n_seeds = max(plan.seeds - (measure == AGREEMENT), 1)
    if is_heat_map := len(names) == 2 and names[1] != "method":
        scale = compute_colour_scale(runs, names, measure)
        chart = _build_sweep_heatmap(plan, runs, names, measure, n_seeds, scale)
        if scale.is_noise:
            notes.insert(0, "The cells differ by no more than the seeds do.")
        if measure == AGREEMENT and plan.seed_noise:
            notes.append("Seed noise: {:.2f} to {:.2f}.".format(*plan.seed_noise))
    else:
        chart = _build_curves_chart(plan, runs, names, measure, n_seeds)
        if len(names) == 1 and len(runs) < len(table):
            chart["data"].append(_build_same_seed_trace(plan, table.drop(runs.index), names[0]))
    render_chart(chart, "sweep", height, on_select=on_select)
    if not plan.is_complete:
        notes.append(f"{'Cells with *' if is_heat_map else 'Hollow points'} lack some seeds.")
    notes.append(f"Click a {'cell' if is_heat_map else 'point'} to open it on {plan.task.title}.")
    st.caption(escape_markdown(" ".join(notes)))


def render_effects(plan: Sweep, table: pd.DataFrame, measure: str) -> None:
    """Chart and tabulate each parameter's effect on `measure`, for an overview."""
    ranking = rank_effects(table, measure).dropna(subset="effect").reset_index(drop=True)
    if ranking.empty:
        st.caption("The effect sizes need results from at least two seeds.")
        return
    titles = [plan.axis_parameters[name].title for name in ranking["parameter"]]
    chart = _build_effects_chart(ranking, titles, get_measure_label(measure))
    render_chart(chart, "effects", 90 + 28 * len(titles))
    columns = {
        "effect": "effect size",
        "noise": "SD over seeds",
        "p_value": "p-value",
        "best": "best value",
        "verdict": "significance",
    }
    render_table(
        ranking.assign(parameter=titles), "effects", height="content", column_config=columns
    )


def render_failures(plan: Sweep, table: pd.DataFrame) -> None:
    """Count the failed runs, and give the reason for the first."""
    if "error" not in table:
        return
    errors = table["error"].dropna()
    message, outcomes = errors.iloc[0], list(plan.finished.values())
    failed = next(outcome for outcome in outcomes if outcome.values.get("error") == message)
    error = InputError(message, parameters=failed.error_parameters)
    reason = escape_markdown(substitute_labels(error, plan.axis_parameters))
    st.caption(f"{format_count(len(errors), 'run')} failed. {reason}")


def format_axis_values(plan: Sweep, name: str) -> list[str]:
    """Return the values of the parameter `name` as text. "auto" is followed by its fitted value."""
    auto_value = resolve_value(plan, name, None)
    auto = AUTO if auto_value == AUTO else f"{AUTO} ({format_value(auto_value)})"
    return [auto if value is None else Parameter.format(value) for value in plan.get_values(name)]


def _describe_split(table: pd.DataFrame, measure: str) -> list[str]:
    splits = set(table.get("split", pd.Series()).dropna()) & SPLIT_DESCRIPTIONS.keys()
    is_tested = len(splits) == 1 and measure != AGREEMENT
    return [f"Tested on {SPLIT_DESCRIPTIONS[splits.pop()]}."] if is_tested else []


def get_measure_label(measure: str) -> str:
    return _SHORT_TITLES.get(measure, MEASURE_TITLES[measure].lower())


def _get_axis_values(plan: Sweep, name: str) -> list[Any]:
    """Return the values of the parameter `name` as they appear in the results table."""
    return [AUTO if value is None else value for value in plan.get_values(name)]


def _get_axis_indices(plan: Sweep, runs: pd.DataFrame, name: str) -> pd.Series:
    indices = {value: index for index, value in enumerate(_get_axis_values(plan, name))}
    return runs[name].astype(object).map(indices)


def _build_curves_chart(
    plan: Sweep, table: pd.DataFrame, names: list[str], measure: str, n_seeds: int
) -> Figure:
    """Chart the mean over seeds, with a min–max band, or a line per value of a second parameter."""
    name, by = names[0], names[1] if len(names) > 1 else None
    values, traces = (
        _get_axis_values(plan, name),
        _build_baseline_traces(plan, table, name, measure),
    )
    if measure == AGREEMENT and plan.seed_noise:
        low, high = ([bound] * 2 for bound in plan.seed_noise)
        band = _build_band("seed noise", [-1, len(values)], low, high, GREY)
        traces.append(band | {"mode": "lines", "line": {"color": GREY, "width": 1}})
    for index, series in enumerate(_get_axis_values(plan, by) if by else [None]):
        runs = table[table[by] == series] if by else table
        scores = runs[measure].astype(float).groupby(_get_axis_indices(plan, runs, name))
        stats = scores.agg(["mean", "min", "max", "count"]).dropna()
        colour, dash = get_series_style(index)
        points = [{name: values[int(i)]} | ({by: series} if by else {}) for i in stats.index]
        label = series or ("other seeds" if n_seeds < plan.seeds else "mean and range over seeds")
        mean = build_line(str(label), stats.index, stats["mean"], colour, dash)
        if not by:
            band = _build_band("", stats.index, stats["min"], stats["max"], colour)
            traces.append(band | {"showlegend": False})
        symbols = ["circle" if n >= n_seeds else "circle-open" for n in stats["count"]]
        marker = {"size": 9, "symbol": symbols}
        traces.append(mean | {"customdata": points, "marker": marker, "hoverinfo": "y+name"})
    x_axis = build_category_axis(format_axis_values(plan, name))
    layout: dict[str, Any] = {"xaxis": x_axis | {"range": [-0.3, len(values) - 0.7]}}
    layout["legend"] = {"orientation": "v", "x": 1, "y": 1, "yanchor": "top"} if by else {}
    layout["yaxis"] = {"range": [-0.03, 1.05]} if measure == AGREEMENT else {}
    titles = plan.axis_parameters[name].title, get_measure_label(measure)
    return build_figure(traces, *titles, showlegend=True, **layout)


def _build_same_seed_trace(plan: Sweep, runs: pd.DataFrame, name: str) -> Trace:
    """Return the agreement with the current seed: the change that moving the slider shows."""
    indices = _get_axis_indices(plan, runs, name)
    return build_line("same seed", indices, runs[AGREEMENT], GREEN, "dot", hoverinfo="y+name")


def _build_baseline_traces(
    plan: Sweep, table: pd.DataFrame, name: str, measure: str
) -> list[Trace]:
    """Return lines for the preferential attachment and random baselines on the same test sets."""
    if f"degree_{measure}" not in table:
        return []
    indices = _get_axis_indices(plan, table, name)
    means = table.filter(regex="^(degree|chance)_").groupby(indices).mean()
    baselines = {
        "degree": (METHOD_TITLES[DEGREE_BASELINE], "dash"),
        "chance": (METHOD_TITLES[RANDOM_BASELINE], "dot"),
    }
    # The random baseline has no AUC column: a line at 0.5 would compress the y-axis.
    return [
        build_line(title, means.index, means[column], GREY, dash, mode="lines", hoverinfo="y+name")
        for prefix, (title, dash) in baselines.items()
        if (column := f"{prefix}_{measure}") in means
    ]


def _build_band(name: str, x: Any, low: Any, high: Any, colour: str) -> Trace:
    return {
        "name": name,
        "x": [*x, *x[::-1]],
        "y": [*high, *low[::-1]],
        "mode": "none",
        "fill": "toself",
        "fillcolor": f"{colour}33",
        "hoverinfo": "skip",
    }


def _build_sweep_heatmap(
    plan: Sweep,
    table: pd.DataFrame,
    names: list[str],
    measure: str,
    n_seeds: int,
    scale: ColourScale,
) -> Figure:
    x_name, y_name = names
    columns, rows = _get_axis_values(plan, x_name), _get_axis_values(plan, y_name)
    scores = table.groupby([y_name, x_name], sort=False)[measure]
    means, counts = scores.mean().to_dict(), scores.count().to_dict()
    seeds = [[counts.get((row, column), 0) for column in columns] for row in rows]
    chart = build_heatmap(
        [[means.get((row, column)) for column in columns] for row in rows],
        format_axis_values(plan, y_name),
        format_axis_values(plan, x_name),
        customdata=[[{y_name: row, x_name: column} for column in columns] for row in rows],
        zmin=scale.low - ROUNDING_TOL,
        zmax=scale.high + ROUNDING_TOL,
        showscale=bool(scale.high - scale.low > ROUNDING_TOL),
    )
    cells = chart["data"][0]
    cells["hovertext"] = [
        [f"{text}, {format_count(n, 'seed')}" for text, n in zip(texts, row, strict=True)]
        for texts, row in zip(cells["text"], seeds, strict=True)
    ]
    cells["text"] = [["*" if 0 < n < n_seeds else "" for n in row] for row in seeds]
    cells["hovertemplate"] = cells["hovertemplate"].replace("{text}", "{hovertext}")
    cells["texttemplate"] += "%{text}"
    cells["colorbar"]["title"] = {"text": get_measure_label(measure), "side": "right"}
    for axis, name in (("xaxis", x_name), ("yaxis", y_name)):
        chart["layout"][axis]["title"] = {"text": plan.axis_parameters[name].title}
    return chart


def _build_effects_chart(ranking: pd.DataFrame, titles: list[str], measure_title: str) -> Figure:
    is_significant, rows = ranking["verdict"] == SIGNIFICANT, list(range(len(ranking)))
    groups = ("significant", is_significant, BLUE), ("not significant", ~is_significant, GREY)
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": ranking["effect"][mask].tolist(),
            "y": ranking.index[mask].tolist(),
            "width": 0.7,
            "marker": {"color": colour},
        }
        for name, mask, colour in groups
    ]
    marker = {"symbol": "line-ns-open", "size": 14, "color": "#D55E00", "line": {"width": 2}}
    noise = {"name": "SD over seeds", "x": ranking["noise"].tolist(), "y": rows, "mode": "markers"}
    axis = build_category_axis(titles) | {"autorange": "reversed"}
    traces = [*bars, noise | {"marker": marker}]
    return build_figure(traces, f"range of the mean {measure_title}", yaxis=axis, barmode="overlay")
