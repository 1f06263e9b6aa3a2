"""The jobs that plan and run a study, and the control that starts and stops it."""

from functools import partial
from typing import NamedTuple

import pandas as pd
import streamlit as st

from dashboard.jobs.dispatch import dispatch_job
from dashboard.jobs.progress import JobSteps, Progress
from dashboard.jobs.scheduler import Job
from dashboard.session import subscriptions
from dashboard.session.sweep_state import ResultCache, SweepState, compute_plan_digest
from graphnmf import Network, Settings
from graphnmf.experiment.study import OVERVIEW
from graphnmf.sweeps import Sweep
from graphnmf.sweeps.recommendation import recommendation_steps
from graphnmf.sweeps.studies import plan_study_steps

# A study with a longer estimated duration starts only when the user clicks Run.
MAX_AUTOSTART_SECONDS = 8
# The page opens on the overview, whose first seeds already give an answer.
MAX_OVERVIEW_AUTOSTART_SECONDS = 90


class PlannedStudy(NamedTuple):
    plan: Sweep
    is_overview: bool
    seconds: float
    digest: str


class StudyStatus(NamedTuple):
    """A study and its results so far. `job` is None unless the study has been started."""

    study: PlannedStudy
    job: Job | None
    table: pd.DataFrame

    @property
    def recommendations(self) -> pd.DataFrame | None:
        return self.job.result if self.job else None


def submit_planning(state: SweepState, settings: Settings, network: Network) -> Job:
    """Submit the job whose result is a `PlannedStudy`. Until it finishes, no study runs."""
    job = subscriptions.submit_job(_plan_study, settings, network, state.get_result_cache(network))
    if job.result is None:
        subscriptions.cancel_job(_run_study)
    return job


def poll_study(state: SweepState, study: PlannedStudy) -> StudyStatus:
    """Run `study` if it is short or was requested, and return its results so far."""
    job = None
    limit = MAX_OVERVIEW_AUTOSTART_SECONDS if study.is_overview else MAX_AUTOSTART_SECONDS
    if state.decisions.get(study.digest, study.seconds < limit):
        job = subscriptions.submit_job(_run_study, study.plan, study.is_overview, is_long=True)
    else:
        subscriptions.cancel_job(_run_study)
    return StudyStatus(study, job, study.plan.table())


def render_run_control(state: SweepState, status: StudyStatus) -> None:
    """Render the progress and the Run or Stop button of an unfinished study."""
    study, job, table = status
    n_runs, duration = len(study.plan.runs), _format_duration(study.seconds)
    progress = f"{len(table):,} of {n_runs:,} runs"
    toggle_run = partial(setattr, state, "decisions", {study.digest: job is None})
    if job is None:
        st.caption(f"{progress} are done. The study takes {duration}.", width="content")
        st.button("Run", icon=":material/play_arrow:", type="primary", on_click=toggle_run)
    elif job.error or not job.has_started:
        subscriptions.render_status(job, "Running")
    elif job.is_running:
        is_confirming = study.is_overview and study.plan.is_complete
        text = "Confirming on fresh seeds" if is_confirming else f"{progress}, {duration} in all"
        st.progress(len(table) / n_runs, text, width=230)
        st.button("Stop", icon=":material/stop:", on_click=toggle_run)


def cancel_study() -> None:
    subscriptions.cancel_job(_plan_study)
    subscriptions.cancel_job(_run_study)


def _format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"about {max(seconds, 1):.0f} s"
    return f"about {seconds / 60:.0f} min" if seconds < 5400 else f"about {seconds / 3600:.1f} h"


def _plan_study(settings: Settings, network: Network, cache: ResultCache) -> JobSteps[PlannedStudy]:
    plan = yield from plan_study_steps(settings, network, cache.finished, True, dispatch_job)
    seconds = yield from plan.estimate_steps(dispatch_job)
    plan.table()  # Computes the agreement of the cached runs here, and not in a script run.
    is_overview = settings.study.get("study") == OVERVIEW
    return PlannedStudy(plan, is_overview, seconds, compute_plan_digest(settings, network))


def _run_study(plan: Sweep, is_overview: bool) -> JobSteps[pd.DataFrame | None]:
    """Run `plan` stepwise, so that users share the workers. An overview returns recommendations."""
    for event in plan.steps(dispatch_job):
        yield Progress(partial_result=event) if isinstance(event, dict) else event
    return (yield from recommendation_steps(plan, dispatch_job)) if is_overview else None
