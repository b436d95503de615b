"""The rules for rounds whose pods have several workers."""

from collections.abc import Collection

from paceline.api import limits
from paceline.api.fields import refuse
from paceline.api.references import ARTIFACTS_PATH, references
from paceline.api.spec.pod import Pod
from paceline.api.spec.round import Round
from paceline_sdk.shared.packing import Packing


def check_packing(
    packing: Packing, round_: Round, position: int, defaults: Pod, private: Collection[str]
) -> None:
    """`defaults` is workers.pod, and `private` has the caches of which each worker gets its own clone."""
    if packing.pods > limits.PODS:
        advice = "use fewer workers" if round_.command else "put several workers in each with workersPerPod"
        problem = f"it needs {packing.pods:,} pods, and the limit is {limits.PODS:,}: {advice}"
        refuse(problem, "rounds", position)
    if packing.per_pod == 1:
        return
    per_worker = {"worker.index", ARTIFACTS_PATH, *(f"caches.{name}.path" for name in private)}
    replaced = {variable.name for variable in round_.pod.env or ()}
    for place, pod, unused in ((("rounds", position), round_.pod, set()), (("workers",), defaults, replaced)):
        for at, variable in enumerate(pod.env or ()):
            for _, name in references(variable.value):
                if name in per_worker and variable.name not in unused:
                    problem = (
                        f'$({name}) differs for each worker, but with workersPerPod those of round "'
                        f"{round_.label}\" share their pod's variables: use it in the workload's arguments"
                    )
                    refuse(problem, *place, "pod", "env", at, "value")
