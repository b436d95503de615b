"""Decides which request follows a redirect, and what it may take along."""

import re
from urllib.parse import quote, urljoin

from paceline_sdk.http.errors import RedirectRefused
from paceline_sdk.http.response import Response
from paceline_sdk.http.urls import Url, parse_url
from paceline_sdk.http.writing import Message

MAX_REDIRECTS = 20
REDIRECTS = frozenset({301, 302, 303, 307, 308})

_LOCATION = re.compile(rb"\n(?i:location):([^\r\n]*)")
_ASCII = bytes(range(0x21, 0x7F))
# Any header of the user's own may hold a secret, so another origin gets only those known to hold none.
_PUBLIC = frozenset({"accept", "accept-encoding", "accept-language", "cache-control", "range", "user-agent"})
_ABOUT_THE_BODY = ("content-", "digest", "repr-digest", "expect")


def is_redirect(response: Response) -> bool:
    return response.status in REDIRECTS and _LOCATION.search(response.head) is not None


def redirected(sent: Message, response: Response) -> Message:
    """The request that follows `sent`, whose response is a redirect. An invalid Location is a ValueError."""
    url = _location(sent, response)
    method, fields, content = sent.method, sent.fields, sent.content
    if (response.status == 303 and method != "HEAD") or (response.status < 303 and method == "POST"):
        method, content = "GET", None
        fields = {name: line for name, line in fields.items() if not name.startswith(_ABOUT_THE_BODY)}
    if url.origin == sent.origin:
        return Message(method, url.origin, url.target, fields, content, sent.foreign)
    if content:
        raise RedirectRefused(
            f"{sent.origin} answered {response.status} to have the request's body sent elsewhere, "
            "but a body may hold a secret and never goes to another origin: send the request there yourself"
        )
    fields = {name: line for name, line in fields.items() if name in _PUBLIC}
    return Message(method, url.origin, url.target, fields, None, foreign=True)


def _location(sent: Message, response: Response) -> Url:
    places = {place.strip(b" \t") for place in _LOCATION.findall(response.head)}
    if len(places) > 1:
        raise ValueError("there are several")
    place = quote(places.pop(), safe=_ASCII)
    if place.startswith("/") and not place.startswith("//") and "/." not in place:
        # This common case has nothing to resolve, and `urljoin` is slow.
        return parse_url(sent.origin.url + place)
    try:
        return parse_url(urljoin(sent.origin.url + sent.target, place))
    except ValueError:
        # Its message may quote the URL, which may hold a token.
        raise ValueError("it is not an http:// or https:// URL with a valid host and port") from None
