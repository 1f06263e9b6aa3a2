"""Session persistence across reloads and server restarts, in Chromium."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import graphnmf as gn
from benchmarks.browser_driver import (
    Server,
    create_page,
    locate_metric,
    open_page,
    open_tab,
    run_server,
    upload_files,
    wait_until_idle,
)
from benchmarks.simulated_users import build_slider_state, connect_user
from graphnmf.experiment.project import DataFile, Project

TRIANGLES = "a,b\nb,c\na,c\nd,e\ne,f\nd,f\nc,d\nf,g\n"
READ_STORAGE_JS = """() => new Promise(done => {
    indexedDB.open("graphnmf").onsuccess = ({ target }) => {
        const count = target.result.transaction("files").objectStore("files").count();
        count.onsuccess = () => done([count.result, localStorage["graphnmf.work"] ?? ""]);
    };
})"""
CONNECTION_ATTRIBUTE = "data-test-connection-state"
DELETE_FILES_JS = "() => new Promise(done => indexedDB.deleteDatabase('graphnmf').onsuccess = done)"

expect.set_options(timeout=60_000)


def upload_and_filter(page, path):
    path.write_text(TRIANGLES)
    upload_files(page, path)
    expect(locate_metric(page, "Nodes")).to_have_text("7")
    page.get_by_role("slider", name="Minimum degree").press("ArrowRight")
    page.get_by_role("slider", name="Minimum degree").press("ArrowRight")
    expect(locate_metric(page, "Nodes")).to_have_text("6 of 7")
    open_page(page, "Communities")
    wait_until_idle(page)


def clear_work(page):
    page.get_by_text("Save and share").click()
    # The uploaders load late, and move the button below them.
    wait_until_idle(page)
    page.get_by_role("button", name="Clear my work").click()
    page.get_by_role("button", name="Clear it").click()


def assert_restored(page):
    expect(page.get_by_text("on 6 nodes, 7 links")).to_be_visible()


def test_work_is_restored_only_for_its_owner_until_cleared(open_url, url, tmp_path):
    page = open_url()
    upload_and_filter(page, tmp_path / "mine.csv")
    page.get_by_role("button", name="Pin run").click()
    page.locator(".gn-legend").get_by_role("button").first.click()
    page.get_by_role("textbox", name="Community name").fill("Typed")
    page.keyboard.press("Enter")
    expect(page.locator(".gn-legend").first).to_contain_text("Typed")
    wait_until_idle(page)
    page.reload()
    assert_restored(page)
    expect(page.locator(".gn-legend").first).to_contain_text("Typed")
    open_tab(page, "Compare", "Pinned run")
    expect(page.get_by_text("0 nodes changed community")).to_be_visible()
    expect(page.locator(".st-key-chart-both-losses .trace")).to_have_count(2)

    other_user = open_url(page.url.removeprefix(f"{url}/"), wait=False)
    expect(other_user.get_by_text("a link cannot carry")).to_be_visible()
    assert "mine" not in other_user.content()

    tab = page.context.new_page()
    tab.goto(url)
    expect(locate_metric(tab, "Nodes")).to_have_text("6 of 7")
    tab.close()

    page.evaluate(DELETE_FILES_JS)
    page.reload()
    expect(page.get_by_text("no longer stores “mine.csv”")).to_be_visible()
    expect(page.get_by_test_id("stMetric")).to_have_count(0)
    upload_files(page, tmp_path / "mine.csv")
    assert_restored(page)
    wait_until_idle(page)
    assert page.evaluate(READ_STORAGE_JS)[0] == 1

    clear_work(page)
    expect(page.get_by_text("on 77 nodes")).to_be_visible()
    wait_until_idle(page)
    assert page.evaluate(READ_STORAGE_JS) == [0, ""]


def test_clearing_reaches_open_and_inactive_tabs(open_url, url, tmp_path):
    page = open_url()
    upload_and_filter(page, tmp_path / "mine.csv")
    active_page, inactive_page = page.context.new_page(), page.context.new_page()
    for other in (active_page, inactive_page):
        other.goto(f"{url}/communities")
        assert_restored(other)
        wait_until_idle(other)
    inactive_page.goto(f"{url}/_stcore/health")

    clear_work(page)
    expect(active_page.get_by_text("on 77 nodes")).to_be_visible()
    inactive_page.go_back()
    for other in (page, active_page, inactive_page):
        expect(other.get_by_text("on 77 nodes")).to_be_visible()
        wait_until_idle(other)
        assert "mine.csv" not in other.content() + other.evaluate("JSON.stringify(sessionStorage)")
    assert page.evaluate(READ_STORAGE_JS) == [0, ""]


@pytest.mark.parametrize("widget", ["uploader", "selector"])
def test_stale_widget_states_do_not_revert_the_session(url, widget):
    """A browser sends the state of every widget until it learns of the widget's removal."""
    with connect_user(Server(url, pid=0)) as user:
        sent, send = [], user.send_widget_states
        user.send_widget_states = lambda *states: sent.extend(states) or send(*states)
        user.open_page("")
        selector = user.widgets["Network"]
        user.upload_file("mine.csv", TRIANGLES.encode())
        send(build_slider_state(user.widgets["Minimum degree"], 2))
        selection = {"id": selector.id, "string_value": selector.options[selector.default]}
        send(sent[-1] if widget == "uploader" else selection)
        assert user.query == "sample=upload"
        assert user.widgets["Minimum degree"].default == [2]


