"""Mounting of the JavaScript views in `static/`, which keep their DOM between script runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from dashboard.internals import serve_directory

PAGES_DIRECTORY = Path(__file__).parents[1] / "pages"
STATIC_DIRECTORY = Path(__file__).parent / "static"

_component = st.components.v2.component(
    "graphnmf_view", js=(STATIC_DIRECTORY / "mount.js").read_text("utf-8"), isolate_styles=False
)


def mount_view(
    view: str, key: str, data: dict[str, Any], on_select: Callable[[Any], None] | None = None
) -> None:
    """Mount `static/<view>.js` with `data`. `on_select` receives each value that it emits."""

    def handle_event() -> None:
        # An event can arrive after an interrupted run has discarded the component's state.
        if on_select is not None and key in st.session_state:
            on_select(st.session_state[key]["event"]["value"])

    data = {"view": view, "staticUrl": _get_static_url(), **data}
    _component(key=key, data=data, on_event_change=handle_event)


@st.cache_resource(scope="session", show_spinner=False)
def _get_static_url() -> str:
    # The app serves every asset itself, so the browser contacts no other host.
    return serve_directory("static", STATIC_DIRECTORY)
