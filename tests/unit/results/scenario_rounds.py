"""Runs a round of scenarios on a virtual clock, from its spec to its result."""

from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.results.aggregate.scenarios import merge_loads
from tests.unit.sdk.virtual_round import measure_virtual


def scenario(name, **fields):
    return {"name": name, "workload": {"module": "work"}, **fields}


def mixed(*scenarios, **fields):
    return {"label": "mixed", "scenarios": list(scenarios), **fields}


def run_scenarios(round_, *, lose=(), **submits):
    """`submits` has each scenario's async `submit(self, operation)`. The workers in `lose` send nothing."""
    spec = BenchmarkSpec.model_validate({"rounds": [round_]})
    loads, measurements = spec.loads_of(spec.rounds[0]), {}
    for load in loads:
        pacing = load.pacing | {
            "scenario": {k: v for k, v in load.pacing["scenario"].items() if v is not None}
        }
        own = measure_virtual(submits[load.scenario], len(load.workers), **pacing)
        measurements |= {
            worker: each for worker, each in zip(load.workers, own, strict=True) if worker not in lose
        }
    return merge_loads("mixed", loads, measurements, spec.rounds[0].all_thresholds)
