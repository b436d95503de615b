"""Outages and events in a round's result, and in every format."""

import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest

from paceline.reports.formats import RESULT_FORMATS
from paceline.reports.html import round_charts
from paceline.results.aggregate.events import with_events
from tests.unit.reports.sample_events import event, failover
from tests.unit.reports.sample_results import HOSTILE, command, result
from tests.unit.sdk.virtual_round import run_virtual, taking


def written(name, *rounds):
    stream = io.StringIO()
    RESULT_FORMATS[name](result(*rounds), stream)
    return stream.getvalue()


def test_each_event_gets_the_outage_that_followed_it_and_no_later_one():
    assert [each.outage for each in failover().events] == [4, 3, 0]
    events = [event("command", 1, 2), event("kill", 9), event("kill", 9.1, member=2), event("stop", 27)]
    assert [each.outage for each in with_events(failover(), events).events] == [0, 4, 4, 1]
    assert with_events(failover(), [event("command", 14.5, 14.6)]).events[0].outage == 0
    assert with_events(command(tps=1), [event("kill", 1)]).events[0].outage is None


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda _: {}, None),
        (
            lambda _: {"longest_outage": 3.0},
            "leaves out the warm-up, in which the outage after kill kv/1 began",
        ),
        (
            lambda round_: {"ended_at": round_.started_at + 28, "failed": 5},
            "had not ended when the round did",
        ),
    ],
)
def test_an_outage_that_the_figure_has_only_a_part_of_is_a_warning(change, words):
    round_ = with_events(failover().model_copy(update=change(failover())), failover().events)
    warned = [each.message for each in round_.warnings if each.reason == "OutageLeftOut"]
    assert [words in each for each in warned] == ([True] if words else [])


@pytest.mark.parametrize("name", ["table", "markdown", "junit"])
def test_the_notes_give_the_outage_and_each_event(name):
    text = written(name, failover())
    assert "the longest outage was 4.00 s, from 10.00 s" in text
    assert "event kill kv/1 at 10.02 s, started again at 13.03 s: an outage of 4.00 s" in text
    assert "event command at 33.10 s, ended at 34.50 s: no outage" in text


def test_the_formats_for_programs_have_the_figures():
    [row] = csv.DictReader(io.StringIO(written("csv", failover())))
    properties = ElementTree.fromstring(written("junit", failover())).iter("property")
    for figures in (row, {each.get("name"): each.get("value") for each in properties}):
        assert [float(figures[name]) for name in ("longestOutage", "event.2.at", "event.2.outage")] == [
            4,
            25.01,
            3,
        ]
        assert figures["event.2.action"] == "pause"
    [round_] = json.loads(written("json", failover()))["rounds"]
    assert (round_["longestOutage"], round_["events"][1]["outage"]) == (4, 3)


@pytest.mark.parametrize("name", RESULT_FORMATS)
@pytest.mark.parametrize("failed", [event("kill", None), event("command", 3, problem=HOSTILE)])
def test_an_event_that_failed_is_a_warning_in_every_format(name, failed):
    round_ = with_events(with_events(command(tps=1), [failed]), [failed])
    assert len(round_.warnings) == 1
    text = written(name, round_)
    assert re.search("EventFailed|warning: the event", text)
    assert name != "html" or "<script" not in text


@pytest.mark.parametrize("name", ["table", "markdown", "html"])
@pytest.mark.parametrize("latency", [0.2, 2])
def test_a_round_without_events_or_a_noticeable_outage_says_nothing_of_either(name, latency):
    round_ = run_virtual(taking(lambda _: latency), txDuration=6)
    assert round_.longest_outage == pytest.approx(latency, abs=0.05)
    assert not re.search(r"outage|\bevent\b", written(name, round_), re.IGNORECASE)


def test_the_latency_chart_rises_through_an_outage_and_marks_each_events_span():
    throughput, latency = round_charts.time_charts(failover())
    rising = [value for tip in latency.tooltips for _, name, value in tip.rows if name == "outage so far"]
    assert rising == ["1 s", "2 s", "3 s", "4 s", "1 s", "2 s", "3 s"]
    spans = [(round(band.start * 40, 2), round(band.end * 40, 2)) for band in latency.bands]
    assert spans == [(10.02, 13.03), (25.01, 28), (33.1, 34.5)]
    assert throughput.bands == latency.bands
    assert list(round_charts.fine_charts(failover())) == []


def test_a_long_round_has_charts_of_the_single_seconds_around_its_events():
    round_ = failover(600, 2)
    throughput, latency = round_charts.fine_charts(round_)
    assert (round_.interval, latency.title, len(latency.bands)) == (8, "Latency from 5 s to 49 s", 3)
    assert [tip.rows[0][2] for tip in throughput.tooltips[19:25]] == ["2.0/s", *["0/s"] * 3, "8.0/s", "2.0/s"]
    assert [band.label for band in next(round_charts.time_charts(round_)).bands][-1].endswith("2, 3")
    assert latency.title in written("html", round_)
