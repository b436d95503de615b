"""Nothing in a result, and nothing in the folder, makes `paceline artifacts` write outside `--out`."""

import asyncio
import hashlib
import random
from types import SimpleNamespace

import pytest

from paceline.api.results.artifacts import Artifact
from paceline.cli.artifacts import fetch, reader
from paceline.cli.exits import Stop
from paceline.reports.artifacts import path_of

CONTENT = b"content"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class StandInClient:
    async def blobs(self, owner, record):
        return {"stored": {SHA256: CONTENT}, "damaged": {SHA256: b"other"}}.get(record, {})


def artifact(name="file", label="load", record="stored"):
    return Artifact(round=label, worker=0, name=name, size=len(CONTENT), sha256=SHA256, record=record)


def write(out, *artifacts):
    asyncio.run(fetch(reader(StandInClient(), SimpleNamespace()), artifacts, out))


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "name", ["../../../up", "a/../../../../up", "{root}/absolute", "", ".", "a//b", "a\0"]
)
def test_a_name_that_is_no_plain_path_is_refused_and_the_others_are_written(tmp_path, name):
    with pytest.raises(Stop, match="is refused"):
        write(tmp_path / "out", artifact(name.format(root=tmp_path)), artifact("deep/good"))
    assert files_in(tmp_path) == {"out/load/worker-0/deep/good": CONTENT}


def test_every_label_gets_one_folder_of_its_own(tmp_path):
    dice = random.Random(1)
    labels = {"..", ".", "../..", f"{tmp_path}/x", "a/b", "a%2Fb", "a\nb", "", "😀" * 128, "😀" * 127}
    labels |= {"".join(dice.choices("./%\\\0 a2F", k=dice.randrange(1, 6))) for _ in range(200)}
    write(tmp_path / "out", *(artifact(label=label) for label in labels))
    assert len(files_in(tmp_path)) == len(list(tmp_path.glob("out/*/worker-0/file"))) == len(labels)
    assert path_of(artifact(label="read 100 größe")) == "read 100 größe/worker-0/file"


@pytest.mark.parametrize("link", ["load", "load/worker-0", "load/worker-0/deep"])
def test_a_link_to_a_folder_is_not_followed(tmp_path, link):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "out" / link).parent.mkdir(parents=True)
    (tmp_path / "out" / link).symlink_to(tmp_path / "elsewhere")
    with pytest.raises(Stop, match="is a symbolic link"):
        write(tmp_path / "out", artifact("deep/file"))
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_a_link_in_a_files_place_is_replaced_and_its_target_is_left_alone(tmp_path):
    (folder := tmp_path / "out/load/worker-0").mkdir(parents=True)
    (tmp_path / "precious").write_bytes(b"mine")
    (folder / "symbolic").symlink_to(tmp_path / "precious")
    (folder / "dangling").symlink_to(tmp_path / "new")
    (folder / "hard").hardlink_to(tmp_path / "precious")
    names = ("symbolic", "dangling", "hard")
    write(tmp_path / "out", *map(artifact, names))
    assert files_in(tmp_path) == {"precious": b"mine"} | {
        f"out/load/worker-0/{name}": CONTENT for name in names
    }


@pytest.mark.parametrize("second", ["file", "file/below"])
def test_one_artifact_never_replaces_another(tmp_path, second):
    with pytest.raises(Stop, match="cannot be written"):
        write(tmp_path, artifact("file"), artifact(second))
    assert files_in(tmp_path) == {"load/worker-0/file": CONTENT}


@pytest.mark.parametrize("record", ["damaged", "gone", "../stored"])
def test_content_that_does_not_match_its_digest_is_not_written(tmp_path, record):
    with pytest.raises(Stop, match="missing or damaged"):
        write(tmp_path, artifact(record=record))
    assert files_in(tmp_path) == {}
