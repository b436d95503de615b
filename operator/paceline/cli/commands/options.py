"""The options and decorators that several commands share."""

import functools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from paceline.cli import exits
from paceline.cli.commands.archive_options import take_archive_options
from paceline.cli.commands.caliper_flags import given_flags
from paceline.cli.exits import Stop
from paceline.reports.text import printable

if TYPE_CHECKING:
    from paceline.cli.manifests.project import Project, Purpose

Command = Callable[..., int]

with_files = click.argument(
    "files", nargs=-1, required=True, metavar="FILE...", type=click.Path(allow_dash=True)
)
with_files_or_caliper = click.argument("files", nargs=-1, metavar="FILE...", type=click.Path(allow_dash=True))
with_settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="[KIND[/NAME]:]PATH=VALUE",
    help="Change a field, as in rounds[read].txDuration=10s or datacache:parameters.rows=1000.",
)
with_tags = click.option(
    "--tag",
    "tags",
    multiple=True,
    metavar="KEY=VALUE",
    help="Add a tag to each Benchmark and suite, as in commit=3f2a91c. The value is always text.",
)
with_output = click.option(
    "-o", "--output", type=click.Choice(["table", "json"]), default="table", help="A table by default."
)


def with_exit_code(command: Command) -> Callable[..., None]:
    """Make a command's return value, or the code of a `Stop` that it raises, the exit code."""

    @functools.wraps(command)
    def guarded(**options: Any) -> None:
        try:
            code = command(**options)
        except Stop as stop:
            for line in stop.lines:
                click.echo(printable(line), err=True)
            code = stop.code
        except KeyboardInterrupt:
            code = exits.INTERRUPTED
        raise click.exceptions.Exit(code)

    return guarded


def with_target(command: Command) -> Command:
    """Add `--cluster`, `--namespace` and `--context`, and pass them to the command as `target`."""

    @click.option("--cluster", is_flag=True, help="Act on the kubeconfig's cluster, not on this machine.")
    @click.option("-n", "--namespace", help="With --cluster: by default the files' or the context's.")
    @click.option("--context", help="With --cluster: the kubeconfig's context.")
    @functools.wraps(command)
    def with_options(cluster: bool, namespace: str | None, context: str | None, **options: Any) -> int:
        from paceline.cli.targets import Target

        archive, archived = take_archive_options(options, namespace_alone=bool(namespace) and not cluster)
        if (context or (namespace and not archived)) and not cluster:
            raise Stop(exits.BAD_INPUT, "-n and --context need --cluster")
        return command(target=Target(cluster, namespace, context, archive, archived), **options)

    return with_options


def load_project(
    files: tuple[str, ...], settings: tuple[str, ...], purpose: "Purpose", tags: tuple[str, ...] = ()
) -> "Project":
    from paceline.cli.manifests.loading import load

    flags = given_flags()
    if files and flags:
        advice = "a manifest has these in spec.caliper, as in --set 'caliper.skip=[start]'"
        raise Stop(exits.BAD_INPUT, f"--caliper-{next(iter(flags))} does not go with {files[0]}: {advice}")
    if files:
        project = load(files, settings, purpose, tags)
    else:
        from paceline.cli.caliper.launching import load_workspace

        project = load_workspace(flags, settings, purpose, tags)
    for warning in project.warnings:
        click.echo(f"warning: {printable(warning)}", err=True)
    return project


def read_duration(option: str, text: str) -> float:
    """Parse an option's value as a duration in a manifest is parsed."""
    from paceline.api.units import parse_duration
    from paceline.cli.manifests.yaml_reader import resolve

    try:
        return parse_duration(resolve(text))
    except ValueError as error:
        raise Stop(exits.BAD_INPUT, f"{option}: {error}") from None


def read_age(text: str) -> float:
    """The value of `--older-than`. As a duration, 30 would be seconds and 6m minutes: nearly all would go."""
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?[hd]", text):
        raise Stop(exits.BAD_INPUT, f"--older-than: write days or hours, as in 90d or 12h, not {text!r:.40}")
    return read_duration("--older-than", text)
