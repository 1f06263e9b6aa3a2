"""The options of a projection, and their defaults for each bibliometric view."""

from dataclasses import dataclass

import numpy as np

from graphnmf.parameters import Configurable, parameter

ASSOCIATION, NO_NORMALIZATION = "association strength", "none"
# A vocabulary of keywords or references is cut to the larger size, unless it is below the smaller.
MIN_CUT_NODES, MAX_DEFAULT_NODES = 200, 1000


@dataclass(eq=False)
class ProjectionOptions(Configurable):
    """The keyword options of `project`."""

    fractional: bool = parameter(
        False,
        "Fractional counting",
        "A paper with n authors adds 1/(n − 1) to each of their links, so that it contributes a "
        "total weight of 1 per author. The other views are weighted in the same way.",
        (False, True),
    )
    min_occurrences: int | None = parameter(
        None,
        "Minimum occurrences",
        "The number of papers that a node must occur in. On auto, keywords and references are cut "
        f"to the {MAX_DEFAULT_NODES:,} most frequent or fewer.",
        (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100),
        low=1,
    )
    normalization: str | None = parameter(
        None,
        "Normalization",
        "Association strength divides a link's weight by the weight expected from its nodes' "
        "frequencies. On auto it applies to keywords and references, once the rare ones are cut.",
        (ASSOCIATION, NO_NORMALIZATION),
    )


def choose_min_occurrences(occurrences: np.ndarray) -> int:
    """Return the smallest threshold from 2 that leaves at most `MAX_DEFAULT_NODES` nodes.

    It is lowered until it leaves two nodes, and is 1 for fewer than `MIN_CUT_NODES` nodes.
    """
    descending = np.sort(occurrences[occurrences > 0])[::-1]
    if len(descending) < MIN_CUT_NODES:
        return 1
    first_removed = descending[MAX_DEFAULT_NODES] if len(descending) > MAX_DEFAULT_NODES else 1
    return int(min(first_removed + 1, descending[1]))
