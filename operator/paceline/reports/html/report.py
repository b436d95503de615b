"""The page of one run."""

from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from paceline.api.base import Json
from paceline.api.reasons import Reason
from paceline.api.results.latency import Latency
from paceline.api.results.records import CacheResult, RunResult
from paceline.api.results.round import OperationFigures, RoundResult, StepFigures
from paceline.reports import events, summary
from paceline.reports.artifacts import fetch_command
from paceline.reports.html import round_charts, usage_charts
from paceline.reports.html.own_metric_charts import own_metric_panels
from paceline.reports.html.page import render_page
from paceline.reports.html.round_settings import scenario_plan, settings_of
from paceline.reports.manifests import facts_of, part_of
from paceline.reports.quantities import MISSING, format_bytes, format_span
from paceline.reports.summary import Tone
from paceline.results.evaluate.figures import resolve
from paceline.results.evaluate.latencies import as_judged, judged_latency
from paceline.results.evaluate.outages import has_noticeable_outage
from paceline.results.evaluate.warnings import run_warnings
from paceline.results.formatting import format_latency, format_rate

_STATISTICS = ("min", "mean", "p50", "p90", "p99", "max")
_OUTPUTS_SHOWN = 8


@dataclass(frozen=True)
class Tile:
    """One headline figure at the top of a round's section."""

    name: str
    value: str
    detail: str = ""
    tone: Tone = "plain"


def result_page(result: RunResult) -> str:
    planned = summary.planned_rounds(result)
    return render_page(
        "report.html",
        result=result,
        tone=summary.tone_of(result),
        verdict=summary.verdict_of(result),
        headings=summary.HEADINGS,
        rounds=[_round(round_, planned.get(round_.label, {})) for round_ in result.rounds],
        unmeasured=summary.unmeasured_rounds(result),
        thresholds=sorted(
            ((round_.label, verdict) for round_ in result.rounds for verdict in round_.thresholds),
            key=lambda item: item[1].passed,
        ),
        warnings=[(where, each.reason, each.message) for where, each in run_warnings(result)],
        caches=[(cache, list(_provenance(cache))) for cache in result.caches],
        artifacts=[(each, format_bytes(each.size)) for each in result.artifacts],
        fetch=fetch_command(result),
        replay=summary.replay_command(result),
        plan=result.plan and yaml.safe_dump(result.plan, sort_keys=False, allow_unicode=True),
    )


def _load(figures: RoundResult, plan: Json) -> Json:
    """What the section of a round and that of a scenario both show."""
    return {
        "figures": figures,
        "status": _status(figures),
        "settings": list(settings_of(figures, plan)),
        "tiles": [*(_load_tiles(figures) if figures.has_operations else ()), *_command_tiles(figures)],
        "charts": list(round_charts.time_charts(figures)),
        "fine_charts": list(round_charts.fine_charts(figures)),
        "percentiles": round_charts.round_percentiles(figures),
        "brief": len(round_charts.spans(figures)) == 1,
        "timings": list(_timings(figures)),
        "errors": [
            (
                error,
                [
                    each.name
                    for each in figures.operations
                    if any(own.kind == error.kind for own in each.errors)
                ],
            )
            for error in figures.errors
        ],
    }


def _round(round_: RoundResult, plan: Json) -> Json:
    published = [(index, outputs) for index, outputs in enumerate(round_.outputs) if outputs]
    return _load(round_, plan) | {
        "description": plan.get("description"),
        "scenarios": [
            _load(each, scenario_plan(plan, each.label)) for each in events.scenarios_with_events(round_)
        ],
        "event_headings": events.HEADINGS,
        "events": events.event_rows(round_),
        "rows": list(summary.rows_of(round_)),
        "own_metrics": own_metric_panels(round_),
        "worker_rows": list(usage_charts.worker_rows(round_)),
        "worker_values": [(name, cells[0]) for name, cells in usage_charts.worker_rows(round_)],
        "worker_charts": list(usage_charts.worker_charts(round_)),
        "system_charts": list(usage_charts.system_charts(round_)),
        "monitors": [
            (monitor, summary.monitor_summary(monitor), usage_charts.monitor_chart(round_, monitor))
            for monitor in round_.monitors
        ],
        "outputs": published[:_OUTPUTS_SHOWN],
        "more_outputs": len(published[_OUTPUTS_SHOWN:]),
    }


