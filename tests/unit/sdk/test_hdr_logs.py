"""Reading HdrHistogram interval logs, which the package hdrhistogram writes here."""

import io
import random

import pytest
from hdrh.histogram import HdrHistogram
from hdrh.log import HistogramLogWriter

from paceline_sdk.shared.errors import TaskError
from tests.support.latency_logs import RUN, START, assert_percentiles, merged, read

SPEC = {"files": "*.hlog", "format": "hdr"}


def histogram(values, digits=3, lowest=1):
    made = HdrHistogram(lowest, 10**10, digits)
    for value in values:
        made.record_value(value)
    return made


def log_of(*intervals, base_time=None):
    """Each interval is a tag, a start, an end and a histogram. The writer itself writes no tags."""
    writer = HistogramLogWriter(text := io.StringIO())
    writer.output_log_format_version()
    if base_time:
        writer.output_base_time(base_time * 1000)
    writer.output_legend()
    for tag, start, end, counts in intervals:
        text.write(f"Tag={tag}," if tag else "")
        writer.output_interval_histogram(counts, start, end)
    return text.getvalue()


def figures(folder, log, **spec):
    (folder / "a.hlog").write_text(log)
    return merged([read(folder, SPEC | spec)])


@pytest.mark.parametrize("digits", [1, 2, 3, 4, 5])
@pytest.mark.parametrize(("lowest", "unit", "per_second"), [(1, "us", 1e6), (1000, "ns", 1e9)])
def test_percentiles_are_the_librarys_own_at_any_precision(tmp_path, digits, lowest, unit, per_second):
    draw = random.Random(digits)
    values = [int(draw.lognormvariate(7, 1) * lowest) for _ in range(1000)]
    parts = [histogram(part, digits, lowest) for part in (values[:300], values[300:])]
    result = figures(tmp_path, log_of((None, 1, 2, parts[0]), (None, 2, 3, parts[1])), unit=unit)
    whole = histogram(values, digits, lowest)
    assert result.succeeded == 1000
    for percent, found in whole.get_percentile_to_value_dict([50, 90, 99]).items():
        assert getattr(result.latency, f"p{percent}") == pytest.approx(found / per_second, rel=0.001)


def test_tags_are_names_and_nanoseconds_lose_no_precision(tmp_path):
    draw = random.Random(0)
    samples = {name: [int(draw.lognormvariate(14, 1)) for _ in range(500)] for name in ("read", "write")}
    result = figures(tmp_path, log_of(*((name, 1, 2, histogram(each)) for name, each in samples.items())))
    assert [each.name for each in result.operations] == ["read", "write"]
    for operation in result.operations:
        assert_percentiles(operation.dump(), [value / 1e9 for value in samples[operation.name]])


@pytest.mark.parametrize(("offset", "base_time"), [(START, None), (0, START)])
def test_an_interval_is_spread_over_its_part_of_the_timeline(tmp_path, offset, base_time):
    intervals = [
        (None, offset + 2, offset + 6, histogram(range(1, 41))),
        (None, offset + 6, offset + 7, histogram([])),
    ]
    result = figures(tmp_path, log_of(*intervals, base_time=base_time))
    assert [each.succeeded for each in result.timeline] == [0, 0, 10, 10, 10, 10]
    assert (result.duration, result.throughput) == (5, 8)


def test_a_log_without_times_is_measured_over_the_commands_run(tmp_path):
    result = figures(tmp_path, log_of((None, 0, 0, histogram([5]))))
    assert (result.succeeded, result.duration, result.timeline) == (1, RUN.end - RUN.begin, [])


def test_a_log_that_is_cut_off_anywhere_in_an_interval_is_refused(tmp_path):
    log = log_of((None, 1, 2, histogram([5])), ("read", 2, 3, histogram(range(0, 10**6, 997)))).rstrip()
    assert figures(tmp_path, log).succeeded == 1005
    # The last bytes are only zlib's checksum, which some writers leave out.
    for end in range(log.rindex("\n") + 2, len(log) - 12):
        with pytest.raises(TaskError, match=r"a\.hlog, line 4: "):
            figures(tmp_path, log[:end])


def test_a_damaged_log_gives_a_valid_measurement_or_a_refusal(tmp_path):
    draw, log = random.Random(0), log_of(("read", 1, 2, histogram([5, 900])), (None, 2, 3, histogram([7])))
    refused = 0
    for _ in range(300):
        at = draw.randrange(len(log))
        try:
            assert figures(tmp_path, log[:at] + draw.choice("09,-.AZ=# ") + log[at + 1 :]).succeeded
        except TaskError:
            refused += 1
    assert 0 < refused < 300


@pytest.mark.parametrize(
    ("log", "spec", "message"),
    [
        (log_of((None, 1, 2, histogram([]))), {}, "no sample in a.hlog: no interval has a recorded value"),
        (log_of((None, 1, 2, histogram([10**9]))), {"unit": "s"}, "more than 13 days: check latencies.unit"),
        ("Value Percentile TotalCount\n", {}, "line 1: it is cut off, or is no interval"),
    ],
)
def test_a_log_that_gives_no_true_figures_is_refused(tmp_path, log, spec, message):
    with pytest.raises(TaskError, match=message):
        figures(tmp_path, log, **spec)
