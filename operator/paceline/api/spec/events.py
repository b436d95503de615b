"""What a round does to its systems: events while it runs, and restarts before it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Annotated, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, TypeAdapter, WithJsonSchema, model_validator

from paceline.api import limits
from paceline.api.base import Integer, Model
from paceline.api.fields import Command, FieldPath, Image, Name, placed_under, refuse, suggestion
from paceline.api.spec.datacache import CacheParameters
from paceline.api.spec.pod import Pod
from paceline.api.units import Duration, PositiveDuration

Action = Literal["kill", "stop", "pause"]
NEEDS_COMMAND = (
    "on a cluster, a system that an event names needs a command, since its supervisor cannot read the "
    "image's entrypoint"
)
_INDEX: TypeAdapter[int] = TypeAdapter(Annotated[Integer, Field(ge=0, lt=limits.REPLICAS)])


class MemberCommand(Model):
    """A command that chooses a member when the event is due."""

    command: Command
    """A program and its arguments. The last line that it prints is the member's index."""


def _member(value: object) -> int | MemberCommand:
    """A union would report a mistake once for each of its forms."""
    if isinstance(value, dict | MemberCommand):
        return MemberCommand.model_validate(value)
    if isinstance(value, str | list) and not str(value).isdecimal():
        refuse("must be a member's index, or {command: [...]} with a command that prints one")
    return _INDEX.validate_python(value)


_COMMAND_FORM = {"command": {"type": "array", "items": {"type": "string"}, "minItems": 1}}
_MEMBER_FORMS = {"type": ["integer", "object"], "minimum": 0, "properties": _COMMAND_FORM}
# A structural schema cannot allow both a number and an object, so this has no type.
Member = Annotated[
    int | MemberCommand,
    PlainValidator(_member),
    PlainSerializer(lambda member: member if isinstance(member, int) else member.dump()),
    WithJsonSchema({"x-kubernetes-preserve-unknown-fields": True, "x-editor": _MEMBER_FORMS}),
]


class Event(Model):
    """Something that happens at a set time of a round: a fault in a system's member, or a command."""

    at: Duration
    """When it happens, counted from the round's start."""
    action: Action | None = None
    """kill sends SIGKILL to all of the member's processes, stop shuts it down gracefully, and pause sends
    SIGSTOP. An event has this or command."""
    system: Name | None = None
    """The system that the action is for: one in systems, or a cache that has one."""
    member: Member | None = None
    """The member's index, or {command: [...]} for a command that prints one. 0 by default."""
    duration: PositiveDuration | None = None
    """After this long the member goes on, or starts again on the same data and address. Without it, the
    member stays down."""
    signal: Literal["SIGTERM", "SIGINT", "SIGQUIT"] | None = None
    """The signal with which stop begins. SIGTERM by default."""
    command: Command | None = None
    """A program and its arguments, to run instead of an action. It is not run through a shell."""
    image: Image | None = None
    """The image for the event's command. By default the round's, or the system's for a member's command."""
    pod: Pod | None = None
    """Settings for the pod of the event's command."""

    @model_validator(mode="after")
    def _has_one_kind_of_work(self) -> Self:
        if (self.action is None) == (self.command is None):
            refuse("set either action or command")
        if self.action and self.system is None:
            refuse(f"is needed, to say what to {self.action}", "system")
        for name in ("system", "member", "duration") if self.command else ():
            if getattr(self, name) is not None:
                refuse("applies to an action, not to a command", name)
        if self.signal and self.action != "stop":
            refuse("applies only to the action stop", "signal")
        for name in () if self.program else ("image", "pod"):
            if getattr(self, name) is not None:
                refuse("applies only to an event that runs a command", name)
        return self

    @property
    def program(self) -> list[str] | None:
        """The command that runs when the event is due: its own, or the one that chooses its member."""
        return self.member.command if isinstance(self.member, MemberCommand) else self.command

    @property
    def index(self) -> int | None:
        """Its member, if that is known beforehand."""
        return None if self.command or isinstance(self.member, MemberCommand) else self.member or 0

    @property
    def end(self) -> float:
        return self.at + (self.duration or math.inf)


class Restart(Model):
    """A system to stop cleanly before a round, and to start again on the same data."""

    system: Name
    """One in systems, or a cache that has one. All its members restart."""
    parameters: CacheParameters | None = None
    """For a cached system, new values for non-identifying parameters. They hold for later rounds too."""


def check_times(events: Sequence[Event], length: float | None) -> None:
    """`length` is None if the round's end depends on a txNumber or a command."""
    for position, event in enumerate(events):
        with placed_under("events", position):
            if length and event.at >= length:
                refuse(f"is not before the round's end, at {length:g}s", "at")
            if length and event.duration and event.end > length:
                refuse(f"would end at {event.end:g}s, past the round's end at {length:g}s", "duration")
    for (first, one), (second, other) in combinations(enumerate(events), 2):
        is_same = one.index is not None and (one.system, one.index) == (other.system, other.index)
        if is_same and one.at < other.end and other.at < one.end:
            until = f"until {one.end:g}s" if one.duration else "for good"
            target = f"member {one.index} of {one.system} from {one.at:g}s {until}"
            refuse(f"overlaps events[{first}], which has {target}", "events", second)


def unknown_targets(
    events: Sequence[Event], restarts: Sequence[Restart], replicas: Mapping[str, int | None]
) -> Iterator[tuple[FieldPath, str]]:
    """`replicas` has each system's number of members, or None where that is not known yet."""
    named = [(("events", at), each.system) for at, each in enumerate(events) if each.system]
    for place, name in (*named, *((("restart", at), each.system) for at, each in enumerate(restarts))):
        if name not in replicas:
            hint = suggestion(name, replicas) or f": the run has {', '.join(replicas) or 'none'}"
            yield (*place, "system"), f"there is no system {name!r}{hint}"
    for position, event in enumerate(events):
        if (count := replicas.get(event.system or "")) and (event.index or 0) >= count:
            members = f"the members 0 to {count - 1}" if count > 1 else "only the member 0"
            yield ("events", position, "member"), f"{event.system} has {members}"
