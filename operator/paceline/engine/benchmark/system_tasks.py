"""Starts the systems that a round needs, and ends those of the round before that it replaces."""

import signal
from collections.abc import Sequence
from dataclasses import replace

from paceline.api.base import Json
from paceline.api.reasons import Reason
from paceline.api.references import bind_value, references
from paceline.api.spec.system import NamedSystem, SystemStorage
from paceline.engine.benchmark.caches import GrantedCache, can_clone
from paceline.engine.benchmark.environment import RoundEnvironment
from paceline.engine.benchmark.run import Run
from paceline.engine.benchmark.system_plan import SystemPlan
from paceline.engine.benchmark.system_volumes import (
    OWN_DIRECTORY,
    delete_volumes,
    kept,
    volume_name,
    volumes_of,
)
from paceline.engine.cache.clones import member_source
from paceline.engine.tasks.addresses import address_values, system_address
from paceline.engine.tasks.members import (
    CLEAN_EXITS,
    address_of,
    member_title,
    run_system,
    stop_system,
    supervised,
    system_task,
)
from paceline.engine.tasks.programs import flatten, lookup_in
from paceline.engine.tasks.spec_location import SpecLocation
from paceline.engine.tasks.specs import Mount, TaskSpec
from paceline.engine.tasks.task import Task


def system_plan(run: Run) -> SystemPlan:
    spec, recipes = run.spec, run.recipes
    return run.observed.once(run.name("system plan"), lambda: SystemPlan(spec, recipes))


def earlier_have_gone(run: Run, index: int) -> bool:
    """Whether the tasks that the round's reset or restart replaces have gone.

    They end before the new ones start, so that no old system competes with the measurement.
    """
    plan, gone = system_plan(run), True
    for name, system in plan.systems.items() if index else ():
        old, new = plan.incarnations[name][index - 1 : index + 1]
        if old == new:
            continue
        roles = {
            run.name(old.role(name, each)): member_title(f"system {name}", system, each)
            for each in system.members
        }
        statuses = list(filter(None, map(run.tasks.task_status, roles)))
        if old.epoch != new.epoch:
            run.tasks.release(roles)
        elif statuses and statuses[0].released_at is None:
            # Unlike a fill's, this system's data is not kept for good, so it need not handle the signal.
            stop_system(run.tasks, roles, system.stop_timeout, (*CLEAN_EXITS, -signal.SIGTERM))
        if statuses:
            gone = False
            run.set_progress(
                "resetting the caches" if old.epoch != new.epoch else f"restarting system {name}"
            )
        elif old.epoch != new.epoch:
            for member in system.members:
                delete_volumes(run, volumes_of(run, run.name(old._replace(generation=0).role(name, member))))
    return gone


def start_cached_system(run: Run, environment: RoundEnvironment, granted: GrantedCache, index: int) -> bool:
    """Start a DataCache's own system on a clone of its entry, and say whether it is ready."""
    system, cache = granted.resolved.spec.system, granted.request.name
    assert system
    same_user = run.observed.platform.cluster_assigns_user
    clone = replace(granted.clone(), mount_path=system.mount_path, same_user=same_user)
    mounts = [(replace(clone, source=member_source(granted.source, each)),) for each in system.members]
    changed = bind_value(
        system_plan(run).incarnations[cache][index].parameters, lookup_in(environment.values)
    )
    values = flatten("parameters", granted.resolved.parameters | changed) | {"cache.path": clone.data}
    location = SpecLocation("spec.system", data_cache=granted.use.data_cache)
    common = TaskSpec("", "", 0, location=location, bundle=granted.resolved.spec.generator_bundle)
    members = _start(run, environment, cache, index, values, mounts, common, [granted])
    if members is None:
        return False
    filled_by, running = granted.manifest.get("images", {}).get("system"), members[0].digest
    if filled_by and running and filled_by != running and not granted.use.warning:
        granted.use.warning = (
            f"{cache} runs {running}, but its data was loaded by {filled_by}: "
            "change the DataCache's version to load it again"
        )
        run.builder.record_event(Reason.IMAGE_MOVED, granted.use.warning, warning=True)
    return True


def start_systems(run: Run, environment: RoundEnvironment, index: int) -> bool:
    """Whether the spec's systems are ready. They start together, but one waits for any whose own address it
    refers to. The address of a member is known beforehand."""
    ready = True
    for position, system in enumerate(run.spec.systems):
        named = {name for _, name in references(system.dump())}
        if any(name.startswith("systems.") and name not in environment.values for name in named):
            ready = False
            continue
        own = Mount(OWN_DIRECTORY)
        mounts = (own, *(each for name, each in environment.mounts.items() if f"caches.{name}.path" in named))
        cloned = [each for each in environment.granted if f"caches.{each.request.name}.path" in named]
        common = TaskSpec(
            "", "", 0, location=SpecLocation(f"spec.systems[{position}]"), bundle=run.spec.bundle
        )
        values, for_each = environment.values | {"system.path": own.data}, [mounts] * len(system.members)
        ready &= _start(run, environment, system.name, index, values, for_each, common, cloned) is not None
    return ready


def _start(
    run: Run,
    environment: RoundEnvironment,
    name: str,
    index: int,
    values: Json,
    mounts: Sequence[tuple[Mount, ...]],
    common: TaskSpec,
    cloned: list[GrantedCache],
) -> list[Task] | None:
    """The members' tasks once all are ready, at which point the system is added to the environment.

    `mounts` has each member's, and `common` the location and the bundle of all.
    """
    plan = system_plan(run)
    system, incarnation = plan.systems[name], plan.incarnations[name][index]
    names = [run.name(incarnation.role(name, member)) for member in system.members]
    is_new = not incarnation.generation and None in map(run.tasks.task_status, names)
    if is_new and not can_clone(run, cloned):
        return None
    storage = system.storage if isinstance(system, NamedSystem) else None
    specs, addresses = [], environment.addresses.get(name, ())
    for member, own in enumerate(mounts):
        if storage or name in plan.restarted:
            volumes = (volume_name(run, name, member, incarnation, each.name) for each in own)
            task_status = run.tasks.task_status(names[member])
            started = task_status is not None and task_status.started_at is not None
            own = tuple(
                kept(run, *pair, incarnation, storage or SystemStorage(), started=started)
                for pair in zip(own, volumes, strict=True)
            )
        spec = system_task(
            names[member], f"system {name}", system, values, own, _lifetime(run), member, addresses
        )
        spec = replace(spec, location=common.location, bundle=common.bundle)
        specs.append(supervised(spec) if name in plan.supervised else spec)
    members = run_system(run.tasks, specs, run.spec.start_timeout)
    if members is None:
        run.set_progress(f"starting system {name}")
        return None
    environment.members[name] = members
    environment.systems[name] = system_address(list(map(address_of, members)))
    environment.values |= address_values(f"systems.{name}", address_of(members[0]))
    return members


def _lifetime(run: Run) -> float:
    """The longest that the run can need a system. It ends the system's Job even if no operator is there."""
    spec = run.spec
    steps = 2 + bool(spec.caliper) + 2 * system_plan(run).has_lasting_addresses
    starts = steps * len(spec.rounds) + len(spec.systems) + 2
    monitoring = spec.start_timeout + spec.monitors.time_limit if spec.monitors else 0
    rounds = run.observed.once(run.name("time limits"), lambda: sum(each.time_limit for each in spec.rounds))
    return rounds + len(spec.rounds) * monitoring + starts * spec.start_timeout
