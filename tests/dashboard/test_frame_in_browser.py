"""The geometry of the shared frame, and its use by keyboard, in Chromium."""

from playwright.sync_api import expect

from benchmarks.browser_driver import open_page, open_tab, wait_until_idle

SCROLLS_SIDEWAYS_JS = """() => [...document.querySelectorAll("[data-testid=stMain], .dvn-scroller")]
    .some(element => element.scrollWidth > element.clientWidth + 1)"""


def test_map_dominates_and_nothing_is_covered_or_scrolls_sideways(open_url):
    page = open_url()
    page.reload()
    expect(page.get_by_text("Welcome to graphnmf")).to_be_visible()
    open_page(page, "Communities")
    page.get_by_text("First start").wait_for(state="detached")
    page.get_by_role("searchbox").press_sequentially("valjean, ")
    expect(page.get_by_role("heading", name="Valjean")).to_be_in_viewport()
    wait_until_idle(page)
    canvas = page.locator(".gn-graph canvas").first.bounding_box()
    assert canvas["width"] * canvas["height"] >= 0.35 * 1280 * 720
    assert page.get_by_role("tab").all_inner_texts() == [
        "Table",
        "Evaluation",
        "Compare",
        "Method",
        "Export",
    ]
    assert not page.evaluate(SCROLLS_SIDEWAYS_JS)

    open_tab(page, "Table", "Nodes")
    assert not page.evaluate(SCROLLS_SIDEWAYS_JS)
    page.get_by_test_id("stDataFrame").hover()
    grid = page.get_by_test_id("stDataFrameResizable").bounding_box()
    toolbar = page.get_by_test_id("stElementToolbarButtonContainer").bounding_box()
    assert 0 <= toolbar["y"] - (grid["y"] + grid["height"]) < 5
