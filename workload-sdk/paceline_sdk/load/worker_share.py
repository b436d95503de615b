"""Dividing a round's totals among its workers, so that the shares add up exactly."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from paceline_sdk.rates import schedules
from paceline_sdk.rates.controller import Progress
from paceline_sdk.rates.stages import Stage, stages_of
from paceline_sdk.shared import limits
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.packing import timeline_bytes
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.shared.values import Json
from paceline_sdk.user_code import loading

if TYPE_CHECKING:
    from paceline_sdk.rates.recording import Recording

DEFAULT_TIMEOUT = 60.0
PACED_COROUTINES = 1000
# This is low because each thread runs its own `initialize`. With it, ten workers stay under PostgreSQL's
# default limit of 100 connections.
PACED_THREADS = 8
MOST_THREADS = 1024

_ENDLESS = 2**62


class StageShare(NamedTuple):
    """A worker's share of one stage."""

    stage: Stage
    positions: range
    """The positions of this worker's operations among all of the stage's."""
    slots: int
    """How many of this worker's operations may be in flight."""
    schedule: schedules.Schedule | None
    ramp: int
    """For a stage without a schedule, the time between opening one slot and the next, until an operation has
    finished."""
    progress: Progress


class UserShare(NamedTuple):
    """A worker's share of a round's virtual users. Times are nanoseconds."""

    indexes: range
    total: int
    ramp_up: int
    think_time: tuple[int, int]
    """The shortest and the longest pause between two operations of a user."""


class WorkerShare(NamedTuple):
    """A worker's share of a whole round. Times are nanoseconds from the start."""

    stage_shares: list[StageShare]
    indexes: range
    """The indexes of this worker's operations. In a paced round with `txNumber`, the stages give them
    instead."""
    slots: int
    """The most operations that any stage lets this worker have in flight."""
    duration: int | None
    warm_count: int
    warm_time: int
    timeout: int
    recordings: list["Recording"]
    timeline_bytes: int
    users: UserShare | None = None
    delay: int = 0
    """How long after the barrier this worker's scenario starts. The times above count from then."""
    cutoff: int | None = None
    """How long after the barrier a scenario with `txNumber` must end, even if it has operations left."""
    watch: Json | None = None
    """What the progress reports must carry for the round's `abortOn`."""
    fine_seconds: tuple[int, ...] = ()
    """The seconds around the round's events, counted from the barrier."""

    @property
    def is_plain_load(self) -> bool:
        """Whether slots can simply take one operation after another, with no schedule to follow."""
        if self.users or self.recordings:
            return False
        return len(self.stage_shares) == 1 and self.stage_shares[0].schedule is None


def round_workers(round_: Mapping[str, Any], workers: int) -> int:
    """How many workers share the limits of a round's result: those of all its scenarios."""
    return int(round_["scenario"]["roundWorkers"]) if round_.get("scenario") else workers


def share_of(
    round_: Mapping[str, Any],
    worker: int,
    workers: int,
    *,
    threads: bool,
    seed: str = "",
    caches: Mapping[str, Any] | None = None,
) -> WorkerShare:
    seconds, trim = round_.get("txDuration"), round_.get("trim", 0)
    duration = None if seconds is None else max(round(seconds * 1e9), 1)
    divider = _Divider(round_, worker, workers, threads, seed, caches or {})
    control = round_.get("rateControl") or {
        "type": "fixed-load",
        "opts": {"transactionLoad": round_.get("users") or workers, "startTps": 1e9},
    }
    stages = stages_of(control, range(duration or round_["txNumber"]), divider.record)
    stage_shares = [divider.share_of_stage(stage, number) for number, stage in enumerate(stages)]
    count, stride = (
        round_.get("txNumber") or _ENDLESS,
        max(stage_share.positions.step for stage_share in stage_shares),
    )
    users, scenario = _users_of(round_, worker, workers), round_.get("scenario") or {}
    return WorkerShare(
        stage_shares=stage_shares,
        indexes=range(worker if worker < stride else count, count, stride),
        slots=len(users.indexes) if users else max(stage_share.slots for stage_share in stage_shares),
        duration=duration,
        warm_count=0 if duration else int(trim),
        warm_time=round((trim if duration else scenario.get("warmUp", 0)) * 1e9),
        timeout=round(round_.get("operationTimeout", DEFAULT_TIMEOUT) * 1e9),
        recordings=divider.recordings,
        timeline_bytes=min(
            limits.TIMELINE_BYTES,
            timeline_bytes(round_workers(round_, workers), round_.get("workersPerPod", 1)),
        ),
        users=users,
        delay=round(scenario.get("startAfter", 0) * 1e9),
        cutoff=round(scenario["endBy"] * 1e9) if scenario.get("endBy") else None,
        watch=round_.get("watch"),
        fine_seconds=tuple(round_.get("fineSeconds") or ()),
    )


