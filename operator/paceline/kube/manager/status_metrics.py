"""Prometheus metrics that are read from statuses at each scrape, so that they vanish with their resource."""

from collections.abc import Callable, Iterable, Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from paceline.api.base import Json
from paceline.api.results.latency import Latency
from paceline.engine.core.state import Resource

_MEANINGS = {
    "benchmark_phase": "1 for the phase of the latest run.",
    "benchmark_run": "The latest run's number.",
    "live_operations": "Operations so far in the round that is being measured.",
    "live_throughput": "Its successful operations per second, lately.",
    "live_latency_seconds": "Its latency, lately.",
    "live_progress_ratio": "How much of it is done.",
    "live_own_metric": "A figure of one of its workload's own metrics, since the warm-up.",
    "live_users": "Its virtual users that have started and not finished.",
    "live_scenario_operations": "Operations so far in one of its scenarios.",
    "live_scenario_throughput": "That scenario's successful operations per second, lately.",
    "live_scenario_latency_seconds": "Its latency, lately.",
    "live_scenario_users": "Its virtual users that have started and not finished.",
    "round_operations": "Operations of an ended round of the latest run.",
    "round_throughput": "Its successful operations per second.",
    "round_latency_seconds": "Its latency.",
    "round_workers": "Its workers.",
    "round_missed_thresholds": "The thresholds that it missed.",
    "round_warnings": "Reasons not to trust its figures.",
    "round_own_metric": "A figure of one of its workload's own metrics.",
    "scenario_operations": "Operations of a scenario of an ended round.",
    "scenario_throughput": "Its successful operations per second.",
    "scenario_latency_seconds": "Its latency.",
    "scenario_workers": "Its workers.",
    "scenario_own_metric": "A figure of one of its workload's own metrics.",
    "archive_waiting_runs": "Ended runs that are not in spec.archive yet.",
    "archive_problem": "1 for the reason why they cannot be written there now.",
    "archive_lost_runs_total": "Runs that will never be there.",
    "cache_hits_total": "Requests that found their entry ready.",
    "cache_misses_total": "Requests that waited for a fill.",
    "cache_fills_total": "Fills that were started.",
    "cache_evictions_total": "Entries that were evicted.",
    "cache_entries": "Entries that can be cloned.",
    "cache_bytes": "The size of their data.",
    "cache_fill_seconds": "How long the newest of them took to fill.",
}
_OUTCOMES = ("succeeded", "failed")

Reading = tuple[str, dict[str, str], float | None]


class StatusCollector(Collector):
    """Exports the figures in the statuses of Benchmarks and DataCaches, and the state of archives."""

    def __init__(self, resources: Callable[[], Iterable[Resource]]) -> None:
        self._resources = resources

    def collect(self) -> Iterable[Metric]:
        families = {
            name: (CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily)(
                f"paceline_{name}", meaning
            )
            for name, meaning in _MEANINGS.items()
        }
        for resource in self._resources():
            if read := {"Benchmark": _benchmark, "DataCache": _cache}.get(resource.kind):
                owner = {"namespace": resource.namespace, resource.kind.lower(): resource.name}
                for name, labels, value in read(resource.status):
                    if value is not None:
                        families[name].add_sample(f"paceline_{name}", owner | labels, value)
            owner = {"namespace": resource.namespace, "kind": resource.kind, "name": resource.name}
            for name, labels, value in _archive(resource.status.get("archive")):
                families[name].add_sample(f"paceline_{name}", owner | labels, value or 0)
        return families.values()


def _benchmark(status: Json) -> Iterator[Reading]:
    yield "benchmark_phase", {"phase": status.get("phase", "Queued")}, 1
    yield "benchmark_run", {}, status.get("run", 0)
    progress = status.get("progress") or {}
    if progress.get("activity") == "Measuring":
        yield from _live(progress)
    for summary in status.get("rounds", ()):
        yield from _ended(summary)


def _live(progress: Json) -> Iterator[Reading]:
    labels = {"round": progress.get("round", "")}
    yield from _live_load("live", labels, progress)
    yield from _own_metrics("live_own_metric", labels, progress)
    if progress.get("total"):
        yield "live_progress_ratio", labels, progress.get("done", 0) / progress["total"]
    # Scenarios have families of their own, so that a sum over a round's family counts nothing twice.
    for scenario in progress.get("scenarios") or ():
        yield from _live_load("live_scenario", labels | {"scenario": scenario["name"]}, scenario)


def _live_load(prefix: str, labels: dict[str, str], progress: Json) -> Iterator[Reading]:
    for outcome in _OUTCOMES:
        yield f"{prefix}_operations", labels | {"outcome": outcome}, progress.get(outcome)
    yield f"{prefix}_throughput", labels, progress.get("rate")
    yield f"{prefix}_users", labels, progress.get("users")
    for statistic in ("p50", "p99"):
        yield f"{prefix}_latency_seconds", labels | {"statistic": statistic}, progress.get(statistic)


def _ended(summary: Json) -> Iterator[Reading]:
    labels = {"round": summary["label"]}
    yield "round_warnings", labels, len(summary.get("warnings", ()))
    yield "round_missed_thresholds", labels, sum(not each["passed"] for each in summary.get("thresholds", ()))
    yield from _ended_load("round", labels, summary)
    for scenario in summary.get("scenarios") or ():
        yield from _ended_load("scenario", labels | {"scenario": scenario["name"]}, scenario)


def _ended_load(prefix: str, labels: dict[str, str], summary: Json) -> Iterator[Reading]:
    yield f"{prefix}_workers", labels, summary["workers"]
    # This is `RoundSummary.has_operations`, on the status as JSON.
    if not summary.get("command") or summary.get("logs"):
        yield f"{prefix}_throughput", labels, summary.get("throughput", 0)
        for outcome in _OUTCOMES:
            yield f"{prefix}_operations", labels | {"outcome": outcome}, summary.get(outcome, 0)
    latency = summary.get("judgedLatency") or summary.get("latency") or {}
    for statistic in Latency.model_fields:
        yield f"{prefix}_latency_seconds", labels | {"statistic": statistic}, latency.get(statistic)
    yield from _own_metrics(f"{prefix}_own_metric", labels, summary)


def _own_metrics(family: str, labels: dict[str, str], holder: Json) -> Iterator[Reading]:
    for metric in holder.get("ownMetrics") or ():
        named = labels | {"metric": metric["name"], "unit": metric.get("unit", "")}
        for statistic, value in metric.get("figures", {}).items():
            yield family, named | {"statistic": statistic}, value


def _archive(state: Json | None) -> Iterator[Reading]:
    if state:
        yield "archive_waiting_runs", {}, len(state.get("waiting", ()))
        yield "archive_lost_runs_total", {}, state.get("lost", {}).get("count")
        if reason := state.get("reason"):
            yield "archive_problem", {"reason": reason}, 1


def _cache(status: Json) -> Iterator[Reading]:
    for name, field in (
        ("cache_hits_total", "hits"),
        ("cache_misses_total", "misses"),
        ("cache_fills_total", "attempts"),
        ("cache_evictions_total", "evictions"),
        ("cache_entries", "ready"),
        ("cache_bytes", "bytes"),
    ):
        yield name, {}, status.get(field, 0)
    if ready := [entry for entry in status.get("entries", ()) if entry.get("phase") == "Ready"]:
        yield "cache_fill_seconds", {}, max(ready, key=lambda entry: entry["attempt"]).get("fillSeconds")
