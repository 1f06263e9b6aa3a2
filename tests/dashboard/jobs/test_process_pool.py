import os
import pickle
import signal
import sys
import threading
import time
from dataclasses import replace

import numpy as np
import psutil
import pytest

import graphnmf as gn
from dashboard.jobs import dispatch
from dashboard.jobs.process_pool import ProcessPool
from dashboard.jobs.progress import TIME_SLICE_SECONDS, Progress
from dashboard.jobs.scheduler import Scheduler, WorkerCrashError
from dashboard.panels.communities.live_fit import fit_communities
from dashboard.session import subscriptions
from dashboard.session.subscriptions import get_cache_key
from graphnmf.fitting.model import run_steps
from graphnmf.sweeps import Sweep

run_exclusive = dispatch.exclusive_pool.run_exclusive


@pytest.fixture
def network():
    return gn.load_sample("les-miserables")


@pytest.fixture(scope="module")
def scheduler():
    return Scheduler(slot_count=1, cache_size=0)


@pytest.fixture(scope="module")
def pool():
    pool = ProcessPool(1, lambda: None)
    wait_for_worker(pool)
    yield pool
    pool.shutdown()


@pytest.fixture
def run_job(scheduler):
    def run_job(runner, *call):
        job = scheduler.subscribe(object(), lambda: runner(*call), "owner")
        assert job.finished.wait(120)
        return job

    return run_job


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wait_for_worker(pool):
    """Return the worker's process id, once tasks no longer run in this process."""
    wait_until(lambda: run_steps(pool.run_shared(os.getpid)) != os.getpid())
    return run_steps(pool.run_shared(os.getpid))


def test_shared_fit_equals_local_fit_and_refers_to_the_servers_network(run_job, pool, network):
    job = run_job(pool.run_shared, fit_communities, gn.MNMF(), network)
    expected = run_steps(fit_communities(gn.MNMF(), network)).model
    np.testing.assert_array_equal(job.result.model.embedding_, expected.embedding_)
    assert job.result.model.network_ is network
    losses = [sum(frame.terms.values()) for frame in job.partial_results if frame.terms]
    assert losses == list(expected.history_["loss"])


def test_time_in_a_shared_worker_makes_a_job_long_running(run_job, pool):
    assert run_job(pool.run_shared, time.sleep, 0.6).is_long_running


def test_input_error_in_a_shared_worker_reaches_the_user(run_job, pool, network):
    job = run_job(pool.run_shared, fit_communities, gn.MNMF(n_communities=99), network)
    assert "77 nodes" in job.error
    job = run_job(pool.run_shared, fit_communities, gn.MNMF(alpha=-1), network)
    assert job.input_error.parameters == ("alpha",)
    assert run_job(pool.run_shared, int, "7").result == 7


def test_unpicklable_result_fails_only_its_own_task(run_job, pool):
    pid = wait_for_worker(pool)
    assert "unexpectedly" in run_job(pool.run_shared, lambda: threading.Lock()).error
    assert wait_for_worker(pool) == pid


def test_cancelled_shared_task_is_closed_in_the_worker(pool, tmp_path):
    def loop_forever(marker):
        try:
            while True:
                yield
        finally:
            marker.touch()

    steps = pool.run_shared(loop_forever, tmp_path / "closed")
    next(steps)
    assert not (tmp_path / "closed").exists()
    steps.close()
    wait_until((tmp_path / "closed").exists)


def test_crashed_shared_worker_is_replaced():
    pool = ProcessPool(1, lambda: None)
    first_pid = wait_for_worker(pool)
    with pytest.raises(WorkerCrashError, match="exit code 1"):
        run_steps(pool.run_shared(os._exit, 1))
    assert wait_for_worker(pool) != first_pid
    pool.shutdown()


def test_exclusive_task_blocks_no_other_task_and_is_killed_on_cancellation(scheduler, run_job):
    def report_pid_and_hang():
        time.sleep(2 * TIME_SLICE_SECONDS)
        yield Progress(fraction=os.getpid())
        time.sleep(600)

    job = scheduler.subscribe("long", lambda: run_exclusive(report_pid_and_hang), "another")
    wait_until(lambda: job.fraction)
    process = psutil.Process(job.fraction)
    assert run_job(run_exclusive, pow, 2, 5).result == 32
    assert job.is_running
    scheduler.unsubscribe(job)
    process.wait(30)
    assert not process.is_running()


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ((gn.load_sample, "none"), "no sample"),
        ((os._exit, 9), "ended with exit code 9"),
        ((int, "x"), "unexpectedly"),
    ],
)
def test_failure_of_an_exclusive_task_becomes_a_message(run_job, call, expected):
    message = run_job(run_exclusive, *call).error
    assert expected in message
    assert "memory" not in message
    assert run_job(run_exclusive, print, "noise").error is None


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports only exit codes")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_crash_reports_its_signal_and_only_sigkill_mentions_memory(run_job, name):
    number = int(getattr(signal, name))
    message = run_job(run_exclusive, signal.raise_signal, number).error
    assert f"signal {number} " in message
    assert ("memory" in message) == (name == "SIGKILL")


@pytest.mark.parametrize("page", ["network", "communities", "links", "metapaths"])
def test_page_content_is_the_same_under_load(app, pool, monkeypatch, page):
    def read_page():
        driver = app(page)
        return driver.errors, driver.metrics, [table.value.to_csv() for table in driver.dataframe]

    def record_call(*call):
        calls.append(call)
        return pool.run_shared(*call)

    expected, calls = read_page(), []
    monkeypatch.setattr(
        subscriptions, "get_cache_key", lambda argument: ("new", get_cache_key(argument))
    )
    monkeypatch.setattr(Scheduler, "is_under_load", True)
    monkeypatch.setattr(dispatch.shared_pool, "run_shared", record_call)
    assert read_page() == expected
    assert calls


def test_small_network_that_references_a_large_one_has_low_priority(monkeypatch):
    filtered = gn.filter_network(gn.load_sample("bibliography"), min_degree=8)
    monkeypatch.setattr(Scheduler, "is_under_load", True)
    monkeypatch.setattr(dispatch, "MAX_SMALL_JOB_EDGES", filtered.n_edges)
    assert dispatch.is_low_priority([filtered])
    assert not dispatch.is_low_priority([replace(filtered, last_filter=None)])


def test_network_can_be_pickled_while_another_thread_caches_its_properties(network):
    class CacheWriter:
        def __reduce__(self):
            assert network.degrees.any()
            return int, ()

    vars(network).pop("degrees", None)
    vars(network).update(first=CacheWriter(), second=None)
    assert pickle.loads(pickle.dumps(network)).n_nodes == 77


def test_sweep_in_a_shared_worker_equals_local_sweep(pool, network):
    local, remote = (Sweep(gn.MNMF(), network, {"beta": [0.1, 5]}, seeds=1) for _ in range(2))
    list(local.steps())
    events = list(remote.steps(pool.run_shared))
    assert any(isinstance(event, Progress) and event.worker_seconds for event in events)
    assert remote.table()["modularity"].tolist() == local.table()["modularity"].tolist()
