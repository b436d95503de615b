"""What the summary of a run says, and what never reaches the archive."""

import json
from dataclasses import replace

import pytest

from paceline.api.results.round import OperationFigures, RoundResult
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.archive import figures
from paceline.archive.packing import Packer
from paceline.engine.benchmark.plan import outline
from paceline.engine.core.naming import child_name
from paceline.results.evaluate.figures import resolve
from paceline_sdk.shared.machine import describe_machine
from tests.support.archives import made_up, records_of
from tests.support.manifests import round_

SECRET = "hunter2-hunter2"
SYSTEM = {"name": "db", "image": "db:1", "port": 5432}
NAMED = RoundResult(
    label="only",
    workers=1,
    succeeded=5,
    failed=5,
    throughput=5,
    operations=[OperationFigures(name="GET /a.json", succeeded=5, failed=5, throughput=5)],
    metrics={"score": 7},
)


def fingerprints(spec=(), **result):
    plan = outline(BenchmarkSpec.model_validate({"rounds": [round_()], "systems": [SYSTEM], **dict(spec)}))
    return made_up(plan=plan, **result).summary.fingerprints


def with_records(run, **records):
    named = {child_name(run.owner, 1, role): files for role, files in records.items()}
    return replace(run, records={**run.records, **named})


def test_runs_of_one_number_from_two_homes_or_two_copies_of_one_home_have_different_ids():
    runs = [made_up(started_at=1), made_up(started_at=1, uid="other"), made_up(started_at=1.001)]
    assert len({run.summary.id for run in runs}) == 3
    assert made_up(started_at=1, age=5).summary.id == runs[0].summary.id


def test_each_figure_has_the_name_and_the_value_that_a_threshold_would_use():
    found = {each["metric"]: each for each in made_up(rounds=[NAMED]).summary.figures}
    assert {"throughput", "GET /a.json.errorRate", "score"} <= found.keys()
    assert all(resolve(NAMED, name).value == each["value"] for name, each in found.items())
    assert (found["throughput"].get("failing"), found["errorRate"]["count"]) == (True, 10)


def test_a_partial_rounds_figures_say_so():
    summary = made_up(rounds=[NAMED.model_copy(update={"partial": True})]).summary
    assert {each.get("partial") for each in summary.figures} == {True}


def test_beyond_the_limit_the_figures_of_single_operations_go_first_and_are_counted(monkeypatch):
    whole = made_up(rounds=[NAMED] * 2).summary.figures
    main = [each for each in whole if "." not in each["metric"]]
    monkeypatch.setattr(figures, "MOST_FIGURES", len(main))
    summary = made_up(rounds=[NAMED] * 2).summary
    assert (summary.figures, summary.figures_left_out) == (main, len(whole) - len(main))


@pytest.mark.parametrize(
    ("spec", "same"),
    [
        ({"tags": {"commit": "b"}, "description": "new", "parametersFrom": "x"}, True),
        ({"rounds": [round_(thresholds=["failed == 0"])]}, True),
        ({"systems": [SYSTEM | {"image": "db:2", "pod": {"env": [{"name": "A", "value": "b"}]}}]}, True),
        ({"systems": [SYSTEM | {"pod": {"resources": {"limits": {"cpu": "1"}}}}]}, False),
        ({"rounds": [round_(txNumber=2)]}, False),
        ({"workers": {"number": 2}}, False),
        ({"files": {"work.py": "new"}}, False),
    ],
)
def test_the_plans_fingerprint_follows_the_load_and_not_the_system_under_test(spec, same):
    assert (fingerprints(spec).plan == fingerprints().plan) == same


def test_the_datas_fingerprint_follows_the_cache_keys_alone():
    def data(key, **result):
        caches = [{"name": "data", "dataCache": "data", "key": key, "hit": bool(result)}]
        return fingerprints({"caches": [{"name": "data"}]}, caches=caches, **result).data

    assert data("a") == data("a", seed=5, worker_parameters={"x": 1}) != data("b")


def test_the_machines_fingerprint_follows_the_workers_machines_and_is_absent_without_any():
    def machine(*kinds):
        return fingerprints(rounds=[NAMED.model_copy(update={"machines": [kind]}) for kind in kinds]).machine

    assert machine("small", "small") == machine("small") != machine("large")
    assert machine() is None


@pytest.mark.parametrize(
    ("cpuinfo", "words"),
    [
        ("processor\t: 0\nmodel name\t: AMD  EPYC 7763\ncpu MHz\t: 2445.4\n", ", AMD EPYC 7763, "),
        ("processor\t: 0\nBogoMIPS\t: 50.00\nCPU part\t: 0xd0c\n", ", CPU part 0xd0c, "),
    ],
)
def test_a_machine_is_described_by_its_processor(tmp_path, cpuinfo, words):
    (tmp_path / "proc").mkdir()
    (tmp_path / "proc/cpuinfo").write_text(cpuinfo)
    assert words in describe_machine(tmp_path)


def test_a_result_that_was_stored_with_its_secrets_is_masked_and_so_are_its_logs():
    spec = BenchmarkSpec.model_validate({"rounds": [round_(arguments={"password": SECRET})]})
    run = records_of(masked=False, plan=outline(spec), message=f"refused {SECRET}")
    run = with_records(run, plan={"plan.json": json.dumps({"spec": spec.dump()}), "recipes.json": "{}"})
    log = {f"{child_name(run.owner, 1, '1-only')}-log": {"worker-0.log": f"logging in with {SECRET}"}}
    packed = Packer(replace(run, records={**run.records, **log})).finish()
    everything = b"".join(packed.files.values()).decode() + packed.summary.model_dump_json()
    assert SECRET not in everything
    assert "logging in with" in everything


def test_a_suites_plan_has_no_secret_no_file_and_no_variables_value():
    template = {
        "files": {"work.py": "source code"},
        "workers": {"pod": {"env": [{"name": "PLAIN", "value": "a value"}]}},
        "rounds": [round_(arguments={"password": SECRET, "token": "$(matrix.login)"})],
    }
    spec = {"matrix": {"login": ["first-login"]}, "template": {"spec": template}}
    plan = json.dumps({"spec": spec, "files": {"shared": {"more.py": "source code"}}})
    run = records_of(suite=True, variants=[{"name": "login=***", "values": {"login": "***"}}])
    text = Packer(with_records(run, plan={"plan.json": plan})).finish().files["plan.json"].decode()
    assert [each for each in (SECRET, "first-login", "source code", "a value") if each in text] == []
    assert "work.py" in text


def test_a_suites_summary_has_the_median_of_its_steps_figures_and_links_both_ways():
    steps = [
        {"title": "", "variant": 0, "name": "a", "repetition": n, "benchmark": f"s{n}"} for n in (1, 2, 3)
    ]
    suite = records_of(suite=True, variants=[{"name": "a"}], steps=steps, repetitions=3, tags={"commit": "c"})
    packer = Packer(suite)
    rounds = {n: [NAMED.model_copy(update={"metrics": {"score": n * n}})] for n in (1, 2, 3)}
    packed = [packer.step(records_of(f"s{n}", uid=str(n), rounds=rounds[n])).summary for n in rounds]
    summary = packer.finish().summary
    assert [(each["variant"], each["value"]) for each in summary.figures if each["metric"] == "score"] == [
        ("a", 4)
    ]
    assert {each.id for each in summary.steps} == {each.id for each in packed}
    assert [(each.step_of.id, each.step_of.repetition, each.tags) for each in packed] == [
        (summary.id, n, {"commit": "c"}) for n in rounds
    ]
