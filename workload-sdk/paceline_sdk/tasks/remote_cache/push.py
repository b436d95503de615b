"""The task of kind `push`. Each member uploads its own volume, and whichever ends last writes the entry."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from functools import partial

from paceline_sdk.shared.object_store import StoreError
from paceline_sdk.shared.remote_entries import (
    ENTRY,
    VERSION,
    Damaged,
    Member,
    member_key,
    part_key,
    read_entry,
    sha256,
)
from paceline_sdk.shared.values import Json
from paceline_sdk.shared.volumes import DATA, MANIFEST
from paceline_sdk.tasks.control import Control
from paceline_sdk.tasks.remote_cache import parts
from paceline_sdk.tasks.remote_cache.packing import pack
from paceline_sdk.tasks.remote_cache.target import Target


def run_push(assignment: Json, control: Control) -> Json:
    """The outcome is `pushed`, `present` if another push came first, `uploaded` if a member is still to
    finish, or `failed`."""
    try:
        return {"outcome": _Push(Target(assignment["remote"], control), assignment).run()}
    except (StoreError, Damaged) as error:
        return {"outcome": "failed", "message": str(error)}
    except OSError as error:
        return {"outcome": "failed", "message": f"the volume cannot be read: {error!s:.500}"}


class _Push:
    def __init__(self, target: Target, assignment: Json) -> None:
        self._target, self._store, self._assignment = target, target.store, assignment
        self._upload = f"{target.folder}/{assignment['upload']}"

    def run(self) -> str:
        if self._stored() == "other":
            return "present"
        try:
            self._send_volume()
        except (StoreError, Damaged, OSError) as error:
            # A full store needs the room. One that does not answer would only make the run wait longer.
            if not (isinstance(error, StoreError) and error.cause in ("down", "slow")):
                self._discard()
            raise
        if (members := self._all_members()) is None:
            return "uploaded"
        self._commit(members)
        # A write that was retried may be told that the entry exists, when that is its own. So look.
        stored = self._stored()
        if stored == "other":
            self._discard()
            return "present"
        if stored != "own":
            raise Damaged(f"{self._store.url}/{self._target.folder}: the store has lost {ENTRY}")
        return "pushed"

    def _stored(self) -> str:
        """Whose entry the store has: `none`, `own`, `other`, or an `unfit` one that is to be replaced."""
        try:
            entry = read_entry(self._store, self._target.folder)
        except Damaged:
            return "unfit"
        if entry is None:
            return "none"
        known = {self._assignment["upload"]: "own", self._assignment["replace"]: "unfit"}
        return known.get(entry["upload"], "other")

    def _send_volume(self) -> None:
        target = self._target
        manifest = json.loads((target.root / MANIFEST).read_bytes())

        def shown(stream: Iterable[bytes]) -> Iterator[bytes]:
            done = 0
            for piece in stream:
                target.show_progress(done := done + len(piece), manifest["content"]["bytes"])
                yield piece

        key_of = partial(part_key, self._upload, target.member)
        sent = list(parts.send(self._store, key_of, shown(pack(target.root / DATA))))
        self._confirm({key_of(number): part.size for number, part in enumerate(sent)})
        key, content = member_key(self._upload, target.member), Member(manifest, sent).encoded()
        self._store.put(key, content)
        self._confirm({key: len(content)})

    def _confirm(self, sizes: dict[str, int]) -> None:
        """A store, or a proxy in front of it, may accept a write and keep nothing."""
        stored = {each.key: each.size for each in self._store.objects(self._upload)}
        for key, size in sizes.items():
            if stored.get(key) != size:
                raise Damaged(f"{self._store.url}/{key}: the store has lost this object")

    def _all_members(self) -> list[bytes] | None:
        try:
            return [self._store.get(member_key(self._upload, each)) for each in range(self._target.members)]
        except StoreError as error:
            if error.cause != "missing":
                raise
        return None

    def _commit(self, members: list[bytes]) -> None:
        target, assignment = self._target, self._assignment
        entry = {
            "version": VERSION,
            "key": target.key,
            "match": target.match,
            "dataCache": assignment["remote"]["dataCache"],
            "generatedAt": assignment["generatedAt"],
            "bytes": assignment["bytes"],
            "upload": assignment["upload"],
            "members": list(map(sha256, members)),
        }
        if (stored := self._stored()) in ("none", "unfit"):
            content = json.dumps(entry, indent=2).encode()
            try:
                self._store.put(f"{target.folder}/{ENTRY}", content, create_only=stored == "none")
            except StoreError as error:
                if error.cause != "exists":
                    raise

    def _discard(self) -> None:
        """Delete this upload, which no entry names. Pruning removes whatever is left of it."""
        with contextlib.suppress(StoreError):
            self._store.delete([each.key for each in self._store.objects(self._upload)])
