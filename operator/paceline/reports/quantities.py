"""Sizes, cores, lengths of time and instants, as reports show them."""

from datetime import UTC, datetime

from paceline.results.formatting import format_number, format_seconds

MISSING = "-"


def with_unit(value: float, unit: str | None) -> str:
    if unit in ("B", "bytes") and 1 <= value < 1e24:
        return format_bytes(value)
    return f"{format_number(float(f'{value:.4g}'))} {unit or ''}".rstrip()


def format_bytes(size: float) -> str:
    from rich.filesize import decimal  # plain progress uses this module, and starts sooner without rich

    return decimal(round(size))


def format_cores(cores: float) -> str:
    return f"{cores:.3g}" if cores >= 0.001 else "0"


def format_span(seconds: float) -> str:
    """Write a long time in hours and minutes: 2 h, where `format_seconds` would say 7,200 s."""
    if seconds < 120:
        return format_seconds(seconds)
    minutes, rest = divmod(round(seconds), 60)
    parts = ((minutes // 60, "h"), (minutes % 60, "min"), (rest if minutes < 60 else 0, "s"))
    return " ".join(f"{count} {unit}" for count, unit in parts if count)


def format_instant(instant: float | None) -> str:
    try:
        return MISSING if instant is None else f"{datetime.fromtimestamp(instant, UTC):%Y-%m-%d %H:%M:%S} UTC"
    except (OverflowError, ValueError, OSError):
        return MISSING
