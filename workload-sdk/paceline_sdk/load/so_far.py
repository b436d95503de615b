"""A worker's figures since the warm-up, for the progress reports of a round with `abortOn`."""

from collections.abc import Iterable, Mapping

from paceline_sdk.load.recorder import FailureTimes, Series
from paceline_sdk.shared.histogram import Histogram
from paceline_sdk.shared.timeouts import Timeouts
from paceline_sdk.shared.values import Json


class _Tally:
    """Adds up series from another thread. It takes no lock, so it may be off by a batch in one report."""

    def __init__(self, *, with_latency: bool) -> None:
        self._with_latency = with_latency
        self._succeeded = self._failed = 0
        self._latency, self._failure_time, self._timeouts = Histogram(), Histogram(), Timeouts()

    def add(self, latency: Histogram, failures: FailureTimes, batch: list[int]) -> None:
        timed, others = latency.counts.copy(), failures.others.counts.copy()
        self._succeeded += sum(timed.values()) + len(batch)
        self._failed += sum(others.values()) + failures.timeouts.count
        self._timeouts.add(failures.timeouts.count, failures.timeouts.shortest)
        if self._with_latency:
            for total, counts in ((self._latency.counts, timed), (self._failure_time.counts, others)):
                for bucket, count in counts.items():
                    total[bucket] = total.get(bucket, 0) + count
            self._latency.count_sorted(sorted(batch))

    def as_json(self) -> Json:
        return {
            "succeeded": self._succeeded,
            "failed": self._failed,
            "timedOut": self._timeouts.count,
            "shortestTimeout": self._timeouts.shortest / 1e9 if self._timeouts.count else 0.0,
            "histogram": self._latency.encode() if self._latency.counts else None,
            "failureHistogram": self._failure_time.encode() if self._failure_time.counts else None,
        }


def tallies(series: Mapping[str, Series], watch: Json) -> Json:
    """The tallies of all operations, and of the operations and steps whose names `watch` lists."""
    latency, names = watch["latency"], watch["names"]
    steps: dict[str, _Tally] = {}
    for each in series.values():
        for name in names:
            if step := each.steps.get(name):
                tally = steps.setdefault(name, _Tally(with_latency=latency))
                tally.add(step.latency, step.failure_times, [])
    return {
        "whole": _of_operations(series.values(), latency),
        "operations": {name: _of_operations([series[name]], latency) for name in names if name in series},
        "steps": {name: tally.as_json() for name, tally in steps.items()},
    }


def _of_operations(series: Iterable[Series], latency: bool) -> Json:
    tally = _Tally(with_latency=latency)
    for each in series:
        tally.add(each.latency, each.failure_times, each.batch)
    return tally.as_json()
