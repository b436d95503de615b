"""Manifests and stories for the tests of members, events and restarts."""

import json

import pytest

from tests.support.manifests import benchmark, round_
from tests.unit.engine.stand_in_api_server import ended
from tests.unit.engine.stand_in_members import command_of
from tests.unit.engine.stand_in_storage import Storage, recipe

EVERY_WRITE = range(1, 10_000)
PEER = "$(system.members.0.host)"


def system(name="kv", replicas=3, *words):
    """For a DataCache. In a Benchmark it needs its name too."""
    command = ["member", name, "$(system.index)", "$(system.replicas)", *words]
    return {"image": "kv", "port": 1, "replicas": replicas, "command": command}


def own(name="kv", replicas=3, **fields):
    return {"name": name, **system(name, replicas), **fields}


def cached(strategy="Auto", replicas=3, **spec):
    loaded = system("kv", replicas, PEER, "$(cache.path)", "$(parameters.buffers)")
    parameters = {"parameters": {"rows": 1, "buffers": "large"}, "nonIdentifying": ["buffers"]}
    return recipe("kv", {"system": loaded, **parameters, **spec}, cloneStrategy=strategy)


def fault(at, action="kill", member=0, duration=None, system="kv"):
    lasting = {"duration": duration} if duration else {}
    return {"at": at, "action": action, "system": system, "member": member, **lasting}


def timed(*events, label="faults", seconds=20, **fields):
    return round_(label, txDuration=seconds, events=list(events), **fields)


def on_members(*rounds, **spec):
    return benchmark(*rounds, **{"systems": [own()]} | spec)


def on_cache(*rounds, **spec):
    return benchmark(*rounds or [round_()], **{"caches": [{"name": "kv"}]} | spec)


class Replicated(Storage):
    @property
    def acts(self):
        return [each[:3] for each in self.promises.members.acts]

    @property
    def outcome(self):
        return self.status("bench")["reason"], self.status("bench")["message"]

    def result(self):
        record = self.server.get("configmaps", "one", self.status("bench")["resultRecord"])
        return json.loads(record["data"]["result.json"])

    def pod_of(self, index):
        live = (pod for pod in self.server.all("pods") if not ended(pod))
        return next(pod for pod in live if command_of(pod)[:3] == ["member", "kv", str(index)])

    def play(self, *manifests, then=None):
        async def story():
            for manifest in manifests:
                self.apply(manifest)
            if then:
                await then(self)
            if self.server.all("benchmarks"):
                await self.until(lambda: self.status("bench").get("finishedAt"))

        self.run(story)
        return self


def slow(*values):
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


def crash_after(write):
    """Gives a test its `writes` for `crashing`: this one, and every one among the slow tests."""
    every = pytest.param(EVERY_WRITE, marks=pytest.mark.slow, id="every")
    return pytest.mark.parametrize("writes", [pytest.param([write], id=str(write)), every])


def crashing(writes, *manifests, then=None, kind=Replicated):
    """A finished simulation for each of these writes, after which the operator crashed."""
    for number in writes:
        simulation = kind()
        simulation.crash_after = number
        yield simulation.play(*manifests, then=then)
        if len(simulation.writes) < number:
            return
