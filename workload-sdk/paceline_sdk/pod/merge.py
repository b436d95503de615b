"""Merges the measurements of a pod's workers into one, from which the round gets the same figures."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from paceline_sdk.load.recorder import timings_json
from paceline_sdk.pod.merge_metrics import Unmergeable, merge_own_metrics
from paceline_sdk.pod.merge_timelines import merge_activity, merge_timelines, merged_timeouts, summed
from paceline_sdk.shared import limits
from paceline_sdk.shared.packing import timeline_bytes
from paceline_sdk.shared.values import Json

__all__ = ["Unmergeable", "merge_measurements"]

_OF_ONE_WORKER = (
    "startAt", "late", "ended", "usage", "resent", "traces", "stall", "window", "scheduled", "outputs",
)  # fmt: skip


def merge_measurements(measurements: Mapping[int, Json], round_workers: int) -> Json:
    """`measurements` are by the worker's index in the round.

    Raises Unmergeable if the result would reach a limit on names, since the round's figures would then depend
    on which workers share a pod. A single measurement is always accepted.
    """
    sent, room = list(measurements.values()), timeline_bytes(round_workers, len(measurements))
    by_name = defaultdict[str, list[Json]](list)
    for each in sent:
        last = each["window"]["end"] if each.get("window") else 0.0
        for operation in each["operations"]:
            by_name[operation["name"]].append(operation | {"end": min(operation.get("end", last), last)})
    if len(sent) > 1:
        _check_names(by_name)
    own_metrics = merge_own_metrics([each["ownMetrics"] for each in sent if "ownMetrics" in each], room)
    interval, timelines, fine = merge_timelines(sent, room)
    merged = {
        "version": 1,
        "workers": [_worker(index, each) for index, each in measurements.items()],
        "window": _window([each["window"] for each in sent if each.get("window")]),
        "lateness": _timings(each.get("lateness") for each in sent),
        "unsent": _timings(each.get("unsent") for each in sent),
        "interval": interval,
        "operations": [
            _operation(name, own) | {"timeline": timelines[name]} for name, own in by_name.items()
        ],
        "fineTimeline": fine,
        "activity": merge_activity([each.get("activity") for each in sent], room),
        "ownMetrics": own_metrics,
    }
    return _present(merged)


def _check_names(by_name: Mapping[str, Sequence[Json]]) -> None:
    steps = sum(len(_step_names(own)) for own in by_name.values())
    kinds = (len({error["kind"] for each in own for error in each["errors"]}) for own in by_name.values())
    if len(by_name) >= limits.OPERATION_NAMES or steps > limits.STEP_NAMES:
        raise Unmergeable
    if max(kinds, default=0) >= limits.ERROR_KINDS:
        raise Unmergeable


def _worker(index: int, sent: Json) -> Json:
    latencies = [each["latency"] for each in sent["operations"] if each.get("latency")]
    failed = sum(error["count"] for each in sent["operations"] for error in each["errors"])
    totals = {
        "index": index,
        "operations": failed + summed((each["histogram"] for each in latencies), 3).count,
        "latencySum": sum(each["sum"] for each in latencies),
        "latenessSum": sent["lateness"]["sum"] if sent.get("lateness") else None,
    }
    return _present(totals | {name: sent.get(name) for name in _OF_ONE_WORKER})


def _window(windows: Sequence[Json]) -> Json | None:
    if not windows:
        return None
    latest = {name: max(each[name] for each in windows) for name in ("sendingEnd", "end")}
    return {"begin": min(each["begin"] for each in windows), **latest}


def _operation(name: str, sent: Sequence[Json]) -> Json:
    errors: dict[str, Json] = {}
    for error in (error for each in sent for error in each["errors"]):
        known = errors.setdefault(error["kind"], error | {"count": 0})
        known["count"] += error["count"]
        known["message"] = known["message"] or error["message"]
    steps = _step_names(sent)
    step_ends = {step: max(each["end"] for each in sent if step in _step_names([each])) for step in steps}
    ends = [each["end"] for each in sent if each.get("latency") or each["errors"]]
    end = max([*ends, *step_ends.values()], default=0.0)
    timed = {step: _timings(each["steps"].get(step) for each in sent) for step in steps}
    failed = {
        step: _failures([each.get("stepFailures", {}).get(step, {}) for each in sent]) for step in steps
    }
    return _present(
        {
            "name": name,
            "latency": _timings(each.get("latency") for each in sent),
            "serviceTime": _timings(each.get("serviceTime") for each in sent),
            "errors": list(errors.values()),
            **_failures(sent),
            "steps": _present(timed),
            "stepFailures": {step: own for step, own in failed.items() if own} or None,
            "end": end,
            "stepEnds": {step: own for step, own in step_ends.items() if own < end} or None,
        }
    )


def _step_names(sent: Sequence[Json]) -> dict[str, None]:
    return dict.fromkeys(step for each in sent for step in (*each["steps"], *each.get("stepFailures", ())))


def _failures(sent: Sequence[Json]) -> Json:
    """The fields that an operation's failures and a step's have in common."""
    return _present(
        {
            "timeouts": merged_timeouts(sent).as_json(),
            "failureTime": _timings(each.get("failureTime") for each in sent),
            "finished": sum(each.get("finished", 0) for each in sent) or None,
        }
    )


def _timings(sent: Iterable[Json | None]) -> Json | None:
    if not (present := [each for each in sent if each]):
        return None
    histogram = summed((each["histogram"] for each in present), 3)
    histogram.min = round(min(each["min"] for each in present) * 1e9)
    histogram.max = round(max(each["max"] for each in present) * 1e9)
    histogram.sum = sum(round(each["sum"] * 1e9) for each in present)
    return timings_json(histogram)


def _present(fields: Mapping[str, object]) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
