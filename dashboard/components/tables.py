"""Tables and download buttons."""

from collections.abc import Callable, Generator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.jobs.progress import to_steps
from dashboard.session import download_queue
from graphnmf.io import serialize_table

# Every script run serializes its tables again, outside the scheduler.
MAX_DISPLAYED_ROWS = 20_000
ROW_HEIGHT = 30
# The smallest row height at which Streamlit wraps the text of a cell.
WRAPPED_ROW_HEIGHT, WRAPPED_LINE_COUNT = 61, 3
# The mean width of a character in pixels, including the space that is lost at a line break.
CHARACTER_WIDTH = 7.5


def render_table(
    table: pd.DataFrame,
    name: str,
    *,
    on_select_row: Callable[[int], None] | None = None,
    hint: str = "",
    text_widths: Mapping[str, int] | None = None,
    **options: Any,
) -> None:
    """Render `table` with formatted numbers and download buttons. `name` is the file stem.

    `on_select_row` receives the position of a selected row. `hint` is a line below the table.
    `text_widths` are the pixel widths of columns whose text wraps, and is shortened if need be.
    """
    displayed, dtypes = table.iloc[:MAX_DISPLAYED_ROWS], table.dtypes
    formats = {
        name: st.column_config.NumberColumn(format=_choose_number_format(displayed[name]))
        for name, dtype in dtypes.items()
        if dtype.kind == "f"
    }
    options.setdefault("row_height", ROW_HEIGHT)
    for column, width in (text_widths or {}).items():
        formats[column] = st.column_config.Column(width=width)
        texts, line_length = displayed[column], int(width / CHARACTER_WIDTH)
        if texts.str.len().max() > line_length:
            options["row_height"], limit = WRAPPED_ROW_HEIGHT, WRAPPED_LINE_COUNT * line_length
            shortened = texts.mask(texts.str.len() > limit, texts.str.slice(0, limit - 1) + "…")
            displayed = displayed.assign(**{column: shortened})
    options["column_config"] = formats | options.get("column_config", {})
    if on_select_row:
        key = f"table-{name}"

        def handle_selection() -> None:
            for row in st.session_state[key]["selection"]["rows"]:
                if row < len(table):
                    on_select_row(row)

        options |= {"key": key, "on_select": handle_selection, "selection_mode": "single-row"}
    with st.container(gap=None):
        mixed = {column: "str" for column, dtype in dtypes.items() if dtype == "object"}
        displayed = displayed.astype(mixed) if mixed else displayed
        st.dataframe(displayed, hide_index=True, placeholder="–", **options)
        with st.container(
            horizontal=True, horizontal_alignment="right", key=f"table-downloads-{name}"
        ):
            if len(displayed) < len(table):
                hint = f"First {len(displayed):,} of {len(table):,} rows. Download them all:"
            if hint:
                st.caption(hint, text_alignment="right")
            _render_table_downloads(lambda: table, name)


def render_download_list(tables: dict[str, Callable[[], Any]]) -> None:
    """Render download buttons for `tables` without displaying them.

    Each function returns a table, or is a generator that yields `Progress` and returns one.
    """
    for title, build_table in tables.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(title.capitalize(), width=150)
            _render_table_downloads(build_table, title.replace(" ", "-"))


def _render_table_downloads(build_table: Callable[[], Any], name: str) -> None:
    render_download("CSV", partial(_serialize_table, build_table, "csv"), f"{name}.csv")
    render_download("Excel", partial(_serialize_table, build_table, "xlsx"), f"{name}.xlsx")


def _serialize_table(build_table: Callable[[], Any], format: str) -> Generator[Any, None, bytes]:
    return serialize_table((yield from to_steps(build_table)), format)


def render_download(label: str, build_content: Callable[[], Any], file_name: str) -> None:
    """Render a download button. On a click, a worker process calls `build_content`.

    It must return bytes or text.
    """
    key, progress = f"download-{file_name}", download_queue.get_pending_progress().get(file_name)
    style: dict[str, Any] = {"type": "tertiary", "size": "small"}
    if progress is None:
        enqueue = partial(download_queue.enqueue_download, file_name, build_content)
        st.button(label, key, on_click=enqueue, icon=":material/download:", **style)
    else:
        cancel = partial(download_queue.remove_download, file_name)
        text = f"{label}… {progress} (cancel)"
        st.button(text, f"cancel-{key}", on_click=cancel, icon="spinner", **style)


def _choose_number_format(column: pd.Series) -> str:
    """Return a format with three decimals, or significant digits for small or large values."""
    values = column.to_numpy(float)
    magnitudes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not len(magnitudes):
        return "%.3f"
    if magnitudes.max() >= 1000:
        return "%.7g" if (magnitudes % 1 == 0).all() else "%.5g"
    return "%.3g" if magnitudes.min() < 0.005 or magnitudes.max() < 0.05 else "%.3f"
