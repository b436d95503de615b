"""Names that a journey cannot have: refused in a threshold, and warned of in another tool's placeholder."""

import json
import re
from pathlib import Path

import pytest

from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.validation import validate
from paceline.cli.manifests.loading import load
from tests.support.manifests import EXAMPLES, benchmark
from tests.unit.cli.test_journey_checks import JOURNEY, PLACE, journey, loaded, refusal

MONITORS = {"url": "http://prometheus", "queries": [{"name": "cpu", "query": "up"}]}
REQUEST = {"module": "paceline_sdk.http:Request", "arguments": {"url": "http://shop"}}


def steps(*names, **more):
    arguments = {"steps": [{"name": name, "url": "http://shop"} for name in names], **more}
    return {"module": JOURNEY, "arguments": arguments}


def alone(workload, **fields):
    return benchmark({"label": "a", "txNumber": 1, "workload": workload, **fields}, monitors=MONITORS)


def beside(other, own=(), **fields):
    scenarios = [
        {"name": "buy", "workload": steps("pay"), "thresholds": list(own)},
        {"name": "other", "workload": other},
    ]
    return benchmark({"label": "a", "txDuration": 9, "scenarios": scenarios, **fields})


TYPO, HINT = ["pya.errorRate > 20%"], "the journey has no step 'pya'; did you mean pay?"


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (alone(steps("pay"), thresholds=TYPO), f"thresholds[0]: {HINT}"),
        (alone(steps("pay"), abortOn=TYPO), f"abortOn[0]: {HINT}"),
        (beside(steps("pya"), TYPO), f"scenarios[0].thresholds[0]: {HINT}"),
        (beside(REQUEST, abortOn=[f"buy/{TYPO[0]}"]), f"abortOn[0]: {HINT}"),
        (beside(steps("look"), thresholds=TYPO), f"thresholds[0]: {HINT}"),
        (alone(steps("pay", None), thresholds=["tls.p99 < 1s"]), "no step 'tls'; it has pay, step2"),
        (alone(steps("pay"), thresholds=["cpuu.max < 1"]), "no step 'cpuu'; did you mean cpu?"),
        (alone(steps("pay"), thresholds=["pay.total < 1"]), "a step has no total"),
        (alone(steps("pay"), thresholds=["pay.p99 < 1%"]), "p99 is a time"),
    ],
)
def test_a_condition_on_what_a_journey_cannot_have_is_refused(manifest, message):
    found = refusal(manifest)
    assert found.startswith("spec.rounds[0].")
    assert message in found


@pytest.mark.parametrize(
    "manifest",
    [
        alone(steps("a/b.c", None), thresholds=["a/b.c.p99 < 1s", "step2.failed == 0", "default.p99 < 1s"]),
        alone(steps("pay", timings=True), thresholds=["firstByte.p99 < 1s", "cpu.max < 1", "p99 < 1s"]),
        alone(steps("$(workerParameters.name)"), thresholds=TYPO),
        alone(steps(steps="$(workerParameters.steps)"), thresholds=TYPO),
        alone(REQUEST, thresholds=TYPO),
        beside(REQUEST, thresholds=[*TYPO, f"other/{TYPO[0]}"]),
        beside(steps("pya"), thresholds=TYPO),
    ],
)
def test_a_condition_on_what_a_round_may_have_passes(manifest):
    validate(BenchmarkSpec, manifest["spec"])


def warnings(folder, text):
    (folder / "users.csv").write_text("First name,pin\nann,1\n")
    manifest = journey({"extract": {"cart": "id"}}, {"body": {"a": text}}, data="users.csv")
    (folder / "b.yaml").write_text(json.dumps(manifest))
    return load([str(folder / "b.yaml")], (), "any").warnings


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("${data.x}", "data.x"),
        ("{{cart}}", "vars.cart"),
        ("${{ vars.cart }}", "vars.cart"),
        ("#{first_name}", "data.First_name"),
        ("$(pin)", "data.pin"),
        ("$(TOK)", "env.TOK"),
        ("${TOK}", "env.TOK"),
        ("${__ENV.tok}", "env.tok"),
    ],
)
def test_another_tools_placeholder_gets_a_warning(tmp_path, text, meant):
    (only,) = warnings(tmp_path, f"a {text}")
    assert f"{PLACE}.steps[1].body.a: {text} is no reference" in only
    assert only.endswith(f"did you mean $({meant})?")


def test_other_text_in_braces_gets_no_warning(tmp_path):
    assert warnings(tmp_path, '{{greeting}} ${a} {"a":{"cart":1}} $$(TOK) $(vars.cart) $(env.TOK)') == []


def test_the_manuals_headings_have_the_references_that_it_says(tmp_path):
    manual = Path(EXAMPLES.parent, "docs", "journeys.md").read_text()
    pairs = re.findall(r"^\| `([^`$]*\$?[^`]*)` \| `(\$\(data\.[^`]+\))` \|$", manual, re.MULTILINE)
    assert len(pairs) >= 4
    for heading, reference in pairs:
        (tmp_path / "users.csv").write_text(f"{heading},other\n1,2\n", encoding="utf-8")
        loaded(tmp_path, journey({"body": reference}, data="users.csv"))
