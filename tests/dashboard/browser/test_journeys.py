"""End-to-end tests of the dashboard in Chromium, against a running server."""

import re
import socket
from urllib.parse import urlsplit

import networkx as nx
from playwright.sync_api import expect

import graphnmf as gn
from benchmarks.browser_driver import (
    download_file,
    list_sections,
    locate_metric,
    open_page,
    open_tab,
    search_name,
    select_option,
    upload_files,
    wait_until_idle,
)

INJECTION_NAMES = [
    "<b>x</b>",
    "href",
    "![a](/injected.png)",
    "=1+1",
    "</script><img src=/injected onerror=window.injected=1>",
    "<a href='/injected'>$x$ :red[y] www.example.com</a>",
]
SLOW_SECTION = "Link prediction", "Baselines"
COUNT_LOSS_POINTS = (
    "() => document.querySelector('.st-key-chart-loss .gn-chart')?.data?.[0]?.x.length"
)
# While `held` is a list, it buffers the server's messages. `text` accumulates all of them.
SLOW_CONNECTION = """window.WebSocket = class extends WebSocket {
    send(data) { window.hasSent = true; super.send(data); }
    addEventListener(type, listener) {
        super.addEventListener(type, event => {
            if (type == "message") window.text += new TextDecoder().decode(event.data);
            window.held ? held.push(() => listener(event)) : listener(event);
        });
    }
}"""

expect.set_options(timeout=60_000)


def test_deep_link_opens_fit_with_working_player(open_url):
    page = open_url("communities?sample=karate&n_communities=2", replays=True)
    expect(locate_metric(page, "NMI")).to_have_text(re.compile(r"0\.[6-9]|1\.0"))
    expect(page.locator(".gn-graph canvas")).to_be_visible()
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    expect(page.locator(".gn-player output")).to_have_text("Result")
    get_image = "() => document.querySelector('.gn-graph canvas').toDataURL()"
    count_points = "() => document.querySelector('.st-key-chart-loss .gn-chart').data[1].x.length"
    final, n_iterations = page.evaluate(get_image), page.evaluate(count_points)
    for _ in range(3):
        page.get_by_role("button", name="Previous step").click()
    assert 0 < page.evaluate(count_points) < n_iterations
    page.get_by_role("slider", name="Step of the fit").press("Home")
    assert page.evaluate(count_points) == 0
    page.wait_for_function(f"final => ({get_image})() !== final", arg=final)


def test_loss_chart_updates_during_fit_and_slider_restarts_it(open_url):
    page = open_url(
        "communities?sample=large.csv&formulation=published&max_iter=100000", wait=False
    )
    page.wait_for_function(f"({COUNT_LOSS_POINTS})() > 3")
    chart, n_points = (
        page.query_selector(".st-key-chart-loss .gn-chart"),
        page.evaluate(COUNT_LOSS_POINTS),
    )
    page.wait_for_function(f"seen => ({COUNT_LOSS_POINTS})() > seen + 20", arg=n_points)
    expect(locate_metric(page, "Modularity")).to_have_text("…")
    page.get_by_role("slider", name="Communities (k)").press("ArrowRight")
    page.wait_for_function(f"seen => ({COUNT_LOSS_POINTS})() < seen + 20", arg=n_points)
    assert chart.evaluate("chart => chart.isConnected")


def test_url_reflects_reverted_change_on_slow_connection(open_url):
    page = open_url("communities?sample=karate", wait=False)
    page.add_init_script(SLOW_CONNECTION)
    page.reload()
    wait_until_idle(page)
    slider = page.get_by_role("slider", name="Communities (k)")
    page.evaluate("held = []")
    slider.press("ArrowRight")
    page.wait_for_function("text.includes('n_communities=2')")
    page.evaluate("hasSent = false")
    # This request still carries the URL from before the first key press.
    slider.press("ArrowLeft")
    page.wait_for_function("hasSent")
    page.evaluate("held.forEach(deliver => deliver()), held = null")
    wait_until_idle(page)
    expect(page).to_have_url(re.compile(r"\?sample=karate$"), timeout=20_000)


