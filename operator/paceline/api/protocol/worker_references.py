"""How an assignment lists the references that the worker replaces, such as `$(env.TOKEN)`."""

from typing import Annotated

from pydantic import InstanceOf, WithJsonSchema

from paceline.api.protocol.message import Message
from paceline.api.references import Text

LateText = Annotated[InstanceOf[Text], WithJsonSchema({"type": "string"})]


class WorkerReference(Message):
    """A value that the worker puts in, so that it is in no plan and no result."""

    name: str
    """env.NAME for an environment variable. The built-in HTTP workloads also get operation.index, data.COLUMN
    and vars.NAME."""
    later: bool | None = None
    """True in a prepare task if the value exists only in the round. The worker leaves it as $(name)."""


class TextWithReferences(Message):
    """One text in a workload's arguments. The worker replaces it with its parts, joined."""

    path: list[str | int]
    """The keys and list positions that lead from `arguments` to the text."""
    parts: list[LateText | WorkerReference]
    """Literal texts and references, in order. The worker never looks for references in a literal text."""
