"""The steps of a fill that write the data: getting the inputs, running the generator, and stopping the
system."""

import json
from dataclasses import replace

from paceline.api.base import Json
from paceline.api.protocol.assignment import GateAssignment, GenerateAssignment
from paceline.api.protocol.assignment_parts import (
    CacheContext,
    GeneratorCommandContext,
    GeneratorContext,
    ModuleGenerator,
    SystemAddress,
)
from paceline.api.reasons import Reason
from paceline.api.references import references
from paceline.api.spec.datacache import Generator
from paceline.api.status.clones import Source
from paceline.api.status.common import Progress
from paceline.engine.cache.attempt import Attempt
from paceline.engine.cache.clones import member_sources, optional_strategy, source_for
from paceline.engine.cache.demands import answer_to, await_owner, demand_for, manifest_of
from paceline.engine.core.errors import Failure
from paceline.engine.tasks.addresses import (
    address_values,
    lasting_addresses,
    member_values,
    names_members,
    needs_lasting_addresses,
    system_address,
)
from paceline.engine.tasks.members import address_of, member_title, run_system, stop_system, system_task
from paceline.engine.tasks.programs import (
    bind_env,
    bind_image,
    command_env,
    command_program,
    worker_values,
)
from paceline.engine.tasks.slow_calls import failure_note, progress_note
from paceline.engine.tasks.spec_location import SpecLocation
from paceline.engine.tasks.specs import LastingAddress, Mount, TaskSpec
from paceline.engine.tasks.task import STATUS_LAG, Task
from paceline_sdk.shared.links import OWN_VOLUME

OUTPUTS = "outputs.json"
_SYSTEM = "the system"


def hold_inputs(attempt: Attempt) -> tuple[list[Mount], dict[str, CacheContext]] | None:
    """Demand the entry's inputs, and return their mounts and contexts once all are granted."""
    entry, observed = attempt.entry, attempt.observed
    inputs = attempt.resolved.inputs
    entry.needs = [
        demand_for(
            observed,
            entry.needs,
            f"{observed.resource.uid}/{entry.attempt}/{name}",
            resolved,
            attempt.name("recipe"),
        )
        for name, resolved in inputs.items()
    ]
    mounts, contexts = [], {}
    for (name, resolved), demand in zip(inputs.items(), entry.needs, strict=True):
        answer = answer_to(observed, demand)
        await_owner(attempt.builder, demand, answer)
        manifest = manifest_of(observed, answer, resolved) if answer.grant else None
        if answer.entry and manifest:
            assert answer.entry.source
            source, storage = answer.entry.source, resolved.spec.storage
            source = source_for(source, storage, [source.strategy] if name in entry.copied_inputs else [])
            optional = optional_strategy(source, storage)
            mounts.append(Mount(name, source=source, key=demand.key, read_only=True, optional=optional))
            contexts[name] = CacheContext(path=mounts[-1].data, manifest=manifest, shared=False, dirty=False)
        else:
            attempt.set_progress(answer.waiting_for(resolved.data_cache))
            attempt.tasks.obstacle = answer.obstacle(resolved.data_cache) or attempt.tasks.obstacle
    return (mounts, contexts) if len(mounts) == len(inputs) else None


def generate(attempt: Attempt, source: Source) -> None:
    if attempt.name("outputs") in attempt.observed.records:
        attempt.tasks.release([attempt.name("generate")])
        attempt.go_to("stop")
        return
    inputs = hold_inputs(attempt)
    if inputs is None:
        raise Failure(Reason.CACHE_LOST, "an input was deleted while the fill needed it")
    mounts, contexts = inputs
    spec, generator = attempt.spec, attempt.spec.generator
    assert generator
    values = attempt.resolved.values | worker_values(generator.workers)
    values |= {f"inputs.{mount.name}.path": mount.data for mount in mounts}
    path, address = None, None
    if spec.system:
        if (started := _start_system(attempt, source)) is None:
            return
        address, values = started[0], values | started[1]
    else:
        mounts.append(Mount(OWN_VOLUME, volume=source.volume))
        path = values["cache.path"] = mounts[-1].data
    task_spec = TaskSpec(
        name=attempt.name("generate"),
        role="the generator",
        deadline=2 * spec.start_timeout + generator.timeout,
        workers=generator.workers,
        image=bind_image(generator.image, values),
        pod=generator.pod,
        env=(command_env(values) if generator.command else {}) | bind_env(generator.pod, values),
        mounts=tuple(mounts),
        bundle=generator.bundle,
        program=command_program(generator.command, values, generator.files),
        location=SpecLocation("spec.generator", data_cache=attempt.observed.resource.name),
    )
    attempt.set_progress("starting the generator")
    if task := attempt.tasks.ensure(task_spec, spec.start_timeout):
        context = GeneratorContext(
            parameters=attempt.resolved.parameters, path=path, system=address, inputs=contexts
        )
        _assign(task, generator, context)
        _follow(attempt, task, generator.timeout)