def test_clicking_a_node_selects_it(open_url, tmp_path):
    page = open_url()
    (tmp_path / "star.csv").write_text("".join(f"hub,leaf{n}\n" for n in range(3)))
    upload_files(page, tmp_path / "star.csv")
    open_page(page, "Communities")
    # Colours are fully saturated only at the end of the animation.
    expect(page.locator(".gn-player output").first).to_have_text("Result")
    wait_until_idle(page)
    canvas = page.locator(".gn-graph canvas")
    topmost = canvas.evaluate("""canvas => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const pixel = data.findIndex((v, i) => i % 4 == 0 && v == 0 && data[i + 2] == 0xb2) / 4;
        return { x: pixel % canvas.width + 2, y: Math.floor(pixel / canvas.width) + 6 };
    }""")
    canvas.click(position=topmost)
    expect(page.locator(".st-key-details").get_by_role("heading")).to_contain_text("leaf")


def test_legend_focuses_community_and_overview_lists_all(open_url):
    page = open_url("communities?sample=les-miserables")
    legend = page.locator(".gn-legend").first
    legend.get_by_role("button", name="Myriel").dblclick()
    expect(legend).to_contain_text(re.compile(r"Myriel.* nodes\)"))
    expect(legend).not_to_contain_text("Fantine")
    page.get_by_role("button", name="Overview").first.click()
    expect(page.get_by_text("A node for each community")).to_be_visible()
    expect(legend).to_contain_text("Fantine")
    expect(page.locator("script[src$='/plotly.min.js']")).to_have_count(1)

    # A detached view must ignore a late update.
    outcome = page.locator(".gn-graph").evaluate("""async root => {
        const { view, latest } = root.parentNode;
        root.remove();
        (await view).update({ ...latest, animation: { ...latest.animation, id: "another fit" } });
        return "no error";
    }""")
    assert outcome == "no error"


def test_edited_path_weight_is_applied(open_url):
    page = open_url("metapaths")
    expect(locate_metric(page, "Paths kept")).to_have_text("18 of 18")
    field = page.get_by_role("spinbutton", name="Weight of").first
    field.fill("0")
    field.press("Enter")
    expect(locate_metric(page, "Paths kept")).to_have_text("17 of 18")


def test_sweep_completes_and_click_applies_point(open_url):
    page = open_url("sensitivity?sample=karate&vary.n_communities=2,3,5&seeds=2")
    open_tab(page, "Table", "All runs")
    # The header is a row too.
    expect(page.get_by_role("grid", include_hidden=True)).to_have_attribute("aria-rowcount", "7")
    page.locator(".st-key-chart-sweep").scroll_into_view_if_needed()
    box = page.locator(".st-key-chart-sweep .point").last.bounding_box()
    page.mouse.move(box["x"] + 4, box["y"] + 4)
    page.locator(".hovertext").wait_for()
    page.mouse.click(box["x"] + 4, box["y"] + 4)
    expect(locate_metric(page, "Communities")).to_have_text("5")
    assert "/communities?" in page.url


def test_long_sweep_is_estimated_first_and_keeps_its_runs_after_reload_and_stop(open_url):
    page = open_url("sensitivity?sample=large.csv&study=two&seeds=10")
    status = page.get_by_text(re.compile("runs are done. The study takes about"))
    before = int(status.inner_text().split()[0])
    page.get_by_role("button", name="Run").click()
    has_progressed = (
        "n => parseInt(document.querySelector('[data-testid=stProgress]')?.innerText) > n"
    )
    page.wait_for_function(has_progressed, arg=before)
    page.reload()
    expect(page.get_by_test_id("stProgress")).to_be_visible()
    page.get_by_role("button", name="Stop", exact=False).last.click()
    assert int(status.inner_text().split()[0]) > before


