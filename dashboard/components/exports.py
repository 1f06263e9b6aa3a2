"""The methods paragraph of a fitted model."""

from typing import Any

import streamlit as st

from dashboard.components.tables import render_download
from graphnmf import methods_paragraph
from graphnmf.fitting.model import Model


def render_methods_paragraph(model: Model, **options: Any) -> None:
    """Render the paragraph and its download. `options` are passed to `methods_paragraph`."""
    st.container(width=820).text(text := methods_paragraph(model, **options))
    render_download("Text", lambda: text, "methods.txt")
