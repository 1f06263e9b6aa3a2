import json
from pathlib import Path

import numpy as np

import graphnmf as gn
from dashboard.components import playback

TWO_TRIANGLES = "a,b\nb,c\na,c\nd,e\ne,f\nd,f\nc,d\n"


def test_failed_fit_shows_error_and_page_recovers(app):
    page = app("communities", sample="karate", n_communities=50)
    assert "34" in page.errors[0]
    assert page.set_widget("select_slider", "Communities (k)", "3").metrics["Communities"] == "3"
    assert not page.errors


def test_switching_tab_or_page_does_not_refit(app, monkeypatch):
    page = app().upload_file("t.csv", TWO_TRIANGLES).open_page("communities")
    monkeypatch.setattr(gn.MNMF, "steps", None)
    page.open_tab("Table").open_page("links").open_page("communities")
    assert page.metrics["Communities"] == "2"


def test_pinned_run_persists_across_pages_and_link_changes(app):
    page = app("communities").click_button("Pin run")
    page.open_page("metapaths").open_page("communities")
    assert page.find_widget("button", "Unpin")
    page = app("communities", sample="generated-planted").click_button("Pin run")
    page.set_widget("select_slider", "Noise", "0.8").open_tab("Compare", "Pinned run")
    assert page.get_table("pinned").iloc[0].tolist() == ["Network: Noise", "0.2", "0.8"]
    changed = page.get_table("was")
    assert len(changed)
    assert (changed["was"] != changed["now"]).all()


def test_community_colours_are_stable_when_k_increases(app):
    page = app("communities", sample="karate", n_communities=2)
    before = page.get_view("graph")["styles"][-1]
    page.set_widget("select_slider", "Communities (k)", "3")
    after = page.get_view("graph")["styles"][-1]
    assert len(set(after)) == 3
    assert np.mean([a == b for a, b in zip(before, after, strict=True)]) > 0.6


def decode_frames(page, name):
    """Decode the graph view's frames, which are strings with one character per node."""
    return [[ord(c) - ord("0") for c in frame] for frame in page.get_view("graph")[name] if frame]


def get_captions(page):
    return " ".join(caption.value for caption in page.caption).replace("\\", "")


def test_saturation_rises_during_fit_and_is_low_at_beta_zero(app):
    page = app("communities", sample="karate")
    saturation = np.mean(decode_frames(page, "saturations"), axis=1)
    assert saturation[0] < saturation[-1] / 2
    page.set_widget("select_slider", "Modularity weight (β)", "0")
    assert np.mean(decode_frames(page, "saturations")[-1]) < saturation[0]
    assert "membership confidence 98% → 5" in get_captions(page)


def test_caption_reports_unchanged_fit_and_splits(app):
    page = app("communities", sample="karate")
    page.set_widget("select_slider", "Max iterations", "100")
    assert "That changed nothing" in get_captions(page)
    page.set_widget("select_slider", "Communities (k)", "3")
    assert "“Mr. Hi” splits into" in get_captions(page)


def test_nonsignificant_partition_is_grey_until_requested(app):
    page = app("communities", sample="generated-planted", **{"network.noise": 1})
    assert (page.metrics["Communities"], page.metrics["Against null model"]) == (
        "1",
        "not significant",
    )
    styles, saturation = decode_frames(page, "styles")[-1], decode_frames(page, "saturations")[-1]
    assert not np.multiply(styles, saturation).any()
    page.click_button("Show the best partition anyway")
    assert int(page.metrics["Communities"]) > 4
    assert page.metrics["Against null model"] == "not significant"


def test_published_formulation_omits_unused_controls_and_keeps_colours(app, monkeypatch):
    monkeypatch.setattr(playback, "OBSERVE_BUDGET_SECONDS", np.inf)
    page = app("communities", sample="karate", n_communities=2, formulation="published")
    assert not {"Tolerance", "Resolution (γ)"} & {slider.label for slider in page.select_slider}
    *_, last_iteration, result = decode_frames(page, "styles")
    assert np.mean(np.equal(last_iteration, result)) > 0.9


def test_factor_frames_match_animation(app):
    actual = app("communities", sample="karate").open_tab("Method", "Factors").get_view("factors")
    assert len(actual["frames"]) == actual["animation"]["length"]
    assert actual["frames"] == sorted(actual["frames"])
    assert actual["panels"][4]["shape"] == [actual["frames"][-1] + 1, 34, 2]


def test_pinned_run_keeps_its_labels_and_names(app):
    page = app("communities", n_communities=8).click_button("Pin run")
    page.set_widget("select_slider", "Communities (k)", "4")
    changed = page.open_tab("Compare", "Pinned run").get_table("was")
    pinned = gn.MNMF(8).fit(gn.load_sample("les-miserables")).memberships().set_index("id")
    expected = pinned["community"].astype(str) + " · " + pinned["community_name"]
    assert changed["was"].tolist() == expected[changed["id"]].tolist() != []


def test_known_classes_tab_shows_embedding_accuracies(app):
    actual = (
        app("communities", sample="karate")
        .open_tab("Evaluation", "Known classes")
        .get_table("measure")
    )
    expected = gn.communities.embedding_scores(gn.MNMF().fit(gn.load_sample("karate")))
    assert actual["value"].tolist()[2:] == list(expected.values())


def test_explanation_table_matches_benchmarks(app):
    page = app("communities", sample="karate").open_tab("Method", "How it works")
    (table,) = (text.value for text in page.markdown if "| paper |" in text.value)
    assert "| polblogs | k-means |" in table
    assert "| 0.828 |" in table
    assert "lastfm" not in table
    benchmarks = (Path(__file__).parents[2] / "docs" / "benchmarks.md").read_text("utf-8")
    rows = table[table.index("| network | protocol |") :].splitlines()
    assert set(rows) <= set(benchmarks.splitlines())


def test_search_curve_ends_at_the_headline_modularity(app):
    page = app("communities", sample="karate").open_tab("Method", "Loss terms")
    *visited, result = json.loads(page.get_view("search")["figure"])["data"][0]["y"]
    assert f"{result:.3f}" == page.metrics["Modularity"]
    assert round(max(visited), 4) == 0.4449  # The optimum of the weighted karate club.


def test_auto_parameters_show_their_fitted_values(app):
    page = app("communities", sample="karate", resolution=1)
    values = [caption.value for caption in page.sidebar.caption]
    assert values[0] == f"\\= {page.metrics['Communities']}"
