"""The interface through which the CLI uses a backend, whether this machine or a cluster."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from paceline.api.base import Json
from paceline.engine.core.damaged_records import Record
from paceline.engine.core.state import Files, Kind, Resource

LIVE_LOG_BYTES = 256 * 1024
LIVE_LOGS = 8
Blobs = Mapping[str, bytes]
"""Contents by their SHA-256."""
Logs = dict[str, dict[int, str]]
"""By task, then by worker."""


class ClientError(Exception):
    """The backend cannot be reached or used. The message is for the user."""


class Rejected(ClientError):
    """The backend refused what it was given, such as an invalid manifest."""


class RequestError(Exception):
    """A request to a cluster failed. The CLI turns it into a ClientError with the same notes."""


class Client(Protocol):
    """Implemented by `LocalClient` and `ClusterClient`. Names are those of one home or one namespace."""

    @property
    def namespace(self) -> str | None:
        """None for a home."""

    async def put(self, manifest: Json, blobs: Blobs | None = None) -> None:
        """Create or update a DataCache, a ConfigMap or a suite that has a schedule.

        Those of `blobs` that the manifest names are stored with it, so a caller may pass a whole project's.
        """

    async def start(self, manifest: Json, parameters: Files | None = None, blobs: Blobs | None = None) -> int:
        """Have a new run of a Benchmark or a suite started, and give its number.

        `parameters` is the content of the record that its parametersFrom names, if that is to be made.
        `blobs` is as for `put`.
        """

    async def blob(self, sha256: str) -> bytes | None:
        """None unless a resource still has it undamaged. A resource keeps what its latest spec names."""

    async def get(self, kind: Kind, name: str) -> Resource | None: ...

    async def data_caches(self) -> list[Resource]: ...

    async def benchmarks(self, name: str | None = None) -> list[Resource]:
        """Together these hold every run that is kept. Locally, each run is a resource of its own."""

    async def suites(self) -> list[Resource]: ...

    async def annotate(self, cache: str, annotations: Mapping[str, str | None]) -> None:
        """None removes an annotation."""

    async def remove_damaged_cache(self, name: str) -> None:
        """Delete an unreadable DataCache with its entries, if the backend can tell that it is beyond use."""

    async def cancel(self, kind: Kind, name: str, run: int) -> None: ...

    async def record(self, owner: Resource, name: str) -> Record | None:
        """Raises DamagedRecord."""

    async def blobs(self, owner: Resource, record: str) -> Blobs:
        """What is left of a record of blobs, such as a round's artifacts. The caller checks the digests."""

    async def records(self, owner: Resource, scope: str, suffix: str) -> dict[str, Files]:
        """The records of that scope whose names end so."""

    async def live_logs(self, owner: Resource, tasks: Sequence[str], worker: int | None) -> Logs:
        """The end of that worker's log in each task. Without `worker`, of the first LIVE_LOGS workers."""

    async def config_map(self, name: str) -> Files | None:
        """A ConfigMap's data, which may be a record of any run."""

    async def settle(self) -> None:
        """Wait briefly, so that earlier requests can take effect."""

    async def changed(self) -> None:
        """Return when a status may have changed, so that the caller can poll again."""


def is_wanted(index: int, worker: int | None) -> bool:
    """Whether `live_logs` reads this worker's log."""
    return index < LIVE_LOGS if worker is None else index == worker
