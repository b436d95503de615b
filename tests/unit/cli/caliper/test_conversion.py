import json

import pytest
import yaml

from tests.support.caliper_files import control, current, older

OPTS = "test.rounds[0].rateControl.opts"


def test_each_item_of_the_earliest_lists_is_a_round(imported):
    rates = [control("fixed-rate", tps=10), control("fixed-rate", tps=20)]
    made = imported(
        older(
            {"label": "open", "txNumber": [100, 200, 300], "rateControl": rates, "trim": 6},
            {"label": "read", "txDuration": [30], "rateControl": rates, "arguments": [1, 2]},
            key="clients",
            workers=3,
            command={"start": "docker compose up"},
        )
    )
    assert made.spec["workers"] == {"number": 3}
    assert [
        (each["label"], each.get("txNumber"), each.get("trim"), each["rateControl"]["opts"]["tps"])
        for each in made.rounds
    ] == [("open", 100, 6, 10), ("open-2", 200, 6, 20), ("open-3", 300, 6, 1), ("read", None, None, 10)]
    assert made.rounds[3]["txDuration"] == 30
    assert made.rounds[3]["workload"]["arguments"] == {"value": [1, 2]}
    assert made.dropped == {"command", "test.rounds[1].rateControl[1]"}
    assert {"test.clients", "test.rounds[0].rateControl", "test.rounds[1].arguments"} <= made.changed


@pytest.mark.parametrize(
    ("key", "given", "wanted"),
    [
        (
            "workers",
            control("fixed-backlog", unfinished_per_client=5, startingTps=8),
            control("fixed-load", transactionLoad=20, startTps=8),
        ),
        ("workers", control("fixed-backlog"), control("fixed-load", transactionLoad=40, startTps=1)),
        ("clients", control("fixed-backlog"), control("fixed-load", transactionLoad=40, startTps=40)),
        (
            "clients",
            control("fixed-backlog", sleep_time=500),
            control("fixed-load", transactionLoad=40, startTps=8),
        ),
        (
            "workers",
            control("fixed-feedback-rate", tps=2.5, unfinished_per_client="3", sleep_time=50),
            control("fixed-feedback-rate", tps=2.5, transactionLoad=12, sleepTime=50),
        ),
        (
            "workers",
            control("fixed-feedback-rate", tps=9),
            control("fixed-feedback-rate", tps=9, transactionLoad=28000, sleepTime=100),
        ),
        (
            "workers",
            control("replay-rate", pathTemplate="t<C>"),
            control("replay-rate", pathTemplate="t<C>", defaultSleepTime=20),
        ),
        (
            "workers",
            control("composite-rate", weights=["1"], rateControllers=[control("fixed-backlog")]),
            control(
                "composite-rate",
                weights=[1],
                rateControllers=[control("fixed-load", transactionLoad=40, startTps=1)],
            ),
        ),
    ],
)
def test_old_loads_become_totals_and_old_defaults_are_written_out(imported, key, given, wanted):
    made = imported(older({"rateControl": given}, key=key, workers=4))
    assert made.rounds[0]["rateControl"] == wanted
    assert not made.dropped
    assert any(place.startswith(OPTS) for place in made.changed)


@pytest.mark.parametrize(
    "given",
    [
        control("fixed-rate", tps=0.5),
        control("fixed-load", transactionLoad=8, startTps=2),
        control("fixed-feedback-rate", tps=9, transactionLoad=8, sleepTime=5),
        control("linear-rate", startingTps=0, finishingTps=9),
        control("maximum-rate", tps=1, step=2, sampleInterval=3, includeFailed=False),
        control("record-rate", pathTemplate="t<C>", rateController=control("zero-rate"), logEnd=True),
        control("replay-rate", pathTemplate="/t<C>", inputFormat="BIN_LE", defaultSleepTime=7),
    ],
)
def test_todays_options_are_totals_already(imported, given):
    made = imported(current({"txDuration": 9, "rateControl": given}, workers=4))
    assert (made.rounds[0]["rateControl"], made.dropped) == (given, set())


