"""The panel for print figures: a preview, size controls and downloads."""

from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import joblib
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.components.tables import render_download
from dashboard.escaping import escape_markdown
from dashboard.jobs.dispatch import exclusive_pool
from dashboard.session import subscriptions
from graphnmf import plot
from graphnmf.fitting.model import Model
from graphnmf.plot.network_map.request import MapRequest
from graphnmf.plot.options import (
    CHART_SIZE,
    FACTORS_SIZE,
    MAP_SIZE,
    MAX_LABELS,
    NODE_SIZE_RANGE,
    SEQUENCE_SIZE,
    SIDE_RANGE,
    Size,
    compute_sweep_size,
)
from graphnmf.plot.sequence.diagram import Diagram
from graphnmf.plot.sequence.plots import plot_diagram

FIGURE_TITLES = {
    "network": "Map",
    "loss": "Loss",
    "factors": "Factors",
    "weights": "Path weights",
    "sweep": "Sweep",
}
PREVIEW_PIXELS = 1400
MAX_IN_PROCESS_ELEMENTS = 10_000


@dataclass(frozen=True)
class _FigureRequest:
    """A figure to draw. Requests with equal keys give equal figures."""

    key: Hashable
    draw: Callable[[], Any] = field(compare=False)
    is_large: bool = False


def render_figure_panel(
    name: str, subject: Any = None, map_request: MapRequest | None = None, **options: Any
) -> None:
    """Render the figures of `subject` (a fitted model or a sweep table) and of `map_request`.

    `options` are passed to `gn.plot.of`.
    """
    types = [] if subject is None else plot.kinds_of(subject)
    types = [name for name in types if name not in ("network", "overview", "partitions")]
    if map_request:
        types.insert(0, "network")
    controls, preview = st.columns([1, 2], gap="medium")
    with controls:
        figure_type = types[0]
        if len(types) > 1:
            figure_type = st.segmented_control(
                "Figure",
                types,
                default=figure_type,
                format_func=FIGURE_TITLES.__getitem__,
                required=True,
                key=f"figure-of-{name}-{len(types)}",
                label_visibility="collapsed",
                persist_state="session",
            )
        options["size"] = _select_size(figure_type, _get_default_size(figure_type, subject))
        if map_request and figure_type == "network":
            request = _build_map_request(map_request, options | _select_map_options())
        else:
            draw = partial(plot.of, subject, figure_type, **options)
            request = _FigureRequest((figure_type, _hash_subject(subject), repr(options)), draw)
    stem = f"{name}-{FIGURE_TITLES[figure_type].lower().replace(' ', '-')}"
    _render_preview(request, stem, options["size"], controls, preview)


def render_diagram_figure(name: str, diagram: Diagram) -> None:
    """Render the print figure of a sequence of partitions or rankings."""
    controls, preview = st.columns([1, 3], gap="medium")
    with controls:
        size = _select_size(name, SEQUENCE_SIZE)
    request = _FigureRequest(
        (joblib.hash(diagram), size), partial(plot_diagram, diagram, size=size)
    )
    _render_preview(request, name, size, controls, preview)


def _render_preview(
    request: _FigureRequest,
    stem: str,
    size: Size,
    controls: DeltaGenerator,
    preview: DeltaGenerator,
) -> None:
    with preview:
        result = subscriptions.poll_result(_draw_preview, request, status="Drawing the figure")
        if not result:
            return
        figure, image = result
        st.image(image, width=int(4 * size[0]))
        if figure.font_warning:
            st.warning(escape_markdown(figure.font_warning))
    with controls, st.container(horizontal=True):
        for suffix in plot.FORMATS:
            serialize = partial(plot.figure_bytes, figure, suffix)
            render_download(suffix.upper(), serialize, f"{stem}.{suffix}")


def _get_default_size(figure_type: str, subject: Any) -> Size:
    if figure_type == "sweep":
        return compute_sweep_size(subject)
    return {"network": MAP_SIZE, "factors": FACTORS_SIZE}.get(figure_type, CHART_SIZE)


def _select_size(key: str, default: Size) -> Size:
    with st.container(horizontal=True, wrap=False):
        width, height = (
            st.number_input(
                f"{side} (mm)",
                *SIDE_RANGE,
                int(value),
                10,
                key=f"{key}-{side}-{value}",
                persist_state="session",
            )
            for side, value in zip(("Width", "Height"), default, strict=True)
        )
    return width, height


def _select_map_options() -> dict[str, Any]:
    labels = st.number_input(
        "Max node labels",
        0,
        MAX_LABELS,
        None,
        5,
        placeholder="auto",
        help="A label is omitted where it would cover another community.",
        key="figure-labels",
        persist_state="session",
    )
    size = st.slider(
        "Node size", *NODE_SIZE_RANGE, 1.0, 0.1, key="figure-nodes", persist_state="session"
    )
    return {"labels": labels, "node_size": size}


def _build_map_request(map_request: MapRequest, options: dict[str, Any]) -> _FigureRequest:
    network, style = map_request.network, map_request.style.drop_frames()
    key = network.fingerprint, joblib.hash(style), map_request.view, repr(options)
    draw = partial(map_request._replace(style=style).iter_steps, **options)
    return _FigureRequest(key, draw, network.n_nodes + network.n_edges > MAX_IN_PROCESS_ELEMENTS)


def _hash_subject(subject: Any) -> Hashable:
    if isinstance(subject, Model):
        return subscriptions.get_cache_key(subject)
    return joblib.hash(subject)


def _draw_preview(request: _FigureRequest) -> Generator[Any, None, tuple[Any, bytes]]:
    figure = request.draw()
    if isinstance(figure, Generator):
        figure = yield from figure
    render = partial(plot.figure_bytes, format="png", dpi=PREVIEW_PIXELS / figure.get_figwidth())
    # Rendering cannot be split into steps and holds the GIL, so large figures use a subprocess.
    if request.is_large:
        return figure, (yield from exclusive_pool.run_exclusive(render, figure))
    return figure, render(figure)
