"""Provisions a round's environment: the caches' mounts, the clones that last for the run, and the systems.

A round with `reset` begins a new *epoch*, in which those clones and the systems that use them are made again.
"""

from dataclasses import dataclass, field, replace
from itertools import accumulate, islice

from paceline.api.base import Json
from paceline.api.protocol.assignment import CheckAssignment
from paceline.api.protocol.assignment_parts import SystemAddress
from paceline.api.reasons import Reason
from paceline.api.references import references
from paceline.engine.benchmark.caches import GrantedCache, acquire_caches, can_clone
from paceline.engine.benchmark.clone_fallback import replaced_have_gone
from paceline.engine.benchmark.run import Run
from paceline.engine.core.actions import CreateVolume, Delete
from paceline.engine.tasks.programs import address_of, flatten, run_system, step_pod, system_task
from paceline.engine.tasks.spec_location import SpecLocation
from paceline.engine.tasks.specs import Mount, TaskSpec
from paceline.engine.tasks.task import Task

_OWN_DIRECTORY = "_system"  # no cache can have this name


@dataclass
class RoundEnvironment:
    """The caches and systems that a round's workers can use."""

    granted: list[GrantedCache]
    values: Json
    """The value of each reference, such as `systems.db.host`."""
    systems: dict[str, SystemAddress] = field(default_factory=dict)
    system_tasks: dict[str, str] = field(default_factory=dict)
    """The name of each system's task, by the system's name."""
    mounts: dict[str, Mount] = field(default_factory=dict)
    """By the cache's name, for the caches that workers see as files."""


def provision(run: Run, index: int) -> RoundEnvironment | None:
    """The environment of the round `index`, or None until all of it is ready.

    It creates what is missing, gives the systems their orders, and raises if one has ended. So it must be
    called in every reconcile for as long as the run needs its systems.
    """
    return run.once_per_reconcile(("environment", index), lambda: _provision(run, index))


def _provision(run: Run, index: int) -> RoundEnvironment | None:
    if not replaced_have_gone(run):
        return None
    granted = acquire_caches(run)
    if granted is None:
        return None
    environment = RoundEnvironment(granted, flatten("workerParameters", run.parameters))
    resets = (round_.reset for round_ in islice(run.spec.rounds, 1, None))
    epoch = run.observed.once(run.name("epochs"), lambda: list(accumulate(resets, initial=0)))[index]
    if not _leave_epoch(run, epoch):
        return None
    ready = [
        _start_cached_system(run, environment, each, epoch) for each in granted if each.resolved.spec.system
    ]
    ready += [_mount(run, environment, each, epoch) for each in granted if not each.resolved.spec.system]
    return environment if all(ready) and _start_systems(run, environment, epoch) else None


def _name(run: Run, part: str, epoch: int) -> str:
    """The name of a cache's or a system's task, and of its volume, in this epoch."""
    return run.name(f"{part}/{epoch or ''}")


def _renewed(run: Run) -> set[str]:
    """What a reset replaces: the caches, and the systems that use one, directly or through another."""
    names = {cache.name for cache in run.spec.caches}
    for system in run.spec.systems:
        used = (name.split(".") for _, name in references(system.dump()))
        if any(parts[0] in ("caches", "systems") and parts[1] in names for parts in used):
            names.add(system.name)
    return names


def reset_restarts_a_system(run: Run) -> bool:
    cached = any(run.recipes[cache.recipe].system for cache in run.spec.caches)
    return cached or not _renewed(run).isdisjoint(system.name for system in run.spec.systems)


def _leave_epoch(run: Run, epoch: int) -> bool:
    """Whether the previous epoch's tasks have gone.

    They end before the new ones start, so that no old system competes with the measurement.
    """
    old = {_name(run, part, epoch - 1) for part in _renewed(run)} if epoch else set()
    run.tasks.release(old)
    if any(map(run.tasks.task_status, old)):
        run.set_progress("resetting the caches")
        return False
    for name in old & run.observed.volumes.keys():
        if not run.observed.volumes[name].deleting:
            run.builder.actions.append(Delete("volume", name, run.observed.volumes[name].uid))
    return True


def _mount(run: Run, environment: RoundEnvironment, granted: GrantedCache, epoch: int) -> bool:
    """Add a cache of plain files to the environment, and say whether it can be mounted yet."""
    mount, source = granted.clone(), granted.source
    if granted.shared:
        mount = Mount(
            mount.name, volume=source.volume, preload=mount.preload, access_mode=granted.access_mode
        )
    elif granted.request.sharing == "PerRun":
        name = _name(run, granted.request.name, epoch)
        if not _clone_for_run(run, granted, name):
            return False
        mount = Mount(mount.name, volume=name, key=mount.key, read_only=True, access_mode=granted.access_mode)
    environment.mounts[mount.name] = mount
    environment.values[f"caches.{mount.name}.path"] = mount.data
    return True


