"""A simulation whose archive tasks run the real writer, on the real records, into a folder.

The worker around the writer is a stand-in, and so are the store's faults.
"""

import asyncio
from unittest import mock

from paceline.api.protocol.report import Report
from paceline.archive.store import Archive
from paceline.archive.upload import upload
from paceline.coordinator.caller import Refused
from paceline.coordinator.run_downloads import RUNS, RunDownloads
from paceline.kube.resources.metadata import UPLOAD
from paceline_sdk.shared.object_store import Store, StoreError
from tests.unit.engine.calls import get_assignment, post_report
from tests.unit.engine.simulation import Simulation
from tests.unit.engine.virtual_time import Clock

URL = "s3://perf/results"
ARCHIVE = {"url": URL, "pod": {"envFrom": [{"secretRef": {"name": "s3"}}]}}


class ArchivingSimulation(Simulation):
    def __init__(self, folder, *arguments, **options):
        super().__init__(*arguments, **options)
        self.archive = Archive(folder.as_uri())
        self.fault = None
        """The cause with which every write fails. Any URL but `URL` has no bucket."""
        self.upload_time = 1
        self.uploads = []
        """When each began."""
        self.events = []
        self._answer, self.server.answer = self.server.answer, self._note_event
        self._other_work, self.nodes._work = self.nodes._work, self._work

    def archived(self, group="benchmarks"):
        return sorted(entry.run for entry in self.archive.entries(groups=[group]))

    def condition(self, name="bench", plural="benchmarks", type="Archived"):
        conditions = self.status(name, plural=plural).get("conditions", ())
        return next((each for each in conditions if each["type"] == type), {})

    def _note_event(self, method, path, query, body):
        if method == "POST" and path.endswith("/events"):
            self.events.append(body)
        return self._answer(method, path, query, body)

    async def _work(self, job, pod, caller):
        if UPLOAD not in pod["metadata"]["labels"]:
            return await self._other_work(job, pod, caller)
        assignment = await self.call(lambda broker: get_assignment(broker, caller))
        await self.call(lambda broker: post_report(broker, caller, Report(state="working")))
        self.uploads.append(Clock.time())
        paths = [
            f"{run['number']}{step}"
            for run in assignment["runs"]
            for step in ("", *(f"/{name}" for name in run["steps"]))
        ]
        exports = {path: await self._download(caller, path) for path in paths}
        await asyncio.sleep(self.upload_time)
        fault = self.fault if assignment["url"] == URL else "no-bucket"
        put = mock.Mock(side_effect=StoreError(fault, assignment["url"])) if fault else Store.put
        with mock.patch.object(Store, "put", put):
            result = upload(assignment | {"url": self.archive.url}, exports.get)
        return await self.nodes._report(caller, ("stored",), state="done", result=result)

    async def _download(self, caller, path):
        async def request(broker):
            assignment, target = (
                await broker.current_assignment(caller),
                RUNS.match(f"/v1/runs/{path}".encode()),
            )
            async with RunDownloads(self.operator.export_run).open(
                caller.owner, assignment, target
            ) as content:
                return {"content": content}

        try:
            return (await self.call(request))["content"]
        except Refused as refused:
            if refused.status != 410:
                raise
        return None
