"""Changing the development cluster's operator for a measurement."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.cluster import Namespace
from benchmarks.processes import Failure, execute
from benchmarks.product import REPOSITORY


def restart(namespace: Namespace) -> None:
    """A process keeps the memory that it has once used."""
    system = operators_namespace(namespace)
    old = system.kubectl("get", "pods", "-l", "app.kubernetes.io/name=paceline", "-o", "name").split()
    system.kubectl("delete", *old)
    deadline = time.monotonic() + 120
    while not system.kubectl("get", "pods", "-l", "paceline.dev/holder", "-o", "name"):
        if time.monotonic() > deadline:
            raise Failure("no new operator took the Lease")
        time.sleep(0.5)


@contextlib.contextmanager
def worker_budget(namespace: Namespace, workers: int) -> Iterator[None]:
    def upgrade(budget: int) -> None:
        release = ("paceline", REPOSITORY / "charts/paceline", "-n", operators_namespace(namespace).name)
        values = ("--reuse-values", f"--set=workers.budget={budget}")
        execute("helm", "upgrade", *release, *values, "--wait", env=namespace.env)

    upgrade(workers)
    try:
        yield
    finally:
        upgrade(0)


def operators_namespace(namespace: Namespace) -> Namespace:
    return replace(namespace, name="paceline-system")
