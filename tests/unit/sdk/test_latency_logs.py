"""Reading a tool's text log into a measurement, which is merged here as the coordinator merges it."""

import gzip
import math
import os
import random
import threading
import tracemalloc

import pytest

from paceline_sdk.latency_logs import files, read_latency_logs, shapes
from paceline_sdk.shared.errors import TaskError
from tests.support.latency_logs import RUN, START, assert_percentiles, merged, read

PLAIN = {"files": "*.log*", "regex": r"^(?P<name>\S+) (?P<value>[0-9.]+) end$", "unit": "ms"}
PGBENCH = {"files": "*.log", "regex": r"^\d+ \d+ (?P<value>\d+) \d+ (?P<time>\d+ \d+)", "unit": "us"}
TIMED = {"files": "*.log", "regex": r"^(?P<time>[^,]*),(?P<value>[0-9.]+)$", "unit": "ms"}
CLEAN = "# a header\nread 1.5 end\nwrite 20 end\n\nlire-é 3 end\n"


def figures(folder, spec, content, thresholds=(), name="a.log"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return merged([read(folder, spec)], thresholds)


def refusal(folder, spec, content=None, name="a.log"):
    with pytest.raises(TaskError) as caught:
        read(folder, spec) if content is None else figures(folder, spec, content, name=name)
    assert caught.value.reason == "InvalidLatencyLog"
    return caught.value.message


@pytest.mark.parametrize("seed", range(5))
def test_the_percentiles_of_all_workers_files_are_those_of_all_their_lines(tmp_path, monkeypatch, seed):
    draw = random.Random(seed)
    monkeypatch.setattr(files, "_BLOCK", draw.choice([1, 50, 4096]))
    samples, measurements, noise = {"read": [], "write": []}, [], 0
    for worker in range(3):
        (folder := tmp_path / str(worker)).mkdir()
        for number in range(2):
            lines = []
            for _ in range(draw.randrange(1, 400)):
                name, value = draw.choice(list(samples)), round(draw.lognormvariate(worker, 2), 6)
                samples[name].append(value / 1000)
                others = draw.choices(["", "read", "7 end", "read 1 end too"], k=draw.randrange(3))
                noise += sum(map(bool, others))
                lines += [*others, f"{name} {value:f} end"]
            (folder / f"{number}.log").write_text("\n".join(lines) + draw.choice(["", "\n"]))
        measurements.append(read(folder, PLAIN))
    result = merged(measurements)
    assert_percentiles(result.dump(), samples["read"] + samples["write"])
    for operation in result.operations:
        assert_percentiles(operation.dump(), samples[operation.name])
    assert [each["logs"]["files"] for each in measurements] == [2, 2, 2]
    assert sum(each["logs"]["skippedLines"] for each in measurements) == noise


@pytest.mark.parametrize("seed", range(12))
def test_matching_once_for_each_shape_gives_what_matching_each_line_does(tmp_path, monkeypatch, seed):
    draw = random.Random(seed)
    spec = TIMED | {
        "regex": r"^(?P<time>[^,]*),(?P<name>[a-z]\d)?,(?P<value>[0-9.]+)(?: (?P<failed>\d{3}))?$"
    }
    values = ["1.5", "22", "93", "7 503", "skipped", "2e3", "x", *(["9e9", "-1"] if seed % 3 == 0 else [])]
    lines = [
        f"{START + draw.uniform(1, 9):.{seed % 2}f},{draw.choice(['a1', 'a2', ''])},{draw.choice(values)}\n"
        for _ in range(600)
    ]
    (tmp_path / "a.log").write_text("".join(lines))
    assert shapes.treats_digits_alike(spec["regex"])

    def outcome(by_shape):
        monkeypatch.setattr(shapes.ShapedLines, "are_repetitive", lambda _: by_shape)
        try:
            measurement = read(tmp_path, spec)
        except TaskError as error:
            return error.message
        return merged([measurement]).dump(), measurement["logs"]

    assert outcome(True) == outcome(False)


@pytest.mark.parametrize(
    "status", ["5..", "[5-9]..", r"\x35..", r"\065..", r"[\d]{2}3", "[^2]{3}", "[+-0-9]?5..", r"\Q5\E.."]
)
def test_a_regex_that_tells_digits_apart_sees_each_lines_own(tmp_path, status):
    spec = PLAIN | {"regex": rf"^(?P<value>\d+) (?:(?P<failed>{status})|...)$"}
    result = figures(tmp_path, spec, "1 222\n1 503\n" * 50)
    assert (result.succeeded, result.failed) == (50, 50)


@pytest.mark.parametrize("seed", range(3))
def test_any_bytes_give_a_valid_measurement_or_a_refusal(tmp_path, seed):
    draw = random.Random(seed)
    pieces = [
        b"1",
        b"2.5",
        b",",
        b",",
        b"\n",
        b"\n",
        b"\r",
        b"\xff",
        b"\0",
        b"nan",
        b"-",
        b"e9",
        b"inf",
        b" ",
    ]
    spec = TIMED | {"regex": r"(?P<time>[^,]*),(?P<value>[^,]*)(?:,(?P<name>[^,]*))?(?:,(?P<failed>.*))?"}
    outcomes = set()
    for _ in range(200):
        try:
            result = figures(tmp_path, spec, b"1,2\n" + b"".join(draw.choices(pieces, k=draw.randrange(9))))
            outcomes.add(result.succeeded > 0)
        except TaskError as error:
            outcomes.add(error.reason)
    assert outcomes == {True, "InvalidLatencyLog"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.log", CLEAN.replace("\n", "\r\n").encode()),
        ("a.log", CLEAN.replace("\n", "\r").encode()),
        ("a.log", CLEAN.encode("utf-8-sig")),
        ("a.log", CLEAN.rstrip().encode()),
        ("a.log.gz", gzip.compress(CLEAN.encode())),
    ],
    ids=["crlf", "cr", "bom", "no last newline", "gzip"],
)
def test_a_log_as_tools_save_it_reads_like_a_clean_one(tmp_path, name, content):
    (clean := tmp_path / "clean").mkdir()
    expected = figures(clean, PLAIN, CLEAN)
    assert [each.name for each in expected.operations] == ["lire-é", "read", "write"]
    assert figures(tmp_path, PLAIN, content, name=name) == expected