def _assign(task: Task, generator: Generator, context: GeneratorContext) -> None:
    if generator.module:
        work = ModuleGenerator(module=generator.module, **dict(context))
        task.assign(
            GenerateAssignment(files=generator.files, requirements=generator.requirements, generator=work)
        )
    else:
        for_command = GeneratorCommandContext(total_workers=generator.workers, **dict(context))
        task.assign(GateAssignment(files=generator.files, context=for_command))
        task.open_gate()


def stop_members(attempt: Attempt) -> None:
    """All members stop before any volume is sealed. Data that one could not write out must not be kept."""
    if system := attempt.spec.system:
        attempt.set_progress("stopping the system")
        roles = {
            attempt.member_name("system", each): member_title(_SYSTEM, system, each)
            for each in system.members
        }
        if not stop_system(attempt.tasks, roles, system.stop_timeout, since=attempt.entry.step_since):
            return
    attempt.go_to("seal")


def _start_system(attempt: Attempt, source: Source) -> tuple[SystemAddress, Json] | None:
    """The system's address and the values of the references to it, once all its members are ready."""
    spec, system, addresses = attempt.spec, attempt.spec.system, list[LastingAddress]()
    assert system and spec.generator
    attempt.set_progress("starting the system")
    if needs_lasting_addresses(system) or names_members(
        [name for _, name in references(spec.generator_texts())]
    ):
        if not (
            chosen := lasting_addresses(attempt.builder, attempt.name, attempt.work_scope, {"member": system})
        ):
            return None
        addresses = chosen["member"]
    specs, deadline = [], 4 * spec.start_timeout + spec.generator.timeout
    for member, own in enumerate(member_sources(source)):
        mount = Mount(OWN_VOLUME, volume=own.volume, filling=True, mount_path=system.mount_path)
        name, values = (
            attempt.member_name("system", member),
            attempt.resolved.values | {"cache.path": mount.data},
        )
        task = system_task(name, _SYSTEM, system, values, (mount,), deadline, member, addresses)
        specs.append(replace(task, bundle=spec.generator.bundle))
    if (members := run_system(attempt.tasks, specs, spec.start_timeout)) is None:
        return None
    _note_image(attempt, "system", members[0])
    found = list(map(address_of, members))
    return system_address(found), address_values("system", found[0]) | member_values("system", addresses)


def _follow(attempt: Attempt, task: Task, timeout: float) -> None:
    task.check()
    _note_image(attempt, "generator", task)
    if task.task_status.started_at is None:
        started = sum(worker.phase != "pending" for worker in task.state.workers)
        if (started if task.spec.program else len(task.reports)) < task.spec.workers:
            attempt.tasks.await_start(
                task, attempt.spec.start_timeout, "it has not contacted the coordinator"
            )
            return
        task.task_status.started_at = attempt.observed.now
    if task.done():
        _store_outputs(attempt, task)
    elif attempt.builder.task_overdue(task.spec.name, task.task_status.started_at + timeout):
        where = failure_note(attempt.observed, task.spec.name)
        raise Failure(Reason.GENERATOR_TIMEOUT, f"the generator exceeded its timeout of {timeout:g}s{where}")
    attempt.entry.progress = _progress(attempt, task)
    attempt.builder.requeue_after(attempt.observed.platform.progress_interval)


def _store_outputs(attempt: Attempt, task: Task) -> None:
    # A quick generator can finish before its pod's status shows the image digest that the manifest needs.
    if all(worker.phase == "pending" for worker in task.state.workers):
        task.task_status.stopped_at = task.task_status.stopped_at or attempt.observed.now
        if not attempt.builder.task_overdue(task.spec.name, task.task_status.stopped_at + STATUS_LAG):
            return
    outputs: Json = {}
    for _, result in sorted(task.results().items()):
        outputs |= result["outputs"] if isinstance(result.get("outputs"), dict) else {}
    attempt.builder.store(attempt.name("outputs"), attempt.work_scope, {OUTPUTS: json.dumps(outputs)})


def _progress(attempt: Attempt, task: Task) -> Progress:
    counts = [report.progress for report in task.reports.values() if report.progress]
    done, total = sum(each.done or 0 for each in counts), sum(each.total or 0 for each in counts)
    if total:
        return Progress(summary=f"generating, {min(done / total, 1):.0%}", done=done, total=total)
    summary = f"generating for {attempt.observed.now - (task.task_status.started_at or 0):.0f}s"
    summary += progress_note(attempt.observed, task.spec.name)
    # A command cannot call `progress`, but most commands print their progress, so show the last line.
    lines = task.log_tail(0).splitlines() if task.spec.program else []
    return Progress(summary=f"{summary}: {lines[-1].strip()[:120]}" if lines else summary)


def _note_image(attempt: Attempt, role: str, task: Task) -> None:
    if task.digest:
        attempt.entry.images[role] = task.digest
