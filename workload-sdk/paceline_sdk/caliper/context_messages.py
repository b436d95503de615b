"""Carrying out what JavaScript asks of the global `paceline`. `host/context.cjs` is the other side."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from contextvars import Context

from paceline_sdk.caliper import values
from paceline_sdk.caliper.node_process import NodeProcess
from paceline_sdk.context import WorkloadContext
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.user_code.tracebacks import clip

_RECORDING = {"counter": "add", "gauge": "set", "distribution": "record"}
# A shorter secret may be an ordinary word.
_TELLING = 16


class ContextMessages:
    def __init__(self, node: NodeProcess, context: WorkloadContext, secrets: Iterable[str]) -> None:
        self.is_warming_up: Callable[[int | None], bool] = lambda call: False
        """Whether the call with this id belongs to the warm-up."""
        self._context, self._secrets = context, [each for each in secrets if len(each) >= _TELLING]
        self._recorders: dict[int, Callable[[float], None]] = {}
        # This thread's own context names the latest operation, which need not be the one that records.
        self._without_operation = Context()
        node.handlers |= {
            "metric": self._create_metric,
            "sample": self._record,
            "publish": self._publish,
            "stop": context.stop,
        }

    def _create_metric(
        self, id_: int, kind: str, name: str, unit: str | None, better: str | None, place: str | None
    ) -> None:
        with _refused(f"paceline.metrics.{kind}", place):
            metric = getattr(self._context.metrics, kind)(name, unit=unit, better=better)
        self._recorders[id_] = getattr(metric, _RECORDING[kind])

    def _record(self, id_: int, value: float, call: int | None) -> None:
        if not self.is_warming_up(call):
            self._without_operation.run(self._recorders[id_], value)

    def _publish(self, key: str, text: str, place: str | None) -> None:
        with _refused("paceline.publish", place):
            if any(secret in key or secret in text for secret in self._secrets):
                raise ValueError(
                    "the value holds a secret of the network file, and outputs are in the result"
                )
            self._context.publish(key, values.decode(text))


@contextlib.contextmanager
def _refused(method: str, place: str | None) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        message = f"{method}{f' at {place}' if place else ''}: {error}"
        raise TaskError(WorkerReason.WORKLOAD_FAILED, clip(message, 1000)) from None
