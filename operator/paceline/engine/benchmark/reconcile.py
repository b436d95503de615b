"""One reconcile of a Benchmark: choose its current run, and apply each rule to that run in order."""

from dataclasses import dataclass, replace

from paceline.api.base import Json
from paceline.api.reasons import Reason
from paceline.api.results.round import RoundSummary
from paceline.api.spec.benchmark import HISTORY_LIMIT, QUIET_FIELDS
from paceline.api.status.benchmark import BenchmarkStatus
from paceline.api.status.common import END_PHASES, Outcome, PastRun
from paceline.engine.archiving import Archiving, upload_goes_first, with_waiting_runs
from paceline.engine.base_run import kept_scope, starting_tags
from paceline.engine.benchmark.admission import admit
from paceline.engine.benchmark.clone_fallback import fall_back
from paceline.engine.benchmark.finish import finish_run, verdict
from paceline.engine.benchmark.items.cursor import advance_to_verdict, begin_plan
from paceline.engine.benchmark.plan import files_hash, freeze
from paceline.engine.benchmark.run import Run
from paceline.engine.cache.keys import key_of
from paceline.engine.core.actions import Decision
from paceline.engine.core.builder import DecisionBuilder
from paceline.engine.core.conditions import set_conditions
from paceline.engine.core.files_from import hash_changed
from paceline.engine.core.state import ObservedState
from paceline.engine.tasks.bundles import spec_bundle_is_stored
from paceline.engine.tasks.refused_claims import ClaimRefused
from paceline.engine.tasks.task_set import delete_untracked_tasks


@dataclass(frozen=True)
class _Context:
    """What the rules work on. The properties follow the status as earlier rules change it."""

    run: Run
    spec_changed: bool
    """The spec or its `filesFrom` differs from what the run started with."""
    abandoned: bool
    archiving: Archiving

    @property
    def status(self) -> BenchmarkStatus:
        return self.run.status

    @property
    def spec(self) -> Json:
        """The resource's current spec, and not the run's frozen one."""
        return self.run.observed.resource.spec

    @property
    def suspended(self) -> bool:
        return bool(self.spec.get("suspend"))

    @property
    def stale(self) -> bool:
        """The run does not answer the current spec. A superseded run stays so if the change is undone."""
        return self.spec_changed or self.status.reason == Reason.SUPERSEDED

    @property
    def ended(self) -> bool:
        return self.status.phase in END_PHASES

    @property
    def in_flight(self) -> bool:
        return self.status.spec_hash is not None and not self.ended

    @property
    def drained(self) -> bool:
        """The run has ended, and none of its tasks is left."""
        return self.ended and not self.status.tasks and not self.run.observed.tasks

    @property
    def next_run_wanted(self) -> bool:
        return self.stale and not self.suspended


def reconcile_benchmark(observed: ObservedState, *, abandoned: bool = False) -> Decision:
    """`abandoned` is for a run whose controller has died, so that no task can be started for it."""
    archiving = Archiving(observed)
    builder, stored = DecisionBuilder(archiving.rest), _read_status(observed)
    last = _Context(Run(builder, stored), _spec_changed(observed, stored), abandoned, archiving)
    context = _start_next_run(last) if _next_run_can_start(last) else last
    for rule in _RULES:
        rule(context)
    return _decision(builder, context.status)


def hash_of(spec: Json) -> str:
    """It hashes the spec as it was written, so a default that a later release adds starts no run."""
    return key_of({name: value for name, value in spec.items() if name not in QUIET_FIELDS})[:16]


def _advance_run(context: _Context) -> None:
    if context.in_flight:
        context.run.proceed(lambda: _advance(context.run), superseded=context.next_run_wanted)


def _finish_ending_run(context: _Context) -> None:
    if context.in_flight and context.status.ending:
        finish_run(context.run, abandoned=context.abandoned)


def _show_start_obstacle(context: _Context) -> None:
    obstacle = context.run.tasks.obstacle
    if context.in_flight and not context.status.ending and obstacle and not obstacle.slow:
        context.run.set_progress(obstacle.reason)


def _delete_unneeded_tasks(context: _Context) -> None:
    context.run.tasks.clean_up_released()
    delete_untracked_tasks(context.run.builder, context.status.tasks)


def _release_caches_and_admission(context: _Context) -> None:
    if context.drained:
        context.status.demands, context.status.admission = [], None


def _archive_ended_runs(context: _Context) -> None:
    context.archiving.advance(context.status, context.run.builder)


def _trim_history(context: _Context) -> None:
    """The run whose parameters the spec replays stays, even beyond the limit, as do those that wait."""
    history, replayed = context.status.history, context.spec.get("parametersFrom", "")
    room = int(context.spec.get("historyLimit") or HISTORY_LIMIT) - 1
    kept = [*history[:room], *(past for past in history[room:] if past.parameters_record == replayed)]
    context.status.history = with_waiting_runs(context.run.builder, context.status, kept)


