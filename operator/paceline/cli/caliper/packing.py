"""Completes a Benchmark or a suite that has `caliper`: its workspace, its files, its packages and its Secret.

A local run uses the workspace in place. Its files are packed all the same, so that its result has their hash.
"""

import os
import posixpath
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from paceline.api.base import Json
from paceline.api.fields import FieldPath, suggestion
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.caliper import Caliper
from paceline.api.spec.rates import modules_named
from paceline.api.validation import Invalid, Problem
from paceline.cli.caliper import traps
from paceline.cli.caliper.network_file import NetworkFile, parse_network
from paceline.cli.caliper.network_packing import NetworkPacker, holds_a_key
from paceline.cli.caliper.scripts import Scripts
from paceline.cli.manifests.bundler import Gathered, Patterns
from paceline.cli.manifests.documents import Document, read_content
from paceline.cli.manifests.include_patterns import SelectedFile
from paceline.cli.manifests.project import NetworkCommands, Project, Purpose
from paceline.cli.manifests.yaml_reader import YamlError
from paceline_sdk.shared.caliper import HEX_KEY, is_javascript, is_path, secrets_in
from paceline_sdk.shared.limits import BUNDLE_BYTES

_NETWORK: FieldPath = ("caliper", "networkConfig")
_LARGEST_KEY_FILE, _SHORTEST_KEY = 4 * 2**20, 16


