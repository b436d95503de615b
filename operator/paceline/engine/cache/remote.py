"""The steps of a fill that use a remote cache: `pull` comes before all others, and `push` after `seal`.

Built-in tasks talk to the store, so the operator holds no credentials. Nothing that goes wrong here fails a
run: it becomes a warning, and the data is generated as if there were no remote cache.
"""

import json
from collections.abc import Callable

from paceline.api.base import Json
from paceline.api.protocol.assignment import GateAssignment, PullAssignment, PushAssignment
from paceline.api.protocol.assignment_parts import SystemContext
from paceline.api.protocol.remote import LoadedBy, RemoteVolume
from paceline.api.reasons import Reason
from paceline.api.references import Text
from paceline.api.spec.remote import Remote
from paceline.api.status.clones import Source
from paceline.api.status.common import Progress
from paceline.api.status.remote import RemoteState, RemoteWarning
from paceline.engine.cache.attempt import Attempt
from paceline.engine.cache.clones import entry_access, member_sources
from paceline.engine.cache.demands import MANIFEST
from paceline.engine.cache.volume import provide_volume
from paceline.engine.core.errors import Failure
from paceline.engine.core.naming import digest
from paceline.engine.tasks.programs import bind_env, bind_image, step_pod
from paceline.engine.tasks.spec_location import SpecLocation
from paceline.engine.tasks.specs import Mount, Program, TaskSpec, home_path
from paceline_sdk.shared.links import OWN_VOLUME
from paceline_sdk.shared.object_store import folder_of

_MESSAGE_LENGTH = 1000


def wants_pull(attempt: Attempt) -> bool:
    """An attempt that follows a failed pull has that pull's outcome from the start."""
    return attempt.spec.remote is not None and _state(attempt).pull is None


def pull(attempt: Attempt, source: Source) -> None:
    """Go on to `snapshot` with the data, or to `inputs` with volumes that nothing has written to."""
    if attempt.name("manifest") in attempt.observed.records:
        _finish_pull(attempt)
        return
    if problem := _unmounted_folder(attempt):
        _give_up_pull(attempt, problem, written=False)
        return
    if not provide_volume(attempt, source):
        return
    try:
        if not _knows_the_image(attempt) or (results := _run_pulls(attempt, source)) is None:
            return
        pulled = [each for each in results if each["outcome"] == "pulled"]
        if len(pulled) == len(results) and len({each["upload"] for each in pulled}) == 1:
            attempt.entry.bytes, _state(attempt).generated_at = pulled[0]["bytes"], pulled[0]["generatedAt"]
            attempt.builder.store(attempt.name("manifest"), attempt.scope, {MANIFEST: pulled[0]["manifest"]})
            return
    except Failure as failure:
        _give_up_pull(attempt, failure.message, written=True)
        return
    _state(attempt).replace = next(filter(None, (each.get("replace") for each in results)), None)
    if all(each["outcome"] == "absent" for each in results):
        _state(attempt).pull = "Absent"
        attempt.entry.miss = f"{attempt.entry.miss}; the remote cache has none to use"
        attempt.tasks.release()
        attempt.go_to("inputs")
    else:
        problem = _first_problem(results) or "the remote entry changed while its members were pulled"
        _give_up_pull(attempt, problem, written=any(each.get("written") for each in results))


