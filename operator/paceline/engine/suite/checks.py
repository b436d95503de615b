"""Validating every variant of a suite, and finding the figure by which they are ranked."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from paceline.api import limits
from paceline.api.base import Json
from paceline.api.fields import suggestion
from paceline.api.figure_names import FigureName, parse_figure_name
from paceline.api.results.latency_logs import LogsRead
from paceline.api.results.monitors import MonitorFigures
from paceline.api.results.round import MetricInfo, RoundResult, ScenarioResult
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.figure_checks import may_be_own_metric
from paceline.api.spec.suite import RankBy, SuiteSpec
from paceline.api.spec.variants import TEMPLATE, Variant, expand, variants_of
from paceline.api.status.suite import Measure
from paceline.api.validation import Invalid, Problem, validate
from paceline.engine.suite.run import stored_size
from paceline.engine.suite.step_tags import check_step_tags
from paceline.results.evaluate.builtin_metrics import Direction
from paceline.results.evaluate.figures import resolve


@dataclass(frozen=True)
class Expanded:
    """A variant with its Benchmark spec, both as JSON and as a validated model."""

    variant: Variant
    body: Json
    spec: BenchmarkSpec


def check_suite(
    suite: SuiteSpec, check: Callable[[Expanded], None] = lambda _: None
) -> tuple[list[Expanded], Measure | None]:
    """Expand and validate all variants. Raises Invalid, with each distinct problem once.

    `check` is an extra check for each variant. It gives its problems' paths as in a Benchmark, and they are
    moved into the template.
    """
    _check_names(suite)
    expanded: list[Expanded] = []
    found: dict[Problem, list[str]] = {}
    variants = list(_at_the_bounds(suite))
    for variant in variants:
        try:
            body = expand(suite.template.spec, variant)
            each = Expanded(variant, body, validate(BenchmarkSpec, body, *TEMPLATE))
            _placed_in_template(check, each)
            expanded.append(each)
            check_step_tags(suite, each.spec.tags)
            _check_fairness(suite, each, expanded[0])
            _check_measure(suite, each, expanded[0])
        except Invalid as error:
            for problem in error.problems:
                found.setdefault(problem, []).append(variant.name)
    if found:
        raise Invalid(*(_attributed(problem, names, len(variants)) for problem, names in found.items()))
    return expanded, _measure(suite, expanded[0].spec)


def _check_names(suite: SuiteSpec) -> None:
    """Names must be unique and short, since the leaderboard and the trend keep each in the status as a
    key."""
    for name, count in Counter(variant.name for variant in variants_of(suite)).items():
        if stored_size(name) > limits.VARIANT_NAME_BYTES:
            problem = f"has a name of over {limits.VARIANT_NAME_BYTES} bytes: shorten its axes and values"
            raise Invalid(Problem(("spec", "matrix"), f"the variant {name!r:.60}... {problem}"))
        if count > 1:
            raise Invalid(Problem(("spec", "matrix"), f"two variants have the name {name!r}: rename a value"))


def _at_the_bounds(suite: SuiteSpec) -> Iterator[Variant]:
    """The variants to validate. A search gives each at its two bounds, and at a fractional value if it may
    try one."""
    for variant in variants_of(suite):
        if search := suite.search:
            yield from (variant.at(search.axis, bound) for bound in (search.min, search.max))
            if not search.whole:
                yield variant.at(
                    search.axis, search.min + min(search.resolution, search.max - search.min) / 7
                )
        else:
            yield variant


def _placed_in_template(check: Callable[[Expanded], None], each: Expanded) -> None:
    try:
        check(each)
    except Invalid as error:
        moved = (Problem((*TEMPLATE, *problem.place[1:]), problem.message) for problem in error.problems)
        raise Invalid(*moved) from None


def _attributed(problem: Problem, names: list[str], total: int) -> Problem:
    """Add the variant's name to a problem, unless all variants have it."""
    if len(names) == total:
        return problem
    more = f" and {len(names) - 1} more" if len(names) > 1 else ""
    return Problem(problem.place, f"{problem.message} (in the variant {names[0]}{more})")


