"""The `self.context` of a workload or a generator, which describes the run that it is part of."""

import json
from _thread import allocate_lock
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeVar

from paceline_sdk.caches import Cache
from paceline_sdk.shared.limits import OUTPUTS_BYTES
from paceline_sdk.shared.values import exact_json, read_only

if TYPE_CHECKING:
    from paceline_sdk.metrics import Metrics

T = TypeVar("T")
# The coordinator refuses a report with a larger number.
_MOST_PROGRESS = 2**53


class Member(NamedTuple):
    """The address of one member of a system."""

    host: str
    """The host name or IP address to connect to."""
    port: int
    """The main port."""
    ports: Mapping[str, int]
    """The further ports, by name."""


class System(Member):
    """The address of a system under test, which is that of its first member. It unpacks as three values."""

    _members: tuple[Member, ...] = ()

    @property
    def members(self) -> tuple[Member, ...]:
        """All its members, by index."""
        return self._members or (Member(*self),)


class _Named(dict[str, T]):
    """A dict whose KeyError lists the names that it has."""

    def __init__(self, noun: str, items: Mapping[str, T]) -> None:
        super().__init__(items)
        self._noun = noun

    def __missing__(self, name: str) -> NoReturn:
        known = f"there are: {', '.join(self)}" if self else "there are none"
        raise KeyError(f"no {self._noun} is named {name!r} ({known})")


def _member(assigned: Mapping[str, Any]) -> Member:
    return Member(assigned["host"], assigned["port"], _Named("port", assigned.get("ports") or {}))


def _system(assigned: Mapping[str, Any]) -> System:
    system = System(*_member(assigned))
    system._members = tuple(map(_member, assigned.get("members") or ()))
    return system


def _caches(noun: str, assigned: Mapping[str, Any] | None) -> Mapping[str, Cache]:
    return _Named(noun, {name: Cache(name, item) for name, item in (assigned or {}).items()})


class Published:
    """The values that one worker has published. All its threads share this object."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._size = 0
        self._lock = allocate_lock()

    def put(self, key: str, value: object) -> None:
        text = exact_json({key: value}, "outputs", OUTPUTS_BYTES)
        with self._lock:
            size = self._size + len(text.encode()) - len(self._texts.get(key, "").encode())
            if size > OUTPUTS_BYTES:
                raise ValueError(
                    f"with {key!r:.80}, this worker's outputs would be more than {OUTPUTS_BYTES // 1024} KiB "
                    "of JSON: publish less, and keep bulk data in a cache"
                )
            self._texts[key], self._size = text, size

    def as_json(self) -> dict[str, Any]:
        with self._lock:
            return {key: json.loads(text)[key] for key, text in self._texts.items()}


class _Context:
    """What the contexts of workloads and generators have in common."""

    def __init__(self, assignment: Mapping[str, Any], published: Published) -> None:
        self.worker_index: int = assignment["index"]
        """This worker's index, from 0 to `total_workers` - 1."""
        self.total_workers: int = assignment["total"]
        """How many workers run this round or fill this cache."""
        self._published = published

    def partition(self, n: int) -> range:
        """This worker's share of `range(n)`. The workers' shares are contiguous, do not overlap, and differ
        in size by at most 1."""
        index, total = self.worker_index, self.total_workers
        return range(n * index // total, n * (index + 1) // total)

    def publish(self, key: str, value: object) -> None:
        """Store a copy of a JSON value as one of this worker's outputs, replacing any earlier value with this
        key. A worker may publish 64 KiB in total."""
        self._published.put(key, value)


class WorkloadContext(_Context):
    """A workload's `self.context`. All instances in one worker share it."""

    def __init__(
        self,
        assignment: Mapping[str, Any],
        parameters: Mapping[str, Any],
        published: Published,
        stop: Callable[[], None],
        metrics: "Metrics",
    ) -> None:
        super().__init__(assignment, published)
        self.round_index: int = assignment["round"]["index"]
        """This round's position in the benchmark, counting from 0."""
        self.worker_parameters: Mapping[str, Any] = read_only(parameters)
        """The parameters that all workers of the run share, as `prepare_worker_parameters` left them.
        Read-only."""
        self.systems: Mapping[str, System] = _Named(
            "system", {name: _system(item) for name, item in (assignment.get("systems") or {}).items()}
        )
        """The systems that the run has started, by name."""
        self.caches = _caches("cache", assignment.get("caches"))
        """The caches that this round mounts, by name."""
        self.outputs: Mapping[str, Sequence[Mapping[str, Any]]] = _Named(
            "earlier round", read_only(assignment.get("outputs") or {})
        )
        """What earlier rounds published. `outputs[label][index]` is the mapping of one worker of one
        round."""
        self._artifacts = assignment.get("artifactsPath")
        self._scenario: str | None = (assignment["round"].get("scenario") or {}).get("name")
        self.metrics: Metrics = metrics
        """The workload's own counters, gauges and distributions."""
        self._stop = stop

    @property
    def artifacts(self) -> Path:
        """This worker's own folder, which starts empty. The files below it are kept with the run, also if the
        round fails."""
        if self._artifacts is None:
            raise RuntimeError("this context was made without an artifacts folder")
        return Path(self._artifacts)

    def stop(self) -> None:
        """Start no more operations on this worker. Those in progress, including the caller's, still finish
        and are counted."""
        self._stop()


class GeneratorContext(_Context):
    """A generator's `self.context`."""

    def __init__(
        self, assignment: Mapping[str, Any], published: Published, progress: Callable[[int, int], None]
    ) -> None:
        super().__init__(assignment, published)
        generator = assignment["generator"]
        self.path: Path | None = Path(generator["path"]) if generator.get("path") else None
        """The directory to write the data to. None if the data is loaded through `system` instead."""
        self.parameters: Mapping[str, Any] = read_only(generator.get("parameters") or {})
        """The parameters to generate the data for: the DataCache's defaults, overridden by the run's request.
        Read-only."""
        self.system: System | None = _system(generator["system"]) if generator.get("system") else None
        """The system to load the data into, if the DataCache has one."""
        self.inputs = _caches("input", generator.get("inputs"))
        """The caches that this one is generated from, by name."""
        self._progress = progress

    def progress(self, done: int, total: int) -> None:
        """Report this worker's progress, in any unit. The call is cheap enough to make for each row."""
        if not (0 <= done <= _MOST_PROGRESS and 0 <= total <= _MOST_PROGRESS):
            raise ValueError(f"progress takes numbers from 0 to 2**53, not {done} of {total}")
        self._progress(int(done), int(total))
