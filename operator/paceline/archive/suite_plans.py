"""A suite's plan as the archive keeps it. A Benchmark's is in its result already."""

import hashlib
import json
from typing import Any

from paceline.api.base import Json
from paceline.api.masked_json import Masker
from paceline.api.results.suite import SuiteResult

_HASHED = ("files", "headers")


def suite_outline(plan: Json) -> Json:
    """The spec, with files, headers and variables' values replaced by their hashes as in a run's result."""
    spec = {name: value for name, value in plan["spec"].items() if name not in ("archive", "runId", "cancel")}
    outline = dict(_outlined(spec))
    if plan.get("files"):
        outline["filesFrom"] = {name: _outlined(files, "files") for name, files in plan["files"].items()}
    return outline


def masked_suite_plan(outline: Json, result: SuiteResult) -> Json:
    """The matrix is given by the variants' values in the result, which are masked already."""
    matrix = {}
    for axis in outline.get("matrix", ()):
        values = (variant.values.get(axis) for variant in result.variants)
        matrix[axis] = sorted({json.dumps(value): value for value in values}.values(), key=json.dumps)
    return dict(Masker().data(outline | {"matrix": {}})) | {"matrix": matrix}


def _outlined(value: Any, name: str = "") -> Any:
    if isinstance(value, list):
        return [_outlined(item, name) for item in value]
    if not isinstance(value, dict):
        return value
    if name in _HASHED:
        return {key: _hashed(item) for key, item in value.items()}
    if name == "env" and "value" in value:
        return value | {"value": _hashed(value["value"])}
    if name == "bundle" and "contentSha256" in value:  # its other fields change with the compression
        return f"sha256:{value['contentSha256']}"
    return {key: _outlined(item, key) for key, item in value.items()}


def _hashed(value: Any) -> str:
    return f"sha256:{hashlib.sha256(str(value).encode(errors='replace')).hexdigest()}"
