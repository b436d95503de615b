"""The CLI on an archive of made-up runs, with an empty home and no cluster."""

import contextlib
import hashlib
import json
from dataclasses import replace

import duckdb
import pytest

from paceline.archive.layout import Entry
from paceline.archive.store import Archive
from paceline.cli.archive.outbox import Outbox
from tests.docs.pages import ROOT, blocks
from tests.support.archives import DAY, age_files, files_in, in_process, made_up, made_up_suite, reseal


class Shelf:
    def __init__(self, root):
        self.root, self.folder = root, root / "archive"
        self.archive = Archive(self.folder.as_uri())

    def add(self, *runs):
        for run in runs:
            self.archive.write(run)
        return [f"@{run.summary.id}" for run in runs]

    def cli(self, *words):
        return in_process(self.root / "home", *words, "--archive", self.folder)

    def listed(self, *words):
        return [f"{each['name']}/{each['run']}" for each in self.cli("list", "-o", "json", *words).passed()]


@pytest.fixture
def shelf(tmp_path):
    return Shelf(tmp_path)


def test_a_number_that_many_runs_have_is_refused_and_their_ids_tell_them_apart(shelf):
    ids = shelf.add(*(made_up(uid=str(job), age=9 - job, tags={"job": str(job)}) for job in range(3)))
    shelf.cli("report", "bench/1").failed(2, "3 runs bench/1", *(each[:9] for each in ids))
    for reference, job in ((ids[0], "0"), (ids[1][:7].upper(), "1"), (ids[1][1:], "1"), ("bench", "2")):
        assert shelf.cli("report", reference, "-o", "json").passed()["tags"] == {"job": job}


def test_a_prefix_must_be_well_formed_known_and_unique(shelf):
    runs = [made_up(number=number) for number in (1, 2)]
    for run in runs:
        run.summary.id = f"abcd{run.summary.run:016}"
    shelf.add(*runs)
    shelf.cli("logs", "@abcd").failed(2, "the start of 2 runs' ids", runs[1].summary.id)
    shelf.cli("logs", "@abc").failed(2, "4 to 20 hexadecimal digits")
    shelf.cli("logs", "@ffff").failed(2, "there is no run @ffff")
    shelf.cli("logs", "bnch").failed(2, "bench")


def test_one_name_in_two_namespaces_is_never_mixed_up(shelf):
    shelf.add(*(made_up(uid=str(place), namespace=place) for place in ("a", "b", None)))
    shelf.cli("report", "bench").failed(2, "-n _local or -n a or -n b")
    for flag, namespace in (("a", "a"), ("b", "b"), ("_local", None)):
        assert (
            shelf.cli("report", "bench", "-n", flag, "-o", "json").passed()["origin"]["namespace"]
            == namespace
        )
    assert (len(shelf.listed()), len(shelf.listed("-n", "a"))) == (3, 1)


def test_a_suites_steps_are_listed_below_it_and_only_on_request(shelf):
    step, _, suite = shelf.add(*made_up_suite())
    assert shelf.listed() == ["nightly/1"]
    for words in (["--steps"], ["nightly"], [suite]):
        first, *steps = shelf.listed(*words)
        assert (first, sorted(steps)) == ("nightly/1", ["nightly-1-a/1", "nightly-1-b/1"])
    assert shelf.cli("report", step, "-o", "json").passed()["name"] == "nightly-1-a"


def test_a_damaged_file_is_named_and_never_shown(shelf):
    good, bad = made_up(number=1), made_up(number=2, artifacts={"kept": b"kept", "broken": b"broken"})
    shelf.add(good, bad)
    (broken,) = shelf.folder.glob(f"v1/runs/*/*/artifacts/{hashlib.sha256(b'broken').hexdigest()}")
    broken.write_bytes(b"BROKEN")
    shelf.cli("artifacts", "bench/2", "--out", shelf.root / "out").failed(3, "broken is missing or damaged")
    assert files_in(shelf.root / "out") == {"only/worker-0/kept": b"kept"}
    result = broken.parent.with_name("result.json")
    result.write_text(result.read_text().replace("20.0", "90.0"))
    assert shelf.cli("compare", "bench/1", "bench/2").failed(3, "result.json is damaged").out == ""
    (shelf.folder / Entry.of(bad.summary).key).write_text("{")
    assert [each["run"] for each in shelf.cli("list", "-o", "json").failed(3, "is damaged").json] == [1]


