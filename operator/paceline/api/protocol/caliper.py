"""The part of an assignment that tells a worker how to host Caliper's JavaScript."""

from paceline.api.base import Json
from paceline.api.protocol.message import Message


class CaliperHost(Message):
    """Caliper's workspace, and what its connector needs."""

    network_config: str
    """The path of the network file."""
    workspace: str | None
    """The folder at which paths start. With null, or if it lacks a file, that is $PACELINE_WORKDIR/files."""
    packages: list[str]
    """npm packages to install first, unless all are there already."""
    settings: Json
    """Caliper's runtime settings, by their flags' names without --caliper-."""
    timeout: float
    """How many seconds a module and its connector may take to clean up."""
    worker_arguments: str | None = None
    """In a round: the result of the run's setup task."""
    first_worker: int | None = None
    """In a round: what to add to `index` to get the connector's worker index, which is unique in the
    round."""
