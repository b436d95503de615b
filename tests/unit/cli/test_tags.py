"""Tags in manifests and in --tag: they stay as written, or are refused."""

import json
import random
import re

import pytest
import yaml

from paceline.api.spec.tags import parse_tag
from paceline.cli.exits import Stop
from paceline.cli.manifests import yaml_reader
from paceline.cli.manifests.loading import load
from paceline.cli.manifests.rendering import render_project
from tests.support.manifests import benchmark, suite

ROUND = {"label": "only", "command": ["true"]}
NOT_TEXT = ["1234567", "0123456", "1e10", "1234e56", "0x1f", "1_000", "1.10", "yes", "off"]


@pytest.fixture
def read(tmp_path):
    def read(manifest, *tags, written="{}", settings=()):
        (tmp_path / "it.yaml").write_text(json.dumps(manifest).replace('"WRITTEN"', written))
        return load([str(tmp_path / "it.yaml")], settings, "render", tags)

    return read


def refusal(read, *arguments, **options):
    with pytest.raises(Stop) as stopped:
        read(*arguments, **options)
    return "\n".join(stopped.value.lines)


@pytest.mark.parametrize("make", [benchmark, suite])
@pytest.mark.parametrize("value", NOT_TEXT)
def test_a_value_that_yaml_does_not_read_as_text_is_refused(read, make, value):
    expected = r"it.yaml:1: spec.tags.commit: YAML reads this as .*: put it in quotes"
    assert re.search(expected, refusal(read, make(ROUND, tags="WRITTEN"), written=f"{{commit: {value}}}"))
    assert re.search(expected, refusal(read, make(ROUND), settings=[f"tags.commit={value}"]))


@pytest.mark.parametrize("make", [benchmark, suite])
def test_the_option_adds_to_the_manifests_tags_and_is_rendered_as_it_was_typed(read, make):
    values = [*NOT_TEXT, "null", "~", "2026-01-31", "1:30", "a=b, c: [d]", " $(matrix.x) ", "é😀"]
    given = {f"k{at}": value for at, value in enumerate(values)}
    project = read(make(ROUND, tags={"k0": "old", "kept": "1"}), *(f"{k}={v}" for k, v in given.items()))
    text = render_project(project)
    for document in (yaml.safe_load(text), yaml_reader.parse(text).documents[0].plain()):
        assert document["spec"]["tags"] == given | {"kept": "1"}


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        (["commit"], "--tag 'commit': write KEY=VALUE"),
        (["commit="], "--tag 'commit=': has no value"),
        (["a b=c"], "'a b' is not a tag's key"),
        (["k" * 64 + "=c"], "is not a tag's key: use up to 63"),
        (["a=" + "v" * 257], "has 257 characters, and the limit is 256"),
        (["a=b\nc"], "must be one line of text, but holds '\\n'"),
        (["a=\udcff"], "must be one line of text, but holds '\\udcff'"),
        (["a=1", "a=2"], "a was given another value already"),
        ([f"k{at}=v" for at in range(21)], "spec.tags: has 21 tags, and the limit is 20"),
        ([f"k{at}={'v' * 256}" for at in range(8)], "bytes of JSON, and the limit is 2048"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(read, tags, message):
    assert message in refusal(read, benchmark(ROUND), *tags)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (benchmark(ROUND, tags={"branch": None}), "spec.tags.branch: has no value"),
        (benchmark(ROUND, tags=["a"]), "spec.tags: must be a mapping"),
        (benchmark(ROUND, tags={"a": ["b"]}), "spec.tags.a: must be text"),
        (suite(ROUND, template={"tags": {"commit": "a"}}), "spec.tags.commit: is a tag of the suite too"),
        (
            suite(ROUND, template={"tags": {f"k{at}": "v" for at in range(20)}}),
            "spec.template.spec.tags: together with the suite's tags, this has 21 tags",
        ),
    ],
)
def test_bad_tags_in_a_manifest_are_refused_beside_the_option(read, manifest, message):
    assert message in refusal(read, manifest, "commit=b")


def test_any_option_is_either_refused_or_kept_whole():
    dice, kept = random.Random(0), 0
    for _ in range(3000):
        text = "".join(dice.choices("ab0==/ -\n\0é\u2028", k=dice.randrange(7)))
        try:
            key, value = parse_tag(text)
        except ValueError:
            continue
        kept += 1
        assert (f"{key}={value}", "=" in key, value.isprintable()) == (text, False, True)
    assert kept > 20
