"""How a task's workers are divided among its pods, and how a pod's log is divided among its workers."""

import re
from typing import NamedTuple

from paceline_sdk.shared import limits

ROUND_WORKERS, WORKERS_PER_POD = "PACELINE_ROUND_WORKERS", "PACELINE_WORKERS_PER_POD"
"""The variables that tell a pod its packing. A pod with a single worker has neither."""
_PREFIX = re.compile(r"\[worker ([0-9]{1,9})\] ")
# A merged measurement gets the room of at most this many single ones.
_MERGED_ROOM = 4


class Packing(NamedTuple):
    """Each pod has the next `per_pod` workers, and the last pod has those that are left."""

    workers: int
    per_pod: int = 1

    @property
    def pods(self) -> int:
        return -(-self.workers // self.per_pod)

    def workers_in(self, pod: int) -> range:
        return range(pod * self.per_pod, min((pod + 1) * self.per_pod, self.workers))

    def pod_of(self, worker: int) -> int:
        return worker // self.per_pod

    def describe(self, pod: int) -> str:
        """Such as "worker 3", or "pod 1 (workers 12 to 23)"."""
        first, last = pod * self.per_pod, min((pod + 1) * self.per_pod, self.workers) - 1
        if self.per_pod == 1:
            return f"worker {pod}"
        return f"pod {pod} (worker {first})" if first == last else f"pod {pod} (workers {first} to {last})"

    def logs_by_worker(self, pod: int, log: str) -> dict[int, str]:
        """Every worker gets the pod's own lines too, since they concern it."""
        if self.per_pod == 1:
            return {pod: log}
        lines: dict[int, list[str]] = {worker: [] for worker in self.workers_in(pod)}
        for position, line in enumerate(re.findall(r"[^\n]*\n|[^\n]+", log)):
            if (match := _PREFIX.match(line)) and int(match[1]) in lines:
                lines[int(match[1])].append(line[match.end() :])
            # The end of a long log may begin in the middle of any worker's line.
            elif position or log.count("\n") <= 1 or line.startswith(("Stopping: ", "Waiting: ")):
                for own in lines.values():
                    own.append(line)
        return {worker: "".join(own) for worker, own in lines.items()}


def log_prefix(worker: int) -> bytes:
    return b"[worker %d] " % worker


def merged_room(room: int, merged: int) -> int:
    """What a measurement of so many workers may take, if that of one worker may take `room`."""
    return room * min(merged, _MERGED_ROOM)


def timeline_bytes(round_workers: int, merged: int = 1) -> int:
    """The room for the timelines in a measurement of `merged` workers."""
    return min(
        merged_room(limits.TIMELINE_BYTES, merged), limits.ROUND_TIMELINE_BYTES * merged // round_workers
    )
