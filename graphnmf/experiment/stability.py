"""Stability of a result: how much of it recurs when the model is refitted with other seeds."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from operator import call
from statistics import fmean
from typing import Any, Self

import numpy as np
import pandas as pd

from graphnmf.experiment.agreement import (
    TOP_LINKS,
    TOP_PER_NODE,
    FitResult,
    Query,
    extract_result,
    fit_result,
)
from graphnmf.experiment.tasks import get_task
from graphnmf.fitting.model import Model, Steps, run_steps
from graphnmf.formatting import format_count
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.limits import check_count
from graphnmf.links import LinkEnsemble
from graphnmf.network import Network

MIN_RUNS, MAX_RUNS = 3, 10
# The default number of runs times the number of links stays within this budget.
_LINK_BUDGET = 500_000
# An item is stable if at least this fraction of the runs retain it.
STABLE_FRACTION = 0.8
# The lowest agreement at which a result is called stable, and partly stable.
_LEVELS = {"stable": 0.9, "partly stable": 0.7}


@dataclass(frozen=True, eq=False)
class Stability:
    """How well a result recurs with other seeds, as returned by `evaluate_stability`.

    Attributes
    ----------
    agreement : float
        The mean agreement of the runs with the result; 1 if all are identical to it.
    items : DataFrame
        For communities, one row per node, indexed by id, with `name` and `community`. Otherwise one
        row per listed pair, with `source`, `target`, their names and `rank`. `stability` is the
        fraction of the runs that keep the node in its community, or that list the pair.
    n_runs : int
        The number of runs, besides the result itself.
    measure : str
        What `agreement` measures, such as "adjusted Rand index".

    Examples
    --------
    >>> import graphnmf as gn
    >>> result = gn.evaluate_stability(gn.WRA(), gn.load_sample("karate"), n_runs=2)
    >>> result.agreement, result.level
    (1.0, 'stable')
    """

    agreement: float
    items: pd.DataFrame
    n_runs: int
    measure: str

    @classmethod
    def from_results(
        cls, reference: FitResult, results: Sequence[Any], network: Network, measure: str
    ) -> Self:
        """Compare `results`, which are of the same type as `reference`, with it."""
        n_retained = sum(reference.mark_retained(result).astype(float) for result in results)
        items = reference.to_table(network).assign(stability=n_retained / len(results))
        return cls(fmean(map(reference.compute_agreement, results)), items, len(results), measure)

    @property
    def level(self) -> str:
        """The agreement in words: "stable" from 0.9, "partly stable" from 0.7, or "unstable"."""
        return classify_agreement(self.agreement)

    def annotate(self, table: pd.DataFrame, source: Hashable | None = None) -> pd.DataFrame:
        """Return a table of the model's results with the column `stability`.

        Parameters
        ----------
        table : DataFrame
            Rows of nodes (with `id`), of communities (with `community`), or of pairs (with `source`
            and `target`). A community gets the mean of its members, and an unknown row NaN.
        source : hashable, optional
            The id of the node whose list `table` is, if its rows have only the `id` of a target.

        Returns
        -------
        DataFrame
        """
        keys: Any
        if "community" not in self.items:
            values = self.items.set_index(["source", "target"])["stability"]
            pairs = table if source is None else table.assign(source=source, target=table.get("id"))
            keys = pd.MultiIndex.from_frame(pairs[["source", "target"]])
        elif "id" in table or table.index.name == "id":
            values, keys = self.items["stability"], table.get("id", table.index)
        else:
            values, keys = self.items.groupby("community")["stability"].mean(), table["community"]
        return table.assign(stability=values.reindex(keys).to_numpy())

    def describe(self, varied: str = "other seeds") -> str:
        """Return the agreement and the number of stable items, as sentences.

        Parameters
        ----------
        varied : str, default="other seeds"
            What distinguishes the runs from the result under test.
        """
        runs = format_count(self.n_runs, "run")
        text = f"In {runs} with {varied}, the mean {self.measure} was {self.agreement:.2f}."
        if (stability := self.items["stability"].dropna()).empty:
            return text
        is_partition = "community" in self.items
        outcome = "nodes kept their community" if is_partition else "listed pairs recurred"
        count = f"{(stability >= STABLE_FRACTION).sum():,} of the {len(stability):,}"
        return f"{text} {count} {outcome} in at least {STABLE_FRACTION:.0%} of the runs."


def evaluate_stability(
    model: Model,
    network: NetworkLike,
    n_runs: int | None = None,
    n: int | None = None,
    node: Hashable | None = None,
    new_only: bool = False,
) -> Stability:
    """Measure how much of a model's result recurs when it is refitted with other seeds.

    The agreement of two partitions is their adjusted Rand index. That of two top lists is the
    fraction of the pairs that both contain; for meta-paths, its mean over the sources.

    Parameters
    ----------
    model : Model
        Any graphnmf model. It is not modified. Its fit on `network` is the result under test.
    network : NetworkLike
        The network, or anything that `as_network` accepts.
    n_runs : int, optional
        The number of refits, with the seeds after the model's `random_state`. By default 10,
        falling to 3 on large networks, and 3 for `LinkEnsemble`.
    n : int, optional
        The length of the lists: by default 100 links, or 10 pairs per node. Unused for communities.
    node : hashable, optional
        The id or name of a node. If given, only its list is tested. Unused for communities.
    new_only : bool, default=False
        For meta-paths, whether the lists omit the pairs that the target relation already links.

    Returns
    -------
    Stability
        The overall `agreement`, and the `stability` of each of the `items`.

    Raises
    ------
    InputError
        If a parameter is invalid, or the network does not support the model.

    Examples
    --------
    >>> import graphnmf as gn
    >>> result = gn.evaluate_stability(gn.MNMF(2), gn.load_sample("karate"), n_runs=3)
    >>> result.agreement > 0.8, list(result.items)
    (True, ['name', 'community', 'stability'])
    """
    network = as_network(network)
    for name, count in {"n_runs": n_runs, "n": n}.items():
        check_count(name, 1 if count is None else count)
    is_current = model.is_fitted and model.network_ is network
    if not is_current or repr(model) != repr(model.settings_):
        model = model.clone().fit(network)
    return run_steps(stability_steps(model, n_runs, Query(n, node, new_only)))


def stability_steps(
    model: Model,
    n_runs: int | None = None,
    query: Query | None = None,
    dispatch: Callable[..., Any] = call,
) -> Steps[Stability]:
    """Run `evaluate_stability` on a fitted model, as a cancellable generator.

    Each run is called as `dispatch(function, *args)`, so that it can execute in a worker.
    """
    network, settings, query = model.network_, model.settings_, query or Query()
    reference = yield from extract_result(model, query)
    results = []
    for offset in range(1, 1 + (n_runs or choose_run_count(model, network))):
        clone = settings.clone(random_state=(settings.random_state + offset) % 2**32)
        results.append((yield from dispatch(fit_result, clone, network, query)))
    return Stability.from_results(reference, results, network, describe_agreement(model, query))


def choose_run_count(model: Model, network: Network) -> int:
    """Return the default number of runs. It depends on sizes only, so that it is reproducible."""
    if isinstance(model, LinkEnsemble):
        return MIN_RUNS
    return int(np.clip(_LINK_BUDGET // max(network.n_edges, 1), MIN_RUNS, MAX_RUNS))


def classify_agreement(agreement: float) -> str:
    return next((name for name, low in _LEVELS.items() if agreement >= low), "unstable")


def describe_agreement(model: Model, query: Query) -> str:
    """Return the name of the agreement measure for the results of `model`."""
    task = get_task(model).name
    if task == "communities":
        return "adjusted Rand index"
    if query.node is not None:
        return f"overlap of the node's top {query.n or TOP_PER_NODE}"
    if task == "links":
        return f"overlap of the top {query.n or TOP_LINKS} links"
    return f"overlap of each source's top {query.n or TOP_PER_NODE}"
