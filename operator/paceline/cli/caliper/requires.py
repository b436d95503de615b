"""Finds the files and the packages that JavaScript files require. None of them is run."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from paceline.api.base import Json
from paceline_sdk.shared.caliper import node_modules_of

_REQUEST = re.compile(
    r"""(?<![\w$.])(?:(?:require(?:\.resolve)?|import)\s*+\(\s*+|from\s*+|import\s++)"""
    r"""(?P<quote>['"`])(?P<request>(?:(?!\$\{)[^'"`\\\n]){1,500}+)(?P=quote)(?!\s*+\+)"""
)
_CALL = re.compile(r"(?<![\w$.])require\s*+\(")
# A require in a comment of another form is followed too, which at worst packs a file too many.
_COMMENT_LINE = re.compile(r"^[ \t]*+(//|/?\*(?!.*\*/\s*+\S)).*", re.MULTILINE)
# Each of these is built into Node, and is also an npm package that a workspace may have for a browser.
_BUILT_IN = frozenset(
    [
        "assert",
        "buffer",
        "console",
        "constants",
        "crypto",
        "domain",
        "events",
        "fs",
        "http",
        "https",
        "net",
        "os",
        "path",
        "process",
        "punycode",
        "querystring",
        "stream",
        "string_decoder",
        "timers",
        "tls",
        "tty",
        "url",
        "util",
        "vm",
        "zlib",
    ]
)


def requests_in(source: str) -> tuple[list[str], int | None]:
    """What the source requires by name, and the line of its first `require` of something computed."""
    code = _COMMENT_LINE.sub("", source)
    named = {match.start(): match["request"] for match in _REQUEST.finditer(code)}
    computed = next((call.start() for call in _CALL.finditer(code) if call.start() not in named), None)
    return list(named.values()), None if computed is None else code.count("\n", 0, computed) + 1


def package_of(request: str) -> str | None:
    """None for a path, and for a module of Node's own."""
    name = "/".join(request.split("/")[: 2 if request.startswith("@") else 1])
    return None if request.startswith((".", "/", "#", "node:")) or name in _BUILT_IN else name


def files_of(path: Path) -> list[Path]:
    """The file that `require` takes for this path, after the package.json that leads to it."""
    path = Path(os.path.normpath(path))
    for each in (Path(f"{path}{ending}") for ending in ("", ".js", ".json", ".node")):
        if os.path.isfile(each):  # noqa: PTH113 (never raises)
            return [each]
    if not os.path.isdir(path):  # noqa: PTH112
        return []
    manifest, main = path / "package.json", read_manifest(path).get("main")
    named = Path(os.path.normpath(path / main)) if isinstance(main, str) else path
    found = (files_of(named) if path in named.parents else []) or files_of(path / "index")
    return [manifest, *found] if manifest.is_file() else found


def installed(name: str, folder: Path) -> Path | None:
    """The folder of the package that a file in this folder gets."""
    return next(_folders_of(name, folder), None)


def _folders_of(name: str, folder: Path) -> Iterator[Path]:
    return (each / name for each in node_modules_of(folder) if (each / name).is_dir())


def read_manifest(folder: Path) -> Json:
    """A package.json. If it is missing or damaged, Node says so when it needs the file."""
    with contextlib.suppress(OSError, ValueError):
        if isinstance(manifest := json.loads((folder / "package.json").read_bytes()), dict):
            return manifest
    return {}