class WorkspacePacker:
    """Works on one document. `holder` is the part of it that has `caliper`."""

    def __init__(
        self, project: Project, purpose: Purpose, document: Document, holder: Json, patterns: Patterns
    ) -> None:
        self._patterns = patterns
        self._project, self._document, self._holder = project, document, holder
        self._within = ("spec", "template", "spec") if document.kind == "BenchmarkSuite" else ("spec",)
        self._purpose, self._for_cluster = purpose, purpose in ("cluster", "render")
        self._problems: list[Problem] = []

    def gather(self, specs: Sequence[BenchmarkSpec]) -> Gathered | None:
        """The files for the bundle. `specs` has a suite's variants. Raises Invalid."""
        fields = self._holder["caliper"]
        if not isinstance(fields, dict) or "$(matrix." in (workspace := fields.get("workspace") or ""):
            problem = "only networkConfig, packages, settings and skip may come from the matrix"
            raise Invalid(Problem((*self._within, "caliper"), problem))
        if self._holder.get("bundle") or (self._for_cluster and workspace.startswith("/")):
            return None  # The files are packed already, or are in the image.
        root = self._document.folder = Path(os.path.normpath(self._document.folder / workspace))
        if not root.is_dir():
            raise Invalid(Problem((*self._within, "caliper", "workspace"), f"there is no folder {root}"))
        self._scripts, self._networks = Scripts(root), NetworkPacker(root)
        try:
            for spec in specs:
                self._add(spec)
        except OSError as error:
            self._refuse(("caliper",), f"{error.filename} cannot be read: {error.strerror}")
        files = dict(self._packable_scripts()) | self._networks.files
        if self._problems:
            raise Invalid(*dict.fromkeys(self._problems))
        if self._for_cluster:
            fields.pop("workspace", None)
            self._add_packages(fields, specs)
            self._add_secret(fields)
            for path in self._networks.missing:
                self._warn(_NETWORK, f"it names {path}, which does not exist, so workers will not get it")
        else:
            fields["workspace"] = str(root)
        # A local run needs no bundle, so no limit on its size may stop one.
        fits = self._for_cluster or sum(map(len, files.values())) <= BUNDLE_BYTES // 2
        return Gathered(files if fits else {}, self._is_withheld, (*self._within, "caliper"))

    def _is_withheld(self, file: SelectedFile) -> bool:
        """A file with a key is packed only by its exact name, and never if the network file names it."""
        if file.path.resolve() in map(Path.resolve, self._networks.secret_files.values()):
            return True
        is_checked = self._for_cluster and file.name not in self._patterns and file.size <= _LARGEST_KEY_FILE
        if is_checked and os.access(file.path, os.R_OK) and holds_a_key(file.path, file.path.read_bytes()):
            advice = "if that is no secret, name the file itself in include"
            self._project.warnings.append(f"{file.name} holds a private key, so it is not packed: {advice}")
            return True
        return False

    def _add(self, spec: BenchmarkSpec) -> None:
        assert spec.caliper
        if network := self._read_network(spec, spec.caliper):
            self._add_script(spec, _NETWORK, network.connector)
            self._project.warnings += traps.shared_key(spec, network)
            self._add_commands(network, spec.caliper)
        sources = {}
        for position, round_ in enumerate(spec.rounds):
            for load in filter(spec.caliper.hosts, spec.loads_of(round_)):
                place, module = ("rounds", position, *load.place), load.workload.module
                sources[module] = self._add_script(spec, (*place, "workload", "module"), module)
                for where, value in secrets_in(load.workload.arguments) if self._for_cluster else ():
                    advice = "in a manifest or with --set, write $(env.NAME), and set that from a Secret"
                    if len(value) >= _SHORTEST_KEY:
                        problem = f"this looks like a key, and will be stored in the cluster: {advice}"
                        self._warn((*place, "workload", "arguments", *where), problem)
                for controller in filter(is_javascript, modules_named(load.rate_control)):
                    self._add_script(spec, (*place, "rateControl", "type"), controller)
        for place, message in traps.changed_worker_count(spec, sources):
            self._warn(place, message)

    def _read_network(self, spec: BenchmarkSpec, caliper: Caliper) -> NetworkFile | None:
        name = posixpath.normpath(caliper.network_config)
        path = self._document.folder / name
        if name not in spec.files and not path.is_file():
            self._note_missing(spec, _NETWORK, name)
            return None
        try:
            network = parse_network(
                name, spec.files[name].encode() if name in spec.files else read_content(str(path))
            )
        except YamlError as error:
            self._refuse(_NETWORK, f"{name}:{error.line}: {error}")
            return None
        if problems := list(network.problems(spec)):
            for problem in problems:
                self._refuse(_NETWORK, problem)
            return None
        if name in spec.files:
            for place, _ in secrets_in(network.document) if self._for_cluster else ():
                advice = "write $(env.NAME), and set that from a Secret in workers.pod.env"
                self._refuse(_NETWORK, f"{network.locate(place)} would be stored in the cluster: {advice}")
        elif not name.startswith(("/", "../")):
            self._networks.add(network)
        elif self._for_cluster:
            self._refuse(_NETWORK, _outside(name))
        return network

    def _add_script(self, spec: BenchmarkSpec, place: FieldPath, name: str) -> str:
        """Returns the code of all its files."""
        if (inline := spec.files.get(posixpath.normpath(name))) is not None:
            return inline
        files = self._scripts.add(name)
        if not files and is_path(name):
            self._note_missing(spec, place, name)
        return "\n".join(self._scripts.files[file].decode(errors="replace") for file in files)

    def _note_missing(self, spec: BenchmarkSpec, place: FieldPath, name: str) -> None:
        if not (spec.files_from or (name.startswith("/") and self._purpose != "local")):
            folder = (self._document.folder / name).parent
            near = [posixpath.join(posixpath.dirname(name), each.name) for each in folder.glob("*")]
            self._refuse(place, f"the workspace has no file {name}{suggestion(name, near, 0.8)}")

    def _packable_scripts(self) -> Iterator[tuple[str, bytes]]:
        root = self._document.folder
        for path, content in self._scripts.files.items():
            name = Path(os.path.relpath(path, root)).as_posix()
            if name in self._networks.files or name in self._patterns:
                continue
            if name.startswith("../"):
                problem = _outside(name)
            elif holds_a_key(path, content):
                advice = "read the key from a variable that workers.pod.env sets from a Secret"
                problem = f"{name} holds a private key or a password, so it is not packed: {advice}"
                problem += ", or if that is no secret, name the file in include"
            else:
                yield name, content
                if (
                    self._for_cluster
                    and path.suffix != ".json"
                    and HEX_KEY.search(content.decode(errors="replace"))
                ):
                    self._project.warnings.append(
                        f"{name} is packed, and has 64 hexadecimal digits that may be a key"
                    )
                if self._for_cluster and (line := self._scripts.computed.get(path)):
                    advice = "what it requires here cannot be found without running it: add that to include"
                    self._project.warnings.append(f"{name}:{line}: {advice}")
                continue
            if self._for_cluster:
                self._refuse(("caliper",), problem)

    def _add_commands(self, network: NetworkFile, caliper: Caliper) -> None:
        start, end = (
            None if step in (caliper.skip or ()) else network.command(step) for step in ("start", "end")
        )
        commands = NetworkCommands(self._document.folder, start, end)
        known = self._project.commands.setdefault(self._document.name, [])
        if (start or end) and commands not in known:
            known.append(commands)
            if self._purpose == "render":
                advice = "runs only with `paceline run`: run it yourself around the Benchmark"
                self._project.warnings.append(f"{network.locate(('caliper', 'command'))} {advice}")

    def _add_packages(self, fields: Json, specs: Sequence[BenchmarkSpec]) -> None:
        """An image of the user's own is taken to have them."""
        rounds = ((spec, each) for spec in specs for each in spec.rounds if spec.has_javascript(each))
        if "packages" not in fields and not all(spec.image_of(round_) for spec, round_ in rounds):
            listed = [f"{name}@{version}" for name, version in sorted(self._scripts.packages.items())]
            fields |= {"packages": listed} if listed else {}

    def _add_secret(self, fields: Json) -> None:
        if not (files := self._networks.secret_files):
            return
        self._project.warnings += [
            f"{path} goes into the Secret as it is, so on a cluster it will not find the keys, or the files "
            "outside the workspace, that it names: put their text in it"
            for path in self._networks.unchanged
        ]
        name = (fields.get("secret") or {}).get("name") or f"{self._document.name}-keys"
        keys = {f"file-{number}": path for number, path in enumerate(files, 1)}
        fields["secret"] = {"name": name, "files": keys}
        options = " ".join(shlex.quote(f"--from-file={key}={files[path]}") for key, path in keys.items())
        self._project.warnings.append(
            "the network file holds or names private keys, which are not packed. Workers wait until the "
            "run's namespace has them in a Secret of yours. Create it once, and again when they change:\n"
            f"  kubectl create secret generic {name} {options}"
        )

    def _refuse(self, place: FieldPath, message: str) -> None:
        self._problems.append(Problem((*self._within, *place), message))

    def _warn(self, place: FieldPath, message: str) -> None:
        self._project.warnings.append(self._document.locate(Problem((*self._within, *place), message)))


def _outside(name: str) -> str:
    return f"{name} is outside the workspace, so it cannot be packed: move it in, or use a wider workspace"
