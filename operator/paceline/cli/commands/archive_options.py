"""The options that name an archive. `with_target` makes them a part of the command's target."""

import os
from collections.abc import Callable
from typing import Any

import click

from paceline.cli.exits import BAD_INPUT, Stop

VARIABLE = "PACELINE_ARCHIVE"
_DEFAULT = f"By default {VARIABLE}, or else the one in PACELINE_HOME."

with_destination = click.option(
    "--archive", "destination", metavar="URL", help=f"The archive to write to: a URL or a folder. {_DEFAULT}"
)
with_archive = click.option("--archive", metavar="URL", help=f"The archive: a URL or a folder. {_DEFAULT}")
"""For a command that uses only the archive."""


def with_archived(command: Callable[..., int]) -> Callable[..., int]:
    """For a command that looks for a run in the backend, and then in the archive."""
    command = click.option("--archive", metavar="URL", help="Look only in this archive: a URL or a folder.")(
        command
    )
    only = f"Look only in the archive: {VARIABLE}, or else the one in PACELINE_HOME."
    return click.option("--archived", is_flag=True, help=only)(command)


def take_archive_options(options: dict[str, Any], *, namespace_alone: bool) -> tuple[str | None, bool]:
    """Remove them from a command's options. Returns the archive's URL, and whether only it is to be read."""
    if "destination" in options:
        return archive_url(options.pop("destination")), False
    if "archive" not in options:
        return None, False
    given, only = options.pop("archive"), options.pop("archived", True)
    url = archive_url(given)
    return url, only or given is not None or (namespace_alone and url is not None)


def archive_url(given: str | None) -> str | None:
    """None stands for the archive in PACELINE_HOME."""
    from paceline.cli.targets import NO_ARCHIVE
    from paceline_sdk.shared.object_store import to_url

    source, text = ("--archive", given) if given is not None else (VARIABLE, os.environ.get(VARIABLE) or None)
    try:
        return text if text in (None, NO_ARCHIVE) else to_url(text or "")
    except (ValueError, OSError, RuntimeError) as error:  # pathlib raises the last for an unknown ~user
        raise Stop(BAD_INPUT, f"{source}: {error}") from None
