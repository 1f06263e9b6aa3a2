"""Holdout evaluation of link predictors: ranking metrics and weight correlations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.evaluation import baselines, metrics
from graphnmf.evaluation.metrics import RankingMetrics
from graphnmf.evaluation.precision_curve import count_hits_by_rank, pool_hit_rates
from graphnmf.evaluation.protocol import (
    ComparisonSteps,
    EvaluationSteps,
    Protocol,
    Row,
    evaluate_method,
)
from graphnmf.evaluation.splits import Split, split_links
from graphnmf.fitting.model import Steps, run_steps
from graphnmf.links.attributes.predictor import AttributePredictor
from graphnmf.links.baselines import Reciprocity
from graphnmf.links.batching import RANKING_STEP, map_pairs
from graphnmf.links.methods import METHODS, RECIPROCITY_BASELINE, get_method_name
from graphnmf.links.predictor import LinkPredictor, build_pair_table
from graphnmf.links.ranking_evaluation import RankingResult, RankingTest
from graphnmf.links.scoring.ranking import Ranking
from graphnmf.network import Network

# The results of preferential attachment on a split, by whether the model predicts any relation.
_degree_metrics: WeakKeyDictionary[Split, dict[bool, RankingMetrics]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Assessment:
    """The holdout results of one model on one split, as returned by `assess`.

    L is the number of links in the test set.

    Attributes
    ----------
    measures : dict of str to float
        `average_precision`, `precision` (precision@L over all candidates), `recall_at_10` (the mean
        over nodes), `auc`, `pcc` (Pearson's correlation of predicted and true weights) and
        `score_pcc` (of scores and true weights, as in the paper). An undefined metric is NaN, as
        the last three are if L is below 6.
    auc_is_sampled : bool
        Whether there are over 500,000 candidates, so that the AUC, average precision and recall are
        estimated from samples.
    precision_curve : DataFrame
        The `precision` at list lengths `L`.
    roc : DataFrame
        The ROC curve: `false_positive_rate` and `true_positive_rate`.
    hidden : DataFrame
        The test set, with `weight`, `predicted_weight`, `score`, and `hit` (ranked in the top L).
    false_alarms : DataFrame
        The false positives: the pairs in the top L that are not held-out links.
    counts : dict
        `held_out`, `unscored` (see `Split`), `hidden` (L), `hits`, `chance_precision` (the random
        baseline), and the measures of preferential attachment, prefixed with `degree_`.
    rank_counts : DataFrame
        The `pairs` and `hits` in each rank bin.
    split : {"future", "whole", "random", "node"}
        The split type.
    since : str or None
        The time at which the test set of a temporal split starts.
    duplicate_relations : tuple of str
        The relations that were held out with the target relation.

    Examples
    --------
    >>> import graphnmf as gn
    >>> split = gn.links.split_links(gn.load_sample("karate"))
    >>> result = gn.links.assess(gn.WRA().fit(split.train), split)
    >>> result.split, result.counts["hidden"]
    ('random', 8)
    """

    measures: dict[str, float]
    auc_is_sampled: bool
    precision_curve: pd.DataFrame
    roc: pd.DataFrame
    hidden: pd.DataFrame
    false_alarms: pd.DataFrame
    counts: Row
    rank_counts: pd.DataFrame
    split: str
    since: str | None
    duplicate_relations: tuple[str, ...]

    @property
    def hit_rates(self) -> pd.DataFrame:
        """The curve of `graphnmf.links.hit_rates` for this split alone. Empty if L is below 20."""
        return pool_assessments([self])

    @property
    def row(self) -> Row:
        """The results as a row of `graphnmf.evaluate`."""
        sampled = {"auc_is_sampled": True} if self.auc_is_sampled else {}
        return {"split": self.split, **self.measures, **self.counts, **sampled}

    @property
    def in_words(self) -> str:
        """A summary of the results and baselines in plain sentences."""
        text = baselines.describe_test_result(self.row, self.since)
        return f"{text} {baselines.describe_duplicates(self.duplicate_relations)}".strip()


def assess(model: LinkPredictor, split: Split) -> Assessment:
    """Evaluate a fitted link predictor on the test set of a split.

    On a directed split, an undirected model gives both directions of a pair the same score.

    Parameters
    ----------
    model : LinkPredictor
        A model fitted on `split.train`.
    split : Split
        The result of `split_links`.

    Returns
    -------
    Assessment
        The metrics, curves and baselines.

    Raises
    ------
    InputError
        If `model` was fitted on another network, or predicts another relation than `split`.

    Examples
    --------
    >>> import graphnmf as gn
    >>> split = gn.links.split_links(gn.load_sample("karate"))
    >>> list(gn.links.assess(gn.WRA().fit(split.train), split).measures)
    ['average_precision', 'precision', 'recall_at_10', 'auc', 'pcc', 'score_pcc']
    """
    return run_steps(assess_steps(model, split))


def assess_steps(model: LinkPredictor, split: Split) -> Steps[Assessment]:
    """Run `assess` as a cancellable generator."""
    network = split.train
    if model.network_ is not network and model.network_.fingerprint != network.fingerprint:
        raise InputError("Fit the model on the split's training network before assessing it.")
    if model.relation is not None and model.relation != split.relation:
        raise InputError(
            f"The model predicts relation={model.relation!r}, but the split holds out "
            f"relation={split.relation!r}. Pass the model's relation to split_links."
        )
    yield RANKING_STEP
    test = RankingTest.from_split(split, model.ranking_.graph)
    result = yield from test.evaluate_ranking(model.ranking_)
    by_relation, key = _degree_metrics.setdefault(split, {}), model.relation is None
    if key not in by_relation:
        by_relation[key] = (yield from test.evaluate_degree_baseline()).metrics
    predict_weights = model.weight_model_.predict_weights
    weights = yield from map_pairs(predict_weights, test.train, test.test.target_links.coords)
    return build_assessment(test, result, by_relation[key], weights)


def build_assessment(
    test: RankingTest, result: RankingResult, degree: RankingMetrics, predicted_weights: np.ndarray
) -> Assessment:
    """Tabulate `result`. `degree` holds the metrics of preferential attachment on `test`."""
    split, links, n_candidates = test.split, test.test.target_links, test.train.n_candidates
    network, n_test = split.train, split.n_test_edges
    hits, top = result.is_hit[:n_test], (result.top_pairs[0][:n_test], result.top_pairs[1][:n_test])
    test_links = build_pair_table(
        network,
        (network.id_order[links.row], network.id_order[links.col]),
        split.directed,
        weight=links.data,
        predicted_weight=predicted_weights,
        score=result.positive_scores,
        hit=test.train.is_pair_in(links.coords, top),
    )
    false_pairs = network.id_order[top[0][~hits]], network.id_order[top[1][~hits]]
    counts = baselines.build_result_row(
        result.metrics, degree, n_test, n_candidates, _count_unscored(test), split.n_held_out
    )
    measures = {name: counts.pop(name) for name in baselines.RANKING_MEASURES}
    for name, column in {"pcc": "predicted_weight", "score_pcc": "score"}.items():
        correlation = metrics.compute_correlation(test_links["weight"], test_links[column])
        measures[name] = correlation if n_test >= baselines.MIN_EDGES_FOR_AUC else np.nan
    lengths = metrics.select_curve_indices(len(hits)) + 1
    return Assessment(
        measures,
        auc_is_sampled=test.is_sampled,
        precision_curve=pd.DataFrame(
            {"L": lengths, "precision": hits.cumsum()[lengths - 1] / lengths}
        ),
        roc=result.roc,
        hidden=test_links,
        false_alarms=build_pair_table(
            network, false_pairs, split.directed, score=result.top_scores[:n_test][~hits]
        ),
        counts=counts,
        rank_counts=count_hits_by_rank(result.is_hit, result.accumulator, n_candidates),
        split=split.split_type,
        since=split.since,
        duplicate_relations=split.duplicate_relations,
    )


def combine_folds(folds: Sequence[Assessment]) -> Row:
    """Return the `row` of disjoint test sets together: their total counts and mean measures."""
    if len(folds) == 1:  # The usual case, for which a table would cost milliseconds.
        return folds[0].row
    rows = pd.DataFrame([fold.row for fold in folds])
    rows = rows.drop(columns="auc_is_sampled", errors="ignore")
    totals = rows[["held_out", "unscored", "hidden", "hits"]].sum()
    return folds[0].row | rows.mean(numeric_only=True).to_dict() | totals.to_dict()


def _count_unscored(test: RankingTest) -> int:
    """Return the split's `n_unscored`, without the test links that attributes can score."""
    split, attributes = test.split, test.train.attributes
    if not attributes or split.n_held_out > split.n_test_edges:
        return split.n_unscored
    is_known = (test.train.degrees > 0) | attributes.encoding.has_values
    sources, targets = test.test.target_links.coords
    return int(np.count_nonzero(~is_known[sources] | ~is_known[targets]))


def pool_assessments(assessments: Sequence[Assessment]) -> pd.DataFrame:
    """Return the precision curve of `assessments`; empty if they have too few test links."""
    split_type, sizes = assessments[0].split, [item.counts["hidden"] for item in assessments]
    curve = pool_hit_rates([item.rank_counts for item in assessments], split_type)
    n_test = max(sizes) if split_type == "future" else sum(sizes)
    return curve if n_test >= baselines.MIN_EDGES_FOR_RATE else curve.head(0)


def list_measures(model: LinkPredictor, network: Network) -> list[str]:
    return [*baselines.RANKING_MEASURES, *(["pcc", "score_pcc"] if network.is_weighted else [])]


def make_model_split(model: LinkPredictor, network: Network, protocol: Protocol) -> Split:
    """Return the split for the seed of `model`. All folds use the first fold's seed."""
    return split_links(
        network,
        protocol.train_share,
        model.random_state - protocol.fold_index,
        protocol.split,
        model.relation,
        protocol.cv_folds,
        protocol.fold_index,
        model.resolve_directed(network),
    )


def run_holdout(
    model: LinkPredictor, split: Split, measure: Callable[[Ranking], object] | None = None
) -> Steps[Assessment]:
    """Fit a clone of `model` on `split.train`, and assess it on `split.hidden`.

    Where a step of the fit has a ranking, its `state` is a function without arguments that computes
    `measure` of that ranking, by default the holdout precision. It is valid until the next step.
    """
    model = model.clone()
    for step in model.steps(split.train):
        state = None if step.state is None else partial(measure or split.precision, step.state)
        yield replace(step, state=state)
    return (yield from assess_steps(model, split))


def evaluate_model(model: LinkPredictor, network: Network, protocol: Protocol) -> EvaluationSteps:
    """Evaluate `model` on one holdout split of `network`."""
    return _evaluate_on_split(make_model_split(model, network, protocol), model)


def compare_methods(model: LinkPredictor, network: Network, protocol: Protocol) -> ComparisonSteps:
    """Evaluate all `METHODS` on one split: `model` as configured, the others with defaults.

    The split is directed only if `model` is, so all methods rank the same candidates. The methods
    that take attributes get those of `model`.
    """
    split = make_model_split(model, network, protocol)
    last_row: Row = {}
    methods = METHODS | ({RECIPROCITY_BASELINE: Reciprocity()} if split.directed else {})
    for name, template in methods.items():
        method = model if name == get_method_name(model) else template
        method = method.clone(random_state=model.random_state, relation=model.relation)
        if isinstance(method, AttributePredictor) and isinstance(model, AttributePredictor):
            method.set_params(attributes=model.attributes, attribute_weight=model.attribute_weight)
        for event in evaluate_method(name, partial(_evaluate_on_split, split, method)):
            if isinstance(event, dict) and "error" not in event:
                last_row = event
            yield event
    yield from baselines.iter_baseline_rows(last_row)


def _evaluate_on_split(split: Split, model: LinkPredictor) -> EvaluationSteps:
    return (yield from run_holdout(model, split)).row
