"""What `kubectl apply --dry-run=server` says, with no operator involved."""

import json

import pytest
import yaml

from paceline.api import limits
from paceline.api.spec.benchmark import BenchmarkSpec
from tests.support.manifests import EXAMPLES, benchmark, data_cache, paced, round_, suite

pytestmark = pytest.mark.cluster

COMMAND = {"label": "only", "command": ["true"]}
GENERATOR = {"module": "fill"}
SCENARIO = {"name": "a", "workload": {"module": "work"}}


def mixed(*scenarios):
    return benchmark({"label": "mixed", "txDuration": 1, "scenarios": list(scenarios)})


MISTAKES = {
    "spec.rounds[0].txDuration in body should match": benchmark(round_(txDuration="5 minutes")),
    "spec.startTimeout in body should match": benchmark(round_(), startTimeout="soon"),
    "spec.rounds[0]: Invalid value&set either txNumber or txDuration": benchmark(
        round_(txDuration=5, txNumber=1)
    ),
    "spec.rounds[1]: Invalid value&set either txNumber or txDuration": benchmark(
        round_(), round_("second", txNumber=None)
    ),
    "these apply to a workload, not to a command: txDuration": benchmark(COMMAND | {"txDuration": "5m"}),
    "metrics applies to a command": benchmark(round_(metrics=[{"name": "tps", "regex": "(.)"}])),
    "spec.rounds[0].rateControl.type&use one of fixed-rate": benchmark(
        round_(rateControl={"type": "fixed-rat"})
    ),
    "spec.rounds[0].thresholds[0]&write a metric": benchmark(round_(thresholds=["p99 is fast"])),
    "spec.rounds[0].thresholds[1]&write a metric": benchmark(
        round_(thresholds=["p99 < 1s", "p99 < 20 millis"])
    ),
    "two scenarios have the same name": mixed(SCENARIO, SCENARIO),
    "spec.rounds[0].scenarios[0]&users excludes rateControl": mixed(
        SCENARIO | {"users": 2, "rateControl": paced(1)}
    ),
    "spec.rounds[0].scenarios[0].thresholds[0] in body": mixed(SCENARIO | {"thresholds": ["fast"]}),
    "spec.rounds[0]&rampUp and thinkTime need users": benchmark(round_(thinkTime="1s")),
    "spec.rounds[0].abortOn[0] in body": benchmark(round_(abortOn=["errors"])),
    "spec.storage.size in body should match": data_cache(generator=GENERATOR, storage={"size": "10 GB"}),
    "spec.retention.maxAge in body should match": data_cache(generator=GENERATOR, retention={"maxAge": "1w"}),
    "spec.include&paceline render": benchmark(round_(), include=["users.csv"]),
    "spec.generator.include&paceline render": data_cache(generator=GENERATOR | {"include": ["lib/"]}),
    "spec.template.spec.include&paceline render": suite(round_(), template={"include": ["*.js"]}),
    "spec.maxRegression&write a percentage": suite(round_(), maxRegression="five"),
    "spec.template.spec.rounds[0].txDuration in body": suite(round_(txDuration="5 minutes")),
    "spec.template.spec.rounds[0].thresholds[0] in body": suite(round_(thresholds=["p99 is fast"])),
    "spec.template.spec.rounds[0].rateControl.type in body": suite(round_(rateControl={"type": "fixed-rat"})),
}


def named(manifests):
    return [each | {"metadata": {"name": f"case-{number}"}} for number, each in enumerate(manifests)]


def dry_run(kube, manifests, *how):
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": named(manifests)})
    return kube.run(*how, "--dry-run=server", "-o", "json", "-f", "-", input=text, check=False)


def test_each_mistake_is_refused_with_its_place(kube):
    done = dry_run(kube, MISTAKES.values(), "apply")
    refusals = done.stderr.split("Error from server")[1:]
    assert len(refusals) == len(MISTAKES), done.stderr
    for fragments, refusal in zip(MISTAKES, refusals, strict=True):
        assert all(fragment in refusal for fragment in fragments.split("&")), refusal


@pytest.mark.parametrize("how", [["create"], ["apply", "--server-side"]], ids=" ".join)
def test_every_way_of_writing_a_good_spec_passes_and_is_stored_as_it_was(kube, how):
    durations = [0.5, 30, "30", "1e+06", ".5s", "1h 30m", "1.5 ms", "250µs", "\N{ARABIC-INDIC DIGIT FIVE}s"]
    thresholds = [
        "p99.9<=1m 30s",
        " a b.errorRate\t!= 1e-1 %\n",
        "\N{NO-BREAK SPACE}failed==0\N{NO-BREAK SPACE}",
    ]
    longest = [f"{'n' * 180}{number}.p99 < 20ms" for number in range(limits.THRESHOLDS)]
    own = {"type": "ráta.mine:Steps"}
    benchmarks = [
        mixed(SCENARIO | {"users": 2, "thinkTime": {"min": 0.5, "max": "2s"}, "thresholds": thresholds}),
        benchmark(round_(users=1, thinkTime="1s", abortOn=thresholds)),
        benchmark(*(round_(f"r{number}", txDuration=each) for number, each in enumerate(durations))),
        benchmark(
            round_(thresholds=thresholds, rateControl=own, metrics=[], trim=0), COMMAND | {"label": "c"}
        ),
        benchmark(*(round_(f"r{number}", thresholds=longest) for number in range(limits.ROUNDS))),
    ]
    for each in benchmarks:
        BenchmarkSpec.model_validate(each["spec"])
    templated = round_(
        txDuration="$(matrix.a)s",
        trim=None,
        rateControl="$(matrix.b)",
        thresholds=["$(matrix.c)"],
        pod={"a": 1},
    )
    others = [
        suite(templated, "$(matrix.round)", template={"monitors": None, "systems": "$(matrix.d)"}),
        *(data_cache(generator=GENERATOR, storage={"size": size}) for size in (1024, "1024", "1.5Gi", "5k")),
    ]
    examples = [
        each
        for path in EXAMPLES.glob("*/*.yaml")
        for each in yaml.safe_load_all(path.read_text())
        if each["apiVersion"].startswith("paceline.dev/") and "include" not in each["spec"]
    ]
    manifests = [*benchmarks, *others, *examples]
    done = dry_run(kube, manifests, *how)
    assert done.returncode == 0, done.stderr
    decoder, text, stored = json.JSONDecoder(), done.stdout.strip(), []
    while text:
        value, end = decoder.raw_decode(text)
        stored, text = stored + value.get("items", [value]), text[end:].strip()
    assert [each["spec"] for each in stored] == [each["spec"] for each in manifests]
