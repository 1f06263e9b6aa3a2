"""Predefined sweeps: the papers' studies, and the study that `Settings` describes."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import call
from typing import Any

from graphnmf.errors import InputError
from graphnmf.experiment.settings import Settings
from graphnmf.experiment.study import GRID, ONE_AXIS, OVERVIEW, TWO_AXES, Study
from graphnmf.experiment.tasks import EXPENSIVE_MEASURES, get_task
from graphnmf.fitting.model import Model, run_steps
from graphnmf.formatting import quote_value
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.links import METHODS
from graphnmf.network import Network
from graphnmf.parameters import Parameter
from graphnmf.sweeps.grids import Grid
from graphnmf.sweeps.one_at_a_time import OVERVIEW_SEEDS, overview_steps
from graphnmf.sweeps.plan import RunCache, Sweep

_MAX_AXIS_VALUES, _MAX_INTEGER_VALUES = 12, 8
_STUDY_TITLES = {
    OVERVIEW: "Overview of all parameters",
    ONE_AXIS: "Vary one parameter",
    TWO_AXES: "Vary two parameters",
    GRID: "Grid search",
}


@dataclass(frozen=True)
class Preset:
    """A sweep from one of the papers. `PRESETS` holds them by name.

    Parameters
    ----------
    title : str
        The display name.
    task : {"communities", "links", "metapaths"}
        The task.
    vary : mapping
        The parameter grid.
    measure : str
        The paper's measure. If the network does not support it, the task's default is used.
    fixed_params : mapping, optional
        Hyperparameters that override the base model's.

    Examples
    --------
    >>> import graphnmf as gn
    >>> plan = gn.sweeps.PRESETS["alpha"].plan("links", gn.load_sample("karate"), seeds=1)
    >>> plan.axes, len(plan.runs)
    (['alpha'], 5)
    """

    title: str
    task: str
    vary: Mapping[str, Sequence[Any]]
    measure: str
    fixed_params: Mapping[str, Any] = field(default_factory=dict)

    def plan(
        self,
        model: Model | str,
        network: NetworkLike,
        seeds: int = 3,
        finished: RunCache | None = None,
    ) -> Sweep:
        """Plan this study on a network, without running it.

        Parameters
        ----------
        model : Model or str
            The base model, or a task name for its default model. A model of another class
            than the paper's is replaced by the default model.
        network : NetworkLike
            The network, or anything that `as_network` accepts.
        seeds : int, default=3
            The number of runs per setting. Seeds count up from the model's `random_state`.
        finished : dict, optional
            A result cache, updated in place. Sweeps with the same cache never repeat a run.

        Returns
        -------
        Sweep

        Raises
        ------
        InputError
            If `model` belongs to another task.
        """
        model, network = self.build_model(model), as_network(network)
        measure, in_depth = self.resolve_measure(model, network)
        return Sweep(model, network, self.vary, seeds, measure, finished, in_depth=in_depth)

    def resolve_measure(self, model: Model, network: Network) -> tuple[str | None, bool]:
        """Return the `measure` and `in_depth` arguments of the sweep.

        Parameters
        ----------
        model : Model
            The base model.
        network : Network
            The network, which determines the available measures.
        """
        if self.measure not in get_task(model).list_measures(model, network):
            return None, False
        return self.measure, self.measure in EXPENSIVE_MEASURES

    def build_model(self, model: Model | str) -> Model:
        """Return the base model of the study, with `fixed_params` applied.

        Parameters
        ----------
        model : Model or str
            As for `plan`.
        """
        task = get_task(self.task)
        if get_task(model) is not task:
            raise InputError(f"This preset is for the task {self.task}.")
        base = model if isinstance(model, task.model_class) else task.model_class()
        return base.clone(**self.fixed_params)


_TERM_WEIGHTS = (0.1, 0.5, 1, 5, 10)
_MULTIPLES_OF_TEN = range(10, 101, 10)

PRESETS = {
    "alpha-beta": Preset(
        "The paper's grid of α by β",
        "communities",
        {"alpha": _TERM_WEIGHTS, "beta": _TERM_WEIGHTS},
        "kmeans_accuracy",
    ),
    "alpha": Preset(
        "The paper's study of α", "links", {"alpha": (0, 0.03, 0.3, 3, 30)}, "score_pcc"
    ),
    "components": Preset(
        "The paper's study of K", "links", {"n_components": _MULTIPLES_OF_TEN}, "score_pcc"
    ),
    # With a tolerance, most fits would converge long before `max_iter`.
    "rounds": Preset(
        "The paper's study of iterations",
        "links",
        {"max_iter": _MULTIPLES_OF_TEN},
        "score_pcc",
        {"tol": 0.0},
    ),
    "train-share": Preset(
        "The paper's training fractions, against the baselines",
        "links",
        {
            "train_share": (0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
            "method": [name for name in METHODS if name not in ("Ensemble", "L3")],
        },
        "score_pcc",
    ),
    "delta": Preset(
        "The paper's study of δ",
        "metapaths",
        {"delta": [n / 10 for n in range(10)]},
        "auc",
        {"weighting": "cbow"},
    ),
}


def list_study_types(task: str) -> dict[str, str]:
    """Return the valid values of `Study.study` for `task`, with their titles."""
    presets = {name: preset.title for name, preset in PRESETS.items() if preset.task == task}
    return _STUDY_TITLES | presets


def plan_study(settings: Settings, network: NetworkLike, finished: RunCache | None = None) -> Sweep:
    """Plan the sweep that is saved in settings. An overview runs only its base model.

    Parameters
    ----------
    settings : Settings
        The base model, the evaluation protocol and the `study`.
    network : NetworkLike
        The network, already preprocessed.
    finished : dict, optional
        A result cache, updated in place. Sweeps with the same cache never repeat a run.

    Returns
    -------
    Sweep

    Raises
    ------
    InputError
        If the task has no such study, or the sweep's arguments are invalid.

    Examples
    --------
    >>> import graphnmf as gn
    >>> settings = gn.Settings("communities", study={"vary": {"eta": [0, 5]}, "seeds": 2})
    >>> len(gn.sweeps.plan_study(settings, gn.load_sample("karate")).runs)
    4
    """
    return run_steps(plan_study_steps(settings, as_network(network), finished))


def plan_study_steps(
    settings: Settings,
    network: Network,
    finished: RunCache | None = None,
    compare_results: bool = False,
    dispatch: Callable[..., Any] = call,
) -> Generator[None, None, Sweep]:
    """Run `plan_study` as a generator. `compare_results` applies to a sweep of one parameter."""
    study, model = Study(**settings.study), settings.model()
    options = settings.build_protocol().get_changed_params()
    grid: Grid = resolve_axes(settings)
    measures = study.score.split(",") if study.score else []
    if study.study in PRESETS.keys() & list_study_types(settings.task):
        preset = PRESETS[study.study]
        model, grid = preset.build_model(model), preset.vary
        measure, options["in_depth"] = preset.resolve_measure(model, network)
        measures = measures or ([measure] if measure else [])
    elif study.study not in _STUDY_TITLES:
        raise InputError(f"The task {settings.task} has no study {quote_value(study.study)}.")
    available = get_task(model).list_sweep_measures(model, network) if len(measures) > 1 else []
    options["measure"] = min(measures, key=lambda name: name not in available, default=None)
    seeds = get_seed_count(study)
    if study.study == OVERVIEW:
        return (yield from overview_steps(model, network, seeds, finished, dispatch, **options))
    options["compare_results"] = compare_results and len(grid) == 1
    return Sweep(model, network, grid, seeds, finished=finished, **options)


def get_seed_count(study: Study) -> int:
    return study.seeds or (OVERVIEW_SEEDS if study.study == OVERVIEW else 3)


def resolve_axes(settings: Settings) -> dict[str, Sequence[Any]]:
    """Return the study's axes, truncated or padded with default axes to the number it needs."""
    study, declared = Study(**settings.study), get_task(settings.task).get_axes(settings.model())
    if study.study == GRID:
        return dict(study.vary)
    selected = {name: values for name, values in study.vary.items() if name in declared}
    ranked = sorted(declared.values(), key=lambda axis: (axis.advanced, axis.value_type is str))
    defaults = {axis.name: get_default_values(axis) for axis in ranked if axis.name not in selected}
    n_axes = {ONE_AXIS: 1, TWO_AXES: 2}.get(study.study, 0)
    return dict(list((selected | defaults).items())[:n_axes])


def get_default_values(axis: Parameter) -> list[Any]:
    """Return the default sweep values of `axis`.

    A long list is reduced to every second choice, and for integers to the smallest of those.
    """
    if axis.value_type is str or len(axis.choices) <= _MAX_AXIS_VALUES:
        return list(axis.choices)
    return list(axis.choices[: 2 * _MAX_INTEGER_VALUES if axis.value_type is int else None : 2])
