"""What a journey sends, keeps and counts, as a server on loopback sees it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from unittest import mock
from urllib.parse import parse_qs, unquote, urlsplit
from xml.etree import ElementTree as ET

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paceline_sdk import testing
from paceline_sdk.http import Client, Journey
from paceline_sdk.http.client_arguments import CLIENT_CHECKS
from paceline_sdk.http.request_template import RequestTemplate
from paceline_sdk.shared.journey_values import CLIENT_OPTIONS
from paceline_sdk.shared.templates import map_texts, parse_template
from paceline_sdk.testing import run_workload

AWKWARD = 'a/b?c=d&e#f "g" \\ 100% +é $(env.HOME) <&>'


class Heard(NamedTuple):
    method: str
    target: str
    headers: object
    body: bytes


class StandInShop(BaseHTTPRequestHandler):
    """Answers with what `server.answers` has for the path: a status, headers and a body, or raw bytes."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        heard = Heard(
            self.command, self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0))
        )
        self.server.heard.append(heard)
        answer = self.server.answers.get(self.path.partition("?")[0], (200, {}, {}))
        answer = answer(heard) if callable(answer) else answer
        if not isinstance(answer, bytes):
            status, headers, body = answer
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
            answer = f"HTTP/1.1 {status} X\r\n{lines}Content-Length: {len(body)}\r\n\r\n".encode() + body
        self.wfile.write(answer)

    do_POST = do_PUT = do_GET


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), StandInShop) as server:
        server.heard, server.answers, server.url = [], {}, f"http://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