def _check_fairness(suite: SuiteSpec, each: Expanded, first: Expanded) -> None:
    for name in ("workerParameters", "parametersFrom"):
        if each.body.get(name) != first.body.get(name):
            advice = "all variants share one set of parameters, so put what differs in a workload's arguments"
            raise Invalid(Problem((*TEMPLATE, name), f"cannot depend on the matrix: {advice}"))
    if search := suite.search:
        if not any(round_.all_thresholds or round_.abort_on for round_ in each.spec.rounds):
            raise Invalid(
                Problem(("spec", "search"), "needs a threshold in the template, to tell what holds")
            )
        at_min, at_max = (each.variant.at(search.axis, bound) for bound in (search.min, search.max))
        if expand(suite.template.spec, at_min) == expand(suite.template.spec, at_max):
            problem = f"the template does not use $(matrix.{search.axis})"
            raise Invalid(Problem(("spec", "search", "axis"), problem))


def _check_measure(suite: SuiteSpec, each: Expanded, first: Expanded) -> None:
    """Check `rankBy`. A variant can be ranked by any figure on which its round could have a threshold."""
    measure = _measure(suite, first.spec)
    if measure is None and suite.max_regression:
        raise Invalid(Problem(("spec", "maxRegression"), "needs a figure to compare: set rankBy"))
    if measure is None or suite.search:
        return
    round_ = each.spec.rounds[_ranked_round(suite, each.spec)]
    try:
        name = parse_figure_name(measure.metric, round_.scenario_names)
        round_.check_figure(name, each.spec.monitors)
    except ValueError as error:
        raise Invalid(Problem(("spec", "rankBy", "metric"), str(error))) from None
    # A workload states its own metric's direction only when it runs.
    may_be_own = not round_.command and not _is_monitor(each.spec, name) and may_be_own_metric(name)
    if not may_be_own and not _direction(suite, each.spec, measure.metric):
        problem = f"is needed, since nothing says whether a higher {measure.metric} is good"
        raise Invalid(Problem(("spec", "rankBy", "better"), problem))


def _is_monitor(spec: BenchmarkSpec, name: FigureName) -> bool:
    return bool(spec.monitors and spec.monitors.query_of(name))


def _ranked_round(suite: SuiteSpec, spec: BenchmarkSpec) -> int:
    labels = [round_.label for round_ in spec.rounds]
    label = (suite.rank_by or RankBy()).round or labels[-1]
    if label not in labels:
        problem = f"the template has no round {label!r}{suggestion(label, labels)}"
        raise Invalid(Problem(("spec", "rankBy", "round"), problem))
    return labels.index(label)


def _measure(suite: SuiteSpec, spec: BenchmarkSpec) -> Measure | None:
    if suite.search:
        return Measure(metric=suite.search.axis)
    round_ = spec.rounds[_ranked_round(suite, spec)]
    metric = (suite.rank_by or RankBy()).metric
    if metric is None:
        offered = (each.name for each in round_.metrics if each.better)
        metric = "throughput" if round_.has_operations else next(offered, None)
    if metric is None:
        return None
    return Measure(
        metric=metric,
        round=round_.label,
        better=_direction(suite, spec, metric) or "higher",
        unit=resolve(_unmeasured(suite, spec), metric).unit or None,
    )


def _direction(suite: SuiteSpec, spec: BenchmarkSpec, metric: str) -> Direction | None:
    return (suite.rank_by or RankBy()).better or resolve(_unmeasured(suite, spec), metric).better


def _unmeasured(suite: SuiteSpec, spec: BenchmarkSpec) -> RoundResult:
    """A result for the ranked round without figures, from which its metrics' units and directions can be
    looked up."""
    round_, queries = spec.rounds[_ranked_round(suite, spec)], spec.monitors.queries if spec.monitors else ()
    return RoundResult(
        label=round_.label,
        workers=spec.workers_of(round_),
        command=bool(round_.command),
        logs=LogsRead() if round_.latencies else None,
        metric_info={each.name: MetricInfo(unit=each.unit, better=each.better) for each in round_.metrics},
        scenarios=[ScenarioResult(name=name, label=name, workers=0) for name in round_.scenario_names],
        monitors=[MonitorFigures.model_validate(query.dump()) for query in queries],
    )
