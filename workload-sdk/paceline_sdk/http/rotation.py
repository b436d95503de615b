"""The idle connections to a name with several addresses, handed out so that the addresses take turns."""

import time
from collections import deque
from collections.abc import Callable, Iterable

from paceline_sdk.http.connection import Connection

PROBE_EVERY = 1.0


class Rotation:
    """It takes the place of a pool's deque, so that a name with one address pays nothing for turns.

    An address has turns from when it accepts a connection until it fails to. The pool probes the others
    in the background, since a request that waited for a dead address would distort the figures.
    """

    def __init__(self, earlier: deque[Connection], probe: Callable[[], None]) -> None:
        self._earlier = earlier
        self._probe = probe
        self._probe_at = 0.0
        self._idle: dict[str, deque[Connection]] = {}
        self._turns: deque[str] = deque()
        self._down: set[str] = set()

    @property
    def down(self) -> list[str]:
        return sorted(self._down)

    def __bool__(self) -> bool:
        """Whether the address whose turn it is has an idle connection."""
        while self._earlier:  # requests that began before the rotation return their connections there
            self.append(self._earlier.popleft())
        if (now := time.monotonic()) >= self._probe_at:
            self._probe_at = now + PROBE_EVERY
            self._probe()
        if not self._turns:
            return False
        idle = self._idle[self._turns[0]]
        while idle and idle[0].failure is not None:
            idle.popleft()
        return bool(idle)

    def popleft(self) -> Connection:
        self._turns.rotate(-1)
        return self._idle[self._turns[-1]].popleft()

    def append(self, connection: Connection) -> None:
        if (idle := self._idle.get(connection.address)) is None:
            connection.close()  # the name has lost this address
        else:
            idle.append(connection)
            self.mark_up(connection.address)

    def clear(self) -> None:
        self.set_addresses(())

    def take_turn(self) -> list[str]:
        """For a new connection: the addresses that are up, from the one whose turn it is."""
        order = list(self._turns)
        self._turns.rotate(-1)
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
            self._turns.appendleft(address)

    def mark_down(self, address: str) -> None:
        if address in self._idle and address not in self._down:
            self._down.add(address)
            self._turns.remove(address)
