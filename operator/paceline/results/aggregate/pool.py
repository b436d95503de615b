"""The pooled samples of all workers, by operation name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from paceline_sdk.shared import limits
from paceline_sdk.shared.histogram import Histogram
from paceline_sdk.shared.timeouts import Timeouts


@dataclass
class Pool:
    """The samples of one operation name or one step, or of several."""

    latency: Histogram = field(default_factory=Histogram)
    service_time: Histogram = field(default_factory=Histogram)
    failure_time: Histogram = field(default_factory=Histogram)
    timeouts: Timeouts = field(default_factory=Timeouts)
    failed: int = 0
    finished_failures: int = 0
    """For a step, how many of its failures ran to its end."""
    end: float = 0.0
    """When the last operation ended, in seconds since the round's start."""
    errors: Counter[str] = field(default_factory=Counter)
    messages: dict[str, str] = field(default_factory=dict)
    steps: defaultdict[str, "Pool"] = field(default_factory=lambda: defaultdict(Pool))
    latency_by_slot: defaultdict[int, Histogram] = field(
        default_factory=lambda: defaultdict(lambda: Histogram(limits.TIMELINE_DIGITS))
    )
    failed_by_slot: Counter[int] = field(default_factory=Counter)
    timeouts_by_slot: defaultdict[int, Timeouts] = field(default_factory=lambda: defaultdict(Timeouts))

    @property
    def succeeded(self) -> int:
        return self.latency.count

    def count_errors(self, kind: str, count: int, message: str) -> None:
        kind = bounded(kind, self.errors, 2 * limits.ERROR_KINDS)
        self.errors[kind] += count
        self.messages[kind] = self.messages.get(kind) or message

    def add(self, other: "Pool") -> None:
        self.latency.add(other.latency)
        self.service_time.add(other.service_time)
        self.failure_time.add(other.failure_time)
        self.timeouts.add(other.timeouts.count, other.timeouts.shortest)
        self.failed += other.failed
        self.finished_failures += other.finished_failures
        self.end = max(self.end, other.end)
        for kind, count in other.errors.most_common():
            self.count_errors(kind, count, other.messages[kind])
        for name, step in other.steps.items():
            self.steps[name].add(step)
        for slot, histogram in other.latency_by_slot.items():
            self.latency_by_slot[slot].add(histogram)
        self.failed_by_slot.update(other.failed_by_slot)
        for slot, timeouts in other.timeouts_by_slot.items():
            self.timeouts_by_slot[slot].add(timeouts.count, timeouts.shortest)


def pool_all(pools: Iterable[Pool]) -> Pool:
    whole = Pool()
    for pool in pools:
        whole.add(pool)
    return whole


def bounded(name: str, known: Mapping[str, object], limit: int) -> str:
    """Returns the name, or `other` if it is new and `known` is full.

    Each worker limits its own names, but workers can have different ones, so the round needs a limit too.
    """
    return name if name in known or len(known) < limit else limits.OVERFLOW_NAME
