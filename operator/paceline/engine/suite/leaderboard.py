"""Computing the leaderboard from the steps that have ended."""

from paceline.api.status.suite import Limit, Standing
from paceline.engine.suite.run import SuiteRun
from paceline.engine.suite.trials import trials_of
from paceline.results.compare.groups import by_group, group_name, leader_of, rank_groups
from paceline.results.compare.ranking import clear_lead

# What ended a search, from the least certain to the most. A variant gets its repetitions' least certain.
_LIMITS: tuple[Limit, ...] = ("Generator", "Max", "Thresholds")


def update_leaderboard(run: SuiteRun) -> None:
    status, search = run.status, run.spec.search
    standings = [
        Standing(name=variant.name, group=group_name(variant.shown, run.spec.group_by))
        for variant in run.variants
    ]
    for trial in trials_of(run.spec, len(run.variants), status.steps):
        standing = standings[trial.variant]
        if trial.value is not None:
            standing.samples.append(trial.value)
            standing.at_least = standing.at_least or trial.steps[0].at_least
            standing.failing = standing.failing or trial.steps[0].failing
        if trial.limited_by:
            standing.limited_by = next(
                each for each in _LIMITS if each in (trial.limited_by, standing.limited_by)
            )
        standing.warnings = sorted(
            {*standing.warnings, *(each for step in trial.steps for each in step.warnings)}
        )
        if (failure := trial.failure) and (standing.reason is None or failure.outcome == "Failed"):
            standing.reason, standing.message = failure.reason, failure.message
            if search and failure.setting is not None:
                standing.message = f"at {search.axis}={failure.setting:.12g}: {failure.message}"
    if status.measure:
        standings = rank_groups(standings, status.measure, search.resolution if search else 0)
    boards = list(by_group(standings).values())
    status.leaderboard = [each for board in boards for each in board]
    if len(boards) == 1:
        status.leader, status.clear_lead = leader_of(standings), clear_lead(standings)
