"""Each load generator at full speed in one process: on a URL, or with none on no-ops."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks import installs, product
from benchmarks.processes import Failure, execute
from paceline.api.base import Json

IN_FLIGHT = 50


class Load(NamedTuple):
    operations: int
    cpu: float
    peak_rss: int = 0


Generator = Callable[[Path, str | None, int], Load]


def paceline(scratch: Path, url: str | None, seconds: int) -> Load:
    round_ = {
        "txDuration": seconds,
        "rateControl": {"type": "fixed-load", "opts": {"transactionLoad": IN_FLIGHT}},
        "workload": {"module": "paceline_sdk.http:Request", "arguments": {"url": url}}
        if url
        else product.NOOP,
    }
    return paceline_round(scratch, round_)


def paceline_round(scratch: Path, round_: Json) -> Load:
    result, process = product.run(scratch, product.benchmark("full-speed", round_))
    worker = result.rounds[0].worker_figures[0]
    if process.cpu < (worker.cpu_seconds or 0):
        raise Failure("the CLI did not wait for its worker, whose CPU time is therefore not counted")
    return Load(result.rounds[0].succeeded, process.cpu, worker.peak_rss or 0)


def wrk(scratch: Path, url: str | None, seconds: int) -> Load:
    assert url, "wrk has no no-op"
    process = execute(installs.debian("wrk", "wrk"), "-t1", f"-c{IN_FLIGHT}", f"-d{seconds}s", url)
    count = re.search(r"(\d+) requests in", process.output)
    if not count or re.search("Socket errors|Non-2xx", process.output):
        raise Failure(f"wrk had failures:\n{process.output}")
    return Load(int(count[1]), process.cpu)


def k6(scratch: Path, url: str | None, seconds: int, script: str = "k6.js") -> Load:
    options = ("--no-usage-report", "--quiet", "--no-thresholds", "--address=", f"--env=URL={url or ''}")
    load = (f"--vus={IN_FLIGHT}", f"--duration={seconds}s")
    # One thread, like the others: Go's idle threads spin, which would count against it.
    process = execute(
        installs.k6(), "run", *options, *load, product.SCRIPTS / script, env={"GOMAXPROCS": "1"}
    )
    return _load("k6", process.output, process.cpu)


def locust(scratch: Path, url: str | None, seconds: int, user_class: str = "Get") -> Load:
    options = ("--headless", "--only-summary", "--loglevel=ERROR", "-f", product.SCRIPTS / "locustfile.py")
    load = (f"--users={IN_FLIGHT}", f"--spawn-rate={IN_FLIGHT}", f"--run-time={seconds}s")
    user = (f"--host={url.rstrip('/')}", user_class) if url else ("Noop",)
    process = execute(installs.locust(), *options, *load, *user, cwd=scratch)
    return _load("Locust", process.output, process.cpu)


def _load(name: str, output: str, cpu: float) -> Load:
    summary = json.loads(output.strip().splitlines()[-1])
    if summary["failed"] or not summary["operations"]:
        raise Failure(f"{name} had failures or did nothing: {summary}")
    return Load(summary["operations"], cpu, summary.get("peakRss", 0))
