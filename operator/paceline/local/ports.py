"""Chooses loopback ports for local systems, and probes them for readiness."""

import asyncio
import contextlib
import random
import socket
from collections.abc import Sequence

from paceline.api.references import Slot
from paceline.engine.core.state import Address
from paceline.engine.tasks.addresses import WantedAddress
from paceline.engine.tasks.specs import TaskSpec
from paceline_sdk.shared.readiness import http_probe, is_success

HOST = "127.0.0.1"
_LASTING_PORTS = range(20000, 30000)


def choose_ports(spec: TaskSpec) -> dict[str, int]:
    """Returns a system's ports by name, with the main one under "".

    A port gets a free number only if the system's command or environment refers to it. Otherwise the system
    could not learn the number, so the port stays as it was declared.
    """
    server = spec.server
    if server is None:
        return {}
    if server.lasting:
        return {"": server.lasting.address.port, **server.lasting.address.ports}
    referenced = {
        part
        for text in (*server.local_command, *server.local_init, *spec.env.values())
        for part in text.parts
    }
    ports = {"": server.port, **server.ports}
    with contextlib.ExitStack() as sockets:
        for name in ports:
            if Slot("port", name) in referenced:
                ports[name] = sockets.enter_context(socket.create_server((HOST, 0))).getsockname()[1]
    return ports


def choose_addresses(wanted: Sequence[WantedAddress]) -> list[Address]:
    """These ports stay unused for a while, so they are ones that no outgoing connection will be given."""
    free = filter(_is_free, random.sample(_LASTING_PORTS, len(_LASTING_PORTS)))
    return [
        Address.with_ports(
            HOST, {name: next(free) if name in each.movable else port for name, port in each.ports}
        )
        for each in wanted
    ]


def _is_free(port: int) -> bool:
    with contextlib.suppress(OSError), socket.create_server((HOST, port)):
        return True
    return False


async def accepts(port: int) -> bool:
    """The TCP readiness probe."""
    try:
        _, writer = await asyncio.open_connection(HOST, port)
    except OSError:
        return False
    writer.close()
    return True


async def answers(port: int, path: str) -> bool:
    """The HTTP readiness probe."""
    reader, writer = await asyncio.open_connection(HOST, port)
    try:
        writer.write(http_probe(HOST, port, path))
        return is_success(await reader.read(1 << 16))
    finally:
        writer.close()
