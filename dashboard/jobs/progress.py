"""The protocol between a job's generator and the scheduler."""

from collections.abc import Callable, Generator
from functools import partial
from typing import Any, NamedTuple, TypeVar

from graphnmf.fitting.model import Step, StepDriver, Steps

Result = TypeVar("Result")

TIME_SLICE_SECONDS = 0.05


class Progress(NamedTuple):
    """The event that a job yields to report progress."""

    # The completed fraction of the work, from 0 to 1.
    fraction: float | None = None
    # A value that a page can show before the job finishes, such as an animation frame.
    partial_result: Any = None
    # Time spent in a worker process since the previous event.
    worker_seconds: float = 0.0
    # The job is only polling a worker process, so it needs no scheduler slot.
    is_waiting: bool = False


# A job can be preempted or cancelled at every yield. Only `Progress` events are recorded.
JobSteps = Generator[Progress | Step | None, None, Result]


class BackgroundWork(partial[Any]):
    """Work that no user is waiting for. Its job runs only while the server is otherwise idle."""


def to_steps(work: Callable[[], Any]) -> JobSteps[Any]:
    """Call `work` in the first step, and delegate to its result if that is a generator."""
    result = work()
    return (yield from result) if isinstance(result, Generator) else result


def report_fraction(steps: Steps[Result], phase: str) -> JobSteps[Result]:
    """Run `steps`, reporting the `state` of each step of `phase` as the completed fraction."""
    driver = StepDriver(steps)
    for step in driver:
        yield Progress(fraction=step.state) if step.phase == phase else None
    return driver.result
