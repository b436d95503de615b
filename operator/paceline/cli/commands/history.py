"""`paceline history`."""

from typing import TYPE_CHECKING, Any

import click

from paceline.cli.commands.archive_options import with_archive
from paceline.cli.commands.completion import complete_results
from paceline.cli.commands.options import with_exit_code, with_target
from paceline.cli.commands.reports import with_out

if TYPE_CHECKING:
    from paceline.cli.targets import Target


@click.command()
@click.argument("name", metavar="NAME", shell_complete=complete_results)
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="[ROUND:]FIGURE",
    help="Only this figure, as in throughput or read:p99. May be repeated.",
)
@click.option("--variant", "variants", multiple=True, help="Only this variant of a suite. May be repeated.")
@click.option(
    "--tag", "tags", multiple=True, metavar="KEY=VALUE", help="Only the runs with this tag. May be repeated."
)
@click.option("--until", metavar="RUN", help="Leave out the runs after this one.")
@click.option(
    "--fail-on-regression",
    "gated",
    is_flag=True,
    help="Exit with 1 if the newest run is worse than the last stable stretch, failed, or lacks figures.",
)
@click.option(
    "--baseline-from",
    metavar="RUN",
    help="With --fail-on-regression: accept a change, by judging only against the runs from this one on.",
)
@click.option(
    "-o",
    "--output",
    type=click.Choice(["table", "json", "html", "markdown", "csv"]),
    help="A table by default.",
)
@click.option("--archived", is_flag=True, hidden=True, expose_value=False)  # as in `list`: here it is implied
@with_out
@with_exit_code
@with_target
@with_archive
def history(output: str | None, out: str | None, target: "Target", **choice: Any) -> int:
    """Show each figure over the archived runs, and the runs at which it changed.

    NAME is a Benchmark or a suite. Where both have the name, write benchmark:NAME or suite:NAME. RUN is @ID,
    a run's number, or a tag as KEY=VALUE.
    """
    from paceline.cli.history import Choice, show_history

    return show_history(Choice(**choice), target, output, out)
