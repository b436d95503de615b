import csv
import io
import json
import re
import shutil

import jsonschema
import pytest
from click.testing import CliRunner

from paceline.api.schema.results import history_schema
from paceline.archive.packing import PackedRun
from paceline.archive.store import Archive
from paceline.cli.commands import main
from tests.unit.results.sample_history import eventful, hostile, nights, with_fields

GATE = "--fail-on-regression"


@pytest.fixture
def history(tmp_path, monkeypatch):
    monkeypatch.setenv("PACELINE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("PACELINE_ARCHIVE", raising=False)
    archive = Archive((tmp_path / "archive").as_uri())

    def invoke(*arguments, runs=(), name="shop"):
        for run in runs:
            archive.write(PackedRun(run, {"result.json": b"{}"}, []))
        arguments = ["history", name, "--archive", archive.url, *arguments]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return invoke


def test_the_terminal_shows_changes_the_setup_failed_runs_and_the_verdict(history):
    shown = history(GATE, runs=eventful())
    assert shown.exit_code == 1
    for words in (
        "shop: 67 runs, 2026-01-01 to 2026-03-08",
        "commit=c20), after commit=c19:\n  read:p99: ",
        "commit=c50), after commit=c49:\n  the machine changed here, so the system may not be the cause",
        "commit=c8): Failed (WorkerFailed)",
        "Regressed: read:p99 is worse since run 1 (@",
        f"--baseline-from @{eventful()[65].id:.8}",
    ):
        assert words in shown.stdout
    assert history().exit_code == 0


def test_the_json_fits_its_schema_and_the_verdict_goes_to_standard_error(history):
    shown = history(GATE, "-o", "json", runs=eventful())
    jsonschema.validate(document := json.loads(shown.stdout), history_schema())
    assert [
        (each["round"], each["metric"], each["run"], each["tags"]["commit"]) for each in document["changes"]
    ] == [("read", "p99", 1, commit) for commit in ("c20", "c32", "c50")]
    assert [each["after"] > each["before"] for each in document["changes"]] == [True, False, False]
    assert [each["setupChanged"] for each in document["changes"]] == [[], [], ["machine"]]
    assert "commit=c65" in shown.stderr


def test_a_history_reads_nothing_but_the_summaries(history, tmp_path):
    whole = history(GATE, "-o", "json", runs=nights((8, 1), (6, 2)))
    shutil.rmtree(tmp_path / "archive/v1/runs")
    assert history(GATE, "-o", "json").output == whole.output
    assert json.loads(whole.stdout)["changes"]


def test_tags_choose_the_runs_and_name_the_one_to_judge_and_the_one_to_accept(history):
    runs = with_fields(nights((8, 1), (1, 3), (1, 1)), [8], tags={"branch": "try"})
    assert history(GATE, "--until", "branch=try", runs=runs).exit_code == 1
    assert history(GATE, "--until", "branch=try", "--baseline-from", f"@{runs[8].id:.6}").exit_code == 0
    assert len(json.loads(history("--tag", "branch=main", "-o", "json").stdout)["runs"]) == 9


def test_a_damaged_run_is_warned_of_and_the_gate_does_not_pass_on_an_older_one(history, tmp_path):
    assert history(GATE, runs=nights((9, 1))).exit_code == 0
    first, *_, last = sorted((tmp_path / "archive/v1/summaries").rglob("*.json"))
    first.write_text("{")
    shown = history(GATE)
    assert (shown.exit_code, "warning: a run is left out" in shown.stderr) == (0, True)
    last.write_text("{")
    shown = history(GATE)
    assert (shown.exit_code, "cannot be read" in shown.stdout) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--metric", "read:p98"], "did you mean read:p99?"),
        (["--variant", "a"], "no run has the variant 'a'"),
        (["--tag", "main"], "write KEY=VALUE"),
        (["--tag", "branch=x"], "none of 2 runs has branch=x"),
        (["--until", "1"], "fits 2 runs"),
        (["--until", "commit=c9"], "no run of this history"),
        (["--until", "@"], "names no run"),
        (["--baseline-from", "1"], "needs --fail-on-regression"),
    ],
)
def test_bad_input_is_named(history, arguments, words):
    shown = history(*arguments, runs=nights((2, 1)))
    assert (shown.exit_code, shown.stdout) == (2, "")
    assert words in shown.stderr


@pytest.mark.parametrize("name", ["shoq", "shop/1", "@1234"])
def test_a_name_without_a_history_never_passes_the_gate(history, name):
    assert history(GATE, runs=nights((2, 1)), name=name).exit_code == 2


def test_users_text_stays_text_in_every_format(history):
    assert "\x1b" not in history(GATE, runs=hostile("=<b>|\x1b[2J\n")).output
    text = history(GATE, "-o", "markdown").stdout
    assert "=\\<b\\>\\|" in text and "<b>" not in text
    rows = list(csv.DictReader(io.StringIO(history("-o", "csv").stdout)))
    assert {row["metric"][:2] for row in rows} == {"'="}
    assert [(row["position"], row["before"], row["after"]) for row in rows if row["after"]] == [
        ("6", "1.0", "10.0")
    ]


def test_the_id_in_a_jobs_summary_can_be_copied_to_accept_the_change(history):
    summary = history(GATE, "-o", "markdown", runs=eventful()).stdout
    (reference,) = re.findall(r"--baseline-from `(.*)`", summary)
    assert history(GATE, "--baseline-from", reference).exit_code == 0


def test_the_csv_has_a_column_for_each_tag(history):
    rows = list(csv.DictReader(io.StringIO(history("-o", "csv", "--archived", runs=eventful()).stdout)))
    assert {(row["position"], row["tag.commit"]) for row in rows} == {(str(n), f"c{n}") for n in range(67)}
