"""One local worker, which is the counterpart of a pod."""

import asyncio
import contextlib
import os
import pwd
import secrets
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from paceline.api.references import Slot, Text
from paceline.engine.core.state import ObservedWorker
from paceline.engine.tasks.specs import Mount, Program, SystemSpec, TaskSpec
from paceline.local.helper import CommandFile
from paceline.local.ports import HOST, accepts, answers
from paceline.local.processes import Launch, Processes, Started
from paceline.local.resource_dir import ResourceDir
from paceline.local.trees import change_owner, remove_tree
from paceline_sdk.shared.readiness import PROBE_TIMEOUT
from paceline_sdk.shared.trees import move_tree

_SDK = (sys.executable, "-u", "-m", "paceline_sdk.worker")
_SUPERVISOR = (sys.executable, "-P", "-m", "paceline_sdk.supervisor")


@dataclass(frozen=True)
class Host:
    """What all local workers share."""

    processes: Processes
    coordinator: str
    packages: Path
    find_volume: Callable[[str], Path]


@dataclass(frozen=True)
class TaskContext:
    """What the workers of one task share."""

    spec: TaskSpec
    host: Host
    owner: ResourceDir
    ports: Mapping[str, int]
    user: pwd.struct_passwd | None
    outside: bool
    """Whether the task's directory is outside PACELINE_HOME, because `user` may not enter that."""
    stop: asyncio.Event
    changed: Callable[[], None]


