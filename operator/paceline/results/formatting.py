"""Writing figures as text for people."""

from collections.abc import Iterable

from paceline.api.results.latency import JudgedLatency

AT_LEAST = "at least "


def format_seconds(seconds: float) -> str:
    """Write three significant digits in the unit that fits, so that 80 µs never reads as 0.00 s."""
    for unit, factor in (("ns", 1e9), ("µs", 1e6), ("ms", 1e3), ("s", 1)):
        if 0 < seconds * factor < 999.5:
            return f"{seconds * factor:.3g} {unit}"
    return f"{seconds:,.0f} s"


def format_latency(latency: JudgedLatency, statistic: str) -> str:
    """Write a latency for a table's cell, with `>=` in front if it is only a lower bound."""
    return (">= " if statistic in latency.at_least else "") + format_seconds(getattr(latency, statistic))


def format_number(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100_000 else f"{number:,.6g}"


def format_share(share: float) -> str:
    return f"{share * 100:.3g}%"


def format_rate(rate: float) -> str:
    return f"{rate:,.0f}" if rate >= 10_000 else f"{rate:,.1f}" if rate >= 1 else f"{rate:.2g}"


def format_value(value: float, unit: str | None) -> str:
    """Scale a value in a built-in unit (`s`, `ratio` or `1/s`). Any other unit just follows the number."""
    if unit == "s":
        return format_seconds(value) if value >= 0 else f"-{format_seconds(-value)}"
    if unit == "ratio":
        return format_share(value)
    return f"{format_rate(value)}/s" if unit == "1/s" else f"{format_number(value)} {unit or ''}".rstrip()


def with_warnings(verdict: str, reasons: Iterable[str]) -> str:
    listed = ", ".join(sorted(set(reasons)))
    return f"{verdict}, with warnings: {listed}" if listed else verdict


def rounded(value: float) -> float:
    """Round to nine digits, so that floating-point error never decides a threshold."""
    return float(f"{value:.9g}")
