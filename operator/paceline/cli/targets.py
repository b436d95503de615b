"""Opens the client for the place where a command acts: this machine, or a cluster."""

import asyncio
import contextlib
import shlex
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace

from paceline.cli.exits import BAD_INPUT, INTERRUPTED, RUN_FAILED, Stop
from paceline.cli.manifests.project import Project, Purpose
from paceline.cli.run_names import ID_REFERENCE
from paceline.client.protocol import Client, ClientError, Rejected
from paceline.engine.core.damaged_records import DamagedRecord

NO_ARCHIVE = "none"


@dataclass(frozen=True)
class Target:
    """The values of `--cluster`, `--namespace` and `--context`, and of the options that name an archive."""

    cluster: bool
    namespace: str | None
    context: str | None
    archive: str | None = None
    """The URL of the archive that the user has named, or NO_ARCHIVE."""
    archived: bool = False
    """Whether runs are looked for only in the archive."""

    @property
    def purpose(self) -> Purpose:
        return "cluster" if self.cluster else "local"

    def command(self, *words: str) -> str:
        """A `paceline` command line with this target's options, to suggest to the user."""
        flags = ["--cluster"] if self.cluster else []
        flags += ["-n", self.namespace] if self.cluster and self.namespace else []
        flags += ["--context", self.context] if self.context else []
        return shlex.join(["paceline", *words, *flags])

    def archive_command(self, *words: str) -> str:
        """As `command`, for one that reads only this target's archive."""
        flags = ["--archive", self.archive] if self.archive else ["--archived"]
        return shlex.join(["paceline", *words, *flags, *(["-n", self.namespace] if self.namespace else [])])

    def only_archive_has(self, reference: str | None) -> bool:
        """Whether no backend is asked for this run, so that none need exist."""
        return self.archived or bool(reference and ID_REFERENCE.fullmatch(reference))

    def within(self, client: Client) -> "Target":
        """This target with the namespace that the client uses, which may be the kubeconfig's."""
        return replace(self, namespace=client.namespace)

    def for_project(self, project: Project) -> "Target":
        """This target with the manifests' namespace, which must agree with -n, as for kubectl."""
        named = {
            each.body["metadata"].get("namespace")
            for each in project.of_kind("Benchmark", "BenchmarkSuite", "DataCache", "ConfigMap")
        }
        namespaces = sorted(filter(None, named | {self.namespace}))
        if self.cluster and len(namespaces) > 1:
            raise Stop(BAD_INPUT, f"one run has one namespace, but {' and '.join(namespaces)} are named")
        return replace(self, namespace=next(iter(namespaces), None))


def with_client(target: Target, work: Callable[[Client], Awaitable[int]]) -> int:
    """Run `work` with an open client, and turn the client's errors into exit codes."""

    async def act() -> int:
        async with _open(target) as client:
            return await work(client)

    try:
        return asyncio.run(act())
    except asyncio.CancelledError:
        return INTERRUPTED
    except (ClientError, DamagedRecord) as error:
        code = BAD_INPUT if isinstance(error, Rejected) else RUN_FAILED
        raise Stop(code, str(error), *getattr(error, "__notes__", ())) from None


def _open(target: Target) -> AbstractAsyncContextManager[Client]:
    if not target.cluster:
        from paceline.local.client import local_client
        from paceline.local.home import Home

        return local_client(Home())
    with cluster_extra():
        from paceline.kube.cli.cluster_client import cluster_client
    from paceline.cli.progress import announce

    return cluster_client(target.context, target.namespace, announce)


@contextlib.contextmanager
def cluster_extra() -> Iterator[None]:
    """Wraps an import of the Kubernetes backend, and says what to install if its packages are missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        from importlib.metadata import requires  # it is slow to import

        marked = (each.partition(";") for each in requires("paceline") or ())
        extra = shlex.join(package for package, _, marker in marked if "cluster" in marker)
        raise Stop(
            BAD_INPUT,
            f"--cluster needs Paceline's cluster extra, and {error.name} is missing. "
            f"In the environment {sys.prefix}, run: pip install {extra}",
        ) from None