def test_a_match_never_spans_lines_and_a_line_gives_one_sample(tmp_path):
    result = figures(tmp_path, PLAIN | {"regex": r"took\s+(?P<value>\d+)"}, "took\n9\ntook 1, took 5\n")
    assert (result.succeeded, result.latency.max) == (1, 0.001)


def test_a_number_with_an_exponent_is_read_whole(tmp_path):
    result = figures(tmp_path, PLAIN | {"regex": "took (?P<value>[0-9.]+)"}, "took 1.5e-03\ntook 2E2\n")
    assert (result.latency.min, result.latency.max) == (1.5e-6, 0.2)


def test_a_word_in_place_of_a_latency_is_a_failure_though_the_regex_asks_for_digits(tmp_path):
    words = ["failed", "serialization", "deadlock", "900"]
    log = "".join(f"0 1 {word} 0 {START + 2:.0f} 5\n" for word in words)
    result = figures(tmp_path, PGBENCH, log, ["errorRate < 1%"])
    assert (result.succeeded, result.failed, result.thresholds[0].passed) == (1, 3, False)
    assert {each.kind: each.message for each in result.errors}["deadlock"].startswith(
        "a.log, line 3: 0 1 dead"
    )


def test_a_skipped_transaction_ranks_as_slower_than_every_other(tmp_path):
    log = "".join(f"0 1 {word} 0 {START + 2:.0f} 5\n" for word in ["900"] * 95 + ["skipped"] * 5)
    result = figures(tmp_path, PGBENCH, log, ["p90 < 1s", "p99 < 1s"])
    assert (result.timed_out, [each.passed for each in result.thresholds]) == (5, [True, False])


