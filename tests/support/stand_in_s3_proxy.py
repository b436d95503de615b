"""A stand-in for what goes wrong between a client and an object store. The server behind it is real."""

import contextlib
import hashlib
import http.client
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_FULL = b"<Error><Code>InsufficientStorage</Code><Message>No space is left in the store.</Message></Error>"
_PER_CONNECTION = {"connection", "content-length", "transfer-encoding", "expect"}


class FaultyProxy:
    """Passes requests on, until one of its faults is switched on. `heal` switches that off.

    A fault applies to the requests whose line, such as "PUT /bucket/key?partNumber=2", has a match of
    the regular expression `only`. It spares the first `after` of those, and ends after `times`.
    """

    def __init__(self, port):
        self.target_port = port
        self.requests = []
        """Every request's line."""
        self.faulted = []
        """The lines of those that a fault applied to."""
        self._lock = threading.Lock()
        self._fault = None
        self._healed = threading.Event()
        self._servers = []

    def down(self, only="", **when):
        """Closes connections without an answer."""
        self._set(_Request.drop, only, **when)

    def slow(self, seconds=None, only="", **when):
        """Holds each request for that long. Without a time it is held until `heal`, and then dropped."""

        def delay(request):
            healed.wait(seconds)
            request.drop() if seconds is None else request.forward()

        healed = threading.Event()
        self._set(delay, only, healed=healed, **when)

    def full(self, only="^(PUT|POST) ", **when):
        """Refuses writes with status 507."""
        self._set(lambda request: request.answer(507, [], _FULL), only, **when)

    def refuse_credentials(self, only="", **when):
        """Spoils the signature, so that the real server refuses it."""
        self._set(_Request.spoil_signature, only, **when)

    def lose_part(self, only="^PUT ", times=1, **when):
        """Says that a write succeeded, and does not pass it on. It may be a part or a whole object."""
        self._set(_Request.pretend, only, times=times, **when)

    def lose_answer(self, only="^PUT ", times=1, **when):
        """Passes a request on, and closes the connection in place of the answer."""
        self._set(_Request.forward_and_drop, only, times=times, **when)

    def heal(self):
        with self._lock:
            self._fault = None
            self._healed.set()

    def serve(self, listener):
        """Serves a listening socket until `close`, and returns its URL."""
        server = _Server(listener.getsockname(), _Request, bind_and_activate=False)
        server.socket.close()
        server.socket, server.proxy = listener, self
        self._servers.append(server)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        return "http://{}:{}".format(*listener.getsockname())

    def close(self):
        self.heal()
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def treatment(self, line):
        with self._lock:
            self.requests.append(line)
            if self._fault and re.search(self._only, line):
                self._matches += 1
                if self._matches > 0 and (self._times is None or self._matches <= self._times):
                    self.faulted.append(line)
                    return self._fault
        return _Request.forward

    def _set(self, fault, only, after=0, times=None, healed=None):
        self.heal()
        with self._lock:
            self._fault, self._only, self._matches, self._times = fault, only, -after, times
            self._healed = healed or threading.Event()


class _Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        """Clients that give up or are killed are what these tests are about."""


class _Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        length = int(self.headers.get("Content-Length", 0))
        self.body = self.rfile.read(length)
        if len(self.body) < length:
            self.drop()
        else:
            self.server.proxy.treatment(f"{self.command} {self.path}")(self)

    do_HEAD = do_PUT = do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass

    def drop(self):
        self.close_connection = True
        with contextlib.suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)

    def pretend(self):
        self.answer(200, [("ETag", f'"{hashlib.md5(self.body).hexdigest()}"')], b"")

    def spoil_signature(self):
        spoiled = re.sub("Signature=.*", "Signature=" + "0" * 64, self.headers["Authorization"])
        self.headers.replace_header("Authorization", spoiled)
        self.forward()

    def forward(self):
        self.answer(*self._ask())

    def forward_and_drop(self):
        self._ask()
        self.drop()

    def answer(self, status, headers, body):
        self.send_response_only(status)
        length = dict(headers).get("Content-Length", 0) if self.command == "HEAD" else len(body)
        for name, value in headers:
            if name.lower() not in _PER_CONNECTION:
                self.send_header(name, value)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def _ask(self):
        # The Host header is signed, so it stays the proxy's.
        peer = http.client.HTTPConnection("127.0.0.1", self.server.proxy.target_port)
        with contextlib.closing(peer):
            peer.request(self.command, self.path, self.body or None, dict(self.headers))
            answer = peer.getresponse()
            return answer.status, answer.getheaders(), answer.read()
