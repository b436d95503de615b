"""The files of caliper-benchmarks, each compared with a reading that shares no code with the importer."""

import json
from pathlib import Path

import pytest
import yaml

CONFIGS = Path(__file__).absolute().parents[5] / "shared" / "caliper-configs"

pytestmark = pytest.mark.skipif(not CONFIGS.is_dir(), reason="there is no ../shared/caliper-configs")


def listed(value):
    return value if isinstance(value, list) else [value]


def as_totals(control, workers):
    kind, opts = control["type"], dict(control.get("opts") or {})
    if "unfinished_per_client" in opts:
        opts["transactionLoad"] = opts.pop("unfinished_per_client") * workers
    if kind == "fixed-backlog":
        kind, opts["startTps"] = "fixed-load", opts.pop("startingTps", 1)
    if "sleep_time" in opts:
        opts["sleepTime"] = opts.pop("sleep_time")
    if kind == "composite-rate":
        opts["rateControllers"] = [as_totals(inner, workers) for inner in opts["rateControllers"]]
    return {"type": kind, "opts": opts} if opts else {"type": kind}


def expected_rounds(test):
    for entry in test["rounds"]:
        length = "txNumber" if "txNumber" in entry else "txDuration"
        for amount, control in zip(listed(entry[length]), listed(entry["rateControl"]), strict=True):
            rate = as_totals(control, test["workers"]["number"])
            yield entry, {length: amount, "rateControl": rate}


def test_all_86_convert_and_validate_with_the_same_rounds_counts_and_rates(imported):
    files = sorted(CONFIGS.rglob("*.yaml"))
    assert len(files) == 86
    for number, file in enumerate(files):
        source = yaml.load(file.read_text(), yaml.CSafeLoader)
        made = imported(file, "--out", number)
        scripts = {Path(each["path"]).stem: each["script"] for each in made.report["files"][1:]}
        assert made.spec["workers"] == {"number": source["test"]["workers"]["number"]}, file
        for position, (round_, (entry, pacing)) in enumerate(
            zip(made.rounds, expected_rounds(source["test"]), strict=True)
        ):
            workload = entry.get("workload") or {"module": entry["callback"], **entry}
            module = round_["workload"]["module"].removeprefix("workloads.").partition(":")[0]
            assert {key: round_[key] for key in pacing} == pacing, file
            assert round_["label"] == entry["label"], file
            assert round_["workload"].get("arguments") == workload.get("arguments"), file
            assert scripts[module] == workload["module"].removeprefix("./"), file
            assert ("chaincodeID" in entry) == (f"test.rounds[{position}].chaincodeID" in made.dropped), file
        assert ("monitors" in made.spec) == ('"query":' in json.dumps(source)), file
        assert source.keys() - {"test", "monitor", "monitors"} <= made.dropped, file


def test_none_of_the_60_files_with_a_series_filter_loses_it(imported):
    files = [file for file in sorted(CONFIGS.rglob("*.yaml")) if " query:" in file.read_text()]
    assert len(files) == 60
    for number, file in enumerate(files):
        made = imported(file, "--out", number)
        filters = {"monitor.prometheus.metrics.ignore"} | {
            f"monitors.resource[{position}].options.metrics.include" for position in range(3)
        }
        assert (len(filters & made.changed), filters & made.dropped) == (1, set()), file
        queries = [each["query"] for each in made.spec["monitors"]["queries"]]
        assert len(queries) == file.read_text().count(" query:"), file
        assert all("|grafana|" in query or "|couch|" in query for query in queries), file
