import gc
import json
import weakref
from io import BytesIO
from unittest.mock import Mock

import pandas as pd
import pytest
from click.testing import CliRunner

import graphnmf as gn
from benchmarks.browser_driver import wait_until_idle
from dashboard.panels.metapaths import results_table
from graphnmf.cli import main
from graphnmf.metapaths.calibration import fit_calibrations, hit_rates


def get_path_rows(page):
    return page.get_view("metapaths/weights")["rows"]


def get_weights(page):
    return {row["path"]: row["weight"] for row in get_path_rows(page)}


def get_results(page):
    return page.get_view("metapaths/results")["rows"]


def get_result_labels(page):
    return [row["name"] for row in get_results(page)]


def get_captions(page):
    return [caption.value.replace("\\", "") for caption in page.caption]


def test_untyped_network_suggests_a_sample(app):
    page = app("metapaths", sample="karate")
    assert "types" in page.info[-1].value
    assert page.click_button("Open the sample “Countries”").metrics["Paths kept"]


def test_manual_weights_reset_when_paths_change(app):
    page = app("metapaths", sample="bibliography", weighting='{"APVPA": 1}')
    assert page.metrics["Paths kept"] == "1 of 4"
    page.set_widget("select_slider", "Maximum path length (l)", "3")
    assert page.metrics["Paths kept"] == "1 of 1"


def test_weight_edit_that_arrives_after_the_paths_changed_is_ignored(app, monkeypatch):
    monkeypatch.setattr("dashboard.panels.metapaths.weights.mount_view", mount_view := Mock())
    page = app("metapaths", sample="bibliography")
    _, _, data, handle_event = mount_view.call_args.args
    page.set_widget("selectbox", "Target type", "venue")
    handle_event({"weights": [[data["rows"][0]["path"], 2]]})
    assert not page.run().errors


def test_changing_delta_or_weighting_does_not_retrain(app):
    page = app("metapaths", sample="bibliography")
    animation = page.get_view("loss")["animation"]
    assert (
        page.set_widget("select_slider", "Probability threshold (δ)", "1").metrics["Paths kept"]
        == "1 of 4"
    )
    page.set_widget("selectbox", "Path weights", "equal")
    assert list(get_weights(page).values()) == [0.25] * 4
    assert page.get_view("loss")["animation"] == animation


def test_saved_settings_reproduce_weights_in_cli(app, tmp_path):
    page = app("metapaths", sample="bibliography", projection="APA", min_weight=2, delta=0.9)
    settings_path, weights = tmp_path / "s.json", tmp_path / "w.csv"
    settings_path.write_bytes(page.session.get_settings("metapaths").to_json())
    arguments = ["metapaths", "bibliography", f"--settings={settings_path}", f"--weights={weights}"]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    actual = pd.read_csv(weights).set_index("path")["weight"]
    assert get_weights(page) == pytest.approx(actual.to_dict())


def test_known_links_are_marked_or_excluded(app):
    page = app("metapaths")
    assert page.find_widget("selectbox", "Link to predict").value == "auto = borders"
    marked = {row["name"] for row in get_results(page) if row["mark"] == "known"}
    assert marked == {"Austria", "France", "Germany", "Italy"}
    page.set_widget("toggle", "Exclude known links", True)
    assert not marked & set(get_result_labels(page))


def test_target_relation_sets_types_and_resets_when_they_change(app):
    page = app("metapaths", max_length=3).set_widget("selectbox", "Link to predict", "speaks")
    types = [page.find_widget("selectbox", label).value for label in ("Source type", "Target type")]
    assert types == ["country", "language"]
    assert "German" in get_result_labels(page)
    page.set_widget("selectbox", "Target type", "country")
    assert page.find_widget("selectbox", "Link to predict").value == "auto = borders"


def test_precision_curve_follows_delta_without_refitting(app, monkeypatch):
    fit = Mock(wraps=fit_calibrations)
    monkeypatch.setattr(results_table, "fit_calibrations", fit)
    page = app("metapaths", max_length=3)
    assert not fit.called
    page.open_tab("Evaluation", "Precision by rank")
    page.set_widget("select_slider", "Probability threshold (δ)", "1")
    rates = hit_rates(gn.MultiWPathSim(max_length=3, delta=1), gn.load_sample("countries"), 20)
    curve = json.loads(page.get_view("path-precision")["figure"])["data"][-1]
    assert curve["y"] == rates["hit_rate"].tolist()
    assert not page.dataframe
    assert fit.call_count == 1


def test_link_prediction_opens_on_learned_weights_beside_a_baseline(app):
    page = app("metapaths", relation="speaks", max_length=3)
    assert page.find_widget("selectbox", "Path weights").options[0] == "auto = learned"
    assert page.subheader[0].value == "Predicted links from Switzerland to language nodes"
    assert page.metric[0].delta.startswith(("L3", "PathSim", "HeteSim", "AvgSim"))
    model = gn.MultiWPathSim(relation="speaks", max_length=3)
    expected = gn.evaluate(model, gn.load_sample("countries"), 1)["average_precision"][0]
    assert page.metrics["Avg. precision"] == f"{expected:.3f}"
    page.set_widget("selectbox", "Path weights", "cbow")
    assert page.metrics["Avg. precision"] != f"{expected:.3f}"
    assert page.find_widget("select_slider", "Probability threshold (δ)").value == "0.3"


def test_paths_keep_their_colours_when_others_are_dropped(app):
    def get_colours():
        return {row["path"]: row["colour"] for row in get_path_rows(page) if row["colour"]}

    page = app("metapaths", max_length=4)
    before = get_colours()
    page.set_widget("select_slider", "Probability threshold (δ)", "0.9")
    assert get_colours().items() < before.items()


