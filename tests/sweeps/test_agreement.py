import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import graphnmf as gn
from graphnmf.sweeps.effects import compute_colour_scale


def list_top_pairs(model, network, n):
    table = model.fit(network).top_links(n)
    return list(zip(table["source"], table["target"], strict=True))


def test_network_without_classes_opens_on_ari_with_the_base_result():
    network, base = gn.load_sample("les-miserables"), gn.MNMF(8, max_iter=1)
    plan = gn.Sweep(base, network, {"n_communities": [3, 8]}, seeds=2)
    list(plan.rows())
    assert plan.measure == "agreement"
    reference = base.clone().fit(network).labels_
    for row in plan.table().to_dict("records"):
        labels = plan.model_at(row).fit(network).labels_
        assert row["agreement"] == pytest.approx(adjusted_rand_score(reference, labels))
    expected = gn.evaluate_stability(base, network).agreement
    assert np.mean(plan.seed_agreements) == pytest.approx(expected)
    assert expected < 1
    assert "Grey: seed noise" in gn.plot.sweep(plan).get_supxlabel()


def test_link_stability_counts_the_selected_runs_on_the_whole_network():
    network = gn.load_sample("les-miserables")
    plan = gn.Sweep(gn.WNMF(), network, {"alpha": [0.3, 3, 30]}, 2, "agreement")
    list(plan.rows())
    top = list_top_pairs(gn.WNMF(), network, 20)
    models = [gn.WNMF(alpha=alpha, random_state=seed) for alpha in (0.3, 3) for seed in (0, 1)]
    lists = [list_top_pairs(model, network, 20) for model in models]
    expected = [np.mean([pair in other for other in lists]) for pair in top]
    items = plan.compute_stability(20, alpha=[0.3, 3]).items
    assert items["stability"].tolist() == expected
    assert ((items["worst_rank"] <= 20) == (items["stability"] == 1)).all()
    assert 0 < np.mean(expected) < 1


def test_agreement_is_kept_where_the_holdout_fails(triangles):
    table = gn.sweep(gn.WRA(), triangles, {"split": ["future"]}, 1, measure="agreement")
    assert table["error"].notna().all()
    assert table["agreement"].tolist() == [1]


@pytest.mark.parametrize(("effect", "is_noise"), [(0.01, True), (1, False)])
def test_colour_scale_spans_the_seed_noise(effect, is_noise):
    runs = pd.DataFrame({"x": [0, 0, 1, 1], "score": [0, 0.2, effect, effect + 0.2]})
    scale = compute_colour_scale(runs, ["x"], "score")
    assert scale.is_noise == is_noise
    assert scale.high - scale.low == pytest.approx(max(effect, 4 * np.std([0, 0.2], ddof=1)))
