"""The task that writes ended runs to an archive. It runs only in Paceline's own image, or beside the CLI."""

import importlib

from paceline_sdk.shared.values import Json
from paceline_sdk.tasks.control import Control


def run_archive(assignment: Json, control: Control) -> Json:
    """The writer is the CLI's own. The SDK does not depend on the CLI, so the assignment names it."""
    module, _, function = assignment["writer"].partition(":")
    return dict(getattr(importlib.import_module(module), function)(assignment, control.fetch_run))
