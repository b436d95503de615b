"""Writing runs to an archive in a folder, and reading them back."""

import json
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from paceline.archive.layout import Entry
from paceline.archive.store import Archive, DamagedRun
from paceline_sdk.shared.object_store import StoreError
from tests.support.archives import files_in, made_up, reseal


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path.as_uri())


def read_whole(archive):
    return [archive.packed(entry).files for entry in archive.entries()]


def test_a_run_is_never_overwritten_even_by_other_content(archive, tmp_path):
    run = made_up()
    assert archive.write(run)
    before = files_in(tmp_path)
    assert not archive.write(run)
    assert not archive.write(replace(run, files={"result.json": b"{}"}))
    assert files_in(tmp_path) == before


def test_ten_writers_of_one_run_leave_one_whole_copy(archive, tmp_path, monkeypatch):
    run, barrier, put = made_up(), threading.Barrier(10), archive.store.put

    def put_summaries_together(key, content, *, create_only=False):
        if create_only:
            barrier.wait()
        put(key, content, create_only=create_only)

    monkeypatch.setattr(archive.store, "put", put_summaries_together)
    copies = [replace(run, files={**run.files, "writer": b"%d" % writer}) for writer in range(10)]
    with ThreadPoolExecutor(10) as pool:
        new = list(pool.map(archive.write, copies))
    assert new.count(True) == 1
    assert read_whole(archive) == [copies[new.index(True)].files]
    assert len(files_in(tmp_path)) == len(run.files) + 3


@pytest.mark.parametrize("writes", range(4))
def test_a_writer_that_dies_after_any_file_leaves_no_listed_run(archive, monkeypatch, writes):
    run, put, done = made_up(artifacts={"a": b"a"}), archive.store.put, []

    def dying(key, content, **options):
        if len(done) == writes:
            raise KeyboardInterrupt
        done.append(put(key, content, **options))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(archive.store, "put", dying)
        archive.write(run)
    assert archive.entries() == []
    assert archive.write(run)
    assert read_whole(archive) == [run.files]


def test_no_change_to_any_file_goes_unnoticed(archive, tmp_path):
    archive.write(made_up(artifacts={"a": b"content"}))
    dice = random.Random(1)
    for name, content in files_in(tmp_path).items():
        for _ in range(20):
            at = dice.randrange(len(content))
            flipped = content[:at] + bytes([content[at] ^ 1 << dice.randrange(8)]) + content[at + 1 :]
            (tmp_path / name).write_bytes(dice.choice([flipped, content[:at], content + b" "]))
            with pytest.raises(DamagedRun, match=name):
                read_whole(archive)
        (tmp_path / name).write_bytes(content)
    assert len(read_whole(archive)) == 1


def test_a_damaged_summary_hides_no_other_run(archive, tmp_path):
    runs = [made_up(number=number) for number in (1, 2)]
    for run in runs:
        archive.write(run)
    (tmp_path / Entry.of(runs[0].summary).key).write_text("")
    summaries, damage = archive.summaries(archive.entries())
    assert ([each.run for each in summaries], len(damage)) == ([2], 1)


def test_summaries_are_read_without_any_result(archive, tmp_path):
    archive.write(made_up(number=3, tags={"commit": "abc"}))
    shutil.rmtree(tmp_path / "v1/runs")
    (summary,), _ = archive.summaries(archive.entries("bench"))
    assert summary.tags == {"commit": "abc"}
    assert {each["metric"]: each["value"] for each in summary.figures}["throughput"] == 30


@pytest.mark.parametrize("folder", ["../outside", "/etc", "v1/runs/../../..", f"v1/runs/{'0' * 20}/00000000"])
def test_a_summary_cannot_name_a_folder_that_is_not_its_runs(archive, tmp_path, folder):
    archive.write(run := made_up())
    reseal(tmp_path / Entry.of(run.summary).key, folder=folder)
    with pytest.raises(DamagedRun, match="another run"):
        read_whole(archive)


@pytest.mark.parametrize("path", ["../x", "/x", "logs/../../x", "a//b", "a\\b", ""])
def test_a_file_with_an_unfit_path_is_not_written(archive, tmp_path, path):
    with pytest.raises(StoreError, match="a name that no run can have"):
        archive.write(replace(made_up(), files={path: b""}))
    assert files_in(tmp_path) == {}


def test_a_later_version_asks_for_an_upgrade_and_a_later_field_is_ignored(archive, tmp_path):
    archive.write(run := made_up())
    reseal(summary := tmp_path / Entry.of(run.summary).key, somethingNew=1)
    assert read_whole(archive) == [run.files]
    reseal(summary, version=2)
    with pytest.raises(StoreError, match="upgrade"):
        read_whole(archive)


def test_a_key_parses_to_its_entry_and_no_other_text_parses_to_it():
    dice = random.Random(2)
    for _ in range(500):
        place = dice.choice(["suites", "steps"]), dice.choice(["a", "a.b-1"]), dice.choice([None, "local"])
        entry = Entry(
            dice.randrange(4 * 10**12) / 1000, dice.randrange(10**9), dice.randbytes(10).hex(), *place
        )
        key = entry.key
        assert Entry.parse(key) == entry
        at = dice.randrange(len(key))
        other = key[:at] + dice.choice(["", "/", "..", "9", "_", "\n", "é", "Z"]) + key[at + 1 :]
        parsed = Entry.parse(other)
        assert parsed is None or parsed.key == other


def test_text_that_is_no_unicode_is_archived_all_the_same(archive):
    run = made_up()
    run.summary.message = json.loads('"a\\ud800b"')
    archive.write(run)
    assert archive.summary(archive.entries()[0]).message == "a?b"
