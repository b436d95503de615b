"""Finds the programs and users that a local run needs and this machine lacks, before anything starts."""

import os
import pwd
import shutil
from collections.abc import Iterator

from paceline.api.fields import FieldPath
from paceline.api.references import references
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.datacache import DataCacheSpec
from paceline.api.spec.system import System
from paceline.api.validation import Problem
from paceline_sdk.shared.caliper import NODE_ADVICE


def benchmark_problems(spec: BenchmarkSpec) -> Iterator[Problem]:
    for position, system in enumerate(spec.systems):
        yield from _system(system, ("spec", "systems", position))
    for position, round_ in enumerate(spec.rounds):
        for place, command in round_.commands():
            yield from _program(command, ("spec", "rounds", position, *place))
    if any(map(spec.has_javascript, spec.rounds)) and not shutil.which("node"):
        yield Problem(("spec", "caliper"), f"JavaScript needs node on PATH: {NODE_ADVICE}, or use --cluster")


def cache_problems(spec: DataCacheSpec) -> Iterator[Problem]:
    if spec.system:
        yield from _system(spec.system, ("spec", "system"))
    if spec.generator:
        yield from _program(spec.generator.command, ("spec", "generator", "command"))


def _system(system: System, path: FieldPath) -> Iterator[Problem]:
    local = system.local
    if local.command:
        yield from _program(local.command, (*path, "local", "command"))
    elif system.command:
        yield from _program(system.command, (*path, "command"))
    else:
        yield Problem(path, "a local run cannot start an image: add local.command, or use --cluster")
    told = {name for _, name in references(system.dump() | {"readiness": None})}
    if len(system.members) > 1 and not any(name.endswith(".port") for name in told):
        advice = "each must listen on $(system.port), and not on a fixed one"
        yield Problem((*path, "replicas"), f"in a local run the members share one address, so {advice}")
    yield from _program(local.init_command, (*path, "local", "initCommand"))
    yield from _program(system.readiness.command, (*path, "readiness", "command"))
    if local.user and os.geteuid() == 0:
        try:
            pwd.getpwnam(local.user)
        except KeyError:
            yield Problem((*path, "local", "user"), f"this machine has no user {local.user!r}")


def _program(command: list[str] | None, path: FieldPath) -> Iterator[Problem]:
    # A relative path depends on the command's working directory, and a reference is replaced only later, so
    # neither can be checked here.
    if not command or "$(" in command[0] or ("/" in command[0] and not command[0].startswith("/")):
        return
    if not shutil.which(command[0]):
        yield Problem(path, f"the program {command[0]!r} is not on PATH: install it, or use --cluster")
