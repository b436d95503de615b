"""Runs every worker of a round on an event loop whose clock jumps, so that minutes take milliseconds."""

import asyncio
import selectors

from paceline.api.spec.rates import RateControl
from paceline.results.aggregate.merge import merge_round
from paceline_sdk import Workload, WorkloadContext
from paceline_sdk.context import Published
from paceline_sdk.load.async_executor import drive
from paceline_sdk.load.pacer import Pacer
from paceline_sdk.load.worker_share import share_of
from paceline_sdk.metrics.registry import Metrics, Registry
from paceline_sdk.operation import Source
from paceline_sdk.shared import limits
from paceline_sdk.tasks.control import Control
from paceline_sdk.user_code import loading

START = 10**9


class _JumpingSelector(selectors.DefaultSelector):
    now = 0

    def select(self, timeout=None):
        assert timeout is not None, "nothing is left to wait for"
        self.now += round(timeout * 1e9)
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._jumping = _JumpingSelector()
        super().__init__(self._jumping)
        self._clock_resolution = 1e-8

    def clock(self):
        return self._jumping.now

    def time(self):
        return self._jumping.now / 1e9

    def block(self, seconds):
        self._jumping.now += round(seconds * 1e9)

    def run_in_executor(self, executor, function, *arguments):
        future = self.create_future()
        future.set_result(function(*arguments))
        return future


def now():
    """Seconds since the round's start."""
    return (asyncio.get_running_loop().clock() - START) / 1e9


def rate(tps):
    return {"type": "fixed-rate", "opts": {"tps": tps}}


def load(transactions, start_tps=5):
    return {"type": "fixed-load", "opts": {"transactionLoad": transactions, "startTps": start_tps}}


def control(kind, **opts):
    """As a worker gets it: validated, and with its defaults."""
    return RateControl.model_validate({"type": kind, "opts": opts}).dump()


def reasons(result):
    return [warning.reason for warning in result.warnings]


class Target:
    """Takes a fixed time for each operation, and notes what it is sent."""

    def __init__(self, seconds=0.001):
        self.starts = {}
        self.in_flight = self.peak = 0

        async def submit(_, operation):
            assert operation.index not in self.starts
            self.starts[operation.index] = now()
            self.in_flight += 1
            self.peak = max(self.peak, self.in_flight)
            await asyncio.sleep(seconds)
            self.in_flight -= 1

        self.submit = submit

    def between(self, begin, end):
        return sum(begin <= start < end for start in self.starts.values())


def run_virtual(submit, workers=1, *, thresholds=(), **options):
    """The merged result of a round whose workload has this async `submit(self, operation)`."""
    measurements = measure_virtual(submit, workers, **options)
    return merge_round("virtual", workers, dict(enumerate(measurements)), thresholds)


def measure_virtual(submit, workers=1, *, cleanup=None, hears_at=None, seed="seed/0", caches=None, **round_):
    methods = {"submit": submit, **({"cleanup": cleanup} if cleanup else {})}
    workload = type("Virtual", (Workload,), methods)
    loop = VirtualLoop()

    async def worker(index):
        if hears_at and index in hears_at:
            await asyncio.sleep(START / 1e9 + hears_at[index])
        share = share_of(round_, index, workers, threads=False, seed=seed, caches=caches)
        pacer = Pacer(share, Source(seed, loop.clock))
        assignment = {"index": index, "total": workers, "round": {"index": 0}}
        metrics = Registry(pacer.period)
        context = WorkloadContext(assignment, {}, Published(), pacer.halt, Metrics(metrics))
        control = Control()
        control.open(START)
        await drive(lambda: loading.create(workload, {}, context), "virtual", pacer, control)
        traces = [recording.as_json(limits.TRACE_BYTES // workers) for recording in share.recordings]
        measured = pacer.measurement() | metrics.measurement(share.timeline_bytes)
        return {**measured, "startAt": 1_800_000_000, "traces": traces}

    async def everyone():
        return await asyncio.gather(*map(worker, range(workers)))

    try:
        return loop.run_until_complete(everyone())
    finally:
        loop.close()


def taking(seconds, raises=lambda index: None):
    """A `submit` whose operations take `seconds(index)`, and then raise `raises(index)` if that is one."""

    async def submit(_, operation):
        await asyncio.sleep(seconds(operation.index))
        if error := raises(operation.index):
            raise error

    return submit