def push(attempt: Attempt, source: Source) -> None:
    """Runs wait for this step, so that no upload disturbs what they measure."""
    state, entry = _state(attempt), attempt.entry
    # A system's data is labelled with the image that loaded it, even if its tag has moved since the pull.
    state.image = entry.images.get("system")
    results: list[Json] | None = []
    problem = _unmounted_folder(attempt)
    if _runs_an_image(attempt) and not state.image:
        problem = "the system's pod did not show its image's digest"
    try:
        if not problem and (results := _run_pushes(attempt, source)) is None:
            return
    except Failure as failure:
        problem = failure.message
    outcomes = {each["outcome"] for each in results or ()}
    if "pushed" in outcomes:
        state.push = "Pushed"
        attempt.builder.record_event(Reason.PUSHED, f"{entry.key:.12} was pushed to {_remote(attempt).url}")
    elif "present" in outcomes:
        state.push = "Present"
    else:
        state.push = "Failed"
        problem = problem or _first_problem(results or []) or "the store has lost a member's list of parts"
        message = _warn(attempt, Reason.REMOTE_PUSH_FAILED, f"the entry was not pushed: {problem}")
        attempt.builder.record_event(Reason.REMOTE_PUSH_FAILED, f"{entry.key:.12}: {message}", warning=True)
    attempt.tasks.release()
    attempt.tasks.obstacle = None
    attempt.go_to("snapshot")


def _finish_pull(attempt: Attempt) -> None:
    entry, record = attempt.entry, attempt.name("manifest")
    images = json.loads(attempt.builder.required_record(record)[MANIFEST])["images"]
    entry.images = {role: str(images[role])[:200] for role in ("system", "generator") if role in images}
    entry.manifest_record, _state(attempt).pull = record, "Pulled"
    attempt.builder.record_event(Reason.PULLED, f"{entry.key:.12} was pulled from {_remote(attempt).url}")
    attempt.tasks.release()
    attempt.go_to("snapshot")


def _give_up_pull(attempt: Attempt, problem: str, *, written: bool) -> None:
    """If a volume may hold a part of the data, only a new attempt, on new volumes, is safe."""
    _state(attempt).pull = "Failed"
    message = _warn(attempt, Reason.REMOTE_PULL_FAILED, f"the remote cache was not used: {problem}")
    if written:
        raise Failure(Reason.REMOTE_PULL_FAILED, message)
    attempt.builder.record_event(
        Reason.REMOTE_PULL_FAILED, f"{attempt.entry.key:.12}: {message}", warning=True
    )
    attempt.tasks.release()
    attempt.go_to("inputs")


def _knows_the_image(attempt: Attempt) -> bool:
    """Only a node can say what a tag stands for, so this starts a container of the image that does nothing.

    Its pod shows the digest even if the image has no such program.
    """
    state, system, timeout = _state(attempt), attempt.spec.system, attempt.spec.start_timeout
    if not system or not _runs_an_image(attempt) or state.image:
        return True
    attempt.set_progress("finding the digest of the system's image")
    spec = TaskSpec(
        name=attempt.name("image"),
        role="the check of the system's image",
        deadline=2 * timeout,
        image=bind_image(system.image, attempt.resolved.values),
        pod=step_pod(system.pod).model_copy(update={"image_pull_policy": system.pod.image_pull_policy}),
        program=Program((Text(("true",)),)),
    )
    if task := attempt.tasks.ensure(spec, timeout):
        if task.digest:
            state.image = task.digest
            task.release()
            return True
        task.assign(GateAssignment(context=SystemContext()))
        task.open_gate()
        task.check()
        attempt.tasks.await_start(task, timeout, "its pod does not show the image's digest")
    return False


def _run_pulls(attempt: Attempt, source: Source) -> list[Json] | None:
    max_age = attempt.spec.retention.max_age
    return _transfer(
        attempt, source, "pull", lambda volume: PullAssignment(remote=volume, max_age=max_age, volumes=[])
    )


def _run_pushes(attempt: Attempt, source: Source) -> list[Json] | None:
    entry = attempt.entry
    common: Json = {
        "upload": digest([attempt.observed.resource.uid, entry.attempt, int(entry.created_at)])[:16],
        "replace": _state(attempt).replace,
        "bytes": entry.bytes,
        "generated_at": int(entry.step_since or 0),
        "volumes": [],
    }
    return _transfer(attempt, source, "push", lambda volume: PushAssignment(remote=volume, **common))


