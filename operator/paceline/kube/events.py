"""The Events that say why pods and claims are stuck.

The API server reads all of a namespace's Events to list any of them, and each pod leaves several for an hour.
So one listing serves all tasks, and the longer it took, the longer it serves.
"""

import math
import time
from dataclasses import dataclass, field

from paceline.api.base import Json
from paceline.kube.client import EVENT, Api
from paceline.kube.mirror import version_of

WARNINGS = "type=Warning"
# A claim's FailedBinding is not a warning.
OF_CLAIMS = "involvedObject.kind=PersistentVolumeClaim"
_SHORTEST_USE, _LONGEST_USE = 1.0, 20.0
_USE_PER_COST = 20


@dataclass
class _Listing:
    until: float = math.inf
    messages: dict[tuple[str, str], str] = field(default_factory=dict)


class Events:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._listings: dict[tuple[str, str], _Listing] = {}

    async def last(self, subject: Json, reason: str, among: str = WARNINGS) -> str | None:
        """The message of this object's latest Event with that reason."""
        key, began = (subject["metadata"]["namespace"], among), time.monotonic()
        listing = self._listings.get(key)
        if listing is None or listing.until <= began:
            recent = began - _LONGEST_USE
            self._listings = {name: each for name, each in self._listings.items() if each.until > recent}
            listing = self._listings[key] = listing or _Listing()
            listing.until = math.inf  # meanwhile others make do with what it had
            try:
                events = await self._api.list(EVENT, key[0], fieldSelector=among)
            finally:
                now = time.monotonic()
                listing.until = now + min(max(_SHORTEST_USE, _USE_PER_COST * (now - began)), _LONGEST_USE)
            listing.messages = {
                (event["involvedObject"].get("uid", ""), event.get("reason", "")): event.get("message", "")
                for event in sorted(events, key=version_of)
            }
        return listing.messages.get((subject["metadata"]["uid"], reason))
