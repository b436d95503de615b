"""Every format shows a run's tags, and shows them as text."""

import csv
import html
import io
import json
from xml.etree import ElementTree

import pytest

from paceline.reports.formats import COMPARISON_FORMATS, RESULT_FORMATS, SUITE_FORMATS
from paceline.results.compare.comparison import compare
from paceline.results.compare.leaderboards import regression_in_words
from paceline.results.masking import masked
from tests.unit.reports.sample_results import load, result
from tests.unit.reports.sample_suites import nightly

MARKUP = '=1+1 <b>"x"</b> [a](b)'
TAGS = {"commit": "0123456", "manifest": MARKUP, "version": "1.0"}


def written(write, *arguments):
    write(*arguments, stream := io.StringIO())
    return stream.getvalue()


def assert_shown(name, text):
    if name == "csv":
        rows = list(csv.DictReader(io.StringIO(text)))
        assert {tuple(row[f"tag.{key}"] for key in TAGS) for row in rows} == {
            ("0123456", f"'{MARKUP}", "1.0")
        }
    elif name == "junit":
        found = {
            each.get("name"): each.get("value") for each in ElementTree.fromstring(text).iter("property")
        }
        assert {key: found[f"tag:{key}"] for key in TAGS} == TAGS
    elif name == "json":
        assert json.loads(text).get("runs", [json.loads(text)])[-1]["tags"] == TAGS
    elif name == "html":
        assert '<b>"x"' not in text
        assert all(value in html.unescape(text) for value in TAGS.values())
    elif name == "markdown":
        assert r'commit=0123456, manifest==1+1 \<b\>"x"\</b\> \[a\](b), version=1.0' in text
    else:
        assert f"commit=0123456, manifest={MARKUP}, version=1.0" in text


@pytest.mark.parametrize("name", RESULT_FORMATS)
def test_a_runs_report_has_its_tags(name):
    assert_shown(name, written(RESULT_FORMATS[name], masked(result(load(seconds=2), tags=TAGS))))


@pytest.mark.parametrize("name", SUITE_FORMATS)
def test_a_suites_report_has_its_tags(name):
    assert_shown(name, written(SUITE_FORMATS[name], masked(nightly(3).model_copy(update={"tags": TAGS}))))


@pytest.mark.parametrize("name", COMPARISON_FORMATS)
def test_a_comparison_shows_tags_and_counts_them_as_no_difference(name):
    results = [result(load(seconds=2)), result(load(seconds=2), run=2, tags=TAGS)]
    comparison = compare(results)
    assert [each for each in comparison.differences if each.kind != "trust"] == []
    assert_shown(name, written(COMPARISON_FORMATS[name], comparison, results))


def test_a_suites_page_has_the_tags_of_every_point_in_its_chart_and_in_a_table():
    suite = nightly(30)
    for point in suite.trend:
        point.tags = {"commit": f"<c{point.run}>"}
    page = written(SUITE_FORMATS["html"], suite)
    for run in range(1, 31):
        assert f"run {run}: commit=&lt;c{run}&gt;" in page
        assert f">commit=&lt;c{run}&gt;</td>" in page


def test_a_regressions_message_keeps_the_tags_that_differ_when_all_are_too_long():
    suite = nightly(5)
    for point in suite.trend:
        point.tags = {"a": "x" * 256, "b": "y" * 256, "commit": f"c{point.run}"}
    message = regression_in_words(
        next(it for it in suite.variants if it.regressed), suite.measure, suite.trend
    )
    assert message.endswith("since run 4 (commit=c4, …), and was last good in run 3 (commit=c3, …)")


def test_a_secret_in_a_tag_is_masked_and_a_commit_is_not():
    commit = "3f2a91c0b7d94e6f8a1c2d3e4f5a6b7c8d9e0f1a"
    tags = {"commit": commit, "repo": "https://bot:hunter2hunter2@git.test/x", "token": "s3cr3tvalue"}
    assert masked(result(tags=tags)).tags == {
        "commit": commit,
        "repo": "https://bot:***@git.test/x",
        "token": "***",
    }
