"""A result's latencies as an HdrHistogram interval log, with a tagged interval for each round."""

from urllib.parse import quote

from paceline.api.results.records import RunResult
from paceline.api.results.round import OperationFigures, RoundResult
from paceline.reports.summary import tags_line
from paceline.reports.text import one_line
from paceline.results.evaluate.latencies import histogram_of
from paceline.results.evaluate.warnings import run_warnings


def result_hdr_log(result: RunResult) -> str:
    start = result.started_at or 0.0
    lines = [
        "#[Histogram log format version 1.3]",
        f"#[StartTime: {start:.3f} (seconds since epoch)]",
        f"#[BaseTime: {start:.3f} (seconds since epoch)]",
        f"#[Paceline: {_tag(result.name)}, run {result.run}. Values are in ns, and Interval_Max in ms]",
        *([_comment(f"Paceline's {tags_line(result)}")] if result.tags else []),
        *(
            _comment(f"Warning: {each.reason} in {where}: {each.message}")
            for where, each in run_warnings(result)
        ),
        '"StartTimestamp","Interval_Length","Interval_Max","Interval_Compressed_Histogram"',
    ]
    for round_ in result.rounds:
        lines += _intervals(round_, _tag(round_.label), start)
        for scenario in round_.scenarios:
            lines += _intervals(scenario, f"{_tag(round_.label)}/{_tag(scenario.name)}", start)
    return "\n".join(lines) + "\n"


def _intervals(round_: RoundResult, own_tag: str, start: float) -> list[str]:
    tagged: dict[str, RoundResult | OperationFigures] = {own_tag: round_}
    if len(round_.operations) > 1 and not round_.scenarios:
        tagged |= {f"{own_tag}/{_tag(each.name)}": each for each in round_.operations}
    offset = max((round_.measured_from or start) - start, 0)
    return [
        f"Tag={tag},{offset:.3f},{round_.duration:.3f},{histogram.max / 1e6:.3f},{histogram.encode()}"
        for tag, figures in tagged.items()
        if (histogram := histogram_of(figures))
    ]


def _comment(text: str) -> str:
    """Write a comment line. The format is ASCII, and its readers skip any line that starts with #."""
    return f"#[{one_line(text).encode('ascii', 'backslashreplace').decode()}]"


def _tag(name: str) -> str:
    """Percent-encode a name, since a tag may hold no comma and no space."""
    return quote(name, safe="", errors="backslashreplace")
