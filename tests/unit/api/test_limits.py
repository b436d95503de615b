import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from paceline.api import limits
from paceline.cli import main
from tests.support.manifests import EXAMPLES, NOTHING, benchmark, data_cache, round_, suite

GENERATOR = {"command": ["true"]}
SYSTEM = {"image": "i", "port": 1}


def named(count, **fields):
    return [{"name": f"n{number}", **fields} for number in range(count)]


def json_of(size):
    return {"a": "x" * (size - len('{"a":""}'))}


def tags_of(size):
    full = dict.fromkeys("abcdefg", "x" * 250)
    return full | {"h": "x" * (size - len(json.dumps(full | {"h": ""}, separators=(",", ":"))))}


def caches(count):
    return [data_cache(each["name"], generator=GENERATOR) for each in named(count)]


def using(*recipes):
    return [*recipes, benchmark(round_(), caches=[{"name": recipes[0]["metadata"]["name"]}])]


def chain(levels):
    inputs = [*([each] for each in named(levels + 1)[1:]), []]
    return using(*(data_cache(f"n{at}", generator=GENERATOR, inputs=inputs[at]) for at in range(levels + 1)))


def tree(count):
    inputs = [named(count)[1:17], named(count)[17:], *[[]] * count]
    return using(*(data_cache(f"n{at}", generator=GENERATOR, inputs=inputs[at]) for at in range(count)))


def monitored(queries):
    return benchmark(round_(), monitors={"url": "http://localhost", "queries": queries})


def command(**fields):
    return {"label": "c", "command": ["true"], **fields}


def padded(size):
    return json.dumps(benchmark(round_())).ljust(size)


def deep(levels):
    value = 0
    for _ in range(levels - 2):
        value = {"a": value}
    return benchmark(round_(), workerParameters=value)


