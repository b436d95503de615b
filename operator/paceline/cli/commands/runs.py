"""`paceline run`, `list`, `logs` and `cancel`."""

from typing import TYPE_CHECKING

import click

from paceline.cli import exits
from paceline.cli.commands.archive_options import with_archived, with_destination
from paceline.cli.commands.caliper_flags import WithCaliperFlags
from paceline.cli.commands.completion import complete_names, complete_results, complete_runs
from paceline.cli.commands.options import (
    load_project,
    with_exit_code,
    with_files_or_caliper,
    with_output,
    with_settings,
    with_tags,
    with_target,
)
from paceline.cli.exits import Stop

if TYPE_CHECKING:
    from paceline.cli.targets import Target


@click.command(cls=WithCaliperFlags)
@with_files_or_caliper
@with_settings
@with_tags
@click.option(
    "--replay",
    metavar="RUN",
    shell_complete=complete_results,
    help="Use the shared parameters and the seed of an earlier run: NAME, NAME/NUMBER, @ID or a result file.",
)
@click.option(
    "--scheduled", is_flag=True, help="Follow the runs that a suite's schedule starts, until Ctrl-C."
)
@with_output
@with_exit_code
@with_target
@with_destination
def run(
    files: tuple[str, ...],
    settings: tuple[str, ...],
    tags: tuple[str, ...],
    replay: str | None,
    scheduled: bool,
    output: str,
    target: "Target",
) -> int:
    """Start a new run of each Benchmark and suite in the files, and show its result."""
    from paceline.cli.running.run_all import run_project
    from paceline.cli.targets import with_client

    project = load_project(files, settings, target.purpose, tags)
    runnable = project.of_kind("Benchmark", "BenchmarkSuite")
    if scheduled and not (len(runnable) == 1 and runnable[0].body["spec"].get("schedule")):
        raise Stop(exits.BAD_INPUT, "--scheduled takes one BenchmarkSuite with a schedule, and no Benchmark")
    if replay is not None and project.variants:
        raise Stop(exits.BAD_INPUT, "--replay takes no suite: set parametersFrom in its template")
    if not runnable:
        raise Stop(
            exits.BAD_INPUT, "the files hold no Benchmark: `paceline cache warm` fills a DataCache alone"
        )
    target = target.for_project(project)
    return with_client(target, lambda client: run_project(client, project, target, output, replay, scheduled))


@click.command("list")
@click.argument("name", required=False, shell_complete=complete_names)
@click.option("--steps", is_flag=True, help="Also list the Benchmarks that suites have made.")
@with_output
@with_exit_code
@with_target
@with_archived
def list_(name: str | None, steps: bool, output: str, target: "Target") -> int:
    """List the runs of one Benchmark, of one suite with its steps, or of all."""
    from paceline.cli import reading

    return reading.runs(name, target, output, steps=steps)


@click.command()
@click.argument("run", shell_complete=complete_runs)
@click.option("--round", "label", metavar="LABEL", help="Only this round.")
@click.option("--worker", type=click.IntRange(min=0), metavar="N", help="Only this worker. The first is 0.")
@with_exit_code
@with_target
@with_archived
def logs(run: str, label: str | None, worker: int | None, target: "Target") -> int:
    """Show what a run's workers and systems printed.

    RUN is NAME/NUMBER, NAME for its latest run, or an archived run's @ID.
    """
    from paceline.cli import reading

    return reading.logs(run, label, worker, target)


@click.command()
@click.argument("run", shell_complete=complete_runs)
@with_exit_code
@with_target
def cancel(run: str, target: "Target") -> int:
    """End a run, and keep what it has measured. RUN is NAME/NUMBER, or NAME for all its runs in flight."""
    from paceline.cli import cancelling, targets

    return targets.with_client(target, lambda client: cancelling.cancel_runs(client, run, target))
