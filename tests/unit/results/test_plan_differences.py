"""A field that a later release adds, with a default, sets no two runs apart and starts no run."""

import copy
import json
import subprocess
import sys

import pytest

from paceline.api.results.records import RunResult
from paceline.api.schema.crds import definitions
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.validation import validate
from paceline.cli.running.replaying import notes_before
from paceline.engine.benchmark.plan import outline
from paceline.results.compare.differences import plan_changes
from tests.promises.capture import STORED
from tests.support.manifests import NOTHING, benchmark, round_

COMPOSITE = {"type": "composite-rate", "opts": {"weights": [1], "rateControllers": [{"type": "fixed-load"}]}}
SPEC = benchmark(
    round_(rateControl=COMPOSITE),
    {"label": "command", "command": ["true"]},
    caches=[{"name": "data"}],
    systems=[{"name": "db", "image": "db", "port": 1}],
    monitors={"url": "http://prometheus", "queries": [{"name": "up", "query": "up"}]},
)["spec"]
# Stands in for a later release: the real CLI, with one more field in three of its models.
LATER_RELEASE = """
from pydantic.fields import FieldInfo
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.load import Workload
from paceline.api.spec.round import Round
from paceline.cli import main

for model in (Workload, Round, BenchmarkSpec):
    model.model_fields["added"] = FieldInfo.from_annotated_attribute(int, 7)
    model.model_rebuild(force=True)
main()
"""


def without_each_default(plan, written):
    """The plan as releases would have stored it that lacked one of the fields that were not written."""
    for key, value in plan.items() if isinstance(plan, dict) else enumerate(plan):
        if isinstance(plan, dict) and key not in written:
            yield {name: item for name, item in plan.items() if name != key}
        if isinstance(value, dict | list):
            below = written.get(key, {}) if isinstance(plan, dict) else written[key]
            for older in without_each_default(value, below):
                changed = copy.copy(plan)
                changed[key] = older
                yield changed


def test_a_plan_that_lacks_any_one_default_is_the_same_plan():
    plan = outline(validate(BenchmarkSpec, SPEC))
    older = list(without_each_default(plan, SPEC))
    assert len(older) > 25
    assert [
        change for each in older for change in (*plan_changes(each, plan), *plan_changes(plan, each))
    ] == []


def test_another_value_than_the_default_is_still_told():
    old, new = ({"rounds": [{"label": "a", **fields}]} for fields in ({}, {"reset": True}))
    assert list(plan_changes(old, new)) == ["rounds[a].reset: false → true"]


def test_a_release_with_more_fields_replays_and_compares_an_earlier_run_without_a_difference(local):
    manifest = local.manifest(benchmark(round_(), files={"work.py": NOTHING}))
    local.run(manifest).passed()

    def later(*arguments):
        command = [sys.executable, "-c", LATER_RELEASE, *arguments, "-o", "json"]
        ended = subprocess.run(command, env=local.environment, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
        return ended

    replayed = later("run", manifest, "--replay", "bench/1")
    plan = json.loads(replayed.stdout)["plan"]
    (only,) = plan["rounds"]
    assert plan["added"] == only["added"] == only["workload"]["added"] == 7
    assert "the plan differs" not in replayed.stderr
    differences = json.loads(later("compare", "bench/1", "bench/2").stdout)["differences"]
    assert [each for each in differences if each["kind"] == "plan"] == []


@pytest.mark.parametrize("release", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_what_each_release_stored_has_the_plan_that_its_manifest_has_today(release):
    *_, manifest, _ = json.loads((release / "manifests.json").read_text())
    earlier = RunResult.model_validate(json.loads((release / "results.json").read_text())["bench"])
    assert list(notes_before(earlier, validate(BenchmarkSpec, manifest["spec"])))[1:] == []


def test_the_api_server_adds_no_default_to_a_spec():
    """A run starts when the stored spec's hash changes, so such a default would start every finished one."""

    def defaults(schema):
        below = [
            *schema.get("properties", {}).values(),
            schema.get("items"),
            schema.get("additionalProperties"),
        ]
        return ("default" in schema) + sum(map(defaults, filter(None, below)))

    for definition in definitions():
        parts = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
        assert (defaults(parts["spec"]), defaults(parts["status"])) == (0, 1)
