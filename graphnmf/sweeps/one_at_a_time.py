"""The overview: each hyperparameter varied alone, around its current value."""

from collections.abc import Callable, Generator, Hashable
from operator import call
from typing import Any

from graphnmf.errors import InputError
from graphnmf.experiment.tasks import list_unused_parameters
from graphnmf.fitting.model import Model, run_steps
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.network import Network
from graphnmf.parameters import Parameter
from graphnmf.sweeps.plan import RunCache, Sweep

OVERVIEW_SEEDS = 5
VALUES_PER_SIDE = 2
# A slider with at least this many positions per step is sampled more sparsely.
_POSITIONS_PER_STEP = 9
# These are not tuned: they define the task, select another algorithm, or set the solver's budget.
_FIXED_PARAMETERS = (
    *("random_state", "directed", "min_length"),
    *("formulation", "init", "readout"),
    *("n_starts", "max_iter", "tol", "walks_per_node", "learning_rate"),
)


def overview(
    model: Model | str,
    network: NetworkLike,
    seeds: int = OVERVIEW_SEEDS,
    finished: RunCache | None = None,
) -> Sweep:
    """Plan a one-at-a-time sensitivity analysis of a model's hyperparameters.

    Each one takes its current value and up to two slider positions on either side, while the others
    stay fixed, so interactions are not detected. The model is run once, to resolve the values on
    "auto". Pass the resulting table to `rank_effects`.

    Parameters
    ----------
    model : Model or str
        The base model, or a task name for its default model.
    network : NetworkLike
        The network, or anything that `as_network` accepts.
    seeds : int, default=5
        The number of runs per setting. Seeds count up from the model's `random_state`.
    finished : dict, optional
        A result cache, updated in place. Sweeps with the same cache never repeat a run.

    Returns
    -------
    Sweep
        The plan, with one grid per hyperparameter. It measures `agreement` and `seed_noise`.

    Raises
    ------
    InputError
        If the model has no hyperparameters, or cannot be fitted.

    Examples
    --------
    >>> import graphnmf as gn
    >>> gn.sweeps.overview(gn.MNMF(), gn.load_sample("karate")).get_values("alpha")
    [0.25, 0.5, 1.0, 2.0, 5.0]
    """
    return run_steps(overview_steps(model, as_network(network), seeds, finished))


def overview_steps(
    model: Model | str,
    network: Network,
    seeds: int = OVERVIEW_SEEDS,
    finished: RunCache | None = None,
    dispatch: Callable[..., Any] = call,
    **options: Any,
) -> Generator[None, None, Sweep]:
    """Run `overview` as a generator. `options` are other arguments of `Sweep`."""
    base = Sweep(model, network, {}, seeds, finished=finished, compare_results=True, **options)
    reference = yield from base.run_steps(base.base_runs[0], dispatch)
    if reference.fit is None:
        raise InputError(reference.values["error"], parameters=reference.error_parameters)
    model, values = base.model, base.model.get_params() | dict(reference.auto_values)
    skipped = {*_FIXED_PARAMETERS, *list_unused_parameters(model, network, values)}
    grids = [
        {name: _select_values(axis, getattr(model, name), values[name])}
        for name, axis in sorted(model.parameters().items(), key=lambda item: item[1].advanced)
        if name not in skipped
        and len(axis.choices) > 1
        and isinstance(getattr(model, name), Hashable)
    ]
    if not grids:
        raise InputError("This method has no parameters to vary.")
    return Sweep(
        model, network, grids, seeds, finished=base.finished, compare_results=True, **options
    )


def _select_values(axis: Parameter, current: Any, resolved: Any) -> list[Any]:
    """Return `current` between the nearest slider positions to its `resolved` value.

    Zero, which disables a term, and the slider's maximum are left out.
    """
    if axis.value_type not in (int, float):
        others = [choice for choice in axis.choices if choice not in (current, resolved)]
        return [current, *others]
    positions = [choice for choice in axis.choices[:-1] if choice]
    if resolved is None:
        return [current, *positions[:: max(len(positions) // VALUES_PER_SIDE // 2, 1)]]
    if resolved > positions[-1]:
        positions = sorted({*positions, *(axis.value_type(resolved * f) for f in (0.5, 0.75, 1.5))})
    step = max(len(positions) // _POSITIONS_PER_STEP, 1)
    lower = [value for value in reversed(positions) if value < resolved]
    higher = [value for value in positions if resolved < value <= axis.high]
    lower, higher = ((side[step - 1 :: step] or side)[:VALUES_PER_SIDE] for side in (lower, higher))
    return [*reversed(lower), current, *higher]
