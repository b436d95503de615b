import pytest

from paceline.api.references import Slot, Text, bind_text, bind_value, fill_value
from paceline.api.schema.crds import definitions
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.datacache import DataCacheSpec
from paceline.api.units import parse_duration, parse_size
from paceline.api.validation import Invalid, validate
from paceline.engine.benchmark.plan import check_fit
from tests.support.manifests import round_

COMMAND = {"label": "c", "command": ["run"]}
METRIC = {"name": "p99", "regex": "(.*)"}
SHARED = {"mode": "Shared", "parameters": {"rows": 1}}
LOADED = {"generator": {"module": "a"}, "system": {"image": "db", "port": 1}}


def rounds(*items, **spec):
    return {"rounds": list(items), **spec}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (rounds(round_(), round_()), "rounds[1].label: 'only' is the label of an earlier item too"),
        (rounds(round_(txDuration=1, txNumber=1)), "rounds[0]: set either txNumber or txDuration"),
        (
            rounds(round_(txNumber="5")),
            "rounds[0].txNumber: must be a whole number, not '5': write it without quotes",
        ),
        (rounds(round_(txNumber=True)), "must be a whole number"),
        (rounds(round_(txDuration="soon")), "rounds[0].txDuration: 'soon' is not a duration"),
        (rounds(round_(txDuration=5, trim=5)), "rounds[0].trim: leaves nothing"),
        (rounds(round_(txNumber=50, trim="5s")), "trim is a number of operations"),
        (rounds(round_(thresholds=["troughput > 1"])), "did you mean throughput?"),
        (
            rounds(round_(rateControl={"type": "fixed-rate", "opts": {"tsp": 1}})),
            "opts.tsp: unknown field; did you mean tps?",
        ),
        (
            rounds(round_(rateControl={"type": "zero-rate"})),
            "rounds[0].rateControl: zero-rate starts nothing",
        ),
        (rounds(round_(caches=["nope"])), "'nope' is not in spec.caches"),
        (
            rounds(round_(arguments={"a": ["$(systems.db.host)"]})),
            "workload.arguments.a[0]: $(systems.db.host) is not known",
        ),
        (
            rounds(round_(image="$(workerParameters.x)")),
            "rounds[0].image: $(workerParameters.x) is not known",
        ),
        (rounds(round_(), files={"../up.py": ""}), "a relative path"),
        (rounds(round_(), files={"big.py": "x" * 600_000}), "the limit is 524288"),
        (rounds(round_(), workers={"numbr": 2}), "workers.numbr: unknown field; did you mean number?"),
        (rounds(round_(pod={"env": [{"name": "PACELINE_X"}]})), "are taken"),
        (
            rounds(round_(pod={"env": [{"name": "A", "value": "1", "valueFrom": {"fieldRef": {}}}]})),
            "rounds[0].pod.env[0]: set value or valueFrom, not both",
        ),
        (rounds(round_("a"), round_("b", reset=True)), "rounds[1].reset: has no effect without caches"),
        (rounds(COMMAND | {"command": ["sleep", 5]}), "command[1]: must be text, not 5: put it in quotes"),
        (rounds(COMMAND | {"txNumber": 5}), "txNumber: applies to a workload"),
        (rounds(COMMAND | {"metrics": [METRIC | {"regex": r"(a)\1"}]}), "is not an RE2 expression"),
        (rounds(COMMAND | {"metrics": [METRIC | {"regex": "a"}]}), "needs exactly one group"),
        (rounds(COMMAND | {"metrics": [METRIC], "requiredWorkers": 2}), "merge: is needed"),
        (
            rounds(COMMAND | {"metrics": [METRIC | {"merge": "mean"}], "requiredWorkers": 2}),
            "cannot be averaged",
        ),
        (rounds(COMMAND | {"metrics": [METRIC], "thresholds": ["p99 < 5ms"]}), "needs the metric's unit"),
    ],
)
def test_a_faulty_benchmark_is_refused_with_the_place_and_the_cause(spec, message):
    with pytest.raises(Invalid) as error:
        validate(BenchmarkSpec, spec)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"mode": "Shared", "fill": "Eager"}, "fill: cannot be Eager"),
        ({}, "generator: is needed in Keyed mode"),
        ({"mode": "Shared", "generator": {"module": "a"}}, "does not apply in Shared mode"),
        ({"mode": "Shared", "parameters": {"a": 1}, "nonIdentifying": ["a"]}, "nonIdentifying: does not"),
        ({"mode": "Shared", "retention": {"maxSize": "1Gi"}}, "retention.maxSize: does not apply"),
        ({"mode": "Shared", "storage": {"cloneStrategy": "Copy"}}, "storage.cloneStrategy: does not apply"),
        ({"mode": "Shared", "storage": {"volumeSnapshotClassName": "a"}}, "ClassName: does not apply"),
        ({"mode": "Shared", "storage": {"readOnlyMany": True}}, "storage.readOnlyMany: does not apply"),
        (
            {
                "generator": {"module": "a"},
                "storage": {"cloneStrategy": "Copy", "volumeSnapshotClassName": "a"},
            },
            "storage.volumeSnapshotClassName: has no effect with cloneStrategy Copy",
        ),
        ({"generator": {"module": "a", "workers": 2}}, "several workers need a system"),
        (
            {"generator": {"module": "a"}, "parameters": {"rows": 1}, "nonIdentifying": ["row"]},
            "did you mean rows?",
        ),
        ({"generator": {"command": ["$(system.host)"]}}, "$(system.host) is not known"),
        ({"generator": {"module": "a"}, "storage": {"size": "1GB"}}, "'1GB' is not a size"),
    ],
)
def test_a_faulty_data_cache_is_refused_with_the_place_and_the_cause(spec, message):
    with pytest.raises(Invalid) as error:
        validate(DataCacheSpec, spec)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("recipe", "asked", "message"),
    [
        (SHARED, {"sharing": "PerRun"}, "spec.caches[0].sharing: applies only to a Keyed cache"),
        (LOADED, {"sharing": "PerRun"}, "spec.caches[0].sharing: applies only to a Keyed cache"),
        (SHARED, {"nonIdentifying": ["rows"]}, "spec.caches[0]: nonIdentifying does not apply to data"),
    ],
)
def test_a_request_is_refused_for_what_its_cache_would_ignore(recipe, asked, message):
    spec = validate(BenchmarkSpec, rounds(round_(), caches=[{"name": "data", **asked}]))
    with pytest.raises(Invalid) as error:
        check_fit(spec, {"data": validate(DataCacheSpec, recipe)})
    assert message in str(error.value)


