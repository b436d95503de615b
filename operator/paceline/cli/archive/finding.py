"""Finds the archived runs that a user means by NAME, NAME/NUMBER or @ID."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from paceline.api.fields import suggestion
from paceline.api.results.archive import ID_LENGTH, Group, RunSummary
from paceline.archive.layout import GROUPS, LOCAL, Entry
from paceline.archive.store import Archive
from paceline.cli.archive.location import open_archive, store_errors
from paceline.cli.archive.outbox import send_waiting
from paceline.cli.exits import BAD_INPUT, Stop
from paceline.cli.result_files import Result
from paceline.cli.run_names import ID_REFERENCE, SHORT_ID, NoSuchRun, parse_reference
from paceline.cli.targets import NO_ARCHIVE, Target

_SHORTEST_ID = 4
_NAMED = 5
_GROUPS_OF: dict[str | None, tuple[Group, ...]] = {
    None: GROUPS,
    "suite": ("suites",),
    "benchmark": ("benchmarks", "steps"),
}


@dataclass(frozen=True)
class ArchivedRun:
    """A run that was found, and the archive that has it."""

    archive: Archive
    summary: RunSummary

    @property
    def reference(self) -> str:
        return f"@{self.summary.id[:SHORT_ID]}"

    def result(self) -> Result:
        with store_errors():
            return self.archive.result(self.summary)


def open_for_reading(target: Target) -> Archive:
    """A named archive first gets the runs that wait for it."""
    archive = open_archive(target)
    if target.archive:
        send_waiting(archive)
    return archive


def find_archived(reference: str, target: Target, missing: NoSuchRun | None = None) -> ArchivedRun:
    """The latest run that the reference names. `missing` is raised if the archive has none either."""
    if missing and target.archive == NO_ARCHIVE:
        raise missing
    with store_errors(*(missing.lines if missing else ())):
        archive = open_for_reading(target)
        try:
            entries = entries_of(archive, reference, target)
        except NoSuchRun as error:
            raise in_neither(missing, error, target) from None
        by_name = not ID_REFERENCE.fullmatch(reference)
        if len(entries) > 1 and by_name and parse_reference(reference)["number"]:
            raise Stop(BAD_INPUT, f"the archive has {len(entries):,} runs {reference}: {_choice(entries)}")
        run = ArchivedRun(archive, archive.summary(entries[-1]))
    if by_name:
        print(f"{reference} is {described(entries[-1])} in the archive", file=sys.stderr)
    return run


def in_neither(missing: NoSuchRun | None, error: NoSuchRun, target: Target) -> NoSuchRun:
    """The archive at home goes unmentioned beside a backend, since it has little that the backend lacks."""
    return NoSuchRun(*missing.lines, *(error.lines if target.archive else ())) if missing else error


def entries_of(archive: Archive, reference: str, target: Target) -> list[Entry]:
    """The runs that a reference names, the oldest first. They are of one kind and of one namespace."""
    entries = named_entries(archive, reference, target)
    name = entries[0].name
    if not target.archive and not target.cluster:  # at home, a name means this machine's runs if it has any
        entries = [each for each in entries if each.namespace is None] or entries
    if len({each.group == "suites" for each in entries}) > 1:
        choice = f"write benchmark:{reference} or suite:{reference}"
        raise Stop(BAD_INPUT, f"{name} is both a Benchmark and a suite in the archive: {choice}")
    if len(places := sorted({each.namespace or LOCAL for each in entries})) > 1:
        choice = " or ".join(f"-n {place}" for place in places[:_NAMED])
        raise Stop(BAD_INPUT, f"the archive has runs {reference} from {len(places)} places: add {choice}")
    return entries


def named_entries(archive: Archive, reference: str, target: Target) -> list[Entry]:
    """As `entries_of`, but of all kinds and namespaces that the reference and the target allow."""
    if ID_REFERENCE.fullmatch(reference):
        return [_by_id(archive, reference[1:].lower())]
    match = parse_reference(reference)
    name, number = match["name"], match["number"]
    everywhere = archive.entries(name, _GROUPS_OF[match["kind"]])
    if not everywhere and re.fullmatch(f"[0-9a-f]{{{SHORT_ID},{ID_LENGTH}}}", reference):
        return [_by_id(archive, reference)]
    if not (named := in_place(everywhere, target)):
        places = ", ".join(sorted({each.namespace or LOCAL for each in everywhere})[:_NAMED])
        hint = f": it has some from {places}" if places else _hint(archive, name, target)
        raise NoSuchRun(f"there is no run of {reference.partition('/')[0]} in {archive.url}{hint}")
    if not (chosen := [each for each in named if not number or each.run == int(number)]):
        raise NoSuchRun(f"there is no run {reference} in {archive.url}: {_listing(target, name)}")
    return chosen


def in_place(entries: Sequence[Entry], target: Target) -> list[Entry]:
    """Those of the target's namespace. With no namespace, --cluster leaves out the local ones."""
    if target.namespace:
        return [each for each in entries if (each.namespace or LOCAL) == target.namespace]
    return [each for each in entries if each.namespace or not target.cluster]


def described(entry: Entry) -> str:
    ended = f"{datetime.fromtimestamp(entry.finished_at, UTC):%Y-%m-%dT%H:%M:%SZ}"
    place = f" in {entry.namespace}" if entry.namespace else ""
    kind = "suite:" if entry.group == "suites" else ""
    return f"@{entry.id[:SHORT_ID]} ({kind}{entry.name}/{entry.run}{place}, ended {ended})"


def _by_id(archive: Archive, prefix: str) -> Entry:
    if not re.fullmatch(f"[0-9a-f]{{{_SHORTEST_ID},{ID_LENGTH}}}", prefix):
        rule = f"write @ and its first {_SHORTEST_ID} to {ID_LENGTH} hexadecimal digits"
        raise Stop(BAD_INPUT, f"@{prefix:.40} is not a run's id: {rule}")
    # Steps far outnumber the other runs, and a longer prefix is as good as unique.
    stages = [GROUPS] if len(prefix) < SHORT_ID else [GROUPS[:2], GROUPS[2:]]
    for groups in stages:
        found = [each for each in archive.entries(None, groups) if each.id.startswith(prefix)]
        if len({each.id for each in found}) > 1:
            ids = ", ".join(f"@{each.id} ({each.name}/{each.run})" for each in found[:_NAMED])
            raise Stop(BAD_INPUT, f"@{prefix} is the start of {len(found):,} runs' ids: {ids}")
        if found:
            return found[0]
    raise NoSuchRun(f"there is no run @{prefix} in {archive.url}")


def _choice(entries: Sequence[Entry]) -> str:
    return f"name one by its id. The latest are {', '.join(map(described, entries[::-1][:_NAMED]))}"


def _hint(archive: Archive, name: str, target: Target) -> str:
    if not target.archived:  # the backend's message has a hint
        return ""
    return suggestion(name, {each.name for each in archive.entries()} - {name}) or f": {_listing(target)}"


def _listing(target: Target, *names: str) -> str:
    return f"`{target.archive_command('list', *names)}` shows the runs"
