"""Warnings about two ways in which a Caliper project gives wrong figures without failing."""

import re
from collections.abc import Iterator, Mapping

from paceline.api.fields import FieldPath
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.cli.caliper.network_file import NetworkFile

_BY_WORKER = re.compile(
    r"\.(totalWorkers|workerIndex)\b|\b(totalWorkers|workerIndex)\s*+[-+*/%=<>}]|[-+*/%]\s*+(totalWorkers|workerIndex)\b"
)


def changed_worker_count(spec: BenchmarkSpec, sources: Mapping[str, str]) -> Iterator[tuple[FieldPath, str]]:
    """`sources` has each module's code with all that it requires. It is empty for a package's."""
    first: tuple[str, int] | None = None
    for position, round_ in enumerate(spec.rounds):
        for load in (each for each in spec.loads_of(round_) if each.workload.module in sources):
            source, count = sources[load.workload.module], len(load.workers)
            first = first or (round_.label, count)
            if count != first[1] and round_.label != first[0] and (not source or _BY_WORKER.search(source)):
                yield (
                    ("rounds", position),
                    f'its worker count is {count}, where that of "{first[0]}" is {first[1]}. If '
                    f"{load.workload.module} makes its keys from workerIndex or totalWorkers, it will use "
                    "keys that were never written, and a connector may count that as a success",
                )
                return


def shared_key(spec: BenchmarkSpec, network: NetworkFile) -> Iterator[str]:
    ethereum = network.document.get("ethereum")
    most = max((spec.workers_of(each) for each in spec.rounds if spec.has_javascript(each)), default=0)
    if not isinstance(ethereum, dict) or ethereum.get("fromAddressSeed") or most < 2:
        return
    if ethereum.get("fromAddressPrivateKey"):
        yield (
            f"{network.locate(('ethereum', 'fromAddressPrivateKey'))} is one account for up to {most} "
            'workers. If several of them send transactions, those will fail with "nonce too low": use '
            "fromAddressSeed and fund each worker's account, or give such rounds requiredWorkers: 1"
        )
