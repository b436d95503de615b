"""Summaries of runs with chosen figures, as an archive holds them."""

import hashlib

import numpy as np

from paceline.api.results.archive import Fingerprints, RunSummary
from paceline.results.evaluate.builtin_metrics import builtin_direction, builtin_unit
from paceline.results.history.analysis import Gating, analyse

START, DAY = 1_767_225_600.0, 86_400
FAILED = {"phase": "Failed", "reason": "WorkerFailed", "message": "a worker exited with 1"}


def figure(metric, value, round_="read", **more):
    kind = metric.rpartition(".")[2]
    described = {"unit": builtin_unit(kind), "better": builtin_direction(kind)} | more
    return {"round": round_, "metric": metric, "value": float(value)} | {
        key: each for key, each in described.items() if each is not None
    }


def summary(position, figures, **more):
    """Each is run 1, as in CI."""
    fields = {
        "id": hashlib.sha256(str(position).encode()).hexdigest()[:20],
        "kind": "Benchmark",
        "name": "shop",
        "run": 1,
        "tags": {"branch": "main", "commit": f"c{position}"},
        "phase": "Succeeded",
        "reason": "Passed",
        "message": "",
        "finished_at": START + position * DAY,
        "fingerprints": Fingerprints(plan="a", data="a", machine="a"),
        "figures": figures,
    }
    return RunSummary(**fields | more)


def nights(*levels, seed=0):
    """`levels` are pairs of a number of runs and a factor on their p99. Both figures have 3% noise."""
    factors = [factor for count, factor in levels for _ in range(count)]
    noise = 1 + 0.03 * np.random.default_rng(seed).standard_normal((len(factors), 2))
    return [
        summary(at, [figure("throughput", 1000 * noise[at, 0]), figure("p99", 0.01 * factor * noise[at, 1])])
        for at, factor in enumerate(factors)
    ]


def with_fields(runs, positions, **fields):
    return [run.model_copy(update=fields) if at in positions else run for at, run in enumerate(runs)]


def with_setup(runs, start, **changed):
    fingerprints = runs[0].fingerprints.model_copy(update=changed)
    return with_fields(runs, range(start, len(runs)), fingerprints=fingerprints)


def gate_of(runs, metrics=(), start=0):
    return analyse(runs, metrics, gating=Gating(start)).gate


def eventful():
    """A regression and its revert, a failed run, a new machine, and a regression that lasts."""
    runs = nights((20, 1), (12, 1.4), (18, 1), (15, 0.7), (2, 1.2))
    return with_setup(with_fields(runs, [8], figures=[], **FAILED), 50, machine="b")


def hostile(text):
    runs = [
        summary(
            at,
            [figure(text, 1 + (at > 5) * 9, text, unit=text, better="lower", variant=text)],
            kind="BenchmarkSuite",
            tags={"commit": f"{text}{at}"},
            machine=text,
        )
        for at in range(13)
    ]
    return with_setup(with_fields(runs, [12], phase="Failed", reason=text, message=text), 3, machine="b")
