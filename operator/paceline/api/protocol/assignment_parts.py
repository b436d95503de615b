"""The objects that are nested in assignments. Their docstrings are the published schema's descriptions."""

from paceline.api.base import Json
from paceline.api.protocol.message import WORKER_INDEX, Message, RawObject, WorkerIndex, WorkerPath
from paceline.api.protocol.worker_references import TextWithReferences


class Blob(Message):
    """Bytes to download with GET /v1/blobs/SHA256."""

    sha256: str
    """Their SHA-256 in hexadecimal, which the worker must verify."""
    size: int
    """Their length."""


class VolumeSetup(Message):
    """How to set up one volume: first copy it, then verify it, then preload it."""

    name: str
    """The volume's name, for messages."""
    root: WorkerPath
    """The directory that holds manifest.json and data/."""
    key: str | None
    """The cache key that the manifest must have, in which case data/ must also match the manifest's summary.
    With null, the worker only creates data/ if it is missing."""
    copy_from: WorkerPath | None
    """Another root to copy into this one first, or null."""
    preload: bool
    """Whether to read every file once."""
    same_user: bool
    """Whether to verify that the manifest's `user`, if it has one, is the worker's own user ID."""


class MemberAddress(Message):
    """Where one member of a system listens."""

    host: str
    """Its host name or IP address."""
    port: int
    """Its main port."""
    ports: dict[str, int]
    """Its other ports, by name."""


class SystemAddress(MemberAddress):
    """Where a system under test listens, which is where its first member does."""

    members: list[MemberAddress] | None = None
    """All its members, by index. It is absent if there is only one."""


class CacheContext(Message):
    """A cache entry, as the user's code sees it."""

    path: WorkerPath | None
    """The directory with the data. It is null if a system holds the data."""
    manifest: Json
    """The entry's manifest, with `key`, `parameters`, `identifying` and `outputs` among its fields."""
    shared: bool
    """Whether this is the one volume of a DataCache in Shared mode, and not a clone."""
    dirty: bool
    """Whether the last run that used this Shared volume ended abnormally."""


class RateController(Message):
    """What decides when operations start."""

    type: str
    """A built-in controller's name, or package.module:Class for one of the user's own."""
    opts: Json
    """Its options. A built-in controller's defaults are filled in."""


class PreparedWorkload(Message):
    """One round's workload, as a prepare task loads it."""

    label: str
    """The round's label."""
    module: str
    """package.module:Class, or just the module if it has one workload."""
    rate_control: RateController | None
    """The round's controller, or null. Controllers of the user's own are loaded too, to fail early."""
    arguments: Json
    """The workload's arguments. A reference whose value is not known yet is left as text."""
    references: list[TextWithReferences] | None = None
    """The texts in `arguments` that the worker must complete. It is absent if there are none."""


class RoundIdentity(Message):
    """Which round of the run this is."""

    index: int
    """The round's position in the run, from 0."""
    label: str
    """The round's label."""


class ThinkTime(Message):
    """The bounds of a pause, which is drawn evenly between them."""

    min: float
    """The shortest, in seconds."""
    max: float
    """The longest, in seconds."""


class ScenarioPart(Message):
    """A worker's scenario. The assignment's index, total and round are the scenario's own."""

    name: str
    """The scenario's name, which is part of its random stream."""
    round_workers: int
    """How many workers the round has in all its scenarios. They share the limits on timelines and traces."""
    start_after: float | None = None
    """How many seconds after startAt to begin. Durations count from then, and instants still from startAt."""
    end_by: float | None = None
    """With txNumber, how many seconds after startAt to stop, even if operations are left."""
    warm_up: float | None = None
    """With txNumber, the seconds to leave out of the figures."""


class Watch(Message):
    """What a worker must put in `progress.soFar`, so that the round's abortOn can be judged."""

    names: list[str]
    """The operations, steps and own metrics whose figures are needed, besides those of all operations."""
    latency: bool
    """Whether histograms are needed, or only counts."""
    activity: float | None = None
    """If present, `progress.activity` must cover at least this many seconds before each report."""


