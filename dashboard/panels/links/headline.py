"""The holdout evaluation of the page's model and of the simple baselines, and its headline."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from dashboard.components.heading import Metric, Reference
from dashboard.components.playback import record_steps
from dashboard.jobs.progress import JobSteps
from graphnmf import Network
from graphnmf.caching import cached_property
from graphnmf.evaluation import baselines
from graphnmf.evaluation.baselines import DEGREE_BASELINE, MIN_EDGES_FOR_RATE, RANKING_MEASURES
from graphnmf.evaluation.protocol import Protocol, Row, clone_with_seeds, list_runs
from graphnmf.evaluation.splits import Split
from graphnmf.links import WRA, Assessment, LinkPredictor
from graphnmf.links.evaluation import combine_folds, make_model_split, run_holdout
from graphnmf.links.holdout_loss import make_loss_function
from graphnmf.links.simple_baselines import BaselineResults, baseline_steps, combine_baseline_folds

# The label and definition of each headline measure.
_MEASURES = {
    "average_precision": (
        "Avg. precision",
        "Average precision: the mean, over the test links, of the precision at that link's rank.",
    ),
    "precision": (
        "Precision@L",
        "The fraction of the top L predictions that are test links, where L is the size of the "
        "test set.",
    ),
    "recall_at_10": (
        "Recall@10",
        "The fraction of a node's test links among its own top ten predictions, averaged over "
        "the nodes.",
    ),
    "auc": ("AUC", "The probability that a test link outscores an unlinked pair; 0.5 is random."),
}


@dataclass(frozen=True, eq=False)
class HoldoutResults:
    """The results of `method` and of the simple baselines on one split, or on each of k folds."""

    method: str
    folds: Sequence[Assessment]
    baseline_folds: Sequence[BaselineResults]

    @property
    def first(self) -> Assessment:
        return self.folds[0]

    @cached_property
    def row(self) -> Row:
        return combine_folds(self.folds)

    @cached_property
    def baseline_rows(self) -> dict[str, Row]:
        """The results of each baseline that ran on every fold, other than `method` itself."""
        rows = combine_baseline_folds(self.baseline_folds)
        return {name: row for name, row in rows.items() if name != self.method}

    @property
    def strongest_baseline(self) -> str:
        return baselines.select_strongest(self.baseline_rows)

    @property
    def has_rates(self) -> bool:
        return bool(self.row["hidden"] >= MIN_EDGES_FOR_RATE)

    @property
    def forecast_rates(self) -> pd.DataFrame | None:
        """The precision by rank of a temporal split, the only type that describes new links."""
        return self.first.hit_rates if self.first.split == "future" else None


def build_split_arguments(
    model: LinkPredictor, network: Network, protocol: Protocol
) -> tuple[object, ...]:
    """Return the arguments of `make_splits`, which no hyperparameter of `model` affects."""
    directed = model.resolve_directed(network)
    template = WRA(relation=model.relation, directed=directed, random_state=model.random_state)
    return template, network, *get_protocol_values(protocol)


def get_protocol_values(protocol: Protocol) -> tuple[str, float, int | None]:
    """Return the leading arguments of `Protocol`, which unlike it can be part of a job key."""
    return protocol.split, protocol.train_share, protocol.cv_folds


def make_splits(
    model: LinkPredictor, network: Network, split: str, train_share: float, cv_folds: int | None
) -> JobSteps[list[Split]]:
    """Return the split of the first run of `graphnmf.evaluate`, or those of all its folds."""
    splits = []
    for clone, run in list_runs(model, Protocol(split, train_share, cv_folds), n_splits=1):
        splits.append(make_model_split(clone, network, run))
        yield None
    return splits


def evaluate_model(template: LinkPredictor, *splits: Split) -> JobSteps[list[Assessment]]:
    """Assess `template` on `splits`, recording each iteration's losses on the first."""
    steps = run_holdout(template, splits[0], make_loss_function(splits[0]))
    folds = [(yield from record_steps(steps, operator.call))]
    clones = clone_with_seeds(template, len(splits))
    for clone, split in zip(clones[1:], splits[1:], strict=True):
        folds.append((yield from run_holdout(clone, split)))
    return folds


def evaluate_baselines(*splits: Split) -> JobSteps[list[BaselineResults]]:
    folds = []
    for split in splits:
        folds.append((yield from baseline_steps(split)))
    return folds


def build_metrics(holdout: HoldoutResults | None, has_failed: bool) -> list[Metric]:
    metrics = []
    for measure, (label, help) in _MEASURES.items():
        value: float | str | None = float("nan") if has_failed else None
        if holdout and holdout.has_rates:
            value = float(holdout.row[measure])
            if holdout.first.auc_is_sampled and measure != "precision":
                help += " Estimated from a sample of the pairs."
            if measure in RANKING_MEASURES:
                help += (
                    " Below it is the strongest simple baseline, or one that wins on this measure. "
                    "PA is preferential attachment."
                )
        elif holdout:
            counts = f"{holdout.row['hits']:.0f} of {holdout.row['hidden']}"
            value = counts if measure == "precision" else float("nan")
            help += f" A rate needs at least {MIN_EDGES_FOR_RATE} test links."
        metrics.append(Metric(label, value, help))
    return metrics


def build_references(holdout: HoldoutResults | None) -> dict[str, Reference]:
    """Return, by metric label, the baseline that wins on it, or else the strongest baseline."""
    if not holdout or not holdout.has_rates:
        return {}
    rows, strongest = holdout.baseline_rows, holdout.strongest_baseline
    winners = baselines.find_winning_baselines(holdout.row, rows)
    references = {}
    for measure in RANKING_MEASURES:
        name, value = winners.get(measure, (strongest, rows[strongest][measure]))
        short_name = "PA" if name == DEGREE_BASELINE else name
        references[_MEASURES[measure][0]] = Reference(short_name, value, measure in winners)
    return references


def describe_holdout(holdout: HoldoutResults) -> str:
    """Return plain text about the test set and the baselines."""
    row, first, n_folds = holdout.row, holdout.first, len(holdout.folds)
    sentences = [
        f"{n_folds}-fold cross-validation, with total counts and mean rates."
        if n_folds > 1
        else "",
        baselines.describe_test_result(row, first.since),
        baselines.describe_duplicates(first.duplicate_relations),
        baselines.describe_baselines(row, holdout.baseline_rows),
    ]
    return " ".join(filter(None, sentences))
