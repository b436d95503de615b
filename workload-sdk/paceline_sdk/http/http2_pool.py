"""The pool for HTTP/2. It opens another connection only when those that it has are full."""

import asyncio
from typing import Any, cast

from paceline_sdk.http.channel import Channel
from paceline_sdk.http.connection import Connection
from paceline_sdk.http.errors import HttpError, ProtocolError
from paceline_sdk.http.http2_channel import Http2Channel
from paceline_sdk.http.http2_connection import Http2Connection
from paceline_sdk.http.pool import Pool, timed
from paceline_sdk.operation import Operation


class Http2Pool(Pool):
    """Hands out channels that share connections. Idle channels are reused like HTTP/1 connections."""

    connection_type = Http2Connection

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._dialing: asyncio.Future[HttpError | None] | None = None

    async def _establish(self, operation: Operation | None) -> Channel:
        channel = self._on_open_connection()
        if channel is None and self._dialing is not None:
            # The connection that another request is opening will probably have room for this one too.
            with timed(operation, "connect"):
                while channel is None and self._dialing is not None:
                    if (error := await asyncio.shield(self._dialing)) is not None:
                        raise type(error)(*error.args)
                    channel = self._on_open_connection()
        return channel or await self._on_new_connection(operation)

    def _on_open_connection(self) -> Channel | None:
        self._refuse_if_closed()
        address = None if self._rotation is None else self._rotation.upcoming
        for connection in cast(set[Http2Connection], self._connections):
            if connection.has_room and address in (None, connection.address):
                if self._rotation is not None:
                    self._rotation.next_addresses()
                return Http2Channel(connection)
        return None

    async def _on_new_connection(self, operation: Operation | None) -> Channel:
        self._dialing = dialing = asyncio.get_running_loop().create_future()
        failure = None
        try:
            return await super()._establish(operation)
        except HttpError as error:
            failure = error
            raise
        finally:
            self._dialing = None
            dialing.set_result(failure)

    async def _start(self, connection: Connection) -> Channel:
        assert isinstance(connection, Http2Connection)
        if connection.failure is not None:
            raise connection.failure
        tls = connection.transport.get_extra_info("ssl_object")
        if tls is not None and tls.selected_alpn_protocol() != "h2":
            # Falling back would measure another protocol than the one that was asked for.
            raise ProtocolError(f"{self._origin} does not offer HTTP/2: enable it there, or turn http2 off")
        await connection.start()
        return Http2Channel(connection)
