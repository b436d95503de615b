"""Messages between a pod's parent and one of its workers, as lines of JSON."""

import contextlib
import json
import socket
import threading
from collections.abc import Iterator

from paceline_sdk.shared.values import Json


class Channel:
    """One end of a socket pair. Any thread may send, and one receives."""

    def __init__(self, end: socket.socket) -> None:
        self._socket = end
        self._sending = threading.Lock()

    def send(self, message: Json) -> None:
        """A peer that has gone is noticed in other ways, so that is no error here."""
        line = json.dumps(message).encode() + b"\n"
        with self._sending, contextlib.suppress(OSError):
            self._socket.sendall(line)

    def messages(self) -> Iterator[Json]:
        """They end when the peer has gone."""
        with contextlib.suppress(OSError, ValueError), self._socket.makefile("rb") as lines:
            yield from map(json.loads, lines)

    def close(self) -> None:
        self._socket.close()