class Worker:
    """Prepares a directory and runs the SDK in it.

    For a command or a system the SDK acts as the gate, and the user's program runs after it has ended. A
    command's helper is the SDK again, and outlives the command.
    """

    def __init__(self, context: TaskContext, index: int, home: Path) -> None:
        self.home = home
        self.token = secrets.token_urlsafe(32)
        self.state = ObservedWorker(index=index, uid=secrets.token_hex(8), phase="pending")
        self.latest: Started | None = None
        """The program that this worker started most recently."""
        self._context = context
        self._helper: asyncio.Task[None] | None = None
        self._command_file: CommandFile | None = None
        self._environment = {
            name: value for name, value in os.environ.items() if name != "PACELINE_PARAMETERS_DIR"
        }

    def log_tail(self, size: int) -> str:
        try:
            return read_tail(self.home / "log", size)
        except FileNotFoundError:
            return ""

    async def run(self) -> None:
        try:
            await self._run_main()
            if self._helper:
                await self._helper
        finally:
            if self._helper and self._helper.cancel():
                await asyncio.wait([self._helper])
            if self._helper and self.state.helper_exit is None:
                self.state = replace(self.state, helper_exit=-signal.SIGKILL)

    async def _run_main(self) -> None:
        program, code, cause = self._context.spec.program, 1, ""
        at_gate = False
        try:
            self._lay_out()
            await self._move_staged(inwards=True)
            if program is None:
                self._update(replace(self.state, phase="running"))
            code = await self._run(_SDK, self.home / "work")
            at_gate = program is not None and code != 0
            if program and code == 0:
                code = await self._run_program(program)
        except (OSError, ValueError) as error:
            code, cause = 127, str(error)
        except Exception as error:  # a worker that never ended would hold up its run for ever
            code, cause = 127, f"unexpected {type(error).__name__}: {error}"
        self._update(
            replace(self.state, phase="ended", exit_code=code, cause=cause, ready=False, at_gate=at_gate)
        )

    def _update(self, state: ObservedWorker) -> None:
        self.state = state
        self._context.changed()

    def _lay_out(self) -> None:
        context, spec, home = self._context, self._context.spec, self.home
        for name in ("work", "volumes", "sources"):
            (home / name).mkdir(parents=True)
        (home / "token").touch(mode=0o600)
        (home / "token").write_text(self.token)
        for mount in spec.mounts:
            if mount.volume and not self._staged(mount):
                (home / "volumes" / mount.name).symlink_to(context.host.find_volume(mount.volume))
            else:
                for folder in mount.folders:
                    (home / folder).mkdir(parents=True)
            if mount.source:
                (home / "sources" / mount.name).symlink_to(context.host.find_volume(mount.source.volume))
        self._environment |= {
            "PACELINE_COORDINATOR": context.host.coordinator,
            "PACELINE_TOKEN_FILE": str(home / "token"),
            "PACELINE_WORKDIR": str(home / "work"),
            "PACELINE_WORKER_INDEX": str(self.state.index),
            "PACELINE_PACKAGES_DIR": str(context.host.packages),
        }
        if spec.parameters:
            self._environment["PACELINE_PARAMETERS_DIR"] = str(context.owner.find("records", spec.parameters))
        for name, value in spec.env.items():
            self._environment[name] = self._fill(value)

    def _staged(self, mount: Mount) -> bool:
        """Whether the volume is filled where the system's user can reach it, and then moved into the home."""
        return mount.filling and self._context.outside

    async def _move_staged(self, *, inwards: bool) -> None:
        """A volume has data before its system starts only if that is a restart."""
        for mount in filter(self._staged, self._context.spec.mounts):
            assert mount.volume
            kept, staged = self._context.host.find_volume(mount.volume) / "data", Path(self._fill(mount.data))
            source, target = (kept, staged) if inwards else (staged, kept)
            if source.exists():
                await asyncio.to_thread(move_tree, source, target)
                await asyncio.to_thread(remove_tree, source)

    async def _run_program(self, program: Program) -> int:
        self._update(replace(self.state, phase="running"))
        if program.server:
            return await self._run_system(program.server)
        directory = self.home / "work" / "files"
        if program.helper:
            self._command_file = CommandFile(self.home / "command.json")
            self._helper = asyncio.create_task(self._run_helper(self._command_file))
        code = await self._run(self._arguments(program.command), directory)
        if self._command_file:
            self._command_file.ended()
        return code

    async def _run_helper(self, command: CommandFile) -> None:
        """It has a log of its own, since the command's is searched for metrics."""
        environment = self._environment | {"PACELINE_COMMAND_FILE": str(command.path)}
        launch = Launch([*_SDK, "--helper"], environment, self.home / "work", self.home / "helper.log")
        code = 127
        with contextlib.suppress(OSError):
            code = await self._context.host.processes.run(launch, self._context.stop)
        self._update(replace(self.state, helper_exit=code))

    async def _run_system(self, server: SystemSpec) -> int:
        context = self._context
        data = Path(self._fill(context.spec.mounts[0].data))
        if context.user:
            await asyncio.to_thread(self._hand_over, context.user)
        for port in context.ports.values():
            if await accepts(port):
                raise OSError(f"port {port} is taken: use $(system.port), which is always a free one")
        if server.local_init and not any(data.iterdir()):
            code = await self._run(self._arguments(server.local_init), data, context.user)
            if code:
                return code
        command, user = self._arguments(server.local_command), context.user
        if server.supervised:
            # The supervisor stays this user, since the system's may not be allowed to run this Python.
            as_user = [f"--user={user.pw_name}"] if user else []
            command, user = (
                [*_SUPERVISOR, *as_user, *self._arguments(server.supervisor_options()), *command],
                None,
            )
        probe = asyncio.create_task(self._await_readiness(server, data))
        try:
            code = await self._run(command, data, user, server.stop_timeout)
        finally:
            probe.cancel()
        await self._move_staged(inwards=False)
        return code

    def _hand_over(self, user: pwd.struct_passwd) -> None:
        """Makes the system's user the owner of the worker's own directories."""
        self._environment |= {"HOME": str(self.home / "work"), "USER": user.pw_name, "LOGNAME": user.pw_name}
        for directory in (self.home.parent, self.home, self.home / "volumes"):
            directory.chmod(0o711)
        private = (mount for mount in self._context.spec.mounts if mount.filling or not mount.volume)
        for root in (self.home / "work", *(self.home / "volumes" / mount.name for mount in private)):
            change_owner(root, user.pw_uid, user.pw_gid)

    async def _await_readiness(self, server: SystemSpec, directory: Path) -> None:
        pause = 0.02
        while True:
            await asyncio.sleep(pause := min(pause * 1.3, 0.5))
            try:
                async with asyncio.timeout(PROBE_TIMEOUT):
                    if await self._ready(server, directory):
                        break
            except OSError:
                continue
        self._update(replace(self.state, ready=True))

    async def _ready(self, server: SystemSpec, directory: Path) -> bool:
        context = self._context
        if server.ready_command:
            arguments = self._arguments(server.ready_command)
            launch = Launch(arguments, self._environment, directory, Path(os.devnull), context.user)
            return await context.host.processes.run(launch, context.stop) == 0
        port = context.ports[""]
        return await answers(port, server.ready_path) if server.ready_path else await accepts(port)

    async def _run(
        self,
        arguments: Sequence[str],
        directory: Path,
        user: pwd.struct_passwd | None = None,
        grace: float = 5.0,
    ) -> int:
        if self._context.stop.is_set():
            return 1
        launch = Launch(
            arguments, self._environment, directory, self.home / "log", user, grace, self._started
        )
        return await self._context.host.processes.run(launch, self._context.stop)

    def _started(self, started: Started) -> None:
        self.latest = started
        if self._command_file:
            self._command_file.started(started.pid)

    def _arguments(self, texts: Sequence[Text]) -> list[str]:
        return [self._fill(text) for text in texts]

    def _fill(self, text: Text) -> str:
        def value(slot: Slot) -> object:
            if slot.kind == "env":
                return self._environment.get(slot.name, f"$({slot.name})")
            if slot.kind == "port":
                return self._context.ports[slot.name]
            if slot.kind in ("bind", "host"):
                return HOST
            return self.home if slot.kind == "home" else self.state.index

        return text.fill(value)


def read_tail(log: Path, size: int) -> str:
    with log.open("rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - size))
        return stream.read(size).decode(errors="replace")
