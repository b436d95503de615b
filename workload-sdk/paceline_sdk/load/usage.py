"""Measuring a worker's own CPU and memory, and how long it was throttled or had to wait for a CPU."""

import contextlib
import os
import resource
import sys
import time
from pathlib import Path
from typing import NamedTuple

from paceline_sdk.shared.machine import describe_machine
from paceline_sdk.shared.values import Json
from paceline_sdk.user_code.descriptors import RESERVE

# Only this many threads are sampled. Each costs a read, and the threads of one worker behave alike.
_THREADS_READ = 16
# A quota and its period are in the first with version 2 of cgroups, and in the other two with version 1.
_QUOTA_FILES = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")


class _Reading(NamedTuple):
    cpu: float
    throttled: dict[Path, float]
    waited: dict[str, float]


class UsageMeter:
    """Reads usage from /proc and the cgroups. What a system does not report counts as 0. Times are
    seconds."""

    def __init__(self, root: Path = Path("/")) -> None:
        self._process = root / "proc/self"
        self._groups = _cpu_stats(root)
        self._child: Path | None = None
        self._child_cpu = 0.0
        self._first: _Reading | None = None

    def include(self, pid: int) -> None:
        """Count a child process, which does a part of the worker's work, too."""
        self._child = self._process.with_name(str(pid))

    def start(self) -> None:
        """Start measuring from now, discarding any earlier start."""
        with RESERVE.borrowed():
            self._first = self._read()

    def used(self) -> Json:
        with RESERVE.borrowed():
            last, peak_rss, machine = self._read(), self._peak_rss(), describe_machine()
        first = self._first or last
        throttled = [seconds - first.throttled.get(path, seconds) for path, seconds in last.throttled.items()]
        # A thread that is missing from the first reading has started since, unless that reading failed.
        waited = [
            seconds - first.waited.get(thread, 0) for thread, seconds in last.waited.items() if first.waited
        ]
        return {
            "cpu": round(last.cpu - first.cpu, 6),
            "throttled": round(max([0, *throttled]), 6),
            "waited": round(max([0, *waited]), 6),
            "peakRss": peak_rss,
            "machine": machine,
        }

    def _read(self) -> _Reading:
        throttled, waited = {}, {}
        for path in self._groups:
            if words := _words(path):
                throttled[path] = (
                    _after("throttled_usec", words) / 1e6 + _after("throttled_time", words) / 1e9
                )
        tasks = self._process / "task"
        with contextlib.suppress(OSError):
            for thread in os.listdir(tasks)[:_THREADS_READ]:  # noqa: PTH208
                if len(words := _words(f"{tasks}/{thread}/schedstat")) > 1:
                    waited[thread] = int(words[1]) / 1e9
        cpu = time.process_time()
        if child := self._child:
            # These are its user and system time. Once it has ended, the last reading stands.
            ticks = " ".join(_words(child / "stat")).rpartition(")")[2].split()[11:13]
            self._child_cpu = max(self._child_cpu, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"))
            cpu += self._child_cpu
            if len(words := _words(child / "schedstat")) > 1:
                waited[child.name] = int(words[1]) / 1e9
        return _Reading(cpu, throttled, waited)

    def _peak_rss(self) -> int:
        of_child = _after("VmHWM:", _words(self._child / "status")) if self._child else 0
        # On Linux, getrusage would report the peak of the parent process if that is higher.
        if peak := _after("VmHWM:", _words(self._process / "status")):
            return (peak + of_child) * 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def available_cpus(root: Path = Path("/")) -> float:
    """How many CPUs this process and its children can use together."""
    found = [float(len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)]
    for group in (path.parent for path in _cpu_stats(root)):
        words = [word for name in _QUOTA_FILES for word in _words(group / name)]
        if len(words) == 2 and all(map(str.isdecimal, words)):
            found.append(int(words[0]) / int(words[1]))
    return min(found)


def _cpu_stats(root: Path) -> list[Path]:
    """The cpu.stat files of this process's cgroup and its ancestors, since a limit on any of them throttles
    it."""
    found = []
    for line in _words(root / "proc/self/cgroup"):
        controllers, _, group = line.partition(":")[2].partition(":")
        if controllers and "cpu" not in controllers.split(","):
            continue
        mount, own = root / "sys/fs/cgroup" / ("cpu" if controllers else ""), Path(group.lstrip("/"))
        # In a container, the process's own cgroup is often the mount's root, whatever the host calls it.
        found += [mount / level / "cpu.stat" for level in (own, *own.parents) if ".." not in level.parts]
    return [path for path in found if _words(path)]


def _words(path: Path | str) -> list[str]:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.read(8192).decode(errors="replace").split()
    except OSError:
        return []


def _after(name: str, words: list[str]) -> int:
    return int(words[words.index(name) + 1]) if name in words[:-1] else 0