def test_request_in_transit_does_not_revert_the_filters_of_a_project(url):
    settings = gn.Settings("communities", filters={"min_degree": 2})
    project = Project(settings, (DataFile("mine.csv", TRIANGLES.encode()),))
    with connect_user(Server(url, pid=0)) as user:
        user.upload_file("other.csv", b"a,b\nb,c\n")
        stale_state = build_slider_state(user.widgets["Minimum degree"], 0)
        user.upload_file("mine.graphnmf", project.to_bytes())
        user.send_widget_states(stale_state)
        assert user.widgets["Minimum degree"].default == [2]


@pytest.mark.parametrize("fragment", ["", "removed-fragment"])
def test_click_is_applied_when_other_requests_overlap_it(url, fragment):
    with connect_user(Server(url, pid=0)) as user:
        user.open_page("", "sample=karate")
        expanded = {"id": user.widgets["Save and share"].id, "bool_value": True}
        user.send_widget_states(expanded)
        click = {"id": user.widgets["Clear my work"].id, "trigger_value": True}
        for _ in range(2):
            user.request_rerun((expanded,))
        user.request_rerun((expanded, click), fragment)
        user.request_rerun((expanded,))
        # Read past the responses to these four requests.
        for _ in range(4):
            user.send_widget_states(expanded)
        assert "Clear it" in user.widgets


def test_server_does_not_refer_to_messages_that_the_browser_may_have_evicted(url):
    with connect_user(Server(url, pid=0)) as user:
        # Only large messages are cached, and they change until the background jobs finish.
        user.open_page("communities", "sample=flights")
        while user.auto_rerun:
            user.poll_once()
        user.send_widget_states()
        old_references = user.references
        assert old_references
        user.open_page("links")
        user.send_widget_states()
        old_references -= user.references
        user.deadline = 0
        user.open_page("communities")
        assert old_references
        assert not old_references & user.references


def test_open_page_continues_after_a_server_restart(browser, tmp_path):
    page = create_page(browser)
    with run_server() as server:
        page.goto(server.url)
        wait_until_idle(page)
        upload_and_filter(page, tmp_path / "mine.csv")
    with run_server(port=urlsplit(server.url).port):
        expect(page.get_by_test_id("stApp")).to_have_attribute(CONNECTION_ATTRIBUTE, "CONNECTED")
        open_page(page, "Link prediction")
        assert_restored(page)
    page.context.close()
