"""Taking in one task's results, so that neither their number nor their size holds up other runs."""

import asyncio
import json
import time
from collections.abc import Sequence
from typing import Any

from paceline.api.base import Json
from paceline.api.protocol.measurement import MalformedMeasurement, read_measurement
from paceline.api.protocol.report import RESULT_DEPTH, TASK_RESULT_BYTES
from paceline.results.aggregate.aggregator import AggregatedMeasurement, RoundAggregator, without_histograms
from paceline.results.aggregate.samples import samples_of

_SLICE = 0.005
_CONTAINER_BYTES = 100  # the memory that one parsed list or object takes


class ResultIntake:
    """Checks one task's results as they arrive, and keeps their total size within a limit.

    `keep` and `aggregate` raise ValueError for a refused result.
    """

    def __init__(self) -> None:
        self.lock = asyncio.Lock()
        """Held while a result is taken in, so that one at a time is decoded."""
        self._aggregator = RoundAggregator()
        self._held = 0

    def keep(self, result: Json) -> None:
        self._held += self._size(result)

    async def aggregate(
        self, workers: Sequence[int], sent: Json, scenario: str | None = None
    ) -> dict[int, AggregatedMeasurement]:
        """Add these workers' measurement to the round's sums, and return the small parts that are not summed.

        It yields to other work every few milliseconds. The sums change only at the very end, so a cancelled
        call leaves them as they were.
        """
        size = self._size(without_histograms(sent))
        await asyncio.sleep(0)
        worker = workers[0]
        measurement, samples, since = read_measurement(worker, sent), [], time.monotonic()
        if ([each.index for each in measurement.workers or ()] or [worker]) != list(workers):
            raise MalformedMeasurement(worker, "workers: they are not those whose reports it comes with")
        for sample in samples_of(worker, measurement, self._aggregator.decoder):
            samples.append(sample)
            if time.monotonic() - since > _SLICE:
                await asyncio.sleep(0)
                since = time.monotonic()
        aggregated = self._aggregator.add(worker, measurement, samples, scenario)
        self._held += size
        return aggregated

    def _size(self, result: Json) -> int:
        level: list[Any] = [result]
        containers = 0
        for _ in range(RESULT_DEPTH):
            containers += len(level)
            values = (item for each in level for item in (each.values() if type(each) is dict else each))
            level = [value for value in values if type(value) in (dict, list)]
            if not level:
                break
        else:
            raise ValueError(f"result: it is nested more than {RESULT_DEPTH} deep")
        try:
            size = len(json.dumps(result, allow_nan=False)) + _CONTAINER_BYTES * containers
        except ValueError:
            raise ValueError("result: it holds a number that is too large") from None
        if self._held + size > TASK_RESULT_BYTES:
            raise ValueError(f"result: the task's results would take more than {TASK_RESULT_BYTES >> 20} MiB")
        return size