def test_no_name_in_an_archive_leads_out_of_the_target_folder(shelf):
    names = ["../../../../escaped", str(shelf.root / "escaped"), "a/../../../../escaped", "fine"]
    run = made_up(artifacts=dict.fromkeys(names, b"x"))
    result = json.loads(run.files["result.json"])
    result["artifacts"].append(result["artifacts"][-1] | {"round": "../.."})
    result["artifacts"].append(result["artifacts"][-1] | {"name": "read", "sha256": "../../../../../private"})
    shelf.add(replace(run, files={**run.files, "result.json": json.dumps(result).encode()}))
    before = files_in(shelf.root)
    shelf.cli("artifacts", "bench", "--out", shelf.root / "deep/out").failed(
        3, "is refused", "read is missing"
    )
    assert files_in(shelf.root).keys() - before.keys() == {
        "deep/out/only/worker-0/fine",
        "deep/out/%2E.%2F../worker-0/fine",
    }


def test_a_list_of_files_cannot_lead_out_of_the_archive(shelf):
    shelf.add(run := made_up())
    (shelf.root / "private").write_text("private")
    file = {"path": "../../../../../private", "size": 7, "sha256": hashlib.sha256(b"private").hexdigest()}
    text = json.dumps({"files": [file], "logs": [{"path": file["path"], "title": "", "worker": 0}]})
    next(shelf.folder.glob("v1/runs/*/*/files.json")).write_text(text)
    reseal(shelf.folder / Entry.of(run.summary).key, filesSha256=hashlib.sha256(text.encode()).hexdigest())
    assert shelf.cli("logs", "bench").failed(3, "names a file that no run can have").out == ""


@pytest.mark.parametrize(
    ("limits", "left"),
    [
        (["--keep", 1], ["bench/3", "other/1"]),
        (["--older-than", "15d"], ["bench/3"]),
        (["--older-than", "25d", "--keep", 1], ["bench/2", "bench/3", "other/1"]),
        (["other", "--keep", 0], ["bench/1", "bench/2", "bench/3"]),
        ([], ["bench/1", "bench/2", "bench/3", "other/1"]),
    ],
)
def test_pruning_removes_what_is_past_every_limit_and_a_dry_run_names_the_same(shelf, limits, left):
    shelf.add(*(made_up(number=n, age=(40 - 10 * n) * DAY) for n in (1, 2, 3)))
    shelf.add(made_up("other", uid="other", age=99 * DAY))
    before, runs = files_in(shelf.folder), shelf.listed()
    planned = shelf.cli("archive", "prune", "--dry-run", *limits)
    assert files_in(shelf.folder) == before
    done = shelf.cli("archive", "prune", *limits)
    assert (done.code, done.out) == (0, planned.out.replace("Would remove", "Removed"))
    assert shelf.listed() == left == [run for run in runs if f"({run}," not in done.out]
    assert len(list(shelf.folder.glob("v1/runs/*"))) == len(left)


def test_pruning_counts_each_namespace_apart_and_takes_a_suites_steps_along(shelf):
    shelf.add(
        *made_up_suite(number=1, age=9), *made_up_suite(number=2), made_up("nightly", namespace="a", age=99)
    )
    (removed,) = shelf.cli("archive", "prune", "--keep", 1, "-o", "json").passed()
    assert (removed["name"], removed["run"], removed["steps"]) == ("nightly", 1, 2)
    assert sorted(shelf.listed("--steps")) == ["nightly-2-a/1", "nightly-2-b/1", "nightly/1", "nightly/2"]
    assert len(list(shelf.folder.glob("v1/runs/*"))) == 4


def test_pruning_removes_what_was_abandoned_a_day_ago_and_nothing_else(shelf):
    whole, damaged, half = (made_up(number=number) for number in (1, 2, 3))
    shelf.add(whole, damaged)
    (shelf.folder / Entry.of(damaged.summary).key).write_text("")
    (shelf.folder / "v1/runs/notes.txt").write_text("someone else's")
    needed = files_in(shelf.folder)
    shelf.add(half, made_up_suite()[0])
    (shelf.folder / Entry.of(half.summary).key).unlink()
    shelf.archive.store.put(f"v1/runs/{whole.summary.id}/00000000/result.json", b"of a writer that lost")
    age_files(shelf.folder, DAY - 600)
    assert shelf.cli("archive", "prune", "-o", "json").passed() == []
    age_files(shelf.folder, DAY + 600)
    assert [each["abandoned"] for each in shelf.cli("archive", "prune", "-o", "json").passed()] == [True] * 3
    assert files_in(shelf.folder) == needed
    assert shelf.cli("archive", "prune", f"@{damaged.summary.id}").code == 0
    assert shelf.listed() == ["bench/1"]


