"""A journey's CSV file, as spreadsheets save it and as people type it."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paceline_sdk.shared import csv_rows
from paceline_sdk.shared.csv_rows import CsvError, read_rows

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

CLEAN = 'name,pin\nZoë,007\n"Lee, ""Al""",1.50\n'
ROWS = [("Zoë", "007"), ('Lee, "Al"', "1.50")]
VALUES = st.text(st.sampled_from(',;\t|" \nae0é'), max_size=5)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.rstrip().encode(),
        CLEAN.replace("name,pin", "NAME,Pin").encode(),
        'name\tpin\r\nZoë\t007\r\n"Lee, ""Al"""\t1.50\r\n'.encode("utf-16"),
        'name;pin\nZoë;007\n"Lee, ""Al""";1.50\n'.encode(),
        'sep=;\nname;pin\nZoë;007\n"Lee, ""Al""";1.50\n'.encode(),
        '"name","pin"\n"Zoë","007"\n"Lee, ""Al""","1.50"\n'.encode(),
        ';;\n\nname;pin;\nZoë;007;\n;;\n \n"Lee, ""Al""";1.50\n;;\n'.encode(),
        'pin, name\n007, Zoë\n1.50, "Lee, ""Al"""\n'.encode(),
    ],
)
def test_each_way_of_saving_reads_like_the_clean_file(content):
    assert read_rows(content, ["name", "pin"]) == ROWS


def test_a_headings_spaces_are_underscores_and_a_values_are_kept():
    assert read_rows(b" First name ,b\n a ,1\n", ["First_name"]) == [(" a ",)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"name,pin\n,\n", "has no rows"),
        (b"Names,pin\ns3cr3t,1", "has no column name; did you mean Names?"),
        (b"user,pin\ns3cr3t,1", "has no column name: it has user, pin"),
        (b"ann,s3cr3t\nbob,1", "its first line must name the columns"),
        (b"Users of May\n\nname;pin\ns3cr3t;1", "line 3 looks like its header"),
        (b"name,pin,name\ns3cr3t,1,2", "has two columns named name"),
        (b"name,pin\na,1\ns3cr3t", "has 1 value in line 3, but 2 in its header"),
        (b"name,pin\ns3cr3t,1,50", "has 3 values in line 2, but 2 in its header"),
        (b"name,pin,\ns3cr3t,1,50", "has 3 values in line 2, but 2 in its header"),
        (b"name,pin\na,1\nname,pin\nb,2", "repeats its header in line 3"),
        (b'name,pin\na,1\n"s3cr3t,2\nb,3', "is not CSV from line 3 on"),
        ("name,pin\nZoë,1".encode("cp1252"), "is not in UTF-8"),
        (b"PK\x03\x04", "is a workbook"),
        (b"name,pin\n" + b"a,1\n" * 4, "more than the limit of 3 rows"),
        (b"name,pin\n" + b"a" * 100, "larger than the limit"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause_and_no_value(monkeypatch, content, message):
    monkeypatch.setattr(csv_rows, "MAX_CSV_ROWS", 3)
    monkeypatch.setattr(csv_rows, "MAX_CSV_BYTES", 100)
    with pytest.raises(CsvError) as raised:
        read_rows(content, ["name", "pin"])
    assert message in str(raised.value)
    assert "s3cr3t" not in str(raised.value)


@seeded
@given(
    st.lists(st.tuples(VALUES, VALUES).filter(lambda row: "".join(row).strip()), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_whatever_was_written_is_read_back(rows, delimiter, quoting, encoding):
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows([("x", "y"), *rows])
    assert read_rows(text.getvalue().encode(encoding), ["x", "y"]) == rows


@seeded
@given(st.binary(max_size=20) | st.lists(VALUES | st.just("sep="), max_size=6).map("".join).map(str.encode))
def test_any_bytes_are_rows_or_are_refused(content):
    try:
        rows = read_rows(content, ["a"])
    except CsvError:
        return
    assert {len(row) for row in rows} == {1}
