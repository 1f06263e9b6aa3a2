"""One link-prediction test: a split of the target relation, and the metrics of rankings on it."""

from dataclasses import dataclass, replace

import numpy as np

from graphnmf.evaluation.baselines import build_result_row
from graphnmf.evaluation.metrics import RankAccumulator, RankingMetrics, compute_recall_per_source
from graphnmf.evaluation.protocol import EvaluationSteps, Protocol, Row
from graphnmf.fitting.model import Step, Steps
from graphnmf.metapaths.baselines import (
    L3_BASELINE,
    build_l3,
    build_single_path,
    compute_degree_products,
    evaluate_single_paths,
)
from graphnmf.metapaths.model import MultiWPathSim
from graphnmf.metapaths.parameters import get_weighting_params, resolve_weighting
from graphnmf.metapaths.similarity.fusion import Fusion
from graphnmf.metapaths.supervised.retrieval import RetrievalTask, build_link_retrieval
from graphnmf.metapaths.target_relation import TargetRelation, choose_target_relation
from graphnmf.network import Network
from graphnmf.schema.metapath import MetaPath
from graphnmf.schema.schema import Schema

EVALUATING_STEP = Step("Evaluating the similarity")
_PAIRS_PER_STEP = 500_000


@dataclass(frozen=True, eq=False)
class Holdout:
    """A model fitted on a training split, and the retrieval task for the held-out target links."""

    model: MultiWPathSim
    retrieval: RetrievalTask
    target_relation: TargetRelation
    degree_metrics: RankingMetrics
    n_held_out: int
    n_unscored: int

    def evaluate_fusion(self, fusion: Fusion) -> EvaluationSteps:
        """Return the row of `graphnmf.evaluate` for a fusion on the training network."""
        task = self.retrieval
        scores = yield from fusion.approximation.compute_scores(task.sources)
        metrics = yield from _compute_metrics(task, self.target_relation, scores)
        sizes = int(np.count_nonzero(task.positives)), int(np.count_nonzero(task.candidates))
        row = build_result_row(
            metrics, self.degree_metrics, *sizes, self.n_unscored, self.n_held_out
        )
        return {"split": task.split, **row}

    def evaluate_baselines(self) -> Steps[dict[str, Row]]:
        """Return the rows of L3 and of the single-path baselines, by name."""
        l3 = yield from self.evaluate_fusion(build_l3(self.retrieval.train, self.target_relation))
        rows = yield from evaluate_single_paths(
            self.model, self._evaluate_path, "average_precision"
        )
        return {L3_BASELINE: l3, **rows}

    def _evaluate_path(self, measure_name: str, path: MetaPath) -> EvaluationSteps:
        fusion = yield from build_single_path(self.model.schema_, measure_name, path)
        return (yield from self.evaluate_fusion(fusion))


def fit_holdout(
    model: MultiWPathSim, schema: Schema, protocol: Protocol, rng: np.random.Generator
) -> Steps[Holdout | None]:
    """Split the target relation and fit a clone; return None if no split disconnects a pair."""
    model.check_params()
    paths, _ = model.choose_paths(schema)
    source, target = paths[0].endpoints
    relation = choose_target_relation(schema, (source, target), model.relation)
    task = yield from build_link_retrieval(schema, relation, protocol, rng)
    if relation is None or task is None:
        return None
    model = model.clone(source_type=source, target_type=target)
    # Pin the relation: another one may be the most frequent in the training network. That must not
    # turn a similarity search into link prediction, so its weighting is pinned first.
    if resolve_weighting(model, paths) == "cbow":
        model.set_params(weighting="cbow")
    model.set_params(relation=relation.hop.relation, learn_on=task.split)
    yield from model.steps(mask_classes(task.train.network, slice(None)))
    degree_products = compute_degree_products(task.train, relation, task.sources)
    degree_metrics = yield from _compute_metrics(task, relation, degree_products)
    return Holdout(model, task, relation, degree_metrics, *_count_held_out(schema, task, relation))


def reweight_like(model: MultiWPathSim, weighted: MultiWPathSim) -> Steps[MultiWPathSim]:
    """Apply the weighting of the fitted model `weighted` to the fitted `model` of a holdout."""
    changes = get_weighting_params(weighted)
    if weighted.weighting_ == "cbow":
        changes["weighting"] = "cbow"
    return model.reweight_steps(**changes)


def mask_classes(network: Network, positions: np.ndarray | slice) -> Network:
    """Remove the labels at `positions`, so that test classes cannot leak into learned weights."""
    if network.labels is None:
        return network
    is_masked = np.zeros(network.n_nodes, dtype=bool)
    is_masked[positions] = True
    return replace(network, nodes=network.nodes.assign(label=network.labels.mask(is_masked)))


def _count_held_out(
    schema: Schema, task: RetrievalTask, relation: TargetRelation
) -> tuple[int, int]:
    """Count the held-out pairs, and those of them with an endpoint that has no training link."""
    n_unscored = relation.count_incident_pairs(schema, task.train.network.degrees == 0)
    if len(relation.path) == 1:
        n_entries = schema.get_matrix(relation.hop).nnz - task.train.get_matrix(relation.hop).nnz
        return n_entries // (2 if relation.is_symmetric else 1), n_unscored
    n_excluded = n_unscored if task.split in ("future", "whole") else 0
    return int(np.count_nonzero(task.positives)) + n_excluded, n_unscored


def _compute_metrics(
    task: RetrievalTask, relation: TargetRelation, scores: np.ndarray
) -> Steps[RankingMetrics]:
    yield EVALUATING_STEP
    flat_scores, positives, candidates = map(np.ravel, (scores, task.positives, task.candidates))
    ranks = RankAccumulator(flat_scores[positives])
    for start in range(0, len(flat_scores), _PAIRS_PER_STEP):
        yield EVALUATING_STEP
        chunk = slice(start, start + _PAIRS_PER_STEP)
        ranks.add_negatives(flat_scores[chunk][candidates[chunk] & ~positives[chunk]])
    masks = [task.positives, task.candidates]
    if relation.is_symmetric:
        # The masks hold each pair once, but it is in the lists of both of its nodes.
        masks = [mask.copy() for mask in masks]
        for mask in masks:
            mask[:, task.sources] |= mask[:, task.sources].T
    recall = float(np.nanmean(compute_recall_per_source(scores, *masks)))
    auc, _ = ranks.compute_roc()
    return RankingMetrics(ranks.count_hits(), ranks.compute_average_precision(), recall, auc)
