"""The task of kind `setup`, which does what Caliper's manager does with its own instance of the connector."""

from paceline_sdk.caliper import worker_arguments
from paceline_sdk.caliper.network import use_network
from paceline_sdk.caliper.workspace import open_workspace
from paceline_sdk.shared.values import Json
from paceline_sdk.tasks.control import Control


def run_setup(assignment: Json, parameters: Json, control: Control) -> Json:
    with open_workspace(assignment, parameters, control) as workspace:
        network = use_network(workspace)
        steps = {name: assignment[name] for name in ("init", "install", "workers")}
        entries = workspace.node.ask("setUp", {"connector": network.connector, **steps})
    return {"workerArguments": worker_arguments.pack(entries, network.secrets)}
