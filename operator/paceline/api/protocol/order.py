"""The coordinator's answer to a worker's report."""

from typing import Literal

from paceline.api.protocol.message import Message
from paceline.api.protocol.signals import Signal

OrderName = Literal["wait", "start", "collect", "stop", "upload", "stored"]


class Order(Message):
    """What the worker should do next."""

    order: OrderName
    """`wait`: keep working, but do not pass the barrier. `start`: pass the barrier at startAt. `collect`:
    the round's commands have all ended, so a helper reports for its own. `stop`: end the work, clean up and
    report `done`. `upload`: send some artifacts, and then the final report again. `stored`: nothing more is
    needed from this worker, so it exits."""
    start_at: float | None = None
    """When to pass the barrier, in Unix time on the coordinator's clock. It comes only with `start`."""
    artifacts: list[int] | None = None
    """The files to send, as positions in the report's artifacts.files. It comes only with `upload`."""
    signals: list[Signal] | None = None
    """For a member's supervisor: its events in the round that is running."""
