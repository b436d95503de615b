"""A JavaScript module's part in the task of kind `prepare`."""

from paceline_sdk.caliper.values import with_floats_of
from paceline_sdk.caliper.workspace import Workspace, round_arguments
from paceline_sdk.shared.caliper import is_javascript
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.values import Json
from paceline_sdk.user_code.arguments import resolve_arguments
from paceline_sdk.workload import Workload


class PreparingModule:
    """Creating one loads the module and its rate controller, so that a mistake in them is found early."""

    def __init__(self, workspace: Workspace, item: Json) -> None:
        self.where = f"prepareWorkerParameters of {item['module']} (round {item['label']})"
        self._node, self._module = workspace.node, workspace.source(item["module"])
        self._arguments = round_arguments(resolve_arguments(item, Workload))
        controller = (item.get("rateControl") or {}).get("type", "")
        source = workspace.source(controller) if is_javascript(controller) else None
        self._node.ask("check", {"module": self._module, "rateController": source})

    def prepare(self, parameters: Json) -> bool:
        given = {"module": self._module, "roundArguments": self._arguments, "parameters": parameters}
        try:
            prepared = with_floats_of(parameters, self._node.ask("prepare", given))
        except TaskError as error:
            if error.message.startswith("workerParameters"):
                error.message = f"after {self.where}, {error.message}"
            raise
        parameters.clear()
        parameters.update(prepared)
        return True
