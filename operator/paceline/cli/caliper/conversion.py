"""Converts a whole Caliper file to a valid Benchmark, and collects all its problems."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from paceline.api import limits
from paceline.api.base import API_VERSION, Json
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.round import Round
from paceline.api.validation import Invalid, Problem, validate
from paceline.cli.caliper.monitors import convert_monitors
from paceline.cli.caliper.rates import Rates
from paceline.cli.caliper.rounds import (
    Converted,
    convert_round,
    label_uniquely,
    own_fields,
    shortened,
    worker_count,
)
from paceline.cli.caliper.settings import Note, Refused, Setting
from paceline.cli.caliper.skeletons import Skeleton, Skeletons, words_of
from paceline.cli.exits import BAD_INPUT, Stop

_UNSUPPORTED = {
    "observer": "a run shows its own progress",
    "blockchain": "there are no connectors: a workload connects to its system in initialize",
    "command": "no script runs around a benchmark: use systems, or a round with a command",
}


@dataclass(frozen=True)
class Conversion:
    """The Benchmark, the modules to write, and notes on what was dropped or changed."""

    name: str
    manifest: Json
    skeletons: list[Skeleton]
    notes: list[Note]
    """If any of these is an error, the manifest must not be written."""

    def require_no_errors(self, file: str) -> None:
        if errors := [note.line_for(file) for note in self.notes if note.kind == "error"]:
            raise Stop(BAD_INPUT, *errors)


def convert(root: Setting, fallback_name: str, caliper: Json | None = None) -> Conversion:
    """With `caliper`, which becomes that field of the spec, the JavaScript is kept."""
    test, skeletons, name, workers = root["test"], Skeletons(), "", 1
    spec: Json = {}
    with _collecting_errors(root):
        name = _name(test["name"], fallback_name)
        if description := shortened(test["description"], 10_000):
            spec["description"] = description
    with _collecting_errors(root):
        workers = _workers(test)
    spec["workers"] = {"number": workers}
    if caliper:
        spec["caliper"] = caliper
        with _collecting_errors(root):
            spec |= own_fields(test, ["workerParameters"])
    with _collecting_errors(root):
        spec |= convert_monitors(root)
    earliest = test["clients"].given and not test["workers"].given
    with _collecting_errors(root):
        spec["rounds"] = _rounds(test["rounds"], Rates(workers, None if caliper else skeletons, earliest))
    for key, why in _UNSUPPORTED.items():
        root[key].drop(why)
    if not any(note.kind == "error" for note in root.import_log.notes):
        _check(BenchmarkSpec, spec, test)
    manifest = {"apiVersion": API_VERSION, "kind": "Benchmark", "metadata": {"name": name}, "spec": spec}
    return Conversion(
        name, manifest, list(skeletons.by_script.values()), root.import_log.all_notes(of_aliases=not caliper)
    )


@contextmanager
def _collecting_errors(setting: Setting) -> Iterator[None]:
    """Record a refused setting as an error and continue, so that the user sees all errors at once."""
    try:
        yield
    except Refused as refused:
        setting.import_log.notes.append(refused.note)


def _check(model: type[BenchmarkSpec | Round], fields: Json, origin: Setting) -> None:
    try:
        validate(model, fields)
    except Invalid as error:
        for problem in error.problems:
            place = problem.place
            if place[:1] == ("workload",) and not origin.child("workload").given:
                place = place[1:]
            origin.import_log.notes.append(origin.error_below(Problem(place, problem.message)))


def _name(written: Setting, fallback: str) -> str:
    name = "-".join(words_of(written.text()) or words_of(fallback))[:63].rstrip("-") or "benchmark"
    if name != written.text():
        why = "a Kubernetes name" if written.given else "since it had none"
        written.changed(f"the Benchmark is named {name}, {why}")
    return name


def _workers(test: Setting) -> int:
    workers = test["workers"]
    if workers.given:
        test["clients"].drop("workers sets the count")
    elif test["clients"].given:
        workers = test["clients"]
        workers.changed("is now workers")
    workers["type"].drop("workers are local processes, or pods with --cluster")
    workers["zoo"].drop("ZooKeeper is not used: set workers.number to the clients of all hosts together")
    return worker_count(workers["number"]) or 1


def _rounds(listed: Setting, rates: Rates) -> list[Json]:
    if not listed.is_list or not listed.items():
        raise listed.refusal("must be a list of at least one round")
    rounds: list[Converted] = []
    values = 0
    for position, origin in enumerate(listed.items(), 1):
        with _collecting_errors(origin):
            converted = convert_round(origin, rates)
            rounds += [Converted(origin, fields) for fields in converted]
            values += len(converted) * origin.child("arguments").node.weight
        if max(position, len(rounds)) > limits.ROUNDS:
            raise origin.refusal(f"a Benchmark has at most {limits.ROUNDS} rounds: split the file")
        if values > limits.MANIFEST_VALUES:
            raise origin.refusal(
                f"the rounds expand to more than the limit of {limits.MANIFEST_VALUES} values"
            )
    label_uniquely(rounds)
    for round_ in rounds:
        _check(Round, round_.fields, round_.origin)
    return [round_.fields for round_ in rounds]
