"""The published JSON Schemas of results."""

from paceline.api.base import Json, Stored
from paceline.api.results.history import History
from paceline.api.results.records import RunResult
from paceline.api.results.suite import SuiteResult

# Every result has these fields, so the schema requires them even where the model has a default.
_ALWAYS = {
    "RunResult": ("version", "workerParameters", "caches", "rounds"),
    "RoundResult": ("succeeded", "failed", "sendRate", "throughput", "latency", "warnings", "outputs"),
    "SuiteResult": ("version", "kind", "variants", "steps", "trend"),
    "History": ("version", "gate", "warnings"),
}


def result_schema() -> Json:
    return _schema(RunResult, "Paceline result", "Benchmark")


def suite_result_schema() -> Json:
    return _schema(SuiteResult, "Paceline suite result", "BenchmarkSuite")


def history_schema() -> Json:
    description = "Figures over many runs, as `paceline history -o json` prints them. Times are in seconds."
    return _schema(History, "Paceline history", "") | {"description": description}


def _schema(result: type[Stored], title: str, kind: str) -> Json:
    """The schema allows unknown fields, since later releases add some without changing `version`."""
    schema = result.model_json_schema(mode="serialization")
    for name, model in {result.__name__: schema, **schema["$defs"]}.items():
        model["required"] = [*model.get("required", ()), *_ALWAYS.get(name, ())]
        for field in model["properties"].values():
            field.pop("title", None)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": title,
        "description": f"One run of a {kind}, as `-o json` prints it. Times are in seconds.",
    }
