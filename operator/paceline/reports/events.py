"""The wording and the figures of a round's outages and events, which all formats share."""

from collections.abc import Iterator

from paceline.api.results.events import EventResult
from paceline.api.results.round import RoundResult
from paceline.reports.quantities import MISSING
from paceline.results.evaluate.outages import has_noticeable_outage

HEADINGS = ("event", "planned", "happened", "until", "outage")
_ENDS = {"kill": "started again", "stop": "started again", "pause": "continued", "command": "ended"}


def show_seconds(seconds: float | None) -> str:
    """Instants and outages are true to a few hundredths of a second, however large they are."""
    return MISSING if seconds is None else f"{seconds:,.2f} s"


def show_outage(round_: RoundResult) -> str:
    return ("at most " if round_.outage_resolution else "") + show_seconds(round_.longest_outage)


def outage_start(round_: RoundResult) -> str:
    """Such as `from 20.01 s`. Empty if the longest outage is not listed."""
    measured = (round_.measured_from or 0) - (round_.started_at or 0)
    longest = max(round_.outages, key=lambda each: each.end - max(each.start, measured), default=None)
    if longest is None or longest.end <= measured or longest.seconds < (round_.longest_outage or 0):
        return ""
    return f"from {show_seconds(max(longest.start, measured))}"


def scenarios_with_events(round_: RoundResult) -> list[RoundResult]:
    """Events belong to the round, but concern each of its scenarios."""
    return [each.model_copy(update={"events": round_.events}) for each in round_.scenarios]


def outage_notes(round_: RoundResult) -> Iterator[str]:
    for each in (round_, *scenarios_with_events(round_)):
        if has_noticeable_outage(each):
            where = "" if each is round_ else f"in the scenario {each.label}, "
            yield f"{where}the longest outage was {show_outage(each)}, {outage_start(each)}".removesuffix(
                ", "
            )
    for event in round_.events:
        if event.at is not None:
            until = "" if event.until is None else f", {_ENDS[event.action]} at {show_seconds(event.until)}"
            yield f"event {event.title} at {show_seconds(event.at)}{until}{_aftermath(event, round_)}"


def _aftermath(event: EventResult, round_: RoundResult) -> str:
    if event.outage is None:
        return ""
    if event.outage:
        return f": an outage of {show_seconds(event.outage)}"
    return ": no outage of all scenarios at once" if round_.scenarios else ": no outage"


def event_rows(round_: RoundResult) -> list[tuple[str, list[str]]]:
    """A name, and a cell for each further heading."""
    return [
        (
            f"{number}. {each.title}",
            [
                show_seconds(each.planned),
                "never" if each.at is None else show_seconds(each.at),
                *map(show_seconds, (each.until, each.outage)),
            ],
        )
        for number, each in enumerate(round_.events, start=1)
    ]


def event_figures(round_: RoundResult) -> dict[str, str | float | None]:
    """Every field of every event by a name such as `event.1.at`, for the formats that programs read."""
    return {
        f"event.{number}.{name}": value
        for number, each in enumerate(round_.events, start=1)
        for name, value in each.model_dump(mode="json").items()
    }
