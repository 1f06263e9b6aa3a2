"""The selectors of what the map's node colours and sizes show."""

from collections.abc import Sequence

import streamlit as st

from dashboard.components.widgets import bind_widget
from dashboard.session.state import SessionState
from graphnmf.plot.network_map.colouring import Colouring

COLUMN_PREFIX = "Column: "


def select_colouring(session: SessionState, *page_options: str) -> Colouring | None:
    """Render the selector, and return the colouring by the chosen node column.

    Return None for one of `page_options`. The first is the default, and any other is stored in
    `node_state.colour_by`.
    """
    nodes, state = session.network.nodes, session.node_state
    columns = {f"{COLUMN_PREFIX}{column}": column for column in nodes.columns if column != "name"}
    options = [*page_options, *columns]
    choice = state.colour_by if state.colour_by in options else options[0]

    def format_option(option: str) -> str:
        name = option.removeprefix(COLUMN_PREFIX)
        return option if name in page_options else name

    if len(options) > 1:
        bind_widget(
            st.selectbox,
            "Colour nodes by",
            f"colour-by-{options[0]}",
            choice,
            lambda option: setattr(state, "colour_by", None if option == options[0] else option),
            options=options,
            format_func=format_option,
        )
    return Colouring.from_values(nodes[columns[choice]]) if choice in columns else None


def select_sizing(session: SessionState, options: Sequence[str]) -> str | None:
    """Render the selector, and return the chosen option, or None for the first."""
    state = session.node_state
    choice = state.size_by if state.size_by in options[1:] else None
    bind_widget(
        st.selectbox,
        "Size nodes by",
        "size-by",
        choice or options[0],
        lambda option: setattr(state, "size_by", option),
        options=options,
    )
    return choice
