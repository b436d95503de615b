"""Results of suites, ranked by the real ranking from made-up figures."""

import itertools
import random

from paceline.api.results.suite import SuiteResult, VariantResult
from paceline.api.status.suite import Measure, TrendPoint
from paceline.results.compare.ranking import clear_lead, rank
from paceline.results.compare.trend import mark_regressions

THROUGHPUT = Measure(metric="throughput", round="get", unit="1/s")
PASSED = {"phase": "Succeeded", "reason": "Passed", "message": "all is well"}


def step(name, repetition, value, outcome="Passed", **fields):
    latency = dict.fromkeys(("min", "mean", "p50", "p90", "p99", "max"), (value or 1) / 1e4)
    return {
        "name": name,
        "title": f"{name}, repetition {repetition}",
        "variant": 0,
        "repetition": repetition,
        "benchmark": f"sweep-1-{repetition}",
        "uid": "u",
        "outcome": outcome,
        "value": value,
        "caches": [{"dataCache": "people", "key": "k", "hit": repetition > 1}],
        "rounds": [
            {"label": "get", "workers": 1, "succeeded": 100, "throughput": value or 0, "latency": latency}
        ],
        **fields,
    }


def suite_result(variants=(), steps=(), measure=THROUGHPUT, **fields):
    board = rank(list(variants), measure) if measure else list(variants)
    found = {"variants": board, "steps": list(steps), "measure": measure, "clearLead": clear_lead(board)}
    return SuiteResult.model_validate(
        {"name": "sweep", "run": 1, "repetitions": 3, **PASSED, **found, **fields}
    )


def sweep(sites=("old", "new"), rates=(100, 200, 400), repetitions=3, missed=(), **fields):
    """A site's throughput is the rate times its position, give or take 1%."""
    variants, steps, noise = [], [], random.Random(1)
    for (factor, site), rate in itertools.product(enumerate(sites, start=1), rates):
        name, miss = f"rate={rate}, site={site}", (site, rate) in missed
        samples = [rate * factor * noise.uniform(0.99, 1.01) for _ in range(repetitions)]
        cause = {"reason": "ThresholdFailed", "message": f"{site} was slow"} if miss else {}
        variants.append(
            VariantResult(name=name, values={"rate": rate, "site": site}, samples=samples, **cause)
        )
        outcome = "Missed" if miss else "Passed"
        steps += [
            step(name, number, value, outcome, **cause) for number, value in enumerate(samples, start=1)
        ]
    return suite_result(variants, steps, repetitions=repetitions, **fields)


def search():
    tried = {
        "slow": ("Thresholds", [(100, "Passed"), (900, "Missed"), (500, "Missed"), (300, "Passed")]),
        "fast": ("Generator", [(100, "Passed"), (900, "Unknown"), (500, "Passed"), (700, "Unknown")]),
    }
    variants, steps = [], []
    for name, (limit, path) in tried.items():
        found = max(setting for setting, outcome in path if outcome == "Passed")
        variants.append(VariantResult(name=name, values={"site": name}, samples=[found], limited_by=limit))
        steps += [
            step(name, 1, setting, outcome, setting=setting) | {"value": None} for setting, outcome in path
        ]
    return suite_result(variants, steps, Measure(metric="rate"), repetitions=1)


def nightly(runs=100, names=("steady", "slipping")):
    """The last variant regresses in the last two runs."""
    noise, trend = random.Random(1), []
    for run in range(1, runs + 1):
        medians = {name: 500 * place * noise.uniform(0.98, 1.02) for place, name in enumerate(names, start=1)}
        regressed = [names[-1]] if run >= runs - 1 else []
        medians[names[-1]] *= 0.8 if regressed else 1
        trend.append(
            TrendPoint(
                run=run, finished_at=run, measure=THROUGHPUT.title, medians=medians, regressed=regressed
            )
        )
    variants = [VariantResult(name=name, samples=[value]) for name, value in trend[-1].medians.items()]
    ending = {"phase": "Failed", "reason": "Regression", "message": f"{names[-1]} is worse"}
    result = suite_result(variants, run=runs, trend=trend, maxRegression=0.05, repetitions=1, **ending)
    mark_regressions(result.variants, THROUGHPUT, trend[:-1], 0.05, 0, runs)
    return result


def hostile_suite(text):
    result = sweep((text, "other"), missed=[(text, 400)], name=text, description=text, message=text)
    result.measure = Measure(metric=text, round="get", unit=text)
    result.trend = [
        each.model_copy(update={"measure": result.measure.title}) for each in nightly(3, (text,)).trend
    ]
    for each in result.variants:
        each.values = {text: each.values["rate"], "site": each.values["site"]}
    for each in result.steps:
        each.benchmark = each.caches[0].data_cache = text
    return result
