"""The heading under which `paceline logs` shows each task, by the task's name and in the order shown."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence

from paceline.api import limits
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.engine.benchmark.connector_setup import SETUP_ROLE, rounds_after_setup, setup_role
from paceline.engine.benchmark.event_commands import command_roles
from paceline.engine.benchmark.run import successor
from paceline.engine.benchmark.system_plan import incarnations
from paceline.engine.core.naming import child_name, member_role
from paceline.engine.core.state import Resource

_PREPARING = re.compile(r".*-prepare-(\d+)-(\d+)-\w+")


def round_titles(
    owner: Resource, number: int, spec: BenchmarkSpec, label: str | None, tasks: Container[str]
) -> dict[str, str]:
    roles = {}
    for index, round_ in enumerate(spec.rounds):
        if label in (None, round_.label):
            roles[f"{index + 1}-{round_.label}"] = f'round "{round_.label}"'
            roles |= dict(command_roles(round_, index).values())
    return _by_task(owner, number, roles, tasks)


def other_titles(owner: Resource, number: int, spec: BenchmarkSpec, tasks: Sequence[str]) -> dict[str, str]:
    roles = {"prepare": "preparing"} | {
        f"prepare-{n}": f"preparing, part {n}" for n in range(1, len(spec.rounds) + 1)
    }
    roles |= {setup_role(index): SETUP_ROLE for index in rounds_after_setup(spec)}
    named = {each.name: "system" for each in spec.systems} | {each.name: "cache" for each in spec.caches}
    for name, noun in named.items():
        has_members = child_name(owner, number, f"{member_role(name, 1)}/") in tasks
        for each in incarnations(spec, name):
            when = (
                f", after restart {each.generation}"
                if each.generation
                else ", after a reset" * bool(each.epoch)
            )
            for member in range(limits.REPLICAS if has_members else 1):
                roles[each.role(name, member)] = f"{noun} {name}{f', member {member}' * has_members}{when}"
    known = _by_task(owner, number, roles, tasks)
    return known | {task: task for task in sorted(tasks) if task not in known}


def suite_titles(tasks: Iterable[str]) -> dict[str, str]:
    """A suite's own tasks only prepare parameters."""
    places = sorted(
        (int(match[1]), int(match[2]), match[0]) for match in map(_PREPARING.fullmatch, tasks) if match
    )
    return {task: f"preparing repetition {repetition}, part {part}" for repetition, part, task in places}


def fill_titles(cache: Resource, attempt: int) -> dict[str, str]:
    members = {member_role("system", each): f"system's member {each}" for each in range(limits.REPLICAS)}
    return {
        child_name(cache, attempt, role): f"filling {cache.name}, the {word}"
        for role, word in (
            members | {"system": "system", "generate": "generator", "pull": "pull", "push": "push"}
        ).items()
    }


def _by_task(owner: Resource, number: int, roles: dict[str, str], tasks: Container[str]) -> dict[str, str]:
    return {
        task: title + suffix
        for role, title in roles.items()
        for task, suffix in _with_successors(child_name(owner, number, role), tasks)
    }


def _with_successors(task: str, tasks: Container[str]) -> Iterator[tuple[str, str]]:
    """The task and its replacements, each with a suffix for its title.

    A task is replaced when the storage refuses its volumes.
    """
    while successor(task) in tasks:
        yield task, ", before its pods were replaced"
        task = successor(task)
    yield task, ""
