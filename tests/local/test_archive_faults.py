"""Local runs whose archive is shared, is on a real S3 server that fails, or has no room."""

import pytest

from paceline.archive.layout import Entry
from paceline.archive.store import Archive
from paceline.cli.archive import keeping
from tests.conftest import ENVIRONMENT
from tests.support.archives import files_in, in_process, made_up
from tests.support.backends import BackendUnderTest
from tests.support.manifests import benchmark
from tests.support.small_disk import small_disk

ECHO = {"label": "only", "command": ["echo", "1"], "metrics": [{"name": "score", "regex": r"(\d+)"}]}
PASSING, MISSING = benchmark(ECHO), benchmark(ECHO | {"thresholds": ["score > 1"]})


def listed(backend, *flags):
    return backend.cli("list", "-o", "json", *flags).passed()


def test_an_archive_at_home_that_cannot_be_written_changes_no_exit_code_and_an_import_catches_up(local):
    local.home.mkdir()
    (local.home / "archive").touch()
    ended = local.run(MISSING).failed(1, "warning: bench/1 is not archived", "paceline archive import bench")
    assert ended.json["reason"] == "ThresholdFailed"
    (local.home / "archive").unlink()
    assert "bench/1" in in_process(local.home, "archive", "import", "bench").out
    assert len(in_process(local.home, "list", "--archived", "-o", "json").passed()) == 1


@pytest.mark.slow
def test_none_turns_the_archive_off(local):
    local.environment["PACELINE_ARCHIVE"] = "none"
    local.run(PASSING).passed()
    assert len(listed(local)) == 1
    assert {path.name for path in (*local.home.iterdir(), *local.folder.iterdir())} & {
        "archive",
        "none",
    } == set()


@pytest.mark.slow
def test_a_large_archive_at_home_is_mentioned_once_a_day(local):
    (local.home / "archive").mkdir(parents=True)
    with (local.home / "archive/sparse").open("wb") as file:
        file.truncate(keeping.LARGE)
    assert ["paceline archive prune" in local.run(PASSING).err for _ in range(2)] == [True, False]


@pytest.mark.slow
def test_the_archive_leaves_the_last_of_a_disk_to_runs_and_a_named_one_needs_none(local, tmp_path):
    with small_disk(local) as disk:
        disk.fill()
        with (disk.home / "ballast").open("r+b") as ballast:
            ballast.truncate(ballast.seek(0, 2) - 200_000)
        local.run(PASSING).failed(0, "bench/1 is not archived", "the store is full")
        local.run(PASSING, "--archive", tmp_path / "other").failed(0, "Archived bench/2 as @")
        disk.make_read_only()
        local.cli("archive", "import", "--archive", tmp_path / "other").failed(0, "Archived 1 run")
        assert len(listed(local, "--archive", tmp_path / "other")) == 2


@pytest.mark.slow
@pytest.mark.parametrize("store", ["folder", "s3"])
def test_ten_ci_jobs_with_fresh_homes_make_one_history(tmp_path, store, request):
    s3 = request.getfixturevalue("s3") if store == "s3" else None
    variables = (
        {"PACELINE_ARCHIVE": s3.url, **s3.variables} if s3 else {"PACELINE_ARCHIVE": str(tmp_path / "all")}
    )
    *jobs, laptop = (BackendUnderTest(tmp_path / str(n), ENVIRONMENT | variables) for n in range(11))
    started = [job.start_run(PASSING, "--tag", f"job={n}") for n, job in enumerate(jobs)]
    results = [each.wait().passed() for each in started]
    runs = listed(laptop)
    assert ({each["run"] for each in runs}, len(runs)) == ({1}, 10)
    for run in runs:
        ended = in_process(laptop.home, "report", f"@{run['id']}", "-o", "json", **variables)
        assert ended.passed() == results[int(run["tags"]["job"])]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "options", "cause"),
    [
        ("down", {}, "the store is down"),
        ("slow", {}, "the store is too slow"),
        ("full", {}, "the store is full"),
        ("refuse_credentials", {}, "the store refused the credentials"),
        ("lose_part", {"only": "PUT .*result.json", "times": 9}, "has lost it"),
        ("lose_part", {"only": "PUT .*/summaries/", "times": 9}, "has lost it"),
    ],
)
def test_a_failing_store_changes_no_verdict_and_gets_the_run_when_it_is_back(
    local, s3, fault, options, cause
):
    s3.connect(local)
    local.environment |= {"PACELINE_ARCHIVE": s3.url, "PACELINE_STORE_TIMEOUT": "2"}
    getattr(s3.proxy, fault)(**options)
    first = local.run(MISSING).failed(1, "warning: bench/1 is not archived yet", cause)
    assert s3.variables["AWS_SECRET_ACCESS_KEY"] not in first.err
    local.cli("archive", "sync").failed(3, cause)
    assert len(listed(local)) == 1
    assert "summaries" not in " ".join(s3.keys())
    s3.proxy.heal()
    local.environment.pop("PACELINE_STORE_TIMEOUT")
    local.run(PASSING).failed(0, "Archived 1 run that was waiting", "Archived bench/2 as @")
    assert local.cli("report", "bench/1", "-o", "json", "--archived").passed() == first.json
    assert [name.rpartition("/")[2] for name in files_in(local.home / "outbox")] == ["url"]


@pytest.mark.slow
def test_a_summary_whose_answer_is_lost_keeps_its_files(local, s3):
    s3.connect(local)
    s3.proxy.lose_answer(only="PUT .*/summaries/", times=1)
    result = local.run(PASSING, "--archive", s3.url).passed()
    assert s3.proxy.faulted
    assert local.cli("report", "bench", "-o", "json", "--archive", s3.url).passed() == result


@pytest.mark.slow
def test_listing_finding_and_pruning_go_past_a_thousand_objects(local, s3, monkeypatch):
    for name, value in s3.direct_variables.items():
        monkeypatch.setenv(name, value)
    runs, archive = [made_up(number=n, age=2000 - n) for n in range(1, 1011)], Archive(s3.url)
    archive.each(archive.write, runs)
    s3.connect(local)
    local.environment["PACELINE_ARCHIVE"] = s3.url
    assert [each["run"] for each in listed(local)] == list(range(1, 1011))
    assert any("continuation-token" in str(each) for each in s3.proxy.requests)
    assert local.cli("report", "bench", "-o", "json").passed()["run"] == 1010
    assert len(local.cli("archive", "prune", "--keep", "1005", "-o", "json").passed()) == 5
    assert archive.entries() == [Entry.of(run.summary) for run in runs[5:]]
    assert len(s3.keys()) == 1005 * 3
