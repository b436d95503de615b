"""The archived runs that `paceline list` shows."""

import sys
from collections.abc import Collection, Sequence

from paceline.api.results.archive import RunSummary
from paceline.api.status.common import PastRun
from paceline.archive.layout import Entry
from paceline.archive.store import Archive
from paceline.cli import exits
from paceline.cli.archive.finding import in_neither, in_place, named_entries, open_for_reading
from paceline.cli.archive.location import home_folder, store_errors
from paceline.cli.exits import Stop
from paceline.cli.listed_runs import ListedRun, print_runs
from paceline.cli.run_names import NoSuchRun
from paceline.cli.targets import NO_ARCHIVE, Target
from paceline.reports.text import one_line


def list_archived(
    name: str | None, target: Target, output: str, *, steps: bool, missing: NoSuchRun | None = None
) -> int:
    """`missing` is raised if the archive does not have the name either."""
    if missing and target.archive == NO_ARCHIVE:
        raise missing
    with store_errors(*(missing.lines if missing else ())):
        archive = open_for_reading(target)
        if target.archive and name is None:
            archive.store.require_folder()
        try:
            entries = _entries(archive, name, target)
        except NoSuchRun as error:
            raise in_neither(missing, error, target) from None
        runs, damage = _listed(archive, entries, steps=steps or name is not None)
    print_runs(runs, output)
    if not entries and output != "json":
        print(one_line(f"There are no runs in {archive.url}"), file=sys.stderr)
    if damage:
        raise Stop(exits.RUN_FAILED, *map(one_line, damage))
    return exits.PASSED


def beside_the_backend(
    name: str | None, target: Target, kept: Collection[str], *, steps: bool
) -> list[ListedRun]:
    """The runs of a named archive whose ids are not among `kept`. Those at home are only counted.

    The backend's runs are worth listing whatever is wrong with the archive, so that is only a warning.
    """
    if target.archive == NO_ARCHIVE or not (target.archive or _exists_at_home()):
        return []
    try:
        with store_errors():
            archive = open_for_reading(target)
            entries = [each for each in _entries(archive, name, target) if each.id not in kept]
            if target.archive:
                runs, damage = _listed(archive, entries, steps=steps)
                _warn(damage)
                return runs
    except NoSuchRun:
        return []
    except Stop as stop:
        _warn(stop.lines)
        return []
    if count := sum(bool(each.namespace) == target.cluster for each in entries):
        more = "1 more run is" if count == 1 else f"{count:,} more runs are"
        print(
            f"{more} in the archive: {target.archive_command('list', *filter(None, [name]))}", file=sys.stderr
        )
    return []


def _exists_at_home() -> bool:
    try:
        return home_folder().exists()
    except OSError:
        return False


def _warn(lines: Sequence[str]) -> None:
    for line in lines:
        print(one_line(f"warning: {line}"), file=sys.stderr)


def _entries(archive: Archive, name: str | None, target: Target) -> list[Entry]:
    return in_place(archive.entries(), target) if name is None else named_entries(archive, name, target)


def _listed(archive: Archive, entries: Sequence[Entry], *, steps: bool) -> tuple[list[ListedRun], list[str]]:
    summaries, damage = archive.summaries(entries)
    wanted = {step.id for each in summaries for step in each.steps} if steps else set()
    found = [each for each in archive.entries(None, ["steps"]) if each.id in wanted] if wanted else []
    of_steps, more_damage = archive.summaries(found)
    by_id = {each.id: each for each in of_steps}
    runs = []
    for summary in sorted(summaries, key=lambda each: (each.name, each.namespace or "")):
        run = _as_listed(summary, None)
        runs += [run, *(_as_listed(by_id[step.id], run) for step in summary.steps if step.id in by_id)]
    return runs, damage + more_damage


def _as_listed(summary: RunSummary, suite: ListedRun | None) -> ListedRun:
    past = PastRun.model_validate({name: value for name, value in summary if name in PastRun.model_fields})
    return ListedRun(
        summary.kind,
        summary.name,
        past,
        summary.id,
        summary.namespace,
        summary.description,
        suite,
        archived=True,
    )
