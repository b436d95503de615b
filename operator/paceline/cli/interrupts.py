"""Being told to end. The first time asks for a clean end, and a second Ctrl-C or SIGTERM leaves at once."""

import asyncio
import signal
from collections.abc import Callable

from paceline.cli.streams import reader_has_left


class Interrupts:
    def __init__(self) -> None:
        self.signalled = False
        """By Ctrl-C or SIGTERM."""
        self._hung_up = False
        self._task = asyncio.current_task()
        on_signals(self._handle)

    @property
    def asked(self) -> bool:
        """Also by a terminal or a pipe that was closed."""
        return self.signalled or self._hung_up or reader_has_left()

    def _handle(self, number: int) -> None:
        if number == signal.SIGHUP:  # a terminal that closes sends it twice: once itself, once by its shell
            self._hung_up = True
            return
        if self.signalled and self._task:
            self._task.cancel()
        self.signalled = True


def on_signals(handle: Callable[[int], object]) -> None:
    """SIGHUP stays ignored under nohup."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    for number in numbers:
        asyncio.get_running_loop().add_signal_handler(number, handle, number)
