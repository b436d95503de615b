"""Object stores, for archives and remote caches: S3, Google Cloud Storage, Azure, or a folder.

This is the only module that uses obstore, and it imports it only when a store is opened. So the operator can
check a URL, and a worker that uses no store needs no library. Credentials come from the provider's usual
environment variables, or from the identity of the pod or machine.
"""

import contextlib
import math
import os
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote, urlsplit

Cause = Literal[
    "down", "slow", "full", "refused", "no-bucket", "missing", "exists", "too-large", "invalid", "failed"
]

TIMEOUT_VARIABLE = "PACELINE_STORE_TIMEOUT"
DEFAULT_TIMEOUT = 60.0
"""Seconds for one request."""
MAX_URL_LENGTH = 512

_FORMS = "s3://BUCKET/PATH, gs://BUCKET/PATH, az://CONTAINER/PATH or file:///FOLDER"
_SETTINGS = {
    "s3": r"AWS_(ENDPOINT(_URL(_S3)?)?|ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|(DEFAULT_)?REGION)",
    "az": r"AZURE_(STORAGE_)?(ENDPOINT|ACCOUNT_NAME|ACCOUNT_KEY)",
}
_PHRASES: dict[Cause, str] = {
    "down": "the store is down or cannot be reached",
    "slow": "the store is too slow",
    "full": "the store is full",
    "refused": "the store refused the credentials",
    "no-bucket": "the store has no such bucket",
    "missing": "the object is missing",
    "exists": "the object exists already",
    "too-large": "the object is too large",
    "invalid": "the store's settings are not valid",
    "failed": "the store failed",
}
_ERROR_CODES: dict[Cause, str] = {
    "no-bucket": "NoSuchBucket|ContainerNotFound",
    "full": ".*(Quota|StorageFull|InsufficientStorage|NoSpace).*",
    "slow": "SlowDown|RequestTimeout|ServerBusy|OperationTimedOut",
    "refused": "ExpiredToken|InvalidToken|InvalidAccessKeyId|AuthorizationHeaderMalformed",
}
_STATUSES: dict[int, Cause] = {
    401: "refused", 403: "refused", 404: "missing", 408: "slow", 429: "slow",
    502: "down", 503: "down", 504: "slow", 507: "full",
}  # fmt: skip


class StoreError(Exception):
    """A request to a store has failed. The text names the object and the cause, and holds no credential."""

    def __init__(self, cause: Cause, place: str, detail: str = "") -> None:
        super().__init__(f"{place}: {_PHRASES[cause]}" + (f" ({detail})" if detail else ""))
        self.cause: Cause = cause


class ObjectInfo(NamedTuple):
    key: str
    size: int
    modified: datetime


def check_url(url: str) -> str:
    """Return a store's URL without a slash at its end, or raise ValueError.

    The error never repeats the URL, which may hold a password.
    """
    if len(url) > MAX_URL_LENGTH or not url.isprintable():
        raise ValueError(f"a store's URL has at most {MAX_URL_LENGTH} characters, all of them printable")
    match = re.fullmatch(r"(s3|gs|az|file)://([^/]*)(.*)", url)
    if not match:
        raise ValueError(f"a store's URL is {_FORMS}")
    scheme, bucket, path = match.groups()
    if re.search("[@:]", bucket) or re.search("[?#]", url):
        raise ValueError(
            "a store's URL holds no credentials, port or query. Give those in the provider's environment "
            "variables, such as AWS_ACCESS_KEY_ID and AWS_ENDPOINT_URL"
        )
    if scheme == "file" and (bucket or not path.strip("/")):
        raise ValueError("a file URL names a folder by its whole path, with three slashes: file:///FOLDER")
    if scheme != "file" and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", bucket):
        raise ValueError(f"a store's URL starts with a bucket's name: {_FORMS}")
    if {"", ".", ".."} & set(unquote(path).rstrip("/").split("/")[1:]) or "\0" in unquote(path):
        raise ValueError("the path in a store's URL has no part that is empty, '.' or '..'")
    return url.rstrip("/")


