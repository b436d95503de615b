"""Pushes and pulls against a real S3 server that fails, and the commands that list and prune."""

import json
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from paceline_sdk.shared.remote_entries import PART_BYTES, entry_folder
from tests.support.remote_entries import KEY, described, pull, push, sealed

DAY = 86400


@pytest.fixture
def store(s3, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in s3.variables.items():
        monkeypatch.setenv(name, value)
    return s3


def two_parts(data):
    (data / "rows").write_bytes(random.Random(str(data)).randbytes(1024) * (PART_BYTES // 1000))


@pytest.mark.slow
def test_pushes_of_one_key_at_once_leave_one_whole_entry(store, tmp_path):
    volumes = [sealed(tmp_path / f"volume-{number}", two_parts) for number in range(4)]
    # Each has seen that there is no entry before any writes one.
    store.proxy.slow(1, only="^PUT .*entry.json")
    with ThreadPoolExecutor() as pool:
        outcomes = [each["outcome"] for each in pool.map(lambda root: push(store.url, root), volumes)]
    assert len(store.proxy.faulted) > 1
    assert sorted(outcomes) == ["present"] * 3 + ["pushed"]
    assert pull(store.url, tmp_path / "pulled")["outcome"] == "pulled"
    assert described(tmp_path / "pulled") == described(volumes[outcomes.index("pushed")])
    assert len(store.keys()) == 4


@pytest.mark.slow
@pytest.mark.parametrize("during", ["0-000001.zst", "member-0.json", "entry.json"])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("down", "the store is down"),
        ("slow", "the store is too slow"),
        ("full", "the store is full"),
        ("refuse_credentials", "the store refused the credentials"),
        ("lose_part", "the store has lost"),
    ],
)
def test_a_push_that_fails_names_the_cause_and_leaves_no_entry(
    store, tmp_path, monkeypatch, fault, cause, during
):
    volume = sealed(tmp_path / "volume", two_parts)
    with monkeypatch.context() as patch:
        patch.setenv("PACELINE_STORE_TIMEOUT", "3" if fault == "slow" else "")
        getattr(store.proxy, fault)(only=f"^PUT .*{during}")
        result = push(store.url, volume)
    store.proxy.heal()
    assert result["outcome"] == "failed"
    assert cause in result["message"]
    assert store.server.key not in result["message"] and store.server.secret not in result["message"]
    assert pull(store.url, tmp_path / "early") == {"outcome": "absent"}
    assert push(store.url, volume) == {"outcome": "pushed"}
    assert pull(store.url, tmp_path / "late")["outcome"] == "pulled"


@pytest.mark.slow
def test_a_push_whose_last_answer_is_lost_keeps_its_entry(store, tmp_path):
    store.proxy.lose_answer(only="^PUT .*entry.json")
    push(store.url, sealed(tmp_path / "volume"))
    assert store.proxy.faulted
    assert pull(store.url, tmp_path / "pulled")["outcome"] == "pulled"


@pytest.mark.slow
def test_a_store_that_goes_down_in_mid_pull_is_not_taken_for_damage(store, tmp_path):
    push(store.url, sealed(tmp_path / "volume", two_parts))
    store.proxy.down(only="0-000001.zst")
    result = pull(store.url, tmp_path / "pulled")
    assert "the store is down" in result.pop("message")
    assert result == {"outcome": "failed", "written": True}


@pytest.mark.slow
def test_a_bucket_that_does_not_exist_is_named(store, tmp_path):
    assert "the store has no such bucket" in pull("s3://absent/caches", tmp_path / "pulled")["message"]


@pytest.mark.slow
def test_a_listing_of_over_a_thousand_objects_is_paged(store, local, tmp_path):
    store.connect(local)
    push(store.url, sealed(tmp_path / "volume"))
    parts = [f"{entry_folder('0' * 64, {})}/{'0' * 16}/0-{number:06}.zst" for number in range(1050)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda key: store.client.put(key, b"."), parts))
    listed = {
        each["state"]: each for each in local.cli("cache", "remote", "list", store.url, "-o", "json").passed()
    }
    assert (listed["orphaned"]["storedBytes"], listed["complete"]["key"]) == (1050, KEY)
    assert any("continuation-token" in request for request in store.proxy.requests)
    assert "Removed data aaaaaaaaaaaa" in local.cli("cache", "remote", "prune", store.url, "--keep=0").out
    assert store.keys() == parts


def test_pruning_removes_by_age_or_count_says_what_and_spares_a_push_under_way(local, tmp_path):
    folder = tmp_path / "store"

    def pushed(digit, days, **fields):
        before, key = {*folder.rglob("*")}, digit * 64
        push(folder.as_uri(), sealed(tmp_path / digit, key=key), key=key, **fields)
        for path in {*folder.rglob("*")} - before:
            os.utime(path, (time.time() - days * DAY,) * 2)

    def prune(*options):
        rows = local.cli("cache", "remote", "prune", folder, "-o", "json", *options).passed()
        return "".join(sorted(row["key"][0] for row in rows))

    for digit, days in {"1": 1, "2": 10, "3": 20}.items():
        pushed(digit, days)
    pushed("4", 30, dataCache="other")
    pushed("5", 0.5, members=2)
    pushed("6", 2, members=2)
    (folder / "v1/notes.txt").write_text("not Paceline's")
    os.utime(folder / "v1/notes.txt", (0, 0))
    everything = sorted(folder.rglob("*"))
    assert prune("--dry-run", "--keep=1") == "236"
    assert prune("--dry-run", "--older-than=15d") == "346"
    assert sorted(folder.rglob("*")) == everything
    lines = local.cli(
        "cache", "remote", "prune", folder, "data", "--keep=1", "--older-than=15d"
    ).out.splitlines()
    assert [line.split()[:2] for line in lines] == [["Removed", each] for each in ("orphaned", "data")]
    assert "333333333333" in lines[1]
    local.cli("cache", "remote", "prune", folder, "dta", "--keep=0").failed(
        0, "no entry of dta", "nothing to"
    )
    local.cli("cache", "remote", "list", tmp_path / "typo").failed(3, "the folder does not exist")
    assert sorted(path.name[0] for path in folder.glob("v1/*")) == [*"1245n"]
    assert json.loads(pull(folder.as_uri(), tmp_path / "pulled", key="2" * 64)["manifest"])["key"] == "2" * 64
