"""The layout of a remote cache, which docs/remote-caches.md describes.

An entry is visible once its `entry.json` exists. That is written last, and names one *upload*: a folder that
only one push ever writes to. Digests lead from there to each member's list of parts, and on to each part.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from paceline_sdk.shared.object_store import Store, StoreError
from paceline_sdk.shared.values import Json

VERSION = 1
ROOT = f"v{VERSION}"
ENTRY = "entry.json"
PART_BYTES = 8 << 20
"""The most that a part holds before it is compressed."""
STORED_PART_BYTES = PART_BYTES + (1 << 20)
_ENTRY_BYTES = 1 << 20
_MEMBER_BYTES = 32 << 20
_UPLOAD = "[0-9a-f]{16}"
KEYS = re.compile(
    rf"(?P<folder>{ROOT}/[0-9a-f]{{64}}-[0-9a-f]{{16}})/"
    rf"(?:entry\.json|(?P<upload>{_UPLOAD})/(?:member-\d+\.json|\d+-\d+\.zst))"
)
"""Matches every object that a push writes, and nothing else."""


class Damaged(Exception):
    """A stored entry is not what a push wrote. The text says how."""


class Part(NamedTuple):
    sha256: str
    """Of the part as it is stored."""
    size: int
    """Its bytes as it is stored."""


class Member(NamedTuple):
    """What is stored of one volume."""

    manifest: Json
    parts: list[Part]

    def encoded(self) -> bytes:
        parts = [part._asdict() for part in self.parts]
        return json.dumps({"version": VERSION, "manifest": self.manifest, "parts": parts}).encode()


def sha256(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()


def entry_folder(key: str, match: Mapping[str, str]) -> str:
    """`match` has what must agree besides the key: the scope, and a loaded system's image and platform."""
    text = json.dumps(match, sort_keys=True, separators=(",", ":"))
    return f"{ROOT}/{key}-{sha256(text.encode()):.16}"


def member_key(upload_folder: str, member: int) -> str:
    return f"{upload_folder}/member-{member}.json"


def part_key(upload_folder: str, member: int, number: int) -> str:
    return f"{upload_folder}/{member}-{number:06}.zst"


def read_entry(store: Store, folder: str) -> Json | None:
    """Return the checked `entry.json`, or None if there is none."""
    try:
        entry = _parsed(ENTRY, store.get_buffer(f"{folder}/{ENTRY}", _ENTRY_BYTES))
    except StoreError as error:
        if error.cause == "missing":
            return None
        if error.cause == "too-large":
            raise Damaged(f"{ENTRY} is too large") from None
        raise
    fields = {"key": str, "match": dict, "dataCache": str, "upload": str, "members": list}
    _require(ENTRY, entry, fields | {"bytes": int, "generatedAt": int})
    if not re.fullmatch(_UPLOAD, entry["upload"]) or not 0 <= entry["generatedAt"] < 2**37:
        raise Damaged(f"{ENTRY} has no valid upload or generatedAt")
    if entry_folder(entry["key"], entry["match"]) != folder:
        raise Damaged(f"{ENTRY} is that of another entry")
    return entry


def read_member(store: Store, upload_folder: str, member: int, digest: str) -> Member:
    key = member_key(upload_folder, member)
    name = key.rpartition("/")[2]
    found = _parsed(name, read_checked(store, key, digest, _MEMBER_BYTES))
    _require(name, found, {"manifest": dict, "parts": list})
    fields = {"key": str, "parameters": dict, "identifying": list, "images": dict, "outputs": dict}
    _require(name, found["manifest"], fields | {"content": dict, "structure": str})
    for part in found["parts"]:
        _require(name, part, {"sha256": str, "size": int})
    return Member(found["manifest"], [Part(part["sha256"], part["size"]) for part in found["parts"]])


def read_checked(store: Store, key: str, digest: str, limit: int) -> memoryview:
    """Read an object that the entry needs, and compare it with its digest."""
    name = key.rpartition("/")[2]
    try:
        content = store.get_buffer(key, limit)
    except StoreError as error:
        if error.cause in ("missing", "too-large"):
            raise Damaged(f"{name} is {error.cause.replace('-', ' ')}") from None
        raise
    if sha256(content) != digest:
        raise Damaged(f"{name} does not match its digest")
    return content


def _parsed(name: str, content: memoryview) -> Json:
    try:
        found: Json = json.loads(bytes(content))
    except (ValueError, RecursionError):
        raise Damaged(f"{name} is not JSON") from None
    _require(name, found, {"version": int})
    if found["version"] != VERSION:
        raise Damaged(f"{name} is not of version {VERSION}")
    return found


def _require(name: str, found: Any, fields: Mapping[str, type]) -> None:
    for field, kind in fields.items():
        if not isinstance(found, dict) or type(found.get(field)) is not kind:
            raise Damaged(f"{name} has no valid {field}")
