"""`paceline logs`: prints the stored ends of a run's logs, and the live logs of tasks that still run."""

import contextlib
import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from paceline.api.base import Json
from paceline.api.fields import suggestion
from paceline.api.masked_json import Masker
from paceline.api.results import records
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.status.benchmark import BenchmarkStatus
from paceline.api.status.cache import DataCacheStatus
from paceline.api.status.common import TaskStatus
from paceline.api.status.suite import SuiteStatus
from paceline.archive.logs import log_masker, worker_logs
from paceline.archive.task_titles import fill_titles, other_titles, round_titles, suite_titles
from paceline.cli import exits
from paceline.cli.exits import Stop
from paceline.cli.lookup import KeptRun, find_runs, kept_runs, result_of
from paceline.cli.targets import Target
from paceline.client.protocol import LIVE_LOGS, Client, Logs
from paceline.engine.archived_runs import LOG_SUFFIX
from paceline.engine.base_run import kept_scope
from paceline.engine.core.damaged_records import DamagedRecord
from paceline.engine.core.naming import child_name
from paceline.engine.core.state import Resource
from paceline.reports.text import one_line, printable

_STEPS_NAMED = 10


@dataclass(frozen=True)
class Log:
    """The log of one worker of one task."""

    title: str
    worker: int
    text: str


async def show_logs(
    client: Client, reference: str, label: str | None, worker: int | None, target: Target
) -> int:
    run = (await find_runs(client, reference, target))[-1]
    run.require_undamaged()
    if run.of_a_suite:
        return await _show_suite(client, run, target, narrowed=label is not None or worker is not None)
    owner, number = run.owner, run.summary.run
    plan = await client.record(owner, child_name(owner, number, "plan"))
    if plan is None:
        print(
            f"{run.reference} has started no worker ({run.summary.reason or run.summary.phase})",
            file=sys.stderr,
        )
        return exits.PASSED
    spec = plan.parse(records.PLAN, records.Plan).spec
    _check_choice(run, spec, label, worker)
    status = BenchmarkStatus.model_validate(owner.status)
    tasks = await _read(
        client, owner, kept_scope(number), status.tasks if status.run == number else [], worker
    )
    rounds = round_titles(owner, number, spec, label, tasks)
    logs = []
    if label is None:
        logs += await _fills(client, run, worker)
        logs += _titled(
            tasks, other_titles(owner, number, spec, [task for task in tasks if task not in rounds])
        )
    logs += _titled(tasks, rounds)
    logs = [log for log in logs if worker in (None, log.worker)]
    masker = await _masker(client, run, [spec.dump(), *json.loads(plan[records.RECIPES]).values()])
    print_logs([log for log in logs if log.text], masker, headed=label is None or worker is None)
    say_if_none(logs, run.reference, worker)
    return exits.PASSED


def say_if_none(logs: Sequence[Log], reference: str, worker: int | None) -> None:
    if not any(log.text for log in logs):
        kept = f": the logs of {LIVE_LOGS} workers of a round are kept, or their pods', failed ones first"
        unkept = "" if worker is None else kept
        print("nothing was printed" if logs else f"{reference} has no such log{unkept}", file=sys.stderr)


async def _show_suite(client: Client, run: KeptRun, target: Target, *, narrowed: bool) -> int:
    """A suite's own tasks only prepare parameters, so this also points to the logs of its steps."""
    listing = target.command("list", f"suite:{run.reference}")
    if narrowed:
        raise Stop(exits.BAD_INPUT, f"--round and --worker are for a suite's steps, which `{listing}` shows")
    status = SuiteStatus.model_validate(run.owner.status)
    statuses = status.tasks if status.run == run.summary.run else []
    tasks = await _read(client, run.owner, kept_scope(run.summary.run), statuses, None)
    print_logs(
        [log for log in _titled(tasks, suite_titles(tasks)) if log.text],
        await _masker(client, run, [run.owner.spec]),
        headed=True,
    )
    steps = sorted(run.steps_among(await kept_runs(client)), key=lambda step: step.summary.phase != "Failed")
    lines = [f"Each step of {run.reference} has its own logs:" if steps else f"{run.reference} has no step"]
    for step in steps[:_STEPS_NAMED]:
        about = (
            f"{step.owner.spec.get('description') or '':.100} ({step.summary.reason or step.summary.phase})"
        )
        lines.append(f"  {target.command('logs', step.owner.name)}  # {one_line(about)}")
    if len(steps) > _STEPS_NAMED:
        lines.append(f"`{listing}` shows all {len(steps)}")
    print(*lines, sep="\n", file=sys.stderr)
    return exits.PASSED


