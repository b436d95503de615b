"""A round's `latencies` is checked before anything starts."""

import pytest

from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.validation import Invalid, validate
from tests.support.manifests import round_

TEXT = {"files": "*.log", "regex": r"took (?P<value>\d+)", "unit": "ms"}
NAMED = TEXT | {"regex": r"(?P<name>[^,\n]+),(?P<value>\d+)\r?$"}
HDR = {"files": "logs/**/*.hlog", "format": "hdr"}
K6 = {"files": "k6.csv", "format": "k6"}
TPS = {"name": "tps", "regex": r"(\d+)"}


def command(latencies, **fields):
    return {"label": "a", "command": ["run"], "latencies": latencies, **fields}


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (command(TEXT | {"files": "../*.log"}), "latencies.files: must stay inside $(artifacts.path)"),
        (command(TEXT | {"files": "a/../../b"}), "latencies.files: must stay inside"),
        (command(TEXT | {"files": "/tmp/a.log"}), "latencies.files: must stay inside"),
        (command(TEXT | {"files": "$(artifacts.path)/a.log"}), "write a path relative to it"),
        (command(TEXT | {"files": "a-$(worker.index).log"}), "latencies.files: takes no references"),
        (command(TEXT | {"files": "logs/"}), "latencies.files: must name files"),
        (command(TEXT | {"files": "**.log"}), "latencies.files: ** stands for whole folders"),
        (command(TEXT | {"regex": "(?P<value>"}), "latencies.regex: is not an RE2 expression: missing )"),
        (command(TEXT | {"regex": r"(?<=a)(?P<value>\d+)"}), "latencies.regex: is not an RE2 expression"),
        (command(TEXT | {"regex": r"(\d+)"}), "latencies.regex: needs a group named value"),
        (command(TEXT | {"regex": r"(?P<value>\d+)(?P<faild>!)?"}), "did you mean failed?"),
        (command(TEXT | {"regex": r"a(?P<value>\d+)|b(?P<value>\d+)"}), "latencies.regex: "),
        (command(TEXT | {"regex": r"\A(?P<value>\d+)"}), "latencies.regex: is matched within one line"),
        (command(TEXT | {"regex": r"(?P<value>\d+)\n"}), "latencies.regex: is matched within one line"),
        (command(TEXT | {"regex": r"(?-m)^(?P<value>\d+)"}), "the flag m cannot be turned off"),
        (command(TEXT | {"regex": r"(?P<value>\d*)"}), "latencies.regex: matches an empty line"),
        (command(TEXT | {"unit": "min"}), "latencies.unit: "),
        (command(TEXT | {"unit": None}), "latencies.unit: is needed to read a text log"),
        (command({"files": "*.log"}), "latencies.regex: is needed to read a text log"),
        (command(TEXT | HDR), "latencies.regex: applies to a text log"),
        (command(TEXT | K6), "latencies.regex: applies to a text log, not to format: k6"),
        (command(K6 | {"unit": "us"}), "latencies.unit: is always ms"),
        (round_(latencies=TEXT), "rounds[0].latencies: applies to a command"),
        (
            command(TEXT, metrics=[TPS | {"name": "p95"}]),
            "metrics[0].name: with latencies, 'p95' is a built-in",
        ),
        (command(TEXT, thresholds=["login.p95 < 1s"]), "thresholds[0]: no operation can be named 'login'"),
        (command(NAMED, thresholds=["login.max < 5%"]), "max is a time"),
        (command(NAMED, thresholds=["login.p101 < 1s"]), "p101 is not a percentile"),
        (command(NAMED, thresholds=["rows.rate > 1"]), "'rate' is not among this round's metrics"),
        (command(TEXT, thresholds=["troughput > 1"]), "did you mean throughput?"),
        (
            command(HDR, thresholds=["errorRate < 1%"]),
            "thresholds[0]: an HdrHistogram log records no failures",
        ),
        (command(None, thresholds=["p99 < 1s"]), "a command has the built-in metrics only with latencies"),
    ],
)
def test_a_mistake_is_refused_with_its_place(written, message):
    with pytest.raises(Invalid) as caught:
        validate(BenchmarkSpec, {"rounds": [written]})
    assert message in str(caught.value)


@pytest.mark.parametrize("latencies", [NAMED, HDR, K6])
def test_thresholds_may_name_built_in_metrics_beside_the_commands_own(latencies):
    thresholds = ["p99.9 < 1s", "login.p95 < 1s", "throughput > 1", "tps > 1"]
    written = command(latencies, metrics=[TPS], thresholds=thresholds)
    assert validate(BenchmarkSpec, {"rounds": [written]}).rounds[0].latencies.dump() == latencies
