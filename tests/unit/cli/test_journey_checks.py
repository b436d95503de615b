"""A journey's mistakes are refused when its manifest is read, with their places."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.validation import Invalid, validate
from paceline.cli.exits import Stop
from paceline.cli.manifests.loading import load
from paceline_sdk.shared.journey_values import STEP_VALUES
from paceline_sdk.shared.templates import ArgumentError
from paceline_sdk.shared.workload_arguments import check_written_arguments
from tests.support.manifests import benchmark, round_

JOURNEY = "paceline_sdk.http:Journey"
PLACE = "spec.rounds[0].workload.arguments"


def journey(*steps, spec=None, **arguments):
    arguments = {"baseUrl": "http://shop", "steps": [{"url": "/"} | each for each in steps], **arguments}
    return benchmark(round_("a", JOURNEY, arguments), **spec or {})


def refusal(manifest):
    """As the operator gives it, to users of kubectl too."""
    with pytest.raises(Invalid) as raised:
        validate(BenchmarkSpec, manifest["spec"], "spec")
    return str(raised.value.problems[0])


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (journey(), ".steps: must be a list of one or more steps"),
        (journey(*[{}] * 33), ".steps: has 33 steps, and the limit is 32"),
        (journey({}, baseURL="x"), ".baseURL: Journey has no argument 'baseURL'; did you mean baseUrl?"),
        (journey({}, baseUrl="shop"), ".baseUrl: must start with http://"),
        (journey({}, baseUrl=None), ".steps[0].url: has no host"),
        (journey({}, cookies="no"), ".cookies: must be true or false"),
        (journey({}, {"extrct": {}}), ".steps[1].extrct: a step has no key 'extrct'; did you mean extract?"),
        (journey({"url": None}), ".steps[0]: needs a url"),
        (journey({"url": "login"}), ".steps[0].url: must start with /"),
        (journey({"url": "http://h$(operation.index)/"}), ".steps[0].url: its host cannot differ"),
        (journey({"name": "a"}, {"name": "a"}), ".steps[1].name: 'a' is the name of an earlier step"),
        (journey({"name": "tls"}, timings=True), ".steps[0].name: 'tls' is the name of a step that timings"),
        (journey({"name": "$(env.A)"}), ".steps[0].name: is shown in results"),
        (journey({"method": "GE T"}), ".steps[0].method: must be a method"),
        (
            journey({"method": "$(operation.index)"}),
            ".steps[0].method: $(operation.index) can be used only in",
        ),
        (journey({"headers": {"A": "1\n"}}), ".steps[0].headers.A: holds a line break"),
        (journey({"form": {}, "body": ""}), ".steps[0].body: a request has one body"),
        (journey({"query": {"a": {"b": 1}}}), ".steps[0].query.a: is nested"),
        (journey({"form": [{"a": 1}, {"b": {}}]}), ".steps[0].form[1].b: is nested"),
        (journey({"form": [{"a": 1}, {"a": 2}]}), ".steps[0].form: has 'a' twice"),
        (journey({"form": [{"b": 1, "a": 2}]}), ".steps[0].form: is a list, so each item must have one name"),
        (journey({"form": ["a=1"]}), ".steps[0].form: must be a mapping"),
        (journey({"expectStatus": "ok"}), ".steps[0].expectStatus: must be a number"),
        (journey({"think": "2 sec"}), ".steps[0].think: '2 sec' is not a duration"),
        (journey({"think": {"min": 2, "max": 1}}), ".steps[0].think.max: must not be shorter"),
        (journey({"extract": {"a": "b[0"}}), ".steps[0].extract.a: 'b[0' is not a JSON path"),
        (journey({"expect": {"a b": 1}}), "'a b' is not a JSON path from character 2 on"),
        (journey({"url": "/$(data.a)"}), ".steps[0].url: $(data.a) needs the argument data"),
        (journey({"url": "/$(data.a b)"}, data="a"), ".steps[0].url: $(data.a b) is not a reference"),
        (journey({"url": "/$(operation.id)"}), ".steps[0].url: $(operation.id) is not known here"),
        (
            journey({"extract": {"cart": "id"}}, {"body": ["$(vars.card)"]}),
            ".steps[1].body[0]: $(vars.card) is not extracted by any step; did you mean cart?",
        ),
        (
            journey({"name": "a", "url": "/$(vars.b)", "extract": {"b": "b"}}),
            ".steps[0].url: $(vars.b) is used before the step a has extracted it",
        ),
    ],
)
def test_a_mistake_is_refused_with_its_place(manifest, message):
    found = refusal(manifest)
    assert found.startswith(PLACE)
    assert message in found


def test_what_only_the_run_knows_is_left_to_the_worker():
    later = "$(workerParameters.x)"
    steps = [later, {"url": "$(env.URL)/$(vars.any)", "think": later, "expectStatus": [later], "form": later}]
    validate(BenchmarkSpec, journey(steps=steps, baseUrl=None, headers=later)["spec"])


def loaded(folder, manifest):
    (folder / "b.yaml").write_text(json.dumps(manifest))
    return load([str(folder / "b.yaml")], (), "any").benchmarks["bench"]


@pytest.mark.parametrize("spec", [{}, {"include": ["users.csv"]}])
def test_the_data_is_packed_and_its_columns_are_checked(tmp_path, spec):
    (tmp_path / "users.csv").write_text("name\tpin\nann\t1\n", encoding="utf-16")
    packed = loaded(tmp_path, journey({"url": "/$(data.pin)"}, data="./users.csv", spec=spec))
    assert packed.bundle if spec else "users.csv.base64" in packed.files
    with pytest.raises(Stop) as raised:
        loaded(tmp_path, journey({}, {"form": {"a": "$(data.nam)"}}, data="users.csv", spec=spec))
    assert f"{PLACE}.steps[1].form.a: users.csv has no column nam; did you mean name?" in str(raised.value)


def test_data_that_workers_will_not_get_is_refused_unless_its_path_is_absolute(tmp_path):
    loaded(tmp_path, journey({}, data="/data/users.csv"))
    with pytest.raises(Stop, match=r"arguments\.data: workers will not get users\.csv"):
        loaded(tmp_path, journey({}, data="users.csv"))


TEXTS = st.sampled_from(["", "/", "a", "min", "$(vars.a)", "$(data.a)", "$(env.A)", "$(workerParameters.a)"])
ANY = st.recursive(
    TEXTS | st.sampled_from([None, True, 0, 200, 1.5]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=4,
)
STEPS = st.dictionaries(st.sampled_from(list(STEP_VALUES)), ANY, max_size=2).map(
    lambda step: {"url": "/"} | step
)


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(
    st.lists(STEPS | TEXTS, max_size=3),
    st.dictionaries(st.sampled_from(["steps", "baseUrl", "data", "headers"]), ANY, max_size=1),
)
def test_any_arguments_pass_or_are_refused_with_a_place(steps, more):
    arguments = {"baseUrl": "http://shop", "steps": steps, **more}
    try:
        check_written_arguments(JOURNEY, arguments)
    except ArgumentError as error:
        place = error.place
    else:
        return
    for key in place[:-1]:
        arguments = arguments[key]
    assert isinstance(arguments, dict | list)
