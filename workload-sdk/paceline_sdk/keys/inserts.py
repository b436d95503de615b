"""The keys that a worker knows to exist, and the numbers for its new ones.

Workers do not talk to each other during a round. So each inserts keys of its own, and knows only of those.
"""

import threading
from array import array
from weakref import WeakKeyDictionary
from zlib import crc32

from paceline_sdk.context import WorkloadContext

_SCENARIO_RANGES, _SCENARIO_KEYS = 2**30 - 1, 2**32


class KeySpace:
    """The keys that are known to exist, oldest first: the loaded ones, then this worker's acknowledged
    inserts. It has a length, and takes an index. `key_space` gives one."""

    def __init__(self, context: WorkloadContext, loaded: range, name: str, first_new: int) -> None:
        self._loaded, self._loaded_count = loaded, len(loaded)
        self._inserted = array("q")
        self._reserved: set[int] = set()
        self._lock = threading.Lock()
        # The context itself is not kept, since it is the weak key under which this object is stored.
        self._publish, self._stride = context._published.put, context.total_workers
        self._output = f"{name}.nextKey"
        if scenario := context._scenario:
            # A worker does not know the round's other scenarios, so its own name decides on its range.
            first_new += (crc32(scenario.encode()) % _SCENARIO_RANGES + 1) * _SCENARIO_KEYS
            self._output += f".{scenario}"
        earlier = (each.get(self._output, 0) for workers in context.outputs.values() for each in workers)
        self._next: int = max([first_new, *earlier]) + context.worker_index

    def __len__(self) -> int:
        return self._loaded_count + len(self._inserted)

    def __getitem__(self, position: int) -> int:
        if position < 0:
            position = range(len(self))[position]
        if position < self._loaded_count:
            return self._loaded[position]
        return self._inserted[position - self._loaded_count]

    def reserve(self) -> int:
        """A new key to insert. No other call gets it, in any worker or round of this run."""
        with self._lock:
            key = self._next
            # Later rounds start above this, even if the insert seems to fail: it may still have happened.
            self._publish(self._output, key + 1)
            self._next += self._stride
            self._reserved.add(key)
        return key

    def acknowledge(self, key: int) -> None:
        """Say that a reserved key's insert has succeeded. Only from then on can the key be picked."""
        with self._lock:
            if key not in self._reserved:
                raise ValueError(f"the key {key!r} was not reserved here, or is already acknowledged")
            self._reserved.remove(key)
            self._inserted.append(key)


_spaces: WeakKeyDictionary[WorkloadContext, dict[str, KeySpace]] = WeakKeyDictionary()
_spaces_lock = threading.Lock()


def key_space(
    context: WorkloadContext, loaded: int | range, name: str = "keys", first_new: int = 0
) -> KeySpace:
    """This worker's `KeySpace` of this name, which all its threads and coroutines share.

    `loaded` gives the keys that exist before the round, and a number n stands for 0 to n - 1. New keys are
    above them, and not below `first_new`.
    """
    if not isinstance(loaded, range):
        if not isinstance(loaded, int | float) or not loaded >= 0 or loaded % 1:
            raise ValueError(f"loaded must be a range, or a whole number from 0 up, not {loaded!r}")
        loaded = range(int(loaded))
    with _spaces_lock:
        spaces = _spaces.setdefault(context, {})
        if name not in spaces:
            above = max(loaded[0], loaded[-1]) + 1 if loaded else 0
            spaces[name] = KeySpace(context, loaded, name, max(above, first_new))
        elif spaces[name]._loaded != loaded:
            raise ValueError(f"the key space {name!r} already has other loaded keys: use another name")
        return spaces[name]
