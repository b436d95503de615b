"""The steps of a fill: recipe, inputs, generate, stop, seal, snapshot and verify. Then the entry is Ready.

With a remote cache there are two more, which are in `remote`.
"""

import json

from paceline.api.base import Json
from paceline.api.protocol.assignment import SealAssignment
from paceline.api.protocol.assignment_parts import Seal
from paceline.api.reasons import Reason
from paceline.api.results import records
from paceline.api.status.clones import Source
from paceline.engine.cache.attempt import REQUEST, Attempt
from paceline.engine.cache.clones import member_sources
from paceline.engine.cache.demands import MANIFEST
from paceline.engine.cache.generate import OUTPUTS, generate, hold_inputs, stop_members
from paceline.engine.cache.grants import PendingDemand
from paceline.engine.cache.keys import differences, for_status, shown
from paceline.engine.cache.recipes import dump_recipes, gather, load_recipes
from paceline.engine.cache.remote import pull, push, wants_pull
from paceline.engine.cache.repair import missing_volume
from paceline.engine.cache.strategy import take_snapshot, verify
from paceline.engine.cache.volume import new_source, provide_volume
from paceline.engine.core.errors import Failure
from paceline.engine.core.reads import ReadRecord
from paceline.engine.tasks.bundles import bundle_is_stored
from paceline.engine.tasks.refused_claims import ClaimRefused
from paceline.engine.tasks.specs import Mount, TaskSpec, home_path
from paceline_sdk.shared.links import OWN_VOLUME


def advance(attempt: Attempt, demands: list[PendingDemand], identities: dict[str, dict[str, str]]) -> None:
    """Work on the fill's current step. `identities` has the Ready entries' identities, by key, to explain the
    miss."""
    entry = attempt.entry
    if entry.step == "recipe":
        _freeze(attempt, demands, identities)
        return
    source = entry.source
    assert source, "the recipe step sets it"
    if entry.step == "pull":
        pull(attempt, source)
        return
    if entry.step == "inputs":
        if hold_inputs(attempt) is None or not _has_bundle(attempt) or not provide_volume(attempt, source):
            return
        if entry.shared:
            _become_ready(attempt)
        else:
            attempt.go_to("generate")
        return
    if lost := missing_volume(attempt.observed, source):
        raise Failure(Reason.VOLUME_LOST, f"the volume {lost} was deleted during the fill")
    for each in member_sources(source):
        if problem := attempt.observed.volumes[each.volume].problem:
            raise Failure(Reason.VOLUME_FAILED, problem)
    if entry.step == "generate":
        _generate(attempt, source)
    elif entry.step == "stop":
        stop_members(attempt)
    elif entry.step == "seal":
        _seal(attempt, source)
    elif entry.step == "push":
        push(attempt, source)
    elif entry.step == "snapshot":
        # Wait until no task has the volume mounted. Its data must be at rest, and some drivers require that.
        if not entry.tasks:
            take_snapshot(attempt, source)
    elif verify(attempt, source):
        _become_ready(attempt)


def _freeze(attempt: Attempt, demands: list[PendingDemand], identities: dict[str, dict[str, str]]) -> None:
    """Store the fill's own copy of the recipe, since the run that asked for the entry may be deleted."""
    entry, observed = attempt.entry, attempt.observed
    attempt.set_progress("starting")
    if attempt.name("recipe") not in observed.records:
        for pending in demands:
            if files := observed.read(ReadRecord(pending.demand.record, pending.holder.uid)):
                recipes = gather([observed.resource.name], load_recipes(files[records.RECIPES]).__getitem__)
                request = {
                    "parameters": json.loads(pending.demand.parameters),
                    "nonIdentifying": pending.demand.non_identifying,
                }
                files = {records.RECIPES: dump_recipes(recipes), REQUEST: json.dumps(request)}
                attempt.builder.store(attempt.name("recipe"), attempt.scope, files)
                return
        if demands:
            raise Failure(
                Reason.RECORD_LOST, f"the record {demands[0].demand.record}, with the recipe, was deleted"
            )
        return
    resolved = attempt.resolved
    entry.parameters, entry.identity = for_status(resolved.parameters), shown(resolved.identity)
    entry.shared = attempt.spec.mode == "Shared"
    entry.miss = entry.miss or _explain_miss(entry.identity, identities)
    entry.source = new_source(attempt)
    attempt.builder.record_event(Reason.FILLING, f"filling {entry.key:.12}: {entry.miss}")
    attempt.go_to("pull" if wants_pull(attempt) else "inputs")


def _has_bundle(attempt: Attempt) -> bool:
    stored = bundle_is_stored(attempt.tasks, attempt.spec.generator_bundle)
    if not stored:
        attempt.set_progress("waiting for the bundle")
    return stored


