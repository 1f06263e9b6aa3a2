"""The baselines that have no hyperparameters, evaluated together on one split."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.evaluation import baselines
from graphnmf.evaluation.protocol import Row
from graphnmf.evaluation.splits import Split
from graphnmf.fitting.model import Steps, iter_single_threaded, run_steps
from graphnmf.links.baselines import Reciprocity
from graphnmf.links.batching import RANKING_STEP
from graphnmf.links.evaluation import Assessment, build_assessment, combine_folds
from graphnmf.links.graph import LinkGraph
from graphnmf.links.methods import METHODS, RECIPROCITY_BASELINE
from graphnmf.links.ranking_evaluation import RankingTest
from graphnmf.links.scoring.ranking import Ranking
from graphnmf.links.scoring.three_hop import build_three_hop_scores

# One index of two-hop paths and one of three-hop paths.
_MAIN_INDICES = ("WRA", "L3")
# These are also evaluated up to `_MAX_LINKS_FOR_VARIANTS`.
_VARIANTS = ("WCN", "WAA", "rWCN", "rWAA", "rWRA", "WMI-WCN", "WMI-WAA", "WMI-WRA")
_MAX_LINKS_FOR_VARIANTS = 50_000
_POOLED_L3 = "L3 on all relations"
_UNDIRECTED_WRA = "Undirected WRA"


@dataclass(frozen=True, eq=False)
class BaselineResults:
    """The results of the simple baselines on one split, as returned by `evaluate_baselines`.

    Attributes
    ----------
    assessments : dict of str to Assessment
        The results by method name; preferential attachment is "Degrees alone". No weights are
        predicted, so `pcc` is NaN.

    Examples
    --------
    >>> import graphnmf as gn
    >>> results = gn.links.evaluate_baselines(gn.links.split_links(gn.load_sample("karate")))
    >>> results.assessments["L3"].counts["hidden"]
    8
    """

    assessments: dict[str, Assessment]

    @property
    def rows(self) -> dict[str, Row]:
        """Each baseline's results as a row of `graphnmf.evaluate`."""
        return {name: assessment.row for name, assessment in self.assessments.items()}

    @property
    def strongest(self) -> str:
        """The name of the baseline with the highest average precision."""
        return baselines.select_strongest(self.rows)

    def find_winners(
        self, row: Row, measures: Iterable[str] = tuple(baselines.RANKING_MEASURES)
    ) -> dict[str, tuple[str, float]]:
        """Find the measures on which a baseline beats a model.

        Parameters
        ----------
        row : dict
            The `row` of the model's `Assessment` on the same split.
        measures : iterable of str, optional
            The measures to compare; by default all four ranking measures.

        Returns
        -------
        dict of str to tuple
            The best baseline's name and value, by measure. Empty below 20 test links.
        """
        return baselines.find_winning_baselines(row, self.rows, measures)

    def describe(
        self, row: Row, measures: Iterable[str] = tuple(baselines.RANKING_MEASURES)
    ) -> str:
        """Name the strongest baseline, and each one that beats a model.

        Parameters
        ----------
        row, measures
            As in `find_winners`.

        Returns
        -------
        str
        """
        return baselines.describe_baselines(row, self.rows, measures)


def evaluate_baselines(split: Split) -> BaselineResults:
    """Evaluate the local indices, L3 and preferential attachment on a split.

    Above 50,000 training links, WRA is the only local index. An index that does not support the
    network is omitted. With a target relation, L3 is also evaluated on all relations. A directed
    split adds `Reciprocity`, and WRA on the links without their directions.

    Parameters
    ----------
    split : Split
        The result of `split_links`.

    Returns
    -------
    BaselineResults
        Each baseline's results, and the name of the strongest.

    Examples
    --------
    >>> import graphnmf as gn
    >>> split = gn.links.split_links(gn.load_sample("les-miserables"))
    >>> row = gn.links.assess(gn.WNMF().fit(split.train), split).row
    >>> gn.links.evaluate_baselines(split).describe(row)[:29]
    'The strongest simple baseline'
    """
    return run_steps(baseline_steps(split))


def baseline_steps(split: Split) -> Steps[BaselineResults]:
    """Run `evaluate_baselines` as a cancellable generator."""
    yield RANKING_STEP
    graph = LinkGraph.from_network(split.train.sorted_by_id, split.relation, split.directed)
    test = RankingTest.from_split(split, graph)
    degree = yield from test.evaluate_degree_baseline()
    names = _MAIN_INDICES + (_VARIANTS if graph.n_links <= _MAX_LINKS_FOR_VARIANTS else ())
    fits = {name: METHODS[name]._fit_scores(graph) for name in names}
    if graph.layers:
        # `L3` ignores the other relations, which are the only links of a cold-start node.
        pooled = replace(graph, arcs=graph.directed_weights) if graph.is_directed else graph
        fits[_POOLED_L3] = build_three_hop_scores(pooled)
    if graph.is_directed:
        fits[RECIPROCITY_BASELINE] = Reciprocity()._fit_scores(graph)
        fits[_UNDIRECTED_WRA] = METHODS["WRA"]._fit_scores(graph.to_undirected())
    results = {}
    for name, fit in fits.items():
        with suppress(InputError):
            ranking = Ranking((yield from iter_single_threaded(fit)), graph, split.train.id_order)
            results[name] = yield from test.evaluate_ranking(ranking)
    results[baselines.DEGREE_BASELINE] = degree
    no_weights = np.full(split.n_test_edges, np.nan)
    assessments = {}
    for name, result in results.items():
        yield RANKING_STEP
        assessments[name] = build_assessment(test, result, degree.metrics, no_weights)
    return BaselineResults(assessments)


def combine_baseline_folds(results: Sequence[BaselineResults]) -> dict[str, Row]:
    """Return the row of `combine_folds` for each baseline that ran on every fold."""
    folds = [result.assessments for result in results]
    names = (name for name in folds[0] if all(name in fold for fold in folds))
    return {name: combine_folds([fold[name] for fold in folds]) for name in names}


def average_baselines(results: Sequence[BaselineResults]) -> dict[str, Row]:
    """Return each baseline's mean row over the `results` of several splits."""
    rows = [row | {"method": name} for result in results for name, row in result.rows.items()]
    return pd.DataFrame(rows).groupby("method", sort=False).mean(numeric_only=True).to_dict("index")