# By the limit's name: how the docs state it, and what has a given amount of it.
CASES = {
    "ROUNDS": ("rounds | 200", lambda n: benchmark(*(round_(f"r{at}") for at in range(n)))),
    "WORKERS": ("in a round | 10,000", lambda n: benchmark(round_(requiredWorkers=n, workersPerPod=2))),
    "PODS": ("in up to 5,000 pods", lambda n: benchmark(round_(requiredWorkers=n))),
    "WORKERS_PER_POD": ("(many-workers.md) | 128", lambda n: benchmark(round_(workersPerPod=n))),
    "TAGS": ("(tags.md) | 20", lambda n: benchmark(round_(), tags={f"k{at}": "v" for at in range(n)})),
    "TAG_KEY": ("keys of 63 characters", lambda n: benchmark(round_(), tags={"k" * n: "v"})),
    "TAG_VALUE": ("values of 256", lambda n: benchmark(round_(), tags={"k": "v" * n})),
    "TAG_BYTES": ("2 KiB in all", lambda n: benchmark(round_(), tags=tags_of(n))),
    "SCENARIOS": (
        "in a round | 16",
        lambda n: benchmark(
            {"label": "a", "txDuration": 1, "scenarios": named(n, workload=round_()["workload"])}
        ),
    ),
    "USERS": ("a round or a scenario | 1,000,000", lambda n: benchmark(round_(users=n))),
    "ABORT_CONDITIONS": (
        "`abortOn` | 10",
        lambda n: benchmark(round_(abortOn=[f"p{at} > 1" for at in range(n)])),
    ),
    "EVENTS": (
        "events in a round | 16",
        lambda n: benchmark(round_(events=[{"at": 1, **GENERATOR}] * n)),
    ),
    "REPLICAS": (
        "`replicas` | 16",
        lambda n: benchmark(round_(), systems=named(1, replicas=n, **SYSTEM)),
    ),
    "SYSTEMS": (
        "systems, caches, a DataCache's inputs | 16",
        lambda n: benchmark(round_(), systems=named(n, **SYSTEM)),
    ),
    "CACHES": ("inputs | 16", lambda n: [*caches(n), benchmark(round_(), caches=named(n))]),
    "INPUTS": ("inputs | 16", lambda n: [*caches(n), data_cache(generator=GENERATOR, inputs=named(n))]),
    "INPUT_DEPTH": ("in 8 levels", chain),
    "RECIPES": ("with theirs | 32", tree),
    "THRESHOLDS": (
        "thresholds, metrics in a round | 20",
        lambda n: benchmark(round_(thresholds=[f"p{at} < 1" for at in range(n)])),
    ),
    "METRICS": ("metrics in a round | 20", lambda n: benchmark(command(metrics=named(n, regex="(.)")))),
    "MONITORS": ("| 20 queries", lambda n: monitored(named(n, query="up"))),
    "QUERY_LENGTH": ("4,000 characters", lambda n: monitored(named(1, query="u" * n))),
    "FILES": ("`files` | 200", lambda n: benchmark(command(), files={f"f{at}": "" for at in range(n)})),
    "FILE_BYTES": ("512 KiB in all", lambda n: benchmark(command(), files={"f": "x" * n})),
    "WORKER_PARAMETER_BYTES": (
        "`arguments` | 256 KiB",
        lambda n: benchmark(round_(), workerParameters=json_of(n)),
    ),
    "CACHE_PARAMETERS": (
        "parameters | 64",
        lambda n: data_cache(generator=GENERATOR, parameters={f"p{at}": 1 for at in range(n)}),
    ),
    "CACHE_PARAMETER_BYTES": (
        "8 KiB in all",
        lambda n: data_cache(generator=GENERATOR, parameters=json_of(n)),
    ),
    "ENTRIES": (
        "`historyLimit` | 50",
        lambda n: data_cache(generator=GENERATOR, retention={"maxEntries": n}),
    ),
    "HISTORY": ("`historyLimit` | 50", lambda n: benchmark(round_(), historyLimit=n)),
    "AXES": ("8 axes", lambda n: suite(round_(), matrix={f"a{at}": [1] for at in range(n)})),
    "AXIS_LABEL": ("63 characters", lambda n: suite(round_(), matrix={"a": ["x" * n]})),
    "VARIANTS": ("256 variants", lambda n: suite(round_(), matrix={"a": list(range(n))})),
    "REPETITIONS": ("100 repetitions", lambda n: suite(round_(), repetitions=n)),
    "MANIFEST_BYTES": ("file | 4 MiB", padded),
    "MANIFEST_DEPTH": ("64 levels", deep),
}
# These count something that no manifest sets directly, so they are only shown passed.
PASSED = {
    "MANIFEST_VALUES": ("200,000 values", "a: &a [" + "0," * 1000 + "]\nb: [" + "*a," * 201 + "]"),
    "SUITE_STEPS": ("1,000 Benchmarks", suite(round_(), matrix={"a": list(range(11))}, repetitions=100)),
    "SEARCH_STEPS": (
        "32 steps",
        suite(round_(txNumber="$(matrix.n)"), search={"axis": "n", "min": 1, "max": 2**40, "tolerance": 1}),
    ),
    "VARIANT_NAME_BYTES": ("256 bytes", suite(round_(), matrix={f"a{at}": ["x" * 60] for at in range(5)})),
    "VARIANT_BYTES": (
        "1 MiB",
        suite(
            round_(arguments={"a": ["$(matrix.a.text)"] * 20}),
            matrix={"a": [{"name": "a", "text": "x" * 60_000}]},
        ),
    ),
}


@pytest.fixture
def validate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("work.py").write_text(NOTHING)

    def run(content):
        documents = content if isinstance(content, list) else [content]
        text = content if isinstance(content, str) else "\n---\n".join(map(json.dumps, documents))
        Path("bench.yaml").write_text(text)
        return CliRunner().invoke(main, ["validate", "bench.yaml"], catch_exceptions=False)

    return run


def test_every_limit_has_a_case():
    assert {*CASES, *PASSED} == set(filter(str.isupper, vars(limits)))


@pytest.mark.parametrize("name", [*CASES, *PASSED])
def test_a_limit_is_stated_and_passing_it_is_refused_with_its_figure(name, validate):
    (stated, content), limit = (CASES | PASSED)[name], getattr(limits, name)
    assert stated in (EXAMPLES.parent / "docs/limits.md").read_text()
    if name in CASES:
        at_limit = validate(content(limit))
        assert at_limit.exit_code == 0, at_limit.stderr
        content = content(limit + 1)
    refused = validate(content)
    assert refused.exit_code == 2
    assert refused.stderr.count("bench.yaml") and str(limit) in refused.stderr.replace(",", "")
    assert len(refused.stderr) < 500 and "after validation" not in refused.stderr
