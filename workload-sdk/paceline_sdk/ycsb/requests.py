"""`requestdistribution`: which of the existing records an operation goes to."""

from collections.abc import Callable
from math import expm1, log1p

from paceline_sdk.keys import Hotspot, KeySpace, Latest, ScrambledZipfian, Uniform
from paceline_sdk.operation import Operation
from paceline_sdk.shared.values import Json

KeyChooser = Callable[[Operation], int]
# Room for more new keys than this, for each loaded one, would mostly cause picks that are drawn again.
_MOST_GROWTH = 9


def key_chooser(settings: Json, keys: KeySpace, loaded: range) -> KeyChooser:
    """As in YCSB, uniform, hotspot and sequential requests go only to the loaded records."""
    count = len(loaded)
    match settings["requestdistribution"]:
        case "zipfian":
            return _zipfian(settings, keys, loaded)
        case "exponential":
            return _exponential(settings, keys)
        case "latest":
            latest = Latest(keys).pick
            return lambda operation: latest(operation.random)
        case "sequential":
            return lambda operation: loaded[operation.index % count]
        case "hotspot":
            pick = Hotspot(count, settings["hotspotdatafraction"], settings["hotspotopnfraction"]).pick
        case _:
            pick = Uniform(count).pick
    return lambda operation: loaded[pick(operation.random)]


def _zipfian(settings: Json, keys: KeySpace, loaded: range) -> KeyChooser:
    count, first = len(loaded), loaded.start
    # YCSB leaves room for twice the expected inserts, and one more, so that the popular keys stay the same
    # while the table grows. The same modulus makes the same keys popular here.
    room = int(settings["operationcount"] * settings["insertproportion"] * 2)
    pick = ScrambledZipfian(count + min(room, _MOST_GROWTH * count) + 1).pick

    def choose(operation: Operation) -> int:
        random = operation.random
        while (position := pick(random)) >= count:
            if position < len(keys):
                return keys[position]
        return first + position

    return choose


def _exponential(settings: Json, keys: KeySpace) -> KeyChooser:
    """`exponential.percentile` of the draws fall among the newest `exponential.frac` of the records."""
    recent = settings["recordcount"] * settings["exponential.frac"]
    rate = -log1p(-settings["exponential.percentile"] / 100) / recent

    def choose(operation: Operation) -> int:
        count = len(keys)
        # This inverts the distribution as it is cut off at the oldest record.
        age = -log1p(operation.random.random() * expm1(-rate * count)) / rate
        return keys[max(count - 1 - int(age), 0)]

    return choose
