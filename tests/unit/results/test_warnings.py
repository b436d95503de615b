"""The warnings about a worker's machine and about thin percentiles, and the cases that deserve none."""

import pytest

from tests.unit.results.sample_measurements import measurement, merge

ONE_AT_A_TIME, TEN_AT_A_TIME = [100] * 100, [1000] * 100


def warned(*measurements, thresholds=()):
    return {item.reason: item.message for item in merge(*measurements, thresholds=thresholds).warnings}


def used(latencies, behind=(), seconds=10, **usage):
    return measurement(latencies, behind=behind, usage={"seconds": seconds, **usage})


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (used(TEN_AT_A_TIME, cpu=9.8), "worker 1 used 98% of a core"),
        (used(ONE_AT_A_TIME, behind=[20] * 100, cpu=9.8), "more workers"),
        (used(ONE_AT_A_TIME, cpu=5, waited=5), "waited for a CPU for 50% of the time"),
    ],
)
def test_a_worker_whose_cpu_holds_operations_up_is_saturated(sent, words):
    assert words in warned(used(TEN_AT_A_TIME, cpu=1), sent)["GeneratorSaturated"]


@pytest.mark.parametrize(
    "sent",
    [
        pytest.param(used(ONE_AT_A_TIME, cpu=10), id="the work itself is in the process"),
        pytest.param(used(TEN_AT_A_TIME, cpu=5), id="it waits for the system"),
        pytest.param(used(TEN_AT_A_TIME, behind=[0.05] * 100, cpu=9.8), id="busy but on time"),
        pytest.param(used(TEN_AT_A_TIME, behind=[50] * 100, cpu=1), id="late but idle"),
        pytest.param(used(TEN_AT_A_TIME, seconds=0.05, cpu=0.05), id="too short to tell"),
        pytest.param(used(TEN_AT_A_TIME, cpu=1, throttled=0.08), id="throttled once"),
    ],
)
def test_a_sound_round_has_no_warning(sent):
    assert warned(sent) == {}


def test_a_worker_without_sockets_is_at_its_limit():
    sent = measurement([1] * 100, failed=3)
    sent["operations"][0]["errors"][0]["kind"] = "OutOfSockets"
    assert "3 operations failed because a worker had no socket left" in warned(sent)["GeneratorSaturated"]


def test_a_throttled_worker_is_told_about_its_limit_and_nothing_else():
    warnings = warned(used(TEN_AT_A_TIME, cpu=5, waited=5, throttled=5))
    assert list(warnings) == ["CpuThrottled"]
    assert "worker 0 back for 5 s" in warnings["CpuThrottled"]


def in_one_pod(workers, cpus, behind=(), **usage):
    pod = {"pod": {"index": 0, "workers": workers, "cpus": cpus}, "ended": 10}
    return [used(ONE_AT_A_TIME, behind, **usage) | pod] * workers


def test_workers_that_use_up_their_pods_cpus_together_are_saturated_though_none_is_busy():
    message = warned(*in_one_pod(12, 2, cpu=1.6, waited=3))["GeneratorSaturated"]
    assert "the workers of pod 0 used 96% of the 2 CPUs that they share" in message
    assert "a CPU for each of its 12 workers in pod.resources, or lower workersPerPod" in message


@pytest.mark.parametrize(
    "sent",
    [
        pytest.param(in_one_pod(12, 2, cpu=1), id="the pod has room"),
        pytest.param(in_one_pod(12, 2, behind=[0.05] * 100, cpu=1.6), id="full but on time"),
        pytest.param(in_one_pod(2, 2, cpu=10), id="each has a CPU for work in its own process"),
    ],
)
def test_a_sound_pod_has_no_warning(sent):
    assert warned(*sent) == {}


def test_a_starved_or_throttled_worker_is_told_that_it_shares_its_pod():
    starved = warned(*in_one_pod(4, 64, cpu=5, waited=5))["GeneratorSaturated"]
    assert "among the 4 workers of pod" in starved and "lower workersPerPod" in starved
    throttled = warned(*in_one_pod(4, 64, cpu=1, throttled=5))["CpuThrottled"]
    assert "held the 4 workers of pod 0 back for 5 s" in throttled and "lower workersPerPod" in throttled


@pytest.mark.parametrize(
    ("threshold", "words"),
    [
        ("p99.9 < 1s", "needs 5,000 successful operations and had 500"),
        ("rare.p90 < 1s", "needs 50 successful operations and had 20"),
        ("p99 < 1s", None),
        ("rare.p100 < 1s", None),
        ("rare.max < 1s", None),
        ("absent.p99 < 1s", None),
    ],
)
def test_a_threshold_on_a_percentile_needs_five_samples_beyond_it(threshold, words):
    warnings = warned(measurement([1] * 480), measurement([1] * 20, name="rare"), thresholds=[threshold])
    assert words in warnings["TooFewSamples"] if words else warnings == {}


def test_lateness_comes_from_all_workers_samples():
    result = merge(measurement([1], behind=[0.04] * 95), measurement([1], behind=[3] * 5))
    assert (result.lateness.p50, result.lateness.p99) == pytest.approx((0.00004, 0.003), rel=0.001)
