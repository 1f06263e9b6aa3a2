"""Run the lessons of docs/teaching.md as written, in Chromium.

Each phrase of a step that matches one of `RULES` is performed or asserted, from left to right.
A label, value, link or quotation that no rule matches fails the test.
"""

import re
from functools import reduce
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.browser_driver import (
    locate_metric,
    open_tab,
    search_name,
    select_option,
    wait_until_idle,
)

DOCUMENT = (Path(__file__).parents[3] / "docs" / "teaching.md").read_text("utf-8")
LESSONS = dict(re.findall(r"^## (Lesson \d+).*\n([^#]*)", DOCUMENT, re.MULTILINE))
LABEL, VALUE, NUMBER = r"\*\*([^*]+)\*\*", r"`([^`]+)`", r"\d+(?:\.\d+)?"
CHANGE = rf"(is|rises to|falls to) (about )?({NUMBER})"
CHECKABLE_TEXT = r"\*\*|`|“|http|\d\.\d|\d%"
# "About" allows for this many units of a number's last digit.
TOLERANCE_UNITS = 1.5

expect.set_options(timeout=60_000)


class Student:
    """Performs the actions of a lesson on `page`, and asserts its observations."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.main = page.get_by_test_id("stMain")
        self.previous_values = {}

    def follow_step(self, text):
        matches = [(m, rule) for pattern, rule in RULES.items() for m in re.finditer(pattern, text)]
        assert matches
        unmatched = reduce(lambda rest, match: rest.replace(match[0][0], ""), matches, text)
        assert not re.search(CHECKABLE_TEXT, unmatched), unmatched
        for match, rule in sorted(matches, key=lambda item: item[0].start()):
            rule(self, *match.groups())
        assert not self.page.get_by_test_id("stException").all_inner_texts()
        assert not self.page.get_by_test_id("stAlertContentError").all_inner_texts()

    def open_link(self, path):
        self.page.goto(f"{self.url}/{path}")
        wait_until_idle(self.page)
        # The page rewrites its URL from the settings that it accepted.
        expected, actual = (set(parse_qsl(urlsplit(url).query)) for url in (path, self.page.url))
        assert expected <= actual

    def open_tab(self, title, section):
        open_tab(self.page, title, section)

    def search_name(self, query):
        search_name(self.page, query)

    def click_label(self, label):
        # A rank or an icon may precede the label.
        text = self.page.get_by_text(re.compile(rf"(^|\s){re.escape(label)}$"))
        self.page.locator("button, summary, nav a").filter(has=text, visible=True).first.click()
        wait_until_idle(self.page)

    def click_if_present(self, label):
        if self.page.get_by_role("button", name=label).count():
            self.click_label(label)

    def set_control(self, label, value):
        slider = self.page.get_by_role("group", name=label, exact=True).filter(
            has=self.page.get_by_role("slider")
        )
        slider.or_(self.page.get_by_role("combobox", name=label, exact=True)).wait_for()
        if slider.count():
            self._drag_slider(slider, value)
        else:
            select_option(self.page, label, value)
            # The list of a multiselect stays open.
            self.page.keyboard.press("Escape")

    def rewind_player(self):
        slider = self.page.get_by_role("slider", name="Step of the fit")
        slider.press("Home")
        assert self._get_loss_curves() == [[]]
        slider.press("End")
        (losses,) = self._get_loss_curves()
        assert losses[-1] < losses[0]

    def check_text(self, text):
        expect(self.main).to_contain_text(text)

    def check_metric_text(self, label, text):
        expect(locate_metric(self.page, label)).to_have_text(text)

    def check_metric(self, label, verb, about, number, total):
        metric = locate_metric(self.page, label)
        expect(metric).to_have_text(re.compile(rf"^\d.*{total or ''}$"))
        value = re.match(NUMBER, metric.inner_text())[0]
        self._check_value(label, float(value), verb, about, number)

    def check_percentage(self, name, verb, about, number):
        pattern = rf"{name} (?:still |\S+ → )?({NUMBER})%"
        value = re.search(pattern, self.main.inner_text())[1]
        self._check_value(name, float(value), verb, about, number)

    def check_recurring_count(self, number):
        pattern = re.compile(r"(\d+) did so in every run")
        count = pattern.search(self.page.get_by_text(pattern).inner_text())[1]
        self._check_value("recurring pairs", int(count), "is", "about", number)

    def check_overfitting(self):
        training, held_out = self._get_loss_curves()
        best = held_out.index(min(held_out))
        assert training[-1] < training[best]
        assert held_out[-1] > 1.5 * held_out[best]

    def check_results_are_known(self):
        marks = self.page.locator(".gn-results small").all_inner_texts()
        assert marks
        assert marks == ["known"] * self.page.locator(".gn-results button").count()

    def check_path_instances(self):
        expect(self.page.locator(".st-key-details .gn-chain").first).to_be_visible()

    def check_alluvial_diagram(self):
        expect(self.page.locator(".gn-diagram canvas").first).to_be_visible()

    def _check_value(self, name, actual, verb, about, number):
        tolerance = TOLERANCE_UNITS / 10 ** len(number.partition(".")[2]) if about else 0
        assert actual == pytest.approx(float(number), abs=tolerance), name
        if verb != "is":
            change = actual - self.previous_values[name]
            assert change > 0 if verb == "rises to" else change < 0, name
        self.previous_values[name] = actual

    def _get_loss_curves(self):
        """Return each curve up to the player's frame. Its complete copy precedes it in `data`."""
        chart = self.page.locator(".st-key-chart-loss .gn-chart")
        return chart.evaluate("chart => chart.data.map(trace => trace.y)")[1::2]

    def _drag_slider(self, slider, value):
        """Bisect the track for `value` in one drag, so that no other value is fitted."""
        thumb = slider.get_by_test_id("stSliderThumbValue")
        slider.scroll_into_view_if_needed()
        track, handle = slider.bounding_box(), thumb.locator("..").bounding_box()
        low, high, y = track["x"], track["x"] + track["width"], handle["y"] + handle["height"] / 2
        self.page.mouse.move(handle["x"] + handle["width"] / 2, y)
        self.page.mouse.down()
        while high - low > 1:
            self.page.mouse.move(x := (low + high) / 2, y)
            if (shown := thumb.inner_text()) == value:
                break
            low, high = (x, high) if shown == "auto" or float(shown) < float(value) else (low, x)
        self.page.mouse.up()
        wait_until_idle(self.page)
        expect(thumb).to_have_text(value)


