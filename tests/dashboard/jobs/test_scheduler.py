import gc
import threading
import time
import weakref
from itertools import count

import pytest

from dashboard.jobs.progress import TIME_SLICE_SECONDS, BackgroundWork, Progress
from dashboard.jobs.scheduler import LOAD_USER_COUNT, Scheduler
from graphnmf import InputError
from graphnmf.fitting.model import Step
from graphnmf.fitting.parallel import map_blocks


@pytest.fixture
def scheduler():
    return Scheduler(slot_count=1, cache_size=2)


def wait_for_job(job):
    assert job.finished.wait(30)
    return job


def count_forever(closed=None):
    try:
        for number in count():
            time.sleep(0.001)
            yield Progress(partial_result=number)
    finally:
        if closed:
            closed.set()


def test_job_records_progress_events_and_the_result(scheduler):
    def report_progress():
        yield Progress(partial_result="first")
        yield None
        yield Progress(fraction=0.5)
        yield Step("Fitting")
        yield Progress(partial_result="second")
        return 3

    job = wait_for_job(scheduler.subscribe("key", report_progress, "owner"))
    assert (job.partial_results, job.result, job.error) == (["first", "second"], 3, None)
    assert job.fraction == 0.5


def test_equal_keys_share_a_job_and_only_cacheable_results_outlive_subscribers(scheduler):
    calls = count(1)
    for key, is_cacheable, expected in [("sample", True, [1, 1]), ("upload", False, [2, 3])]:
        results = []
        for _ in range(2):
            jobs = [scheduler.subscribe(key, calls.__next__, owner, is_cacheable) for owner in "ab"]
            assert jobs[0] is jobs[1]
            results.append(wait_for_job(jobs[0]).result)
            for job in jobs:
                scheduler.unsubscribe(job)
        assert results == expected


def test_cache_evicts_the_oldest_results(scheduler):
    references = []
    for key in range(5):
        job = wait_for_job(scheduler.subscribe(key, lambda: None, "owner", is_cacheable=True))
        scheduler.unsubscribe(job)
        references.append(weakref.ref(job))
    wait_for_job(scheduler.subscribe("last", lambda: None, "owner"))
    gc.collect()
    assert [reference() is not None for reference in references] == [False] * 3 + [True] * 2


def test_job_is_cancelled_when_its_last_subscriber_leaves(scheduler):
    closed = threading.Event()
    job = scheduler.subscribe("key", lambda: count_forever(closed), "a")
    scheduler.subscribe("key", lambda: count_forever(closed), "b")
    scheduler.unsubscribe(job)
    assert not closed.wait(0.3)
    assert job.partial_results
    scheduler.unsubscribe(job)
    assert closed.wait(30)


def test_infinite_jobs_do_not_starve_a_short_job(scheduler):
    long_jobs = [scheduler.subscribe(owner, count_forever, owner) for owner in range(6)]
    assert wait_for_job(scheduler.subscribe("short", lambda: 1, "another")).result == 1
    for job in long_jobs:
        scheduler.unsubscribe(job)


def test_one_user_cannot_hold_every_slot(scheduler):
    release = threading.Event()
    blocked_jobs = [scheduler.subscribe(key, release.wait, "owner") for key in range(3)]
    assert wait_for_job(scheduler.subscribe("short", lambda: 1, "another")).result == 1
    assert sum(job.has_started for job in blocked_jobs) == 1
    release.set()


@pytest.mark.parametrize(
    ("error", "expected"),
    [(InputError("k is too large."), "k is too large."), (KeyError("/secret"), "unexpectedly")],
)
def test_exception_becomes_a_message_and_the_scheduler_continues(scheduler, error, expected):
    def raise_error():
        raise error

    job = wait_for_job(scheduler.subscribe("bad", raise_error, "owner"))
    assert expected in job.error
    assert "secret" not in job.error
    assert wait_for_job(scheduler.subscribe("good", lambda: 1, "owner")).result == 1


