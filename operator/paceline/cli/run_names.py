"""The ways in which a user names a run: NAME, NAME/NUMBER, suite:NAME, or an archived run's @ID."""

import re

from paceline.cli.exits import BAD_INPUT, Stop

REFERENCE = re.compile(r"((?P<kind>suite|benchmark):)?(?P<name>[-.\w]+)(/(?P<number>[0-9]{1,18}))?")
ID_REFERENCE = re.compile(r"@[0-9A-Za-z]*")
SHORT_ID = 8
"""How many digits of an id are shown."""


class NoSuchRun(Stop):
    """A backend or an archive has no run of that name or number."""

    def __init__(self, *lines: str) -> None:
        super().__init__(BAD_INPUT, *lines)


def parse_reference(reference: str) -> re.Match[str]:
    if match := REFERENCE.fullmatch(reference):
        return match
    raise Stop(BAD_INPUT, f"{reference} is not a run: write NAME or NAME/NUMBER, as in checkout/3")
