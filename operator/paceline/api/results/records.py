"""The stored formats of a run: its frozen plan and its result."""

import json
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from paceline.api.base import Json, Stored
from paceline.api.fields import Instant
from paceline.api.results.artifacts import Artifact, DroppedArtifacts
from paceline.api.results.round import RoundResult
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.datacache import Strategy
from paceline.api.status.common import EndPhase
from paceline.api.status.remote import DataSource, RemoteWarning

# The names of the files in records.
PLAN = "plan.json"
RECIPES = "recipes.json"
PARAMETERS = "parameters.json"
SEED = "seed"
RESULT = "result.json"

_KIND_TWICE = re.compile(r'(every operation of round "[^"]{1,100}" failed: (\w+)): \2(?=: |$)')
EndMessage = Annotated[str, AfterValidator(lambda message: _KIND_TWICE.sub(r"\1", message))]
"""Why a run ended. Release 0.1.0 stored an exception's kind twice in a row, so the repetition is removed."""


class Plan(Stored):
    """The spec that a run froze when it started. Later edits to the resource do not affect the run."""

    version: Literal[1] = 1
    spec: BenchmarkSpec
    """The spec with its defaults filled in, and with the content of filesFrom added to files."""


class CacheResult(Stored):
    """The cache entry that a run used."""

    name: str
    data_cache: str
    key: str
    hit: bool | None
    source: DataSource | None = None
    """Whether the entry was there already, was pulled from the remote cache, or was generated."""
    message: str | None = None
    warning: str | None = None
    remote_warnings: list[RemoteWarning] | None = None
    """Why the entry was not pulled from the remote cache, or not pushed to it."""
    strategy: Strategy | None = None
    """How the run's last clones were made. A round's warnings say if this changed during the run."""
    manifest: Json | None = None


class Origin(Stored):
    """Where a run took place."""

    paceline: str
    """The version of Paceline that ran it."""
    site: Literal["local", "cluster"]
    namespace: str | None = None
    machine: str | None = None
    """For a local run, the kind of machine: its architecture, processor, CPUs and memory."""


class Result(Stored):
    """The fields that a Benchmark's result and a suite's result have in common."""

    version: Literal[1] = 1
    name: str
    run: int
    description: str | None = None
    tags: dict[str, str] = Field(default_factory=dict)
    """The tags that the run started with."""
    phase: EndPhase
    reason: str
    message: EndMessage
    started_at: Instant | None = None
    finished_at: Instant | None = None
    origin: Origin | None = None
    masked: bool = False
    """Whether passwords and tokens were masked before the result was stored. Reports mask them either way."""

    def text(self, indent: int | None = None) -> str:
        return json.dumps(self.model_dump(mode="json"), indent=indent)


class RunResult(Result):
    """The result of one run of a Benchmark."""

    plan: Json | None = None
    """The spec with its defaults. The content of files and the values of environment variables are replaced
    by their SHA-256."""
    parameters_record: str | None = None
    """The name to put in parametersFrom to repeat this run's parameters and seed."""
    seed: int | None = None
    worker_parameters: Json | None = None
    caches: list[CacheResult] = Field(default_factory=list)
    artifacts: list[Artifact] = Field(default_factory=list)
    """The files that workers and commands left, by round, worker and name. `paceline artifacts` fetches
    them."""
    dropped_artifacts: list[DroppedArtifacts] = Field(default_factory=list)
    """For each round that wrote artifacts which were not kept, which ones and why."""
    rounds: list[RoundResult] = Field(default_factory=list)
