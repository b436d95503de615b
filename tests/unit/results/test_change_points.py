"""The method's constants were chosen on other seeds than these."""

import math

import numpy as np
import pytest
from scipy import stats

from benchmarks.noisy_series import FIGURES, NOISES, flat, stepped
from paceline.results.history.change_points import find_steps
from paceline.results.history.p_values import by_rank, normal_scores
from paceline.results.history.regression import worsening
from paceline.results.history.scales import scaled

slow = pytest.mark.slow


@pytest.fixture
def random():
    return np.random.default_rng(20)


def steps_in(rows, operations=None):
    return find_steps([scaled(np.array(row, dtype=float), operations) for row in rows])


def places_in(rows):
    return [[step.index for step in steps] for steps in steps_in(rows)]


def regressed(rows):
    figures = [scaled(row) for row in rows]
    pairs = zip(figures, find_steps(figures), strict=True)
    return [worsening(figure, 1, steps, len(rows)) is not None for figure, steps in pairs]


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(
    ("places", "histories"),
    [((), 6), pytest.param((), 60, marks=slow), pytest.param((5, 95), 60, marks=slow)],
    ids=["anywhere", "anywhere, many", "five runs from an end"],
)
def test_a_step_of_10_percent_is_found_within_one_run_in_90_percent(random, noise, places, histories):
    hits = []
    for _ in range(histories):
        rows, true = stepped(random, noise, places)
        hits += [
            len(own) == 1 and abs(own[0] - at) <= 1 for own, at in zip(places_in(rows), true, strict=True)
        ]
    assert np.mean(hits) >= 0.9


@slow
@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("runs", "correlation"), [(100, 0), (100, 0.8), (20, 0), (8, 0)])
def test_at_most_5_percent_of_flat_histories_have_a_change_in_any_figure(random, noise, runs, correlation):
    alarms = [any(steps_in(flat(random, noise, runs, correlation=correlation))) for _ in range(400)]
    assert np.mean(alarms) <= 0.05


def test_few_flat_histories_of_any_noise_have_a_change(random):
    histories = [flat(random, noise, correlation=each) for noise in NOISES for each in (0, 0.8) * 7]
    assert np.mean([any(steps_in(rows)) for rows in histories]) <= 0.05


@slow
@pytest.mark.parametrize(
    ("noise", "runs", "most"),
    [("normal", 6, 0.02), ("normal", 20, 0.02), ("normal", 100, 0.02), ("skewed", 100, 0.05)],
)
@pytest.mark.parametrize("correlation", [0, 0.8])
def test_the_gate_seldom_fails_a_flat_history_for_any_figure(random, noise, runs, most, correlation):
    assert (
        np.mean([any(regressed(flat(random, noise, runs, correlation=correlation))) for _ in range(250)])
        <= most
    )


@pytest.mark.parametrize(("runs", "factor"), [(21, 1.3), (11, 1.5), (6, 2)])
def test_the_gate_catches_a_large_regression_in_its_first_run(random, runs, factor):
    rows = flat(random, "normal", runs)
    rows[:, -1] *= factor
    assert np.mean(regressed(rows)) >= 0.9


@pytest.mark.parametrize(
    ("levels", "true"),
    [
        ([(30, 1), (30, 1.2), (40, 1.5)], [30, 60]),
        ([(45, 1), (6, 1.3), (49, 1)], [45, 51]),
        ([(20, 1), (20, 0.7), (20, 1), (20, 0.7), (20, 1.4)], [20, 40, 60, 80]),
        ([(5, 1), (5, 2)], [5]),
        ([(1200, 1), (8, 1.3), (792, 1)], [1200, 1208]),
    ],
    ids=["stairs", "reverted", "back and forth", "short", "brief in 2,000 runs"],
)
def test_several_steps_are_each_found_at_their_run(random, levels, true):
    factors = np.repeat([factor for _, factor in levels], [count for count, _ in levels])
    found = steps_in(flat(random, "normal", len(factors)) * factors)
    assert (
        sum([(step.index, step.gradual) for step in own] == [(at, False) for at in true] for own in found)
        >= 0.9 * FIGURES
    )


def test_the_levels_are_medians_that_an_outlier_does_not_move():
    ((step,),) = steps_in([[10] * 9 + [500] + [10] * 10 + [20] * 20])
    assert (step.index, step.before, step.after) == (20, 10, 20)


def test_a_slow_drift_is_one_gradual_change_and_no_row_of_steps(random):
    found = steps_in(flat(random, "normal") * np.linspace(1, 1.4, 100))
    assert sum([step.gradual for step in own] == [True] for own in found) >= 0.9 * FIGURES


@pytest.mark.parametrize(
    "values",
    [
        [0] * 50,
        [7.5] * 50,
        [1.5],
        [1, 1, 9, 9, 9],
        [3, 3, 3, 4, 4, 4],
        [100.1] * 30 + [100.3] * 30,
        [0] * 49 + [9],
    ],
    ids=["zero", "constant", "one run", "five runs", "rounding", "under 1%", "one outlier"],
)
def test_these_have_no_change_point(values):
    assert places_in([values]) == [[]]


def test_counts_that_are_mostly_zero_change_only_when_they_become_frequent(random):
    assert np.mean([any(steps_in(random.poisson(0.1, (FIGURES, 100)))) for _ in range(20)]) <= 0.05
    counts = random.poisson([0.1] * 60 + [8] * 40)
    assert places_in([counts]) == [[60]]
    assert [step.index for step in steps_in([counts / 1e5], operations=1e5)[0]] == [60]


def test_a_count_that_keeps_its_median_of_zero_has_means_for_levels():
    ((step,),) = steps_in([[0] * 100 + [3, 0, 0] * 30])
    assert (step.index, step.before, step.after) == (100, 0, 1)


def test_any_finite_values_give_the_same_ordered_steps_every_time(random):
    pool = [0, 1, -1, 2, 1e-300, 1e300, -1e300, 1.7e308, 0.5]
    for _ in range(150):
        row = np.repeat(random.choice(pool, 5), random.integers(1, 9, 5))
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            (steps,) = steps_in([row])
            regressed([row])
        assert [steps] == steps_in([row])
        assert [step.index for step in steps] == sorted({step.index for step in steps})
        assert all(math.isfinite(step.before) and step.before != step.after for step in steps)


@pytest.mark.parametrize("inside", [(0, 1, 2, 3, 4), (0, 1, 2, 4, 7), (0, 1, 3, 5, 6)])
def test_the_p_value_by_rank_is_near_that_of_all_permutations(inside):
    scores, mask = normal_scores(np.arange(24.0)), np.isin(np.arange(24), inside)
    exact = stats.permutation_test(
        (scores[mask], scores[~mask]), lambda one, _, axis: one.sum(axis), n_resamples=np.inf
    ).pvalue
    assert 0.7 * exact <= by_rank(scores, mask) <= 2 * exact
