"""Translates JavaScript's regular expressions to RE2's, which PromQL uses.

The input is read as `RegExp` reads it without flags. The output has only syntax that Python's `re` shares
with RE2, so the import can try a pattern itself. `.` and `\\s` are left as they are, to stay readable. They
differ from JavaScript's only on line breaks, on spaces outside ASCII, and on characters beyond U+FFFF.
"""

import re

_MOST_REPEATS = 1000  # RE2's limit, which applies to the product of nested counts
_ESCAPE = r"\\(?:x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|c[A-Za-z]|0[0-9]?|.)"
_TOKEN = re.compile(
    rf"""(?P<set>\[(?:\\.|[^\\\]])*\])
    |(?P<open>\((?:\?(?::|<[A-Za-z_$][\w$]*>|<?[=!]))?)
    |(?P<repeat>(?:[*+?]|\{{(?P<least>[0-9]+)(?P<comma>,?)(?P<most>[0-9]*)\}})\??)
    |(?P<boundary>[|^$]|\\[bB])
    |{_ESCAPE}|.""",
    re.DOTALL | re.VERBOSE,
)
_SET_MEMBER = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_CLASSES = (r"\d", r"\D", r"\w", r"\W", r"\s", r"\S")
_CONTROLS = {"b": "\b", "t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r", "0": "\0"}
_INVALID = "is not a regular expression in JavaScript"


class Untranslatable(Exception):
    """The message says why, and continues a sentence that starts with the pattern."""


def literal(text: str, special: str = r"\.+*?()|[]{}^$") -> str:
    """A pattern that matches just this text."""
    escaped = "".join(f"\\{each}" if each in special else each for each in text)
    return re.sub(r"[\x00-\x1f\x7f-\xa0]", lambda found: f"\\x{ord(found[0]):02x}", escaped)


def to_re2(pattern: str) -> str:
    """A pattern that finds a match in the same texts."""
    parts = []
    repeats = [1]  # the highest product of counts in each open group
    operand = 0  # the same for what a quantifier would repeat, or 0 if none may follow
    for token in _TOKEN.finditer(pattern):
        if token["open"]:
            parts.append(_group(token[0]))
            repeats.append(1)
            operand = 0
        elif token[0] == ")" and len(repeats) > 1:
            parts.append(")")
            operand = repeats.pop()
            repeats[-1] = max(repeats[-1], operand)
        elif token["repeat"] and operand:
            quantifier, count = _quantifier(token)
            parts.append(quantifier)
            repeats[-1], operand = max(repeats[-1], operand * count), 0
        elif token["repeat"] or token[0] in (")", "[", "\\"):
            raise Untranslatable(_INVALID)
        elif token["boundary"]:
            parts.append(token[0])
            operand = 0
        else:
            parts.append(_set(token[0]) if token["set"] else _single(token[0]))
            operand = 1
    if len(repeats) > 1:
        raise Untranslatable(_INVALID)
    if repeats[0] > _MOST_REPEATS:
        raise Untranslatable(f"repeats something over {_MOST_REPEATS} times, which PromQL does not allow")
    return "".join(parts)


def _group(opening: str) -> str:
    if opening.endswith(("=", "!")):
        raise Untranslatable("has a lookahead or lookbehind, which PromQL lacks")
    return "(" if opening.endswith(">") else opening


def _quantifier(token: re.Match[str]) -> tuple[str, int]:
    """The quantifier and its highest count. Whether it is lazy does not decide whether a text matches."""
    if not token["least"]:
        return token[0][0], 1
    least, most = float(token["least"]), float(token["most"] or token["least"])
    if most < least:
        raise Untranslatable(_INVALID)
    # RE2 would take a count with a leading zero for plain text.
    return re.sub(r"\b0+(?=[0-9])", "", token[0].rstrip("?")), int(min(max(most, 1), _MOST_REPEATS + 1))


def _single(written: str) -> str:
    return written if written in (".", *_CLASSES) else literal(_character(written))


def _set(written: str) -> str:
    opening = "[^" if written.startswith("[^") else "["
    members = []
    for first, last in _SET_MEMBER.findall(written[len(opening) : -1]):
        if not last:
            members.append(_member(first))
        elif first in _CLASSES or last in _CLASSES:
            members.append(rf"{_member(first)}\-{_member(last)}")
        elif _character(first) <= _character(last):
            members.append(f"{_member(first)}-{_member(last)}")
        else:
            raise Untranslatable(_INVALID)
    if not members:
        return r"[\s\S]" if opening == "[^" else r"[^\s\S]"
    return f"{opening}{''.join(members)}]"


def _member(written: str) -> str:
    return written if written in _CLASSES else literal(_character(written), special=r"\[]^-&|~")


def _character(written: str) -> str:
    """The character that an escape stands for. JavaScript reads an unknown one, such as `\\p`, as `p`."""
    code = written[1:]
    if re.fullmatch(r"[1-9kc]|0[0-9]", code):
        raise Untranslatable(f"has {written}, a backreference or an old escape, which PromQL lacks")
    if len(code) > 1:
        character = chr(ord(code[1]) % 32 if code[0] == "c" else int(code[1:], 16))
    else:
        character = _CONTROLS.get(code, written[-1])
    if character > "\uffff" or "\ud800" <= character <= "\udfff":
        raise Untranslatable("has a character beyond U+FFFF, which JavaScript reads as two and PromQL as one")
    return character
