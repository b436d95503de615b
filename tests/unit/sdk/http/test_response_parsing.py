"""The reader, with and without httptools, on responses that arrive whole, split or a byte at a time."""

import random

import pytest

from paceline_sdk.http import BodyTooLarge, ConnectionClosed, HttpError, ProtocolError, Response, reading
from paceline_sdk.http.parsing import HEAD_BYTES, Wanted
from tests.unit.sdk.http.stand_in_server import ok

KEEP, DISCARD, HEAD = Wanted(False, 100), Wanted(False, None), Wanted(True, 100)
START = b"HTTP/1.1 200 OK\r\n"
CHUNKED = START + b"Transfer-Encoding: chunked\r\n\r\n"

VALID = {
    "length": (ok(b"hello"), (200, b"hello", True)),
    "empty": (ok(b""), (200, b"", True)),
    "no reason": (b"HTTP/1.1 404\r\ncontent-length:1 \r\n\r\nx", (404, b"x", True)),
    "chunks": (CHUNKED + b"2;a=b\r\nhe\r\nA\r\n0123456789\r\n0\r\n\r\n", (200, b"he0123456789", True)),
    "trailer": (CHUNKED + b"1\r\nx\r\n0\r\nSum: 1\r\n\r\n", (200, b"x", True)),
    "until closed": (START + b"\r\nrest", (200, b"rest", False)),
    "close": (ok(b"x", b"Connection: TE, Close\r\n"), (200, b"x", False)),
    "1.0": (b"HTTP/1.0 200 OK\r\nContent-Length: 1\r\n\r\nx", (200, b"x", False)),
    "1.0 kept": (b"HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nContent-Length: 0\r\n\r\n", (200, b"", True)),
    "204": (b"HTTP/1.1 204 No Content\r\n\r\n", (204, b"", True)),
    "304": (b"HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n", (304, b"", True)),
    "1xx": (b"HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 103 Hints\r\nLink: a\r\n\r\n" + ok(), (200, b"ok", True)),
    "equal lengths": (ok(b"x", b"Content-Length: 1\r\n"), (200, b"x", True)),
    "lookalike": (ok(b"x", b"X-Content-Length: 7\r\n"), (200, b"x", True)),
    "at the limit": (ok(b"x" * 100), (200, b"x" * 100, True)),
}
INVALID = {
    "garbage": (b"SSH-2.0-OpenSSH\r\n", ProtocolError),
    "status": (b"HTTP/1.1 20 OK\r\n\r\n", ProtocolError),
    "bare LF": (b"HTTP/1.1 200 OK\nContent-Length: 0\n\n", ProtocolError),
    "no colon": (ok(headers=b"Nonsense\r\n"), ProtocolError),
    "space in name": (START + b"Content-Length : 1\r\n\r\nx", ProtocolError),
    "NUL": (ok(headers=b"A: \0\r\n"), ProtocolError),
    "two lengths": (ok(headers=b"Content-Length: 1\r\n"), ProtocolError),
    "negative length": (START + b"Content-Length: -1\r\n\r\n", ProtocolError),
    "length and chunks": (ok(b"0\r\n\r\n", b"Transfer-Encoding: chunked\r\n"), ProtocolError),
    "chunk size": (CHUNKED + b"0x1\r\nx\r\n0\r\n\r\n", ProtocolError),
    "long chunk": (CHUNKED + b"1\r\nxyz\r\n0\r\n\r\n", ProtocolError),
    "upgrade": (b"HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n", ProtocolError),
    "cut head": (START + b"A: b", ConnectionClosed),
    "cut body": (ok(b"hello")[:-1], ConnectionClosed),
    "cut chunks": (CHUNKED + b"1\r\nx\r\n", ConnectionClosed),
    "large": (ok(b"x" * 101), BodyTooLarge),
    "large chunks": (CHUNKED + (b"40\r\n" + b"x" * 64 + b"\r\n") * 2 + b"0\r\n\r\n", BodyTooLarge),
    "large until closed": (START + b"\r\n" + b"x" * 101, BodyTooLarge),
}


@pytest.fixture(params=[True, False], ids=["httptools", "plain"])
def new_reader(request, monkeypatch):
    monkeypatch.setattr(reading, "HAS_HTTPTOOLS", request.param)
    return reading.Reader


def outcome(reader, pieces, wanted=KEEP):
    try:
        for piece in (*pieces, b""):
            if response := reader.feed(piece, wanted):
                return response.status, response.body, reader.reusable
    except HttpError as error:
        return type(error)
    return None


@pytest.mark.parametrize("name", VALID | INVALID)
def test_the_outcome_does_not_depend_on_where_reads_end(new_reader, name):
    data, expected = (VALID | INVALID)[name]
    splits = [[data], [bytes([byte]) for byte in data]]
    splits += ([data[:at], data[at:]] for at in range(1, len(data)))
    assert {outcome(new_reader(), pieces) for pieces in splits} == {expected}


