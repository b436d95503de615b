"""The spec of a Benchmark."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, ValidationInfo, model_validator

from paceline.api import limits
from paceline.api.base import Flag, Integer, Json, Model
from paceline.api.fields import (
    Files,
    Image,
    Name,
    ObjectName,
    Requirements,
    WorkerCount,
    WorkersPerPod,
    json_of_at_most,
    refuse,
    require_unique,
    suggestion,
)
from paceline.api.references import ARTIFACTS_PATH, check_references, references
from paceline.api.spec.archive import ArchiveSpec
from paceline.api.spec.bundle import Bundle, Include
from paceline.api.spec.caliper import Caliper, check_languages
from paceline.api.spec.datacache import CacheParameters, NonIdentifying
from paceline.api.spec.events import unknown_targets
from paceline.api.spec.loads import Load, loads_in
from paceline.api.spec.monitors import ROUND_REFERENCES, Monitors
from paceline.api.spec.packing import check_packing
from paceline.api.spec.pod import Pod
from paceline.api.spec.round import Round
from paceline.api.spec.system import NamedSystem
from paceline.api.spec.tags import Tags
from paceline.api.units import PositiveDuration
from paceline_sdk.shared.packing import Packing

HISTORY_LIMIT = 10
# Changing one of these fields does not start a new run.
QUIET_FIELDS = frozenset({"description", "suspend", "cancel", "historyLimit", "exclusiveGroup", "archive"})


class Workers(Model):
    """The defaults for every round's workers."""

    number: WorkerCount = 1
    """How many workers run a round that sets no requiredWorkers. 1 by default."""
    workers_per_pod: WorkersPerPod | None = None
    """How many workers share a pod and its resources. Each is still a process with its own index and clones.
    1 by default, and always 1 for a command."""
    type: Literal["local"] | None = None
    """This has no effect. It is accepted so that Caliper's configurations stay valid."""
    image: Image | None = None
    """The workers' container image. Any image works that has Python 3.11 or later as python3. Paceline's own
    by default."""
    requirements: Requirements = []
    """Python packages to install in each worker before its round starts, as pip requirements."""
    pod: Pod = Field(default_factory=Pod)
    """Settings for the workers' pods."""


class CacheRequest(Model):
    """A run's request for the data of one DataCache."""

    name: Name
    """The cache's name in this benchmark, by which workloads and references find it."""
    data_cache: ObjectName | None = None
    """The DataCache that provides the data. The same as name by default."""
    parameters: CacheParameters = {}
    """Values that override the DataCache's default parameters. They may hold $(workerParameters.KEY)."""
    non_identifying: NonIdentifying | None = None
    """The parameters that do not change the data. This replaces the DataCache's own nonIdentifying list."""
    sharing: Literal["PerWorker", "PerRun"] = "PerWorker"
    """With PerWorker, the default, each worker gets a private clone for each round. With PerRun, all share
    one read-only clone."""
    preload: Flag = False
    """Read all of each clone's data before measuring. Use this on storage that loads blocks on first
    access."""

    @property
    def recipe(self) -> str:
        return self.data_cache or self.name


def _with_known_names(round_: Round, info: ValidationInfo) -> Round:
    """Check a round's thresholds against the monitors, which are validated first and are missing if
    invalid."""
    if "monitors" in info.data:
        round_.check_names(info.data["monitors"])
    return round_


def _event_texts(round_: Round) -> Json:
    restarts = [{"parameters": each.parameters} for each in round_.restart or ()]
    return {"events": [event.dump() for event in round_.events or ()], "restart": restarts}


