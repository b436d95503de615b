"""Warns of another tool's placeholders, such as `{{cart}}`, which the HTTP workloads would send as text.

A server may want such text, so it cannot be refused.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from paceline.api.base import Json
from paceline.api.fields import FieldPath
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.validation import Problem
from paceline_sdk.shared.templates import OPERATION_INDEX, texts_in
from paceline_sdk.shared.workload_arguments import built_in_workload

ContentOf = Callable[[str], bytes | None]

_NAME = r"[-\w.]{1,100}"
_PLACEHOLDER = re.compile(
    rf"\$?\{{\{{ ?({_NAME}) ?\}}\}}|[$#]\{{ ?({_NAME}) ?\}}|(?<!\$)\$\(([-\w]{{1,100}})\)"
)
_VARIABLE = re.compile(r"(?:env\.|__ENV\.)(\w+)|([A-Z_][A-Z0-9_]+)")


def literal_placeholders(spec: BenchmarkSpec, content_of: ContentOf, within: FieldPath) -> Iterator[Problem]:
    """`content_of` gives a file that workers will get, by its name."""
    for index, round_ in enumerate(spec.rounds):
        for load in spec.loads_of(round_):
            if (kind := built_in_workload(load.workload.module)) is None:
                continue
            arguments = load.workload.arguments
            found = [(at, each) for at, text in texts_in(arguments) for each in _PLACEHOLDER.finditer(text)]
            known = _journey_references(arguments, content_of) if found and kind == "Journey" else {}
            for place, match in found:
                if meant := _meant(match[1] or match[2] or match[3], known):
                    yield Problem(
                        (*within, "rounds", index, *load.place, "workload", "arguments", *place),
                        f"{match[0]} is no reference, so it is sent as it is; did you mean $({meant})?",
                    )


def _meant(name: str, known: dict[str, str]) -> str | None:
    if reference := known.get(name.casefold()):
        return reference
    if name == OPERATION_INDEX or (known and name.startswith(("data.", "vars."))):
        return name
    variable = _VARIABLE.fullmatch(name)
    return f"env.{variable[1] or variable[2]}" if variable else None


def _journey_references(arguments: Json, content_of: ContentOf) -> dict[str, str]:
    """The references that the journey could use, by the names that a placeholder might give them."""
    from paceline_sdk.shared.csv_rows import CsvError, column_names

    references = [OPERATION_INDEX]
    if (path := arguments.get("data")) and (content := content_of(posixpath.normpath(path))):
        with suppress(CsvError):
            references += [f"data.{name}" for name in column_names(content)]
    for step in arguments["steps"] if isinstance(arguments["steps"], list) else ():
        if isinstance(step, dict) and isinstance(step.get("extract"), dict):
            references += [f"vars.{name}" for name in step["extract"]]
    return {reference.partition(".")[2].casefold(): reference for reference in references}
