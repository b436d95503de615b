"""The workload that makes a sequence of HTTP requests as one visitor, with no code from the user.

Its arguments are checked by `shared/journeys.py`, and each step is compiled once into a `JourneyStep`. An
operation keeps its values in one list: its index, then its row of the data, then its variables.
"""

import contextlib
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from paceline_sdk.http.client import Client
from paceline_sdk.http.client_arguments import check_client_arguments, make_client
from paceline_sdk.http.cookies import CookieJar
from paceline_sdk.http.errors import HttpError
from paceline_sdk.http.escaping import url_with_values
from paceline_sdk.http.expectations import status_failure
from paceline_sdk.http.journey_steps import JourneyStep
from paceline_sdk.http.request_parts import InvalidValue
from paceline_sdk.http.urls import parse_url
from paceline_sdk.operation import Operation
from paceline_sdk.shared.csv_rows import MAX_CSV_BYTES, Row
from paceline_sdk.shared.field_order import with_sorted_keys
from paceline_sdk.shared.journeys import check_journey, read_data, step_name, used_columns
from paceline_sdk.shared.templates import OPERATION_INDEX, ArgumentError, is_open, references_in, texts_in
from paceline_sdk.shared.values import Json
from paceline_sdk.workload import Workload


class Journey(Workload):
    """A workload that makes a sequence of HTTP requests in every operation, and needs no code.

    Its arguments are `steps`, `baseUrl`, `data`, `headers`, and the client's options as in `Request`. Each
    user has its own cookies and its own row of `data`. Each step has its own figures, and an operation ends
    at the first step that fails.
    """

    _takes_templates = True

    def prepare_worker_parameters(self, parameters: dict[str, Any]) -> None:
        """Check the arguments and the data, so that a mistake fails the run before any round starts."""
        arguments = self.arguments
        check_journey(arguments)
        check_client_arguments(arguments, substituted=False)
        path = arguments.get("data")
        # An absolute path may be on a volume that only the round's pods mount.
        if path and not is_open(path) and (Path(path).exists() or not Path(path).is_absolute()):
            _read_rows(arguments)
        _compile_known_steps(arguments)

    async def initialize(self) -> None:
        """Read the data, create the client and compile the steps."""
        arguments = self.arguments
        check_journey(arguments)
        check_client_arguments(arguments, substituted=True)
        self._rows = _read_rows(arguments) if arguments.get("data") else [()]
        self._unset = (None,) * len(_variables(arguments["steps"]))
        self._keeps_cookies = arguments.get("cookies") is not False
        self._is_timed = bool(arguments.get("timings"))
        follows = arguments.get("followRedirects") is not False
        self._client = make_client({**arguments, "followRedirects": follows, "cookies": False})
        self._steps = list(_compile(arguments, self._client))

    async def submit(self, operation: Operation) -> None:
        """Make the steps in order, until one fails."""
        user, rows, jar = operation.user, self._rows, None
        row = rows[(operation.index if user is None else user.index) % len(rows)]
        values = [operation.index, *row, *self._unset]
        if self._keeps_cookies and (user is None or (jar := user.state.get("cookies")) is None):
            jar = CookieJar()
            if user is not None:
                user.state["cookies"] = jar
        for step in self._steps:
            with operation.step(step.name):
                try:
                    response = await step.request.send(values, jar, operation if self._is_timed else None)
                except InvalidValue as error:
                    return operation.fail("InvalidValue", f"{step.name}: {error}")
                except HttpError as error:
                    raise type(error)(f"{step.name}: {error}") from None
                if response.status not in step.statuses:
                    kind, message = status_failure(response.status, step.statuses, response.redirects)
                    return operation.fail(kind, f"{step.name}: {message}")
                if step.reads_body and (failure := step.read(response, values)):
                    return operation.fail(failure[0], f"{step.name}: {failure[1]}")
            if step.think is not None:
                # Thousands of users may be thinking at once, and none needs its last response.
                del response
                shortest, longest = step.think
                await operation.think(
                    shortest if shortest == longest else operation.random.uniform(*step.think)
                )
        return None

    async def cleanup(self) -> None:
        """Close the client's connections."""
        await self._client.close()


def _read_rows(arguments: Json) -> list[Row]:
    try:
        with Path(arguments["data"]).open("rb") as stream:
            return read_data(arguments, stream.read(MAX_CSV_BYTES + 1))
    except OSError as error:
        problem = f"{arguments['data']} cannot be read ({error.strerror}): put it in files or in include"
        raise ArgumentError(problem, "data") from None


def _variables(steps: list[Any]) -> list[str]:
    extracts = (step.get("extract") for step in steps if isinstance(step, dict))
    return list({f"vars.{name}": None for each in extracts if isinstance(each, dict) for name in each})


def _compile(arguments: Json, client: Client, *, only_known: bool = False) -> Iterator[JourneyStep]:
    """With `only_known`, a step is left out if it holds a value that the run has yet to put in."""
    names = [
        OPERATION_INDEX,
        *(f"data.{name}" for name in used_columns(arguments)),
        *_variables(arguments["steps"]),
    ]
    positions = {name: position for position, name in enumerate(names)}
    base_url, headers = "", with_sorted_keys(arguments.get("headers") or {})
    if arguments.get("baseUrl"):
        with _located("baseUrl"):
            parse_url(base_url := url_with_values(arguments["baseUrl"]).rstrip("/"))
    for position, step in enumerate(with_sorted_keys(arguments["steps"])):
        if not only_known or _is_known([step, headers], positions):
            with _located("steps", position):
                yield JourneyStep(step_name(step, position), step, client, base_url, headers, positions)


def _compile_known_steps(arguments: Json) -> None:
    """Find what only the client's own encoders refuse, before the run's systems have an address."""
    if isinstance(arguments["steps"], list):
        known = arguments | {"baseUrl": "http://host"} if is_open(arguments.get("baseUrl")) else arguments
        list(_compile(known, Client(verify=False), only_known=True))


def _is_known(value: object, positions: Container[str]) -> bool:
    references = (reference for _, text in texts_in(value) for reference in references_in(text))
    return all(each.value is not None or each.name in positions for each in references)


@contextlib.contextmanager
def _located(*place: str | int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ArgumentError(str(error), *place) from None