def _status(round_: RoundResult) -> tuple[Tone, str]:
    if round_.partial:
        return "bad", "partial"
    if not all(verdict.passed for verdict in round_.thresholds):
        return "bad", "missed"
    if reasons := {warning.reason for warning in round_.warnings}:
        return "warn", "errors" if reasons == {Reason.OPERATIONS_FAILED} else "warning"
    if round_.thresholds:
        return "good", "met"
    return ("warn", "errors") if round_.failed else ("plain", "ran")


def _load_tiles(round_: RoundResult) -> Iterator[Tile]:
    target = f"target {format_rate(round_.target_rate)}/s" if round_.target_rate else ""
    yield Tile("Throughput", resolve(round_, "throughput").format(round_.throughput), target)
    yield Tile("Succeeded", f"{round_.succeeded:,}", f"sent at {format_rate(round_.send_rate)}/s")
    error_rate = resolve(round_, "errorRate")
    share = error_rate.format(error_rate.value or 0)
    yield Tile("Failed", f"{round_.failed:,}", f"{share} of all", "bad" if round_.failed else "plain")
    if round_.unsent:
        yield Tile("Never sent", f"{round_.unsent:,}", "their wait counts in latency", "bad")
    if has_noticeable_outage(round_):
        yield Tile("Longest outage", events.show_outage(round_), events.outage_start(round_))
    if round_.resent:
        yield Tile("Resent", f"{round_.resent:,}", "requests, after a connection closed")
    if latency := judged_latency(round_):
        for name, beside in (("p50", "mean"), ("p99", "max")):
            detail = f"{beside} {format_latency(latency, beside)}"
            tone: Tone = "bad" if name in latency.at_least else "plain"
            yield Tile(f"Latency {name}", format_latency(latency, name), detail, tone)
    else:
        yield Tile("Latency", MISSING, "nothing succeeded")


def _command_tiles(round_: RoundResult) -> Iterator[Tile]:
    for name in round_.metric_info | round_.metrics:
        figure = resolve(round_, name)
        if figure.value is not None:
            yield Tile(
                name, figure.format(figure.value), f"{figure.better} is better" if figure.better else ""
            )
        else:
            yield Tile(name, MISSING, "not found in the output", "bad")
    if not round_.has_operations:
        yield Tile("Ran for", format_span(round_.duration))


def _timings(round_: RoundResult) -> Iterator[summary.Row]:
    def row(depth: int, name: str, count: int, latency: Latency | None) -> summary.Row:
        shown = as_judged(latency)
        cells = [format_latency(shown, each) if shown else MISSING for each in _STATISTICS]
        return summary.Row(depth, name, [f"{count:,}", *cells])

    def judged(depth: int, name: str, figures: RoundResult | OperationFigures | StepFigures) -> summary.Row:
        latency = judged_latency(figures)
        differs = latency and (latency.at_least or figures.judged_latency)
        return row(depth, name, figures.succeeded + (figures.failed if differs else 0), latency)

    if not judged_latency(round_):
        return
    paced = round_.service_time is not None
    yield judged(0, "Latency, from when due" if paced else "Latency", round_)
    yield from (judged(1, scenario.name, scenario) for scenario in round_.scenarios)
    for operation in () if round_.scenarios else round_.operations:
        if len(round_.operations) > 1:
            yield judged(1, operation.name, operation)
        yield from (judged(2, step.name, step) for step in operation.steps)
    if round_.latency and (round_.judged_latency or round_.timed_out):
        yield row(0, "Latency of the successes", round_.succeeded, round_.latency)
    if paced:
        yield row(0, "Service time", round_.succeeded, round_.service_time)
    if round_.lateness:
        yield row(0, "Wait before the start", round_.succeeded + round_.failed, round_.lateness)


def _provenance(cache: CacheResult) -> Iterator[tuple[str, str]]:
    manifest = cache.manifest or {}
    yield "DataCache", cache.data_cache
    yield "key", cache.key
    if cache.source:
        yield "source", cache.source
    if cache.strategy:
        yield "cloned by", cache.strategy
    if made := manifest.get("createdAt"):
        seconds = manifest.get("seconds")
        yield (
            "filled",
            f"{made}" + (f", in {format_span(seconds)}" if isinstance(seconds, float) else ""),
        )
    if isinstance(size := part_of(manifest, "content").get("bytes"), int):
        yield "size", format_bytes(size)
    yield from facts_of(manifest)