def travel(shop, *steps, data=None, load=None, **arguments):
    if data:
        with open("rows.csv", "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
            file.write(data)
    arguments = {"baseUrl": shop.url, "steps": list(steps), "data": data and "rows.csv", **arguments}
    with mock.patch.object(testing, "workload_result", wraps=testing.workload_result) as merging:
        result = run_workload("paceline_sdk.http:Journey", arguments, raise_errors=False, **load or {})
    result.reported = merging.call_args.args[0][0]["operations"][0]
    return result


def errors(result):
    """The messages that the first worker reported."""
    return {error["kind"]: error["message"] for error in result.reported["errors"]}


def test_a_login_gives_the_next_step_its_cookie_and_its_variable(shop):
    shop.answers["/login"] = (303, {"Set-Cookie": "s=1", "Location": "/me"}, b"")
    shop.answers["/me"] = (200, {}, {"cart": {"id": 42}})
    shop.answers["/carts/42"] = (201, {}, {"total": 1})
    result = travel(
        shop,
        {"name": "login", "url": "/login", "form": {"user": "ann"}, "extract": {"cart": "cart.id"}},
        {
            "url": "/carts/$(vars.cart)",
            "body": {"of": "$(vars.cart)"},
            "expectStatus": 201,
            "expect": {"total": 1},
        },
    )
    assert (result.succeeded, errors(result)) == (1, {})
    assert [(each.method, each.target, each.headers["Cookie"], each.body) for each in shop.heard] == [
        ("POST", "/login", None, b"user=ann"),
        ("GET", "/me", "s=1", b""),
        ("POST", "/carts/42", "s=1", b'{"of":42}'),
    ]
    assert result.steps == {"login": 1, "step2": 1}


def test_cookies_and_redirects_can_be_turned_off(shop):
    shop.answers["/"] = (302, {"Set-Cookie": "s=1", "Location": "/me"}, b"")
    travel(shop, {"url": "/", "expectStatus": 302}, {"url": "/b"}, cookies=False, followRedirects=False)
    assert [(each.target, each.headers["Cookie"]) for each in shop.heard] == [("/", None), ("/b", None)]


@pytest.mark.parametrize("module", ["Journey", "Request"])
def test_a_status_after_a_redirect_says_so_and_how_to_turn_that_off(shop, capsys, module):
    shop.answers["/"] = (303, {"Location": "/me"}, b"")
    step = {"url": shop.url, "expectStatus": 303, "followRedirects": True}
    arguments = {"steps": [step]} if module == "Journey" else step
    result = run_workload(f"paceline_sdk.http:{module}", arguments, raise_errors=False)
    assert result.errors == {"HTTP 200": 1}
    advice = "after following 1 redirect: to check a redirect's own status, set followRedirects: false"
    assert advice in capsys.readouterr().err
    step["followRedirects"] = False
    assert run_workload(f"paceline_sdk.http:{module}", arguments).succeeded == 1


def test_a_requests_error_leaves_out_the_servers_reason_phrase(shop, capsys):
    shop.answers["/"] = b"HTTP/1.1 500 s3cr3t\r\nContent-Length: 0\r\n\r\n"
    run_workload("paceline_sdk.http:Request", {"url": shop.url}, raise_errors=False)
    assert "HTTP 500: the status is not in expectStatus\n" in capsys.readouterr().err


def test_each_user_keeps_its_own_row_and_cookies_across_workers(shop):
    shop.answers["/"] = lambda heard: (200, {"Set-Cookie": f"s={heard.target[4:]}"}, {})
    load = {"users": 3, "workers": 2, "tx_number": 6}
    travel(shop, {"url": "/?u=$(data.name)"}, data="name\nann\nbob\ncy\ndee\n", load=load)
    assert sorted((each.target, each.headers["Cookie"] or "") for each in shop.heard) == [
        (f"/?u={name}", cookie) for name in ("ann", "bob", "cy") for cookie in ("", f"s={name}")
    ]


def test_without_users_each_operation_has_the_next_row_and_no_cookies(shop):
    shop.answers["/0"] = (200, {"Set-Cookie": "s=1"}, {})
    travel(
        shop, {"url": "/$(operation.index)?u=$(data.name)"}, data="name\nann\nbob\n", load={"tx_number": 3}
    )
    assert [each.target for each in shop.heard] == ["/0?u=ann", "/1?u=bob", "/2?u=ann"]
    assert not any(each.headers["Cookie"] for each in shop.heard)


@pytest.mark.parametrize("reference", ["$(env.AWKWARD)", "$(data.text)", "$(vars.text)"])
def test_a_value_arrives_unchanged_wherever_it_lands(shop, monkeypatch, reference):
    monkeypatch.setenv("AWKWARD", AWKWARD)
    shop.answers["/"] = (200, {}, {"text": AWKWARD})
    typed = lambda media, body: {"url": "/t", "headers": {"Content-Type": media}, "body": body}  # noqa: E731
    result = travel(
        shop,
        {"url": "/", "extract": {"text": "text"}, "expect": {"text": reference.replace("vars", "data")}},
        {
            "url": f"/p/{reference}/?a={reference}",
            "query": {"b": [reference, True]},
            "headers": {"X": reference},
        },
        {"url": "/f", "form": {"a": f"<{reference}>"}},
        {"url": "/j", "body": {"whole": reference, "list": [f"<{reference}>", reference]}},
        typed("application/json", f'{{"\\"": "<{reference}>", "bare": {reference}}}'),
        typed("application/x-www-form-urlencoded", f"a={reference}"),
        typed("text/xml", f'<a b="{reference}">{reference}</a>'),
        typed("text/plain", f"{reference} $$(env.HOME)"),
        data='text\n"{}"\n'.format(AWKWARD.replace('"', '""')),
    )
    assert errors(result) == {}
    _, in_url, form, as_json, json_text, form_text, xml, plain = shop.heard
    url = urlsplit(in_url.target)
    assert [unquote(each) for each in url.path.split("/")] == ["", "p", AWKWARD, ""]
    assert parse_qs(url.query) == {"a": [AWKWARD], "b": [AWKWARD, "true"]}
    assert in_url.headers["X"].encode("latin-1").decode() == AWKWARD
    assert parse_qs(form.body.decode()) == {"a": [f"<{AWKWARD}>"]}
    assert json.loads(as_json.body) == {"whole": AWKWARD, "list": [f"<{AWKWARD}>", AWKWARD]}
    assert json.loads(json_text.body) == {'"': f"<{AWKWARD}>", "bare": AWKWARD}
    assert parse_qs(form_text.body.decode()) == {"a": [AWKWARD]}
    assert (ET.fromstring(xml.body).get("b"), ET.fromstring(xml.body).text) == (AWKWARD, AWKWARD)
    assert plain.body.decode() == f"{AWKWARD} $(env.HOME)"


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    st.text(st.sampled_from('%b"\\/?&=#+ .\n') | st.characters(codec="utf-8"), max_size=8),
    st.text('%b"\\', max_size=3),
)
def test_a_compiled_request_equals_one_that_is_encoded_whole(value, literal):
    client, text = Client(), f"{literal}$(data.a){literal}"
    for kind in ("form", "json"):
        options = map_texts({"params": {"q": text}, kind: {"a": text, "b": "$(data.a)"}}, parse_template)
        template = RequestTemplate(client, "POST", "http://host/", {"data.a": 0}, **options)
        whole = {"a": literal + value + literal, "b": value}
        message = client.prepare("POST", "http://host/", params={"q": whole["a"]}, **{kind: whole})._message
        assert template._target.fill([value]).decode() == message.target
        assert template._content.fill([value]) == message.content