def test_pruning_follows_no_link_out_of_the_archive(shelf):
    shelf.add(made_up())
    (shelf.root / "private").mkdir()
    (shelf.root / "private/file").write_text("private")
    (next(shelf.folder.glob("v1/runs/*/*")) / "link").symlink_to(shelf.root / "private")
    shelf.cli("archive", "prune", "--keep", 0).failed(3, "a symbolic link leads out")
    assert (shelf.root / "private/file").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["archive", "prune", "bench"], "with --older-than or --keep"),
        (["archive", "prune", "", "--keep", "0"], "it is empty"),
        *((["archive", "prune", "--older-than", age], "write days or hours") for age in ("soon", "30", "6m")),
        (["cache", "remote", "prune", ".", "--older-than", "30"], "write days or hours"),
        (["list", "--archive", "s3:/perf/results"], "--archive: a store's URL is"),
        (["list", "--archive", ""], "--archive: "),
        (["list", "--archive", "ftp://host/path"], "--archive: a store's URL is"),
        (["list", "--archive", "none"], "turned off"),
        (["report", "bench", "-n", "a"], "need --cluster"),
    ],
)
def test_bad_input_is_refused(tmp_path, words, message):
    in_process(tmp_path, *words).failed(2, message)


@pytest.mark.parametrize("words", [["list"], ["archive", "prune", "--keep", "1"]])
def test_a_folder_that_does_not_exist_is_not_taken_for_an_empty_archive(tmp_path, words):
    in_process(tmp_path, *words, "--archive", tmp_path / "typo").failed(3, "the folder does not exist")


def test_runs_of_one_number_keep_their_ids_in_a_comparison_and_in_their_reports_names(shelf):
    one, other = shelf.add(made_up(uid="one", seed=1), made_up(uid="other", seed=2))
    compared = shelf.cli("compare", one, other, "-o", "json").passed()
    assert [each["label"] for each in compared["runs"]] == [f"bench/1 {one}", f"bench/1 {other}"]
    assert any(f"--replay {one} " in each["message"] for each in compared["differences"])
    assert f"`{one}`" in shelf.cli("compare", one, other, "-o", "markdown").out
    with contextlib.chdir(shelf.root):
        assert [shelf.cli("report", each).code for each in (one, other)] == [0, 0]
    assert {path.stem for path in shelf.root.glob("*.html")} == {f"bench-1-{it[1:]}" for it in (one, other)}


def test_runs_wait_while_the_store_fails_and_the_next_command_sends_them(shelf, monkeypatch):
    monkeypatch.setenv("PACELINE_HOME", str(home := shelf.root / "home"))
    for run in made_up_suite():
        Outbox(shelf.archive).add(run)
    (shelf.folder / "v1/summaries").mkdir(parents=True)
    (obstacle := shelf.folder / "v1/summaries/suites").touch()
    monkeypatch.setenv("PACELINE_ARCHIVE", str(shelf.root / "another"))
    in_process(home, "archive", "sync").failed(3, "runs still wait", "Not a directory")
    in_process(home, "archive", "sync", "--archive", shelf.root / "another").failed(0, "waits for file://")
    assert len(Outbox(shelf.archive).waiting()) == 3
    obstacle.unlink()
    assert len(shelf.listed("--steps")) == 3
    assert Outbox(shelf.archive).waiting() == []
    in_process(home, "archive", "sync").failed(0, "No run waits")


def test_the_manuals_duckdb_queries_see_every_complete_run_and_no_other(shelf):
    def run(number, **tags):
        latency = dict.fromkeys(("min", "mean", "p50", "p90", "p99", "max"), number / 10)
        rounds = [{"label": "only", "workers": 1, "succeeded": 9, "latency": latency}]
        return made_up(number=number, age=9 - number, seed=2**64 - number, rounds=rounds, tags=tags)

    ids = shelf.add(run(1), run(2, commit="b"), half := run(3), *made_up_suite())
    (shelf.folder / Entry.of(half.summary).key).unlink()
    with contextlib.chdir(shelf.folder), duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
        figures, seeds = (
            db.sql(each.text).fetchall() for each in blocks(ROOT / "docs/archive.md", language="sql")
        )
    assert [row[2:] for row in figures] == [(None, "only", 0.1), ("b", "only", 0.2)]
    assert set(seeds) == {(ids[n - 1][1:], "bench", 2**64 - n) for n in (1, 2)}
