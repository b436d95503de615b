"""Does the operator's part for a test's arguments: it lists the references that the worker replaces."""

from collections.abc import Mapping
from typing import Any

from paceline_sdk.shared.templates import (
    WORKER_KINDS,
    Reference,
    map_texts,
    parse_template,
    parts_of,
    references_in,
    texts_in,
)
from paceline_sdk.shared.values import Json

_STARTS = tuple(f"$({kind}." for kind in WORKER_KINDS)


def bind_arguments(arguments: Mapping[str, Any] | None) -> Json:
    """An assignment's `arguments` and `references`. A text with none of the worker's references is kept."""
    parsed = map_texts(dict(arguments or {}), _parsed)
    references = [
        {"path": place, "parts": list(map(_listed, parts_of(text)))}
        for place, text in texts_in(parsed)
        if references_in(text)
    ]
    return {"arguments": parsed, "references": references}


def _parsed(text: str) -> str:
    return parse_template(text) if any(start in text for start in _STARTS) else text


def _listed(part: str | Reference) -> object:
    return {"name": part.name} if isinstance(part, Reference) and part.kind in WORKER_KINDS else str(part)
