"""`paceline report` and `paceline compare`."""

from functools import partial
from typing import TYPE_CHECKING

import click

from paceline.cli import exits
from paceline.cli.commands.archive_options import with_archived
from paceline.cli.commands.completion import complete_results
from paceline.cli.commands.options import with_exit_code, with_target
from paceline.cli.exits import Stop
from paceline.cli.run_names import ID_REFERENCE

if TYPE_CHECKING:
    from paceline.cli.result_files import Result
    from paceline.cli.targets import Target

_MOST_COMPARED = 16

with_out = click.option(
    "--out",
    metavar="FILE",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Write to this file, or with - to standard output. Without -o, its ending picks the format.",
)


@click.command()
@click.argument("reference", metavar="RUN", shell_complete=complete_results)
@click.option(
    "-o",
    "--output",
    type=click.Choice(["html", "table", "json", "csv", "junit", "markdown", "hdr"]),
    help="Print this format. By default an HTML file is written.",
)
@with_out
@with_exit_code
@with_target
@with_archived
def report(reference: str, output: str | None, out: str | None, target: "Target") -> int:
    """Write a run's report, by default as one HTML file.

    RUN is NAME for the latest ended run of a Benchmark or a suite, NAME/NUMBER, an archived run's @ID, a
    result file, or - for standard input. Where both have the name, write benchmark:NAME or suite:NAME.
    """
    from paceline.api.results.suite import SuiteResult
    from paceline.cli.lookup import load_results, without_suites
    from paceline.cli.report_destination import choose
    from paceline.reports.formats import RESULT_FORMATS, SUITE_FORMATS
    from paceline.results.masking import for_people, masked

    destination = choose(RESULT_FORMATS, output, out, "html", [reference])
    result, *others = load_results([reference], target)
    if others:
        raise Stop(
            exits.BAD_INPUT, f"{reference} holds {len(others) + 1} results: name one, as in NAME/NUMBER"
        )
    result = masked(result) if destination.format == "json" else for_people(result)
    stem = _stem(result, reference)
    if isinstance(result, SuiteResult) and destination.format in SUITE_FORMATS:
        destination.write(stem, partial(SUITE_FORMATS[destination.format], result))
    else:
        (run,) = without_suites([result], target, f"the format {destination.format}")
        destination.write(stem, partial(RESULT_FORMATS[destination.format], run))
    return exits.PASSED


@click.command()
@click.argument(
    "references", nargs=-1, required=True, metavar="BASE NEW [MORE]...", shell_complete=complete_results
)
@click.option(
    "--max-regression",
    "limits",
    multiple=True,
    metavar="[ROUND:][OPERATION.]METRIC=PERCENT",
    help="Exit with 1 if this is worse than in BASE by more, or cannot be compared, as in throughput=5% or "
    "read:p99=10%. May be repeated.",
)
@click.option(
    "-o", "--output", type=click.Choice(["table", "json", "html", "markdown"]), help="A table by default."
)
@with_out
@with_exit_code
@with_target
@with_archived
def compare(
    references: tuple[str, ...],
    limits: tuple[str, ...],
    output: str | None,
    out: str | None,
    target: "Target",
) -> int:
    """Show runs side by side, each against the first, and what sets them apart.

    Each is NAME for a Benchmark's latest ended run, NAME/NUMBER, an archived run's @ID, a result file, or -
    for standard input.
    """
    from paceline.cli.lookup import load_results, without_suites
    from paceline.cli.report_destination import choose
    from paceline.reports import side_by_side
    from paceline.reports.formats import COMPARISON_FORMATS
    from paceline.results.compare import comparison, regression_limits
    from paceline.results.masking import masked

    if not 2 <= len(references) <= _MOST_COMPARED:
        raise Stop(exits.BAD_INPUT, f"give 2 to {_MOST_COMPARED} runs, as in: paceline compare NAME/1 NAME/2")
    destination = choose(COMPARISON_FORMATS, output, out, "table", references)
    results = [masked(each) for each in without_suites(load_results(references, target), target, "compare")]
    if len(results) != len(references):
        raise Stop(exits.BAD_INPUT, "a file holds several results: name one, as in NAME/NUMBER")
    try:
        compared = comparison.compare(results, limits, list(map(_id_in, references)))
    except regression_limits.BadRegressionLimit as error:
        raise Stop(exits.BAD_INPUT, f"--max-regression: {error}") from None
    stem = "-vs-".join(map(_stem, results[:2], references))
    destination.write(stem, lambda stream: COMPARISON_FORMATS[destination.format](compared, results, stream))
    if compared.passed:
        return exits.PASSED
    if destination.format == "table" and destination.path is None:
        return exits.THRESHOLD_FAILED
    failed = [verdict for verdict in compared.verdicts if verdict.outcome != "passed"]
    raise Stop(exits.THRESHOLD_FAILED, *(side_by_side.verdict_line(compared, verdict) for verdict in failed))


def _id_in(reference: str) -> str | None:
    return reference if ID_REFERENCE.fullmatch(reference) else None


def _stem(result: "Result", reference: str) -> str:
    """In CI every run is run 1, so only its id keeps one's report from overwriting another's."""
    return f"{result.name}-{result.run}{(_id_in(reference) or '').replace('@', '-')}"
