import pytest

from paceline.reports.html.history import MOST_CHARTS, history_page
from paceline.results.formatting import format_seconds
from paceline.results.history.analysis import Gating, analyse
from tests.unit.reports import test_html_in_a_browser as pages
from tests.unit.reports.sample_results import HOSTILE
from tests.unit.results.sample_history import (
    FAILED,
    eventful,
    figure,
    hostile,
    nights,
    summary,
    with_fields,
    with_setup,
)

browser, visit = pages.browser, pages.visit


def page_of(runs):
    return history_page(analyse(runs, gating=Gating()), " --archive s3://perf/results")


@pytest.mark.parametrize(
    "runs",
    [
        eventful(),
        nights((1, 1)),
        [summary(0, [], **FAILED)],
        with_fields(nights((2, 1)), [0, 1], **FAILED),
        hostile("W" * 128),
    ],
    ids=["eventful", "one run", "no figures", "all failed", "long words"],
)
def test_the_page_asks_for_nothing_fits_any_width_and_has_no_dead_link(visit, runs):
    page = visit(page_of(runs))
    for viewport in (pages.WIDE, pages.NARROW):
        page.set_viewport_size(viewport)
        assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    assert page.locator(".plot > svg:not([role=img][aria-label])").count() == 0


def test_a_chart_marks_changes_the_setup_and_failed_runs_and_leads_to_the_report(visit):
    page = visit(page_of(runs := eventful()))
    assert "is worse since run 1" in page.locator(".verdict").text_content()
    p99 = pages.chart(page, "p99")
    assert [p99.locator(f".range.{tone}").count() for tone in ("bad", "good", "warn")] == [2, 1, 1]
    assert (p99.locator(".event").all_text_contents(), p99.locator(".symbol").count()) == (["machine"], 1)
    step, strip = (
        each.bounding_box()
        for each in (p99.locator(".range.bad").first, p99.locator(".tooltip > rect").nth(20))
    )
    assert step["x"] + step["width"] / 2 == pytest.approx(strip["x"], abs=1)
    assert "c20" in pages.read_out(p99, 20)
    assert "machine changed here" in page.locator("#changes .callout").text_content()
    p99.get_by_role("link", name="#33").click()
    assert (
        page.locator("tr:target code").text_content()
        == f"paceline report @{runs[32].id:.8} --archive s3://perf/results"
    )
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(pages.LEAST_CONTRAST) >= 4.5


def test_users_text_stays_text(visit):
    page = visit(page_of(hostile(HOSTILE)))
    assert page.locator("script, img, [onerror]").count() == 0
    assert "<script>window.owned=1</script>" in page.locator("#changes").text_content()
    assert not {"\x1b", "\u202e"} & set(page.content())


@pytest.mark.slow
def test_in_2000_runs_a_change_still_leads_to_its_run_and_a_spike_is_drawn(visit):
    runs = with_setup(nights((700, 1), (533, 1.3), (1, 4), (766, 1.3)), 1500, plan="b")
    page = visit(html := page_of(runs))
    assert len(html) < 2_500_000
    assert format_seconds(runs[1233].figures[1]["value"]) in pages.chart(page, "p99").locator(
        ".plot > svg"
    ).get_attribute("aria-label")
    page.locator("#changes").get_by_role("link", name="#701").click()
    assert page.locator("tr:target").is_visible()
    assert "commit=c700" in page.locator("tr:target").text_content()


def test_of_too_many_figures_those_that_changed_are_drawn_and_the_page_says_so():
    runs = [
        summary(
            at, [figure(f"op{n}.p99", 0.1 + (n == MOST_CHARTS and at > 3)) for n in range(MOST_CHARTS + 1)]
        )
        for at in range(8)
    ]
    html = history_page(analyse(runs))
    assert html.count("<figure") == MOST_CHARTS
    assert f"<b>op{MOST_CHARTS}.p99</b>" in html and "The charts leave out 1 figure." in html
