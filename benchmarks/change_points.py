"""Change points against Apache Otava's on the same series, and the false alarms of the gate."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import installs
from benchmarks.noisy_series import FIGURES, NOISES, flat, stepped
from benchmarks.processes import execute
from benchmarks.product import SCRIPTS
from benchmarks.table import Row
from paceline.results.history.change_points import find_steps
from paceline.results.history.regression import worsening
from paceline.results.history.scales import Values, scaled

Places = list[list[int]]

_SEED = 2026
# Otava tests each figure by itself. Its default is the first, and the second makes up for their number.
_P_VALUES = ("0.001", "0.00001")


def against_otava(scratch: Path, quick: bool) -> Iterator[Row]:
    python, random = installs.otava(), np.random.default_rng(_SEED)
    with_steps, without = (1, 3) if quick else (15, 120)
    for noise in NOISES:
        steps = [stepped(random, noise) for _ in range(with_steps)]
        true = [place for _, places in steps for place in places]
        histories = [*(rows for rows, _ in steps), *(flat(random, noise) for _ in range(without))]
        (path := scratch / f"{noise}.json").write_text(json.dumps(np.concatenate(histories).tolist()))
        with ThreadPoolExecutor() as threads:
            theirs = list(threads.map(partial(_otava, python, path), _P_VALUES))
        found, alarms = _shares([places for rows in histories for places in _paceline(rows)], true)
        peers = [
            (f"Otava {installs.OTAVA}, p < {p_value}", *_shares(places, true))
            for p_value, places in zip(_P_VALUES, theirs, strict=True)
        ]
        work = f"10% steps found within one run, {noise} (n={len(true)})"
        for peer, share, _ in peers:
            yield Row(work, f"{found:.1%}", f"{peer}: {share:.1%}", None, "at least 90%", found >= 0.9)
        work = f"flat histories with a change point in any of {FIGURES} figures, {noise} (n={without})"
        for peer, _, share in peers:
            yield Row(work, f"{alarms:.1%}", f"{peer}: {share:.1%}", None, "at most 5%", alarms <= 0.05)


def of_the_gate(scratch: Path, quick: bool) -> Iterator[Row]:
    random, histories = np.random.default_rng(_SEED), 5 if quick else 200
    for noise in NOISES:
        for correlation, words in ((0, "independent"), (0.8, "correlated")):
            shares = [
                fmean(
                    any(_regressed(flat(random, noise, runs + 1, correlation=correlation)))
                    for _ in range(histories)
                )
                for runs in (5, 20, 100)
            ]
            work = f"the gate's false alarms after 5, 20 and 100 runs, {noise}, {words} (n={histories})"
            yield Row(work, ", ".join(f"{share:.1%}" for share in shares))
    for factor in (1.1, 1.2, 1.5):
        shares = []
        for runs in (5, 20, 100):
            worse = [
                flat(random, "normal", runs + 1) * ([1] * runs + [factor]) for _ in range(histories // 40 + 1)
            ]
            shares.append(fmean(each for rows in worse for each in _regressed(rows)))
        work = f"regressions of {factor - 1:.0%} that fail their first run, after 5, 20 and 100 runs"
        yield Row(work, ", ".join(f"{share:.0%}" for share in shares))


def _paceline(rows: Values) -> Places:
    return [[step.index for step in steps] for steps in find_steps([scaled(row) for row in rows])]


def _regressed(rows: Values) -> list[bool]:
    figures = [scaled(row) for row in rows]
    pairs = zip(figures, find_steps(figures), strict=True)
    return [worsening(figure, 1, steps, len(rows)) is not None for figure, steps in pairs]


def _otava(python: Path, series: Path, p_value: str) -> Places:
    places: Places = json.loads(
        execute(python, SCRIPTS / "otava_change_points.py", series, p_value, timeout=900).output
    )
    return places


def _shares(found: Places, true: Sequence[int]) -> tuple[float, float]:
    """The share of steps that were found, and of the flat histories after them that have a change point."""
    hits = fmean(any(abs(place - at) <= 1 for place in own) for own, at in zip(found, true, strict=False))
    return hits, fmean(any(found[at : at + FIGURES]) for at in range(len(true), len(found), FIGURES))
