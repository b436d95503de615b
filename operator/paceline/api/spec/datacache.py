"""The spec of a DataCache: a recipe for data, and how its entries are kept."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from paceline.api import limits
from paceline.api.base import Flag, Integer, Json, Model
from paceline.api.fields import (
    Command,
    Files,
    Image,
    Module,
    Name,
    ObjectName,
    PodCount,
    Requirements,
    json_of_at_most,
    refuse,
    require_unique,
    suggestion,
)
from paceline.api.references import check_references
from paceline.api.spec.bundle import Bundle, Include
from paceline.api.spec.pod import Pod
from paceline.api.spec.remote import Remote, known_by_name, scope_advice
from paceline.api.spec.system import System
from paceline.api.units import PositiveDuration, Size

CacheParameters = Annotated[
    Json, Field(max_length=limits.CACHE_PARAMETERS), json_of_at_most(limits.CACHE_PARAMETER_BYTES)
]
NonIdentifying = Annotated[
    list[Annotated[str, Field(max_length=253)]], Field(max_length=limits.CACHE_PARAMETERS)
]
Strategy = Literal["Snapshot", "Clone", "Copy"]
AccessMode = Literal["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany"]


class Generator(Model):
    """The code that generates a cache's data: a Python class or a command."""

    model_config = ConfigDict(
        json_schema_extra={
            "x-kubernetes-validations": [
                {"rule": "has(self.module) != has(self.command)", "message": "set module or command"},
            ]
        }
    )

    module: Module | None = None
    """The generator's class, as package.module:Class. The module alone is enough if it has only one
    Generator."""
    command: Command | None = None
    """A program and its arguments, to run instead of a module. It is not run through a shell."""
    image: Image | None = None
    """The generator's container image. Paceline's own by default. It may hold $(parameters.NAME)."""
    requirements: Requirements = []
    """Python packages to install for the module, as pip requirements."""
    files: Files = {}
    """Small source files, as a mapping from relative path to content. Their content is part of the cache
    key."""
    files_from: ObjectName | None = None
    """The name of a ConfigMap with more files. If a name is in both, the one in files is used."""
    include: Include | None = None
    """Files, folders and globs beside the manifest to send to the generator. The CLI packs them, and replaces
    this field with bundle."""
    bundle: Bundle | None = None
    """The packed files of include. The CLI writes this field. Their content is part of the cache key."""
    workers: PodCount = 1
    """How many copies of the generator load the system in parallel. 1 by default, and more need a system."""
    timeout: PositiveDuration = 86400.0
    """How long generating may take. 24h by default."""
    pod: Pod = Field(default_factory=Pod)
    """Settings for the generator's pods."""

    @model_validator(mode="after")
    def _has_one_kind_of_work(self) -> Self:
        if (self.module is None) == (self.command is None):
            refuse("set either module or command")
        if self.command and self.requirements:
            refuse("applies to a module, not to a command", "requirements")
        return self


class LoadedSystem(System):
    """A system under test that keeps its data on the cache's volume."""

    mount_path: Annotated[str, Field(pattern=r"^/.+", max_length=1024)] | None = None
    """The path at which the image expects its data directory. The same directory is also at $(cache.path)."""


class Input(Model):
    """Another cache, from which this one's data is generated."""

    name: Name
    """The input's name, by which the generator and references find it."""
    data_cache: ObjectName | None = None
    """The DataCache that provides the input. The same as name by default."""
    parameters: CacheParameters = {}
    """Values that override that DataCache's default parameters. They may hold $(parameters.NAME)."""

    @property
    def recipe(self) -> str:
        return self.data_cache or self.name


class Storage(Model):
    """The volumes that hold a cache's entries, and how they are cloned."""

    size: Size = 2**30
    """The size of each volume and clone. 1Gi by default. A local run does not enforce it."""
    storage_class_name: ObjectName | None = None
    """The StorageClass of the volumes. The cluster's default class by default."""
    volume_snapshot_class_name: ObjectName | None = None
    """The VolumeSnapshotClass of the snapshots. By default, one with the same driver as the StorageClass."""
    clone_strategy: Literal["Auto", "Snapshot", "Clone", "Copy"] = "Auto"
    """How clones are made. Auto, the default, uses the first of Snapshot, Clone and Copy that works."""
    read_only_many: Flag = False
    """Set this if the StorageClass supports ReadOnlyMany, so that pods on several nodes can read one
    volume."""
    read_write_many: Flag | None = None
    """Set this if the StorageClass is a file store that supports ReadWriteMany, so that pods on several nodes
    can mount an entry."""

    @model_validator(mode="after")
    def _takes_snapshots_if_it_names_their_class(self) -> Self:
        if self.volume_snapshot_class_name and self.clone_strategy in ("Clone", "Copy"):
            refuse(f"has no effect with cloneStrategy {self.clone_strategy}", "volumeSnapshotClassName")
        return self


class Retention(Model):
    """The limits past which entries are evicted."""

    max_entries: Annotated[Integer, Field(ge=0, le=limits.ENTRIES)] = 5
    """The most entries to keep. 5 by default."""
    max_size: Size | None = None
    """The largest total size of all entries' data."""
    max_idle: PositiveDuration | None = None
    """Evict an entry that has not been used for this long."""
    max_age: PositiveDuration | None = None
    """Evict an entry that was generated longer ago than this."""


