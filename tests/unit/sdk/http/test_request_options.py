"""The `Request` workload's arguments for bodies, expectations, events and the client's settings."""

import re

import pytest

from paceline.results.aggregate.merge import merge_round
from paceline_sdk.http import Request
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.testing import run_workload
from paceline_sdk.user_code import loading
from tests.unit.sdk.http.stand_in_server import StandInServer, ok
from tests.unit.sdk.http.test_request_workload import MODULE, URL, measure, prepare
from tests.unit.sdk.http.test_streams import OPEN, chunk
from tests.unit.sdk.http.test_timings import operation, steps
from tests.unit.sdk.http.test_uploads import parts_of

EVENTS = OPEN + chunk(b'data: {"n": 1}\n\ndata: {"n": 2}\n\n')
END = chunk(b"")


async def submit(answer, **arguments):
    async with StandInServer(answer) as server:
        workload = loading.create(Request, {"url": server.url, **arguments})
        await workload.initialize()
        await workload.submit(done := operation())
        await workload.cleanup()
        return server.requests[0], done


def failure(done):
    return done._failure and done._failure[0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"follow_redirects": True}, "did you mean followRedirects?"),
        ({"cookies": {"a": "b"}}, "cookies must be true or false"),
        ({"body": "a", "form": {}}, "only one of body and form"),
        ({"form": {"a": {"b": 1}}}, "form['a'] is nested"),
        ({"bodyFile": "missing"}, "bodyFile: the file 'missing' cannot be read"),
        ({"multipart": {"a": {"path": "x"}}}, "multipart['a'] must be text, or {file: PATH}"),
        ({"multipart": {"a": [{"file": "missing"}]}}, "multipart['a']: the file 'missing'"),
        ({"multipart": {}, "headers": {"Content-Type": "a/b"}}, "its own Content-Type"),
        ({"expect": ["a"]}, "expect must be a mapping"),
        ({"expect": {"a[*]": 1}}, "expect: 'a[*]' is not a JSON path"),
        ({"events": 0}, "events must be true, false or a number"),
        ({"maxBody": "1Mi"}, "maxBody must be a whole number"),
        ({"serverName": "a:1"}, "serverName must be a host's name"),
        ({"proxy": "b:3128"}, "proxy must start with http://"),
        ({"key": "/tls/key"}, "key has no effect without cert"),
        ({"cert": "missing.pem"}, "cert is neither PEM text nor the path"),
    ],
)
def test_an_unfit_argument_is_named_before_anything_is_provisioned(arguments, words):
    with pytest.raises(TaskError, match=re.escape(words)):
        prepare({"url": URL, **arguments})


def test_files_that_only_the_rounds_pods_have_pass_prepare():
    later = {"cert": "/tls/crt", "key": "$(env.KEY)", "proxy": "http://$(systems.proxy.host):3128"}
    assert prepare({"url": URL, "bodyFile": "$(caches.data.path)/a", **later}) == "{}"
    assert prepare({"url": URL, "multipart": {"a": {"file": "/mounted/a"}}}) == "{}"


def test_each_kind_of_body_is_posted(run, tmp_path):
    (path := tmp_path / "a.bin").write_bytes(b"\0\xff")
    request, _ = run(submit(ok(), bodyFile=str(path)))
    assert request.startswith(b"POST ")
    assert request.endswith(b"application/octet-stream\r\nContent-Length: 2\r\n\r\n\0\xff")
    assert run(submit(ok(), form={"a": [True, "b c"]}))[0].endswith(b"\r\n\r\na=true&a=b+c")
    parts = {"on": True, "f": {"file": str(path), "filename": "b.png", "contentType": "image/png"}}
    listed = [{name: part} for name, part in parts.items()]
    assert parts_of(run(submit(ok(), multipart=listed))[0]) == [
        ("on", None, None, b"true"),
        ("f", "b.png", "image/png", b"\0\xff"),
    ]


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (ok(b'{"a": [{"b": 1}]}'), None),
        (ok(b'{"a": [{"b": true}]}'), "ExpectFailed"),
        (ok(b'{"a": []}'), "ExpectFailed"),
        (ok(b"<html>"), "NotJson"),
        (ok(b"<html>").replace(b"200", b"503"), "HTTP 503"),
    ],
)
def test_expect_judges_the_body_after_the_status(run, answer, kind):
    assert failure(run(submit(answer, expect={"a[0].b": 1}))[1]) == kind


@pytest.mark.parametrize(
    ("answer", "arguments", "kind"),
    [
        (EVENTS + END, {"events": True, "expect": {"n": 2}}, None),
        (EVENTS, {"events": 1, "expect": {"n": 1}}, None),
        (EVENTS, {"events": 2, "expect": {"n": 1}}, "ExpectFailed"),
        (EVENTS + END, {"events": 3}, "TooFewEvents"),
        (ok(b"<html>"), {"events": True}, "TooFewEvents"),
        (OPEN.replace(b"200", b"429"), {"events": True}, "HTTP 429"),
    ],
)
def test_events_are_read_to_the_end_or_up_to_a_number(run, answer, arguments, kind):
    request, done = run(submit(answer, **arguments))
    assert b"Accept: text/event-stream\r\n" in request
    assert (failure(done), steps(done)) == (kind, ["firstEvent"])


@pytest.mark.parametrize(("cookies", "users", "newcomers"), [(True, 3, 3), (True, 1, 1), (False, 3, 9)])
def test_each_user_has_its_own_cookies(nginx, cookies, users, newcomers):
    arguments = {"url": f"{nginx.url}/known", "cookies": cookies, "expectStatus": 200}
    assert run_workload(Request, arguments, tx_number=9, users=users, raise_errors=False).failed == newcomers


def test_a_body_that_is_decompressed_is_held_to_max_body(stand_in, nginx):
    arguments = {"url": f"{nginx.url}/gzip/large", "decompress": True, "maxBody": 1000}
    assert measure(stand_in, arguments, {"txNumber": 2}) == (0, {"BodyTooLarge": 2})


def test_a_round_logs_in_over_http2_with_a_certificate_and_has_its_timings(stand_in, nginx):
    arguments = {
        "url": nginx.h2_url.replace("localhost", "127.0.0.1") + "/to?place=/certified",
        "expect": {"client": "CN=client", "protocol": "HTTP/2.0"},
        "ca": str(nginx.ca),
        "cert": str(nginx.cert),
        "key": str(nginx.key),
        "serverName": "localhost",
        **dict.fromkeys(("http2", "followRedirects", "decompress", "cookies", "timings"), True),
    }
    load = {"rateControl": {"type": "fixed-load", "opts": {"transactionLoad": 1}}, "txNumber": 5}
    code, report = stand_in.start_round("", {"module": MODULE, "arguments": arguments, **load}).outcome()
    assert code == 0, stand_in.log
    result = merge_round("test", 1, {0: report["result"]}, [])
    assert (result.succeeded, result.errors) == (5, [])
    counts = {step.name: step.count for step in result.operations[0].steps}
    assert counts == {"connect": 1, "tls": 1, "firstByte": 10}
