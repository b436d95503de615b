"""YCSB's load phase, as a DataCache's generator."""

from collections.abc import Iterator
from random import Random

from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.shared.templates import ArgumentError
from paceline_sdk.workload import Generator
from paceline_sdk.ycsb.records import Records
from paceline_sdk.ycsb.settings import OF_THE_DATA, OUTPUT, load_settings
from paceline_sdk.ycsb.store import Record, open_store


class Load(Generator):
    """Loads YCSB's records. The cache's parameters are its properties, and rounds on that cache take over
    those that describe the data. The records are the same with any number of workers."""

    def generate(self) -> None:
        """Load this worker's share of the records."""
        try:
            settings = load_settings(self.context.parameters)
            records = Records(settings)
            store = open_store(settings, records.fields, self.context.system, self.context.path)
        except ArgumentError as error:
            message = f"parameters.{error.place[0]}: {error.problem}"
            raise TaskError(WorkerReason.GENERATOR_FAILED, message) from None
        try:
            store.load(self._share_of(records))
        finally:
            store.close()
        self.context.publish(
            OUTPUT, {name: settings[name] for name in OF_THE_DATA if settings[name] is not None}
        )

    def _share_of(self, records: Records) -> Iterator[tuple[str, Record]]:
        share, random = self.context.partition(len(records.loaded)), Random()
        for done, number in enumerate(records.loaded[share.start : share.stop], 1):
            random.seed(number)
            key = records.key(number)
            yield key, records.values(key, records.fields, random)
            self.context.progress(done, len(share))
