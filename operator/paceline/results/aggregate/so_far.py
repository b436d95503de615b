"""The figures of a running round or scenario since its warm-up, from its workers' progress reports."""

from collections import defaultdict
from collections.abc import Sequence

from paceline.api.base import Json
from paceline.api.protocol.report import Report
from paceline.api.protocol.so_far import SoFar, Tally
from paceline.api.results.round import OperationFigures, RoundResult
from paceline.results.aggregate.histogram_sum import HistogramDecoder, HistogramSum
from paceline.results.aggregate.own_metrics import live_own_metrics
from paceline.results.aggregate.pool import Pool
from paceline.results.aggregate.pool_figures import figures_of
from paceline.results.formatting import rounded
from paceline_sdk.shared.histogram import Histogram
from paceline_sdk.shared.outages import ActivitySum, read_activity

_Weighted = list[tuple[Tally, float]]
"""Tallies, each with the factor that brings its count up to the time of the newest report."""


def figures_so_far(label: str, reports: Sequence[Report]) -> RoundResult | None:
    """The figures as a result has them, to judge conditions like thresholds. None in the warm-up."""
    progresses = [(report.progress, report.over) for report in reports if report.progress]
    sent = [(progress.so_far, final) for progress, final in progresses if progress.so_far]
    if not sent:
        return None
    until = max(each.until for each, _ in sent)
    duration = until - min(each.begin for each, _ in sent)
    whole: _Weighted = []
    operations, steps = defaultdict[str, _Weighted](list), defaultdict[str, _Weighted](list)
    for each, final in sent:
        factor = 1.0 if final else _staleness(each, until)
        whole.append((each.whole, factor))
        for pooled, named in ((operations, each.operations), (steps, each.steps)):
            for name, tally in named.items():
                pooled[name].append((tally, factor))
    return RoundResult(
        label=label,
        workers=len(reports),
        **_figures(whole, duration),
        **_outage(reports),
        operations=[
            OperationFigures(name=name, **_figures(own, duration)) for name, own in operations.items()
        ],
        steps=[OperationFigures(name=name, **_figures(own, duration)) for name, own in steps.items()],
        own_metrics=live_own_metrics(progress.own_metrics for progress, _ in progresses),
    )


def _outage(reports: Sequence[Report]) -> Json:
    """The longest recent outage, up to the oldest report, since that worker may have had a success since."""
    total, since, untils = ActivitySum(), 0.0, []
    # A worker with little to do may have ended before its first report of progress.
    for report in (each for each in reports if each.progress or not each.over):
        if not (activity := report.progress.activity if report.progress else None):
            return {}
        try:
            total.add(read_activity(activity.dump()))
        except ValueError:
            # Such a worker fails the round later, with its measurement.
            return {}
        since = max(since, activity.since)
        if not report.over and activity.until is not None:
            untils.append(activity.until)
    found = total.outages(since, min(untils, default=None))
    return {"longest_outage": found.longest, "outage_resolution": found.resolution}


def _staleness(sent: SoFar, until: float) -> float:
    """Workers report at different moments. Without this factor, older reports would lower the throughput."""
    return max(until - sent.begin, 0) / (sent.until - sent.begin) if sent.until > sent.begin else 1.0


def _figures(tallies: _Weighted, duration: float) -> Json:
    pool = Pool(
        latency=_summed([tally.histogram for tally, _ in tallies]),
        failure_time=_summed([tally.failure_histogram for tally, _ in tallies]),
        failed=sum(tally.failed for tally, _ in tallies),
    )
    for tally, _ in tallies:
        pool.timeouts.add(tally.timed_out, round(tally.shortest_timeout * 1e9))
    expected = sum(tally.succeeded * factor for tally, factor in tallies)
    return figures_of(pool, duration) | {
        "succeeded": sum(tally.succeeded for tally, _ in tallies),
        "throughput": rounded(expected / duration) if duration > 0 else 0.0,
    }


def _summed(histograms: Sequence[str | None]) -> Histogram:
    total = HistogramSum()
    for counts in HistogramDecoder().decode((text, 3) for text in histograms if text):
        # A worker that sends malformed histograms fails the round later, with its measurement.
        if not isinstance(counts, ValueError):
            total.add(counts)
    return total.histogram(3).estimated()
