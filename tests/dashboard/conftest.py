import json
import os
import sys
from functools import partial
from pathlib import Path

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

import graphnmf as gn
from benchmarks import browser_driver
from benchmarks.browser_driver import wait_until_idle
from dashboard.jobs.dispatch import scheduler

ROOT = Path(__file__).parents[2]
LAZY_EXPANDERS = ("Advanced", "Save and share")


class App:
    """An AppTest driver. AppTest does not poll, so each script run waits for its jobs."""

    def __init__(self, page="network", **query):
        self.app_test = AppTest.from_file(str(ROOT / "app.py"), default_timeout=240)
        self.app_test.query_params.update({key: str(value) for key, value in query.items()})
        self.app_test.switch_page(f"pages/{page}.py")
        self.page = page
        self.run()

    def __getattr__(self, name):
        return getattr(self.app_test, name)

    def run(self):
        self.app_test.run()
        assert not self.app_test.exception
        assert not any("unexpectedly" in error for error in self.errors)
        return self

    def wait_for_background_jobs(self):
        for job in list(scheduler._subscribed.values()):
            job.finished.wait()
        return self.run()

    @property
    def session(self):
        return self.app_test.session_state["session"]

    @property
    def errors(self):
        return [error.value.replace("\\", "") for error in self.app_test.error]

    @property
    def metrics(self):
        return {metric.label: metric.value for metric in self.app_test.metric}

    @property
    def pending_metrics(self):
        """The labels of the metrics without a value, except the one computed in the background."""
        return {label for label, value in self.metrics.items() if value == "…"} - {"Seed agreement"}

    def open_page(self, page):
        self.page = page
        self.app_test.switch_page(f"pages/{page}.py")
        return self.run()

    def open_tab(self, title, section=None):
        self.app_test.session_state[f"tabs-{self.page}"] = title
        if section:
            self.app_test.session_state[f"section-{self.page}-{title}"] = section
        return self.run()

    def open_all_tabs(self):
        for title in [tab.label for tab in self.app_test.tabs]:
            controls = self.open_tab(title).app_test.segmented_control
            sections = next((c.options for c in controls if c.label == f"Section of {title}"), [])
            for section in sections[1:]:
                self.open_tab(title, section)
        return self

    def find_widget(self, widget_type, label):
        return next(
            widget for widget in getattr(self.app_test, widget_type) if widget.label == label
        )

    def set_widget(self, widget_type, label, value):
        self.find_widget(widget_type, label).set_value(value)
        return self.run()

    def click_button(self, label):
        self.find_widget("button", label).click()
        return self.run()

    def download_file(self, label):
        return self.click_button(label).app_test.session_state["downloads"].popitem()[1].data

    def upload_file(self, name, content, label="Upload your network"):
        content = content.encode() if isinstance(content, str) else content
        self.find_widget("file_uploader", label).upload(name, content)
        return self.run()

    def get_view(self, name):
        views = (json.loads(view.proto.json) for view in self.app_test.get("bidi_component"))
        return next(view for view in views if name in (view["view"], view.get("name")))

    def get_table(self, column):
        return next(table.value for table in self.app_test.dataframe if column in table.value)


def open_lazy_expander(expander, label, **options):
    """Expand the sidebar's lazy expanders, which AppTest cannot open."""
    return expander(label, **options | {"expanded": True} if label in LAZY_EXPANDERS else options)


@pytest.fixture
def app(monkeypatch):
    # AppTest leaves its script as `__main__`, which a later test's child processes would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    monkeypatch.setattr("dashboard.session.subscriptions.WAIT_TIMEOUT_SECONDS", 240)
    # Consecutive tests would otherwise count as concurrent users.
    monkeypatch.setattr("dashboard.jobs.scheduler.Scheduler.is_under_load", False)
    monkeypatch.setattr("graphnmf.sweeps.studies.OVERVIEW_SEEDS", 2)
    monkeypatch.setattr(st, "expander", partial(open_lazy_expander, st.expander))
    return App


@pytest.fixture(scope="session")
def browser():
    if browser_driver.find_chromium() is None:
        assert not os.environ.get("GRAPHNMF_REQUIRE_BROWSER"), "Chromium is required"
        pytest.skip("no Chromium on the PATH; install it, or set GRAPHNMF_BROWSER")
    with browser_driver.launch_browser() as browser:
        yield browser


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    gn.write_network(gn.PlantedPartition(n_nodes=20_000).generate(), course / "large.csv")
    authors = gn.Bibliography(n_authors=1600, papers_per_author=1).generate()
    gn.write_network(authors, course / "authors.graphml")
    return course


@pytest.fixture(scope="session")
def url(browser, course):
    with browser_driver.run_server(f"--data={course}") as server:
        yield server.url


@pytest.fixture
def open_url(browser, url):
    """Yield a function that opens a path as a new user. Page errors and external requests fail."""
    errors, pages = [], []

    def check_request(request):
        if "injected" in request.url or not request.url.startswith(
            (url, "blob:", "data:", "file:")
        ):
            errors.append(request.url)

    def open_url(path="", wait=True, replays=False):
        # Without a GPU, replaying every fit takes a large fraction of a test's time.
        page = browser_driver.create_page(
            browser, reduced_motion="no-preference" if replays else "reduce"
        )
        pages.append(page)
        page.on("request", check_request)
        page.on("pageerror", lambda error: errors.append(error.message))
        page.goto(f"{url}/{path}")
        if wait:
            wait_until_idle(page)
        return page

    yield open_url
    for page in pages:
        page.context.close()
    assert errors == []
