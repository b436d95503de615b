"""Runs a BenchmarkSuite once, or follows the runs that its schedule starts."""

from datetime import UTC, datetime

from paceline.api.results.suite import SuiteResult
from paceline.api.status.suite import SuiteStatus
from paceline.cli import exits
from paceline.cli.exits import Stop
from paceline.cli.lookup import reference_to
from paceline.cli.manifests.documents import Document
from paceline.cli.running.runner import Runner
from paceline.cli.running.uploading import follow_upload


async def run_suite(runner: Runner, document: Document) -> int:
    return await _finish(runner, document, await runner.start(document, document.body["spec"]))


async def run_on_schedule(runner: Runner, document: Document) -> int:
    client, name = runner.client, document.name
    before = await client.get("BenchmarkSuite", name)
    last = SuiteStatus.model_validate(before.status if before else {})
    followed = last.run - (last.phase in ("Queued", "Running"))
    await client.put(document.body, runner.blobs)
    while not runner.interrupts.requested:
        resource = await client.get("BenchmarkSuite", name)
        if resource is None:
            raise Stop(exits.RUN_FAILED, f"the BenchmarkSuite {name} was deleted")
        status = SuiteStatus.model_validate(resource.status)
        if status.run > followed:
            await _finish(runner, document, followed := status.run)
        elif status.next_run_at:
            runner.display.show(
                f"{name}: next run at {datetime.fromtimestamp(status.next_run_at, UTC):%Y-%m-%dT%H:%M:%SZ}"
            )
        await client.changed()
    return exits.INTERRUPTED


async def _finish(runner: Runner, document: Document, number: int) -> int:
    name = document.name
    result = SuiteResult.model_validate(await runner.follow("BenchmarkSuite", name, number))
    code = runner.show(result)
    await runner.archive("BenchmarkSuite", result)
    if document.body["spec"].get("archive"):
        await follow_upload(runner, "BenchmarkSuite", name, number)
    reference = await reference_to(runner.client, "BenchmarkSuite", name, number)
    runner.display.note(f"Next: {runner.target.command('report', reference)}")
    return code
