"""Seeded series with known steps. The tests of change points and the comparison with Otava share them."""

from collections.abc import Sequence

import numpy as np

from paceline.results.history.scales import Values

NOISES = ("normal", "skewed", "outliers")
RUNS, FIGURES = 100, 36
NOISE, STEP, MARGIN = 0.03, 0.10, 5
_OUTLIER_SHARE = 0.02


def flat(
    random: np.random.Generator, noise: str, runs: int = RUNS, figures: int = FIGURES, correlation: float = 0
) -> Values:
    """A row for each figure, around 1, with a standard deviation of 3%.

    Skewed noise is exponential. Outliers are 2% of the values, at random, and lie 20% to 100% above.
    """

    def normal() -> Values:
        shared, own = random.standard_normal(runs), random.standard_normal((figures, runs))
        return np.asarray(correlation**0.5 * shared + (1 - correlation) ** 0.5 * own)

    values = 1 + NOISE * ((normal() ** 2 + normal() ** 2) / 2 - 1 if noise == "skewed" else normal())
    if noise == "outliers":
        struck = random.random(runs if correlation else (figures, runs)) < _OUTLIER_SHARE
        values *= 1 + struck * random.uniform(0.2, 1, (figures, runs))
    return values


def stepped(random: np.random.Generator, noise: str, places: Sequence[int] = ()) -> tuple[Values, list[int]]:
    """Figures that each step up or down by 10%, at least five runs from either end, and where they do."""
    values = flat(random, noise)
    chosen = random.choice(places or range(MARGIN, RUNS - MARGIN + 1), FIGURES).tolist()
    for row, place in zip(values, chosen, strict=True):
        row[place:] *= 1 + random.choice([-STEP, STEP])
    return values, chosen
