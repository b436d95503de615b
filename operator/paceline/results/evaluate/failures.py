"""Finding the failures that the user has not allowed for with a threshold on `errorRate` or `failed`."""

from collections.abc import Iterator

from paceline.api.results.round import OperationFigures, RoundResult
from paceline.api.spec.thresholds import Threshold, parse_threshold
from paceline.results.evaluate.figures import Figure, resolve, scenario_names, scope_of

TOLERATED = 0.01
"""The share of operations that may fail without a warning."""
# Fewer failures than this say little about an error rate, unless they are a large share of all operations.
_FEW = 10
_LARGE_SHARE = 1 / 3
_OF_FAILURES = ("errorRate", "failed")


def unbounded_share(round_: RoundResult, figures: RoundResult | OperationFigures) -> float:
    """The share of operations that failed, or 0 if it is small or a threshold says how many may fail."""
    bounded, failed = _bounded_names(round_), figures.failed
    if figures is round_ and round_.scenarios:
        left = (scenario for scenario in round_.scenarios if not covers(round_, scenario))
        return max((unbounded_share(scenario, scenario) for scenario in left), default=0.0)
    if isinstance(figures, RoundResult):
        failed -= sum(each.failed for each in round_.operations if each.name in bounded)
    elif figures.name in bounded:
        return 0.0
    # A threshold on the whole round does not excuse an operation name that never succeeded.
    if None in bounded and (figures.succeeded or len(round_.operations) < 2 or figures is round_):
        return 0.0
    share = failed / max(figures.succeeded + figures.failed, 1)
    return share if share > TOLERATED and (failed >= _FEW or share >= _LARGE_SHARE) else 0.0


def share_behind(round_: RoundResult, figure: Figure) -> float:
    """The unbounded share of failures behind a figure.

    Failures make any figure look better, since a refusal is quick, unless the figure counts them.
    """
    if figure.operations and (figure.name.metric in _OF_FAILURES or figure.name.on_outage):
        return 0.0
    scope = scope_of(round_, figure.name)
    if scope is not round_ and covers(round_, scope):
        return unbounded_share(round_, round_)
    return max(unbounded_share(round_, round_), unbounded_share(scope, figure.operations or scope))


def covers(round_: RoundResult, scenario: RoundResult) -> bool:
    """Whether a threshold on all of the round's failures allows those of one scenario.

    It must hold for the scenario alone too, since a small one's failures vanish beside a large one.
    """
    bounds = [bound for bound in _bounds(round_) if bound.figure.name is None]
    return (
        bool(bounds)
        and all(operations.succeeded for operations in scenario.operations)
        and all(bound.holds(resolve(scenario, bound.figure).value or 0) for bound in bounds)
    )


def _bounded_names(round_: RoundResult) -> set[str | None]:
    """The names that have an upper bound on their failures. None stands for the whole round."""
    return {bound.figure.name for bound in _bounds(round_)}


def _bounds(round_: RoundResult) -> Iterator[Threshold]:
    for verdict in round_.thresholds:
        try:
            threshold = parse_threshold(verdict.threshold, scenario_names(round_))
        # The result was edited by hand.
        except ValueError:
            continue
        figure = threshold.figure
        if figure.scenario is None and figure.metric in _OF_FAILURES and threshold.op in ("<", "<=", "=="):
            yield threshold
