"""The server's side of `static/browser_sync.js`, which stores the session in the browser.

No uploaded data is written to the server's disk or to the URL. The same view saves finished
downloads.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from secrets import token_hex
from typing import Any, Literal

import streamlit as st

from dashboard.frontend import mount_view
from dashboard.internals import delete_uploaded_files, serve_bytes
from dashboard.session import download_queue, subscriptions
from dashboard.session.data_parameters import get_data_parameters
from dashboard.session.network_spec import UPLOAD, Upload
from dashboard.session.persistence.snapshot import Snapshot
from dashboard.session.state import SessionState
from graphnmf import Settings

# Set while the browser stores an upload, so that no sample is shown before it is restored.
COOKIE_NAME = "graphnmf_keeps_work"
MAX_STORED_BYTES = 200 * 2**20
RESTORE_UPLOADER_KEY = "restored-file"
# The storage to clear: that of all tabs, or that of a tab which follows another tab's clearing.
ClearScope = Literal["browser", "tab"]


@dataclass
class BrowserSync:
    """The synchronization state of one session.

    `initial_query` holds the first request's query parameters, and `initial_task` the task that
    they configure. `may_be_reload` is False if the dashboard never writes such a URL.
    `awaits_upload` is True while the page should show an upload that the server does not know
    yet. The sets hold the digests of files that the browser has stored, failed to store, and lost.
    """

    initial_query: dict[str, str] = field(default_factory=dict)
    initial_task: str | None = None
    may_be_reload: bool = False
    awaits_upload: bool = False
    has_reported: bool = False
    needs_rerun: bool = False
    clear_scope: ClearScope | None = None
    stored_digests: set[str] = field(default_factory=set)
    rejected_digests: set[str] = field(default_factory=set)
    lost_digests: set[str] = field(default_factory=set)
    token: str = field(default_factory=token_hex)

    def is_unstorable(self, file: Upload) -> bool:
        return file.digest in self.rejected_digests or len(file.data) > MAX_STORED_BYTES


def get_browser_sync() -> BrowserSync:
    return st.session_state.setdefault("browser-sync-state", BrowserSync())


def record_initial_query(task: str | None) -> None:
    sync, query = get_browser_sync(), st.query_params.to_dict()
    if not sync.has_reported:
        sync.initial_query, sync.initial_task = query, task if query else None
        sync.may_be_reload = bool(query) or task is None
        has_cookie = st.context.cookies.get(COOKIE_NAME) == "1"
        sync.awaits_upload = query.get("sample") == UPLOAD if query else has_cookie


def clear_session(scope: ClearScope = "browser") -> None:
    """Delete the session's data from the server and from the browser."""
    subscriptions.get_subscriptions().release_all()
    delete_uploaded_files()
    # `clear()` stops silently at a widget key that no longer has a value.
    for key in list(st.session_state):
        st.session_state.pop(key, None)
    # Without a full rerun, the fragment would store the deleted session again.
    sync = BrowserSync(has_reported=True, needs_rerun=True, clear_scope=scope)
    st.session_state["browser-sync-state"] = sync
    st.query_params.clear()


@st.fragment
def mount_browser_sync(session: SessionState, key: str = "browser-sync") -> None:
    sync = get_browser_sync()
    if sync.needs_rerun:
        sync.needs_rerun = False
        st.rerun()
    is_known = not sync.awaits_upload and (session.pending_spec or session.is_loaded)
    snapshot = Snapshot.from_session(session) if is_known else None
    files = snapshot.upload.source.uploads if snapshot and snapshot.upload else ()
    missing = session.pending_spec.source.missing_uploads if session.pending_spec else ()
    storable = [file for file in files if file.data and not sync.is_unstorable(file)]
    data = {
        "sessionToken": sync.token,
        "hasReported": sync.has_reported,
        "awaitsUpload": sync.awaits_upload,
        "clearScope": sync.clear_scope,
        "cookieName": COOKIE_NAME,
        "snapshot": snapshot and snapshot.to_json(),
        "showsUpload": bool(snapshot and snapshot.current.source.key == UPLOAD),
        "digests": [file.digest for file in files],
        "filesToStore": {
            file.digest: serve_bytes(file.data, f"{sync.token}-{file.digest}")
            for file in storable
            if file.digest not in sync.stored_digests
        },
        "filesToRestore": {f.digest: f.name for f in missing if f.digest not in sync.lost_digests},
        "uploaderKey": RESTORE_UPLOADER_KEY,
        "downloads": {
            request.token: {"name": name, "url": serve_bytes(request.data, request.token)}
            for name, request in download_queue.get_requests().items()
            if request.data is not None
        },
    }
    mount_view("browser_sync", key, data, partial(handle_browser_report, session))


