"""What a pod with several workers tells the coordinator, and the answer that it gets."""

from typing import Annotated

from pydantic import Field

from paceline.api.base import Json, Stored
from paceline.api.limits import WORKERS_PER_POD
from paceline.api.protocol.order import Order
from paceline.api.protocol.report import Report


class PodReport(Stored):
    """The body of POST /v1/reports. A worker that it leaves out keeps its earlier report."""

    workers: dict[int, Report] = Field(max_length=WORKERS_PER_POD)
    """Reports by the worker's index in the round. They have no `result`, `seen` or `wait` of their own."""
    result: Json | None = None
    """One measurement, merged from those of the workers that it lists. They must be of one scenario, and
    their reports must be final and in `workers`."""
    seen: Annotated[str, Field(max_length=64)] | None = None
    """The last order that the pod received."""
    wait: Annotated[float, Field(ge=0)] = 0
    """As in a worker's report. The answer comes at once while a worker of the pod has no report."""

    def measured_workers(self) -> list[int]:
        """The workers that `result` lists. It is not validated yet, so there are none if it is malformed."""
        try:
            return [int(each["index"]) for each in (self.result or {}).get("workers", ())]
        except (KeyError, OverflowError, TypeError, ValueError):
            return []


class PodOrder(Order):
    """What all workers of a pod should do next."""

    received: list[int]
    """The workers whose final reports the coordinator has. One that is missing must be sent again, since the
    coordinator forgets them when it restarts."""
    artifacts_of: dict[int, list[int]] | None = None
    """By worker, the files to send. It comes with `upload`, in place of `artifacts`."""
