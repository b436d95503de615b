"""Turns a run's records into the files and the summary that the archive keeps. It does no I/O."""

import contextlib
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from paceline.api.base import Json
from paceline.api.results import records
from paceline.api.results.archive import ArchivedLog, ArchivedStep, RunSummary, StepOf, SummaryFigure
from paceline.api.results.records import RunResult
from paceline.api.results.suite import SuiteResult
from paceline.archive import fingerprints, layout
from paceline.archive.figures import run_figures, suite_figures, within_limit
from paceline.archive.logs import log_masker, worker_logs
from paceline.archive.suite_plans import masked_suite_plan, suite_outline
from paceline.archive.task_titles import other_titles, round_titles, suite_titles
from paceline.engine.archived_runs import LOG_SUFFIX, id_of
from paceline.engine.core.damaged_records import DamagedRecord, Record
from paceline.engine.core.naming import child_name
from paceline.engine.core.state import Files, Kind, Resource
from paceline.results.masking import masked

_MESSAGE = 1000


@dataclass(frozen=True)
class RunRecords:
    """What a backend has stored of one ended run."""

    kind: Kind
    name: str
    uid: str
    """The resource's `original_uid`."""
    number: int
    records: Mapping[str, Files]
    """Those that `record_names` gives, by name."""
    blobs: Mapping[str, bytes] = field(default_factory=dict)
    """The content of the records that `artifact_records` gives, by SHA-256."""

    @property
    def owner(self) -> Resource:
        return Resource(self.kind, self.name, self.uid, {})

    def record(self, role: str) -> Record:
        """It is empty if the run has none. Raises DamagedRecord."""
        name = child_name(self.owner, self.number, role)
        return Record(self.records.get(name, {}), f"in the record {name}, ")


@dataclass(frozen=True)
class PackedRun:
    """A run that is ready to be written. Its summary does not yet say where its files are."""

    summary: RunSummary
    files: Mapping[str, bytes]
    logs: Sequence[ArchivedLog]


def artifact_records(run: RunRecords) -> list[str]:
    """The records of blobs that hold the run's artifacts. Raises DamagedRecord."""
    listed = json.loads(run.record("result")[records.RESULT]).get("artifacts", ())
    return sorted({each["record"] for each in listed})


