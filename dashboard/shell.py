"""The application shell: navigation, network selection, URL state and error handling."""

import threading

import streamlit as st

from dashboard.components.sidebar import render_generator_controls
from dashboard.components.widgets import bind_widget
from dashboard.escaping import escape_markdown
from dashboard.frontend import PAGES_DIRECTORY, STATIC_DIRECTORY
from dashboard.internals import clear_stale_callbacks
from dashboard.jobs import warmup
from dashboard.jobs.scheduler import describe_failure
from dashboard.panels.network.upload import render_load_failure
from dashboard.panels.workspace.project_files import render_notice, render_save_controls
from dashboard.panels.workspace.restore_prompt import is_upload_missing, render_upload_prompt
from dashboard.session import download_queue, loading, subscriptions
from dashboard.session.network_spec import (
    GENERATORS_BY_KEY,
    UPLOAD,
    NetworkSource,
    get_samples,
)
from dashboard.session.persistence import query_params
from dashboard.session.persistence.browser_sync import mount_browser_sync, record_initial_query
from dashboard.session.state import DEFAULT_SAMPLES, PageUnavailableError, SessionState, get_session
from graphnmf.experiment.tasks import TASKS

PAGE_TITLES = {
    "network": "Network",
    **{name: task.title for name, task in TASKS.items()},
    "sensitivity": "Sensitivity",
}
SIDEBAR_WIDTH = 256

_thread_state = threading.local()


def run_shell() -> None:
    _thread_state.in_shell = True
    try:
        _render_app()
    finally:
        _thread_state.in_shell = False


def ensure_shell() -> SessionState:
    """Return the session, running the shell first if necessary. Every page calls this first.

    If the first request is a deep link, Streamlit runs the page script without `app.py`.
    """
    if not getattr(_thread_state, "in_shell", False):
        run_shell()
        st.stop()
    return get_session()


def _render_app() -> None:
    # No icons: Streamlit would fetch a page's Material icon from Google, for the browser's tab.
    pages = [
        st.Page(PAGES_DIRECTORY / f"{key}.py", title=title, url_path=key, default=key == "network")
        for key, title in PAGE_TITLES.items()
    ]
    page = st.navigation(pages, position="top")
    name = page.url_path or "network"
    icon = str(STATIC_DIRECTORY / "icon.svg")
    st.set_page_config(
        f"{page.title} · graphnmf", icon, layout="wide", initial_sidebar_state=SIDEBAR_WIDTH
    )
    st.html(STATIC_DIRECTORY / "page.css")
    warmup.start_warmup()
    session = get_session()
    notices = st.container(key="notices")
    sync_container = st.container(key="browser-sync-container")
    subscriptions.start_run()
    try:
        with notices:
            is_ready = _ensure_network_loaded(session, name)
            download_queue.process_downloads(session.stages.raw if session.is_loaded else None)
        with sync_container:
            mount_browser_sync(session)
        if is_ready:
            _render_page_and_sidebar(session, page, name)
        else:
            render_upload_prompt(session, page.title)
    except Exception as error:
        st.error(escape_markdown(describe_failure(error)), icon=":material/error:")
    with notices:
        _show_compilation_notice()
        subscriptions.end_run()
    clear_stale_callbacks()


def _show_compilation_notice() -> None:
    if job := warmup.get_compilation_job():
        subscriptions.watch_job(job)
        st.info(
            "First start: compiling the numerical code in the background. This happens once, "
            "and takes under a minute; results appear as their part is ready.",
            icon=":material/build:",
        )


def _render_page_and_sidebar(session: SessionState, page: st.Page, name: str) -> None:
    subscriptions.set_result_sharing(session.can_share_results)
    with st.sidebar:
        _render_network_selector(session)
        render_generator_controls(session, expanded=name == "network")
    _run_page(session, page)
    task = query_params.get_page_task(session, name)
    with st.sidebar:
        render_save_controls(session, task, include_study=name == query_params.SENSITIVITY)
    query_params.write_query(session, name)


def _run_page(session: SessionState, page: st.Page) -> None:
    try:
        page.run()
    except PageUnavailableError as error:
        st.title(page.title, anchor=False)
        st.info(escape_markdown(error), icon=":material/info:")
        if error.sample:
            label = f"Open the sample “{get_samples()[error.sample].title}”"
            st.button(label, type="primary", on_click=session.request_sample, args=(error.sample,))


def _ensure_network_loaded(session: SessionState, page: str) -> bool:
    """Load the network for `page`. Return False if it is an upload that is still missing."""
    if not session.is_initialized:
        query_params.read_query(session, page)
        record_initial_query(query_params.get_page_task(session, page))
        session.is_initialized = True
    if is_upload_missing(session):
        return False
    is_first_load = not session.is_loaded
    loading.load_pending_network(session)
    task = query_params.get_page_task(session, page) or "communities"
    default = NetworkSource(DEFAULT_SAMPLES[task])
    if not session.is_loaded or (not session.has_chosen_network and session.spec.source != default):
        failure = session.failure
        loading.load_network(session, session.get_recent_spec(default))
        session.failure = failure
    if is_first_load:
        query_params.read_selection(session, page)
    render_notice(session)
    if session.failure:
        render_load_failure(session, session.failure)
    return True


def _render_network_selector(session: SessionState) -> None:
    titles = {key: NetworkSource(key).title for key in (*get_samples(), *GENERATORS_BY_KEY)}
    if session.upload_spec:
        titles = {UPLOAD: f"Your upload: {session.upload_spec.source.title}"} | titles
    bind_widget(
        st.selectbox,
        "Network",
        "network",
        session.spec.source.key,
        session.request_sample,
        options=list(titles),
        format_func=titles.get,
    )
