"""Three-step journeys per CPU-second, against the same script in k6 and Locust.

A user logs in with a form, gets a new cookie and a new cart, adds an item as JSON, and checks the total.
"""

import json
import threading
from collections import Counter
from collections.abc import Iterator
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

from benchmarks import generators, nginx
from benchmarks.efficiency import Peer, compare
from benchmarks.generators import IN_FLIGHT, Generator, Load
from benchmarks.processes import Failure
from benchmarks.table import Row, note

_STEPS = [
    {
        "name": "login",
        "url": "/login",
        "form": {"user": "ann", "password": "open sesame"},
        "extract": {"cart": "cart.id"},
    },
    {"name": "add", "url": "/carts/$(vars.cart)", "body": {"item": 7}, "expectStatus": 201},
    {"name": "view", "url": "/carts/$(vars.cart)", "expect": {"total": 1}},
]
# A cart is served only with the cookie of the login that named it, so no tool can skip either.
_SHOP = """
default_type application/json;
location = /login {
  add_header Set-Cookie "session=$request_id; Path=/; HttpOnly";
  return 200 '{"user": "ann", "cart": {"id": "$request_id", "items": []}}';
}
location /carts/ {
  if ($uri != "/carts/$cookie_session") { return 403; }
  if ($request_method = POST) { return 201 '{"total": 1}'; }
  return 200 '{"id": "$cookie_session", "items": [{"item": 7, "price": 250}], "total": 1}';
}
"""
_CART = "/carts/c1"
_REQUESTS = {
    "POST /login application/x-www-form-urlencoded [('password', 'open sesame'), ('user', 'ann')]",
    f"POST {_CART} application/json {{'item': 7}} session=c1",
    f"GET {_CART} session=c1",
}


def _paceline(scratch: Path, url: str | None, seconds: int) -> Load:
    workload = {"module": "paceline_sdk.http:Journey", "arguments": {"baseUrl": url, "steps": _STEPS}}
    return generators.paceline_round(
        scratch, {"txDuration": seconds, "users": IN_FLIGHT, "workload": workload}
    )


def _locust(scratch: Path, url: str | None, seconds: int) -> Load:
    requests = generators.locust(scratch, url, seconds, "Journey")
    return requests._replace(operations=requests.operations // len(_STEPS))


_PEERS = [
    Peer("k6", partial(generators.k6, script="k6_journey.js"), 2.5),
    Peer("Locust FastHttpUser", _locust, 4),
]


def measure(scratch: Path, quick: bool) -> Iterator[Row]:
    for name, generator, _ in [Peer("Paceline", _paceline, 1), *_PEERS]:
        _check_work(name, generator, scratch)
    with nginx.serving(scratch, _SHOP) as url:
        yield from compare(
            "three-step journeys per CPU-second", scratch, url, _PEERS, 1 if quick else 5, _paceline
        )


def _check_work(name: str, generator: Generator, scratch: Path) -> None:
    """Refuse a tool that sends other requests than the rest, or counts journeys that it did not make."""
    with _RecordingShop() as shop:
        threading.Thread(target=shop.serve_forever, daemon=True).start()
        try:
            journeys = generator(scratch, f"http://127.0.0.1:{shop.server_port}/", 3).operations
        finally:
            shop.shutdown()
    counts = Counter(shop.requests)
    # A user may be in the middle of a journey when the time is up.
    if counts.keys() != _REQUESTS or any(abs(count - journeys) > IN_FLIGHT for count in counts.values()):
        raise Failure(f"{name} counted {journeys} journeys, but sent {dict(counts)}")
    note(f"{name} sent the three requests for each of its {journeys} journeys")


class _RecordingShop(ThreadingHTTPServer):
    """A stand-in for the shop that notes what each request means, however a tool spells it."""

    request_queue_size = 2 * IN_FLIGHT

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Recorder)
        self.requests: list[str] = []

    def handle_error(self, *_: object) -> None:
        """A tool drops its connections when its time is up."""


class _Recorder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: _RecordingShop

    def do_GET(self) -> None:
        media = self.headers.get("Content-Type", "").partition(";")[0]
        text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        body = text and (json.loads(text) if media == "application/json" else sorted(parse_qsl(text)))
        is_login = self.path == "/login"
        cookie = "" if is_login else self.headers.get("Cookie", "")
        self.server.requests.append(
            " ".join(map(str, filter(None, [self.command, self.path, media, body, cookie])))
        )
        status = 201 if self.command == "POST" and not is_login else 200
        answer = '{"cart": {"id": "c1"}, "total": 1}'
        head = f"HTTP/1.1 {status} OK\r\nSet-Cookie: session=c1; Path=/\r\nContent-Length: {len(answer)}"
        self.wfile.write(f"{head}\r\n\r\n{answer}".encode())

    do_POST = do_GET
