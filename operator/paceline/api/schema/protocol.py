"""The published JSON Schemas of the worker protocol, for those who write an SDK in another language."""

from typing import Any

from pydantic import TypeAdapter

from paceline.api.base import Json
from paceline.api.protocol.assignment import Assignment
from paceline.api.protocol.measurement import Measurement
from paceline.api.protocol.order import Order
from paceline.api.protocol.pod_report import PodOrder, PodReport
from paceline.api.protocol.report import Report

_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


def protocol_schemas() -> dict[str, Json]:
    """The schemas by name. All allow unknown fields, since later releases add some within one version."""
    assignment = _sent(TypeAdapter(Assignment).json_schema())
    assignment["description"] = "The answer to GET /v1/assignment: what a worker is to do."
    report = Report.model_json_schema()
    del report["properties"]["sender"]  # No worker sends it.
    pod_report = PodReport.model_json_schema()
    del pod_report["$defs"]["Report"]["properties"]["sender"]
    schemas = {
        "assignment": assignment,
        "order": _sent(Order.model_json_schema()),
        "report": report,
        "pod-report": pod_report,
        "pod-order": _sent(PodOrder.model_json_schema()),
        "measurement": Measurement.model_json_schema(),
    }
    return {name: _published(name, schema) for name, schema in schemas.items()}


def _sent(schema: Json) -> Json:
    """Describe what the coordinator sends, which `Message` defines, and not what the models accept."""
    for model in _models(schema):
        del model["additionalProperties"]
        model["required"] = []
        for name, field in model["properties"].items():
            if field.pop("default", ...) is None:
                # An optional field is left out, and is never null.
                field |= next(option for option in field.pop("anyOf") if option != {"type": "null"})
            else:
                model["required"].append(name)
    return schema


def _published(name: str, schema: Json) -> Json:
    for model in _models(schema):
        for each in (model, *model["properties"].values()):
            each.pop("title", None)
            if "description" in each:
                each["description"] = " ".join(each["description"].split())
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": f"Paceline {name}"}
    return {**header, **_with_standard_bounds(schema)}


def _models(schema: Json) -> list[Json]:
    return [each for each in (schema, *schema.get("$defs", {}).values()) if "properties" in each]


def _with_standard_bounds(node: Any) -> Any:
    """Pydantic writes a bound that follows a validator under its own name, which JSON Schema ignores."""
    if isinstance(node, dict):
        return {_BOUNDS.get(key, key): _with_standard_bounds(value) for key, value in node.items()}
    return [_with_standard_bounds(item) for item in node] if isinstance(node, list) else node
