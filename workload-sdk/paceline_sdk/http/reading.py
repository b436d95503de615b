"""Turning a connection's bytes into responses, each by the cheapest method that is correct for it."""

from paceline_sdk.http.parsing import Parsed, Parser, Sink, Steps, Wanted
from paceline_sdk.http.response import Response

try:
    from paceline_sdk.http.llhttp import WholeParser
except ImportError:
    HAS_HTTPTOOLS = False
else:
    HAS_HTTPTOOLS = True


class Reader:
    """Reads one connection's responses: by reusing the previous head, by httptools, or by the plain
    parser."""

    def __init__(self) -> None:
        self.reusable = True
        """Whether another request may follow the last response."""
        self.steps: Steps[Parsed] | None = None
        """The plain parser, while it is in the middle of a response."""
        self._whole = WholeParser() if HAS_HTTPTOOLS else None
        self._last_head = b""
        self._last_status = 0
        self._last_size: int | None = None
        self._last_wanted: Wanted | None = None
        self._repeated: Response | None = None

    def feed(self, data: bytes, wanted: Wanted) -> Response | None:
        """Return the response once it is complete. In the middle of one, empty data means the end of the
        stream."""
        if self.steps is not None:
            return self._advance(self.steps, data, wanted)
        # Many servers repeat a head until its Date changes, once a second. Those need no parsing.
        if len(data) == self._last_size and data.startswith(self._last_head) and wanted == self._last_wanted:
            if wanted.limit is not None:
                return Response(self._last_status, self._last_head, data[len(self._last_head) :])
            if self._repeated is None:
                self._repeated = Response(self._last_status, self._last_head, b"")
            return self._repeated
        if self._whole is not None:
            if parsed := self._whole.parse(data, wanted):
                return self._finish(parsed, wanted)
            # A server that splits one response is likely to split the next, so the fast path is not tried
            # again.
            self._whole = None
        self.steps = Parser(data, wanted).parse()
        return self._advance(self.steps, None, wanted)

    def begin_stream(self, data: bytes, wanted: Wanted, sink: Sink) -> Response | None:
        """Like `feed`, for the first bytes of a response whose body goes to a sink."""
        self.steps = Parser(data, wanted, sink).parse()
        return self._advance(self.steps, None, wanted)

    def _advance(self, steps: Steps[Parsed], data: bytes | None, wanted: Wanted) -> Response | None:
        try:
            return next(steps) if data is None else steps.send(data)
        except StopIteration as end:
            self.steps = None
            return self._finish(end.value, wanted)

    def _finish(self, parsed: Parsed, wanted: Wanted) -> Response:
        response, self.reusable, self._last_size = parsed
        # The response itself is not kept, or an idle connection would hold its body in memory.
        self._last_head, self._last_status = response.head, response.status
        self._last_wanted, self._repeated = wanted, None
        return response
