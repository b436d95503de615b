"""Reconciling a DataCache. This is the only place where entries are created, granted and evicted."""

from paceline.api.reasons import AnyReason, Reason, ReportedReason
from paceline.api.status.cache import DataCacheStatus, Entry
from paceline.api.status.common import Demand, Progress
from paceline.engine.cache import fill
from paceline.engine.cache.attempt import Attempt
from paceline.engine.cache.clones import member_sources
from paceline.engine.cache.eviction import evictions, outlived
from paceline.engine.cache.file_owner import check_file_owner
from paceline.engine.cache.grants import PendingDemand, grant, holds_an_input, pending_demands, release_users
from paceline.engine.cache.integrity import check_data
from paceline.engine.cache.repair import inspect
from paceline.engine.cache.strategy_retry import retry_rejected
from paceline.engine.cache.volume import MANY_NODES
from paceline.engine.cache.warming import Requests, read_requests
from paceline.engine.core.actions import Decision
from paceline.engine.core.builder import DecisionBuilder
from paceline.engine.core.causes import Cause
from paceline.engine.core.conditions import set_conditions
from paceline.engine.core.errors import Failure
from paceline.engine.core.state import ObservedState
from paceline.engine.tasks.closed_ports import with_closed_ports
from paceline.engine.tasks.task_set import delete_untracked_tasks

_FAILURES_SHOWN = 3
# After these failures, the next fill shows the message as the cause of its miss.
_DISCARDED = (Reason.ENTRY_LOST, Reason.ENTRY_DAMAGED, Reason.USER_CHANGED)
# These failures are not the recipe's fault, so those who wait get a new fill and do not fail.
_RETRIABLE = (Reason.ABANDONED, Reason.CLONE_REFUSED, Reason.REMOTE_PULL_FAILED, *_DISCARDED)
# After these, the next attempt does not try the remote cache again.
_CONTINUED = (Reason.CLONE_REFUSED, Reason.REMOTE_PULL_FAILED)


def reconcile_cache(observed: ObservedState) -> Decision:
    builder = DecisionBuilder(observed)
    status = DataCacheStatus.model_validate(observed.resource.status)
    requests = read_requests(builder, status.demands)
    demands: dict[str, list[PendingDemand]] = {}
    for pending in pending_demands(observed):
        demands.setdefault(pending.demand.key, []).append(pending)
    for entry in list(status.entries):
        _reconcile_entry(Attempt(builder, entry), status, demands.get(entry.key, []))
    # Evict before granting, so that an entry past its maxAge is not granted.
    excess = _evict(builder, status, requests, set(demands))
    for entry in status.entries:
        usable = entry.phase == "Ready" and not entry.suspected_at
        if usable and not (requests.spec and outlived(builder, entry, requests.spec.retention)):
            grant(builder, status, entry, demands.get(entry.key, []))
    for key, waiting in demands.items():
        _start_fill(builder, status, key, waiting)
    _forget_failures(status, demands)
    theirs = [
        each
        for each in status.demands
        if each.agent in observed.agents and each.data_cache == observed.resource.name
    ]
    status.demands = [*(need for entry in status.entries for need in entry.needs), *theirs, *requests.demands]
    status.demands.sort(key=lambda demand: demand.id)
    _collect_garbage(builder, status)
    _summarize(observed, status, requests.problem, excess, requests.eager)
    return builder.finish(status)


def _reconcile_entry(attempt: Attempt, status: DataCacheStatus, demands: list[PendingDemand]) -> None:
    entry, observed = attempt.entry, attempt.observed
    release_users(attempt.builder, entry, demands)
    ours = entry.agent not in observed.agents
    try:
        if entry.phase != "Failed":
            check_file_owner(attempt, demands)
        if entry.phase == "Filling" and ours:
            _continue_fill(attempt, status, demands)
        elif entry.phase == "Filling":
            entry.waiters = [pending.demand.id for pending in demands]
        elif entry.phase == "Ready":
            retry_rejected(attempt, demands)
            inspect(attempt, asked_for=bool(demands))
            check_data(attempt, demands)
            _note_obstacle(attempt)
    except Failure as failure:
        _fail(attempt, with_closed_ports(failure, observed, entry.tasks))
    if ours:
        attempt.tasks.clean_up_released()
        if entry.phase != "Filling" and not entry.tasks:
            entry.needs, entry.agent = [], None


def _continue_fill(attempt: Attempt, status: DataCacheStatus, demands: list[PendingDemand]) -> None:
    entry, observed = attempt.entry, attempt.observed
    if entry.agent != observed.platform.agent:
        raise Failure(Reason.ABANDONED, "the process that filled it has gone")
    renewing = entry.fill_seconds is not None
    if any(pending.demand.agent == entry.agent for pending in demands) or renewing:
        entry.unwanted_since = None
    else:
        entry.unwanted_since = entry.unwanted_since or observed.now
        if attempt.builder.reached_or_requeue(entry.unwanted_since + observed.platform.fill_grace_period):
            raise Failure(Reason.ABANDONED, "the run that asked for it has gone")
    if not renewing:
        entry.waiters = [pending.demand.id for pending in demands]
    fill.advance(
        attempt, demands, {each.key: each.identity for each in status.entries if each.phase == "Ready"}
    )
    _note_obstacle(attempt)


def _note_obstacle(attempt: Attempt) -> None:
    entry, obstacle = attempt.entry, attempt.tasks.obstacle or attempt.builder.outage
    entry.reason, entry.message = (obstacle.reason, obstacle.message) if obstacle else (None, None)