@pytest.mark.parametrize(
    ("given", "opts", "kind", "name"),
    [
        (control("fixed-rate", tps="25"), {"tps": 25}, "changed", ".tps"),
        (control("fixed-rate", tps=0), None, "dropped", ".tps"),
        (control("fixed-load", startTps=2.9), {"startTps": 2}, "changed", ".startTps"),
        (control("fixed-load", startingTps=50), None, "dropped", ".startingTps"),
        (control("fixed-load", transactionLoad=1), {"transactionLoad": 1}, "changed", ""),
        (control("fixed-feedback-rate", unfinished_per_client=3), None, "dropped", ".unfinished_per_client"),
        (
            control("replay-rate", pathTemplate="../t"),
            {"pathTemplate": "traces/t"},
            "changed",
            ".pathTemplate",
        ),
        (
            control("replay-rate", pathTemplate="t", inputFormat="csv"),
            {"pathTemplate": "t", "inputFormat": "TEXT"},
            "changed",
            ".inputFormat",
        ),
    ],
)
def test_an_option_means_what_caliper_made_of_it_and_is_listed(imported, given, opts, kind, name):
    made = imported(current({"rateControl": given}, workers=2))
    assert made.rounds[0]["rateControl"].get("opts") == opts
    assert OPTS + name in getattr(made, kind)


def test_what_caliper_did_not_do_as_written_is_listed(imported):
    made = imported(current({"txNumber": "10", "trim": 2}, {"label": "b", "trim": 12}, workers=4))
    assert [(each["txNumber"], each.get("trim")) for each in made.rounds] == [(10, 2), (12, None)]
    assert "workers made 8" in json.dumps(made.report)
    assert "test.rounds[0].trim" in made.changed
    assert made.dropped == {"test.rounds[1].trim"}


def test_a_repeated_or_missing_label_takes_none_that_is_written(imported):
    made = imported(current(*({"label": label} for label in ("a", "a", "a-2", None, 7))))
    assert [each["label"] for each in made.rounds] == ["a", "a-3", "a-2", "round-4", "7"]
    assert {"test.rounds[1].label", "test.rounds[3].label"} <= made.changed


SCALARS = """\
shared: &shared {size: 1, kept: 2}
test:
  rounds:
    - label: no
      txNumber: 1_000
      rateControl: {type: fixed-rate, opts: {tps: 1e2}}
      %s
          size: 5
          <<: *shared
          words: [y, n, on, no, Yes, off, True, ~]
          n: 0x1F
          padded: 010
          time: 1:30
          day: 2021-03-04
          big: 9007199254740993
          endless: .inf
"""


@pytest.mark.parametrize(
    ("form", "padded", "time"),
    [
        ("callback: a.js\n      arguments:", 8, 90),
        ("workload:\n        module: a\n        arguments:", 10, "1:30"),
    ],
)
def test_scalars_and_merges_are_read_as_js_yaml_reads_them(imported, form, padded, time):
    made = imported(SCALARS % form)
    (round_,) = made.rounds
    assert (round_["label"], round_["txNumber"], round_["rateControl"]["opts"]) == ("no", 1000, {"tps": 100})
    assert round_["workload"]["arguments"] == {
        "size": 5,
        "kept": 2,
        "words": ["y", "n", "on", "no", "Yes", "off", True, None],
        "n": 31,
        "padded": padded,
        "time": time,
        "day": "2021-03-04T00:00:00.000Z",
        "big": 2**53,
        "endless": None,
    }
    assert {"padded", "time", "day", "big", "endless"} <= {place.split(".")[-1] for place in made.changed}
    assert made.report["notes"][0] | {"message": ""} == {
        "kind": "dropped", "line": 1, "place": "shared", "message": "",
    }  # fmt: skip


