"""YCSB's core workload, and its six standard mixes."""

from collections.abc import Callable

from paceline_sdk.keys import Mix, key_space
from paceline_sdk.operation import Operation
from paceline_sdk.shared.ycsb_properties import OPERATIONS
from paceline_sdk.workload import Workload
from paceline_sdk.ycsb.records import Lengths, Records
from paceline_sdk.ycsb.requests import key_chooser
from paceline_sdk.ycsb.settings import OF_THE_DATA, OUTPUT, round_settings
from paceline_sdk.ycsb.split_mix import SplitMix
from paceline_sdk.ycsb.store import open_store

_Kind = tuple[str, Callable[[Operation], object]]
_PUBLISHED = (*OF_THE_DATA, *OPERATIONS.values(), "requestdistribution")


class CoreWorkload(Workload):
    """YCSB's core workload with YCSB's defaults. Its arguments are YCSB's properties, and `propertyFile`."""

    _defaults = "CoreWorkload"

    def initialize(self) -> None:
        """Read the properties, and open the store."""
        settings, system, path, first_new = round_settings(self.arguments, self._defaults, self.context)
        self._records = records = Records(settings)
        self._keys = key_space(self.context, records.loaded, settings["table"], first_new)
        self._choose = key_chooser(settings, self._keys, records.loaded)
        methods = (self._read, self._update, self._insert, self._scan, self._read_modify_write)
        weights: dict[_Kind, float] = {
            (name, method): settings[weight]
            for (name, weight), method in zip(OPERATIONS.items(), methods, strict=True)
            if settings[weight]
        }
        self._mix, self._only_kind = Mix(weights), next(iter(weights)) if len(weights) == 1 else None
        self._random: SplitMix | None = None
        self._scan_lengths = Lengths(
            settings["scanlengthdistribution"], settings["minscanlength"], settings["maxscanlength"]
        )
        self._reads_all, self._writes_all = settings["readallfields"], settings["writeallfields"]
        self._verifies = settings["dataintegrity"]
        self._all_fields = records.fields if settings["readallfieldsbyname"] or self._verifies else None
        if self.context.worker_index == 0:
            self.context.publish(OUTPUT, {name: settings[name] for name in _PUBLISHED})
        self._store = open_store(settings, records.fields, system, path)

    def submit(self, operation: Operation) -> None:
        """Make one operation of the mix, and count it under its kind's name."""
        if (random := self._random) is None:
            random = self._random = SplitMix(operation._source.random("ycsb").getrandbits(64))
        random.move_to(operation.index)
        operation._random = random
        operation.name, method = self._only_kind or self._mix.pick(random)
        method(operation)

    def cleanup(self) -> None:
        """Close the store."""
        self._store.close()

    def _read(self, operation: Operation) -> str | None:
        """Returns the key if the read has succeeded."""
        key = self._records.key(self._choose(operation))
        fields = self._all_fields if self._reads_all else self._one_field(operation)
        if not (record := self._store.read(key, fields)):
            _not_found(operation, key)
            return None
        if not self._verifies:
            return key
        for field in fields or ():
            if record.get(field) != self._records.expected(key, field):
                operation.fail("UnexpectedValue", f"{field} of {key} is not what was written")
                return None
        return key

    def _update(self, operation: Operation) -> None:
        self._write(operation, self._records.key(self._choose(operation)))

    def _read_modify_write(self, operation: Operation) -> None:
        if key := self._read(operation):
            self._write(operation, key)

    def _insert(self, operation: Operation) -> None:
        key = self._records.key(number := self._keys.reserve())
        self._store.insert(key, self._records.values(key, self._records.fields, operation.random))
        self._keys.acknowledge(number)

    def _scan(self, operation: Operation) -> None:
        key, count = self._records.key(self._choose(operation)), self._scan_lengths.pick(operation.random)
        if not self._store.scan(key, count, None if self._reads_all else self._one_field(operation)):
            _not_found(operation, key)

    def _write(self, operation: Operation, key: str) -> None:
        fields = self._records.fields if self._writes_all else self._one_field(operation)
        if self._store.update(key, self._records.values(key, fields, operation.random)) is False:
            _not_found(operation, key)

    def _one_field(self, operation: Operation) -> list[str]:
        return [operation.random.choice(self._records.fields)]


def _not_found(operation: Operation, key: str) -> None:
    operation.fail("NotFound", f"there is no record {key}: check that it was loaded with the same properties")


class WorkloadA(CoreWorkload):
    """Update heavy: 50% reads and 50% updates, of zipfian keys."""

    _defaults = "WorkloadA"


class WorkloadB(CoreWorkload):
    """Read mostly: 95% reads and 5% updates, of zipfian keys."""

    _defaults = "WorkloadB"


class WorkloadC(CoreWorkload):
    """Read only: reads of zipfian keys."""

    _defaults = "WorkloadC"


class WorkloadD(CoreWorkload):
    """Read latest: 95% reads that favour the newest records, and 5% inserts."""

    _defaults = "WorkloadD"


class WorkloadE(CoreWorkload):
    """Short ranges: 95% scans of 1 to 100 records from a zipfian key, and 5% inserts."""

    _defaults = "WorkloadE"


class WorkloadF(CoreWorkload):
    """Read-modify-write: 50% reads, and 50% reads that are followed by an update, of zipfian keys."""

    _defaults = "WorkloadF"
