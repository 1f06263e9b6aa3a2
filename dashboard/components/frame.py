"""The layout that all pages share: the result and detail columns, and the tabs below them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.components.tables import render_download
from dashboard.components.widgets import bind_widget, render_lazy_tabs

Panel = Callable[[], None]
# A tab is one panel, or several sections by title, of which the user opens one at a time.
Tab = Panel | Mapping[str, Panel]

EXPLANATIONS_DIRECTORY = Path(__file__).parents[1] / "explain"


def create_result_columns(
    result_fraction: float = 0.7,
) -> tuple[DeltaGenerator, DeltaGenerator]:
    """Return the containers of the result and of its details. On a phone, they are stacked."""
    left, right = st.columns([result_fraction, 1 - result_fraction], gap="small")
    return (
        left.container(key="result-column", gap="xxsmall"),
        right.container(key="detail-column", gap="xsmall"),
    )


def render_page_tabs(
    page: str,
    build_script: Callable[[], Sequence[str]],
    *,
    table: Tab | None = None,
    evaluation: Tab | None = None,
    compare: Tab | None = None,
    method: Mapping[str, Panel] | None = None,
    export: Mapping[str, Panel] | None = None,
) -> None:
    """Render the tabs that `page` has. Only the open section of the open tab is called.

    “Method” ends with `explain/<page>.md`, and “Export” with the Python script, of which
    `build_script` returns the lines that assign the main table to `result`.
    """
    tabs: dict[str, Tab | None] = {
        "Table": table,
        "Evaluation": evaluation,
        "Compare": compare,
        "Method": {**(method or {}), "How it works": partial(_render_explanation, page)},
        "Export": {**(export or {}), "Python script": partial(_render_script, page, build_script)},
    }
    panels = {title: partial(_render_tab, page, title, tab) for title, tab in tabs.items() if tab}
    render_lazy_tabs(dict(panels), page)


def open_page_tab(page: str, title: str, section: str | None = None) -> None:
    """Open a tab of `page`, and one of its sections, from a widget's callback."""
    st.session_state[f"tabs-{page}"] = title
    if section:
        select_section(page, title, section)


def select_section(page: str, title: str, section: str) -> None:
    """Choose the section that the tab `title` shows, without opening the tab."""
    st.session_state[f"section-{page}-{title}"] = section


def bind_panel(result: object, panel: Callable[..., None], *args: Any) -> Panel:
    """Return a call of `panel(*args, result)`, which renders nothing while `result` is None."""
    return (lambda: None) if result is None else partial(panel, *args, result)


def _render_tab(page: str, title: str, tab: Tab) -> None:
    sections = tab if isinstance(tab, Mapping) else {title: tab}
    section = st.session_state.get(f"section-{page}-{title}", "")
    section = section if section in sections else next(iter(sections))
    if len(sections) > 1:
        bind_widget(
            st.segmented_control,
            f"Section of {title}",
            f"section-control-{page}-{title}",
            section,
            partial(open_page_tab, page, title),
            options=list(sections),
            required=True,
            label_visibility="collapsed",
        )
    sections[section]()


def _render_explanation(page: str) -> None:
    st.container(width=820).markdown((EXPLANATIONS_DIRECTORY / f"{page}.md").read_text("utf-8"))


def _render_script(page: str, build_script: Callable[[], Sequence[str]]) -> None:
    script = "\n".join(["import graphnmf as gn", "", *build_script(), "print(result)", ""])
    st.code(script, wrap_lines=True)
    render_download("Script", lambda: script, f"{page}_result.py")
