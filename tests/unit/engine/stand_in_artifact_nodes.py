"""Stand-in workers that write artifacts, and stand-in helpers beside commands."""

from paceline.api.protocol.report import Report
from paceline.kube.resources.pod_template import HELPER, MAIN
from tests.unit.engine.calls import post_report
from tests.unit.engine.stand_in_nodes import StandInNodes


class StandInArtifactNodes(StandInNodes):
    """Takes the place of a simulation's nodes."""

    def __init__(self, simulation, files):
        """`files(task, index)` gives what that worker has written, as contents by name."""
        simulation.server.watchers.remove(simulation.nodes._react)
        super().__init__(simulation)
        simulation.nodes = self
        self._files = files
        self.exit_code = 0
        """Of every command that has a helper."""
        self.helper_dies = False

    async def _work(self, job, pod, caller):
        await super()._work(job, pod, caller)
        if not any(each["name"] == HELPER for each in pod["spec"]["containers"]):
            return
        states = {
            MAIN: {"terminated": {"exitCode": self.exit_code}},
            HELPER: {"terminated": {"exitCode": 137}} if self.helper_dies else {"running": {}},
        }
        statuses = [{"name": name, "state": state} for name, state in states.items()]
        self._server.update("pods", pod, status={"phase": "Running", "containerStatuses": statuses})
        if self.helper_dies:
            await self._report(caller, ("stored",), state="working")
            return
        # This helper has not seen its command, so it waits to be told.
        await self._report(caller, ("collect", "stop", "stored"), state="working")
        await self._report(caller, ("stored",), state="done", result={})

    async def _report(self, caller, until, **fields):
        files = list(self._files(caller.task, caller.index).items())
        if "prepare" in caller.task or not files:
            return await super()._report(caller, until, **fields)
        if fields["state"] not in ("done", "failed"):
            return await super()._report(caller, until, artifacts={}, **fields)
        offer = {"files": [{"name": name, "size": len(content)} for name, content in files]}
        while True:
            answer = await self._simulation.call(
                lambda broker: post_report(broker, caller, Report(artifacts=offer, **fields))
            )
            if answer["order"] in until:
                return answer
            for position in answer.get("artifacts", ()):
                await self._upload(caller, position, files[position][1])
            await self._pause(0.5, "report", caller.uid)

    async def _upload(self, caller, position, content):
        async def post(broker):
            await broker.admit(caller)
            return {"accepted": broker.take_artifact(caller, position, 0, content)}

        await self._simulation.call(post)
