"""JavaScript and Python workloads fill one object of shared parameters."""

import json
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paceline_sdk.caliper import values
from paceline_sdk.shared.errors import TaskError
from tests.support.caliper_workspace import module

PYTHON = """
from paceline_sdk import Workload
class Draws(Workload):
    def prepare_worker_parameters(self, parameters):
        parameters["order"].append("python")
        parameters["drawn"] = 2**64 + 1
    def submit(self, operation): pass
"""
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


def preparing(body):
    return module(more=f"async prepareWorkerParameters(shared) {{ await null; {body} }}")


def test_both_languages_fill_one_object_in_order_and_no_number_changes(tasks, monkeypatch):
    Path("draws.py").write_text(PYTHON)
    monkeypatch.delitem(sys.modules, "draws", raising=False)
    exact = {"large": -(10**40) - 1, "edge": 2**53 + 1, "whole": 1.0, "huge": 1e20, "text": 'é"\\\u2028'}
    source = preparing(
        "shared.order.push(this.roundArguments.n); if (shared.drawn) shared.next = shared.drawn + 1n;"
    )
    prepared = tasks.prepare(
        "work.js",
        "draws",
        "./plain",
        "work.js",
        parameters=exact | {"order": []},
        work_js=source,
        plain_js=module(),
    )
    assert repr(prepared) == repr(exact | {"order": [0, "python", 3], "drawn": 2**64 + 1, "next": 2**64 + 2})


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            "shared.a = {b: [new Map()]};",
            "after prepareWorkerParameters of work.js (round r0), workerParameters.a.b[0] is a Map",
        ),
        ("shared.a = undefined;", "workerParameters.a is undefined"),
        ("shared.a = shared;", "workerParameters.a contains itself"),
        ('shared.a = "x".repeat(300000);', "is more than 256 KiB of JSON, and its largest key is 'a'"),
        ("return {seed: 1};", "returned an object, which would be lost"),
    ],
    ids=["map", "undefined", "cycle", "large", "returned"],
)
def test_what_would_not_reach_the_workers_is_refused(tasks, body, words):
    with pytest.raises(TaskError) as raised:
        tasks.prepare("work.js", work_js=preparing(body))
    assert raised.value.reason == "InvalidParameters"
    assert words in raised.value.message


@settings(derandomize=True, max_examples=200, deadline=None)
@given(JSON)
def test_any_value_is_written_without_an_integer_that_a_double_rounds_and_reads_back(value):
    def exact_int(digits):
        assert abs(int(digits)) < 2**53

    json.loads(values.encode(value), parse_int=exact_int)
    assert repr(values.decode(values.encode(value))) == repr(value)
