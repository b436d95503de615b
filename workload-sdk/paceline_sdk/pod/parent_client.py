"""A worker's side of the talk with its pod's parent, which stands in for the coordinator."""

import fcntl
import gc
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paceline_sdk.pod.channel import Channel
from paceline_sdk.shared.values import Json
from paceline_sdk.tasks.artifacts import has_entries
from paceline_sdk.tasks.control import Control
from paceline_sdk.worker.connection import Connection
from paceline_sdk.worker.coordinator_client import fetch_blob, report_of


class ParentClient:
    """Notifies the process of the same events as a `CoordinatorClient`.

    It reports when it is asked, when it reaches the barrier, and at the end.
    """

    def __init__(
        self, channel: Channel, connection: Connection, workdir: Path, notify: Callable[[str, Any], None]
    ) -> None:
        """`connection` leads to the coordinator, and is used only for downloads."""
        self.control = Control(on_ready=self._at_barrier)
        self.control.fetch_blob = self._fetch_blob
        self._channel = channel
        self._connection = connection
        self._workdir = workdir
        self._notify = notify
        self._final: Json | None = None
        self._reporting = threading.Lock()

    def run(self, handed_over: Json | None = None) -> None:
        self._notify("assigned", handed_over)
        for message in self._channel.messages():
            match message["order"]:
                case "report":
                    self._report()
                case "start":
                    self.control.open(message["start"], message["startAt"])
                case "stop":
                    self._notify("stop", None)
                case "stored":
                    self._notify("stored", self._final)
                    return
        self._notify("orphaned", None)

    def conclude(self, report: Json) -> None:
        self._final = report
        self._report()

    def why_to_give_up(self) -> str | None:
        """The parent notices a silent coordinator."""
        return None

    def _at_barrier(self) -> None:
        gc.freeze()
        self._report()

    def _report(self) -> None:
        with self._reporting:
            report = report_of(self.control, self._final, ready=self.control.ready)
            if report["state"] in ("working", "ready") and has_entries(self._workdir / "artifacts"):
                report["artifacts"] = {}
            self._channel.send(report)

    def _fetch_blob(self, sha256: str) -> bytes | None:
        """The first worker downloads it, and the pod's others read its file."""
        path = self._workdir.with_name(sha256)
        with path.with_suffix(".lock").open("wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if path.exists():
                return path.read_bytes()
            if (content := fetch_blob(self._connection, self.control, sha256)) is not None:
                (unfinished := path.with_suffix(".part")).write_bytes(content)
                unfinished.rename(path)
            return content
