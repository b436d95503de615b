"""The wording and the rows of a run's report, which the terminal, Markdown and HTML formats share."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from paceline.api.base import Json
from paceline.api.reasons import Reason
from paceline.api.results.latency_logs import LogsRead
from paceline.api.results.monitors import MonitorFigures
from paceline.api.results.records import CacheResult, Origin, Result, RunResult
from paceline.api.results.round import OperationFigures, RoundResult, StepFigures
from paceline.api.results.suite import SuiteResult
from paceline.api.spec.tags import tags_in_words
from paceline.reports.events import outage_notes
from paceline.reports.own_metrics import own_metric_summary
from paceline.reports.quantities import MISSING, format_bytes, format_cores, with_unit
from paceline.results.evaluate.figures import resolve
from paceline.results.evaluate.latencies import judged_latency
from paceline.results.evaluate.warnings import run_warnings
from paceline.results.formatting import format_latency, format_rate, format_seconds

HEADINGS = ("round", "workers", "succeeded", "failed", "per second", "p50", "p90", "p99", "max")

Tone = Literal["good", "bad", "warn", "plain"]


@dataclass(frozen=True)
class Row:
    """One row of a table of figures."""

    depth: int
    """The indentation: 0 for a round, 1 for an operation and 2 for a step. A scenario adds a level."""
    name: str
    cells: list[str]


def verdict_of(result: Result) -> str:
    verdict = result.phase if result.phase == "Succeeded" else f"{result.phase} ({result.reason})"
    return f"{verdict}, with warnings" if tone_of(result) == "warn" else verdict


def tone_of(result: Result) -> Tone:
    if result.phase != "Succeeded":
        return "bad"
    if isinstance(result, SuiteResult):
        warned = any(each.warnings or each.limited_by in ("Generator", "Max") for each in result.variants)
    else:
        warned = isinstance(result, RunResult) and bool(run_warnings(result))
    return "warn" if warned else "good"


def tags_line(result: Result) -> str:
    """Empty for a run without tags."""
    return f"tags: {tags_in_words(result.tags)}" if result.tags else ""


def cache_outcome(cache: CacheResult) -> str:
    miss = f"miss ({cache.message})" if cache.message else "miss"
    outcome = {True: "hit", False: miss, None: "not reached"}[cache.hit]
    return "remote hit" if cache.source == "remote" else outcome


def cache_line(cache: CacheResult) -> str:
    source = f", {cache.source}" if cache.source and cache.remote_warnings else ""
    return f"cache {cache.name}: {cache_outcome(cache)}, key {cache.key:.12}{source}"


def cache_sources(result: RunResult) -> dict[str, str]:
    return {f"cache.{cache.name}.source": cache.source for cache in result.caches if cache.source}


def rows_of(round_: RoundResult) -> Iterator[Row]:
    label = f"{round_.label} (partial)" if round_.partial else round_.label
    packing = f" ({round_.workers_per_pod} a pod)" if round_.workers_per_pod else ""
    yield Row(0, label, [f"{round_.workers:,}{packing}", *_figures(round_)])
    for scenario in round_.scenarios:
        yield Row(1, scenario.name, [f"{scenario.workers:,}", *_figures(scenario)])
        yield from _named_rows(scenario, 2)
    if not round_.scenarios:
        yield from _named_rows(round_, 1)


def _named_rows(round_: RoundResult, depth: int) -> Iterator[Row]:
    for operation in round_.operations:
        if len(round_.operations) > 1:
            yield Row(depth, operation.name, ["", *_figures(operation)])
        for step in operation.steps:
            yield Row(
                depth + 1, step.name, ["", f"{step.succeeded:,}", _count(step.failed), "", *_latency(step)]
            )
    for unsuccessful in (step for step in round_.steps if not step.latency):
        yield Row(
            depth + 1, unsuccessful.name, ["", "0", _count(unsuccessful.failed), "", *_latency(unsuccessful)]
        )


def _count(failed: int) -> str:
    return f"{failed:,}" if failed else ""


def _figures(figures: RoundResult | OperationFigures) -> list[str]:
    counts = [f"{figures.succeeded:,}", f"{figures.failed:,}"]
    return [*counts, format_rate(figures.throughput), *_latency(figures)]


def _latency(figures: RoundResult | OperationFigures | StepFigures) -> list[str]:
    latency = judged_latency(figures)
    return [format_latency(latency, name) if latency else MISSING for name in HEADINGS[-4:]]


def notes_of(round_: RoundResult, errors: int = 3) -> Iterator[tuple[Tone, str]]:
    """Yield a line for each fact that does not fit into a round's row, such as a verdict or a warning."""
    if round_.logs:
        yield "plain", f"latency logs: {logs_summary(round_.logs)}"
    elif round_.command:
        yield "plain", f"the command ran for {format_seconds(round_.duration)}"
    yield from (("plain", text) for text in outage_notes(round_))
    for name, value in round_.metrics.items():
        yield "plain", f"{name} = {resolve(round_, name).format(value)}"
    for metric in round_.own_metrics:
        tone: Tone = "warn" if metric.problem or not metric.figures else "plain"
        yield tone, f"{metric.kind} {metric.name}: {own_metric_summary(metric)}"
    for system in round_.system_figures:
        cores, memory = format_cores(system.mean_cores), format_bytes(system.peak_memory)
        yield "plain", f"system {system.name} used {cores} cores on average, and at most {memory}"
    for monitor in round_.monitors:
        if monitor.mean is not None:
            yield "plain", f"monitor {monitor.name}: {monitor_summary(monitor)}"
        elif not any(warning.reason == Reason.MONITOR_FAILED for warning in round_.warnings):
            yield "warn", f"monitor {monitor.name}: {monitor_summary(monitor)}"
    for verdict in round_.thresholds:
        text = f"{verdict.threshold} ({verdict.message})"
        yield ("good", f"met {text}") if verdict.passed else ("bad", f"MISSED {text}")
    for scenario in round_.scenarios:
        for tone, text in _failure_notes(scenario, errors):
            yield tone, f"in the scenario {scenario.name}, {text}"
    if not round_.scenarios:
        yield from _failure_notes(round_, errors)
    for warning in round_.warnings:
        yield "warn", f"warning: {warning.message}"