def _clone_for_run(run: Run, granted: GrantedCache, name: str) -> bool:
    """Whether the one clone of a PerRun cache exists, and a worker has checked it."""
    if f"{name}-ok" in run.observed.records:
        run.tasks.release([name])
        return True
    if not can_clone(run, [granted]):
        return False
    source, timeout = granted.source, run.spec.start_timeout
    run.set_progress(f"cloning {granted.request.name}")
    mount, mode = granted.clone(), granted.access_mode
    mount = replace(
        mount,
        volume=name,
        access_mode=mode,
        read_only=mode == "ReadOnlyMany",
        optional=mount.optional | {mode},
    )
    if name not in run.observed.volumes:
        create = CreateVolume(name, run.work_scope, source.size, source.storage_class, mode, source)
        run.builder.actions.append(create)
    spec = TaskSpec(
        name=name,
        role=f"cloning {granted.request.name}",
        deadline=2 * timeout,
        pod=step_pod(run.spec.workers.pod),
        mounts=(mount,),
    )
    if run.tasks.step(spec, timeout, CheckAssignment()) is not None:
        run.builder.store(f"{name}-ok", run.work_scope, {})
    return False


def _start_cached_system(run: Run, environment: RoundEnvironment, granted: GrantedCache, epoch: int) -> bool:
    """Start a DataCache's own system on a clone of its entry, and say whether it is ready."""
    system, cache = granted.resolved.spec.system, granted.request.name
    assert system
    same_user = run.observed.platform.cluster_assigns_user
    mount = replace(granted.clone(), mount_path=system.mount_path, same_user=same_user)
    values = granted.resolved.values | {"cache.path": mount.data}
    spec = system_task(
        _name(run, granted.request.name, epoch), f"system {cache}", system, values, (mount,), _lifetime(run)
    )
    location = SpecLocation("spec.system", data_cache=granted.use.data_cache)
    spec = replace(spec, location=location, bundle=granted.resolved.spec.generator_bundle)
    task = _start(run, environment, cache, spec, [granted])
    if task is None:
        return False
    filled_by, running = granted.manifest.get("images", {}).get("system"), task.digest
    if filled_by and running and filled_by != running and not granted.use.warning:
        granted.use.warning = (
            f"{cache} runs {running}, but its data was loaded by {filled_by}: "
            "change the DataCache's version to load it again"
        )
        run.builder.record_event(Reason.IMAGE_MOVED, granted.use.warning, warning=True)
    return True


def _start_systems(run: Run, environment: RoundEnvironment, epoch: int) -> bool:
    """Whether the spec's systems are ready. They start together, but one waits for any that it refers to."""
    ready = True
    for position, system in enumerate(run.spec.systems):
        named = {name for _, name in references(system.dump())}
        if any(name.startswith("systems.") and name not in environment.values for name in named):
            ready = False
            continue
        own = Mount(_OWN_DIRECTORY)
        mounts = (
            own,
            *(mount for name, mount in environment.mounts.items() if f"caches.{name}.path" in named),
        )
        values = environment.values | {"system.path": own.data}
        task_name = _name(run, system.name, epoch if system.name in _renewed(run) else 0)
        spec = system_task(task_name, f"system {system.name}", system, values, mounts, _lifetime(run))
        spec = replace(spec, location=SpecLocation(f"spec.systems[{position}]"), bundle=run.spec.bundle)
        cloned = [
            granted for granted in environment.granted if f"caches.{granted.request.name}.path" in named
        ]
        ready &= _start(run, environment, system.name, spec, cloned) is not None
    return ready


def _start(
    run: Run, environment: RoundEnvironment, name: str, spec: TaskSpec, cloned: list[GrantedCache]
) -> Task | None:
    """The system's task once it is ready, at which point its address is added to the environment."""
    if run.tasks.task_status(spec.name) is None and not can_clone(run, cloned):
        return None
    task = run_system(run.tasks, spec, run.spec.start_timeout)
    if task is None:
        run.set_progress(f"starting {spec.role}")
        return None
    environment.systems[name], environment.system_tasks[name] = address_of(task), spec.name
    environment.values |= flatten(f"systems.{name}", environment.systems[name].wire_fields())
    return task


def _lifetime(run: Run) -> float:
    """The longest that the run can need a system. It ends the system's Job even if no operator is there."""
    spec = run.spec
    starts = (3 if spec.caliper else 2) * len(spec.rounds) + len(spec.systems) + 2
    monitoring = spec.start_timeout + spec.monitors.time_limit if spec.monitors else 0
    rounds = run.observed.once(run.name("time limits"), lambda: sum(each.time_limit for each in spec.rounds))
    return rounds + len(spec.rounds) * monitoring + starts * spec.start_timeout
