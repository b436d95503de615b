"""Reading a journey's data: a CSV file whose first line names the columns, as spreadsheets save it.

No message quotes a value, since the rows are often logins.
"""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

MAX_CSV_BYTES = 32 * 1024 * 1024
MAX_CSV_ROWS = 1_000_000

_DELIMITERS = ",;\t|"
_DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?\n')
_QUOTED = re.compile(r'"[^"]*"')
_HEADER = re.compile(r'^[ \t,;|"]*+[^\n].*', re.MULTILINE)
_NOT_IN_A_NAME = re.compile(r"[^-\w.]+")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TITLE_LINES = 20

Row = tuple[str, ...]


class CsvError(ValueError):
    """The file cannot be read. The message follows the file's name."""


class UnknownColumnError(CsvError):
    """The file lacks a column that was asked for."""

    def __init__(self, column: str, advice: str) -> None:
        super().__init__(f"has no column {column}{advice}")
        self.column = column


def read_rows(content: bytes, columns: Sequence[str]) -> list[Row]:
    """The values of these columns, row by row. A heading such as `First name` is the column `First_name`."""
    text = _decoded(content)
    lines = _lines(text)
    _, header = next(lines, (0, []))
    if not header:
        raise CsvError("is empty: its first line must name the columns")
    names = list(map(_column_name, header))
    # A heading in another case will do, if none is exact.
    wanted = {column.casefold(): column for column in columns if column not in names}
    names = [name if name in columns else wanted.get(name.casefold(), name) for name in names]
    for column in columns:
        if column not in names:
            raise UnknownColumnError(column, _advice(column, names, columns, text))
        if names.count(column) > 1:
            raise CsvError(f"has two columns named {column}: rename one")
    positions = [names.index(column) for column in columns]
    width = max(position for position, heading in enumerate(header, start=1) if heading.strip())
    rows: list[Row] = []
    for number, fields in lines:
        if len(fields) < width or any(map(str.strip, fields[width:])):
            raise CsvError(
                f"has {len(fields)} {'value' if len(fields) == 1 else 'values'} in line {number}, but "
                f"{width} in its header: remove any line that is not data, and quote values that hold the "
                "delimiter"
            )
        if fields == header:
            raise CsvError(f"repeats its header in line {number}: remove that line")
        if len(rows) == MAX_CSV_ROWS:
            raise CsvError(f"has more than the limit of {MAX_CSV_ROWS:,} rows")
        rows.append(tuple([fields[position] for position in positions]))
    if not rows:
        raise CsvError("has no rows below its header")
    return rows


def column_names(content: bytes) -> list[str]:
    _, header = next(_lines(_decoded(content)), (0, []))
    return list(map(_column_name, header))


def _decoded(content: bytes) -> str:
    if len(content) > MAX_CSV_BYTES:
        raise CsvError(f"is larger than the limit of {MAX_CSV_BYTES // 2**20} MiB")
    if content.startswith(_WORKBOOKS):
        raise CsvError("is a workbook or an archive: save it as CSV UTF-8")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except UnicodeError:
        raise CsvError("is not in UTF-8: save it as CSV UTF-8") from None
    if "\0" in text:
        raise CsvError("is not text, since it holds a NUL character: save it as CSV UTF-8")
    return text


def _lines(text: str) -> Iterator[tuple[int, list[str]]]:
    """The number and the fields of each line that has a value."""
    if declared := _DECLARED_DELIMITER.match(text):
        text = text[declared.end() - 1 :]
    header = _QUOTED.sub("", found[0]) if (found := _HEADER.search(text)) else ""
    delimiter = declared[1] if declared else max(_DELIMITERS, key=header.count)
    number = 1
    try:
        # A space after a delimiter belongs to the value, unless the header is typed that way too.
        spaced = f"{delimiter} " in header
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=spaced, strict=True)
        for fields in reader:
            if any(map(str.strip, fields)):
                yield number, fields
            number = reader.line_num + 1
    except (csv.Error, ValueError) as error:
        advice = 'close each quote, and write a quote inside a value as ""'
        raise CsvError(f"is not CSV from line {number} on ({error}): {advice}") from None


def _column_name(heading: str) -> str:
    return _NOT_IN_A_NAME.sub("_", heading.strip())


def _advice(column: str, names: list[str], wanted: Collection[str], text: str) -> str:
    for number, line in enumerate(islice(io.StringIO(text), _TITLE_LINES), start=1):
        cells = {_column_name(cell.strip(' "\n')) for cell in re.split(f"[{_DELIMITERS}]", line)}
        if cells.issuperset(wanted):
            if number == 1:
                return ": its header mixes delimiters, so use only commas or only semicolons"
            return f": line {number} looks like its header, so remove the lines above that"
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in names}
    if close := get_close_matches(column.casefold(), by_folded, 1, 0.7):
        return f"; did you mean {by_folded[close[0]]}?"
    # The first line is shown only if it is a header for sure. It might otherwise be somebody's login.
    if any(name in wanted for name in names):
        return f": it has {', '.join(filter(None, names)):.300}"
    return ": its first line must name the columns"
