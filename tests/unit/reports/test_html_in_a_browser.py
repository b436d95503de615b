import shutil
from itertools import count

import pytest
from playwright.sync_api import sync_playwright

from paceline.reports.html.comparison import comparison_page
from paceline.reports.html.report import result_page
from paceline.reports.html.suite import suite_page
from paceline.results.compare.comparison import compare
from paceline.results.formatting import format_seconds
from tests.unit.reports.sample_events import failover
from tests.unit.reports.sample_results import (
    HOSTILE,
    cache,
    command,
    crashed,
    hostile,
    load,
    measured,
    result,
    watched,
)
from tests.unit.reports.sample_scenarios import shop
from tests.unit.reports.sample_suites import hostile_suite, nightly, search, suite_result, sweep
from tests.unit.reports.sample_tables import hostile_table, stores
from tests.unit.results.sample_measurements import merge
from tests.unit.results.sample_metrics import exported

WIDE, NARROW = {"width": 1280, "height": 900}, {"width": 340, "height": 700}
# For each piece of text, its contrast with the nearest background behind it.
LEAST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const rgba = colour => { pen.reset(); pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1);
    return [...pen.getImageData(0, 0, 1, 1).data]; };
  const light = colour => [0.2126, 0.7152, 0.0722].reduce((sum, weight, at) => { const c = colour[at] / 255;
    return sum + weight * (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4); }, 0.05);
  const behind = node => { const colour = rgba(getComputedStyle(node).backgroundColor);
    return colour[3] ? colour : behind(node.parentElement); };
  return Math.min(...[...document.body.querySelectorAll("*")]
    .filter(node => [...node.childNodes].some(child => child.nodeType == 3 && child.data.trim()))
    .map(node => {
      const ink = light(rgba(getComputedStyle(node)[node instanceof SVGElement ? "fill" : "color"]));
      return Math.max(ink / light(behind(node)), light(behind(node)) / ink); }));
}"""
MARKED = (
    """chart => [...chart.querySelectorAll(".mark, .dot")].some(mark => mark.getBoundingClientRect().width)"""
)


def full():
    round_ = load(
        workers=3, seconds=12, trim=3, names=("get", "put"), failed=2, thresholds=["p99.9 < 1ms", "max < 9s"]
    )
    ending = {"phase": "Failed", "reason": "ThresholdFailed", "message": "a threshold was missed"}
    parameters = {"worker_parameters": {"big": 2**64 - 1}, "parameters_record": "shop-1-parameters"}
    return result(watched(round_), command(tps=120.5, lost=None), caches=[cache()], **ending, **parameters)


def with_own_metrics(unit="rows"):
    return result(merge(measured(trim=2) | {"ownMetrics": exported(unit)["ownMetrics"]}))


def side_by_side(*results, limits=()):
    return comparison_page(compare(results, limits), results)


PAGES = {
    "full": lambda: result_page(full()),
    "scenarios": lambda: result_page(shop()),
    "compared scenarios": lambda: side_by_side(shop(), shop(scan=2)),
    "own metrics": lambda: result_page(with_own_metrics("<img src=x>&amp;")),
    "compared own metrics": lambda: side_by_side(with_own_metrics(), with_own_metrics("B")),
    "events": lambda: result_page(result(failover(600, 2))),
    "crashed": lambda: result_page(crashed()),
    "no rounds": lambda: result_page(result(phase="Cancelled", reason="Cancelled", plan=None, seed=None)),
    "nothing succeeded": lambda: result_page(result(load(rate=0, failed=5))),
    "one operation": lambda: result_page(result(load(seconds=1, rate=1))),
    "1,000 workers": lambda: result_page(result(load(workers=1000, seconds=2, rate=2))),
    "50 rounds": lambda: result_page(result(*(load(f"round {n}", seconds=3) for n in range(50)))),
    "hostile": lambda: result_page(hostile()),
    "long words": lambda: result_page(hostile("W" * 128)),
    "comparison": lambda: side_by_side(full(), result(load(rate=9), run=2), crashed(), limits=["p99=5%"]),
    "hostile comparison": lambda: side_by_side(
        hostile(), hostile(seed=1, plan={}), limits=[f"{HOSTILE[:40]}=1%"]
    ),
    "sweep": lambda: suite_page(sweep(missed=[("old", 400)])),
    "groups": lambda: suite_page(stores(failed=2, repetitions=3)),
    "hostile table": lambda: suite_page(hostile_table(HOSTILE)),
    "search": lambda: suite_page(search()),
    "100 nights": lambda: suite_page(nightly()),
    "256 variants": lambda: suite_page(sweep([f"s{n}" for n in range(16)], range(1, 17), 4)),
    "no measure": lambda: suite_page(sweep(measure=None)),
    "one variant": lambda: suite_page(sweep(["only"], [1], 1)),
    "invalid suite": lambda: suite_page(suite_result(measure=None, phase="Failed", reason="InvalidSpec")),
    "hostile suite": lambda: suite_page(hostile_suite(HOSTILE)),
    "long suite words": lambda: suite_page(hostile_suite("W" * 128)),
}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page from a file, offline. Any complaint or further request fails the test."""
    context, trouble, numbers = browser.new_context(offline=True, viewport=WIDE), [], count()

    def open_(html):
        path = tmp_path / f"{next(numbers)}.html"
        path.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
        page.goto(path.as_uri())
        return page

    open_.trouble = trouble
    yield open_
    context.close()
    assert trouble == []


