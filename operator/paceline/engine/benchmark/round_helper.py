"""Whether a round's command has a helper beside it, and what that helper is to do."""

from paceline.api.base import Json
from paceline.api.protocol.helper import HelperTask, LogsToRead
from paceline.api.references import ARTIFACTS_PATH, references
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.round import Round
from paceline.engine.tasks.specs import home_path


def helper_task(spec: BenchmarkSpec, round_: Round) -> HelperTask | None:
    """None for a round that needs no helper, whose pods then have none."""
    if round_.latencies:
        return HelperTask(latencies=LogsToRead(**round_.latencies.dump()))
    if round_.command and any(name == ARTIFACTS_PATH for _, name in references(spec.texts_of(round_))):
        return HelperTask()
    return None


def artifact_values(spec: BenchmarkSpec, round_: Round) -> Json:
    """A command without a helper gets no folder, since nothing would collect what it wrote there."""
    collected = round_.command is None or helper_task(spec, round_) is not None
    path = home_path("work", per_worker=spec.packing_of(round_).per_pod > 1, below="/artifacts")
    return {ARTIFACTS_PATH: path} if collected else {}
