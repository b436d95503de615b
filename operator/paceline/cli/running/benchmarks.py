"""Runs one Benchmark, and suggests the next command."""

from paceline.api.reasons import Reason
from paceline.api.results.records import RunResult
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.cli.exits import BAD_INPUT, Stop
from paceline.cli.lookup import kept_runs, reference_to
from paceline.cli.manifests.documents import Document
from paceline.cli.running.replaying import notes_after, notes_before, parameters_of
from paceline.cli.running.runner import Runner
from paceline.cli.running.traces import write_traces
from paceline.cli.running.uploading import follow_upload
from paceline.cli.targets import Target
from paceline.client.protocol import Client
from paceline.results.evaluate.warnings import warning_reasons

_MEASURED = (Reason.PASSED, Reason.THRESHOLD_FAILED)
# The cluster kept a pod from starting, so that pod has no log.
_HELD_BY_THE_CLUSTER = (
    Reason.IMAGE_PULL_FAILED, Reason.UNSCHEDULABLE, Reason.QUOTA_EXCEEDED, Reason.ADMISSION_REFUSED,
    Reason.FAILED_MOUNT, Reason.FAILED_ATTACH_VOLUME, Reason.FAILED_CREATE_POD_SAND_BOX,
    Reason.NETWORK_NOT_READY, Reason.PROVISIONING_FAILED, Reason.SNAPSHOT_FAILED,
)  # fmt: skip


async def run_benchmark(
    runner: Runner, document: Document, spec: BenchmarkSpec, replayed: RunResult | None
) -> int:
    display = runner.display
    for note in notes_before(replayed, spec) if replayed else ():
        display.note(note)
    number = await _start(runner, document, replayed)
    result = RunResult.model_validate(await runner.follow("Benchmark", document.name, number))
    try:
        for note in write_traces(spec, result, document.folder):
            display.note(note)
        code = runner.show(result)
    finally:  # also when the report cannot be written
        await runner.archive("Benchmark", result)
    for note in notes_after(replayed, result) if replayed else ():
        display.note(note)
    if spec.archive:
        await follow_upload(runner, "Benchmark", document.name, number)
    display.note(await _next_step(runner.client, result, runner.target))
    return code


async def _start(runner: Runner, document: Document, replayed: RunResult | None) -> int:
    spec = document.body["spec"]
    if replayed:
        record, parameters = await parameters_of(runner.client, replayed, document.name)
        return await runner.start(document, spec | {"parametersFrom": record}, parameters)
    named = spec.get("parametersFrom")
    if named and not runner.target.cluster and await runner.client.config_map(named) is None:
        raise Stop(BAD_INPUT, f"spec.parametersFrom: no local run has a record named {named}")
    return await runner.start(document, spec)


async def _next_step(client: Client, result: RunResult, target: Target) -> str:
    if target.cluster and result.reason in _HELD_BY_THE_CLUSTER:
        return f"Next: do as the message says, or check the cluster with {target.command('doctor')}"
    ours = await reference_to(client, "Benchmark", result.name, result.run)
    broken = result.phase == "Failed" and result.reason not in _MEASURED
    if broken or Reason.OPERATIONS_FAILED in warning_reasons(result):
        return f"Next: {target.command('logs', ours)}"
    runs = await kept_runs(client, result.name)
    before = [run for run in runs if run.summary.run < result.run and run.summary.reason in _MEASURED]
    base = await reference_to(client, "Benchmark", result.name, before[-1].summary.run) if before else None
    comparison = f", or {target.command('compare', base, ours)}" if base else ""
    return f"Next: {target.command('report', ours)}{comparison}"
