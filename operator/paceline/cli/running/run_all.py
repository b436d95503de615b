"""Runs a whole project: stores its DataCaches, then runs each Benchmark and suite in order."""

import contextlib
from typing import Any

from paceline.api.annotations import WarmRequest
from paceline.api.results.records import RunResult
from paceline.cli import exits
from paceline.cli.interrupts import Interrupts
from paceline.cli.lookup import results_at, without_suites
from paceline.cli.manifests.project import Project
from paceline.cli.progress import ProgressDisplay
from paceline.cli.running.benchmarks import run_benchmark
from paceline.cli.running.network_commands import network_running
from paceline.cli.running.replaying import choose_replayed
from paceline.cli.running.runner import Runner
from paceline.cli.running.suites import run_on_schedule, run_suite
from paceline.cli.targets import Target
from paceline.cli.warming import put_dependencies, warm
from paceline.client.protocol import Client


async def run_project(
    client: Client, project: Project, target: Target, output: str, replay: str | None, scheduled: bool
) -> int:
    earlier: dict[str, RunResult] = {}
    if replay is not None:
        results = await results_at(client, replay, target, anywhere=True)
        runs = [each for each in results if isinstance(each, RunResult)]
        earlier = choose_replayed(runs or without_suites(results, target, "--replay"), project)
    runner, worst = (
        Runner(client, target, output, ProgressDisplay(), Interrupts(), project.blobs, project.report),
        exits.PASSED,
    )
    if not target.cluster and _names_an_image(project):
        runner.display.note("A local run ignores images: it uses this machine's Python and programs.")
    await put_dependencies(client, project)
    for name, spec in project.caches.items():
        if spec.fill == "Eager" and not target.cluster:
            await warm(client, name, WarmRequest(), runner.display, runner.interrupts)
    try:
        for document in project.of_kind("Benchmark", "BenchmarkSuite"):
            async with contextlib.AsyncExitStack() as networks:
                for commands in project.commands.get(name := document.name, ()):
                    await networks.enter_async_context(network_running(commands, runner.display))
                if not project.runs_rounds or runner.interrupts.requested:
                    code = exits.PASSED
                elif document.kind == "Benchmark":
                    code = await run_benchmark(runner, document, project.benchmarks[name], earlier.get(name))
                else:
                    code = await (run_on_schedule if scheduled else run_suite)(runner, document)
            if runner.interrupts.requested:
                return exits.INTERRUPTED
            worst = max(worst, code)
    finally:
        runner.display.clear()
    return worst


def _names_an_image(project: Project) -> bool:
    holders: list[Any] = [
        each for spec in project.caches.values() for each in (spec.generator, spec.system) if each
    ]
    for spec in project.runnable.values():
        holders += [spec.workers, *spec.rounds, *spec.systems]
    return any(holder.image for holder in holders)
