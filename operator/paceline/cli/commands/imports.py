"""`paceline import` and its commands."""

from pathlib import Path

import click

from paceline.cli.commands.options import with_exit_code, with_output


@click.group("import")
def import_() -> None:
    """Convert another tool's benchmark."""


@import_.command()
@click.argument("file", type=click.Path(allow_dash=True))
@click.option(
    "--network",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Caliper's network file. With it the JavaScript is kept, and the current folder is the workspace.",
)
@click.option(
    "--out",
    "folder",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write. By default a folder with the benchmark's name, or with --network the current one.",
)
@click.option("--force", is_flag=True, help="Replace files that exist, even modules that you have filled in.")
@with_output
@with_exit_code
def caliper(file: str, network: Path | None, folder: Path | None, force: bool, output: str) -> int:
    """Convert a benchmark file of Hyperledger Caliper 0.1 to 0.7.

    It writes a Benchmark, and lists all that it dropped or changed. Without --network, it also writes a
    Python skeleton for each JavaScript module.
    """
    from paceline.cli.caliper.importing import import_file

    return import_file(file, folder, force, output, network)
