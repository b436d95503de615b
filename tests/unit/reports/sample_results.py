"""Results made to order, from measurements that the SDK's own recorder wrote."""

import random

from paceline.api.results.monitors import MonitorFigures, MonitorSeries
from paceline.api.results.records import CacheResult, Origin, RunResult
from paceline.api.results.round import MetricInfo, RoundResult, RoundWarning, Verdict
from paceline.api.results.usage import SystemFigures, UsageSample
from paceline.results.aggregate.merge import merge_round
from paceline_sdk.load.recorder import Recorder

START = 1_800_000_000
HOSTILE = (
    '=1+1 </style></svg><script>window.owned=1</script><img src=x onerror="window.owned=1"> ]]> {{7*7}} '
    "\x1b[2J\x00\u202e\uffff | *a* _b_ `c` [d](e) &amp; www.example.test @someone\n# forged"
)


def measured(seconds=10, rate=20, milliseconds=5.0, trim=0, names=("default",), failed=0, seed=0):
    recorder, dice = Recorder(seconds * 10**9), random.Random(seed)
    for index in range(seconds * rate):
        series, at = recorder.series_for(names[index % len(names)]), index * 10**9 // rate
        took = round(milliseconds * dice.lognormvariate(0, 0.5) * 1e6)
        recorder.interval_at(series, at).latency.record(took)
        if index >= trim * rate:
            series.latency.record(took)
    for _ in range(failed):
        series = recorder.series_for(names[0])
        series.count_error("Refused", "port closed")
        recorder.interval_at(series, (seconds - 1) * 10**9).failed += 1
    return {
        "version": 1,
        "startAt": START,
        "ended": seconds + 0.05,
        "window": {"begin": trim, "sendingEnd": seconds, "end": seconds},
        "usage": {"seconds": seconds, "cpu": dice.uniform(0.1, 0.4) * seconds, "peakRss": 20_000_000 + seed},
        **recorder.as_json(),
    }


def load(label="read", workers=1, thresholds=(), missing=0, **shape):
    measurements = {index: measured(seed=index, **shape) for index in range(workers - missing)}
    return merge_round(label, workers, measurements, thresholds)


def command(label="bench", better="higher", unit="tps", **metrics):
    info = {name: MetricInfo(unit=unit, better=better) for name in metrics}
    found = {name: value for name, value in metrics.items() if value is not None}
    return RoundResult(label=label, workers=1, command=True, duration=3, metrics=found, metric_info=info)


def watched(round_, name="queue", mean=4.0, better=None):
    """With a system's use, a monitor that answered and one that did not."""
    samples = [UsageSample(at=at, cores=0.2 + at / 20, memory=(80 + at) * 10**6) for at in range(1, 10)]
    series = [
        MonitorSeries(labels={name: str(shard)}, points=[(at, mean + shard * (at - 4)) for at in range(9)])
        for shard in (0, 1)
    ]
    figures = {"min": mean - 4, "mean": mean, "max": mean + 4, "last": mean}
    round_.system_figures = [
        SystemFigures(name=name, mean_cores=0.45, peak_memory=89 * 10**6, timeline=samples)
    ]
    round_.monitors = [
        MonitorFigures(name=name, query=f"sum({name})", unit="jobs", better=better, series=series, **figures),
        MonitorFigures(name="silent", query="absent_metric", error="the query matched nothing"),
    ]
    return round_


def cache(name="data", key="a" * 64, rows=10, **fields):
    manifest = {"parameters": {"rows": rows, "batch": 5}, "identifying": ["rows"], "createdAt": "2027-01-01"}
    return CacheResult(name=name, data_cache=name, key=key, hit=True, manifest=manifest, **fields)


def result(*rounds, **fields):
    defaults = {
        "name": "shop",
        "run": 1,
        "phase": "Succeeded",
        "reason": "Passed",
        "message": "every round ran, and met its thresholds",
        "started_at": START - 2,
        "finished_at": START + 60,
        "origin": Origin(paceline="0.1.0", site="local"),
        "plan": {"rounds": [{"label": each.label} for each in rounds]},
        "seed": 2**63 - 1,
        "worker_parameters": {},
    }
    return RunResult(**defaults | fields, rounds=list(rounds))


def crashed():
    plan = {"rounds": [{"label": "read"}, {"label": "never"}]}
    ending = {"phase": "Failed", "reason": "WorkerCrashed", "message": "worker 2 exited with code 9"}
    return result(load(workers=3, missing=1, failed=4), plan=plan, **ending)


def hostile(text=HOSTILE, **fields):
    """With this text in every place that holds text."""
    round_ = watched(load(text, workers=2, names=("first", "second"), failed=1), name=text)
    round_.operations[0].name = round_.errors[0].kind = round_.errors[0].message = text
    round_.monitors[0].unit = round_.monitors[1].error = text
    round_.warnings = [RoundWarning(reason=text, message=text)]
    round_.thresholds = [Verdict(threshold=text, passed=False, message=text)]
    round_.outputs = [{text: text}]
    entry = CacheResult(
        name=text, data_cache=text, key=text, hit=False, message=text, warning=text,
        manifest={part: {text: text} for part in ("parameters", "inputs", "images", "outputs")},
    )  # fmt: skip
    plan = {"rounds": [{"label": text, "description": text, "workload": {"module": text}, "command": [text]}]}
    texts = dict.fromkeys(("name", "description", "reason", "message", "parameters_record"), text)
    return result(
        round_,
        command(f"{text} 2", unit=text, **{f"{text} 3": 1.0}),
        **texts
        | {"phase": "Failed", "plan": plan, "worker_parameters": {text: text}, "caches": [entry]}
        | {"origin": Origin(paceline=text, site="cluster", namespace=text)}
        | fields,
    )
