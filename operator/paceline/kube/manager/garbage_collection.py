"""Tuning Python's garbage collector for the operator's process."""

import gc

# By default it runs after 700 new objects, which is once or twice for every large report.
_NEW_OBJECTS = 20_000


def tune_garbage_collection() -> None:
    """Call this after the imports. Their objects live for ever, so no collection needs to visit them."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(_NEW_OBJECTS)