def test_one_response_leaves_nothing_behind_for_the_next(new_reader):
    for first, (_, _, reusable) in VALID.values():
        for second, expected in (VALID | INVALID).values() if reusable else ():
            outcome(reader := new_reader(), [first])
            assert outcome(reader, [second]) == expected, (first, second)


def test_a_repeated_head_still_gives_each_request_its_own_body(new_reader):
    reader, head = new_reader(), ok(b"one")[:-3]
    assert outcome(reader, [ok(b"one")]) == (200, b"one", True)
    assert outcome(reader, [ok(b"two")]) == (200, b"two", True)
    assert outcome(reader, [ok(b"two")], DISCARD) == (200, b"", True)
    assert outcome(reader, [head], HEAD) == (200, b"", True)
    assert outcome(reader, [head, b"six"]) == (200, b"six", True)
    assert outcome(reader, [ok(b"ten").replace(b"200", b"500")]) == (500, b"ten", True)


@pytest.mark.parametrize("extra", [b"x", b"HTTP/1.1 2", ok(b"second")])
def test_bytes_after_a_response_end_the_connection_but_not_the_response(new_reader, extra):
    assert outcome(new_reader(), [ok() + extra]) == (200, b"ok", False)


@pytest.mark.parametrize(
    "data",
    [
        ok(headers=b"A: " + b"x" * HEAD_BYTES + b"\r\n"),
        b"HTTP/1.1 100 Go\r\n\r\n" * 4000 + ok(),
        CHUNKED + b"1;" + b"x" * HEAD_BYTES + b"\r\nx\r\n0\r\n\r\n",
        CHUNKED + b"0\r\n" + b"A: b\r\n" * 11000 + b"\r\n",
    ],
    ids=["head", "interim", "extension", "trailer"],
)
def test_all_but_the_body_is_bounded(new_reader, data):
    assert outcome(new_reader(), [data], DISCARD) is ProtocolError


def test_the_parsers_agree_on_damaged_responses(monkeypatch):
    chance = random.Random(1)
    for _ in range(5000):
        data = bytearray(chance.choice(list(VALID.values()))[0])
        at = chance.randrange(len(data))
        data[at : at + chance.randrange(2)] = chance.choice(
            [b"", *(bytes([b]) for b in b" \t\r\n\0:,;0x\xff")]
        )
        outcomes = []
        for fast in (True, False):
            monkeypatch.setattr(reading, "HAS_HTTPTOOLS", fast)
            outcomes.append(outcome(reading.Reader(), [bytes(data)]))
        assert outcomes[0] == outcomes[1], data


def test_headers_are_found_in_any_case_and_repeats_are_kept():
    headers = Response(200, START + b"Set-Cookie: a=1\r\nset-cookie:b=2 \r\n\r\n", b"").headers
    assert headers["SET-COOKIE"] == "a=1, b=2"
    assert headers.get_all("Set-Cookie") == ["a=1", "b=2"]
    assert (list(headers), headers.get("missing")) == (["set-cookie"], None)


@pytest.mark.parametrize(
    ("charset", "body", "text"),
    [(b"; charset=latin-1", b"\xe9", "é"), (b"", b"\xc3\xa9\xff", "é\ufffd"), (b";charset=odd", b"a", "a")],
)
def test_text_follows_the_declared_charset_or_else_utf8(charset, body, text):
    assert Response(200, START + b"Content-Type: text/plain%b\r\n\r\n" % charset, body).text == text


def test_a_known_layout_changes_the_outcome_of_no_response(new_reader):
    dice = random.Random(1)
    first = START + b"Id: 1\r\nContent-Length: 2\r\nConnection: keep-alive\r\nLast: a\r\n\r\nok"
    pieces = [
        b"\r",
        b"\n",
        b"\r\n",
        b"\0",
        b" ",
        b"0",
        b"9",
        b":",
        b"x",
        b"\xff",
        b"",
        b"close",
        b"x" * HEAD_BYTES,
    ]
    recognised = 0
    for _ in range(3000):
        body = b"y" * dice.choice([0, 5, 100, 101])
        data = first.replace(b"Id: 1", b"Id: %d" % dice.randrange(999)).replace(
            b": 2\r\nC", b": %d\r\nC" % len(body)
        )
        data = data.removesuffix(b"ok") + body
        for _ in range(dice.randrange(3)):
            at = dice.randrange(min(len(data), 90))
            data = data[:at] + dice.choice(pieces) + data[at + dice.randrange(2) :]
        wanted, reader = dice.choice([KEEP, DISCARD, HEAD]), new_reader()
        reader.feed(first, KEEP)
        recognised += bool(reader._layout.match(data))
        assert outcome(reader, [data], wanted) == outcome(new_reader(), [data], wanted), data[:200]
    assert recognised > 1000
