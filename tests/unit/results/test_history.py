import pytest

from paceline.api.results.archive import Fingerprints
from paceline.results.history.analysis import analyse
from paceline.results.history.series import NoSuchFigure, title_of
from tests.unit.results.sample_history import (
    FAILED,
    figure,
    gate_of,
    nights,
    summary,
    with_fields,
    with_setup,
)

STEPPED = nights((15, 1), (15, 1.4))


def with_figure(runs, values, metric="errorRate", **more):
    return [
        run.model_copy(
            update={"figures": run.figures + ([] if value is None else [figure(metric, value, **more)])}
        )
        for run, value in zip(runs, values, strict=True)
    ]


def test_a_change_names_its_figure_its_run_and_the_tags_on_both_sides():
    (change,) = analyse(STEPPED).changes
    assert (change.round, change.metric, change.position, change.id) == ("read", "p99", 15, STEPPED[15].id)
    assert (change.previous_tags["commit"], change.tags["commit"], change.worse) == ("c14", "c15", True)
    assert (change.before, change.after) == pytest.approx((0.01, 0.014), rel=0.03)


@pytest.mark.parametrize(("better", "worse"), [("higher", False), ("lower", True), (None, None)])
def test_a_rise_is_worse_only_where_lower_is_better(better, worse):
    runs = [summary(at, [figure("tps", 100 + 100 * (at > 5), better=better)]) for at in range(12)]
    assert [each.worse for each in analyse(runs).changes] == [worse]


def test_failed_runs_are_shown_and_are_no_measurements():
    history = analyse(with_fields(STEPPED, range(15, 30), **FAILED))
    assert history.changes == []
    assert history.series[1].excluded == [*range(15, 30)]
    assert None not in history.series[1].values


def test_a_run_that_only_missed_a_threshold_is_a_measurement():
    runs = with_fields(STEPPED, range(15, 30), phase="Failed", reason="ThresholdFailed")
    assert [each.position for each in analyse(runs).changes] == [15]


def test_a_change_after_missing_values_is_at_the_first_run_that_has_one():
    (change,) = analyse(with_fields(STEPPED, [3, 14, 15, 16], figures=[])).changes
    assert (change.position, change.previous_tags["commit"]) == (17, "c13")


def test_values_in_an_earlier_unit_count_as_missing():
    runs = [
        summary(at, [figure("size", 1000 if at < 8 else 1, unit="B" if at < 8 else "kB")]) for at in range(16)
    ]
    history = analyse(runs)
    assert (history.changes, history.series[0].values) == ([], [None] * 8 + [1] * 8)


def test_each_variant_is_a_series():
    runs = [
        summary(at, [figure("p99", 0.1, variant="a"), figure("p99", 0.1 + (at > 5), variant="b")])
        for at in range(12)
    ]
    assert [(each.variant, each.position) for each in analyse(runs).changes] == [("b", 6)]
    assert [each.variant for each in analyse(runs, variants=["a"]).series] == ["a"]


@pytest.mark.parametrize("part", ["plan", "data", "machine"])
def test_a_change_that_comes_with_one_of_the_setup_says_so(part):
    assert analyse(with_setup(STEPPED, 15, **{part: "b"})).changes[0].setup_changed == [part]
    history = analyse(with_setup(STEPPED, 22, **{part: "b"}))
    assert history.changes[0].setup_changed == []
    assert [at for at, run in enumerate(history.runs) if run.setup_changed] == [22]


def test_an_unknown_fingerprint_is_no_change_of_the_setup():
    assert not any(
        run.setup_changed for run in analyse(with_fields(STEPPED, [4], fingerprints=Fingerprints())).runs
    )


def test_a_single_operation_names_figures_are_shown_only_when_named():
    figures = [figure("p99", 1), figure("throughput", 9), figure("get.p99", 1), figure("get.throughput", 9.1)]
    runs = [summary(0, [*figures, figure("p99", 2, "a:b"), figure("x.p99", 3, "a:b")])]
    assert [title_of(each) for each in analyse(runs).series] == [
        "read:p99",
        "read:throughput",
        "a:b:p99",
        "a:b:x.p99",
    ]
    assert [title_of(each) for each in analyse(runs, ["get.p99", "a:b:p99"]).series] == [
        "read:get.p99",
        "a:b:p99",
    ]
    with pytest.raises(NoSuchFigure, match=r"did you mean read:p99\?"):
        analyse(runs, ["raed:p99"])


@pytest.mark.parametrize("bad", [1, 2, 3, 6, 20])
def test_a_regression_keeps_failing_and_says_since_which_run(bad):
    gate = gate_of(runs := nights((12, 1), (bad, 1.5)))
    assert (gate.passed, gate.outcome) == (False, "regressed")
    assert (
        gate.message
        == f"Regressed: read:p99 is worse since run 1 (@{runs[12].id:.8}, branch=main, commit=c12)"
    )
    assert gate.regressions[0].before == pytest.approx(0.01, rel=0.03)


