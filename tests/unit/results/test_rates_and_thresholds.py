"""Rate controls and thresholds, as users write them."""

import functools

import pytest
from pydantic import ValidationError
from pydantic.alias_generators import to_camel

from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.rates import OPTIONS, RateControl, modules_named
from paceline.api.spec.thresholds import parse_threshold
from paceline.api.spec.trace_files import files_named, files_recorded
from paceline.api.validation import Invalid, validate
from paceline_sdk.load.worker_share import share_of
from paceline_sdk.shared.rate_defaults import DEFAULTS, REQUIRED
from tests.support.manifests import benchmark, round_


@pytest.mark.parametrize(
    ("kind", "opts"), [("fixed-rate", {"tps": 10}), ("fixed-load", {"transactionLoad": 10, "startTps": 5})]
)
def test_defaults_are_filled_in_and_validate_again(kind, opts):
    control = RateControl.model_validate({"type": kind})
    assert control.dump() == {"type": kind, "opts": opts}
    assert RateControl.model_validate(control.dump()) == control


FIXED, ZERO = {"type": "fixed-rate"}, {"type": "zero-rate"}
NEEDED = {
    "linear-rate": {"startingTps": 1, "finishingTps": 2},
    "composite-rate": {"weights": [1], "rateControllers": [FIXED]},
    "record-rate": {"pathTemplate": "trace", "rateController": FIXED},
    "replay-rate": {"pathTemplate": "trace"},
}


def composite(*controllers, weights=None):
    opts = {"weights": weights or [1] * len(controllers), "rateControllers": list(controllers)}
    return {"type": "composite-rate", "opts": opts}


def record(inner=FIXED, path="trace", **opts):
    return {"type": "record-rate", "opts": {"pathTemplate": path, "rateController": inner, **opts}}


def replay(path):
    return {"type": "replay-rate", "opts": {"pathTemplate": path}}


@pytest.mark.parametrize("kind", OPTIONS)
def test_the_worker_knows_every_controller_that_validates(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trace").write_text("0")
    control = RateControl(type=kind, opts=NEEDED.get(kind, {}))
    assert RateControl.model_validate(control.dump()) == control
    assert share_of({"txDuration": 5, "rateControl": control.dump()}, 0, 1, threads=False).slots


@pytest.mark.parametrize("kind", OPTIONS)
def test_the_sdk_has_the_same_options_and_defaults_as_the_api(kind):
    fields = OPTIONS[kind].model_fields
    assert DEFAULTS[kind] == {
        to_camel(name): REQUIRED if field.is_required() else field.default for name, field in fields.items()
    }


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"type": "fixed-rat"}, "type: 'fixed-rat' is not a rate controller; did you mean fixed-rate?"),
        ({"type": "my controller"}, "or package.module:Class"),
        ({"type": "fixed-rate", "opts": [1]}, "opts: must be a mapping"),
        ({"type": "linear-rate", "opts": {"startingTps": 1}}, "opts.finishingTps: is required"),
        ({"type": "linear-rate", "opts": {"startingTps": 0, "finishingTps": 0}}, "opts.finishingTps: one of"),
        (
            composite(FIXED, record({"type": "poisson-rate", "opts": {"tsp": 1}})),
            "opts.rateControllers[1].opts.rateController.opts.tsp: unknown field; did you mean tps?",
        ),
        (record(composite(FIXED, weights=[1, 2])), "opts.rateController.opts.weights: needs one weight"),
        (composite(FIXED, weights=[0]), "opts.weights: at least one"),
        (composite(FIXED, weights=[-1]), "opts.weights[0]: must be greater"),
        (composite(record(), record()), "have one pathTemplate"),
        (composite(*[composite(*[FIXED] * 20)] * 20), "at most 256 controllers"),
        (functools.reduce(lambda inner, _: composite(inner), range(9), FIXED), "nested more than 8 deep"),
        (functools.reduce(lambda inner, _: composite(inner), range(500), FIXED), "the limit of 64"),
        (record(outputFormat="CSV"), "opts.outputFormat: must be 'TEXT'"),
        (record(path="traces/"), "opts.pathTemplate: must name a file"),
        (replay("../trace"), "opts.pathTemplate: lies outside `files`"),
        (replay("$(worker.index).txt"), "opts.pathTemplate: takes no reference but"),
        ({"type": "mine:Wave", "opts": {"a": float("nan")}}, "opts: is not JSON"),
    ],
)
def test_an_unfit_controller_is_refused_at_its_place(given, words):
    with pytest.raises(Invalid) as caught:
        validate(RateControl, given)
    assert words in str(caught.value)


