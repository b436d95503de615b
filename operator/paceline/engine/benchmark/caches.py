"""A run's side of its caches.

The run puts a demand for each entry in its own status, and the DataCache's status answers with a grant.
"""

import json
from dataclasses import dataclass

from paceline.api.base import Json
from paceline.api.protocol.assignment_parts import CacheContext
from paceline.api.reasons import Reason, ReportedReason
from paceline.api.references import bind_value
from paceline.api.spec.benchmark import BenchmarkSpec, CacheRequest
from paceline.api.spec.datacache import AccessMode
from paceline.api.status.benchmark import CacheUse
from paceline.api.status.cache import Entry
from paceline.api.status.clones import Source
from paceline.engine.benchmark.run import Run
from paceline.engine.cache.clones import entry_access, optional_strategy, per_run_access, source_for
from paceline.engine.cache.demands import MANIFEST, Answer, answer_to, await_owner, demand_for, manifest_of
from paceline.engine.cache.recipes import Recipes, ResolvedRequest, resolve
from paceline.engine.core.builder import RETRY
from paceline.engine.core.errors import Failure
from paceline.engine.core.reads import Refresh
from paceline.engine.tasks.programs import flatten, lookup_in
from paceline.engine.tasks.specs import Mount


@dataclass(frozen=True)
class GrantedCache:
    """A cache entry that the run has been granted."""

    request: CacheRequest
    resolved: ResolvedRequest
    use: CacheUse
    source: Source
    manifest: Json
    answer: Answer

    @property
    def shared(self) -> bool:
        return self.resolved.spec.mode == "Shared"

    @property
    def access_mode(self) -> AccessMode:
        """The access mode of the one volume that all workers mount, if they share one."""
        if self.request.sharing == "PerRun":
            return per_run_access(self.source, self.resolved.spec.storage, _refused(self.use))
        return entry_access(self.source)

    def clone(self) -> Mount:
        """A mount that gives each pod a clone of its own."""
        request, optional = self.request, optional_strategy(self.source, self.resolved.spec.storage)
        return Mount(
            request.name, source=self.source, key=self.use.key, preload=request.preload, optional=optional
        )

    def context(self, mount: Mount | None) -> CacheContext:
        """What a worker is told about this cache."""
        path = mount.data if mount else None
        return CacheContext(path=path, manifest=self.manifest, shared=self.shared, dirty=self.use.dirty)


def manifest_record(run: Run, cache: str) -> str:
    return run.name(f"cache-{cache}")


def resolve_request(spec: BenchmarkSpec, recipes: Recipes, parameters: Json) -> dict[str, ResolvedRequest]:
    """The recipe, parameters and key of each cache that the spec requests, by the cache's name."""
    lookup = lookup_in(flatten("workerParameters", parameters))
    return {
        request.name: resolve(
            recipes, request.recipe, bind_value(request.parameters, lookup), request.non_identifying
        )
        for request in spec.caches
    }


def acquire_caches(run: Run) -> list[GrantedCache] | None:
    """Demand each of the run's caches. Gives them all once all are granted, and None until then."""
    resolved = resolve_request(run.spec, run.recipes, run.parameters)
    if not run.status.caches:
        run.status.caches = [
            CacheUse(name=name, data_cache=each.data_cache, key=each.key) for name, each in resolved.items()
        ]
    granted: list[GrantedCache | None] = []
    # A Shared volume is a lock. Taking them last, one at a time and in order of name, prevents a deadlock.
    for request in sorted(run.spec.caches, key=lambda each: (resolved[each.name].spec.mode, each.recipe)):
        if resolved[request.name].spec.mode == "Shared" and not all(granted):
            return None
        granted.append(_acquire(run, request, resolved[request.name]))
    return [each for each in granted if each] if all(granted) else None


