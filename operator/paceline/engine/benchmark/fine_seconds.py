"""Choosing the seconds around a round's events that its workers count one by one."""

from collections.abc import Iterable

from paceline_sdk.shared import limits

_BEFORE, _AFTER = 5, 15


def fine_seconds(events: Iterable[tuple[float, float | None]]) -> list[int] | None:
    """`events` has each one's `at` and `duration`. The seconds nearest to an event's start or end come first,
    since a worker leaves out the last ones if it has no room for them."""
    distances: dict[int, int] = {}
    for at, duration in events:
        start, end = int(at), int(at + (duration or 0))
        for edge, after in ((start, min(end - start, limits.FINE_SECONDS)), (end, _AFTER)):
            for second in range(max(edge - _BEFORE, 0), edge + after + 1):
                distance = max(second - edge, (edge - second) * _AFTER // _BEFORE)
                distances[second] = min(distance, distances.get(second, distance))
    return sorted(distances, key=lambda second: (distances[second], second))[: limits.FINE_SECONDS] or None
