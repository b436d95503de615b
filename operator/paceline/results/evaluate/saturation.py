"""The warnings that a round's workers lacked CPU, so that its figures show their limit too."""

from collections import defaultdict
from collections.abc import Mapping

from paceline.api.protocol.measurement import Measurement
from paceline.api.protocol.worker_record import SharedPod
from paceline.api.reasons import Reason
from paceline.api.results.round import RoundResult, RoundWarning
from paceline.results.formatting import format_number, format_seconds

TOLERANCE = 0.01
NOISE = 0.1
"""The delay in seconds that a busy machine's scheduler can cause in any process."""
# Over fewer seconds than this, a worker's CPU usage says little.
_SHORTEST = 1.0
# Shares of a core: a worker is busy if it runs or waits to run for the first, and starved if it waits for the
# second.
_BUSY, _STARVED = 0.9, 0.25
# A busy worker has fallen behind its schedule once its mean lateness reaches this many seconds.
_BEHIND = 0.001
# Operations queue for a busy worker once this many are in flight on average.
_OVERLAP = 1.5


def generator_saturated(result: RoundResult, measurements: Mapping[int, Measurement]) -> RoundWarning | None:
    if starved := next((error for error in result.errors if error.kind == "OutOfSockets"), None):
        return RoundWarning(
            reason=Reason.GENERATOR_SATURATED,
            message=f"{starved.count:,} operations failed because a worker had no socket left, which is no "
            "fault of the system: raise the limit on open files, lower maxInFlight, or add workers",
        )
    if crowded := _pod_saturated(result, measurements):
        return crowded
    for figures in result.worker_figures:
        measurement = measurements[figures.index]
        usage = measurement.usage
        if not usage or usage.seconds < _SHORTEST or usage.cpu + usage.waited < _BUSY * usage.seconds:
            continue
        if _kept_its_schedule(measurement, figures.operations):
            continue
        if usage.waited - usage.throttled > _STARVED * usage.seconds:
            cause = f"waited for a CPU for {min(usage.waited / usage.seconds, 1):.0%} of the time"
            advice = "run fewer workers on its machine, or request a whole CPU for each"
            if pod := _shared_pod(measurement):
                cause += f", among the {pod.workers} workers of pod {pod.index}"
                advice = _advice_for(pod)
        elif usage.throttled < _STARVED * usage.seconds and _operations_queue(measurement, usage.seconds):
            cause = f"used {usage.cpu / usage.seconds:.0%} of a core, and operations queued for it"
            advice = "spread the load over more workers, or lower it"
        else:
            continue
        return RoundWarning(
            reason=Reason.GENERATOR_SATURATED,
            message=f"worker {figures.index} {cause}, so the figures show its limit too: {advice}",
        )
    return None


def _pod_saturated(result: RoundResult, measurements: Mapping[int, Measurement]) -> RoundWarning | None:
    """Workers that share a pod can use up its CPUs although none of them is busy."""
    pods = defaultdict[int, list[int]](list)
    operations = {each.index: each.operations for each in result.worker_figures}
    for worker, measurement in measurements.items():
        if (pod := _shared_pod(measurement)) and measurement.usage and measurement.usage.seconds >= _SHORTEST:
            pods[pod.index].append(worker)
    for workers in pods.values():
        own = [measurements[worker] for worker in workers]
        usages, pod = [each.usage for each in own if each.usage], own[0].pod
        # Workers that ran one after another have not competed, so the whole span counts.
        begin = min(each.ended - usage.seconds for each, usage in zip(own, usages, strict=True))
        cores = sum(usage.cpu for usage in usages) / max(_SHORTEST, *(each.ended - begin for each in own))
        if not (pod and pod.cpus) or cores < _BUSY * pod.cpus or len(workers) <= pod.cpus:
            continue
        if not all(_kept_its_schedule(measurements[worker], operations[worker]) for worker in workers):
            return RoundWarning(
                reason=Reason.GENERATOR_SATURATED,
                message=f"the workers of pod {pod.index} used {cores / pod.cpus:.0%} of the {_cpus(pod)} "
                f"that they share, so the figures show its limit too: {_advice_for(pod)}",
            )
    return None


def _shared_pod(measurement: Measurement) -> SharedPod | None:
    return measurement.pod if measurement.pod and measurement.pod.workers > 1 else None


def _cpus(pod: SharedPod) -> str:
    return "1 CPU" if pod.cpus == 1 else f"{format_number(pod.cpus or 0)} CPUs"


def _advice_for(pod: SharedPod) -> str:
    on_a_cluster = f"give the pod a CPU for each of its {pod.workers} workers in pod.resources"
    return f"{on_a_cluster}, or lower workersPerPod. On a single machine, run fewer workers"


def _kept_its_schedule(measurement: Measurement, operations: int) -> bool:
    return measurement.lateness is not None and measurement.lateness.sum < _BEHIND * operations


def _operations_queue(measurement: Measurement, seconds: float) -> bool:
    """Whether operations had to wait for the worker's CPU.

    If a single operation at a time keeps a core busy, the work under test is in the worker's own process, and
    it is measured correctly.
    """
    in_flight = sum(item.latency.sum for item in measurement.operations if item.latency) / seconds
    return measurement.lateness is not None or in_flight >= _OVERLAP


def cpu_throttled(result: RoundResult, measurements: Mapping[int, Measurement]) -> RoundWarning | None:
    usages = ((item.usage, worker) for worker, item in measurements.items() if item.usage and item.window)
    held = [
        (usage.throttled, worker)
        for usage, worker in usages
        if usage.throttled > max(NOISE, usage.seconds * TOLERANCE)
    ]
    if not held:
        return None
    seconds, worker = max(held)
    who, advice = f"worker {worker}", "add workers"
    if pod := _shared_pod(measurements[worker]):
        who, advice = (
            f"the {pod.workers} workers of pod {pod.index}",
            "lower workersPerPod, since they share it",
        )
    return RoundWarning(
        reason=Reason.CPU_THROTTLED,
        message=f"a CPU limit held {who} back for {format_seconds(seconds)}, which is in "
        f"{'their' if pod else 'its'} latency: raise or remove pod.resources.limits.cpu, or {advice}",
    )
