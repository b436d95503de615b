"""`paceline artifacts`."""

from typing import TYPE_CHECKING

import click

from paceline.cli.commands.archive_options import with_archived
from paceline.cli.commands.completion import complete_runs
from paceline.cli.commands.options import with_exit_code, with_output, with_target

if TYPE_CHECKING:
    from paceline.cli.targets import Target


@click.command()
@click.argument("run", shell_complete=complete_runs)
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False),
    help="Write the files to DIR/ROUND/worker-N/. Without this they are only listed.",
)
@click.option("--round", "label", metavar="LABEL", help="Only this round.")
@click.option("--worker", type=click.IntRange(min=0), metavar="N", help="Only this worker. The first is 0.")
@with_output
@with_exit_code
@with_target
@with_archived
def artifacts(
    run: str, out: str | None, label: str | None, worker: int | None, output: str, target: "Target"
) -> int:
    """List or fetch the files that a run's workers left.

    RUN is NAME/NUMBER, NAME for its latest ended run, or an archived run's @ID.
    """
    from paceline.cli import reading
    from paceline.cli.artifacts import Selection

    if out == "":  # as from a shell variable that is not set
        raise click.BadParameter("it is empty: write . for the current folder", param_hint="--out")
    return reading.artifacts(run, Selection(label, worker, out, output), target)