def _transfer(
    attempt: Attempt,
    source: Source,
    verb: str,
    assignment: Callable[[RemoteVolume], PullAssignment | PushAssignment],
) -> list[Json] | None:
    """Run a task for each member, since their volumes may be in different zones. Gives all their results."""
    spec, remote, tasks = attempt.spec, _remote(attempt), attempt.tasks
    assert spec.generator
    # Moving the data may take as long as generating it may.
    limit = spec.start_timeout + spec.generator.timeout
    results, counts = [], []
    for member, own in enumerate(member_sources(source)):
        mount = Mount(OWN_VOLUME, volume=own.volume, read_only=verb == "push", access_mode=entry_access(own))
        task = TaskSpec(
            name=attempt.member_name(verb, member),
            role=f"the {verb}",
            deadline=spec.start_timeout + limit,
            pod=attempt.step_pod.overridden_by(remote.pod),
            env=bind_env(remote.pod, {}),
            mounts=(mount,),
            location=SpecLocation("spec.remote", data_cache=attempt.observed.resource.name),
        )
        status = tasks.task_status(task.name)
        if status and (report := attempt.observed.reports.get(status.name, {}).get(0)):
            status.started_at = status.started_at or attempt.observed.now
            counts += [report.progress] if report.progress else []
        timeout = limit if status and status.started_at else spec.start_timeout
        results.append(tasks.step(task, timeout, assignment(_volume(attempt, source, member))))
    summary = "pulling from the remote cache" if verb == "pull" else "pushing to the remote cache"
    attempt.set_progress(summary)
    if total := sum(each.total or 0 for each in counts):
        done = sum(each.done or 0 for each in counts)
        attempt.entry.progress = Progress(summary=f"{summary}, {done / total:.0%}", done=done, total=total)
    return None if None in results else list(filter(None, results))


def _volume(attempt: Attempt, source: Source, member: int) -> RemoteVolume:
    remote, system, loaded_by = _remote(attempt), attempt.spec.system, None
    if system:
        command = None if _runs_an_image(attempt) else system.local.command or system.command
        loaded_by = LoadedBy(image=_state(attempt).image, program=_program(attempt, command))
    return RemoteVolume(
        url=remote.url,
        root=home_path(f"volumes/{OWN_VOLUME}"),
        data_cache=attempt.observed.resource.name,
        key=attempt.entry.key,
        scope=remote.scope,
        system=loaded_by,
        member=member,
        members=source.replicas or 1,
    )


def _program(attempt: Attempt, command: list[str] | None) -> str | None:
    """None if the name refers to more than parameters, as that of a program on the volume does."""
    if not command or "$(" in command[0].replace("$(parameters.", ""):
        return None
    return bind_image(command[0], attempt.resolved.values)


def _runs_an_image(attempt: Attempt) -> bool:
    return attempt.spec.system is not None and attempt.observed.platform.backend == "cluster"


def _unmounted_folder(attempt: Attempt) -> str | None:
    """A push into a container's own file system would seem to succeed."""
    remote = _remote(attempt)
    if attempt.observed.platform.backend == "cluster" and (folder := folder_of(remote.url)):
        mounts = (str(each.get("mountPath")) for each in remote.pod.volume_mounts or ())
        if not any(map(folder.is_relative_to, mounts)):
            return f"on a cluster, {remote.url} must be in one of remote.pod.volumeMounts"
    return None


def _first_problem(results: list[Json]) -> str | None:
    return next((str(each["message"]) for each in results if each["outcome"] == "failed"), None)


def _warn(attempt: Attempt, reason: Reason, message: str) -> str:
    _state(attempt).warnings.append(RemoteWarning(reason=reason, message=message[:_MESSAGE_LENGTH]))
    return message[:_MESSAGE_LENGTH]


def _state(attempt: Attempt) -> RemoteState:
    attempt.entry.remote = attempt.entry.remote or RemoteState()
    return attempt.entry.remote


def _remote(attempt: Attempt) -> Remote:
    assert attempt.spec.remote
    return attempt.spec.remote
