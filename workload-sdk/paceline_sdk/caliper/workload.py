"""A JavaScript module's part in the task of kind `round`."""

from paceline_sdk.caliper import worker_arguments
from paceline_sdk.caliper.context_messages import ContextMessages
from paceline_sdk.caliper.executor import Executor
from paceline_sdk.caliper.network import use_network
from paceline_sdk.caliper.request_pacer import RequestPacer
from paceline_sdk.caliper.responsiveness import Responsiveness
from paceline_sdk.caliper.workspace import Workspace, open_workspace, round_arguments
from paceline_sdk.context import WorkloadContext
from paceline_sdk.load.pacer import Pacer
from paceline_sdk.load.usage import UsageMeter
from paceline_sdk.load.worker_share import PACED_COROUTINES, WorkerShare
from paceline_sdk.operation import Source
from paceline_sdk.shared.caliper import is_javascript
from paceline_sdk.shared.values import Json
from paceline_sdk.tasks.control import Control
from paceline_sdk.user_code.arguments import resolve_arguments
from paceline_sdk.workload import Workload


class CaliperWorkload:
    """The counterpart of `PythonWorkload` in `tasks/round.py`."""

    on_threads = False

    def __init__(self, assignment: Json, parameters: Json) -> None:
        self._assignment, self._parameters, self._meter = assignment, parameters, UsageMeter()
        self.pacing: Json = assignment["round"]
        self._controller = (self.pacing.get("rateControl") or {}).get("type")
        if is_javascript(self._controller):
            # The controller decides when to call, so the pacer only counts, and limits what is in flight.
            most = self.pacing.get("maxInFlight") or PACED_COROUTINES * assignment["total"]
            control = {"type": "fixed-load", "opts": {"transactionLoad": most, "startTps": 1e9}}
            self.pacing = self.pacing | {"rateControl": control}

    def create_pacer(self, share: WorkerShare, source: Source) -> Pacer:
        self._pacer = RequestPacer(share, source, self._meter)
        return self._pacer

    def run(self, context: WorkloadContext, control: Control) -> None:
        assignment, pacer, caliper = self._assignment, self._pacer, self._assignment["caliper"]
        with open_workspace(assignment, self._parameters, control) as workspace:
            node, network = workspace.node, use_network(workspace)
            self._meter.include(node.pid)
            messages = ContextMessages(node, context, network.secrets.values())
            index = caliper["firstWorker"] + assignment["index"]
            prepared = worker_arguments.unpack(caliper["workerArguments"], index, network.secrets)
            connector = {"connector": network.connector, "connectorIndex": index, "workerArgs": prepared}
            titles = node.ask("initialize", connector | self._for_module(workspace))
            loop = Responsiveness(node, pacer.clock, pacer.share.timeout, workspace.roots)
            executor = Executor(node, pacer, loop, titles, controlled=is_javascript(self._controller))
            messages.is_warming_up = executor.is_warming_up
            if (start := control.barrier()) is not None:
                try:
                    executor.run(start, control)
                finally:
                    # Node's usage can be read only while it is there.
                    pacer.end()
                loop.settle()
            node.ask("cleanUp", timeout=caliper["timeout"])
        if pacer.failure:
            raise pacer.failure

    def _for_module(self, workspace: Workspace) -> Json:
        assignment, round_ = self._assignment, self._assignment["round"]
        arguments = round_arguments(resolve_arguments(round_, Workload))
        given = {
            "module": workspace.source(round_["module"]),
            "index": assignment["index"],
            "total": assignment["total"],
            "roundIndex": round_["index"],
            "roundArguments": arguments,
            "users": round_.get("users"),
        }
        if not is_javascript(self._controller):
            return given
        count = len(self._pacer.share.indexes) if round_.get("txNumber") else None
        message = {
            "label": round_["label"],
            "testRound": round_["index"],
            "totalWorkers": assignment["total"],
            "rateControl": round_["rateControl"],
            "workload": {"module": round_["module"], "arguments": arguments},
            "trim": round_.get("trim", 0),
            **({"txDuration": round_["txDuration"]} if count is None else {"numb": count}),
        }
        return given | {"rateController": workspace.source(str(self._controller)), "testMessage": message}