class DataCacheSpec(Model):
    """How to generate a data set, and how to store, clone and evict its entries."""

    parameters: CacheParameters = {}
    """The parameters' default values. Each parameter is part of the cache key, unless nonIdentifying lists
    it."""
    non_identifying: NonIdentifying = []
    """The parameters that do not change the data, such as a batch size. They are left out of the cache
    key."""
    generator: Generator | None = None
    """The code that generates the data. Required in Keyed mode."""
    system: LoadedSystem | None = None
    """A system, such as a database, that keeps its data on the volume. The generator loads it over the
    network, and each run gets it started on a clone."""
    inputs: Annotated[list[Input], Field(max_length=limits.INPUTS)] = []
    """Other caches that the generator reads. They are mounted read-only."""
    storage: Storage = Field(default_factory=Storage)
    """The volumes that hold the data, and how they are cloned."""
    retention: Retention = Field(default_factory=Retention)
    """When entries are evicted. The least recently used goes first, and one that is in use is never
    evicted."""
    remote: Remote | None = None
    """An object store that keeps entries for other namespaces, clusters and machines. It is not part of the
    cache key."""
    fill: Literal["OnDemand", "Eager"] = "OnDemand"
    """With OnDemand, the default, an entry is generated when a run first needs it. With Eager, the entry for
    the default parameters is generated at once, and kept."""
    mode: Literal["Keyed", "Shared"] = "Keyed"
    """With Keyed, the default, each set of parameters has an entry that runs clone. With Shared, there is one
    writable volume that keeps its changes, and one run uses it at a time."""
    version: Annotated[str, Field(max_length=253)] | None = None
    """Any text. It is part of the cache key, so changing it makes runs generate their data again."""
    start_timeout: PositiveDuration = 600.0
    """The time limit for each step of a fill to start, and for a snapshot to get ready. 10m by default."""

    @model_validator(mode="after")
    def _fits_its_mode(self) -> Self:
        if self.mode == "Shared":
            self._check_shared()
        elif self.generator is None:
            refuse("is needed in Keyed mode", "generator")
        elif self.generator.workers > 1 and self.system is None:
            refuse("several workers need a system to load: a volume has one writer", "generator", "workers")
        if self.remote and not self.remote.scope and (field := self.data_known_by_name()):
            refuse(f"is needed: {scope_advice(f'spec.{field}')}", "remote", "scope")
        require_unique((source.name for source in self.inputs), "inputs", "name")
        for position, name in enumerate(self.non_identifying):
            if name not in self.parameters:
                hint = suggestion(name, self.parameters)
                refuse(f"{name!r} is not in spec.parameters{hint}", "nonIdentifying", position)
        return self

    def _check_shared(self) -> None:
        """Fields are checked by value rather than by presence, since a frozen recipe has every default
        written out."""
        for name in ("generator", "system", "inputs", "remote"):
            if getattr(self, name):
                refuse("does not apply in Shared mode, where the workloads fill the volume", name)
        if self.fill == "Eager":
            refuse("cannot be Eager in Shared mode, where the workloads fill the volume", "fill")
        if self.non_identifying:
            refuse("does not apply in Shared mode, where no parameter identifies the data", "nonIdentifying")
        if self.retention.max_size:
            refuse("does not apply in Shared mode, where the data is not measured", "retention", "maxSize")
        for name, given in (
            ("cloneStrategy", self.storage.clone_strategy != "Auto"),
            ("volumeSnapshotClassName", self.storage.volume_snapshot_class_name),
            ("readOnlyMany", self.storage.read_only_many),
        ):
            if given:
                refuse("does not apply in Shared mode, where runs write to the one volume", "storage", name)

    @model_validator(mode="after")
    def _references_are_known(self) -> Self:
        known = {"parameters.*"}
        for position, source in enumerate(self.inputs):
            check_references(source.parameters, known, "inputs", position, "parameters")
        if self.generator is None:
            return self
        check_references(self.generator.image, known, "generator", "image")
        if self.system:
            check_references(self.system.image, known, "system", "image")
            self.system.check_references({*known, "cache.path"}, "system")
            known |= {*self.system.address_references("system"), *self.system.member_references("system")}
        else:
            known.add("cache.path")
        known |= {"worker.index", "worker.total", *(f"inputs.{source.name}.path" for source in self.inputs)}
        check_references(self.generator_texts(), known, "generator")
        return self

    def data_known_by_name(self) -> str | None:
        """The first field that uses a Secret, a ConfigMap or a volume."""
        found = ["generator.filesFrom"] if self.generator and self.generator.files_from else []
        for name, holder in (("generator", self.generator), ("system", self.system)):
            found += [f"{name}.pod.{field}" for field in known_by_name(holder.pod)] if holder else []
        return next(iter(found), None)

    @property
    def generator_bundle(self) -> Bundle | None:
        return self.generator.bundle if self.generator else None

    def generator_texts(self) -> Json:
        """The generator's fields that may hold references."""
        fields = self.generator.dump() if self.generator else {"pod": {}}
        return {
            "image": fields.get("image"),
            "command": fields.get("command"),
            "pod": {"env": fields["pod"].get("env")},
        }
