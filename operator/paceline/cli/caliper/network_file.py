"""Reads and checks Caliper's network file."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from paceline.api.base import Json
from paceline.api.fields import FieldPath, suggestion
from paceline.api.references import references
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.cli.caliper.scalars import JS_YAML
from paceline.cli.caliper.settings import ImportLog, Setting
from paceline.cli.manifests import yaml_reader
from paceline.cli.manifests.yaml_reader import Node, YamlError
from paceline_sdk.shared.caliper import is_command


@dataclass(frozen=True)
class NetworkFile:
    name: str
    node: Node
    document: Json

    @property
    def connector(self) -> str:
        return str(self.document["caliper"]["blockchain"])

    def command(self, step: str) -> str | None:
        return (self.document["caliper"].get("command") or {}).get(step) or None

    def locate(self, place: FieldPath) -> str:
        return f"{self.name}:{self.node.line_of(place)}: {'.'.join(map(str, place))}"

    def problems(self, spec: BenchmarkSpec) -> Iterator[str]:
        caliper = self.document.get("caliper")
        if not isinstance(caliper, dict) or not isinstance(caliper.get("blockchain"), str):
            hint = ". This looks like the benchmark file" if "test" in self.document else ""
            yield f"{self.locate(('caliper', 'blockchain'))} must name the connector{hint}"
            return
        commands = caliper.get("command") or {}
        if not isinstance(commands, dict) or not all(
            isinstance(each or "", str) for each in commands.values()
        ):
            yield f"{self.locate(('caliper', 'command'))} must have the texts start and end"
        known = {name for each in spec.systems for name in each.address_references(f"systems.{each.name}")}
        known |= {name for each in spec.systems for name in each.member_references(f"systems.{each.name}")}
        # Only its DataCache says which ports a cache's system has.
        later = ("env.", *(f"systems.{cache.name}." for cache in spec.caches))
        for place, name in references(self.document):
            if not (is_command(place) or name in known or name.startswith(later)):
                yield f"{self.locate(place)}: $({name}) is not known here{_hint(name, known)}"


def _hint(name: str, known: Collection[str]) -> str:
    if name.startswith("systems.") and not known:
        return ": the Benchmark starts no system"
    return suggestion(name, known) or "; to keep it as text, write $$("


def parse_document(content: bytes) -> tuple[Node, object]:
    """A file's first document, as Caliper reads it. Raises YamlError."""
    node = next(iter(yaml_reader.parse(content, JS_YAML).documents), Node(1, None))
    return node, Setting(node, (), ImportLog()).value()


def parse_network(name: str, content: bytes) -> NetworkFile:
    """Raises YamlError."""
    node, document = parse_document(content)
    if not isinstance(document, dict):
        raise YamlError(node.line, "a network file is a mapping, with caliper.blockchain")
    return NetworkFile(name, node, document)
