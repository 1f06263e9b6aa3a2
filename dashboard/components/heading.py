"""A page's title and headline metrics."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import pandas as pd
import streamlit as st

from dashboard.escaping import escape_markdown
from dashboard.session.state import get_session
from graphnmf import Network
from graphnmf.formatting import format_count
from graphnmf.parameters import Parameter
from graphnmf.preprocessing.filter_options import PERIOD_OPTIONS


class Metric(NamedTuple):
    """A headline metric. `value` is None while it is being computed."""

    label: str
    value: float | str | None
    help: str | None = None
    width: int | Literal["content"] = "content"


class Reference(NamedTuple):
    """A baseline's value of a metric. `is_better` is whether it beats the model's."""

    name: str
    value: float
    is_better: bool


def render_heading(
    title: str,
    subtitle: str,
    metrics: Sequence[Metric] = (),
    error: str | None = None,
    references: Mapping[str, Reference] | None = None,
) -> None:
    """Render the title and `metrics`, and `error` if there is no result.

    The selected period is appended to `subtitle`. `references` maps the label of a metric to the
    baseline shown below it.
    """
    with st.container(key="heading", gap="xsmall"):
        # Metrics with a reference are taller, and all values should share one line.
        alignment: Literal["top", "center"] = "center" if references is None else "top"
        with st.container(horizontal=True, vertical_alignment=alignment, gap="medium"):
            with st.container(gap=None):
                st.title(title, anchor=False)
                st.caption(escape_markdown(subtitle + _describe_period()))
            for label, value, help, width in metrics:
                text = "–" if error and value is None else format_metric(value)
                options = _build_reference_options((references or {}).get(label))
                st.metric(label, text, help=help, width=width, **options)
        if error:
            st.error(escape_markdown(error), icon=":material/error:")


def _describe_period() -> str:
    filters = get_session().spec.settings.filters
    since, until = (
        "" if filters.get(name) is None else Parameter.format(filters[name])
        for name in PERIOD_OPTIONS
    )
    if since and until:
        return f", in {since}" if since == until else f", from {since} to {until}"
    return f", since {since}" if since else f", until {until}" if until else ""


def _build_reference_options(reference: Reference | None) -> dict[str, Any]:
    if reference is None:
        return {}
    name, value, is_better = reference
    text = f"{name} wins: " if is_better else f"{name} "
    return {
        "delta": escape_markdown(text + format_metric(value)),
        "delta_color": "orange" if is_better else "off",
        "delta_arrow": "off",
    }


def describe_network_size(network: Network) -> str:
    return f"{format_count(network.n_nodes, 'node')}, {format_count(network.n_edges, 'link')}"


def format_metric(value: float | str | None) -> str:
    if value is None:
        return "…"
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "–"
    return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