def _users_of(round_: Mapping[str, Any], worker: int, workers: int) -> UserShare | None:
    if not (total := round_.get("users")):
        return None
    think_time = round_.get("thinkTime") or {"min": 0, "max": 0}
    return UserShare(
        # With fewer operations than users, only the first users make one.
        indexes=range(worker, min(total, round_.get("txNumber") or total), workers),
        total=total,
        ramp_up=round(round_.get("rampUp", 0) * 1e9),
        think_time=(round(think_time["min"] * 1e9), round(think_time["max"] * 1e9)),
    )


class _Divider:
    """Works out one worker's share of each stage, and creates the stage's schedule."""

    def __init__(
        self,
        round_: Mapping[str, Any],
        worker: int,
        workers: int,
        threads: bool,
        seed: str,
        caches: Mapping[str, Any],
    ) -> None:
        self.recordings: list[Recording] = []
        self._round, self._timed = round_, round_.get("txDuration") is not None
        self._worker, self._workers, self._threads = worker, workers, threads
        self._seed, self._caches = seed, caches

    def record(self, opts: Mapping[str, Any]) -> "Recording":
        from paceline_sdk.rates.recording import Recording

        self.recordings.append(Recording(opts, self._round.get("index", 0), self._worker))
        return self.recordings[-1]

    def share_of_stage(self, stage: Stage, number: int) -> StageShare:
        worker, in_flight = self._worker, self._round.get("maxInFlight")
        loaded = stage.kind in ("fixed-load", "fixed-feedback-rate")
        if loaded:
            in_flight = min(stage.opts["transactionLoad"], in_flight or _ENDLESS)
        elif in_flight is None:
            in_flight = self._workers * (PACED_THREADS if self._threads else PACED_COROUTINES)
        # If fewer operations may be in flight than there are workers, only that many workers send any.
        active = min(self._workers, in_flight)
        first, count = (0, _ENDLESS) if self._timed else (stage.span.start, len(stage.span))
        positions = range((worker - first) % active if worker < active else count, count, active)

        progress = Progress()
        schedule = self._schedule(stage, positions, progress, f"{self._seed}/rate/{number}")
        slots = min(len(range(worker, in_flight, active)), len(positions))
        if self._timed and isinstance(
            schedule, schedules.FixedRate | schedules.LinearRate | schedules.ZeroRate
        ):
            planned = schedule.count_before(len(stage.span) / 1e9)
            slots = min(slots, max(len(range(positions.start, planned, active)), 1))
        if self._threads and slots > MOST_THREADS:
            if loaded:
                raise TaskError(
                    WorkerReason.WORKLOAD_FAILED,
                    f"this load needs {slots} threads in one worker, and {MOST_THREADS} is the limit: add "
                    "workers, or make the workload async",
                )
            slots = MOST_THREADS
        ramp = 1 if schedule else max(round(active / stage.opts["startTps"] * 1e9), 1)
        return StageShare(stage, positions, slots, schedule, ramp, progress)

    def _schedule(
        self, stage: Stage, positions: range, progress: Progress, seed: str
    ) -> schedules.Schedule | None:
        opts, seconds = stage.opts, len(stage.span) / 1e9 if self._timed else None
        match stage.kind:
            case "fixed-load":
                return None
            case "fixed-rate":
                return schedules.FixedRate(opts)
            case "fixed-feedback-rate":
                return schedules.FixedFeedbackRate(opts)
            case "linear-rate":
                return schedules.LinearRate(opts, seconds, len(stage.span))
            case "maximum-rate":
                return schedules.MaximumRate(opts, progress, positions.step)
            case "zero-rate":
                if not self._timed:
                    raise TaskError(
                        WorkerReason.WORKER_FAILED, "zero-rate would never reach txNumber: use txDuration"
                    )
                return schedules.ZeroRate()
            case "replay-rate":
                return self._replay(opts, positions)

        from random import Random

        from paceline_sdk.rates import sequences

        if stage.kind == "poisson-rate":
            return sequences.PoissonRate(opts["tps"], Random(seed))
        count = None if self._timed else len(stage.span)
        controller = loading.create_controller(
            stage.kind, opts=opts, duration=seconds, count=count, random=Random(seed), progress=progress
        )
        return sequences.UsersRate(controller, loading.name_of(stage.kind))

    def _replay(self, opts: Mapping[str, Any], positions: range) -> schedules.Schedule:
        from paceline_sdk.rates import replay
        from paceline_sdk.shared import traces

        template = opts["pathTemplate"]
        first, stride = 0, 1
        if traces.is_per_worker(template):
            if not positions:
                # This worker sends nothing, so it needs no trace.
                return schedules.ZeroRate()
            first, stride = positions.start, positions.step
        path = traces.expand(template, self._round.get("index", 0), self._worker)
        return replay.ReplayRate(opts, replay.locate(path, self._caches), first, stride)
