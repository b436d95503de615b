"""How long `paceline history` takes over 2,000 runs in a folder."""

import hashlib
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import product
from benchmarks.processes import Failure, execute
from benchmarks.table import Row, with_spread
from paceline.api.results.archive import SummaryFigure
from paceline.archive.packing import PackedRun
from paceline.archive.store import Archive

_ROUNDS, _SECONDS = 4, 3


def measure(scratch: Path, quick: bool) -> Iterator[Row]:
    runs, repeats = (40, 1) if quick else (2000, 5)
    archive, figures = _archive(scratch, runs)
    for output in ("table", "json", "html"):
        command = (
            sys.executable,
            "-m",
            "paceline",
            "history",
            "long",
            "--archive",
            archive.url,
            "-o",
            output,
        )
        done = [execute(*command, env={"PACELINE_HOME": str(scratch / "empty")}) for _ in range(repeats)]
        if output == "json" and runs // 2 not in [
            each["position"] for each in json.loads(done[0].output)["changes"]
        ]:
            raise Failure("the history lacks the step that was planted")
        seconds = [each.wall for each in done]
        work = f"`history -o {output}` over {runs:,} runs of {figures} figures"
        yield Row(
            work,
            with_spread(seconds, ".2f", "s"),
            target=f"under {_SECONDS} s",
            holds=median(seconds) < _SECONDS,
        )


def _archive(scratch: Path, runs: int) -> tuple[Archive, int]:
    """Copies of one real run. Their summaries' figures have 3% of noise, and p99 has a step halfway."""
    product.run(scratch, product.benchmark("long", *[{"txNumber": 1000, "workload": product.NOOP}] * _ROUNDS))
    home, archive = (Archive((scratch / each).as_uri()) for each in ("home/archive", "copies"))
    real, noise = home.packed(home.entries("long")[0]), random.Random(1)
    for at in range(runs):
        figures: list[SummaryFigure] = [each.copy() for each in real.summary.figures]
        for each in figures:
            each["value"] *= noise.gauss(1, 0.03) * (
                1.3 if each["metric"] == "p99" and at >= runs // 2 else 1
            )
        digest = hashlib.sha256(str(at).encode()).hexdigest()
        finished_at = real.summary.finished_at - 3600 * (runs - at)
        own = {
            "id": digest[:20],
            "tags": {"commit": digest[20:60]},
            "finished_at": finished_at,
            "figures": figures,
        }
        archive.write(PackedRun(real.summary.model_copy(update=own), real.files, real.logs))
    return archive, len(real.summary.figures)
