"""Sets up a Caliper connector: a worker runs its `init`, `installSmartContract` and `prepareWorkerArguments`.

That happens before the first JavaScript round. It happens again if a `reset` has restarted a system, since
that system has lost its contracts.
"""

from paceline.api.protocol.assignment import SetupAssignment
from paceline.api.reasons import Reason
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.engine.benchmark.caliper_tasks import caliper_host, with_connector
from paceline.engine.benchmark.prepare import without_later_values
from paceline.engine.benchmark.run import Run
from paceline.engine.benchmark.systems import provision, reset_restarts_a_system
from paceline.engine.core.errors import Failure
from paceline.engine.tasks.programs import bind_env, worker_values
from paceline.engine.tasks.slow_calls import progress_note
from paceline.engine.tasks.spec_location import location_of_round
from paceline.engine.tasks.specs import TaskSpec
from paceline_sdk.shared.caliper import WORKER_ARGUMENTS_BYTES

SETUP_ROLE = "setting up the connector"
_FILE = "worker-arguments.txt"


def rounds_after_setup(spec: BenchmarkSpec) -> list[int]:
    """The first JavaScript round of the run, and the first one from each `reset` on."""
    found, is_due = [], spec.caliper is not None
    for index, round_ in enumerate(spec.rounds if is_due else ()):
        is_due |= round_.reset
        if is_due and spec.has_javascript(round_):
            found.append(index)
            is_due = False
    return found


def setup_role(index: int) -> str:
    """The role in the name of the task that precedes the round `index`."""
    return f"setup-{index + 1}"


def set_up_connector(run: Run, index: int) -> bool:
    """Whether the worker arguments for the round `index` are stored."""
    spec, round_, name = run.spec, run.spec.rounds[index], run.name(setup_role(index))
    # The systems need their orders in every reconcile, also in one that has nothing else to do here.
    environment = provision(run, index)
    if _record_for(run, index) in run.observed.records:
        return True
    if environment is None:
        return False
    values = environment.values_without_caches | worker_values(1)
    pod = without_later_values(spec.pod_of(round_), set(values))
    task = TaskSpec(
        name=name,
        role=SETUP_ROLE,
        deadline=2 * spec.start_timeout,
        image=spec.image_of(round_),
        pod=pod,
        env=bind_env(pod, values),
        parameters=run.name("parameters"),
        bundle=spec.bundle,
        location=location_of_round(round_, index),
    )
    host = caliper_host(spec, [round_])
    assert host and spec.caliper
    skipped = spec.caliper.skip or ()
    assignment = SetupAssignment(
        files=spec.files,
        caliper=host,
        systems=environment.systems,
        init="init" not in skipped,
        install="install" not in skipped,
        workers=run.observed.once(run.name("connectors"), lambda: _most_workers(spec)),
    )
    run.set_progress(SETUP_ROLE + progress_note(run.observed, name))
    result = run.tasks.step(with_connector(task, spec, round_), spec.start_timeout, assignment)
    if result is not None:
        text = result.get("workerArguments")
        if not isinstance(text, str) or len(text.encode(errors="replace")) > WORKER_ARGUMENTS_BYTES:
            problem = f"its result is not a text of at most {WORKER_ARGUMENTS_BYTES} bytes"
            raise Failure(Reason.MALFORMED_RESULT, f"{SETUP_ROLE}: {problem}")
        run.builder.store(_record_for(run, index), run.work_scope, {_FILE: text})
    return False


def worker_arguments(run: Run, index: int) -> str:
    """What the connector prepared for the workers of the round `index`."""
    return run.builder.required_record(_record_for(run, index))[_FILE]


def _record_for(run: Run, index: int) -> str:
    def with_setup() -> list[int]:
        return rounds_after_setup(run.spec)[: None if reset_restarts_a_system(run) else 1]

    latest = max(each for each in run.observed.once(run.name("setups"), with_setup) if each <= index)
    return run.name(f"connector-{latest + 1}")


def _most_workers(spec: BenchmarkSpec) -> int:
    return max(spec.workers_of(round_) for round_ in spec.rounds if spec.has_javascript(round_))