def chart(page, title):
    return page.locator(".chart").filter(has=page.locator(f"figcaption b:text-is('{title}')")).first


def read_out(figure, position):
    figure.locator(".tooltip > rect").nth(position).hover()
    (text,) = figure.locator(".tooltip text:visible").all_text_contents()
    return text


@pytest.mark.parametrize("name", PAGES)
def test_a_page_asks_for_nothing_fits_any_width_and_has_marks_in_every_chart(visit, name):
    page = visit(PAGES[name]())
    page.locator("details:has(.chart, table)").evaluate_all("all => all.forEach(each => each.open = true)")
    for viewport in (WIDE, NARROW):
        page.set_viewport_size(viewport)
        assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]
    marked = page.locator(".chart:has(svg)").evaluate_all(f"charts => charts.map({MARKED})")
    assert all(marked)
    assert bool(marked) == (
        name not in ("no rounds", "one variant", "invalid suite", "groups", "hostile table")
    )
    assert page.locator("h1").count() == 1
    assert page.locator(".plot > svg:not([role=img][aria-label])").count() == 0


@pytest.mark.parametrize("name", ["hostile", "hostile comparison", "hostile suite", "hostile table"])
def test_users_text_stays_text(visit, name):
    page = visit(PAGES[name]())
    assert page.locator("script, img, [onerror]").count() == 0
    heading = page.locator("h1").text_content()
    assert "<script>window.owned=1</script>" in heading
    assert "{{7*7}} \\x1b[2J\\x00\\u202e" in heading
    assert not {"\x1b", "\u202e"} & set(page.content())


def test_a_sweep_shows_each_repetition_its_real_leads_and_the_point_that_missed(visit):
    page = visit(PAGES["sweep"]())
    rows = page.locator("#leaderboard tbody tr")
    assert [row.locator(".dot").count() for row in rows.all()] == [3] * 6
    assert all(words in rows.first.text_content() for words in ("a real lead (p = ", "clear lead"))
    assert "not told apart" in rows.nth(2).text_content()
    assert "Welch's t-test" in page.locator("#leaderboard").text_content()
    assert "ThresholdFailed: old was slow" in page.locator("#notes").text_content()
    for title in ("throughput of get", "p99 of get"):
        figure = chart(page, title)
        assert figure.locator(".legend li").all_text_contents() == ["site=new", "site=old"]
        assert figure.locator(".range").count() == 6
        cross, dot = (figure.locator(each).last.bounding_box() for each in (".symbol path", ".dot.c1"))
        assert [cross["x"] + cross["width"] / 2, cross["y"] + cross["height"] / 2] == pytest.approx(
            [dot["x"] + dot["width"] / 2, dot["y"] + dot["height"] / 2], abs=1
        )
    assert page.locator("#caches tbody td").all_text_contents() == ["1", "12", "6", "0", "0"]


def test_a_searchs_steps_lie_along_its_axis(visit):
    fast, slow = visit(PAGES["search"]()).locator("#search tbody tr").all()
    assert slow.locator(".symbol.bad").all_text_contents() == ["900: too high", "500: too high"]
    marks = sorted(fast.locator(".symbol").all(), key=lambda mark: mark.locator("path").bounding_box()["x"])
    assert [mark.text_content() for mark in marks] == [
        "100: passed",
        "500: passed",
        "700: unknown",
        "900: unknown",
    ]


