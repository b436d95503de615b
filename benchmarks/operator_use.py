"""What the development cluster's operator has used: CPU, memory, and writes to the API server."""

import contextlib
import json
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Any

from prometheus_client.parser import text_string_to_metric_families

from benchmarks.cluster import Namespace
from benchmarks.processes import Failure
from benchmarks.release import operators_namespace
from paceline.api.base import API_VERSION, Json

_READ = """
import urllib.request
print(urllib.request.urlopen("http://127.0.0.1:8081/metrics").read().decode())
print("peak_kib", next(line for line in open("/proc/1/status") if "VmHWM" in line).split()[1])
"""


@dataclass(frozen=True)
class Use:
    seconds: float
    cpu: float
    peak: float
    """In MiB."""
    writes: Counter[str]
    """By resource, whatever their answer. The Lease is left out."""

    def since(self, earlier: "Use") -> "Use":
        return Use(
            self.seconds - earlier.seconds,
            self.cpu - earlier.cpu,
            self.peak - earlier.peak,
            self.writes - earlier.writes,
        )


def mean(uses: Sequence[Use]) -> Use:
    """Without the writes."""
    return Use(
        fmean(each.seconds for each in uses),
        fmean(each.cpu for each in uses),
        fmean(each.peak for each in uses),
        Counter(),
    )


def use(namespace: Namespace) -> Use:
    system, values, writes = operators_namespace(namespace), {}, Counter[str]()
    (holder,) = system.kubectl("get", "pods", "-l", "paceline.dev/holder", "-o", "name").split()
    text = system.kubectl("exec", holder, "--", "python3", "-c", _READ)
    for sample in (sample for family in text_string_to_metric_families(text) for sample in family.samples):
        values[sample.name] = sample.value
        labels = sample.labels
        if sample.name == "paceline_api_requests_total" and labels["verb"] not in ("get", "list"):
            writes[labels["resource"]] += int(sample.value)
    if not writes.pop("leases", 0) and not writes:
        raise Failure("the operator's metrics count no write at all")
    return Use(time.monotonic(), values["process_cpu_seconds_total"], values["peak_kib"] / 1024, writes)


@contextlib.contextmanager
def progress_writes(namespace: Namespace, name: str) -> Iterator[list[Json]]:
    """Once the block has ended, the list has this Benchmark's statuses in which only progress was new."""
    found: list[Json] = []
    path = f"/apis/{API_VERSION}/namespaces/{namespace.name}/benchmarks?watch=1"
    with tempfile.TemporaryFile() as events:
        command = ("kubectl", "get", "--raw", f"{path}&fieldSelector=metadata.name={name}")
        with subprocess.Popen(command, stdout=events, env=namespace.env) as watch:
            try:
                yield found
            finally:
                watch.terminate()
        events.seek(0)
        statuses = [json.loads(line)["object"].get("status", {}) for line in events]
    if not statuses:
        raise Failure(f"the watch of {name} saw nothing")
    found += [new for old, new in pairwise(statuses) if old != new and _steady(old) == _steady(new)]


def _steady(status: Json) -> dict[str, Any]:
    return {key: value for key, value in status.items() if key not in ("progress", "updatedAt")}