def test_step_that_times_out_releases_its_slot(scheduler):
    release = threading.Event()
    blocked_jobs = [scheduler.subscribe(owner, release.wait, owner) for owner in range(4)]
    assert wait_for_job(scheduler.subscribe("short", lambda: 1, "another")).result == 1
    assert all(job.has_started and job.is_running for job in blocked_jobs)
    release.set()


def test_cancellation_interrupts_a_step_between_blocks(scheduler):
    started = threading.Event()

    def process_block(start, stop):
        started.set()
        time.sleep(0.01)

    job = scheduler.subscribe("key", lambda: map_blocks(process_block, 10**6, 1), "a")
    assert started.wait(30)
    scheduler.unsubscribe(job)
    assert wait_for_job(job).error == "Stopped."


def test_long_jobs_share_one_slot_while_other_users_submit_short_jobs(monkeypatch):
    monkeypatch.setattr("dashboard.jobs.scheduler.LONG_JOB_SECONDS", 600)
    monkeypatch.setattr("dashboard.jobs.scheduler.THROTTLE_SECONDS", 600)
    scheduler = Scheduler(slot_count=2, cache_size=0)
    release, started = threading.Event(), threading.Semaphore(0)

    def wait_for_release():
        started.release()
        release.wait()

    with scheduler._changed:
        long_jobs = [scheduler.subscribe(owner, wait_for_release, owner) for owner in range(3)]
        for job in long_jobs:
            job.cpu_seconds, job.has_started = 601, True
        short_job = scheduler.subscribe("short", lambda: 1, "another")
    assert wait_for_job(short_job).result == 1
    assert started.acquire(timeout=30)
    assert not started.acquire(timeout=0.4)
    release.set()
    assert all(wait_for_job(job).error is None for job in long_jobs)


def test_server_is_under_load_while_several_users_submit_jobs(scheduler, monkeypatch):
    for key in range(2 * LOAD_USER_COUNT):
        scheduler.subscribe(key, int, "owner")
    assert not scheduler.is_under_load
    for owner in range(LOAD_USER_COUNT - 1):
        scheduler.subscribe(("key", owner), int, owner)
    assert scheduler.is_under_load
    monkeypatch.setattr("dashboard.jobs.scheduler.LOAD_WINDOW_SECONDS", 0)
    assert not scheduler.is_under_load


def test_short_jobs_finish_in_order_of_request_time(scheduler, monkeypatch):
    monkeypatch.setattr("dashboard.jobs.scheduler.STEP_TIMEOUT_SECONDS", 30)
    release, order = threading.Event(), []

    def run_two_slices(name):
        time.sleep(1.2 * TIME_SLICE_SECONDS)
        yield
        order.append(name)

    start = time.monotonic()
    scheduler.subscribe("blocker", release.wait, "blocker", requested_at=start - 1)
    jobs = [
        scheduler.subscribe("first", lambda: run_two_slices("first"), "a"),
        scheduler.subscribe("second", lambda: order.append("second"), "b"),
        scheduler.subscribe("next", lambda: run_two_slices("follow-up"), "c", requested_at=start),
    ]
    release.set()
    assert all(map(wait_for_job, jobs))
    assert order == ["follow-up", "first", "second"]


def test_background_job_pauses_for_script_runs_and_short_jobs(scheduler):
    def count_steps_during(seconds):
        time.sleep(0.05)
        before = len(background.partial_results)
        time.sleep(seconds)
        return len(background.partial_results) - before

    background = scheduler.subscribe("background", BackgroundWork(count_forever), "a")
    assert count_steps_during(0.2) > 0
    scheduler.pause_background()
    assert count_steps_during(0.1) == 0
    scheduler.resume_background()
    assert count_steps_during(0.2) > 0
    release = threading.Event()
    short = scheduler.subscribe("short", release.wait, "b")
    assert count_steps_during(0.1) == 0
    release.set()
    wait_for_job(short)
    assert count_steps_during(0.3) > 0
    scheduler.unsubscribe(background)
