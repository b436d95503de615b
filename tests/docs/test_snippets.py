"""Every example, and each manifest, fragment, module and command that a page shows."""

import ast
import importlib
import re
import shlex
import shutil

import click
import jsonschema
import pytest
import yaml

from paceline.api.base import API_VERSION, GROUP
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.datacache import DataCacheSpec
from paceline.api.spec.round import Round
from paceline.api.spec.suite import SuiteSpec
from paceline.cli import main
from paceline.cli.commands.caliper_flags import WithCaliperFlags, take_flags
from paceline.cli.exits import Stop
from paceline.cli.manifests.loading import load
from tests.docs.pages import ROOT, blocks

_ROUND = {"label": "a", "txDuration": 1, "workload": {"module": "a"}}
_MONITORS = {"url": "http://prometheus", "queries": [{"name": "a", "query": "up"}]}
# What the pages take for granted around a fragment.
_BENCHMARK = {"systems": [{"name": "db", "image": "db", "port": 1}], "rounds": [_ROUND]}
_RATE = {"rateControl": {"type": "fixed-rate", "opts": {"tps": "$(matrix.rate)"}}, "thresholds": ["p99 < 1s"]}
_SUITE = {"template": {"spec": {"rounds": [_ROUND | _RATE]}}}


def keys_of(model):
    return {field.alias for field in model.model_fields.values()}


def completed(fragment):
    """The kind and the spec that a fragment is part of, told by its keys."""
    if isinstance(fragment, list):
        fragment = {"rounds": fragment}
    fragment = fragment.get("spec", fragment)
    if fragment.keys() <= keys_of(BenchmarkSpec):
        monitors = {"monitors": _MONITORS | fragment["monitors"]} if "monitors" in fragment else {}
        return "Benchmark", _BENCHMARK | fragment | monitors
    if fragment.keys() <= keys_of(Round):
        return "Benchmark", _BENCHMARK | {"rounds": [_ROUND | fragment]}
    if fragment.keys() <= keys_of(SuiteSpec):
        return "BenchmarkSuite", _SUITE | (
            {} if "search" in fragment else {"matrix": {"rate": [1]}}
        ) | fragment
    assert fragment.keys() <= keys_of(DataCacheSpec), "it fits no kind: name another tool's file in a comment"
    return "DataCache", {"generator": {"command": ["a"]}} | fragment


def modules_named(value):
    if isinstance(value, dict):
        yield from [value["module"]] if "module" in value else ()
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from modules_named(item)


def patterns_included(value):
    if isinstance(value, dict):
        yield from value.get("include", ())
        for item in value.values():
            yield from patterns_included(item)


def validate(text, folder):
    """As `paceline validate` does. The files that it names need not be shown, so they are empty here."""
    documents = [each for each in yaml.safe_load_all(text) if each]
    if "apiVersion" not in documents[0]:
        kind, spec = completed(*documents)
        documents = [{"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": "a"}, "spec": spec}]
        text = yaml.safe_dump_all(documents)
    if "networkConfig" in text:
        shutil.copytree(ROOT / "examples/caliper", folder, dirs_exist_ok=True)
    for module in modules_named(documents):
        if not module.startswith("paceline_sdk"):
            path = folder / f"{module.partition(':')[0].replace('.', '/')}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
    for pattern in (each for document in documents for each in patterns_included(document)):
        path = folder / re.sub(r"\*+|(?<=/)$", "a", pattern)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    # A journey's data gets the columns that the manifest uses, and one row.
    columns = sorted(set(re.findall(r"\$\(data\.(\w+)\)", text)))
    for name in re.findall(r"data: (\w+\.csv)", text):
        (folder / name).write_text(f"{','.join(columns)}\n{','.join('1' * len(columns))}\n")
    for name in re.findall(r"propertyFile: (\w+)", text):
        (folder / name).write_text("recordcount=1\n")
    (folder / "manifest.yaml").write_text(text)
    load([str(folder / "manifest.yaml")], (), "any")


@pytest.mark.parametrize("block", blocks(language="yaml"), ids=str)
def test_a_manifest_or_a_fragment_of_one_is_valid(block, tmp_path):
    documents = [each for each in yaml.safe_load_all(block.text) if each]
    versions = [each["apiVersion"] for each in documents if "apiVersion" in each]
    if block.file == "values.yaml":
        schema = yaml.safe_load((ROOT / "charts/paceline/values.schema.json").read_text())
        jsonschema.validate(*documents, schema)
    elif any(each.startswith(GROUP) for each in versions) or not (versions or block.file):
        validate(block.text, tmp_path)
    else:
        assert documents  # another tool's file, which has at least to parse


@pytest.mark.parametrize(
    "fragment",
    [
        "- {label: a, txNumbers: 1}",
        "trim: soon",
        "monitors: {auth: {token: a}}",
        "schedule: daily",
        "mode: A",
    ],
)
def test_a_wrong_fragment_would_be_found(fragment, tmp_path):
    with pytest.raises(Stop):
        validate(fragment, tmp_path)


_EXAMPLES = sorted(
    {path.parent for path in ROOT.glob("examples/*/*.yaml") if f"apiVersion: {GROUP}" in path.read_text()}
)


@pytest.mark.parametrize("folder", _EXAMPLES, ids=lambda folder: folder.name)
def test_an_example_is_valid_and_gives_no_warning(folder):
    assert load([str(folder)], (), "any").warnings == []


def test_the_kustomize_examples_resources_are_valid():
    folder = ROOT / "examples" / "gitops" / "kustomize"
    resources = yaml.safe_load((folder / "kustomization.yaml").read_text())["resources"]
    assert len(load([str(folder / name) for name in resources], (), "any").documents) == len(resources)


@pytest.mark.parametrize("block", blocks(language="python"), ids=str)
def test_python_compiles_and_imports_only_names_that_the_sdk_has(block):
    compile(block.text, str(block), "exec")
    for node in ast.walk(ast.parse(block.text)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("paceline"):
            assert {each.name for each in node.names} <= set(importlib.import_module(node.module).__all__)


def parse(words):
    """Without converting any value, so that no file has to exist."""
    command = main
    while isinstance(command, click.Group):
        command, words = command.commands[words[0]], words[1:]
    words = take_flags(words)[1] if isinstance(command, WithCaliperFlags) else words
    _, left_over, _ = command.make_parser(click.Context(command)).parse_args(words)
    assert not left_over


@pytest.mark.parametrize("block", blocks(language="sh"), ids=str)
def test_a_command_of_pacelines_exists_and_has_the_options_shown(block):
    for command in block.commands:
        for arguments in re.findall(r"(?:^|[|&] )paceline ([^|&>]*)", command.replace("\\\n", "")):
            parse(shlex.split(arguments, comments=True))
