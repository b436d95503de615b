"""Helm, `--set`, a matrix and people put numbers in quotes, and each means the number."""

import json

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator

from paceline.api.benchmark import BenchmarkSpec
from paceline.api.crds import structural_schema
from paceline.api.datacache import DataCacheSpec
from paceline.api.editor_schema import manifest_schema
from paceline.api.problems import Invalid, validate
from paceline.api.rates import OPTIONS
from paceline.api.suite import SuiteSpec
from paceline.api.units import history_limit, parse_duration, unquoted
from paceline.cli import main
from paceline.cli.manifests.loading import load
from paceline.engine.suite.checks import check_suite
from paceline_sdk.http.arguments import expected_statuses
from tests.support.manifests import NOTHING, benchmark, data_cache, paced, round_, suite
from tests.unit.engine.simulation import Simulation

FULL = [
    (
        BenchmarkSpec,
        benchmark(
            round_("timed", txDuration=1, trim=0.5, timeout=9, operationTimeout=2, rateControl=paced(2.5)),
            round_(txNumber=1000, trim=10, maxInFlight=3, requiredWorkers=2),
            workers={"number": 2},
            systems=[{"name": "db", "image": "db", "port": 1, "ports": {"admin": 2}, "stopTimeout": 3}],
            startTimeout=60,
            historyLimit=2,
        ),
    ),
    (
        DataCacheSpec,
        data_cache(
            generator={"module": "a", "timeout": 5}, storage={"size": 10**9}, retention={"maxEntries": 0}
        ),
    ),
    (SuiteSpec, suite(template={"rounds": []}, repetitions=3, search={"axis": "x", "min": -1.5, "max": 1e6})),
]


def quoted(value):
    """As Helm's `quote` does, which writes a million as 1e+06."""
    if isinstance(value, dict):
        return {key: quoted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [quoted(item) for item in value]
    return f"{value:g}" if isinstance(value, int | float) else value


@pytest.mark.parametrize(("model", "manifest"), FULL, ids=["Benchmark", "DataCache", "BenchmarkSuite"])
def test_a_spec_means_the_same_with_every_number_in_quotes(model, manifest):
    assert validate(model, quoted(manifest["spec"])).dump() == validate(model, manifest["spec"]).dump()
    if model is not SuiteSpec:
        Draft7Validator(manifest_schema()).validate(quoted(manifest))


@pytest.mark.parametrize("model", [BenchmarkSpec, DataCacheSpec, SuiteSpec, *OPTIONS.values()])
def test_no_field_takes_only_a_bare_number(model):
    """A new one needs QuotableInteger or QuotableNumber."""
    schema = json.dumps(structural_schema(model))
    assert '"type": "integer"' not in schema
    assert '"type": "number"' not in schema


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"txNumber": "1.5"}, "txNumber: must be a whole number"),
        ({"txNumber": "0"}, "txNumber: must be greater than or equal to 1"),
        ({"txNumber": "\u0665"}, "txNumber: must be a whole number"),
        ({"txDuration": "-1"}, "between 0 and ten years"),
        ({"txDuration": "1,5"}, "'1,5' is not a duration"),
        ({"txDuration": "nan"}, "'nan' is not a duration"),
        ({"txNumber": "50", "trim": "5s"}, "trim is a number of operations"),
        ({"reset": "false"}, "write it without quotes"),
    ],
)
def test_what_is_no_fit_number_is_still_refused(fields, message):
    with pytest.raises(Invalid, match=message):
        validate(BenchmarkSpec, benchmark(round_(**fields))["spec"])


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(-(10**29), 10**29) | st.floats(1e-90, 1e15), st.text("0123456789.eE+-_ ", max_size=8))
def test_text_is_the_number_that_it_spells_or_stays_text(number, text):
    assert unquoted(str(number)) == number
    assert unquoted(text) == text or float(unquoted(text)) == float(text)


def test_set_and_a_matrix_may_quote(tmp_path):
    assert parse_duration("1") == 1
    (path := tmp_path / "bench.yaml").write_text(json.dumps(benchmark(round_(), files={"work.py": NOTHING})))
    assert load([str(path)], ["rounds[0].txNumber='7'"], "any").benchmarks["bench"].rounds[0].tx_number == 7
    manifest = suite(round_(txDuration="$(matrix.x)", rateControl=paced("$(matrix.x)0")), matrix={"x": ["2"]})
    (variant,), _ = check_suite(validate(SuiteSpec, manifest["spec"]))
    assert (variant.spec.rounds[0].tx_duration, variant.spec.rounds[0].rate_control.opts) == (2, {"tps": 20})


def test_the_http_workload_takes_a_status_in_quotes():
    assert (expected_statuses("404"), expected_statuses([200, "201"])) == ({404}, {200, 201})


def test_a_caliper_file_may_quote(tmp_path):
    only = round_(module="work.js", txDuration=1, trim=0.5, rateControl=paced(5))
    monitor = {"url": "http://a", "metrics": {"queries": [{"name": "up", "query": "up", "step": 0.5}]}}
    source = {
        "test": {"workers": {"number": 2}, "rounds": [only]},
        "monitors": {"resource": [{"module": "prometheus", "options": monitor}]},
    }
    (path := tmp_path / "caliper.yaml").write_text(json.dumps(quoted(source)))
    ended = CliRunner().invoke(main, ["import", "caliper", str(path), "--out", str(tmp_path / "out")])
    assert ended.exit_code == 0, ended.output
    (spec,) = load([str(tmp_path / "out")], (), "any").benchmarks.values()
    assert (spec.workers.number, spec.rounds[0].tx_duration, spec.monitors.step) == (2, 1, 0.5)


def test_the_fields_that_start_no_run_take_effect_in_quotes():
    assert [history_limit({"historyLimit": each}, 10) for each in ("2", "1e+01", "0", "99")] == [
        2,
        10,
        10,
        50,
    ]
    simulation = Simulation()

    async def story():
        simulation.apply(
            benchmark(round_(arguments={"seconds": 500}, txDuration="500"), historyLimit="1e+00")
        )
        await simulation.until(lambda: simulation.status("bench").get("phase") == "Running")
        simulation.edit("bench", cancel="1")
        await simulation.until(lambda: "finishedAt" in simulation.status("bench"))
        simulation.edit("bench", historyLimit=1)  # the simulation's own checks read it as a number

    simulation.run(story)
    assert simulation.status("bench")["phase"] == "Cancelled"
