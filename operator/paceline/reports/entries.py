"""Listing a DataCache's entries, as JSON or on a terminal."""

from typing import TextIO

from rich.filesize import decimal

from paceline.api.base import Json
from paceline.api.masked_json import masked_data
from paceline.api.masking import masked_text
from paceline.api.status.cache import Entry
from paceline.reports.manifests import facts_of, show_json
from paceline.reports.tables import console_for, line, print_table

_HEADINGS = ("cache", "key", "phase", "size", "hits", "last used", "users", "identifying parameters")
_SHOWN = {
    "key",
    "phase",
    "parameters",
    "bytes",
    "hits",
    "created_at",
    "last_used_at",
    "fill_seconds",
    "reason",
    "message",
}


def entry_json(cache: str, entry: Entry) -> Json:
    return {
        "cache": cache,
        **entry.model_dump(mode="json", include=_SHOWN),
        "parameters": masked_data(entry.parameters),
        "message": entry.message and masked_text(entry.message),
        "identifying": [name for name in entry.parameters if f"parameters.{name}" in entry.identity],
        "strategy": entry.source.strategy if entry.source and not entry.shared else None,
        "remote": entry.remote and masked_data(entry.remote.dump()),
        "rejectedStrategies": entry.rejected,
        "users": [user.holder for user in entry.users],
    }


def print_entries(rows: list[Json], stream: TextIO) -> None:
    cells = [
        [
            row["cache"],
            row["key"][:12],
            row["phase"],
            "-" if row["bytes"] is None else decimal(row["bytes"]),
            str(row["hits"]),
            _moment(row["lastUsedAt"]),
            str(len(row["users"])),
            " ".join(f"{name}={show_json(row['parameters'][name])}" for name in row["identifying"]),
        ]
        for row in rows
    ]
    console = console_for(stream)
    print_table(console, _HEADINGS, cells, left=(0, 1, 2, 5, 7)) if cells else console.print("no entries")


def print_details(rows: list[Json], stream: TextIO) -> None:
    console = console_for(stream)
    for row in rows:
        facts = [
            # An entry without a manifest has `parameters` and `identifying` too, so its row can stand in for
            # one.
            *facts_of(row["manifest"] or row),
            ("size", row["bytes"] and decimal(row["bytes"])),
            (
                "made",
                _moment(row["createdAt"])
                + (f", in {row['fillSeconds']:.1f} s" if row["fillSeconds"] else ""),
            ),
            ("last used", _moment(row["lastUsedAt"])),
            ("in use by", ", ".join(row["users"])),
            ("cloned by", row["strategy"]),
            *((f"not by {name}", reason) for name, reason in row["rejectedStrategies"].items()),
            *((f"remote {verb}", (row["remote"] or {}).get(verb)) for verb in ("pull", "push")),
            *((each["reason"], each["message"]) for each in (row["remote"] or {}).get("warnings", ())),
            (row["reason"], row["message"]),
        ]
        console.print(line(f"{row['cache']} {row['key']}: {row['phase']}", "bold"))
        console.print(*(line(f"  {name}: {value}") for name, value in facts if value), sep="\n")


def _moment(instant: str | None) -> str:
    return f"{instant[:19]}Z" if instant else "-"
