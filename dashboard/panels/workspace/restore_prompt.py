"""The prompt that replaces a page while its upload is missing from the server."""

from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard.components.widgets import render_uploader
from dashboard.escaping import escape_markdown
from dashboard.session.network_spec import Upload
from dashboard.session.persistence.browser_sync import RESTORE_UPLOADER_KEY, get_browser_sync
from dashboard.session.state import SessionState
from graphnmf.formatting import format_list

WAITING_ICON = ":material/hourglass_top:"


def is_upload_missing(session: SessionState) -> bool:
    sync = get_browser_sync()
    sync.awaits_upload &= not session.has_chosen_network
    spec = session.pending_spec
    return sync.awaits_upload or bool(spec and spec.source.missing_uploads)


def render_upload_prompt(session: SessionState, title: str) -> None:
    """Render the prompt. `browser_sync.js` submits stored files through its uploader."""
    sync = get_browser_sync()
    missing = session.pending_spec.source.missing_uploads if session.pending_spec else ()
    lost = [file.name for file in missing if file.digest in sync.lost_digests]
    st.title(title, anchor=False)
    if lost:
        st.warning(
            escape_markdown(f"This browser no longer stores {format_list(lost)}.")
            + " Upload it again, and your corrections and settings will be applied to it.",
            icon=":material/upload_file:",
        )
    elif missing:
        names = format_list(file.name for file in missing)
        st.info(escape_markdown(f"Restoring {names}…"), icon=WAITING_ICON)
    elif sync.has_reported:
        st.warning(
            "This URL is for an uploaded file, which a link cannot carry and this browser does "
            "not have. Upload the file, or its saved project, to continue with the URL's settings.",
            icon=":material/upload_file:",
        )
    else:
        st.info("Looking for your upload in this browser…", icon=WAITING_ICON)
    with st.container(key=RESTORE_UPLOADER_KEY, width=520):
        on_upload = partial(_restore_uploads, session)
        render_uploader(
            "Upload your network", "network-file-again", on_upload, accept_multiple_files=True
        )
    st.button("Continue without it", type="tertiary", on_click=_skip_restore, args=(session,))


def _restore_uploads(session: SessionState, files: list[Upload]) -> None:
    """Match `files` to the missing uploads by digest, or else by name, as they may be edited."""
    if session.pending_spec is None:
        session.request_files(files)
        return
    source = session.pending_spec.source
    replacements = {}
    for expected in source.missing_uploads:
        identical = [file for file in files if file.digest == expected.digest]
        if match := identical or [file for file in files if file.name == expected.name]:
            replacements[expected] = replace(match[0], name=expected.name)
    if not replacements:
        names = format_list(file.name for file in source.missing_uploads)
        st.toast(escape_markdown(f"That is not {names}."), icon=":material/error:", duration="long")
    restored = tuple(replacements.get(file, file) for file in source.files)
    nodes = source.nodes and replacements.get(source.nodes, source.nodes)
    source = replace(source, files=restored, nodes=nodes)
    session.request_network(replace(session.pending_spec, source=source))


def _skip_restore(session: SessionState) -> None:
    get_browser_sync().awaits_upload = False
    session.cancel_load()
