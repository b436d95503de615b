"""The result of loading users' files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.datacache import DataCacheSpec
from paceline.cli.manifests.documents import Document

if TYPE_CHECKING:
    from paceline.engine.suite.checks import Expanded

# Where the manifests will run, which decides the checks. `render` is a cluster, but reached with kubectl.
# `any` makes only the checks that hold everywhere.
Purpose = Literal["local", "cluster", "render", "any"]


class NetworkCommands(NamedTuple):
    """The shell commands of a Caliper network file, and the workspace in which they run."""

    folder: Path
    start: str | None
    end: str | None


@dataclass
class Project:
    """All the documents that a command was given, and their validated specs by name."""

    documents: list[Document]
    warnings: list[str]
    benchmarks: dict[str, BenchmarkSpec] = field(default_factory=dict)
    caches: dict[str, DataCacheSpec] = field(default_factory=dict)
    variants: dict[str, list["Expanded"]] = field(default_factory=dict)
    """Each suite's variants, by the suite's name."""
    blobs: dict[str, bytes] = field(default_factory=dict)
    """The archive of each bundle that the documents refer to, by its SHA-256."""
    commands: dict[str, list[NetworkCommands]] = field(default_factory=dict)
    """What to run around a Benchmark or a suite, by its name."""
    runs_rounds: bool = True
    """False if Caliper's flags ask only for those commands."""
    report: Path | None = None
    """Where Caliper's settings want the HTML report."""

    @property
    def runnable(self) -> dict[str, BenchmarkSpec]:
        """The specs of the Benchmarks and of the suites' variants."""
        return self.benchmarks | {
            f"{name} ({each.variant.name})": each.spec
            for name, variants in self.variants.items()
            for each in variants
        }

    def of_kind(self, *kinds: str) -> list[Document]:
        return [document for kind in kinds for document in self.documents if document.kind == kind]
