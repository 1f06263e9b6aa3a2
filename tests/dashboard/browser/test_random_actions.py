"""Monkey test: two sessions perform random actions in Chromium, and must match the API."""

import os
import random
import re
from collections import Counter
from contextlib import suppress
from functools import cache
from itertools import cycle
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
from playwright.sync_api import Error

import graphnmf as gn
from benchmarks.browser_driver import download_file, open_tab, wait_until_idle
from graphnmf.io import serialize_table
from graphnmf.links import tuned_by

N_ACTIONS = int(os.environ.get("GRAPHNMF_MOVES", 200))
PAGES = ["Communities", "Link prediction", "Meta-paths"]
NETWORKS = ["Southern Women", "Bibliography (synthetic)", "Advice network", "authors.graphml"]
# The comparisons with baselines are slow, and are tested separately.
SLOW_TAB = "Evaluation"
# More communities than nodes, or length limits that exclude every meta-path.
EXPECTED_ERRORS = ("there cannot be", "There is no meta-path")
QUERY_TITLE = re.compile(r"(?:Most similar to|Predicted links from) (.+?)(?: to \w+ nodes)?$")
ACTION_TIMEOUT_MS = 1500


def choose_element(locator, rng):
    """Return a random visible match of `locator`. Raise IndexError if there is none."""
    return rng.choice(locator.filter(visible=True).all())


def click_element(locator, rng):
    choose_element(locator, rng).click(timeout=ACTION_TIMEOUT_MS)


def choose_option(page, rng, label, option=None):
    click_element(page.get_by_role("combobox", name=label), rng)
    try:
        options = page.get_by_role("option", name=option).filter(visible=True)
        options.first.wait_for(timeout=ACTION_TIMEOUT_MS)
        click_element(options, rng)
    finally:
        # An open list hides the rest of the page from role-based locators.
        page.keyboard.press("Escape")


def move_slider(page, rng):
    slider = choose_element(page.get_by_test_id("stSidebar").get_by_role("slider"), rng)
    for _ in range(rng.randint(1, 4)):
        slider.press(
            rng.choice(["ArrowLeft", "ArrowRight", "ArrowRight"]), timeout=ACTION_TIMEOUT_MS
        )
        page.wait_for_timeout(rng.choice([0, 60, 250]))


def search_node(page, rng):
    field = choose_element(page.get_by_role("searchbox"), rng)
    query = rng.choice([f"author {rng.randint(1, 1600)}", f"E{rng.randint(115, 125)}", "nobody"])
    field.fill(query, timeout=ACTION_TIMEOUT_MS)
    field.press("Enter", timeout=ACTION_TIMEOUT_MS)


def select_result(page, rng):
    """Click a community, a predicted link, a similar node or a meta-path."""
    lists = page.locator(".gn-legend, [class*=st-key-ranked-list], .gn-results, .gn-weights")
    click_element(lists.get_by_role("button"), rng)


def select_attribute(page, rng):
    choose_option(page, rng, "Node attributes")


def change_selectbox(page, rng):
    labels = "Colour nodes by|Size nodes by|Path weights|Target type|Link to predict|Test split"
    choose_option(page, rng, re.compile(labels))


def edit_path_weight(page, rng):
    field = choose_element(page.get_by_role("spinbutton", name="Weight of"), rng)
    field.fill(str(rng.randint(1, 3)), timeout=ACTION_TIMEOUT_MS)
    field.press("Enter", timeout=ACTION_TIMEOUT_MS)


def click_button(page, rng):
    click_element(page.get_by_role("button", name=re.compile("Pin run|Unpin|Reset to|^Close")), rng)


def select_tab(page, rng):
    click_element(page.get_by_role("tab").filter(has_not_text=SLOW_TAB), rng)


def select_section(page, rng):
    click_element(page.get_by_role("radiogroup", name="Section of").get_by_role("radio"), rng)


def select_network(page, rng):
    choose_option(page, rng, re.compile("^Network$"), rng.choice(NETWORKS))


