"""The task of kind `pull`. A store's failure is its result, since the engine then generates the data."""

import contextlib
import json
import time
from collections.abc import Iterable, Iterator
from functools import partial

from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.object_store import StoreError
from paceline_sdk.shared.remote_entries import Damaged, part_key, read_entry, read_member
from paceline_sdk.shared.values import Json
from paceline_sdk.shared.volumes import DATA, seal
from paceline_sdk.tasks.control import Control
from paceline_sdk.tasks.remote_cache import parts
from paceline_sdk.tasks.remote_cache.target import Target
from paceline_sdk.tasks.remote_cache.unpacking import unpack


def run_pull(assignment: Json, control: Control) -> Json:
    fields, max_age = assignment["remote"], assignment["maxAge"]
    entry, target = None, None
    try:
        target = Target(fields, control)
        if (entry := read_entry(target.store, target.folder)) is None:
            return {"outcome": "absent"}
        if max_age is not None and time.time() - entry["generatedAt"] >= max_age:
            return {"outcome": "absent", "replace": entry["upload"]}
        manifest = _pull(target, entry, fields["dataCache"])
        return {name: entry[name] for name in ("upload", "bytes", "generatedAt")} | {
            "outcome": "pulled",
            "manifest": manifest,
            "written": True,
        }
    except Damaged as damage:
        assert target
        message = f"{target.store.url}/{target.folder} is damaged: {damage}"
        result = {"message": message, "replace": entry and entry["upload"]}
    except StoreError as error:
        result = {"message": str(error)}
    except (OSError, TaskError) as error:
        result = {"message": f"the volume cannot be written: {error!s:.500}"}
    return result | {"outcome": "failed", "written": bool(target and (target.root / DATA).exists())}


def _pull(target: Target, entry: Json, data_cache: str) -> str:
    """Fill and seal the volume, and return its manifest."""
    if len(entry["members"]) != target.members:
        raise Damaged(f"it has {len(entry['members'])} members, not {target.members}")
    upload = f"{target.folder}/{entry['upload']}"
    member = read_member(target.store, upload, target.member, entry["members"][target.member])
    if member.manifest["key"] != target.key:
        raise Damaged("its manifest has another key")

    def shown(stream: Iterable[bytes]) -> Iterator[bytes]:
        for number, content in enumerate(stream):
            target.show_progress(number, len(member.parts))
            yield content

    received = parts.receive(target.store, partial(part_key, upload, target.member), member.parts)
    with contextlib.closing(received):
        unpack(shown(received), target.root / DATA)
    if not any((target.root / DATA).iterdir()):
        raise Damaged("it holds no data")
    text = seal(target.root, member.manifest | {"dataCache": data_cache})
    sealed = json.loads(text)
    if any(sealed[name] != member.manifest[name] for name in ("content", "structure")):
        raise Damaged("its files differ from its manifest")
    return text
