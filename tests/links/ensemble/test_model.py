import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import graphnmf as gn
from graphnmf.links.ensemble.classifier import Classifier, TrainingSet, _compute_gradients


def test_classifier_recovers_logits_from_subsampled_negatives():
    rng = np.random.default_rng(0)
    features = rng.lognormal(size=(200_000, 2)).astype(np.float32)
    logits = -1 - np.abs(np.log(features[:, 0] / features[:, 1]))
    is_link = rng.random(len(logits)) < expit(logits)
    kept = is_link | (rng.random(len(logits)) < 0.1)
    offsets = np.full(kept.sum(), np.log(10), np.float32)
    examples = TrainingSet(features[kept], is_link[kept], offsets)
    classifier = Classifier(examples.features, rng)
    losses = [sum(terms.values()) for terms in classifier.train(examples, rng, 10)]
    assert losses[-1] < losses[0]
    assert np.median(np.abs(classifier.compute_logits(features) - logits)) < 0.15


def test_ensemble_outperforms_wnmf_and_wra():
    flights = gn.load_sample("flights")
    ensemble, *baselines = (
        gn.evaluate(model, flights, n_splits=2).mean(numeric_only=True)
        for model in (gn.LinkEnsemble(), gn.WNMF(), gn.WRA())
    )
    assert all(ensemble["auc"] > baseline["auc"] + 0.005 for baseline in baselines)
    assert ensemble["precision"] > baselines[-1]["precision"]


def test_n_folds_changes_scores(triangles):
    few, many = (gn.LinkEnsemble(n_folds=n).fit(triangles).top_links()["score"] for n in (1, 10))
    assert not np.allclose(few, many)


def test_formulation_is_not_a_parameter(triangles):
    with pytest.raises(gn.InputError, match="no parameter “formulation”"):
        gn.LinkEnsemble().set_params(formulation="published").fit(triangles)


def test_classifier_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    features = rng.lognormal(size=(50, 3)).astype(np.float32)
    classifier = Classifier(features, rng)
    classifier.parameters += 0.1 * rng.standard_normal(len(classifier.parameters), np.float32)
    inputs = classifier._transform_features(features)
    examples = inputs, rng.random(50) < 0.5, rng.random(50, np.float32)
    gradients = _compute_gradients(classifier.parameters, examples, np.arange(50))
    initial, errors = classifier.parameters.copy(), []
    for step in (1e-3, -1e-3):
        classifier.parameters = initial + np.float32(step) * np.sign(gradients)
        errors.append(classifier._compute_loss_terms(*examples)["error"])
    assert (errors[0] - errors[1]) / 2e-3 == pytest.approx(np.abs(gradients).sum(), rel=0.01)


def test_directed_ensemble_learns_reciprocation():
    rng = np.random.default_rng(0)
    low, high = np.sort(rng.integers(100, size=(2, 500)), axis=0)
    # Every link runs upwards, and the links of the even nodes are returned.
    is_returned = high % 2 == 0
    sources, targets = np.r_[low, high[is_returned]], np.r_[high, low[is_returned]]
    edges = pd.DataFrame({"source": sources, "target": targets}).query("source != target")
    split = gn.links.split_links(gn.as_network(edges.drop_duplicates()))
    model = gn.LinkEnsemble(n_folds=3).fit(split.train)
    assert model.directed_
    table = model.predictions(30)
    assert table["through"].str.startswith("the reverse link").all()
    assert gn.links.assess(model, split).measures["precision"] > 0.5
