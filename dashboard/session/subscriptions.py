"""Submission of a session's jobs to the scheduler, and reruns of its page on their progress."""

import threading
import time
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import streamlit as st

from dashboard.escaping import escape_markdown
from dashboard.internals import check_interrupt
from dashboard.jobs.dispatch import dispatch_job, is_low_priority, scheduler
from dashboard.jobs.scheduler import LOAD_USER_COUNT, Job
from graphnmf import Network
from graphnmf.fitting.model import Model

POLL_SECONDS, UNDER_LOAD_POLL_SECONDS = 0.15, 0.6
# The polling interval is this many times longer if only background jobs are unfinished.
BACKGROUND_POLL_FACTOR = 3
# Progress reruns of all sessions together use at most about this fraction of the CPU time.
MAX_REFRESH_FRACTION = 0.25
# A script run waits this long for a new job, so that a fast result needs no partial page.
WAIT_TIMEOUT_SECONDS, MAX_WAIT_TIMEOUT_SECONDS = 0.4, 2.0
# A waiting script run checks at this interval whether a newer request has superseded it.
INTERRUPT_POLL_SECONDS = 0.03
# Results on networks up to this size are small enough to cache for other users.
MAX_CACHED_LINKS = 10_000
# A job's progress is displayed after this time, and refreshed at this interval.
PROGRESS_INTERVAL_SECONDS = 2


class RefreshLimiter:
    """A rate limiter for the CPU time that all sessions spend on progress reruns."""

    def __init__(self) -> None:
        self._next_allowed_at = 0.0

    def try_acquire(self, seconds: float) -> bool:
        now, divisor = time.monotonic(), LOAD_USER_COUNT if scheduler.is_under_load else 1
        if is_granted := now > self._next_allowed_at:
            self._next_allowed_at = now + seconds * divisor / MAX_REFRESH_FRACTION
        return is_granted


refresh_limiter = RefreshLimiter()


class Subscriptions:
    """The jobs of one session, by slot. A new job in a slot cancels the previous one."""

    def __init__(self) -> None:
        self.slots: dict[Hashable, Job] = {}
        # The unfinished jobs on screen, with the progress key at which each was rendered.
        self.watched: dict[Job, Hashable] = {}
        self.share_results = False
        self.run_started_at = self.run_cpu_start = self.run_cpu_seconds = self.next_refresh_at = 0.0
        self._is_open, self._owner = True, object()
        # An interrupted script run can overlap with the next run, or with `close`.
        self._lock = threading.RLock()

    def subscribe(
        self,
        slot: Hashable,
        key: Hashable,
        function: Callable[[], Any],
        reusable: bool | None = None,
        is_long: bool = False,
    ) -> tuple[Job, bool]:
        """Return the job for `key` in `slot`, and whether it is new to that slot."""
        with self._lock:
            if not self._is_open:
                st.stop()
            if (current := self.slots.get(slot)) and current.key == key:
                return current, False
            self.release_slots(slot)
            reusable = self.share_results if reusable is None else reusable
            job = scheduler.subscribe(
                key, function, self._owner, reusable, is_long, self.run_started_at
            )
            self.slots[slot] = job
            return job, True

    def release_slots(self, *slots: Hashable) -> None:
        with self._lock:
            for slot in slots:
                if job := self.slots.pop(slot, None):
                    scheduler.unsubscribe(job)

    def release_all(self, keep: Hashable = None) -> None:
        self.release_slots(*self.slots.keys() - {keep})

    def close(self) -> None:
        with self._lock:
            self._is_open = False
            self.release_all()
            self.watched = {}

    def needs_rerun(self) -> bool:
        if any(not job.is_running and not job.is_background for job in list(self.watched)):
            return True
        has_progress = any(_get_progress_key(job) != key for job, key in list(self.watched.items()))
        is_due = has_progress and time.monotonic() > self.next_refresh_at
        return is_due and refresh_limiter.try_acquire(self.run_cpu_seconds)


@st.cache_resource(scope="session", show_spinner=False, on_release=Subscriptions.close)
def get_subscriptions() -> Subscriptions:
    return Subscriptions()


def submit_job(function: Callable[..., Any], *args: Any, is_long: bool = False) -> Job:
    """Submit `function(*args)`, replacing this session's previous call of `function`."""
    return _wait_briefly(*_subscribe_call(function, *args, is_long=is_long))


def submit_jobs(*calls: tuple[Any, ...]) -> list[Job]:
    """Submit all `calls`, each `(function, *args)`, before waiting for any of them."""
    started = [_subscribe_call(*call) for call in calls]
    return [_wait_briefly(job, is_new) for job, is_new in started]


