"""Divides a network file, and the files that it names, between the bundle and the user's Secret."""

import contextlib
import copy
import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from paceline.api import limits
from paceline.api.spec.pod import RESERVED_PATH
from paceline.cli.caliper.network_file import NetworkFile, parse_document
from paceline.cli.manifests.yaml_reader import YamlError
from paceline_sdk.shared import caliper
from paceline_sdk.shared.limits import BUNDLE_UNPACKED_BYTES
from paceline_sdk.shared.templates import Place, put_at, texts_in
from paceline_sdk.shared.workload_arguments import PRIVATE_KEY

_KEY_ENDINGS = (".key", ".der", ".p8", ".p12", ".pfx", ".jks", ".env")
# Code has hashes as often as keys.
_CODE = (".js", ".cjs", ".mjs", ".ts", ".sol", ".go")
_STRUCTURED = (".json", ".yaml", ".yml")
_OUTSIDE = "outside-the-workspace"
_LONGEST_PATH = 1024


def holds_a_key(path: Path, content: bytes) -> bool:
    text = content.decode(json.detect_encoding(content), errors="replace")
    if path.name.endswith(_KEY_ENDINGS) or PRIVATE_KEY.search(text):
        return True
    if path.suffix not in (*_CODE, *_STRUCTURED):
        return caliper.HEX_KEY.search(text) is not None
    document = _document_in(path, content)
    has_secret = any(not caliper.names_a_file(place) for place, _ in caliper.secrets_in(document))
    return has_secret or any(place[-1:] == ("ciphertext",) for place, _ in texts_in(document))


def _document_in(path: Path, content: bytes) -> object:
    with contextlib.suppress(ValueError, RecursionError, YamlError):
        if path.suffix == ".json":
            return json.loads(content)
        if path.suffix in _STRUCTURED and len(content) <= limits.MANIFEST_BYTES:
            return parse_document(content)[1]
    return None


@dataclass
class NetworkPacker:
    workspace: Path
    files: dict[str, bytes] = field(default_factory=dict)
    """What to pack, by its path in the bundle."""
    secret_files: dict[str, Path] = field(default_factory=dict)
    """What the user must put in a Secret, by its path in that Secret's volume."""
    missing: list[str] = field(default_factory=list)
    """The relative paths that lead to nothing. An absolute one may be meant for the image or a volume."""
    unchanged: list[Path] = field(default_factory=list)
    """The files in the Secret that name others by paths which a cluster lacks."""
    _moved: dict[Path, str] = field(default_factory=dict)

    def add(self, network: NetworkFile) -> None:
        """Raises OSError."""
        document = copy.deepcopy(network.document)
        for place in self._relocate(document):
            put_at(document, place, caliper.FROM_SECRET)
            self.secret_files[f"{caliper.SECRET_NETWORK}/{network.name}"] = self.workspace / network.name
        # Even a file that needs no change may have a key in a comment.
        self.files[network.name] = json.dumps(document, indent=2).encode()

    def _relocate(self, document: object) -> list[Place]:
        """Give each file that it names its path on a cluster. Returns the places of its other secrets."""
        secrets = dict(caliper.secrets_in(document))
        for place, text in list(texts_in(document)):
            if caliper.is_command(place) or place == ("caliper", "blockchain") or len(text) > _LONGEST_PATH:
                continue
            path = Path(os.path.normpath(self.workspace / text.replace("\0", "")))
            # Unlike Path's methods, these never raise for a text that is no path at all.
            is_wallet = place in secrets and (caliper.names_a_file(place) or "/" in text)
            is_folder = is_wallet and os.path.isdir(path) and not self.workspace.is_relative_to(path)  # noqa: PTH112
            if is_folder or os.path.isfile(path):  # noqa: PTH113
                moved = self._place(path, is_secret=secrets.pop(place, None) is not None)
                put_at(document, place, text if moved == os.path.normpath(text) else moved)
            elif caliper.names_a_file(place) and not PRIVATE_KEY.search(text):
                secrets.pop(place, None)
                self.missing += [] if text.startswith("/") or "$(" in text or os.path.isdir(path) else [text]  # noqa: PTH112
        return list(secrets)

    def _place(self, path: Path, *, is_secret: bool) -> str:
        """Put a file or a folder in the bundle or the Secret, and return its path on a cluster."""
        if path in self._moved:
            return self._moved[path]
        own = f"{len(self._moved) + 1}/{path.name}"
        content = b"" if is_secret else _read(path)
        if is_secret := is_secret or holds_a_key(path, content):
            files = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
            self.secret_files |= {str(Path(own, each.relative_to(path))): each for each in files}
            name = f"{RESERVED_PATH}/{caliper.SECRET_FOLDER}/{own}"
        elif path.is_relative_to(self.workspace):
            name = path.relative_to(self.workspace).as_posix()
        else:
            name = f"{_OUTSIDE}/{own}"
        self._moved[path] = name
        # A connection profile, for one, names files too.
        written = _document_in(path, content)
        self._relocate(document := copy.deepcopy(written) if isinstance(written, dict) else {})
        is_changed = bool(document) and document != written
        if not is_secret:
            self.files[name] = json.dumps(document, indent=2).encode() if is_changed else content
        elif is_changed:
            self.unchanged.append(path)
        return name


def _read(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(BUNDLE_UNPACKED_BYTES + 1)