def _collect_garbage(context: _Context) -> None:
    # While rounds run, records are only added, so looking at each of them would be wasted work.
    if context.status.phase == "Running":
        return
    run = context.run
    kept = {run.kept_scope, *(kept_scope(past.run) for past in run.status.history)}
    scopes = kept if context.ended else {*kept, run.work_scope}
    run.builder.collect_garbage(lambda _, scope: scope in scopes)


def _set_conditions(context: _Context) -> None:
    """An ended run says nothing about a spec that it did not start from."""
    finished, passed = context.ended and not context.stale, context.status.phase == "Succeeded"
    idle = context.stale and context.suspended and not context.in_flight
    truths = {
        "Ready": finished and passed,
        "Reconciling": not finished and not idle,
        "Stalled": finished and not passed,
        "Finished": finished,
    }
    set_conditions(context.run.observed, context.status, truths, *_condition_reason(context, idle=idle))
    context.archiving.set_condition(context.status)


def _requeue_for_next_run(context: _Context) -> None:
    if context.drained and context.next_run_wanted:
        context.run.builder.requeue_after(0)


_RULES = (
    _advance_run,
    _finish_ending_run,
    _show_start_obstacle,
    _delete_unneeded_tasks,
    _release_caches_and_admission,
    _archive_ended_runs,
    _trim_history,
    _collect_garbage,
    _set_conditions,
    _requeue_for_next_run,
)


def _read_status(observed: ObservedState) -> BenchmarkStatus:
    """A round's summary never changes once it is in the status, so each is validated only once."""
    stored = observed.resource.status
    rounds, known = stored.get("rounds", []), observed.once("summaries", list[RoundSummary])
    known.extend(map(RoundSummary.model_validate, rounds[len(known) :]))
    status = BenchmarkStatus.model_validate(stored | {"rounds": []})
    status.rounds = known[: len(rounds)]
    return status


def _spec_hash(observed: ObservedState) -> str:
    return observed.once("spec's hash", lambda: hash_of(observed.resource.spec))


def _spec_changed(observed: ObservedState, status: BenchmarkStatus) -> bool:
    if _spec_hash(observed) != status.spec_hash:
        return True
    return status.files_hash is not None and hash_changed(status.files_hash, files_hash(observed))


def _next_run_can_start(last: _Context) -> bool:
    first = last.status.spec_hash is None
    return last.next_run_wanted and (first or (last.drained and not last.status.demands))


def _start_next_run(context: _Context) -> _Context:
    builder, last = context.run.builder, context.status
    earlier = [PastRun.model_validate(last.dump())] if last.spec_hash else []
    builder.record_event(Reason.RUN_STARTED, f"run {last.run + 1} started")
    status = BenchmarkStatus(
        run=last.run + 1,
        tags=starting_tags(builder.observed.resource.spec),
        spec_hash=_spec_hash(builder.observed),
        started_at=builder.observed.now,
        conditions=last.conditions,
        history=earlier + last.history,
        clean=last.clean,
        archive=last.archive,
    )
    return replace(context, run=Run(builder, status), spec_changed=False)


def _advance(run: Run) -> Outcome | None:
    """Freeze the plan, get admitted, and work through the plan. Gives the verdict once there is one."""
    if run.status.phase == "Queued":
        if run.status.admission is None and upload_goes_first(run.builder, run.status):
            run.set_progress("waiting for the upload to the archive")
            return None
        # A run that waits for its bundle must not hold a place in the admission queue meanwhile.
        if run.name("plan") not in run.observed.records and not spec_bundle_is_stored(run.tasks):
            return None
        if not admit(run, frozen=freeze(run)):
            return None
        run.status.phase, run.status.tags = "Preparing", run.spec.tags or None
        begin_plan(run)
    try:
        return verdict(run) if advance_to_verdict(run) else None
    except ClaimRefused as refused:
        fall_back(run, refused)
        return None


def _condition_reason(context: _Context, *, idle: bool) -> tuple[str, str]:
    status = context.status
    if idle:
        return Reason.SUSPENDED, "no run starts while spec.suspend is true"
    if context.stale and context.ended:
        return Reason.QUEUED, f"the next run starts once the pods of run {status.run} have ended"
    return status.reason or status.phase, status.message or ""


def _decision(builder: DecisionBuilder, status: BenchmarkStatus) -> Decision:
    """A missing cursor is added only with another change.

    The CRD of release 0.1.0 drops that field. If it is still installed, each write would cause the next.
    """
    stored = builder.observed.resource.status
    if status.cursor and "cursor" not in stored:
        unchanged = builder.finish(status.model_copy(update={"cursor": None}), growing="rounds")
        if unchanged.status == stored:
            return unchanged
    return builder.finish(status, growing="rounds")