def submit_keyed_job(
    slot: str, key: Hashable, function: Callable[[], Any], reusable: bool = False
) -> Job:
    """Submit `function` under `key`. Its result is cached for other users if `reusable`."""
    return _wait_briefly(*get_subscriptions().subscribe(slot, (slot, key), function, reusable))


def cancel_job(slot: Hashable) -> None:
    """Cancel the job in `slot`. The slot of a `submit_job` call is its function."""
    get_subscriptions().release_slots(slot)


def watch_job(job: Job) -> None:
    if job.is_running:
        get_subscriptions().watched.setdefault(job, _get_progress_key(job))


def poll_result(function: Callable[..., Any], *args: Any, status: str) -> Any:
    """Return `function(*args)` if it has finished; otherwise render `status` and return None."""
    job = submit_job(function, *args)
    if job.is_running or job.error:
        render_status(job, status)
    return job.result


def render_status(job: Job, status: str) -> None:
    if job.error:
        st.error(escape_markdown(job.error), icon=":material/error:")
    elif job.is_running:
        if not job.has_started:
            status = "Queued: the server is busy with other jobs"
        st.caption(f":material/hourglass_top: {status}… {format_progress(job)}")


def format_progress(job: Job) -> str:
    """Return the elapsed time of `job`, and its completed percentage if it reports one."""
    seconds = time.monotonic() - job.submitted_at
    if seconds < PROGRESS_INTERVAL_SECONDS:
        return ""
    percentage = "" if job.fraction is None else f"{job.fraction:.0%}, "
    return f"{percentage}{seconds:.0f} s"


def set_result_sharing(enabled: bool) -> None:
    get_subscriptions().share_results = enabled


def start_run() -> None:
    scheduler.pause_background()
    subscriptions = get_subscriptions()
    subscriptions.watched = {}
    subscriptions.run_started_at, subscriptions.run_cpu_start = time.monotonic(), time.thread_time()


def end_run() -> None:
    """Start polling if this run shows unfinished jobs. A slower page is refreshed less often."""
    subscriptions = get_subscriptions()
    now = time.monotonic()
    subscriptions.run_cpu_seconds = time.thread_time() - subscriptions.run_cpu_start
    subscriptions.next_refresh_at = now + min(2 * (now - subscriptions.run_started_at), 1.0)
    interval = UNDER_LOAD_POLL_SECONDS if scheduler.is_under_load else POLL_SECONDS
    if all(job.is_background for job in subscriptions.watched):
        interval *= BACKGROUND_POLL_FACTOR
    scheduler.resume_background()
    # Rendered even when idle, so that an in-flight polling request finds its fragment.
    st.fragment(_poll_jobs, run_every=interval if subscriptions.watched else None)()


def _poll_jobs() -> None:
    if get_subscriptions().needs_rerun():
        # A pending request takes precedence, because this rerun would overwrite its page.
        check_interrupt()
        st.rerun()


def _subscribe_call(
    function: Callable[..., Any], *args: Any, is_long: bool = False
) -> tuple[Job, bool]:
    key, call = (function, *map(get_cache_key, args)), partial(dispatch_job, function, *args)
    return get_subscriptions().subscribe(
        function, key, call, is_long=is_long or is_low_priority(args)
    )


def _wait_briefly(job: Job, is_new: bool) -> Job:
    while is_new and _should_wait(job) and not job.finished.wait(INTERRUPT_POLL_SECONDS):
        check_interrupt()
    watch_job(job)
    return job


def _should_wait(job: Job) -> bool:
    seconds = time.monotonic() - get_subscriptions().run_started_at
    # Load delays even short jobs, and the reruns of partial pages would add to the load.
    is_delayed = job.may_finish_soon and (job.is_delayed or scheduler.is_under_load)
    return seconds < WAIT_TIMEOUT_SECONDS or (is_delayed and seconds < MAX_WAIT_TIMEOUT_SECONDS)


def _get_progress_key(job: Job) -> Hashable:
    if job.is_background:
        return job.is_running
    ticks = (time.monotonic() - job.submitted_at) // PROGRESS_INTERVAL_SECONDS
    return job.has_started, len(job.partial_results), job.fraction, ticks


def get_cache_key(argument: Any) -> Hashable:
    """Return the hashable value that represents `argument` in a job key."""
    if isinstance(argument, Network):
        return argument.fingerprint
    if isinstance(argument, Model) and argument.is_fitted:
        return repr(argument), argument.network_.fingerprint
    return repr(argument) if isinstance(argument, Model) else argument
