"""What earlier rounds have published, for the assignments of a later one."""

import json
from dataclasses import dataclass, field

from paceline.api.protocol.message import RawJson
from paceline.api.protocol.report import OUTPUT_BYTES
from paceline.api.reasons import Reason
from paceline.engine.benchmark.run import Run
from paceline.engine.core.errors import Failure

OUTPUTS = "outputs.json"
"""The file of a round's record that has them."""


@dataclass
class _Outputs:
    """The outputs of the rounds read so far, each as the text of one member of a JSON object."""

    members: list[str] = field(default_factory=list)
    size: int = 0


def earlier_outputs(run: Run, index: int) -> RawJson:
    """The outputs of the rounds before `index`, by label. Each round's record is read only once."""
    outputs = run.observed.once(run.name("outputs"), _Outputs)
    for position in range(len(outputs.members), index):
        text = run.builder.required_record(run.round_record(position))[OUTPUTS]
        outputs.members.append(f"{json.dumps(run.spec.rounds[position].label)}: {text}")
        outputs.size += len(text.encode())
    if outputs.size > OUTPUT_BYTES:
        raise Failure(
            Reason.OUTPUTS_TOO_LARGE,
            f"the rounds so far published more than {OUTPUT_BYTES >> 20} MiB, which every later worker "
            "would get: keep bulk data in a cache",
        )
    return RawJson(f"{{{', '.join(outputs.members[:index])}}}")
