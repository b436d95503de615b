"""Whether the models read their fields' docstrings, which only the generated schemas and reference need."""

wanted = True


def skip() -> None:
    """Call this before `base.py` is imported. pydantic then need not parse the source of every model."""
    global wanted
    wanted = False
