"""Applies `--tag KEY=VALUE` to the documents."""

from collections.abc import Iterable

from paceline.api.spec.tags import parse_tag
from paceline.cli.exits import BAD_INPUT, Stop
from paceline.cli.manifests.documents import Document


def read_tags(options: Iterable[str]) -> dict[str, str]:
    tags: dict[str, str] = {}
    for option in options:
        try:
            key, value = parse_tag(option)
            if tags.setdefault(key, value) != value:
                raise ValueError(f"{key} was given another value already: leave one out")
        except ValueError as error:
            raise Stop(BAD_INPUT, f"--tag {option!a:.100}: {error}") from None
    return tags


def apply_tags(documents: Iterable[Document], options: Iterable[str]) -> None:
    """Adds the tags to every Benchmark and suite. A malformed spec is left for validation to report."""
    tags = read_tags(options)
    for document in documents if tags else ():
        spec = document.body.get("spec")
        if document.kind in ("Benchmark", "BenchmarkSuite") and isinstance(spec, dict):
            own = {} if spec.get("tags") is None else spec["tags"]
            spec["tags"] = own | tags if isinstance(own, dict) else own
