"""Reading from many connections with little memory."""

import asyncio

CHUNK = 16 * 1024


class SmallBufferProtocol(asyncio.StreamReaderProtocol, asyncio.BufferedProtocol):
    """Reads 16 KiB at a time. By default asyncio reads 256 KiB from every connection, wanted or not."""

    def get_buffer(self, sizehint: int) -> bytearray:
        self._buffer = bytearray(CHUNK)
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self.data_received(bytes(self._buffer[:nbytes]))
        del self._buffer
