"""Grid search: planning the runs of a sweep, executing them, and tabulating the results."""

from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain, product, starmap
from operator import call
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.evaluation.baselines import COUNT_COLUMNS
from graphnmf.evaluation.protocol import Protocol, Row, list_runs
from graphnmf.experiment.agreement import TOP_LINKS, TOP_PER_NODE, FitResult, TopList
from graphnmf.experiment.runs import SWEEP_QUERY, Run, RunResult, execute_runs
from graphnmf.experiment.stability import Stability, choose_run_count, describe_agreement
from graphnmf.experiment.tasks import AGREEMENT, EXPENSIVE_MEASURES, get_task
from graphnmf.fitting.model import Model, run_steps
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.limits import check_count
from graphnmf.parameters import AUTO
from graphnmf.sweeps.grids import Grid, normalize_value, validate_grids

RunCache = dict[Hashable, RunResult]

PILOT_RUNS, PILOT_SECONDS = 4, 3.0
_METADATA_COLUMNS = "verdict", "auc_is_sampled", "error"


class Sweep:
    """A grid search with several seeds per setting, which can be stopped and resumed.

    Nothing runs until `rows`, `steps` or `estimate` is called.

    Parameters
    ----------
    model : Model or str
        The base model, or a task name for its default model.
    network : NetworkLike
        The network, or anything that `as_network` accepts.
    vary : mapping or sequence of mappings
        The parameter grid: hyperparameter names and their values. Tasks with a holdout also accept
        `split` and `train_share`, and "links" accepts `method`. Several grids run one after
        another, and the column `varied` identifies them.
    seeds : int, default=3
        The number of runs per setting. Seeds count up from the model's `random_state`.
    measure : str, optional
        The measure of interest: by default a held-out score, NMI with the known classes, or else
        `agreement` with the base model's result. All inexpensive measures are reported.
    finished : dict, optional
        A result cache, updated in place. Sweeps with the same cache never repeat a run.
    train_share : float, default=0.9
        The training fraction of the links, unless it is varied.
    split : {"auto", "future", "whole", "random", "node"}, default="auto"
        The holdout strategy, unless it is varied; see `evaluate`.
    in_depth : bool, default=False
        Whether to also compute the expensive measures of M-NMF's embedding.
    cv_folds : int, optional
        The k of k-fold cross-validation. It replaces `seeds` and `train_share`, with k runs
        whose test sets partition the links, groups or nodes. A temporal split has no folds.
    compare_results : bool, default=False
        Whether to measure `agreement` and `seed_noise` for any task and `measure`. For links and
        meta-paths, every run then needs a second fit, on the whole network.

    Attributes
    ----------
    runs : list of tuple
        Each planned run, as its grid point and its `Run`.
    axes : list of str
        The names of the varied parameters.
    measure : str
        The measure of interest.
    measures : list of str
        All measures in the table.
    base_runs : list of Run
        The runs of the base model. The first is the reference of `agreement`.

    Raises
    ------
    InputError
        If a parameter cannot be varied, `measure` does not apply, or there are over 100,000 runs.

    Examples
    --------
    >>> import graphnmf as gn
    >>> plan = gn.Sweep("communities", gn.load_sample("karate"), {"eta": [0, 5]}, seeds=2)
    >>> len(plan.runs), len(plan.table())
    (4, 0)
    >>> rows = list(plan.rows())
    >>> len(plan.table())
    4
    """

    def __init__(
        self,
        model: Model | str,
        network: NetworkLike,
        vary: Grid | Sequence[Grid],
        seeds: int = 3,
        measure: str | None = None,
        finished: RunCache | None = None,
        train_share: float = 0.9,
        split: str = AUTO,
        in_depth: bool = False,
        cv_folds: int | None = None,
        compare_results: bool = False,
    ) -> None:
        self.task = get_task(model)
        self.model = self.task.model_class() if isinstance(model, str) else model.clone()
        self.network = as_network(network)
        self.axis_parameters = self.task.get_axes(self.model)
        # Equal values, such as 5 and 5.0, must give equal cache keys.
        for name in self.axis_parameters.keys() & self.model.get_params():
            value = normalize_value(self.axis_parameters[name], getattr(self.model, name))
            setattr(self.model, name, value)
        self.seeds = cv_folds or seeds
        self.grids = validate_grids(vary, self.axis_parameters, self.seeds)
        self.finished = {} if finished is None else finished
        available = self.task.list_sweep_measures(self.model, self.network)
        has_external_score = self.task.uses_holdout or "nmi" in available
        self.measure = measure or (available[0] if has_external_score else AGREEMENT)
        if self.measure not in available:
            choices = ", ".join(available)
            raise InputError(f"The measures on this network are {choices}, not {measure}.")
        in_depth = in_depth or self.measure in EXPENSIVE_MEASURES
        self.protocol = self.task.build_protocol(
            split=split, train_share=train_share, in_depth=in_depth, cv_folds=cv_folds
        )
        self.compares_results = compare_results or self.measure == AGREEMENT
        omitted = [] if in_depth else [*EXPENSIVE_MEASURES]
        omitted += [AGREEMENT] if self.task.uses_holdout and not self.compares_results else []
        self.measures = [name for name in available if name not in omitted]
        self.axes = list(dict.fromkeys(name for grid in self.grids for name in grid))
        self.runs, self.base_runs = self._plan_runs(), self._plan_base_runs()
        self._agreements: dict[Hashable, float] = {}
        self._points: dict[Hashable, list[Row]] = {}
        for point, run in self.runs:
            self._points.setdefault(run.key, []).append(point)

    @property
    def is_complete(self) -> bool:
        """Whether every run has finished."""
        return not self._collect_pending()

    @property
    def reference(self) -> RunResult | None:
        """The run of the base model with its own seed, once it has finished."""
        return self.finished.get(self.base_runs[0].key) if self.base_runs else None

    @property
    def seed_agreements(self) -> list[float]:
        """The `agreement` of each finished run of the base model with another seed."""
        keys = (run.key for run in self.base_runs[1:] if run.key in self.finished)
        return [value for value in map(self._compute_agreement, keys) if not np.isnan(value)]

    @property
    def seed_noise(self) -> tuple[float, float] | None:
        """The lowest and highest of `seed_agreements`, or None if there are none."""
        values = self.seed_agreements
        return (min(values), max(values)) if values else None

    def rows(self, n_jobs: int = -1, scheduler: str | None = None) -> Generator[Row, None, None]:
        """Execute the remaining runs in parallel. Close the generator to cancel them.

        Parameters
        ----------
        n_jobs : int, default=-1
            The number of concurrent runs; -1 uses all cores.
        scheduler : str, optional
            The address of a Dask scheduler to run on, instead of local threads.

        Yields
        ------
        dict
            One row of `table` per run: cached results first, then the others as they finish.
        """
        # Rows are compared with the reference, so it must finish first.
        pending = self._collect_pending()
        reference = [pending.pop(run.key) for run in self.base_runs[:1] if run.key in pending]
        self.finished.update(execute_runs(reference, self.network, n_jobs, scheduler))
        yield from self._list_finished_rows()
        runs = list(pending.values())
        with closing(execute_runs(runs, self.network, n_jobs, scheduler)) as results:
            for key, result in results:
                self.finished[key] = result
                yield from self._build_rows(key)

    def steps(self, dispatch: Callable[..., Any] = call) -> Iterator[Row | None]:
        """Execute the remaining runs one at a time, in the calling thread.

        Parameters
        ----------
        dispatch : callable, optional
            Called as `dispatch(Run.steps, run, network)`, so that a run can execute in a worker.

        Yields
        ------
        dict or None
            The same rows as `rows`, and None at each step of a fit.
        """
        for run in self.base_runs[:1]:
            yield from self.run_steps(run, dispatch)
        pending = self._collect_pending()
        yield from self._list_finished_rows()
        for key, run in pending.items():
            yield from self.run_steps(run, dispatch)
            yield from self._build_rows(key)

    def run_steps(
        self, run: Run, dispatch: Callable[..., Any] = call
    ) -> Generator[Any, None, RunResult]:
        """Execute one of `runs` or `base_runs` unless it is cached, and return its result."""
        if run.key not in self.finished:
            self.finished[run.key] = yield from dispatch(Run.steps, run, self.network)
        return self.finished[run.key]

    def table(self) -> pd.DataFrame:
        """Return the results so far.

        Returns
        -------
        DataFrame
            One row per finished run: parameters, `seed`, measures and, if any run failed, `error`.
            Its `attrs` hold `seed_noise` and the `reference_seed`.
        """
        rows = list(self._list_finished_rows())
        grid_column = ["varied"] if len(self.grids) > 1 else []
        leading = [*grid_column, *self.axes, "seed", *self.measures]
        columns = dict.fromkeys([*leading, *(name for row in rows for name in row)])
        table = pd.DataFrame(rows, columns=list(columns))
        table.attrs = {
            "seed_noise": self.seed_noise,
            "reference_seed": int(self.model.random_state),
        }
        return table

    def compute_stability(self, n: int | None = None, **values: Iterable[Any]) -> Stability:
        """Measure how much of the base model's result recurs in the finished runs.

        Parameters
        ----------
        n : int, optional
            The length of the lists to compare; at most, and by default, 100 links or 10 per source.
        **values
            The values of a varied parameter whose runs are compared; by default all.

        Returns
        -------
        Stability
            As from `evaluate_stability`. A pair also has its `best_rank` and `worst_rank` in the
            runs, which is NaN beyond the maximum length.

        Raises
        ------
        InputError
            If the sweep does not measure `agreement`, or no such run has finished.
        """
        reference = self.reference and self.reference.fit
        fits = self.collect_fits(**values)
        fits.pop(self.base_runs[0].key if self.base_runs else None, None)
        if not (reference and fits):
            raise InputError("No finished run of this sweep has a result to compare.")
        results: list[Any] = list(fits.values())
        if not isinstance(reference, TopList):
            measure = describe_agreement(self.model, SWEEP_QUERY)
            return Stability.from_results(reference, results, self.network, measure)
        max_length = TOP_PER_NODE if reference.is_per_source else TOP_LINKS
        check_count("n", n := min(max_length if n is None else n, max_length))
        top, lists = reference.truncate(n), [result.truncate(n) for result in results]
        measure = describe_agreement(self.model, SWEEP_QUERY._replace(n=n))
        stability = Stability.from_results(top, lists, self.network, measure)
        ranks = np.array([top.find_ranks(result) for result in results])
        stability.items["best_rank"] = np.fmin.reduce(ranks)
        stability.items["worst_rank"] = ranks.max(axis=0)
        return stability

    def collect_fits(self, **values: Iterable[Any]) -> dict[Hashable, FitResult]:
        """Return, by cache key, the labels or top lists of the finished runs with these `values`.

        `values` may include `seed`. In a sweep of several grids, only those that vary the named
        parameters count.
        """
        allowed = {name: [AUTO if v is None else v for v in values[name]] for name in values}
        fits = {}
        for point, run in self.runs:
            names = {"seed", *point.get("varied", ", ".join(self.axes)).split(", ")}
            is_selected = all(name in names and point[name] in allowed[name] for name in allowed)
            if is_selected and (result := self.finished.get(run.key)) and result.fit:
                fits[run.key] = result.fit
        return fits

    def estimate(self) -> float:
        """Estimate the remaining time from up to four pilot runs, whose results are cached.

        Returns
        -------
        float
            The approximate duration of the remaining runs, in seconds.
        """
        return run_steps(self.estimate_steps())

    def estimate_steps(self, dispatch: Callable[..., Any] = call) -> Generator[None, None, float]:
        """Compute `estimate` as a generator that yields None at each step of a fit.

        Parameters
        ----------
        dispatch : callable, optional
            Called as `dispatch(Run.steps, run, network)`, so that a run can execute in a worker.
        """
        pending = list(self._collect_pending().values())
        order = np.random.default_rng(0).permutation(len(pending))
        # The first two base runs show the seed noise, even if the sweep is never started.
        for run in [*self.base_runs[:2], *(pending[index] for index in order)]:
            durations = self._list_durations()
            # The first duration may include compiling the kernels, so it never suffices.
            is_slow = len(durations) > 1 and sum(durations) > PILOT_SECONDS
            if is_slow or len(durations) >= PILOT_RUNS:
                break
            yield from self.run_steps(run, dispatch)
        durations = self._list_durations()[1:] or self._list_durations() or [0.0]
        # `n_jobs` is ignored: short runs contend for the GIL, and long ones already use all cores.
        return fmean(durations) * len(self._collect_pending())

    def get_values(self, name: str) -> list[Any]:
        """Return the values of the varied parameter `name`. None stands for "auto"."""
        return next(grid[name] for grid in self.grids if name in grid)

    def model_at(self, row: Mapping[str, Any]) -> Model:
        """Return an unfitted model with the settings of a table row.

        Parameters
        ----------
        row : mapping
            Values of any of the varied parameters and `seed`. Other keys are ignored.

        Returns
        -------
        Model
        """
        values = {
            k: normalize_value(self.axis_parameters[k], row[k]) for k in self.axes if k in row
        }
        seed = int(row.get("seed", self.model.random_state))
        return self.task.clone_model(self.model, values).set_params(random_state=seed)

    def _plan_runs(self) -> list[tuple[Row, Run]]:
        """Return the runs ordered by seed, so that early results cover the whole grid."""
        base_values = self.task.get_values(self.model, self.protocol)
        runs = []
        for (seeded, run), grid in product(
            list_runs(self.model, self.protocol, self.seeds), self.grids
        ):
            for combination in product(*grid.values()):
                values = base_values | dict(zip(grid, combination, strict=True))
                point: Row = {"varied": ", ".join(grid)} if len(self.grids) > 1 else {}
                point |= {k: AUTO if values[k] is None else values[k] for k in self.axes}
                point["seed"] = seeded.random_state
                protocol = run.clone(**{name: values[name] for name in run.parameters()})
                runs.append((point, self._build_run(self.model_at(point), protocol)))
        return runs

    def _plan_base_runs(self) -> list[Run]:
        """Return the runs of the base settings: the reference, then those for the seed noise."""
        if AGREEMENT not in self.measures:
            return []
        runs = list_runs(self.model, self.protocol, 1 + choose_run_count(self.model, self.network))
        return list(starmap(self._build_run, runs if self.compares_results else runs[:1]))

    def _build_run(self, model: Model, protocol: Protocol) -> Run:
        fits_whole_network = self.compares_results and self.task.uses_holdout
        key = self.network.fingerprint, repr(model), repr(protocol), fits_whole_network
        return Run(model, protocol, key, fits_whole_network)

    def _collect_pending(self) -> dict[Hashable, Run]:
        """Return each distinct unfinished run by cache key, starting with the base runs."""
        runs = chain(self.base_runs, (run for _, run in self.runs))
        return {run.key: run for run in runs if run.key not in self.finished}

    def _list_finished_rows(self) -> list[Row]:
        return [self._build_row(p, run.key) for p, run in self.runs if run.key in self.finished]

    def _list_durations(self) -> list[float]:
        """Return the seconds that each successful run took, in order of completion."""
        keys = {run.key for _, run in self.runs} | {run.key for run in self.base_runs}
        results = (result for key, result in list(self.finished.items()) if key in keys)
        return [result.seconds for result in results if "error" not in result.values]

    def _build_rows(self, key: Hashable) -> list[Row]:
        return [self._build_row(point, key) for point in self._points.get(key, ())]

    def _build_row(self, point: Row, key: Hashable) -> Row:
        values = {**self.finished[key].values, AGREEMENT: self._compute_agreement(key)}
        split_column = ["split"] if self.task.uses_holdout and "split" not in point else []
        columns = [*self.measures, *split_column, *COUNT_COLUMNS, *_METADATA_COLUMNS]
        return point | {name: values[name] for name in columns if name in values}

    def _compute_agreement(self, key: Hashable) -> float:
        reference: Any = self.reference and self.reference.fit
        if key not in self._agreements and reference and (fit := self.finished[key].fit):
            self._agreements[key] = reference.compute_agreement(fit)
        return self._agreements.get(key, np.nan)
