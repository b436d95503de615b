"""Reads a Caliper benchmark file. If the file is something else, the error says what it seems to be."""

from paceline.api.base import GROUP
from paceline.cli.caliper.scalars import JS_YAML
from paceline.cli.caliper.settings import ImportLog, Setting
from paceline.cli.exits import BAD_INPUT, Stop
from paceline.cli.manifests import yaml_reader
from paceline.cli.manifests.documents import read_content
from paceline.cli.manifests.yaml_reader import Node, YamlError

_WANTED = "give the benchmark file, the one with test.rounds that Caliper takes as --caliper-benchconfig"


def read_source(file: str) -> Setting:
    if file.endswith((".js", ".cjs", ".mjs", ".ts")):
        raise Stop(BAD_INPUT, f"{file}: this is a module: {_WANTED}")
    documents = _documents_of(file, _WANTED)
    root = _root(documents)
    rounds = root.child("test").child("rounds")
    if not rounds.given:
        raise Stop(BAD_INPUT, f"{file}:{rounds.node.line}: {_what_else(root)}: {_WANTED}")
    if len(documents) > 1:
        raise Stop(BAD_INPUT, f"{file}:{documents[1].line}: a Caliper file has one document: split this one")
    root.import_log.old = any(round_.child("callback").given for round_ in rounds.items())
    return root


def read_document(file: str, advice: str) -> Setting:
    """Any of Caliper's YAML files. `advice` is for a file that cannot be opened."""
    return _root(_documents_of(file, advice))


def _documents_of(file: str, advice: str) -> list[Node]:
    try:
        return yaml_reader.parse(read_content(file), JS_YAML).documents
    except OSError as error:
        raise Stop(BAD_INPUT, f"{file}: {error.strerror}: {advice}") from None
    except YamlError as error:
        raise Stop(BAD_INPUT, f"{file}:{error.line}: {error}") from None


def _root(documents: list[Node]) -> Setting:
    return Setting(documents[0] if documents else Node(1, None), (), ImportLog())


def _what_else(root: Setting) -> str:
    caliper = root.child("caliper")
    if not root.given:
        return "the file is empty"
    if root.child("test").given:
        return "test has no rounds"
    if caliper.child("blockchain").given or any(
        root.child(key).given for key in ("organizations", "channels", "peers", "ethereum", "fabric")
    ):
        return "this is a network configuration, whose part a workload's own client takes"
    if caliper.given:
        return "these are Caliper's runtime settings"
    if str(root.child("apiVersion").node.value).startswith(GROUP):
        return "this is a Paceline manifest already"
    return "this is not a Caliper benchmark"
