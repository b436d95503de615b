"""Figures read from the output of a round's commands."""

import math
import re
import statistics
from collections.abc import Callable, Iterable, Mapping

from paceline.api.reasons import Reason
from paceline.api.results.round import MetricInfo, RoundResult, RoundWarning
from paceline.api.spec.command_metrics import compile_regex
from paceline.api.spec.round import Round
from paceline.results.evaluate.thresholds import judge_round

# How much of the end of each command's output is searched.
OUTPUT_BYTES = 256 * 1024
Values = tuple[float | None, ...]
"""What one worker printed for each of a round's metrics."""
_MERGES: dict[str, Callable[[list[float]], float]] = {
    "sum": math.fsum,
    "min": min,
    "max": max,
    "mean": statistics.fmean,
}


def values_in(output: str, regexes: Iterable[str]) -> Values:
    return tuple(_last_value(regex, output) for regex in regexes)


def command_result(
    round_: Round, workers: int, printed: Mapping[int, Values], duration: float
) -> RoundResult:
    """A metric has a value only if every worker printed one, since a sum over some workers would mislead."""
    result = RoundResult(
        label=round_.label,
        workers=workers,
        command=True,
        duration=round(duration, 3),
        outputs=[{} for _ in range(workers)],
        metric_info={
            metric.name: MetricInfo(unit=metric.unit, better=metric.better) for metric in round_.metrics
        },
    )
    for position, metric in enumerate(round_.metrics):
        values = [printed[index][position] for index in range(workers)]
        if None in values:
            message = (
                f"the output of worker {values.index(None)} has no number for {metric.name}: check its regex"
            )
            result.warnings.append(RoundWarning(reason=Reason.METRIC_NOT_FOUND, message=message))
        else:
            result.metrics[metric.name] = _MERGES[metric.merge or "max"]([value or 0.0 for value in values])
    result.thresholds = judge_round(result, round_.thresholds)
    return result


def _last_value(regex: str, output: str) -> float | None:
    found = compile_regex(regex).findall(output)
    text = found[-1].strip() if found else ""
    if re.fullmatch(r"\d{1,3}(,\d{3})+(\.\d+)?", text):
        text = text.replace(",", "")
    try:
        value = float(text)
    except ValueError:
        return None
    return value if abs(value) < 1e300 else None
