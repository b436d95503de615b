"""Carries a measurement from the coordinator, which adds it to the round's sums, to the engine."""

from collections.abc import Mapping

from pydantic import InstanceOf

from paceline.api.base import Json
from paceline.api.protocol.report import Report
from paceline.results.aggregate.aggregator import AggregatedMeasurement


class MeasuredReport(Report):
    """A worker's final report of a round, after its histograms have been moved from `result` to the sums."""

    aggregated: InstanceOf[AggregatedMeasurement]

    @classmethod
    def of(cls, report: Report, aggregated: AggregatedMeasurement) -> "MeasuredReport":
        """Its `result` is empty, since `aggregated` has what is left of the measurement."""
        fields: Json = dict(report) | {"result": {}}
        return cls.model_construct(**fields, aggregated=aggregated)


def measurements_in(reports: Mapping[int, Report]) -> dict[int, Json | AggregatedMeasurement]:
    """The measurements for `merge_round`, by worker index. A worker that has sent none is left out."""
    return {
        index: report.aggregated if isinstance(report, MeasuredReport) else report.result
        for index, report in reports.items()
        if report.result is not None
    }
