"""Encoding a task's assignment as JSON, once for all its workers."""

import json
import secrets
from collections.abc import Callable

from paceline.api.protocol.assignment import Assignment, RoundAssignment
from paceline.api.protocol.message import Message, RawJson
from paceline.api.references import Slot, Text, fill_value


class AssignmentEncoder:
    """An assignment as a list of byte strings, with gaps for the values that differ between workers.

    An assignment can hold megabytes of files and outputs. All workers share those bytes, so serving one
    more worker only costs encoding its index and its paths.
    """

    def __init__(self, assignment: Assignment) -> None:
        # The marker is random, so that no text of the user's can be mistaken for it.
        marker, deferred = secrets.token_hex(16), list[Text | RawJson]()

        def encode(value: Message | Text | RawJson) -> object:
            if isinstance(value, Message):
                return value.wire_fields()
            deferred.append(value)
            return marker

        first, *rest = json.dumps(assignment, default=encode).split(f'"{marker}"')
        self._pieces: list[bytes | Text] = [first.encode()]
        self._outputs_at: int | None = None
        for value, after in zip(deferred, rest, strict=True):
            if isinstance(assignment, RoundAssignment) and value is assignment.outputs:
                self._outputs_at = len(self._pieces)
            self._pieces += [value.text.encode() if isinstance(value, RawJson) else value, after.encode()]

    def fill(self, slots: Callable[[Slot], object], *, outputs: bool = True) -> list[bytes]:
        """One worker's assignment, in pieces. `slots` gives that worker's value for a slot.

        Earlier rounds' outputs grow with the number of workers, so a pod asks for them only once.
        """
        pieces = [
            piece if isinstance(piece, bytes) else json.dumps(fill_value(piece, slots)).encode()
            for piece in self._pieces
        ]
        if not outputs and self._outputs_at is not None:
            pieces[self._outputs_at] = b"{}"
        return pieces
