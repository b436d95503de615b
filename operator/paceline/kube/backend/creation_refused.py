"""How the backend's parts say that the cluster will not have a child."""

from paceline.engine.core.causes import Cause


class CreationRefused(Exception):
    """A child could not be created, for a cause that the user should see."""

    def __init__(self, cause: Cause) -> None:
        super().__init__(cause.message)
        self.cause = cause
