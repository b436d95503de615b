"""The commands and their options. Each imports what it needs when it runs, so that --help is quick."""

import click

from paceline.cli.commands import caches, completion, doctor, imports, projects, reports, runs
from paceline.cli.program import Program


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="paceline", prog_name="paceline")
def main() -> None:
    """Benchmarks that can be trusted and repeated, on this machine or on Kubernetes.

    Exit codes: 0 passed, 1 a threshold failed, 2 bad input, 3 the run failed, 130 interrupted.
    """


for command in (
    *(projects.init, projects.validate, projects.render, imports.import_),
    *(runs.run, runs.list_, runs.logs, runs.cancel, reports.report, reports.compare),
    *(caches.cache, doctor.doctor, completion.completion),
):
    main.add_command(command)
