"""What a worker offers of its artifacts folder, and how a helper sees its command."""

import os
import random
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from paceline_sdk import Workload
from paceline_sdk.shared.artifacts import FILES, name_problem
from paceline_sdk.tasks.artifacts import ArtifactListing
from paceline_sdk.tasks.command_watch import NamespaceWatch
from paceline_sdk.tasks.control import Control
from paceline_sdk.tasks.helper import await_command
from paceline_sdk.testing import Scenario, run_scenarios, run_workload
from paceline_sdk.worker.artifact_upload import upload


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/key").write_text("private")
    (tmp_path / "artifacts/deep").mkdir(parents=True)
    return tmp_path / "artifacts"


def test_only_plain_files_with_fit_names_are_offered_and_the_smallest_first(folder):
    (folder / "a large").write_text("12345")
    (folder / "deep/größe").write_text("1")
    (folder / "empty").touch()
    (folder / "file link").symlink_to(folder.parent / "outside/key")
    (folder / "folder link").symlink_to(folder.parent / "outside")
    os.mkfifo(folder / "pipe")
    (folder / "two\nlines").touch()
    (folder / "deep" / ("n" * 251)).touch()
    (folder / os.fsdecode(b"\xff")).touch()
    offered = ArtifactListing(folder).as_json()
    assert [(each["name"], each["size"]) for each in offered["files"]] == [
        ("empty", 0),
        ("deep/größe", 1),
        ("a large", 5),
    ]
    assert {each["name"][:11]: each["cause"] for each in offered["dropped"]} == {
        "file link": "a symbolic link",
        "folder link": "a symbolic link",
        "pipe": "not a plain file",
        "two\nlines": "its name has a control character",
        "deep/nnnnnn": "its name is longer than 255 bytes",
        "\\udcff": "its name is not UTF-8",
    }


def test_a_folder_that_was_replaced_by_a_link_offers_nothing(folder):
    (folder.parent / "link").symlink_to(folder.parent / "outside")
    listing = ArtifactListing(folder.parent / "link")
    assert (listing.files, len(listing.dropped)) == ([], 1)


def test_files_beyond_the_limit_are_counted_and_only_a_few_are_named(folder):
    for number in range(FILES + 15):
        (folder / str(number)).touch()
    offered = ArtifactListing(folder).as_json()
    assert (len(offered["files"]), len(offered["dropped"]), offered["droppedCount"]) == (FILES, 10, 15)


def test_what_changes_after_the_listing_is_dropped_or_sent_as_it_was_listed(folder):
    names = ("deep/key", "grows", "linked", "piped", "shrinks", "vanishes")
    for name in names:
        (folder / name).write_text("1234")
    listing, sent = ArtifactListing(folder), {}
    for name in ("deep/key", "linked", "piped", "vanishes"):
        (folder / name).unlink()
    (folder / "deep").rmdir()
    (folder / "deep").symlink_to(folder.parent / "outside")
    (folder / "linked").symlink_to(folder.parent / "outside/key")
    os.mkfifo(folder / "piped")
    (folder / "grows").write_text("12345678")
    (folder / "shrinks").write_text("1")
    stand_in = SimpleNamespace(ask=lambda path, piece: sent.update({path: piece()}) or {"accepted": True})
    upload(listing, range(len(names)), stand_in)
    assert sent == {"/v1/artifacts/1/0": b"1234"}
    assert listing.files == [("grows", 4)]
    assert {name for name, _ in listing.dropped} == set(names) - {"grows"}


def test_a_name_that_passes_stays_below_any_folder_that_it_is_joined_to():
    dice, passed = random.Random(1), 0
    for _ in range(5000):
        name = "".join(
            dice.choices(["/", ".", "..", "a", "b", "\0", "é", "\udc80", "\\"], k=dice.randrange(6))
        )
        if name_problem(name) is None:
            passed += 1
            assert os.path.normpath(Path("/out") / name) == f"/out/{name}"
    assert passed > 100


class Writer(Workload):
    def submit(self, operation):
        (self.context.artifacts / "note").write_text(f"{self.arguments['text']} {self.context.worker_index}")
        (self.context.artifacts / "link").symlink_to("note")


def test_a_unit_test_sees_what_each_worker_of_each_scenario_wrote_and_what_would_be_dropped():
    results = run_scenarios(
        {"a": Scenario(Writer, {"text": "a"}), "b": Scenario(Writer, {"text": "b"}, workers=2)}
    )
    assert results["a"].artifacts == [{"note": b"a 0"}]
    assert results["b"].artifacts == [{"note": b"b 0"}, {"note": b"b 1"}]
    assert results["a"].dropped_artifacts == [{"link": "a symbolic link"}]


def test_a_unit_test_can_keep_the_files_of_a_workload_that_raises(tmp_path):
    with pytest.raises(FileExistsError):
        run_workload(Writer, {"text": "kept"}, tx_number=2, artifacts=tmp_path)
    assert (tmp_path / "worker-0/note").read_text() == "kept 0"


def stand_in_process(proc, pid, name, parent, ticks, *mounts):
    """The two files that Linux has in /proc for a process."""
    (proc / str(pid)).mkdir()
    (proc / f"{pid}/stat").write_text(f"{pid} ({name}) S {parent} {'0 ' * 17}{ticks} 0")
    (proc / f"{pid}/mountinfo").write_text("".join(f"1 2 0:3 / {each} rw\n" for each in ("/", *mounts)))


def test_a_helper_tells_its_command_from_the_other_processes_of_its_pod(tmp_path):
    watch = NamespaceWatch(tmp_path, Path("/work"), Path("/given"))
    stand_in_process(tmp_path, 1, "pause", 0, 1)
    stand_in_process(tmp_path, 7, "mesh proxy", 0, 2)
    stand_in_process(tmp_path, 8, "helper", 0, 3, "/work", "/given")
    stand_in_process(tmp_path, 9, "runc:[2:INIT]", 0, 4, "/work")
    before = time.monotonic()
    assert watch.poll() is None
    stand_in_process(tmp_path, 30, "tool) S 5 (", 0, 5, "/work")
    stand_in_process(tmp_path, 20, "its child", 30, 5, "/work")
    stand_in_process(tmp_path, 21, "kubectl exec", 0, 6, "/work")
    running = watch.poll()
    assert (running.pid, running.ended) == (30, None)
    assert running.started >= before
    (tmp_path / "30").rename(tmp_path / "gone")
    assert watch.poll().ended >= running.started


def test_a_helper_that_never_saw_its_command_goes_on_when_it_is_told_that_all_have_ended(tmp_path):
    watch, told = NamespaceWatch(tmp_path, Path("/work"), Path("/given")), threading.Event()
    told.set()
    span = await_command({"start": time.monotonic() - 5, "startAt": 100.0}, watch, Control(), told)
    assert (span.start_at, span.begin, span.exact) == (100.0, 0.0, False)
    assert span.end >= 5
