"""Collects the JavaScript that a Benchmark's workers need: the workspace's files, and packages to install."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from paceline.cli.caliper import requires
from paceline_sdk.shared.caliper import CONNECTORS, CORE, is_path
from paceline_sdk.shared.limits import BUNDLE_UNPACKED_BYTES

# `caliper bind` installs these, and the connector requires them without depending on them.
_BOUND = {
    "ethereum": ("web3",),
    "fabric": ("@hyperledger/fabric-gateway", "@grpc/grpc-js", "fabric-network", "fabric-client"),
}
_FROM_A_FOLDER = re.compile(r"(file|link|workspace):|[.~]*/")
_FROM_ELSEWHERE = re.compile(r"[:/]")


@dataclass
class Scripts:
    workspace: Path
    files: dict[Path, bytes] = field(default_factory=dict)
    packages: dict[str, str] = field(default_factory=dict)
    """The version of each package that is to come from a registry."""
    computed: dict[Path, int] = field(default_factory=dict)
    """The line at which a file requires something whose name is known only when it runs."""

    def add(self, name: str) -> list[Path]:
        """Add a module, a connector or a rate controller, and return its files. Raises OSError."""
        for package in (CORE, *_BOUND.get(name, ())):
            self._package(package, self.workspace)
        if is_path(name):
            pending = requires.files_of(self.workspace / name)
        else:
            pending = self._package(CONNECTORS.get(name, name.rstrip("/")), self.workspace)
        found: list[Path] = []
        while pending:
            if (file := pending.pop()) not in found:
                found.append(file)
                pending += self._required_by(file)
        return found

    def _required_by(self, file: Path) -> list[Path]:
        if file not in self.files:
            with file.open("rb") as stream:
                self.files[file] = stream.read(BUNDLE_UNPACKED_BYTES + 1)
        if file.suffix in (".json", ".node"):
            return []
        requests, line = requires.requests_in(self.files[file].decode(errors="replace"))
        if line:
            self.computed[file] = line
        found = []
        for request in requests:
            if request.startswith("."):
                found += requires.files_of(file.parent / request)
            else:
                found += self._package(request, Path(os.path.realpath(file.parent)))
        return found

    def _package(self, request: str, folder: Path) -> list[Path]:
        """Note the package. If it is the user's own, which no registry has, return the files to pack."""
        if (name := requires.package_of(request)) is None:
            return []
        manifest = requires.read_manifest(self.workspace)
        listed = (manifest.get(each) for each in ("dependencies", "devDependencies"))
        declared = next((str(each[name]) for each in listed if isinstance(each, dict) and name in each), "")
        found = requires.installed(name, folder) or requires.installed(name, self.workspace)
        if found and found.is_relative_to(self.workspace):
            is_linked = found.is_symlink() and "node_modules" not in found.resolve().parts
            if is_linked or _FROM_A_FOLDER.match(declared):
                inside = request.removeprefix(name).strip("/")
                return [*requires.files_of(found), *(requires.files_of(found / inside) if inside else ())]
        version = requires.read_manifest(found).get("version") if found else None
        if wanted := (declared if not version or _FROM_ELSEWHERE.search(declared) else version):
            self.packages.setdefault(name, str(wanted))
        return []
