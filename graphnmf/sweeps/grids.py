"""Validation and normalization of parameter grids."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from math import prod
from typing import Any

import numpy as np

from graphnmf.errors import InputError
from graphnmf.parameters import AUTO, Parameter

Grid = Mapping[str, Iterable[Any]]

MAX_RUNS = 100_000
_SEEDS = Parameter(3, "Seeds", "", (3,), low=1, name="seeds")


def validate_grids(
    vary: Grid | Sequence[Grid], axes: Mapping[str, Parameter], n_seeds: int
) -> list[dict[str, list[Any]]]:
    """Return the grids of `vary`, with each axis as a list of distinct, normalized values."""
    _SEEDS.check_value(n_seeds)
    grids = [
        {name: _validate_axis(axes, name, values) for name, values in grid.items()}
        for grid in ([vary] if isinstance(vary, Mapping) else vary)
    ]
    count = n_seeds * sum(prod(map(len, grid.values())) for grid in grids)
    if count > MAX_RUNS:
        raise InputError(f"The sweep has {count:,} runs, and the limit is {MAX_RUNS:,}.")
    return grids


def normalize_value(axis: Parameter, value: Any) -> Any:
    """Convert a value from numpy, a table or a chart to the declared type of `axis`."""
    value = value.item() if isinstance(value, np.generic) else value
    if axis.value_type not in (int, float):
        return value
    if value == AUTO:
        return None
    return axis.value_type(value) if type(value) in (int, float) and value % 1 == 0 else value


def _validate_axis(axes: Mapping[str, Parameter], name: str, values: Any) -> list[Any]:
    if name not in axes:
        raise InputError(f"“{name}” cannot be varied. Choose from: {', '.join(axes)}.")
    is_scalar = isinstance(values, str) or not isinstance(values, Iterable)
    values = [values] if is_scalar else list(islice(values, MAX_RUNS + 1))
    if not values:
        raise InputError(f"{name} needs at least one value.", parameters=[name])
    if len(values) > MAX_RUNS:
        message = f"{name} has too many values: the limit is {MAX_RUNS:,} runs."
        raise InputError(message, parameters=[name])
    normalized = (normalize_value(axes[name], value) for value in values)
    return list({repr(value): value for value in normalized}.values())