def test_a_column_is_a_number_in_json_text_outside_quotes(shop):
    step = {"url": "/", "headers": {"Content-Type": "application/json"}, "body": '[$(data.n), "$(data.n)"]'}
    shop.answers["/"] = (200, {}, {"n": 12})
    assert travel(shop, step | {"expect": {"n": "$(data.n)"}}, data="n\n12\n").succeeded == 1
    assert json.loads(shop.heard[0].body) == [12, "12"]


def test_a_steps_headers_replace_the_journeys_and_a_cookie_joins_the_jars(shop):
    shop.answers["/"] = (200, {"Set-Cookie": "s=1"}, {})
    own = {"x-a": "own", "Cookie": "n=$(operation.index)", "User-Agent": "u$(operation.index)"}
    shared = {"X-A": "shared", "X-B": "b$(operation.index)", "Content-Type": "application/json"}
    travel(shop, {"url": "/"}, {"url": "/", "headers": own, "form": {"a": 1}}, headers=shared)
    sent = [
        shop.heard[1].headers.get_all(name) for name in ("X-A", "X-B", "Cookie", "User-Agent", "Content-Type")
    ]
    assert sent == [["own"], ["b0"], ["n=0; s=1"], ["u0"], ["application/x-www-form-urlencoded"]]


@pytest.mark.parametrize("link", ["/next?page=2", "{url}/next?page=2"])
def test_a_variable_that_starts_a_url_is_a_link(shop, link):
    shop.answers["/"] = (200, {}, {"link": link.format(url=shop.url)})
    travel(shop, {"url": "/", "extract": {"link": "link"}}, {"url": "$(vars.link)", "query": {"a": "?"}})
    assert shop.heard[1].target == "/next?page=2&a=%3F"


def test_a_variable_of_the_environment_can_be_the_base_url_or_its_password(shop, monkeypatch):
    monkeypatch.setenv("URL", f"{shop.url}/api/")
    monkeypatch.setenv("WORD", "p@/:#")
    with_login = shop.url.replace("//", "//ann:$(env.WORD)@")
    travel(shop, {"url": "/a"}, {"url": f"{with_login}/b"}, baseUrl="$(env.URL)")
    assert [each.target for each in shop.heard] == ["/api/a", "/b"]
    assert shop.heard[1].headers["Authorization"] == "Basic YW5uOnBALzoj"


@pytest.mark.parametrize(
    ("value", "step", "cause"),
    [
        ("s3cr3t\r\nX-Admin: 1", {"headers": {"X": "$(vars.v)"}}, "holds a line break"),
        ("s3cr3t; admin=1", {"headers": {"Cookie": "a=$(vars.v)"}}, "holds a semicolon"),
        ("..", {"url": "/a/$(vars.v)"}, "is only dots"),
        ("s3cr3t\ud800", {"form": {"a": "$(vars.v)"}}, "has a character that cannot be encoded"),
        ("http://127.0.0.1:1/s3cr3t", {"url": "$(vars.v)"}, "starts the url"),
    ],
)
def test_a_value_that_cannot_be_escaped_fails_its_step_unsent(shop, value, step, cause):
    shop.answers["/"] = (200, {}, {"v": value})
    result = travel(shop, {"url": "/", "extract": {"v": "v"}}, {"url": "/b", **step})
    assert errors(result)["InvalidValue"].startswith(f"step2: $(vars.v) {cause}")
    assert "s3cr3t" not in errors(result)["InvalidValue"]
    assert len(shop.heard) == 1


