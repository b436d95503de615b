"""Results of suites with a table and groups, made by the real code from made-up measurements."""

import itertools
from functools import cache

from paceline.api.results.suite import SuiteResult, VariantResult
from paceline.results.compare.groups import group_name, groups_of, rank_groups
from paceline.results.compare.suite_table import combined, rows_of
from tests.unit.reports.sample_results import load, result
from tests.unit.reports.sample_suites import PASSED, THROUGHPUT, step

WORKLOADS = {
    "a": ("read", "update"),
    "b": ("read", "update"),
    "c": ("read",),
    "d": ("read", "insert"),
    "e": ("scan", "insert"),
    "f": ("read", "read-modify-write", "update"),
}
SYSTEMS = {"postgresql": {"rate": 30, "milliseconds": 0.2}, "redis": {"rate": 60, "milliseconds": 0.1}}


def grouped(variants, steps, group_by, **fields):
    for each in variants:
        each.group = group_name(each.values, group_by)
    board = rank_groups(variants, THROUGHPUT)
    found = {"variants": board, "steps": steps, "groups": groups_of(board), "groupBy": group_by}
    heading = {"name": "stores", "run": 1, "repetitions": 1, "measure": THROUGHPUT, **PASSED}
    return SuiteResult.model_validate(heading | found | fields)


def variant(name, values, *rounds, repetitions=1, most_rows=100):
    table = combined([rows_of(result(*rounds, plan=None))], repetitions, most_rows)
    return VariantResult(name=name, values=values, samples=[rounds[-1].throughput], **dict(table))


@cache
def stores(as_rounds=False, failed=0, repetitions=1):
    """Six workloads on two systems. On the first, `failed` operations of each workload fail."""

    def ran(system, workload, label):
        failures = failed if system == "postgresql" else 0
        return load(label, seconds=1, names=WORKLOADS[workload], failed=failures, **SYSTEMS[system])

    if as_rounds:
        variants = [variant(it, {"db": it}, *(ran(it, name, name) for name in WORKLOADS)) for it in SYSTEMS]
    else:
        variants = [
            variant(
                f"db={db}, workload={name}",
                {"db": db, "workload": name},
                ran(db, name, "get"),
                repetitions=repetitions,
            )
            for db, name in itertools.product(SYSTEMS, WORKLOADS)
        ]
    steps = [step(each.name, 1, each.samples[0], variant=at) for at, each in enumerate(variants)]
    return grouped(variants, steps, [] if as_rounds else ["workload"], repetitions=repetitions)


def hostile_table(text):
    rounds = [load(label, seconds=1, names=(text[:100], "other")) for label in (text, "get")]
    variants = [
        variant(f"{db}, {size}", {"db": db, text: size}, *rounds, most_rows=5)
        for db, size in itertools.product((text, "other"), (text, "small"))
    ]
    return grouped(variants, [], [text], name=text)
