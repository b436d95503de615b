"""Builds the TLS settings that say which servers are trusted, and who the client is."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn

if TYPE_CHECKING:
    from ssl import SSLContext

Pem = str | os.PathLike[str]
"""PEM text, or the path of a file that holds it."""

_SERVER_NAME = re.compile(
    r"(?:[A-Za-z0-9_-]{1,63}\.)*[A-Za-z0-9_-]{1,63}|(?:[0-9A-Fa-f]{0,4}:){2,7}[0-9A-Fa-f]{0,4}"
)


class TlsSettings(NamedTuple):
    ca: Pem | None
    verify: bool
    cert: Pem | None
    key: Pem | None
    server_name: str | None
    http2: bool

    def context(self) -> "SSLContext":
        context = tls_context(self.ca, self.verify)
        if self.http2:
            # With http/1.1 in the list, a server without HTTP/2 says so instead of ending the handshake.
            context.set_alpn_protocols(["h2", "http/1.1"])
        if self.cert is not None:
            load_certificate(context, self.cert, self.key)
        return context


def check_server_name(argument: str, name: object) -> None:
    if not isinstance(name, str) or len(name) > 253 or not _SERVER_NAME.fullmatch(name):
        raise ValueError(
            f"{argument} must be a host's name in ASCII, with no scheme or port, not {name!r:.80}"
        )


def is_pem(ca: object) -> bool:
    return isinstance(ca, str) and "-----BEGIN" in ca


def tls_context(ca: str | os.PathLike[str] | None, verify: bool) -> "SSLContext":
    # Imported here, so that plain HTTP works in a Python that was built without ssl.
    import ssl

    # `create_default_context` is avoided, because its strictness differs between versions of Python.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["http/1.1"])
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif ca is None:
        context.load_default_certs()
    else:
        # With this flag, it is enough to trust an intermediate CA.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        source = "ca" if is_pem(ca) else f"ca, the file {os.fspath(ca)!r:.100},"
        try:
            if is_pem(ca):
                # Comments in a bundle of certificates may hold any characters, but `cadata` takes only ASCII.
                context.load_verify_locations(cadata=str(ca).encode("ascii", "ignore").decode())
            else:
                context.load_verify_locations(cafile=ca)
        except (ssl.SSLError, ValueError):
            raise ValueError(f"{source} holds no valid certificate: give one in PEM format") from None
        except OSError as error:
            raise ValueError(
                f"{source} cannot be read ({error.strerror}): put it in `files`, or give the PEM text"
            ) from None
    return context


def load_certificate(context: "SSLContext", cert: Pem, key: Pem | None) -> None:
    """No message quotes `key`, since text that is taken for a path may be a damaged key."""
    import ssl

    with _as_file("cert", cert) as cert_file, _as_file("key", key or cert) as key_file:
        try:
            context.load_cert_chain(cert_file, key_file, _refuse_password)
        except ssl.SSLError as error:
            if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
                raise ValueError("key does not belong to the certificate in cert: give its own key") from None
            raise ValueError(
                "cert and key do not hold a certificate and a private key in PEM format"
            ) from None


@contextlib.contextmanager
def _as_file(argument: str, pem: Pem) -> Iterator[str]:
    """Python's ssl reads a key only from a file. On Linux, that file is never on a disk."""
    if not is_pem(pem):
        if not (os.access(pem, os.R_OK) and Path(pem).is_file()):
            raise ValueError(f"{argument} is neither PEM text nor the path of a file that can be read")
        yield os.fspath(pem)
    elif hasattr(os, "memfd_create") and Path("/proc/self/fd").is_dir():
        with os.fdopen(os.memfd_create(argument), "wb", buffering=0) as memory:
            memory.write(str(pem).encode("ascii", "ignore"))
            yield f"/proc/self/fd/{memory.fileno()}"
    else:
        import tempfile

        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(str(pem).encode("ascii", "ignore"))
            yield file.name


def _refuse_password() -> NoReturn:
    """Without this, OpenSSL would ask for the password on the terminal."""
    raise ValueError("key is encrypted: decrypt it with `openssl pkey`, and keep the result in a Secret")
