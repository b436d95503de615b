"""The item that measures one round."""

from dataclasses import dataclass

from paceline.api.reasons import Reason
from paceline.api.results.round import RoundResult
from paceline.engine.benchmark import round_closing, round_records, round_task
from paceline.engine.benchmark.abort_conditions import abort_if_true_in_the_end
from paceline.engine.benchmark.admission import room_for_round
from paceline.engine.benchmark.events import call_off_events, require_events
from paceline.engine.benchmark.items.base import PlanItem
from paceline.engine.benchmark.run import Run
from paceline.engine.benchmark.systems import provision
from paceline.engine.core.errors import Failure
from paceline_sdk.shared.caliper import WHAT_COUNTS


@dataclass(frozen=True)
class RoundItem(PlanItem):
    """Runs the task of the round `index`, and adds the round's summary to the status.

    Waiting ends when the worker budget has room, Starting when the barrier is stored, Running when the
    figures are stored, and Closing when the monitors have answered. Each of these changes the status in
    another way too, so the states cost no writes of their own.
    """

    index: int

    @property
    def name(self) -> str:
        return f"round-{self.index + 1}"

    def wait(self, run: Run) -> bool:
        if not (provision(run, self.index) and room_for_round(run, self.index)):
            return False
        run.status.phase = "Running"
        return True

    def start(self, run: Run) -> bool:
        environment = provision(run, self.index)
        return environment is not None and round_task.start_workers(run, self.index, environment)

    def work(self, run: Run) -> bool:
        # This comes first, so that a system which dies after the measurement does not cost the round.
        if round_records.has_figures(run, self.index):
            return True
        if environment := provision(run, self.index):
            round_task.follow_workers(run, self.index, environment)
        return False

    def close(self, run: Run) -> bool:
        index, round_ = self.index, run.spec.rounds[self.index]
        if not (round_closing.finalize_figures(run, index) and round_closing.systems_survived(run, index)):
            return False
        summary = round_closing.publish_summary(run, index)
        if round_.abort_on:
            abort_if_true_in_the_end(round_, round_records.stored_figures(run, index))
        if round_.events:
            require_events(round_records.stored_figures(run, index))
        if summary.failed and (not summary.succeeded or round_.scenarios):
            _require_a_success(round_records.stored_figures(run, index))
        # One worker may well send nothing, so only the whole round shows that a module never does.
        if run.spec.has_javascript(round_) and Reason.NOTHING_MEASURED in (
            each.reason for each in summary.warnings
        ):
            problem = f'round "{round_.label}" has measured no request: {WHAT_COUNTS}'
            raise Failure(Reason.WORKLOAD_FAILED, problem)
        return True

    def interrupt(self, run: Run) -> bool:
        # `close` can end the run after it has published the summary.
        if len(run.status.rounds) > self.index:
            return True
        call_off_events(run, self.index)
        return round_closing.keep_partial_figures(run, self.index)


def _require_a_success(round_: RoundResult) -> None:
    whole = f'round "{round_.label}"'
    parts = {whole: round_} | {f'scenario "{each.name}" of {whole}': each for each in round_.scenarios}
    for what, figures in parts.items():
        if figures.failed and not figures.succeeded:
            cause = f": {figures.errors[0].cause}" if figures.errors else ""
            raise Failure(Reason.ALL_OPERATIONS_FAILED, f"every operation of {what} failed{cause}")