def _fail(attempt: Attempt, failure: Failure) -> None:
    """Mark the entry as Failed. The demands that waited for it fail too, unless the reason is retriable."""
    entry = attempt.entry
    entry.phase, entry.reason, entry.message = "Failed", failure.reason, failure.message
    entry.users = []
    if failure.reason in _RETRIABLE:
        entry.waiters = []
    entry.progress, entry.source, entry.candidate, entry.bytes = None, None, None, None
    attempt.tasks.release()
    attempt.builder.record_event(failure.reason, f"{entry.key:.12}: {failure.message}", warning=True)


def _start_fill(
    builder: DecisionBuilder, status: DataCacheStatus, key: str, demands: list[PendingDemand]
) -> None:
    observed = builder.observed
    last = next((entry for entry in status.entries if entry.key == key), None)
    # A key has one fill at a time, so a failed attempt's pods must end first.
    if last and (last.phase != "Failed" or last.tasks):
        return
    # Keep the failed entry until its inputs have taken their grants back: they learn of a bad clone from it.
    if last and last.reason == Reason.BAD_CLONE and holds_an_input(observed, last):
        return
    spent = last.waiters if last else []
    if not any(
        pending.demand.id not in spent and pending.demand.agent == observed.platform.agent
        for pending in demands
    ):
        return
    if last:
        status.entries.remove(last)
    status.attempts += 1
    waiters = [pending.demand.id for pending in demands]
    status.entries.append(
        Entry(
            key=key,
            attempt=status.attempts,
            created_at=observed.now,
            waiters=waiters,
            miss=last.message if last and last.reason in _DISCARDED else None,
            assigned_user=observed.platform.cluster_assigns_user,
            copied_inputs=last.copied_inputs if last and last.reason == Reason.CLONE_REFUSED else [],
            remote=last.remote if last and last.reason in _CONTINUED else None,
            agent=observed.platform.agent,
        )
    )
    builder.requeue_after(0)


def _evict(
    builder: DecisionBuilder, status: DataCacheStatus, requests: Requests, demanded: set[str]
) -> str | None:
    """Remove evicted entries from the status, which is committed before their storage is deleted."""
    if requests.spec is None:
        return None
    found = evictions(builder, status.entries, requests.spec.retention, demanded, requests.evictions)
    for entry in [entry for entry in status.entries if entry.key in found.reasons]:
        status.entries.remove(entry)
        status.evictions += 1
        builder.record_event(Reason.EVICTED, f"{entry.key:.12} was evicted for {found.reasons[entry.key]}")
    return found.excess


def _forget_failures(status: DataCacheStatus, demands: dict[str, list[PendingDemand]]) -> None:
    """Drop the failed entries that nobody waits for, except the last few that show a fault in the recipe."""
    settled = [
        each
        for each in status.entries
        if each.phase == "Failed" and not each.tasks and each.key not in demands
    ]
    shown = [entry for entry in settled if entry.reason not in _RETRIABLE][-_FAILURES_SHOWN:]
    status.entries = [entry for entry in status.entries if entry not in settled or entry in shown]


def _collect_garbage(builder: DecisionBuilder, status: DataCacheStatus) -> None:
    scopes: set[str] = set()
    refused: set[str] = set()
    # A large record is stored in parts whose names start with its own, so these are matched as prefixes.
    names = tuple(demand.record for demand in status.demands)
    for entry in status.entries:
        attempt = Attempt(builder, entry)
        scopes.add(attempt.log_scope)
        if entry.phase != "Failed" or entry.tasks:
            scopes.add(attempt.scope)
        if entry.phase == "Filling":
            scopes.add(attempt.work_scope)
        if entry.source and not entry.source.read_write_many:
            refused.add(attempt.name(MANY_NODES))
    sources = (each for entry in status.entries for each in (entry.source, entry.candidate) if each)
    in_use = {member.snapshot for source in sources for member in member_sources(source)}
    snapshots = builder.observed.snapshots

    def is_wanted(name: str, scope: str) -> bool:
        if name in snapshots:
            return name in in_use
        return name not in refused and (scope in scopes or name.startswith(names))

    builder.collect_garbage(is_wanted)
    delete_untracked_tasks(builder, (task_status for entry in status.entries for task_status in entry.tasks))


def _summarize(
    observed: ObservedState,
    status: DataCacheStatus,
    problem: Cause | None,
    excess: str | None,
    eager: Demand | None,
) -> None:
    """Set the status' totals, message and conditions."""
    ready = [entry for entry in status.entries if entry.phase == "Ready"]
    status.ready, status.bytes = len(ready), sum(entry.bytes or 0 for entry in ready)
    filling = next((entry for entry in status.entries if entry.phase == "Filling"), None)
    status.progress = (filling.progress or Progress(summary="starting")) if filling else None
    default = next((entry for entry in status.entries if eager and entry.key == eager.key), None)
    if eager and default and default.phase == "Failed" and eager.id in default.waiters:
        problem = Cause(
            ReportedReason(default.reason or Reason.FILL_FAILED), default.message or "", final=True
        )
    elif eager and not (default and default.phase == "Ready"):
        obstacle = (
            f": {default.message}" if default and default.phase == "Filling" and default.message else ""
        )
        problem = Cause(Reason.FILLING, f"the default entry is not ready yet{obstacle}")
    reason: AnyReason = Reason.VALID
    status.message = None
    if problem:
        reason, status.message = problem.reason, problem.message
    elif excess:
        reason, status.message = (
            Reason.RETENTION_EXCEEDED,
            f"{excess} is exceeded, but every entry left is in use",
        )
    truths = {
        "Ready": problem is None,
        "Reconciling": problem is not None and not problem.final,
        "Stalled": problem is not None and problem.final,
    }
    set_conditions(observed, status, truths, reason, status.message or "")
