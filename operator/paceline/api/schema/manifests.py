"""The JSON Schema with which editors check and complete manifests."""

from pydantic import BaseModel

from paceline.api.base import API_VERSION, GROUP, Json
from paceline.api.schema.crds import definitions
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.datacache import DataCacheSpec
from paceline.api.spec.rates import OPTIONS
from paceline.api.spec.suite import NOT_IN_A_TEMPLATE, SuiteSpec

_SPECS: dict[str, type[BaseModel]] = {
    "Benchmark": BenchmarkSpec,
    "BenchmarkSuite": SuiteSpec,
    "DataCache": DataCacheSpec,
}
_RENAMED = {"ge": "minimum", "le": "maximum"}
_ALTERNATIVES = {
    "Round": [["workload", "txNumber"], ["workload", "txDuration"], ["scenarios"], ["command"]],
    "Generator": [["module"], ["command"]],
}
_MATRIX = r"\$\(matrix\.[-\w.]+\)"
_TEMPLATED = "Templated"


def manifest_schema() -> Json:
    """The schema, in draft 7, which editors support best.

    Kinds that are not Paceline's are accepted, since they may share a file with a Benchmark.
    """
    shared = _models()
    shared["RateControl"] = _with_options(shared["RateControl"], shared)
    for name, choices in _ALTERNATIVES.items():
        shared[name]["oneOf"] = [{"required": fields} for fields in choices]
    shared["Template"]["properties"]["spec"]["allOf"] = [_reference(f"{_TEMPLATED}BenchmarkSpec")]
    for name in ("BenchmarkSpec", *_parts_of(BenchmarkSpec), *(each.__name__ for each in OPTIONS.values())):
        shared[_TEMPLATED + name] = _templated(shared[name])
    for name in NOT_IN_A_TEMPLATE:
        del shared[f"{_TEMPLATED}BenchmarkSpec"]["properties"][name]
    shared |= {
        "MatrixValue": {"type": "string", "pattern": f"^{_MATRIX}$"},
        "MatrixText": {"type": "string", "pattern": _MATRIX},
    }
    ours = [_having("kind", {"enum": list(_SPECS)}), _having("apiVersion", {"pattern": f"^{GROUP}"})]
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Paceline manifest",
        "description": "A Benchmark, a BenchmarkSuite or a DataCache.",
        "type": "object",
        "required": ["apiVersion", "kind"],
        "properties": {
            "apiVersion": {"type": "string", "examples": [API_VERSION]},
            "kind": {"type": "string", "examples": list(_SPECS)},
        },
        "if": {"anyOf": ours},
        "then": _envelope(),
        "definitions": dict(sorted(shared.items())),
    }


def _envelope() -> Json:
    """The fields that every Kubernetes object has, with `spec` chosen by `kind`."""
    texts = {"type": "object", "additionalProperties": {"type": "string"}}
    name = {"type": "string", "maxLength": 253, "pattern": "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
    metadata = {"name": name, "namespace": name, "labels": texts, "annotations": texts}
    kinds = []
    for definition in definitions():
        kind = definition["spec"]["names"]["kind"]
        description = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["description"]
        spec = {"description": description, "allOf": [_reference(_SPECS[kind].__name__)]}
        kinds.append({"if": _having("kind", {"const": kind}), "then": {"properties": {"spec": spec}}})
    return {
        "required": ["metadata", "spec"],
        "additionalProperties": False,
        "properties": {
            "apiVersion": {"const": API_VERSION},
            "kind": {"enum": list(_SPECS)},
            "metadata": {"type": "object", "required": ["name"], "properties": metadata},
            "spec": {"type": "object"},
            "status": {"type": "object", "description": "Written by the operator."},
        },
        "allOf": kinds,
    }


def _models() -> Json:
    found: Json = {}
    for model in (*_SPECS.values(), *OPTIONS.values()):
        schema = model.model_json_schema()
        found |= schema.pop("$defs", {}) | {model.__name__: schema}
    return {name: _plain(schema) for name, schema in found.items()}


def _parts_of(model: type[BaseModel]) -> list[str]:
    return list(model.model_json_schema()["$defs"])


def _plain(node: Json) -> Json:
    """Remove the keywords that only pydantic and Kubernetes read.

    A type's `x-editor` overrides its schema, for types that users may write in several forms.
    """
    if "anyOf" in node:
        (only,) = (option for option in node["anyOf"] if option.get("type") != "null")
        return _plain(only | {key: value for key, value in node.items() if key != "anyOf"})
    schema: Json = {}
    for key, value in (node | node.get("x-editor", {})).items():
        if key == "$ref":
            # Draft 7 ignores a description that stands beside a reference.
            schema["allOf"] = [_reference(value.rpartition("/")[2])]
        elif key == "description":
            schema[key] = " ".join(value.split())
        elif key == "properties":
            schema[key] = {name: _plain(field) for name, field in value.items()}
        elif key in ("items", "additionalProperties") and isinstance(value, dict):
            schema[key] = _plain(value)
        elif not (key == "title" or key.startswith("x-") or value is None):
            schema[_RENAMED.get(key, key)] = value
    return schema


def _with_options(rate_control: Json, shared: Json) -> Json:
    """Make the schema of a rate controller's `opts` depend on its `type`."""
    own = {"pattern": r"^\w+(\.\w+)*:\w+$"}
    rate_control["properties"]["type"]["anyOf"] = [{"enum": list(OPTIONS)}, own]
    cases = [
        {
            "if": _having("type", {"const": kind}),
            "then": {"properties": {"opts": _reference(model.__name__)}}
            | ({"required": ["opts"]} if "required" in shared[model.__name__] else {}),
        }
        for kind, model in OPTIONS.items()
    ]
    return rate_control | {"allOf": cases}


def _templated(node: Json) -> Json:
    """The schema for a suite's template, in which any value or key may be a reference to the matrix."""
    schema = dict(node)
    if "$ref" in node:
        return _reference(_TEMPLATED + node["$ref"].rpartition("/")[2])
    if "properties" in node:
        schema["properties"] = {name: _or_matrix(field) for name, field in node["properties"].items()}
    if node.get("additionalProperties") is False:
        schema["patternProperties"] = {_MATRIX: {}}
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            schema[key] = _or_matrix(node[key])
    if "then" in node:
        schema["then"] = _templated(node["then"])
    if "allOf" in node:
        schema["allOf"] = [_templated(each) for each in node["allOf"]]
    if "oneOf" in node:
        # A null from the matrix removes a field, so a template may hold fields that exclude each other.
        schema["anyOf"] = schema.pop("oneOf")
    return schema


def _or_matrix(node: Json) -> Json:
    notes = {key: node[key] for key in ("description", "default") if key in node}
    written = _templated({key: value for key, value in node.items() if key not in notes})
    stand_in = "MatrixText" if "string" in node.get("type", "") else "MatrixValue"
    return notes | {"anyOf": [written, _reference(stand_in)]}


def _having(field: str, schema: Json) -> Json:
    return {"required": [field], "properties": {field: schema}}


def _reference(name: str) -> Json:
    return {"$ref": f"#/definitions/{name}"}
