"""Files as bodies and in multipart forms."""

import asyncio
import email
import email.policy
import os
import tracemalloc

import pytest

from paceline_sdk.http import Client, File, FileUnreadable
from tests.unit.sdk.http.real_nginx import HUGE_BYTES, LARGE
from tests.unit.sdk.http.stand_in_server import StandInServer, ok
from tests.unit.sdk.http.test_redirects import moved


def parts_of(request):
    message = email.message_from_bytes(request.partition(b"\r\n")[2], policy=email.policy.HTTP)
    return [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part["Content-Type"],
            part.get_payload(decode=True),
        )
        for part in message.iter_parts()
    ]


def test_nginx_stores_each_of_several_uploads_whole(visit, nginx):
    async def scenario(client):
        sources = [nginx.directory / "www/large", File(LARGE), LARGE, nginx.directory / "www/short"]
        await asyncio.gather(*(client.put(f"/put/{at}", body=each) for at, each in enumerate(sources)))

    visit(scenario)
    stored = sorted((nginx.directory / "www/put").glob("[0-3]"))
    assert [path.read_bytes() for path in stored] == [LARGE, LARGE, LARGE, b"short"]
    for path in stored:
        path.unlink()


def test_a_large_file_is_never_in_memory(run, nginx):
    async def scenario():
        async with Client(nginx.url) as client:
            tracemalloc.start()
            try:
                await client.put("/put/huge", body=nginx.directory / "www/huge")
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

    assert run(scenario()) < 2**22
    stored = nginx.directory / "www/put/huge"
    assert stored.stat().st_size == HUGE_BYTES
    stored.unlink()


def test_an_answer_to_half_an_upload_does_not_spoil_the_next_request(visit, nginx):
    async def scenario(client):
        refused = await client.post("/small", body=nginx.directory / "www/huge")
        return refused.status, (await client.get("/hello")).text

    assert visit(scenario) == (413, "hello")


@pytest.mark.parametrize("size", [5, 2**20 + 1])
def test_a_server_reads_back_fields_and_files_also_after_a_redirect(run, tmp_path, size):
    (path := tmp_path / "a.bin").write_bytes(LARGE[:size])
    note = File(b"hi", filename='x"\r\n.txt', content_type="text/plain")

    async def scenario():
        async with StandInServer(moved(307, "/b"), ok()) as server, Client(server.url) as client:
            await client.post("/a", multipart={"n": 1, "f": [path, note]}, follow_redirects=True)
            return server.requests

    first, second = run(scenario())
    assert first.replace(b"/a", b"/b", 1) == second
    assert parts_of(first) == [
        ("n", None, None, b"1"),
        ("f", "a.bin", "application/octet-stream", LARGE[:size]),
        ("f", "x%22%0D%0A.txt", "text/plain", b"hi"),
    ]


def test_a_file_that_shrinks_fails_the_request(visit, tmp_path):
    async def scenario(client):
        (path := tmp_path / "large").write_bytes(LARGE)
        request = client.prepare("PUT", "/put/shrunk", body=path)
        os.truncate(path, 2**20)
        with pytest.raises(FileUnreadable, match="has become shorter"):
            await request.send()

    visit(scenario)


def test_what_cannot_be_sent_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    prepare, parts = Client("http://localhost").prepare, {"a": File(b"")}
    for options, words in [
        ({"body": tmp_path / "missing"}, "cannot be read"),
        ({"body": tmp_path / "pipe"}, "not a regular file"),
        ({"form": parts}, "cannot hold a file"),
        ({"multipart": parts, "json": 1}, "one body"),
        ({"multipart": parts, "headers": {"Content-Type": "a/b"}}, "its own Content-Type"),
        ({"multipart": parts, "headers": {"Content-Type": "multipart/form-data; boundary=b"}}, "boundary"),
    ]:
        with pytest.raises(ValueError, match=words):
            prepare("POST", "/", **options)
    with pytest.raises(ValueError, match="holds CR"):
        File(b"", content_type="a\r\nb")
