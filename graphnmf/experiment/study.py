"""The specification of a hyperparameter sweep, independent of any network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from graphnmf.parameters import Configurable, parameter, text_parameter

ONE_AXIS, TWO_AXES, GRID, OVERVIEW = "one", "two", "grid", "overview"


@dataclass(eq=False)
class Study(Configurable):
    """A sweep's type, seed count, measure and axes.

    `vary` maps parameter names to values. `GRID` uses all of them, `ONE_AXIS` the first, and
    `TWO_AXES` the first two.
    """

    study: str = parameter(
        ONE_AXIS,
        "Study",
        "The type of sweep, or the name of a preset.",
        (ONE_AXIS, TWO_AXES, GRID, OVERVIEW),
        extra_types=str,
    )
    seeds: int | None = parameter(
        None,
        "Seeds",
        "The number of runs per setting, each with its own seed. Auto is 3, or 5 in an overview.",
        (1, 2, 3, 5, 10),
        low=1,
    )
    score: str | None = text_parameter(
        "Measure", "The measure to report. Of several separated by commas, the first that applies."
    )
    vary: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def get_changed_params(self) -> dict[str, Any]:
        return {name: value for name, value in super().get_changed_params().items() if value}
