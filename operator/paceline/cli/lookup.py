"""Finds the run and the result that a user means by NAME, NAME/NUMBER, suite:NAME, @ID or a file's name."""

import math
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from paceline.api.fields import suggestion
from paceline.api.results import records
from paceline.api.results.records import RunResult
from paceline.api.results.suite import SuiteResult
from paceline.api.status.common import END_PHASES, PastRun
from paceline.api.validation import depth_problem
from paceline.cli import exits
from paceline.cli.exits import Stop
from paceline.cli.result_files import Result, read_results
from paceline.cli.run_names import ID_REFERENCE, REFERENCE, NoSuchRun, parse_reference
from paceline.cli.targets import Target, with_client
from paceline.client.protocol import Client
from paceline.engine.base_run import kept_scope
from paceline.engine.core.damaged_records import Record
from paceline.engine.core.state import Kind, Resource
from paceline.reports.text import one_line

_NAME = re.compile(r"[a-z0-9][-.a-z0-9]{0,252}")


@dataclass(frozen=True)
class KeptRun:
    """One run, current or past, as the status of its Benchmark or suite records it."""

    owner: Resource
    summary: PastRun

    @property
    def reference(self) -> str:
        return f"{self.owner.name}/{self.summary.run}"

    @property
    def of_a_suite(self) -> bool:
        return self.owner.kind == "BenchmarkSuite"

    @property
    def ended(self) -> bool:
        return self.summary.phase in END_PHASES

    def require_undamaged(self) -> None:
        if self.owner.damage:
            raise Stop(exits.RUN_FAILED, self.owner.damage)

    def steps_among(self, runs: Sequence["KeptRun"]) -> list["KeptRun"]:
        """The runs that this suite's run has made, in the order in which they started."""
        owned_by = (self.owner.uid, kept_scope(self.summary.run))
        steps = (run for run in runs if (run.owner.suite, run.owner.scope) == owned_by)
        return sorted(steps, key=lambda run: run.summary.started_at or math.inf)


def load_results(references: Sequence[str], target: Target) -> list[Result]:
    """The results in the order of their references. A file may hold more than one."""
    found = {each: read_results(each) for each in dict.fromkeys(references) if names_a_file(each)}
    for reference in references:
        if reference not in found and target.only_archive_has(reference):
            found[reference] = _archived(reference, target)

    async def fetch(client: Client) -> int:
        for reference in references:
            found[reference] = found.get(reference) or await results_at(client, reference, target)
        return exits.PASSED

    if set(references) - found.keys() and (code := with_client(target, fetch)):
        raise Stop(code)
    return [result for reference in references for result in found[reference]]


def names_a_file(reference: str) -> bool:
    """A folder does not count as a file, since a project's folder often has its Benchmark's name."""
    if (
        reference == "-"
        or reference.lower().endswith(".json")
        or not (REFERENCE.fullmatch(reference) or ID_REFERENCE.fullmatch(reference))
    ):
        return True
    return os.path.exists(reference) and not os.path.isdir(reference)  # noqa: PTH110, PTH112 (never raise)


async def kept_runs(client: Client, name: str | None = None) -> list[KeptRun]:
    """The runs of Benchmarks, including those that suites have made."""
    return runs_in_order(await client.benchmarks(name))


async def suite_runs(client: Client, name: str | None = None) -> list[KeptRun]:
    if name is None:
        return runs_in_order(await client.suites())
    return runs_in_order([suite] if (suite := await client.get("BenchmarkSuite", name)) else [])


def runs_in_order(resources: Sequence[Resource]) -> list[KeptRun]:
    """The resources' runs, sorted by name and then by number."""
    runs = [run for resource in resources for run in runs_in(resource)]
    return sorted(runs, key=lambda run: (run.owner.name, run.summary.run))


async def reference_to(client: Client, kind: Kind, name: str, number: int) -> str:
    """NAME/NUMBER, prefixed with the kind only if a Benchmark and a suite share the name."""
    prefix, runs_of_other_kind = (
        ("suite:", kept_runs) if kind == "BenchmarkSuite" else ("benchmark:", suite_runs)
    )
    return f"{prefix if await runs_of_other_kind(client, name) else ''}{name}/{number}"


def runs_in(resource: Resource) -> Iterator[KeptRun]:
    status = resource.status
    if resource.damage:
        yield KeptRun(resource, PastRun(run=status.get("run", 0), phase="Failed"))
    elif status.get("run" if resource.kind == "BenchmarkSuite" else "specHash"):
        for each in (status, *status.get("history", ())):
            yield KeptRun(resource, PastRun.model_validate(each))


