"""Merges what a pod's workers recorded over time, and coarsens it only if the merged whole lacks room."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from paceline_sdk.shared import limits
from paceline_sdk.shared.histogram import Histogram, filled_buckets, inflate
from paceline_sdk.shared.outages import KINDS, read_activity
from paceline_sdk.shared.spans import encode_within, union
from paceline_sdk.shared.timeouts import Timeouts
from paceline_sdk.shared.values import Json


def merge_timelines(sent: Sequence[Json], room: int) -> tuple[int, dict[str, list[Json]], list[Json] | None]:
    """The interval, each operation name's timeline, and the fine timeline."""
    fine = _fine_timeline(sent, room // 2)
    room -= _size(fine)
    interval = max(each["interval"] for each in sent)
    timelines = [(each["interval"], op["name"], op["timeline"]) for each in sent for op in each["operations"]]
    while True:
        slots = {name: defaultdict[int, list[Json]](list) for _, name, _ in timelines}
        for own_interval, name, timeline in timelines:
            for item in timeline:
                slots[name][item["slot"] * own_interval // interval].append(item)
        merged = {name: [_item(*each) for each in sorted(own.items())] for name, own in slots.items()}
        if sum(map(_size, merged.values())) <= room or not any(map(any, slots.values())):
            return interval, merged, fine or None
        timelines = [(interval, name, timeline) for name, timeline in merged.items()]
        interval *= 2


def merge_activity(sent: Sequence[Json | None], room: int) -> Json | None:
    """None if a worker has none, since the others' would show outages that were none."""
    activities = [read_activity(each) for each in sent if each]
    if len(activities) < len(sent):
        return None
    sets = {kind: union([each.spans[kind] for each in activities]) for kind in KINDS}
    begin = min((each.begin for each in activities if each.begin is not None), default=None)
    return {"begin": begin, **encode_within(sets, min(room, limits.TIMELINE_BYTES))}


def summed(histograms: Iterable[str], digits: int) -> Histogram:
    """The counts of encoded histograms, added up."""
    total = Histogram(digits)
    counts = total.counts
    for text in histograms:
        for bucket, count in filled_buckets(inflate(text, digits)[0]):
            counts[bucket] = counts.get(bucket, 0) + count
    return total


def merged_timeouts(sent: Iterable[Json]) -> Timeouts:
    total = Timeouts()
    for timeouts in filter(None, (each.get("timeouts") for each in sent)):
        total.add(timeouts["count"], round(timeouts["shortest"] * 1e9))
    return total


def _fine_timeline(sent: Sequence[Json], room: int) -> list[Json]:
    """The seconds that all workers have, the most important first, as far as there is room."""
    by_second = [{item["slot"]: item for item in each.get("fineTimeline", ())} for each in sent]
    items = []
    for second in (second for second in by_second[0] if all(second in each for each in by_second)):
        item = _item(second, [each[second] for each in by_second])
        if (room := room - _size([item])) < 0:
            break
        items.append(item)
    return items


def _item(slot: int, sent: Sequence[Json]) -> Json:
    texts, timeouts = [each["histogram"] for each in sent if each["histogram"]], merged_timeouts(sent)
    histogram = summed(texts, limits.TIMELINE_DIGITS).encode() if len(texts) > 1 else next(iter(texts), None)
    item = {"slot": slot, "failed": sum(each["failed"] for each in sent), "histogram": histogram}
    return item | ({"timeouts": timeouts.as_json()} if timeouts.count else {})


def _size(timeline: Iterable[Json]) -> int:
    return sum(len(item["histogram"] or "") + limits.TIMELINE_ITEM_BYTES for item in timeline)
