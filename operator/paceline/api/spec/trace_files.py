"""The names of the traces that a round's rate controllers read and write."""

from pathlib import PurePosixPath

from paceline.api.spec.rates import RateControl, is_packed, trace_templates
from paceline_sdk.shared.traces import expand


def files_named(rate_control: RateControl | None, round_index: int, workers: int) -> list[str]:
    """The traces to replay that must be in `files`: under these names, or as base64 under NAME.base64."""
    templates = filter(is_packed, trace_templates(rate_control, "replay-rate"))
    paths = (expand(template, round_index, worker) for template in templates for worker in range(workers))
    return list(dict.fromkeys(str(PurePosixPath(path)) for path in paths))


def files_recorded(rate_control: RateControl | None, round_index: int, workers: int) -> list[str]:
    """The names that workers' traces may have. A trace of any other name must not be written to disk."""
    templates = trace_templates(rate_control, "record-rate")
    paths = (expand(template, round_index, worker) for template in templates for worker in range(workers))
    return list(dict.fromkeys(paths))
