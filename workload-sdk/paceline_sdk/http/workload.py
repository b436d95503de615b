"""The workload that sends one HTTP request over and over, with no code from the user."""

from typing import Any

from paceline_sdk.http.arguments import (
    check_arguments,
    check_before_substitution,
    declared_type,
    expected_statuses,
)
from paceline_sdk.http.client_arguments import make_client
from paceline_sdk.operation import Operation
from paceline_sdk.workload import Workload


class Request(Workload):
    """A workload that sends the same HTTP request in every operation, and needs no code.

    Its arguments are `url`, `method`, `headers`, `body`, `expectStatus`, `ca` and `insecureSkipVerify`. Only
    `url` is required. An operation fails if the status is not in `expectStatus`, which is 200 to 299 by
    default.
    """

    def prepare_worker_parameters(self, parameters: dict[str, Any]) -> None:
        """Check the arguments, so that a mistake fails the run before any round starts."""
        check_before_substitution(self.arguments)

    async def initialize(self) -> None:
        """Create the client and encode the request."""
        arguments = self.arguments
        check_arguments(arguments)
        body = arguments.get("body")
        as_json = not isinstance(body, str) and not declared_type(arguments)
        self._expected = expected_statuses(arguments.get("expectStatus"))
        self._client = make_client(arguments)
        self._request = self._client.prepare(
            arguments.get("method") or ("GET" if body is None else "POST"),
            arguments["url"],
            headers=arguments.get("headers"),
            body=None if as_json else body,
            json=body if as_json else None,
            discard_body=True,
        )

    async def submit(self, operation: Operation) -> None:
        """Send the request, discard the response's body, and check its status."""
        response = await self._request.send()
        if response.status not in self._expected:
            line = response.head.partition(b"\r\n")[0].decode("latin-1")
            operation.fail(f"HTTP {response.status}", f"the answer {line!r:.100} is not in expectStatus")

    async def cleanup(self) -> None:
        """Close the client's connections."""
        await self._client.close()
