"""Spreading requests round-robin over the addresses of a name that has several."""

import time
from collections import deque
from collections.abc import Callable, Iterable

from paceline_sdk.http.channel import Channel

PROBE_EVERY = 1.0


class Rotation:
    """The idle connections of a pool with several addresses.

    It replaces the pool's deque and has the same methods, so a name with one address pays nothing for it.

    An address is in the rotation from when it accepts a connection until it fails to. The pool probes the
    others in the background, since a request that waited for a dead address would distort the figures.
    """

    def __init__(self, earlier: deque[Channel], probe: Callable[[], None]) -> None:
        self._earlier = earlier
        self._probe = probe
        self._probe_at = 0.0
        self._idle: dict[str, deque[Channel]] = {}
        self._up: deque[str] = deque()
        self._down: set[str] = set()

    @property
    def down(self) -> list[str]:
        return sorted(self._down)

    @property
    def upcoming(self) -> str | None:
        """The address whose turn it is."""
        return self._up[0] if self._up else None

    def __bool__(self) -> bool:
        """Whether the next address in the rotation has an idle connection."""
        # Requests that began before the rotation existed return their connections to the pool's old deque.
        while self._earlier:
            self.append(self._earlier.popleft())
        if (now := time.monotonic()) >= self._probe_at:
            self._probe_at = now + PROBE_EVERY
            self._probe()
        if not self._up:
            return False
        idle = self._idle[self._up[0]]
        while idle and idle[0].failure is not None:
            idle.popleft()
        return bool(idle)

    def popleft(self) -> Channel:
        self._up.rotate(-1)
        return self._idle[self._up[-1]].popleft()

    def append(self, connection: Channel) -> None:
        if (idle := self._idle.get(connection.address)) is None:
            # The name does not resolve to this address any more.
            connection.close()
        else:
            idle.append(connection)
            self.mark_up(connection.address)

    def clear(self) -> None:
        self.set_addresses(())

    def next_addresses(self) -> list[str]:
        """The addresses to try for a new connection: those that are up, starting with the next in the
        rotation."""
        order = list(self._up)
        self._up.rotate(-1)
        return order

    def set_addresses(self, addresses: Iterable[str]) -> None:
        current = set(addresses)
        for address in self._idle.keys() - current:
            self.mark_down(address)
            self._down.remove(address)
            for connection in self._idle.pop(address):
                connection.close()
        for address in current - self._idle.keys():
            self._idle[address] = deque()
            self._down.add(address)

    def mark_up(self, address: str) -> None:
        if address in self._down:
            self._down.remove(address)
            self._up.appendleft(address)

    def mark_down(self, address: str) -> None:
        if address in self._idle and address not in self._down:
            self._down.add(address)
            self._up.remove(address)
