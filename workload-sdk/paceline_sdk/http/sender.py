"""Sends a request's bytes on one of a pool's connections, and holds the rules for sending them again."""

from paceline_sdk.http.errors import HttpError
from paceline_sdk.http.extras import Extras
from paceline_sdk.http.parsing import Wanted
from paceline_sdk.http.pool import Pool
from paceline_sdk.http.response import Response
from paceline_sdk.load import resends

_IDEMPOTENT = frozenset({"GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE"})
# A socket accepts a message of this size in one write.
_SMALL = 4096
_MAX_REFUSALS = 10


class Sender:
    """Makes single exchanges with one origin, by one method. It knows nothing of cookies or redirects."""

    __slots__ = ("_closes", "_idempotent", "_pool", "_wanted")

    def __init__(self, pool: Pool, method: str, wanted: Wanted, closes: bool) -> None:
        self._pool = pool
        self._wanted = wanted
        self._closes = closes
        self._idempotent = method in _IDEMPOTENT

    async def exchange(
        self, message: bytes, deadline: float | None = None, extras: Extras | None = None
    ) -> Response:
        idle = self._pool.idle
        # Checking a connection before reusing it costs a system call. That is worth it if the request cannot
        # be resent, or if it is large, since the server may have answered an upload without reading all of
        # it.
        careful = (
            not self._idempotent
            or len(message) > _SMALL
            or (extras is not None and extras.upload is not None)
        )
        may_reuse, refusals = True, 0
        while True:
            if may_reuse and idle:
                connection, reused = idle.popleft(), True
                if connection.failure is not None or (careful and not connection.is_quiet()):
                    connection.close()
                    continue
            else:
                operation = None if extras is None else extras.operation
                connection, reused = await self._pool.connect(deadline, operation), False
            if deadline is not None:
                connection.expire_at(deadline)
            try:
                if extras is None:
                    response = await connection.exchange(message, self._wanted)
                else:
                    response = await extras.exchange(connection, message, self._wanted)
            except HttpError:
                # An HTTP/2 server says which requests it has not processed, and any of those can be resent.
                if connection.refused and refusals < _MAX_REFUSALS:
                    refusals += 1
                    continue
                # The server may have closed the idle connection while the request was on its way. If that is
                # safe, the request is sent again on a new one.
                if not (reused and connection.unanswered and self._idempotent):
                    raise
                resends.count_one()
                may_reuse = False
                continue
            except BaseException:
                # The response may still arrive, and would be mistaken for the next request's.
                connection.close()
                raise
            if self._closes:
                connection.close()
            elif connection.failure is None:
                idle.append(connection)
            return response
