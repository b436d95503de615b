"""`$(env.NAME)`, from a manifest through the assignment's JSON to a workload's `self.arguments`."""

import json
from typing import ClassVar

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paceline.api.protocol.assignment import PrepareAssignment
from paceline.api.protocol.assignment_parts import PreparedWorkload
from paceline.api.references import bind_value
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.load import Workload as WorkloadSpec
from paceline.api.validation import Invalid, validate
from paceline.coordinator.assignment_encoder import AssignmentEncoder
from paceline.engine.tasks.arguments import bind_arguments
from paceline.engine.tasks.programs import worker_values
from paceline_sdk import Workload
from paceline_sdk.testing import TaskError, run_workload
from paceline_sdk.user_code import masking
from paceline_sdk.user_code.arguments import resolve_arguments
from paceline_sdk.user_code.tracebacks import clip
from tests.support.manifests import benchmark, round_

VALUES = {"workerParameters.text": "$(env.WORD)", "workerParameters.n": 2, **worker_values(4)}


@pytest.fixture(autouse=True)
def variables(monkeypatch):
    monkeypatch.setenv("WORD", "$(env.OTHER) $$(")
    monkeypatch.setattr(masking, "_referenced", frozenset())


def assigned(arguments, later=None):
    bound = bind_arguments(WorkloadSpec(module="work", arguments=arguments), VALUES, later)
    workload = PreparedWorkload(label="a", module="work", rate_control=None, **bound)
    pieces = AssignmentEncoder(PrepareAssignment(parameters="{}", workloads=[workload])).fill(lambda _: 3)
    return json.loads(b"".join(pieces))["workloads"][0]


def test_the_assignment_lists_places_and_holds_no_value():
    found = assigned({"a": [0, {"b": "$(worker.index)$(env.WORD)"}], "c": "$$(env.WORD)"})
    assert found["references"] == [{"path": ["a", 1, "b"], "parts": ["3", {"name": "env.WORD"}]}]
    assert "OTHER" not in json.dumps(found)
    assert "references" not in assigned({"a": "$(workerParameters.text)"})


PIECES = ["$(env.WORD)", "$(workerParameters.text)", "$(workerParameters.n)", "$(HOME)", "$", "(", ")", "a "]


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_two_passes_give_what_one_would_so_no_value_or_escape_is_read_again(text):
    at_once = bind_value({"a": text}, (VALUES | {"env.WORD": "$(env.OTHER) $$("}).get)
    resolved = resolve_arguments(assigned({"a": text}), Workload)
    assert resolved == at_once
    assert type(resolved["a"]) is type(at_once["a"])


def test_a_prepare_task_leaves_what_only_the_round_has():
    found = assigned({"a": "$(env.URL) $(systems.db.host) $(env.WORD)"}, later={"URL"})
    assert resolve_arguments(found, Workload) == {"a": "$(env.URL) $(systems.db.host) $(env.OTHER) $$("}


class Echo(Workload):
    seen: ClassVar = []

    def prepare_worker_parameters(self, parameters):
        self.seen.append(self.arguments)

    def submit(self, operation):
        self.seen.append(self.arguments)


def test_a_unit_test_gets_the_values_while_preparing_and_in_the_round():
    run_workload(Echo, {"a": ["<$(env.WORD)>"], "b": "$$(env.WORD)", "c": "$(data.x)"})
    assert Echo.seen[-2:] == [{"a": ["<$(env.OTHER) $$(>"], "b": "$(env.WORD)", "c": "$(data.x)"}] * 2


def test_a_missing_variable_is_named_with_its_place_before_any_code_runs():
    calls = len(Echo.seen)
    with pytest.raises(TaskError, match=r"round test: workload.arguments.a\[0\] uses \$\(env.UNSET\), but"):
        run_workload(Echo, {"a": ["$(env.UNSET)"]})
    assert len(Echo.seen) == calls


@pytest.mark.parametrize(
    ("value", "message", "shown"),
    [
        ("sesame", "open sesame!", "open ***!"),
        ("ab", "ab, not cab", "***, not cab"),
        (
            "a b/é",
            "?q=a%20b%2F%C3%A9&f=a+b%2F%C3%A9 b'a b/\\xc3\\xa9' \"a b/\\u00e9\"",
            "?q=***&f=*** b'***' \"***\"",
        ),
        ("line-one\n", "'line-one\\n'", "'***\\n'"),
        ("0123456789abcdefgh", "'0123456789abcd… is long", "'***… is long"),
        (
            "https://ann:p%40ss@Shop.test/a",
            "p@ss at shop.test:443, https://other",
            "*** at ***:443, https://other",
        ),
    ],
)
def test_a_value_is_masked_in_a_message_however_it_is_quoted(monkeypatch, value, message, shown):
    monkeypatch.setenv("WORD", value)
    resolve_arguments(assigned({"a": "$(env.WORD)"}), Workload)
    assert clip(message, 200) == shown


@pytest.mark.parametrize(("value", "name"), [("checkout", "checkout"), ("s3cr3t-word", "***")])
def test_an_operations_name_keeps_an_ordinary_word_but_no_secret(monkeypatch, value, name):
    class Named(Workload):
        def submit(self, operation):
            operation.name = self.arguments["a"]

    monkeypatch.setenv("WORD", value)
    assert list(run_workload(Named, {"a": "$(env.WORD)"}).operations) == [name]


@pytest.mark.parametrize(
    ("only", "message"),
    [
        ({"label": "a", "command": ["echo", "$(env.A)"]}, r"command\[1\]: .* write \$\(A\)"),
        (round_(pod={"env": [{"name": "B", "value": "$(vars.a)"}]}), "known only in a workload's arguments"),
        (round_(arguments={"a": "$(data.a)"}), r"arguments.a: \$\(data.a\) is known only to .*Journey"),
        (round_(arguments={"a": "$(operation.index)"}), "read operation.index in submit"),
    ],
)
def test_a_reference_that_no_worker_would_replace_is_refused(only, message):
    with pytest.raises(Invalid, match=message):
        validate(BenchmarkSpec, benchmark(only)["spec"])
