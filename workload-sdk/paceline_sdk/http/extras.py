"""An exchange that is timed, uploads a large body or streams its response. A plain one needs none of this."""

import asyncio
from typing import TYPE_CHECKING

from paceline_sdk.http.channel import Channel, Hooks
from paceline_sdk.http.files import Upload
from paceline_sdk.http.parsing import Wanted
from paceline_sdk.http.response import Response
from paceline_sdk.operation import Operation, Step

if TYPE_CHECKING:
    from paceline_sdk.http.streams import Inbox


class Extras:
    """The state of one such exchange, which lasts through any resends. Use it as a context manager."""

    def __init__(self, operation: Operation | None, upload: Upload | None, inbox: "Inbox | None") -> None:
        self.operation = operation
        self.upload = upload
        self._inbox = inbox
        self._waiting: Step | None = None

    def exchange(self, channel: Channel, message: bytes, wanted: Wanted) -> asyncio.Future[Response]:
        if self.operation is not None and self._waiting is None:
            self._waiting = self.operation.step("firstByte")
            self._waiting.__enter__()
        if self._inbox is not None:
            self._inbox.attach(channel)
        chunks = None if self.upload is None else self.upload.chunks()
        return channel.exchange_with(message, wanted, Hooks(self._end_wait, chunks, self._inbox))

    def __enter__(self) -> None:
        pass

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        self._end_wait(raised)
        if self._inbox is not None:
            self._inbox.attach(None)

    def _end_wait(self, raised: type[BaseException] | None = None) -> None:
        if self._waiting is not None:
            self._waiting.__exit__(raised)
            self._waiting = None