def to_url(location: str | Path) -> str:
    """Return the checked URL of what a command line names: a URL, or the path of a folder."""
    # A URL that lacks a slash must not become a folder called `s3:`.
    if isinstance(location, str) and re.search(r"://|^(s3|gs|az|file):", location, re.IGNORECASE):
        return check_url(location)
    if not str(location):
        raise ValueError(f"a store is a folder's path, or {_FORMS}")
    return check_url(Path(location).expanduser().resolve().as_uri())


def folder_of(url: str) -> Path | None:
    """Return the folder that a file URL names, or None for another kind of URL."""
    return Path(unquote(urlsplit(url).path)) if url.startswith("file://") else None


class Store:
    """The objects below one URL, by keys such as `runs/1/result.json`. Threads may share a store.

    An object appears whole or not at all. A request is tried up to `retries` more times, but not once
    `timeout` has passed, so it fails within about twice that. Every failure is a StoreError.
    """

    def __init__(self, url: str, *, timeout: float | None = None, retries: int = 3) -> None:
        self.url = check_url(url)
        self._timeout = timeout or _timeout_from_environment(self.url)
        self._retries = retries
        self._folder = folder_of(self.url)
        self._opened: Any = None

    def put(self, key: str, content: bytes | Path, *, create_only: bool = False) -> None:
        """Write an object. A large file goes in parts, unless `create_only` is set.

        With `create_only`, an object that exists is left alone, and the error's cause is `exists`.
        """
        with self._errors(key):
            if self._folder:
                self._folder.mkdir(parents=True, exist_ok=True)
            self._client().put(
                key,
                content,
                mode="create" if create_only else "overwrite",
                use_multipart=None if isinstance(content, Path) and not create_only else False,
                max_concurrency=4,
            )

    def get(self, key: str) -> bytes:
        return bytes(self.get_buffer(key))

    def get_buffer(self, key: str, limit: float = math.inf) -> memoryview:
        """Read an object of at most `limit` bytes, without the copy that `get` makes."""
        with self._errors(key):
            answer = self._client().get(key)
            if answer.meta["size"] > limit:
                raise StoreError("too-large", f"{self.url}/{key}")
            return memoryview(answer.bytes())

    def get_range(self, key: str, start: int, length: int) -> bytes:
        with self._errors(key):
            return bytes(self._client().get_range(key, start=start, length=length))

    def head(self, key: str) -> ObjectInfo | None:
        """Return an object's size and age, or None if it is missing, or its bucket is."""
        with _unless_missing(), self._errors(key):
            return _info(self._client().head(key))
        return None

    def objects(self, prefix: str = "") -> Iterator[ObjectInfo]:
        """Yield every object below a prefix of whole path parts, page by page and in no fixed order."""
        if self._has_no_folder():
            return
        with self._errors(prefix):
            for page in self._client().list(prefix or None, chunk_size=1000):
                yield from map(_info, page)

    def folders(self, prefix: str = "") -> list[str]:
        """Return the sorted names of the folders directly below a prefix."""
        if self._has_no_folder():
            return []
        with self._errors(prefix):
            found = self._client().list_with_delimiter(prefix or None)["common_prefixes"]
        return sorted(path.rpartition("/")[2] for path in found)

    def delete(self, keys: Iterable[str]) -> None:
        """Delete objects one by one, in the order given. One that is missing is no error."""
        for key in keys:
            with _unless_missing(), self._errors(key):
                self._client().delete(key)

    def require_folder(self) -> None:
        """A folder is made by the first write. To a command that only reads, a missing one is a mistake."""
        if self._has_no_folder():
            raise StoreError("invalid", self.url, "the folder does not exist")

    def _has_no_folder(self) -> bool:
        with self._errors(""):
            return self._folder is not None and not self._folder.exists()

    def _client(self) -> Any:
        if self._opened is None:
            self._opened = self._open()
        return self._opened

    def _open(self) -> Any:
        try:
            from obstore import store
        except ImportError:
            raise StoreError("invalid", self.url, "the obstore package is not installed") from None
        if self._folder:
            self._folder.stat()
            return store.LocalStore(self._folder, automatic_cleanup=True)
        _check_variables(self.url)
        timeout = timedelta(seconds=self._timeout)
        return store.from_url(
            self.url,
            # Only an endpoint that the user has set can be plain HTTP.
            client_options={"allow_http": True, "timeout": timeout, "connect_timeout": timedelta(seconds=10)},
            retry_config={"max_retries": self._retries, "retry_timeout": timeout},
        )

    @contextlib.contextmanager
    def _errors(self, key: str) -> Iterator[None]:
        try:
            yield
        except StoreError:
            raise
        except BaseException as error:
            # obstore panics at some bad settings, and its panic is no Exception.
            if type(error).__name__ == "PanicException":
                raise StoreError("invalid", self.url, "check the endpoint") from None
            if not isinstance(error, Exception):
                raise
            cause, detail = _explain(error, self._timeout)
            raise StoreError(cause, f"{self.url}/{key}".rstrip("/"), detail) from None


