"""The assignments of simulated runs that have every kind of task, and every optional field.

`python -m tests.promises.assignments` records them in assignments.json. Workers of earlier releases read
them during an upgrade, so a new record may only add fields.
"""

import json
import re
from functools import cache
from pathlib import Path

from tests.support.manifests import benchmark, data_cache, paced, round_
from tests.unit.engine.simulation import Simulation

RECORD = Path(__file__).with_name("assignments.json")
# A double cannot hold the first, and the others would change if they passed as another type.
EXACT = {"large": 2**64 + 1, "whole": 1.0, "tiny": 5e-324, "text": 'é"\\\u2028', "nothing": None}
_STORAGE = {"size": "1Mi", "storageClassName": "class"}
_SYSTEM = {"image": "db", "port": 5432, "ports": {"admin": 9000}}
_CA = "-----BEGIN CERTIFICATE-----"
# These follow from the simulation's timing and its UIDs, so only their types are recorded.
_VARYING = (
    "createdAt",
    "seconds",
    "start",
    "end",
    "origin",
    "wait",
    "host",
    "drawn",
    "upload",
    "generatedAt",
)


def _manifests():
    module = {"module": "fill", "files": {"fill.py": "pass"}, "requirements": ["numpy"]}
    yield data_cache("files", generator=module, parameters={"rows": 10**15}, storage=_STORAGE)
    yield data_cache(
        "copied",
        generator={"command": ["fill"], "files": {"fill.sh": "#!/bin/sh"}},
        inputs=[{"name": "files"}],
        storage=_STORAGE | {"cloneStrategy": "Copy", "readWriteMany": True},
    )
    yield data_cache(
        "loaded",
        generator=module | {"workers": 2},
        system=_SYSTEM | {"mountPath": "/data"},
        inputs=[{"name": "copied"}],
        storage=_STORAGE,
    )
    yield data_cache("shared", mode="Shared", storage=_STORAGE)
    arguments = {
        "index": "$(worker.index)",
        "file": "$(caches.files.path)/part-$(worker.index)",
        "nested": ["$(workerParameters.large)", {"escaped": "$$(worker.index)"}],
    }
    pacing = {"rateControl": paced(2.5), "trim": 1, "operationTimeout": "2s", "maxInFlight": 3}
    yield benchmark(
        round_("paced", arguments=arguments | EXACT, txNumber=4, requiredWorkers=2, **pacing),
        {"label": "command", "command": ["true"], "requiredWorkers": 2, "caches": ["files"]},
        round_("plain", caches=[], requirements=[]),
        files={"work.py": "pass"},
        workers={"requirements": ["redis"]},
        workerParameters=EXACT,
        systems=[_SYSTEM | {"name": "db"}],
        caches=[
            {"name": "files", "sharing": "PerRun"},
            {"name": "copied", "preload": True},
            {"name": "loaded"},
            {"name": "shared"},
        ],
    )
    queries = [{"name": "load", "query": "load"}]
    for name, fields in {
        "anonymous": {},
        "token": {"auth": {"tokenEnv": "TOKEN"}, "headers": {"X-Scope-OrgID": "a"}, "ca": _CA},
        "file": {"auth": {"tokenFile": "/token"}},
        "basic": {"auth": {"username": "me", "passwordEnv": "PASSWORD"}},
    }.items():
        monitors = {"url": "https://prometheus", "queries": queries, **fields}
        yield benchmark(round_(), name=name, monitors=monitors)
    yield benchmark(round_(txDuration="1s", trim="0.5s"), name="timed")
    yield benchmark(round_(), name="archived", archive={"url": "s3://perf/results"})
    caliper = {
        "networkConfig": "net.json",
        "packages": ["web3@1.3.0"],
        "settings": {"a-b": 1},
        "skip": ["init"],
    }
    javascript = round_(workload={"module": "open.js"})
    yield benchmark(javascript, name="caliper", caliper=caliper, systems=[_SYSTEM | {"name": "chain"}])
    remote = {"url": "s3://bucket/caches", "push": True, "scope": "team"}
    yield data_cache("remote", generator=module, system=_SYSTEM, storage=_STORAGE, remote=remote)
    yield benchmark(round_(), name="pushing", caches=[{"name": "remote"}])


@cache
def assignments():
    """Each worker's assignment, by its Job's name without the hash and by its index."""
    simulation, found = Simulation(), {}
    began, measure = simulation.promises.began, simulation.nodes._measure

    def note(job, pod, assignment):
        task = re.sub(r"-\w{8}$", "", job["metadata"]["name"])
        found[f"{task}/{assignment['index']}"] = json.loads(json.dumps(assignment))
        began(job, pod, assignment)

    async def measure_and_publish(caller, assignment):
        counted = assignment | {"round": {"txNumber": 1} | assignment["round"]}
        return await measure(caller, counted) | {"outputs": EXACT}

    async def story():
        for manifest in _manifests():
            simulation.apply(manifest)
        await simulation.settle()
        ended = {each["status"]["phase"] for each in simulation.server.all("benchmarks")}
        assert ended == {"Succeeded"}, [each["status"] for each in simulation.server.all("benchmarks")]

    simulation.promises.began, simulation.nodes._measure = note, measure_and_publish
    simulation.run(story)
    return dict(sorted(found.items()))


def as_recorded(assignment):
    """As text, in which 1 differs from 1.0."""
    return json.dumps(_steady(assignment), sort_keys=True)


def _steady(value):
    if isinstance(value, dict):
        return {key: type(item).__name__ if key in _VARYING else _steady(item) for key, item in value.items()}
    return [_steady(item) for item in value] if isinstance(value, list) else value


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {as_recorded(each)}" for name, each in assignments().items()]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