class BenchmarkSpec(Model):
    """A sequence of rounds, with the workers, systems and data that they need."""

    model_config = ConfigDict(
        json_schema_extra={
            "x-kubernetes-validations": [
                {
                    "rule": "self.rounds.all(a, self.rounds.exists_one(b, a.label == b.label))",
                    "message": "two rounds have the same label",
                }
            ]
        }
    )

    description: Annotated[str, Field(max_length=10_000)] | None = None
    """A description of the benchmark, which the report shows."""
    tags: Tags | None = None
    """Texts that say what a run measures, such as its commit. A change starts a new run."""
    workers: Workers = Field(default_factory=Workers)
    """Defaults for the workers of every round."""
    files: Files = {}
    """Small source files, as a mapping from relative path to content. They are put in each worker's working
    directory, and can be imported."""
    files_from: ObjectName | None = None
    """The name of a ConfigMap with more files. If a name is in both, the one in files is used."""
    include: Include | None = None
    """Files, folders and globs beside the manifest to send to the workers. The CLI packs them, and replaces
    this field with bundle."""
    bundle: Bundle | None = None
    """The packed files of include. The CLI writes this field."""
    caliper: Caliper | None = None
    """Lets rounds run Hyperledger Caliper's JavaScript modules, through one of its connectors."""
    worker_parameters: Annotated[Json, json_of_at_most(limits.WORKER_PARAMETER_BYTES)] = {}
    """The initial parameters that all workers share. Workloads can add to them in
    prepare_worker_parameters."""
    parameters_from: ObjectName | None = None
    """The name of an earlier run's parameters record. This run copies its worker parameters and its seed
    instead of preparing new ones."""
    caches: Annotated[list[CacheRequest], Field(max_length=limits.CACHES)] = []
    """The cached data sets that this run uses. Each is generated once by a DataCache, and cloned for the
    run."""
    systems: Annotated[list[NamedSystem], Field(max_length=limits.SYSTEMS)] = []
    """Systems under test that the run starts and stops."""
    monitors: Monitors | None = None
    """PromQL queries that are evaluated over each round, for the report and for thresholds."""
    rounds: Annotated[
        list[Annotated[Round, AfterValidator(_with_known_names)]],
        Field(min_length=1, max_length=limits.ROUNDS),
    ]
    """The rounds, which run one after another."""
    start_timeout: PositiveDuration = 600.0
    """The time limit for preparing the parameters, and for each system and each round's workers to get ready.
    10m by default."""
    run_id: Annotated[str, Field(max_length=253)] | None = None
    """Any text. Change it to run the benchmark again."""
    suspend: Flag = False
    """If true, no new run starts. A run in progress continues."""
    cancel: Annotated[Integer, Field(ge=1)] | None = None
    """Set this to a run's number to cancel that run."""
    history_limit: Annotated[Integer, Field(ge=1, le=limits.HISTORY)] = HISTORY_LIMIT
    """How many runs keep their stored results, including the latest. 10 by default."""
    exclusive_group: Name | None = None
    """Runs in one namespace that name the same group run one at a time, the oldest first."""
    archive: ArchiveSpec | None = None
    """An object store to which each run is written whole when it has ended. A change starts no new run."""

    @model_validator(mode="after")
    def _names_fit_together(self) -> Self:
        require_unique((round_.label for round_ in self.rounds), "rounds", "label")
        require_unique((system.name for system in self.systems), "systems", "name")
        require_unique((cache.name for cache in self.caches), "caches", "name")
        caches = [cache.name for cache in self.caches]
        for position, system in enumerate(self.systems):
            if system.name in caches:
                refuse(f"{system.name!r} is the name of a cache too", "systems", position, "name")
        for position, round_ in enumerate(self.rounds):
            for name in round_.caches or ():
                if name not in caches:
                    problem = f"{name!r} is not in spec.caches{suggestion(name, caches)}"
                    refuse(problem, "rounds", position, "caches")
            if round_.reset and not caches:
                refuse("has no effect without caches: it renews their clones", "rounds", position, "reset")
            if round_.metrics and self.workers_of(round_) > 1:
                round_.check_merging("rounds", position)
            check_languages(self.caliper, self.loads_of(round_), "rounds", position)
            private = [cache.name for cache in self.caches_of(round_) if cache.sharing == "PerWorker"]
            check_packing(self.packing_of(round_), round_, position, self.workers.pod, private)
        return self

    @model_validator(mode="after")
    def _events_and_restarts_have_systems(self) -> Self:
        """Only its DataCache says whether a cache has a system, so that is checked with the plan."""
        own = {system.name: len(system.members) for system in self.systems}
        replicas = dict.fromkeys(cache.name for cache in self.caches) | own
        for position, round_ in enumerate(self.rounds):
            for place, problem in unknown_targets(round_.events or (), round_.restart or (), replicas):
                refuse(problem, "rounds", position, *place)
            for at, restart in enumerate(round_.restart or ()):
                if position == 0:
                    refuse(
                        "the systems have only just started before the first round", "rounds", 0, "restart"
                    )
                if restart.parameters and restart.system in own:
                    problem = f"only a cached system has parameters, and {restart.system} is in spec.systems"
                    refuse(problem, "rounds", position, "restart", at, "parameters")
        return self

    @model_validator(mode="after")
    def _references_are_known(self) -> Self:
        known = {"workerParameters.*"}
        check_references(self.workers.image, (), "workers", "image")
        for position, cache in enumerate(self.caches):
            check_references(cache.parameters, known, "caches", position, "parameters")
        known |= self._loaded_system_references()
        known |= {name for each in self.systems for name in each.member_references(f"systems.{each.name}")}
        paths = {f"caches.{cache.name}.path" for cache in self.caches}
        for position, system in enumerate(self.systems):
            check_references(system.image, (), "systems", position, "image")
            system.check_references({*known, *paths, "system.path"}, "systems", position)
            known |= set(system.address_references(f"systems.{system.name}"))
        if self.monitors:
            check_references(self.monitors.texts(), known, "monitors")
            for position, query in enumerate(self.monitors.queries):
                place = ("monitors", "queries", position, "query")
                check_references(query.query, {*known, *ROUND_REFERENCES}, *place)
        for position, round_ in enumerate(self.rounds):
            texts = _event_texts(round_)
            check_references(texts["events"], known, "rounds", position, "events")
            check_references(texts["restart"], {"workerParameters.*"}, "rounds", position, "restart")
            for at, event in enumerate(round_.events or ()):
                check_references(event.image, (), "rounds", position, "events", at, "image")
        known |= {"worker.index", "worker.total", ARTIFACTS_PATH}
        check_references(self.workers.pod.dump().get("env"), known | paths, "workers", "pod", "env")
        for position, round_ in enumerate(self.rounds):
            mounted = {f"caches.{cache.name}.path" for cache in self.caches_of(round_)}
            check_references(round_.image, (), "rounds", position, "image")
            check_references(self.texts_of(round_), known | mounted, "rounds", position)
        return self

    def _loaded_system_references(self) -> set[str]:
        """Accept any reference to a cache's system for now.

        Only the DataCache says whether it has a system and with which ports, so this is checked with the
        plan.
        """
        names = "|".join(re.escape(cache.name) for cache in self.caches)
        pattern = rf"systems\.({names})\.(members\.\d+\.)?(host|port|ports\.[-\w]+)"
        return {name for _, name in self.references() if re.fullmatch(pattern, name)}

    def references(self) -> list[tuple[tuple[str | int, ...], str]]:
        """Every reference that a run would replace, with the path of its field."""
        return list(
            references(
                {
                    "caches": [{"parameters": cache.parameters} for cache in self.caches],
                    "systems": [system.dump() for system in self.systems],
                    "rounds": [self.texts_of(round_) | _event_texts(round_) for round_ in self.rounds],
                    "monitors": self.monitors
                    and self.monitors.texts()
                    | {"queries": [{"query": query.query} for query in self.monitors.queries]},
                }
            )
        )

    def texts_of(self, round_: Round) -> Json:
        """A round's fields that may hold references."""
        return {
            "command": round_.command,
            "workload": round_.workload and {"arguments": round_.workload.arguments},
            "scenarios": [
                {"workload": {"arguments": each.workload.arguments}} for each in round_.scenarios or ()
            ],
            "pod": {"env": self.pod_of(round_).dump().get("env")},
        }

    def workers_of(self, round_: Round) -> int:
        if round_.scenarios:
            return sum(scenario.required_workers for scenario in round_.scenarios)
        return round_.required_workers or (1 if round_.command else self.workers.number)

    def packing_of(self, round_: Round) -> Packing:
        workers, per_pod = self.workers_of(round_), round_.workers_per_pod or self.workers.workers_per_pod
        return Packing(workers, 1 if round_.command else min(per_pod or 1, workers))

    def loads_of(self, round_: Round) -> list[Load]:
        return list(loads_in(round_, self.workers_of(round_)))

    def has_javascript(self, round_: Round) -> bool:
        return self.caliper is not None and any(map(self.caliper.hosts, self.loads_of(round_)))

    def image_of(self, round_: Round) -> str | None:
        return round_.image or self.workers.image

    def requirements_of(self, round_: Round) -> list[str]:
        return self.workers.requirements if round_.requirements is None else round_.requirements

    def pod_of(self, round_: Round) -> Pod:
        return self.workers.pod.overridden_by(round_.pod)

    def caches_of(self, round_: Round) -> list[CacheRequest]:
        return [cache for cache in self.caches if round_.caches is None or cache.name in round_.caches]
