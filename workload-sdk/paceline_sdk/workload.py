"""The two classes that users subclass."""

from collections.abc import Awaitable
from typing import TYPE_CHECKING, Any, NoReturn

from paceline_sdk.context import GeneratorContext, WorkloadContext
from paceline_sdk.operation import Operation


class _OnlyInRounds:
    """Stands in for `Workload.context` outside a round, to raise an error that explains its absence."""

    def __get__(self, instance: object, owner: type) -> NoReturn:
        raise AttributeError(
            "self.context exists only in a round: while parameters are prepared there is only self.arguments"
        )


class Workload:
    """The base class for the code that makes a round's operations. Only `submit` is required.

    `initialize`, `submit` and `cleanup` must be either all `async` or all plain. A worker creates one
    instance of an async workload, and its `submit` calls overlap. A worker runs a plain workload on threads,
    with one instance for each. That instance is created, initialized, used and cleaned up on its own thread.
    """

    arguments: dict[str, Any]
    """The round's `workload.arguments`, with their references replaced."""
    # A built-in workload gets a text with references as a `Template`, to escape each value for its place.
    _takes_templates = False

    if TYPE_CHECKING:
        context: WorkloadContext
        """This worker's view of the run: its index, the shared parameters, the systems and the caches."""
    else:
        context = _OnlyInRounds()

    def prepare_worker_parameters(self, parameters: dict[str, Any]) -> Awaitable[None] | None:
        """Add to the parameters that every worker of the run will get, by changing `parameters` in place.

        Before the first round starts, this is called once for each round, in order, always with the same JSON
        object. It may be plain or async.
        """
        return None

    def initialize(self) -> Awaitable[None] | None:
        """Prepare for the round, for example by connecting. This is not measured, and an exception fails the
        run."""
        return None

    def submit(self, operation: Operation) -> Awaitable[None] | None:
        """Carry out one operation. If this raises an exception, the operation counts as failed. Return
        nothing: the return value is reserved."""
        raise NotImplementedError

    def cleanup(self) -> Awaitable[None] | None:
        """Release what `initialize` set up, after the last operation. This is not measured, and an exception
        fails the run."""
        return None


class Generator:
    """The base class for the code that generates a DataCache's data."""

    context: GeneratorContext
    """Where to put the data, and the parameters to generate it for."""

    def generate(self) -> Awaitable[None] | None:
        """Write files under `self.context.path`, or load data into `self.context.system`. It may be plain or
        async."""
        raise NotImplementedError
