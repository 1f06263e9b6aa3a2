"""Controls for saving and loading projects and settings, and for clearing the session."""

from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard.components.tables import render_download
from dashboard.components.widgets import render_lazy_expander, render_uploader
from dashboard.escaping import escape_markdown
from dashboard.session import download_queue
from dashboard.session.network_spec import UPLOAD, NetworkSpec
from dashboard.session.persistence.browser_sync import clear_session, get_browser_sync
from dashboard.session.project_import import load_settings
from dashboard.session.state import SessionState
from graphnmf.experiment.project import SUFFIX
from graphnmf.experiment.study import Study
from graphnmf.formatting import format_list

CONFIRM_CLEAR_KEY = "confirm-clear"


def render_save_controls(session: SessionState, task: str | None, include_study: bool) -> None:
    """Render the sidebar's “Save and share” section. `task` is the page's task, if any."""
    source = session.spec.source
    if unstorable := list(filter(get_browser_sync().is_unstorable, source.uploads)):
        names = escape_markdown(format_list(file.name for file in unstorable))
        st.caption(f"This browser cannot store {names}, so a reload will ask you for it.")
    for file_name, progress in download_queue.get_pending_progress().items():
        st.caption(f":material/hourglass_top: Creating {escape_markdown(file_name)}… {progress}")
    render_controls = partial(_render_file_controls, session, task, include_study)
    render_lazy_expander("Save and share", "save-and-share", render_controls)
    # The dialog's state is stored, because a progress rerun would otherwise close it.
    if st.session_state.get(CONFIRM_CLEAR_KEY):
        _render_clear_dialog()


def _render_file_controls(session: SessionState, task: str | None, include_study: bool) -> None:
    source, settings = session.spec.source, session.get_settings(task or "communities")
    others = [other for other in session.task_settings.values() if other.task != settings.task]
    st.caption(
        "Your upload and settings are kept in this browser. A link cannot carry the file, "
        "but a project does."
        if source.key == UPLOAD
        else "The URL restores this page, sample and settings: copy it to share."
    )
    write_project = NetworkSpec(source, settings).build_project_writer(others)
    study = {"study": Study.study, **settings.study} if include_study else {}
    saved = replace(settings, study=study, source=source.descriptor)
    with st.container(gap=None):
        render_download("Save project", write_project, source.stem + SUFFIX)
        render_download("Save settings", saved.to_json, f"{settings.task}-settings.json")
    # Projects are detected by content during loading, so this is an ordinary upload.
    render_uploader("Open project", "project", session.request_files)
    render_uploader(
        "Load settings",
        "settings",
        lambda files: load_settings(session, files[0].data, task),
        ["json"],
    )
    st.button(
        "Clear my work",
        icon=":material/delete:",
        type="tertiary",
        help="Remove your uploads and settings from this browser and from the server.",
        on_click=partial(_set_clear_dialog_open, True),
    )


def render_notice(session: SessionState) -> None:
    if session.notice:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.warning(escape_markdown(session.notice), icon=":material/info:")
            dismiss = partial(setattr, session, "notice", "")
            st.button("Dismiss", "dismiss-notice", type="tertiary", on_click=dismiss)


def _set_clear_dialog_open(is_open: bool) -> None:
    st.session_state[CONFIRM_CLEAR_KEY] = is_open


@st.dialog("Clear your work?", on_dismiss=lambda: _set_clear_dialog_open(False))
def _render_clear_dialog() -> None:
    st.markdown(
        "Your uploads, corrections, names and settings will be removed from every tab of this "
        "browser and from the server. Files that you have saved stay."
    )
    st.button("Clear it", type="primary", on_click=clear_session)
    if CONFIRM_CLEAR_KEY not in st.session_state:
        st.rerun()
