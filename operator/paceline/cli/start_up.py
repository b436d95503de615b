"""Spares a command the work that would take a quarter of a short run."""

import atexit
import gc

from paceline.api import descriptions

# By default it collects after 700 new objects, and the imports make hundreds of thousands that never die.
_NEW_OBJECTS = 20_000


def tune_for_a_short_life() -> None:
    descriptions.skip()
    gc.set_threshold(_NEW_OBJECTS)
    # Otherwise Python would take every imported object apart, just before the system frees them all.
    atexit.register(gc.freeze)
