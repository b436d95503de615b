"""A suite's table and its groups, in every format."""

import csv
import io
import json
import re

import pytest
from junitparser import JUnitXml

from paceline.api.status.suite import TrendPoint
from paceline.reports.formats import SUITE_FORMATS
from paceline.reports.html.suite_charts import curves_of, trend_of
from paceline.results.formatting import format_seconds
from tests.unit.reports.sample_results import HOSTILE, load
from tests.unit.reports.sample_suites import THROUGHPUT, sweep
from tests.unit.reports.sample_tables import WORKLOADS, grouped, hostile_table, stores, variant
from tests.unit.reports.test_suite_formats import written


def figures(result, name, operation):
    (found,) = (each for each in result.variants if each.name == name)
    return next(row for row in found.figures if row.operation == operation)


@pytest.mark.parametrize("as_rounds", [False, True])
def test_six_workloads_on_two_systems_stand_side_by_side_in_100_columns(as_rounds):
    result = stores(as_rounds, failed=2)
    table = written("table", result).split("\n\n")[1].splitlines()
    assert max(map(len, table)) <= 100
    assert table[0].split() == ["postgresql", "redis"]
    names = [line.split()[0].removeprefix("workload=") for line in table[3:] if "(failed)" not in line]
    assert names == [name for workload, own in WORKLOADS.items() for name in (workload, *sorted(own))]
    scans = [figures(result, db if as_rounds else f"db={db}, workload=e", "scan") for db in table[0].split()]
    at = next(at for at, line in enumerate(table) if "scan" in line)
    cells = re.split(r"\s{2,}", table[at].strip())
    assert [cells[4], cells[8]] == [format_seconds(row.latency["p99"]) for row in scans]
    assert table[at + 1].split() == ["(failed)", "2", "0"]


def test_many_variants_in_a_group_are_listed_one_below_the_other():
    result = stores().model_copy(update={"group_by": [], "groups": []}, deep=True)
    for each in result.variants:
        each.group = None
    table = written("table", result).split("\n\n")[1].splitlines()
    assert max(map(len, table)) <= 100
    assert sum(line.startswith("db=") for line in table) == 12


@pytest.mark.parametrize("format_", ["table", "markdown", "html", "junit"])
def test_an_operations_percentile_and_a_missing_repetition_show(format_):
    text = written(format_, result := stores(repetitions=3))
    assert format_seconds(figures(result, "db=redis, workload=e", "scan").latency["p95"]) in text
    assert "1/3" in text and "the worst figures" in text


@pytest.mark.parametrize("format_", ["table", "markdown", "html", "junit"])
def test_rows_that_were_left_out_are_named(format_):
    cut = variant("only", {}, load(seconds=1, names=("get", "put")), most_rows=2)
    text = written(format_, grouped([cut], [], [])).replace("\\", "")
    assert "no room for 1 of its rows (read:put)" in text


def test_csv_keeps_its_rows_and_the_places_of_its_columns():
    result = stores()
    bare = [each.model_copy(update={"figures": []}) for each in result.variants]
    old = written("csv", result.model_copy(update={"variants": bare, "group_by": []})).splitlines()
    new = written("csv", result).splitlines()
    assert all(now.startswith(f"{before},") for before, now in zip(old, new, strict=True))
    rows = {row["variant"]: row for row in csv.DictReader(new)}
    row, scan = rows["db=redis, workload=e"], figures(result, "db=redis, workload=e", "scan")
    assert (row["group"], row["rank"], row["table.get:read.p99"]) == ("workload=e", "1", "")
    assert float(row["table.get:scan.p99.9"]) == scan.latency["p99.9"]


def test_each_group_has_its_own_leader_in_every_format():
    result = stores()
    leaders = {f"workload={name}": f"db=redis, workload={name}" for name in WORKLOADS}
    assert {each["name"]: each["leader"] for each in json.loads(written("json", result))["groups"]} == leaders
    (suite,) = JUnitXml.fromstring(written("junit", result).encode())
    assert {it.name[7:]: it.value for it in suite.properties() if "leader" in it.name} == leaders
    for format_ in ("table", "markdown"):
        text = written(format_, result)
        assert "in 6 groups: redis is first in 6" in text
        assert text.count("too few repetitions") == 6  # the last of a group leads nobody
    assert written("html", result).count('aria-label="Leaderboard"') == 6


def test_no_chart_compares_variants_of_different_groups():
    plain = sweep()
    medians = {each.name: each.median for each in plain.variants}
    trend = [TrendPoint(run=run, finished_at=0, measure=THROUGHPUT.title, medians=medians) for run in (1, 2)]
    result = grouped(plain.variants, plain.steps, ["site"], trend=trend)
    (curves,) = curves_of(result)
    for charts, lines in ((curves, 1), (trend_of(result, THROUGHPUT), 3)):
        shown = [(row[0].note.split(",")[0], len(row[0].lines)) for row in charts.rows]
        assert shown == [("site=new", lines), ("site=old", lines)]


@pytest.mark.parametrize("format_", SUITE_FORMATS)
def test_users_text_stays_text(format_):
    text = written(format_, hostile_table(f"={HOSTILE}"))
    assert not {"\x1b", "\x00", "\u202e"} & set(text)
    assert format_ not in ("html", "markdown", "junit") or "<script>" not in text
    if format_ == "csv":
        assert not any(cell[:1] == "=" for row in csv.reader(io.StringIO(text)) for cell in row)
