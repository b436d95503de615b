"""One step of a journey, compiled from its checked arguments."""

from typing import Any

from paceline_sdk.http.client import Client
from paceline_sdk.http.escaping import as_text
from paceline_sdk.http.expectations import Expectations, NotJson, parse_body
from paceline_sdk.http.request_parts import Positions
from paceline_sdk.http.request_template import RequestTemplate
from paceline_sdk.http.response import Response
from paceline_sdk.shared.field_order import ordered_fields
from paceline_sdk.shared.journey_values import statuses_of, think_of
from paceline_sdk.shared.json_path import MissingValueError, parse_json_path
from paceline_sdk.shared.values import Json


class JourneyStep:
    """A request, what its response must be, and what to keep of it. Raises ValueError if it is invalid."""

    __slots__ = ("_expectations", "_extractions", "name", "reads_body", "request", "statuses", "think")

    def __init__(
        self, name: str, step: Json, client: Client, base_url: str, headers: Json, positions: Positions
    ) -> None:
        """`headers` are the journey's, which the step's own replace."""
        self.name = name
        self.statuses = statuses_of(step.get("expectStatus"))
        self.think = think if (think := think_of(step.get("think")))[1] else None
        self._expectations = Expectations(step["expect"], positions) if step.get("expect") else None
        self._extractions = [
            (positions[f"vars.{variable}"], parse_json_path(path))
            for variable, path in (step.get("extract") or {}).items()
        ]
        self.reads_body = bool(self._expectations or self._extractions)
        self.request = _request(step, client, base_url, headers, positions, discard_body=not self.reads_body)

    def read(self, response: Response, values: list[Any]) -> tuple[str, str] | None:
        """Check the body and store the extracted variables. Returns the kind and message of any failure."""
        try:
            document = parse_body(response.body)
            if self._expectations is not None and (failure := self._expectations.failure(document, values)):
                return failure
            for position, path in self._extractions:
                values[position] = path.get(document)
        except NotJson as error:
            return "NotJson", str(error)
        except MissingValueError as error:
            return "ExtractFailed", str(error)
        return None


def _request(
    step: Json, client: Client, base_url: str, shared: Json, positions: Positions, *, discard_body: bool
) -> RequestTemplate:
    own = {name.lower(): (name, value) for name, value in (step.get("headers") or {}).items()}
    inherited = {name.lower(): (name, value) for name, value in shared.items()}
    body, form = step.get("body"), _fields(step.get("form"))
    if form is not None and "form" not in str(inherited.get("content-type", ("", ""))[1]).lower():
        # A journey whose other steps send JSON may still log in with a form.
        inherited.pop("content-type", None)
    headers = inherited | own
    as_json = not isinstance(body, str) and "content-type" not in headers
    return RequestTemplate(
        client,
        step.get("method") or ("GET" if body is None and form is None else "POST"),
        step["url"],
        positions,
        base_url,
        headers=dict(headers.values()),
        params=_fields(step.get("query")),
        form=form,
        body=None if as_json else body,
        json=body if as_json else None,
        discard_body=discard_body,
        follow_redirects=step.get("followRedirects"),
    )


def _fields(fields: object) -> dict[str, list[str]] | None:
    """The values of a query or a form, spelled as in a manifest: `true`, not Python's `True`."""
    if fields is None:
        return None
    return {
        name: [
            "" if item is None else as_text(item) for item in (value if isinstance(value, list) else [value])
        ]
        for name, value in ordered_fields(fields).items()
    }
