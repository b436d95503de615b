"""Reading latency logs outside a run, and checking percentiles against the raw samples."""

import threading

import pytest

from paceline.results.aggregate.merge import merge_round
from paceline_sdk.latency_logs import CommandRun, read_latency_logs

START = 1_800_000_000.0  # 2027-01-15T08:00:00Z
RUN = CommandRun(start_at=START, local_start=START, begin=1.25, end=11.25)


def read(folder, spec):
    return read_latency_logs(folder, spec, RUN, 1, threading.Event())


def merged(measurements, thresholds=()):
    return merge_round("a", len(measurements), dict(enumerate(measurements)), thresholds)


def assert_percentiles(figures, seconds):
    """A round's or an operation's JSON is within 0.1% of the nearest ranks among these samples."""
    ranked = sorted(seconds)
    expected = {f"p{percent}": ranked[-(-len(ranked) * percent // 100) - 1] for percent in (50, 90, 99)}
    expected |= {"min": ranked[0], "mean": sum(ranked) / len(ranked), "max": ranked[-1]}
    assert figures["succeeded"] == len(ranked)
    assert figures["latency"] == pytest.approx(expected, rel=0.001)
