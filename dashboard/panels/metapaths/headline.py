"""The held-out result of a link prediction, beside that of the strongest simple baseline."""

from typing import NamedTuple

from dashboard.components.heading import Metric, Reference
from dashboard.escaping import escape_markdown
from dashboard.jobs.progress import JobSteps
from dashboard.session import subscriptions
from graphnmf import MultiWPathSim, Network
from graphnmf.evaluation import baselines
from graphnmf.evaluation.protocol import Protocol, Row
from graphnmf.metapaths.holdout import Holdout, fit_holdout, reweight_like
from graphnmf.metapaths.parameters import clone_unweighted

_LABELS = {"average_precision": "Avg. precision", "precision": "Precision@L"}


class Headline(NamedTuple):
    """`references` holds the best baseline on each metric. `caption` says why there are none."""

    metrics: list[Metric]
    references: dict[str, Reference] | None = None
    caption: str = ""


def poll_headline(fit: MultiWPathSim | None, protocol: Protocol) -> Headline:
    """Evaluate a link prediction on the first split, in the background. Similarity has no test."""
    if fit is None or not fit.predicts_link_:
        return Headline([])
    options = protocol.split, protocol.train_share, protocol.cv_folds
    job = subscriptions.submit_job(_fit_holdout, clone_unweighted(fit), fit.network_, *options)
    if holdout := job.result:
        jobs = [
            subscriptions.submit_job(_evaluate_model, holdout, fit),
            subscriptions.submit_job(Holdout.evaluate_baselines, holdout),
        ]
        if all(job.result for job in jobs):
            return _build_headline(holdout, *(job.result for job in jobs))
        job = next(job for job in jobs if not job.result)
    if job.is_running:
        return Headline([Metric(label, None) for label in _LABELS.values()], {})
    return Headline([], None, job.error or "There is no test: too few links can be held out.")


def _build_headline(holdout: Holdout, row: Row, baseline_rows: dict[str, Row]) -> Headline:
    sentences = [
        baselines.describe_test_result(row),
        baselines.describe_baselines(row, baseline_rows),
        baselines.describe_duplicates(holdout.retrieval.duplicate_relations),
    ]
    caption = " ".join(filter(None, sentences))
    if row["hidden"] < baselines.MIN_EDGES_FOR_RATE:
        return Headline(
            [Metric("Test links found", f"{row['hits']} of {row['hidden']}")], None, caption
        )
    contenders = {**baseline_rows, "Pref. attachment": baselines.get_degree_row(row)}
    metrics, references = [], {}
    for measure, label in _LABELS.items():
        name = baselines.select_strongest(contenders, measure)
        value = contenders[name][measure]
        metrics.append(Metric(label, row[measure], escape_markdown(caption)))
        references[label] = Reference(name, value, round(value, 3) > round(row[measure], 3))
    return Headline(metrics, references)


def _fit_holdout(
    model: MultiWPathSim, network: Network, split: str, train_share: float, cv_folds: int | None
) -> JobSteps[Holdout | None]:
    protocol = Protocol(split, train_share, cv_folds)
    return fit_holdout(
        model, model.build_schema(network), protocol, protocol.make_rng(model.random_state)
    )


def _evaluate_model(holdout: Holdout, weighted: MultiWPathSim) -> JobSteps[Row]:
    model = yield from reweight_like(holdout.model, weighted)
    return (yield from holdout.evaluate_fusion(model.fusion_))
