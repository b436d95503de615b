"""Wraps a Caliper file's values, and records which are read, so that the rest can be listed as dropped."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from paceline.api.fields import FieldPath, suggestion
from paceline.api.validation import Problem
from paceline.cli.caliper.scalars import AmbiguousScalar, interpret
from paceline.cli.manifests.yaml_reader import Node

Kind = Literal["dropped", "changed", "error"]


@dataclass(frozen=True)
class Note:
    """Tells the user that a setting was dropped or changed, or is an error."""

    line: int
    place: FieldPath
    kind: Kind
    message: str

    @property
    def path(self) -> str:
        return str(Problem(self.place, "")).removesuffix(": ")

    def line_for(self, file: str) -> str:
        kind = "" if self.kind == "error" else f"{self.kind} "
        return f"{file}:{self.line}: {kind}{self.path}: {self.message}"


class Refused(Exception):
    """A setting cannot be converted."""

    def __init__(self, note: Note) -> None:
        super().__init__(note.message)
        self.note = note


@dataclass
class ImportLog:
    """The notes of one import, and the record of which keys it has read."""

    old: bool = False
    """Whether the file is for Caliper 0.3 or earlier."""
    notes: list[Note] = field(default_factory=list)
    asked: dict[FieldPath, set[str]] = field(default_factory=dict)
    """The keys that were looked for in each mapping."""
    opened: dict[FieldPath, "Setting"] = field(default_factory=dict)

    def all_notes(self, *, of_aliases: bool = True) -> list[Note]:
        """All notes in the file's order, including one for every key that was never read.

        Files keep shared values under keys of their own at the top, which `of_aliases` includes.
        """
        unread = [
            setting.child(key).note("dropped", f"not a setting that Caliper reads here{hint}")
            for place, setting in self.opened.items()
            for key in setting.node.value
            if key not in self.asked[place]
            for hint in [suggestion(key, self.asked[place], 0.75) or _alias_hint(place)]
            if of_aliases or hint != _alias_hint(())
        ]
        return sorted(dict.fromkeys(self.notes + unread), key=lambda note: note.line)


def _alias_hint(place: FieldPath) -> str:
    return "" if place else "; where an alias refers to it, its value is written out"


@dataclass(frozen=True)
class Setting:
    """One value of the file, and its path. A missing value has the line of its parent mapping."""

    node: Node
    place: FieldPath
    import_log: ImportLog

    @property
    def given(self) -> bool:
        return self.node.value is not None

    @property
    def is_list(self) -> bool:
        return isinstance(self.node.value, list)

    def __getitem__(self, key: str) -> "Setting":
        if self.given:
            self._require_mapping()
            self.import_log.opened[self.place] = self
            self.import_log.asked.setdefault(self.place, set()).add(key)
        return self.child(key)

    def child(self, key: str) -> "Setting":
        """The value of a key, without recording that it was read."""
        fields = self.node.value if isinstance(self.node.value, dict) else {}
        return Setting(fields.get(key, Node(self.node.line, None)), (*self.place, key), self.import_log)

    def entries(self) -> Iterator[tuple[str, "Setting"]]:
        if self.given:
            self._require_mapping()
            yield from ((str(key), self[key]) for key in self.node.value)

    def items(self) -> list["Setting"]:
        """The items of a list. Any other value counts as a list of one item."""
        if not self.is_list:
            return [self] if self.given else []
        return [Setting(node, (*self.place, at), self.import_log) for at, node in enumerate(self.node.value)]

    def value(self) -> Any:
        """The value as plain JSON data."""
        value = self.node.value
        if isinstance(value, dict):
            return {str(key): item.value() for key, item in self.entries()}
        if isinstance(value, list):
            return [item.value() for item in self.items()]
        if isinstance(value, AmbiguousScalar):
            value, why = interpret(str(value), old=self.import_log.old)
            self.changed(why)
        return value

    def text(self) -> str:
        value = self.node.value
        if isinstance(value, dict | list):
            raise self.refusal(f"must be text, not a {'list' if self.is_list else 'mapping'}")
        return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)

    def number(self) -> float | None:
        value = self.value()
        if isinstance(value, str) and re.fullmatch(r" *[-+]?\d{1,18}(\.\d*)?([eE][-+]?\d\d?)? *", value):
            written, value = value, int_if_whole(float(value))
            self.changed(f"the text {written!r} is now the number {value}")
        if self.given and (isinstance(value, bool) or not isinstance(value, int | float)):
            raise self.refusal(f"must be a number, not {self.node.plain()!r:.60}")
        return value if isinstance(value, int | float) else None

    def changed(self, message: str) -> None:
        self.import_log.notes.append(self.note("changed", message))

    def drop(self, why: str) -> None:
        """Note that this setting is left out. The keys inside it get no notes of their own."""
        if self.given:
            self.import_log.notes.append(self.note("dropped", why))
            self.import_log.opened.pop(self.place, None)

    def refusal(self, message: str) -> Refused:
        return Refused(self.note("error", message))

    def note(self, kind: Kind, message: str) -> Note:
        return Note(self.node.line, self.place, kind, message)

    def error_below(self, problem: Problem) -> Note:
        """An error for a problem in the converted value, placed at the matching part of this setting."""
        place = (*self.place, *problem.place)
        return Note(self.node.line_of(problem.place), place, "error", problem.message)

    def _require_mapping(self) -> None:
        if not isinstance(self.node.value, dict):
            raise self.refusal(f"must be a mapping, not {self.node.plain()!r:.60}")


def int_if_whole(number: float) -> float:
    """A whole number as an int, so that it is written without a decimal point."""
    return int(number) if math.isfinite(number) and number == int(number) and abs(number) < 2**53 else number
