"""What a pull makes of what is in a store. The store is a folder here."""

import contextlib
import io
import json
import os
import random
import tarfile

import pytest
import zstandard

from paceline_sdk.shared.remote_entries import PART_BYTES, Damaged, sha256
from paceline_sdk.tasks.remote_cache.packing import pack
from paceline_sdk.tasks.remote_cache.unpacking import unpack
from tests.support.remote_entries import described, pull, push, sealed


@pytest.fixture
def url(tmp_path):
    return (tmp_path / "store").as_uri()


def everything(data):
    (data / "empty").mkdir(mode=0o750)
    (deep := data / ("long é" * 30) / "locked").mkdir(parents=True)
    (deep / os.fsdecode(b"\xff\n")).write_bytes(b"x" * 512)
    (data / "nothing").touch(mode=0o400)
    (data / "program").write_text("#!/bin/sh")
    (data / "program").chmod(0o755)
    (deep / "again").hardlink_to(data / "program")
    (data / "relative").symlink_to("empty/")
    (data / "outside").symlink_to("/no/such/place")
    os.mkfifo(data / "fifo")
    deep.chmod(0o500)
    data.chmod(0o700)


def test_a_pull_keeps_modes_times_links_empty_folders_and_the_manifest(url, tmp_path):
    def fill(data):
        (data / "parts").write_bytes(random.Random(0).randbytes(1000) * (PART_BYTES // 400))
        everything(data)

    first = sealed(tmp_path / "first", fill)
    assert push(url, first) == {"outcome": "pushed"}
    result = pull(url, second := tmp_path / "second")
    assert described(second) == described(first)
    manifest = json.loads((first / "manifest.json").read_text()) | {"dataCache": "data"}
    assert json.loads(result["manifest"]) == json.loads((second / "manifest.json").read_text()) == manifest
    assert len([*tmp_path.glob("store/**/*.zst")]) == 3


def test_holes_stay_holes(url, tmp_path):
    def fill(data):
        with (data / "sparse").open("wb") as file:
            file.seek(5_000_000)
            file.write(b"middle")
            file.truncate(20_000_000)

    push(url, first := sealed(tmp_path / "first", fill))
    pull(url, second := tmp_path / "second")
    assert described(second) == described(first)
    assert (second / "data/sparse").stat().st_blocks * 512 < 1_000_000


def test_files_belong_to_the_user_who_pulls_and_set_no_user_id(url, tmp_path):
    def fill(data):
        (data / "program").touch()
        if os.geteuid() == 0:
            os.chown(data / "program", 1234, 1234)
        (data / "program").chmod(0o6755)

    push(url, sealed(tmp_path / "first", fill))
    pull(url, tmp_path / "second")
    status = (tmp_path / "second/data/program").stat()
    assert (status.st_uid, status.st_mode & 0o7777) == (os.geteuid(), 0o755)


def test_the_parts_in_order_are_an_ordinary_tar_file(url, tmp_path):
    push(url, first := sealed(tmp_path / "first", everything))
    stream = b"".join(zstandard.decompress(each.read_bytes()) for each in tmp_path.glob("store/**/*.zst"))
    with tarfile.open(fileobj=io.BytesIO(stream)) as archive:
        assert set(archive.getnames()) == described(first).keys()


def test_only_the_same_scope_image_and_platform_find_an_entry(url, tmp_path, monkeypatch):
    same = {"scope": "ours", "system": {"image": "sha256:1", "program": None}}
    push(url, sealed(tmp_path / "first"), **same)
    changes = [{"scope": None}, {"scope": "theirs"}, {"system": {"image": "sha256:2"}}, {"key": "b" * 64}]
    for number, change in enumerate(changes):
        assert pull(url, tmp_path / str(number), **same | change) == {"outcome": "absent"}
    assert pull(url, tmp_path / "same", **same)["outcome"] == "pulled"
    monkeypatch.setattr("platform.machine", lambda: "another")
    assert pull(url, tmp_path / "another", **same) == {"outcome": "absent"}


def test_a_local_system_is_known_by_its_programs_content(url, tmp_path):
    (program := tmp_path / "server").touch(mode=0o755)
    system = {"image": None, "program": str(program)}
    push(url, sealed(tmp_path / "first"), system=system)
    assert pull(url, tmp_path / "same", system=system)["outcome"] == "pulled"
    program.write_text("a new release")
    assert pull(url, tmp_path / "other", system=system) == {"outcome": "absent"}


def test_an_entry_is_invisible_until_its_last_member_is_pushed(url, tmp_path):
    common = {"upload": "1" * 16, "members": 2}
    assert push(url, sealed(tmp_path / "one"), member=1, **common) == {"outcome": "uploaded"}
    assert pull(url, tmp_path / "early", member=1, members=2) == {"outcome": "absent"}
    assert push(url, sealed(tmp_path / "zero"), member=0, **common) == {"outcome": "pushed"}
    for member, name in enumerate(["zero", "one"]):
        result = pull(url, tmp_path / str(member), member=member, members=2)
        assert json.loads(result["manifest"])["outputs"] == {"by": name}


def test_an_expired_entry_is_absent_and_is_replaced(url, tmp_path):
    push(url, sealed(tmp_path / "old"))
    result = pull(url, tmp_path / "expired", max_age=1e-9)
    assert result["outcome"] == "absent"
    assert push(url, new := sealed(tmp_path / "new")) == {"outcome": "present"}
    assert push(url, new, replace=result["replace"]) == {"outcome": "pushed"}


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "cut": lambda path: os.truncate(path, 20),
    "changed": lambda path: path.write_bytes(path.read_bytes().replace(b"a", b"b") + b" "),
    "huge": lambda path: os.truncate(path, 2**30),
}


@pytest.mark.parametrize("name", ["entry.json", "member-0.json", "0-000000.zst"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_not_pulled_and_the_next_push_repairs_it(url, tmp_path, name, damage):
    push(url, sealed(tmp_path / "first"))
    DAMAGE[damage](*tmp_path.glob(f"store/**/{name}"))
    result = pull(url, tmp_path / "damaged")
    if (name, damage) == ("entry.json", "deleted"):
        assert result == {"outcome": "absent"}
    else:
        assert result["outcome"] == "failed"
        assert f"is damaged: {name} " in result["message"]
        assert result["written"] == any((tmp_path / "damaged").iterdir())
    assert not (tmp_path / "damaged/manifest.json").exists()
    assert (
        push(url, second := sealed(tmp_path / "second"), replace=result.get("replace"))["outcome"] == "pushed"
    )
    assert pull(url, tmp_path / "repaired")["outcome"] == "pulled"
    assert described(tmp_path / "repaired") == described(second)


def test_files_that_differ_from_their_manifest_are_damage(url, tmp_path):
    (sealed(tmp_path / "first") / "data/late").touch()
    push(url, tmp_path / "first")
    assert "its files differ from its manifest" in pull(url, tmp_path / "second")["message"]


def test_any_value_in_any_field_gives_an_outcome_and_no_exception(url, tmp_path):
    push(url, sealed(tmp_path / "first"))
    (entry_file,), (member_file,) = (tmp_path.glob(f"store/**/{name}*.json") for name in ("entry", "member"))
    texts, generator, outcomes = (entry_file.read_text(), member_file.read_text()), random.Random(0), set()
    for number in range(150):
        entry, member = map(json.loads, texts)
        holder = generator.choice([entry, member, member["manifest"], member["parts"][0]])
        holder[generator.choice(sorted(holder))] = generator.choice(
            [None, -1, 1e300, "../x", [], [[]], {}, True]
        )
        member_file.write_text(json.dumps(member))
        entry_file.write_text(
            json.dumps(entry).replace(sha256(texts[1].encode()), sha256(member_file.read_bytes()))
        )
        outcomes.add(pull(url, tmp_path / str(number))["outcome"])
    assert outcomes == {"pulled", "failed"}


def stream(*items):
    """Each item is a name, a type and perhaps a link's target."""
    headers = []
    for name, kind, *target in [(".", tarfile.DIRTYPE), *items]:
        headers.append(header := tarfile.TarInfo(name))
        header.type, header.linkname, header.mode = kind, "".join(target), 0o777
    return iter([b"".join(each.tobuf() for each in headers) + bytes(1024)])


FILE, FOLDER, SOFT, HARD = tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE


@pytest.mark.parametrize(
    "items",
    [
        [("../outside/new", FILE)],
        [("OUTSIDE/new", FILE)],
        [("..", FOLDER)],
        [("a", FOLDER), ("a/../../outside/new", FILE)],
        [("a", SOFT, "OUTSIDE"), ("a/new", FILE)],
        [("a", SOFT, "OUTSIDE"), ("a", FOLDER)],
        [("a", SOFT, "OUTSIDE/kept"), ("a", FILE)],
        [("a", FOLDER), ("a", SOFT, "OUTSIDE"), ("a/new", FILE)],
        [("a", HARD, "../outside/kept")],
        [("a", HARD, "OUTSIDE/kept")],
        [("a", SOFT, "OUTSIDE"), ("b", HARD, "a/kept")],
        [("a", tarfile.CHRTYPE)],
        [("a", tarfile.BLKTYPE)],
    ],
    ids=str,
)
def test_unpacking_writes_nowhere_outside_the_volume(tmp_path, items):
    (outside := tmp_path / "outside").mkdir()
    (outside / "kept").write_text("kept")
    before = outside.stat(), (outside / "kept").stat()
    items = [
        [each.replace("OUTSIDE", str(outside)) if isinstance(each, str) else each for each in item]
        for item in items
    ]
    with pytest.raises(Damaged):
        unpack(stream(*items), tmp_path / "data")
    assert (outside.stat(), (outside / "kept").stat()) == before
    assert sorted(each.name for each in (*tmp_path.iterdir(), *outside.iterdir())) == [
        "data",
        "kept",
        "outside",
    ]


def test_any_change_to_a_stream_unpacks_or_is_damage(tmp_path):
    whole, generator = b"".join(pack(sealed(tmp_path / "first", everything) / "data")), random.Random(0)
    places, unpacked = [place for place, byte in enumerate(whole) if byte], 0
    for number in range(150):
        changed = bytearray(whole)
        changed[generator.choice(places)] = generator.randrange(256)
        with contextlib.suppress(Damaged):
            unpack(
                iter([bytes(changed[: generator.choice([None, None, *places[::500]])])]),
                tmp_path / str(number),
            )
            unpacked += 1
    assert 0 < unpacked < 150
