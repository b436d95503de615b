"""Users' text stays text, wherever it is shown."""

import re

from paceline.api.masking import masked_text

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Secrets are masked. Control characters, which could move the cursor or reorder a line, are escaped."""
    text = masked_text(text)
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """For a cell or a note, in which a line break could pass for a line of Paceline's own."""
    return re.sub("[\n\t\u2028\u2029]+", " ", printable(text))


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
