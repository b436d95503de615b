"""Figures as people read them."""


def format_seconds(seconds: float) -> str:
    """Three significant digits in the unit that fits, so that 80 µs never reads as 0.00 s."""
    for unit, factor in (("ns", 1e9), ("µs", 1e6), ("ms", 1e3), ("s", 1)):
        if 0 < seconds * factor < 999.5:
            return f"{seconds * factor:.3g} {unit}"
    return f"{seconds:,.0f} s"


def format_number(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100_000 else f"{number:,.6g}"


def format_rate(rate: float) -> str:
    return f"{rate:,.0f}" if rate >= 10_000 else f"{rate:,.1f}" if rate >= 1 else f"{rate:.2g}"
