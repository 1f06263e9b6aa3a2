import numpy as np
import pytest

import graphnmf as gn
from graphnmf.links import split_links
from graphnmf.links.evaluation import run_holdout
from graphnmf.links.holdout_loss import make_loss_function


def test_losses_match_the_dense_brier_scores(clustered):
    split = split_links(clustered)
    model = gn.NMF().fit(split.train)
    scores = model.score_matrix().to_numpy().clip(0, 1)
    train, test = (network.adjacency.toarray() > 0 for network in (split.train, split.hidden))
    negative_error = np.mean(scores[np.triu(~train & ~test, 1)] ** 2)
    expected = [(np.mean((1 - scores[mask]) ** 2) + negative_error) / 2 for mask in (train, test)]
    assert make_loss_function(split)(model.ranking_) == pytest.approx(expected, rel=1e-5)


def test_only_the_held_out_loss_reveals_overfitting(clustered):
    split = split_links(clustered)
    steps = run_holdout(gn.NMF(n_components=60, alpha=0.0), split, make_loss_function(split))
    first, *_, last = (step.state() for step in steps if step.terms)
    assert last.training < first.training
    assert last.held_out > first.held_out
