"""What a connector's `prepareWorkerArguments` returned, on its way from the setup task to the workers.

The operator stores it. So equal entries are stored once, and a key of the network file is replaced with its
name, for each worker to put back from its own copy of that file.
"""

import json
import re
from collections.abc import Mapping, Sequence

from paceline_sdk.shared.caliper import WORKER_ARGUMENTS_BYTES
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason


def pack(entries: Sequence[str], secrets: Mapping[str, str]) -> str:
    """`entries` has one JSON text for each worker."""
    names = {_as_in_json(secret): name for name, secret in secrets.items() if secret}
    pattern = re.compile(f"({'|'.join(map(re.escape, sorted(names, key=len, reverse=True))) or '(?!)'})")
    positions = {entry: position for position, entry in enumerate(dict.fromkeys(entries))}
    # In the parts of a split, every second one is a match.
    distinct = [
        [names[part] if number % 2 else part for number, part in enumerate(pattern.split(entry))]
        for entry in positions
    ]
    text = json.dumps({"entries": distinct, "ofWorker": [positions[entry] for entry in entries]})
    if len(text) > WORKER_ARGUMENTS_BYTES:
        raise TaskError(
            WorkerReason.WORKLOAD_FAILED,
            f"prepareWorkerArguments of the connector returned {len(text) // 1024} KiB of different entries, "
            f"and the limit is {WORKER_ARGUMENTS_BYTES // 1024}: let each worker read bulk data from a file",
        )
    return text


def unpack(text: str, worker: int, secrets: Mapping[str, str]) -> str:
    packed = json.loads(text)
    parts = packed["entries"][packed["ofWorker"][worker]]
    return "".join(_as_in_json(secrets[part]) if number % 2 else part for number, part in enumerate(parts))


def _as_in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
