"""Supervised path selection and weighting, from class labels or held-out links."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product

import numpy as np

from graphnmf.evaluation.baselines import SPLIT_DESCRIPTIONS
from graphnmf.fitting.model import Step, Steps
from graphnmf.metapaths.similarity.measures import MEASURES, PathMeasure, build_avgsim
from graphnmf.metapaths.supervised.forward_selection import LogisticModel, select_groups
from graphnmf.metapaths.supervised.logistic_fusion import LogisticFusion, ResponseCurves
from graphnmf.metapaths.supervised.training_pairs import (
    LEARNING_PHASE,
    LearningError,
    Supervision,
    TrainingPairs,
    sample_training_pairs,
)
from graphnmf.schema.metapath import MetaPath
from graphnmf.schema.schema import Schema

# A path and its reverse count as one.
MAX_SELECTED_PATHS = 8
# The midpoints of the response curves, as multiples of the mean score.
_MIDPOINTS = 10.0 ** np.arange(-1, 5)
_MAX_FEATURE_CELLS = 10_000_000
# Bounds the curve heights of a path that joins almost no pairs.
_MIN_CONTRIBUTION = 0.05
_MIN_POSITIVES = 5


def fit_logistic_fusion(
    schema: Schema,
    measures: Mapping[MetaPath, PathMeasure],
    measure_name: str,
    supervision: Supervision,
) -> Steps[LogisticFusion]:
    """Fit a fusion of `measures`, all of type `measure_name`, and of AvgSim along each path."""
    paths, names = list(measures), list(dict.fromkeys([measure_name, "avgsim"]))
    max_pairs = _MAX_FEATURE_CELLS // math.prod((len(paths), len(names), len(_MIDPOINTS)))
    samples = yield from sample_training_pairs(schema, paths, supervision, max_pairs)
    labels = np.concatenate([sample.is_positive for sample in samples])
    weights = np.concatenate([sample.weights for sample in samples])
    # A link that is held out in several splits counts as one example.
    pairs = np.vstack([np.c_[sample.sources, sample.targets] for sample in samples])[labels]
    if (n_positives := len(np.unique(pairs, axis=0))) < _MIN_POSITIVES:
        raise LearningError(
            f"There are too few examples to learn weights from: {n_positives} positive pairs, "
            f"and the minimum is {_MIN_POSITIVES}."
        )
    weights *= n_positives / len(pairs)
    scores = yield from _score_samples(samples, paths, names)

    # For unordered pairs, a path and its reverse share their curves, so sim(x, y) = sim(y, x).
    yield Step(LEARNING_PHASE)
    relation = supervision.target_relation if samples[0].split != "none" else None
    is_directed = relation is not None and relation.path.is_directed
    mirrors = [p if is_directed or p.reversed not in measures else p.reversed for p in paths]
    reverse = np.array([paths.index(path) for path in mirrors])
    means = np.average(scores, axis=0, weights=weights)
    midpoints = np.where(means + means[reverse] > 0, (means + means[reverse]) / 2, 1) * _MIDPOINTS
    basis = scores + midpoints
    basis = np.divide(scores, basis, out=basis).reshape(len(scores), len(paths), -1)
    canonical = np.minimum(reverse, np.arange(len(paths)))
    unique_paths, group_ids = np.unique(canonical, return_inverse=True)
    groups = basis
    if len(unique_paths) < len(paths):
        groups = (basis.take(unique_paths, 1) + basis.take(reverse[unique_paths], 1)) / 2

    compute_features = partial(_compute_degree_features, schema, paths[0].endpoints, is_directed)
    lengths = np.array([len(paths[index]) for index in unique_paths])
    degrees = []
    for sample in samples:
        source_features, target_features = compute_features(sample.train)
        degrees.append(source_features[sample.sources] + target_features[sample.targets])
    # Top-k search uses upper bounds on normalized measures, so their curves must be monotone.
    bounds = np.repeat([-np.inf if name == "avgsim" else 0 for name in names], len(_MIDPOINTS))
    model = yield from select_groups(
        np.vstack(degrees), groups, (labels, weights), lengths, bounds, MAX_SELECTED_PATHS
    )
    path_weights, heights = _normalize_coefficients(model, groups, labels)

    path_measures = {path: [measure] for path, measure in measures.items()}
    if measure_name != "avgsim":
        for path in paths:
            path_measures[path].append((yield from build_avgsim(schema, path)))
    curves = map(ResponseCurves, midpoints, heights[group_ids].reshape(midpoints.shape))
    path_weights = (path_weights / np.bincount(group_ids))[group_ids]
    source_features, target_features = compute_features(schema)
    return LogisticFusion(
        schema,
        {path: weight for path, weight in zip(paths, path_weights, strict=True) if weight},
        path_measures,
        dict(zip(paths, curves, strict=True)),
        source_features @ model.coefficients + model.intercept,
        target_features @ model.coefficients,
        _describe_training_data(samples[0].split, n_positives),
    )


def _describe_training_data(split: str, n_positives: int) -> str:
    if split == "none":
        return "The weights are learned from the known classes, as no link to predict is named."
    return f"The weights are learned from {SPLIT_DESCRIPTIONS[split]} ({n_positives:,} pairs)."


def _score_samples(
    samples: Sequence[TrainingPairs], paths: Sequence[MetaPath], names: Sequence[str]
) -> Steps[np.ndarray]:
    """Return the scores with shape (examples, paths, measures, 1)."""
    tables = []
    for sample in samples:
        measures = []
        for path, name in product(paths, names):
            measures.append((yield from MEASURES[name](sample.train, path)))
        tables.append((yield from sample.compute_scores(measures)))
    return np.vstack(tables).reshape(-1, len(paths), len(names), 1)


def _normalize_coefficients(
    model: LogisticModel, basis: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's fraction of the absolute logit contribution, and normalized heights.

    The heights are scaled so that one group at weight 1 gives the total contribution. An unselected
    group gets equal heights.
    """
    heights = np.zeros(basis.shape[1:])
    for group, coefficients in model.group_coefficients.items():
        heights[group] = coefficients
    # Weight the positive and negative classes equally.
    class_weights = 1 / np.bincount(labels)[labels.astype(int)]
    effects = (class_weights @ np.abs(np.einsum("egf,gf->eg", basis, heights)))[:, None]
    if not effects.any():
        raise LearningError("No path separates positive from negative pairs.")
    default_effects = np.maximum((class_weights @ basis.sum(axis=2))[:, None], _MIN_CONTRIBUTION)
    is_active = effects > 0
    unit_heights = np.where(is_active, heights, 1) / np.where(is_active, effects, default_effects)
    return effects.ravel() / effects.sum(), unit_heights * effects.sum()


def _compute_degree_features(
    schema: Schema, endpoints: tuple[str, str], is_directed: bool, train: Schema
) -> list[np.ndarray]:
    """Return a node-by-feature matrix per endpoint type, from the degrees in `train`.

    There are two features for each hop of `schema` that starts at either endpoint type. Sources
    and targets of one type share their features, unless the pairs are ordered (`is_directed`).
    """
    hops = [hop for node_type in dict.fromkeys(endpoints) for hop in schema.hops[node_type]]
    features = []
    for node_type in endpoints:
        degrees = np.zeros((schema.count_nodes(node_type), len(hops)))
        for column, hop in enumerate(hops):
            if hop.source == node_type:
                degrees[:, column] = np.diff(train.get_matrix(hop).indptr)
        features.append(np.hstack([np.log1p(degrees), 1 / (1 + degrees)]))
    if is_directed and endpoints[0] == endpoints[1]:
        zeros = np.zeros_like(features[0])
        return [np.hstack([features[0], zeros]), np.hstack([zeros, features[1]])]
    return features
