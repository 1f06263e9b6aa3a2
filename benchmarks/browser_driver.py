"""Run the dashboard on loopback and drive it in Chromium, for benchmarks and end-to-end tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from playwright.sync_api import Browser, Locator, Page, sync_playwright

ROOT = Path(__file__).parents[1]
STARTUP_TIMEOUT_SECONDS = 60

# Streamlit's page reports itself idle until the server starts the requested script run.
_TRACK_REQUESTS_JS = """const send = WebSocket.prototype.send;
const onResponse = () => (window.awaitsServer = false);
WebSocket.prototype.send = function (data) {
    window.awaitsServer = true;
    for (const type of ["message", "close"]) this.addEventListener(type, onResponse);
    send.call(this, data);
}"""
_IS_IDLE_JS = """() => !window.awaitsServer && document.querySelector("h1")
    && document.querySelector("[data-testid=stApp]").dataset.testScriptState === "notRunning"
    && !document.querySelector("[data-testid=stSkeleton], [data-testid=stProgress]")
    && [...document.querySelectorAll("[data-testid=stBidiComponentRegular]")]
        .every(view => view.querySelector(
            "canvas, .main-svg, output, .gn-diagram, .gn-metapaths > *"))
    && !document.body.innerText.includes("hourglass_top")"""


class Server(NamedTuple):
    url: str
    pid: int


def find_chromium() -> str | None:
    names = (os.environ.get("GRAPHNMF_BROWSER", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def run_server(*options: str, port: int = 0) -> Iterator[Server]:
    """Start the dashboard through its command line; `port=0` selects a free port."""
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "graphnmf", "--headless", f"--port={port}", *options]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as process:
        try:
            _wait_for_port(port)
            yield Server(f"http://127.0.0.1:{port}", process.pid)
        finally:
            process.terminate()


@contextmanager
def launch_browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


def create_page(browser: Browser, **options: Any) -> Page:
    """Open a 1280×720 page in a new browser context, with empty cache and storage."""
    context = browser.new_context(viewport={"width": 1280, "height": 720}, **options)
    context.set_default_timeout(120_000)
    context.add_init_script(_TRACK_REQUESTS_JS)
    return context.new_page()


def wait_until_idle(page: Page) -> None:
    """Wait until the page is fully rendered and has stayed idle for 300 ms."""
    while True:
        page.wait_for_function(_IS_IDLE_JS)
        # Use the page's event loop, so that a slider's debounced request is sent first.
        page.evaluate("new Promise(done => setTimeout(done, 300))")
        if page.evaluate(_IS_IDLE_JS):
            return


def upload_files(page: Page, *files: Path) -> None:
    """Upload `files` on the Network page, and wait until the server has received them."""
    field = page.locator("[class*=st-key-network-file] input[type=file]").first.element_handle()
    field.set_input_files(files)
    page.wait_for_function("field => !field.isConnected", arg=field)


def open_page(page: Page, title: str) -> None:
    page.get_by_role("link", name=title, exact=True).click()
    page.get_by_role("heading", name=title, exact=True).wait_for()


def locate_metric(page: Page, label: str) -> Locator:
    metric = page.get_by_test_id("stMetric").filter(has=page.get_by_text(label, exact=True))
    return metric.get_by_test_id("stMetricValue")


def open_tab(page: Page, title: str, section: str | None = None) -> None:
    page.get_by_role("tab", name=title, exact=True).click()
    if section:
        page.get_by_role("radio", name=section, exact=True).click()
    wait_until_idle(page)


def list_sections(page: Page) -> list[str]:
    """Return the titles of the sections of the open tab, if it has several."""
    group = page.get_by_role("radiogroup", name="Section of")
    return group.get_by_role("radio").all_inner_texts()


def search_name(page: Page, query: str) -> None:
    """Search with the box beside the result, which selects the best match."""
    field = page.get_by_role("searchbox", name="Search")
    field.fill(query)
    field.press("Enter")
    wait_until_idle(page)


def select_option(page: Page, label: str, option: str) -> None:
    field = page.get_by_role("combobox", name=label, exact=True)
    item = page.get_by_role("option", name=option, exact=True)
    field.click()
    # Scrolling closes the list, and the click's own scroll event can arrive after it has opened.
    page.evaluate("new Promise(done => setTimeout(done, 300))")
    if field.get_attribute("aria-expanded") != "true":
        field.press("ArrowDown")
    item.click()
    wait_until_idle(page)


def download_file(page: Page, label: str, directory: Path) -> Path:
    with page.expect_download() as download:
        page.get_by_role("button", name=label).first.click()
    path = directory / download.value.suggested_filename
    download.value.save_as(path)
    return path


def _wait_for_port(port: int) -> None:
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise TimeoutError(f"Port {port} did not open within {STARTUP_TIMEOUT_SECONDS} seconds.")