def _explain_miss(identity: dict[str, str], identities: dict[str, dict[str, str]]) -> str:
    if not identities:
        return "the cache has no entry"
    key, found = min(
        ((key, differences(identity, other)) for key, other in identities.items()),
        key=lambda each: len(each[1]),
    )
    more = f", and {len(found) - 3} more" if len(found) > 3 else ""
    return f"against the nearest entry, {key:.12}: {'; '.join(found[:3])}{more}"


def _generate(attempt: Attempt, source: Source) -> None:
    try:
        generate(attempt, source)
    except ClaimRefused as refused:
        # Some generators may have begun, so only a new attempt, on a new volume, is safe.
        attempt.entry.copied_inputs.append(name := refused.mount.name)
        message = f"the fill starts again, and copies its input {name}: {refused.message}"
        raise Failure(Reason.CLONE_REFUSED, message) from None


def _seal(attempt: Attempt, source: Source) -> None:
    """Each member's volume gets a manifest of its own. The first one's is the entry's."""
    entry = attempt.entry
    sealed = [_manifest_of(attempt, *each) for each in enumerate(member_sources(source))]
    if len(manifests := list(filter(None, sealed))) < len(sealed):
        attempt.set_progress("writing the manifest")
        return
    sizes = [manifest["content"]["bytes"] for manifest in manifests]
    # Empty files are valid output of a generator. A system leaves some, such as locks, even if it saved
    # nothing.
    if attempt.spec.system and not all(sizes):
        raise Failure(Reason.EMPTY_VOLUME, _why_empty(attempt))
    for not_kept in dict.fromkeys(filter(None, (manifest.get("notKept") for manifest in manifests))):
        attempt.builder.record_event(Reason.NOT_KEPT, f"{entry.key:.12}: {not_kept}", warning=True)
    entry.manifest_record, entry.bytes = attempt.name("manifest"), sum(sizes)
    attempt.tasks.release()
    attempt.go_to("push" if attempt.spec.remote and attempt.spec.remote.push else "snapshot")


def _manifest_of(attempt: Attempt, member: int, source: Source) -> Json | None:
    """The manifest of one volume, or None until it is stored."""
    name, system = attempt.member_name("manifest", member), attempt.spec.system
    if stored := attempt.builder.record(name):
        return dict(json.loads(stored[MANIFEST]))
    timeout = attempt.spec.start_timeout
    spec = TaskSpec(
        name=attempt.member_name("seal", member),
        role="writing the manifest",
        deadline=2 * timeout,
        pod=attempt.step_pod,
        mounts=(Mount(OWN_VOLUME, volume=source.volume),),
    )
    seal = Seal(
        root=home_path(f"volumes/{OWN_VOLUME}"),
        manifest=_manifest(attempt) | ({"member": member} if source.replicas else {}),
        mount_path=system.mount_path if system else None,
    )
    try:
        result = attempt.tasks.step(spec, timeout, SealAssignment(seal=seal))
    except Failure as failure:
        if failure.reason != Reason.EMPTY_VOLUME:
            raise
        raise Failure(failure.reason, _why_empty(attempt)) from None
    if result is not None:
        attempt.builder.store(name, attempt.scope, {MANIFEST: result["manifest"]})
    return None


def _why_empty(attempt: Attempt) -> str:
    if attempt.spec.system:
        return (
            "the system would come back without its data: it left nothing on its volume. "
            "Check that it saves when it stops, and does so in mountPath or $(cache.path)"
        )
    return (
        "the generator left nothing on its volume. Check that it writes below context.path or $(cache.path)"
    )


def _manifest(attempt: Attempt) -> Json:
    entry, resolved = attempt.entry, attempt.resolved
    return {
        "version": 1,
        "dataCache": resolved.data_cache,
        "key": entry.key,
        "parameters": resolved.parameters,
        "identifying": sorted(resolved.identifying),
        "inputs": {name: each.key for name, each in resolved.inputs.items()},
        "images": entry.images,
        "createdAt": entry.dump()["createdAt"],
        "seconds": round((entry.step_since or 0) - entry.created_at, 3),
        "outputs": json.loads(attempt.builder.required_record(attempt.name("outputs"))[OUTPUTS]),
    }


def _become_ready(attempt: Attempt) -> None:
    entry = attempt.entry
    assert entry.source
    entry.phase, entry.step, entry.step_since, entry.progress = "Ready", None, None, None
    entry.fill_seconds = entry.fill_seconds or round(attempt.observed.now - entry.created_at, 3)
    how = "shared" if entry.shared else f"cloned by {entry.source.strategy}"
    attempt.builder.record_event(Reason.ENTRY_READY, f"{entry.key:.12} is ready, and is {how}")
