"""`paceline archive`."""

from typing import TYPE_CHECKING

import click

from paceline.cli.commands.archive_options import archive_url, with_archive, with_destination
from paceline.cli.commands.completion import complete_names
from paceline.cli.commands.options import read_age, with_exit_code, with_output, with_target

if TYPE_CHECKING:
    from paceline.cli.targets import Target


@click.group()
def archive() -> None:
    """Fill and prune the archive, which keeps ended runs. `paceline list --archived` shows them."""


@archive.command("import")
@click.argument("name", required=False, shell_complete=complete_names)
@with_exit_code
@with_target
@with_destination
def import_(name: str | None, target: "Target") -> int:
    """Archive the ended runs that this machine or a namespace still has: those of NAME, or all."""
    from paceline.cli.archive.maintenance import import_runs
    from paceline.cli.targets import with_client

    return with_client(target, lambda client: import_runs(client, name, target))


@archive.command()
@with_exit_code
@click.option("--archive", "only", metavar="URL", help="Send only the runs that wait for this archive.")
def sync(only: str | None) -> int:
    """Send the runs that wait here for an archive whose store failed. Exits with 3 if any still wait."""
    from paceline.cli.archive import syncing
    from paceline.cli.targets import NO_ARCHIVE, Target, with_client

    url = None if only in (None, NO_ARCHIVE) else archive_url(only)
    return with_client(Target(False, None, None), lambda client: syncing.sync(client, url))


@archive.command()
@click.argument("name", required=False, metavar="[NAME|@ID]")
@click.option("--older-than", metavar="DURATION", help="Remove the runs that ended longer ago, such as 90d.")
@click.option(
    "--keep",
    type=click.IntRange(min=0),
    metavar="N",
    help="Keep the N latest runs of each name and namespace.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would be removed.")
@with_output
@with_exit_code
@with_target
@with_archive
def prune(
    name: str | None, older_than: str | None, keep: int | None, dry_run: bool, output: str, target: "Target"
) -> int:
    """Remove archived runs by age or count, or one run by its id.

    With both limits, a run must be past both. Without a name, what has lain half-written for a day goes too.
    """
    from paceline.cli.archive import maintenance

    if name == "":  # as from a shell variable that is not set
        raise click.BadParameter(
            "it is empty: leave it out to prune the runs of all names", param_hint="NAME"
        )
    age = None if older_than is None else read_age(older_than)
    return maintenance.prune(name, target, older_than=age, keep=keep, dry_run=dry_run, output=output)