class Packer:
    """Packs one run. For a suite's run, first call `step` for each of its Benchmarks that still exists.

    It raises DamagedRecord for a result that cannot be read. Any other damaged record is left out.
    """

    def __init__(self, run: RunRecords) -> None:
        record = run.record("result")
        self._run, self._text = run, record[records.RESULT]
        self._stored: RunResult | SuiteResult = (
            record.parse(records.RESULT, SuiteResult)
            if run.kind == "BenchmarkSuite"
            else record.parse(records.RESULT, RunResult)
        )
        # Release 0.1.0 stored results with their secrets.
        self._result = self._stored if self._stored.masked else masked(self._stored)
        self._steps: list[RunSummary] = []
        self.id = id_of(run.uid, run.number, self._result.started_at)

    def step(self, run: RunRecords) -> PackedRun:
        packed, suite = Packer(run).finish(), self._result
        link = StepOf(id=self.id, name=suite.name, run=suite.run)
        if isinstance(suite, SuiteResult) and isinstance(self._stored, SuiteResult):
            for stored, step in zip(self._stored.steps, suite.steps, strict=True):
                if stored.benchmark == run.name:
                    link.variant, link.repetition, link.setting = step.name, step.repetition, step.setting
        packed.summary.step_of, packed.summary.tags = link, suite.tags | packed.summary.tags
        self._steps.append(packed.summary)
        return packed

    def finish(self) -> PackedRun:
        result, files = self._result, {}
        text = self._text if result is self._stored else result.text()
        files[records.RESULT] = text.encode()
        if isinstance(result, RunResult):
            summary = self._summary(run_figures(result))
            summary.fingerprints = fingerprints.run_fingerprints(result)
            summary.machine = fingerprints.machine_of(result)
            plan = result.plan
            if result.seed is not None:
                shared = {"seed": result.seed, "workerParameters": result.worker_parameters}
                files[records.PARAMETERS] = _json(shared)
            files |= self._artifacts(result)
        else:
            steps = sorted(self._steps, key=lambda each: (each.started_at or 0, each.id))
            outline = suite_outline(stored) if (stored := self._json_in("plan", records.PLAN)) else None
            summary = self._summary(suite_figures(result, steps))
            summary.steps = [ArchivedStep(id=each.id, name=each.name) for each in steps]
            summary.fingerprints = fingerprints.suite_fingerprints(outline, steps)
            summary.machine = fingerprints.suite_machine(steps)
            plan = outline and masked_suite_plan(outline, result)
        if plan:
            files[records.PLAN] = _json(plan)
        logs = list(self._logs())
        files |= {log.path: text.encode(errors="replace") for log, text in logs}
        return PackedRun(summary, files, [log for log, _ in logs])

    def _summary(self, figures: Sequence[SummaryFigure]) -> RunSummary:
        result, kept = self._result, within_limit(figures)
        return RunSummary(
            id=self.id,
            kind="Benchmark" if isinstance(result, RunResult) else "BenchmarkSuite",
            name=self._run.name,
            run=self._run.number,
            description=result.description and result.description[:_MESSAGE],
            tags=result.tags,
            phase=result.phase,
            reason=result.reason,
            message=result.message[:_MESSAGE],
            started_at=result.started_at,
            finished_at=result.finished_at or result.started_at or 0.0,
            figures=kept,
            figures_left_out=len(figures) - len(kept),
            **(dict(result.origin) if result.origin else {}),
        )

    def _artifacts(self, result: RunResult) -> dict[str, bytes]:
        """They are named by their hashes, so no name that a worker chose becomes a path."""
        return {
            layout.artifact_path(each.sha256): content
            for each in result.artifacts
            if (content := self._run.blobs.get(each.sha256)) is not None
            and hashlib.sha256(content).hexdigest() == each.sha256
        }

    def _logs(self) -> Iterator[tuple[ArchivedLog, str]]:
        """They are masked now, since the archive lacks the plan's secrets that a later masking would need."""
        tasks = {
            name.removesuffix(LOG_SUFFIX): worker_logs(files)
            for name, files in sorted(self._run.records.items())
            if name.endswith(LOG_SUFFIX)
        }
        if not (plan := self._json_in("plan", records.PLAN)):
            return
        recipes = self._json_in("plan", records.RECIPES) or {}
        parameters = self._result.worker_parameters if isinstance(self._result, RunResult) else None
        masker = log_masker([plan["spec"], *recipes.values()], parameters)
        for task, title, label in self._titles(list(tasks)):
            for worker, text in sorted(tasks.get(task, {}).items()):
                log = ArchivedLog(path=layout.log_path(task, worker), title=title, round=label, worker=worker)
                yield log, masker.prose(text)

    def _titles(self, tasks: Sequence[str]) -> list[tuple[str, str, str | None]]:
        """Each task with its title, and the label of its round."""
        owner, number = self._run.owner, self._run.number
        if isinstance(self._result, SuiteResult):
            return [(task, title, None) for task, title in suite_titles(tasks).items()]
        try:
            spec = self._run.record("plan").parse(records.PLAN, records.Plan).spec
        except DamagedRecord:
            return [(task, task, None) for task in tasks]
        rounds = {
            task: (task, title, round_.label)
            for round_ in spec.rounds
            for task, title in round_titles(owner, number, spec, round_.label, tasks).items()
        }
        others = other_titles(owner, number, spec, [task for task in tasks if task not in rounds])
        return [*((task, title, None) for task, title in others.items()), *rounds.values()]

    def _json_in(self, role: str, file: str) -> Json | None:
        with contextlib.suppress(DamagedRecord):
            return dict(json.loads(self._run.record(role)[file]))
        return None


def _json(value: Any) -> bytes:
    return json.dumps(value, indent=1).encode()