@contextlib.contextmanager
def _unless_missing() -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        if error.cause != "missing":
            raise


def _info(meta: Any) -> ObjectInfo:
    return ObjectInfo(meta["path"], meta["size"], meta["last_modified"])


def _check_variables(url: str) -> None:
    """obstore panics at these mistakes, or sends them on, and names no variable."""
    for name, value in os.environ.items():
        if not re.fullmatch(_SETTINGS.get(url[:2], ""), name):
            continue
        if re.search(r"\s", value):
            raise StoreError("invalid", url, f"{name} has a space or a line break in it")
        if "ENDPOINT" in name and not re.match(r"https?://[^/]", value):
            raise StoreError("invalid", url, f"{name} must start with http:// or https://")


def _timeout_from_environment(url: str) -> float:
    with contextlib.suppress(ValueError):
        seconds = float(os.environ.get(TIMEOUT_VARIABLE) or DEFAULT_TIMEOUT)
        if math.isfinite(seconds) and 0 < seconds <= 3600:
            return seconds
    raise StoreError("invalid", url, f"{TIMEOUT_VARIABLE} must be a number of seconds, up to 3600")


def _explain(error: BaseException, timeout: float) -> tuple[Cause, str]:
    """Return the cause of an error, and a detail that is safe to show.

    A server's answer may repeat the request's signature or token, so only its status and code are kept.
    """
    text, _, debug = str(error).partition("\n\nDebug source:")
    if type(error).__name__ in ("AlreadyExistsError", "PreconditionError"):
        return "exists", ""
    if answer := re.search(r"status code: (\d{3})", text):
        code = found[1] if (found := re.search(r"<Code>(\w{1,60})</Code>", text)) else ""
        by_code = (cause for cause, codes in _ERROR_CODES.items() if re.fullmatch(codes, code))
        return next(by_code, _STATUSES.get(int(answer[1]), "failed")), f"HTTP {answer[1]} {code}".strip()
    if "HTTP error" in text:
        if re.search(r"/latest/api/token|computeMetadata|/metadata/identity", text):
            return "refused", "none are set in the environment, and no identity was found"
        if "kind: Connect" not in debug and re.search("Timeout|TimedOut", debug):
            return "slow", f"no whole answer in {timeout:g} s"
        known = re.search(r"Connection refused|dns error|InvalidCertificate|\w+ unreachable|TimedOut", debug)
        return "down", known[0] if known else "the connection failed"
    if isinstance(error, FileNotFoundError):
        return "missing", ""
    number = found[1] if (found := re.search(r"(?:os error|Errno) (\d+)", text)) else ""
    if number:
        reason = os.strerror(int(number))
        return ("full" if re.search("space|quota", reason) else "failed"), reason
    return "failed", re.sub(r"(?<=://)[^/\s]*@|\?\S*", "", text.partition("\n")[0])[:200]
