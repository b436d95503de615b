"""One local task: a directory, and a worker for each index."""

import asyncio
import os
import pwd
import secrets
import signal
import stat
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from paceline.engine.core.state import Address, ObservedTask
from paceline.engine.tasks.specs import TaskSpec
from paceline.local.agent import OUTSIDE_PREFIX, remove_task_directory
from paceline.local.ports import HOST, choose_ports
from paceline.local.resource_dir import ResourceDir
from paceline.local.usage import load_sampler
from paceline.local.worker import Host, TaskContext, Worker

_KEPT_LOG_BYTES = 4096


class LocalTask:
    """The local counterpart of a Job. It starts its workers as soon as it is created."""

    def __init__(
        self,
        spec: TaskSpec,
        directory: Path,
        host: Host,
        owner: ResourceDir,
        changed: Callable[[], None],
    ) -> None:
        self.uid = secrets.token_hex(8)
        self.deleting = False
        self._spec = spec
        self._directory = directory
        self._stop = asyncio.Event()
        self._kept_logs: list[str] | None = None
        self._ports = choose_ports(spec)
        if spec.server:
            load_sampler()
        user = _user_of(spec)
        outside = user is not None and not _reachable(directory.parent, user)
        if outside:
            # This uses /var/tmp because /tmp is often in memory, which would make a database look faster than
            # it is.
            directory = Path(tempfile.mkdtemp(prefix=OUTSIDE_PREFIX, dir="/var/tmp"))
            self._directory.symlink_to(directory)
        context = TaskContext(spec, host, owner, self._ports, user, outside, self._stop, changed)
        self.workers = [Worker(context, index, directory / str(index)) for index in range(spec.packing.pods)]
        self._running = [asyncio.create_task(worker.run()) for worker in self.workers]

    @property
    def state(self) -> ObservedTask:
        address = Address.with_ports(HOST, self._ports) if self._ports else None
        return ObservedTask(
            self.uid, tuple(worker.state for worker in self.workers), address, deleting=self.deleting
        )

    def mounts(self, volume: str) -> bool:
        return any(mount.volume == volume for mount in self._spec.mounts)

    def log_tail(self, index: int, size: int) -> str:
        return self._kept_logs[index][-size:] if self._kept_logs else self.workers[index].log_tail(size)

    def stop(self) -> None:
        self._stop.set()

    async def delete(self) -> None:
        self.stop()
        await asyncio.wait(self._running)
        await asyncio.to_thread(remove_task_directory, self._directory)

    async def kill(self) -> None:
        for running in self._running:
            running.cancel()
        await asyncio.wait(self._running)

    async def discard(self) -> bool:
        """Kills the task and frees its disk space at once. Returns False if that has been done already."""
        if self._kept_logs:
            return False
        await self.kill()
        self._kept_logs = [worker.log_tail(_KEPT_LOG_BYTES) for worker in self.workers]
        for worker in self.workers:
            if not worker.state.over:
                worker.state = replace(worker.state, phase="ended", exit_code=-signal.SIGKILL, ready=False)
        await asyncio.to_thread(remove_task_directory, self._directory)
        return True


def _user_of(spec: TaskSpec) -> pwd.struct_passwd | None:
    name = spec.server.local_user if spec.server else None
    return pwd.getpwnam(name) if name and os.geteuid() == 0 else None


def _reachable(path: Path, user: pwd.struct_passwd) -> bool:
    real = path.resolve()
    statuses = (directory.stat() for directory in (real, *real.parents, *path.parents))
    return all(
        each.st_mode & (stat.S_IXUSR if each.st_uid == user.pw_uid else stat.S_IXOTH) for each in statuses
    )
