"""A system's HTTP readiness check, for where there is no kubelet to make it."""

import re

PROBE_TIMEOUT = 10


def http_probe(host: str, port: int, path: str) -> bytes:
    return f"GET {path} HTTP/1.1\r\nHost: {host}:{port}\r\nConnection: close\r\n\r\n".encode()


def is_success(response: bytes) -> bool:
    """As for the kubelet, that is a 2xx or 3xx status."""
    return bool(re.match(rb"HTTP/\S+ [23]\d\d", response))
