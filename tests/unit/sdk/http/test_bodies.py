"""What is sent is what the Content-Type says, from `Request` and from the client."""

import email
import re
from urllib.parse import parse_qsl

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paceline_sdk.http import Client
from paceline_sdk.shared.errors import TaskError
from tests.unit.sdk.http.stand_in_server import ok
from tests.unit.sdk.http.test_request_workload import URL, prepare, submit_once

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
QUICK = settings(derandomize=True, database=None, deadline=None, max_examples=25)
FIELDS = st.dictionaries(st.text("ab[]_", min_size=1), st.text(), min_size=1)


def split(request):
    head, _, content = request.partition(b"\r\n\r\n")
    (declared,) = re.findall(r"(?im)^content-type: (.*?)\r?$", head.decode())
    return declared, content


def written(declared=None, inherited=None, **options):
    client = Client("http://127.0.0.1", headers=inherited and {"Content-Type": inherited})
    headers = declared and {"content-type": declared}
    return split(client.prepare("POST", "/", headers=headers, **options)._bytes)


@pytest.mark.parametrize(
    ("declared", "body", "content"),
    [
        (FORM, {"user": "ann é", "n": 2}, b"user=ann+%C3%A9&n=2"),
        (FORM, {"tag": ["a", "b"], "on": True, "none": None}, b"tag=a&tag=b&on=true&none="),
        (f"{FORM.upper()} ; charset=ISO-8859-1", {"a": "é"}, b"a=%E9"),
        (FORM, "a=b c", b"a=b c"),
        ('text/plain; charset="latin-1"', "é", b"\xe9"),
        ("text/plain; charset=utf8mb4", "é", b"\xc3\xa9"),
        ("application/x-ndjson", [{"a": 1}, {"b": 2}], b'{"a":1}\n{"b":2}\n'),
        ("application/vnd.api+json", {"a": [1]}, b'{"a":[1]}'),
        ("text/plain", [1], b"[1]"),
    ],
)
def test_a_body_is_encoded_as_declared(run, declared, body, content):
    request, _ = run(submit_once(ok(), body=body, headers={"Content-Type": declared}))
    assert split(request) == written(declared, body=body) == (declared, content)
    assert written(inherited=declared, body=body) == (declared, content)


@pytest.mark.parametrize(
    ("declared", "body", "words"),
    [
        (FORM, {"a": {"b": 1}}, "body['a'] is nested"),
        (MULTIPART, [1], "write a mapping"),
        (f"{MULTIPART}; boundary=x", {"a": "\r\n--x"}, "leave the boundary out"),
        ("application/soap+xml", {"a": 1}, "write it as text"),
        ("text/plain; charset=ascii", "é", "a character that ascii lacks"),
        (f"{FORM}; charset=ascii", {"a": "é"}, "a character that ascii lacks"),
    ],
)
def test_a_body_that_cannot_be_is_refused_before_anything_is_provisioned(declared, body, words):
    with pytest.raises(TaskError, match=re.escape(words)):
        prepare({"url": URL, "body": body, "headers": {"Content-Type": declared}})


def test_json_and_form_replace_a_clients_type_that_would_be_untrue_but_not_a_requests_own():
    assert written(inherited="application/json", form={"a": 1}) == (FORM, b"a=1")
    assert written(inherited=FORM, json=[1]) == ("application/json", b"[1]")
    assert written(inherited="application/ld+json", json=[1]) == ("application/ld+json", b"[1]")
    assert written(FORM, json=[1]) == (FORM, b"[1]")


@QUICK
@given(FIELDS)
def test_a_server_reads_back_the_fields_of_a_form(fields):
    assert dict(parse_qsl(written(FORM, body=fields)[1].decode(), keep_blank_values=True)) == fields


@QUICK
@given(FIELDS, st.sampled_from(["body", "form"]), st.sampled_from(["", ";", '; boundary="a b"']))
def test_a_server_reads_back_the_parts_of_a_multipart_form(fields, option, parameters):
    declared, content = written(MULTIPART + parameters, **{option: fields})
    parts = email.message_from_bytes(f"Content-Type: {declared}\r\n\r\n".encode() + content).get_payload()
    names = [part.get_param("name", header="content-disposition") for part in parts]
    assert dict(zip(names, (part.get_payload(decode=True).decode() for part in parts), strict=True)) == fields
