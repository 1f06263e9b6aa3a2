"""The cooperative scheduler that runs every user's jobs on a bounded set of threads.

Jobs with equal keys are deduplicated, and a job is cancelled when its last subscriber leaves.
A generator runs in time slices. Short jobs run in order of arrival, and lose priority as they
accumulate run time. Long-running jobs have separate slots, and are throttled while other users
submit short jobs. If a step exceeds `STEP_TIMEOUT_SECONDS`, its slot passes to a standby thread.
Background jobs run one at a time, and are preempted after any step by a short job or a script run.
"""

import logging
import math
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from dashboard.error_messages import substitute_labels
from dashboard.jobs.progress import TIME_SLICE_SECONDS, BackgroundWork, JobSteps, Progress, to_steps
from graphnmf import InputError
from graphnmf.fitting.model import StepDriver
from graphnmf.fitting.parallel import cancellation_check

STEP_TIMEOUT_SECONDS = 0.25
# A job is long-running once it has used this much CPU time.
LONG_JOB_SECONDS = 0.5
# For this long after another user's short job starts, long-running jobs share one slot and pause
# for `THROTTLE_FACTOR` times the duration of each time slice.
THROTTLE_SECONDS, THROTTLE_FACTOR = 1.0, 4
THREADS_PER_SLOT = 12
# The server is under load when this many users have submitted new jobs within the window.
LOAD_USER_COUNT, LOAD_WINDOW_SECONDS = 4, 10.0
# Under load a background job starts after this delay, since most results are soon replaced.
BACKGROUND_DELAY_SECONDS = 3.0

logger = logging.getLogger(__name__)


class WorkerCrashError(RuntimeError):
    """A worker process exited during a task. The message gives its exit code or signal."""


@dataclass(eq=False)
class Job:
    """A generator with its progress, and finally its `result` or `error`.

    `error` is the message for the user. `input_error` is the exception, if the input was invalid.
    """

    key: Hashable
    steps: JobSteps[Any]
    owner: Hashable
    is_cacheable: bool
    is_declared_long: bool = False
    requested_at: float = math.inf
    is_background: bool = False
    submitted_at: float = field(default_factory=time.monotonic)
    partial_results: list[Any] = field(default_factory=list)
    fraction: float | None = None
    result: Any = None
    error: str | None = None
    input_error: InputError | None = None
    wall_seconds: float = 0.0
    cpu_seconds: float = 0.0
    is_waiting: bool = False
    has_started: bool = False
    subscriber_count: int = 0
    finished: threading.Event = field(default_factory=threading.Event)

    @property
    def is_running(self) -> bool:
        return not self.finished.is_set()

    @property
    def is_long_running(self) -> bool:
        return self.is_declared_long or self.is_background or self.cpu_seconds > LONG_JOB_SECONDS

    @property
    def may_finish_soon(self) -> bool:
        return self.is_running and not self.is_waiting and not self.is_long_running

    @property
    def is_delayed(self) -> bool:
        """Whether the job has mostly been waiting for a slot or for the interpreter lock."""
        return self.cpu_seconds < (time.monotonic() - self.submitted_at) / 3

    def release_memory(self) -> None:
        """Close a cancelled job now, because a closed tab's widgets still refer to it."""
        self.steps.close()
        self.partial_results = []

    def run_time_slice(self, is_preempted: Callable[[], bool] = bool) -> None:
        start, cpu_start = time.perf_counter(), time.thread_time()
        token = cancellation_check.set(lambda: not self.subscriber_count)
        driver = StepDriver(self.steps)
        try:
            while self.subscriber_count and time.perf_counter() - start < TIME_SLICE_SECONDS:
                event = next(driver, None)
                if driver.is_finished:
                    self.result = driver.result
                    self.finished.set()
                    break
                self.is_waiting = False
                if isinstance(event, Progress):
                    self._record_progress(event)
                if self.is_background and is_preempted():
                    break
        except Exception as error:
            is_cancelled = isinstance(error, InterruptedError) and not self.subscriber_count
            self.error = "Stopped." if is_cancelled else describe_failure(error)
            if isinstance(error, InputError):
                # A traceback would keep the intermediate tables in memory.
                self.input_error = error.with_traceback(None)
                error.__cause__ = error.__context__ = None
            self.finished.set()
        cancellation_check.reset(token)
        self.cpu_seconds += time.thread_time() - cpu_start
        self.wall_seconds += time.perf_counter() - start

    def _record_progress(self, event: Progress) -> None:
        self.is_waiting = event.is_waiting
        self.cpu_seconds += event.worker_seconds
        if event.fraction is not None:
            self.fraction = event.fraction
        if event.partial_result is not None:
            self.partial_results.append(event.partial_result)