def test_injection_names_are_escaped_and_isolated_between_sessions(open_url, tmp_path):
    edges, nodes = tmp_path / "![f](injected) <i>.csv", tmp_path / "nodes.csv"
    links = (
        f'"{INJECTION_NAMES[a]}","{INJECTION_NAMES[b]}"\n' for a, b in nx.barbell_graph(3, 0).edges
    )
    edges.write_text("source,target\n" + "".join(links))
    rows = (
        f'"{name}","{INJECTION_NAMES[n % 2 + 4]}","{INJECTION_NAMES[n // 3 * 2]}",1\n'
        for n, name in enumerate(INJECTION_NAMES)
    )
    nodes.write_text(f'id,type,label,"{INJECTION_NAMES[2]}"\n' + "".join(rows))
    page = open_url()
    upload_files(page, edges, nodes)
    expect(locate_metric(page, "Nodes")).to_have_text("6")
    markup = "img[src*=injected], a[*|href*=injected], a[href*=example]"
    for title in ("Network", "Link prediction", "Meta-paths", "Communities"):
        open_page(page, title)
        wait_until_idle(page)
        search_name(page, "injected")
        for tab in page.get_by_role("tab").all_inner_texts():
            open_tab(page, tab)
            assert page.locator(markup).count() == 0, (title, tab)
            for section in list_sections(page)[1:]:
                if section != "How it works" and (title, section) != SLOW_SECTION:
                    open_tab(page, tab, section)
                    assert page.locator(markup).count() == 0, (title, section)
    assert "<b>x</b>" not in open_url("communities").content()

    open_tab(page, "Export", "Downloads")
    assert "\n=1+1" not in download_file(page, "CSV", tmp_path).read_text("utf-8-sig")
    assert set(gn.read_network(download_file(page, "GEXF", tmp_path)).names) == set(INJECTION_NAMES)
    page.goto(download_file(page, "Interactive page", tmp_path).as_uri())
    expect(page.locator(".gn-graph canvas")).to_be_visible()
    expect(page.locator("h1")).to_contain_text(edges.name)
    assert page.locator(markup).count() == 0


def test_server_binds_only_to_loopback(url):
    port = urlsplit(url).port
    # Binding another loopback address succeeds only if the server has not bound all interfaces.
    with socket.socket() as other:
        other.bind(("127.0.0.2", port))
        assert other.getsockname()[1] == port


def test_polblogs_splits_into_its_two_leanings(open_url, data_directory):
    page = open_url()
    upload_files(page, data_directory / "labelled/polblogs/edges.csv")
    with page.expect_file_chooser() as chooser:
        page.get_by_label("Add a node table").get_by_role("button").last.click()
    chooser.value.set_files(data_directory / "labelled/polblogs/nodes.csv")
    expect(locate_metric(page, "Isolated")).to_have_text("266")
    open_page(page, "Communities")
    page.get_by_role("slider", name="Communities (k)").press("ArrowRight")
    expect(locate_metric(page, "Communities")).to_have_text("2")
    wait_until_idle(page)
    # Two blogs that link only to each other are in neither community, and are scored too.
    assert float(locate_metric(page, "NMI").inner_text()) >= 0.70
    caption = "Unassigned: 266 nodes without links. Unassigned: 2 nodes in small components."
    expect(page.get_by_text(caption)).to_be_visible()
    chart = page.locator(".st-key-chart-loss .gn-chart")
    losses = chart.evaluate("chart => chart.data[0].y")
    assert len(losses) > 1
    assert losses == sorted(losses, reverse=True)


def test_usair_links_are_listed_by_airport_name(open_url, data_directory, load_real_network):
    page = open_url()
    upload_files(page, *(data_directory / "weighted/usair97").glob("*.csv"))
    open_page(page, "Link prediction")
    wait_until_idle(page)
    best = gn.WNMF().fit(load_real_network("weighted/usair97")).top_links(1).iloc[0]
    expect(page.get_by_test_id("glide-cell-2-0").first).to_have_text(best["source_name"])
    expect(page.locator(".st-key-link-graph .gn-legend")).to_contain_text("predicted link")


def test_dblp_has_twelve_paths_and_finds_an_author_by_name(open_url, data_directory):
    page = open_url()
    upload_files(page, *(data_directory / "typed/dblp").glob("*.csv"))
    open_page(page, "Meta-paths")
    wait_until_idle(page)
    search_name(page, "faloutsos")
    expect(page.get_by_role("heading", name="Most similar to Christos Faloutsos")).to_be_visible()
    expect(page.locator(".gn-results")).to_contain_text("Rakesh Agrawal")
    select_option(page, "Target type", "paper")
    expect(locate_metric(page, "Paths kept")).to_have_text(re.compile("of 12$"))
