"""Filter controls, and the weight and degree histograms that guide them."""

from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from dashboard.components.charts import Figure, build_figure, render_chart
from dashboard.components.widgets import bind_widget, render_settings
from dashboard.panels.network.projection import render_projection_control
from dashboard.session.state import SessionState
from graphnmf import Network, ReadOptions
from graphnmf.plot.palette import BLUE, GREY
from graphnmf.preprocessing.filter_options import PERIOD_OPTIONS, Filters
from graphnmf.preprocessing.periods import get_time_range

NO_THRESHOLD = "none"
N_BINS = 30


def render_preprocessing_controls(session: SessionState, weights: np.ndarray | None) -> None:
    """Render the projection and filter controls.

    `weights` holds the sorted link weights before filtering, or None to omit the weight threshold.
    """
    _render_direction_control(session)
    render_projection_control(session)
    filters = Filters().set_params(**session.spec.settings.filters)

    def set_filters(**values: object) -> None:
        latest = Filters().set_params(**session.latest_spec.settings.filters)
        session.update_preprocessing(filters=latest.clone(**values).get_changed_params())

    if time_range := get_time_range(session.stages.cleaned):
        _render_period_controls(filters, time_range, set_filters)
    if weights is not None:
        _render_threshold_controls(weights, filters, set_filters)
        if weights[0] < weights[-1]:
            render_chart(_build_weight_histogram(weights, filters.min_weight), "weights", 110)
    render_settings(filters, "filters", set_filters, skip=["min_weight", *PERIOD_OPTIONS])


def _render_direction_control(session: SessionState) -> None:
    """Render the override of the inferred direction, for an input whose rows have one."""
    raw, parameter = session.stages.raw, ReadOptions.parameters()["directed"]

    def set_directed(directed: bool) -> None:
        session.request_network(session.latest_spec.with_read_options(directed=directed))

    is_overridden = parameter.name in session.spec.settings.reading
    is_applicable = session.spec.source.is_from_file and not raw.provenance.bibliography
    if is_applicable or is_overridden or raw.directed:
        options = {"help": parameter.help}
        bind_widget(st.toggle, parameter.label, "directed", raw.directed, set_directed, **options)


def _render_period_controls(
    filters: Filters, time_range: tuple[str, str], set_filters: Callable[..., None]
) -> None:
    def set_bound(name: str, text: str) -> None:
        set_filters(**{name: text.strip() or None})

    columns = st.columns(2, gap="xsmall")
    for column, name, bound in zip(columns, PERIOD_OPTIONS, time_range, strict=True):
        parameter, value = Filters.parameters()[name], getattr(filters, name)
        bind_widget(
            column.text_input,
            parameter.label,
            f"filters-{name}",
            "" if value is None else parameter.format(value),
            partial(set_bound, name),
            placeholder=bound,
            help=parameter.help,
        )


def _render_threshold_controls(
    weights: np.ndarray, filters: Filters, set_filters: Callable[..., None]
) -> None:
    """Render a slider and a number input for the minimum weight. `weights` must be sorted."""
    thresholds = {f"{value:g}": value for value in _compute_thresholds(weights, filters)}
    slider, field = st.columns([2, 1], vertical_alignment="bottom")
    bind_widget(
        slider.select_slider,
        "Minimum weight",
        "min-weight",
        f"{filters.min_weight:g}" if filters.min_weight else NO_THRESHOLD,
        lambda text: set_filters(min_weight=thresholds.get(text)),
        options=[NO_THRESHOLD, *thresholds],
        help="Links with a lower weight are removed. Each step removes about 5% of the links, and "
        "you can type any other value.",
    )
    bind_widget(
        field.number_input,
        "Type the minimum weight",
        # The key depends on the value, because the browser resends a number that code has cleared.
        f"min-weight-typed-{filters.min_weight}",
        float(filters.min_weight) if filters.min_weight else None,
        lambda value: set_filters(min_weight=value or None),
        min_value=0.0,
        format="%g",
        placeholder="type",
        label_visibility="collapsed",
    )


def _build_weight_histogram(weights: np.ndarray, min_weight: float | None) -> Figure:
    """Return a histogram of the sorted `weights`, with those below `min_weight` in grey."""
    return _build_histogram(weights, min_weight or 0, "link weight", "links")


def build_degree_histogram(network: Network) -> Figure:
    return _build_histogram(np.sort(network.degrees[network.degrees > 0]), 0, "degree", "nodes")


def _compute_thresholds(weights: np.ndarray, filters: Filters) -> list[float]:
    # Indexing the sorted weights is several times faster than `np.quantile` with 19 quantiles.
    quantiles = weights[np.ceil(np.linspace(0.05, 0.95, 19) * (len(weights) - 1)).astype(int)]
    rounded = {float(f"{value:.3g}") for value in quantiles} | {filters.min_weight or 0}
    return sorted(value for value in rounded if value > weights[0] or value == filters.min_weight)


def _build_histogram(values: np.ndarray, threshold: float, x_title: str, y_title: str) -> Figure:
    """Return a histogram of the sorted `values`, with those below `threshold` in grey."""
    low, high = float(values[0]), float(values[-1])
    is_log = high > 100 * low
    bins = (np.geomspace if is_log else np.linspace)(low, high * 1.001, N_BINS + 1)
    if (values == values.round()).all():
        bins = np.unique(np.ceil(bins)) - 0.5
    traces = [
        {
            "x": np.repeat(bins, 2).tolist(),
            "y": [0, *np.repeat(np.diff(subset.searchsorted(bins)), 2).tolist(), 0],
            "mode": "none",
            "fill": "tozeroy",
            "fillcolor": colour,
            "hoverinfo": "skip",
        }
        for subset, colour in ((values, GREY), (values[values.searchsorted(threshold) :], BLUE))
    ]
    axis = {"type": "log", "dtick": max(1, int(np.log10(high / low) / 5))} if is_log else {}
    margin = {"t": 8, "l": 10, "r": 10, "b": 10}
    return build_figure(traces, x_title, y_title, xaxis=axis, showlegend=False, margin=margin)
