"""A stand-in for an HTTP proxy. Whatever host it is asked for, it connects to that port on loopback."""

import asyncio
import contextlib
import re


class StandInProxy:
    def __init__(self, answer=b"HTTP/1.0 200 Connection established\r\n\r\n"):
        self.heads = []
        """The first request's head on each connection."""
        self._answer = answer
        self._writers = []
        self._tasks = []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"http://ann:p%40ss@127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for writer in self._writers:
            writer.transport.abort()
        await asyncio.gather(*self._tasks)

    async def _serve(self, reader, writer):
        self._tasks.append(asyncio.current_task())
        self.heads.append(head := await reader.readuntil(b"\r\n\r\n"))
        back, forth = await asyncio.open_connection("127.0.0.1", int(re.search(rb":(\d+)", head)[1]))
        self._writers += [writer, forth]
        if head.startswith(b"CONNECT"):
            writer.write(self._answer)
        else:
            forth.write(head)
        await asyncio.gather(_copy(reader, forth), _copy(back, writer))


async def _copy(reader, writer):
    with contextlib.suppress(ConnectionError, RuntimeError):
        while data := await reader.read(65536):
            writer.write(data)