RULES = {
    r"\]\(http://localhost:8501/(\S*?)\)": Student.open_link,
    rf"[Oo]pen {LABEL}(?: › {LABEL})?": Student.open_tab,
    rf"[Ss]earch for {VALUE}": Student.search_name,
    rf"[Cc]lick {LABEL}": Student.click_label,
    rf"If {LABEL} appears, click it": Student.click_if_present,
    rf"[Ss]et {LABEL} to {VALUE}": Student.set_control,
    r"Rewind the player": Student.rewind_player,
    r"“([^”]+)”": Student.check_text,
    rf"\*\*(\w[^*]*)\*\* is {VALUE}": Student.check_metric_text,
    rf"\*\*(\w[^*]*)\*\* {CHANGE}( of \d+)?": Student.check_metric,
    rf"(reconstruction error|membership confidence) {CHANGE}%": Student.check_percentage,
    r"about (\d+) recur in every run": Student.check_recurring_count,
    r"the training loss falls while the held-out loss rises": Student.check_overfitting,
    r"every result is marked as known": Student.check_results_are_known,
    r"path instances on the right": Student.check_path_instances,
    r"the alluvial diagram": Student.check_alluvial_diagram,
}


def split_steps(lesson):
    return [" ".join(step.split()) for step in re.split(r"(?m)^\d+\. ", lesson)[1:]]


@pytest.mark.parametrize("title", LESSONS)
def test_lesson_runs_as_written(open_url, url, title):
    # Every lesson starts with a link, so the first page need not load the dashboard.
    student = Student(open_url("_stcore/health", wait=False), url)
    steps = split_steps(LESSONS[title])
    assert steps
    for number, text in enumerate(steps, 1):
        try:
            student.follow_step(text)
        except Exception as error:
            error.add_note(f"Step {number}: {text}\nThe page shows:\n{student.main.inner_text()}")
            raise