class Scheduler:
    """Runs up to `slot_count` short jobs and as many long-running ones at a time.

    One user holds at most `slot_count` slots. Short jobs are mostly Python code, so more slots
    would only add contention for the interpreter lock.
    """

    def __init__(self, slot_count: int, cache_size: int) -> None:
        self._slot_count, self._cache_size = slot_count, cache_size
        self._changed = threading.Condition()
        self._subscribed: dict[Hashable, Job] = {}
        self._cache: OrderedDict[Hashable, Job] = OrderedDict()
        self._queue: list[Job] = []
        self._slice_start_times: dict[Job, float] = {}
        self._throttled_until = 0.0
        # The start time and owner of the latest short job.
        self._last_short_job: tuple[float, Hashable] = -math.inf, None
        self._last_submission_times: OrderedDict[Hashable, float] = OrderedDict()
        self._script_threads: set[threading.Thread] = set()
        for _ in range(slot_count * THREADS_PER_SLOT):
            threading.Thread(target=self._run_forever, name="graphnmf-job", daemon=True).start()

    @property
    def is_under_load(self) -> bool:
        times = list(self._last_submission_times.values())
        return len(times) >= LOAD_USER_COUNT and time.monotonic() - times[0] < LOAD_WINDOW_SECONDS

    def subscribe(
        self,
        key: Hashable,
        work: Callable[[], Any],
        owner: Hashable,
        is_cacheable: bool = False,
        is_long: bool = False,
        requested_at: float = math.inf,
    ) -> Job:
        """Return the job for `key`, submitting `work` if there is none.

        With `is_cacheable`, the result outlives its subscribers. With `is_long`, the job is
        long-running from the start. A follow-up job that passes its predecessor's `requested_at`
        keeps that position in the queue.
        """
        with self._changed:
            job = self._subscribed.get(key) or self._cache.pop(key, None)
            if job is None:
                job = Job(key, to_steps(work), owner, is_cacheable, is_long, requested_at)
                job.is_background = isinstance(work, BackgroundWork)
                self._queue.append(job)
                self._changed.notify()
                self._last_submission_times[owner] = job.submitted_at
                self._last_submission_times.move_to_end(owner)
                if len(self._last_submission_times) > LOAD_USER_COUNT:
                    self._last_submission_times.popitem(last=False)
            self._subscribed[key] = job
            job.subscriber_count += 1
            return job

    def unsubscribe(self, job: Job) -> None:
        with self._changed:
            job.subscriber_count -= 1
            if job.subscriber_count:
                return
            del self._subscribed[job.key]
            if job in self._queue:
                self._queue.remove(job)
                job.release_memory()
            elif job.is_cacheable and not job.is_running and job.error is None:
                self._cache[job.key] = job
                if len(self._cache) > self._cache_size:
                    self._cache.popitem(last=False)

    def pause_background(self) -> None:
        """Pause background jobs until the calling thread calls `resume_background` or exits."""
        with self._changed:
            self._script_threads = set(filter(threading.Thread.is_alive, self._script_threads))
            self._script_threads.add(threading.current_thread())

    def resume_background(self) -> None:
        with self._changed:
            self._script_threads.discard(threading.current_thread())
            self._changed.notify()

    def _has_foreground_work(self) -> bool:
        with self._changed:
            jobs = *self._queue, *self._slice_start_times
            is_rendering = any(thread.is_alive() for thread in self._script_threads)
            return is_rendering or any(job.may_finish_soon for job in jobs)

    def _can_run_background(self, job: Job, now: float) -> bool:
        is_early = self.is_under_load and now - job.submitted_at < BACKGROUND_DELAY_SECONDS
        is_slot_taken = any(other.is_background for other in self._slice_start_times)
        return not (is_early or is_slot_taken or self._has_foreground_work())

    def _run_forever(self) -> None:
        while True:
            # A separate frame, so that an idle thread holds no reference to its last job.
            self._run_next_job()

    def _run_next_job(self) -> None:
        with self._changed:
            while (job := self._select_next_job()) is None:
                self._changed.wait(STEP_TIMEOUT_SECONDS if self._queue else None)
            self._queue.remove(job)
            self._slice_start_times[job] = time.monotonic()
            if not job.has_started and not job.is_long_running:
                self._last_short_job = time.monotonic(), job.owner
            job.has_started = True
            if self._queue:
                self._changed.notify()
        job.run_time_slice(self._has_foreground_work)
        with self._changed:
            start, now = self._slice_start_times.pop(job), time.monotonic()
            if job.is_long_running and not job.is_waiting:
                self._throttled_until = now + THROTTLE_FACTOR * min(now - start, LONG_JOB_SECONDS)
            if job.is_running and job.subscriber_count:
                self._queue.append(job)
            elif job.is_running or (job.error and not job.subscriber_count):
                job.release_memory()
            self._changed.notify()

    def _select_next_job(self) -> Job | None:
        now = time.monotonic()
        slots_by_owner: Counter[Hashable] = Counter()
        short_count = long_count = 0
        for job, start in self._slice_start_times.items():
            if job.is_waiting or job.is_background:
                continue
            slots_by_owner[job.owner] += 1
            if job.is_long_running:
                long_count += now - start < THROTTLE_SECONDS
            else:
                short_count += now - start < STEP_TIMEOUT_SECONDS
        short_job_start, short_job_owner = self._last_short_job

        def has_slot(job: Job) -> bool:
            if job.is_waiting or slots_by_owner[job.owner] >= self._slot_count:
                return job.is_waiting
            if not job.is_long_running:
                return short_count < self._slot_count
            if job.is_background and not self._can_run_background(job, now):
                return False
            if now - short_job_start < THROTTLE_SECONDS and short_job_owner != job.owner:
                return long_count == short_count == 0 and now >= self._throttled_until
            return long_count < self._slot_count

        return min(filter(has_slot, self._queue), key=_get_priority, default=None)


def _get_priority(job: Job) -> tuple[float, float]:
    """Return a sort key; the lowest runs first."""
    # Round robin. Ordered by run time, an old job would starve until a new one had caught up.
    if job.is_long_running:
        return math.inf, 0
    # Run time is quantized, so that new arrivals do not overtake a job that is nearly finished.
    return job.wall_seconds // STEP_TIMEOUT_SECONDS, min(job.requested_at, job.submitted_at)


def describe_failure(error: Exception) -> str:
    """Return the message for the user. Crashes and unexpected errors are also logged."""
    if isinstance(error, InputError):
        return substitute_labels(error)
    if isinstance(error, MemoryError):
        return "This needs more memory than the machine has. Try a smaller network or settings."
    logger.error("Unexpected failure", exc_info=error)
    if isinstance(error, WorkerCrashError):
        return str(error)
    return "This failed unexpectedly. Try other settings; the server's log has the details."