@pytest.mark.parametrize(
    ("answer", "step", "error"),
    [
        ((500, {}, {}), {}, {"HTTP 500": "a: the status is not in expectStatus"}),
        (
            (200, {}, b"<html>"),
            {"extract": {"v": "v"}},
            {"NotJson": "a: the body is not JSON: it is HTML or XML"},
        ),
        (
            (200, {}, b"{} x"),
            {"extract": {"v": "v"}},
            {"NotJson": "a: the body is not JSON: it is malformed"},
        ),
        (
            (200, {}, b"[" * 100_000),
            {"expect": {"v": 1}},
            {"NotJson": "a: the body is not JSON: it is malformed"},
        ),
        (
            (200, {}, {}),
            {"extract": {"v": "v"}},
            {"ExtractFailed": "a: there is no v: the body has no key 'v'"},
        ),
        ((200, {}, {"v": 2}), {"expect": {"v": 1}}, {"ExpectFailed": "a: v is not 1: it is 2"}),
        ((200, {}, {"v": [True]}), {"expect": {"v": [1]}}, {"ExpectFailed": "a: v is not [1]: it is a list"}),
        ((200, {}, {"v": "1"}), {"expect": {"v": 1}}, {"ExpectFailed": "a: v is not 1: it is text"}),
        (
            (200, {}, {"v": 5}),
            {"expect": {"v": "$(operation.index)"}},
            {"ExpectFailed": 'a: v is not "$(operation.index)": it is a number'},
        ),
    ],
)
def test_an_operation_ends_at_the_step_that_fails(shop, answer, step, error):
    shop.answers["/"] = answer
    result = travel(shop, {"name": "a", "url": "/", **step}, {"name": "b", "url": "/b"})
    assert errors(result) == error
    assert result.reported["stepFailures"]["a"]["finished"] == 1
    assert len(shop.heard) == 1


def test_a_server_that_echoes_the_request_shows_no_references_value(shop, monkeypatch, capsys):
    monkeypatch.setenv("PLAIN", "hunter two")
    shop.answers["/"] = lambda heard: f"HTTP/1.1 400 X\r\n{heard.target}\r\n\r\n".encode()
    result = travel(shop, {"url": "/?a=$(env.PLAIN)&b=$(data.word)"}, data="word\nhunter/3\n")
    assert "header number 1 is malformed" in errors(result)["ProtocolError"]
    assert "hunter" not in errors(result)["ProtocolError"] + capsys.readouterr().err


def test_a_step_thinks_after_its_response_and_outside_its_figures(shop, monkeypatch):
    thoughts = []

    async def think(operation, seconds):
        thoughts.append((len(shop.heard), seconds, all(each.ended for each in operation._steps)))

    monkeypatch.setattr("paceline_sdk.operation.Operation.think", think)
    travel(shop, {"url": "/", "think": "2s"}, {"url": "/"}, {"url": "/", "think": {"min": "1m", "max": 61}})
    assert thoughts == [(1, 2, True), (3, pytest.approx(60.5, abs=0.5), True)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"steps": [{"url": "http://host:0/"}]}, r"arguments.steps\[0\]: url has the port 0"),
        (
            {"steps": [{"url": "http://host/$(data.a)"}], "data": "no.csv"},
            "arguments.data: no.csv cannot be read",
        ),
        ({"steps": [{"url": "http://host/", "headers": {"A": "$(env.ENDED)"}}]}, "remove its last newline"),
    ],
)
def test_the_prepare_task_refuses_what_the_manifest_does_not_show(monkeypatch, arguments, message):
    monkeypatch.setenv("ENDED", "s3cr3t\n")
    monkeypatch.setattr(testing, "run_round", None)
    with pytest.raises(ValueError, match=message):
        run_workload(Journey, arguments)


def test_the_package_alone_still_names_the_request_workload(shop):
    assert run_workload("paceline_sdk.http", {"url": shop.url}).succeeded == 1


def test_the_manifests_rules_know_each_of_the_clients_options():
    assert CLIENT_OPTIONS.keys() == CLIENT_CHECKS.keys()


@pytest.mark.parametrize("kind", ["form", "body"])
def test_a_request_escapes_variables_too_and_can_number_its_operations(shop, monkeypatch, kind):
    monkeypatch.setenv("AWKWARD", AWKWARD)
    shop.answers |= {f"/{index}": (200, {}, {"id": index}) for index in range(2)}
    arguments = {
        "url": shop.url.replace("//", "//ann:$(env.AWKWARD)@") + "/$(operation.index)?a=$(env.AWKWARD)",
        kind: {"a": ["$(env.AWKWARD)", "n$(operation.index)"]},
        "expect": {"id": "$(operation.index)"},
    }
    assert run_workload("paceline_sdk.http:Request", arguments, tx_number=2).succeeded == 2
    last = shop.heard[1]
    assert (urlsplit(last.target).path, parse_qs(urlsplit(last.target).query)) == ("/1", {"a": [AWKWARD]})
    assert (parse_qs if kind == "form" else json.loads)(last.body.decode()) == {"a": [AWKWARD, "n1"]}
