"""plotly.js figures as plain dictionaries. `static/vendor/README.md` lists the trace types."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from dashboard.escaping import escape_html
from dashboard.frontend import mount_view

Figure = dict[str, Any]
Trace = dict[str, Any]

# Above this many points, a chart is slow to draw.
MAX_SVG_POINTS = 2_500


@dataclass(frozen=True)
class Animation:
    """The recorded frames of one fit. Views with the same `id` play in sync."""

    id: str
    length: int
    running: bool


def render_chart(
    figure: Figure,
    name: str,
    height: int = 320,
    animation: Animation | None = None,
    on_select: Callable[[list[Any]], None] | None = None,
) -> None:
    """Render `figure`. `name` is also the file name of a saved image.

    `on_select` receives the `customdata` of the selected points.
    """
    data: dict[str, Any] = {"figure": _serialize_figure(figure), "name": name, "height": height}
    data["animation"] = animation and asdict(animation)
    mount_view("chart", f"chart-{name}", data, on_select)


def render_player(animation: Animation, captions: Sequence[str], key: str = "player") -> None:
    mount_view("player", key, {"animation": asdict(animation), "captions": list(captions)})


def build_figure(
    traces: Sequence[Trace], x_title: str = "", y_title: str = "", **layout: Any
) -> Figure:
    """Return a figure with axis titles. `layout` may extend `xaxis` and `yaxis`."""
    for axis, title in (("xaxis", x_title), ("yaxis", y_title)):
        layout[axis] = {"title": {"text": escape_html(title)}, **layout.get(axis, {})}
    return {"data": list(traces), "layout": layout}


def build_line(
    name: str, x: Any, y: Any, colour: str, dash: str = "solid", **properties: Any
) -> Trace:
    return {
        "name": escape_html(name),
        "x": list(x),
        "y": list(y),
        "mode": "lines+markers" if len(x) <= 30 else "lines",
        "line": {"color": colour, "dash": dash, "width": 2.2},
        "marker": {"size": 5},
        **properties,
    }


def build_subplots(
    panels: Mapping[str, Sequence[Trace]],
    x_title: str,
    row_heights: Sequence[float] = (),
    **layout: Any,
) -> Figure:
    """Stack `panels`, which maps y-axis titles to traces, over one shared x axis."""
    heights = row_heights or [1 / len(panels)] * len(panels)
    tops = 1 - np.cumulative_sum(heights, include_initial=True)
    traces = []
    for index, (title, panel_traces) in enumerate(panels.items()):
        suffix = str(index + 1) if index else ""
        gap = 0.05 if index < len(panels) - 1 else 0
        domain = [max(tops[index + 1] + gap, 0), tops[index]]
        layout[f"yaxis{suffix}"] = {"title": {"text": title}, "domain": domain, "nticks": 5}
        values = [value for trace in panel_traces for value in trace["y"]]
        if values and min(values) > 0 and max(values) > 1000 * max(min(values), 1):
            layout[f"yaxis{suffix}"] |= {"type": "log", "exponentformat": "power"}
        traces += [trace | {"yaxis": f"y{suffix}"} for trace in panel_traces]
    layout["xaxis"] = {"anchor": "free", "position": 0, **layout.get("xaxis", {})}
    return build_figure(traces, x_title, **layout)


def build_heatmap(
    values: Any, rows: Sequence[Any], columns: Sequence[Any], **properties: Any
) -> Figure:
    """Return a heatmap on integer axes, so that duplicate or numeric names stay distinct."""
    values = np.asarray(values, dtype=float)
    row_names, column_names = list(map(escape_html, rows)), list(map(escape_html, columns))
    trace = {
        "type": "heatmap",
        "z": values.tolist(),
        "text": [[f"{row} × {column}" for column in column_names] for row in row_names],
        "hovertemplate": "%{text}: %{z:.3g}<extra></extra>",
        "texttemplate": "%{z:.3~g}" if max(values.shape) <= 12 else "",
        "colorscale": "Viridis",
        "colorbar": {"thickness": 12, "outlinewidth": 0},
        "hoverongaps": False,
        "xgap": 1,
        "ygap": 1,
        **properties,
    }
    x_axis, y_axis = build_category_axis(columns), build_category_axis(rows)
    return build_figure([trace], xaxis=x_axis, yaxis=y_axis)


def build_category_axis(names: Sequence[Any]) -> dict[str, Any]:
    """Return an axis with `names` as the tick labels at 0, 1, 2 and so on."""
    shortened = [text if len(text) <= 26 else text[:25] + "…" for text in map(str, names)]
    ticks = list(map(escape_html, shortened))
    return {"tickvals": list(range(len(ticks))), "ticktext": ticks, "showgrid": False}


def _serialize_figure(figure: Figure) -> str:
    """Return `figure` as strict JSON, in which NaN and infinities are null."""

    def to_builtin(value: Any) -> Any:
        return None if value is pd.NA else value.tolist()

    text = json.dumps(figure, default=to_builtin, separators=(",", ":"))
    if "NaN" in text or "Infinity" in text:
        return json.dumps(json.loads(text, parse_constant=lambda _: None), separators=(",", ":"))
    return text
