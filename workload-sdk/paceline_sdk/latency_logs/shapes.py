"""Groups a log's lines by their shape, which is the line with every digit replaced by 0.

Most regular expressions treat all digits alike. Such a one finds its groups at the same places in all lines
of one shape, so it has to run only once for each shape. That makes reading several times as fast.
"""

import re
from collections import defaultdict

_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_TOKEN = re.compile(r"(?P<set>\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^]])*\])|\\\D|\{\d+(?:,\d*)?\}", re.DOTALL)
_ALL_DIGITS = re.compile(r"(?<![-\\])0-9")


def treats_digits_alike(pattern: str) -> bool:
    """Whether it has no digit but in a count, such as {3}, or in a set's 0-9. When in doubt, False."""
    if r"\x" in pattern or r"\Q" in pattern:
        return False
    rest = _TOKEN.sub(lambda token: _ALL_DIGITS.sub("", token["set"] or ""), pattern)
    return not re.search(r"\d", rest)


class ShapedLines:
    """The lines of one block."""

    def __init__(self, text: bytes) -> None:
        self._lines, self._shapes = text.split(b"\n")[:-1], text.translate(_ZEROS).split(b"\n")[:-1]
        self.by_shape: defaultdict[bytes, list[bytes]] = defaultdict(list)
        for shape, line in zip(self._shapes, self._lines, strict=True):
            self.by_shape[shape].append(line)

    def are_repetitive(self) -> bool:
        """Lines that hold ids with letters have too many shapes to gain anything."""
        return len(self.by_shape) * 20 <= len(self._lines)

    def only(self, shapes: set[bytes]) -> bytes:
        """The block with all other lines emptied, so that these keep their numbers."""
        pairs = zip(self._shapes, self._lines, strict=True)
        return b"\n".join([line if shape in shapes else b"" for shape, line in pairs]) + b"\n"
