"""Computes systems' CPU and memory use during a round from the intervals that a backend has sampled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from paceline.api.results.usage import SystemFigures, UsageSample

# An interval of more seconds than this counts only if at least half of it lies in the round. Otherwise it
# mostly describes what happened before or after.
_BRIEF = 3.0


@dataclass(frozen=True)
class Stretch:
    """A system's mean CPU use between two instants, and the most memory that it was seen to hold."""

    start: float
    end: float
    cores: float
    memory: int

    def within(self, start: float, end: float) -> float:
        """How many of its seconds count for the window from `start` to `end`."""
        shared, length = min(self.end, end) - max(self.start, start), self.end - self.start
        return shared if shared > 0 and (length <= _BRIEF or 2 * shared >= length) else 0.0


def system_figures(
    stretches: Mapping[str, Sequence[Stretch]], started_at: float, measured_from: float, ended_at: float
) -> list[SystemFigures]:
    """The figures exclude the warm-up, and the timeline includes it. A system with no sample is omitted."""
    figures = []
    for name, sampled in stretches.items():
        weighed = [(each, seconds) for each in sampled if (seconds := each.within(measured_from, ended_at))]
        if not weighed:
            continue
        cpu_seconds = sum(each.cores * seconds for each, seconds in weighed)
        timeline = [
            UsageSample(
                at=round(min(each.end, ended_at) - started_at, 3),
                cores=round(each.cores, 4),
                memory=each.memory,
            )
            for each in sampled
            if each.within(started_at, ended_at)
        ]
        figures.append(
            SystemFigures(
                name=name,
                mean_cores=round(cpu_seconds / sum(seconds for _, seconds in weighed), 4),
                peak_memory=max(each.memory for each, _ in weighed),
                timeline=timeline,
            )
        )
    return figures
