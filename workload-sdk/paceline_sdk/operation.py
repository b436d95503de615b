"""The `Operation` that `submit` receives: its user, and the timing of its steps and its think time."""

from collections.abc import Callable, Iterable
from time import sleep
from typing import TYPE_CHECKING, Any

from paceline_sdk.shared.limits import DEFAULT_NAME

if TYPE_CHECKING:
    from random import Random


_PAUSES_KEPT = 1000
_LONGEST_THINK = 86_400
# Filling in an object's slots costs half as much as calling a constructor, which counts for each step.
_new = object.__new__


class User:
    """A virtual user of a round with `users`. It makes one operation after another."""

    __slots__ = ("index", "state")

    def __init__(self, index: int) -> None:
        self.index = index
        """The user's number, from 0 to `users` - 1. It is unique among all workers of the round or
        scenario."""
        self.state: dict[Any, Any] = {}
        """Whatever this user's operations want to pass on to its later ones, such as a session's token."""


class Operation:
    """One call of `submit`, whose latency and outcome are measured."""

    # The slots with an underscore are for the SDK only. For speed the pacer fills in the slots without
    # calling `__init__`, so a new slot must be added there too.
    __slots__ = ("_due", "_failure", "_random", "_source", "_started", "_steps", "_thought", "index", "name")

    def __init__(self, index: int, due: int, started: int, source: "Source") -> None:
        self.index = index
        """The operation's number, unique among all workers of the round. With `txNumber: n`, the numbers are
        exactly 0 to n-1."""
        self.name = DEFAULT_NAME
        """The name that the operation is counted under. Set it if the workload mixes kinds of operation, so
        that each kind gets its own figures."""
        self._due = due
        self._started = started
        self._source = source
        self._failure: tuple[str, str] | None = None
        self._steps: list[StepTiming] | None = None
        self._random: Random | None = None
        self._thought: ThinkTime | None = None

    @property
    def user(self) -> User | None:
        """The virtual user who makes this operation. None in a round without `users`."""
        return self._source.user_of(self.index)

    @property
    def random(self) -> "Random":
        """A random number generator for this operation. Its numbers depend only on the run's seed, the round
        and `index`, so a replay draws the same ones."""
        if self._random is None:
            self._random = self._source.random(self.index)
        return self._random

    def fail(self, kind: str, message: str = "") -> None:
        """Count this operation as failed, with `kind` as its kind of error. This does not interrupt `submit`.
        If it is called again, the first failure is kept."""
        if self._failure is None:
            self._failure = (str(kind), str(message))

    def step(self, name: str) -> "Step":
        """Time a part of this operation, as in `with operation.step("login"): ...`. The step gets figures of
        its own, such as `login.p95`."""
        step = _new(Step)
        step._operation, step._name = self, name if name.__class__ is str else str(name)
        return step

    def think(self, seconds: float) -> Any:
        """Pause, as a person does between two clicks. An async workload must await this. The pause is in no
        latency, and does not count towards `operationTimeout`."""
        if not 0 <= seconds <= _LONGEST_THINK:
            raise ValueError(f"think takes 0 to {_LONGEST_THINK:,} seconds, not {seconds!r}")
        if self._thought is None:
            self._thought = ThinkTime(self._source.clock)
        if self._steps is None:
            # This also keeps the operation off the recorder's fast path, which knows no think time.
            self._steps = []
        if self._source.is_async:
            return self._think_async(self._thought, seconds)
        with self._thought:
            return self._source.sleep(seconds)

    async def _think_async(self, thought: "ThinkTime", seconds: float) -> None:
        with thought:
            await self._source.sleep(seconds)

    def _without_thinking(self, now: int) -> int:
        """Read a clock that stands still while this operation thinks."""
        return now if self._thought is None else now - self._thought.until(now)


class ThinkTime:
    """Adds up the time that one operation spends in `think`. Pauses that overlap count once."""

    __slots__ = ("_clock", "_open", "_pauses", "_state")

    def __init__(self, clock: Callable[[], int]) -> None:
        self._clock = clock
        self._open = 0
        self._state: tuple[int, int | None] = (0, None)
        """The length of past pauses, and the start of the current one. Other threads read both at once."""
        self._pauses: list[tuple[int, int]] = []
        """The start and the end of the latest pauses that are over."""

    @property
    def is_running(self) -> bool:
        return self._open > 0

    def until(self, now: int) -> int:
        past, since = self._state
        return past if since is None else past + max(now - since, 0)

    def waits(self, start: int, now: int) -> list[tuple[int, int]]:
        """The stretches from `start` until now that lie between the pauses."""
        since, pauses = self._state[1], self._pauses.copy()
        starts, ends = [start, *(end for _, end in pauses)], [begin for begin, _ in pauses]
        waits = list(zip(starts, [*ends, now if since is None else since], strict=True))
        return waits[1:] if len(pauses) == _PAUSES_KEPT else waits

    def __enter__(self) -> None:
        self._open += 1
        if self._open == 1:
            self._state = (self._state[0], self._clock())

    def __exit__(self, *_: object) -> None:
        self._open -= 1
        if not self._open:
            now = self._clock()
            self._pauses.append((self._state[1] or 0, now))
            del self._pauses[:-_PAUSES_KEPT]
            self._state = (self.until(now), None)


class StepTiming:
    """The timing and the outcome of one run of a step's block. Its clock leaves out think time."""

    __slots__ = ("ended", "failure", "name", "raised", "started")

    name: str
    started: int
    ended: int | None
    raised: type[BaseException] | None
    failure: str | None
    """The kind of error that the block passed to `Operation.fail`."""


class Step:
    """The context manager that times a step. The step fails if its block raises, calls `fail`, or times
    out."""

    __slots__ = ("_earlier_failure", "_name", "_operation", "_timing")

    _operation: Operation
    _name: str

    def __enter__(self) -> None:
        operation = self._operation
        self._earlier_failure = operation._failure
        self._timing = timing = _new(StepTiming)
        timing.name = self._name
        timing.ended = timing.raised = timing.failure = None
        now = operation._source.clock()
        timing.started = now if operation._thought is None else operation._without_thinking(now)
        if operation._steps is None:
            operation._steps = [timing]
        else:
            operation._steps.append(timing)

    def __exit__(
        self, raised: type[BaseException] | None, _error: object = None, _trace: object = None
    ) -> None:
        operation, timing = self._operation, self._timing
        if operation._failure is not None and self._earlier_failure is None:
            timing.failure = operation._failure[0]
        timing.raised = raised
        now = operation._source.clock()
        timing.ended = now if operation._thought is None else operation._without_thinking(now)


class Source:
    """Gives a round's operations their clock, in nanoseconds, their random number generators and their
    users."""

    def __init__(self, seed: str, clock: Callable[[], int]) -> None:
        # Imported here, so that it slows down neither `import paceline_sdk` nor an operation.
        from random import Random

        self.clock = clock
        self._seed = seed
        self._generator = Random
        self.is_async = False
        self.sleep: Callable[[float], Any] = sleep
        """How an operation thinks. The executor sets this, and `is_async` if the result must be awaited."""
        self._users: dict[int, User] = {}
        self._total_users = 1

    def random(self, stream: int | str) -> "Random":
        return self._generator(f"{self._seed}/{stream}")

    def add_users(self, total: int, own: Iterable[User]) -> None:
        self._total_users, self._users = total, {user.index: user for user in own}

    def user_of(self, operation: int) -> User | None:
        return self._users.get(operation % self._total_users)
