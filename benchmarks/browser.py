"""Dashboard latency and frame rate, in Chromium on a warm server."""

import time
from statistics import median

import pandas as pd
from playwright.sync_api import Browser, Page

from benchmarks.browser_driver import (
    create_page,
    launch_browser,
    open_page,
    run_server,
    upload_files,
    wait_until_idle,
)
from benchmarks.harness import DATA_DIRECTORY

PAGES = ("", "communities", "links", "metapaths", "sensitivity")
SLIDERS = [
    ("communities", "les-miserables", "Communities (k)"),
    ("communities", "flights", "Communities (k)"),
    ("communities", "bibliography", "Communities (k)"),
    ("links", "les-miserables", "Rank (K)"),
    ("links", "flights", "Rank (K)"),
    ("links", "bibliography", "Rank (K)"),
    ("metapaths", "bibliography", "Probability threshold (δ)"),
    ("metapaths", "bird-strikes", "Probability threshold (δ)"),
]
N_SLIDER_MOVES = 7

# A script run updates the URL last, so a changed URL means that the page has responded.
_HAS_RESPONDED_JS = """before => location.search !== before
    && !document.querySelector("[data-testid=stMain]").textContent.includes("hourglass_top")"""
# Return the intervals between frames. With `pans`, each frame presses an arrow key on the map.
_FRAME_INTERVALS_JS = """([milliseconds, pans]) => new Promise(resolve => {
    const [times, canvas] = [[performance.now()], document.querySelector(".gn-graph canvas")];
    const tick = () => {
        const key = times.length % 2 ? "ArrowLeft" : "ArrowRight";
        if (pans) canvas.dispatchEvent(new KeyboardEvent("keydown", { key }));
        times.push(performance.now());
        if (times.at(-1) - times[0] < milliseconds) requestAnimationFrame(tick);
        else resolve(times.slice(1).map((time, i) => time - times[i]));
    };
    requestAnimationFrame(tick);
})"""


def measure_latencies() -> pd.DataFrame:
    """Latency in the browser, in seconds"""
    with run_server() as server, launch_browser() as browser:
        for path in PAGES:
            _time_first_chart(browser, f"{server.url}/{path}")
        rows = []
        for path in PAGES:
            seconds = _time_first_chart(browser, f"{server.url}/{path}")
            rows.append((f"First chart on /{path}, empty cache", 2.0, seconds))
        page = create_page(browser)
        for path, sample, slider in SLIDERS:
            page.goto(f"{server.url}/{path}?sample={sample}")
            rows.append((f"{slider} to result, {sample}", 0.3, _time_slider(page, slider)))
        _time_upload_and_fit(page, server.url, "lastfm")
        seconds = _time_slider(page, "Communities (k)")
        rows.append(("Communities (k) to result, lastfm", 1.5, seconds))
        seconds = _time_upload_and_fit(page, server.url, "github")
        rows.append(("github, upload to first communities", 15.0, seconds))
    return pd.DataFrame(rows, columns=["action", "target", "seconds"])


def measure_frame_rates() -> pd.DataFrame:
    """Frame rate while panning the map and playing a fit, without a GPU"""
    rows = []
    with run_server() as server, launch_browser() as browser:
        page = create_page(browser, reduced_motion="reduce")
        for name in ("football", "lastfm", "facebook_pages"):
            _time_upload_and_fit(page, server.url, name)
            rows.append((name, "pan", *_measure_frames(page, pans=True)))
            page.locator(".gn-play").click()
            rows.append((name, "play", *_measure_frames(page, pans=False)))
    measures = ["frames per second", "longest frame, ms", "CPU per frame, ms"]
    return pd.DataFrame(rows, columns=["network", "action", *measures])


def _measure_frames(page: Page, pans: bool) -> tuple[float, float, float]:
    """Return the frame rate, the longest interval, and the main thread's CPU time per frame."""
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    intervals = page.evaluate(_FRAME_INTERVALS_JS, [2000, pans])
    metrics = {m["name"]: m["value"] for m in devtools.send("Performance.getMetrics")["metrics"]}
    devtools.detach()
    count = len(intervals)
    return 1000 * count / sum(intervals), max(intervals), 1000 * metrics["TaskDuration"] / count


def _time_first_chart(browser: Browser, url: str) -> float:
    page = create_page(browser)
    start = time.perf_counter()
    page.goto(url, wait_until="commit")
    page.wait_for_function("() => document.querySelector('.gn-graph canvas, .gn-chart .main-svg')")
    seconds = time.perf_counter() - start
    wait_until_idle(page)
    page.context.close()
    return seconds


def _time_slider(page: Page, label: str) -> float:
    """Return the median time from a key press to the result, over uncached settings."""
    slider, times = page.get_by_role("slider", name=label), []
    for _ in range(N_SLIDER_MOVES):
        wait_until_idle(page)
        page.locator(".gn-play").wait_for()
        slider.focus()
        before = page.evaluate("location.search")
        start = time.perf_counter()
        page.keyboard.press("ArrowRight")
        page.wait_for_function(_HAS_RESPONDED_JS, arg=before, polling=10)
        times.append(time.perf_counter() - start)
    return median(times)


def _time_upload_and_fit(page: Page, url: str, name: str) -> float:
    page.goto(url)
    wait_until_idle(page)
    start = time.perf_counter()
    upload_files(page, *(DATA_DIRECTORY / "labelled" / name).glob("*.csv"))
    open_page(page, "Communities")
    page.locator(".st-key-community-graph .gn-legend > *").first.wait_for()
    seconds = time.perf_counter() - start
    wait_until_idle(page)
    return seconds


TABLES = {"latency": measure_latencies, "frame-rates": measure_frame_rates}
