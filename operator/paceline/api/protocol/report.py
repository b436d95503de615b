"""What a worker tells the coordinator about its state, its progress and its result."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from paceline.api.base import Flag, Integer, Json, Number, Stored
from paceline.api.protocol.activity import WorkerActivity
from paceline.api.protocol.artifacts import Artifacts
from paceline.api.protocol.own_metrics import WorkerMetrics
from paceline.api.protocol.signals import SignalReport
from paceline.api.protocol.so_far import SoFar
from paceline_sdk.shared import limits

# The limits on what workers send. docs/limits.md lists them.
BODY_BYTES, BODY_VALUES = limits.BODY_BYTES, limits.BODY_VALUES
RESULT_DEPTH = 100
TASK_RESULT_BYTES = 64 * 1024 * 1024
OUTPUT_BYTES = 8 * 1024 * 1024
_PROSE_LENGTH = 8000


def _printable(text: str) -> str:
    """Cut the middle out of a long text, and replace what UTF-8 cannot hold, so that it fits in a status."""
    if len(text) > _PROSE_LENGTH:
        text = f"{text[: _PROSE_LENGTH // 2]}\n[...]\n{text[-_PROSE_LENGTH // 2 :]}"
    return text.encode(errors="replace").decode()


Prose = Annotated[str, AfterValidator(_printable)]
Count = Annotated[float, Field(ge=0, le=2**53)]


class WorkerError(Stored):
    """Why a worker has failed."""

    reason: Annotated[str, Field(pattern=r"^[A-Za-z]{1,64}$")]
    """One word for the cause, such as WorkloadFailed. It becomes the run's reason."""
    message: Prose
    """What went wrong, for the user. Of over 8,000 characters, the middle is dropped."""
    traceback: Prose = ""
    """The frames of the user's code only. It may be empty."""


class TimedOut(Stored):
    """The operations that timed out."""

    count: Annotated[Integer, Field(ge=1, lt=2**44)]
    """How many timed out."""
    shortest: Annotated[Number, Field(ge=0, le=1e9)]
    """The shortest time, in seconds, that one of them had waited since it was due."""


class Recent(Stored):
    """A worker's last few seconds, for the live figures. No result depends on it."""

    seconds: Annotated[float, Field(ge=1e-9)]
    """How many seconds this covers: about 3 in the Python SDK."""
    succeeded: Count = 0
    """How many operations succeeded in that time."""
    histogram: Annotated[str, Field(max_length=32 * 1024)] | None = None
    """Their latencies, as a histogram with two significant digits."""
    timeouts: TimedOut | None = None
    """The operations that timed out in that time."""


class WorkerProgress(Stored):
    """How far a worker has come. A round sends succeeded, failed and recent, and a generator done and
    total."""

    succeeded: Count = 0
    """How many operations have succeeded so far, including the warm-up."""
    failed: Count = 0
    """How many operations have failed so far, including the warm-up."""
    recent: Recent | None = None
    """The figures of the last few seconds."""
    users: Count | None = None
    """In a round with users, how many of this worker's have started and have operations left to make."""
    activity: WorkerActivity | None = None
    """The activity of the last seconds, if the assignment's watch asks for it."""
    so_far: SoFar | None = None
    """The figures since the warm-up, if the assignment has `watch` and the warm-up is over."""
    own_metrics: WorkerMetrics | None = None
    """The workload's own metrics since the warm-up, without timelines."""
    done: Count | None = None
    """How much the generator has done, in a unit of its own choice."""
    total: Count | None = None
    """How much it has to do in all, in the same unit."""


class SlowCall(Stored):
    """A call into the user's code that has not returned yet."""

    name: Annotated[str, Field(max_length=300), AfterValidator(_printable)]
    """What was called, such as `initialize of shop:Orders`."""
    seconds: Annotated[float, Field(ge=0, le=1e9)]
    """For how long it has run."""
    stack: Prose = ""
    """Where it is, with the frames of the user's code only. It may be empty."""


class Report(Stored):
    """The body of POST /v1/report. It replaces the worker's earlier report, unless that one was final."""

    state: Literal["working", "ready", "running", "done", "failed"]
    """`ready` means at the barrier, `running` past it, and `working` anything else that is not final. `done`
    and `failed` are final."""
    progress: WorkerProgress | None = None
    """How far the worker has come. Without it, the coordinator keeps the last that it got."""
    finished: Flag = False
    """The worker has finished, and its pod holds its measurement back to merge it with the others'."""
    call: SlowCall | None = None
    """The call in which a slow worker is waiting."""
    result: Json | None = None
    """The task's result, whose form depends on its kind. It comes with `done`, and with `failed` if something
    was measured."""
    error: WorkerError | None = None
    """Why the worker failed. It comes with `failed`."""
    artifacts: Artifacts | None = None
    """In a final report, what is in the artifacts folder. Before the barrier, an empty object says that the
    folder is not empty. It is absent if the folder is."""
    signals: Annotated[list[SignalReport], Field(max_length=64)] | None = None
    """From a member's supervisor: the events of its last order. An order with other ones comes at once."""
    seen: Annotated[str, Field(max_length=64)] | None = None
    """The last order that the worker received."""
    wait: Annotated[float, Field(ge=0)] = 0
    """For how many seconds the coordinator may delay its answer while the order is still `seen`. More than 10
    counts as 10."""
    sender: str = ""
    """The worker's UID. The coordinator sets it from the token, whatever the worker sent."""

    @property
    def final(self) -> bool:
        return self.state in ("done", "failed")

    @property
    def over(self) -> bool:
        """Whether the worker's load has ended."""
        return self.finished or self.final