def _failure_notes(round_: RoundResult, errors: int) -> Iterator[tuple[Tone, str]]:
    for error in round_.errors[:errors]:
        yield "bad", f"{error.count:,} failed with {error.cause}"
    if rest := round_.errors[errors:]:
        yield "bad", f"{sum(error.count for error in rest):,} failed with other errors"
    if round_.unsent:
        yield "warn", f"{round_.unsent:,} were due but never sent, and count in latency with their wait"
    if round_.resent:
        yield "plain", f"{round_.resent:,} {'request was' if round_.resent == 1 else 'requests were'} resent"


def logs_summary(logs: LogsRead) -> str:
    files, lines = logs.files, logs.skipped_lines
    skipped = f", and skipped {lines:,} line{'s' * (lines != 1)} that the regex does not match"
    return f"read {files:,} file{'s' * (files != 1)}{skipped if lines else ''}"


def monitor_summary(monitor: MonitorFigures) -> str:
    figures = {"mean": monitor.mean, "min": monitor.min, "max": monitor.max}
    shown = [
        f"{name} {with_unit(value, monitor.unit)}" for name, value in figures.items() if value is not None
    ]
    return ", ".join(shown) or f"no value ({monitor.error or 'the query gave none'})"


def planned_rounds(result: RunResult) -> dict[str, Json]:
    """The plan's rounds by label, including those that the run never reached."""
    rounds = (result.plan or {}).get("rounds")
    if not isinstance(rounds, list):
        return {}
    return {str(round_.get("label")): round_ for round_ in rounds if isinstance(round_, dict)}


def unmeasured_rounds(result: RunResult) -> list[str]:
    measured = {round_.label for round_ in result.rounds}
    return [label for label in planned_rounds(result) if label not in measured]


def replay_command(result: RunResult) -> str | None:
    """The command that repeats a run. None if the run ended before it had parameters."""
    if result.seed is None:
        return None
    words = ["paceline", "run", "FILE", "--replay", f"{result.name}/{result.run}"]
    return shlex.join([*words, *target_flags(result.origin)])


def target_flags(origin: Origin | None) -> list[str]:
    if origin is None or origin.site != "cluster":
        return []
    return ["--cluster", *(["-n", origin.namespace] if origin.namespace else [])]
