"""The syntax of Java's .properties files."""

import contextlib
from random import Random

import pytest

from paceline_sdk.shared.java_properties import MOST_BYTES, read_properties


def values(content):
    return {name: entry.value for name, entry in read_properties(content).items()}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            b"a=1\nb : 2\n\t c  3 \nd\ne==5\nf:=6",
            {"a": "1", "b": "2", "c": "3 ", "d": "", "e": "=5", "f": "=6"},
        ),
        (b"# a=1\n  ! b=2 \\\nc=3 # no comment\r\rc=4 # none\r\n", {"c": "4 # none"}),
        (b"a=1\\\n   2\\\r\n#3\nb=\\\\\nc=\\", {"a": "12#3", "b": "\\", "c": ""}),
        (b"a=1\\\n\nb=2", {"a": "1", "b": "2"}),
        (rb"a\ b\=c=\u00e9\t\q\ud83d\ude00", {"a b=c": "é\tq😀"}),
        ("# café\na=1".encode("latin-1"), {"a": "1"}),
        ("a=1\r\n".encode("utf-8-sig"), {"a": "1"}),
        ("a=1\r\n".encode("utf-16"), {"a": "1"}),
    ],
)
def test_a_file_reads_as_in_java(content, expected):
    assert values(content) == expected


def test_an_entry_and_an_error_have_their_line():
    assert read_properties(b"#\na=\\\n1\nb=2") == {"a": ("1", 2), "b": ("2", 4)}
    with pytest.raises(ValueError, match=r"line 2: \\u needs four hex digits"):
        read_properties(b"\npath=C:\\users")


def test_a_file_is_read_up_to_the_limit_however_it_is_continued():
    assert values(b"a\\\n" * (MOST_BYTES // 3)) == {"a" * (MOST_BYTES // 3): ""}
    with pytest.raises(ValueError, match="larger than the limit"):
        read_properties(b" " * (MOST_BYTES + 1))


def test_any_entries_come_back_however_they_are_written():
    random = Random(1)

    def text(shortest):
        return "".join(random.choices("ab u=:#!\\\t\n\ré", k=random.randint(shortest, 6)))

    def escaped(character):
        plain = {"\n": "\\n", "\r": "\\r", "u": "u", "a": "a"}.get(character, f"\\{character}")
        return random.choice(["", "", "\\\n  "]) + random.choice([plain, plain, f"\\u{ord(character):04X}"])

    for _ in range(500):
        entries, lines = {text(1): text(0) for _ in range(4)}, []
        for name, value in entries.items():
            separator = random.choice(["=", ":", " ", " = ", "\t:\f"])
            lines += [random.choice(["", " ", "# a=b\\", " ! c"])]
            lines += [" " + "".join(map(escaped, name)) + separator + "".join(map(escaped, value)) + "\\\n "]
        assert values(random.choice(["\n", "\r\n", "\r"]).join(lines).encode()) == entries


def test_any_bytes_give_entries_or_a_value_error():
    random = Random(2)
    for _ in range(3000):
        content = bytes(random.choices(b"\\\\uud80=: #\n\r\0\xff\xfe", k=random.randrange(14)))
        with contextlib.suppress(ValueError):
            assert all((name + value).encode() is not None for name, value in values(content).items())