def test_text_in_the_group_failed_is_the_kind_of_a_failure_whose_time_still_counts(tmp_path):
    spec = PLAIN | {"regex": r"^(?P<value>\S+) (?:200|(?P<failed>\w+))$"}
    result = figures(tmp_path, spec, "1 200\n900 503\n? refused\n", ["max < 500ms"])
    assert (result.succeeded, {each.kind for each in result.errors}) == (1, {"503", "refused"})
    assert (result.latency.max, result.thresholds[0].passed) == (0.001, False)


def test_a_line_that_the_regex_matches_as_written_is_not_taken_for_a_failure(tmp_path):
    spec = PLAIN | {"regex": r"(?P<name>\w+) (?P<value>\d+)"}
    result = figures(tmp_path, spec, "get error 12\n")
    assert (result.failed, [(each.name, each.succeeded) for each in result.operations]) == (0, [("error", 1)])


@pytest.mark.parametrize("value", ["1,5", "-1", "1.2.3", "latency", "", "12ms", "1e30"])
def test_any_other_value_is_refused_with_its_line(tmp_path, value):
    message = refusal(tmp_path, PLAIN | {"regex": "^took (?P<value>.*)"}, f"took 1\n\ntook {value}\n")
    assert f"a.log, line 3: {value!r} is not a latency" in message


def test_a_negative_value_is_refused_though_the_regex_asks_for_digits(tmp_path):
    assert "line 2: '-1' is not a latency" in refusal(tmp_path, PLAIN, "a 1 end\na -1 end\n")


def test_a_worker_without_a_file_or_a_sample_has_no_figures(tmp_path):
    assert "no file matches '*.log*'" in refusal(tmp_path, PLAIN)
    assert "which holds other.txt" in refusal(tmp_path, PLAIN, CLEAN, name="other.txt")
    assert "no sample in a.log: the command wrote nothing" in refusal(tmp_path, PLAIN, "")
    assert "matches no line, and the first is 'read;1'" in refusal(tmp_path, PLAIN, "read;1\n")


@pytest.mark.parametrize("last", ["0", "0 7 ", "0 7 91", "0 7 912 0", "0 7 912 0 17"])
def test_a_file_that_ends_inside_a_sample_is_refused(tmp_path, last):
    spec = PGBENCH | {"regex": r"^\d+ \d+ (?P<value>\d+)"}
    assert "line 2: the file ends in the middle" in refusal(tmp_path, spec, f"0 6 800 0 1798 5\n{last}")


def test_a_whole_last_line_without_a_line_feed_may_be_shorter_than_others_or_no_sample(tmp_path):
    spec = PLAIN | {"regex": r"^(?P<value>[0-9.]+)(?: (?P<failed>\w+))?$"}
    assert figures(tmp_path, spec, "1.5\n2 ERR\n3").succeeded == 2
    assert figures(tmp_path, spec, "1.5\ndone").succeeded == 1


def test_gzip_data_that_is_cut_off_or_damaged_is_refused(tmp_path):
    assert "a.log.gz is cut off" in refusal(tmp_path, PLAIN, gzip.compress(CLEAN.encode())[:-9], "a.log.gz")
    assert "a.log.gz cannot be read" in refusal(tmp_path, PLAIN, CLEAN, "a.log.gz")


@pytest.mark.parametrize("end", ["", "\n", "\nread 1 end\n"])
def test_a_line_past_the_limit_is_refused(tmp_path, end):
    line = "x" * files.LONGEST_LINE
    assert figures(tmp_path, PLAIN, f"read 1 end\n{line}{end}").succeeded
    assert "line 2: it is longer than the limit" in refusal(tmp_path, PLAIN, f"read 1 end\n{line}x{end}")


