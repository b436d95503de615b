"""A result as JUnit XML.

A Benchmark gets a test suite for the run and one for each round, with a test case for each threshold. A
BenchmarkSuite gets a test case for each variant.
"""

from collections import defaultdict
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from paceline.api.figure_names import OUTAGE
from paceline.api.reasons import Reason
from paceline.api.results.records import RunResult
from paceline.api.results.round import RoundResult
from paceline.api.results.suite import SuiteResult
from paceline.reports import leaderboard, suite_table
from paceline.reports.artifacts import path_of
from paceline.reports.events import event_figures
from paceline.reports.own_metrics import own_figures
from paceline.reports.summary import cache_sources, notes_of, unmeasured_rounds, verdict_of
from paceline.reports.text import one_line, printable
from paceline.results.compare.differences import completed
from paceline.results.compare.leaderboards import regression_in_words, show_median
from paceline.results.compare.ranking import MISSES
from paceline.results.evaluate.figures import resolve
from paceline.results.evaluate.latencies import judged_latency
from paceline.results.evaluate.warnings import PARTIAL, run_warnings

_PROPERTIES = ("succeeded", "failed", "throughput", "errorRate", "mean", "p50", "p90", "p99", "max", OUTAGE)
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_ROUND_CASE = "the round ran to its end"


def result_junit(result: RunResult) -> str:
    root = Element("testsuites", name=printable(result.name))
    suite = _add(root, "testsuite", name=result.name, time="0")
    if started := result.model_dump(mode="json", include={"started_at"})["startedAt"]:
        suite.set("timestamp", started[:19])
    own = {"run": result.run, "phase": result.phase, "reason": result.reason, "seed": result.seed}
    files = {
        f"artifact:{path_of(each)}": f"{each.size} bytes, sha256:{each.sha256}" for each in result.artifacts
    }
    _properties(suite, {**own, **_tags(result), **files, **cache_sources(result)})
    case = _case(suite, "the run completed")
    if not completed(result):
        tag = "failure" if result.reason == Reason.ABORTED else "error"
        _add(case, tag, result.message, type=result.reason, message=result.message)
    if warnings := [
        f"warning: {each.reason} in {where}: {each.message}" for where, each in run_warnings(result)
    ]:
        _add(case, "system-out", "\n".join([verdict_of(result), *warnings]))
    for round_ in result.rounds:
        _round(
            _add(root, "testsuite", name=f"{result.name}.{round_.label}", time=f"{round_.duration:.3f}"),
            round_,
        )
    for label in unmeasured_rounds(result):
        suite = _add(root, "testsuite", name=f"{result.name}.{label}", time="0")
        _add(_case(suite, _ROUND_CASE), "skipped", message="the run ended before this round was measured")
    return _document(root, sum(round_.duration for round_ in result.rounds))


def suite_junit(result: SuiteResult) -> str:
    root, measure = Element("testsuites", name=printable(result.name)), result.measure
    seconds: defaultdict[str, float] = defaultdict(float)
    for step in result.steps:
        seconds[step.name] += sum(round_.duration for round_ in step.rounds)
    suite = _add(root, "testsuite", name=result.name, time=f"{sum(seconds.values()):.3f}")
    own = {"run": result.run, "phase": result.phase, "reason": result.reason, "leader": result.leader}
    _properties(
        suite, {**own, **_tags(result), **{f"leader:{group.name}": group.leader for group in result.groups}}
    )
    case = _case(suite, "the run completed")
    if result.reason not in (
        Reason.PASSED,
        Reason.THRESHOLD_FAILED,
        Reason.REGRESSION,
        Reason.VARIANT_FAILED,
    ):
        _add(case, "error", result.message, type=result.reason, message=result.message)
    notes = [f"warning: {text}" for tone, text in leaderboard.notes_of(result) if tone == "warn"]
    notes += [f"warning: {text}" if tone == "warn" else text for tone, text in suite_table.notes_of(result)]
    if notes:
        _add(case, "system-out", "\n".join([verdict_of(result), *notes]))
    passed = {step.name for step in result.steps if step.outcome == "Passed"}
    for each in result.variants:
        case = _case(suite, each.name, seconds[each.name])
        if each.reason:
            tag, message = "failure" if each.reason in MISSES else "error", each.message or ""
            _add(case, tag, message, type=each.reason, message=message)
        elif each.regressed and measure:
            message = regression_in_words(each, measure, result.trend)
            _add(case, "failure", message, type=Reason.REGRESSION, message=message)
        elif not (each.samples if measure else each.name in passed):
            _add(case, "skipped", message="the run ended before this variant was measured")
        lines = []
        if measure and each.samples:
            lines += [f"{measure.title}: {show_median(each, measure)}", *each.warnings]
        if each.group and each.rank:
            lines.append(f"rank {each.rank} in {each.group}")
        lines += [one_line(suite_table.row_in_words(row, result)) for row in each.figures]
        if lines:
            _add(case, "system-out", "\n".join(lines))
    return _document(root, sum(seconds.values()))


def _document(root: Element, seconds: float) -> str:
    for holder in (root, *root):
        for attribute, tag in _COUNTED.items():
            holder.set(attribute, str(len(holder.findall(f".//{tag}"))))
    root.set("time", f"{seconds:.3f}")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _round(suite: Element, round_: RoundResult) -> None:
    names = [*_PROPERTIES, *round_.metrics, *(monitor.name for monitor in round_.monitors)]
    names += [f"{scenario.name}/{name}" for scenario in round_.scenarios for name in _PROPERTIES]
    latency = judged_latency(round_)
    extras = {
        "workersPerPod": round_.workers_per_pod,
        "timedOut": round_.timed_out or None,
        "atLeast": " ".join(latency.at_least) if latency and latency.at_least else None,
        "resent": round_.resent or None,
        **own_figures(round_.own_metrics),
        **event_figures(round_),
    }
    _properties(
        suite, {"workers": round_.workers, **{name: resolve(round_, name).value for name in names}, **extras}
    )
    case = _case(suite, _ROUND_CASE, round_.duration)
    if round_.partial:
        _add(case, "error", type=PARTIAL.reason, message=PARTIAL.message)
    if notes := [text for _, text in notes_of(round_, errors=len(round_.errors))]:
        _add(case, "system-out", "\n".join(notes))
    for verdict in round_.thresholds:
        case = _case(suite, verdict.threshold)
        if not verdict.passed:
            _add(case, "failure", verdict.message, type=Reason.THRESHOLD_FAILED, message=verdict.message)


def _properties(suite: Element, values: dict[str, object]) -> None:
    holder = _add(suite, "properties")
    for name, value in values.items():
        if value is not None:
            text = value if isinstance(value, str) else str(value).removesuffix(".0")
            _add(holder, "property", name=name, value=text)


def _tags(result: RunResult | SuiteResult) -> dict[str, str]:
    return {f"tag:{key}": value for key, value in result.tags.items()}


def _case(suite: Element, name: str, seconds: float = 0) -> Element:
    return _add(suite, "testcase", classname=suite.attrib["name"], name=name, time=f"{seconds:.3f}")


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    """Add an element with its control characters escaped, since XML cannot hold most of them in any form."""
    element = SubElement(parent, tag, {name: printable(value) for name, value in attributes.items()})
    element.text = printable(text) or None
    return element
