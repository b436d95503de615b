"""The page of a suite's run."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator

from paceline.api.base import Json
from paceline.api.results.suite import StepResult, SuiteResult, VariantResult
from paceline.api.results.suite_table import STATISTICS
from paceline.api.status.suite import Measure
from paceline.reports import leaderboard, suite_table
from paceline.reports.html.axes import setting_axis
from paceline.reports.html.page import render_page
from paceline.reports.html.suite_charts import axis_of, curves_of, is_search, show_setting, trend_of
from paceline.reports.quantities import MISSING
from paceline.reports.summary import Tone, target_flags, tone_of, verdict_of
from paceline.results.compare.groups import by_group, leads_in_words
from paceline.results.compare.leaderboards import show_median, show_step_value, show_value
from paceline.results.compare.ranking import MISSES, TEST

_OUTCOMES: dict[str | None, tuple[Tone, str]] = {
    "Passed": ("good", "passed"),
    "Missed": ("bad", "missed"),
    "Unknown": ("warn", "unknown"),
    "Failed": ("bad", "failed"),
    "Cancelled": ("plain", "cancelled"),
    None: ("plain", "not ended"),
}


def suite_page(result: SuiteResult) -> str:
    measure, search = result.measure, is_search(result)
    ranked, names = leaderboard.most_ranked(result), leaderboard.names_in_groups(result)
    return render_page(
        "suite.html",
        result=result,
        tone=tone_of(result),
        verdict=verdict_of(result),
        lead=leads_in_words(result.variants, measure, names) if ranked else "",
        ranked=ranked,
        test=TEST,
        boards=list(_boards(result, measure)) if measure else [],
        table=_table(result) if suite_table.has_table(result) else None,
        statuses=_statuses(result),
        notes=sorted(leaderboard.notes_of(result), key=lambda note: note[0] != "bad"),
        search=_search(result) if search else None,
        curves=list(curves_of(result)),
        trend=measure and trend_of(result, measure),
        baselines=list(_baselines(result, measure)) if measure else [],
        caches=list(_caches(result)),
        steps=[_step(result, step) for step in result.steps],
        outcomes=Counter(_outcome(step, search)[1] for step in result.steps),
    )


def _table(result: SuiteResult) -> Json:
    return {
        "beside": suite_table.side_by_side(result),
        "listed": suite_table.listed(result, STATISTICS),
        "notes": list(suite_table.notes_of(result)),
    }


def _boards(result: SuiteResult, measure: Measure) -> Iterator[Json]:
    """A leaderboard for each group, each on a scale of its own."""
    clear = {group.name: group.clear_lead for group in result.groups}
    for group, variants in by_group(result.variants).items():
        own = {"variants": variants, "clear_lead": clear.get(group) if group else result.clear_lead}
        yield _board(result.model_copy(update=own), measure) | {"group": group}


def _board(result: SuiteResult, measure: Measure) -> Json:
    names = leaderboard.names_in_groups(result)
    samples = [value for each in result.variants for value in each.samples]
    axis = axis_of(measure, samples)
    rows = [
        {
            "variant": each,
            "name": names[each.name],
            "status": status,
            "median": cells[2],
            "range": cells[3],
            "lead": cells[5],
            "bar": sorted((axis.position(0), axis.position(each.median or 0))),
            "points": [(axis.position(value), axis.show(value)) for value in each.samples],
        }
        for each, cells, status in zip(
            result.variants, leaderboard.cells_of(result, measure)[1:], _statuses(result), strict=True
        )
    ]
    return {
        "rows": rows,
        "log": axis.log,
        "ticks": [(axis.position(value), label) for value, label in axis.ticks] if samples else [],
    }


def _statuses(result: SuiteResult) -> list[list[tuple[Tone, str]]]:
    passed = {step.name for step in result.steps if step.outcome == "Passed"}
    return [list(_status(result, each, passed)) for each in result.variants]


def _status(result: SuiteResult, variant: VariantResult, passed: set[str]) -> Iterator[tuple[Tone, str]]:
    if variant.reason:
        yield "bad", "missed" if variant.reason in MISSES else "failed"
    elif not result.measure and variant.name in passed:
        yield "good", "passed"
    elif not variant.rank:
        yield "plain", "not measured"
    elif variant.rank == 1 and result.clear_lead:
        yield "good", "clear lead"
    elif variant.behind_leader:
        yield "plain", "behind the leader"
    if variant.regressed:
        yield "bad", "regressed"
    if variant.warnings:
        yield "warn", "warnings"


def _search(result: SuiteResult) -> Json | None:
    """Lay out a search: a row for each variant and repetition, with its steps along the setting's axis."""
    tried = [(step.setting, step) for step in result.steps if step.setting is not None]
    if not tried:
        return None
    axis = setting_axis([setting for setting, _ in tried], show_setting)
    rows: dict[str, dict[int, list[tuple[float, Tone, str]]]] = {each.name: {} for each in result.variants}
    for setting, step in tried:
        tone, word = _outcome(step, search=True)
        marks = rows.setdefault(step.name, {}).setdefault(step.repetition, [])
        tone = "plain" if step.outcome == "Failed" else tone
        marks.append((axis.position(setting), tone, f"{show_setting(setting)}: {word}"))
    return {
        "rows": rows,
        "log": axis.log,
        "ticks": [(axis.position(value), label) for value, label in axis.ticks],
    }


def _baselines(result: SuiteResult, measure: Measure) -> Iterator[tuple[VariantResult, list[str]]]:
    for each in sorted(result.variants, key=lambda each: not each.regressed):
        if each.baseline is not None and each.median is not None:
            change = (
                f"{(each.median - each.baseline) / abs(each.baseline):+.1%}" if each.baseline else MISSING
            )
            yield each, [show_value(measure, each.baseline), show_median(each, measure), change]


def _caches(result: SuiteResult) -> Iterator[tuple[str, list[int]]]:
    uses = defaultdict(list)
    for step in result.steps:
        for use in step.caches:
            uses[use.data_cache].append(use)
    for name, own in sorted(uses.items()):
        hits, pulled = Counter(use.hit for use in own), sum(use.source == "remote" for use in own)
        yield name, [len({use.key for use in own}), hits[True], hits[False], hits[None], pulled]


def _outcome(step: StepResult, search: bool) -> tuple[Tone, str]:
    return ("bad", "too high") if search and step.outcome == "Missed" else _OUTCOMES[step.outcome]


def _step(result: SuiteResult, step: StepResult) -> Json:
    measure = result.measure
    words = ["paceline", "report", step.benchmark or "", *target_flags(result.origin)]
    return {
        "title": step.title,
        "outcome": _outcome(step, is_search(result)),
        "value": show_step_value(step, measure) if measure else MISSING,
        "cause": ": ".join(filter(None, [step.reason, step.message])) or ", ".join(step.warnings),
        "command": shlex.join(words) if step.benchmark and step.uid else None,
    }