class WorkloadRound(RoundIdentity):
    """A round of a workload. Counts, rates and limits are totals, of which each worker takes its share."""

    module: str
    """package.module:Class, or just the module if it has one workload."""
    arguments: Json
    """The workload's arguments, with their references replaced, except for those in `references`."""
    references: list[TextWithReferences] | None = None
    """The texts in `arguments` that the worker must complete. It is absent if there are none."""
    tx_number: int | None = None
    """How many operations to start. A round has either this or txDuration."""
    tx_duration: float | None = None
    """For how many seconds to start operations."""
    rate_control: RateController | None = None
    """How to pace the operations. Without it, each worker keeps one in flight."""
    trim: float | None = None
    """The warm-up to leave out of the figures: operations with txNumber, seconds with txDuration."""
    operation_timeout: float | None = None
    """After how many seconds an operation counts as failed."""
    max_in_flight: int | None = None
    """The most operations under way at once."""
    users: int | None = None
    """How many virtual users there are, instead of a rateControl. Worker W of T runs the users W, W + T and
    so on. User U of N makes the operations U, U + N and so on, one after another."""
    ramp_up: float | None = None
    """User U of N starts after rampUp * U / N seconds."""
    think_time: ThinkTime | None = None
    """The pause between two operations of one user."""
    scenario: ScenarioPart | None = None
    """Present in a round of scenarios."""
    workers_per_pod: int | None = None
    """Present if a pod has several workers. Their timelines are merged, so each has room for finer ones."""
    watch: Watch | None = None
    """Present if the round has abortOn conditions that concern this worker."""
    fine_seconds: list[int] | None = None
    """In a round with events, the seconds from startAt for the measurement's fineTimeline, the most important
    first."""


class GeneratorContext(Message):
    """What a DataCache's generator works on."""

    parameters: Json
    """The entry's parameters, with their defaults filled in."""
    path: WorkerPath | None
    """The directory to fill. It is null if the generator loads a system."""
    system: SystemAddress | None
    """The system to load, or null."""
    inputs: dict[str, CacheContext]
    """The other caches that the generator reads, by name."""


class ModuleGenerator(GeneratorContext):
    """A generator that the worker loads and runs itself."""

    module: str
    """package.module:Class, or just the module if it has one generator."""


class GeneratorCommandContext(GeneratorContext):
    """The context.json of a generator that is a command."""

    worker_index: WorkerIndex = WORKER_INDEX
    """This worker's index, from 0."""
    total_workers: int
    """How many workers run the command."""


class CommandContext(Message):
    """The context.json of a round's command."""

    round: RoundIdentity
    """The round that the command runs."""
    systems: dict[str, SystemAddress]
    """The run's systems, by name."""
    caches: dict[str, CacheContext]
    """The caches that this round uses, by name."""
    outputs: RawObject
    """What earlier rounds published, by their labels. Each value is a list with one object per worker."""
    worker_index: WorkerIndex = WORKER_INDEX
    """This worker's index, from 0."""
    total_workers: int
    """How many workers run the command."""
    worker_parameters: Json
    """The run's shared parameters. An integer may be too large for a double."""


class SystemContext(Message):
    """The context.json of a system, which is empty."""


class MonitorAuth(Message):
    """Where the worker finds its credentials: tokenEnv, or tokenFile, or username with passwordEnv."""

    token_env: str | None = None
    """The environment variable that holds a bearer token."""
    token_file: str | None = None
    """The file that holds a bearer token."""
    username: str | None = None
    """The user name for basic authentication."""
    password_env: str | None = None
    """The environment variable that holds that user's password."""


class MonitorQueries(Message):
    """Range queries for Prometheus, all over the same range."""

    url: str
    """Prometheus' address, without /api/v1."""
    auth: MonitorAuth | None = None
    """How to authenticate."""
    headers: dict[str, str]
    """Headers to add to each request."""
    ca: str | None = None
    """The certificates to trust in place of the system's, as PEM text."""
    timeout: float
    """How many seconds one query may take."""
    wait: float
    """How many seconds to wait before the first query, so that Prometheus has scraped the round's end."""
    queries: list[str]
    """The queries, in PromQL."""
    start: float
    """The first evaluation, in Unix time."""
    end: float
    """The last evaluation, in Unix time."""
    step: float
    """The seconds between two evaluations."""
    origin: float
    """The round's start, in Unix time. The points in the answers are timed from it."""


class Seal(Message):
    """A volume that has been filled, and is about to become a cache entry."""

    root: WorkerPath
    """The directory that holds data/, and that gets manifest.json."""
    manifest: Json
    """The manifest so far. The worker adds the summary of the content, and its own user ID as `user`."""
    mount_path: str | None
    """Where a system had the data mounted, or null."""