async def _masker(client: Client, run: KeptRun, specs: Sequence[Json]) -> Masker:
    parameters, name = None, run.summary.parameters_record
    with contextlib.suppress(DamagedRecord):  # the logs can be shown without this record
        if name and (files := await client.record(run.owner, name)):
            parameters = json.loads(files[records.PARAMETERS])
    return log_masker(specs, parameters)


def _check_choice(run: KeptRun, spec: BenchmarkSpec, label: str | None, worker: int | None) -> None:
    labels = [round_.label for round_ in spec.rounds]
    if label is not None and label not in labels:
        hint = suggestion(label, labels) or f": its rounds are {', '.join(labels)}"
        raise Stop(exits.BAD_INPUT, f"{run.reference} has no round {label}{hint}")
    most = max(spec.workers_of(round_) for round_ in spec.rounds if label in (None, round_.label))
    if worker is not None and worker >= most and (label is not None or not spec.caches):
        raise Stop(exits.BAD_INPUT, f"--worker {worker}: the workers are numbered from 0 to {most - 1}")


async def _read(
    client: Client, owner: Resource, scope: str, statuses: Sequence[TaskStatus], worker: int | None
) -> Logs:
    """A task's log is stored before the task is deleted, so reading the live logs first misses none."""
    logs = await client.live_logs(owner, [task.name for task in statuses if not task.packing], worker)
    for task in statuses:
        if packing := task.packing:
            of_pods = await client.live_logs(owner, [task.name], packing.pod_of(worker or 0))
            for pod, log in of_pods.get(task.name, {}).items():
                logs[task.name] = packing.logs_by_worker(pod, log)
    for record, files in (await client.records(owner, scope, LOG_SUFFIX)).items():
        logs.setdefault(record.removesuffix(LOG_SUFFIX), {}).update(worker_logs(files))
    return logs


async def _fills(client: Client, run: KeptRun, worker: int | None) -> list[Log]:
    """The logs of the cache fills that the run waited for, if their entries still exist."""
    status = BenchmarkStatus.model_validate(run.owner.status)
    latest = status.run == run.summary.run
    uses = (
        status.caches
        if latest
        else (await result_of(client, run)).caches
        if run.summary.result_record
        else []
    )
    logs: list[Log] = []
    for use in uses:
        cache = None if use.hit else await client.get("DataCache", use.data_cache)
        for entry in DataCacheStatus.model_validate(cache.status).entries if cache else ():
            # An entry that was created after the run has the same key, but its logs are of another fill.
            if (
                cache
                and entry.key == use.key
                and entry.created_at <= (run.summary.finished_at or entry.created_at)
            ):
                tasks = await _read(client, cache, f"entry-{entry.attempt}-logs", entry.tasks, worker)
                logs += _titled(tasks, fill_titles(cache, entry.attempt))
    return logs


def _titled(tasks: Logs, titles: dict[str, str]) -> Iterator[Log]:
    for task, title in titles.items():
        yield from (Log(title, worker, text) for worker, text in sorted(tasks.get(task, {}).items()))


def print_logs(logs: Sequence[Log], masker: Masker, *, headed: bool) -> None:
    for position, log in enumerate(logs):
        if headed:
            print("\n" * bool(position) + f"==> {one_line(log.title)}, worker {log.worker} <==")
        print(printable(masker.prose(log.text)).removesuffix("\n"))
