"""Builds a request's bytes, and refuses any value that could end a line or change the framing."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from paceline_sdk.http.urls import Origin, Url

if TYPE_CHECKING:
    from paceline_sdk.http.files import Upload

HeaderValues = Mapping[str, str | int]
Fields = dict[str, str]
"""Complete header lines, by the header's name in lower case."""

_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_PLACED = frozenset({"host", "user-agent", "content-type", "cookie"})
_PORT = re.compile(r":[0-9]*$")


class Message(NamedTuple):
    """A request in parts, all of them checked."""

    method: str
    origin: Origin
    target: str
    fields: Fields
    content: "bytes | Upload | None"
    foreign: bool = False
    """Whether a redirect has led away from the origin that the user named."""


def checked_method(method: object) -> str:
    if not isinstance(method, str) or not _TOKEN.fullmatch(method):
        raise ValueError(f"method must be one word, such as GET or POST, not {method!r:.60}")
    name = method.upper()
    if name == "CONNECT":
        raise ValueError("method CONNECT opens a tunnel, which this client cannot use: choose another")
    return name


def checked_fields(headers: object) -> Fields:
    if not isinstance(headers, Mapping):
        raise ValueError(f"headers must be a mapping of names to values, not {type(headers).__name__}")
    fields = {}
    for name, value in headers.items():
        if not isinstance(name, str) or not _TOKEN.fullmatch(name):
            raise ValueError(f"headers has the name {name!r:.60}: use letters, digits and hyphens")
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise ValueError(f"headers[{name!r}] must be text or a whole number: put it in quotes")
        if _CONTROL.search(str(value)):
            raise ValueError(f"headers[{name!r}] holds CR, LF, NUL or another control character: remove it")
        key = name.lower()
        if key in ("content-length", "transfer-encoding"):
            raise ValueError(f"headers[{name!r}] follows from the body: leave it out")
        if key in fields:
            raise ValueError(f"headers has {name!r} twice: join its values with a comma")
        fields[key] = f"{name}: {value}\r\n"
    return fields


def value_of(fields: Fields, name: str) -> str:
    """The value of a header, or an empty text if there is none."""
    return fields.get(name, "").partition(":")[2].strip()


def content_type(fields: Fields) -> str:
    return value_of(fields, "content-type")


def make_message(
    method: str, url: Url, fields: Fields, content: "bytes | Upload | None", media: str | None
) -> Message:
    if url.authorization:
        fields = {"authorization": f"Authorization: {url.authorization}\r\n"} | fields
    if media:
        fields = fields | {"content-type": f"Content-Type: {media}\r\n"}
    return Message(method, url.origin, url.target, fields, content)


def with_lines(message: Message, lines: bytes) -> Message:
    """Add header lines that are already encoded."""
    more = {line.partition(":")[0].lower(): f"{line}\r\n" for line in lines.decode().split("\r\n")[:-1]}
    return message._replace(fields=message.fields | more) if more else message


def fixed_lines(message: Message) -> tuple[bytes, bytes]:
    """The head from the end of the target up to Content-Length, and the rest of it except for Cookie."""
    given = message.fields
    start = " HTTP/1.1\r\n" + (given.get("host") or f"Host: {message.origin.authority}\r\n")
    start += given.get("user-agent", "User-Agent: paceline\r\n") + given.get("content-type", "")
    return start.encode(), "".join([line for name, line in given.items() if name not in _PLACED]).encode()


def cookie_host(message: Message) -> str:
    """The host that the server takes itself to be, which a Host header may say."""
    if "host" not in message.fields:
        return message.origin.host
    return _PORT.sub("", value_of(message.fields, "host")).strip("[]").lower()
