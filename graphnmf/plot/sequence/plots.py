"""The public plotting functions for sequences of partitions and of rankings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from graphnmf.communities import MNMF
from graphnmf.communities.analysis.resolution_levels import iter_scan_sequence_steps
from graphnmf.communities.analysis.sequence import PartitionSequence
from graphnmf.errors import InputError
from graphnmf.fitting.model import run_steps
from graphnmf.limits import check_count
from graphnmf.plot.options import SEQUENCE_SIZE, Size, check_size
from graphnmf.plot.sequence.alluvial import iter_alluvial_steps
from graphnmf.plot.sequence.diagram import Diagram
from graphnmf.plot.sequence.ranks import DEFAULT_TOP_COUNT, layout_ranks

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def partitions(
    subject: Mapping[Any, MNMF] | MNMF | PartitionSequence, *, size: Size = SEQUENCE_SIZE
) -> Figure:
    """Draw an alluvial diagram of partitions, below small maps with one layout and matched colours.

    Parameters
    ----------
    subject : mapping, MNMF or PartitionSequence
        Fitted models, keyed by title; one fitted model, for the levels of its resolution scan;
        or the `sequence` of `compare_periods`. Nodes are matched by id.
    size : tuple of float, default=(180, 130)
        Width and height in millimetres, each from 50 to 600.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InputError
        If `subject` has another type or no model, or `size` is invalid.

    Examples
    --------
    >>> import graphnmf as gn
    >>> network = gn.load_sample("karate")
    >>> models = {f"k = {k}": gn.MNMF(k).fit(network) for k in (2, 4)}
    >>> gn.plot.partitions(models).savefig("partitions.svg")
    """
    if isinstance(subject, Mapping):
        subject = PartitionSequence.from_models(subject)
    elif isinstance(subject, MNMF):
        subject = run_steps(iter_scan_sequence_steps(subject))
    elif not isinstance(subject, PartitionSequence):
        raise InputError(f"This figure requires MNMF models, got {type(subject).__name__}.")
    return plot_diagram(run_steps(iter_alluvial_steps(subject)), size=size)


def ranks(
    rankings: Mapping[Any, Iterable[object]],
    *,
    n: int = DEFAULT_TOP_COUNT,
    size: Size = SEQUENCE_SIZE,
) -> Figure:
    """Draw a bump chart of how the top items move between rankings.

    Parameters
    ----------
    rankings : mapping
        The items of each ranking, best first, keyed by its title. Items are matched by their text.
    n : int, default=20
        The number of ranks to draw.
    size : tuple of float, default=(180, 130)
        Width and height in millimetres, each from 50 to 600.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InputError
        If `rankings` is not a mapping or has no items, or an option is invalid.

    Examples
    --------
    >>> import graphnmf as gn
    >>> gn.plot.ranks({"seed 0": ["a", "b", "c"], "seed 1": ["b", "a", "d"]}).savefig("ranks.svg")
    """
    check_count("n", n)
    if not isinstance(rankings, Mapping):
        raise InputError(f"rankings must map titles to lists, got {type(rankings).__name__}.")
    return plot_diagram(layout_ranks(list(map(str, rankings)), rankings.values(), n), size=size)


def plot_diagram(diagram: Diagram, *, size: Size = SEQUENCE_SIZE) -> Figure:
    from graphnmf.plot.sequence.figure import draw_diagram

    return draw_diagram(diagram, check_size(size))