def test_a_worse_level_becomes_the_baseline_after_20_runs_and_the_gate_says_so():
    gate = gate_of(nights((12, 1), (21, 1.5)))
    assert gate.passed
    assert "commit=c12), and that is the baseline now" in gate.notes[0]


def test_a_regression_too_small_for_one_run_fails_once_it_is_a_change_point():
    assert gate_of(nights((60, 1), (1, 1.05))).passed
    assert [60 <= each.position < 70 for each in gate_of(nights((60, 1), (12, 1.05))).regressions] == [True]


@pytest.mark.parametrize(
    ("levels", "since"),
    [
        ([(12, 1), (8, 1.5), (1, 1)], None),
        ([(12, 1), (1, 0.5)], None),
        ([(12, 1), (8, 2), (3, 1.5)], 12),
        ([(12, 1), (1, 1.5), (2, 1), (1, 1.5)], 15),
        ([(30, 1), (10, 0.6), (1, 1)], 40),
    ],
    ids=["fixed", "better", "half fixed", "a second time", "an improvement lost"],
)
def test_the_newest_run_is_held_to_the_last_stable_stretch(levels, since):
    assert [each.position for each in gate_of(nights(*levels)).regressions] == [since] * (since is not None)


def test_a_regression_that_comes_with_a_new_plan_is_not_blamed_on_the_system_nor_passed():
    gate = gate_of(with_setup(nights((12, 1), (2, 1.5)), 12, plan="b"))
    assert (gate.passed, gate.outcome) == (False, "setupChanged")
    assert "the plan changed there" in gate.message


def test_a_later_change_of_the_setup_does_not_excuse_a_regression():
    assert gate_of(with_setup(nights((12, 1), (2, 1.5)), 13, machine="b")).outcome == "regressed"


def test_a_change_is_accepted_by_starting_the_baseline_at_it():
    assert gate_of(nights((12, 1), (7, 1.5)), start=12).outcome == "passed"
    assert gate_of(nights((12, 1), (7, 1.5), (1, 3)), start=12).outcome == "regressed"


def test_too_few_runs_are_said_plainly():
    gate = gate_of(with_fields(nights((6, 1)), [1], **FAILED))
    assert (gate.passed, gate.outcome) == (True, "tooFewRuns")
    assert "was not tested, as it needs 5 earlier measured runs, and has 4" in gate.message


@pytest.mark.parametrize("runs", [2, 12])
@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        (FAILED, "it ended Failed (WorkerFailed)"),
        ({"phase": "Failed", "reason": "ThresholdFailed"}, "it ended Failed (ThresholdFailed)"),
        ({"phase": "Cancelled", "reason": "Cancelled", "figures": []}, "it ended Cancelled"),
        ({"figures": []}, "read:throughput is missing (also read:p99)"),
        ({"figures": [figure("throughput", 1000)]}, "read:p99 is missing"),
        ({"figures_left_out": 3}, "its summary has no room for 3"),
        *(
            (
                {"figures": [figure("throughput", 1000), figure("p99", 0.01, **{flag: True})]},
                f"read:p99 {words}",
            )
            for flag, words in {
                "partial": "is partial",
                "atLeast": "falls among",
                "failing": "leaves out",
            }.items()
        ),
    ],
)
def test_a_newest_run_that_failed_is_partial_or_lacks_figures_never_passes(runs, fields, problem):
    gate = gate_of(with_fields(nights((runs, 1)), [runs - 1], **fields))
    assert (gate.passed, gate.outcome) == (False, "unevaluated")
    assert gate.problems[0].startswith(problem)


def test_a_lost_figure_stays_missing_but_a_rare_one_may_come_and_go():
    runs = nights((12, 1))
    assert not gate_of(with_figure(runs, [0.1] * 9 + [None] * 3, "put.p99")).passed
    assert gate_of(rare := with_figure(runs, [0.1, None] * 6, "put.p99")).passed
    assert not gate_of(rare, ["put.p99"]).passed


@pytest.mark.parametrize(("failed", "passed"), [(1, True), (200, False)])
def test_after_none_one_failed_operation_is_noise_and_many_are_a_regression(failed, passed):
    assert gate_of(with_figure(nights((12, 1)), [0] * 11 + [failed / 1e5], count=100_000)).passed == passed


def test_a_maximum_is_tested_only_when_it_is_named():
    runs = with_figure(nights((12, 1)), [0.1] * 11 + [0.9], "max")
    assert (gate_of(runs).passed, gate_of(runs, ["max"]).passed) == (True, False)


def test_a_figure_without_a_direction_is_never_said_to_have_passed():
    runs = with_figure(nights((12, 1)), [5] * 12, "tps", better=None)
    assert gate_of(runs).notes == ["read:tps cannot be tested: set `better` to say which way is better"]
    assert not gate_of(runs, ["tps"]).passed
