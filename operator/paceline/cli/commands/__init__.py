"""Declares the commands and their options.

Each command imports its implementation only when it runs, so that `--help` and completion are quick.
"""

import click

from paceline.cli.commands import (
    archive,
    artifacts,
    authoring,
    caches,
    completion,
    doctor,
    history,
    imports,
    reports,
    runs,
)
from paceline.cli.entry_point import Program


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="paceline", prog_name="paceline")
def main() -> None:
    """Benchmarks that can be trusted and repeated, on this machine or on Kubernetes.

    Exit codes: 0 passed, 1 a threshold failed, 2 bad input, 3 the run failed, 130 interrupted.
    """


for command in (
    *(authoring.init, authoring.validate, authoring.render, imports.import_),
    *(
        runs.run,
        runs.list_,
        runs.logs,
        artifacts.artifacts,
        runs.cancel,
        reports.report,
        reports.compare,
        history.history,
    ),
    *(archive.archive, caches.cache, doctor.doctor, completion.completion),
):
    main.add_command(command)
