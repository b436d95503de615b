"""`paceline init`, `validate` and `render`, which need only the user's folder."""

import click

from paceline.cli import exits
from paceline.cli.commands.caliper_flags import WithCaliperFlags
from paceline.cli.commands.options import (
    load_project,
    with_exit_code,
    with_files_or_caliper,
    with_settings,
    with_tags,
)


@click.command()
@click.argument("directory", default=".", metavar="[DIR]", type=click.Path())
@click.option(
    "--template",
    type=click.Choice(["plain", "http", "cache", "ycsb"]),
    default="plain",
    help="plain (the default): a workload in Python. http: requests to a server, with no code. "
    "cache: data that is loaded once, and a workload on it. "
    "ycsb: YCSB's workloads A to F on PostgreSQL and Redis, with no code.",
)
@with_exit_code
def init(directory: str, template: str) -> int:
    """Write a project that runs as it is. No file is replaced."""
    from paceline.cli.scaffolding import write_project

    return write_project(directory, template)


@click.command(cls=WithCaliperFlags)
@with_files_or_caliper
@with_settings
@with_tags
@with_exit_code
def validate(files: tuple[str, ...], settings: tuple[str, ...], tags: tuple[str, ...]) -> int:
    """Check manifests, and that the modules they name exist. No code of yours runs."""
    project = load_project(files, settings, "any", tags)
    for document in project.of_kind("DataCache", "Benchmark", "BenchmarkSuite"):
        click.echo(f"{document.kind} {document.name} is valid")
    return exits.PASSED


@click.command(cls=WithCaliperFlags)
@with_files_or_caliper
@with_settings
@with_tags
@with_exit_code
def render(files: tuple[str, ...], settings: tuple[str, ...], tags: tuple[str, ...]) -> int:
    """Print the manifests with their modules and included files packed in, for kubectl or Git."""
    from paceline.cli.manifests import rendering

    project = load_project(files, settings, "render", tags)
    click.echo(rendering.render_project(project).encode(), nl=False)
    if project.blobs:
        click.echo(rendering.SERVER_SIDE, err=True)
    return exits.PASSED
