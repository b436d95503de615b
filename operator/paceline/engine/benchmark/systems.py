"""Provisions a round's environment: the caches' mounts, the clones that last for the run, and the systems."""

from dataclasses import replace

from paceline.api.protocol.assignment import CheckAssignment
from paceline.engine.benchmark.caches import GrantedCache, acquire_caches, can_clone
from paceline.engine.benchmark.clone_fallback import replaced_have_gone
from paceline.engine.benchmark.environment import RoundEnvironment
from paceline.engine.benchmark.run import Run
from paceline.engine.benchmark.system_tasks import (
    earlier_have_gone,
    start_cached_system,
    start_systems,
    system_plan,
)
from paceline.engine.benchmark.system_volumes import delete_volumes
from paceline.engine.core.actions import CreateVolume
from paceline.engine.tasks.addresses import lasting_addresses, member_values
from paceline.engine.tasks.programs import flatten, step_pod
from paceline.engine.tasks.specs import Mount, TaskSpec


def provision(run: Run, index: int) -> RoundEnvironment | None:
    """The environment of the round `index`, or None until all of it is ready.

    It creates what is missing, gives the systems their orders, and raises if one has ended. So it must be
    called in every reconcile for as long as the run needs its systems.
    """
    return run.once_per_reconcile(("environment", index), lambda: _provision(run, index))


def reset_restarts_a_system(run: Run) -> bool:
    plan = system_plan(run)
    return not plan.renewed.isdisjoint(plan.systems)


def _provision(run: Run, index: int) -> RoundEnvironment | None:
    if not replaced_have_gone(run):
        return None
    granted, plan = acquire_caches(run), system_plan(run)
    if granted is None or not (
        earlier_have_gone(run, index) & _leave_epoch(run, epoch := plan.epochs[index])
    ):
        return None
    environment = RoundEnvironment(granted, flatten("workerParameters", run.parameters))
    if plan.has_lasting_addresses:
        if (addresses := lasting_addresses(run.builder, run.name, run.work_scope, plan.systems)) is None:
            return None
        environment.addresses = addresses
        for name, members in addresses.items():
            environment.values |= member_values(f"systems.{name}", members)
    ready = [
        start_cached_system(run, environment, each, index) for each in granted if each.resolved.spec.system
    ]
    ready += [_mount(run, environment, each, epoch) for each in granted if not each.resolved.spec.system]
    return environment if all(ready) and start_systems(run, environment, index) else None


def _name(run: Run, cache: str, epoch: int) -> str:
    """The name of a PerRun cache's clone, and of the task that checks it, in this epoch."""
    return run.name(f"{cache}/{epoch or ''}")


def _leave_epoch(run: Run, epoch: int) -> bool:
    """Whether the tasks of the previous epoch's clones have gone. The clones are then deleted."""
    old = {_name(run, cache.name, epoch - 1) for cache in run.spec.caches} if epoch else set()
    run.tasks.release(old)
    if any(map(run.tasks.task_status, old)):
        run.set_progress("resetting the caches")
        return False
    delete_volumes(run, old)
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