def test_custom_path_placeholders_are_valid_paths(app):
    page = app("metapaths", sample="bird-strikes")
    examples = page.find_widget("text_area", "Custom meta-paths").placeholder
    assert page.set_widget("text_area", "Custom meta-paths", examples.lower()).errors == []
    assert page.metrics["Paths kept"].endswith("of 2")


def test_evaluation_describes_split_and_lists_published_margins(app):
    page = app("metapaths", relation="speaks", max_length=2).open_tab("Evaluation")
    text = " ".join(text.value for text in page.markdown).replace("\\", "")
    assert "country –speaks– language. Tested on links held out at random" in text
    assert page.find_widget("segmented_control", "Test split").options == ["auto", "random", "node"]
    auc, margins = page.get_table("auc").set_index("method")["auc"], page.get_table("paper")
    margin = 100 * (auc["CBOW weights"] - auc["HeteSim"])
    assert page.get_view("metapaths/chains")["chain"]["steps"] == [["borders", 0], ["speaks", 0]]
    assert margins.iloc[0].tolist() == ["AUC", "HeteSim", 3.52, margin]


def test_top_10_download_matches_api(app):
    page = app("metapaths", max_length=2).set_widget("toggle", "Exclude known links", True)
    page.open_tab("Export").app_test.button("download-top-10-per-node.csv").click()
    (file,) = page.run().session_state["downloads"].values()
    expected = gn.MultiWPathSim(max_length=2).fit(gn.load_sample("countries"))
    targets = expected.top_similar(new_only=True)["target"]
    assert pd.read_csv(BytesIO(file.data))["target"].tolist() == targets.tolist()


def test_session_releases_replaced_fits(app, monkeypatch):
    monkeypatch.setattr("dashboard.session.state.SessionState.can_share_results", False)
    # No other test uses this seed, so the fit is not in the cache that sessions share.
    page = app("metapaths", sample="southern-women", random_state=19).click_button("Pin run")
    first = weakref.ref(page.session.node_state.pinned_runs["metapaths"].model)
    page.click_button("Unpin")
    for option in page.find_widget("select_slider", "Probability threshold (δ)").options[1:4]:
        page.set_widget("select_slider", "Probability threshold (δ)", option)
    gc.collect()
    assert first() is None


def test_search_changes_the_query(app):
    page = app("metapaths", max_length=2).set_widget("text_input", "Search country nodes", "peru")
    assert page.subheader[0].value == "Most similar to Peru"


def test_bars_sum_to_the_scores_in_the_colours_of_the_legend(app):
    page = app("metapaths")
    legend = page.get_view("metapaths/weights")
    colours = {row["colour"] for row in [*legend["rows"][:8], legend["other"]]}
    for row in get_results(page):
        assert {segment["colour"] for segment in row["segments"]} <= colours
        assert sum(segment["value"] for segment in row["segments"]) == pytest.approx(row["score"])


def test_controls_without_an_effect_say_why(app):
    page = app("metapaths", sample="bird-strikes")
    relative = gn.MultiWPathSim().fit(gn.load_sample("bird-strikes")).paths_["relative"]
    highest = int(100 * relative[relative > 0].min()) / 100
    assert f"Any δ from 0.01 to {highest} keeps the same 2 paths." in get_captions(page)
    assert "No path from airport to airport has 5 links." in get_captions(page)
    assert "No path of 2 links is kept." in get_captions(page)


def test_temporal_split_is_dropped_without_times(app):
    page = app("metapaths", max_length=2, split="future")
    assert not page.errors
    assert page.session.task_settings["metapaths"].build_protocol().split == "auto"


def test_empty_result_offers_a_way_on(app):
    weighting = '{"airport-strike-airport": 1}'
    page = app("metapaths", sample="bird-strikes", weighting=weighting)
    assert "No kept meta" in page.info[0].value
    assert len(get_results(page.click_button("Keep all paths"))) == 10


def test_results_and_download_have_their_stability(app):
    page = app("metapaths", sample="southern-women")
    page.wait_for_background_jobs()
    model, network = gn.MultiWPathSim(), gn.load_sample("southern-women")
    expected = gn.evaluate_stability(model, network)
    assert page.metrics["Seed agreement"].startswith(f"{expected.agreement:.2f}")
    assert None not in [row["stability"] for row in get_results(page)]
    page.open_tab("Export").app_test.button("download-top-10-per-node.csv").click()
    (file,) = page.run().session_state["downloads"].values()
    actual = pd.read_csv(BytesIO(file.data))["stability"]
    assert actual.mean() == pytest.approx(expected.items["stability"].mean())


def test_keyboard_selects_a_result_and_edits_a_weight_above_the_fold(open_url):
    page = open_url("metapaths?max_length=3")
    for selector in ".gn-results", ".gn-weights":
        box = page.locator(selector).bounding_box()
        assert box["y"] + box["height"] <= 720
    page.locator(".gn-results button").filter(has_text="Italy").press("Enter")
    page.locator(".gn-chains .gn-chip").filter(has_text="Italy").first.wait_for()
    name = "Weight of country –speaks– language –speaks– country"
    field = page.get_by_role("spinbutton", name=name, exact=True)
    others = 1 - float(field.input_value())
    field.select_text()
    field.press_sequentially("3")
    field.press("Enter")
    page.wait_for_function("location.search.includes('weighting=')", timeout=30_000)
    wait_until_idle(page)
    assert float(field.input_value()) == pytest.approx(3 / (3 + others), abs=0.002)
    assert field.evaluate("field => field === document.activeElement")
    page.get_by_role("button", name="Close", exact=True).click()
    page.locator(".gn-chains").wait_for(state="detached")
