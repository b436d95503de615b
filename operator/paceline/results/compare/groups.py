"""A suite's groups: the variants that share their values on the axes of `groupBy`, and are ranked together.

Without `groupBy` all variants are in one group, whose name is None.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from paceline.api.base import Json
from paceline.api.spec.suite import label_of
from paceline.api.status.suite import Group, Measure, Standing
from paceline.results.compare.leaderboards import lead_in_words
from paceline.results.compare.ranking import FEWEST_REPETITIONS, clear_lead, rank, rankable

S = TypeVar("S", bound=Standing)
_NAMED = 5


def group_name(values: Json, group_by: Sequence[str] | None) -> str | None:
    """The name of the group of a variant with these values, such as `workload=a`."""
    return ", ".join(f"{axis}={label_of(values.get(axis), 0)}" for axis in group_by or ()) or None


def name_in_group(name: str, values: Json, group_by: Sequence[str] | None) -> str:
    """A variant's name without its group's axes. It is the same in every group."""
    if not group_by:
        return name
    others = {axis: value for axis, value in values.items() if axis not in group_by}
    if len(others) == 1 and isinstance(only := next(iter(others.values())), str):
        return only
    return group_name(others, list(others)) or name


def by_group(standings: Iterable[S]) -> dict[str | None, list[S]]:
    groups: dict[str | None, list[S]] = {}
    for each in standings:
        groups.setdefault(each.group, []).append(each)
    return groups


def rank_groups(standings: Sequence[Standing], measure: Measure, resolution: float = 0.0) -> list[Standing]:
    """One leaderboard after another. The p-values are corrected for the pairs of all groups together, or
    more groups would make a false lead more likely."""
    groups = by_group(standings).values()
    pairs = sum(math.comb(len(rankable(group)), 2) for group in groups)
    return [each for group in groups for each in rank(group, measure, resolution, pairs)]


def leader_of(board: Sequence[Standing]) -> str | None:
    return board[0].name if board[0].rank and not board[0].unsound else None


def groups_of(standings: Sequence[Standing]) -> list[Group]:
    return [
        Group(name=name, leader=leader_of(board), clear_lead=clear_lead(board))
        for name, board in by_group(standings).items()
        if name is not None
    ]


def leads_in_words(standings: Sequence[Standing], measure: Measure | None, names: Mapping[str, str]) -> str:
    """Who leads, in one sentence. `names` has each variant's `name_in_group`."""
    boards = list(by_group(standings).values())
    if len(boards) < 2 or not measure:
        return lead_in_words(standings, measure)
    if len(boards) == len(standings):
        return f"{measure.title} in {len(boards)} groups of one variant each"
    led = [board for board in boards if leader_of(board)]
    alone = [board for board in led if not any(each.rank == 1 for each in board[1:])]
    firsts = Counter(names[board[0].name] for board in alone)
    clear = Counter(names[board[0].name] for board in alone if clear_lead(board))
    parts = [
        f"{name} is first in {count}" + (f" (clearly in {clear[name]})" if clear[name] else "")
        for name, count in firsts.most_common(_NAMED)
    ]
    rest = {
        "others are first": sum(count for _, count in firsts.most_common()[_NAMED:]),
        "there is a tie": len(led) - len(alone),
        "no variant leads": len(boards) - len(led),
    }
    parts += [f"{words} in {count}" for words, count in rest.items() if count]
    text = f"{measure.title} in {len(boards)} groups: {', '.join(parts)}"
    if clear or not alone:
        return text
    if min(len(each.samples) for each in standings if each.rank) < FEWEST_REPETITIONS:
        return f"{text}, but it takes {FEWEST_REPETITIONS} repetitions to rule out chance"
    return f"{text}, but no lead is clear"
