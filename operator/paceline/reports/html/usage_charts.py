"""The charts of what a round used: its workers, its systems and its monitors."""

import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from paceline.api.results.monitors import MonitorFigures
from paceline.api.results.round import RoundResult
from paceline.api.results.usage import WorkerFigures
from paceline.reports.html.axes import Show, compact, linear_axis
from paceline.reports.html.charts import COLOURS, Bar, Plot, Series, column_chart, values_of
from paceline.reports.html.round_charts import over_time
from paceline.reports.quantities import format_bytes, format_cores, with_unit
from paceline.results.formatting import format_seconds

_MOST_COLUMNS = 50


@dataclass(frozen=True)
class _Measure:
    """One quantity that is reported for each worker."""

    name: str
    read: Callable[[WorkerFigures], float | None]
    show: Show
    tick: Show | None = None
    """Formats a tick. Only a measure that has this is charted."""


def _cpu(worker: WorkerFigures) -> float | None:
    known = worker.cpu_seconds is not None and worker.measured_seconds
    return (worker.cpu_seconds or 0) / (worker.measured_seconds or 1) if known else None


def _byte_tick(size: float) -> str:
    return f"{compact(size)}B"


_MEASURES = (
    _Measure("Operations", lambda worker: worker.operations, "{:,.0f}".format, compact),
    _Measure("CPU, of one core", _cpu, "{:.0%}".format, lambda share: f"{share * 100:.3g}%"),
    _Measure("Peak memory", lambda worker: worker.peak_rss, format_bytes, _byte_tick),
    _Measure("Held back by a CPU limit", lambda worker: worker.throttled_seconds, format_seconds),
    _Measure("Started late by", lambda worker: worker.start_lateness, format_seconds),
)


def worker_rows(round_: RoundResult) -> Iterator[tuple[str, list[str]]]:
    """The minimum, the median and the maximum of each measure over the workers."""
    for measure in _MEASURES:
        values = [value for worker in round_.worker_figures if (value := measure.read(worker)) is not None]
        if any(values):
            yield measure.name, [measure.show(pick(values)) for pick in (min, statistics.median, max)]


def worker_charts(round_: RoundResult) -> Iterator[Plot]:
    """Chart each measure by worker. If workers share a column, it shows their range too, so no outlier is
    hidden."""
    if round_.workers < 2:
        return
    size = math.ceil(round_.workers / _MOST_COLUMNS)
    for position, measure in enumerate(_MEASURES):
        groups: list[list[float]] = [[] for _ in range(0, round_.workers, size)]
        for worker in round_.worker_figures:
            if 0 <= worker.index < round_.workers and (value := measure.read(worker)) is not None:
                groups[worker.index // size].append(value)
        if measure.tick and any(groups):
            bars = [
                _bar(
                    index * size,
                    min((index + 1) * size, round_.workers) - 1,
                    values,
                    ("c0", "c2", "c3")[position],
                )
                for index, values in enumerate(groups)
            ]
            axis = linear_axis([value for values in groups for value in values], measure.show, measure.tick)
            note = "by worker" if size == 1 else f"mean and range of each {size} workers"
            yield column_chart(measure.name, bars, axis, note=note, noun="worker" if size == 1 else "workers")


def _bar(first: int, last: int, values: list[float], tone: str) -> Bar:
    label = str(first) if first == last else f"{first}-{last}"
    return (
        Bar(label, statistics.fmean(values), min(values), max(values), tone) if values else Bar(label, None)
    )


def system_charts(round_: RoundResult) -> Iterator[Plot]:
    systems = [system for system in round_.system_figures if system.timeline]
    if not systems:
        return
    alone = len(systems) == 1
    cores = [Series(each.name, [(at.at, at.cores) for at in each.timeline], filled=alone) for each in systems]
    memory = [
        Series(each.name, [(at.at, at.memory) for at in each.timeline], filled=alone) for each in systems
    ]
    yield over_time("CPU", round_, cores, linear_axis(values_of(cores), format_cores), "cores")
    yield over_time("Memory", round_, memory, linear_axis(values_of(memory), format_bytes, _byte_tick))


def monitor_chart(round_: RoundResult, monitor: MonitorFigures) -> Plot | None:
    """Chart a monitor's series, each named by the labels in which it differs from the others."""
    answered = [each for each in monitor.series if each.points]
    if not answered:
        return None
    highest = sorted(answered, key=lambda each: -max(value for _, value in each.points))[:COLOURS]
    shared = set.intersection(*(set(each.labels.items()) for each in answered))
    names = [
        ", ".join(f"{name}={value}" for name, value in each.labels.items() if (name, value) not in shared)
        for each in highest
    ]
    series = [Series(name or monitor.name, each.points) for name, each in zip(names, highest, strict=True)]
    notes = [
        monitor.unit,
        f"the highest {COLOURS} of {len(answered)} series" if len(answered) > COLOURS else None,
    ]
    axis = linear_axis(values_of(series), partial(with_unit, unit=monitor.unit))
    return over_time(monitor.name, round_, series, axis, ", ".join(filter(None, notes)))
