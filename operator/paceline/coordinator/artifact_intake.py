"""Taking in one task's artifacts.

A worker's final report offers its files by name and size. Room is reserved for those that fit, and only
those are asked for. So the memory that a task takes is bounded by its run's limit, however many workers it
has. The report counts only once its files have arrived, and a worker repeats it until it is stored, so a
restarted coordinator simply asks again.
"""

import hashlib
from dataclasses import dataclass, field

from paceline.api.protocol.artifacts import (
    ArtifactRoom,
    Artifacts,
    DroppedFile,
    ReceivedArtifacts,
    ReceivedFile,
)
from paceline_sdk.shared.artifacts import DROPPED_NAMED, name_problem


@dataclass
class _Upload:
    name: str
    size: int
    content: bytearray = field(default_factory=bytearray)


@dataclass
class _Offer:
    """What was decided about one worker's listing. Of the listing itself only a fingerprint is kept."""

    fingerprint: int
    dropped: list[DroppedFile]
    dropped_count: int
    uploads: dict[int, _Upload] = field(default_factory=dict)
    """By position in the listing."""


class ArtifactIntake:
    """Gives out a run's remaining room to its workers, in the order in which they finish."""

    def __init__(self) -> None:
        self._offers: dict[int, _Offer] = {}
        self._size = self._files = self._named = 0

    def offer(self, worker: int, listing: Artifacts, room: ArtifactRoom) -> None:
        """Choose the files to keep. The same listing again changes nothing, and another one replaces it."""
        fingerprint = hash((listing.dropped_count, *((file.name, file.size) for file in listing.files)))
        if worker in self._offers and self._offers[worker].fingerprint == fingerprint:
            return
        self.withdraw(worker)
        count = max(listing.dropped_count, len(listing.dropped))
        offer = self._offers[worker] = _Offer(fingerprint, list(listing.dropped), count)
        for position, file in enumerate(listing.files):
            if cause := name_problem(file.name) or self._lack_of_room(file.size, room):
                offer.dropped_count += 1
                if len(offer.dropped) < DROPPED_NAMED:
                    offer.dropped.append(DroppedFile(name=file.name, cause=cause))
            else:
                offer.uploads[position] = _Upload(file.name, file.size)
                self._size, self._files = self._size + file.size, self._files + 1

    def withdraw(self, worker: int) -> None:
        if offer := self._offers.pop(worker, None):
            self._size -= sum(upload.size for upload in offer.uploads.values())
            self._files -= len(offer.uploads)

    def missing(self, worker: int) -> list[int]:
        """The positions of the chosen files that have not arrived whole."""
        uploads = self._offers[worker].uploads if worker in self._offers else {}
        return [position for position, upload in uploads.items() if len(upload.content) < upload.size]

    def receive(self, worker: int, position: int, offset: int, piece: bytes) -> bool:
        """Whether the piece was expected. One that is sent again replaces itself and all that follows it."""
        upload = self._offers[worker].uploads.get(position) if worker in self._offers else None
        if upload is None or offset > len(upload.content):
            return False
        if offset + len(piece) > upload.size:
            raise ValueError(f"artifact {position} is longer than the {upload.size:,} bytes in its report")
        upload.content[offset:] = piece
        return True

    def received(self, worker: int) -> ReceivedArtifacts:
        """For a worker whose files have all arrived."""
        offer, files = self._offers[worker], []
        for upload in offer.uploads.values():
            content = bytes(upload.content)
            files.append(ReceivedFile(upload.name, hashlib.sha256(content).hexdigest(), content))
        # The round's warning names only a few, so the names from thousands of workers need not be held.
        named = offer.dropped if self._named < DROPPED_NAMED else []
        return ReceivedArtifacts(received=files, dropped=named, dropped_count=offer.dropped_count)

    def settle(self, worker: int) -> None:
        """Free the buffers of a worker whose report has been accepted. Its room stays taken."""
        if offer := self._offers.pop(worker, None):
            self._named += len(offer.dropped)

    def _lack_of_room(self, size: int, room: ArtifactRoom) -> str | None:
        if self._files >= room.files:
            return "too many files"
        return f"no room for its {size:,} bytes" if self._size + size > room.size else None
