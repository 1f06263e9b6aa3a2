import json
from unittest.mock import Mock

import pandas as pd
import pytest

import graphnmf as gn
from dashboard.panels.links import headline

TWO_TRIANGLES = "a,b\nb,c\na,c\nd,e\ne,f\nd,f\nc,d\n"


def test_prediction_below_weight_threshold_is_marked_not_new(app):
    page = app().upload_file("w.csv", "a,b,5\nb,c,5\na,c,1\nc,d,5\n")
    assert page.set_widget("select_slider", "Minimum weight", "5").metrics["Links"] == "3 of 4"
    new = page.open_page("links").get_table("new").set_index(["source", "target"])["new"]
    assert (new["a", "c"], new["b", "d"]) == (False, True)
    unfiltered = app().upload_file("w.csv", "a,b,5\nb,c,5\nc,d,5\n").open_page("links")
    assert "new" not in unfiltered.get_table("score")


def test_pairs_without_supporting_paths_are_not_predicted(app):
    page = app().upload_file("t.csv", TWO_TRIANGLES).open_page("links")
    page.set_widget("selectbox", "Method", "WCN")
    assert len(page.get_table("score")) == 4


def test_leaderboard_matches_api_and_button_selects_best_method(app):
    page = app("links", sample="southern-women", method="NMF", n_components=1, random_state=2)
    leaderboard = page.open_tab("Evaluation", "Baselines").get_table("precision")
    assert leaderboard["method"].str.contains("^(?:r|WMI-)?W(?:CN|AA|RA)$").sum() == 1
    page.set_widget("toggle", "Show all 9 local similarity indices", True)
    leaderboard = page.get_table("precision")
    model = gn.NMF(n_components=1, random_state=2)
    expected = gn.compare(model, gn.load_sample("southern-women"))
    pd.testing.assert_frame_equal(leaderboard, expected, check_dtype=False)
    assert any("(K) 1" in caption.value.replace("\\", "") for caption in page.caption)
    winner = leaderboard["method"].iloc[0]
    page.click_button(f"Switch to {winner}")
    assert page.find_widget("selectbox", "Method").value == winner


def get_captions(page):
    return " ".join(caption.value.replace("\\", "") for caption in page.caption)


def test_relation_selector_sets_target_relation(app):
    rows = "a,b,likes\nb,c,likes\nc,d,likes\na,c,knows\nb,d,knows\n"
    page = app().upload_file("r.csv", "source,target,relation\n" + rows).open_page("links")
    assert "predicting links of any type" in get_captions(page)
    assert len(page.get_table("score")) == 1
    page.set_widget("selectbox", "Link to predict", "likes").set_widget(
        "selectbox", "Method", "WCN"
    )
    top = page.get_table("score")
    assert set(top["source"] + top["target"]) == {"ac", "bd", "ad"}


def test_split_is_described_and_small_test_set_shows_hit_count(app):
    rows = "a,b,2001\nb,c,2001\nc,d,2002\nd,e,2002\na,c,2003\n"
    page = app().upload_file("y.csv", "source,target,year\n" + rows).open_page("links")
    assert "links first made from 2003 on" in get_captions(page)
    assert page.metrics["Precision@L"].endswith(" of 1")
    rates = {page.metrics[label] for label in ("Avg. precision", "Recall@10", "AUC")}
    assert rates == {"–"}
    assert "hit_rate" not in page.get_table("score")
    assert "not forecasting" in get_captions(page.set_widget("selectbox", "Test split", "random"))


def click_prediction(page, index, title="Top predicted links"):
    page.button(key=f"ranked-{title}-{index}").click()
    return page.run()


def get_text(page):
    return " ".join(element.value.replace("\\", "") for element in page.markdown)


def test_node_shows_its_predictions_both_ways_with_the_cold_start_accuracy(app):
    page = app("links", sample="advice").set_widget("text_input", "Search nodes", "E121")
    assert "Choose node attributes" in get_captions(page)
    page.set_widget("multiselect", "Node attributes", ["department", "skills"])
    model = gn.WNMF(attributes=["department", "skills"]).fit(page.session.network)
    expected = pd.concat(model.top_links(10, "E121", side) for side in ("out", "in"))
    pairs = page.get_table("score")[["source", "target"]]
    assert pairs.values.tolist() == expected[["source", "target"]].values.tolist()
    assert model.assess_cold_start("E121").in_words in get_captions(page)
    click_prediction(page, 0, "Would link to")
    assert page.subheader[0].value.replace("\\", "") == " → ".join(pairs.iloc[0])
    assert "department" in get_text(page)


def test_chart_has_the_training_and_the_held_out_loss(app):
    training, held_out = json.loads(app("links", sample="flights").get_view("loss")["figure"])[
        "data"
    ]
    assert training["y"][-1] < training["y"][0]
    assert training["y"][-1] < held_out["y"][-1] < 0.5


def test_selected_link_shows_its_supporting_paths(app):
    page = app("links", sample="les-miserables")
    row = page.get_table("score").iloc[2]
    common = gn.links.common_neighbours(page.session.network, row["source"], row["target"])
    text = get_text(click_prediction(page, 2))
    assert all(f"→ {name} →" in text for name in common["name"].head(6))
    assert f"{len(common)} supporting paths" in get_captions(page)
    assert not page.click_button("Close").subheader


