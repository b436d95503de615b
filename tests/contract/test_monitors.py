"""Monitors against a real Prometheus that the run starts, and which scrapes itself."""

import pytest

from tests.support.manifests import NOTHING, benchmark, paced, round_
from tests.support.programs import require
from tests.support.waiting import eventually

START = """
cat > "$1/prometheus.yml" <<END
global: {scrape_interval: 250ms}
scrape_configs: [{job_name: own, static_configs: [{targets: ["127.0.0.1:$2"]}]}]
END
exec prometheus --config.file="$1/prometheus.yml" --storage.tsdb.path="$1/data" --web.listen-address="$3:$2"
"""
# Prometheus is ready some seconds before its first scrape.
SCRAPED = 'promtool query instant "http://127.0.0.1:$0" up | grep -q "=> 1"'


def monitored(backend, *rounds, queries, **monitors):
    require(backend, "prometheus", "promtool")
    start = ["sh", "-c", START, "sh", "$(system.path)", "$(system.port)"]
    system = {
        "name": "prom",
        "image": backend.image("tools"),
        "command": [*start, "0.0.0.0"],
        "local": {"command": [*start, "127.0.0.1"]},
        "port": 9090,
        "readiness": {"command": ["sh", "-c", SCRAPED, "$(system.port)"]},
    }
    monitors = {
        "url": "http://$(systems.prom.host):$(systems.prom.port)",
        "scrapeInterval": "250ms",
        "queries": [{"name": name, "query": query} for name, query in queries.items()],
        **monitors,
    }
    return benchmark(*rounds, files={"work.py": NOTHING}, systems=[system], monitors=monitors)


def by_name(result):
    return {each["name"]: each for each in result["monitors"]}


@pytest.mark.slow_on_cluster
def test_monitors_cover_each_round_and_decide_its_thresholds(backend):
    thresholds = ["up.min == 1", "failed == 0", "broken < 1", "up < 1"]
    load = round_("load", txDuration=3, trim=1, rateControl=paced(10), thresholds=thresholds)
    command = {
        "label": "command",
        "image": backend.image("tools"),
        "command": ["sh", "-c", "sleep 1; echo n=7"],
        "metrics": [{"name": "count", "regex": r"n=(\d+)"}],
        "thresholds": ["up.last == 1", "count == 7"],
    }
    queries = {
        "up": "up * 0 + 1",  # a slow scrape gives 0
        "clock": "time()",
        "broken": "sum(up",
        "after": "0 * (up @ $(round.scraped)) + $(round.scraped) - $(round.start)",
        "tenths": "count_over_time(vector(1)[$(round.duration):100ms])",
        "end": "$(round.end)",
    }
    ended = backend.run(monitored(backend, load, command, queries=queries)).failed(1)
    assert ended.json["reason"] == "ThresholdFailed"
    first, second = ended.json["rounds"]
    verdicts = [(each["threshold"], each["passed"]) for each in first["thresholds"]]
    assert verdicts == list(zip(thresholds, [True, True, False, False], strict=True))
    assert [each["passed"] for each in second["thresholds"]] == [True, True]
    assert first["measuredFrom"] > first["startedAt"]
    for result in (first, second):
        figures = by_name(result)
        assert figures["clock"]["last"] == pytest.approx(result["endedAt"], abs=0.002)
        assert 0.248 < figures["clock"]["min"] - result["measuredFrom"] < 0.502
        assert figures["up"]["series"][0]["labels"]["job"] == "own"
        length = result["endedAt"] - result["measuredFrom"]
        assert figures["after"]["last"] == pytest.approx(length + 0.25, abs=0.002)
        assert figures["tenths"]["last"] == pytest.approx(10 * length, abs=1.1)
        assert figures["end"]["last"] == pytest.approx(result["endedAt"], abs=0.002)
        (warning,) = (each for each in result["warnings"] if each["reason"] == "MonitorFailed")
        assert "broken" in warning["message"]
        assert "unclosed left parenthesis" in warning["message"]
    assert second["startedAt"] >= first["endedAt"] + 1.25, "it waits for the last scrape"
    eventually(lambda: not backend.workers())


def test_a_run_cancelled_while_it_waits_for_the_scrape_keeps_the_whole_round(local):
    monitors = {
        "url": "http://127.0.0.1:1",
        "scrapeInterval": "10m",
        "queries": [{"name": "up", "query": "up"}],
    }
    only = round_(txNumber=5, thresholds=["up == 1"])
    running = local.start_run(benchmark(only, files={"work.py": NOTHING}, monitors=monitors))
    running.await_progress("waiting for the monitors")
    (result,) = running.interrupt().failed(130).json["rounds"]
    assert (result["succeeded"], result["partial"]) == (5, False)
    assert result["monitors"][0]["error"] == "the run ended before Prometheus was asked"
    assert not result["thresholds"][0]["passed"]


def test_a_monitor_without_a_threshold_only_warns_and_its_secrets_stay_out_of_the_result(local):
    monitors = {
        "url": "http://127.0.0.1:1",
        "scrapeInterval": "1ms",
        "auth": {"tokenEnv": "TOKEN"},
        "headers": {"X-Scope-OrgID": "our-tenant"},
        "pod": {"env": [{"name": "TOKEN", "value": "two words"}]},
        "queries": [{"name": "up", "query": "up"}],
    }
    ended = local.run(benchmark(round_(), files={"work.py": NOTHING}, monitors=monitors))
    messages = {each["reason"]: each["message"] for each in ended.passed()["rounds"][0]["warnings"]}
    assert "the variable TOKEN does not hold a token" in messages["MonitorFailed"]
    assert "two words" not in ended.out + ended.err
    assert "our-tenant" not in ended.out


def test_a_monitors_worker_that_crashes_costs_only_the_monitors(local):
    monitors = {
        "url": "http://127.0.0.1:1",
        "pod": {"env": [{"name": "PYTHONHOME", "value": "/no/such/python"}]},
        "queries": [{"name": "up", "query": "up"}],
    }
    manifest = benchmark(round_("a"), round_("b"), files={"work.py": NOTHING}, monitors=monitors)
    rounds = local.run(manifest).passed()["rounds"]
    assert [each["succeeded"] for each in rounds] == [1, 1]
    assert all("the monitors' worker exited with code 1" in each["monitors"][0]["error"] for each in rounds)