def select_page(page, rng):
    page.get_by_role("link", name=rng.choice(PAGES), exact=True).click(timeout=ACTION_TIMEOUT_MS)


def toggle_advanced(page, rng):
    click_element(page.get_by_text("Advanced", exact=True), rng)


def reload_page(page, _):
    page.reload()
    wait_until_idle(page)


ACTION_WEIGHTS = {
    move_slider: 9,
    search_node: 3,
    select_result: 3,
    select_attribute: 2,
    edit_path_weight: 2,
    change_selectbox: 2,
    click_button: 2,
    select_tab: 3,
    select_section: 2,
    select_network: 2,
    select_page: 4,
    toggle_advanced: 1,
    reload_page: 1,
}


def check_table(page, load_network, directory):
    """Assert that the page's table equals the API's, and return whether there was a table."""
    wait_until_idle(page)
    assert page.get_by_test_id("stException").count() == 0
    if page.get_by_text("Meta-paths need nodes of known types").count():
        return False
    if errors := page.get_by_test_id("stAlertContentError").all_inner_texts():
        assert all(any(phrase in error for phrase in EXPECTED_ERRORS) for error in errors), errors
        return False
    task = urlsplit(page.url).path[1:]
    # On Link prediction, the table follows the selected node.
    if task == "links" and (close := page.get_by_role("button", name="Close", exact=True)).count():
        close.click()
        wait_until_idle(page)
    if not page.get_by_role("tab", name="Table", selected=True).count():
        open_tab(page, "Table")
    sections = page.get_by_role("radiogroup", name="Section of").get_by_role("radio")
    if sections.count() and not sections.first.is_checked():
        open_tab(page, "Table", sections.first.inner_text())
    query = dict(parse_qsl(urlsplit(page.url).query))
    settings = gn.Settings(task).with_text(query)
    network = settings.prepare_network(load_network(query["sample"]))
    model = settings.model().fit(tuned_by(network, settings.split) if settings.split else network)
    if task == "metapaths":
        title = page.get_by_role("heading", name=QUERY_TITLE).inner_text()
        expected = model.most_similar(QUERY_TITLE.match(title)[1], 20)
    else:
        expected = model.summary() if task == "communities" else model.predictions(100)
    if expected.empty:
        return False
    (directory / "expected.csv").write_bytes(serialize_table(expected, "csv"))
    actual = pd.read_csv(download_file(page, "CSV", directory))
    expected = pd.read_csv(directory / "expected.csv")
    # The page adds the held-out precision and, once it is ready, the stability.
    actual = actual.drop(columns=["hit_rate", "stability"], errors="ignore")
    pd.testing.assert_frame_equal(actual, expected, obj=page.url)
    return True


def test_table_matches_api_after_random_actions(open_url, course, tmp_path):
    @cache
    def load_network(key):
        return gn.load_sample(key) if key in gn.SAMPLES else gn.read_network(course / key)

    rng, action_counts, n_checked = random.Random(0), Counter(), 0
    pages = [open_url("metapaths?sample=authors.graphml"), open_url("links?sample=advice")]
    actions, weights, next_pages = list(ACTION_WEIGHTS), list(ACTION_WEIGHTS.values()), cycle(pages)
    while action_counts.total() < N_ACTIONS:
        page, unused = next(next_pages), [action for action in actions if not action_counts[action]]
        for action in [*unused, *rng.choices(actions, weights, k=rng.randint(3, 12))]:
            # A rerun may remove a control before the action reaches it.
            with suppress(Error, IndexError):
                action(page, random.Random(rng.random()))
                action_counts[action] += 1
        try:
            n_checked += check_table(page, load_network, tmp_path)
        except Exception as error:
            count, text = action_counts.total(), page.inner_text("body")
            error.add_note(f"After {count} actions, at {page.url}:\n{text}")
            raise
    assert n_checked > N_ACTIONS // 15
    # An action that never succeeds has lost its control.
    assert action_counts.keys() == ACTION_WEIGHTS.keys()
