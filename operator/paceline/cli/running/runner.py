"""The steps that running a Benchmark and running a suite have in common."""

import contextlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from paceline.api.base import Json
from paceline.api.results.records import RunResult
from paceline.cli import exits
from paceline.cli.interrupts import Interrupts
from paceline.cli.manifests.documents import Document
from paceline.cli.progress import ProgressDisplay
from paceline.cli.result_files import Result
from paceline.cli.running.following import follow
from paceline.cli.targets import NO_ARCHIVE, Target
from paceline.client.protocol import Blobs, Client, RequestError
from paceline.engine.core.state import Files, Kind
from paceline.reports.text import one_line
from paceline.results.masking import for_people, masked


@dataclass(frozen=True)
class Runner:
    """Starts a run, follows it and prints its result, with the options of one `paceline run`."""

    client: Client
    target: Target
    output: str
    display: ProgressDisplay
    interrupts: Interrupts
    blobs: Blobs
    report: Path | None = None
    """Where to write each run's HTML report."""

    async def start(self, document: Document, spec: Json, parameters: Files | None = None) -> int:
        """Start a run, even if the manifest has `suspend` or `cancel`. Returns the run's number."""
        spec = {name: value for name, value in spec.items() if name not in ("suspend", "cancel")}
        self.display.show(f"{document.name}: starting")
        listing = self.target.command("list", document.name)
        with _if_a_request_fails(f"The run may have started all the same. To see: {listing}"):
            return await self.client.start(document.body | {"spec": spec}, parameters, self.blobs)

    async def follow(self, kind: Kind, name: str, number: int) -> Json:
        listing, report = self.target.command("list", name), self.target.command("report", f"{name}/{number}")
        advice = f"The run goes on in the cluster. To follow it: {listing}\nWhen it has ended: {report}"
        try:
            with _if_a_request_fails(advice):
                return await follow(
                    self.client, self.target, kind, name, number, self.display, self.interrupts
                )
        finally:
            self.display.clear()

    async def archive(self, kind: Kind, result: Result) -> None:
        if self.target.archive != NO_ARCHIVE:
            from paceline.cli.archive.keeping import keep  # a run starts sooner without it

            for note in await keep(self.client, self.target, kind, result.name, result.run):
                self.display.note(one_line(note), "yellow" if note.startswith("warning") else "")

    def show(self, result: Result) -> int:
        """Print a result, and return its exit code."""
        result = masked(result)  # an older operator may have stored it with its secrets
        if self.output == "json":
            print(result.text(indent=2), flush=True)
        elif isinstance(result, RunResult):
            from paceline.reports.terminal import print_result  # a run starts sooner without the tables

            print_result(result, sys.stdout)
        else:
            from paceline.reports.leaderboard import print_suite

            print_suite(result, sys.stdout)
        if self.report and isinstance(result, RunResult):
            from paceline.cli.report_destination import Destination
            from paceline.reports.formats import RESULT_FORMATS

            Destination("html", self.report, False).write(
                "", partial(RESULT_FORMATS["html"], for_people(result))
            )
        if result.phase != "Succeeded":
            self.display.note(f"{result.name}: {result.reason}: {result.message}")
        return exits.BY_REASON.get(result.reason, exits.RUN_FAILED)


@contextlib.contextmanager
def _if_a_request_fails(advice: str) -> Iterator[None]:
    """Add advice to a failed request's error: a run on a cluster continues without the CLI."""
    try:
        yield
    except RequestError as error:
        error.add_note(advice)
        raise
