"""Checks a journey's CSV file by the worker's own rules, before anything starts."""

import posixpath
from collections.abc import Callable, Iterator

from paceline.api.fields import FieldPath
from paceline.api.spec.load import Workload
from paceline.api.validation import Problem
from paceline_sdk.shared.templates import ArgumentError, is_open, map_texts, parse_template
from paceline_sdk.shared.workload_arguments import built_in_workload


def data_problems(
    workload: Workload, place: FieldPath, content_of: Callable[[str], bytes | None]
) -> Iterator[Problem]:
    """`place` is the workload's. `content_of` gives a file that workers will get, by its name."""
    if built_in_workload(workload.module) != "Journey":
        return
    from paceline_sdk.shared.journeys import read_data

    arguments = map_texts(workload.arguments, parse_template)
    path = arguments.get("data")
    # Such a file may be in the image, on a volume or in a cache, so only a worker can check it.
    if path is None or is_open(path) or path.startswith("/"):
        return
    try:
        if (content := content_of(posixpath.normpath(path))) is None:
            advice = "put it in the manifest's folder, or give an absolute path in the workers' image"
            raise ArgumentError(f"workers will not get {path}: {advice}", "data")
        read_data(arguments, content)
    except ArgumentError as error:
        yield Problem((*place, "arguments", *error.place), error.problem)