def handle_browser_report(session: SessionState, report: Mapping[str, Any]) -> None:
    """Apply `report`. Reports are cumulative and may be repeated, so this is idempotent."""
    sync = get_browser_sync()
    if report["sessionToken"] != sync.token:
        return
    if report.get("isCleared"):
        clear_session("tab")
        return
    for name, request in list(download_queue.get_requests().items()):
        if request.token in report["downloaded"]:
            download_queue.remove_download(name)
    rejected, lost = set(report["rejected"]), set(report["lost"])
    sync.needs_rerun |= (rejected, lost) != (sync.rejected_digests, sync.lost_digests)
    sync.stored_digests = set(report["stored"])
    sync.rejected_digests, sync.lost_digests = rejected, lost
    if not sync.has_reported:
        sync.has_reported = True
        snapshots = [
            Snapshot.from_json(report.get(key)) for key in ("tabSnapshot", "sharedSnapshot")
        ]
        sync.needs_rerun |= sync.awaits_upload or any(snapshots)
        _restore_session(session, sync, *snapshots)


def _restore_session(
    session: SessionState, sync: BrowserSync, tab: Snapshot | None, shared: Snapshot | None
) -> None:
    """Restore from this `tab`'s snapshot, or the one `shared` by the last tab with an upload."""
    snapshot = tab if tab and tab.upload else shared
    session.upload_spec = session.upload_spec or (snapshot.upload if snapshot else None)
    if snapshot and snapshot.upload:
        session.remember_spec(snapshot.upload)
    for restored in filter(None, (tab, snapshot)):
        for run in restored.pinned_runs:
            session.restore_pinned_run(run)
    displayed = session.pending_spec or (session.spec if session.is_loaded else None)
    wants_upload = sync.initial_query.get("sample") == UPLOAD
    was_on_upload = snapshot and snapshot.current == snapshot.upload
    may_resume = wants_upload or (was_on_upload and not sync.initial_query)
    if may_resume and snapshot and snapshot.upload and not session.has_chosen_network:
        session.switch_source(snapshot.current.source)
        _restore_task_settings(session, sync, snapshot)
        session.switch_source(snapshot.upload.source)
        session.request_network(snapshot.upload)
    elif tab and sync.may_be_reload and displayed and tab.current.source == displayed.source:
        _restore_task_settings(session, sync, tab)
        # The URL omits community names and a long thesaurus, so they come from the snapshot.
        saved = tab.current.settings
        is_same = _to_query_fields(saved) == _to_query_fields(displayed.settings)
        if is_same and (session.has_chosen_network or saved.names):
            session.request_network(tab.current)
    # If the URL refers to an upload that this browser lacks, keep prompting for it.
    sync.awaits_upload = wants_upload and not session.has_chosen_network


def _to_query_fields(settings: Settings) -> dict[str, str]:
    return replace(Settings("communities").with_network_settings(settings), thesaurus={}).to_text()


def _restore_task_settings(session: SessionState, sync: BrowserSync, snapshot: Snapshot) -> None:
    """Restore the task settings from `snapshot`, except those that the URL specifies."""
    if not sync.initial_query.keys() & {"task", "study"}:
        session.sweep.task = snapshot.sweep_task
    session.sweep.decisions = session.sweep.decisions or snapshot.sweep_decisions
    for saved in snapshot.task_settings:
        if saved.task != sync.initial_task:
            session.set_task_settings(saved)
            continue
        if not sync.initial_query.keys() & {"task", "study"}:
            session.set_task_settings(replace(session.task_settings[saved.task], study=saved.study))
        if snapshot.current.source.key == UPLOAD:
            session.update_parameters(saved.task, **get_data_parameters(saved))
