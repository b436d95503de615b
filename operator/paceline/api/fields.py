"""Field types and checks that several resources share."""

import difflib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Annotated, Any, NoReturn

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, WithJsonSchema
from pydantic_core import PydanticCustomError

from paceline.api import limits
from paceline.api.base import Integer, Json

FieldPath = tuple[str | int, ...]


def refuse(message: str, *place: str | int) -> NoReturn:
    """Fail a model's validation. `place` is the path from that model to the field that is wrong."""
    raise PydanticCustomError("placed", "{message}", {"message": message, "place": place})


@contextmanager
def placed_under(*above: str | int) -> Iterator[None]:
    """Put the places of the block's refusals below this path."""
    try:
        yield
    except PydanticCustomError as error:
        context = error.context or {}
        refuse(context["message"], *above, *context["place"])


def closest(name: str, known: Iterable[str], closeness: float = 0.6) -> str | None:
    """The known name that is most like this one, in any case, if one is close."""
    by_folded = {each.casefold(): each for each in known}
    nearest = difflib.get_close_matches(name[:200].casefold(), list(by_folded), n=1, cutoff=closeness)
    return by_folded[nearest[0]] if nearest else None


def suggestion(name: str, known: Iterable[str], closeness: float = 0.6) -> str:
    """A "did you mean" to append to an error message, or an empty text if no known name is close."""
    nearest = closest(name, known, closeness)
    return "" if nearest is None else f"; did you mean {nearest}?"


def require_unique(names: Iterable[str], field: str, key: str) -> None:
    seen: set[str] = set()
    for position, name in enumerate(names):
        if name in seen:
            refuse(f"{name!r} is the {key} of an earlier item too", field, position, key)
        seen.add(name)


def matching(pattern: str, expected: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r:.80} is not {expected}")
        return text

    return AfterValidator(check)


def check_python_module(text: str) -> str:
    if not re.fullmatch(r"\w[-\w]*(\.\w[-\w]*)*(:\w+)?", text):
        raise ValueError(f"{text!r:.80} is not a module: write package.module or package.module:Class")
    return text


def json_of_at_most(limit: int) -> AfterValidator:
    def check(value: Json) -> Json:
        try:
            size = len(json.dumps(value, allow_nan=False, ensure_ascii=False, separators=(",", ":")).encode())
        except (TypeError, ValueError) as error:
            raise ValueError(f"is not JSON: {error}") from None
        if size > limit:
            raise ValueError(f"is {size} bytes of JSON, and the limit is {limit}")
        return value

    return AfterValidator(check)


def check_files(files: dict[str, str]) -> dict[str, str]:
    for path in files:
        parts = path.split("/")
        if len(path.encode()) > 200 or "\0" in path or {"", ".", ".."} & set(parts):
            refuse("a file's name is a relative path of at most 200 bytes, such as lib/rows.py", path)
        if any("/".join(parts[:end]) in files for end in range(1, len(parts))):
            refuse("this path lies below another file", path)
    size = sum(len(text.encode()) for text in files.values())
    if size > limits.FILE_BYTES:
        advice = "name them in include, or put them in an image"
        raise ValueError(f"{size} bytes of files, and the limit is {limits.FILE_BYTES}: {advice}")
    return files


def _read_instant(value: Any) -> Any:
    return datetime.fromisoformat(value).timestamp() if isinstance(value, str) else value


def _write_instant(seconds: float) -> str:
    moment = datetime.fromtimestamp(round(seconds, 3), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"

Name = Annotated[
    str,
    Field(max_length=63),
    matching(r"[A-Za-z0-9][-\w]*", "a name: use letters, digits, - and _"),
]
ScenarioName = Annotated[
    str,
    Field(max_length=40),
    matching(r"[A-Za-z0-9][-A-Za-z0-9_]*", "a name: use letters, digits, - and _"),
]
ObjectName = Annotated[
    str,
    Field(max_length=253),
    matching(rf"{_LABEL}(\.{_LABEL})*", "a Kubernetes name: use lower-case letters, digits, - and ."),
]
Module = Annotated[str, Field(max_length=253), AfterValidator(check_python_module)]
Requirement = Annotated[
    str, Field(max_length=512), matching(r"[A-Za-z0-9][^\r\n\0]*", "a requirement such as psycopg>=3.2")
]
Argument = Annotated[str, Field(max_length=100_000), matching(r"[^\0]*", "text without NUL characters")]
Command = Annotated[list[Argument], Field(min_length=1, max_length=1000)]
Image = Annotated[str, Field(max_length=512), matching(r"\S+", "an image's name")]
Requirements = Annotated[list[Requirement], Field(max_length=100)]
Files = Annotated[dict[str, str], Field(max_length=limits.FILES), AfterValidator(check_files)]
WorkerCount = Annotated[Integer, Field(ge=1, le=limits.WORKERS)]
PodCount = Annotated[Integer, Field(ge=1, le=limits.PODS)]
WorkersPerPod = Annotated[Integer, Field(ge=1, le=limits.WORKERS_PER_POD)]
Instant = Annotated[
    float,
    BeforeValidator(_read_instant),
    PlainSerializer(_write_instant),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