def code_after_listing(resources: Sequence[Resource]) -> int:
    """The exit code of a listing. It fails with the name of each damaged resource, which was not listed.

    It also warns of each spec that is nested too deeply to be read, since that may have nothing to list.
    """
    for resource in {each.uid: each for each in resources}.values():
        if problem := depth_problem(resource.spec, "spec"):
            print(one_line(f"warning: the {resource.kind} {resource.name}: {problem}"), file=sys.stderr)
    if damage := list(dict.fromkeys(each.damage for each in resources if each.damage)):
        raise Stop(exits.RUN_FAILED, *damage)
    return exits.PASSED


async def find_runs(client: Client, reference: str, target: Target) -> list[KeptRun]:
    """Every run of NAME, the oldest first, or only the run NAME/NUMBER."""
    match = parse_reference(reference)
    name, kind, valid = match["name"], match["kind"], _NAME.fullmatch(match["name"])
    benchmarks = await kept_runs(client, name) if valid and kind != "suite" else []
    suites = await suite_runs(client, name) if valid and kind != "benchmark" else []
    if benchmarks and suites:
        choice = f"write benchmark:{reference} or suite:{reference}"
        raise Stop(exits.BAD_INPUT, f"{name} is both a Benchmark and a suite: {choice}")
    if not (named := benchmarks or suites):
        place = "in this namespace" if target.cluster else "on this machine"
        known = [*await kept_runs(client), *await suite_runs(client)]
        hint = suggestion(name, {run.owner.name for run in known} - {name})
        others = "" if target.cluster else ", and --cluster those of a cluster"
        advice = hint or f": `paceline list` shows the runs{others}"
        raise NoSuchRun(f"there is no run of {f'the {kind} ' if kind else ''}{name} {place}{advice}")
    # A damaged resource whose run number is lost has the number 0, and may be the run that is meant.
    chosen = [run for run in named if not match["number"] or run.summary.run in (int(match["number"]), 0)]
    if not chosen:
        kept = ", ".join(str(run.summary.run) for run in named)
        raise NoSuchRun(f"there is no run {reference}: the runs that are kept are {kept}")
    return chosen


async def results_at(
    client: Client, reference: str, target: Target, *, anywhere: bool = False
) -> list[Result]:
    """With `anywhere`, an archived run of another namespace will do, if the target's own has none."""
    if names_a_file(reference):
        return read_results(reference)
    if target.only_archive_has(reference):
        return _archived(reference, target)
    try:
        runs = await find_runs(client, reference, target)
    except NoSuchRun as missing:
        try:
            return _archived(reference, target.within(client), missing)
        except NoSuchRun:
            if not (anywhere and target.cluster):
                raise
        return _archived(reference, replace(target, cluster=False, namespace=None), missing)
    if not (ended := [run for run in runs if run.ended]):
        raise Stop(exits.BAD_INPUT, f"{runs[-1].reference} has not ended yet")
    if ended[-1].of_a_suite:
        return [(await _stored_result(client, ended[-1])).parse(records.RESULT, SuiteResult)]
    return [await result_of(client, ended[-1])]


def _archived(reference: str, target: Target, missing: NoSuchRun | None = None) -> list[Result]:
    from paceline.cli.archive.finding import find_archived  # most commands do without the archive

    return [find_archived(reference, target, missing).result()]


def without_suites(results: Sequence[Result], target: Target, consumer: str) -> list[RunResult]:
    """The results, for a command or an option that takes only Benchmarks' runs. A suite's is bad input."""
    for result in results:
        if isinstance(result, SuiteResult):
            command = target.archive_command if target.archived else target.command
            suite = f"suite:{result.name}/{result.run}"
            raise Stop(
                exits.BAD_INPUT,
                f"{result.name}/{result.run} is a suite's run, and {consumer} takes a Benchmark's: name one "
                f"of its steps, which `{command('list', suite)}` shows. The suite's own report ranks "
                "its variants, and has the trend over its runs",
            )
    return [result for result in results if isinstance(result, RunResult)]


async def result_of(client: Client, run: KeptRun) -> RunResult:
    return (await _stored_result(client, run)).parse(records.RESULT, RunResult)


async def _stored_result(client: Client, run: KeptRun) -> Record:
    run.require_undamaged()
    record = run.summary.result_record
    files = await client.record(run.owner, record) if record else None
    if files is None:
        raise Stop(exits.RUN_FAILED, f"{run.reference} has left no result ({run.summary.reason})")
    return files
