from types import SimpleNamespace

import pytest

from paceline.api.protocol.report import Report
from paceline.api.spec.round import Round
from paceline.engine.benchmark.progress import measuring
from paceline_sdk.load.pacer import Pacer
from paceline_sdk.load.worker_share import share_of
from paceline_sdk.operation import Source
from paceline_sdk.shared.histogram import Histogram


class Worker:
    """The SDK's course on a clock of the test's own."""

    def __init__(self, **round_):
        self.now = 0
        share = share_of(round_, 0, 1, threads=False, seed="s", caches=None)
        self.pacer = Pacer(share, Source("s", lambda: self.now))
        self.pacer.begin(0)

    def work(self, seconds, milliseconds):
        """One operation after another, with a progress report after each second. The last is returned."""
        for _ in range(seconds):
            for _ in range(1000 // milliseconds):
                operation = self.pacer.take(self.now)
                self.now += milliseconds * 10**6
                self.pacer.outcomes.finish(operation, self.now)
            progress = self.pacer.progress()
        return {"state": "running", "progress": progress}


def shown(*reports, elapsed=10, **round_):
    task = SimpleNamespace(
        builder=SimpleNamespace(observed=SimpleNamespace(now=100 + elapsed)),
        task_status=SimpleNamespace(started_at=100),
        reports=dict(enumerate(map(Report.model_validate, reports))),
    )
    fields = {"label": "r", "workload": {"module": "w.py"}, **(round_ or {"txDuration": 60})}
    return measuring("round", Round.model_validate(fields), [], task)


@pytest.mark.parametrize("round_", [{"txDuration": 60}, {"txDuration": 3600}, {"txDuration": 60, "trim": 30}])
def test_what_is_older_than_a_few_seconds_is_left_out(round_):
    worker = Worker(**round_)
    worker.work(6, milliseconds=100)
    report = worker.work(4, milliseconds=2)
    assert Histogram.decode(report["progress"]["recent"]["histogram"], 2).count == 1500
    progress = shown(report)
    assert (progress.rate, progress.seconds_left) == (500, 50)
    assert progress.p50 == progress.p99 == pytest.approx(0.002, rel=0.01)


def test_merged_intervals_bring_back_nothing_old():
    worker = Worker(txNumber=10**6)
    worker.work(122, milliseconds=100)
    worker.work(3, milliseconds=10)
    seen = [shown(worker.work(1, milliseconds=10)).p99 for _ in range(10)]
    assert seen.count(None) <= 1
    assert all(p99 == pytest.approx(0.01, rel=0.01) for p99 in seen if p99)


def test_percentiles_come_from_the_sum_of_the_histograms():
    quick, slow = (Worker(txDuration=60).work(3, milliseconds) for milliseconds in (1, 50))
    progress = shown(quick, slow)
    assert (progress.rate, progress.p50, progress.p99) == pytest.approx((1020, 0.001, 0.05), rel=0.01)


def test_a_stall_and_a_finished_worker_add_no_rate():
    worker = Worker(txDuration=60)
    finished = worker.work(3, milliseconds=10) | {"state": "done"}
    for _ in range(3):
        worker.now += 10**9
        stalled = {"state": "running", "progress": worker.pacer.progress()}
    progress = shown(stalled, finished)
    assert (progress.succeeded, progress.rate, progress.p50) == (600, 0, None)


def test_a_worker_need_not_send_recent_figures_or_readable_ones():
    plain = {"state": "running", "progress": {"succeeded": 200, "failed": 50}}
    progress = shown(plain, txNumber=1000)
    assert (progress.rate, progress.p99, progress.seconds_left) == (None, None, 30)
    odd = {"state": "running", "progress": {"recent": {"seconds": 2, "succeeded": 8, "histogram": "?"}}}
    progress = shown(plain, odd)
    assert (progress.rate, progress.p99) == (4, None)


def test_a_large_rounds_percentiles_come_from_workers_of_every_index():
    quick, slow = (Worker(txDuration=60).work(3, milliseconds=each) for each in (1, 100))
    progress = shown(*[slow] * 900, *[quick] * 100)
    assert (progress.p50, progress.p99) == pytest.approx((0.001, 0.1), rel=0.02)
    assert progress.rate == pytest.approx(900 * 10 + 100 * 1000, rel=0.01)