def test_a_javascript_controller_is_one_of_the_users_own_and_needs_caliper():
    given = {"type": "./my-controller.js"}
    assert modules_named(validate(RateControl, given)) == ["./my-controller.js"]
    with pytest.raises(Invalid, match=r"rounds\[0\].rateControl: .* ./my-controller.js is not Python"):
        validate(BenchmarkSpec, benchmark(round_(rateControl=given))["spec"])


def test_calipers_looser_spellings_are_taken():
    given = record(composite({"type": "zero-rate", "opts": None}, weights=["2.5"]), outputFormat="bin_le")
    opts = RateControl.model_validate(given).opts
    assert (opts["outputFormat"], opts["rateController"]["opts"]["weights"]) == ("BIN_LE", [2.5])


@pytest.mark.parametrize("given", [ZERO, record(composite(FIXED, ZERO))])
def test_a_pause_needs_a_timed_round(given):
    RateControl.model_validate(given).check_round(timed=True)
    RateControl.model_validate(composite(FIXED, given, weights=[1, 0])).check_round(timed=False)
    with pytest.raises(ValueError, match="use txDuration"):
        RateControl.model_validate(given).check_round(timed=False)


def test_a_controller_names_the_files_and_modules_that_it_needs():
    parts = [replay("./t/<r>-<C>"), replay("all"), replay("/abs"), replay("$(caches.c.path)/t")]
    parts += [record({"type": "lib.waves:Sine"}, "out<C>"), replay("off")]
    control = RateControl.model_validate(composite(*parts, weights=[1, 1, 1, 1, 1, 0]))
    assert files_named(control, 3, 2) == ["t/3-0", "t/3-1", "all"]
    assert files_recorded(control, 3, 2) == ["out0", "out1"]
    assert modules_named(control) == ["lib.waves:Sine"]
    assert files_named(None, 0, 1) == modules_named(None) == []


@pytest.mark.parametrize(
    ("kind", "name", "value", "problem"),
    [
        ("fixed-rate", "tsp", 5, "extra_forbidden"),
        ("fixed-load", "startingTps", 5, "extra_forbidden"),
        ("fixed-load", "tps", 5, "extra_forbidden"),
        ("fixed-rate", "tps", 0, "greater_than_equal"),
        ("fixed-rate", "tps", True, "float_type"),
        ("fixed-load", "transactionLoad", 1.5, "int_type"),
    ],
)
def test_an_unfit_option_is_an_error_that_names_it(kind, name, value, problem):
    with pytest.raises(ValidationError) as caught:
        RateControl.model_validate({"type": kind, "opts": {name: value}})
    assert [(error["type"], error["loc"]) for error in caught.value.errors()] == [(problem, ("opts", name))]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("p99 < 20ms", (None, "p99", "<", 0.02, True)),
        ("p99.9<=80µs", (None, "p99.9", "<=", 0.00008, True)),
        ("read.errorRate < 0.1%", ("read", "errorRate", "<", 0.001, True)),
        ("GET /v1.2/cars.p99.99 < 1.5", ("GET /v1.2/cars", "p99.99", "<", 1.5, True)),
        ("throughput >= 5e2", (None, "throughput", ">=", 500, True)),
        ("failed != 0", (None, "failed", "!=", 0, True)),
        ("tps > 500", (None, "tps", ">", 500, False)),
    ],
)
def test_a_threshold_is_read_into_its_parts(text, parts):
    read = parse_threshold(text)
    assert (read.figure.name, read.figure.metric, read.op, read.value, read.figure.builtin) == parts


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("p99", "is not a threshold"),
        ("p99 = 5", "is not a threshold"),
        ("p99 < fast", "'fast' is not a value"),
        ("p99 < 1e999", "is not a value"),
        ("p999 < 1s", "not a percentile"),
        ("p99 < 5%", "is a time"),
        ("errorRate < 5", "is a share"),
        ("throughput > 5ms", "plain number"),
    ],
)
def test_an_unfit_threshold_says_how_to_write_it(text, words):
    with pytest.raises(ValueError, match=words):
        parse_threshold(text)