@pytest.mark.parametrize(
    "save",
    [
        lambda file: json.dumps(file, indent="\t"),
        lambda file: yaml.safe_dump(file).replace("\n", "\r\n").encode("utf-8-sig"),
        lambda file: f"---\n{yaml.safe_dump(file)}---\n".encode("utf-16"),
    ],
)
def test_how_a_file_was_saved_changes_nothing(imported, save):
    file = current({"description": "déjà 😀"})
    assert imported(save(file), "--out", "a").spec == imported(file, "--out", "b").spec


def test_an_unknown_key_is_listed_wherever_it_is(imported):
    inner = control("fixed-rate", tps=1, extra=1) | {"extra": 1}
    round_ = {
        "extra": 1,
        "workload": {"module": "a.js", "extra": 1},
        "rateControl": control("composite-rate", weights=[1], rateControllers=[inner]),
    }
    file = current(round_, extra=1)
    file["test"]["extra"] = file["test"]["workers"]["extra"] = 1
    places = ("", "test.", "test.workers.", "test.rounds[0].", "test.rounds[0].workload.")
    nested = (f"{OPTS}.rateControllers[0].", f"{OPTS}.rateControllers[0].opts.")
    assert imported(file).dropped == {f"{place}extra" for place in places + nested}


QUERIES = {
    "Memory (MB)": {"query": "rss", "step": 10, "label": "name", "statistic": "max", "multiplier": 0.5},
    "max": {"query": "up # all", "step": "5s", "multiplier": 2},
    "Max": {"query": 'up{job="$(a.b)"}'},
}
URL = "http://me:secret@prometheus:9090"
NEW = {"url": URL, "metrics": {"include": ["n"], "queries": [{"name": k, **v} for k, v in QUERIES.items()]}}
OLD = {"url": URL, "push_url": "http://gateway", "metrics": {"ignore": ["a"], "include": QUERIES}}


@pytest.mark.parametrize(
    ("file", "dropped", "memory"),
    [
        (
            current(monitors={"resource": [{"module": "docker"}, {"module": "prometheus", "options": NEW}]}),
            {"monitors.resource[0]"},
            '(rss{name=~"(?s).*(n).*|"}) * 0.5',
        ),
        (
            older(monitor={"type": ["docker", "prometheus"], "docker": {"name": ["all"]}, "prometheus": OLD}),
            {"monitor.docker", "monitor.prometheus.push_url"},
            '(rss{name!~"a"}) * 0.5',
        ),
    ],
)
def test_a_prometheus_monitor_carries_over_without_its_password(imported, file, dropped, memory):
    made = imported(file)
    assert made.spec["monitors"] == {
        "url": "http://prometheus:9090",
        "auth": {"username": "me", "passwordEnv": "PROMETHEUS_PASSWORD"},
        "step": 5,
        "queries": [
            {"name": "memory", "query": memory, "unit": "MB"},
            {"name": "query_max", "query": "(up # all\n) * 2"},
            {"name": "query_max_2", "query": 'up{job="$$(a.b)"}'},
        ],
    }
    assert dropped <= made.dropped
    assert "secret" not in json.dumps(made.report)


@pytest.mark.parametrize(
    ("credentials", "user"),
    [
        ("a%40b:secret@x", "a@b"),
        ("secret", None),
        ("secret:", None),
        (":secret", None),
        ("a%3Ab:secret", None),
    ],
)
def test_only_a_name_that_has_a_password_becomes_the_monitors_user(imported, credentials, user):
    options = NEW | {"url": f"http://{credentials}@prometheus:9090"}
    made = imported(current(monitors={"resource": [{"module": "prometheus", "options": options}]}))
    assert made.spec["monitors"]["url"] == "http://prometheus:9090"
    assert made.spec["monitors"].get("auth", {}).get("username") == user
    assert "secret" not in json.dumps([made.spec, made.report])


def test_an_unusable_monitor_costs_only_itself(imported):
    made = imported(current(monitors={"resource": [{"module": "prometheus", "options": NEW | {"url": "x"}}]}))
    assert "monitors" not in made.spec
    assert "monitors.resource[0].options" in made.dropped
