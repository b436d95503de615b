import random

import pytest
from scipy import stats

from paceline.api.status.suite import Measure, Standing, TrendPoint
from paceline.results.compare.leaderboards import lead_in_words
from paceline.results.compare.ranking import ALPHA, clear_lead, rank
from paceline.results.compare.significance import welch
from paceline.results.compare.trend import TREND_RUNS, mark_regressions, remembered

RATE = Measure(metric="throughput", round="read", unit="1/s")
P99 = Measure(metric="p99", round="read", better="lower", unit="s")


def board(measure=RATE, resolution=0, **samples):
    return rank(
        [Standing(name=name, samples=values) for name, values in samples.items()], measure, resolution
    )


def test_p_values_are_scipys():
    numbers = random.Random(1)
    for _ in range(400):
        scale = 10 ** numbers.uniform(-9, 9)
        first, second = (
            [scale * numbers.gauss(mean, spread) for _ in range(numbers.choice([2, 3, 3, 5, 20, 100]))]
            for mean, spread in (
                (100, 1),
                (100 + numbers.choice([0, 0.1, 2, 50]), 10 ** numbers.uniform(-2, 1)),
            )
        )
        expected = stats.ttest_ind(first, second, equal_var=False).pvalue
        assert welch(first, second) == pytest.approx(expected, rel=1e-7, abs=1e-200)


NOISE = {
    "normal": lambda numbers: numbers.gauss(100, 10),
    "skewed": lambda numbers: numbers.lognormvariate(0, 0.5),
    "outliers": lambda numbers: numbers.gauss(100, 1) * (3 if numbers.random() < 0.1 else 1),
}


@pytest.mark.parametrize("noise", NOISE)
@pytest.mark.parametrize(("variants", "repetitions"), [(2, 3), (5, 3), (3, 5)])
def test_identical_variants_are_rarely_told_apart(noise, variants, repetitions):
    numbers, suites = random.Random(2), 600

    def told_apart():
        samples = {f"v{n}": [NOISE[noise](numbers) for _ in range(repetitions)] for n in range(variants)}
        return any(each.ahead_of_next or each.behind_leader for each in board(**samples))

    assert sum(told_apart() for _ in range(suites)) / suites < ALPHA


def test_a_large_difference_is_mostly_found_with_three_repetitions():
    numbers = random.Random(3)

    def found():
        samples = {
            name: [numbers.gauss(mean, 2) for _ in range(3)] for name, mean in (("a", 100), ("b", 110))
        }
        return clear_lead(board(**samples))

    assert sum(found() for _ in range(200)) > 180


def test_variants_go_by_median_in_the_metrics_direction_and_failed_ones_last():
    standings = [
        Standing(name="broken", samples=[0.001], reason="WorkerCrashed"),
        Standing(name="slow", samples=[0.030, 0.031, 0.032]),
        Standing(name="quick", samples=[0.010, 0.011, 0.012]),
    ]
    ranked = rank(standings, P99)
    assert [(each.name, each.rank) for each in ranked] == [("quick", 1), ("slow", 2), ("broken", None)]
    assert (ranked[0].median, ranked[0].min, ranked[0].max) == (0.011, 0.010, 0.012)
    assert lead_in_words(ranked, P99) == "quick leads clearly (p99 of read: 11 ms)"


def test_two_repetitions_decide_nothing_however_far_apart():
    ranked = board(a=[1000, 1001], b=[1, 2])
    assert (clear_lead(ranked), ranked[0].p_value) == (False, None)
    assert "it takes 3 repetitions" in lead_in_words(ranked, RATE)


def test_a_leader_is_clear_only_of_every_other_variant():
    ranked = board(a=[100, 101, 102], b=[90, 91, 92], erratic=[10, 80, 150])
    assert (ranked[0].ahead_of_next, clear_lead(ranked)) == (True, False)
    assert lead_in_words(ranked, RATE).endswith("cannot be told apart from erratic")


def test_figures_that_differ_by_rounding_alone_are_not_told_apart():
    assert not clear_lead(board(a=[1000.5] * 3, b=[1000.0] * 3))
    assert not clear_lead(board(resolution=10, a=[510] * 3, b=[500] * 3))
    assert clear_lead(board(resolution=10, a=[520] * 3, b=[500] * 3))
    assert [each.rank for each in board(a=[5] * 3, b=[5] * 3, c=[4] * 3)] == [1, 1, 3]


def test_a_lower_bound_never_shows_a_variant_to_be_worse():
    standings = [
        Standing(name="a", samples=[900] * 3),
        Standing(name="b", samples=[500] * 3, limited_by="Generator"),
    ]
    assert not clear_lead(rank(standings, RATE))


def point(run, median, regressed=False, measure=RATE):
    return TrendPoint(
        run=run, finished_at=run, measure=measure.title, medians={"a": median}, regressed=["a"] * regressed
    )


@pytest.mark.parametrize(
    ("measure", "trend", "since", "now", "baseline", "regressed"),
    [
        (RATE, [], 0, 1, None, False),
        (RATE, [point(1, 100)], 0, 95, 100, False),
        (RATE, [point(1, 100)], 0, 94.9, 100, True),
        (P99, [point(1, 0.100, measure=P99)], 0, 0.106, 0.100, True),
        (P99, [point(1, 0.100, measure=P99)], 0, 0.050, 0.100, False),
        (P99, [point(1, 100)], 0, 500, None, False),
        (RATE, [point(1, 100), point(2, 500), point(3, 101)], 0, 99, 101, False),
        (RATE, [point(1, 100), *(point(n, 50, True) for n in range(2, 9))], 0, 50, 100, True),
        (RATE, [point(1, 100), point(2, 50, True)], 2, 50, 50, False),
        (RATE, [*(point(n, 10) for n in range(9)), *(point(n, 100) for n in range(9, 12))], 0, 90, 100, True),
    ],
)
def test_a_regression_is_judged_by_the_last_good_runs(measure, trend, since, now, baseline, regressed):
    (standing,) = board(measure, a=[now])
    mark_regressions([standing], measure, trend, 0.05, since, len(trend) + 1)
    assert (standing.baseline, standing.regressed) == (baseline, regressed)


def test_the_trend_keeps_the_latest_runs_that_fit_a_status():
    assert [each.run for each in remembered([point(n, 1) for n in range(150)])] == [*range(150)][-TREND_RUNS:]
    medians = {f"{n:0200}": 1.0 for n in range(256)}
    wide = [TrendPoint(run=n, finished_at=n, measure="m", medians=medians) for n in range(20)]
    assert [each.run for each in remembered(wide)] == [17, 18, 19]
