"""Reading k6's CSV output. The contract tests read that of real k6."""

import csv
import io
import random
from collections import Counter

import pytest

from paceline_sdk.latency_logs import files
from paceline_sdk.shared.errors import TaskError
from tests.support.latency_logs import START, assert_percentiles, merged, read

K6 = {"files": "k6.csv", "format": "k6"}
HEADER = "metric_name,timestamp,metric_value,error,error_code,expected_response,name\n"
REQUEST = f"http_req_duration,{START + 2:.0f},200.5,"
GOOD = f'{HEADER}{REQUEST},,true,"a, b"\n'


def figures(folder, text):
    (folder / "k6.csv").write_bytes(text.encode())
    return merged([read(folder, K6)])


@pytest.mark.parametrize("seed", range(6))
def test_any_columns_and_names_give_the_requests_that_were_written(tmp_path, monkeypatch, seed):
    draw = random.Random(seed)
    monkeypatch.setattr(files, "_BLOCK", draw.choice([1, 50, 4096]))
    tags = ["name", "error_code", "expected_response", *draw.sample(["check", "error", "url", "status"], 2)]
    draw.shuffle(tags)
    columns = ["metric_name", "timestamp", "metric_value", *tags]
    (writer := csv.DictWriter(text := io.StringIO(), columns)).writeheader()
    names = ["list, page 1", "list, page 2", 'a "b"', "é", "x\nhttp_req_duration,1,2"]
    seconds, failed = [], Counter()
    for _ in range(600):
        metric = draw.choice(["http_req_duration", "http_req_waiting"])
        name, code, value = draw.choice(names), draw.choice(["", "", "1500"]), round(draw.uniform(1, 99), 6)
        row = {"name": name, "error_code": code, "expected_response": str(not code).lower()}
        writer.writerow(row | {"metric_name": metric, "timestamp": START + 2, "metric_value": value})
        if metric == "http_req_duration":
            failed[name] += bool(code)
            seconds += [] if code else [value / 1000]
    result = figures(tmp_path, text.getvalue())
    assert_percentiles(result.dump(), seconds)
    assert sorted(each.failed for each in result.operations) == sorted(failed.values())


@pytest.mark.parametrize(
    ("tags", "kinds", "timed_out"),
    [
        (",,true", [], 0),
        (",,", [], 0),
        (",1404,true", [], 0),
        (",1404,false", ["1404"], 0),
        (",1500,", ["1500"], 0),
        (",,false", ["unexpected status"], 0),
        ("bad gzip,1701,true", ["1701"], 0),
        (",1050,false", ["1050"], 1),
        (",1050,true", ["1050"], 1),
        (",1211,false", ["1211"], 1),
        ("read: connection timed out,1000,false", ["1000"], 1),
    ],
)
def test_a_requests_error_and_expected_status_decide_how_it_counts(tmp_path, tags, kinds, timed_out):
    result = figures(tmp_path, f"{HEADER}{REQUEST}{tags},a\n")
    assert ([each.kind for each in result.errors], result.timed_out) == (kinds, timed_out)
    assert result.succeeded == 1 - len(kinds)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD.replace("error_code", "url"), "line 1: the header lacks error_code"),
        (GOOD.replace("expected_response", "url"), "--system-tags=name,error_code,expected_response"),
        ('{"type":"Metric"}\n', "line 1: it is not the header of k6's CSV"),
        (GOOD + "vus,1\n", "line 3: it has 2 columns"),
        (GOOD + f"{REQUEST},,true,a", "line 3: the file ends in the middle"),
        (GOOD + f'{REQUEST},,true,"a\n', "line 3: unexpected end of data"),
        (GOOD.replace("200.5", "-1"), "line 2: '-1' is not a latency"),
        (GOOD.replace("200.5", "nan"), "line 2: 'nan' is not a latency"),
        (GOOD + "http_req_duration,noon,1,,,true,a\n", "line 3: 'noon' is not a time"),
        (HEADER, "finished no HTTP request"),
        ("", "no sample in k6.csv"),
    ],
)
def test_a_log_that_could_hide_requests_or_failures_is_refused(tmp_path, text, message):
    with pytest.raises(TaskError) as caught:
        figures(tmp_path, text)
    assert (caught.value.reason, message in caught.value.message) == ("InvalidLatencyLog", True)
