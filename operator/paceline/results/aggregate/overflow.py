"""Tracks which names of operations and steps have incomplete figures.

A name loses samples in two ways: they are counted under `other` when there are too many names, or they have
no name because the operation failed before it was given one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from paceline.api.protocol.measurement import Measurement
from paceline.results.aggregate.pool import Pool
from paceline_sdk.shared import limits
from paceline_sdk.shared.limits import DEFAULT_NAME

_OTHER = limits.OVERFLOW_NAME


@dataclass
class Names:
    """What is known of the overflow among the names of operations, or among those of steps."""

    overflowed: bool = False
    _kept_everywhere: set[str] | None = None
    """The names kept by every worker or operation that overflowed, or None if none has overflowed."""
    _dropped: set[str] = field(default_factory=set)

    def note_overflow(self, kept: set[str]) -> None:
        self.overflowed = True
        self._kept_everywhere = kept if self._kept_everywhere is None else self._kept_everywhere & kept

    def mark_all_incomplete_but(self, name: str) -> None:
        self._kept_everywhere = {name}

    def note_dropped(self, name: str) -> None:
        self.overflowed = True
        self._dropped.add(name)

    def is_incomplete(self, name: str) -> bool:
        if name in self._dropped or (self.overflowed and name == _OTHER):
            return True
        return self._kept_everywhere is not None and name not in self._kept_everywhere


class Overflow:
    """The overflow of one round.

    A worker keeps every sample of a name that it has accepted. So when a worker overflows, only the names
    that it lacks may be incomplete.
    """

    def __init__(self) -> None:
        self.operations, self.steps = Names(), Names()
        self.error_kinds = False
        self.unnamed = 0

    def note_unnamed(self, pools: Mapping[str, Pool]) -> None:
        """If only failures lack a name, the workload must name each operation after the call that can fail.

        Those failures are then missing from the names that they would have had.
        """
        unnamed = pools.get(DEFAULT_NAME)
        if unnamed and unnamed.failed and not unnamed.succeeded and len(pools) > 1:
            self.unnamed = unnamed.failed
            self.operations.mark_all_incomplete_but(DEFAULT_NAME)

    def note_unnamed_in(self, scenario: "Overflow") -> None:
        """Another scenario's successes without a name must not hide that this one's names are incomplete."""
        if scenario.unnamed:
            self.operations.mark_all_incomplete_but(DEFAULT_NAME)

    def note(self, measurement: Measurement) -> None:
        names = {each.name for each in measurement.operations}
        if _OTHER in names and len(names) >= limits.OPERATION_NAMES:
            self.operations.note_overflow(names)
        steps = [{*each.steps, *each.step_failures} for each in measurement.operations]
        for own in steps if sum(map(len, steps)) > limits.STEP_NAMES else ():
            if _OTHER in own:
                self.steps.note_overflow(own)
        for each in measurement.operations:
            if len(each.errors) >= limits.ERROR_KINDS and any(error.kind == _OTHER for error in each.errors):
                self.error_kinds = True