def test_a_field_without_a_value_is_absent_but_a_null_argument_stays():
    spec = validate(
        BenchmarkSpec, rounds(round_(arguments={"a": None}, thresholds=None, txNumber=1e3), workers=None)
    )
    assert (spec.workers.number, spec.rounds[0].tx_number, spec.rounds[0].workload.arguments) == (
        1,
        1000,
        {"a": None},
    )


def test_a_rounds_pod_is_laid_over_the_workers():
    workers = {
        "pod": {"env": [{"name": "A", "value": "1"}, {"name": "B", "value": "1"}], "nodeSelector": {"a": "b"}}
    }
    spec = validate(
        BenchmarkSpec, rounds(round_(pod={"env": [{"name": "B", "value": "2"}]}), workers=workers)
    )
    env = [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}]
    assert spec.pod_of(spec.rounds[0]).dump() == {"env": env, "nodeSelector": {"a": "b"}}


def test_durations_and_sizes():
    assert [parse_duration(each) for each in (90, "90s", "1h30m", "1.5ms", "7d")] == [
        90,
        90,
        5400,
        0.0015,
        604800,
    ]
    assert [parse_size(each) for each in (5, "1Ki", "1.5Gi", "2G")] == [5, 1024, 3 * 2**29, 2 * 10**9]


def test_a_whole_reference_keeps_its_type_and_a_value_is_never_expanded_again():
    values = {"a.list": [1], "a.trap": "$(a.list)", "a.whole": 1e6, "a.index": Text((Slot("index"),))}
    bound = bind_value(
        ["$(a.list)", "$(a.trap)", "<$(a.trap)|$(a.whole)>", "$$(a.list)", "$(a.index)", "$(HOME)"],
        values.get,
    )
    assert fill_value(bound, lambda slot: 3) == [
        [1],
        "$(a.list)",
        "<$(a.list)|1000000>",
        "$(a.list)",
        3,
        "$(HOME)",
    ]
    assert bind_text("$(HOME)/$(a.trap)", values.get).parts == (Slot("env", "HOME"), "/", "$(a.list)")


def test_every_field_of_a_spec_has_a_description_for_kubectl_explain():
    def undescribed(schema, path):
        for name, field in schema.get("items", schema).get("properties", {}).items():
            yield from [] if field.get("description") else [f"{path}.{name}"]
            yield from undescribed(field, f"{path}.{name}")

    for definition in definitions():
        schema = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        assert list(undescribed(schema["properties"]["spec"], "spec")) == []


def test_a_word_is_not_told_to_drop_quotes_that_it_does_not_have():
    with pytest.raises(Invalid, match=r"must be a whole number, not 'many'$"):
        validate(BenchmarkSpec, rounds(round_(txNumber="many")))
