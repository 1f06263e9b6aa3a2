"""The public plotting functions. Each returns a matplotlib figure, sized in millimetres.

matplotlib is imported only when a figure is drawn, because the dashboard imports this package
for its colours.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from graphnmf.communities import MNMF
from graphnmf.communities import factor_matrices as community_factors
from graphnmf.communities.analysis.sequence import PartitionSequence
from graphnmf.errors import InputError
from graphnmf.fitting.model import Model, run_steps
from graphnmf.io.convert import NetworkLike
from graphnmf.links import LinkPredictor
from graphnmf.links.nmf import factor_matrices as link_factors
from graphnmf.links.nmf.model import BaseNMF
from graphnmf.metapaths import MultiWPathSim
from graphnmf.plot.network_map.model_styles import DEFAULT_LINK_COUNT, build_map_style
from graphnmf.plot.network_map.request import MapRequest
from graphnmf.plot.network_map.views import MapView
from graphnmf.plot.options import (
    CHART_SIZE,
    FACTORS_SIZE,
    MAP_SIZE,
    Size,
    check_range,
    check_size,
    compute_sweep_size,
)
from graphnmf.plot.palette import N_GROUP_COLOURS, N_GROUP_STYLES
from graphnmf.plot.sequence.plots import partitions
from graphnmf.sweeps import Sweep

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def network(
    subject: Model | NetworkLike,
    *,
    size: Size = MAP_SIZE,
    labels: int | None = None,
    node_size: float = 1.0,
    groups: int | str | Iterable[int] = N_GROUP_COLOURS,
    community: int | None = None,
    overview: bool = False,
    colour_by: Hashable | None = None,
    links: int = DEFAULT_LINK_COUNT,
) -> Figure:
    """Draw a network, with a fitted model's communities or top predicted links.

    Parameters
    ----------
    subject : Model or NetworkLike
        A fitted model, a `Network`, or any input of `as_network`.
    size : tuple of float, default=(180, 160)
        Width and height in millimetres, each from 50 to 600.
    labels : int, optional
        The maximum number of node labels, up to 500. By default all nodes are labelled if there
        are at most 100; otherwise 24 are, or none if the names are plain numbers.
    node_size : float, default=1.0
        The scale factor of the node radii, from 0.2 to 2.
    groups : int, "all" or iterable of int, default=12
        The communities to colour: that many of the largest, all (up to 60), or those listed.
    community : int, optional
        Draw only this community.
    overview : bool, default=False
        Draw the quotient graph, with one node per community.
    colour_by : hashable, optional
        A node column to colour by, instead of the communities.
    links : int, default=15
        The number of predicted links to draw, for a link predictor.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InputError
        If an option is invalid, the network is empty, or the legend does not fit in `size`.
    NotFittedError
        If `subject` is an unfitted model.

    Examples
    --------
    >>> import graphnmf as gn
    >>> model = gn.MNMF().fit(gn.load_sample("karate"))
    >>> gn.plot.network(model, size=(120, 100), labels=5).savefig("karate.svg")
    """
    if isinstance(groups, Iterable) and not isinstance(groups, str):
        view = MapView(community, overview, 0, tuple(groups))
    else:
        max_coloured: Any = N_GROUP_STYLES if groups == "all" else groups
        check_range("groups (the number of communities in colour)", max_coloured, 0, float("inf"))
        view = MapView(community, overview, int(min(max_coloured, N_GROUP_STYLES)))
    request = MapRequest(*build_map_style(subject, colour_by, links), view)
    return run_steps(request.iter_steps(size, labels, node_size))


def loss(model: Model, *, size: Size = CHART_SIZE, terms: bool = False) -> Figure:
    """Plot the training loss at each iteration.

    Parameters
    ----------
    model : Model
        A fitted iterative model.
    size : tuple of float, default=(120, 80)
        Width and height in millimetres, each from 50 to 600.
    terms : bool, default=False
        Add a panel for each term of the objective.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InputError
        If `model` has no loss history, or `size` is invalid.

    Examples
    --------
    >>> import graphnmf as gn
    >>> figure = gn.plot.loss(gn.MNMF().fit(gn.load_sample("karate")))
    >>> figure.axes[0].get_ylabel()
    'Loss'
    """
    from graphnmf.plot.charts import draw_loss

    return draw_loss(_require_type(model, Model, "a model").history_, check_size(size), terms)


def factors(model: Model, *, size: Size = FACTORS_SIZE) -> Figure:
    """Draw heat maps of the factorized matrix, its reconstruction, the residual and the factors.

    Parameters
    ----------
    model : Model
        A fitted factorization model, such as `MNMF` or `WNMF`.
    size : tuple of float, default=(180, 70)
        Width and height in millimetres, each from 50 to 600.

    Returns
    -------
    matplotlib.figure.Figure
        Above 120 nodes, each row is the mean of a block of nodes.

    Raises
    ------
    InputError
        If `model` is not a factorization, or `size` is invalid.

    Examples
    --------
    >>> import graphnmf as gn
    >>> figure = gn.plot.factors(gn.MNMF().fit(gn.load_sample("karate")))
    >>> figure.axes[0].get_title()
    'S'
    """
    from graphnmf.plot.factor_figure import draw_factors

    size = check_size(size)
    if isinstance(model, LinkPredictor):
        return draw_factors(link_factors.build_factor_heatmaps(model), size)
    panels = community_factors.build_factor_heatmaps(
        _require_type(model, MNMF, "a factorization model")
    )
    return draw_factors(panels, size)


def path_weights(model: MultiWPathSim, *, size: Size = CHART_SIZE) -> Figure:
    """Draw a bar chart of the meta-path weights.

    Parameters
    ----------
    model : MultiWPathSim
        A fitted model.
    size : tuple of float, default=(120, 80)
        Width and height in millimetres, each from 50 to 600. The height limits the bar count.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InputError
        If `model` is not a `MultiWPathSim`, or `size` is invalid.

    Examples
    --------
    >>> import graphnmf as gn
    >>> model = gn.MultiWPathSim().fit(gn.load_sample("southern-women"))
    >>> gn.plot.path_weights(model).axes[0].get_xlabel()
    'Weight'
    """
    from graphnmf.plot.charts import draw_path_weights

    paths = _require_type(model, MultiWPathSim, "a MultiWPathSim").paths_
    return draw_path_weights(paths, check_size(size))


def sweep(
    runs: pd.DataFrame | Sweep, measure: str | None = None, *, size: Size | None = None
) -> Figure:
    """Plot a metric against the hyperparameters of a sweep, averaged over seeds.

    One parameter gives curves, two give a heat map, and several separate grids give a panel
    each.

    Parameters
    ----------
    runs : DataFrame or Sweep
        The result of `gn.sweep`: parameter columns, then `seed`, then metric columns.
    measure : str, optional
        The metric column. By default, the `Sweep`'s measure or the first metric of the table.
    size : tuple of float, optional
        Width and height in millimetres. The default depends on the number of panels.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InputError
        If `runs` has no value of `measure`, a grid has more than two parameters, or the panels
        do not fit in `size`.

    Examples
    --------
    >>> import graphnmf as gn
    >>> import pandas as pd
    >>> runs = pd.DataFrame({"alpha": [1, 2], "seed": [0, 0], "nmi": [0.5, 0.7]})
    >>> gn.plot.sweep(runs, "nmi").axes[0].lines[0].get_ydata().tolist()
    [0.5, 0.7]
    """
    from graphnmf.plot.sweep_figure import draw_sweep

    if isinstance(runs, Sweep):
        runs, measure = runs.table(), measure or runs.measure
    table = _require_type(runs, pd.DataFrame, "a sweep's table")
    return draw_sweep(table, measure, check_size(size or compute_sweep_size(table)))


# The plotting function of each figure type.
KINDS: dict[str, Callable[..., Figure]] = {
    "network": network,
    "overview": partial(network, overview=True),
    "loss": loss,
    "factors": factors,
    "weights": path_weights,
    "sweep": sweep,
    "partitions": partitions,
}


def kinds_of(subject: Any) -> list[str]:
    """List the figure types that are available for a result.

    Parameters
    ----------
    subject : Model, Sweep, DataFrame or NetworkLike
        A fitted model, a sweep or its table, or a network.

    Returns
    -------
    list of str
        Valid values of `kind` in `of`, with the default first.

    Examples
    --------
    >>> import graphnmf as gn
    >>> gn.plot.kinds_of(gn.MNMF().fit(gn.load_sample("karate")))
    ['network', 'overview', 'loss', 'factors', 'partitions']
    """
    if isinstance(subject, Sweep) or (isinstance(subject, pd.DataFrame) and "seed" in subject):
        return ["sweep"]
    if isinstance(subject, PartitionSequence):
        return ["partitions"]
    if not isinstance(subject, Model):
        return ["network"]
    kinds = {
        "weights": isinstance(subject, MultiWPathSim),
        "network": True,
        "overview": isinstance(subject, MNMF),
        "loss": not subject.history_.empty,
        "factors": isinstance(subject, MNMF | BaseNMF),
        "partitions": isinstance(subject, MNMF),
    }
    return [kind for kind, is_available in kinds.items() if is_available]


def of(subject: Any, kind: str | None = None, **options: Any) -> Figure:
    """Draw a figure of a result, selecting the figure type by name.

    Parameters
    ----------
    subject : Model, Sweep, DataFrame or NetworkLike
        A fitted model, a sweep or its table, or a network.
    kind : str, optional
        The figure type: one of `kinds_of(subject)`, by default the first.
    **options
        Keyword arguments of that type's plotting function.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InputError
        If `kind` is not available for `subject`, or an option is unknown or invalid.

    Examples
    --------
    >>> import graphnmf as gn
    >>> figure = gn.plot.of(gn.MNMF().fit(gn.load_sample("karate")), "loss", size=(127, 80))
    >>> float(figure.get_figwidth())
    5.0
    """
    kinds = kinds_of(subject)
    if (kind := kind or kinds[0]) not in kinds:
        raise InputError(f"kind must be one of {', '.join(kinds)} for this result, got “{kind}”.")
    if unknown := options.keys() - inspect.signature(KINDS[kind]).parameters.keys():
        raise InputError(f"The {kind} figure has no {' or '.join(sorted(unknown))} option.")
    return KINDS[kind](subject, **options)


def _require_type(subject: Any, expected_type: type, description: str) -> Any:
    if not isinstance(subject, expected_type):
        raise InputError(f"This figure requires {description}, got {type(subject).__name__}.")
    return subject
