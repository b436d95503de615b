"""Putting the environment's values into a workload's arguments, at the places that the assignment lists."""

import os
from typing import Any

from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.shared.templates import Place, Reference, Template, map_texts, put_at, written_place
from paceline_sdk.shared.values import Json
from paceline_sdk.user_code.masking import hide
from paceline_sdk.workload import Workload


def resolve_arguments(assigned: Json, workload: type[Workload]) -> Json:
    """The `self.arguments` for the part of an assignment that has `arguments` and `references`."""
    arguments: Json = map_texts(assigned.get("arguments") or {}, lambda text: text)
    for listed in assigned.get("references") or ():
        place = tuple(listed["path"])
        template = Template(_part(part, place, assigned["label"]) for part in listed["parts"])
        put_at(arguments, place, template if workload._takes_templates else str(template))
    return arguments


def _part(part: Any, place: Place, label: str) -> str | Reference:
    if not isinstance(part, dict):
        return str(part)
    reference = Reference(part["name"])
    if reference.kind != "env" or part.get("later"):
        return reference
    value = os.environ.get(reference.key)
    if value is None:
        raise TaskError(
            WorkerReason.INVALID_ARGUMENTS,
            f"round {label}: workload.{written_place(place)} uses {reference}, but {reference.key} is not "
            "set: give it in pod.env or pod.envFrom, or for a local run, export it",
        )
    hide(value)
    return Reference(reference.name, value)
