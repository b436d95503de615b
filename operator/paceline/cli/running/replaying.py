"""`run --replay`: reuses an earlier run's parameters and seed, and warns of what has changed since."""

import json
from collections.abc import Iterator, Sequence

from paceline.api.results import records
from paceline.api.results.records import RunResult
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.tags import tags_in_words
from paceline.cli.exits import BAD_INPUT, Stop
from paceline.cli.manifests.project import Project
from paceline.client.protocol import Client
from paceline.engine.benchmark.plan import BUNDLE_FILE, outline
from paceline.engine.core.naming import digest, slug
from paceline.engine.core.state import Files
from paceline.results.compare.differences import plan_changes

_SHOWN = 6


def choose_replayed(results: Sequence[RunResult], project: Project) -> dict[str, RunResult]:
    """The result to replay for each Benchmark.

    A single result serves all, and several are matched by name.
    """
    by_name, chosen = {result.name: result for result in results}, {}
    for name in project.benchmarks:
        result = results[0] if len(results) == 1 else by_name.get(name)
        if result is None:
            raise Stop(
                BAD_INPUT, f"--replay: the file has results of {', '.join(by_name)}, but none of {name}"
            )
        if result.seed is None or result.worker_parameters is None:
            raise Stop(BAD_INPUT, f"--replay: {_title(result)} ended before it had parameters and a seed")
        if not 0 <= result.seed < 2**64:
            raise Stop(BAD_INPUT, f"--replay: the seed of {_title(result)} is not one that Paceline made")
        chosen[name] = result
    return chosen


async def parameters_of(client: Client, earlier: RunResult, benchmark: str) -> tuple[str, Files | None]:
    """The name of a record for `parametersFrom`, and its content unless the backend has it already.

    The record is a copy, so that it remains when the earlier run leaves its Benchmark's history.
    """
    files = {
        records.PARAMETERS: json.dumps(earlier.worker_parameters, separators=(",", ":")),
        records.SEED: str(earlier.seed),
    }
    name = f"{slug(benchmark, 20)}-replay-{digest([benchmark, files])[:12]}"
    return name, None if await client.config_map(name) == files else files


def notes_before(earlier: RunResult, spec: BenchmarkSpec) -> Iterator[str]:
    tags = f" ({tags_in_words(earlier.tags)}), but not its tags" if earlier.tags else ""
    yield f"Replaying the parameters and seed of {_title(earlier)}{tags}."
    if earlier.plan is None:
        yield "warning: its result does not say what its plan was, so this one may differ"
        return
    then, now = dict(earlier.plan), outline(spec)
    # The files of a ConfigMap on a cluster are not known here, so only the bundle can be compared.
    for plan in (then, now) if spec.files_from else ():
        plan["files"] = {name: text for name, text in plan.get("files", {}).items() if name == BUNDLE_FILE}
    changes = list(plan_changes(then, now))
    if changes:
        more = f"; and {len(changes) - _SHOWN} more" if len(changes) > _SHOWN else ""
        yield f"warning: the plan differs from that run's: {'; '.join(changes[:_SHOWN])}{more}"
    if then.get("workerParameters") != now.get("workerParameters"):
        yield "warning: a replay takes all workerParameters from that run, and none from the files"


def notes_after(earlier: RunResult, result: RunResult) -> Iterator[str]:
    keys = {cache.name: cache.key for cache in earlier.caches}
    for cache in result.caches:
        if keys.get(cache.name, cache.key) != cache.key:
            yield f"warning: the cache {cache.name} held other data in {_title(earlier)}"


def _title(result: RunResult) -> str:
    return f"{result.name}/{result.run}"