def test_links_and_pipes_are_not_read(tmp_path):
    (folder := tmp_path / "artifacts").mkdir()
    (tmp_path / "a.log").write_text(CLEAN)
    (folder / "up").symlink_to(tmp_path)
    assert "up/a.log is not a plain file" in refusal(folder, PLAIN | {"files": "up/*.log"})
    (folder / "link.log").symlink_to(tmp_path / "a.log")
    assert "link.log is not a plain file" in refusal(folder, PLAIN)
    os.mkfifo(folder / "a.log")
    assert "a.log is not a plain file" in refusal(folder, PLAIN)


def test_names_past_the_limit_still_count_in_the_round_but_pass_no_threshold(tmp_path):
    log = "".join(f"/items/{number} {number + 1} end\n" for number in range(200))
    result = figures(tmp_path, PLAIN, log, ["max < 1s", "/items/199.max < 1s", "other.max < 1s"])
    assert (result.succeeded, result.latency.max, len(result.operations)) == (200, 0.2, 65)
    assert [each.passed for each in result.thresholds] == [True, False, False]
    assert "TooManyNames" in [each.reason for each in result.warnings]


def test_without_times_the_throughput_is_over_the_commands_run_and_there_is_no_timeline(tmp_path):
    result = figures(tmp_path, PLAIN, CLEAN)
    assert (result.duration, result.throughput, result.timeline) == (RUN.end - RUN.begin, 0.3, [])


@pytest.mark.parametrize(
    "written",
    [
        lambda time: f"{time:.3f}",
        lambda time: f"{time * 1e3:.0f}",
        lambda time: f"{time * 1e6:.0f}",
        lambda time: f"{time * 1e9:.0f}",
        lambda time: f"{time // 1:.0f} {time % 1 * 1e6:.0f}",
        lambda time: f"2027-01-15T09:00:{time - START:06.3f}+01:00",
        lambda time: f"2027-01-15 08:00:{time - START:06.3f}",
    ],
    ids=["s", "ms", "us", "ns", "pgbench", "ISO", "ISO without a zone"],
)
def test_times_give_the_timeline_and_the_measured_duration(tmp_path, written):
    log = "".join(f"{written(START + at)},125\n" for at in (4.125, 2.125, 2.5, 6))
    result = figures(tmp_path, TIMED, log)
    assert [each.succeeded for each in result.timeline] == [0, 0, 2, 0, 1, 0, 1]
    assert (result.duration, result.throughput) == (pytest.approx(4), pytest.approx(1))


def test_times_in_whole_seconds_do_not_overstate_the_throughput(tmp_path):
    assert figures(tmp_path, TIMED, f"{START + 3:.0f},0\n{START + 4:.0f},0\n").duration == 2
    assert (
        figures(tmp_path, TIMED, f"{START + 1:.0f},0\n{START + 11:.0f},0\n").duration == RUN.end - RUN.begin
    )


@pytest.mark.parametrize("origin", [0, START - 3600, START + 3600])
def test_times_on_another_clock_count_from_the_commands_start(tmp_path, origin):
    result = figures(tmp_path, TIMED, f"{origin + 0.25},250\n{origin + 2},1\n")
    assert ([each.succeeded for each in result.timeline], result.duration) == ([0, 1, 0, 1], 2)


@pytest.mark.parametrize("time", ["", "noon", "nan", "0"])
def test_a_time_that_is_none_is_refused_with_its_line(tmp_path, time):
    assert f"line 2: {time!r} is not a time" in refusal(tmp_path, TIMED, f"{START},1\n{time},1\n")


def test_the_memory_does_not_grow_with_the_log(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 4096)

    def peak(lines):
        (tmp_path / "a.log").write_text("".join(f"{START + at / lines},{at % 50}\n" for at in range(lines)))
        tracemalloc.start()
        read(tmp_path, TIMED)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert math.isclose(peak(2000), peak(20_000), abs_tol=100_000)


def test_a_worker_that_is_told_to_stop_gives_no_figures(tmp_path):
    (tmp_path / "a.log").write_text(CLEAN)
    (stopping := threading.Event()).set()
    assert read_latency_logs(tmp_path, PLAIN, RUN, 1, stopping) is None
