"""A workload's own counters, gauges and distributions. It gets them from `self.context.metrics`."""

from paceline_sdk.metrics.instruments import Counter, Distribution, Gauge
from paceline_sdk.metrics.registry import Metrics

__all__ = ["Counter", "Distribution", "Gauge", "Metrics"]
