"""Creating one worker's metrics by name, and reporting them."""

import re
from collections.abc import Collection
from typing import Literal, TypeVar

from paceline_sdk.load.measured_period import MeasuredPeriod
from paceline_sdk.metrics.instruments import Counter, Distribution, Gauge
from paceline_sdk.metrics.samples import Samples, Shared
from paceline_sdk.shared import limits
from paceline_sdk.shared.metric_sums import NAME_PATTERN, most_intervals
from paceline_sdk.shared.values import Json
from paceline_sdk.user_code.masking import without_secrets

Better = Literal["higher", "lower"]
_Kind = TypeVar("_Kind", Counter, Gauge, Distribution)
# About how many bytes one interval of a timeline takes in a measurement.


class Registry:
    """All metrics of one worker. The worker's own code uses this, and a workload uses `Metrics`."""

    def __init__(self, period: MeasuredPeriod) -> None:
        self.instruments: dict[str, Counter | Gauge | Distribution] = {}
        self._shared = Shared(period)
        self._refused = False

    def get(self, kind: type[_Kind], name: str, unit: str | None, better: str | None) -> _Kind:
        """The metric of this name, which is created if need be. A unit or a direction can be given once."""
        if not (isinstance(name, str) and re.fullmatch(NAME_PATTERN, name)) or without_secrets(name) != name:
            raise ValueError(
                f"{without_secrets(repr(name)):.80} cannot name a metric: use up to 63 letters, digits and "
                "_ . -, beginning with a letter, and no secret"
            )
        with self._shared.lock:
            instrument = self.instruments.get(name) or self._create(kind, name)
            samples = instrument._samples
            if not isinstance(instrument, kind):
                raise samples.refusal(ValueError, f"cannot also be a {kind.__name__.lower()}: rename one")
            if unit is not None and not _is_unit(unit):
                allowed = f"1 to {limits.METRIC_UNIT_LENGTH} printable characters, and no secret"
                raise samples.refusal(ValueError, f"needs a unit of {allowed}")
            if better not in (None, "higher", "lower"):
                raise samples.refusal(ValueError, 'takes better="higher" or better="lower"')
            for field, old, new in (("unit", samples.unit, unit), ("better", samples.better, better)):
                if old and new and old != new:
                    raise samples.refusal(ValueError, f"already has {field}={old!r}, so it cannot be {new!r}")
            samples.unit, samples.better = samples.unit or unit, samples.better or better
            return instrument

    def snapshot(self, histograms_of: Collection[str] = ()) -> Json:
        """The field of a progress report: the figures since the warm-up. It is empty without metrics."""
        return self._as_json(histograms_of, 0)

    def measurement(self, timeline_bytes: int) -> Json:
        """The field of a measurement, with all histograms and timelines. It is empty without metrics."""
        return self._as_json(self.instruments, most_intervals(timeline_bytes, len(self.instruments)))

    def _create(self, kind: type[_Kind], name: str) -> _Kind:
        if len(self.instruments) >= limits.METRICS:
            self._refused = True
            raise ValueError(
                f"a worker has at most {limits.METRICS} metrics, and {name} would be one more: keep ids out "
                "of their names"
            )
        instrument = self.instruments[name] = kind(Samples(name, kind.__name__.lower(), self._shared))
        return instrument

    def _as_json(self, histograms_of: Collection[str], intervals: int) -> Json:
        if not (instruments := self.instruments.copy()):
            return {}
        metrics = [
            each._samples.as_json(histogram=name in histograms_of, intervals=intervals)
            for name, each in instruments.items()
        ]
        period = self._shared.period
        seconds = max(min(period.clock(), period.end) - period.start, 0) / 1e9
        return {"ownMetrics": {"seconds": seconds, "overflowed": self._refused, "metrics": metrics}}


def _is_unit(unit: object) -> bool:
    if not isinstance(unit, str):
        return False
    return 0 < len(unit) <= limits.METRIC_UNIT_LENGTH and unit.isprintable() and without_secrets(unit) == unit


class Metrics:
    """A workload's `self.context.metrics`. Any thread or coroutine may use it and its metrics.

    The first call with a name creates the metric, and later ones return it. `unit` is shown beside its
    figures. With ns, us, ms or s a threshold's value may be a time, and with % or ratio a percentage.
    `better` tells comparisons and rankings which direction is good.
    """

    def __init__(self, registry: Registry) -> None:
        self._registry, self._instruments = registry, registry.instruments

    def counter(self, name: str, *, unit: str | None = None, better: Better | None = None) -> Counter:
        """The counter of this name."""
        return self._get(Counter, name, unit, better)

    def gauge(self, name: str, *, unit: str | None = None, better: Better | None = None) -> Gauge:
        """The gauge of this name."""
        return self._get(Gauge, name, unit, better)

    def distribution(
        self, name: str, *, unit: str | None = None, better: Better | None = None
    ) -> Distribution:
        """The distribution of this name."""
        return self._get(Distribution, name, unit, better)

    def _get(self, kind: type[_Kind], name: str, unit: str | None, better: str | None) -> _Kind:
        """Workloads look a metric up for each sample, so a call that says nothing new takes no lock."""
        known = self._instruments.get(name)
        if (
            type(known) is kind
            and (unit is None or unit == known._samples.unit)
            and (better is None or better == known._samples.better)
        ):
            return known
        return self._registry.get(kind, name, unit, better)
