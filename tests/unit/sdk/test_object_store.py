"""The object store module, on a folder. Tests of archives and remote caches use a real S3 server."""

import contextlib
import random
import subprocess
import sys

import pytest

from paceline_sdk.shared.object_store import Store, StoreError, check_url, folder_of, to_url


@pytest.mark.parametrize("url", ["s3://b", "s3://b/p/q", "gs://b/p", "az://c/p", "file:///a/b"])
def test_a_url_of_each_provider_is_accepted(url):
    assert check_url(url + "/") == url


@pytest.mark.parametrize(
    "url",
    ["s3://id:hunter2@b/p", "s3://id:hunter2/x@b", "az://c/p?sig=hunter2", "https://hunter2", "s3:///hunter2",
     "file://hunter2/a", "s3://b/../hunter2", "s3://b/%2e%2e/hunter2", "s3://b//hunter2", "s3://b/hunter2\n"],
)  # fmt: skip
def test_a_bad_url_is_refused_and_not_repeated(url):
    with pytest.raises(ValueError, match="URL") as raised:
        check_url(url)
    assert "hunter2" not in str(raised.value)


def test_any_text_is_refused_or_gives_a_url_that_checks_to_itself():
    generator = random.Random(1)
    pieces = ["s3://", "file://", "/", "/", "a", "b", ".", "%", "2e", "@", "?", " ", "é", "["]
    accepted = []
    for _ in range(5000):
        text = generator.choice(pieces[:2]) + "".join(generator.choices(pieces, k=generator.randrange(6)))
        with contextlib.suppress(ValueError):
            accepted.append(check_url(text))
    assert len(accepted) > 100
    assert [check_url(url) for url in accepted] == accepted


def test_a_folder_with_any_name_is_a_store(tmp_path):
    folder = tmp_path / "a b#c?%41é"
    store = Store(to_url(str(folder)))
    assert (list(store.objects()), store.folders(), store.head("x")) == ([], [], None)
    assert not folder.exists()
    store.put("x/y", b"hello")
    assert folder_of(store.url) == folder
    assert (folder / "x/y").read_bytes() == store.get("x/y") == b"hello"
    assert store.get_range("x/y", 1, 3) == b"ell"
    assert ([info.key for info in store.objects("x")], store.folders()) == (["x/y"], ["x"])
    store.delete(["x/y", "x/y"])
    with pytest.raises(StoreError, match="x/y: the object is missing"):
        store.get("x/y")


def test_a_create_only_write_leaves_an_existing_object_alone(tmp_path):
    store = Store(to_url(tmp_path))
    store.put("x", b"first", create_only=True)
    with pytest.raises(StoreError) as raised:
        store.put("x", b"second", create_only=True)
    assert (raised.value.cause, store.get("x")) == ("exists", b"first")


def test_checking_a_url_does_not_import_the_library():
    code = "import sys, paceline_sdk.shared.object_store as s; s.Store('file:///a'); print(*sys.modules)"
    assert "obstore" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("AWS_ENDPOINT_URL", "127.0.0.1:9", "must start with http"),
        ("AWS_ACCESS_KEY_ID", "hunter2\n", "line break"),
    ],
)
def test_a_variable_that_cannot_work_is_named_before_any_request(monkeypatch, capfd, name, value, words):
    usual = {"AWS_ENDPOINT_URL": "http://127.0.0.1:9", "AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}
    for each in (usual | {name: value}).items():
        monkeypatch.setenv(*each)
    with pytest.raises(StoreError, match=f"{name} .*{words}") as raised:
        Store("s3://bucket").head("x")
    assert ("hunter2" in str(raised.value), capfd.readouterr().err) == (False, "")
