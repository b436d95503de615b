"""Validating a spec, and rewording pydantic's errors for the person who wrote it."""

import re
import types
import typing
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from paceline.api.fields import FieldPath, suggestion
from paceline.api.limits import MANIFEST_DEPTH
from paceline.api.nesting import too_deep_at
from paceline.api.spec.rates import OPTION_NAMES

M = TypeVar("M", bound=BaseModel)

_SHOWN_STEPS = 5
_NUMBER_OR_BOOLEAN = re.compile(r"[-+.0-9][-+.0-9_e]*|true|false", re.IGNORECASE)
_EXPECTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "a mapping",
    "model_type": "a mapping",
}


@dataclass(frozen=True)
class Problem:
    """One mistake in a spec: the path to the field, and what is wrong with it."""

    place: FieldPath
    message: str

    def __str__(self) -> str:
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.place)
        return f"{path.removeprefix('.')}: {self.message}" if path else self.message


class Invalid(Exception):
    """A spec has one or more mistakes."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("; ".join(map(str, problems)))
        self.problems = problems


def depth_problem(data: Any, *place: str | int) -> Problem | None:
    deep, message = too_deep_at(data), f"is nested deeper than the limit of {MANIFEST_DEPTH}: flatten it"
    return Problem((*place, *deep[:_SHOWN_STEPS]), message) if deep else None


def validate(model: type[M], data: Any, *place: str | int) -> M:
    """Parse what a user wrote, or raise Invalid with every problem in it."""
    if problem := depth_problem(data, *place):
        raise Invalid(problem)
    try:
        return model.model_validate(_without_nulls(model, data))
    except ValidationError as error:
        raise Invalid(*(_problem(model, detail, place) for detail in error.errors())) from None


def _without_nulls(annotation: Any, data: Any) -> Any:
    """Drop the fields whose value is null. The API server treats them as absent too."""
    model = _model_in(annotation)
    if model and isinstance(data, list):
        return [_without_nulls(model, item) for item in data]
    if not model or not isinstance(data, dict):
        return data
    fields = _fields(model)
    return {
        name: _without_nulls(fields.get(name), value)
        for name, value in data.items()
        if value is not None or name not in fields
    }


def _problem(model: type[BaseModel], detail: ErrorDetails, prefix: FieldPath) -> Problem:
    place = tuple(step for step in detail["loc"] if step != "[key]")
    place += detail.get("ctx", {}).get("place", ())
    kind, found = detail["type"], detail["input"]
    message = detail["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if kind == "extra_forbidden":
        known = OPTION_NAMES - {place[-1]} if place[-2:-1] == ("opts",) else _names_at(model, place[:-1])
        message = f"unknown field{suggestion(str(place[-1]), known)}"
    elif kind == "missing":
        message = "is required"
    elif kind == "too_long":
        message = f"has {len(found)} items, and the limit is {detail['ctx']['max_length']}"
    elif kind == "string_too_long":
        message = f"has {len(found)} characters, and the limit is {detail['ctx']['max_length']}"
    elif kind in _EXPECTED:
        message = f"must be {_EXPECTED[kind]}, not {found!r:.60}"
        if kind == "string_type" and isinstance(found, int | float):
            message += ": put it in quotes"
        elif kind in ("int_type", "float_type", "bool_type") and isinstance(found, str):
            message += ": write it without quotes" * bool(_NUMBER_OR_BOOLEAN.fullmatch(found))
    return Problem((*prefix, *place), message)


def _names_at(model: type[BaseModel] | None, place: FieldPath) -> list[str]:
    for step in place:
        if model and isinstance(step, str):
            model = _model_in(_fields(model).get(step))
    return list(_fields(model)) if model else []


def _fields(model: type[BaseModel]) -> dict[str, Any]:
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if typing.get_origin(annotation) in (list, typing.Annotated, typing.Union, types.UnionType):
        return next(filter(None, map(_model_in, typing.get_args(annotation))), None)
    return annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None
