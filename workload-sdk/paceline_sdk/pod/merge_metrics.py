"""Merges the own metrics of a pod's workers."""

from collections import defaultdict
from collections.abc import Sequence

from paceline_sdk.shared import limits
from paceline_sdk.shared.metric_buckets import decode_buckets, encode_buckets
from paceline_sdk.shared.metric_sums import MetricSum, Timeline, most_intervals
from paceline_sdk.shared.values import Json


class Unmergeable(Exception):
    """These measurements must be sent apart, or the coordinator could not tell what each worker lacks."""


def merge_own_metrics(sent: Sequence[Json], timeline_bytes: int) -> Json | None:
    if not sent:
        return None
    sums: dict[str, MetricSum] = {}
    timelines = defaultdict[str, Timeline](Timeline)
    for metric in (metric for each in sent for metric in each["metrics"]):
        name, histogram = metric["name"], metric.get("histogram")
        total = sums.setdefault(name, MetricSum(metric["kind"], metric.get("unit"), metric.get("better")))
        total.add(metric, decode_buckets(histogram, limits.METRIC_BUCKETS) if histogram else None)
        timelines[name].add(metric["interval"], metric["timeline"])
    overflowed = any(each["overflowed"] for each in sent)
    if len(sent) > 1 and (overflowed or not _fit_together(list(sums.values()))):
        raise Unmergeable
    intervals = most_intervals(timeline_bytes, len(sums))
    return {
        "seconds": max(each["seconds"] for each in sent),
        "overflowed": overflowed,
        "metrics": [
            _metric(name, total) | timelines[name].as_json(intervals) for name, total in sums.items()
        ],
    }


def _fit_together(sums: Sequence[MetricSum]) -> bool:
    if len(sums) > limits.METRICS or any(each.conflict for each in sums):
        return False
    return sum(len(each.buckets) for each in sums) <= limits.METRIC_BUCKETS


def _metric(name: str, total: MetricSum) -> Json:
    fields: Json = {"name": name, "kind": total.kind, "unit": total.unit, "better": total.better}
    fields |= {"count": total.totals.count, "dropped": total.dropped}
    if total.totals.count:
        fields |= {"sum": total.totals.sum, "min": total.totals.min, "max": total.totals.max}
        fields |= dict(zip(("lastAt", "last"), total.latest, strict=True)) if total.kind == "gauge" else {}
    return fields | {"histogram": encode_buckets(total.buckets) if total.buckets else None}
