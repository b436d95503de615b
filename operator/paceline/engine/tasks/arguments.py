"""Binds a workload's arguments for an assignment: the run's values go in, and the worker's are listed."""

from collections.abc import Collection
from typing import TypedDict

from paceline.api.base import Json
from paceline.api.protocol.worker_references import TextWithReferences, WorkerReference
from paceline.api.references import Text, as_text, bind_value, is_for_worker
from paceline.api.spec.load import Workload
from paceline.engine.tasks.programs import lookup_in
from paceline_sdk.shared.templates import (
    Reference,
    parse_template,
    parts_of,
    references_in,
    texts_in,
)
from paceline_sdk.shared.workload_arguments import built_in_workload


class BoundArguments(TypedDict):
    """The fields that every part of an assignment with a workload has."""

    arguments: Json
    references: list[TextWithReferences] | None


def bind_arguments(workload: Workload, values: Json, later: Collection[str] | None = None) -> BoundArguments:
    """`later` is given for a prepare task, and names the environment variables that only the round has.

    That task runs before any system or cache exists, so there a reference that is not in `values` is left
    for the round too.
    """
    known = lookup_in(values)

    def is_later(reference: Reference) -> bool:
        if later is None or reference.varies:
            return False
        return reference.key in later if reference.kind == "env" else reference.name not in values

    def lookup(name: str) -> object:
        return f"$({name})" if is_for_worker(name) or is_later(Reference(name)) else known(name)

    def bound(part: str | Reference) -> Text | WorkerReference:
        if isinstance(part, Reference) and (is_for_worker(part.name) or is_later(part)):
            return WorkerReference(name=part.name, later=is_later(part) or None)
        value = known(part.name) if isinstance(part, Reference) else part
        # The empty text keeps a worker's index from being sent as a number.
        return Text(("", *value.parts) if isinstance(value, Text) else (as_text(value),))

    # A journey is checked in the prepare task, where it must tell what is not known yet from plain text.
    lists_later = built_in_workload(workload.module) == "Journey"
    templates = ((place, parse_template(text)) for place, text in texts_in(workload.arguments))
    listed = [
        TextWithReferences(path=list(place), parts=list(map(bound, parts_of(template))))
        for place, template in templates
        if any(
            is_for_worker(each.name) or (lists_later and is_later(each)) for each in references_in(template)
        )
    ]
    return {"arguments": bind_value(workload.arguments, lookup), "references": listed or None}
