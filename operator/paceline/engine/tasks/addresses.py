"""Addresses for systems' members that are known before any member starts, and that outlast its tasks."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass

from paceline.api.base import Json
from paceline.api.protocol.assignment_parts import MemberAddress, SystemAddress
from paceline.api.references import references
from paceline.api.spec.system import System
from paceline.engine.core.builder import DecisionBuilder
from paceline.engine.core.state import Address, Read
from paceline.engine.tasks.specs import LastingAddress

_FILE = "addresses.json"


@dataclass(frozen=True)
class WantedAddress:
    name: str
    ports: tuple[tuple[str, int], ...]
    """The declared ports by name, with the main one under ""."""
    movable: frozenset[str]
    """The ports whose numbers the system is told, so that a local run may choose free ones."""


@dataclass(frozen=True)
class ChooseAddresses(Read[Sequence[Address]]):
    """The answer may differ each time, so it is stored in a record."""

    wanted: tuple[WantedAddress, ...]


def names_members(names: Sequence[str]) -> bool:
    """Whether one of these references needs lasting addresses."""
    return any(
        name == "system.advertise" or ".members." in name for name in names if name.startswith("system")
    )


def needs_lasting_addresses(system: System) -> bool:
    return len(system.members) > 1 or names_members([name for _, name in references(system.dump())])


def lasting_addresses(
    builder: DecisionBuilder, name_of: Callable[[str], str], scope: str, systems: Mapping[str, System]
) -> dict[str, list[LastingAddress]] | None:
    """Each system's members' addresses, or None until they are stored. They end with their record."""
    record = name_of("addresses")
    names = {name: [name_of(f"{name}-{index}@") for index in each.members] for name, each in systems.items()}
    if (files := builder.record(record)) and (child := builder.observed.records.get(record)):
        stored = json.loads(files[_FILE])
        return {
            system: [LastingAddress(name, Address(**stored[name]), record, child.uid, own[0]) for name in own]
            for system, own in names.items()
        }
    wanted = tuple(_wanted(name, systems[system]) for system, own in names.items() for name in own)
    chosen = zip(wanted, builder.observed.read(ChooseAddresses(wanted)), strict=True)
    builder.store(record, scope, {_FILE: json.dumps({each.name: asdict(at) for each, at in chosen})})
    return None


def _wanted(name: str, system: System) -> WantedAddress:
    local, ports = system.local, {"": system.port, **system.ports}
    texts: list[object] = [
        local.command or [system.command, system.args],
        local.init_command,
        system.pod.dump().get("env"),
    ]
    told = {reference for _, reference in references(texts)}
    movable = (
        port
        for port in ports
        if len(system.members) > 1 or (f"system.ports.{port}" if port else "system.port") in told
    )
    return WantedAddress(name, tuple(ports.items()), frozenset(movable))


def system_address(members: Sequence[Address]) -> SystemAddress:
    """A system is reached at its first member."""
    listed = [MemberAddress(host=each.host, port=each.port, ports=dict(each.ports)) for each in members]
    return SystemAddress(**dict(listed[0]), members=listed if len(listed) > 1 else None)


def address_values(prefix: str, address: Address) -> Json:
    """The values of $(PREFIX.host), $(PREFIX.port) and the other ports."""
    ports = {f"{prefix}.ports.{name}": port for name, port in address.ports.items()}
    return {f"{prefix}.host": address.host, f"{prefix}.port": address.port, **ports}


def member_values(prefix: str, members: Sequence[LastingAddress]) -> Json:
    values: Json = {}
    for index, member in enumerate(members):
        values |= address_values(f"{prefix}.members.{index}", member.address)
    return values
