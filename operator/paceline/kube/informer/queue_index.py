"""An index of the runs that wait for admission, so that a change wakes only those that it can affect."""

from paceline.engine.benchmark.queue import admission_of
from paceline.engine.core.state import ObjectRef, Resource


def _has_been_judged(run: Resource) -> bool:
    """A run that has only just joined the queue waits for its plan's record, which wakes it by itself."""
    state = admission_of(run).get("state")
    return state == "Claiming" or (state == "Waiting" and "reason" in run.status)


class QueueIndex:
    """The waiting runs, by the UID of the run that each one's status names as directly ahead of it.

    Without it, every change in a queue of n runs would reconcile all n of them.
    """

    def __init__(self) -> None:
        # The inner dicts serve as ordered sets. Runs with none ahead of them are under None.
        self._behind: dict[str | None, dict[ObjectRef, None]] = {}

    def update(self, ref: ObjectRef, old: Resource | None, new: Resource | None) -> None:
        """`old` is None for a resource that was added, and `new` is None for one that was deleted."""
        if old and (ahead := admission_of(old).get("behind")) in self._behind:
            self._behind[ahead].pop(ref, None)
            if not self._behind[ahead]:
                del self._behind[ahead]
        if new and _has_been_judged(new):
            self._behind.setdefault(admission_of(new).get("behind"), {})[ref] = None

    def affected_by(self, uid: str) -> tuple[ObjectRef, ...]:
        """The runs that may advance when this run's admission or pods change.

        They are those at the head of a queue, and those directly behind this run.
        """
        return (*self._behind.get(None, ()), *self._behind.get(uid, ()))
