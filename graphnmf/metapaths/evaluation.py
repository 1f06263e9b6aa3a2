"""The paper's evaluations of a similarity: link prediction, and clustering against classes."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from graphnmf.errors import InputError
from graphnmf.evaluation.baselines import RANKING_MEASURES, iter_baseline_rows
from graphnmf.evaluation.partition_matching import compute_nmi
from graphnmf.evaluation.protocol import (
    ComparisonSteps,
    EvaluationSteps,
    Protocol,
    Row,
    evaluate_method,
)
from graphnmf.evaluation.splits import list_split_types
from graphnmf.fitting.clustering import fit_spectral_clustering
from graphnmf.fitting.model import Steps
from graphnmf.metapaths.baselines import L3_BASELINE, build_single_path, evaluate_single_paths
from graphnmf.metapaths.holdout import EVALUATING_STEP, Holdout, fit_holdout, mask_classes
from graphnmf.metapaths.model import MultiWPathSim
from graphnmf.metapaths.similarity.fusion import Fusion
from graphnmf.network import Network
from graphnmf.parameters import AUTO
from graphnmf.schema.metapath import MetaPath

MAX_CLUSTERED_NODES = 1000
WEIGHTINGS = {"CBOW weights": "cbow", "Equal weights": "equal", "Learned weights": "learned"}
MANUAL_WEIGHTS = "Typed-in weights"
# A single path's clustering does not depend on the seed, so the runs on one network share it.
_PATH_ROWS: WeakKeyDictionary[Network, dict[Hashable, Row]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class _ClusteringTest:
    """A model fitted without the `classes` of `nodes`, which its similarities should recover."""

    model: MultiWPathSim
    nodes: np.ndarray
    classes: np.ndarray
    path_rows: dict[Hashable, Row]

    def evaluate_fusion(self, fusion: Fusion) -> EvaluationSteps:
        """Compute the NMI of spectral clusters. Nodes with no similar node form one cluster."""
        scores = yield from fusion.approximation.compute_scores(self.nodes, self.nodes)
        yield EVALUATING_STEP
        np.fill_diagonal(scores, 0)
        scores = scores + scores.T
        connected = np.flatnonzero(scores.any(axis=1))
        labels = np.zeros(len(self.nodes), dtype=int)
        if n_clusters := min(len(np.unique(self.classes)), len(connected)):
            affinity = sparse.csr_array(scores[np.ix_(connected, connected)])
            clusters = yield from fit_spectral_clustering(affinity, n_clusters, seed=0)
            labels[connected] = 1 + clusters
        return {"nmi": compute_nmi(self.classes, labels)}

    def evaluate_baselines(self) -> Steps[dict[str, Row]]:
        return evaluate_single_paths(self.model, self._evaluate_path, "nmi")

    def _evaluate_path(self, measure_name: str, path: MetaPath) -> EvaluationSteps:
        # The similarities are symmetrized, so a path and its reverse have the same result.
        key = measure_name, frozenset([path, path.reversed]), self.nodes.tobytes()
        if key not in self.path_rows:
            fusion = yield from build_single_path(self.model.schema_, measure_name, path)
            self.path_rows[key] = yield from self.evaluate_fusion(fusion)
        return self.path_rows[key]


_Test = Holdout | _ClusteringTest


def list_measures(model: MultiWPathSim, network: Network) -> list[str]:
    """Return the names of the metrics that apply to `model` on `network`."""
    schema = model.build_schema(network)
    source, target = model.choose_paths(schema)[0][0].endpoints
    classes = schema.get_class_codes(source)
    can_cluster = source == target and len(np.unique(classes[classes >= 0])) > 1
    return [*RANKING_MEASURES, *(["nmi"] if can_cluster else [])]


def list_split_choices(fitted: MultiWPathSim, protocol: Protocol) -> list[str]:
    """Return the values of `split` that the target relation of `fitted` supports."""
    if (relation := fitted.target_relation_) is None:
        return [AUTO]
    link_splits = list_split_types(fitted.network_, AUTO, len(relation.path) > 1, protocol.fold)
    return [AUTO, *link_splits, *(["node"] if relation.path.source in relation.hop[:2] else [])]


def evaluate_model(model: MultiWPathSim, network: Network, protocol: Protocol) -> EvaluationSteps:
    """Fit copies of `model` and return those of the `RANKING_MEASURES` and `nmi` that apply.

    Some links of the model's `relation` are held out. The ranking measures say how well the pairs
    that this disconnects (an author and a paper, or two co-authors) rank above pairs that were
    never linked; the row also has counts and baselines. `nmi` requires class labels and equal
    source and target types.
    """
    row, _ = yield from evaluate_with_holdout(model, network, protocol)
    return row


def evaluate_with_holdout(
    model: MultiWPathSim, network: Network, protocol: Protocol
) -> Steps[tuple[Row, Holdout | None]]:
    """Return the row of `evaluate_model`, and the holdout with its fitted model."""
    tests = yield from _fit_tests(model, network, protocol)
    row = yield from _evaluate_weighting(tests, {})
    return row, tests[0] if isinstance(tests[0], Holdout) else None


def compare_methods(model: MultiWPathSim, network: Network, protocol: Protocol) -> ComparisonSteps:
    """Yield a row for each weighting and each baseline, with the `path` that it uses.

    A single-path baseline predicts links on the path with the highest average precision on the
    test set, and clusters on the path with the highest NMI. `path` is the former if there are both.
    """
    tests = yield from _fit_tests(model.clone(weighting="cbow"), network, protocol)
    weightings: dict[str, dict[str, Any]] = {
        method: {"weighting": name, "learned_weights": None} for method, name in WEIGHTINGS.items()
    }
    if model.has_manual_weights:
        weightings[MANUAL_WEIGHTS] = {"weighting": model.weighting}
    for method, changes in weightings.items():
        evaluate = partial(_evaluate_weighting, tests, changes)
        yield from evaluate_method(method, evaluate, path="all")
    baselines: dict[str, Row] = {}
    for test in tests:
        for method, row in (yield from test.evaluate_baselines()).items():
            baselines[method] = row | baselines.get(method, {})
    yield from ({"method": method, "split": "none", **row} for method, row in baselines.items())
    yield from iter_baseline_rows(baselines.get(L3_BASELINE, {}))


def _evaluate_weighting(tests: list[_Test], changes: dict[str, Any]) -> EvaluationSteps:
    row: Row = {"split": "none"}
    for test in tests:
        model = (yield from test.model.reweight_steps(**changes)) if changes else test.model
        row |= yield from test.evaluate_fusion(model.fusion_)
    return row


def _fit_tests(model: MultiWPathSim, network: Network, protocol: Protocol) -> Steps[list[_Test]]:
    """Return the holdout and the clustering test, in that order, omitting any that is undefined."""
    schema, rng = model.build_schema(network), protocol.make_rng(model.random_state)
    holdout = yield from fit_holdout(model, schema, protocol, rng)
    tests: list[_Test] = [holdout] if holdout else []
    source, target = model.choose_paths(schema)[0][0].endpoints
    classes = schema.get_class_codes(source)
    nodes = np.sort(rng.permutation(np.flatnonzero(classes >= 0))[:MAX_CLUSTERED_NODES])
    if source == target and 1 < len(np.unique(classes[nodes])) < len(nodes):
        model = model.clone(source_type=source, target_type=target)
        yield from model.steps(mask_classes(schema.network, schema.members[source][nodes]))
        path_rows = _PATH_ROWS.setdefault(network, {})
        tests.append(_ClusteringTest(model, nodes, classes[nodes], path_rows))
    if not tests:
        raise InputError(
            f"The similarity of {source} and {target} cannot be evaluated: there are no class "
            "labels, and no holdout of links disconnects any of their pairs."
        )
    return tests
