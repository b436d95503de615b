"""The workload that sends one HTTP request over and over, with no code from the user."""

import contextlib
from typing import Any

from paceline_sdk.http.arguments import check_arguments, check_before_substitution, expected_statuses
from paceline_sdk.http.client_arguments import make_client
from paceline_sdk.http.cookies import CookieJar
from paceline_sdk.http.escaping import url_with_values
from paceline_sdk.http.expectations import Expectations, NotJson, parse_body, status_failure
from paceline_sdk.http.request_bodies import body_options
from paceline_sdk.http.request_template import RequestTemplate
from paceline_sdk.http.response import Response
from paceline_sdk.http.streams import Stream
from paceline_sdk.operation import Operation
from paceline_sdk.shared.templates import OPERATION_INDEX
from paceline_sdk.workload import Workload

_POSITIONS = {OPERATION_INDEX: 0}


class Request(Workload):
    """A workload that sends the same HTTP request in every operation, and needs no code.

    Its arguments are `url`, `method`, `headers`, one of `body`, `form`, `bodyFile` and `multipart`,
    `expectStatus`, `expect`, `events`, `timings`, and the settings of `Client` in camel case. Only `url` is
    required. An operation fails if the status is not in `expectStatus`, which is 200 to 299 by default.
    """

    _takes_templates = True

    def prepare_worker_parameters(self, parameters: dict[str, Any]) -> None:
        """Check the arguments, so that a mistake fails the run before any round starts."""
        check_before_substitution(_with_escaped_url(self.arguments))

    async def initialize(self) -> None:
        """Create the client and encode the request."""
        arguments = self.arguments
        check_arguments(_with_escaped_url(arguments))
        self._statuses = expected_statuses(arguments.get("expectStatus"))
        self._expectations = (
            Expectations(arguments["expect"], _POSITIONS) if arguments.get("expect") else None
        )
        self._events: bool | int = arguments.get("events") or False
        self._is_timed = bool(arguments.get("timings"))
        self._client = make_client(arguments)
        body = body_options(arguments)
        headers = arguments.get("headers") or {}
        self._request = RequestTemplate(
            self._client,
            arguments.get("method") or ("POST" if body else "GET"),
            arguments["url"],
            _POSITIONS,
            headers=_asking_for_events(headers) if self._events else headers,
            discard_body=not any(arguments.get(name) for name in ("expect", "decompress"))
            and arguments.get("maxBody") is None,
            **body,
        )
        self._is_plain = not (
            self._request.varies or any(map(arguments.get, ("expect", "events", "timings", "cookies")))
        )
        self._send = self._request.prepared._fastest_send()

    async def submit(self, operation: Operation) -> None:
        """Send the request, and check the response's status and whatever `expect` lists."""
        if not self._is_plain:
            await self._submit_in_full(operation)
        elif (response := await self._send()).status not in self._statuses:
            self._fail_for_status(operation, response)

    async def cleanup(self) -> None:
        """Close the client's connections."""
        await self._client.close()

    async def _submit_in_full(self, operation: Operation) -> None:
        jar, timings = self._jar_of(operation), operation if self._is_timed else None
        if self._events:
            await self._read_events(operation, self._request.stream([operation.index], jar, timings))
            return
        response = await self._request.send([operation.index], jar, timings)
        if response.status in self._statuses:
            self._check_body(operation, response.body)
        else:
            self._fail_for_status(operation, response)

    def _jar_of(self, operation: Operation) -> CookieJar | None:
        """A user's own jar. In a round without users, the worker's operations share the client's."""
        if self._client.cookies is None or (user := operation.user) is None:
            return None
        jar: CookieJar | None = user.state.get("cookies")
        if jar is None:
            jar = user.state["cookies"] = CookieJar()
        return jar

    async def _read_events(self, operation: Operation, stream: Stream) -> None:
        wanted = None if self._events is True else self._events
        async with contextlib.AsyncExitStack() as stack:
            with operation.step("firstEvent"):
                await stack.enter_async_context(stream)
                if stream.status not in self._statuses:
                    self._fail_for_status(operation, stream)
                    return
                events = stream.events()
                if (last := await anext(events, None)) is None:
                    operation.fail("TooFewEvents", "the response ended without a server-sent event")
                    return
            count = 1
            while count != wanted and (event := await anext(events, None)) is not None:
                count, last = count + 1, event
        if wanted is not None and count < wanted:
            operation.fail("TooFewEvents", f"the response ended after {count} of {wanted} events")
        else:
            self._check_body(operation, last.data.encode())

    def _fail_for_status(self, operation: Operation, response: Response | Stream) -> None:
        operation.fail(*status_failure(response.status, self._statuses, response.redirects))

    def _check_body(self, operation: Operation, body: bytes) -> None:
        if self._expectations is not None:
            try:
                failure = self._expectations.failure(parse_body(body), [operation.index])
            except NotJson as error:
                failure = ("NotJson", str(error))
            if failure is not None:
                operation.fail(*failure)


def _with_escaped_url(arguments: dict[str, Any]) -> dict[str, Any]:
    url = arguments.get("url")
    return arguments | {"url": url_with_values(url)} if isinstance(url, str) else arguments


def _asking_for_events(headers: dict[str, Any]) -> dict[str, Any]:
    return headers if "accept" in map(str.lower, headers) else {"Accept": "text/event-stream", **headers}
