"""Choosing the entries to evict: the least recently used first, and never one that is in use.

An entry that a run asks for stays too, unless it is past `maxAge`.
"""

from collections.abc import Collection
from dataclasses import dataclass

from paceline.api.spec.datacache import Retention
from paceline.api.status.cache import Entry
from paceline.engine.core.builder import DecisionBuilder
from paceline.engine.core.state import ObservedState


@dataclass(frozen=True)
class Evictions:
    """The entries to evict in this reconcile."""

    reasons: dict[str, str]
    """Why each is evicted, by its key."""
    excess: str | None
    """The limit that is still exceeded, if any, because all remaining entries are needed."""


def evictions(
    builder: DecisionBuilder,
    entries: list[Entry],
    retention: Retention,
    demanded: Collection[str],
    requested: Collection[int],
) -> Evictions:
    """`demanded` has the keys that someone asks for, and `requested` the attempts that a user asked to
    evict."""
    ready = sorted((entry for entry in entries if entry.phase == "Ready"), key=_last_use)
    demanded = {*demanded, *held_keys(builder.observed, builder.observed.resource.name)}
    free = [entry for entry in ready if not entry.users and not entry.tasks and entry.key not in demanded]
    reasons = {
        entry.key: "maxAge" for entry in ready if outlived(builder, entry, retention) and not entry.tasks
    }
    for entry in (entry for entry in free if entry.key not in reasons):
        if entry.attempt in requested:
            reasons[entry.key] = "a request"
        elif retention.max_idle and builder.reached_or_requeue(_last_use(entry) + retention.max_idle):
            reasons[entry.key] = "maxIdle"

    def exceeded() -> str | None:
        kept = [entry for entry in ready if entry.key not in reasons]
        if len(kept) > retention.max_entries:
            return "maxEntries"
        too_large = retention.max_size and sum(entry.bytes or 0 for entry in kept) > retention.max_size
        return "maxSize" if too_large else None

    for entry in free:
        if entry.key not in reasons and (limit := exceeded()):
            reasons[entry.key] = limit
    over_cap, cap_exceeded = _over_namespace_cap(
        builder.observed, [each for each in ready if each.key not in reasons], free
    )
    reasons |= dict.fromkeys(over_cap, "the namespace's cap")
    return Evictions(reasons, exceeded() or ("the namespace's cap" if cap_exceeded else None))


def outlived(builder: DecisionBuilder, entry: Entry, retention: Retention) -> bool:
    """Whether the entry is past maxAge and unused, in which case a demand gets a new fill.

    An entry that is in use is still granted, since a run that holds it may be waiting for another fill that
    needs it as an input.
    """
    if (
        not retention.max_age
        or entry.waiters
        or entry.key in held_keys(builder.observed, builder.observed.resource.name)
    ):
        return False
    itself = f"DataCache/{builder.observed.resource.name}"
    generated_at = entry.created_at + (entry.fill_seconds or 0)
    if entry.remote and entry.pulled:
        generated_at = entry.remote.generated_at or generated_at
    expired = builder.reached_or_requeue(generated_at + retention.max_age)
    return expired and all(user.holder == itself for user in entry.users)


def held_keys(observed: ObservedState, cache: str) -> set[str]:
    """The keys that later steps of a suite need."""
    holds = (hold for peer in observed.peers for hold in peer.status.get("holds", ()))
    return {hold["key"] for hold in holds if hold["dataCache"] == cache}


def _last_use(entry: Entry) -> float:
    return entry.last_used_at or entry.created_at


def _over_namespace_cap(
    observed: ObservedState, kept: list[Entry], free: list[Entry]
) -> tuple[list[str], bool]:
    """The keys to evict for the namespace's size cap, and whether the cap is still exceeded then.

    Every DataCache sorts all the namespace's entries in the same order, and evicts only its own.
    """
    cap = observed.platform.cache_cap
    if cap is None:
        return [], False
    own = observed.resource.name
    everything = [(own, entry, entry in free) for entry in kept]
    for peer in observed.peers:
        if peer.kind == "DataCache" and peer.name != own:
            entries = (Entry.model_validate(entry) for entry in peer.status.get("entries", ()))
            held = held_keys(observed, peer.name)
            everything += [
                (peer.name, entry, not entry.users and entry.key not in held)
                for entry in entries
                if entry.phase == "Ready"
            ]
    total = sum(entry.bytes or 0 for _, entry, _ in everything)
    keys = []
    for name, entry, evictable in sorted(
        everything, key=lambda each: (_last_use(each[1]), each[0], each[1].key)
    ):
        if total > cap and evictable and entry.bytes:
            total -= entry.bytes
            keys += [entry.key] if name == own else []
    return keys, total > cap
