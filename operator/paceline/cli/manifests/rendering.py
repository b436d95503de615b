"""Manifests as YAML that kubectl, Helm, kustomize and the CLI all read alike."""

from collections.abc import Iterable

import yaml

from paceline.api.base import Json
from paceline.cli.manifests.yaml_reader import resolve


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    try:
        ambiguous = resolve(text) != text
    except ValueError:
        ambiguous = True
    # Outside double quotes, YAML takes some other characters for line breaks too.
    escaped = ambiguous or not text.replace("\n", "").replace("\t", "").isprintable()
    return dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, '"' if escaped else "|" if "\n" in text else None
    )


_Dumper.add_representer(str, _text)


def render(manifests: Iterable[Json]) -> str:
    return yaml.dump_all(manifests, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
