"""`paceline cache` and its commands."""

from typing import TYPE_CHECKING

import click

from paceline.cli import exits
from paceline.cli.commands.completion import complete_caches
from paceline.cli.commands.options import (
    load_project,
    read_age,
    read_duration,
    with_exit_code,
    with_files,
    with_output,
    with_settings,
    with_target,
)
from paceline.cli.exits import Stop

if TYPE_CHECKING:
    from paceline.cli.targets import Target


@click.group()
def cache() -> None:
    """Look at, fill and evict the entries of DataCaches."""


@cache.command("list")
@click.argument("name", required=False, shell_complete=complete_caches)
@with_output
@with_exit_code
@with_target
def list_(name: str | None, output: str, target: "Target") -> int:
    """List the entries of one DataCache, or of all."""
    from paceline.cli import cache_entries, targets

    return targets.with_client(target, lambda client: cache_entries.list_entries(client, name, output))


@cache.command()
@click.argument("name", shell_complete=complete_caches)
@click.argument("keys", nargs=-1, metavar="[KEY]...")
@with_output
@with_exit_code
@with_target
def show(name: str, keys: tuple[str, ...], output: str, target: "Target") -> int:
    """Show what made entries, and how they are cloned. A key may be cut short."""
    from paceline.cli import cache_entries, targets

    return targets.with_client(target, lambda client: cache_entries.show_entries(client, name, keys, output))


@cache.command()
@with_files
@with_settings
@with_output
@with_exit_code
@with_target
def warm(files: tuple[str, ...], settings: tuple[str, ...], output: str, target: "Target") -> int:
    """Fill the entries that the files' Benchmarks need or, without any, the DataCaches' defaults."""
    from paceline.cli import targets, warming

    project = load_project(files, settings, target.purpose)
    return targets.with_client(
        target.for_project(project), lambda client: warming.warm_project(client, project, output)
    )


@cache.command()
@click.argument("name", shell_complete=complete_caches)
@click.argument("keys", nargs=-1, metavar="[KEY]...")
@click.option("--all", "everything", is_flag=True, help="Every entry of this DataCache.")
@with_exit_code
@with_target
def evict(name: str, keys: tuple[str, ...], everything: bool, target: "Target") -> int:
    """Evict entries. One that is in use stays, and the exit code is then 3."""
    from paceline.cli import cache_entries, targets

    if bool(keys) == everything:
        raise Stop(exits.BAD_INPUT, "give the keys to evict, or --all")
    return targets.with_client(target, lambda client: cache_entries.evict_entries(client, name, keys))


@cache.command()
@click.argument("name", required=False, shell_complete=complete_caches)
@click.option("--idle", metavar="DURATION", help="Also evict what has not been used for this long.")
@click.option("--all", "everything", is_flag=True, help="Evict everything that is not in use.")
@with_exit_code
@with_target
def prune(name: str | None, idle: str | None, everything: bool, target: "Target") -> int:
    """Apply retention now. On a cluster the operator does so by itself."""
    from paceline.cli import cache_entries, targets

    if everything and idle is not None:
        raise Stop(exits.BAD_INPUT, "--idle has no effect with --all: give only one of them")
    seconds = 0 if everything else None if idle is None else read_duration("--idle", idle)
    return targets.with_client(target, lambda client: cache_entries.prune(client, name, seconds))


@cache.group()
def remote() -> None:
    """Look at and prune a remote cache, by its URL or its folder."""


@remote.command("list")
@click.argument("url")
@click.argument("name", required=False)
@with_output
@with_exit_code
def list_remote(url: str, name: str | None, output: str) -> int:
    """List the entries that one DataCache has pushed, or everything."""
    from paceline.cli import remote_caches

    return remote_caches.list_remote(url, name, output)


@remote.command("prune")
@click.argument("url")
@click.argument("name", required=False)
@click.option(
    "--older-than", metavar="DURATION", help="Remove entries that were pushed longer ago, such as 30d."
)
@click.option(
    "--keep", type=click.IntRange(min=0), metavar="N", help="Keep each DataCache's newest N entries."
)
@click.option("--dry-run", is_flag=True, help="Only say what would be removed.")
@with_output
@with_exit_code
def prune_remote(
    url: str, name: str | None, older_than: str | None, keep: int | None, dry_run: bool, output: str
) -> int:
    """Remove old entries, and what pushes left unfinished over a day ago."""
    from paceline.cli import remote_caches

    seconds = None if older_than is None else read_age(older_than)
    return remote_caches.prune_remote(url, name, seconds, keep, dry_run, output)
