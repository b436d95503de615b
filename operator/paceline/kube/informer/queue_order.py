"""The admission queue in order, so that a run can be judged without looking at all the others."""

from bisect import bisect_left, insort
from collections.abc import Container
from operator import itemgetter

from paceline.engine.benchmark.queue import OrderKey, QueueEntry, group_label, order_key_of, queue_entries
from paceline.engine.core.state import ObjectRef, Resource

Group = tuple[str, str | None]
"""A namespace, and the label of an exclusive group."""
_Line = list[tuple[OrderKey, QueueEntry]]
_KEY = itemgetter(0)


def _group_of(entry: QueueEntry) -> Group | None:
    return (entry.run.namespace, group_label(entry.group)) if entry.group else None


def _position(line: _Line, key: OrderKey) -> int:
    return bisect_left(line, key, key=_KEY)


class QueueOrder:
    """Picks the few runs from which `wait_of` and `uncontested` decide as they would from all."""

    def __init__(self) -> None:
        self._entries: dict[ObjectRef, QueueEntry] = {}
        self._reserving: dict[ObjectRef, QueueEntry] = {}
        """The runs that are Claiming or Admitted."""
        self._groups: dict[Group, _Line] = {}
        """Each group's runs that are not admitted, the oldest first."""
        self._for_workers: _Line = []
        """The first of each of those lines, and the runs without a group that are not admitted."""
        self._budget: int | None = None

    def update(self, ref: ObjectRef, resource: Resource | None) -> None:
        self._reserving.pop(ref, None)
        if (old := self._entries.pop(ref, None)) and self._waits(old):
            self._change_lines(old, add=False)
        for new in queue_entries([resource] if resource else []):
            self._entries[ref] = new
            if new.state != "Waiting":
                self._reserving[ref] = new
            if self._waits(new):
                self._change_lines(new, add=True)

    def holders(self) -> set[str]:
        """The UIDs of the admitted runs."""
        return {each.run.uid for each in self._reserving.values() if each.state == "Admitted"}

    def competitors(
        self, asker: Resource, group: str | None, budget: int | None, orphaned: Container[Group]
    ) -> list[Resource]:
        """The runs with a reservation, and those directly ahead of the asker, until they fill the budget."""
        self._use_budget(budget)
        key, found = order_key_of(asker), list(self._reserving.values())
        # Without the first of its group, a run that is Claiming would seem to wait only for workers.
        found += [line[0][1] for each in found if (line := self._groups.get(_group_of(each) or ("", None)))]
        line = self._groups.get((asker.namespace, group_label(group)), []) if group else []
        if ahead := _position(line, key):
            found.append(line[ahead - 1][1])
        elif budget:
            held = {_group_of(each) for each in self._reserving.values() if each.state == "Admitted"}
            position, room = _position(self._for_workers, key), budget
            while position and room > 0:
                position -= 1
                entry = self._for_workers[position][1]
                if not (own := _group_of(entry)) or not (own in held or own in orphaned):
                    found.append(entry)
                    room -= entry.workers
        return list({each.run.uid: each.run for each in found}.values())

    def _waits(self, entry: QueueEntry) -> bool:
        """A run that can never fit is about to fail, and holds up no other."""
        return entry.state != "Admitted" and entry.workers <= (self._budget or entry.workers)

    def _use_budget(self, budget: int | None) -> None:
        """A process has one budget, so this sorts the queue anew at most once."""
        if budget != self._budget:
            self._budget, self._groups, self._for_workers = budget, {}, []
            for entry in filter(self._waits, self._entries.values()):
                self._change_lines(entry, add=True)

    def _change_lines(self, entry: QueueEntry, *, add: bool) -> None:
        if (group := _group_of(entry)) is None:
            _change(self._for_workers, entry, add=add)
            return
        line = self._groups.setdefault(group, [])
        if line:
            _change(self._for_workers, line[0][1], add=False)
        _change(line, entry, add=add)
        if line:
            _change(self._for_workers, line[0][1], add=True)
        else:
            del self._groups[group]


def _change(line: _Line, entry: QueueEntry, *, add: bool) -> None:
    if add:
        insort(line, (entry.order_key, entry), key=_KEY)
    else:
        del line[_position(line, entry.order_key)]
