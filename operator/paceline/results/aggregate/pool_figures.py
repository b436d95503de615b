"""Computes a result's figures, such as throughput and percentiles, from pooled samples."""

from collections.abc import Mapping

from paceline.api.base import Json
from paceline.api.protocol.worker_record import Window
from paceline.api.results.latency import JudgedLatency, Latency
from paceline.api.results.round import ErrorCount, Interval, OperationFigures, StepFigures
from paceline.results.aggregate.overflow import Names
from paceline.results.aggregate.pool import Pool
from paceline.results.evaluate.latencies import Latencies
from paceline.results.formatting import rounded
from paceline_sdk.shared import limits
from paceline_sdk.shared.histogram import Histogram
from paceline_sdk.shared.timeouts import Timeouts


def per_second(count: int, seconds: float) -> float:
    return rounded(count / seconds) if seconds > 0 else 0.0


def add_unsent(unsent: Histogram, started: Mapping[str, Pool], pools: Mapping[str, Pool]) -> None:
    """Adds the waiting times of operations that were due but never started to the `pools`.

    An operation gets its name when it starts, so these have none. They are divided among the names in
    proportion to each name's share of the operations that did start, which in a scenario are only its own.
    """
    counts = {name: pool.succeeded + pool.failed for name, pool in started.items()}
    total = max(sum(counts.values()), 1)
    for name, count_of_name in counts.items():
        pool, share = pools.get(name) or pools[limits.OVERFLOW_NAME], count_of_name / total
        seen = given = 0
        for bucket, count in sorted(unsent.counts.items(), reverse=True):
            seen += count
            if more := round(seen * share) - given:
                pool.failure_time.record_times(unsent.bounds(bucket)[0], more)
                given += more


def figures_of(pool: Pool, duration: float) -> Json:
    """The fields that a round, an operation name and a step all have."""
    errors = sorted(pool.errors.items(), key=lambda item: (-item[1], item[0]))
    failures = pool.failure_time.encode() if pool.failure_time.counts else None
    return {
        "succeeded": pool.succeeded,
        "failed": pool.failed,
        "timed_out": pool.timeouts.count,
        "throughput": per_second(pool.succeeded, duration),
        "duration": duration,
        "latency": latency_of(pool.latency),
        "judged_latency": _judged(pool.latency, pool.timeouts, pool.failure_time),
        "service_time": latency_of(pool.service_time),
        "errors": [ErrorCount(kind=kind, count=count, message=pool.messages[kind]) for kind, count in errors],
        "histogram": pool.latency.encode() if pool.latency.counts else None,
        "timeout": pool.timeouts.shortest / 1e9 if pool.timeouts.count else None,
        "failure_histogram": failures,
    }


def named_figures(
    pools: Mapping[str, Pool], window: Window, names: Names, interval: int = 0
) -> list[OperationFigures]:
    """The figures of each name. With an `interval` of 0 they have no timeline."""
    return [
        OperationFigures(
            name=name,
            **figures_of(pool, round(max(window.last_start, pool.end) - window.begin, 9)),
            incomplete=names.is_incomplete(name),
            steps=[
                StepFigures(
                    name=step,
                    count=own.succeeded + own.finished_failures,
                    succeeded=own.succeeded,
                    failed=own.failed,
                    latency=latency,
                    judged_latency=_judged(own.latency, own.timeouts, own.failure_time),
                )
                for step, own in pool.steps.items()
                if (latency := latency_of(own.latency))
            ],
            timeline=timeline_of(pool, interval) if interval else [],
        )
        for name, pool in pools.items()
    ]


def timeline_of(pool: Pool, interval: int) -> list[Interval]:
    return [interval_of(pool, slot, interval) for slot in range(max(pool.failed_by_slot, default=-1) + 1)]


def interval_of(pool: Pool, slot: int, interval: int) -> Interval:
    histogram = pool.latency_by_slot.get(slot) or Histogram(limits.TIMELINE_DIGITS)
    timeouts = pool.timeouts_by_slot.get(slot) or Timeouts()
    return Interval(
        start=slot * interval,
        succeeded=histogram.count,
        failed=pool.failed_by_slot[slot],
        timed_out=timeouts.count,
        latency=latency_of(histogram),
        judged_latency=_judged(histogram, timeouts),
    )


def latency_of(histogram: Histogram) -> Latency | None:
    if not histogram.counts:
        return None
    return Latency(
        min=histogram.min / 1e9,
        mean=histogram.sum / histogram.count / 1e9,
        p50=histogram.percentile(50) / 1e9,
        p90=histogram.percentile(90) / 1e9,
        p99=histogram.percentile(99) / 1e9,
        max=histogram.max / 1e9,
    )


def _judged(
    successes: Histogram, timeouts: Timeouts, failures: Histogram | None = None
) -> JudgedLatency | None:
    """The latency with timeouts and failures included, or None if it equals that of the successes alone."""
    if not timeouts.count and not (failures and failures.counts):
        return None
    judged, plain = Latencies(successes, timeouts, failures).summary(), Latencies(successes).summary()
    return None if judged == plain else judged