def test_false_positives_match_api(app):
    page = app("links", sample="les-miserables", method="WRA").open_tab("Evaluation", "Test set")
    listed = page.set_widget("pills", "Show", ["false positives"]).get_table("outcome")
    split = gn.links.split_links(page.session.network)
    expected = gn.links.assess(gn.WRA().fit(split.train), split).false_alarms
    actual, expected = (sorted(table["source"] + table["target"]) for table in (listed, expected))
    assert actual == expected


def test_baselines_and_model_share_one_split(app, monkeypatch):
    make_split, evaluate = (
        Mock(wraps=headline.make_model_split),
        Mock(wraps=headline.baseline_steps),
    )
    monkeypatch.setattr(headline, "make_model_split", make_split)
    monkeypatch.setattr(headline, "baseline_steps", evaluate)
    page = app().upload_file("t.csv", TWO_TRIANGLES).open_page("links")
    page.set_widget("selectbox", "Method", "WCN")
    assert "strongest simple baseline" in get_captions(page)
    assert (make_split.call_count, evaluate.call_count) == (1, 1)


MEASURE_LABELS = {
    "average_precision": "Avg. precision",
    "precision": "Precision@L",
    "recall_at_10": "Recall@10",
    "auc": "AUC",
}


def get_references(page):
    return {metric.label: metric.delta.replace("\\", "") for metric in page.metric}


@pytest.mark.parametrize("protocol", [{}, {"cv_folds": 3}, {"split": "node"}])
def test_headline_matches_api(app, protocol):
    page = app("links", sample="les-miserables", method="NMF", n_components=4, **protocol)
    model, network = gn.NMF(n_components=4), gn.load_sample("les-miserables")
    runs = gn.evaluate(model, network, n_splits=1, **protocol)
    for measure, label in MEASURE_LABELS.items():
        assert page.metrics[label] == f"{runs[measure].mean():.3f}"
    assert f"found {runs['hits'].sum()} of {runs['hidden'].sum()}" in get_captions(page)
    n_unscored = runs["unscored"].sum()
    assert (f"{n_unscored} could not be scored" in get_captions(page)) == (n_unscored > 0)


def test_headline_shows_each_winning_baseline(app):
    page = app("links", sample="les-miserables", method="NMF", n_components=1)
    rows = gn.links.evaluate_baselines(gn.links.split_links(page.session.network)).rows
    references = get_references(page)
    for measure, label in MEASURE_LABELS.items():
        assert references[label].endswith(f"wins: {max(r[measure] for r in rows.values()):.3f}")
    assert "A baseline wins" in get_captions(page)


def test_method_is_not_its_own_baseline(app):
    split = gn.links.split_links(gn.load_sample("les-miserables"))
    strongest = gn.links.evaluate_baselines(split).strongest
    page = app("links", sample="les-miserables", method=strongest)
    name, *rest = get_references(page)["Avg. precision"].split()
    assert name != strongest
    assert "wins:" not in rest


def test_random_split_shows_pooled_curve_and_no_rate_in_rows(app):
    page = app("links", sample="les-miserables", method="WRA")
    assert not any("hit_rate" in table.value for table in page.dataframe)
    assert not any(
        "Temporal" in title for title in page.find_widget("selectbox", "Test split").options
    )
    band, line = json.loads(
        page.open_tab("Evaluation", "Test set").get_view("precision-by-rank")["figure"]
    )["data"]
    expected = gn.links.hit_rates(gn.WRA(), page.session.network)
    assert line["y"] == expected["hit_rate"].tolist()
    assert band["y"] == [*expected["high"], *expected["low"][::-1]]
    assert "missing at random" in get_captions(page)


def get_relation_labels(page, column):
    table = next(table for table in page.dataframe if column in table.value)
    assert "existing_relations" in (table.proto.column_order or table.value)
    options = json.loads(table.proto.columns)["existing_relations"]["type_config"]["options"]
    return {option["label"] for option in options} - {""}


def test_pair_linked_by_another_relation_is_marked_in_every_list(app):
    treats = [f"drug{i},disease{j},treats" for i in range(6) for j in range(6) if i or j]
    rows = ["source,target,relation", *treats, "drug0,disease0,palliates"]
    page = app().upload_file("r.csv", "\n".join(rows)).open_page("links")
    page.set_widget("selectbox", "Link to predict", "treats").set_widget(
        "selectbox", "Method", "L3"
    )
    assert get_relation_labels(page, "through") == {"Already palliates"}
    page.click_button("Pin run").open_tab("Compare")
    assert "(already palliates)" in page.get_view("sequence")["diagram"]
    # The pair is the only candidate that is no test link, so it is in the top L unless it is last.
    page.set_widget("select_slider", "Training fraction", "0.5")
    page.open_tab("Evaluation", "Test set").set_widget("pills", "Show", ["false positives"])
    assert get_relation_labels(page, "outcome") == {"Already palliates"}
    assert "Already palliates" in get_text(click_prediction(page, 0))
