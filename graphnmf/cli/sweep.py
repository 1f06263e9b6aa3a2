"""The `graphnmf sweep` commands, one per task."""

import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import click

from graphnmf.cli.command import CommandContext, define_command
from graphnmf.cli.flags import Command, Flag, build_count_flag, build_parameter_flag
from graphnmf.cli.terminal import log_lines, log_table, show_progress
from graphnmf.errors import InputError
from graphnmf.experiment.settings import Settings
from graphnmf.experiment.study import GRID, OVERVIEW, Study
from graphnmf.experiment.tasks import AGREEMENT, MEASURE_TITLES, TASKS
from graphnmf.formatting import format_count
from graphnmf.sweeps import PRESETS, Sweep, plan_study, rank_effects
from graphnmf.sweeps.safe_ranges import describe_seed_noise

# Ctrl-C, `kill` or a batch system's time limit, and a closed terminal. Windows has no SIGHUP.
_STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


def _run_sweep(
    context: CommandContext,
    jobs: int,
    scheduler: str | None,
    stability: bool,
    top: int,
    **flags: Any,
) -> None:
    """Run a grid search with several seeds, one row per run. Ctrl-C keeps the finished rows."""
    settings = _with_study_type(context.settings, **flags)
    if stability:
        settings = replace(settings, study={**settings.study, "score": AGREEMENT})
    plan = plan_study(settings, context.network)
    try:
        with _raise_on_signals():
            _run_plan(plan, jobs, scheduler)
    except KeyboardInterrupt as interrupt:
        context.write_result(table := plan.table())
        log_lines(f"Stopped. Kept {len(table):,} of {format_count(len(plan.runs), 'run')}.")
        raise click.exceptions.Exit(128 + next(iter(interrupt.args), signal.SIGINT)) from None
    if stability:
        result = plan.compute_stability(top)
        log_lines(result.describe("other seeds or values"))
        context.write_result(result.items.reset_index(drop="community" not in result.items))
    else:
        context.write_result(plan.table())
    context.write_figure(plan)
    log_lines(*filter(None, [describe_seed_noise(plan)]))
    if settings.study.get("study") == OVERVIEW:
        log_lines(f"Effects on {plan.measure}:")
        log_table(rank_effects(plan.table(), plan.measure))


def _with_study_type(
    settings: Settings, vary: tuple[str, ...], preset: str | None, overview: bool
) -> Settings:
    """Return `settings` with the study type that the flags select, if they select one."""
    types = [name for name, flag in ((GRID, vary), (preset, preset), (OVERVIEW, overview)) if flag]
    if len(types) > 1 or not (types or settings.study.keys() & {"study", "vary"}):
        raise InputError("Specify exactly one of --vary, --preset and --overview.")
    return replace(settings, study={**settings.study, "study": types[0]}) if types else settings


def _run_plan(plan: Sweep, n_jobs: int, scheduler: str | None) -> None:
    """Execute `plan` and log the number of failed runs. Raise only if all of them fail."""
    estimate = "" if scheduler else f", about {max(plan.estimate(), 1):,.0f} s"
    log_lines(f"{format_count(len(plan.runs), 'run')}{estimate}.")
    with closing(plan.rows(n_jobs, scheduler)) as rows:
        progress = show_progress(rows, total=len(plan.runs), unit=" runs")
        errors = [row["error"] for row in progress if "error" in row]
    if len(errors) == len(plan.runs):
        raise InputError(errors[0])
    if errors:
        log_lines(f"{format_count(len(errors), 'run')} failed; the column “error” says why.")


@contextmanager
def _raise_on_signals() -> Iterator[None]:
    """Raise `KeyboardInterrupt(number)` on a stop signal, unless it is ignored, as by nohup."""

    def raise_interrupt(number: int, _: object) -> None:
        raise KeyboardInterrupt(number)

    handled = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, raise_interrupt) for number in handled}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _build_sweep_command(task: str) -> Command:
    presets = [name for name, preset in PRESETS.items() if preset.task == task]
    measures = ", ".join(MEASURE_TITLES)
    return define_command(
        task,
        Flag("--vary", multiple=True, metavar="NAME=A,B,...", help="A grid axis; repeatable."),
        Flag("--preset", type=click.Choice(presets), help="One of the paper's studies."),
        Flag("--overview", is_flag=True, help="Vary each parameter alone, and rank the effects."),
        Flag("--stability", is_flag=True, help="List each node's or pair's stability, not runs."),
        build_count_flag("top", 20, "With --stability: the length of the lists to compare."),
        build_parameter_flag(Study.parameters()["seeds"], "Options"),
        Flag("--judge-by", key="score", metavar="MEASURE", help=f"One of {measures}."),
        Flag("--jobs", type=int, default=-1, metavar="N", help="Threads. [default: all cores]"),
        Flag("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
        is_single_fit=False,
    )(_run_sweep)


SWEEP_GROUP = click.Group(
    "sweep", list(map(_build_sweep_command, TASKS)), help="Run a hyperparameter sweep."
)
