"""The keys, the field names and the values of YCSB's records."""

from random import Random

from paceline_sdk.keys import Uniform, Zipfian, fnv_hash
from paceline_sdk.shared.templates import ArgumentError
from paceline_sdk.shared.values import Json

# 64 printable characters, so that values compress about as well as YCSB's.
_PRINTABLE = bytes(ord(" ") + byte % 64 for byte in range(256))


class Lengths:
    """Draws a length between two bounds, which are included."""

    def __init__(self, distribution: str, shortest: int, longest: int) -> None:
        count = longest - shortest + 1
        self._shortest, self._chooser = shortest, (Zipfian if distribution == "zipfian" else Uniform)(count)

    def pick(self, random: Random) -> int:
        return self._shortest + self._chooser.pick(random)


class Records:
    """Describes the data for a set of properties."""

    def __init__(self, settings: Json) -> None:
        self.fields = [f"{settings['fieldnameprefix']}{number}" for number in range(settings["fieldcount"])]
        self.loaded = _loaded(settings)
        """The numbers of the keys that are loaded."""
        self._hashed, self._digits = settings["insertorder"] == "hashed", settings["zeropadding"]
        self._length: int = settings["fieldlength"]
        self._checkable, self._lengths = settings["dataintegrity"], None
        if (distribution := settings["fieldlengthdistribution"]) != "constant":
            self._lengths = Lengths(distribution, settings["minfieldlength"], self._length)

    def key(self, number: int) -> str:
        return "user" + str(fnv_hash(number) if self._hashed else number).zfill(self._digits)

    def values(self, key: str, fields: list[str], random: Random) -> dict[str, str]:
        if self._checkable:
            return {field: self.expected(key, field) for field in fields}
        if lengths := self._lengths:
            return {field: _text(random, lengths.pick(random)) for field in fields}
        return {field: _text(random, self._length) for field in fields}

    def expected(self, key: str, field: str) -> str:
        """The value with `dataintegrity`: the key and the field, then Java's hash of the text so far, again
        and again."""
        parts = [f"{key}:{field}"]
        length, hashed, unhashed = len(parts[0]), 0, parts[0]
        while length < self._length:
            for character in f"{unhashed}:".encode():
                hashed = (hashed * 31 + character) % 2**32
            unhashed = str(hashed if hashed < 2**31 else hashed - 2**32)
            parts.append(unhashed)
            length += len(unhashed) + 1
        return ":".join(parts)[: self._length]


def _text(random: Random, length: int) -> str:
    return random.randbytes(length).translate(_PRINTABLE).decode()


def _loaded(settings: Json) -> range:
    total, start = settings["recordcount"], settings["insertstart"]
    if total is None:
        raise ArgumentError("is needed: give the number of records that are loaded", "recordcount")
    loaded = range(start, start + (settings["insertcount"] or total - start))
    if not loaded or loaded.stop > total:
        raise ArgumentError(f"and insertcount must select some of the {total:,} records", "insertstart")
    return loaded
