"""Shows the progress of a Benchmark's or a suite's run until it ends."""

import json

from paceline.api.base import Json
from paceline.api.results import records
from paceline.api.results.round import RoundSummary
from paceline.api.status.common import END_PHASES, PastRun, Progress
from paceline.cli import exits
from paceline.cli.exits import Stop
from paceline.cli.interrupts import Interrupts
from paceline.cli.progress import ProgressDisplay
from paceline.cli.targets import Target
from paceline.client.protocol import Client
from paceline.engine.core.state import Kind
from paceline.reports.text import one_line


async def follow(
    client: Client,
    target: Target,
    kind: Kind,
    name: str,
    number: int,
    display: ProgressDisplay,
    interrupts: Interrupts,
) -> Json:
    """Returns the run's stored result. An interrupt cancels the run."""
    cancelled, printed, shown = False, set[str](), set[int]()
    while resource := await client.get(kind, name):
        status = resource.status
        runs = map(PastRun.model_validate, (status, *status.get("history", ())))
        ours = next((run for run in runs if run.run == number), None)
        if status["run"] == number:
            _print_ended(name, status, shown, display)
            _print_cache_notes(name, status, printed, display)
        if (ours and ours.phase in END_PHASES) or status["run"] > number:
            files = await client.record(resource, ours.result_record) if ours and ours.result_record else None
            if files is None:
                raise Stop(
                    exits.RUN_FAILED, f"run {number} of {name} has left no result: {status.get('message')}"
                )
            return dict(json.loads(files[records.RESULT]))
        if interrupts.requested and target.cluster and not interrupts.signalled:
            # A run on a cluster does not need the CLI, so a closed terminal does not cancel it.
            report = target.command("report", f"{name}/{number}")
            raise Stop(exits.INTERRUPTED, f"The run goes on in the cluster. When it has ended: {report}")
        if interrupts.requested and not cancelled:
            display.note("Cancelling, and keeping what was measured. Press Ctrl-C again to leave at once.")
            await client.cancel(kind, name, number)
            cancelled = True
        if status.get("message") and status["message"] not in printed:
            printed.add(status["message"])
            display.note(f"{name}: {status['message']}")
        elif "progress" in status:
            progress = Progress.model_validate(status["progress"])
            display.show(f"{name}: {progress.summary}", progress)
        await client.changed()
    raise Stop(exits.RUN_FAILED, f"the {kind} {name} was deleted in mid-run")


def _print_cache_notes(name: str, status: Json, printed: set[str], display: ProgressDisplay) -> None:
    for use in status.get("caches", ()):
        for each in (*use.get("fallbacks", ()), *use.get("remoteWarnings", ())):
            if each["message"] not in printed:
                printed.add(each["message"])
                display.note(one_line(f"{name}: warning: {each['reason']}: {each['message']}"), "yellow")
        if (
            use.get("pulled")
            and (text := f"{name}: pulled {use['name']} from the remote cache") not in printed
        ):
            printed.add(text)
            display.note(text)


def _print_ended(name: str, status: Json, shown: set[int], display: ProgressDisplay) -> None:
    """Print one line for each of a Benchmark's rounds, or a suite's steps, that has newly ended."""
    parts = status.get("rounds") or status.get("steps") or []
    for position in sorted(set(range(len(parts))) - shown):
        if "label" in (part := parts[position]) or "outcome" in part:
            shown.add(position)
            if "label" in part:
                display.finished(name, RoundSummary.model_validate(part))
            else:
                from paceline.reports.leaderboard import step_line  # a plain run starts sooner without it

                display.note(*step_line(name, part, status.get("measure")))
