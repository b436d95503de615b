"""Turning a connection's bytes into responses, each by the cheapest method that is correct for it."""

import re

from paceline_sdk.http.layouts import layout_of
from paceline_sdk.http.parsing import HEAD_BYTES, Parsed, Parser, Sink, Steps, Wanted
from paceline_sdk.http.response import Response

try:
    from paceline_sdk.http.llhttp import WholeParser
except ImportError:
    HAS_HTTPTOOLS = False
else:
    HAS_HTTPTOOLS = True

# A connection whose responses keep changing their layout stops looking for one after this many changes.
_LAYOUTS = 8


class Reader:
    """Reads one connection's responses: by reusing the previous head or its layout, by httptools, or by the
    plain parser."""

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
        self._layout: re.Pattern[bytes] | None = None
        self._layout_status = self._layouts_learnt = 0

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
        if self._layout is not None and not wanted.bodiless and (found := self._layout.match(data)):
            end, length, limit = found.end(), int(found[1]), wanted.limit
            if end + length == len(data) and end <= HEAD_BYTES and (limit is None or length <= limit):
                self._last_head = head = data[:end]
                self._last_status, self._last_size = self._layout_status, len(data)
                self._last_wanted, self._repeated = wanted, None
                return Response(self._layout_status, head, b"" if limit is None else data[end:])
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
        if self._layouts_learnt < _LAYOUTS:
            self._learn_layout(response, wanted)
        return response

    def _learn_layout(self, response: Response, wanted: Wanted) -> None:
        self._layouts_learnt += 1
        by_length = self._last_size is not None and not wanted.bodiless and response.status not in (204, 304)
        worth_it = by_length and self.reusable and self._layouts_learnt < _LAYOUTS
        self._layout = layout_of(response.head) if worth_it else None
        self._layout_status = response.status