def test_the_trend_marks_baselines_and_regressions(visit):
    trend = visit(PAGES["100 nights"]()).locator("#trend")
    assert [trend.locator(f".plot {each}").count() for each in (".level", ".symbol.bad")] == [2, 2]
    assert read_out(trend, 99).startswith("run 100")
    assert trend.locator("tbody .badge").all_text_contents() == ["regressed", "held"]


def test_the_policy_would_stop_a_script_that_slipped_through(visit):
    page = visit(PAGES["no rounds"]().replace("<main>", "<main><script>window.owned = 1</script>"))
    assert page.evaluate("window.owned") is None
    assert "Content Security Policy" in visit.trouble.pop()


def test_a_report_tells_all_that_the_run_knows(visit):
    page = visit(PAGES["full"]())
    expected = {
        ".verdict": ["Failed: ThresholdFailed"],
        "#thresholds": ["1 of 2 met", "p99.9 < 1ms"],
        "#warnings": ["TooFewSamples"],
        "#round-1": ["Refused", "port closed", "89.0 MB", "mean 4 jobs", "the query matched nothing"],
        "#round-2": ["120.5 tps", "not found in the output"],
        "#caches": ["hit", "a" * 64, "5 (not identifying)"],
        "#parameters": [str(2**64 - 1), str(2**63 - 1)],
        "#repeat": ["paceline run FILE --replay shop/1", "parametersFrom: shop-1-parameters"],
    }
    for selector, texts in expected.items():
        shown = page.locator(selector).inner_text()
        assert [text for text in texts if text not in shown] == []
    assert page.locator("#round-1 figcaption b").all_inner_texts() == [
        *("Throughput", "Latency", "Latency p50 by operation", "Latency p99 by operation"),
        *("Latency by percentile", "Operations", "CPU, of one core", "Peak memory"),
        *("CPU", "Memory", "queue", "silent"),
    ]


def test_the_warm_up_is_shaded_for_its_share_of_the_round(visit):
    figure = chart(visit(PAGES["full"]()), "Throughput")
    shade, plot = (
        figure.locator(each).first.evaluate("it => it.getBBox().width") for each in (".shade", ".grid")
    )
    assert shade / plot == pytest.approx(3 / 12, abs=0.001)
    assert visit(result_page(result(load()))).locator(".shade").count() == 0


def test_the_pointer_reads_out_the_stored_figures(visit):
    run = full()
    page = visit(result_page(run))
    assert page.locator(".tooltip text:visible").count() == 0
    assert read_out(chart(page, "Throughput"), 5).startswith("5.5 s● succeeded60.0/s● get30.0/s")
    p99 = format_seconds(run.rounds[0].latency.p99)
    assert read_out(chart(page, "Latency by percentile"), 22).startswith(f"p99● all operations{p99}")


def test_one_idle_worker_shows_among_a_thousand(visit):
    round_ = load(workers=1000, seconds=2, rate=2)
    round_.worker_figures[777].operations = 0
    figure = chart(visit(result_page(result(round_))), "Operations")
    assert figure.locator(".spread").count() == 1
    assert read_out(figure, 38) == "workers 760-779● 4 (0 to 4)"


def test_a_crashed_run_says_what_is_missing(visit):
    text = visit(PAGES["crashed"]()).locator("body").inner_text()
    for fragment in ("worker 2 exited with code 9", "partial", "only 2 of 3 sent figures", "not measured"):
        assert fragment in text


def test_failures_are_flagged_even_where_no_threshold_judges_them(visit):
    assert visit(PAGES["nothing succeeded"]()).locator("#rounds .badge").inner_text() == "errors"


def test_a_comparison_draws_every_run_and_gives_its_gates(visit):
    page = visit(PAGES["comparison"]())
    assert chart(page, "Latency by percentile").locator(".line").count() == 3
    assert "not evaluated" in page.locator("#gates").inner_text()
    assert "rounds[bench]: removed" in page.locator("#differences").inner_text()
    assert "-85.0% worse" in page.locator("#round-1 tbody tr").first.inner_text()


@pytest.mark.parametrize("name", ["full", "comparison", "sweep"])
def test_text_is_legible_in_light_and_dark_and_prints_light(visit, name):
    page, backgrounds = visit(PAGES[name]()), []
    for media, scheme in (("screen", "light"), ("screen", "dark"), ("print", "dark")):
        page.emulate_media(media=media, color_scheme=scheme)
        assert page.evaluate(LEAST_CONTRAST) >= 4.5
        backgrounds.append(page.evaluate("getComputedStyle(document.documentElement).backgroundColor"))
    assert len(set(backgrounds)) == 3
    assert backgrounds[-1] == "rgb(255, 255, 255)"
