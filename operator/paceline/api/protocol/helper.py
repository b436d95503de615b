"""What the helper beside a command is told to do. Its gate passes that on."""

from paceline.api.protocol.message import Message


class HelperTask(Message):
    """The work of a helper, which waits beside a command until that has ended, and then reports for it."""
