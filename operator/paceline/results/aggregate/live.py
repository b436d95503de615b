"""The figures of a round's last few seconds, from its workers' progress reports."""

from collections.abc import Sequence

from paceline.api.base import Json
from paceline.api.protocol.report import Recent
from paceline.api.results.latency import JudgedLatency
from paceline.results.aggregate.histogram_sum import HistogramDecoder, HistogramSum
from paceline.results.evaluate.latencies import Latencies
from paceline_sdk.shared import limits
from paceline_sdk.shared.timeouts import Timeouts

# Every reconcile pools the histograms again, so a larger round is represented by an even sample of this many
# workers.
_WORKERS = 250
# With this many, numpy pays for its import over the round, and the final merge need not wait for that.
_MANY_WORKERS = 100
# The most bytes of inflated histograms that one reconcile decodes. Further workers are left out.
_BYTES = 2 * 1024 * 1024
_UNREADABLE_COST = 256 * 1024


def recent_rate(recents: Sequence[Recent]) -> float | None:
    return round(sum(each.succeeded / each.seconds for each in recents), 3) if recents else None


def live_latency(latency: JudgedLatency | None) -> Json:
    """The latency fields of a Benchmark's `status.progress`."""
    if latency is None:
        return {}
    bounds = [name for name in latency.at_least if name in ("p50", "p99")]
    return {"p50": latency.p50, "p99": latency.p99, "at_least": bounds or None}


def recent_latency(recents: Sequence[Recent]) -> JudgedLatency | None:
    pooled, timeouts, left = HistogramSum(), Timeouts(), _BYTES
    busy = [recent for recent in recents if recent.histogram or recent.timeouts]
    sampled = busy[:: 1 + max(len(busy) - 1, 0) // _WORKERS]
    texts = ((recent.histogram, limits.TIMELINE_DIGITS) for recent in sampled if recent.histogram)
    decoded = HistogramDecoder(large=len(busy) >= _MANY_WORKERS).decode(texts)
    for recent in sampled:
        if recent.timeouts:
            timeouts.add(recent.timeouts.count, round(recent.timeouts.shortest * 1e9))
        if not recent.histogram:
            continue
        if isinstance(counts := next(decoded), ValueError):
            left -= _UNREADABLE_COST  # these figures are only displayed, so this does not fail the round
        else:
            pooled.add(counts)
            left -= counts.cost
        if left < 0:
            break
    return Latencies(pooled.histogram(limits.TIMELINE_DIGITS).estimated(), timeouts).summary()
