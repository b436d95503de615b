"""The Node process of one worker: its messages, its output and its end. `host/main.cjs` is the other side."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from paceline_sdk.caliper import values
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.user_code.calls import Call, calling
from paceline_sdk.user_code.masking import without_secrets
from paceline_sdk.user_code.tracebacks import clip

Message = list[Any]

_CHUNK = 65536
_QUOTED_OUTPUT, _LONGEST_MESSAGE, _LONGEST_STACK = 1500, 1000, 8000
_POLL = 100_000_000


class NodeProcess:
    """One thread uses this. Times are monotonic nanoseconds."""

    def __init__(self, command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        (its_input, self._output), (self._input, its_output) = os.pipe(), os.pipe()
        self._process = subprocess.Popen(
            [*command, str(its_input), str(its_output), values.MARK],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=(its_input, its_output),
        )
        os.close(its_input)
        os.close(its_output)
        # A write that blocked would keep this thread from noticing that Node's event loop is blocked.
        os.set_blocking(self._output, False)
        self.pid, self._host = self._process.pid, str(Path(command[-1]).parent)
        self.handlers: dict[str, Callable[..., None]] = {
            "failed": self._raise,
            "reply": self._note_reply,
            "calling": self._note_call,
        }
        """What to call with the rest of a message, by the message's kind."""
        self.outbox: list[Message] = []
        """The messages that the next `exchange` sends."""
        self._unwritten = self._unread = b""
        self._reply: str | None = None
        self._call: Call | None = None
        self._output_tail = ""
        self._relay = threading.Thread(target=self._relay_output, daemon=True)
        self._relay.start()

    def ask(self, command: str, given: object = None, timeout: float | None = None) -> Any:
        """Carry out one of the host's commands, and return its reply."""
        self.outbox.append(["ask", command, values.encode(given)])
        self._reply, began = None, time.monotonic()
        with calling("the JavaScript") as self._call:
            while self._reply is None:
                self.exchange(_POLL)
                if timeout and time.monotonic() - began > timeout:
                    problem = f"{self._call.where} has not returned within the startTimeout of {timeout:g}s"
                    raise TaskError(WorkerReason.WORKLOAD_FAILED, clip(problem, _LONGEST_MESSAGE))
        return values.decode(self._reply)

    def exchange(self, patience: int) -> None:
        """Send the outbox, wait for up to `patience` for messages, and handle them."""
        if self.outbox:
            self._unwritten += json.dumps(self.outbox).encode() + b"\n"
            self.outbox.clear()
        if self._unwritten:
            # If Node has gone, the other pipe still has its last words.
            with contextlib.suppress(BlockingIOError, BrokenPipeError):
                self._unwritten = self._unwritten[os.write(self._output, self._unwritten) :]
        writable = [self._output] if self._unwritten else []
        if not select.select([self._input], writable, [], max(patience, 0) / 1e9)[0]:
            return
        if not (chunk := os.read(self._input, _CHUNK)):
            raise self._death()
        *lines, self._unread = (self._unread + chunk).split(b"\n")
        handlers = self.handlers
        for line in lines:
            for kind, *rest in json.loads(line):
                handlers[kind](*rest)

    def interrupt(self) -> str:
        """End a process whose event loop is blocked, and return the user's frames of its stack."""
        self._process.send_signal(signal.SIGINT)
        self._relay.join(2)
        _, found, stack = self._output_tail.rpartition("KEYBOARD_INTERRUPT")
        frames = stack.splitlines(keepends=True)[1:] if found else []
        return "".join(frame for frame in frames if self._host not in frame and "node:" not in frame)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        # A program that the JavaScript started may still hold the other end of the output's pipe.
        self._relay.join(0.5)
        os.close(self._input)
        os.close(self._output)

    def _note_reply(self, text: str) -> None:
        self._reply = text

    def _note_call(self, where: str) -> None:
        if self._call:
            self._call.where, self._call.since = where, time.monotonic_ns()

    def _raise(self, reason: str, message: str, stack: str) -> None:
        shown = clip(stack, _LONGEST_STACK) + "\n" if stack.strip() else ""
        raise TaskError(WorkerReason(reason), clip(message, _LONGEST_MESSAGE), shown)

    def _death(self) -> TaskError:
        code = self._process.wait()
        self._relay.join(0.5)
        ending = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with code {code}"
        tail = self._output_tail.strip()[-_QUOTED_OUTPUT:]
        quoted = f". Its output ends with:\n{tail}" if tail else ""
        return TaskError(WorkerReason.WORKLOAD_FAILED, f"Node {ending}{quoted}")

    def _relay_output(self) -> None:
        """Copy Node's output to the worker's log. Only whole lines are copied, so that no key is cut in two
        before it is masked."""
        assert self._process.stdout
        descriptor, rest = self._process.stdout.fileno(), b""
        while (chunk := os.read(descriptor, _CHUNK)) or rest:
            rest += chunk
            end = rest.rfind(b"\n") + 1 if chunk and len(rest) < 16 * _CHUNK else len(rest)
            text, rest = without_secrets(rest[:end].decode(errors="replace")), rest[end:]
            self._output_tail = (self._output_tail + text)[-_LONGEST_STACK:]
            sys.stderr.write(text)
