"""Explaining a client's failure when a system is ready but refuses connections from other pods.

A readiness command runs inside the system's pod, so it passes even if the system listens on loopback only.
"""

from collections.abc import Iterable

from paceline.api.reasons import Reason
from paceline.api.status.common import TaskStatus
from paceline.engine.core.errors import Failure
from paceline.engine.core.reads import ReadPortClosed
from paceline.engine.core.state import ObservedState
from paceline.engine.tasks.loopback import IF_ON_LOOPBACK

_CLIENT_FAILURES = (
    Reason.ALL_OPERATIONS_FAILED,
    Reason.COMMAND_FAILED,
    Reason.WORKLOAD_FAILED,
    Reason.GENERATOR_FAILED,
)


def with_closed_ports(
    failure: Failure, observed: ObservedState, task_statuses: Iterable[TaskStatus]
) -> Failure:
    """Add a note to the failure for each running system whose port is closed.

    Ports are probed only after a client has failed, so that no probe disturbs a measurement.
    """
    notes = []
    for task_status in task_statuses if failure.reason in _CLIENT_FAILURES else ():
        state = observed.tasks.get(task_status.name)
        address = (
            state.address if state and task_status.started_at and task_status.released_at is None else None
        )
        # An event may have taken it down.
        has_events = any(each.signals for each in observed.reports.get(task_status.name, {}).values())
        if address and not has_events and observed.read(ReadPortClosed(task_status.name, address.port)):
            notes.append(
                f"The system at {address.host}:{address.port} passed its readiness check, but refuses "
                f"connections from other pods. {IF_ON_LOOPBACK}"
            )
    return Failure(failure.reason, "\n".join([failure.message, *notes])) if notes else failure