def can_clone(run: Run, granted: list[GrantedCache]) -> bool:
    """Whether a new task can clone these entries now. Raises if one was deleted or filled again.

    Tasks that are running already have their clones, so only a new one depends on the entries.
    """
    for each in granted:
        if _same_data(each.use, each.answer):
            if each.answer.grant:
                continue
            run.set_progress(each.answer.waiting_for(each.use.data_cache))
            run.tasks.obstacle = each.answer.obstacle(each.use.data_cache) or run.tasks.obstacle
            return False
        run.observed.read(Refresh("DataCache", each.use.data_cache))
        raise Failure(
            Reason.CACHE_LOST, f"the entry of {each.use.data_cache} was deleted while the run needed it"
        )
    return True


def _same_data(use: CacheUse, answer: Answer) -> bool:
    """Compares volumes: a new snapshot of the same volume has the same data, but a second fill does not."""
    source = answer.entry.source if answer.entry else None
    return bool(source and use.source and source.volume == use.source.volume)


def _refused(use: CacheUse) -> set[str]:
    return {each.without for each in use.fallbacks}


def _acquire(run: Run, request: CacheRequest, resolved: ResolvedRequest) -> GrantedCache | None:
    """A cache counts as granted once the run has its own copy of the entry's manifest, in a record."""
    status, observed = run.status, run.observed
    use = next(use for use in status.caches if use.name == request.name)
    demand_id = f"{observed.resource.uid}/{status.run}/{request.name}"
    demand = demand_for(observed, status.demands, demand_id, resolved, run.name("plan"))
    if all(earlier.id != demand_id for earlier in status.demands):
        status.demands.append(demand)
    answer = answer_to(observed, demand)
    entry, grant = answer.entry, answer.grant
    record = manifest_record(run, request.name)
    stored = run.builder.record(record)
    if entry and grant and stored:
        if use.source is None:
            _note_grant(run, use, answer)
            if not use.hit and (not_kept := json.loads(stored[MANIFEST]).get("notKept")):
                use.warning = f"not all that the fill made is in the entry: {not_kept}"
        if use.source is None or _same_data(use, answer):
            use.source = entry.source
    if stored and use.source:
        source = use.source = source_for(use.source, resolved.spec.storage, _refused(use))
        granted = GrantedCache(request, resolved, use, source, json.loads(stored[MANIFEST]), answer)
        one_volume = source.strategy == "Copy" or request.sharing == "PerRun"
        use.one_node = one_volume and granted.access_mode == "ReadWriteOnce"
        return granted
    if grant and (manifest := manifest_of(observed, answer, resolved)):
        run.builder.store(record, run.work_scope, {MANIFEST: json.dumps(manifest)})
    elif grant:
        run.builder.requeue_after(RETRY)
    elif entry and entry.phase == "Filling" and demand_id in entry.waiters:
        use.hit, use.message = False, entry.miss
        _note_remote_warnings(run, use, entry)
    await_owner(run.builder, demand, answer)
    run.tasks.obstacle = answer.obstacle(use.data_cache) or run.tasks.obstacle
    run.set_progress(answer.waiting_for(use.data_cache))
    if entry and entry.progress and status.progress:
        status.progress.activity = "Filling"
        status.progress.done, status.progress.total = entry.progress.done, entry.progress.total
    return None


def _note_grant(run: Run, use: CacheUse, answer: Answer) -> None:
    assert answer.grant and answer.entry
    entry = answer.entry
    use.hit, use.dirty, use.parameters = answer.grant.hit, answer.grant.dirty, entry.parameters
    use.message = None if use.hit else entry.miss
    outcome = "hit" if use.hit else f"miss ({entry.miss})"
    if not use.hit:
        _note_remote_warnings(run, use, entry)
        if entry.pulled:
            use.pulled, outcome = True, f"{outcome}, pulled from the remote cache"
    run.builder.record_event(
        Reason.CACHE_HIT if use.hit else Reason.CACHE_MISS, f"{use.name}: {outcome}, key {use.key:.12}"
    )


def _note_remote_warnings(run: Run, use: CacheUse, entry: Entry) -> None:
    for warning in entry.remote.warnings if entry.remote else ():
        if warning not in (use.remote_warnings or ()):
            use.remote_warnings = [*(use.remote_warnings or ()), warning]
            message = f"{use.name}: {warning.message}"
            run.builder.record_event(ReportedReason(warning.reason), message, warning=True)
