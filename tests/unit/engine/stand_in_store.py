"""A stand-in for the tasks that pull and push, and for the object store behind them."""

import asyncio
import json
from collections import defaultdict

from tests.unit.engine.member_promises import WHOLE
from tests.unit.engine.virtual_time import Clock


class StandInStore:
    def __init__(self, promises):
        self._promises = promises
        self._uploads = defaultdict(set)
        self.entries = {}
        """By key and image: the push's assignment."""
        self.damaged = set()
        """Pairs of an upload and a member."""
        self.failure = None
        self.seconds = 1
        self.calls = []

    async def pull(self, job, pod, assignment):
        remote = assignment["remote"]
        self.calls.append("pull")
        if self.failure:
            return {"outcome": "failed", "message": self.failure, "written": False}
        if (entry := self.entries.get(_place(remote))) is None:
            return {"outcome": "absent"}
        if assignment["maxAge"] and Clock.time() - entry["generatedAt"] >= assignment["maxAge"]:
            return {"outcome": "absent", "replace": entry["upload"]}
        self._promises.write(pod, WHOLE[0])
        await asyncio.sleep(self.seconds)
        if (entry["upload"], remote["member"]) in self.damaged:
            return {
                "outcome": "failed",
                "message": "it is damaged",
                "written": True,
                "replace": entry["upload"],
            }
        for part in WHOLE[1:]:
            self._promises.write(pod, part)
        self._promises.members.sealed(job)
        manifest = {"key": remote["key"], "images": {}, "outputs": {}, "content": {"bytes": 10}}
        kept = {name: entry[name] for name in ("upload", "bytes", "generatedAt")}
        return {"outcome": "pulled", "manifest": json.dumps(manifest), "written": True, **kept}

    async def push(self, job, pod, assignment):
        remote = assignment["remote"]
        self.calls.append("push")
        (claim,) = filter(None, (each.get("persistentVolumeClaim") for each in pod["spec"]["volumes"]))
        assert claim["readOnly"] and self._promises.data[claim["claimName"]] == WHOLE
        await asyncio.sleep(self.seconds)
        if self.failure:
            return {"outcome": "failed", "message": self.failure}
        if self.entries.get(_place(remote), {}).get("upload") not in (None, assignment["replace"]):
            return {"outcome": "present"}
        self._uploads[assignment["upload"]].add(remote["member"])
        if len(self._uploads[assignment["upload"]]) < remote["members"]:
            return {"outcome": "uploaded"}
        self.entries[_place(remote)] = assignment
        return {"outcome": "pushed"}


def _place(remote):
    return remote["key"], remote["system"] and remote["system"]["image"]
