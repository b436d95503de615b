"""Following redirects: methods, bodies, limits, and what never reaches another origin."""

import pytest

from paceline_sdk.http import Client, RedirectRefused, TooManyRedirects
from tests.unit.sdk.http.stand_in_server import StandInServer, ok

SECRETS = {
    "Authorization": "secret",
    "Proxy-Authorization": "secret",
    "Cookie": "a=secret",
    "X-API-Key": "secret",
    "Referer": "http://a/?secret",
    "Host": "secret",
}


def moved(status, place, more=b""):
    return ok(b"moved", b"Location: %b\r\n%b" % (place.encode(), more)).replace(b"200", b"%d" % status, 1)


async def follow(*answers, method="GET", url="/a/b?c", **options):
    async with (
        StandInServer(*answers) as server,
        Client(server.url, follow_redirects=True, cookies=True) as client,
    ):
        return await client.request(method, url, **options), server


@pytest.mark.parametrize(
    ("status", "method", "then"),
    [
        *((status, "POST", "GET") for status in (301, 302, 303)),
        *((status, "POST", "POST") for status in (307, 308)),
        (302, "PUT", "PUT"),
        (303, "PUT", "GET"),
    ],
)
def test_the_status_decides_the_method_and_the_body(run, status, method, then):
    response, server = run(follow(moved(status, "/next"), ok(), method=method, json=[1]))
    assert (response.text, response.redirects) == ("ok", (f"{server.url}/next",))
    assert server.requests[1].startswith(f"{then} /next ".encode())
    assert server.requests[1].endswith(b"[1]") == (b"Content-" in server.requests[1]) == (then != "GET")


def test_a_head_stays_a_head(run):
    _, server = run(follow(moved(303, "/next")[:-5], ok(b""), method="HEAD"))
    assert server.requests[1].startswith(b"HEAD /next ")


@pytest.mark.parametrize(
    ("place", "target"),
    [("d", "/a/d"), ("../d#e", "/d"), ("?d", "/a/b?d"), ("/x/../y", "/y"), ("/é f%20", "/%C3%A9%20f%20")],
)
def test_a_location_is_relative_to_the_request(run, place, target):
    assert run(follow(moved(302, place), ok()))[1].requests[1].startswith(f"GET {target} ".encode())


def test_a_redirect_is_returned_if_it_has_no_location_or_following_is_off(run):
    assert run(follow(ok().replace(b"200", b"302")))[0].status == 302
    assert run(follow(moved(302, "/next"), follow_redirects=False))[0].status == 302


def test_the_same_origin_gets_the_headers_and_the_redirects_cookie(run):
    _, server = run(follow(moved(302, "c", b"Set-Cookie: id=7\r\n"), ok(), headers=SECRETS))
    assert server.requests[1].count(b"secret") == len(SECRETS)
    assert b"Cookie: a=secret; id=7\r\n" in server.requests[1]


def test_twenty_redirects_are_followed_and_no_more(run):
    assert len(run(follow(*[moved(302, "/")] * 20, ok()))[0].redirects) == 20
    with pytest.raises(TooManyRedirects, match="over 20 redirects"):
        run(follow(*[moved(302, "/")] * 21, ok()))


@pytest.mark.parametrize("place", ["file:///secret", "http://[secret", "//a:0/secret", "/a\r\nLocation: /b"])
def test_an_invalid_location_fails_and_is_not_quoted(run, place):
    with pytest.raises(RedirectRefused, match="cannot be followed") as caught:
        run(follow(moved(302, place)))
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("headers", [SECRETS, {}])
def test_no_credential_reaches_another_origin_or_returns_from_it(run, headers):
    async def scenario():
        async def away(writer):
            writer.write(moved(307, other.url.replace("//", "//x:y@")))

        async with StandInServer(away, ok()) as home, StandInServer(moved(302, home.url)) as other:
            async with Client(headers={"Accept": "a/b", **headers}, follow_redirects=True) as client:
                await client.get(home.url.replace("//", "//user:secret@"))
            return home.requests[0], other.requests[0], home.requests[1]

    first, *later = run(scenario())
    assert b"Authorization" in first
    for request in later:
        names = [line.partition(b":")[0] for line in request.split(b"\r\n")[1:-2]]
        assert names == [b"Host", b"User-Agent", b"Accept"]
        assert b"secret" not in request


@pytest.mark.parametrize(("status", "method"), [(307, "POST"), (308, "POST"), (302, "PUT")])
def test_a_body_never_goes_to_another_origin(run, status, method):
    async def scenario():
        async with StandInServer(ok()) as other:
            with pytest.raises(RedirectRefused, match="never goes to another origin"):
                await follow(moved(status, other.url), method=method, form={"password": "secret"})
            return other.writers

    assert run(scenario()) == []
