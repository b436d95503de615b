"""What a spec may say with workersPerPod."""

import pytest
from pydantic import ValidationError

from paceline.api.spec.benchmark import BenchmarkSpec
from tests.support.manifests import round_

COMMAND = {"label": "tool", "command": ["true"], "requiredWorkers": 3}


def spec(*rounds, **fields):
    return BenchmarkSpec.model_validate({"rounds": list(rounds), **fields})


def env(value):
    return {"env": [{"name": "MINE", "value": value}]}


def test_a_round_has_its_own_packing_or_the_default_and_a_command_has_none():
    rounds = (round_("a"), round_("b", workersPerPod=1), round_("c", requiredWorkers=2), COMMAND)
    parsed = spec(*rounds, workers={"number": 25, "workersPerPod": 12})
    packings = map(parsed.packing_of, parsed.rounds)
    assert [(each.per_pod, each.pods) for each in packings] == [(12, 3), (1, 25), (2, 1), (1, 3)]


@pytest.mark.parametrize("reference", ["worker.index", "artifacts.path", "caches.data.path"])
def test_a_pods_variables_cannot_hold_what_differs_between_its_workers(reference):
    packed, caches = {"number": 2, "workersPerPod": 2}, [{"name": "data"}]
    for fields, workers in (({"pod": env(f"$({reference})")}, {}), ({}, {"pod": env(f"$({reference})")})):
        with pytest.raises(ValidationError, match=r"differs for each worker.*in the workload's arguments"):
            spec(round_(**fields), workers=packed | workers, caches=caches)
        spec(round_(workersPerPod=1, **fields), workers=packed | workers, caches=caches)


def test_a_variable_that_is_the_same_for_all_or_is_replaced_is_accepted():
    workers = {"number": 2, "workersPerPod": 2, "pod": env("$(worker.index)")}
    shared = [{"name": "data", "sharing": "PerRun"}]
    parsed = spec(round_(pod=env("$(worker.total) $(caches.data.path)")), workers=workers, caches=shared)
    assert parsed.packing_of(parsed.rounds[0]).pods == 1


@pytest.mark.parametrize(
    ("written", "problem"),
    [
        (COMMAND | {"workersPerPod": 2}, "applies to a workload, not to a command"),
        (round_(requiredWorkers=5001), "5,001 pods, and the limit is 5,000: put several workers in each"),
        (round_(requiredWorkers=10_001, workersPerPod=20), "less than or equal to 10000"),
        (round_(workersPerPod=129), "less than or equal to 128"),
    ],
)
def test_what_cannot_be_packed_is_refused(written, problem):
    with pytest.raises(ValidationError, match=problem):
        spec(written)
